/*
 * Which descriptors the collector knows from recorded calls. Any other one, inherited or received
 * over a socket, is described from /proc before a call uses it.
 */
#ifndef FSTRACE_PRELOAD_DESCRIPTORS_H
#define FSTRACE_PRELOAD_DESCRIPTORS_H

#include "shim.h"

enum {
    DESCRIPTOR_LIMIT = 4096 /* higher ones are described at each use */
};

extern HIDDEN _Atomic uint64_t known_descriptors[DESCRIPTOR_LIMIT / 64];

INLINE bool descriptor_is_known(uint32_t fd)
{
    return fd < DESCRIPTOR_LIMIT && known_descriptors[fd / 64] >> fd % 64 & 1;
}

INLINE void descriptor_forget(uint32_t fd)
{
    if (descriptor_is_known(fd))
        known_descriptors[fd / 64] &= ~(UINT64_C(1) << fd % 64);
}

/* A guest's descriptors are not its parent's, whose memory this is. */
INLINE void descriptor_learn(struct actor actor, uint32_t fd)
{
    if (fd < DESCRIPTOR_LIMIT && actor.image == shim.image)
        known_descriptors[fd / 64] |= UINT64_C(1) << fd % 64;
}

void descriptors_forget(uint32_t first, uint32_t last);

void descriptor_describe(struct actor actor, int fd);

/* Describes the descriptor in /dev/stdin, /dev/fd/N, /proc/self/fd/N/name or the like, if need be.
 */
void descriptor_describe_in_path(struct actor actor, const char *path, size_t length);

#endif
