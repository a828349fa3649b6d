#include "tracetop/report/save.h"
#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/store/index.h"
#include "tracetop/store/records.h"
#include "tracetop/store/saved.h"

#include <inttypes.h>

typedef enum { ITEM_SPAN, ITEM_MARK, ITEM_FLOW } ItemKind;

typedef struct {
    Run *run;
    const Selection *selection;
    Text *out;
    bool merged, any_event;
    Bits spans;            /* those to save, summaries among them */
    Bits tracks;           /* those with something saved */
    uint32_t *depth;       /* by span, where the run states its nesting */
    const Records *events; /* NULL if its records are none, and must be described */
    Error *error;
} Saver;

static void write_time(const Run *run, Ticks ticks, Text *out) {
    if (run->clock.ticks_per_us != 1000 && run->clock.ticks_per_us != 0) {
        text_printf(out, "%.6Lf", (long double)ticks / run->clock.ticks_per_us);
        return;
    }
    uint64_t size = ticks < 0 ? -(uint64_t)ticks : (uint64_t)ticks;
    text_printf(out, "%s%" PRIu64 ".%03u", ticks < 0 ? "-" : "", size / 1000, (unsigned)(size % 1000));
}

static void set_time(const Run *run, cJSON *event, const char *key, Ticks ticks) {
    Text text = {0};
    write_time(run, ticks, &text);
    json_tree_set(event, key, cJSON_CreateRaw(text_str(&text)));
    vec_free(&text);
}

static cJSON *id_item(const char *text) {
    int64_t number = 0;
    bool is_integer =
        parse_scaled(slice_of(text), 0, &number) && strcmp(label_format("%" PRId64, number).text, text) == 0;
    return is_integer ? cJSON_CreateRaw(text) : cJSON_CreateString(text);
}

static cJSON *new_event(const Run *run, const Track *track, const char *phase, const char *name) {
    cJSON *event = allocated(cJSON_CreateObject());
    json_tree_set(event, "ph", cJSON_CreateString(phase));
    json_tree_set(event, "name", cJSON_CreateString(name ? name : ""));
    json_tree_set(event, "pid", id_item(run_text(run, track->slot[TRACK_PID])));
    json_tree_set(event, "tid", id_item(run_text(run, track->slot[TRACK_TID])));
    return event;
}

/* Takes over `event`. */
static void write_event(Saver *saver, const Track *track, cJSON *event) {
    if (saver->merged) json_tree_set(event, SAVED_PART_MEMBER, cJSON_CreateRaw(label_format("%u", track->origin).text));
    if (saver->any_event) text_add(saver->out, ",\n");
    saver->any_event = true;
    json_tree_write(saver->out, event);
    cJSON_Delete(event);
}

/* A span of a text log carries its keys as arguments. */
static cJSON *describe_span(Saver *saver, const Track *track, uint32_t span) {
    Run *run = saver->run;
    cJSON *event = new_event(run, track, "X", span_name(run, span)), *arguments = allocated(cJSON_CreateObject());
    for (size_t i = 0; i < run->keys.count; i++) {
        const Key *key = run->keys.at[i];
        bool is_family_key = key->kind == KEY_COLUMN || (key->kind == KEY_SITE && key->slot >= SITE_OWN) ||
                             (key->kind == KEY_TRACK && key->slot >= TRACK_OWN);
        if (!is_family_key || !run_key(run, key->name, NULL, &key, saver->error) || !key_value(run, key, span))
            continue;
        const char *value = run_text(run, key_value(run, key, span));
        json_tree_set(arguments, key->name, key->is_numeric ? id_item(value) : cJSON_CreateString(value));
    }
    set_time(run, event, "ts", run->start[span]);
    set_time(run, event, "dur", run->duration[span]);
    json_tree_set(event, "args", arguments);
    return event;
}

/* Only merged files are moved in time, and only where their clocks differ. */
static void move_in_time(const Saver *saver, cJSON *event, Ticks time) {
    const cJSON *recorded = json_tree_get(event, "ts");
    Ticks before = 0;
    if (saver->run->parts.count > 1 && saver->run->clock.ticks_per_us == 1000 && recorded &&
        parse_scaled(slice_of(recorded->valuestring), 3, &before) && before != time + saver->run->origin)
        set_time(saver->run, event, "ts", time + saver->run->origin);
}

static void state_depth(const Saver *saver, cJSON *event, uint32_t span) {
    Label depth = saver->run->flags[span] & SPAN_UNPLACED ? label_format("-1") : label_format("%u", saver->depth[span]);
    json_tree_set(event, SAVED_DEPTH_MEMBER, cJSON_CreateRaw(depth.text));
}

/* Counts only the ancestors that are saved too. */
static void find_depths(Saver *saver) {
    const Run *run = saver->run;
    saver->depth = xcalloc(run->drawn_count, sizeof *saver->depth);

    for (uint32_t span = 0; span < run->drawn_count; span++) {
        uint32_t parent = run->parent[span];
        if (parent != NONE) saver->depth[span] = saver->depth[parent] + bits_has(&saver->spans, parent);
    }
}

