#include "links.h"

static uint32_t first_launched(const Run *run, uint32_t call) {
    EdgeList edges = edges_from(&run->edges, call);
    uint32_t first = NONE;

    for (size_t i = 0; i < edges.count; i++) {
        Edge edge = edge_at(edges, i);
        if (edge.kind == EDGE_LAUNCH && (first == NONE || run->start[edge.to] < run->start[first])) first = edge.to;
    }
    return first;
}

/* For device work its launch call, and for a host span the first work launched inside it. */
static uint32_t launch_partner(const Run *run, uint32_t span) {
    if (!run_has_launches(run)) return NONE;
    if (span_is_work(run, span)) return work_launch(run, span);

    uint32_t end = MIN(span_track(run, span)->end, run->span_count);
    for (uint32_t inner = span; inner < end && run->start[inner] <= span_end(run, span); inner++) {
        uint32_t work = first_launched(run, inner);
        if (work != NONE) return work;
    }
    return NONE;
}

static void add_link(IndexList *links, Map *seen, uint32_t span) {
    if (span != NONE && map_number(seen, span) == links->count) vec_push(links, span);
}

IndexList links_of(const Run *run, uint32_t span) {
    IndexList links = {0};
    Map seen = {0};

    add_link(&links, &seen, launch_partner(run, span));

    EdgeList leaving = edges_from(&run->edges, span);
    for (size_t i = 0; i < leaving.count; i++)
        if (edge_at(leaving, i).kind == EDGE_FLOW) add_link(&links, &seen, edge_at(leaving, i).to);

    EdgeList arriving = edges_to(&run->edges, span);
    for (size_t i = 0; i < arriving.count; i++)
        if (edge_at(arriving, i).kind == EDGE_FLOW) add_link(&links, &seen, edge_at(arriving, i).from);

    map_free(&seen);
    return links;
}
