#include "tracetop/store/run.h"
#include "tracetop/store/family.h"
#include "tracetop/store/keys.h"

Run *run_new(const Family *family, const char *name) {
    Run *run = xcalloc(1, sizeof *run);
    run->family = family;
    run->name = xstrdup(name);
    run->clock = NANOSECOND_CLOCK;
    run_reserve(run, 1);
    run_add_common_keys(run);
    return run;
}

static void column_free(Column *column) {
    vec_free(&column->bytes);
    free(column->name);
    free(column);
}

void run_free(Run *run) {
    if (!run) return;
    if (run->detail) run->family->free_detail(run->detail);
    for (size_t i = 0; i < run->parts.count; i++) source_free(run->parts.at[i]);
    for (size_t i = 0; i < run->columns.count; i++) column_free(run->columns.at[i]);
    for (size_t i = 0; i < run->keys.count; i++) key_free(run->keys.at[i]);
    void *arrays[] = {
        run->name,           run->parts.at,       run->start,           run->duration,        run->self,
        run->offset,         run->site,           run->parent,          run->track,           run->flags,
        run->columns.at,     run->sites.at,       run->tracks.at,       run->span_tracks.at,  run->marks.at,
        run->flow_points.at, run->flows.at,       run->header.at,       run->metadata.at,     run->keys.at,
        run->launches.link,  run->launches.owner, run->launches.device, run->ledger_walls.at, run->ledgers.at,
        run->loans.at};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
    strings_free(&run->strings);
    map_free(&run->site_index);
    warnings_free(&run->warnings);
    free(run);
}

uint32_t run_site(Run *run, const Site *site) {
    uint64_t hash = site->role;
    for (int slot = 0; slot < SITE_SLOTS; slot++) hash = hash * 0x9E3779B97F4A7C15U + site->slot[slot];
    for (;; hash++) { /* sites that collide take the next free hash */
        uint32_t index = map_get_or_put(&run->site_index, hash, (uint32_t)run->sites.count);
        if (index == run->sites.count) vec_push(&run->sites, *site);
        if (site_equal(&run->sites.at[index], site)) return index;
    }
}

uint32_t run_add_track(Run *run, const Track *track) {
    vec_push(&run->tracks, *track);
    return (uint32_t)run->tracks.count - 1;
}

void run_reserve(Run *run, size_t spans) {
    if (spans <= run->capacity) return;
    run->capacity = spans;
    run->start = xrealloc(run->start, spans, sizeof *run->start);
    run->duration = xrealloc(run->duration, spans, sizeof *run->duration);
    run->offset = xrealloc(run->offset, spans, sizeof *run->offset);
    run->site = xrealloc(run->site, spans, sizeof *run->site);
    run->track = xrealloc(run->track, spans, sizeof *run->track);
    run->flags = xrealloc(run->flags, spans, sizeof *run->flags);
}

static void remove_values(void *values, size_t width, const Bits *removed) {
    char *bytes = values;
    size_t kept = 0;

    for (uint32_t span = 0; span < removed->length; span++)
        if (!bits_has(removed, span)) memmove(bytes + width * kept++, bytes + width * span, width);
}

void run_remove_spans(Run *run, const Bits *removed) {
    uint32_t kept = run->span_count - bits_count(removed);

    remove_values(run->start, sizeof *run->start, removed);
    remove_values(run->duration, sizeof *run->duration, removed);
    remove_values(run->offset, sizeof *run->offset, removed);
    remove_values(run->site, sizeof *run->site, removed);
    remove_values(run->track, sizeof *run->track, removed);
    remove_values(run->flags, sizeof *run->flags, removed);

    for (size_t i = 0; i < run->columns.count; i++) {
        Column *column = run->columns.at[i];
        remove_values(column_values(column, run->span_count), column_width(column), removed);
        column->bytes.count = kept * column_width(column);
    }
    run->span_count = kept;
}

bool run_limit_error(const Run *run, Error *error) {
    bool tracks = run->tracks.count > TRACK_LIMIT;
    return fail(error, "%s: more than the limit of %s %s; record a shorter or narrower trace", run->name,
                label_count(tracks ? TRACK_LIMIT : SPAN_LIMIT).text, tracks ? "tracks" : "spans");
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
        if (strcmp(run->columns.at[i]->name, name) == 0) column_free(run->columns.at[i]);
        else run->columns.at[kept++] = run->columns.at[i];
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
    for (size_t i = 0; i < run->span_tracks.count; i++)
        count += run->tracks.at[run->span_tracks.at[i]].kind != TRACK_SUMMARY;
    return count;
}

Location run_location(const Run *run, uint64_t offset) {
    return (Location){.file = source_name(vec_last(&run->parts)), .offset = offset};
}

Location span_location(const Run *run, uint32_t span) {
    return (Location){.file = source_name(run->parts.at[span_track(run, span)->part]), .offset = run->offset[span]};
}

uint32_t run_ranks(const Run *run) {
    Map ranks = {0};
    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->slot[TRACK_RANK]) map_number(&ranks, pair_key(track->states_rank, track->slot[TRACK_RANK]));
    }

    uint32_t count = (uint32_t)ranks.count;
    map_free(&ranks);
    return count;
}

Ticks *run_device_times(const Run *run, Ticks from, Ticks to) {
    Ticks *device = xcalloc(run->drawn_count, sizeof *device);

    for (uint32_t span = run->span_count; span--;) {
        if (span_is_work(run, span) && !(run->flags[span] & SPAN_UNFINISHED)) {
            Ticks start = MAX(run->start[span], from), end = MIN(span_end(run, span), to);
            device[span] = end > start ? end - start : 0;
        }

        uint32_t caller = device[span] ? span_caller(run, span) : NONE;
        if (caller != NONE) device[caller] = (Ticks)MIN((Wide)device[caller] + device[span], INT64_MAX);
    }
    return device;
}
