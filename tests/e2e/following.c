/* Descriptors, directories and children that the collector must keep track of. */
#include "support/e2e.h"

#include <fcntl.h>

E2E_SUITE(following);

static void open_secret_as_7(void)
{
    dup2(open("secret", O_RDONLY | O_CLOEXEC), 7);
}

static void check_secret_is_read(const char *script)
{
    struct job *job = START_TRACED(ARGS("sh", "-c", script), .prepare = open_secret_as_7);

    ASSERT_ONCE(complete_log_of(job_wait(job)), .real = scratch_path("secret"), .kind = "read");
}

Test(following, an_inherited_descriptor_that_is_opened_anew)
{
    scratch_write("secret", "");
    cr_assert(symlink("/dev/fd/7", "link") == 0);
    check_secret_is_read("cat /dev/stdin <&7");
    check_secret_is_read("cat link");
    check_secret_is_read("(exec cat /proc/$$/fd/7 7<&-); :");
}

Test(following, a_received_descriptor_that_is_opened_as_dev_stdin)
{
    scratch_write("secret", "");
    ASSERT_ONCE(SAME_AND_COMPLETE(subject("following"), "received_as_stdin"), .arg = "/dev/stdin",
                .real = scratch_path("secret"));
}
