/* The way in under glibc: ld.so loads the shim as an auditor, before it looks for any library. */
#include "attach.h"
#include "start.h"
#include "static_tls.h"
#include "text.h"
#include "wrappers.h"
#include <link.h>

enum {
    COOKIE_OTHER,
    COOKIE_LIBC
};

static struct initial_stack initial_stack;

void audit_remember_stack(int argc, char **argv, char **envp);

/* DT_INIT, which needs no relocation. */
void audit_remember_stack(int argc, char **argv, char **envp)
{
    (void)argc;
    initial_stack = (struct initial_stack){argv, envp};
}

static bool attach(struct invitation *invitation)
{
    const char *socket_path;

    if (environment_accept(initial_stack.envp, invitation))
        return invitation->run_id && attach_by_invitation(invitation);
    *invitation = (struct invitation){0};
    socket_path = environment_value(initial_stack.envp, VARIABLE_SOCKET "=");
    return socket_path && !auxiliary_value(initial_stack.envp, AT_SECURE) &&
           attach_to_daemon(socket_path);
}

/* The shim stays without a collector too: ld.so has already sized static TLS for it. */
EXPORTED unsigned la_version(unsigned version)
{
    struct invitation invitation;

    if (attach(&invitation))
        start_image(initial_stack, &invitation.handover);
    static_tls_begin(initial_stack, invitation.extra_tls);
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
    static const char libc[] = "/libc.so.6";
    size_t length = text_length(map->l_name);
    bool is_libc = namespace == LM_ID_BASE && length >= sizeof libc - 1 &&
                   text_equal(map->l_name + length - (sizeof libc - 1), libc);

    *cookie = is_libc ? COOKIE_LIBC : COOKIE_OTHER;
    if (!is_libc && namespace == LM_ID_BASE)
        static_tls_count(map);
    if (!shim.channel)
        return 0;
    return is_libc ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned activity)
{
    (void)cookie;
    if (activity == LA_ACT_CONSISTENT)
        static_tls_end();
}

EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *user,
                                uintptr_t *definer, unsigned *flags, const char *name)
{
    (void)index;
    (void)user;
    (void)flags;
    return *definer == COOKIE_LIBC ? wrapper_for(name, symbol->st_value) : symbol->st_value;
}
