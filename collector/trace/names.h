/* The words for what a trace stores as numbers. All strings last for ever. */
#ifndef FSTRACE_TRACE_NAMES_H
#define FSTRACE_TRACE_NAMES_H

#include "trace/event.h"

/* "openat"; "unknown" if the id is not in the table. */
const char *call_name(unsigned id);

/* "fopen"; NULL for API_NONE and what is not in the table. */
const char *api_name(unsigned api);

/* "ENOENT"; "E" and the number for one that has no name. */
const char *errno_name(unsigned error);

/* "ok", "error" or "unfinished". */
const char *outcome_name(enum outcome outcome);

/* "local", "network", "fuse" or "autofs". */
const char *mount_class_name(enum mount_class class);

/* The name of the kind `1 << bit`, for `bit` below KIND_COUNT. */
const char *kind_name(unsigned bit);

/* "read,write"; "any" for all kinds and "" for none. */
const char *kinds_name(unsigned kinds);

/* Reads "read,list" or "any", in any case and with spaces around the words. 0 if a word is none. */
unsigned kinds_parse(const char *text, size_t length);

/* For messages about what kinds_parse refused. */
#define KINDS_HINT "probe, read, list, write, delete, exec, watch, lock, connect or any"

#endif
