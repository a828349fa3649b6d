#include "track_order.h"
#include "tracetop/base/sort.h"

static const char *track_text(const Run *run, const Track *track, int slot) {
    return track->slot[slot] ? run_text(run, track->slot[slot]) : "";
}

static int compare_slots(const Run *run, const Track *a, const Track *b, int slot) {
    if (a->slot[slot] == b->slot[slot]) return 0;
    return natural_compare(track_text(run, a, slot), track_text(run, b, slot));
}

static int compare_tracks(const void *context, uint32_t left, uint32_t right) {
    const Run *run = context;
    const Track *a = &run->tracks.at[left], *b = &run->tracks.at[right];

    int order = COMPARE(a->origin, b->origin);
    if (!order) order = COMPARE(a->process_order, b->process_order);
    if (!order) order = compare_slots(run, a, b, TRACK_PID);
    if (!order) order = COMPARE(a->kind == TRACK_COUNTER, b->kind == TRACK_COUNTER);
    if (!order) order = COMPARE(a->order, b->order);
    if (!order) order = compare_slots(run, a, b, TRACK_TID);
    if (!order) order = COMPARE(a->kind, b->kind);
    return order;
}

/* Returns each track's new index. */
static uint32_t *order_tracks(Run *run) {
    size_t count = run->tracks.count;
    uint32_t *order = identity_order(count);
    sort_indexes(order, count, compare_tracks, run);

    Track *before = xmemdup(run->tracks.at, count, sizeof *before);
    uint32_t *new_index = xmalloc(count, sizeof *new_index);
    for (uint32_t i = 0; i < count; i++) {
        run->tracks.at[i] = before[order[i]];
        new_index[order[i]] = i;
    }

    free(before);
    free(order);
    return new_index;
}

/* Returns the number of spans of each track, by its new index. */
static uint32_t *count_spans(const Builder *builder, const uint32_t *new_index) {
    const Run *run = builder->run;
    uint32_t *counts = xcalloc(run->tracks.count, sizeof *counts);

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t track = new_index[builder->track[span]];
        counts[track]++;
    }
    return counts;
}

typedef enum { TIER_HOST, TIER_HELPER, TIER_DEVICE, TIER_SUMMARY } Tier;

static Tier tier_of(const Track *track) {
    if (track->kind == TRACK_SUMMARY) return TIER_SUMMARY;
    if (track->kind == TRACK_STREAM) return TIER_DEVICE;
    return track->is_helper ? TIER_HELPER : TIER_HOST;
}

/* Gives the tracks of one tier their ranges from `next` on, and returns where those end. */
static uint32_t allot_tier(Run *run, Tier tier, const uint32_t *counts, uint32_t next) {
    for (uint32_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        if (tier_of(track) != tier) continue;

        track->first = next;
        next += counts[i];
        track->end = next;
        if (counts[i]) vec_push(&run->span_tracks, i);
    }
    return next;
}

/* In this order of the tiers, a span's caller always precedes it. */
static void allot_ranges(Run *run, const uint32_t *counts) {
    run->launches.first_helper = allot_tier(run, TIER_HOST, counts, 0);
    run->launches.first_work = allot_tier(run, TIER_HELPER, counts, run->launches.first_helper);
    run->span_count = allot_tier(run, TIER_DEVICE, counts, run->launches.first_work);
    run->drawn_count = allot_tier(run, TIER_SUMMARY, counts, run->span_count);
}

static bool is_merged(const Run *run) {
    return run->tracks.count && run->tracks.at[0].origin != vec_last(&run->tracks).origin;
}

static void name_processes_by_source(Run *run) {
    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        const char *source = track_text(run, track, TRACK_SOURCE);
        const char *process = track_text(run, track, TRACK_PROCESS);

        track->slot[TRACK_PROCESS] = intern_format(&run->strings, "%s %s", source, process);
    }
}

static bool is_counted(const Track *track) { return track->first != track->end && track->kind != TRACK_SUMMARY; }

static bool has_several_processes(const Run *run) {
    const Track *first = NULL;

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (!is_counted(track)) continue;

        if (!first) first = track;
        if (track->slot[TRACK_PROCESS] != first->slot[TRACK_PROCESS]) return true;
    }
    return false;
}

/* `uses` counts the tracks that have wanted each title. */
static void title_track(Run *run, Track *track, bool with_process, Map *uses) {
    StrId title = track->slot[TRACK_LABEL];
    if (with_process) {
        const char *process = track_text(run, track, TRACK_PROCESS);
        title = intern_format(&run->strings, "%s/%s", process, track_text(run, track, TRACK_LABEL));
    }

    uint32_t use = map_count(uses, title) + 1;

    if (use > 1) title = intern_format(&run->strings, "%s #%u", run_text(run, title), use);
    track->slot[TRACK_TITLE] = title;
}

/* A title is the label, after its process where that is needed to tell tracks apart. */
static void title_tracks(Run *run) {
    if (is_merged(run)) name_processes_by_source(run);

    bool with_process = has_several_processes(run);
    Map uses = {0};

    /* The tracks with spans go first, to get the plain titles. */
    for (size_t i = 0; i < run->tracks.count; i++)
        if (is_counted(&run->tracks.at[i])) title_track(run, &run->tracks.at[i], with_process, &uses);
    for (size_t i = 0; i < run->tracks.count; i++)
        if (!is_counted(&run->tracks.at[i])) title_track(run, &run->tracks.at[i], with_process, &uses);

    map_free(&uses);
}

uint32_t *arrange_tracks(Builder *builder) {
    Run *run = builder->run;
    uint32_t *new_index = order_tracks(run);

    uint32_t *counts = count_spans(builder, new_index);
    allot_ranges(run, counts);
    free(counts);

    title_tracks(run);
    return new_index;
}
