/* Has the library's site in its own code. */
// variants: static
#include "libunpatchable.c" /* NOLINT(bugprone-suspicious-include) */
#include "scenario.h"

long crowded_access(const char *path, int mode);

int main(void)
{
    SHOW(crowded_access("crowded", F_OK));
    return 0;
}
