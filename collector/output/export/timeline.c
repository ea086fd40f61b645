#include "output/export/html.h"

#include "output/hang.h"
#include "output/text.h"
#include "trace/names.h"

static int64_t end_of(const struct picture *picture, const struct lane *lane)
{
    return lane->end >= 0 ? lane->end : picture->ending.time;
}

static void put_lane(struct json *json, const struct picture *picture, const struct lane *lane)
{
    const struct trace_process *last = lane->images[lane->image_count - 1];
    json_begin_object(json, NULL);
    json_integer(json, "pid", last->pid);
    json_string(json, "name", text_escaped(path_base(last->exe)));
    json_integer(json, "parent", (int64_t)lane->parent - 1);
    json_integer(json, "start", lane->start);
    json_integer(json, "end", end_of(picture, lane));
    json_integer(json, "calls", lane->calls);
    json_string(json, "status", lane->end >= 0 ? text_status(lane->status) : "still running");
    json_begin_array(json, "programs");
    for (size_t i = 0; i < lane->image_count; i++) {
        const struct trace_process *process = lane->images[i];
        if (!lane->parent || i > 0 || lane->image_count == 1)
            json_string(json, NULL,
                        picture->with_arguments ? text_command(process->arguments)
                                                : text_path(picture->run, process->exe));
    }
    json_end_array(json);
    json_end_object(json);
}

static void put_bar(struct json *json, const struct picture *picture, const struct bar *bar)
{
    int64_t end = bar->end >= 0 ? bar->end : bar->start;
    const char *outcome = bar->error ? errno_name(bar->error) : bar->end < 0 ? "unfinished" : "";
    json_integer(json, NULL, bar->lane);
    json_integer(json, NULL, bar->start);
    json_integer(json, NULL, end - bar->start);
    json_integer(json, NULL, bar->count);
    json_integer(json, NULL, bar->failed);
    json_integer(json, NULL, bar->kinds & KIND_ANY);
    json_string(json, NULL,
                text_format("%s %s%s%s", call_name(bar->call), text_path(picture->run, bar->path),
                            *outcome ? "  " : "", outcome));
}

/* Of the processes that had the pid, the last to start before the wait was over. */
static void put_wait(struct json *json, const struct picture *picture, const cJSON *wait)
{
    int64_t start = seconds_in(wait, "time");
    int64_t length = seconds_in(wait, "seconds");
    int64_t pid = number_in(wait, "pid");
    for (size_t i = picture->timeline->lane_count; i-- > 0;) {
        const struct lane *lane = &picture->timeline->lanes[i];
        if (lane->images[0]->pid != pid || lane->start > start + length)
            continue;
        json_begin_object(json, NULL);
        json_integer(json, "lane", i);
        json_integer(json, "start", start);
        json_integer(json, "length", length);
        json_string(json, "text",
                    text_format("blocked for %s: %s", text_duration(length),
                                text_blocked_call(picture->run, wait)));
        json_end_object(json);
        return;
    }
}

void json_timeline(struct json *json, const struct picture *picture)
{
    const struct timeline *timeline = picture->timeline;
    const cJSON *wait;
    json_integer(json, "duration", picture->ending.time);
    json_integer(json, "grain", timeline->grain);
    json_bool(json, "filtered", picture->filtered);
    json_begin_array(json, "lanes");
    for (size_t i = 0; i < timeline->lane_count; i++)
        put_lane(json, picture, &timeline->lanes[i]);
    json_end_array(json);
    json_begin_array(json, "bars");
    for (size_t i = 0; i < timeline->bar_count; i++)
        put_bar(json, picture, &timeline->bars[i]);
    json_end_array(json);
    json_begin_array(json, "blocked");
    cJSON_ArrayForEach (wait, member_of(picture->hang, "blocked"))
        put_wait(json, picture, wait);
    json_end_array(json);
}
