/* Uses a library's static TLS, and prints what would differ if a tracer had restarted it. */
// flags: -lstatic_tls
#include "scenario.h"

#include <sys/auxv.h>
#include <sys/prctl.h>

extern _Thread_local char scratch_space[];
int bump_in_library(void);

static void *use_tls(void *unused)
{
    SHOW(bump_in_library());
    SHOW(scratch_space[0]);
    return unused;
}

int main(int argc, char **argv)
{
    char name[16];

    use_tls(NULL);
    pthread_join(start_thread(use_tls, NULL), NULL);
    prctl(PR_GET_NAME, name);
    printf("%s, from %s\n", name, (const char *)getauxval(AT_EXECFN));
    for (int i = 0; i < argc; i++)
        puts(argv[i]);
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
    reach("in-main");
}
