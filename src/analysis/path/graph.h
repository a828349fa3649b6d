/* What waited for what. A node is an instant, and comes after all its inputs. Times are on one clock for all ranks.
 *
 * Each piece of device work has a node at its start and one at its end. A thread has nodes, called cuts, only where
 * something else depends on it or it on something else. The other nodes join several inputs. */
#ifndef TRACETOP_ANALYSIS_PATH_GRAPH_H
#define TRACETOP_ANALYSIS_PATH_GRAPH_H

#include "tracetop/analysis/path.h"

/* Of two inputs that come at once, the earlier kind counts as the last. */
typedef enum {
    INPUT_OWN,     /* a thread's time since its last cut, or the duration of work */
    INPUT_OVERLAP, /* from the start of work that has not yet ended */
    INPUT_STREAM,
    INPUT_WAIT,
    INPUT_LAUNCH,
    INPUT_SYNC,
    INPUT_FLOW,
    INPUT_JOIN,   /* takes no time */
    INPUT_PAUSE,  /* from the start of the recording, or the end of the one before */
    INPUT_RESUME, /* a thread's time since its last cut, in which it waited for another input */
    INPUT_KINDS
} InputKind;

typedef struct {
    uint32_t from;
    InputKind kind;
} Input;

/* A thread's cuts are the nodes [first, end), in order of time. */
typedef struct {
    uint32_t track, first, end;
} ThreadCuts;

/* The nodes between which a step's period lies. */
typedef struct {
    uint32_t begin, end;
} StepNodes;

typedef struct {
    const Run *run;
    VEC(Ticks) time;
    uint32_t *first_input; /* by node, and one more; a node's first input is the one that came last */
    Input *inputs;
    uint32_t *order; /* each node after its inputs */

    VEC(ThreadCuts) threads; /* those that take part, in the order of their nodes */
    VEC(StepNodes) steps;    /* as run->steps */
    IndexList finals;        /* the last node of each rival model, or of the run */
    IndexList origin_ends;   /* by origin: its last node, or NONE */

    VEC(Ticks) shifts; /* by origin: from its clock to the graph's; empty if there is one clock */
    Ticks latency_limit;
    Ticks typical[INPUT_KINDS]; /* the median gap of those that came last */

    uint32_t left_out;   /* threads */
    uint32_t unsearched; /* streams beyond those in which waits are looked for */
    uint32_t inferred;   /* waits that no record states */
    bool has_peers;
} Graph;

/* Built on first use, and kept with the run. */
const Graph *graph_of(Run *run);
void graph_forget(Run *run);

static inline uint32_t start_node(const Run *run, uint32_t work) { return 2 * (work - run->launches.first_work); }
static inline uint32_t end_node(const Run *run, uint32_t work) { return start_node(run, work) + 1; }

/* The work that starts or ends at a node, or NONE. */
static inline uint32_t work_at_node(const Run *run, uint32_t node) {
    return node / 2 < run->span_count - run->launches.first_work ? run->launches.first_work + node / 2 : NONE;
}

/* NULL unless the node is a cut. */
const ThreadCuts *thread_at_node(const Graph *graph, uint32_t node);

static inline Ticks graph_shift(const Graph *graph, const Track *track) {
    return graph->shifts.count ? graph->shifts.at[track->origin] : 0;
}

/* Keeps a time within what two may be apart. */
static inline Ticks bounded_time(Wide time) { return (Ticks)CLAMP(time, -TICK_LIMIT / 4, 2 * (Wide)TICK_LIMIT); }

static inline bool has_input(const Graph *graph, uint32_t node) {
    return graph->first_input[node] < graph->first_input[node + 1];
}
static inline Input last_input(const Graph *graph, uint32_t node) { return graph->inputs[graph->first_input[node]]; }

/* Whether a span does nothing but wait, by its flag or its name. */
bool span_waits(const Run *run, uint32_t span);

/* Goes along a thread, through the stretches in which one span is the innermost. */
typedef struct {
    const Run *run;
    const Track *track;
    uint32_t next, open;
    Ticks at;
} ThreadWalk;

typedef struct {
    Ticks from, to;
    uint32_t span; /* NONE between spans */
} OwnTime;

static inline ThreadWalk thread_walk(const Run *run, const Track *track, Ticks from) {
    uint32_t before = track_span_before(run, track, from);
    return (ThreadWalk){run, track, before == NONE ? track->first : before + 1, before, from};
}

/* False once `until` is reached. */
static inline bool thread_walk_next(ThreadWalk *walk, Ticks until, OwnTime *own) {
    const Run *run = walk->run;
    if (walk->at >= until) return false;

    while (walk->next < walk->track->end && run->start[walk->next] <= walk->at) {
        walk->open = walk->next;
        walk->next++;
    }
    while (walk->open != NONE && span_end(run, walk->open) <= walk->at) walk->open = run->parent[walk->open];

    if (walk->next < walk->track->end) until = MIN(until, run->start[walk->next]);
    if (walk->open != NONE) until = MIN(until, span_end(run, walk->open));

    *own = (OwnTime){walk->at, until, walk->open};
    walk->at = until;
    return true;
}

#endif
