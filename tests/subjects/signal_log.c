/* Prints each signal that it gets and each line that it reads. "quit" and SIGUSR2 end it with 7. */
#include "scenario.h"

static void on_signal(int number)
{
    dprintf(STDOUT_FILENO, "%s\n", sigabbrev_np(number));
    if (number == SIGUSR2)
        _exit(7);
    if (number == SIGTSTP)
        raise(SIGSTOP);
}

int main(void)
{
    static const int logged[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1, SIGUSR2,
                                 SIGALRM, SIGTERM, SIGCONT, SIGTSTP, SIGWINCH};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    char line[64];

    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < LENGTH(logged); i++)
        sigaction(logged[i], &action, NULL);
    dprintf(STDOUT_FILENO, "ready\n");
    while (fgets(line, sizeof line, stdin)) {
        if (strcmp(line, "quit\n") == 0)
            return 7;
        dprintf(STDOUT_FILENO, "read %s", line);
    }
    for (;;)
        pause();
}
