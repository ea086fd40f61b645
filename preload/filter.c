#include "filter.h"
#include "hook.h"
#include "readable.h"
#include "thread.h"
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/prctl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>

struct filter {
    const struct filter *earlier;
    size_t length;
    struct sock_filter code[];
};

/* Stands for strict mode, and for a filter that could not be copied. */
static const struct filter forbids_all;

struct machine {
    uint32_t a;
    uint32_t x;
    uint32_t memory[BPF_MEMWORDS];
};

static uint32_t compute(uint16_t operation, uint32_t a, uint32_t operand)
{
    switch (operation) {
    case BPF_ADD:
        return a + operand;
    case BPF_SUB:
        return a - operand;
    case BPF_MUL:
        return a * operand;
    case BPF_DIV:
        return operand ? a / operand : 0;
    case BPF_OR:
        return a | operand;
    case BPF_AND:
        return a & operand;
    case BPF_XOR:
        return a ^ operand;
    case BPF_LSH:
        return a << (operand & 31);
    case BPF_RSH:
        return a >> (operand & 31);
    default:
        return -a;
    }
}

static uint32_t jump_distance(const struct sock_filter *step, uint32_t a, uint32_t operand)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return a == operand ? step->jt : step->jf;
    case BPF_JGT:
        return a > operand ? step->jt : step->jf;
    case BPF_JGE:
        return a >= operand ? step->jt : step->jf;
    case BPF_JSET:
        return a & operand ? step->jt : step->jf;
    default:
        return step->k;
    }
}

static uint32_t load(const struct sock_filter *step, const struct machine *machine,
                     const struct seccomp_data *call)
{
    switch (BPF_MODE(step->code)) {
    case BPF_ABS:
        return ((const uint32_t *)call)[step->k % sizeof *call / sizeof(uint32_t)];
    case BPF_MEM:
        return machine->memory[step->k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof *call;
    default:
        return step->k;
    }
}

static uint32_t verdict(const struct filter *filter, const struct seccomp_data *call)
{
    struct machine machine = {0};

    for (size_t at = 0; at < filter->length; at++) {
        const struct sock_filter *step = &filter->code[at];
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? machine.x : step->k;

        switch (BPF_CLASS(step->code)) {
        case BPF_LD:
            machine.a = load(step, &machine, call);
            break;
        case BPF_LDX:
            machine.x = load(step, &machine, call);
            break;
        case BPF_ST:
        case BPF_STX:
            machine.memory[step->k % BPF_MEMWORDS] = step->code == BPF_ST ? machine.a : machine.x;
            break;
        case BPF_ALU:
            machine.a = compute(BPF_OP(step->code), machine.a, operand);
            break;
        case BPF_JMP:
            at += jump_distance(step, machine.a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step->code) == BPF_A ? machine.a : step->k;
        default:
            machine.a = machine.x = BPF_MISCOP(step->code) == BPF_TAX ? machine.a : machine.x;
        }
    }
    return SECCOMP_RET_KILL;
}

bool filters_allow(struct seccomp_data *call)
{
    call->arch = AUDIT_ARCH_X86_64;
    call->instruction_pointer = (uintptr_t)own_syscall;
    for (const struct filter *filter = shim.traits.filters; filter; filter = filter->earlier) {
        uint32_t action = verdict(filter, call) & SECCOMP_RET_ACTION_FULL;

        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return false;
    }
    return true;
}

bool filters_allow_new_shim(void)
{
    static const struct {
        int number;
        int args[3];
    } needed[] = {
        {SYS_openat, {0}},
        {SYS_openat2, {0}},
        {SYS_close, {0}},
        {SYS_pwrite64, {0}},
        {SYS_mmap, {0, 1, PROT_READ | PROT_WRITE | PROT_EXEC}},
        {SYS_mprotect, {0, 1, PROT_READ | PROT_WRITE | PROT_EXEC}},
        {SYS_munmap, {0}},
        {SYS_fstat, {0}},
        {SYS_newfstatat, {0}},
        {SYS_readlink, {0}},
        {SYS_access, {0}},
        {SYS_getpid, {0}},
        {SYS_gettid, {0}},
        {SYS_getresuid, {0}},
        {SYS_getresgid, {0}},
        {SYS_futex, {0, FUTEX_WAIT}},
        {SYS_futex, {0, FUTEX_WAKE}},
        {SYS_rt_sigprocmask, {-1}},
        {SYS_prctl, {PR_GET_NO_NEW_PRIVS}},
        {SYS_prctl, {PR_GET_TSC}},
        {SYS_socket, {AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK}},
        {SYS_socketpair, {AF_UNIX, SOCK_SEQPACKET}},
        {SYS_recvmsg, {0}},
        {SYS_madvise, {0, 1, MADV_DONTDUMP}},
    };

    for (size_t i = 0; shim.traits.filters && i < sizeof needed / sizeof *needed; i++) {
        const int *args = needed[i].args;
        struct seccomp_data call = {.nr = needed[i].number, .args = {args[0], args[1], args[2]}};

        if (!filters_allow(&call))
            return false;
    }
    return true;
}

static size_t filter_size(size_t length)
{
    return sizeof(struct filter) + length * sizeof(struct sock_filter);
}

static const struct filter *copy_filter(uint64_t address)
{
    struct sock_fprog program;
    struct filter *filter;

    if (!read_subject(NULL, &program, address, sizeof program))
        return &forbids_all;
    filter = own_memory(filter_size(program.len));
    if (!filter)
        return &forbids_all;
    filter->earlier = shim.traits.filters;
    filter->length = program.len;
    read_subject(NULL, filter->code, (uintptr_t)program.filter, program.len * sizeof *filter->code);
    return filter;
}

/* The copy is made first, since the filter may forbid the memory for it. */
static bool install(struct frame *frame, bool strict)
{
    const struct filter *filter = strict ? &forbids_all : copy_filter(frame->args[2]);
    struct traits *traits = thread_changes_traits();

    if (strict) /* which also switches the counter off */
        shim.use_counter = false;
    frame->number = frame_perform(frame);
    if (frame->number >= 0)
        traits->filters = filter;
    else if (filter != &forbids_all)
        own(munmap, filter, filter_size(filter->length));
    return HOOK_MADE_CALL;
}

bool hook_confine(struct frame *frame)
{
    uint32_t operation = frame->args[0];

    if ((uint32_t)frame->number == SYS_seccomp)
        return operation <= SECCOMP_SET_MODE_FILTER
                   ? install(frame, operation == SECCOMP_SET_MODE_STRICT)
                   : SITE_MAKES_CALL;
    if (operation == PR_SET_SECCOMP)
        return install(frame, frame->args[1] == SECCOMP_MODE_STRICT);
    if (operation == PR_SET_TSC && frame->args[1] == PR_TSC_SIGSEGV)
        shim.use_counter = false;
    return SITE_MAKES_CALL;
}
