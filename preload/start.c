#include "start.h"
#include "attach.h"
#include "hook.h"
#include "lane.h"
#include "mapping.h"
#include "plans.h"
#include "request.h"
#include "text.h"
#include <linux/prctl.h>

static size_t arguments_length(char **argv)
{
    size_t length = 0;

    while (*argv && length < RECORD_ARGUMENTS_LIMIT)
        length += text_length(*argv++) + 1;
    return length < RECORD_ARGUMENTS_LIMIT ? length : RECORD_ARGUMENTS_LIMIT;
}

/* The kernel lays the arguments out one after another. */
static void say_hello(char **argv, const struct handover *handover)
{
    bool names_exe = !handover->previous || handover->flags & HANDOVER_INTERPRETED;
    size_t length = arguments_length(argv);
    struct record_hello *record;
    struct draft draft;
    long exe_length;

    shim.pid = (int32_t)own(getpid, 0);
    shim.image = channel_new_image(shim.channel);
    shim.traits.handover_flags =
        handover->flags & (HANDOVER_FOREIGN_PIDS | HANDOVER_FOREIGN_CHILDREN);
    thread_self()->actor = (struct actor){shim.image, shim.pid};
    draft = draft_open(current_actor(), RECORD_HELLO,
                       sizeof *record + length + (names_exe ? OPERAND_PATH_LIMIT : 0));
    record = draft.record;
    if (!record)
        return;
    copy_bytes(record->text, argv[0], length);
    exe_length =
        names_exe ? own(readlink, OWN_EXECUTABLE, record->text + length, OPERAND_PATH_LIMIT) : 0;
    record->previous = handover->previous;
    record->pid = shim.pid;
    record->flags = handover->flags;
    record->length = length;
    record->exe_length = exe_length > 0 ? exe_length : 0;
    record->head.words =
        record_size(sizeof *record + length + record->exe_length) / sizeof(uint64_t);
    draft_publish(draft);
}

static const struct plan *find_plan(uint32_t place, const char *path)
{
    struct file_facts file;

    if (!place && file_facts_at(AT_FDCWD, path, &file) == 0)
        place = plan_for(AT_FDCWD, path, &file.identity);
    return place ? shelf_plan(shim.channel, place) : NULL;
}

static bool is_code(const Elf64_Phdr *header)
{
    return header->p_type == PT_LOAD && header->p_flags & PF_X;
}

/* The file may have been replaced between the look at it and the exec. */
static bool plan_fits(const struct loaded_object *object)
{
    const struct plan *plan = object->plan;
    uint32_t matched = 0;

    for (size_t i = 0; plan && i < object->header_count && matched < plan->segment_count; i++)
        if (is_code(&object->headers[i]))
            matched += object->headers[i].p_vaddr == plan_segments(plan)[matched].address;
    return plan && matched == plan->segment_count;
}

static void hook_interpreter(uintptr_t base, const char *name, uint32_t place)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)base;
    struct loaded_object interpreter = {OBJECT_INTERPRETER,
                                        name,
                                        find_plan(place, name),
                                        base,
                                        (const Elf64_Phdr *)(base + header->e_phoff),
                                        header->e_phnum};

    if (!plan_fits(&interpreter))
        interpreter.plan = NULL;
    hook_loaded_object(&interpreter);
}

void start_image(struct initial_stack stack, const struct handover *handover)
{
    uintptr_t interpreter_base = auxiliary_value(stack.envp, AT_BASE);
    struct loaded_object program = {
        .which = OBJECT_PROGRAM,
        .name = "",
        .headers = (const Elf64_Phdr *)auxiliary_value(stack.envp, AT_PHDR),
        .header_count = auxiliary_value(stack.envp, AT_PHNUM),
    };

    shim.reads_thread_pointer = auxiliary_value(stack.envp, AT_HWCAP2) & CPU_HWCAP2_THREAD_POINTER;
    say_hello(stack.argv, handover);
    program.plan = find_plan(handover->program_plan, OWN_EXECUTABLE);
    if (program.plan)
        program.bias = auxiliary_value(stack.envp, AT_ENTRY) - program.plan->entry;
    if (!program.plan || program.bias % PAGE_BYTES || !plan_fits(&program) ||
        (interpreter_base && !program.plan->interpreter_size))
        program.plan = NULL;
    hook_loaded_object(&program);
    if (interpreter_base && program.plan && !shim.silent)
        hook_interpreter(interpreter_base, plan_interpreter(program.plan),
                         handover->interpreter_plan);
}

void boot(int channel_fd, struct handover handover, long *stack)
{
    char **argv = (char **)(stack + 1);
    bool attached = attach_by_descriptor(channel_fd);
    int counter = PR_TSC_ENABLE;

    own(close, channel_fd);
    own(prctl, PR_GET_TSC,
        &counter); /* ld.so would not survive without it; a static program does */
    shim.use_counter &= counter == PR_TSC_ENABLE;
    if (attached)
        start_image((struct initial_stack){argv, argv + stack[0] + 1}, &handover);
}

bool fstrace_join(int channel_fd)
{
    char *no_arguments[] = {NULL};

    if (!attach_by_descriptor(channel_fd))
        return false;
    say_hello(no_arguments, &(struct handover){0});
    return true;
}

long fstrace_execve(const char *path, char *const argv[], char *const envp[])
{
    struct frame frame = {.number = SYS_execve,
                          .args = {(uintptr_t)path, (uintptr_t)argv, (uintptr_t)envp}};

    return hook(&frame, ROW_execve) == HOOK_MADE_CALL ? frame.number : frame_perform(&frame);
}
