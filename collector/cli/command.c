/* Parses a command's arguments and prints its help, both from its tables. */
#include "cli/command.h"

#include "output/terminal.h"
#include "output/text.h"
#include <err.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

enum {
    OPTIONS_LIMIT = 64,
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 24,
    RECORD_FAILURE = 125
};

struct option_set {
    const struct command_option *rows[OPTIONS_LIMIT];
    int count;
};

static const struct command *running;
static char **operands;
static int operand_count;

void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vwarnx(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'fstrace %s%s--help'.\n", running ? running->name : "",
            running ? " " : "");
    exit(failure_status);
}

const char *take_position(void *target, const char *text)
{
    (void)text;
    *(int *)target = operand_count;
    return NULL;
}

static void print_help(const struct command *command)
{
    const char *lead = "Usage:";
    for (const char *form = command->synopsis ? command->synopsis : ""; lead;) {
        int length = (int)strcspn(form, "\n");
        printf("%-6s fstrace %s%s%.*s\n", lead, command->name, length ? " " : "", length, form);
        lead = form[length] ? "" : NULL;
        form += length + 1;
    }
    printf("%s\n\n", command->summary);
    command_print_options(command, stdout);
    if (command->help && *command->help)
        printf("\n%s%s", command->help, strchr(command->help, '\0')[-1] == '\n' ? "" : "\n");
}

static const char *take_help(void *target, const char *text)
{
    (void)target;
    (void)text;
    print_help(running);
    exit(output_finish() ? 0 : failure_status);
}

static void add_option(struct option_set *set, const struct command_option *option)
{
    for (int i = 0; i < set->count; i++) {
        if (strcmp(set->rows[i]->name, option->name) == 0)
            return;
    }
    if (set->count == OPTIONS_LIMIT)
        abort();
    set->rows[set->count++] = option;
}

static struct option_set options_of(const struct command *command)
{
    static const struct command_option help = {'h', "help", NULL, "show this", take_help, NULL};
    struct option_set set = {0};
    for (size_t table = 0; table < OPTION_TABLES; table++) {
        for (const struct command_option *row = command->options[table]; row && row->name; row++)
            add_option(&set, row);
    }
    add_option(&set, &help);
    return set;
}

void command_print_options(const struct command *command, FILE *out)
{
    struct option_set set = options_of(command);
    for (int i = 0; i < set.count; i++) {
        const struct command_option *option = set.rows[i];
        if (!option->help)
            continue;
        const char *letter = option->letter ? text_format("-%c,", option->letter) : "";
        const char *form =
            text_format("  %-3s --%s %s", letter, option->name, option->value ? option->value : "");
        fprintf(out, "%-*s  %s\n", HELP_COLUMN, form, option->help);
    }
}

static int code_of(const struct option_set *set, int index)
{
    return set->rows[index]->letter ? set->rows[index]->letter : FIRST_LONG_CODE + index;
}

static const struct command_option *option_with_code(const struct option_set *set, int code)
{
    for (int i = 0; i < set->count; i++) {
        if (code_of(set, i) == code)
            return set->rows[i];
    }
    return NULL;
}

static void describe_for_getopt(const struct option_set *set, char *letters, struct option *names)
{
    for (int i = 0; i < set->count; i++) {
        const struct command_option *option = set->rows[i];
        int has_value = option->value ? required_argument : no_argument;
        names[i] = (struct option){option->name, has_value, NULL, code_of(set, i)};
        if (option->letter)
            *letters++ = option->letter;
        if (option->letter && option->value)
            *letters++ = ':';
    }
}

static _Noreturn void refuse_option(const struct option_set *set, const char *word)
{
    const struct command_option *option = option_with_code(set, optopt);
    if (option && option->value)
        usage_error("--%s needs a value: %s", option->name, option->value);
    if (option)
        usage_error("--%s takes no value", option->name);
    if (optopt)
        word = text_format("-%c", optopt);
    usage_error("unknown option %s", text_quoted(bytes_of(word)));
}

static void take_option(const struct command_option *option, const char *text)
{
    const char *problem = option->take(option->target, text);
    if (problem && text)
        usage_error("--%s %s: %s", option->name, text_quoted(bytes_of(text)), problem);
    if (problem)
        usage_error("--%s: %s", option->name, problem);
}

static void parse(const struct command *command, int count, char **arguments)
{
    struct option_set set = options_of(command);
    struct option names[OPTIONS_LIMIT + 1] = {0};
    char letters[2 * OPTIONS_LIMIT + 3] = {command->runs_operands ? '+' : '-', ':'};
    describe_for_getopt(&set, letters + 2, names);
    for (int code; (code = getopt_long(count, arguments, letters, names, NULL)) != -1;) {
        const struct command_option *option = option_with_code(&set, code);
        if (option)
            take_option(option, optarg);
        else if (code == OPERAND_CODE)
            operands[operand_count++] = optarg;
        else
            refuse_option(&set, arguments[optind - 1]);
    }
    while (optind < count)
        operands[operand_count++] = arguments[optind++];
}

int command_run(const struct command *command, int count, char **arguments)
{
    running = command;
    if (command->runs_operands)
        failure_status = RECORD_FAILURE;
    operands = xcalloc((size_t)count + 1, sizeof *operands);
    parse(command, count, arguments);
    if (operand_count < command->least_operands && command->runs_operands)
        usage_error("no command to run");
    if (operand_count < command->least_operands)
        usage_error("an operand is missing: fstrace %s %.*s", command->name,
                    (int)strcspn(command->synopsis, "\n"), command->synopsis);
    if (operand_count > command->most_operands && !command->runs_operands)
        usage_error("one operand too many: %s",
                    text_quoted(bytes_of(operands[command->most_operands])));
    return command->run(operand_count, operands);
}
