#include "output/summary.h"

#include "output/coverage.h"
#include "output/tally.h"
#include "output/terminal.h"
#include "output/text.h"
#include "trace/names.h"
#include <stdlib.h>

enum {
    GROUP_LINES = 10,
    GAP_LINES = 5,
    LABEL_WIDTH = 28
};

static const char *group_label(const struct summary *summary, const struct summary_group *group)
{
    if (!group->mount_type.data)
        return text_format("~%s", text_escaped(table_key(group)));
    return text_format("%s (%s)", text_path(summary->run, table_key(group)),
                       text_escaped(group->mount_type));
}

/* `loads` says what was loaded, if anything was. */
static const char *tally_note(const struct tally *tally, const char *loads)
{
    unsigned tried = tally->kinds & (KIND_READ | KIND_WRITE | KIND_DELETE | KIND_EXEC);
    if (tally->loaded)
        return text_format("%s%s", loads, tally->changed ? "; changed" : "");
    if (tally->changed)
        return "changed";
    return tried ? text_format("tried to %s", kinds_name(tried)) : text_kinds(tally->kinds);
}

static const char *load_verb(const struct tally *tally)
{
    return tally->kinds & KIND_READ ? "read" : "ran";
}

static const char *group_note(const struct summary_group *group)
{
    const struct tally *tally = &group->tally;
    if (group->replaced)
        return text_format("%sreplaced %s", tally->loaded ? "read; " : "",
                           text_times(group->replaced));
    if (group->temporary)
        return "temporary";
    struct bytes name = group->first_loaded.data ? path_base(group->first_loaded) : NO_BYTES;
    if (!name.data || bytes_equal(name, path_base(table_key(group))))
        return tally_note(tally, load_verb(tally));
    const char *more =
        tally->loaded > 1 ? text_format(" and %s more", text_count(tally->loaded - 1)) : "";
    return tally_note(tally, text_format("%s %s%s", load_verb(tally), text_escaped(name), more));
}

static void print_line(FILE *out, const struct tally *tally, const char *label, bool with_note)
{
    if (tally->reached)
        print_tally(out, tally, label, LABEL_WIDTH,
                    with_note ? tally_note(tally, load_verb(tally)) : NULL);
}

static void print_groups(FILE *out, const struct summary *summary)
{
    const struct summary_group **groups = summary_groups(summary);
    struct tally rest = {0};
    for (size_t i = 0; groups[i]; i++) {
        const struct summary_group *group = groups[i];
        if (i < GROUP_LINES || group->mount_type.data) {
            print_tally(out, &group->tally, group_label(summary, group), LABEL_WIDTH,
                        group_note(group));
        } else {
            tally_add(&rest, &group->tally);
        }
    }
    print_line(out, &rest, "the rest of HOME", true);
    free(groups);
}

void print_summary_places(FILE *out, const struct summary *summary)
{
    if (!summary->accesses)
        return;
    print_tally_heading(out, summary->saturated ? "at least; fstrace report counts all" : "");
    print_groups(out, summary);
    print_line(out, &summary->cwd, "the cwd", true);
    print_line(out, &summary->elsewhere, "elsewhere", true);
    print_line(out, &summary->noise, "loader, locale, /proc, /sys", false);
}

void print_summary(FILE *out, const struct summary *summary, int64_t duration)
{
    const struct palette *palette = palette_for(out);
    bool complete = coverage_is_complete(&summary->coverage);
    fprintf(out, "fstrace: %s to %s%s by %s in %s; %s%s%s\n",
            text_counted(summary->accesses, "access", "accesses"),
            summary->saturated ? "about " : "",
            text_counted(summary_paths(summary), "path", "paths"),
            text_counted(summary->processes, "process", "processes"), text_duration(duration),
            complete ? "" : palette->yellow, text_coverage(&summary->coverage),
            complete ? "" : palette->reset);
    print_summary_places(out, summary);
    print_gaps(out, summary->run, &summary->coverage, GAP_LINES);
}
