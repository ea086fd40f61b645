/* Finding the collector and mapping its channel. */
#ifndef FSTRACE_PRELOAD_ATTACH_H
#define FSTRACE_PRELOAD_ATTACH_H

#include "environment.h"

/* Each sets shim.channel if it succeeds. This one leaves `fd` open. */
bool attach_by_descriptor(int fd);
bool attach_by_invitation(const struct invitation *invitation);
bool attach_to_daemon(const char *socket_path);

/* Whether ld.so would find the shim after an exec, and the shim its collector. */
bool next_image_can_join(void);

#endif
