#include "tracetop/store/builder.h"
#include "tracetop/base/parallel.h"

Builder *builder_new(const Family *family, const char *name) {
    Run *run = xcalloc(1, sizeof *run);
    run->family = family;
    run->name = xstrdup(name);
    run->clock = NANOSECOND_CLOCK;
    run_add_common_keys(run);

    Builder *builder = xcalloc(1, sizeof *builder);
    builder->run = run;
    builder->track = xmalloc(0, sizeof *builder->track);
    builder_grow(builder);
    return builder;
}

void builder_free(Builder *builder) {
    if (!builder) return;

    run_free(builder->run);
    free(builder->track);
    map_free(&builder->site_index);
    free(builder);
}

static void assert_track(void *context, size_t index) {
    const Run *run = context;
    const Track *track = &run->tracks.at[run->span_tracks.at[index]];

    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t parent = run->parent[span];

        assert(run->site[span] < run->sites.count);
        assert(run->duration[span] >= 0);
        assert(run->self[span] >= 0 && run->self[span] <= run->duration[span]);
        assert(parent == NONE || (parent >= track->first && parent < span));
        assert(span == track->first || run->start[span - 1] <= run->start[span]);
    }
}

static void assert_tracks(const Run *run) {
    uint32_t next = 0;

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];

        assert(track->first == next && track->end > next);
        assert((track->kind == TRACK_SUMMARY) == (track->first >= run->span_count));
        next = track->end;
    }
    assert(next == run->drawn_count);
}

static void assert_links(const Run *run) {
    for (size_t i = 0; i < run->edges.all.count; i++)
        assert(run->edges.all.at[i].from < run->drawn_count && run->edges.all.at[i].to < run->drawn_count);
    if (!run_has_launches(run)) return;

    for (uint32_t span = run->launches.first_helper; span < run->span_count; span++)
        assert(span_caller(run, span) == NONE || span_caller(run, span) < span);
}

static void assert_invariants(Run *run) {
    assert_tracks(run);
    parallel_for_items(run->drawn_count, run->span_tracks.count, assert_track, run);
    assert_links(run);
    assert(!run_has_rivals(run) || run->ledger_walls.count == run->ledgers.count);
}

Run *builder_finish(Builder *builder) {
    Run *run = builder->run;
    assert(builder_is_sorted(builder));

    edges_index(&run->edges);
    assert_invariants(run);

    builder->run = NULL;
    builder_free(builder);
    return run;
}

static uint64_t hash_site(const Site *site) {
    uint64_t hash = site->role;

    for (int slot = 0; slot < SITE_SLOTS; slot++) hash = hash * GOLDEN_RATIO_64 + site->slot[slot];
    return hash;
}

uint32_t builder_site(Builder *builder, const Site *site) {
    Run *run = builder->run;
    assert(!builder_is_sorted(builder));

    /* Sites that collide take the next free hash. */
    for (uint64_t hash = hash_site(site);; hash++) {
        uint32_t index = map_get_or_put(&builder->site_index, hash, (uint32_t)run->sites.count);
        if (index == run->sites.count) vec_push(&run->sites, *site);
        if (site_equal(&run->sites.at[index], site)) return index;
    }
}

uint32_t builder_add_track(Builder *builder, const Track *track) {
    assert(!builder_is_sorted(builder));
    vec_push(&builder->run->tracks, *track);
    return (uint32_t)builder->run->tracks.count - 1;
}

void builder_grow(Builder *builder) {
    enum { LEAST_GROWTH = 1024 };
    builder_reserve(builder, builder->capacity ? builder->capacity * 2 + LEAST_GROWTH : 1);
}

void builder_reserve(Builder *builder, size_t spans) {
    Run *run = builder->run;
    assert(!builder_is_sorted(builder));
    if (spans <= builder->capacity) return;

    builder->capacity = spans;
    builder->track = xrealloc(builder->track, spans, sizeof *builder->track);
    run->start = xrealloc(run->start, spans, sizeof *run->start);
    run->duration = xrealloc(run->duration, spans, sizeof *run->duration);
    run->offset = xrealloc(run->offset, spans, sizeof *run->offset);
    run->site = xrealloc(run->site, spans, sizeof *run->site);
    run->flags = xrealloc(run->flags, spans, sizeof *run->flags);
}

static void remove_values(void *values, size_t width, const Bits *removed) {
    char *bytes = values;
    size_t kept = 0;

    for (uint32_t span = 0; span < removed->length; span++) {
        if (bits_has(removed, span)) continue;

        memmove(bytes + width * kept, bytes + width * span, width);
        kept++;
    }
}

void builder_remove_spans(Builder *builder, const Bits *removed) {
    Run *run = builder->run;
    assert(!builder_is_sorted(builder));
    uint32_t kept = run->span_count - bits_count(removed);

    remove_values(run->start, sizeof *run->start, removed);
    remove_values(run->duration, sizeof *run->duration, removed);
    remove_values(run->offset, sizeof *run->offset, removed);
    remove_values(run->site, sizeof *run->site, removed);
    remove_values(builder->track, sizeof *builder->track, removed);
    remove_values(run->flags, sizeof *run->flags, removed);

    for (size_t i = 0; i < run->columns.count; i++) {
        Column *column = run->columns.at[i];
        remove_values(column_values(column, run->span_count), column_width(column), removed);
        column->bytes.count = kept * column_width(column);
    }
    run->span_count = kept;
}

static bool fail_over_limit(const Run *run, uint64_t limit, const char *things, Error *error) {
    return fail(error, "%s: more than the limit of %s %s; record a shorter or narrower trace", run->name,
                label_count(limit).text, things);
}

bool builder_limit_error(const Builder *builder, Error *error) {
    const Run *run = builder->run;

    if (run->tracks.count > TRACK_LIMIT) return fail_over_limit(run, TRACK_LIMIT, "tracks", error);
    return fail_over_limit(run, SPAN_LIMIT, "spans", error);
}
