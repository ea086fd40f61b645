/* The call table against the kernel's syscalls that take a path, as strace knows them. */
#include "support/e2e.h"

#include "calls.h"

E2E_SUITE(call_table);

static const struct call *row_for(long number, bool i386)
{
    if (!i386)
        return call_find(number);
    for (int row = ROW_NONE + 1; row < ROW_LIMIT; row++)
        if (call_table[row].i386 == number)
            return &call_table[row];
    return NULL;
}

/* The subject passes "1" to "5", so strace's line shows which arguments are strings. */
static void check_line(const char *line, bool i386)
{
    const struct call *call = row_for(strtol(line + 1, NULL, 10), i386);
    const char *first_string = strchr(line, '"');

    cr_expect(call, "the table lacks %s", line);
    if (!call || !first_string)
        return;
    for (int i = 0; i < 2; i++)
        cr_expect(!call->path[i] || strstr(line, fmt("\"%d\"", call->path[i])),
                  "argument %d is no string in %s", call->path[i], line);
    cr_expect(first_string[1] - '0' == call->path[0] || first_string[1] - '0' == call->path[1],
              "the table misses the first string of %s", line);
}

static void check_against_strace(const char *program, bool i386)
{
    char *rest = job_expect(RUN(require_program("strace"), "-qq", "-n", "-e", "trace=%file", "-e",
                                "status=failed", subject(program)),
                            0)
                     ->err;
    int checked = 0;

    for (char *line; (line = strsep(&rest, "\n"));) {
        /* getcwd gives a path and takes none. */
        if (!strstr(line, "ENOSYS") || strstr(line, "] syscall_") || strstr(line, "] getcwd("))
            continue;
        check_line(line, i386);
        checked++;
    }
    cr_assert_geq(checked, 60);
}

Test(call_table, has_all_that_strace_knows_on_x86_64)
{
    check_against_strace("every_syscall", false);
}

Test(call_table, has_all_that_strace_knows_on_i386)
{
    check_against_strace("every_syscall.i386", true);
}

/* Each takes a directory descriptor and a path, and has one number on both architectures. */
Test(call_table, has_those_that_an_older_strace_does_not_know)
{
    enum {
        FCHMODAT2 = 452,
        SETXATTRAT = 463,
        GETXATTRAT,
        LISTXATTRAT,
        REMOVEXATTRAT,
        OPEN_TREE_ATTR,
        FILE_GETATTR,
        FILE_SETATTR,
    };
    static const int numbers[] = {FCHMODAT2,     SETXATTRAT,     GETXATTRAT,   LISTXATTRAT,
                                  REMOVEXATTRAT, OPEN_TREE_ATTR, FILE_GETATTR, FILE_SETATTR};

    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        const struct call *call = call_find(numbers[i]);

        cr_assert(call && call->i386 == numbers[i] && call->fd[0] == 1 && call->path[0] == 2,
                  "syscall %d", numbers[i]);
    }
}
