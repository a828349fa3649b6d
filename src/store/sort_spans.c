#include "tracetop/base/parallel.h"
#include "tracetop/base/sort.h"
#include "tracetop/store/index.h"

enum { GATHER_BLOCK = 1 << 12 };

static const char *track_text(const Run *run, const Track *track, int slot) {
    return track->slot[slot] ? run_text(run, track->slot[slot]) : "";
}

static int compare_tracks(const void *context, uint32_t left, uint32_t right) {
    const Run *run = context;
    const Track *a = &run->tracks.at[left], *b = &run->tracks.at[right];
    int order = COMPARE(a->origin, b->origin);
    if (!order) order = COMPARE(a->process_order, b->process_order);
    if (!order && a->slot[TRACK_PID] != b->slot[TRACK_PID])
        order = natural_compare(track_text(run, a, TRACK_PID), track_text(run, b, TRACK_PID));
    if (!order) order = COMPARE(a->kind == TRACK_COUNTER, b->kind == TRACK_COUNTER);
    if (!order) order = COMPARE(a->order, b->order);
    if (!order) order = natural_compare(track_text(run, a, TRACK_TID), track_text(run, b, TRACK_TID));
    return order ? order : COMPARE(a->kind, b->kind);
}

/* A title is the label, after its process where that is needed to tell tracks apart. */
static void title_tracks(Run *run) {
    bool several_processes = false,
         merged = run->tracks.count && run->tracks.at[0].origin != vec_last(&run->tracks).origin;
    for (size_t i = 0; merged && i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        track->slot[TRACK_PROCESS] = intern_format(&run->strings, "%s %s", track_text(run, track, TRACK_SOURCE),
                                                   track_text(run, track, TRACK_PROCESS));
    }
    const Track *first = NULL;
    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (track->first == track->end || track->kind == TRACK_SUMMARY) continue;
        if (!first) first = track;
        several_processes |= track->slot[TRACK_PROCESS] != first->slot[TRACK_PROCESS];
    }
    Map uses = {0};
    for (int pass = 0; pass < 2; pass++) { /* tracks with spans get the plain titles */
        for (size_t i = 0; i < run->tracks.count; i++) {
            Track *track = &run->tracks.at[i];
            if ((track->first == track->end || track->kind == TRACK_SUMMARY) != pass) continue;
            StrId title = track->slot[TRACK_LABEL];
            if (several_processes)
                title = intern_format(&run->strings, "%s/%s", track_text(run, track, TRACK_PROCESS),
                                      track_text(run, track, TRACK_LABEL));
            uint32_t earlier = map_get_or_put(&uses, title, 0);
            map_put(&uses, title, earlier + 1);
            track->slot[TRACK_TITLE] =
                earlier ? intern_format(&run->strings, "%s #%u", run_text(run, title), earlier + 1) : title;
        }
    }
    map_free(&uses);
}

/* Puts the tracks in display order and returns each one's new index. */
static uint32_t *order_tracks(Run *run) {
    size_t count = run->tracks.count;
    uint32_t *order = identity_order(count), *new_index = xmalloc(count, sizeof *new_index);
    sort_indexes(order, count, compare_tracks, run);
    Track *before = xmemdup(run->tracks.at, count, sizeof *before);
    for (uint32_t i = 0; i < count; i++) {
        run->tracks.at[i] = before[order[i]];
        new_index[order[i]] = i;
    }
    free(before);
    free(order);
    return new_index;
}

/* Spans are numbered in this order, so that a span's caller always precedes it. */
typedef enum { TIER_HOST, TIER_HELPER, TIER_DEVICE, TIER_SUMMARY, TIERS } Tier;

static Tier tier_of(const Track *track) {
    if (track->kind == TRACK_SUMMARY) return TIER_SUMMARY;
    if (track->kind == TRACK_STREAM) return TIER_DEVICE;
    return track->is_helper ? TIER_HELPER : TIER_HOST;
}

