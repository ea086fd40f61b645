/* Chooses the command. */
#include "cli/command.h"
#include "cli/scan.h"
#include "output/terminal.h"
#include "output/text.h"
#include <errno.h>
#include <stdlib.h>

enum {
    NAME_LIMIT = 16,
    TYPOS_LIMIT = 2
};

/* The linker gathers what COMMAND registers between these. */
extern const struct command *const first_command[] __asm__("__start_fstrace_commands");
extern const struct command *const commands_end[] __asm__("__stop_fstrace_commands");

static const struct command *command_named(const char *name)
{
    for (const struct command *const *entry = first_command; entry < commands_end; entry++) {
        if (strcmp((*entry)->name, name) == 0)
            return *entry;
    }
    return NULL;
}

static const struct command *command_after(int order)
{
    const struct command *next = NULL;
    for (const struct command *const *entry = first_command; entry < commands_end; entry++) {
        if ((*entry)->order > order && (!next || (*entry)->order < next->order))
            next = *entry;
    }
    return next;
}

static void print_overview(FILE *out)
{
    fputs("Usage: fstrace [OPTIONS] -- CMD [ARG...]\n"
          "       fstrace COMMAND [OPTIONS] [OPERAND...]\n"
          "Shows which files a program really reaches, and what it is stuck on.\n\nCommands:\n",
          out);
    for (const struct command *each = command_after(0); each; each = command_after(each->order))
        fprintf(out, "  %-8s %s\n", each->name, each->summary);
    const struct command *record = command_named("record");
    if (record) {
        fputs("\nOptions for running CMD:\n", out);
        command_print_options(record, out);
    }
    fputs("      --version           show the version\n\n"
          "'fstrace COMMAND --help' has a command's options; fstrace(1) is the manual.\n",
          out);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t edit_distance(const char *typed, const char *name)
{
    size_t length = strnlen(name, NAME_LIMIT);
    size_t row[NAME_LIMIT + 1];
    for (size_t i = 0; i <= NAME_LIMIT; i++)
        row[i] = i;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (*typed != name[i - 1]);
            diagonal = row[i];
            row[i] = smaller(replaced, smaller(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static _Noreturn void refuse_command(const char *typed)
{
    const char *nearest = NULL;
    size_t least = smaller(TYPOS_LIMIT + 1, strlen(typed));
    for (const struct command *each = command_after(0); each; each = command_after(each->order)) {
        size_t distance = edit_distance(typed, each->name);
        if (distance < least) {
            least = distance;
            nearest = each->name;
        }
    }
    const char *shown = text_quoted(bytes_of(typed));
    usage_error("%s is not a command of fstrace%s\nTo trace a program: fstrace -- %s", shown,
                nearest ? text_format("; did you mean %s?", nearest) : "", shown);
}

static bool is_either(const char *word, const char *one, const char *other)
{
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static int dispatch(int count, char **arguments)
{
    if (count < 2) {
        print_overview(stderr);
        return failure_status;
    }
    const char *first = arguments[1];
    if (is_either(first, "--version", "-V")) {
        puts("fstrace " FSTRACE_VERSION);
        return 0;
    }
    if (strcmp(first, "help") == 0 && count > 2) {
        first = arguments[2];
        arguments[2] = "--help";
    } else if (is_either(first, "--help", "-h") || strcmp(first, "help") == 0) {
        print_overview(stdout);
        return 0;
    }
    int skipped = *first != '-';
    const struct command *command = command_named(skipped ? first : "record");
    if (!command)
        refuse_command(first);
    return command_run(command, count - skipped, arguments + skipped);
}

int main(int count, char **arguments)
{
    program_invocation_short_name = "fstrace";
    int status = dispatch(count, arguments);
    return output_finish() && !(status == 0 && met_damage) ? status : failure_status;
}
