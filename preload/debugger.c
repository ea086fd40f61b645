#include "debugger.h"
#include "hook.h"
#include "request.h"
#include "thread.h"
#include <sys/ptrace.h>
#include <time.h>

/* A thread is let go at its next stop, which one that is stuck never reaches. */
enum {
    RELEASE_PAUSE_NS = 1000 * 1000,
    RELEASE_PAUSES = 5000,
};

bool hook_ptrace(struct frame *frame)
{
    struct timespec pause = {.tv_nsec = RELEASE_PAUSE_NS};
    long result;

    if (frame->args[0] != PTRACE_ATTACH && frame->args[0] != PTRACE_SEIZE)
        return SITE_MAKES_CALL;
    result = frame_perform(frame);
    if (result != -EPERM || !request_release(current_actor(), (int32_t)frame->args[1])) {
        frame->number = result;
        return HOOK_MADE_CALL;
    }
    for (int i = 0; i < RELEASE_PAUSES && request_release(current_actor(), (int32_t)frame->args[1]);
         i++)
        own(nanosleep, &pause);
    return SITE_MAKES_CALL;
}
