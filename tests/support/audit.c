#include "support/audit.h"

#include <fnmatch.h>

const char *trace_of(const char *script)
{
    return job_expect(TRACED("sh", "-ec", script), 0)->trace;
}

const cJSON *listed(const cJSON *object, const char *list, const char *pattern)
{
    const cJSON *items = cJSON_GetObjectItem(object, list);
    const cJSON *item;
    cr_assert(cJSON_IsArray(items), "no array named %s", list);
    cJSON_ArrayForEach (item, items) {
        if (fnmatch(pattern, string_at(item, "path"), 0) == 0)
            return item;
    }
    return NULL;
}
