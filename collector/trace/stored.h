/*
 * The names of stored traces. The first part of a trace is PROGRAM-DATE-TIME.fst, which also names
 * the whole trace, and the later ones are PROGRAM-DATE-TIME.partN.fst.
 */
#ifndef FSTRACE_TRACE_STORED_H
#define FSTRACE_TRACE_STORED_H

#include "trace/part.h"

/* Results are for free(3). Each `attempt` from 0 gives another name. */
char *stored_name(const struct trace_run *run, unsigned attempt);
char *stored_part_name(const char *trace, uint32_t number);

struct stored_file {
    char *name;
    char *trace;     /* the name of its trace, or NULL if it is not named like a part */
    uint32_t number; /* of the part, by its name */
    uint64_t size;
    int64_t changed_ns;
};

struct stored_files {
    struct stored_file *items;
    size_t count;
};

/* The regular files in a directory, or if `trace` is not NULL only its parts, in their order. */
struct stored_files stored_list(int directory, const char *trace);
void stored_files_free(struct stored_files *files);

/* Puts the parts of each trace together and in order. */
void stored_sort_by_trace(struct stored_files *files);
void stored_sort_oldest_first(struct stored_files *files);

/* False if the file is gone or is no trace. */
bool stored_open(int directory, const struct stored_file *file, struct part *part);

/* The path of the stored trace that began last, for free(3). NULL after saying why. */
char *stored_newest(void);

#endif
