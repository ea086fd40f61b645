#include "output/terminal.h"

#include "trace/clock.h"
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRESS_DELAY (300 * MILLISECOND)
#define PROGRESS_INTERVAL (100 * MILLISECOND)

enum {
    COMMAND_NOT_RUN = 126
};

static FILE *pager;
static int pager_input;
static int pager_status;
static int paged_terminal;
static int64_t progress_due;
static bool progress_is_shown;

static int descriptor_behind(FILE *out)
{
    return out == stdout && pager ? paged_terminal : fileno(out);
}

static bool is_capable_terminal(FILE *out)
{
    const char *term = getenv("TERM");
    return isatty(descriptor_behind(out)) && !(term && strcmp(term, "dumb") == 0);
}

const struct palette *palette_for(FILE *out)
{
    static const struct palette plain = {"", "", "", "", "", "", ""};
    static const struct palette coloured = {"\033[1m",  "\033[2m",  "\033[31m", "\033[32m",
                                            "\033[33m", "\033[36m", "\033[m"};
    const char *no_colour = getenv("NO_COLOR");
    return is_capable_terminal(out) && !(no_colour && *no_colour) ? &coloured : &plain;
}

static struct winsize terminal_size(FILE *out)
{
    struct winsize size = {0};
    ioctl(descriptor_behind(out), TIOCGWINSZ, &size);
    return size;
}

int terminal_columns(FILE *out)
{
    return terminal_size(out).ws_col;
}

int terminal_rows(FILE *out)
{
    return terminal_size(out).ws_row;
}

/* Ending before the pager does would leave it fighting the shell for the terminal. */
static void wait_for_pager(void)
{
    if (!pager)
        return;
    fflush(stdout);
    dup2(paged_terminal, STDOUT_FILENO);
    signal(SIGINT, SIG_IGN);
    pager_status = pclose(pager);
    pager = NULL;
}

static void end_after_pager(int signal_number)
{
    close(STDOUT_FILENO);
    close(pager_input);
    wait(NULL);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void pager_start(void)
{
    const char *command = getenv("PAGER");
    if (pager || !is_capable_terminal(stdout) || (command && !*command))
        return;
    progress_clear();
    fflush(stdout);
    setenv("LESS", "FRX", 0);
    /* NOLINTNEXTLINE(cert-env33-c): PAGER is a shell command. */
    pager = popen(command ? command : "command -v less >/dev/null && exec less || exec cat", "we");
    if (!pager)
        return;
    paged_terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    pager_input = fileno(pager);
    dup2(pager_input, STDOUT_FILENO);
    signal(SIGINT, end_after_pager);
    /* Leaving the pager early must not change the verdict in the exit status. */
    signal(SIGPIPE, SIG_IGN);
    atexit(wait_for_pager);
}

bool output_finish(void)
{
    if (pager) {
        wait_for_pager();
        clearerr(stdout);
        return !WIFEXITED(pager_status) || WEXITSTATUS(pager_status) < COMMAND_NOT_RUN;
    }
    bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (!written)
        warn("cannot write the output");
    return written;
}

void progress_show(const char *work, double fraction)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!progress_due)
        progress_due = now + PROGRESS_DELAY;
    if (now < progress_due)
        return;
    progress_due = now + PROGRESS_INTERVAL;
    if (pager || !is_capable_terminal(stderr))
        return;
    fprintf(stderr, "\rfstrace: %s %d%%\033[K", work, (int)(fraction * 100));
    progress_is_shown = true;
}

void progress_clear(void)
{
    if (progress_is_shown)
        fputs("\r\033[K", stderr);
    progress_is_shown = false;
}
