#include "tracetop/store/edges.h"
#include "tracetop/base/sort.h"

#include <assert.h>

typedef enum { END_FROM, END_TO } End;

static uint32_t span_at(const Edges *edges, uint32_t edge, End end) {
    return end == END_FROM ? edges->all.at[edge].from : edges->all.at[edge].to;
}

static uint32_t *sorted_by(const Edges *edges, End end) {
    uint32_t *order = identity_order(edges->all.count);
    int64_t *spans = xmalloc(edges->all.count, sizeof *spans);

    for (uint32_t edge = 0; edge < edges->all.count; edge++) spans[edge] = span_at(edges, edge, end);
    sort_by_key(spans, order, edges->all.count, NULL, NULL);
    free(spans);
    return order;
}

void edges_index(Edges *edges) {
    assert(!edges->by_from);
    edges->by_from = sorted_by(edges, END_FROM);
    edges->by_to = sorted_by(edges, END_TO);
}

void edges_free(Edges *edges) {
    vec_free(&edges->all);
    free(edges->by_from);
    free(edges->by_to);
}

/* The first place in `order` whose span is at least `span`. */
static size_t first_place(const Edges *edges, const uint32_t *order, End end, uint64_t span) {
    size_t low = 0, high = edges->all.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (span_at(edges, order[middle], end) < span) low = middle + 1;
        else high = middle;
    }
    return low;
}

static EdgeList edges_at(const Edges *edges, const uint32_t *order, End end, uint32_t span) {
    assert(order);

    size_t first = first_place(edges, order, end, span);
    size_t limit = first_place(edges, order, end, (uint64_t)span + 1);
    return (EdgeList){edges->all.at, order + first, limit - first};
}

EdgeList edges_from(const Edges *edges, uint32_t span) { return edges_at(edges, edges->by_from, END_FROM, span); }

EdgeList edges_to(const Edges *edges, uint32_t span) { return edges_at(edges, edges->by_to, END_TO, span); }
