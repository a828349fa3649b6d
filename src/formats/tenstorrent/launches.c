/* Which launch does a zone belong to? Its key says, unless launches share one: then their times do. */
#include "tenstorrent.h"
#include "tracetop/base/sort.h"

/* Cores start a launch within a few hundred cycles of each other. */
enum { START_SKEW = 400 };

typedef struct {
    Run *run;
    DeviceLog *log;
    uint32_t *launch_of; /* by span; holds the key until the launch is known */
    uint32_t *track_of;
    uint32_t *last_seen; /* by track: the last launch with an anchor on it */
    uint32_t *anchors_on;
    Bits done; /* the spans whose launch is known */
} Splitter;

static uint32_t new_launch(Splitter *splitter, const LaunchKey *key) {
    vec_push(
        &splitter->log->launches,
        (Launch){
            .key = *key, .span = NONE, .firmware_start = INT64_MAX, .kernel_start = INT64_MAX, .first = INT64_MAX});
    return (uint32_t)splitter->log->launches.count - 1;
}

/* A launch ends when a RISC starts over or, with `at_gaps`, when all its RISCs are done. False if a RISC started over
 * while others were still at work, in which case time cannot tell the launches apart. */
static bool split_by_time(Splitter *splitter, const LaunchKey *key, const IndexList *anchors, bool at_gaps) {
    const Run *run = splitter->run;
    uint32_t launch = NONE;
    Ticks until = 0;
    bool clean = true;
    for (size_t i = 0; i < anchors->count; i++) {
        uint32_t span = anchors->at[i], *seen = &splitter->last_seen[splitter->track_of[span]];
        if (launch == NONE || *seen == launch + 1 || (at_gaps && run->start[span] - until > START_SKEW)) {
            clean &= launch == NONE || run->start[span] >= until;
            launch = new_launch(splitter, key);
        }
        *seen = launch + 1;
        splitter->launch_of[span] = launch;
        until = MAX(until, span_end(run, span));
    }
    for (size_t i = 0; i < anchors->count; i++) splitter->last_seen[splitter->track_of[anchors->at[i]]] = 0;
    return clean;
}

/* The k-th anchor of each RISC is in launch k, if all have as many. */
static bool split_by_count(Splitter *splitter, const LaunchKey *key, const IndexList *anchors, size_t first_launch) {
    uint32_t *counts = splitter->anchors_on;
    bool even = true;
    for (size_t i = 0; i < anchors->count; i++) counts[splitter->track_of[anchors->at[i]]]++;
    uint32_t each = counts[splitter->track_of[anchors->at[0]]];
    for (size_t i = 0; i < anchors->count; i++) even &= counts[splitter->track_of[anchors->at[i]]] == each;
    if (even) splitter->log->launches.count = first_launch;
    for (uint32_t k = 0; even && k < each; k++) new_launch(splitter, key);
    for (size_t i = 0; i < anchors->count; i++) {
        uint32_t left = counts[splitter->track_of[anchors->at[i]]]--;
        if (even) splitter->launch_of[anchors->at[i]] = (uint32_t)first_launch + each - left;
    }
    return even;
}

static IndexList zones_of_kind(const Run *run, const uint32_t *spans, size_t count, ZoneKind kind) {
    IndexList zones = {0};
    for (size_t i = 0; i < count; i++)
        if (span_zone_kind(run, spans[i]) == kind) vec_push(&zones, spans[i]);
    return zones;
}

