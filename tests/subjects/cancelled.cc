/* Cancels a thread that is blocked in open, which must unwind through whatever a tracer added. */
#include <cstdio>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

struct Announcer {
    const char *name;
    ~Announcer()
    {
        printf("%s destroyed\n", name);
    }
};

static __attribute__((noinline)) void open_fifo()
{
    Announcer inner{"inner"};

    close(open("fifo", O_RDONLY));
}

static void *block(void *)
{
    Announcer outer{"outer"};

    dprintf(creat("notes", 0644), "%d\n", gettid());
    open_fifo();
    return nullptr;
}

static void wait_at_gate(const char *name)
{
    mkfifo(name, 0600);
    close(open(name, O_RDONLY));
}

int main()
{
    pthread_t thread;
    void *result;

    pthread_create(&thread, nullptr, block, nullptr);
    wait_at_gate("before");
    pthread_cancel(thread);
    pthread_join(thread, &result);
    printf("cancelled: %d\n", result == PTHREAD_CANCELED);
    wait_at_gate("after");
}
