/* Puts a run's spans and marks in order, and moves its time zero. */
#include "tracetop/base/parallel.h"
#include "tracetop/base/sort.h"
#include "tracetop/store/index.h"
#include "track_order.h"

enum { GATHER_BLOCK = 1 << 12 };

/* The widths of a span's values. */
enum { BYTE = sizeof(uint8_t), NARROW = sizeof(uint32_t), WIDE = sizeof(uint64_t) };

typedef struct {
    Run *run;
    uint32_t *order;  /* the old index of each new one */
    uint32_t *blocks; /* of the new order, by where they start in the old */
    size_t block_count;
    size_t thread_load;           /* an even share of the spans */
    const uint32_t *stated_depth; /* by old index; may be NULL */
} Shuffle;

/* One array on its way into the new order. */
typedef struct {
    const Shuffle *shuffle;
    const void *from;
    void *to;
    size_t width;
} Gather;

static int longer_first(const void *context, uint32_t a, uint32_t b) {
    const Ticks *duration = context;
    return COMPARE(duration[b], duration[a]);
}

/* Nothing nests on a stream, and there an empty span belongs before the work that starts on the same tick. */
static int empty_then_longer_first(const void *context, uint32_t a, uint32_t b) {
    const Ticks *duration = context;
    bool a_takes_time = duration[a] != 0;
    bool b_takes_time = duration[b] != 0;

    if (a_takes_time != b_takes_time) return COMPARE(a_takes_time, b_takes_time);
    return longer_first(context, a, b);
}

/* The order of spans that start together; NULL to keep the file's. */
static IndexOrder tie_order(const Shuffle *shuffle, const Track *track) {
    uint32_t first = shuffle->order[track->first];

    if (shuffle->stated_depth && shuffle->stated_depth[first] != NONE) return NULL;
    if (track->kind == TRACK_STREAM) return empty_then_longer_first;
    return longer_first;
}

/* The starts are already grouped by track, and the durations still in the old order. */
static void sort_track(const Shuffle *shuffle, const Track *track) {
    const Run *run = shuffle->run;

    sort_by_key_on_threads(run->start + track->first, shuffle->order + track->first, track->end - track->first,
                           tie_order(shuffle, track), run->duration);
}

static bool is_long(const Shuffle *shuffle, const Track *track) {
    return track->end - track->first > shuffle->thread_load;
}

static void sort_short_track(void *context, size_t index) {
    const Shuffle *shuffle = context;
    const Track *track = &shuffle->run->tracks.at[shuffle->run->span_tracks.at[index]];

    if (!is_long(shuffle, track)) sort_track(shuffle, track);
}

/* A track that is too long for one thread has them all. */
static void sort_tracks(Shuffle *shuffle) {
    const Run *run = shuffle->run;
    shuffle->thread_load = run->drawn_count / parallel_share();

    for (size_t i = 0; i < run->tracks.count; i++)
        if (is_long(shuffle, &run->tracks.at[i])) sort_track(shuffle, &run->tracks.at[i]);
    parallel_for_items(run->drawn_count, run->span_tracks.count, sort_short_track, shuffle);
}

/* Returns the old index of each span, with every track's spans in its range. */
static uint32_t *group_by_track(const Builder *builder, const uint32_t *new_track) {
    const Run *run = builder->run;
    uint32_t count = run->drawn_count;

    uint32_t *next = xmalloc(run->tracks.count, sizeof *next);
    for (size_t i = 0; i < run->tracks.count; i++) next[i] = run->tracks.at[new_track[i]].first;

    uint32_t *order = xmalloc(count, sizeof *order);
    for (uint32_t span = 0; span < count; span++) {
        uint32_t track = builder->track[span];
        uint32_t place = next[track];
        order[place] = span;
        next[track] = place + 1;
    }

    free(next);
    return order;
}

/* Tracks are interleaved in the file. Taking their blocks in turn reads each old cache line from memory only once. */
static void order_blocks(Shuffle *shuffle) {
    size_t count = ((size_t)shuffle->run->drawn_count + GATHER_BLOCK - 1) / GATHER_BLOCK;
    int64_t *sources = xmalloc(count, sizeof *sources);
    for (size_t block = 0; block < count; block++) sources[block] = shuffle->order[block * GATHER_BLOCK];

    shuffle->block_count = count;
    shuffle->blocks = identity_order(count);
    sort_by_key(sources, shuffle->blocks, count, NULL, NULL);
    free(sources);
}

static inline void gather_values(const Gather *gather, size_t first, size_t end, size_t width) {
    const uint32_t *order = gather->shuffle->order;
    const char *from = gather->from;
    char *to = gather->to;

    for (size_t i = first; i < end; i++) memcpy(to + i * width, from + order[i] * width, width);
}

static void gather_block(void *context, size_t turn) {
    const Gather *gather = context;
    const Shuffle *shuffle = gather->shuffle;
    size_t first = (size_t)shuffle->blocks[turn] * GATHER_BLOCK;
    size_t end = MIN(first + GATHER_BLOCK, shuffle->run->drawn_count);

    /* With a constant width, each copy is one move. */
    switch (gather->width) {
    case WIDE: gather_values(gather, first, end, WIDE); break;
    case NARROW: gather_values(gather, first, end, NARROW); break;
    default: gather_values(gather, first, end, BYTE); break;
    }
}

/* Returns `values` in the new order, written into *spare, which becomes the old array. Reusing arrays saves both
 * memory and page faults. */
static void *gathered(const Shuffle *shuffle, void *values, size_t width, void **spare) {
    Gather gather = {.shuffle = shuffle, .from = values, .to = *spare, .width = width};

    parallel_for_items(shuffle->run->drawn_count, shuffle->block_count, gather_block, &gather);
    *spare = values;
    return gather.to;
}

