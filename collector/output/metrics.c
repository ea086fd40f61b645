#include "output/metrics.h"

#include "trace/utf8.h"
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct mount_series {
    char *labels;
    uint64_t calls;
    double oldest;
};

/* The first is for calls on no known mount, and is always there so that a sum is never empty. */
struct mount_table {
    struct mount_series rows[1 + METRICS_MOUNT_LIMIT + 1];
    size_t count;
};

static void add_label(struct buffer *labels, const char *name, const char *value)
{
    buffer_printf(labels, ",%s=\"", name);
    size_t length = value ? strnlen(value, METRICS_LABEL_LIMIT) : 0;
    uint32_t character;
    for (size_t at = 0, size; at < length; at += size) {
        size = utf8_decode(value + at, length - at, &character);
        if (size == 0)
            break;
        if (character == '\\' || character == '"' || character == '\n')
            buffer_printf(labels, "\\%c", character == '\n' ? 'n' : (char)character);
        else
            buffer_add(labels, value + at, size);
    }
    buffer_add_char(labels, '"');
}

static struct mount_series *series_for(struct mount_table *table, const char *point,
                                       const char *type, size_t limit)
{
    struct buffer labels = {0};
    add_label(&labels, "mount", point);
    add_label(&labels, "type", type);
    size_t index = 0;
    while (index < table->count && strcmp(table->rows[index].labels, buffer_string(&labels)) != 0)
        index++;
    if (index == table->count && index < limit)
        table->rows[table->count++].labels = xstrdup(buffer_string(&labels));
    buffer_free(&labels);
    return index < table->count ? &table->rows[index] : NULL;
}

static void count_blocked(struct mount_table *table, const cJSON *call)
{
    const cJSON *mount = member_of(call, "mount");
    struct mount_series *series =
        series_for(table, text_in(mount, "point"), text_in(mount, "type"), 1 + METRICS_MOUNT_LIMIT);
    if (!series)
        series = series_for(table, "other", NULL, COUNT_OF(table->rows));
    double seconds = cJSON_GetNumberValue(member_of(call, "seconds"));
    series->calls++;
    series->oldest = seconds > series->oldest ? seconds : series->oldest;
}

static void add_heading(struct buffer *text, const char *name, const char *type, const char *help)
{
    buffer_printf(text, METRICS_START "%s %s\n# TYPE fstrace_%s %s\n", name, help, name, type);
}

/* The uid keeps apart the series of several users' daemons on one machine. */
static void add_value(struct buffer *text, const char *name, const char *labels, double value)
{
    buffer_printf(text, "fstrace_%s{uid=\"%u\"%s} %.15g\n", name, geteuid(), labels, value);
}

static void add_gauge(struct buffer *text, const char *name, const char *help, double value)
{
    add_heading(text, name, "gauge", help);
    add_value(text, name, "", value);
}

static void add_counter(struct buffer *text, const char *counted, const char *help, uint64_t value)
{
    char *name = xasprintf("%s_total", counted);
    add_heading(text, name, "counter", help);
    add_value(text, name, "", (double)value);
    free(name);
}

static void add_blocked(struct buffer *text, const cJSON *blocked)
{
    struct mount_table table = {0};
    series_for(&table, NULL, NULL, 1);
    const cJSON *call;
    cJSON_ArrayForEach (call, blocked)
        count_blocked(&table, call);

    add_heading(text, "blocked_calls", "gauge", "Calls that are blocked now, by mount.");
    for (size_t i = 0; i < table.count; i++)
        add_value(text, "blocked_calls", table.rows[i].labels, (double)table.rows[i].calls);
    add_heading(text, "blocked_oldest_seconds", "gauge", "Age of the oldest of them, by mount.");
    for (size_t i = 0; i < table.count; i++) {
        add_value(text, "blocked_oldest_seconds", table.rows[i].labels, table.rows[i].oldest);
        free(table.rows[i].labels);
    }
}

void add_metrics(struct buffer *text, const struct daemon_totals *totals, const cJSON *status)
{
    add_blocked(text, member_of(status, "blocked"));
    add_gauge(text, "live_runs", "Runs that are being recorded.",
              cJSON_GetArraySize(member_of(status, "runs")));
    add_counter(text, "runs", "Runs that have joined.", totals->runs);
    add_counter(text, "refused_runs", "Runs that had to go untraced.", totals->refused_runs);
    for (size_t i = 0; i < RUN_TOTALS; i++)
        add_counter(text, run_total_names[i].name, run_total_names[i].meaning, totals->of_runs[i]);
    add_gauge(text, "last_update_timestamp_seconds", "When the daemon wrote this file.",
              (double)time(NULL));
}
