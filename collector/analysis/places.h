/* Tells the paths that a user asks about first from those that every program reaches. */
#ifndef FSTRACE_ANALYSIS_PLACES_H
#define FSTRACE_ANALYSIS_PLACES_H

#include "trace/bytes.h"

enum noise {
    NOISE_NONE,
    NOISE_LOADER,
    NOISE_LOCALE,
    NOISE_PROC,
    NOISE_SYS,
    NOISE_LIMIT
};

/* "loader", "locale", "/proc" or "/sys". */
const char *noise_name(enum noise noise);

/* What was changed, or lies in the cwd, in HOME or on a remote mount, is never noise. */
enum noise noise_of(const struct trace_run *run, struct bytes path, unsigned kinds,
                    const struct trace_mount *mount);

/* A network, FUSE or autofs mount. `mount` may be NULL. */
static inline bool mount_is_remote(const struct trace_mount *mount)
{
    return mount && mount->class != MOUNT_LOCAL;
}

/* All but the first `count` bytes, which `text` must have. */
static inline struct bytes bytes_from(struct bytes text, size_t count)
{
    return (struct bytes){text.data + count, text.length - count};
}

/* What follows `directory` in `path`: empty, or a slash and more. No bytes if it is not there. */
struct bytes path_below(struct bytes path, struct bytes directory);

/* The reverse of path_below. The result takes the place of what `buffer` holds. */
struct bytes path_join(struct buffer *buffer, struct bytes directory, struct bytes rest);

/* The directory that holds `path`; no bytes for the root. */
struct bytes path_parent(struct bytes path);

/* The same as path_below, for HOME by either of its names. A HOME or cwd of / holds nothing. */
struct bytes path_in_home(const struct trace_run *run, struct bytes path);
bool path_is_in_cwd(const struct trace_run *run, struct bytes path);

/* In HOME but not in the cwd. If the cwd is HOME, its dot files count; if above, all of it does. */
bool path_is_personal(const struct trace_run *run, struct bytes path);

/* Like bytes_compare, but all that is below a directory comes straight after it. */
int path_compare(struct bytes a, struct bytes b);

#endif
