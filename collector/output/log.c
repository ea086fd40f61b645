#include "output/log.h"

#include "output/coverage.h"
#include "output/terminal.h"
#include "output/text.h"
#include "trace/clock.h"
#include "trace/digits.h"
#include "trace/names.h"
#include <cjson/cJSON.h>

/* Where the columns start. */
enum {
    PID_COLUMN = 11,
    PROGRAM_COLUMN = 23,
    KIND_COLUMN = 36,
    CALL_COLUMN = 44,
    PATH_COLUMN = 56
};

struct line {
    struct buffer text;
    size_t unseen; /* bytes of colour */
    const struct trace_run *run;
    const struct palette *palette;
    FILE *out;
};

static void add(struct line *line, const char *text)
{
    buffer_add_string(&line->text, text);
}

static void colour(struct line *line, const char *sequence)
{
    if (!*sequence)
        return;
    add(line, sequence);
    line->unseen += strlen(sequence);
}

static void add_coloured(struct line *line, const char *sequence, const char *text)
{
    colour(line, sequence);
    add(line, text);
    colour(line, *sequence ? line->palette->reset : "");
}

static void tab_to(struct line *line, size_t column)
{
    size_t shown = line->text.length - line->unseen;
    size_t spaces = shown < column ? column - shown : 1;
    memset(buffer_reserve(&line->text, spaces), ' ', spaces);
    line->text.length += spaces;
}

static void add_origin(struct line *line, const struct trace_event *event)
{
    const struct trace_process *process = event->process;
    colour(line, line->palette->dim);
    add_seconds(&line->text, event->time, 6);
    tab_to(line, PID_COLUMN);
    if (process)
        add_decimal(&line->text, (uint32_t)process->pid);
    if (event->tid && (!process || event->tid != process->pid)) {
        buffer_add_char(&line->text, '/');
        add_decimal(&line->text, (uint32_t)event->tid);
    }
    colour(line, line->palette->reset);
    tab_to(line, PROGRAM_COLUMN);
    if (process && process->exe.length)
        add_escaped(&line->text, path_base(process->exe));
    else
        add(line, "-");
    tab_to(line, KIND_COLUMN);
}

static void add_name(struct line *line, const struct trace_name *name)
{
    if (!name->path.data) {
        add(line, name->arg.data ? text_quoted(name->arg) : "(no path)");
        return;
    }
    add_path(&line->text, line->run, name->path);
    if (name->real.data && !bytes_equal(name->path, name->real)) {
        add_coloured(line, line->palette->cyan, " -> ");
        add_path(&line->text, line->run, name->real);
    }
}

static void add_outcome(struct line *line, const struct trace_access *access)
{
    if (access->outcome == OUTCOME_ERROR) {
        add(line, "  ");
        add_coloured(line, line->palette->red, errno_name(access->error));
    } else if (access->outcome == OUTCOME_UNFINISHED) {
        add(line, "  ");
        add_coloured(line, line->palette->yellow,
                     access->flags & ACCESS_PROVISIONAL ? "pending" : "unfinished");
    }
    if (access->duration >= MILLISECOND) {
        add(line, "  took ");
        add_coloured(line, line->palette->yellow, text_duration(access->duration));
    }
}

static const char *kinds_colour(const struct palette *palette, unsigned kinds)
{
    if (kinds & (KIND_WRITE | KIND_DELETE))
        return palette->yellow;
    return kinds & (KIND_READ | KIND_EXEC) ? palette->green : "";
}

static void add_access(struct line *line, const struct trace_access *access)
{
    const struct trace_name *second = &access->name[1];
    unsigned kinds = access->name[0].kinds | second->kinds;
    add_coloured(line, kinds_colour(line->palette, kinds), kinds ? kinds_name(kinds) : "-");
    tab_to(line, CALL_COLUMN);
    add(line, call_name(access->call));
    tab_to(line, PATH_COLUMN);
    add_name(line, &access->name[0]);
    if (second->arg.data || second->path.data) {
        add_coloured(line, line->palette->cyan, ", ");
        add_name(line, second);
    }
    if (access->asked.data)
        add_coloured(line, line->palette->dim,
                     text_format("  in realpath %s", text_quoted(access->asked)));
    add_outcome(line, access);
}

static void add_heading(struct line *line, const char *sequence, const char *word)
{
    add_coloured(line, sequence, word);
    tab_to(line, CALL_COLUMN);
}

static void add_change(struct line *line, const struct trace_event *event)
{
    const struct trace_process *process = event->process;
    add_heading(line, line->palette->bold, "process");
    if (event->change.change == PROCESS_FORK) {
        add(line, text_format("forked by %d", process->parent_pid));
    } else if (event->change.change == PROCESS_EXEC) {
        add(line, "runs ");
        add(line, process->arguments.length ? text_command(process->arguments)
                                            : text_path(line->run, process->exe));
    } else {
        add(line, "ends: ");
        add(line, text_status(event->change.status));
    }
}

static struct bytes member_text(const cJSON *object, const char *key)
{
    return bytes_of(cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key)));
}

static void add_stall(struct line *line, const struct trace_stall *stall)
{
    cJSON *evidence = cJSON_ParseWithLength(stall->evidence.data, stall->evidence.length);
    struct bytes cause = member_text(evidence, "cause");
    add_heading(line, line->palette->red, "stall");
    add_escaped(&line->text, member_text(evidence, "syscall"));
    tab_to(line, PATH_COLUMN);
    add_path(&line->text, line->run, member_text(evidence, "path"));
    add(line, cause.length ? ": " : "");
    add_escaped(&line->text, cause);
    cJSON_Delete(evidence);
}

static void add_gap(struct line *line, const struct trace_event *event)
{
    add_heading(line, line->palette->yellow, "gap");
    add(line, text_gap(line->run, &event->gap));
}

void print_event(FILE *out, const struct trace_run *run, const struct trace_event *event)
{
    static struct line line;
    if (event->type == EVENT_NOTE)
        return;
    if (line.out != out)
        line.palette = palette_for(out);
    line.out = out;
    line.run = run;
    line.text.length = line.unseen = 0;
    add_origin(&line, event);
    if (event->type == EVENT_ACCESS)
        add_access(&line, &event->access);
    else if (event->type == EVENT_PROCESS)
        add_change(&line, event);
    else if (event->type == EVENT_GAP)
        add_gap(&line, event);
    else
        add_stall(&line, &event->stall);
    buffer_add_char(&line.text, '\n');
    fwrite_unlocked(line.text.data, 1, line.text.length, out);
}
