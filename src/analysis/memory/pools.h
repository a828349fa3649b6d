/* What the parts of the memory analysis share. */
#ifndef TRACETOP_ANALYSIS_MEMORY_POOLS_H
#define TRACETOP_ANALYSIS_MEMORY_POOLS_H

#include "tracetop/query/findings.h"

typedef struct {
    bool is_known;
    Wide bytes;
    Ticks time;
    uint32_t made_by; /* the allocation that reached it; NONE if it was only left over from earlier */
    size_t events;    /* how many of the pool's events lead up to it */
    uint32_t times;   /* that it was reached */
    int64_t reserved;
} Peak;

/* One device's memory in one recording. */
typedef struct {
    const Track *thread; /* one that uses it, for its rank */
    StrId device;        /* NO_STR for the host */
    uint32_t number;     /* the same in every selection */
    IndexList events;    /* its allocations and releases by time, as indexes in the run's */
    IndexList failures;  /* those that the selection takes */
    bool has_levels;     /* otherwise its figures are growth since the recording began */
    bool has_addresses;
    Wide initial; /* the level before the first event */

    /* Within the selection. */
    Peak peak;
    int64_t most_reserved;
    uint32_t chosen_events;
} Pool;

typedef struct {
    VEC(Pool) all;          /* devices by rank, then hosts */
    bool filter_is_inside;  /* some peak is only of what the filter's spans allocate */
    bool filter_is_devices; /* some pool was taken whole for its device's work */
} Pools;

/* Those of which the selection takes anything. */
Pools pools_measure(const Selection *selection);
void pools_free(Pools *pools);

static inline const Allocation *pool_event(const Run *run, const Pool *pool, size_t place) {
    return &run->allocations.at[pool->events.at[place]];
}

static inline int64_t bytes_or_zero(const Allocation *event) {
    return event->bytes == UNKNOWN_BYTES ? 0 : event->bytes;
}

static inline Wide level_after(const Allocation *event, Wide before) {
    return event->level == UNKNOWN_BYTES ? before + bytes_or_zero(event) : event->level;
}

/* "GPU 0", or "GPU 0 of rank 3" where there are several recordings. */
Label pool_name(const Run *run, const Pool *pool);

/* What a link calls it, which no other pool of the run shares. */
Label pool_subject(const Pool *pool);

Cell pool_rank_cell(const Run *run, const Pool *pool);
Cell pool_device_cell(const Run *run, const Pool *pool);

/* Says what the filter and range did, and what an empty table means. */
void pools_explain(const Pools *pools, Table *table);

/* Who made each allocation. */
typedef struct {
    const Run *run;
    uint32_t *innermost, *outermost; /* by span: the operators around it, or NONE */
    const Key *module;               /* may be NULL */
} Owners;

/* Each is NO_STR where there is none. */
typedef struct {
    StrId op, outer_op, module;
} Owner;

/* Free them also after a failure. */
bool owners_find(Owners *owners, const Query *query, Error *error);
void owners_free(Owners *owners);

/* `allocation` may be NONE. */
Owner owner_of(const Owners *owners, uint32_t allocation);

static inline Cell word_cell(const Run *run, StrId word) { return text_cell(run_text(run, word)); }

/* Adds the series that are drawn while `item` is selected. */
void chart_add_pool(Chart *chart, const Selection *selection, const Pool *pool, uint32_t item);

/* An outermost operator's name for a sentence: of "wrapper: Op", just "Op". */
const char *owner_name(const Run *run, Owner owner);

/* Appends a sentence about the first failure of a pool that has some. */
void describe_failure(const Owners *owners, const Pool *pool, Text *text);

Table *peaks_table(const Query *query, Error *error);
Table *alive_table(const Query *query, Error *error);
void memory_findings(const Query *query, Findings *findings);
void memory_panels(const Query *query, Findings *findings);

#endif
