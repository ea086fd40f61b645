#include "analysis/hang.h"
#include "output/hang.h"
#include "support/scratch.h"
#include "trace/writer.h"

#include <stdlib.h>

E2E_SUITE(evidence);

static unsigned seed = 3;

static int below(int limit)
{
    return rand_r(&seed) % limit;
}

static char *random_bytes(void)
{
    char *text = fmt("%*s", 1 + below(12), "");

    for (char *at = text; *at; at++)
        *at = (char)(1 + below(255));
    return text;
}

Test(evidence, any_bytes_come_back_exactly)
{
    for (int i = 0; i < 2000; i++) {
        cJSON *evidence = cJSON_CreateObject();

        put_text(evidence, "path", random_bytes());
        put_text(add_item(evidence, "symlinks", NULL), "target", random_bytes());
        put_number(evidence, "pid", below(1 << 22));
        char *text = evidence_print(evidence);
        cJSON *back = evidence_parse(bytes_of(text));

        cr_assert(cJSON_Compare(evidence, back, true), "%s", text);
        free(text);
        cJSON_Delete(back);
        cJSON_Delete(evidence);
    }
}

static const char *const keys[] = {
    "id",      "pid",     "tid",   "exe",        "path",    "real",    "mount",  "point",
    "on",      "behind",  "chain", "last_read",  "by",      "seconds", "time",   "symlinks",
    "outcome", "cause",   "kinds", "unreadable", "retries", "ended",   "survey", "waits",
    "inotify", "watches", "args",  "candidates", "state",   "file",    "holder", "\033[2J",
};

static cJSON *random_tree(int depth, int shape)
{
    static const char *const words[] = {"mount", "returned", "\033[2J", ""};
    static const double numbers[] = {0, 1, 2, -1, 0.5, 1e17, 1e300};

    if (shape == 0)
        return cJSON_CreateString(words[below(COUNT_OF(words))]);
    if (shape == 1 || depth == 0)
        return cJSON_CreateNumber(numbers[below(COUNT_OF(numbers))]);
    cJSON *tree = shape == 2 ? cJSON_CreateArray() : cJSON_CreateObject();
    for (int count = shape == 2 ? below(3) : below(4 * depth + 4); count > 0; count--) {
        cJSON *item = random_tree(depth - 1, below(4));

        if (shape == 2)
            cJSON_AddItemToArray(tree, item);
        else
            cJSON_AddItemToObject(tree, keys[below(COUNT_OF(keys))], item);
    }
    return tree;
}

static void write_random_trace(const char *path)
{
    struct trace_writer *writer = trace_writer_open(path, &(struct trace_run){0});

    for (int i = 0; i < 12; i++) {
        cJSON *tree = random_tree(4, 3);
        char *text = cJSON_PrintUnformatted(tree);

        trace_write(writer, &(struct trace_event){.type = i % 2 ? EVENT_NOTE : EVENT_STALL,
                                                  .time = i,
                                                  .stall = {0, bytes_of(text)}});
        free(text);
        cJSON_Delete(tree);
    }
    cr_assert_eq(trace_writer_close(writer, 12, 0), 0);
}

static void assert_prints_safely(const cJSON *report)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    char *json = evidence_print(report);
    cJSON *parsed = cJSON_Parse(json);

    print_blocked(out, "", NULL, member_of(report, "blocked"));
    print_waits(out, member_of(report, "waits"));
    print_delays(out, NULL, report);
    fclose(out);
    cr_assert(size > 0 && !strchr(text, '\033'), "%s", text);
    cr_assert(parsed && !strchr(json, '\033'), "%s", json);
    cJSON_Delete(parsed);
    free(json);
    free(text);
}

Test(evidence, a_trace_may_hold_evidence_of_any_shape)
{
    static const struct filter_settings everything;

    for (int i = 0; i < 150; i++) {
        write_random_trace("random.fst");
        struct trace_reader *reader = trace_reader_open("random.fst", false);
        struct filter *filter = filter_open(&everything, trace_reader_run(reader));
        struct hang *hang = hang_open(reader, filter, 0);

        for (const struct trace_event *event; (event = trace_read(reader));)
            hang_observe(hang, event);
        cJSON *report = hang_report(hang);

        hang_add_arguments(hang, report);
        assert_prints_safely(report);
        cJSON_Delete(report);
        hang_close(hang);
        filter_close(filter);
        trace_reader_close(reader);
    }
}