/* On entry a track's `end` is its span count. */
static void allot_ranges(Run *run) {
    uint32_t next = 0;

    for (Tier tier = TIER_HOST; tier < TIERS; tier++) {
        if (tier == TIER_HELPER) run->launches.first_helper = next;
        if (tier == TIER_DEVICE) run->launches.first_work = next;
        if (tier == TIER_SUMMARY) run->span_count = next;

        for (uint32_t i = 0; i < run->tracks.count; i++) {
            Track *track = &run->tracks.at[i];
            if (tier_of(track) != tier) continue;

            track->first = next;
            next += track->end;
            track->end = next;
            if (track->first < track->end) vec_push(&run->span_tracks, i);
        }
    }
}

typedef struct {
    Run *run;
    uint32_t *order;  /* the old index of each new one */
    uint32_t *blocks; /* of the new order, by where they start in the old */
    size_t block_count;
    const uint32_t *stated_depth; /* by old index; may be NULL */
    const void *from;
    void *to;
    size_t width;
} Shuffle;

static int longer_first(const void *context, uint32_t a, uint32_t b) {
    const Ticks *duration = context;
    return COMPARE(duration[b], duration[a]);
}

/* Nothing nests on a stream, and there an empty span belongs before the work that starts on the same tick. */
static int empty_then_longer_first(const void *context, uint32_t a, uint32_t b) {
    const Ticks *duration = context;
    return !duration[a] != !duration[b] ? COMPARE(duration[a] != 0, duration[b] != 0) : longer_first(context, a, b);
}

static void sort_track(void *context, size_t index) {
    const Shuffle *shuffle = context;
    const Run *run = shuffle->run;
    const Track *track = &run->tracks.at[run->span_tracks.at[index]];

    IndexOrder tie = track->kind == TRACK_STREAM ? empty_then_longer_first : longer_first;
    if (shuffle->stated_depth && shuffle->stated_depth[shuffle->order[track->first]] != NONE) tie = NULL;

    sort_by_key(run->start + track->first, shuffle->order + track->first, track->end - track->first, tie,
                run->duration);
}

/* Tracks are interleaved in the file. Taking their blocks in turn reads each old cache line from memory only once. */
static void order_blocks(Shuffle *shuffle) {
    size_t count = shuffle->block_count = ((size_t)shuffle->run->drawn_count + GATHER_BLOCK - 1) / GATHER_BLOCK;
    int64_t *sources = xmalloc(count, sizeof *sources);
    for (size_t block = 0; block < count; block++) sources[block] = shuffle->order[block * GATHER_BLOCK];
    shuffle->blocks = identity_order(count);
    sort_by_key(sources, shuffle->blocks, count, NULL, NULL);
    free(sources);
}

static void gather_block(void *context, size_t turn) {
    const Shuffle *shuffle = context;
    const uint32_t *order = shuffle->order;
    const void *from = shuffle->from;
    void *to = shuffle->to;
    size_t i = (size_t)shuffle->blocks[turn] * GATHER_BLOCK, end = MIN(i + GATHER_BLOCK, shuffle->run->drawn_count);
    if (shuffle->width == 8) {
        for (; i < end; i++) memcpy((char *)to + i * 8, (const char *)from + (size_t)order[i] * 8, 8);
    } else if (shuffle->width == 4) {
        for (; i < end; i++) ((uint32_t *)to)[i] = ((const uint32_t *)from)[order[i]];
    } else {
        for (; i < end; i++) ((uint8_t *)to)[i] = ((const uint8_t *)from)[order[i]];
    }
}

/* Returns `values` in the new order, written into *spare, which becomes the old array. Reusing arrays saves both
 * memory and page faults. */
static void *gathered(Shuffle *shuffle, void *values, size_t width, void **spare) {
    shuffle->from = values;
    shuffle->to = *spare;
    shuffle->width = width;
    parallel_for_items(shuffle->run->drawn_count, shuffle->block_count, gather_block, shuffle);
    *spare = values;
    return shuffle->to;
}

