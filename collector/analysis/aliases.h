/* Other names for the file at a real path: symlinks that lead to it, and where it came from. */
#ifndef FSTRACE_ANALYSIS_ALIASES_H
#define FSTRACE_ANALYSIS_ALIASES_H

#include "analysis/table.h"

enum alias_type {
    ALIAS_SYMLINK, /* the name leads to the path */
    ALIAS_ORIGIN,  /* the file was renamed, linked or mounted from the name */
};

struct alias {
    struct bytes name;
    enum alias_type type;
    bool inherited; /* set for a visit: the alias is that of a directory above */
};

enum {
    ALIAS_LIMIT = 1024, /* for one path */
    ALIAS_LENGTH_BITS = 256
};

struct aliases {
    struct table places;
    uint64_t lengths[ALIAS_LENGTH_BITS / 64]; /* of the paths that have aliases, to skip look-ups */
    bool overflowed;                          /* an alias was dropped */
    struct buffer name;
};

void aliases_init(struct aliases *aliases);
void aliases_free(struct aliases *aliases);

/* From now on `real`, and likewise all below it, is known by `alias` too. */
void aliases_add(struct aliases *aliases, struct bytes real, struct alias alias);

/* The file at `real` is a new one. */
void aliases_forget_origins(struct aliases *aliases, struct bytes real);

/* The alias lasts for the visit, which must not change or visit the aliases. */
typedef void alias_visitor(void *context, struct alias alias);
void aliases_visit(struct aliases *aliases, struct bytes real, alias_visitor *visit, void *context);

/* Gives all that has an origin below the directory `from` the same origin below `to`. */
void aliases_carry(struct aliases *aliases, struct bytes from, struct bytes to);

#endif
