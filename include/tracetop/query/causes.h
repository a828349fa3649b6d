/* The pieces of a critical path, which an analysis finds and the timeline draws. */
#ifndef TRACETOP_QUERY_CAUSES_H
#define TRACETOP_QUERY_CAUSES_H

#include "tracetop/base/units.h"

typedef enum { CAUSE_HOST, CAUSE_COMPUTE, CAUSE_COMM, CAUSE_COPY, CAUSE_LATENCY, CAUSE_UNEXPLAINED, CAUSES } PathCause;
static const char *const CAUSE_WORDS[CAUSES] = {"host", "compute", "comm", "copy", "latency", "unexplained"};

/* A stretch of the path, in its track's time. */
typedef struct {
    Ticks from, to;
    PathCause cause;
    uint32_t span;   /* whose own time it is; NONE for a gap */
    uint32_t track;  /* that of the span, or of what follows the gap; NONE if nothing does */
    const char *gap; /* what a gap is called */
} PathPiece;

typedef void (*PieceVisitor)(void *context, const PathPiece *piece);

#endif
