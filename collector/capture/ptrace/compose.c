#include "capture/ptrace/compose.h"

#include "capture/ptrace/descriptors.h"
#include "capture/ptrace/memory.h"

bool call_compose(struct thread *thread, const struct call *call, const uint64_t args[6],
                  struct record_call *record)
{
    struct operands operands;
    if ((call->action > ACTION_UNSHARE && call->action != ACTION_EXIT) ||
        !operands_of(call, args, memory_read, thread, &operands))
        return false;
    *record = (struct record_call){
        .id = call->id, .fd = {operands.fd[0], operands.fd[1]}, .flags = operands.flags};
    char *text = record->text;
    for (int i = 0; i < 2; i++) {
        size_t length = 0;
        if (!operands.path[i])
            record->marks |= MARK_NO_PATH << i;
        else if (memory_read_string(thread, text, operands.path[i], operands.path_limit, &length))
            record->length[i] = length;
        else
            record->marks |= MARK_BAD_PATH << i;
        text += record->length[i];
    }
    *text = '\0';
    return true;
}

void call_submit(const struct thread *thread, struct record_call *record)
{
    const char *text = record->text;
    bool is_access = call_find(record->id)->action <= ACTION_FCNTL;
    for (int i = 0; i < 2; text += record->length[i++]) {
        if (record->length[i] > 0 && *text == '/')
            descriptors_introduce_in(thread, text, record->length[i]);
        else if (is_access)
            descriptors_introduce(thread, record->fd[i]);
    }
    thread_submit(thread, &record->head, RECORD_CALL, text - (const char *)record);
}
