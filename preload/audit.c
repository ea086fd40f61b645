/* The way in under glibc: ld.so loads the shim as an auditor, before it looks for any library. */
#include "attach.h"
#include "hook.h"
#include "start.h"
#include "static_tls.h"
#include "text.h"
#include "wrappers.h"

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

static bool uses_origin(const char *list)
{
    return list && (text_contains(list, text_length(list), "$ORIGIN") ||
                    text_contains(list, text_length(list), "${ORIGIN}"));
}

/* The one path call that ld.so makes before it loads an auditor: it looks up $ORIGIN. */
static void record_origin_lookup(const struct link_map *program)
{
    const char *strings = dynamic_address(program, DT_STRTAB);
    uint64_t runpath = dynamic_value(program, DT_RUNPATH);
    uint64_t list = runpath ? runpath : dynamic_value(program, DT_RPATH);
    struct operands operands = {.path = {(uintptr_t)OWN_EXECUTABLE},
                                .fd = {AT_FDCWD, AT_FDCWD},
                                .path_limit = OPERAND_PATH_LIMIT};

    if (!uses_origin(list ? strings + list : NULL) &&
        !uses_origin(environment_value(initial_stack.envp, "LD_LIBRARY_PATH=")))
        return;
    record_operands(current_actor(), call_find(CALL_readlink), &operands, 0, 0);
    record_result(current_actor(), 0, 0);
}

EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
    static const char libc[] = "/libc.so.6";
    size_t length = text_length(map->l_name);
    bool is_libc =
        length >= sizeof libc - 1 && text_equal(map->l_name + length - (sizeof libc - 1), libc);

    (void)cookie;
    if (namespace != LM_ID_BASE)
        return 0;
    if (!map->l_prev)
        loaded_calibrate(map, auxiliary_value(initial_stack.envp, AT_PHDR),
                         auxiliary_value(initial_stack.envp, AT_ENTRY));
    if (!is_libc)
        static_tls_count(map);
    if (!shim.channel || shim.silent)
        return 0;
    if (!map->l_prev)
        record_origin_lookup(map);
    wrappers_add_object(map, is_libc);
    return 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned activity)
{
    (void)cookie;
    if (activity == LA_ACT_CONSISTENT)
        static_tls_end();
}
