/* A program for sanitizers, whose runtimes intercept libc and make syscalls of their own. */
// variants: gcc-asan gcc-tsan gcc-lsan clang-asan clang-tsan clang-lsan
#include "scenario.h"

static void *in_thread(void *unused)
{
    SHOW(open("in-thread", O_RDONLY));
    return unused;
}

SCENARIO(clean)
{
    struct stat status;

    SHOW(stat("in-main", &status));
    pthread_join(start_thread(in_thread, NULL), NULL);

    pid_t child = fork();
    if (child == 0) {
        execlp("cat", "cat", "after-exec", NULL);
        _exit(99);
    }
    SHOW(status_of(child));
}

static void *lose_memory(void *unused)
{
    for (int i = 0; i < 10; i++) {
        void *volatile memory = malloc(100);

        MUST(memory);
    }
    return unused;
}

SCENARIO(leak)
{
    pthread_join(start_thread(lose_memory, NULL), NULL);
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}
