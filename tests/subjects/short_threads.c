/* `short_threads COUNT joined|detached`: threads that reuse each other's stacks name their ids. */
// variants: musl musl-static
#include "scenario.h"

#include <semaphore.h>

static sem_t done;

static void *name_own_id(void *unused)
{
    char path[32];

    snprintf(path, sizeof path, "thread-%ld", syscall(SYS_gettid));
    reach(path);
    sem_post(&done);
    return unused;
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    pthread_attr_t attributes;
    pthread_t thread;
    bool detached = strcmp(argv[2], "detached") == 0;

    pthread_attr_init(&attributes);
    if (detached)
        pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sem_init(&done, 0, 0);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        MUST(pthread_create(&thread, &attributes, name_own_id, NULL) == 0);
        MUST(detached || pthread_join(thread, NULL) == 0);
        sem_wait(&done);
    }
}
