/* Which launch does a zone belong to? Its key says, unless launches share one: then their times do. */
#include "tenstorrent.h"
#include "tracetop/base/sort.h"

/* Cores start a launch within a few hundred cycles of each other. */
enum { START_SKEW = 400 };

typedef struct {
    Run *run;
    DeviceLog *log;
    uint32_t *launch_of;  /* by span */
    uint32_t *track_of;   /* by span */
    uint32_t *last_seen;  /* by track: the last launch with an anchor on it; NONE between uses */
    uint32_t *anchors_on; /* by track; 0 between uses */
    Bits done;            /* the spans whose launch is known */
} Splitter;

/* The spans that share a key. */
typedef struct {
    LaunchKey key;
    const uint32_t *spans; /* by start */
    size_t count;
    uint32_t first_launch;
} Batch;

static StrId core_of(const Splitter *splitter, uint32_t span) {
    return splitter->run->tracks.at[splitter->track_of[span]].slot[TRACK_PROCESS];
}

static uint32_t new_launch(Splitter *splitter, const Batch *batch) {
    Launch launch = {
        .key = batch->key, .span = NONE, .firmware = EMPTY_ENVELOPE, .kernel = EMPTY_ENVELOPE, .all = EMPTY_ENVELOPE};

    vec_push(&splitter->log->launches, launch);
    return (uint32_t)splitter->log->launches.count - 1;
}

static void forget_launches(Splitter *splitter, const Batch *batch) {
    splitter->log->launches.count = batch->first_launch;
}

/* A launch ends when a RISC starts over or, without ids, when all its RISCs are done. False if a RISC started over
 * while others were still at work, in which case time cannot tell the launches apart. */
static bool split_by_time(Splitter *splitter, const Batch *batch, const IndexList *anchors) {
    const Run *run = splitter->run;
    bool at_gaps = batch->key.id == 0;
    uint32_t launch = new_launch(splitter, batch);
    Ticks until = 0;
    bool clean = true;

    for (size_t i = 0; i < anchors->count; i++) {
        uint32_t span = anchors->at[i];
        uint32_t track = splitter->track_of[span];
        bool starts_over = splitter->last_seen[track] == launch;
        bool follows_gap = i > 0 && run->start[span] - until > START_SKEW;

        if (starts_over || (at_gaps && follows_gap)) {
            if (run->start[span] < until) clean = false;
            launch = new_launch(splitter, batch);
        }

        splitter->last_seen[track] = launch;
        splitter->launch_of[span] = launch;
        until = MAX(until, span_end(run, span));
    }

    for (size_t i = 0; i < anchors->count; i++) splitter->last_seen[splitter->track_of[anchors->at[i]]] = NONE;
    return clean;
}

static uint32_t *anchor_count(Splitter *splitter, uint32_t span) {
    return &splitter->anchors_on[splitter->track_of[span]];
}

static void reset_anchor_counts(Splitter *splitter, const IndexList *anchors) {
    for (size_t i = 0; i < anchors->count; i++) *anchor_count(splitter, anchors->at[i]) = 0;
}

/* 0 unless every RISC that has anchors has as many. */
static uint32_t anchors_per_risc(Splitter *splitter, const IndexList *anchors) {
    for (size_t i = 0; i < anchors->count; i++) *anchor_count(splitter, anchors->at[i]) += 1;

    uint32_t each = *anchor_count(splitter, anchors->at[0]);
    for (size_t i = 0; i < anchors->count; i++)
        if (*anchor_count(splitter, anchors->at[i]) != each) each = 0;

    reset_anchor_counts(splitter, anchors);
    return each;
}

/* The k-th anchor of each RISC is in launch k, if all have as many. Otherwise the launches stay as they are. */
static void split_by_count(Splitter *splitter, const Batch *batch, const IndexList *anchors) {
    uint32_t each = anchors_per_risc(splitter, anchors);
    if (!each) return;

    forget_launches(splitter, batch);
    for (uint32_t k = 0; k < each; k++) new_launch(splitter, batch);

    for (size_t i = 0; i < anchors->count; i++) {
        uint32_t span = anchors->at[i];
        uint32_t *earlier = anchor_count(splitter, span);

        splitter->launch_of[span] = batch->first_launch + *earlier;
        *earlier += 1;
    }
    reset_anchor_counts(splitter, anchors);
}

static IndexList zones_of_kind(const Run *run, const Batch *batch, ZoneKind kind) {
    IndexList zones = {0};

    for (size_t i = 0; i < batch->count; i++)
        if (span_zone_kind(run, batch->spans[i]) == kind) vec_push(&zones, batch->spans[i]);
    return zones;
}

