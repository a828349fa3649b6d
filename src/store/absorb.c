#include "tracetop/store/index.h"

static Ticks shifted(Ticks time, Wide shift) { return (Ticks)CLAMP(time + shift, -TICK_LIMIT, TICK_LIMIT); }

static void absorb_tracks(Builder *builder, const Run *part, const StrId *text) {
    Run *run = builder->run;
    uint32_t origins = 0;
    for (size_t i = run->tracks.count; i-- && run->tracks.at[i].part == vec_last(&run->tracks).part;)
        origins = MAX(origins, run->tracks.at[i].origin + 1);
    for (size_t i = 0; i < part->metadata.count; i++) {
        Metadata place = part->metadata.at[i];
        vec_push(&run->metadata,
                 (Metadata){place.part + (uint32_t)run->parts.count, place.origin + origins, place.offset});
    }
    for (size_t i = 0; i < part->tracks.count; i++) {
        Track track = part->tracks.at[i];
        for (int slot = 0; slot < TRACK_SLOTS; slot++) track.slot[slot] = text[track.slot[slot]];
        track.part += (uint32_t)run->parts.count;
        track.origin += origins;
        builder_add_track(builder, &track);
    }
}

static void absorb_columns(Run *run, const Run *part, const StrId *text) {
    for (size_t i = 0; i < part->columns.count; i++) {
        Column *from = part->columns.at[i], *into = run_column(run, from->name, from->kind);
        size_t width = column_width(from);
        char *values =
            (char *)column_values(into, (size_t)run->span_count + part->span_count) + run->span_count * width;
        memcpy(values, column_values(from, part->span_count), part->span_count * width);
        for (uint32_t span = 0; from->kind == COLUMN_TEXT && span < part->span_count; span++) {
            StrId *value = column_u32(into, run->span_count + span);
            *value = text[*value];
        }
    }
}

static void absorb_spans(Builder *builder, const Builder *absorbed, const StrId *text, Wide shift) {
    Run *run = builder->run;
    const Run *part = absorbed->run;
    uint32_t *site_of = xmalloc(part->sites.count, sizeof *site_of), first_track = (uint32_t)run->tracks.count;
    for (size_t i = 0; i < part->sites.count; i++) {
        Site site = part->sites.at[i];
        for (int slot = 0; slot < SITE_SLOTS; slot++) site.slot[slot] = text[site.slot[slot]];
        site_of[i] = builder_site(builder, &site);
    }
    for (uint32_t i = 0; i < part->span_count; i++) {
        Ticks start = shifted(part->start[i], shift), end = shifted(span_end(part, i), shift);
        uint32_t span = builder_add_span(builder, first_track + absorbed->track[i], site_of[part->site[i]], start,
                                         end - start, part->offset[i]);
        run->flags[span] = part->flags[i];
    }
    for (size_t i = 0; i < part->marks.count; i++) {
        Mark mark = part->marks.at[i];
        vec_push(&run->marks,
                 (Mark){shifted(mark.time, shift), mark.offset, mark.value, first_track + mark.track, text[mark.name]});
    }
    for (size_t i = 0; i < part->flow_points.count; i++) {
        FlowPoint point = part->flow_points.at[i];
        point.time = shifted(point.time, shift);
        point.track += first_track;
        vec_push(&run->flow_points, point);
    }
    free(site_of);
}

void builder_absorb(Builder *builder, Builder *absorbed) {
    Run *run = builder->run, *part = absorbed->run;
    StrId *text = xcalloc(strings_limit(&part->strings), sizeof *text);
    for (StrId id = 1; id < strings_limit(&part->strings); id++)
        text[id] = intern(&run->strings, part->strings.texts.at[id - 1]);
    absorb_columns(run, part, text);
    absorb_spans(builder, absorbed, text, (Wide)part->base_ns - run->base_ns);
    absorb_tracks(builder, part, text);
    for (size_t i = 0; i < part->parts.count; i++) vec_push(&run->parts, part->parts.at[i]);
    part->parts.count = 0;
    run->world_size = MAX(run->world_size, part->world_size);
    run->states_nesting |= part->states_nesting;
    builder->stated_wall = 0;
    warnings_add(&run->warnings, &part->warnings, true);
    free(text);
    builder_free(absorbed);
}