/* Work inside a range may have been launched before it. The calls that lead to it are saved too, as far as the filter
 * lets them, so that it keeps its operator. */
static void choose_spans(Saver *saver) {
    const Selection *selection = saver->selection;
    const Run *run = saver->run;
    saver->spans = bits_new(run->drawn_count, selection_is_whole(selection));
    FOR_BITS (span, &selection->spans) bits_add(&saver->spans, span);
    if (!selection->ranged || !run_has_launches(run)) return;

    Bits climbed = bits_new(run->span_count, false);
    FOR_BITS_IN (work, &selection->spans, run->launches.first_work, run->span_count) {
        for (uint32_t span = span_above(run, work); span != NONE && !bits_has(&climbed, span);
             span = span_above(run, span)) {
            bits_add(&climbed, span);
            if (bits_has(&selection->unranged, span)) bits_add(&saver->spans, span);
        }
    }
    bits_free(&climbed);
}

/* A begin event becomes a complete one; an async one gets an end of its own. An unfinished one stays as it is. */
static bool save_span(Saver *saver, uint32_t span) {
    Run *run = saver->run;
    const Track *track = span_track(run, span);
    cJSON *event =
              saver->events ? saver->events->span_event(run, span, saver->error) : describe_span(saver, track, span),
          *ending = NULL;
    if (!event) return false;
    const char *phase = cJSON_GetStringValue(json_tree_get(event, "ph"));
    bool finished = !(run->flags[span] & SPAN_UNFINISHED) && phase;
    move_in_time(saver, event, run->start[span]);
    if (saver->depth) state_depth(saver, event, span);
    if (run->flags[span] & SPAN_CLIPPED) set_time(run, event, "dur", run->duration[span]);

    if (finished && track->kind == TRACK_ASYNC && strchr("bS", phase[0])) {
        ending = allocated(cJSON_Duplicate(event, true));
        cJSON_DeleteItemFromObjectCaseSensitive(ending, "args");
        json_tree_set(ending, "ph", cJSON_CreateString(phase[0] == 'S' ? "F" : "e"));
        set_time(run, ending, "ts", span_end(run, span) + run->origin);
    } else if (finished && phase[0] == 'B' && run->clock.ticks_per_us == 1000) {
        json_tree_set(event, "ph", cJSON_CreateString("X"));
        set_time(run, event, "dur", run->duration[span]);
    }
    write_event(saver, track, event);
    if (ending) write_event(saver, track, ending);
    return true;
}

static bool save_point(Saver *saver, const Track *track, Ticks time, uint64_t offset, const Mark *mark) {
    Run *run = saver->run;
    cJSON *event = NULL;

    if (saver->events) {
        event = saver->events->event_at(run, track->part, offset, saver->error);
        if (!event) return false;
        move_in_time(saver, event, time);
    } else {
        event = new_event(run, track, "i", mark ? run_text(run, mark->name) : NULL);
        set_time(run, event, "ts", time);
    }
    write_event(saver, track, event);
    return true;
}

typedef struct {
    VEC(int64_t) positions;
    IndexList order, indexes;
    VEC(uint8_t) kinds;
} Items;

static void add_item(Saver *saver, Items *items, ItemKind kind, uint32_t index, uint32_t track, int64_t position) {
    bits_add(&saver->tracks, track);
    vec_push(&items->order, (uint32_t)items->indexes.count);
    vec_push(&items->positions, position);
    vec_push(&items->indexes, index);
    vec_push(&items->kinds, (uint8_t)kind);
}

static bool keeps_point(const Saver *saver, uint32_t track, Ticks time, uint64_t offset) {
    const Selection *selection = saver->selection;
    return offset != NO_OFFSET && time >= selection->from && time < selection->to &&
           (!selection->filtered || bits_has(&saver->tracks, track));
}

/* An arrow's end goes with the span that it lies on. */
static bool keeps_flow_point(const Saver *saver, const FlowPoint *point) {
    if (selection_is_whole(saver->selection)) return true;

    uint32_t span = span_of_flow_point(saver->run, point);
    return span != NONE && bits_has(&saver->spans, span);
}

/* In the order of the files, which is the fast way to read them. A text log's spans go parents first, to nest again. */
static Items list_items(Saver *saver) {
    const Run *run = saver->run;
    Items items = {0};
    for (uint32_t t = 0; t < run->tracks.count; t++) {
        const Track *track = &run->tracks.at[t];
        for (uint32_t span = track->first; span < track->end; span++) {
            if (bits_has(&saver->spans, span))
                add_item(saver, &items, ITEM_SPAN, span, t,
                         saver->events ? record_position(track->part, run->offset[span])
                                       : -(int64_t)(run->drawn_count - span));
        }
    }
    for (uint32_t i = 0; i < run->marks.count; i++) {
        const Mark *mark = &run->marks.at[i];
        if (keeps_point(saver, mark->track, mark->time, mark->offset))
            add_item(saver, &items, ITEM_MARK, i, mark->track,
                     record_position(run->tracks.at[mark->track].part, mark->offset));
    }
    for (uint32_t i = 0; i < run->flow_points.count; i++) {
        const FlowPoint *point = &run->flow_points.at[i];
        if (keeps_flow_point(saver, point))
            add_item(saver, &items, ITEM_FLOW, i, point->track,
                     record_position(run->tracks.at[point->track].part, point->offset));
    }
    sort_by_key(items.positions.at, items.order.at, items.order.count, NULL, NULL);
    return items;
}

