/* For subjects that hold several scenarios: `SUBJECT NAME [ARGUMENT...]` runs one. */
#ifndef FSTRACE_SUBJECTS_SCENARIO_H
#define FSTRACE_SUBJECTS_SCENARIO_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define MUST(condition) ((condition) ? (void)0 : err(1, "line %d: %s", __LINE__, #condition))
/* Prints a call with its result, for comparison with an untraced run. */
#define SHOW(call) show(#call, (errno = 0, (long)(call)))

struct scenario {
    const char *name;
    void (*run)(char **arguments);
};

#define SCENARIO(function) \
    static void function(char **arguments); \
    __attribute__((used, section("scenarios"), \
                   aligned(sizeof(void *)))) static const struct scenario function##_scenario = { \
        #function, function}; \
    static void function(__attribute__((unused)) char **arguments)

extern const struct scenario __start_scenarios[], __stop_scenarios[];

static inline int scenario_main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (const struct scenario *one = __start_scenarios; argc > 1 && one < __stop_scenarios;
         one++) {
        if (strcmp(one->name, argv[1]) == 0) {
            one->run(argv + 2);
            return 0;
        }
    }
    errx(2, "no such scenario");
}

static inline long show(const char *call, long result)
{
    printf("%s = %ld, errno %d\n", call, result, errno);
    return result;
}

/* A `syscall` instruction in the caller's own code. */
static inline __attribute__((always_inline)) long inline_syscall(long number, long a, long b,
                                                                 long c)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return number;
}

/* An attempt that the test then looks for. */
static inline void reach(const char *path)
{
    (void)!access(path, F_OK);
}

static inline int status_of(pid_t child)
{
    int status;

    MUST(child > 0 && waitpid(child, &status, __WALL) == child);
    return status;
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    MUST((errno = pthread_create(&thread, NULL, run, argument)) == 0);
    return thread;
}

static inline void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    MUST(memory != MAP_FAILED);
    return memory;
}

/* Adds a line to the file "notes": what the test must know, but differs from run to run. */
__attribute__((format(printf, 1, 2))) static inline void note(const char *format, ...)
{
    int fd = open("notes", O_WRONLY | O_CREAT | O_APPEND, 0644);
    va_list arguments;

    va_start(arguments, format);
    MUST(vdprintf(fd, format, arguments) > 0);
    va_end(arguments);
    close(fd);
}

/* Says "at NAME", and waits until the test opens the FIFO of that name. */
static inline void wait_at_gate(const char *name)
{
    MUST(mkfifo(name, 0600) == 0);
    printf("at %s\n", name);
    MUST(close(open(name, O_RDONLY)) == 0 && unlink(name) == 0);
}

#endif
