#include "links.h"

/* Links are drawn on every frame, so the search for them is bounded. */
enum { DRAWN_LINKS = 8, DRAWN_INNER_SPANS = 256 };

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
static uint32_t launch_partner(const Run *run, uint32_t span, uint32_t most_inner) {
    if (!run_has_launches(run)) return NONE;
    if (span_is_work(run, span)) return work_launch(run, span);

    uint32_t end = MIN(span_track(run, span)->end, run->span_count);
    if (end - span > most_inner) end = span + most_inner;

    for (uint32_t inner = span; inner < end && run->start[inner] <= span_end(run, span); inner++) {
        uint32_t work = first_launched(run, inner);
        if (work != NONE) return work;
    }
    return NONE;
}

/* For a call that blocks, the work of its recording that ended last while it did: an inference. */
static uint32_t awaited_work(const Run *run, uint32_t span) {
    if (!run_has_work(run) || !span_is_blocked_call(run, span)) return NONE;

    uint32_t origin = span_track(run, span)->origin, last = NONE;
    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->kind != TRACK_STREAM || track->origin != origin) continue;

        uint32_t work = track_span_before(run, track, span_end(run, span));
        if (work == NONE || span_end(run, work) <= run->start[span] || span_end(run, work) > span_end(run, span))
            continue;
        if (last == NONE || span_end(run, work) > span_end(run, last)) last = work;
    }
    return last;
}

static void add_link(IndexList *links, Map *seen, uint32_t span) {
    if (span != NONE && map_number(seen, span) == links->count) vec_push(links, span);
}

static IndexList find_links(const Run *run, uint32_t span, uint32_t most_inner, size_t most_flows) {
    IndexList links = {0};
    Map seen = {0};

    add_link(&links, &seen, launch_partner(run, span, most_inner));

    EdgeList leaving = edges_from(&run->edges, span);
    for (size_t i = 0; i < MIN(leaving.count, most_flows); i++)
        if (edge_at(leaving, i).kind == EDGE_FLOW) add_link(&links, &seen, edge_at(leaving, i).to);

    EdgeList arriving = edges_to(&run->edges, span);
    for (size_t i = 0; i < MIN(arriving.count, most_flows); i++)
        if (edge_at(arriving, i).kind == EDGE_FLOW) add_link(&links, &seen, edge_at(arriving, i).from);

    add_link(&links, &seen, awaited_work(run, span));

    map_free(&seen);
    return links;
}

IndexList links_of(const Run *run, uint32_t span) { return find_links(run, span, NONE, SIZE_MAX); }

void links_draw(const TrackView *view, const Viewport *viewport, Grid *grid) {
    if (view->span == NONE) return;

    /* A step or a frame holds many launches, and a line to the first would mislead. */
    Role role = span_role(view->run, view->span);
    uint32_t most_inner = role == ROLE_OPERATOR || role == ROLE_CALL ? DRAWN_INNER_SPANS : 1;

    IndexList links = find_links(view->run, view->span, most_inner, DRAWN_LINKS);
    track_view_draw_links(view, viewport, grid, &links);
    vec_free(&links);
}