/* A firmware zone goes with the kernel inside it; one without, with the next kernel on its core or else on any. */
static void follow_kernels(Splitter *splitter, const uint32_t *spans, size_t count) {
    const Run *run = splitter->run;
    uint32_t *launch_of = splitter->launch_of, next = (uint32_t)splitter->log->launches.count - 1;
    Map next_on_core = {0}, kernel_inside = {0};

    for (size_t i = count; i--;) {
        uint32_t span = spans[i];
        StrId core = run->tracks.at[splitter->track_of[span]].slot[TRACK_PROCESS];

        if (span_zone_kind(run, span) == ZONE_KERNEL) {
            next = launch_of[span];
            map_put(&next_on_core, core, span);
            map_put(&kernel_inside, run->parent[span], span);
        } else if (span_zone_kind(run, span) == ZONE_FIRMWARE) {
            uint32_t kernel = map_get(&kernel_inside, span);
            if (kernel == NONE) kernel = map_get(&next_on_core, core);
            launch_of[span] = kernel != NONE && run->start[kernel] <= span_end(run, span) ? launch_of[kernel] : next;
        }
    }
    map_free(&next_on_core);
    map_free(&kernel_inside);
}

/* Without ids, launches on different cores are told apart by their kernels: their firmware zones overlap. */
static bool split_by_kernels(Splitter *splitter, const LaunchKey *key, const uint32_t *spans, size_t count) {
    IndexList kernels = zones_of_kind(splitter->run, spans, count, ZONE_KERNEL);
    size_t first = splitter->log->launches.count;
    bool clean = kernels.count && split_by_time(splitter, key, &kernels, true);

    if (clean) follow_kernels(splitter, spans, count);
    else splitter->log->launches.count = first;
    for (size_t i = 0; !clean && i < kernels.count; i++) splitter->launch_of[kernels.at[i]] = NONE;

    vec_free(&kernels);
    return clean;
}

static void split_by_outermost_zones(Splitter *splitter, const LaunchKey *key, const uint32_t *spans, size_t count) {
    size_t first = splitter->log->launches.count;
    IndexList anchors = zones_of_kind(splitter->run, spans, count, ZONE_FIRMWARE);
    if (!anchors.count) anchors = zones_of_kind(splitter->run, spans, count, ZONE_KERNEL);

    if (!anchors.count) new_launch(splitter, key);
    else if (!split_by_time(splitter, key, &anchors, key->id == 0) || key->id != 0)
        split_by_count(splitter, key, &anchors, first);
    vec_free(&anchors);
}

/* `spans` are those of one key, by start. */
static void split_key(Splitter *splitter, const LaunchKey *key, const uint32_t *spans, size_t count) {
    uint32_t *launch_of = splitter->launch_of, first = (uint32_t)splitter->log->launches.count;
    for (size_t i = 0; i < count; i++) launch_of[spans[i]] = NONE;

    if (key->id != 0 || !split_by_kernels(splitter, key, spans, count))
        split_by_outermost_zones(splitter, key, spans, count);

    /* Any other zone goes with the zone around it, or else with the latest that has a launch. */
    uint32_t latest = first;
    for (size_t i = 0; i < count; i++) {
        uint32_t span = spans[i], parent = splitter->run->parent[span];
        bool follows_parent = parent != NONE && bits_has(&splitter->done, parent) && launch_of[parent] >= first;

        if (launch_of[span] != NONE) latest = launch_of[span];
        else launch_of[span] = follows_parent ? launch_of[parent] : latest;
        bits_add(&splitter->done, span);
    }
}

static void split_keys(Splitter *splitter) {
    const Run *run = splitter->run;
    size_t keys = splitter->log->keys.texts.count, *next = xcalloc(keys + 1, sizeof *next);
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (span_zone_kind(run, span) == ZONE_DISPATCH) splitter->launch_of[span] = NONE;
        else next[splitter->launch_of[span] + 1]++;
    }
    for (size_t key = 1; key < keys; key++) next[key] += next[key - 1];
    uint32_t *spans = xmalloc(run->span_count, sizeof *spans);
    int64_t *starts = xmalloc(run->span_count, sizeof *starts);
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (splitter->launch_of[span] == NONE) continue;
        starts[next[splitter->launch_of[span]]] = run->start[span];
        spans[next[splitter->launch_of[span]]++] = span;
    }
    for (size_t number = 0, from = 0; number < keys; from = next[number++]) {
        LaunchKey key;
        memcpy(&key, splitter->log->keys.texts.at[number].at, sizeof key);
        sort_by_key(starts + from, spans + from, next[number] - from, NULL, NULL);
        if (next[number] > from) split_key(splitter, &key, spans + from, next[number] - from);
    }
    free(starts);
    free(spans);
    free(next);
}

