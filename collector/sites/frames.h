/* The bounds of functions, from .eh_frame. */
#ifndef FSTRACE_SITES_FRAMES_H
#define FSTRACE_SITES_FRAMES_H

#include "sites/image.h"

void frames_each(const struct image *image, void (*take)(void *context, struct span function),
                 void *context);

#endif
