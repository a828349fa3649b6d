/* Moves one file's spans into the run that merges it. */
#include "tracetop/store/index.h"

/* How the part's values become the run's. */
typedef struct {
    StrId *text; /* by the part's id */
    Wide shift;  /* between the two clocks */
    uint32_t first_track, first_part, first_origin;
} Translation;

static Ticks shifted(const Translation *translation, Ticks time) {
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

/* Returns the run's id for each of the part's, for the caller to free. */
static StrId *absorb_strings(Run *run, const Run *part) {
    StrId *text = xcalloc(strings_limit(&part->strings), sizeof *text);

    for (StrId id = 1; id < strings_limit(&part->strings); id++)
        text[id] = intern(&run->strings, part->strings.texts.at[id - 1]);
    return text;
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

static void absorb_spans(Builder *builder, const Builder *absorbed, const Translation *translation) {
    const Run *part = absorbed->run;
    uint32_t *site_of = absorb_sites(builder, part, translation);

    for (uint32_t i = 0; i < part->span_count; i++) {
        uint32_t track = translation->first_track + absorbed->track[i];
        Ticks start = shifted(translation, part->start[i]);
        Ticks end = shifted(translation, span_end(part, i));

        uint32_t span = builder_add_span(builder, track, site_of[part->site[i]], start, end - start, part->offset[i]);
        builder->run->flags[span] = part->flags[i];
    }
    free(site_of);
}

static void absorb_marks(Run *run, const Run *part, const Translation *translation) {
    for (size_t i = 0; i < part->marks.count; i++) {
        Mark mark = part->marks.at[i];
        mark.time = shifted(translation, mark.time);
        mark.track += translation->first_track;
        mark.name = translation->text[mark.name];
        vec_push(&run->marks, mark);
    }
}

static void absorb_allocations(Run *run, const Run *part, const Translation *translation) {
    for (size_t i = 0; i < part->allocations.count; i++) {
        Allocation allocation = part->allocations.at[i];
        allocation.time = shifted(translation, allocation.time);
        allocation.track += translation->first_track;
        allocation.device = translation->text[allocation.device];
        vec_push(&run->allocations, allocation);
    }
}

static void absorb_flow_points(Run *run, const Run *part, const Translation *translation) {
    for (size_t i = 0; i < part->flow_points.count; i++) {
        FlowPoint point = part->flow_points.at[i];
        point.time = shifted(translation, point.time);
        point.track += translation->first_track;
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

static void absorb_tracks(Builder *builder, const Run *part, const Translation *translation) {
    for (size_t i = 0; i < part->tracks.count; i++) {
        Track track = part->tracks.at[i];
        for (int slot = 0; slot < TRACK_SLOTS; slot++) track.slot[slot] = translation->text[track.slot[slot]];
        track.part += translation->first_part;
        track.origin += translation->first_origin;
        builder_add_track(builder, &track);
    }
}

static void absorb_files(Run *run, Run *part) {
    for (size_t i = 0; i < part->parts.count; i++) vec_push(&run->parts, part->parts.at[i]);
    part->parts.count = 0;
}

void builder_absorb(Builder *builder, Builder *absorbed) {
    Run *run = builder->run;
    Run *part = absorbed->run;
    assert(!builder_is_sorted(builder) && !builder_is_sorted(absorbed));

    Translation translation = {
        .shift = (Wide)part->base_ns - run->base_ns,
        .first_track = (uint32_t)run->tracks.count,
        .first_part = (uint32_t)run->parts.count,
        .first_origin = next_origin(run),
    };
    translation.text = absorb_strings(run, part);

    absorb_columns(run, part, &translation);
    absorb_spans(builder, absorbed, &translation);
    absorb_marks(run, part, &translation);
    absorb_allocations(run, part, &translation);
    absorb_flow_points(run, part, &translation);
    absorb_metadata(run, part, &translation);
    absorb_tracks(builder, part, &translation);
    absorb_files(run, part);

    run->world_size = MAX(run->world_size, part->world_size);
    if (part->states_nesting) run->states_nesting = true;
    if (part->is_growing) run->is_growing = true;
    run->running += part->running;
    builder->stated_wall = 0;
    warnings_add(&run->warnings, &part->warnings, true);

    free(translation.text);
    builder_free(absorbed);
}
