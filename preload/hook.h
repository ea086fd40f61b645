/* What happens at a hooked syscall. */
#ifndef FSTRACE_PRELOAD_HOOK_H
#define FSTRACE_PRELOAD_HOOK_H

#include "operands.h"
#include "shim.h"
#include <unwind.h>

/* What a hook returns. When it made the call, the frame's `number` is the result. */
#define HOOK_MADE_CALL false
#define SITE_MAKES_CALL true

/* Called by entry.S for each call of the table. */
bool hook(struct frame *frame, enum call_row row);

/* Named by the unwind rules of entry.S. */
_Unwind_Reason_Code hook_personality(int version, _Unwind_Action actions);

/* Records a call that no register describes, like one submitted through io_uring. */
void record_operands(struct actor actor, const struct call *call, const struct operands *operands,
                     uint32_t token, uint16_t marks);

void record_result(struct actor actor, uint32_t token, long result);

void report_gap(struct actor actor, enum gap_cause cause, bool after_exec);
void report_gap_once(enum gap_cause cause);

#endif
