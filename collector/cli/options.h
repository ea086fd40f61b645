/* Tables of options, which drive both parsing and help. */
#ifndef FSTRACE_CLI_OPTIONS_H
#define FSTRACE_CLI_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* Stores `text`, which is NULL for an option without a value. Returns NULL, or what is wrong. */
typedef const char *option_taker(void *target, const char *text);

/* A table ends with {0}. */
struct command_option {
    char letter;       /* or 0 */
    const char *name;  /* without dashes */
    const char *value; /* "FILE", or NULL if it takes none */
    const char *help;  /* under 56 characters; NULL hides the option */
    option_taker *take;
    void *target;
};

option_taker take_flag;     /* bool */
option_taker take_string;   /* const char *, not empty */
option_taker take_duration; /* int64_t, in nanoseconds */
option_taker take_pid;      /* pid_t */
option_taker take_position; /* int: how many operands stand before the option */

/* As in timeout(1), plus `ms`: "5", "0.5s", "250ms", "2m", "1h", "1d". */
bool duration_parse(const char *text, int64_t *ns);

#endif
