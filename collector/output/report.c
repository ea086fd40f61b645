#include "output/report.h"

#include "analysis/tree.h"
#include "output/coverage.h"
#include "output/tally.h"
#include "output/terminal.h"
#include "output/text.h"
#include "trace/names.h"

enum {
    KINDS_WIDTH = 16,
    LABEL_WIDTH = 40,
    GAP_LINES = 5,
    FLUSH_SIZE = 64 << 10,
    TARGETS_SHOWN = 3,
};

static void add_padded(struct buffer *line, const char *text, size_t before, size_t after)
{
    for (size_t i = strlen(text); i < before; i++)
        buffer_add_char(line, ' ');
    buffer_add_string(line, text);
    for (size_t i = strlen(text); i < after; i++)
        buffer_add_char(line, ' ');
}

static void add_remarks(struct buffer *line, const struct trace_run *run,
                        const struct path_row *row)
{
    size_t shown = 0;
    for (const struct path_target *at = row->targets; at && shown <= TARGETS_SHOWN; at = at->next) {
        buffer_add_string(line, shown++ ? ", " : " -> ");
        add_path(line, run, shown > TARGETS_SHOWN ? bytes_of("...") : at->real);
    }
    if (row->replaced)
        buffer_printf(line, "  (replaced %s)", text_times(row->replaced));
    if (row->temporary_for)
        buffer_printf(line, "  (renamed to %s)", text_path(run, row_path(row->temporary_for)));
    if (mount_is_remote(row->mount))
        buffer_printf(line, "  [%s]", text_escaped(row->mount->type));
    if (row->failed) {
        buffer_add_string(line, "  ");
        buffer_add_string(line, row->error ? errno_name(row->error) : "unfinished");
    }
}

static void print_rows(FILE *out, const struct report *report)
{
    const struct palette *palette = palette_for(out);
    fprintf(out, "%sloaded   calls  failed  %-*s path%s\n", palette->dim, KINDS_WIDTH, "kinds",
            palette->reset);
    struct buffer line = {0};
    for (size_t i = 0; i < report->shown_count; i++) {
        const struct path_row *row = report->shown[i];
        add_padded(&line, row->loaded ? "yes" : "-", strlen("loaded"), 0);
        add_padded(&line, text_count(row->count), strlen("   calls"), 0);
        add_padded(&line, row->failed ? text_count(row->failed) : "-", strlen("  failed"), 0);
        buffer_add_string(&line, "  ");
        add_padded(&line, kinds_name(row->kinds), 0, KINDS_WIDTH);
        buffer_add_char(&line, ' ');
        buffer_add_string(&line, row->loaded ? palette->bold : "");
        add_path(&line, report->run, row_path(row));
        buffer_add_string(&line, row->loaded ? palette->reset : "");
        add_remarks(&line, report->run, row);
        buffer_add_char(&line, '\n');
        if (line.length > FLUSH_SIZE || i + 1 == report->shown_count) {
            fwrite(line.data, 1, line.length, out);
            line.length = 0;
        }
    }
    buffer_free(&line);
}

static void print_branches(FILE *out, const struct trace_run *run, const struct branch *parent,
                           int indent)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const struct branch *branch = &parent->children[i];
        size_t cut = parent->path.length + (parent->path.length > 1);
        struct bytes name = {branch->path.data + cut, branch->path.length - cut};
        bool leaf = branch_is_leaf(branch);
        const char *label = text_format("%*s%s%s", indent, "", text_path(cut ? NULL : run, name),
                                        leaf || branch->path.length == 1 ? "" : "/");
        const char *note = branch->child_count ? "" : text_kinds(branch->tally.kinds);
        if (leaf && branch->rows[0]->replaced)
            note = text_format("%s, replaced %s", note, text_times(branch->rows[0]->replaced));
        print_tally(out, &branch->tally, label, LABEL_WIDTH, note);
        print_branches(out, run, branch, indent + 2);
    }
    if (parent->hidden_count)
        print_tally(out, &parent->hidden,
                    text_format("%*s(%s more)", indent, "", text_count(parent->hidden_count)),
                    LABEL_WIDTH, text_kinds(parent->hidden.kinds));
}

static const char *group_label(const struct trace_run *run, const struct report_group *group)
{
    if (group->process)
        return text_format("%s[%d]", text_path(run, group->process->exe), group->process->pid);
    if (!group->mount)
        return "(mount unknown)";
    return text_format("%s (%s, %s)", text_path(run, group->mount->point),
                       text_escaped(group->mount->type), text_escaped(group->mount->source));
}

static void print_group(FILE *out, const struct trace_run *run, const struct report_group *group)
{
    const char *failed = group->failed ? text_format(", %s failed", text_count(group->failed)) : "";
    print_tally(out, &group->tally, group_label(run, group), LABEL_WIDTH,
                text_format("%s%s", text_counted(group->count, "call", "calls"), failed));
    for (size_t i = 0; i < group->sample_count; i++) {
        const struct report_sample *sample = &group->samples[i];
        fprintf(out, "%23s%s %s\n", "", kinds_name(sample->kinds),
                text_path(run, row_path(sample->row)));
    }
    if (group->sample_count && group->tally.reached > group->sample_count)
        fprintf(out, "%23sand %s more\n", "",
                text_count(group->tally.reached - group->sample_count));
}

static void print_folded(FILE *out, const struct report *report)
{
    const struct palette *palette = palette_for(out);
    struct buffer parts = {0};
    for (enum noise noise = NOISE_NONE + 1; noise < NOISE_LIMIT; noise++) {
        if (report->noise[noise].reached)
            buffer_printf(&parts, ", %s %s", text_count(report->noise[noise].reached),
                          noise_name(noise));
    }
    if (report->temporary.reached)
        buffer_printf(&parts, ", %s temporary", text_count(report->temporary.reached));
    if (parts.length)
        fprintf(out, "%s%s folded: %s; --all shows them%s\n", palette->dim,
                text_counted(report->paths->reached - report->shown_count, "path", "paths"),
                buffer_string(&parts) + 2, palette->reset);
    buffer_free(&parts);
}

void print_report(FILE *out, const struct report *report, const struct coverage *coverage,
                  size_t lines)
{
    const struct paths *paths = report->paths;
    fprintf(out, "loaded %s, reached %s, in %s; %s\n", text_count(paths->loaded),
            text_count(paths->reached), text_counted(paths->accesses, "access", "accesses"),
            text_coverage(coverage));
    print_gaps(out, report->run, coverage, GAP_LINES);
    if (report->groups.count) {
        print_tally_heading(out, report->view == VIEW_MOUNTS ? "mount" : "process");
        for (size_t i = 0; i < report->groups.count; i++)
            print_group(out, report->run, report->groups.values[i]);
        return;
    }
    if (report->shown_count && report->view == VIEW_DIRECTORIES) {
        struct branch *tree = tree_open(report, lines);
        print_tally_heading(out, "directory");
        print_branches(out, report->run, tree, 0);
        tree_close(tree);
    } else if (report->shown_count) {
        print_rows(out, report);
    }
    print_folded(out, report);
}