/* A firmware zone goes with the kernel inside it; one without, with the next kernel on its core or else on any. */
static void follow_kernels(Splitter *splitter, const Batch *batch) {
    const Run *run = splitter->run;
    uint32_t *launch_of = splitter->launch_of;
    uint32_t next = (uint32_t)splitter->log->launches.count - 1;
    Map next_on_core = {0}, kernel_inside = {0};

    for (size_t i = batch->count; i > 0; i--) {
        uint32_t span = batch->spans[i - 1];
        ZoneKind kind = span_zone_kind(run, span);

        if (kind == ZONE_KERNEL) {
            next = launch_of[span];
            map_put(&next_on_core, core_of(splitter, span), span);
            map_put(&kernel_inside, run->parent[span], span);
        } else if (kind == ZONE_FIRMWARE) {
            uint32_t kernel = map_get(&kernel_inside, span);
            if (kernel == NONE) kernel = map_get(&next_on_core, core_of(splitter, span));

            bool meets_kernel = kernel != NONE && run->start[kernel] <= span_end(run, span);
            launch_of[span] = meets_kernel ? launch_of[kernel] : next;
        }
    }

    map_free(&next_on_core);
    map_free(&kernel_inside);
}

/* Without ids, launches on different cores are told apart by their kernels: their firmware zones overlap. */
static bool split_by_kernels(Splitter *splitter, const Batch *batch) {
    IndexList kernels = zones_of_kind(splitter->run, batch, ZONE_KERNEL);
    if (!kernels.count) return false;

    bool clean = split_by_time(splitter, batch, &kernels);
    if (clean) {
        follow_kernels(splitter, batch);
    } else {
        forget_launches(splitter, batch);
        for (size_t i = 0; i < kernels.count; i++) splitter->launch_of[kernels.at[i]] = NONE;
    }

    vec_free(&kernels);
    return clean;
}

static void split_by_outermost_zones(Splitter *splitter, const Batch *batch) {
    IndexList anchors = zones_of_kind(splitter->run, batch, ZONE_FIRMWARE);
    if (!anchors.count) anchors = zones_of_kind(splitter->run, batch, ZONE_KERNEL);
    if (!anchors.count) {
        new_launch(splitter, batch);
        return;
    }

    bool clean = split_by_time(splitter, batch, &anchors);
    if (!clean || batch->key.id != 0) split_by_count(splitter, batch, &anchors);
    vec_free(&anchors);
}

static bool is_placed_in(const Splitter *splitter, const Batch *batch, uint32_t span) {
    return span != NONE && bits_has(&splitter->done, span) && splitter->launch_of[span] >= batch->first_launch;
}

/* Any other zone goes with the zone around it, or else with the latest that has a launch. */
static void place_other_zones(Splitter *splitter, const Batch *batch) {
    uint32_t *launch_of = splitter->launch_of;
    uint32_t latest = batch->first_launch;

    for (size_t i = 0; i < batch->count; i++) {
        uint32_t span = batch->spans[i];
        uint32_t parent = splitter->run->parent[span];

        if (launch_of[span] != NONE) latest = launch_of[span];
        else if (is_placed_in(splitter, batch, parent)) launch_of[span] = launch_of[parent];
        else launch_of[span] = latest;
        bits_add(&splitter->done, span);
    }
}

static void split_key(Splitter *splitter, size_t key, const uint32_t *spans, size_t count) {
    const DeviceLog *log = splitter->log;
    Batch batch = {.spans = spans, .count = count, .first_launch = (uint32_t)log->launches.count};
    memcpy(&batch.key, log->keys.texts.at[key].at, sizeof batch.key);

    bool is_split = false;
    if (batch.key.id == 0) is_split = split_by_kernels(splitter, &batch);
    if (!is_split) split_by_outermost_zones(splitter, &batch);

    place_other_zones(splitter, &batch);
}

/* A counting sort, without the dispatch zones, into `spans` and `starts`. Returns where each key's spans end, for the
 * caller to free. */
static size_t *group_by_key(const Run *run, const uint32_t *key_of, size_t keys, uint32_t *spans, Ticks *starts) {
    size_t *next = xcalloc(keys + 1, sizeof *next);

    for (uint32_t span = 0; span < run->span_count; span++)
        if (span_zone_kind(run, span) != ZONE_DISPATCH) next[key_of[span] + 1]++;
    for (size_t key = 1; key < keys; key++) next[key] += next[key - 1];

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (span_zone_kind(run, span) == ZONE_DISPATCH) continue;

        size_t place = next[key_of[span]];
        spans[place] = span;
        starts[place] = run->start[span];
        next[key_of[span]]++;
    }
    return next;
}

