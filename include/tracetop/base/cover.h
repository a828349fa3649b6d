/* The length of a union of intervals. */
#ifndef TRACETOP_BASE_COVER_H
#define TRACETOP_BASE_COVER_H

#include "tracetop/base/units.h"

/* Start from NO_COVER, and add the intervals in the order of their starts. */
typedef struct {
    Ticks length, until;
} Cover;

#define NO_COVER ((Cover){0, INT64_MIN})

static inline void cover_add(Cover *cover, Ticks start, Ticks end) {
    if (end <= cover->until) return;

    cover->length += end - MAX(start, cover->until);
    cover->until = end;
}

#endif
