/* All that an end-to-end test needs. tests/e2e/harness.c shows each part in use. */
#ifndef FSTRACE_SUPPORT_E2E_H
#define FSTRACE_SUPPORT_E2E_H

#include "support/job.h"
#include "support/records.h"
#include "support/scratch.h"
#include "support/slow_mount.h"
#include "support/traced.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#endif
