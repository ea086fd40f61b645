#include "output/hang.h"

#include "output/terminal.h"
#include "output/text.h"
#include <stdarg.h>

enum {
    QUEUED_SHOWN = 8
};

const char *text_path_in(const struct trace_run *run, const cJSON *object, const char *key)
{
    const char *text = text_in(object, key);
    return text ? text_path(run, bytes_of(text)) : "?";
}

static const char *word_in(const cJSON *object, const char *key)
{
    return text_path_in(NULL, object, key);
}

static const char *program_of(const cJSON *process)
{
    const char *exe = text_in(process, "exe");
    return exe ? text_escaped(path_base(bytes_of(exe))) : "?";
}

const char *text_process(const cJSON *process)
{
    return text_format("%s (pid %d)", program_of(process), (int)number_in(process, "pid"));
}

const char *text_mount(const struct trace_run *run, const cJSON *mount)
{
    return text_format("%s (%s, %s)", text_path_in(run, mount, "point"), word_in(mount, "type"),
                       word_in(mount, "source"));
}

static const char *text_thread(const cJSON *evidence)
{
    int pid = (int)number_in(evidence, "pid");
    int tid = (int)number_in(evidence, "tid");
    if (tid == pid)
        return text_format("%s (pid %d, main thread)", program_of(evidence), pid);
    if (!text_in(evidence, "thread"))
        return text_format("%s (pid %d, thread %d)", program_of(evidence), pid, tid);
    return text_format("%s (pid %d, thread %d \"%s\")", program_of(evidence), pid, tid,
                       word_in(evidence, "thread"));
}

const char *text_blocked_call(const struct trace_run *run, const cJSON *evidence)
{
    const char *call = text_in(evidence, "syscall") ? word_in(evidence, "syscall") : "unknown, on";
    if (!text_in(evidence, "path"))
        return text_in(evidence, "syscall") ? text_format("%s, on an unknown file", call)
                                            : "unknown";
    return text_format("%s%s %s", call, text_in_is(evidence, "syscall", "page fault") ? " in" : "",
                       text_path_in(run, evidence, "path"));
}

void print_call_briefly(FILE *out, const struct trace_run *run, const cJSON *evidence)
{
    fprintf(out, "%s: ", text_thread(evidence));
    fputs(text_blocked_call(run, evidence), out);
}

/* Starts a line, which the caller ends. */
static __attribute__((format(printf, 3, 4))) void row(FILE *out, const char *label,
                                                      const char *format, ...)
{
    const struct palette *palette = palette_for(out);
    va_list arguments;
    va_start(arguments, format);
    fprintf(out, "  %s%-8s%s ", palette->dim, label, palette->reset);
    vfprintf(out, format, arguments);
    va_end(arguments);
}

static const char *text_length(const cJSON *evidence)
{
    return text_format("%s%s", member_of(evidence, "at_least") ? "at least " : "",
                       text_duration(seconds_in(evidence, "seconds")));
}

static const char *text_outcome(const cJSON *evidence)
{
    if (text_in_is(evidence, "outcome", "returned"))
        return text_in(evidence, "errno")
                   ? text_format(", then failed with %s", word_in(evidence, "errno"))
                   : ", then returned";
    if (text_in_is(evidence, "outcome", "abandoned"))
        return ", then gave up";
    if (text_in_is(evidence, "outcome", "ended"))
        return ", until it was ended";
    return text_in_is(evidence, "outcome", "unfinished") ? ", to the end of the trace" : "";
}

static void print_call(FILE *out, const struct trace_run *run, const cJSON *evidence)
{
    row(out, "call", "%s", text_blocked_call(run, evidence));
    if (text_in(evidence, "other_path"))
        fprintf(out, " and %s", text_path_in(run, evidence, "other_path"));
    if (text_in(evidence, "api") && !text_in_is(evidence, "api", text_in(evidence, "syscall")))
        fprintf(out, ", in %s(%s)", word_in(evidence, "api"),
                text_in(evidence, "asked") ? text_path_in(run, evidence, "asked") : "");
    if (bytes_start_with(path_base(bytes_of(text_in(evidence, "caller"))), bytes_of("ld-")))
        fputs(", by the dynamic loader", out);
    if (member_of(evidence, "retries"))
        fprintf(out, ", retried %s", text_counted(number_in(evidence, "retries"), "time", "times"));
    fputc('\n', out);
    if (text_in(evidence, "needs"))
        row(out, "needs", "%s\n", text_path_in(run, evidence, "needs"));
}

static void print_way(FILE *out, const struct trace_run *run, const cJSON *evidence)
{
    const cJSON *symlinks = member_of(evidence, "symlinks");
    const cJSON *item;
    if (text_in(evidence, "real") && !text_in_is(evidence, "real", text_in(evidence, "path"))) {
        const char *joint =
            cJSON_GetArraySize(symlinks) > 1 ? ", through the symlinks" : ", through the symlink";
        row(out, "leads to", "%s", text_path_in(run, evidence, "real"));
        cJSON_ArrayForEach (item, symlinks)
            fprintf(out, "%s %s", item == symlinks->child ? joint : ",",
                    text_path_in(run, item, "path"));
        fputc('\n', out);
    }
    const cJSON *candidates = member_of(evidence, "candidates");
    cJSON_ArrayForEach (item, candidates)
        row(out, item == candidates->child ? "one of" : "", "%s\n",
            text_path_in(run, item, "path"));
}

static void print_party(FILE *out, const cJSON *evidence, const char *key)
{
    const cJSON *party = member_of(evidence, key);
    if (party)
        row(out, key, "%s%s\n", text_process(party),
            text_in_is(party, "state", "T") ? ", which is stopped" : "");
}