static void sort_spans(Builder *builder, const uint32_t *new_track) {
    Run *run = builder->run;
    uint32_t count = run->drawn_count, *next = xmalloc(run->tracks.count, sizeof *next);
    Shuffle shuffle = {.run = run,
                       .order = xmalloc(count, sizeof *shuffle.order),
                       .stated_depth = run_column_values(run, DEPTH_COLUMN)};
    for (size_t i = 0; i < run->tracks.count; i++) next[i] = run->tracks.at[new_track[i]].first;
    for (uint32_t span = 0; span < count; span++) shuffle.order[next[builder->track[span]]++] = span;
    free(next);
    order_blocks(&shuffle);

    void *wide = xmalloc(count, 8), *narrow = builder->track;
    builder->track = NULL;
    builder->capacity = 0;
    run->start = gathered(&shuffle, run->start, 8, &wide);
    parallel_for_items(count, run->span_tracks.count, sort_track, &shuffle);
    run->duration = gathered(&shuffle, run->duration, 8, &wide);
    run->offset = gathered(&shuffle, run->offset, 8, &wide);
    run->site = gathered(&shuffle, run->site, 4, &narrow);
    for (size_t i = 0; i < run->columns.count; i++) {
        Column *column = run->columns.at[i];
        size_t width = column_width(column);
        column->bytes.at = gathered(&shuffle, column_values(column, count), width, width == 8 ? &wide : &narrow);
        column->bytes.capacity = column->bytes.count = count * width;
    }
    void *bytes = xmalloc(count, 1);
    run->flags = gathered(&shuffle, run->flags, 1, &bytes);
    free(bytes);
    free(shuffle.order);
    free(shuffle.blocks);
    run->self = wide;
    run->parent = narrow;
}

static int compare_marks(const void *left, const void *right) {
    const Mark *a = left, *b = right;
    if (a->track != b->track) return COMPARE(a->track, b->track);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static void sort_marks(Run *run, const uint32_t *new_track) {
    for (size_t i = 0; i < run->flow_points.count; i++)
        run->flow_points.at[i].track = new_track[run->flow_points.at[i].track];
    for (size_t i = 0; i < run->marks.count; i++) run->marks.at[i].track = new_track[run->marks.at[i].track];
    if (run->marks.count) qsort(run->marks.at, run->marks.count, sizeof *run->marks.at, compare_marks);
    for (uint32_t i = 0; i < run->marks.count; i++) {
        Track *track = &run->tracks.at[run->marks.at[i].track];
        if (!track->end_mark) track->first_mark = i;
        track->end_mark = i + 1;
    }
}

static void move_origin(Run *run) {
    Ticks origin = INT64_MAX, last = INT64_MIN;
    for (size_t i = 0; i < run->span_tracks.count; i++) {
        uint32_t first = run->tracks.at[run->span_tracks.at[i]].first;
        if (first < run->span_count) origin = MIN(origin, run->start[first]);
    }
    for (size_t i = 0; !run->span_count && i < run->marks.count; i++) {
        origin = MIN(origin, run->marks.at[i].time);
        last = MAX(last, run->marks.at[i].time);
    }
    run->origin = origin = origin == INT64_MAX ? 0 : origin;
    for (uint32_t span = 0; span < run->span_count; span++) {
        last = MAX(last, span_end(run, span));
        run->start[span] -= origin;
    }
    for (uint32_t span = run->span_count; span < run->drawn_count; span++) run->start[span] -= origin;
    for (size_t i = 0; i < run->marks.count; i++) run->marks.at[i].time -= origin;
    for (size_t i = 0; i < run->flow_points.count; i++) run->flow_points.at[i].time -= origin;
    run->extent = MAX(last, origin) - origin;
    run->wall = run->span_count ? run->extent : 0;
}

void run_find_extent(Run *run) {
    run->extent = 0;
    for (uint32_t span = 0; span < run->span_count; span++) run->extent = MAX(run->extent, span_end(run, span));
    run->wall = run->extent;
}

void builder_sort(Builder *builder) {
    Run *run = builder->run;
    assert(!builder_is_sorted(builder));

    run->drawn_count = run->span_count;
    for (uint32_t span = 0; span < run->drawn_count; span++) builder_track_of(builder, span)->end++;
    uint32_t *new_track = order_tracks(run);
    allot_ranges(run);
    title_tracks(run);
    sort_spans(builder, new_track);
    sort_marks(run, new_track);
    free(new_track);
    move_origin(run);
    if (builder->stated_wall) run->wall = builder->stated_wall;
    map_free(&builder->site_index);
}
