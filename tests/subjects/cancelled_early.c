/*
 * Single-steps a thread towards a call and cancels it on the way, a little later each time. A call
 * that is made all the same has lost its cancellation, and could have blocked for ever.
 */
// variants: static musl musl-static
#include "scenario.h"

#include <semaphore.h>
#include <sys/ioctl.h>

enum {
    TRAP_FLAG = 0x100
};

static int channel[2];
static long steps_left;
static sem_t stopped;
static atomic_bool requested;

static void *start_stepping_into(void *call)
{
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
    ((void (*)(void))call)();
    while (!requested)
        continue;
    return NULL;
}

/* The cancelling signal is blocked here, and so arrives at the instruction that was next. */
static void on_step(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    if (--steps_left > 0)
        return;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    sem_post(&stopped);
    while (!requested)
        sched_yield();
}

static void cancel_at_each_step(const char *name, void (*call)(void), bool (*was_made)(void))
{
    for (long steps = 1;; steps += 1 + steps / 32) {
        pthread_t thread;

        steps_left = steps;
        requested = false;
        MUST(pthread_create(&thread, NULL, start_stepping_into, call) == 0);
        MUST(sem_wait(&stopped) == 0);
        bool too_late = was_made();
        pthread_cancel(thread);
        requested = true;
        pthread_join(thread, NULL);
        if (was_made()) {
            printf("%s: %s\n", name, too_late ? "always cancelled" : "a cancellation was lost");
            return;
        }
    }
}

static void create_file(void)
{
    open("created", O_WRONLY | O_CREAT, 0600);
}

static bool file_exists(void)
{
    return access("created", F_OK) == 0;
}

static void write_byte(void)
{
    MUST(write(channel[1], "", 1) == 1);
}

static bool byte_arrived(void)
{
    int count = 0;

    return ioctl(channel[0], FIONREAD, &count) == 0 && count > 0;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};

    /* sigfillset leaves out libc's own signals. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    MUST(sigaction(SIGTRAP, &action, NULL) == 0 && pipe(channel) == 0);
    sem_init(&stopped, 0, 0);
    unlink("created");
    cancel_at_each_step("open", create_file, file_exists);
    cancel_at_each_step("write", write_byte, byte_arrived);
}
