/*
 * Interrupts a call at each of its instructions in turn, by the processor's single-step trap. Under
 * a tracer those include the instructions that write the record. Notes how many calls it made.
 */
#include "scenario.h"

#include <semaphore.h>
#include <setjmp.h>

enum {
    TRAP_FLAG = 0x100,
    FROZEN_THREADS = 16,
    ENDING_STRIDE = 8,
    /* Their records pass many times through all of the shared memory. */
    LATER_CALLS = 10000,
    LATER_PATH_LENGTH = 4000,
};

static void (*volatile interruption)(void);
static _Thread_local volatile long steps, chosen_step;
static sem_t asked, done;
static atomic_long calls;

static void on_step(int unused)
{
    (void)unused;
    if (++steps == chosen_step || !chosen_step)
        interruption();
}

static void call_stepping(long step)
{
    reach("warm-up");
    signal(SIGTRAP, on_step);
    steps = 0;
    chosen_step = step;
    __asm__ volatile("sub $128, %%rsp; pushf; orl %0, (%%rsp); popf; add $128, %%rsp"
                     :
                     : "i"(TRAP_FLAG)
                     : "cc", "memory");
    inline_syscall(SYS_access, (long)"stepped", F_OK, 0);
    __asm__ volatile("sub $128, %%rsp; pushf; andl %0, (%%rsp); popf; add $128, %%rsp"
                     :
                     : "i"(~TRAP_FLAG)
                     : "cc", "memory");
}

static void call_meanwhile(void)
{
    MUST(open("meanwhile", O_RDONLY) < 0);
    calls++;
}

static void call_a_lot(void)
{
    char path[LATER_PATH_LENGTH + 1] = {0};

    memset(path, '/', LATER_PATH_LENGTH);
    for (int i = 0; i < LATER_CALLS; i++)
        reach(path);
    call_meanwhile();
    note("%ld\n", calls);
}

SCENARIO(by_a_handler)
{
    interruption = call_meanwhile;
    call_stepping(0);
    note("%ld\n", calls);
}

static void freeze(void)
{
    sem_post(&done);
    while (sem_wait(&asked) != 0)
        continue;
}

static void *step_in_thread(void *step)
{
    call_stepping((long)step);
    sem_post(&done);
    return NULL;
}

static void do_nothing(void)
{
}

static long count_steps(void)
{
    interruption = do_nothing;
    call_stepping(0);
    return steps;
}

SCENARIO(by_freezing)
{
    long total = count_steps();

    interruption = freeze;
    sem_init(&asked, 0, 0);
    sem_init(&done, 0, 0);
    for (long i = 0; i < FROZEN_THREADS; i++) {
        start_thread(step_in_thread, (void *)(1 + total * i / FROZEN_THREADS));
        sem_wait(&done);
        call_meanwhile();
    }
    call_a_lot();
}

static void die(void)
{
    kill(getpid(), SIGKILL);
}

SCENARIO(by_killing)
{
    interruption = die;
    for (int step = 1, status = 1; status != 0; step++) {
        pid_t child = fork();

        if (child == 0) {
            call_stepping(step);
            _exit(0);
        }
        status = status_of(child);
        call_meanwhile();
    }
    call_a_lot();
}

/* As an asynchronous cancellation does, where nothing unwinds the thread. */
static void end_thread(void)
{
    syscall(SYS_exit, 0);
}

/* Each lane that is left locked makes the next call longer, so this goes on until one is whole. */
SCENARIO(by_ending_threads)
{
    interruption = end_thread;
    sem_init(&done, 0, 0);
    for (long step = 1; sem_trywait(&done) != 0; step += ENDING_STRIDE) {
        pthread_join(start_thread(step_in_thread, (void *)step), NULL);
        call_meanwhile();
    }
    call_a_lot();
}

static sigjmp_buf escape;

static void jump_out(void)
{
    siglongjmp(escape, 1);
}

SCENARIO(by_jumping_out)
{
    long total = count_steps();

    interruption = jump_out;
    /* What a jump leaves behind may make later calls longer. */
    for (volatile long step = 1; step <= 2 * total; step++) {
        if (!sigsetjmp(escape, true))
            call_stepping(step);
        call_meanwhile();
    }
    call_a_lot();
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}
