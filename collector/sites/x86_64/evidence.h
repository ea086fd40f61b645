/* Whether bytes that decode as a site are code, or data that looks like it. */
#ifndef FSTRACE_SITES_EVIDENCE_H
#define FSTRACE_SITES_EVIDENCE_H

#include "sites/x86_64/number.h"

enum verdict {
    VERDICT_DATA,
    VERDICT_CODE,
    VERDICT_DOUBT, /* too like code to ignore, but not shown to be code */
};

enum {
    EVIDENCE_RADIUS = 2048 /* how far from a site the landmarks are consulted */
};

enum verdict judge_site(const struct graph *graph, uint64_t site, struct numbers numbers);

#endif
