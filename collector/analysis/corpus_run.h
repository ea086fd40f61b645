/* The paths of a corpus as its runs named them, between their gathering and their generalising. */
#ifndef FSTRACE_ANALYSIS_CORPUS_RUN_H
#define FSTRACE_ANALYSIS_CORPUS_RUN_H

#include "analysis/corpus.h"
#include "trace/fingerprint.h"

/* The key of this, and of a general path, is the parent's address and then the name. */
struct literal_path {
    struct literal_path *parent;
    /* The rest is about one run at a time. */
    struct general_path *general;
    uint32_t sighting; /* the index of its sighting, or stale */
};

enum sighting_flag {
    SIGHTING_HOLDS = 1 << 0, /* something below it existed */
    SIGHTING_NOTABLE = 1 << 1,
    SIGHTING_MORE_THAN_NOISE = 1 << 2,
    SIGHTING_FAN_OUT = 1 << 3, /* it is named for the first digits of the hashes in it */
    SIGHTING_ABOVE = 1 << 4,   /* a directory with a role lies below it */
};

/* What one run knows of a path. A directory's comes before those below it. */
struct sighting {
    struct literal_path *path;
    uint16_t deeds;
    uint8_t history;
    uint8_t flags;
};

struct corpus_run {
    const struct trace_run *facts; /* only until the run is ended */
    struct occasion occasion;
    int side;
    int32_t last_tid;
    struct fingerprint tmpdir;
    struct literal_path *roles[ROOT_ABOVE];
    struct literal_path *named_home;
    struct bytes cwd;
    struct sighting *sightings;
    size_t count;
    struct buffer last_directory;
    struct literal_path *last_parent;
};

void *child_in(struct table *table, struct buffer *key, const void *parent, struct bytes name);
struct bytes child_name(const void *child);

#endif