/* Replaces the keys in `column` with launches. */
static void split_keys(Splitter *splitter, uint32_t *column) {
    const Run *run = splitter->run;
    size_t keys = splitter->log->keys.texts.count;
    uint32_t *spans = xmalloc(run->span_count, sizeof *spans);
    Ticks *starts = xmalloc(run->span_count, sizeof *starts);
    size_t *ends = group_by_key(run, column, keys, spans, starts);

    for (uint32_t span = 0; span < run->span_count; span++) column[span] = NONE;
    splitter->launch_of = column;

    size_t from = 0;
    for (size_t key = 0; key < keys; key++) {
        size_t count = ends[key] - from;
        if (!count) continue;

        sort_by_key(starts + from, spans + from, count, NULL, NULL);
        split_key(splitter, key, spans + from, count);
        from = ends[key];
    }

    free(ends);
    free(starts);
    free(spans);
}

static void add_to_launch(Launch *launch, const Run *run, uint32_t span) {
    ZoneKind kind = span_zone_kind(run, span);

    if (launch->span == NONE || run->duration[span] > run->duration[launch->span]) launch->span = span;

    envelope_add(&launch->all, run, span);
    if (kind == ZONE_FIRMWARE) envelope_add(&launch->firmware, run, span);
    if (kind == ZONE_KERNEL) envelope_add(&launch->kernel, run, span);
}

static void measure_launches(Splitter *splitter) {
    const Run *run = splitter->run;
    StrId *last_core = xcalloc(splitter->log->launches.count, sizeof *last_core);

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t index = splitter->launch_of[span];
        if (index == NONE) continue;

        Launch *launch = &splitter->log->launches.at[index];
        add_to_launch(launch, run, span);

        StrId core = core_of(splitter, span);
        if (core != last_core[index]) launch->cores++; /* a core's tracks are adjacent */
        last_core[index] = core;
    }
    free(last_core);
}

static int by_chip_then_time(const void *context, uint32_t left, uint32_t right) {
    const Launch *launches = context;
    const Launch *a = &launches[left], *b = &launches[right];

    if (a->key.chip != b->key.chip) return COMPARE(a->key.chip, b->key.chip);
    return COMPARE(a->all.start, b->all.start);
}

static void sort_launches(Splitter *splitter) {
    size_t count = splitter->log->launches.count;
    Launch *launches = splitter->log->launches.at;
    Launch *unsorted = xmemdup(launches, count, sizeof *unsorted);
    uint32_t *order = identity_order(count);
    uint32_t *new_index = xmalloc(count, sizeof *new_index);

    sort_indexes(order, count, by_chip_then_time, unsorted);
    for (uint32_t i = 0; i < count; i++) {
        launches[i] = unsorted[order[i]];
        new_index[order[i]] = i;
    }

    uint32_t *launch_of = splitter->launch_of;
    for (uint32_t span = 0; span < splitter->run->span_count; span++)
        if (launch_of[span] != NONE) launch_of[span] = new_index[launch_of[span]];

    free(new_index);
    free(order);
    free(unsorted);
}

static void number_launches(DeviceLog *log) {
    Launch *before = NULL;

    for (size_t i = 0; i < log->launches.count; i++) {
        Launch *launch = &log->launches.at[i];

        if (before && before->key.chip == launch->key.chip) {
            launch->number = before->number + 1;
            launch->starts_section = before->key.section != launch->key.section;
            before->is_last = false;
        } else {
            launch->number = 1;
            launch->starts_section = true;
        }
        launch->is_last = true;
        before = launch;
    }
}

void split_launches(Run *run) {
    Splitter splitter = {
        .run = run,
        .log = run->detail,
        .track_of = xmalloc(run->span_count, sizeof(uint32_t)),
        .last_seen = xmalloc(run->tracks.count, sizeof(uint32_t)),
        .anchors_on = xcalloc(run->tracks.count, sizeof(uint32_t)),
        .done = bits_new(run->span_count, false),
    };

    for (uint32_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];

        splitter.last_seen[i] = NONE;
        for (uint32_t span = track->first; span < track->end; span++) splitter.track_of[span] = i;
    }

    Column *keys = run_column(run, LAUNCH_COLUMN, COLUMN_INDEX);
    split_keys(&splitter, column_values(keys, run->span_count));
    measure_launches(&splitter);
    sort_launches(&splitter);
    number_launches(splitter.log);

    free(splitter.track_of);
    free(splitter.last_seen);
    free(splitter.anchors_on);
    bits_free(&splitter.done);
}
