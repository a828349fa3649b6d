/* A run made of digests. Its spans are a skeleton: one for each recording, step and collective, and one of no length
 * for each op of each recording. What they stand for is stated here, and only this analysis may be asked about them. */
#ifndef TRACETOP_ANALYSIS_DIGEST_H
#define TRACETOP_ANALYSIS_DIGEST_H

#include "tracetop/analysis/collectives.h"
#include "tracetop/analysis/devices.h"
#include "tracetop/analysis/gpu.h"
#include "tracetop/analysis/steps.h"

enum { SLOT_HOST = SLOT_MODEL + 1 };

/* One recording. */
typedef struct {
    StrId path;
    FileState state; /* its size and sample when it was digested */
    StrId rank;      /* NO_STR if the trace states none */
    StrId host;
    StrId options; /* with which it was digested, or NO_STR */
    uint32_t spans, tracks;
    uint32_t span;    /* of the skeleton, which lasts as long as the recording */
    Ticks file_start; /* yet to lose Run.origin */
    Ticks causes[CAUSES];
} DigestPart;

typedef struct {
    Step step;            /* its times are yet to lose Run.origin */
    Ticks causes[CAUSES]; /* of its critical path within its own rank */
} DigestStep;

typedef enum { OF_WHOLE = 1, OF_STEPS = 2 } OpScope;

/* Durations are counted in bins, whose middle lies within 1% of all that they hold. */
#define DIGEST_BIN_RATIO 1.02
enum { DIGEST_BINS = 2200, BIN_COUNT_BITS = 20 };

static inline uint32_t digest_bin(Ticks duration) {
    return duration > 0 ? 1 + (uint32_t)(log((double)duration) / log(DIGEST_BIN_RATIO)) : 0;
}

typedef struct {
    uint32_t bin : 32 - BIN_COUNT_BITS, count : BIN_COUNT_BITS;
} BinCount;

/* As the members of a Group. */
typedef struct {
    Ticks total, self, inner, device, self_device, waiting, aside, lent, least, most, deviation;
    size_t first_bin;
    uint32_t bins, calls;
    uint8_t scope; /* a set of OpScope */
    uint8_t role;
    bool is_approximate, is_unattributed;
} DigestOp;

typedef struct {
    VEC(DigestPart) parts; /* by Track.origin */
    Gpus gpus;             /* by the Track.order of a stream that names its device */
    VEC(DigestStep) steps;
    VEC(DigestOp) ops;
    VEC(BinCount) bins;

    Collectives matches; /* a cache */
    bool are_matched;
} Digest;

/* NULL for a run of traces. */
static inline Digest *run_digest(const Run *run) { return run->family->is_digest ? run->detail : NULL; }

/* What a span of the skeleton stands for. Its offset holds this and a row: for a collective that of its step, or NONE.
 */
typedef enum { FOR_PART, FOR_STEP, FOR_COLLECTIVE, FOR_OP } StandsFor;

/* NONE if it stands for something else. */
static inline uint32_t digest_row(const Run *run, uint32_t span, StandsFor what) {
    return run->offset[span] >> 32 == what ? (uint32_t)run->offset[span] : NONE;
}

extern const Analysis DIGEST_ANALYSIS;

#endif
