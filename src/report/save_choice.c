/* What a saved trace holds, and in which order. */
#include "saver.h"
#include "tracetop/base/sort.h"
#include "tracetop/store/index.h"

/* Work inside a range may have been launched before it. The calls that lead to it are saved too, as far as the filter
 * lets them, so that it keeps its operator. */
static void choose_launching_calls(Saver *saver) {
    const Selection *selection = saver->selection;
    const Run *run = saver->run;
    Bits climbed = bits_new(run->span_count, false);

    FOR_BITS_IN (work, &selection->spans, run->launches.first_work, run->span_count) {
        for (uint32_t span = span_above(run, work); span != NONE; span = span_above(run, span)) {
            if (bits_has(&climbed, span)) break;

            bits_add(&climbed, span);
            if (bits_has(&selection->unranged, span)) bits_add(&saver->spans, span);
        }
    }
    bits_free(&climbed);
}

static void choose_spans(Saver *saver) {
    const Selection *selection = saver->selection;
    saver->spans = bits_new(saver->run->drawn_count, selection_is_whole(selection));

    FOR_BITS (span, &selection->spans) bits_add(&saver->spans, span);
    if (selection->ranged && run_has_launches(saver->run)) choose_launching_calls(saver);
}

/* Counts only the ancestors that are saved too. */
static void find_depths(Saver *saver) {
    const Run *run = saver->run;
    saver->depth = xcalloc(run->drawn_count, sizeof *saver->depth);

    for (uint32_t span = 0; span < run->drawn_count; span++) {
        uint32_t parent = run->parent[span];
        if (parent == NONE) continue;

        saver->depth[span] = saver->depth[parent];
        if (bits_has(&saver->spans, parent)) saver->depth[span]++;
    }
}

static void add_item(Saver *saver, ItemKind kind, uint32_t index, uint32_t track, int64_t position) {
    Items *items = &saver->items;

    bits_add(&saver->tracks, track);
    vec_push(&items->order, (uint32_t)items->indexes.count);
    vec_push(&items->positions, position);
    vec_push(&items->indexes, index);
    vec_push(&items->kinds, (uint8_t)kind);
}

/* A text log's spans go before all else, and parents first, to nest again. */
static int64_t span_position(const Saver *saver, const Track *track, uint32_t span) {
    if (saver->events) return record_position(track->part, saver->run->offset[span]);
    return -(int64_t)(saver->run->drawn_count - span);
}

static void list_spans(Saver *saver) {
    const Run *run = saver->run;

    for (uint32_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];

        for (uint32_t span = track->first; span < track->end; span++)
            if (bits_has(&saver->spans, span)) add_item(saver, ITEM_SPAN, span, i, span_position(saver, track, span));
    }
}

static bool keeps_mark(const Saver *saver, const Mark *mark) {
    const Selection *selection = saver->selection;

    if (mark->offset == NO_OFFSET || mark->time < selection->from || mark->time >= selection->to) return false;
    return !selection->filtered || bits_has(&saver->tracks, mark->track);
}

/* The places in their files of the allocations that were granted, to their indexes. */
static Map allocation_positions(const Run *run) {
    Map positions = {0};

    for (size_t i = 0; i < run->allocations.count; i++) {
        const Allocation *allocation = &run->allocations.at[i];
        int64_t position = record_position(run->tracks.at[allocation->track].part, allocation->offset);
        if (!allocation->failed) map_put(&positions, (uint64_t)position, (uint32_t)i);
    }
    return positions;
}

static void list_marks(Saver *saver) {
    const Run *run = saver->run;

    /* Some threads' allocations would add up to a wrong peak, and be blamed on whichever spans are left. */
    Map left_out = {0};
    if (saver->selection->filtered) left_out = allocation_positions(run);

    for (uint32_t i = 0; i < run->marks.count; i++) {
        const Mark *mark = &run->marks.at[i];
        if (!keeps_mark(saver, mark)) continue;

        int64_t position = record_position(run->tracks.at[mark->track].part, mark->offset);
        if (map_get(&left_out, (uint64_t)position) == NONE) add_item(saver, ITEM_MARK, i, mark->track, position);
    }
    map_free(&left_out);
}

/* An arrow's end goes with the span that it lies on. */
static bool keeps_flow_point(const Saver *saver, const FlowPoint *point) {
    if (selection_is_whole(saver->selection)) return true;

    uint32_t span = span_of_flow_point(saver->run, point);
    return span != NONE && bits_has(&saver->spans, span);
}

static void list_flow_points(Saver *saver) {
    const Run *run = saver->run;

    for (uint32_t i = 0; i < run->flow_points.count; i++) {
        const FlowPoint *point = &run->flow_points.at[i];
        if (!keeps_flow_point(saver, point)) continue;

        add_item(saver, ITEM_FLOW, i, point->track, record_position(run->tracks.at[point->track].part, point->offset));
    }
}

void saver_choose(Saver *saver) {
    Items *items = &saver->items;

    choose_spans(saver);
    if (saver->run->states_nesting) find_depths(saver);
    if (saver->run->prediction) saver->allocations = allocation_positions(saver->run);

    list_spans(saver);
    list_marks(saver);
    list_flow_points(saver);

    /* The order of the files is the fast way to read them. */
    sort_by_key(items->positions.at, items->order.at, items->order.count, NULL, NULL);
}

void saver_free(Saver *saver) {
    vec_free(&saver->items.kinds);
    vec_free(&saver->items.indexes);
    vec_free(&saver->items.order);
    vec_free(&saver->items.positions);

    map_free(&saver->allocations);
    bits_free(&saver->tracks);
    bits_free(&saver->spans);
    vec_free(&saver->argument_keys);
    free(saver->depth);
}