static void print_cause(FILE *out, const struct trace_run *run, const cJSON *evidence)
{
    const cJSON *mount = member_of(evidence, "mount");
    if (waits_on_mount(evidence)) {
        row(out, "mount", "%s%s: %s\n", member_of(mount, "inferred") ? "probably " : "",
            text_mount(run, mount), word_in(evidence, "cause"));
    } else {
        row(out, "cause", "%s\n", word_in(evidence, "cause"));
        if (mount)
            row(out, "mount", "%s\n", text_mount(run, mount));
    }
    print_party(out, evidence, "server");
    print_party(out, evidence, "holder");
    print_party(out, evidence, "peer");
}

static void print_reads(FILE *out, const struct trace_run *run, const cJSON *evidence)
{
    const cJSON *reads = member_of(evidence, "last_read");
    const cJSON *item;
    cJSON_ArrayForEach (item, reads) {
        bool first = item == reads->child;
        const char *who = text_in_is(item, "by", "thread")    ? "this thread last read"
                          : text_in_is(item, "by", "process") ? "other threads read"
                                                              : "a parent last read";
        if (!first && text_in_is(item->prev, "by", text_in(item, "by")))
            who = "and before that";
        row(out, first ? "before" : "", "%-21s %s\n", who, text_path_in(run, item, "path"));
    }
}

static void print_chain(FILE *out, const cJSON *evidence)
{
    const cJSON *chain = member_of(evidence, "chain");
    const cJSON *link;
    const cJSON *word;
    if (cJSON_GetArraySize(chain) > 1) {
        row(out, "process", "%s", "");
        cJSON_ArrayForEach (link, chain)
            fprintf(out, "%s%s", text_process(link), link->next ? " > " : "\n");
    }
    const char *label = "command";
    cJSON_ArrayForEach (link, chain) {
        if (!member_of(link, "args"))
            continue;
        row(out, label, "%d:", (int)number_in(link, "pid"));
        cJSON_ArrayForEach (word, member_of(link, "args"))
            fprintf(out, " %s", text_quoted(bytes_of(cJSON_GetStringValue(word))));
        fputc('\n', out);
        label = "";
    }
}

static const char *text_killable(const cJSON *evidence)
{
    if (text_in_is(evidence, "killable", "yes"))
        return "SIGKILL will end it";
    if (text_in_is(evidence, "killable", "no"))
        return "not even SIGKILL ends it before the wait is over";
    if (text_in_is(member_of(evidence, "mount"), "class", "fuse"))
        return "SIGKILL ends it only if the server has not read the request";
    return "SIGKILL may not end it";
}

void print_unreadable(FILE *out, const cJSON *object)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, member_of(object, "unreadable"))
        row(out, "unread", "could not read %s: %s\n", word_in(item, "what"), word_in(item, "why"));
}

static void print_in_full(FILE *out, const char *prefix, const struct trace_run *run,
                          const cJSON *evidence)
{
    const struct palette *palette = palette_for(out);
    fprintf(out, "%s%s%sBLOCKED%s for %s%s: ", prefix, palette->bold, palette->red, palette->reset,
            text_length(evidence), text_outcome(evidence));
    fprintf(out, "%s\n", text_thread(evidence));
    print_call(out, run, evidence);
    print_way(out, run, evidence);
    print_cause(out, run, evidence);
    print_reads(out, run, evidence);
    print_chain(out, evidence);
    if (text_in(evidence, "state"))
        row(out, "state", "%s%s%s; %s\n", word_in(evidence, "state"),
            text_in(evidence, "wchan") ? " in " : "",
            text_in(evidence, "wchan") ? word_in(evidence, "wchan") : "", text_killable(evidence));
    print_unreadable(out, evidence);
}

static void print_queued(FILE *out, const struct trace_run *run, const cJSON *item, uint64_t place)
{
    if (place >= QUEUED_SHOWN)
        return;
    row(out, place == 0 ? "queued" : "", "%s", "");
    print_call_briefly(out, run, item);
    fprintf(out, ", for %s%s\n", text_length(item), text_outcome(item));
}

/* Prints and strikes out the others in `first`'s queue, up to the next first on the same mount. */
static void print_queue(FILE *out, const struct trace_run *run, const cJSON *first, cJSON *left)
{
    const cJSON *head = member_of(first, "behind") ? member_of(first, "behind") : first;
    uint64_t count = 0;
    if (head != first)
        print_queued(out, run, first, count++);
    for (cJSON *item = left->child, *next; item; item = next) {
        const cJSON *behind = member_of(item, "behind");
        next = item->next;
        if (!wait_on_same_mount(item, first))
            continue;
        if (!behind || number_in(behind, "tid") != number_in(head, "tid"))
            break;
        print_queued(out, run, item, count++);
        cJSON_Delete(cJSON_DetachItemViaPointer(left, item));
    }
    if (count > QUEUED_SHOWN)
        row(out, "", "and %s more\n", text_count(count - QUEUED_SHOWN));
}

void print_blocked(FILE *out, const char *prefix, const struct trace_run *run, const cJSON *blocked)
{
    cJSON *left = cJSON_Duplicate(blocked, true);
    for (cJSON *first; (first = cJSON_DetachItemFromArray(left, 0)); cJSON_Delete(first)) {
        const cJSON *behind = member_of(first, "behind");
        /* The thread that it is behind has been reported before. */
        if (behind)
            fprintf(out, "%salso blocked on %s, behind thread %d:\n", prefix,
                    text_mount(run, member_of(first, "mount")), (int)number_in(behind, "tid"));
        else
            print_in_full(out, prefix, run, first);
        print_queue(out, run, first, left);
        if (left->child && !*prefix)
            fputc('\n', out);
    }
    cJSON_Delete(left);
}
