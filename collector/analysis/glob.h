/*
 * Globs over absolute paths. `*`, `?` and `[...]` stay within a name and match dot files, `**`
 * crosses directories, `{a,b}` gives alternatives and `\` quotes. A last name of `**`, or a final
 * slash, takes in the directory and all below it. Brackets and braces also match themselves, so
 * that a pasted file name works. Matching takes time in proportion to path times pattern at worst.
 */
#ifndef FSTRACE_ANALYSIS_GLOB_H
#define FSTRACE_ANALYSIS_GLOB_H

#include "trace/bytes.h"

struct glob;

/*
 * A leading `~` or `$HOME` is the run's HOME, by its name and after symlinks; `$TMPDIR` is its
 * TMPDIR; a relative pattern starts at its cwd. With a NULL `run` all three are the root, which
 * serves to check the syntax. Returns NULL and sets `*error` to a static text if the pattern is
 * wrong or the run lacks what it starts from.
 */
struct glob *glob_compile(const char *pattern, const struct trace_run *run, const char **error);
void glob_free(struct glob *glob);

/* `path` is absolute and has no `.`, `..` or doubled slash. */
bool glob_match(const struct glob *glob, struct bytes path);

/* Whether `path`, or some path below it, matches. */
bool glob_reaches(const struct glob *glob, struct bytes path);

/* The fixed directories at or below which all matches lie, but for those in $TMPDIR. */
size_t glob_stem_count(const struct glob *glob);
struct bytes glob_stem(const struct glob *glob, size_t index);

/* Appends `text` so that it matches only itself. */
void glob_add_literal(struct buffer *pattern, struct bytes text);

#endif
