/* Links between spans other than nesting, to be followed either way. */
#ifndef TRACETOP_STORE_EDGES_H
#define TRACETOP_STORE_EDGES_H

#include "tracetop/base/alloc.h"

typedef enum {
    EDGE_FLOW,   /* the trace says that one leads to the other */
    EDGE_LAUNCH, /* from a call to device work that it started */
    EDGE_HELP,   /* from a waiting call to an outermost span of the thread that works for it */
} EdgeKind;

typedef struct {
    uint32_t from, to;
    EdgeKind kind;
} Edge;

/* A zeroed Edges is empty. */
typedef struct {
    VEC(Edge) all;             /* in the order in which they were found */
    uint32_t *by_from, *by_to; /* indexes in `all`; NULL until edges_index */
} Edges;

static inline void edges_add(Edges *edges, uint32_t from, uint32_t to, EdgeKind kind) {
    vec_push(&edges->all, (Edge){from, to, kind});
}

/* Once all are added. */
void edges_index(Edges *edges);
void edges_free(Edges *edges);

/* Some of the edges, in the order of `all`. */
typedef struct {
    const Edge *all;
    const uint32_t *indexes;
    size_t count;
} EdgeList;

static inline Edge edge_at(EdgeList list, size_t place) { return list.all[list.indexes[place]]; }

/* Each takes logarithmic time. */
EdgeList edges_from(const Edges *edges, uint32_t span);
EdgeList edges_to(const Edges *edges, uint32_t span);

#endif
