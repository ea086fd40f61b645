#include "analysis/glob.h"
#include "trace/fingerprint.h"
#include <criterion/criterion.h>
#include <fnmatch.h>
#include <stdlib.h>

static struct trace_run run_at(const char *home, const char *home_real, const char *cwd)
{
    static char tmpdir[64];
    struct bytes text = fingerprint_text(bytes_of("/scratch"));
    memcpy(tmpdir, text.data, text.length + 1);
    bytes_free(text);
    return (struct trace_run){.home = bytes_of(home),
                              .home_real = bytes_of(home_real),
                              .cwd = bytes_of(cwd),
                              .tmpdir = bytes_of(tmpdir)};
}

static bool matches_in(struct trace_run run, const char *pattern, const char *path, bool or_below)
{
    const char *error = NULL;
    struct glob *glob = glob_compile(pattern, &run, &error);
    cr_assert_not_null(glob, "%s: %s", pattern, error);
    bool matches = (or_below ? glob_reaches : glob_match)(glob, bytes_of(path));
    glob_free(glob);
    return matches;
}

static bool matches(const char *pattern, const char *path)
{
    return matches_in(run_at("/home/u", "/data/u", "/w/p"), pattern, path, false);
}

Test(glob, examples)
{
    static const struct {
        const char *pattern, *yes, *no;
    } cases[] = {
        {"/a/*", "/a/.hidden", "/a/b/c"},
        {"/a/**", "/a", "/ab"},
        {"/a/", "/a/b/c", "/"},
        {"/*", "/a", "/"},
        {"/a/**/z", "/a/z", "/a/bz"},
        {"/a/**.md", "/a/b/c.md", "/a.md"},
        {"/?", "/\u00e9", "/ab"},
        {"/?", "/\xff", "/\xc3\x28"},
        {"/[[:digit:]x]", "/7", "/d"},
        {"/{a,b/{c,d}}/e", "/b/d/e", "/b/e"},
        {"/app/[id].tsx", "/app/[id].tsx", "/app/id.tsx"},
        {"/a\\*", "/a*", "/ab"},
        {"~/x", "/home/u/x", "/home/v/x"},
        {"~/x", "/data/u/x", "/x"},
        {"${HOME}/x", "/data/u/x", "/w/p/x"},
        {"$TMPDIR/**", "/scratch", "/scratchy"},
        {"$TMPDIR/a*", "/scratch/ab", "/ab"},
        {"src/*.c", "/w/p/src/a.c", "/src/a.c"},
        {".././q//r", "/w/q/r", "/w/p/q/r"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_expect(matches(cases[i].pattern, cases[i].yes), "%s", cases[i].pattern);
        cr_expect_not(matches(cases[i].pattern, cases[i].no), "%s", cases[i].pattern);
    }
}

Test(glob, home_and_cwd_are_no_patterns)
{
    struct trace_run run = run_at("/h[a]*/", "/h[a]*", "/{c,d}\\");
    cr_expect(matches_in(run, "~/x", "/h[a]*/x", false));
    cr_expect_not(matches_in(run, "~/x", "/hab/x", false));
    cr_expect(matches_in(run, "x", "/{c,d}\\/x", false));
    cr_expect_not(matches_in(run, "x", "/c/x", false));
}

Test(glob, what_cannot_match_is_refused)
{
    struct trace_run run = run_at(NULL, NULL, "/w");
    const char *patterns[] = {
        "",           "~/x",
        "~root/x",    "$PWD/x",
        "${PWD}/x",   "/*/../x",
        "$TMPDIR/..", "/{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const char *error = NULL;
        cr_expect(!glob_compile(patterns[i], &run, &error) && error, "%s", patterns[i]);
    }
}

Test(glob, long_patterns_match_at_every_offset)
{
    struct buffer pattern = {0};
    struct buffer path = {0};
    for (int length = 55; length < 135; length++) {
        pattern.length = path.length = 0;
        buffer_printf(&pattern, "/?%0*d/**/*z", length, 0);
        buffer_printf(&path, "/a%0*d/z", length, 0);
        cr_expect(matches(buffer_string(&pattern), buffer_string(&path)), "%d", length);
        buffer_add_string(&path, "/y");
        cr_expect_not(matches(buffer_string(&pattern), buffer_string(&path)), "%d", length);
        buffer_add_string(&path, "z");
        cr_expect(matches(buffer_string(&pattern), buffer_string(&path)), "%d", length);
    }
    buffer_free(&pattern);
    buffer_free(&path);
}

Test(glob, stars_do_not_backtrack, .timeout = 60)
{
    struct buffer pattern = {0};
    struct buffer path = {0};
    buffer_add_char(&pattern, '/');
    buffer_add_char(&path, '/');
    for (int i = 0; i < 200; i++) {
        buffer_add_string(&pattern, i % 2 ? "*a" : "**a");
        buffer_add_string(&path, "aaaaaaaaaa");
    }
    cr_expect(matches(buffer_string(&pattern), buffer_string(&path)));
    buffer_add_char(&path, 'b');
    cr_expect_not(matches(buffer_string(&pattern), buffer_string(&path)));
    buffer_free(&pattern);
    buffer_free(&path);
}

/* fnmatch(3) judges each name, and a name of `**` stands for any number of them. */
static bool oracle(const char **pattern, const char **path)
{
    if (!*pattern)
        return !*path;
    if (strcmp(*pattern, "**") == 0)
        return oracle(pattern + 1, path) || (*path && oracle(pattern, path + 1));
    return *path && fnmatch(*pattern, *path, 0) == 0 && oracle(pattern + 1, path + 1);
}

static void draw(unsigned *seed, const char *const *choices, size_t count, const char **names,
                 struct buffer *joined)
{
    joined->length = 0;
    for (int left = 1 + rand_r(seed) % 4; left > 0; left--) {
        *names = choices[rand_r(seed) % count];
        buffer_printf(joined, "/%s", *names++);
    }
    *names = NULL;
}

Test(glob, agrees_with_fnmatch_name_by_name)
{
    static const char *const globs[] = {"a",  "ab",   "*",    "**",   "**",    "?",
                                        "a*", "*b",   "?*",   "*a*b", "[a-b]", "[!a]*",
                                        ".*", "\\a?", "*\n*", "[]a]"};
    static const char *const names[] = {"a", "b", "ab", "ba", "abab", ".a", "a\nb", "]", "c"};
    unsigned seed = 1;
    struct buffer pattern = {0};
    struct buffer path = {0};
    struct trace_run run = run_at("/h", "/h", "/w");
    int hits = 0;
    for (int round = 0; round < 30000; round++) {
        const char *pattern_names[5];
        const char *path_names[5];
        draw(&seed, globs, COUNT_OF(globs), pattern_names, &pattern);
        draw(&seed, names, COUNT_OF(names), path_names, &path);
        bool expected = oracle(pattern_names, path_names);
        const char *error;
        struct glob *glob = glob_compile(buffer_string(&pattern), &run, &error);
        if (glob_match(glob, buffer_bytes(&path)) != expected)
            cr_assert_fail("%s on %s", pattern.data, path.data);
        for (size_t end = 1; expected && end <= path.length; end++) {
            if (strchr("/", path.data[end]) && !glob_reaches(glob, (struct bytes){path.data, end}))
                cr_assert_fail("%s does not reach %.*s", pattern.data, (int)end, path.data);
        }
        hits += expected;
        glob_free(glob);
    }
    cr_assert_gt(hits, 1000);
    cr_expect_not(matches_in(run, "/a/*/c", "/a/b/d", true));
    buffer_free(&pattern);
    buffer_free(&path);
}
