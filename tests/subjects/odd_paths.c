/* Paths and pointers that the kernel takes calmly, and that a tracer must too. */
#include "scenario.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    PAGE = 4096
};

static char *page_before_a_hole(void)
{
    char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    MUST(pages != MAP_FAILED && mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    return pages;
}

static void use_as_path(const char *what, const char *pointer)
{
    const char *volatile path = pointer;
    char *const nothing[] = {NULL};
    struct stat status;

    puts(what);
    SHOW(open(path, O_RDONLY));
    SHOW(stat(path, &status));
    SHOW(inline_syscall(SYS_access, (long)path, F_OK, 0));
    SHOW(syscall(SYS_rename, "source", path));
    SHOW(syscall(SYS_symlink, path, "no/link"));
    SHOW(syscall(SYS_unlink, path));
    SHOW(syscall(SYS_chdir, path));
    SHOW(syscall(SYS_execve, path, nothing, nothing));
}

SCENARIO(bad_pointers)
{
    char *page = page_before_a_hole();

    use_as_path("NULL", NULL);
    use_as_path("low", (char *)1);
    use_as_path("the kernel's", (char *)-PAGE);
    use_as_path("not canonical", (char *)(1UL << 62));
    use_as_path("protected", page + PAGE);
    memset(page, 'x', PAGE);
    use_as_path("runs into a hole", page + PAGE - 5);
    use_as_path("ends with its page",
                memcpy(page + PAGE - sizeof "at-page-end", "at-page-end", sizeof "at-page-end"));
}

/* A tracer may remember which pages it could read. */
SCENARIO(pages_that_go_away)
{
    char *page = page_before_a_hole();

    reach(memcpy(page, "there", sizeof "there"));
    MUST(mprotect(page, PAGE, PROT_NONE) == 0);
    use_as_path("protected", page);
    MUST(mprotect(page, PAGE, PROT_READ) == 0);
    reach(page);
    MUST(munmap(page, PAGE) == 0);
    use_as_path("unmapped", page);

    page = sbrk(0);
    MUST(brk(page + 4 * PAGE) == 0);
    reach(memcpy(page + 2 * PAGE, "there", sizeof "there"));
    MUST(brk(page) == 0);
    use_as_path("past the break", page + 2 * PAGE);

    page = page_before_a_hole();
    MUST(madvise(page, PAGE, MADV_DONTFORK) == 0);
    reach(memcpy(page, "there", sizeof "there"));
    pid_t child = fork();
    if (child == 0) {
        use_as_path("not inherited", page);
        _exit(0);
    }
    SHOW(status_of(child));
}

SCENARIO(bad_structures)
{
    char *hole = page_before_a_hole() + PAGE;
    char *good[] = {"true", NULL}, *bad[] = {hole, NULL};
    int unix_socket = socket(AF_UNIX, SOCK_STREAM, 0);

    SHOW(syscall(SYS_openat2, AT_FDCWD, "a", hole, 24));
    SHOW(syscall(SYS_connect, unix_socket, hole, sizeof(struct sockaddr_un)));
    SHOW(syscall(SYS_connect, unix_socket, hole - 2, 1 << 20));
    SHOW(syscall(SYS_fcntl, STDIN_FILENO, F_SETLK, hole));
    SHOW(syscall(SYS_clone3, hole, 64));
    SHOW(syscall(SYS_execve, "/bin/true", hole, good));
    SHOW(syscall(SYS_execve, "/bin/true", good, hole));
    SHOW(syscall(SYS_execve, "/bin/true", bad, good));
    SHOW(syscall(SYS_execve, "/bin/true", good, bad));
    if (fork() == 0)
        _exit(0);
    SHOW(syscall(SYS_wait4, -1, hole, 0, NULL));
    reach("afterwards");
}

SCENARIO(odd_names)
{
    static char too_long[3 * PATH_MAX];

    SHOW(openat(-1, "relative", O_RDONLY));
    SHOW(openat(-1, "/nowhere/absolute", O_RDONLY));
    SHOW(openat(INT_MAX, "relative", O_RDONLY));
    SHOW(openat(STDOUT_FILENO, "below-a-file", O_RDONLY));
    use_as_path("empty", "");
    use_as_path("too long", memset(too_long, 'x', sizeof too_long - 1));
}

SCENARIO(deeper_than_path_max)
{
    char name[NAME_MAX + 1] = {0};

    memset(name, 'd', NAME_MAX);
    for (int depth = 0; depth < 3 * PATH_MAX / NAME_MAX; depth++)
        MUST(mkdir(name, 0700) == 0 && chdir(name) == 0);
    SHOW(open("bottom", O_WRONLY | O_CREAT, 0600));
    execlp("ls", "ls", "bottom", NULL);
    err(1, "exec");
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}