static bool save_item(Saver *saver, ItemKind kind, uint32_t index) {
    const Run *run = saver->run;
    if (kind == ITEM_SPAN) return save_span(saver, index);
    if (kind == ITEM_MARK)
        return save_point(saver, &run->tracks.at[run->marks.at[index].track], run->marks.at[index].time,
                          run->marks.at[index].offset, &run->marks.at[index]);
    const FlowPoint *point = &run->flow_points.at[index];
    return save_point(saver, &run->tracks.at[point->track], point->time, point->offset, NULL);
}

static void save_name(Saver *saver, const Track *track, const char *kind, const char *name) {
    cJSON *event = new_event(saver->run, track, "M", kind), *arguments = allocated(cJSON_CreateObject());
    json_tree_set(arguments, "name", cJSON_CreateString(name));
    json_tree_set(event, "args", arguments);
    write_event(saver, track, event);
}

/* A JSON trace's own metadata events are copied; a log's tracks are named afresh. */
static bool save_metadata(Saver *saver) {
    Run *run = saver->run;
    for (size_t i = 0; i < run->metadata.count; i++) {
        Metadata place = run->metadata.at[i];
        cJSON *event = saver->events->event_at(run, place.part, place.offset, saver->error);
        if (!event) return false;
        write_event(saver, &(Track){.origin = place.origin}, event);
    }
    for (uint32_t i = 0; !saver->events && i < run->tracks.count; i++)
        if (bits_has(&saver->tracks, i))
            save_name(saver, &run->tracks.at[i], "thread_name", run_text(run, run->tracks.at[i].slot[TRACK_TITLE]));
    return true;
}

/* Only what the Chrome format cannot say: a clock of its own, a log's nesting and wall time, and a merge's parts. */
static void write_own_header(const Saver *saver) {
    const Run *run = saver->run;
    bool own_clock = run->clock.counts_cycles || (run->clock.ticks_per_us != 1000 && !run->is_simulated);
    if (!own_clock && !saver->merged && !run->states_nesting) return;
    text_printf(saver->out, "\"" SAVED_MEMBER "\":{\"format\":%d", SAVED_FORMAT);
    if (own_clock)
        text_printf(saver->out, ",\"ticks_per_us\":%.17g,\"cycles\":%s", run->clock.ticks_per_us,
                    run->clock.counts_cycles ? "true" : "false");
    if (run->states_nesting) text_add(saver->out, ",\"nested\":true");
    if (run->states_nesting && selection_is_whole(saver->selection)) {
        text_add(saver->out, ",\"wall\":");
        write_time(run, run->wall, saver->out);
    }

    uint32_t named = 0;
    for (size_t i = 0; saver->merged && i < run->tracks.count; i++) {
        for (; named <= run->tracks.at[i].origin; named++) {
            text_add(saver->out, named ? "," : ",\"parts\":[");
            text_json_string(saver->out, run->tracks.at[i].slot[TRACK_SOURCE]
                                             ? run_text(run, run->tracks.at[i].slot[TRACK_SOURCE])
                                             : "");
        }
    }
    text_add(saver->out, saver->merged ? "]}," : "},");
}

bool save_trace(Run *run, const Selection *selection, Output *output, Progress *progress, Error *error) {
    Saver saver = {.run = run,
                   .selection = selection,
                   .events = run->family->records->span_event ? run->family->records : NULL,
                   .out = output_text(output),
                   .merged = run->tracks.count && vec_last(&run->tracks).origin > 0,
                   .tracks = bits_new((uint32_t)run->tracks.count, false),
                   .error = error};
    choose_spans(&saver);
    if (run->states_nesting) find_depths(&saver);
    Items items = list_items(&saver);

    text_char(saver.out, '{');
    write_own_header(&saver);
    bool ok = !saver.events || saver.events->copy_header(run, saver.out, error);
    text_add(saver.out, "\"traceEvents\":[\n");
    ok = ok && save_metadata(&saver);
    for (size_t i = 0; ok && i < items.order.count && output_drain(output); i++) {
        if (i && items.positions.at[i] == items.positions.at[i - 1]) continue; /* one event, several series */

        ok = (progress_step(progress, "Saving", i, items.order.count) || fail_cancelled(error)) &&
             save_item(&saver, (ItemKind)items.kinds.at[items.order.at[i]], items.indexes.at[items.order.at[i]]);
    }
    text_add(saver.out, "\n]}\n");
    vec_free(&items.positions);
    vec_free(&items.order);
    vec_free(&items.indexes);
    vec_free(&items.kinds);
    bits_free(&saver.tracks);
    bits_free(&saver.spans);
    free(saver.depth);
    return ok;
}
