/* Resolves paths given as plain strings. */
#ifndef FSTRACE_SUPPORT_RESOLVING_H
#define FSTRACE_SUPPORT_RESOLVING_H

#include "host/view.h"
#include "support/e2e.h"
#include "trace/bytes.h"

struct asking {
    const char *name;
    struct view *view; /* by default our own */
    const char *start; /* by default the test's directory */
    const char *start_named;
    bool no_follow;
    bool in_root;
    bool pending;
    int error;
};

/* RESOLVE("a/b", .no_follow = true). Descriptor 0 and 3 are the test's file "real/file" as
 * "link/file", 4 is its directory "real" as "link" and so is the cwd, 5 is a pipe. */
#define RESOLVE(...) resolve_asking((struct asking){.name = __VA_ARGS__})
struct resolution resolve_asking(struct asking asking);

#define ASSERT_LEADS(resolving, expected) \
    do { \
        struct resolution found_ = (resolving); \
        cr_assert_str_eq(found_.real.data, expected, "%s is not %s", found_.real.data, expected); \
        cr_assert_not(found_.unverified, "%s is unverified", found_.real.data); \
    } while (0)

#endif
