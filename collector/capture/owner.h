/* The collector's end of the channel: making it, sleeping on it and answering through it. */
#ifndef FSTRACE_CAPTURE_OWNER_H
#define FSTRACE_CAPTURE_OWNER_H

#include "channel.h"

/* The channel's memfd is in its notice. NULL after saying why on stderr. */
struct channel *channel_create(const char *shim_path);

/* Tells all subjects that nobody listens any more. */
void channel_destroy(struct channel *channel);

/* Sleeps unless the doorbell has rung since it was `seen`. */
void channel_sleep(struct channel *channel, uint32_t seen, int64_t timeout_ns);

/* Shows waiting subjects that the collector is at work. */
void channel_beat(struct channel *channel);

bool channel_awaits(struct channel *channel, uint32_t ticket);
void channel_reply(struct channel *channel, uint32_t ticket, bool yes);

/* Has every waiting subject repeat its request, which may have been lost. */
void channel_void_requests(struct channel *channel);

#endif
