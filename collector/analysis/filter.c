#include "analysis/filter.h"

#include "analysis/glob.h"
#include "trace/bytes.h"
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

struct filter {
    const struct filter_settings *settings;
    struct glob **directories;
    struct glob **patterns;
};

static char *pattern_for_directory(const char *directory)
{
    struct buffer pattern = {0};
    bool in_home = directory[0] == '~' && (directory[1] == '/' || directory[1] == '\0');
    char *cwd = directory[0] == '/' || in_home ? NULL : getcwd(NULL, 0);
    if (cwd) {
        glob_add_literal(&pattern, bytes_of(cwd));
        buffer_add_char(&pattern, '/');
        free(cwd);
    }
    if (in_home)
        buffer_add_char(&pattern, *directory++);
    glob_add_literal(&pattern, bytes_of(directory));
    buffer_add_string(&pattern, "/**");
    return buffer_string(&pattern);
}

static struct glob *compile(const char *option, const char *pattern, const struct trace_run *run)
{
    const char *error;
    struct glob *glob = glob_compile(pattern, run, &error);
    if (!glob)
        warnx("%s: %s", option, error);
    return glob;
}

struct filter *filter_open(const struct filter_settings *settings, const struct trace_run *run)
{
    struct filter *filter = xmalloc(sizeof *filter);
    filter->settings = settings;
    filter->directories = xcalloc(settings->directory_count + 1, sizeof(struct glob *));
    filter->patterns = xcalloc(settings->pattern_count + 1, sizeof(struct glob *));
    bool sound = true;
    for (size_t i = 0; sound && i < settings->directory_count; i++) {
        char *pattern = pattern_for_directory(settings->directories[i]);
        filter->directories[i] = compile("--under", pattern, run);
        sound = filter->directories[i];
        free(pattern);
    }
    for (size_t i = 0; sound && i < settings->pattern_count; i++) {
        filter->patterns[i] = compile("--path", settings->patterns[i], run);
        sound = filter->patterns[i];
    }
    if (sound)
        return filter;
    filter_close(filter);
    return NULL;
}

static void free_globs(struct glob **globs)
{
    for (struct glob **glob = globs; *glob; glob++)
        glob_free(*glob);
    free(globs);
}

void filter_close(struct filter *filter)
{
    free_globs(filter->directories);
    free_globs(filter->patterns);
    free(filter);
}

static bool selects_names(const struct filter_settings *settings)
{
    return settings->directory_count || settings->pattern_count || settings->kinds;
}

bool filter_selects_accesses(const struct filter *filter)
{
    const struct filter_settings *settings = filter->settings;
    return selects_names(settings) || settings->failed || settings->slower_ns;
}

static bool list_accepts(struct glob *const *globs, struct bytes path)
{
    if (!*globs)
        return true;
    for (; *globs && path.data; globs++) {
        if (glob_match(*globs, path))
            return true;
    }
    return false;
}

static bool accepts_path(const struct filter *filter, struct bytes path)
{
    return list_accepts(filter->directories, path) && list_accepts(filter->patterns, path);
}

bool filter_accepts_name(const struct filter *filter, const struct trace_name *name)
{
    if (filter->settings->kinds && !(filter->settings->kinds & name->kinds))
        return false;
    return accepts_path(filter, name->path) ||
           (!bytes_equal(name->path, name->real) && accepts_path(filter, name->real));
}

bool filter_accepts_process(const struct filter *filter, const struct trace_event *event)
{
    const struct filter_settings *settings = filter->settings;
    for (size_t i = 0; i < settings->pid_count; i++) {
        pid_t pid = settings->pids[i];
        if (event->tid == pid || (event->process && event->process->pid == pid))
            return true;
    }
    return settings->pid_count == 0;
}

bool filter_accepts(const struct filter *filter, const struct trace_event *event)
{
    if (event->type != EVENT_ACCESS)
        return true;
    const struct filter_settings *settings = filter->settings;
    const struct trace_access *access = &event->access;
    if (settings->failed && access->outcome == OUTCOME_OK)
        return false;
    if (access->duration < settings->slower_ns && access->outcome != OUTCOME_UNFINISHED)
        return false;
    return filter_accepts_process(filter, event) &&
           (!selects_names(settings) || filter_accepts_name(filter, &access->name[0]) ||
            filter_accepts_name(filter, &access->name[1]));
}
