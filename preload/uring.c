#include "uring.h"
#include "hook.h"

bool hook_uring(struct frame *frame)
{
    if ((uint32_t)frame->number == SYS_io_uring_enter)
        report_gap_once(GAP_URING);
    return SITE_MAKES_CALL;
}

void uring_mapped(const struct frame *frame)
{
    (void)frame;
}

void uring_closing(uint32_t first, uint32_t last)
{
    (void)first;
    (void)last;
}