static void gather_columns(const Shuffle *shuffle, void **wide, void **narrow) {
    Run *run = shuffle->run;

    for (size_t i = 0; i < run->columns.count; i++) {
        Column *column = run->columns.at[i];
        size_t width = column_width(column);
        void *values = column_values(column, run->drawn_count);
        void **spare = width == WIDE ? wide : narrow;

        column->bytes.at = gathered(shuffle, values, width, spare);
        column->bytes.count = run->drawn_count * width;
        column->bytes.capacity = column->bytes.count;
    }
}

static void gather_flags(const Shuffle *shuffle) {
    Run *run = shuffle->run;
    void *spare = xmalloc(run->drawn_count, BYTE);

    run->flags = gathered(shuffle, run->flags, BYTE, &spare);
    free(spare);
}

static void sort_spans(Builder *builder, const uint32_t *new_track) {
    Run *run = builder->run;
    Shuffle shuffle = {.run = run};
    shuffle.stated_depth = run_column_values(run, DEPTH_COLUMN);
    shuffle.order = group_by_track(builder, new_track);
    order_blocks(&shuffle);

    void *wide = xmalloc(run->drawn_count, WIDE);
    void *narrow = builder->track;
    builder->track = NULL;
    builder->capacity = 0;

    run->start = gathered(&shuffle, run->start, WIDE, &wide);
    sort_tracks(&shuffle);

    run->duration = gathered(&shuffle, run->duration, WIDE, &wide);
    run->offset = gathered(&shuffle, run->offset, WIDE, &wide);
    run->site = gathered(&shuffle, run->site, NARROW, &narrow);
    gather_columns(&shuffle, &wide, &narrow);
    gather_flags(&shuffle);

    /* The spare arrays are left for nesting and measuring to fill. */
    run->self = wide;
    run->parent = narrow;
    free(shuffle.order);
    free(shuffle.blocks);
}

static void renumber_tracks(Run *run, const uint32_t *new_track) {
    for (size_t i = 0; i < run->flow_points.count; i++) {
        FlowPoint *point = &run->flow_points.at[i];
        point->track = new_track[point->track];
    }

    for (size_t i = 0; i < run->marks.count; i++) {
        Mark *mark = &run->marks.at[i];
        mark->track = new_track[mark->track];
    }

    for (size_t i = 0; i < run->allocations.count; i++) {
        Allocation *allocation = &run->allocations.at[i];
        allocation->track = new_track[allocation->track];
    }
}

static int compare_marks(const void *left, const void *right) {
    const Mark *a = left, *b = right;

    if (a->track != b->track) return COMPARE(a->track, b->track);
    if (a->time != b->time) return COMPARE(a->time, b->time);
    return COMPARE(a->offset, b->offset);
}

static void sort_marks(Run *run) {
    if (!run->marks.count) return;
    qsort(run->marks.at, run->marks.count, sizeof *run->marks.at, compare_marks);

    for (uint32_t i = 0; i < run->marks.count; i++) {
        Track *track = &run->tracks.at[run->marks.at[i].track];
        if (!track->end_mark) track->first_mark = i;
        track->end_mark = i + 1;
    }
}

/* The first start of a span or, in a run with none, the first mark. */
static Ticks first_time(const Run *run) {
    Ticks first = INT64_MAX;

    if (run->span_count) {
        for (size_t i = 0; i < run->span_tracks.count; i++) {
            const Track *track = &run->tracks.at[run->span_tracks.at[i]];
            if (track->kind != TRACK_SUMMARY) first = MIN(first, run->start[track->first]);
        }
    } else {
        for (size_t i = 0; i < run->marks.count; i++) first = MIN(first, run->marks.at[i].time);
    }
    return first == INT64_MAX ? 0 : first;
}

static Ticks last_mark_time(const Run *run) {
    Ticks last = 0;

    for (size_t i = 0; i < run->marks.count; i++) last = MAX(last, run->marks.at[i].time);
    return last;
}

/* Finds the extent in the same pass over the spans. */
static void move_origin(Run *run) {
    Ticks origin = first_time(run);
    Ticks last_end = 0;

    for (uint32_t span = 0; span < run->span_count; span++) {
        run->start[span] -= origin;
        last_end = MAX(last_end, span_end(run, span));
    }
    for (uint32_t span = run->span_count; span < run->drawn_count; span++) run->start[span] -= origin;
    for (size_t i = 0; i < run->marks.count; i++) run->marks.at[i].time -= origin;
    for (size_t i = 0; i < run->allocations.count; i++) run->allocations.at[i].time -= origin;
    for (size_t i = 0; i < run->flow_points.count; i++) run->flow_points.at[i].time -= origin;

    run->origin = origin;
    run->extent = run->span_count ? last_end : last_mark_time(run);
    run->wall = last_end;
}

void run_find_extent(Run *run) {
    run->extent = 0;
    for (uint32_t span = 0; span < run->span_count; span++) run->extent = MAX(run->extent, span_end(run, span));
    run->wall = run->extent;
}

void builder_sort(Builder *builder) {
    Run *run = builder->run;
    assert(!builder_is_sorted(builder));

    uint32_t *new_track = arrange_tracks(builder);
    sort_spans(builder, new_track);
    renumber_tracks(run, new_track);
    free(new_track);
    sort_marks(run);
    run_sort_allocations(run);

    move_origin(run);
    if (builder->stated_wall) run->wall = builder->stated_wall;
    map_free(&builder->site_index);
}