static void measure_launches(const Splitter *splitter) {
    const Run *run = splitter->run;
    StrId *last_core = xcalloc(splitter->log->launches.count, sizeof *last_core);
    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t number = splitter->launch_of[span];
        if (number == NONE) continue;
        Launch *launch = &splitter->log->launches.at[number];
        Ticks start = run->start[span], end = span_end(run, span);
        StrId core = run->tracks.at[splitter->track_of[span]].slot[TRACK_PROCESS];
        launch->cores += last_core[number] != core; /* a core's tracks are adjacent */
        last_core[number] = core;
        if (launch->span == NONE || run->duration[span] > run->duration[launch->span]) launch->span = span;
        launch->first = MIN(launch->first, start);
        launch->last = MAX(launch->last, end);
        if (span_zone_kind(run, span) == ZONE_FIRMWARE) {
            launch->firmware_start = MIN(launch->firmware_start, start);
            launch->firmware_end = MAX(launch->firmware_end, end);
        } else if (span_zone_kind(run, span) == ZONE_KERNEL) {
            launch->kernel_start = MIN(launch->kernel_start, start);
            launch->kernel_end = MAX(launch->kernel_end, end);
        }
    }
    free(last_core);
}

static int by_chip_then_time(const void *context, uint32_t left, uint32_t right) {
    const Launch *a = (const Launch *)context + left, *b = (const Launch *)context + right;
    return a->key.chip != b->key.chip ? COMPARE(a->key.chip, b->key.chip) : COMPARE(a->first, b->first);
}

static void number_launches(const Splitter *splitter) {
    size_t count = splitter->log->launches.count;
    Launch *launches = splitter->log->launches.at, *before = xmemdup(launches, count, sizeof *before);
    uint32_t *order = identity_order(count), *new_index = xmalloc(count, sizeof *new_index);
    sort_indexes(order, count, by_chip_then_time, before);
    for (uint32_t i = 0; i < count; i++) {
        launches[i] = before[order[i]];
        new_index[order[i]] = i;
        bool follows = i && launches[i - 1].key.chip == launches[i].key.chip;
        launches[i].number = follows ? launches[i - 1].number + 1 : 1;
        launches[i].starts_section = !follows || launches[i - 1].key.section != launches[i].key.section;
        launches[i].is_last = true;
        if (follows) launches[i - 1].is_last = false;
    }
    for (uint32_t span = 0; span < splitter->run->span_count; span++)
        if (splitter->launch_of[span] != NONE) splitter->launch_of[span] = new_index[splitter->launch_of[span]];
    free(new_index);
    free(order);
    free(before);
}

void split_launches(Run *run) {
    Splitter splitter = {.run = run,
                         .log = run->detail,
                         .launch_of = column_values(run_column(run, LAUNCH_COLUMN, COLUMN_INDEX), run->span_count),
                         .track_of = xmalloc(run->span_count, sizeof(uint32_t)),
                         .last_seen = xcalloc(run->tracks.count, sizeof(uint32_t)),
                         .anchors_on = xcalloc(run->tracks.count, sizeof(uint32_t)),
                         .done = bits_new(run->span_count, false)};
    for (uint32_t track = 0; track < run->tracks.count; track++)
        for (uint32_t span = run->tracks.at[track].first; span < run->tracks.at[track].end; span++)
            splitter.track_of[span] = track;
    split_keys(&splitter);
    measure_launches(&splitter);
    number_launches(&splitter);
    free(splitter.track_of);
    free(splitter.last_seen);
    free(splitter.anchors_on);
    bits_free(&splitter.done);
}
