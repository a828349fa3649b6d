/* Moves one builder's spans into another: a file's into the run that merges it, or a segment's into its file's. */
#include "tracetop/base/parallel.h"
#include "tracetop/store/index.h"

enum { COPY_BLOCK = 1 << 14 };

/* How the part's values become the run's. */
typedef struct {
    const StrId *text;     /* by the part's id */
    const uint32_t *track; /* likewise */
    Wide shift;            /* between the two clocks */
    uint32_t first_part, first_origin;
} Translation;

typedef struct {
    Builder *into;
    const Builder *from;
    const Translation *translation;
    uint32_t *site_of;
} SpanCopy;

static Ticks shifted(const Translation *translation, Ticks time) {
    if (!translation->shift) return time;
    return (Ticks)CLAMP(time + translation->shift, -TICK_LIMIT, TICK_LIMIT);
}

/* The highest origin is among the tracks of the last file. */
static uint32_t next_origin(const Run *run) {
    uint32_t next = 0;

    for (size_t left = run->tracks.count; left > 0; left--) {
        const Track *track = &run->tracks.at[left - 1];
        if (track->part != vec_last(&run->tracks).part) break;

        next = MAX(next, track->origin + 1);
    }
    return next;
}

/* Before the spans, whose count says where the new values go. */
static void absorb_columns(Run *run, const Run *part, const Translation *translation) {
    size_t spans = (size_t)run->span_count + part->span_count;

    for (size_t i = 0; i < part->columns.count; i++) {
        Column *from = part->columns.at[i];
        Column *into = run_column(run, from->name, from->kind);
        size_t width = column_width(from);

        char *values = column_values(into, spans);
        memcpy(values + run->span_count * width, column_values(from, part->span_count), part->span_count * width);
        if (from->kind != COLUMN_TEXT) continue;

        for (uint32_t span = run->span_count; span < spans; span++) {
            StrId *value = column_u32(into, span);
            *value = translation->text[*value];
        }
    }
}

/* Returns the run's number for each of the part's sites, for the caller to free. */
static uint32_t *absorb_sites(Builder *builder, const Run *part, const Translation *translation) {
    uint32_t *site_of = xmalloc(part->sites.count, sizeof *site_of);

    for (size_t i = 0; i < part->sites.count; i++) {
        Site site = part->sites.at[i];
        for (int slot = 0; slot < SITE_SLOTS; slot++) site.slot[slot] = translation->text[site.slot[slot]];
        site_of[i] = builder_site(builder, &site);
    }
    return site_of;
}

static void copy_spans(void *context, size_t block) {
    const SpanCopy *copy = context;
    const Translation *translation = copy->translation;
    const Run *part = copy->from->run;
    Run *run = copy->into->run;
    uint32_t end = (uint32_t)MIN((block + 1) * COPY_BLOCK, part->span_count);

    for (uint32_t i = (uint32_t)block * COPY_BLOCK; i < end; i++) {
        uint32_t span = run->span_count + i;

        copy->into->track[span] = translation->track[copy->from->track[i]];
        run->site[span] = copy->site_of[part->site[i]];
        run->start[span] = shifted(translation, part->start[i]);
        run->duration[span] = shifted(translation, span_end(part, i)) - run->start[span];
        run->offset[span] = part->offset[i];
        run->flags[span] = part->flags[i];
    }
}

static void absorb_spans(Builder *builder, const Builder *absorbed, const Translation *translation) {
    size_t count = absorbed->run->span_count;
    SpanCopy copy = {builder, absorbed, translation, absorb_sites(builder, absorbed->run, translation)};
    while (builder->capacity < builder->run->span_count + count) builder_grow(builder);

    parallel_for_items(count, (count + COPY_BLOCK - 1) / COPY_BLOCK, copy_spans, &copy);
    builder->run->span_count += (uint32_t)count;
    free(copy.site_of);
}

