#include "environment.h"
#include "readable.h"
#include "text.h"
#include <elf.h>

#define TLS_TUNABLE "GLIBC_TUNABLES=glibc.rtld.optional_static_tls="
/* Variables come in pairs, since the room that they leave becomes auxiliary vector entries. */
#define FILLER "FSTRACE_FILLER="

enum {
    ADDED_LIMIT = 4,
    DEFAULT_OPTIONAL_TLS = 512,
    VARIABLE_LENGTH_LIMIT = 1 << 17,
};

struct additions {
    char run[sizeof VARIABLE_RUN "=" + 2 * sizeof(struct invitation)];
    char tunable[sizeof TLS_TUNABLE "18446744073709551615"];
    char *variables[];
};

struct invitation invitation_for(const struct handover *handover)
{
    const struct channel_notice *notice = &shim.channel->notice;

    return (struct invitation){notice->run_id, notice->collector_pid, notice->collector_fd,
                               *handover, 0};
}

/* As when the user has attached the program to a daemon. */
static bool loads_shim(const char *variable)
{
    long length;

    if (!is_readable((uintptr_t)variable) || *variable != VARIABLE_AUDIT[0])
        return false;
    length = readable_length((uintptr_t)variable, VARIABLE_LENGTH_LIMIT);
    return length != STRING_UNREADABLE && text_after(variable, VARIABLE_AUDIT "=") &&
           text_contains(variable, length, SHIM_FILE_NAME);
}

/* The number of variables, or -1 if the array is not readable. */
static long survey(char **envp, bool *has_shim)
{
    for (long count = 0; envp; count++) {
        if (!is_readable((uintptr_t)&envp[count]) || !is_readable((uintptr_t)&envp[count + 1] - 1))
            return -1;
        if (!envp[count])
            return count;
        *has_shim |= loads_shim(envp[count]);
    }
    return 0;
}

char **environment_invite(struct thread *thread, char **envp, const struct invitation *invitation)
{
    bool has_shim = false;
    long count = survey(envp, &has_shim);
    struct additions *added;
    char **next;

    if (count < 0)
        return NULL;
    added = thread_scratch(thread, sizeof *added + (count + ADDED_LIMIT + 1) * sizeof *envp);
    if (!added)
        return NULL;
    copy_bytes(added->variables, envp, count * sizeof *envp);
    next = added->variables + count;
    if (invitation->extra_tls) {
        text_append_number(text_append(added->tunable, TLS_TUNABLE),
                           DEFAULT_OPTIONAL_TLS + invitation->extra_tls);
        *next++ = added->tunable;
        *next++ = FILLER;
    }
    *hex_encode(text_append(added->run, VARIABLE_RUN "="), invitation, sizeof *invitation) = '\0';
    *next++ = has_shim || !shim.channel ? FILLER : shim.channel->notice.audit_variable;
    *next++ = added->run;
    *next = NULL;
    return added->variables;
}

char **environment_without_shim(struct thread *thread, char **envp)
{
    bool has_shim = false;
    long count = survey(envp, &has_shim);
    char **copy = has_shim && count > 0 ? thread_scratch(thread, count * sizeof *envp) : NULL;
    char **next = copy;

    if (!copy)
        return envp;
    for (long i = 0; i < count; i++)
        if (!loads_shim(envp[i]))
            *next++ = envp[i];
    *next = NULL;
    return copy;
}

static uint8_t hex_digit(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

static char **end_of(char **envp)
{
    while (*envp)
        envp++;
    return envp;
}

/* Go and musl look for the auxiliary vector just past the environment, so no hole may stay. */
bool environment_accept(char **envp, struct invitation *invitation)
{
    char **end = end_of(envp);
    const char *hex = end > envp ? text_after(end[-1], VARIABLE_RUN "=") : NULL;
    long added;

    if (!hex || text_length(hex) != 2 * sizeof *invitation)
        return false;
    for (size_t i = 0; i < sizeof *invitation; i++)
        ((uint8_t *)invitation)[i] = hex_digit(hex[2 * i]) << 4 | hex_digit(hex[2 * i + 1]);
    added = invitation->extra_tls ? ADDED_LIMIT : 2;
    if (end - envp < added)
        return false;
    end[-added] = NULL;
    for (Elf64_auxv_t *entry = (Elf64_auxv_t *)(end - added + 1); (char **)entry < end; entry++)
        *entry = (Elf64_auxv_t){.a_type = AT_IGNORE};
    return true;
}

const char *environment_value(char **envp, const char *prefix)
{
    const char *value = NULL;

    while (*envp && !value)
        value = text_after(*envp++, prefix);
    return value;
}

uintptr_t auxiliary_value(char **envp, uintptr_t type)
{
    for (const Elf64_auxv_t *entry = (Elf64_auxv_t *)(end_of(envp) + 1); entry->a_type; entry++)
        if (entry->a_type == type)
            return entry->a_un.a_val;
    return 0;
}
