/*
 * The paths of several runs in one tree, so that they compare: HOME, the cwd and TMPDIR are roots
 * of their own, and the parts of names that change from run to run are blanks.
 */
#ifndef FSTRACE_ANALYSIS_CORPUS_H
#define FSTRACE_ANALYSIS_CORPUS_H

#include "analysis/paths.h"
#include "analysis/spelling.h"

enum root {
    ROOT_HOME,
    ROOT_CWD,
    ROOT_TMPDIR,
    ROOT_ABOVE, /* any directory above those, where runs have them in different places */
    ROOT_SYSTEM,
    ROOTS
};

enum {
    DEED_LOADED = 1 << KIND_COUNT, /* a deed is a kind, or this */
    DEEDS = KIND_COUNT + 1,
    SIDES = 2,
    CORPUS_RUN_LIMIT = 10000,
};

/* In how many of one side's runs a path was reached, and each deed done. */
struct attendance {
    uint16_t reached;
    uint16_t deeds[DEEDS];
};

struct general_path {
    struct general_path *parent; /* NULL for a root */
    struct general_path *first_child;
    struct general_path *sibling;
    const struct literal_path *example;
    struct attendance sides[SIDES];
    uint16_t last_run;
    uint16_t last_deeds;
    uint8_t root;
    bool notable; /* personal, or on a remote mount */
    bool more_than_noise;
    bool holds_home;
    uint16_t deeds_within; /* at or below it, in any run */
    uint16_t marks[2];     /* for the caller */
};

struct corpus {
    struct general_path *roots[ROOTS];
    size_t run_counts[SIDES];

    struct table literals;
    struct table generals;
    struct corpus_run *runs;
    size_t run_count;
    struct vocabulary vocabulary;
    struct buffer key;
    struct buffer name;
    bool relocated;
    bool merges_above;
};

struct corpus *corpus_open(void);
void corpus_close(struct corpus *corpus);

/* A run is begun, given every event and then its paths, and ended. */
void corpus_begin_run(struct corpus *corpus, const struct trace_run *run, int side);
void corpus_observe(struct corpus *corpus, const struct trace_event *event);

/* Takes the history of each row, and with `with_deeds` what was done to it. */
void corpus_add_paths(struct corpus *corpus, const struct paths *paths, bool with_deeds);
void corpus_add_deeds(struct corpus *corpus, struct bytes path, unsigned deeds);
void corpus_end_run(struct corpus *corpus);

/* Builds the tree, with children in order. Without `merge_above`, ROOT_ABOVE stays empty. */
void corpus_finish(struct corpus *corpus, bool merge_above);

/* Visits parents before their children. */
typedef void general_visitor(void *context, const struct general_path *path);
void corpus_walk(const struct corpus *corpus, general_visitor *visit, void *context);

/* The last name, with blanks. */
struct bytes general_name(const struct general_path *path);

/* Appends the absolute path of one of the files that `path` stands for. */
void add_example(struct buffer *out, const struct general_path *path);

#endif
