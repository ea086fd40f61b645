/* Needs far more static TLS than ld.so keeps spare. */
// flags: -ftls-model=initial-exec
_Thread_local char scratch_space[32 << 10] = {1};

int bump_in_library(void);

int bump_in_library(void)
{
    return ++scratch_space[0];
}
