#include "analysis/glob.h"

#include "analysis/wildcard.h"
#include "trace/fingerprint.h"
#include <ctype.h>
#include <stdlib.h>

enum {
    PATTERN_LIMIT = 8192,
    BRANCH_LIMIT = 1024,
};

/* One alternative: fixed directories, of no length for the root, and the wildcards after them. */
struct branch {
    char *stem;
    size_t length;
    struct wildcard *rest;
};

struct glob {
    struct branch *branches;
    size_t count;
    /* A trace does not name its TMPDIR, so what lies there is matched apart, with that cut off. */
    struct glob *in_tmpdir;
    struct fingerprint tmpdir;
};

struct compiler {
    struct glob *glob;
    const struct trace_run *run;
    const char *error;
};

static bool is_name(const char *name, size_t length, const char *expected)
{
    return length == strlen(expected) && memcmp(name, expected, length) == 0;
}

static bool has_wildcard(const char *name, size_t length)
{
    for (size_t i = 0; i < length; i += name[i] == '\\' ? 2 : 1)
        if (strchr("*?[", name[i]))
            return true;
    return false;
}

static void extend_stem(struct branch *branch, const char *name, size_t length, bool quoted)
{
    if (is_name(name, length, "..")) {
        const char *slash = memrchr(branch->stem, '/', branch->length);
        branch->length = slash ? (size_t)(slash - branch->stem) : 0;
    } else if (length && !is_name(name, length, ".")) {
        branch->stem[branch->length++] = '/';
        for (size_t i = 0; i < length; i++) {
            i += quoted && name[i] == '\\' && i + 1 < length;
            branch->stem[branch->length++] = name[i];
        }
    }
    branch->stem[branch->length] = '\0';
}

/* Moves names to the stem; if `quoted`, only up to the first with a wildcard. Returns the rest. */
static const char *take_stem(struct branch *branch, const char *names, bool quoted)
{
    while (*(names += strspn(names, "/"))) {
        size_t length = strcspn(names, "/");
        if (quoted && has_wildcard(names, length))
            break;
        extend_stem(branch, names, length, quoted);
        names += length;
    }
    return names;
}

static void add_branch(struct compiler *compiler, const char *base, const char *pattern)
{
    size_t size = strlen(pattern);
    struct branch branch = {.stem = xcalloc(strlen(base) + size + 3, 1)};
    take_stem(&branch, base, false);
    const char *names = take_stem(&branch, pattern, true);

    char *rest = xcalloc(size + sizeof "//**", 1);
    char *end = rest;
    for (size_t length; *(names += strspn(names, "/")); names += length) {
        length = strcspn(names, "/");
        if (is_name(names, length, ".."))
            compiler->error = "'..' cannot follow a wildcard";
        else if (!is_name(names, length, "."))
            end = mempcpy(stpcpy(end, "/"), names, length);
    }
    if (size && pattern[size - 1] == '/')
        stpcpy(end, "/**");
    if (strlen(rest) > WILDCARD_LIMIT) {
        compiler->error = "the glob is too long (the limit is 2,047 bytes from its first wildcard)";
        *rest = '\0';
    }
    branch.rest = wildcard_compile(rest);
    free(rest);
    ARRAY_PUSH(compiler->glob->branches, compiler->glob->count) = branch;
}

static void add_below(struct compiler *compiler, struct bytes base, const char *pattern,
                      const char *if_missing)
{
    if (base.data && base.data[0] == '/')
        add_branch(compiler, base.data, pattern);
    else
        compiler->error = if_missing;
}

static void add_in_tmpdir(struct compiler *compiler, const char *pattern)
{
    struct glob *whole = compiler->glob;
    whole->tmpdir = fingerprint_parse(compiler->run ? compiler->run->tmpdir : NO_BYTES);
    if (compiler->run && !whole->tmpdir.length)
        compiler->error = "the trace has no TMPDIR";
    if (strstr(pattern, "/../") || bytes_equal(path_base(bytes_of(pattern)), bytes_of("..")))
        compiler->error = "'..' cannot follow $TMPDIR";
    if (!whole->in_tmpdir)
        whole->in_tmpdir = xcalloc(1, sizeof(struct glob));
    compiler->glob = whole->in_tmpdir;
    add_branch(compiler, "", pattern);
    compiler->glob = whole;
}

static void add_anchored(struct compiler *compiler, const char *pattern)
{
    static const struct trace_run root = {.cwd = {"/", 1}, .home = {"/", 1}};
    const struct trace_run *run = compiler->run ? compiler->run : &root;
    size_t first = strcspn(pattern, "/");

    if (*pattern == '/') {
        add_branch(compiler, "", pattern);
    } else if (is_name(pattern, first, "~") || is_name(pattern, first, "$HOME")) {
        const char *missing = "the traced command had no HOME for '~' to stand for";
        bool named = run->home.data && run->home.data[0] == '/';
        if (named)
            add_branch(compiler, run->home.data, pattern + first);
        if (!named || (run->home_real.data && strcmp(run->home.data, run->home_real.data) != 0))
            add_below(compiler, run->home_real, pattern + first, missing);
    } else if (is_name(pattern, first, "$TMPDIR")) {
        add_in_tmpdir(compiler, pattern + first);
    } else if (*pattern == '~') {
        compiler->error = "'~' must stand alone or before a slash; for a name, write '\\~'";
    } else if (*pattern == '$' && (isalpha((unsigned char)pattern[1]) || pattern[1] == '(')) {
        compiler->error = "the only variables are $HOME and $TMPDIR; for a name, write '\\$'";
    } else {
        add_below(compiler, run->cwd, pattern, "the trace names no cwd for a relative glob");
    }
}

