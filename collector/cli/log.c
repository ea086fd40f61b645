#include "output/log.h"
#include "cli/command.h"
#include "cli/scan.h"
#include "output/coverage.h"
#include "output/terminal.h"
#include "trace/clock.h"
#include <err.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct listing {
    struct scan scan;
    struct json json;
    uint64_t *slow; /* the serials of the accesses shown that may have a stall */
    size_t slow_count;
};

static bool follow;

static bool shows_access(struct listing *listing, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    if (!filter_accepts(listing->scan.filter, event))
        return false;
    if (access->outcome == OUTCOME_UNFINISHED ||
        (access->duration >= listing->scan.run->stall_ns && access->duration >= MILLISECOND))
        ARRAY_PUSH(listing->slow, listing->slow_count) = access->serial;
    return true;
}

static bool shows_stall(const struct listing *listing, const struct trace_event *event)
{
    const struct filter *filter = listing->scan.filter;
    if (!filter_selects_accesses(filter) || !event->stall.serial)
        return filter_accepts_process(filter, event) &&
               filter_accepts_name(filter, &(struct trace_name){0});
    for (size_t i = listing->slow_count; i-- > 0;) {
        if (listing->slow[i] == event->stall.serial)
            return true;
    }
    return false;
}

static bool shows(struct listing *listing, const struct trace_event *event)
{
    const struct filter *filter = listing->scan.filter;
    switch (event->type) {
    case EVENT_ACCESS:
        return shows_access(listing, event);
    case EVENT_PROCESS:
        return !filter_selects_accesses(filter) && filter_accepts_process(filter, event);
    case EVENT_STALL:
        return shows_stall(listing, event);
    default:
        /* What a gap hides might have matched. */
        return true;
    }
}

static void show(struct listing *listing, const struct trace_event *event)
{
    if (wants_json)
        json_event(&listing->json, event);
    else
        print_event(stdout, listing->scan.run, event);
}

static void show_ending(struct listing *listing)
{
    struct trace_ending ending = trace_reader_ending(listing->scan.reader);
    const char *flaw = state_flaw(ending.state);
    if (ending.state == TRACE_CUT || ending.state == TRACE_DAMAGED)
        show(listing, &(struct trace_event){
                          .type = EVENT_GAP, .time = ending.time, .gap.reason = bytes_of(flaw)});
    if (ending.state == TRACE_CUT || ending.state == TRACE_LIVE) {
        fflush(stdout);
        warnx("%s is incomplete: %s", trace_reader_path(listing->scan.reader), flaw);
    }
}

/* Anything else may end on the terminal that would show the progress. */
static bool writes_to_file(void)
{
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

static int run_log(int count, char **operands)
{
    static char output_buffer[1 << 16];
    struct coverage coverage = {0};
    struct listing listing = {.json.out = stdout};
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    scan_start(&listing.scan, trace_reader_open(count ? operands[0] : NULL, follow), &coverage);
    listing.scan.shows_progress = !follow && writes_to_file();
    if (!follow)
        pager_start();
    for (const struct trace_event *event;
         !ferror_unlocked(stdout) && (event = scan_next_unfiltered(&listing.scan));) {
        if (shows(&listing, event))
            show(&listing, event);
    }
    if (!ferror(stdout))
        show_ending(&listing);
    scan_close(&listing.scan);
    coverage_free(&coverage);
    json_free(&listing.json);
    free(listing.slow);
    return 0;
}

static const struct command_option options[] = {
    {'f', "follow", NULL, "keep reading until the run ends", take_flag, &follow},
    {0},
};

COMMAND(log) = {
    .name = "log",
    .order = 20,
    .synopsis = "[OPTIONS] [TRACE]",
    .summary = "print every record of a trace in time order",
    .help = "TRACE defaults to the newest stored one. With --json, each line is an object.",
    .options = {options, json_option, filter_options},
    .most_operands = 1,
    .run = run_log,
};
