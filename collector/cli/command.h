/*
 * A command's file registers it:
 *
 *     static bool follow;
 *     static const struct command_option options[] = {
 *         {'f', "follow", NULL, "wait for a live trace to grow", take_flag, &follow},
 *         {0},
 *     };
 *     COMMAND(log) = {.name = "log", .order = 20, .options = {options, json_option}, ...};
 */
#ifndef FSTRACE_CLI_COMMAND_H
#define FSTRACE_CLI_COMMAND_H

#include "cli/options.h"
#include <stdio.h>

enum {
    OPTION_TABLES = 4,
    ANY_OPERANDS = 1 << 30
};

struct command {
    const char *name;
    /* Place in the help: record 10, log 20, report 30, why 40, hang 50, check 60, diff 70,
     * export 80, traces 90, daemon 100, status 110, env 120. */
    int order;
    const char *synopsis; /* what follows the name; a line for each form */
    const char *summary;  /* one short line */
    const char *help;     /* lines that follow the options, or NULL */
    /* Where two tables have the same name, the earlier wins. */
    const struct command_option *options[OPTION_TABLES];
    int least_operands;
    int most_operands;
    bool runs_operands; /* they are a command: options end at the first, and failures exit 125 */
    /* `operands` ends with NULL. Returns the exit status; main then calls output_finish. */
    int (*run)(int count, char **operands);
};

#define COMMAND(id) \
    static const struct command id##_command; \
    static const struct command *const id##_entry \
        __attribute__((used, section("fstrace_commands"))) = &id##_command; \
    static const struct command id##_command

/* Takes the options in `arguments`, whose first is skipped, and runs the command. */
int command_run(const struct command *command, int count, char **arguments);

void command_print_options(const struct command *command, FILE *out);

/* Says what is wrong with the command line and where help is, and exits with failure_status. */
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
