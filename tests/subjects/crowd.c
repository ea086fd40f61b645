/* Loads for the collector. */
#include "scenario.h"

#include <sched.h>

enum {
    THREADS = 64,
    CHILDREN_AT_ONCE = 4,
    CALLS_PER_CHILD = 8,
};

static long count;
static pthread_barrier_t start;

static void *call_in_thread(void *unused)
{
    char path[32];

    snprintf(path, sizeof path, "thread-%d", gettid());
    pthread_barrier_wait(&start);
    for (long i = 0; i < count; i++)
        reach(path);
    return unused;
}

/* `threads CALLS`: each thread names its own id in all its calls. */
SCENARIO(threads)
{
    pthread_t all[THREADS];

    count = strtol(arguments[0], NULL, 10);
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        all[i] = start_thread(call_in_thread, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

/* `calls COUNT PATHS`, between the gates "before" and "after". */
SCENARIO(calls)
{
    long paths = strtol(arguments[1], NULL, 10);
    char path[32];

    count = strtol(arguments[0], NULL, 10);
    wait_at_gate("before");
    for (long i = 0; i < count; i++) {
        snprintf(path, sizeof path, "call-%lx", i % paths * 0x9e3779b97f4a7c15);
        reach(path);
    }
    wait_at_gate("after");
    reach("afterwards");
}

struct child {
    pid_t pid;
    atomic_int returned;
};

static void live_briefly(struct child *self, bool execs)
{
    char path[32];

    snprintf(path, sizeof path, "child-%d", getpid());
    MUST(open(".", O_RDONLY) >= 0);
    for (int i = 0; i < CALLS_PER_CHILD; i++) {
        reach(path);
        self->returned++;
        sched_yield();
    }
    if (execs)
        execl("/bin/true", "true", NULL);
    _exit(0);
}

static void kill_at_random(const struct child *child)
{
    long calls = random() % (2L * CALLS_PER_CHILD);

    if (calls > CALLS_PER_CHILD)
        return;
    for (int patience = 20; child->returned < calls && patience > 0; patience--)
        sched_yield();
    kill(child->pid, SIGKILL);
}

static void run_children(long total, FILE *notes)
{
    struct child *children = shared_memory(CHILDREN_AT_ONCE * sizeof *children);

    for (long made = 0; made < total; made += CHILDREN_AT_ONCE) {
        for (struct child *child = children; child < children + CHILDREN_AT_ONCE; child++) {
            bool execs = random() % 10 == 0;

            child->returned = 0;
            pid_t pid = fork();
            if (pid == 0)
                live_briefly(child, execs);
            MUST(pid > 0);
            child->pid = pid;
            kill_at_random(child);
        }
        for (struct child *child = children; child < children + CHILDREN_AT_ONCE; child++) {
            bool killed = status_of(child->pid) != 0;

            fprintf(notes, "%d %d %d\n", child->pid, child->returned, killed);
        }
    }
}

/* `processes FIRST SECOND` notes "PID CALLS-THAT-RETURNED KILLED" for each, in two batches. */
SCENARIO(processes)
{
    FILE *notes = fopen("notes", "we");

    srandom(1);
    run_children(strtol(arguments[0], NULL, 10), notes);
    wait_at_gate("before");
    run_children(strtol(arguments[1], NULL, 10), notes);
    wait_at_gate("after");
    fclose(notes);
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}
