#include "output/metrics.h"

#include <criterion/criterion.h>

static cJSON *status;
static struct buffer text;

static void begin(void)
{
    status = cJSON_Parse("{\"blocked\": [], \"runs\": []}");
}

static void end(void)
{
    cJSON_Delete(status);
    buffer_free(&text);
}

TestSuite(metrics, .init = begin, .fini = end);

static void block(const char *point, double seconds)
{
    cJSON *call = cJSON_CreateObject();
    cJSON_AddNumberToObject(call, "seconds", seconds);
    if (point)
        cJSON_AddStringToObject(cJSON_AddObjectToObject(call, "mount"), "point", point);
    cJSON_AddItemToArray(cJSON_GetObjectItem(status, "blocked"), call);
}

static int occurrences(const char *part)
{
    text.length = 0;
    add_metrics(&text, &(struct daemon_totals){0}, status);
    int count = 0;
    for (const char *at = buffer_string(&text); (at = strstr(at, part)); at++)
        count++;
    return count;
}

Test(metrics, calls_on_one_mount_share_a_series_with_the_oldest_age)
{
    block("/net", 7.5);
    block("/net", 90);
    block("/net", 6);
    block(NULL, 11);
    cr_assert_eq(occurrences("mount=\"/net\",type=\"\"} 3\n"), 1);
    cr_assert_eq(occurrences("mount=\"/net\",type=\"\"} 90\n"), 1);
    cr_assert_eq(occurrences("mount=\"\",type=\"\"} 11\n"), 1);
}

Test(metrics, mounts_past_the_limit_are_counted_together)
{
    for (int i = 0; i < METRICS_MOUNT_LIMIT + 100; i++) {
        char point[16];
        snprintf(point, sizeof point, "/%d", i);
        block(point, 5);
    }
    cr_assert_eq(occurrences("\nfstrace_blocked_calls{"), METRICS_MOUNT_LIMIT + 2);
    cr_assert_eq(occurrences("mount=\"other\",type=\"\"} 100\n"), 1);
}

Test(metrics, long_labels_are_cut_between_characters_and_never_repeat)
{
    char point[METRICS_LABEL_LIMIT + 8];
    memset(point, 'a', METRICS_LABEL_LIMIT - 1);
    snprintf(point + METRICS_LABEL_LIMIT - 1, 8, "\u00e91");
    block(point, 5);
    snprintf(point + METRICS_LABEL_LIMIT - 1, 8, "\u00e92");
    block(point, 5);
    cr_assert_eq(occurrences("aaa\",type=\"\"} 2\n"), 1);
    cr_assert_eq(occurrences("\xc3"), 0);
}
