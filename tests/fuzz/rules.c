/* Reads the input as a policy, and matches each rule's glob against paths made of the same bytes.
 */
#include "analysis/rules.h"
#include "analysis/glob.h"
#include "trace/fingerprint.h"
#include <stdlib.h>

enum {
    RULES_TRIED = 4,
    PATH_SIZE = 256
};

static void try_glob(const struct rule *rule, const struct trace_run *run)
{
    const char *problem;
    struct glob *glob = glob_compile(rule->pattern, run, &problem);
    if (!glob)
        abort(); /* its syntax was accepted, and the run lacks nothing */
    const char *starts[] = {"", run->home.data, run->cwd.data, "/tmp"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        char *path = xasprintf("%s/%.*s", starts[i], PATH_SIZE, rule->pattern + 1);
        if (glob_match(glob, bytes_of(path)) && !glob_reaches(glob, bytes_of(path)))
            abort();
        free(path);
    }
    glob_free(glob);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct trace_run run = {
        .cwd = bytes_of("/w/[x]"),
        .home = bytes_of("/home/u/"),
        .home_real = bytes_of("/data/u"),
        .tmpdir = fingerprint_text(bytes_of("/tmp")),
    };
    struct rules rules = {0};
    size_t line;
    struct bytes wrong;
    rules_add_policy(&rules, "policy", (struct bytes){(const char *)data, size}, &line, &wrong);
    for (size_t i = 0; i < rules.count && i < RULES_TRIED; i++)
        try_glob(&rules.items[i], &run);
    rules_free(&rules);
    bytes_free(run.tmpdir);
    return 0;
}
