#include "tracetop/store/run.h"
#include "tracetop/store/family.h"
#include "tracetop/store/keys.h"

static void column_free(Column *column) {
    vec_free(&column->bytes);
    free(column->name);
    free(column);
}

static void key_free(Key *key) {
    free(key->owned);
    vec_free(&key->cache->distinct);
    free(key->cache);
    free(key);
}

static void free_spans(Run *run) {
    free(run->start);
    free(run->duration);
    free(run->self);
    free(run->offset);
    free(run->site);
    free(run->parent);
    free(run->flags);

    for (size_t i = 0; i < run->columns.count; i++) column_free(run->columns.at[i]);
    vec_free(&run->columns);
}

static void free_links(Run *run) {
    if (run->graph) run->free_graph(run->graph);
    edges_free(&run->edges);
    vec_free(&run->flow_times);
    vec_free(&run->syncs);
    free(run->launches.call);
    free(run->launches.owner);
    free(run->launches.device);
    vec_free(&run->loans);
    vec_free(&run->steps);
    vec_free(&run->flow_points);
}

void run_free(Run *run) {
    if (!run) return;

    if (run->detail) run->free_detail(run->detail);
    free_spans(run);
    free_links(run);

    for (size_t i = 0; i < run->parts.count; i++) source_free(run->parts.at[i]);
    vec_free(&run->parts);
    for (size_t i = 0; i < run->keys.count; i++) key_free(run->keys.at[i]);
    vec_free(&run->keys);

    vec_free(&run->sites);
    vec_free(&run->tracks);
    vec_free(&run->span_tracks);
    vec_free(&run->marks);
    vec_free(&run->allocations);
    vec_free(&run->header);
    vec_free(&run->metadata);
    vec_free(&run->ledgers);
    vec_free(&run->ledger_walls);
    vec_free(&run->analyses);
    strings_free(&run->strings);
    warnings_free(&run->warnings);
    free(run->name);
    free(run);
}

Column *run_find_column(const Run *run, const char *name) {
    for (size_t i = 0; i < run->columns.count; i++)
        if (strcmp(run->columns.at[i]->name, name) == 0) return run->columns.at[i];
    return NULL;
}

Column *run_column(Run *run, const char *name, ColumnKind kind) {
    Column *column = run_find_column(run, name);
    if (column) return column;

    column = xcalloc(1, sizeof *column);
    column->name = xstrdup(name);
    column->kind = kind;
    vec_push(&run->columns, column);
    return column;
}

void run_drop_column(Run *run, const char *name) {
    size_t kept = 0;

    for (size_t i = 0; i < run->columns.count; i++) {
        Column *column = run->columns.at[i];
        if (strcmp(column->name, name) == 0) {
            column_free(column);
        } else {
            run->columns.at[kept] = column;
            kept++;
        }
    }
    run->columns.count = kept;
}

const void *run_column_values(const Run *run, const char *name) {
    Column *column = run_find_column(run, name);
    return column ? column_values(column, run->drawn_count) : NULL;
}

uint32_t run_track_of(const Run *run, uint32_t span) {
    size_t low = 0, high = run->span_tracks.count - 1;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (run->tracks.at[run->span_tracks.at[middle]].end <= span) low = middle + 1;
        else high = middle;
    }
    return run->span_tracks.at[low];
}

uint32_t track_span_before(const Run *run, const Track *track, Ticks time) {
    uint32_t low = track->first, high = track->end;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (run->start[middle] <= time) low = middle + 1;
        else high = middle;
    }
    return low > track->first ? low - 1 : NONE;
}

uint32_t track_span_around(const Run *run, const Track *track, Ticks time) {
    uint32_t span = track_span_before(run, track, time);
    while (span != NONE && span_end(run, span) < time) span = run->parent[span];
    return span;
}

uint32_t run_counted_tracks(const Run *run) {
    uint32_t count = 0;

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->kind != TRACK_SUMMARY) count++;
    }
    return count;
}

Location run_location(const Run *run, uint64_t offset) {
    return (Location){.file = source_name(vec_last(&run->parts)), .offset = offset};
}

Location span_location(const Run *run, uint32_t span) {
    uint32_t part = span_track(run, span)->part;
    return (Location){.file = source_name(run->parts.at[part]),
                      .offset = run->family->records->are_rows ? NO_OFFSET : run->offset[span]};
}

bool run_has_role(const Run *run, Role role) {
    for (size_t i = 0; i < run->sites.count; i++)
        if (run->sites.at[i].role == role) return true;
    return false;
}

uint32_t run_ranks(const Run *run) {
    Map ranks = {0};

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->slot[TRACK_RANK]) map_number(&ranks, rank_identity(track));
    }

    uint32_t count = (uint32_t)ranks.count;
    map_free(&ranks);
    return count;
}

static Ticks time_within(const Run *run, uint32_t span, Ticks from, Ticks to) {
    Ticks start = MAX(run->start[span], from);
    Ticks end = MIN(span_end(run, span), to);
    return end > start ? end - start : 0;
}

static Ticks saturated_sum(Ticks a, Ticks b) { return (Ticks)MIN((Wide)a + b, INT64_MAX); }

/* A caller precedes its spans, so going backwards completes each sum before it is passed up. */
Ticks *run_device_times(const Run *run, Ticks from, Ticks to) {
    Ticks *device = xcalloc(run->drawn_count, sizeof *device);

    for (uint32_t left = run->span_count; left > 0; left--) {
        uint32_t span = left - 1;
        bool is_finished_work = span_is_work(run, span) && !(run->flags[span] & SPAN_UNFINISHED);
        if (is_finished_work) device[span] = time_within(run, span, from, to);
        if (!device[span]) continue;

        uint32_t caller = span_caller(run, span);
        if (caller != NONE) device[caller] = saturated_sum(device[caller], device[span]);
    }
    return device;
}
