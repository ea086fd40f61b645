#include "cli/options.h"

#include "trace/clock.h"
#include "trace/memory.h"
#include <bsd/stdlib.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/types.h>

/* Over a hundred years, and far enough from overflow to be added to any clock. */
#define LONGEST_DURATION (INT64_C(1) << 62)

bool duration_parse(const char *text, int64_t *ns)
{
    static const struct {
        const char *suffix;
        int64_t ns;
    } units[] = {
        {"", SECOND},       {"ms", MILLISECOND},  {"s", SECOND},
        {"m", 60 * SECOND}, {"h", 3600 * SECOND}, {"d", 86400 * SECOND},
    };
    char *end;
    double number = strtod(text, &end);
    if (end == text || !(number >= 0))
        return false;
    end += strspn(end, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcasecmp(end, units[i].suffix) != 0)
            continue;
        double exact = number * (double)units[i].ns;
        *ns = exact < (double)LONGEST_DURATION ? (int64_t)(exact + 0.5) : LONGEST_DURATION;
        if (number > 0 && *ns == 0)
            *ns = 1;
        return true;
    }
    return false;
}

const char *take_flag(void *target, const char *text)
{
    (void)text;
    *(bool *)target = true;
    return NULL;
}

const char *take_string(void *target, const char *text)
{
    *(const char **)target = text;
    return *text ? NULL : "it is empty";
}

const char *take_duration(void *target, const char *text)
{
    return duration_parse(text, target) ? NULL : "a duration is like 250ms, 5s, 1.5m, 2h or 1d";
}

const char *take_pid(void *target, const char *text)
{
    const char *problem;
    *(pid_t *)target = (pid_t)strtonum(text, 1, INT_MAX, &problem);
    return problem ? "a process id is a number above 0" : NULL;
}
