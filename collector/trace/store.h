/* The private directory that holds traces and patch plans. */
#ifndef FSTRACE_TRACE_STORE_H
#define FSTRACE_TRACE_STORE_H

/* $FSTRACE_DIR, by default /var/tmp/fstrace-UID. Absolute; touches no file. */
const char *store_path(void);

/*
 * A new close-on-exec descriptor of the store, which is made if need be. -1 after saying why, as
 * when anyone else owns it or can write to it.
 */
int store_open(void);

#endif
