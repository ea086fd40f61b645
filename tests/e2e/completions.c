/* Both shells offer all that --help lists. */
#include "support/e2e.h"

E2E_SUITE(completions);

struct shell {
    const char *name;
    const char *script;
};

static const struct shell bash = {"bash", "scripts/completions/fstrace.bash"};
static const struct shell zsh = {"zsh", "scripts/completions/_fstrace"};

/* A line each, and a newline before the first. */
static const char *offers_for(struct shell shell, const char *const *words)
{
    const char *driver = checkout_file(fmt("tests/support/complete.%s", shell.name));
    const char *const *start =
        ARGS(require_program(shell.name), driver, checkout_file(shell.script), "fstrace");
    struct job *job = job_expect(START(args_join(start, words)), 0);
    cr_assert_str_empty(job->err);
    return fmt("\n%s", job->out);
}

#define OFFERS(shell, ...) offers_for(shell, ARGS(__VA_ARGS__))

static void assert_all_offered(const char *offers, char *wanted)
{
    cr_assert_str_not_empty(wanted);
    for (char *word; (word = strsep(&wanted, "\n")) && *word;)
        ASSERT_CONTAINS(offers, fmt("\n%s\n", word));
}

static char *options_of(const char *command)
{
    return SH("fstrace %s --help | grep '^ *-' | cut -c7- | cut -d' ' -f1", command)->out;
}

static void offers_all_of_help(struct shell shell)
{
    char *commands = SH("fstrace --help | sed '1,/^Commands/d; /^$/,$d' | awk '{print $1}'")->out;
    ASSERT_CONTAINS(commands, "\ndaemon\n");
    assert_all_offered(OFFERS(shell, ""), fmt("%s", commands));
    assert_all_offered(OFFERS(shell, "--"), options_of(""));
    for (char *command; (command = strsep(&commands, "\n")) && *command;)
        assert_all_offered(OFFERS(shell, command, "--"), options_of(command));
    ASSERT_LACKS(OFFERS(shell, "status", "--"), "--follow");
}

/* Options are taken in order, so a value that is refused never gets as far as --help. */
static void assert_values_accepted(struct shell shell, const char *command, const char *option,
                                   const char *expected)
{
    char *values = fmt("%s", OFFERS(shell, command, option, ""));
    ASSERT_CONTAINS(values, fmt("\n%s\n", expected));
    for (const char *value; (value = strsep(&values, "\n"));)
        if (*value)
            job_expect(FSTRACE(command, option, value, "--help"), 0);
}

static void offers_values_and_programs(struct shell shell)
{
    assert_values_accepted(shell, "log", "--kind", "watch");
    assert_values_accepted(shell, "report", "--by", "mount");
    assert_values_accepted(shell, "record", "--engine", "ptrace");
    ASSERT_CONTAINS(OFFERS(shell, "-q", "--stall", "1s", "--", "mkfif"), "\nmkfifo\n");
    ASSERT_LACKS(OFFERS(shell, "--", "true", "--"), "--stall");
}

Test(completions, bash_offers_all_of_help)
{
    offers_all_of_help(bash);
}

Test(completions, zsh_offers_all_of_help)
{
    offers_all_of_help(zsh);
}

Test(completions, bash_offers_values_and_programs)
{
    offers_values_and_programs(bash);
}

Test(completions, zsh_offers_values_and_programs)
{
    offers_values_and_programs(zsh);
}
