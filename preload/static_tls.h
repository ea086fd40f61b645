/*
 * Under LD_AUDIT, ld.so sizes static TLS before it has seen the program's libraries, and refuses to
 * start one with jemalloc or ThreadSanitizer. So when those libraries need more than the slack, the
 * shim starts the program again with that much more room. None of its code has run by then.
 */
#ifndef FSTRACE_PRELOAD_STATIC_TLS_H
#define FSTRACE_PRELOAD_STATIC_TLS_H

#include "loaded.h"
#include "start.h"

/* `extra_tls` is the room that an earlier restart has added. */
void static_tls_begin(struct initial_stack stack, uint64_t extra_tls);

/* Told of each library but libc, for which ld.so has planned. May not return. */
void static_tls_count(const struct link_map *library);

/* All libraries that the program starts with are loaded. */
void static_tls_end(void);

#endif
