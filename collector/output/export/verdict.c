#include "output/export/html.h"

#include "output/check.h"
#include "output/coverage.h"
#include "output/hang.h"
#include "output/summary.h"
#include "output/text.h"
#include "trace/clock.h"
#include <err.h>
#include <stdlib.h>

/* Prints a part of what a command would, or nothing. */
typedef void report_printer(FILE *out, const struct picture *picture);

static void print_rules(FILE *out, const struct picture *picture)
{
    if (picture->check)
        print_check(out, "", picture->check, false);
}

static void print_hangs(FILE *out, const struct picture *picture)
{
    print_blocked(out, "", picture->run, member_of(picture->hang, "blocked"));
    print_delays(out, picture->run, picture->hang);
}

static void print_places(FILE *out, const struct picture *picture)
{
    print_summary_places(out, picture->summary);
}

static void print_all_gaps(FILE *out, const struct picture *picture)
{
    print_gaps(out, picture->run, picture->coverage, picture->coverage->gap_count);
}

/* The caller frees it. */
static char *printed(report_printer *print, const struct picture *picture)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        err(failure_status, NULL);
    print(out, picture);
    fclose(out);
    return text;
}

static void put_finding(struct json *json, const char *tone, const char *text)
{
    json_begin_object(json, NULL);
    json_string(json, "tone", tone);
    json_string(json, "text", text);
    json_end_object(json);
}

static void put_blocked(struct json *json, const struct picture *picture, const cJSON *blocked)
{
    const cJSON *first = blocked->child;
    int others = cJSON_GetArraySize(blocked) - 1;
    put_finding(json, "bad",
                text_format("blocked for %s: %s, in %s",
                            text_duration(seconds_in(first, "seconds")),
                            text_blocked_call(picture->run, first), text_process(first)));
    if (others > 0)
        put_finding(
            json, "bad",
            text_format("%s blocked", text_counted(others, "more call was", "more calls were")));
}

static void put_rules_if(struct json *json, const struct picture *picture, enum verdict verdict,
                         const char *tone)
{
    if (!picture->check || check_verdict(picture->check) != verdict)
        return;
    char *text = printed(print_rules, picture);
    text[strcspn(text, "\n")] = '\0';
    put_finding(json, tone, text);
    free(text);
}

/* The worst comes first, and is the headline. */
static void put_findings(struct json *json, const struct picture *picture)
{
    const cJSON *blocked = member_of(picture->hang, "blocked");
    bool is_blocked = cJSON_GetArraySize(blocked) > 0;
    bool complete = coverage_is_complete(picture->coverage);
    json_begin_array(json, "findings");
    put_rules_if(json, picture, VERDICT_FAIL, "bad");
    if (is_blocked)
        put_blocked(json, picture, blocked);
    put_rules_if(json, picture, VERDICT_INCONCLUSIVE, "doubt");
    if (!complete)
        put_finding(json, "doubt", text_coverage(picture->coverage));
    put_rules_if(json, picture, VERDICT_PASS, "good");
    if (!is_blocked)
        put_finding(json, "good",
                    picture->filtered ? "none of the selected calls was blocked"
                    : complete        ? "no file call was blocked"
                                      : "no recorded call was blocked");
    if (complete)
        put_finding(json, "good", text_coverage(picture->coverage));
    if (picture->filtered)
        put_finding(json, "doubt", "only the calls that the filters select are shown");
    json_end_array(json);
}

static void put_report(struct json *json, const struct picture *picture, const char *title,
                       report_printer *print)
{
    char *text = printed(print, picture);
    if (*text) {
        json_begin_object(json, NULL);
        json_string(json, "title", title);
        json_string(json, "text", text + strspn(text, "\n"));
        json_end_object(json);
    }
    free(text);
}

static void put_about(struct json *json, const struct picture *picture)
{
    const struct timeline *timeline = picture->timeline;
    const char *program = text_escaped(picture->run->program);
    json_string(json, "program", program);
    const struct lane *first =
        picture->with_arguments && timeline->lane_count ? timeline->lanes : NULL;
    json_string(json, "command", first ? text_command(first->images[0]->arguments) : program);
    char date[64];
    struct tm parts = {0};
    gmtime_r(&(time_t){picture->run->started_ns / SECOND}, &parts);
    strftime(date, sizeof date, "%F %T UTC", &parts);
    json_begin_array(json, "about");
    json_string(json, NULL, text_format("in %s", text_path(picture->run, picture->run->cwd)));
    json_string(json, NULL, date);
    json_string(json, NULL, text_duration(picture->ending.time));
    json_string(json, NULL, text_status(picture->ending.status));
    json_end_array(json);
}

void json_verdict(struct json *json, const struct picture *picture)
{
    put_about(json, picture);
    put_findings(json, picture);
    json_begin_object(json, "figures");
    json_integer(json, "loaded", picture->paths->loaded);
    json_integer(json, "reached", picture->paths->reached);
    json_integer(json, "accesses", picture->paths->accesses);
    json_integer(json, "processes", picture->timeline->lane_count);
    json_end_object(json);
    json_begin_array(json, "reports");
    put_report(json, picture, "Rules", print_rules);
    put_report(json, picture, "Waits", print_hangs);
    put_report(json, picture, "Gaps", print_all_gaps);
    put_report(json, picture, "Places", print_places);
    json_end_array(json);
}
