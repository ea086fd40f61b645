/* The records of a tracee's calls, whether made by syscall or through a ring. */
#ifndef FSTRACE_CAPTURE_PTRACE_COMPOSE_H
#define FSTRACE_CAPTURE_PTRACE_COMPOSE_H

#include "capture/ptrace/tracee.h"
#include "operands.h"

union call_buffer {
    struct record_call record;
    char space[sizeof(struct record_call) + 2 * OPERAND_PATH_LIMIT + sizeof(uint64_t)];
};

/* Reads the operands, and leaves a NUL after the strings. False if it is not to be recorded. */
bool call_compose(struct thread *thread, const struct call *call, const uint64_t args[6],
                  struct record_call *record);

void call_submit(const struct thread *thread, struct record_call *record);

#endif
