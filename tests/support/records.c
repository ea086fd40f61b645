#include "support/records.h"

#include <criterion/criterion.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SHOWN_RECORDS = 12
};

static void delete_json(void *json)
{
    cJSON_Delete(json);
}

cJSON *json_of(const struct job *job)
{
    cJSON *json = cJSON_ParseWithOpts(job->out, NULL, true);

    cr_assert(json, "%s printed no JSON:\n%.3000s\n%.3000s", job->description, job->out, job->err);
    return scratch_defer(delete_json, json);
}

cJSON *json_lines_of(const struct job *job)
{
    cJSON *lines = scratch_defer(delete_json, cJSON_CreateArray());

    for (const char *line = job->out, *end; (end = strchr(line, '\n')); line = end + 1) {
        cJSON *object = cJSON_ParseWithLength(line, end - line);

        if (!cJSON_IsObject(object))
            cr_assert_fail("not a JSON object: %.*s", (int)(end - line), line);
        cJSON_AddItemToArray(lines, object);
    }
    return lines;
}

cJSON *log_of(const char *trace)
{
    struct stat status;
    bool of_root = stat(trace, &status) == 0 && status.st_uid == 0;

    return json_lines_of(
        job_expect(START(ARGS(fstrace_program(), "log", "--json", trace), .as_root = of_root), 0));
}

const char *string_at(const cJSON *object, const char *name)
{
    const char *value = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, name));

    return value ? value : "";
}

double number_at(const cJSON *object, const char *name)
{
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, name);

    return cJSON_IsNumber(value) ? value->valuedouble : -1;
}

static bool has_kind(const cJSON *record, const char *wanted)
{
    const cJSON *kind;

    cJSON_ArrayForEach (kind, cJSON_GetObjectItemCaseSensitive(record, "kinds"))
        if (strcmp(kind->valuestring, wanted) == 0)
            return true;
    return false;
}

bool record_matches(const cJSON *record, struct record_pattern pattern)
{
    const char *const fields[][2] = {
        {"type", pattern.type ? pattern.type : "access"},
        {"syscall", pattern.syscall},
        {"api", pattern.api},
        {"caller", pattern.caller},
        {"exe", pattern.exe},
        {"arg", pattern.arg},
        {"path", pattern.path},
        {"real", pattern.real},
        {"arg2", pattern.arg2},
        {"path2", pattern.path2},
        {"outcome", pattern.outcome},
        {"errno", pattern.error},
        {"reason", pattern.reason},
    };

    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (fields[i][1] && fnmatch(fields[i][1], string_at(record, fields[i][0]), 0) != 0)
            return false;
    return (!pattern.kind || has_kind(record, pattern.kind)) &&
           (!pattern.pid || number_at(record, "pid") == pattern.pid) &&
           (!pattern.tid || number_at(record, "tid") == pattern.tid);
}

int records_count(const cJSON *log, struct record_pattern pattern)
{
    const cJSON *record;
    int count = 0;

    cJSON_ArrayForEach (record, log)
        count += record_matches(record, pattern);
    return count;
}

const cJSON *records_find(const cJSON *log, struct record_pattern pattern)
{
    const cJSON *record;

    cJSON_ArrayForEach (record, log)
        if (record_matches(record, pattern))
            return record;
    return NULL;
}

/* The last matches; if there are none, the end of the log. */
static const char *excerpt(const cJSON *log, struct record_pattern pattern, int matches)
{
    int left = matches ? matches : cJSON_GetArraySize(log);
    const char *text = "";
    const cJSON *record;

    cJSON_ArrayForEach (record, log)
        if ((!matches || record_matches(record, pattern)) && left-- <= SHOWN_RECORDS)
            text = fmt("%s\n%.600s", text,
                       (char *)scratch_defer(free, cJSON_PrintUnformatted(record)));
    return text;
}

const cJSON *records_assert(const cJSON *log, int count, struct record_pattern pattern,
                            const char *wording, const char *file, int line)
{
    int matches = records_count(log, pattern);

    cr_assert(count == RECORDS_SOME ? matches > 0 : matches == count,
              "%s:%d: %d records match {%s}, expected %s%s", file, line, matches, wording,
              count == RECORDS_SOME ? "some" : fmt("%d", count), excerpt(log, pattern, matches));
    return records_find(log, pattern);
}
