/* A graph while its edges are being found. The finders take and give times on the clock of their track. */
#ifndef TRACETOP_ANALYSIS_PATH_DRAFT_H
#define TRACETOP_ANALYSIS_PATH_DRAFT_H

#include "graph.h"

typedef struct {
    Ticks time;
    uint32_t track;
    bool ends_wait;
} Cut;

typedef struct {
    uint32_t from, to;
    InputKind kind;
} Dependency;

typedef struct {
    const Run *run;
    Graph *graph;
    VEC(Cut) cuts;
    VEC(Dependency) dependencies;
    Bits threads;     /* by track: those that take part */
    uint32_t *driver; /* by track: the thread that a helper works for; otherwise itself */
} GraphDraft;

/* A node of a thread. It is numbered anew by graph_seal, which also makes those of one time one. */
uint32_t draft_cut(GraphDraft *draft, uint32_t track, Ticks time);

/* The cut at the end of a stretch in which a thread may have waited. Up to any other cut it was busy, so that its own
 * time is the input that came last. */
uint32_t draft_wait(GraphDraft *draft, uint32_t track, Ticks from, Ticks to);

/* A node at a time of the graph's clock. */
uint32_t draft_node(GraphDraft *draft, Ticks time);
Ticks draft_time(const GraphDraft *draft, uint32_t node);

/* Does nothing if `to` comes before `from`. */
void draft_depend(GraphDraft *draft, uint32_t from, uint32_t to, InputKind kind);

/* Moves a joining node to after `from`. */
void draft_join(GraphDraft *draft, uint32_t from, uint32_t to);

/* Makes `to` wait for work, unless that did not end in time. */
void draft_await(GraphDraft *draft, uint32_t work, uint32_t to, InputKind kind);

/* The finders, in the order in which they run. */
void choose_threads(GraphDraft *draft);
void link_helpers(GraphDraft *draft);
void link_flows(GraphDraft *draft);
void link_streams(GraphDraft *draft);
void link_syncs(GraphDraft *draft);
void link_steps(GraphDraft *draft);
void link_recordings(GraphDraft *draft);

/* Frees the draft's own memory. */
void graph_seal(GraphDraft *draft);

#endif
