/* How each GPU spent its time, in the run's ticks. */
#ifndef TRACETOP_ANALYSIS_DEVICES_H
#define TRACETOP_ANALYSIS_DEVICES_H

#include "tracetop/query/selection.h"

typedef enum { IDLE_HOST, IDLE_KERNEL, IDLE_OTHER, IDLE_CAUSES } IdleCause;
extern const char *const IDLE_WORDS[IDLE_CAUSES];

/* `cause` goes by when the next launch began, as in Holistic Trace Analysis. `blame` goes by where most of a long gap
 * lies, before that launch returned or after, as the critical path does. */
typedef struct {
    Ticks from, to;
    uint32_t before, after; /* the work on each side */
    IdleCause cause, blame;
} Gap;

/* The innermost span in which the launching thread spent most of the gap, or NONE. */
uint32_t host_span_during(const Run *run, const Gap *gap);

/* The selected work of one GPU. The pauses between a rank's recordings are no part of any figure. */
typedef struct {
    const Track *track; /* its first stream */
    uint32_t events, streams, unattributed;
    Wide span, busy, compute, comm, exposed, idle[IDLE_CAUSES], sum;
    Wide queued, launching; /* the parts of idle[IDLE_HOST] and of idle[IDLE_OTHER] that have the other blame */
    VEC(Gap) gaps;
} Gpu;

typedef VEC(Gpu) Gpus;

Gpus gpus_measure(const Selection *selection, bool with_gaps);
void gpus_free(Gpus *gpus);

#endif