/* The comma or brace that ends the alternative which starts at `at`, or NULL. */
static const char *alternative_end(const char *at)
{
    for (int depth = 0; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (!depth && (*at == ',' || *at == '}'))
            return at;
        else
            depth += (*at == '{') - (*at == '}');
    }
    return NULL;
}

/* Finds the first braces that hold a comma, or those of a leading ${NAME}. */
static const char *find_braces(const char *pattern, const char **closing)
{
    for (const char *at = pattern; *at; at += *at == '\\' && at[1] ? 2 : 1) {
        const char *end = *at == '{' ? alternative_end(at + 1) : NULL;
        bool variable = at == pattern + 1 && *pattern == '$';
        if (!end || (*end != ',' && !variable))
            continue;
        while (end && *end == ',')
            end = alternative_end(end + 1);
        if ((*closing = end))
            return at;
    }
    return NULL;
}

static void add_expansions(struct compiler *compiler, const char *pattern)
{
    char **pending = NULL;
    size_t count = 0;
    ARRAY_PUSH(pending, count) = xstrdup(pattern);
    for (size_t i = 0; i < count; i++) {
        const char *closing = NULL;
        const char *opening = count > BRANCH_LIMIT ? NULL : find_braces(pending[i], &closing);
        if (count > BRANCH_LIMIT)
            compiler->error = "its braces give too many alternatives (the limit is about 1,000)";
        else if (!opening)
            add_anchored(compiler, pending[i]);
        for (const char *at = opening, *end; at && at != closing; at = end) {
            end = alternative_end(at + 1);
            char *expanded = xasprintf("%.*s%.*s%s", (int)(opening - pending[i]), pending[i],
                                       (int)(end - at - 1), at + 1, closing + 1);
            ARRAY_PUSH(pending, count) = expanded;
        }
        free(pending[i]);
    }
    free(pending);
}

/* The reading in which brackets and braces are part of a name. */
static void add_verbatim(struct compiler *compiler, const char *pattern)
{
    char *quoted = xcalloc(2 * strlen(pattern) + 1, 1);
    char *end = quoted;
    for (const char *at = pattern; *at; *end++ = *at++)
        if (*at == '[' || (*at == '\\' && at[1]))
            *end++ = *at == '[' ? '\\' : *at++;
    struct compiler lenient = *compiler;
    add_anchored(&lenient, quoted);
    free(quoted);
}

struct glob *glob_compile(const char *pattern, const struct trace_run *run, const char **error)
{
    struct compiler compiler = {.glob = xcalloc(1, sizeof(struct glob)), .run = run};
    if (!*pattern)
        compiler.error = "the glob is empty";
    else if (strlen(pattern) > PATTERN_LIMIT)
        compiler.error = "the glob is too long (the limit is 8,192 bytes)";
    else
        add_expansions(&compiler, pattern);
    if (compiler.error) {
        *error = compiler.error;
        glob_free(compiler.glob);
        return NULL;
    }
    if (strpbrk(pattern, "[{"))
        add_verbatim(&compiler, pattern);
    return compiler.glob;
}

void glob_free(struct glob *glob)
{
    if (!glob)
        return;
    for (size_t i = 0; i < glob->count; i++) {
        free(glob->branches[i].stem);
        wildcard_free(glob->branches[i].rest);
    }
    glob_free(glob->in_tmpdir);
    free(glob->branches);
    free(glob);
}

static bool match_branch(const struct branch *branch, struct bytes path, bool or_below)
{
    if (path.length < branch->length)
        return or_below && branch->stem[path.length] == '/' &&
               memcmp(branch->stem, path.data, path.length) == 0;
    struct bytes rest = {path.data + branch->length, path.length - branch->length};
    return (!rest.length || *rest.data == '/') &&
           memcmp(branch->stem, path.data, branch->length) == 0 &&
           wildcard_match(branch->rest, rest, or_below);
}

static bool match_any(const struct glob *glob, struct bytes path, bool or_below)
{
    if (!path.data)
        return false;
    if (path.length == 1 && *path.data == '/')
        path.length = 0;
    for (size_t i = 0; i < glob->count; i++)
        if (match_branch(&glob->branches[i], path, or_below))
            return true;
    if (!glob->in_tmpdir || !fingerprint_covers(glob->tmpdir, path))
        return false;
    size_t cut = glob->tmpdir.length;
    return match_any(glob->in_tmpdir, (struct bytes){path.data + cut, path.length - cut}, or_below);
}

bool glob_match(const struct glob *glob, struct bytes path)
{
    return match_any(glob, path, false);
}

bool glob_reaches(const struct glob *glob, struct bytes path)
{
    return match_any(glob, path, true);
}

size_t glob_stem_count(const struct glob *glob)
{
    return glob->count;
}

struct bytes glob_stem(const struct glob *glob, size_t index)
{
    const struct branch *branch = &glob->branches[index];
    return branch->length ? (struct bytes){branch->stem, branch->length} : (struct bytes){"/", 1};
}

void glob_add_literal(struct buffer *pattern, struct bytes text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (strchr("*?[]{}\\", text.data[i]))
            buffer_add_char(pattern, '\\');
        buffer_add_char(pattern, text.data[i]);
    }
}