static void absorb_marks(Run *run, const Run *part, const Translation *translation) {
    for (size_t i = 0; i < part->marks.count; i++) {
        Mark mark = part->marks.at[i];
        mark.time = shifted(translation, mark.time);
        mark.track = translation->track[mark.track];
        mark.name = translation->text[mark.name];
        vec_push(&run->marks, mark);
    }
}

static void absorb_allocations(Run *run, const Run *part, const Translation *translation) {
    for (size_t i = 0; i < part->allocations.count; i++) {
        Allocation allocation = part->allocations.at[i];
        allocation.time = shifted(translation, allocation.time);
        allocation.track = translation->track[allocation.track];
        allocation.device = translation->text[allocation.device];
        vec_push(&run->allocations, allocation);
    }
}

static void absorb_flow_points(Run *run, const Run *part, const Translation *translation) {
    for (size_t i = 0; i < part->flow_points.count; i++) {
        FlowPoint point = part->flow_points.at[i];
        point.time = shifted(translation, point.time);
        point.track = translation->track[point.track];
        vec_push(&run->flow_points, point);
    }
}

static void absorb_metadata(Run *run, const Run *part, const Translation *translation) {
    for (size_t i = 0; i < part->metadata.count; i++) {
        Metadata place = part->metadata.at[i];
        place.part += translation->first_part;
        place.origin += translation->first_origin;
        vec_push(&run->metadata, place);
    }
}

/* Returns the run's number for each of the part's tracks, for the caller to free. */
static uint32_t *absorb_tracks(Builder *builder, const Run *part, const Translation *translation) {
    uint32_t *track_of = xmalloc(part->tracks.count, sizeof *track_of);

    for (size_t i = 0; i < part->tracks.count; i++) {
        Track track = part->tracks.at[i];
        for (int slot = 0; slot < TRACK_SLOTS; slot++) track.slot[slot] = translation->text[track.slot[slot]];
        track.part += translation->first_part;
        track.origin += translation->first_origin;
        track_of[i] = builder_add_track(builder, &track);
    }
    return track_of;
}

static void absorb_files(Run *run, Run *part) {
    for (size_t i = 0; i < part->parts.count; i++) vec_push(&run->parts, part->parts.at[i]);
    part->parts.count = 0;
}

static void absorb_records(Builder *builder, const Builder *absorbed, const Translation *translation) {
    assert(!builder_is_sorted(builder) && !builder_is_sorted(absorbed));

    absorb_columns(builder->run, absorbed->run, translation);
    absorb_spans(builder, absorbed, translation);
    absorb_marks(builder->run, absorbed->run, translation);
    absorb_allocations(builder->run, absorbed->run, translation);
    absorb_metadata(builder->run, absorbed->run, translation);
}

void builder_continue(Builder *builder, const Builder *later, const StrId *text, const uint32_t *track) {
    absorb_records(builder, later, &(Translation){.text = text, .track = track});
}

void builder_absorb(Builder *builder, Builder *absorbed) {
    Run *run = builder->run;
    Run *part = absorbed->run;

    StrId *text = strings_absorb(&run->strings, &part->strings);
    Translation translation = {
        .text = text,
        .shift = (Wide)part->base_ns - run->base_ns,
        .first_part = (uint32_t)run->parts.count,
        .first_origin = next_origin(run),
    };
    uint32_t *track = absorb_tracks(builder, part, &translation);
    translation.track = track;

    absorb_records(builder, absorbed, &translation);
    absorb_flow_points(run, part, &translation);
    absorb_files(run, part);

    run->world_size = MAX(run->world_size, part->world_size);
    if (part->states_nesting) run->states_nesting = true;
    if (part->is_growing) run->is_growing = true;
    run->running += part->running;
    builder->stated_wall = 0;
    warnings_add(&run->warnings, &part->warnings, true);

    free(text);
    free(track);
    builder_free(absorbed);
}
