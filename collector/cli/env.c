/* fstrace env */
#include "capture/shim_file.h"
#include "cli/command.h"
#include "cli/daemon/address.h"
#include "trace/memory.h"
#include <ctype.h>

static bool is_plain(const char *value)
{
    while (isalnum((unsigned char)*value) || (*value && strchr("/._-+,@%", *value)))
        value++;
    return !*value;
}

/* Systemd and the shell read double quotes alike. */
static void print_variable(const char *name, const char *value)
{
    const char *quote = is_plain(value) ? "" : "\"";
    printf("%s=%s", name, quote);
    for (; *value; value++)
        printf("%s%c", strchr("\"\\$`", *value) ? "\\" : "", *value);
    puts(quote);
}

static int run_env(int count, char **operands)
{
    (void)count;
    (void)operands;
    const char *address = daemon_address();
    const char *shim = shim_file();
    if (!shim)
        return failure_status;
    print_variable(VARIABLE_AUDIT, shim);
    print_variable(VARIABLE_SOCKET, address);
    return 0;
}

COMMAND(env) = {
    .name = "env",
    .order = 120,
    .synopsis = "[OPTIONS]",
    .summary = "print the variables that attach a program to the daemon",
    .help = "The lines suit systemd's EnvironmentFile. In a shell: set -a; eval \"$(fstrace env)\"",
    .options = {socket_option},
    .run = run_env,
};
