#include "tracetop/report/save.h"
#include "saver.h"
#include "tracetop/base/utf8.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/store/index.h"
#include "tracetop/store/saved.h"

#include <inttypes.h>

static void set_time(const Run *run, cJSON *event, const char *key, Ticks ticks) {
    Text text = {0};

    write_microseconds(run, ticks, &text);
    json_tree_set(event, key, cJSON_CreateRaw(text_str(&text)));
    vec_free(&text);
}

static void set_text(cJSON *object, const char *key, const char *text) {
    json_tree_set(object, key, cJSON_CreateString(text));
}

static void set_integer(cJSON *object, const char *key, int64_t number) {
    json_tree_set(object, key, cJSON_CreateRaw(label_format("%" PRId64, number).text));
}

/* As a number where that reads back as the same text. */
static void set_id(cJSON *object, const char *key, const char *text) {
    const char *digits = text + starts_with(text, "-");
    bool is_whole = same_text(text, "0") || (*digits != '0' && !digits[strspn(digits, "0123456789")]);
    int64_t number = 0;

    if (is_whole && parse_scaled(slice_of(text), 0, &number)) json_tree_set(object, key, cJSON_CreateRaw(text));
    else set_text(object, key, text);
}

static cJSON *new_event(const Run *run, const Track *track, const char *phase, const char *name) {
    cJSON *event = allocated(cJSON_CreateObject());

    set_text(event, "ph", phase);
    set_text(event, "name", name ? name : "");
    set_id(event, "pid", run_text(run, track->slot[TRACK_PID]));
    set_id(event, "tid", run_text(run, track->slot[TRACK_TID]));
    return event;
}

/* Takes over `event`. `origin` is the part of a merge that it comes from. */
static void write_event(Saver *saver, uint32_t origin, cJSON *event) {
    if (saver->merged) set_integer(event, SAVED_PART_MEMBER, origin);

    if (saver->any_event) text_add(saver->out, ",\n");
    saver->any_event = true;
    json_tree_write(saver->out, event);
    cJSON_Delete(event);
}

static bool is_family_key(const Key *key) {
    switch (key->kind) {
    case KEY_COLUMN: return true;
    case KEY_SITE: return key->slot >= SITE_OWN;
    case KEY_TRACK: return key->slot >= TRACK_OWN;
    default: return false;
    }
}

static void list_argument_keys(Saver *saver) {
    Run *run = saver->run;

    for (size_t i = 0; i < run->keys.count; i++) {
        const Key *key = run->keys.at[i];
        if (is_family_key(key) && !key->is_costly && run_key(run, key->name, NULL, &key, saver->error))
            vec_push(&saver->argument_keys, key);
    }
}

static cJSON *keys_as_arguments(const Saver *saver, uint32_t span) {
    Run *run = saver->run;
    cJSON *arguments = allocated(cJSON_CreateObject());

    for (size_t i = 0; i < saver->argument_keys.count; i++) {
        const Key *key = saver->argument_keys.at[i];
        StrId value = key_value(run, key, span);
        if (!value) continue;

        if (key->is_numeric) set_id(arguments, key->name, run_text(run, value));
        else set_text(arguments, key->name, run_text(run, value));
    }
    return arguments;
}

/* The recorded event, or for a span of a text log one made up from its keys. NULL on failure. */
static cJSON *event_of_span(Saver *saver, const Track *track, uint32_t span) {
    Run *run = saver->run;
    if (saver->events) return saver->events->span_event(run, span, saver->error);

    cJSON *event = new_event(run, track, "X", span_name(run, span));
    set_time(run, event, "ts", run->start[span]);
    set_time(run, event, "dur", run->duration[span]);
    json_tree_set(event, "args", keys_as_arguments(saver, span));
    return event;
}

/* Apart from predictions, only merged files are moved in time, and only where their clocks differ. */
static void move_in_time(const Run *run, cJSON *event, Ticks time) {
    if (run->prediction && run->family->records->span_event) {
        set_time(run, event, "ts", time + run->origin);
        return;
    }
    if (run->parts.count < 2 || !ticks_are_ns(run)) return;

    const cJSON *member = json_tree_get(event, "ts");
    Ticks recorded = 0;
    if (!member || !parse_scaled(slice_of(member->valuestring), NS_DECIMALS, &recorded)) return;

    Ticks moved = time + run->origin;
    if (recorded != moved) set_time(run, event, "ts", moved);
}

static void state_depth(const Saver *saver, cJSON *event, uint32_t span) {
    enum { UNKNOWN_DEPTH = -1 };

    if (saver->run->flags[span] & SPAN_UNPLACED) set_integer(event, SAVED_DEPTH_MEMBER, UNKNOWN_DEPTH);
    else set_integer(event, SAVED_DEPTH_MEMBER, saver->depth[span]);
}

static cJSON *async_ending(const Run *run, const cJSON *begin, char phase, uint32_t span) {
    cJSON *ending = allocated(cJSON_Duplicate(begin, true));

    cJSON_DeleteItemFromObjectCaseSensitive(ending, "args");
    set_text(ending, "ph", phase == 'S' ? "F" : "e");
    set_time(run, ending, "ts", span_end(run, span) + run->origin);
    return ending;
}

/* A begin event becomes a complete one. An async one needs an end of its own, which is returned; otherwise NULL. */
static cJSON *finish_event(const Run *run, const Track *track, cJSON *event, uint32_t span) {
    const char *phase = cJSON_GetStringValue(json_tree_get(event, "ph"));
    if (!phase) return NULL;

    if (track->kind == TRACK_ASYNC && (phase[0] == 'b' || phase[0] == 'S'))
        return async_ending(run, event, phase[0], span);

    if (phase[0] == 'B' && (ticks_are_ns(run) || run->prediction)) {
        set_text(event, "ph", "X");
        set_time(run, event, "dur", run->duration[span]);
    }
    return NULL;
}

#define PHASE_KEY "\"ph\":\""

/* Does to the text of an event, from `start` on, what finish_event does to its tree. False where that takes more than a
 * letter and a duration. */
static bool finish_text(const Run *run, uint32_t span, Text *out, size_t start) {
    const char *event = text_str(out) + start, *key = strstr(event, PHASE_KEY);
    if (!key || strstr(key + 1, PHASE_KEY)) return false;

    size_t phase = (size_t)(key - out->at) + strlen(PHASE_KEY);
    if (out->at[phase] != 'B') return !strchr("bS", out->at[phase]);

    const uint64_t *end_offsets = run_column_values(run, END_OFFSET_COLUMN);
    bool is_plain = out->at[phase + 1] == '"' && (key[-1] == ',' || key[-1] == '{') && !strstr(event, "\"dur\":");
    if (!is_plain || !ticks_are_ns(run) || (end_offsets && end_offsets[span] != NO_OFFSET)) return false;

    out->at[phase] = 'X';
    out->count--;
    text_add(out, ",\"dur\":");
    write_microseconds(run, run->duration[span], out);
    text_char(out, '}');
    return true;
}

/* Far quicker than by way of a tree. `span` is NONE for a point. False, having written nothing, where it will not do.
 */
static bool copy_as_text(Saver *saver, const Track *track, uint64_t offset, uint32_t span) {
    Run *run = saver->run;
    Text *out = saver->out;
    if (!saver->events || !saver->events->copy_event || !saver->any_event) return false;
    if (saver->merged || saver->depth || run->prediction || run->parts.count > 1) return false;
    if (span != NONE && run->flags[span] & (SPAN_CLIPPED | SPAN_UNFINISHED)) return false;

    size_t before = out->count;
    text_add(out, ",\n");
    bool is_copied = saver->events->copy_event(run, track->part, offset, out) &&
                     (span == NONE || finish_text(run, span, out, before));

    if (!is_copied) out->count = before;
    return is_copied;
}

static bool save_span(Saver *saver, uint32_t span) {
    const Run *run = saver->run;
    const Track *track = span_track(run, span);
    if (copy_as_text(saver, track, run->offset[span], span)) return true;

    cJSON *event = event_of_span(saver, track, span);
    if (!event) return false;

    move_in_time(run, event, run->start[span]);
    if (saver->depth) state_depth(saver, event, span);

    bool has_other_length = run->prediction && json_tree_get(event, "dur") && !(run->flags[span] & SPAN_UNFINISHED);
    if (has_other_length || run->flags[span] & SPAN_CLIPPED) set_time(run, event, "dur", run->duration[span]);

    cJSON *ending = NULL;
    if (!(run->flags[span] & SPAN_UNFINISHED)) ending = finish_event(run, track, event, span);

    write_event(saver, track->origin, event);
    if (ending) write_event(saver, track->origin, ending);
    return true;
}

/* `name` is for a point that is no event, and may be NULL. */
static bool save_point(Saver *saver, const Track *track, Ticks time, uint64_t offset, const char *name) {
    Run *run = saver->run;
    cJSON *event = NULL;
    if (copy_as_text(saver, track, offset, NONE)) return true;

    if (saver->events && saver->events->event_at) {
        event = saver->events->event_at(run, track->part, offset, saver->error);
        if (!event) return false;
        move_in_time(run, event, time);
    } else {
        event = new_event(run, track, "i", name);
        set_time(run, event, "ts", saver->events ? time + run->origin : time);
    }

    write_event(saver, track->origin, event);
    return true;
}

static bool save_mark(Saver *saver, const Mark *mark) {
    const Run *run = saver->run;
    const Track *track = &run->tracks.at[mark->track];

    /* An allocation's event is also a counter's sample, but in a prediction it must stay in the call that made it. */
    uint32_t allocation = map_get(&saver->allocations, (uint64_t)record_position(track->part, mark->offset));
    Ticks time = allocation == NONE ? mark->time : run->allocations.at[allocation].time;

    return save_point(saver, track, time, mark->offset, run_text(run, mark->name));
}

static bool save_flow_point(Saver *saver, const FlowPoint *point) {
    return save_point(saver, &saver->run->tracks.at[point->track], point->time, point->offset, NULL);
}

static bool save_item(Saver *saver, uint32_t item) {
    uint32_t index = saver->items.indexes.at[item];

    switch ((ItemKind)saver->items.kinds.at[item]) {
    case ITEM_MARK: return save_mark(saver, &saver->run->marks.at[index]);
    case ITEM_FLOW: return save_flow_point(saver, &saver->run->flow_points.at[index]);
    default: return save_span(saver, index);
    }
}

/* Stops early when the output fails; output_commit then says why. */
static bool save_items(Saver *saver, Output *output, Progress *progress) {
    const Items *items = &saver->items;
    bool are_rows = saver->run->family->records->are_rows; /* then one position may serve several items */

    for (size_t i = 0; i < items->order.count; i++) {
        if (!output_drain(output)) break;
        if (i && !are_rows && items->positions.at[i] == items->positions.at[i - 1]) continue; /* several series */

        if (!progress_step(progress, "Saving", i, items->order.count)) return fail_cancelled(saver->error);
        if (!save_item(saver, items->order.at[i])) return false;
    }
    return true;
}

static bool copy_metadata(Saver *saver) {
    Run *run = saver->run;

    for (size_t i = 0; i < run->metadata.count; i++) {
        Metadata place = run->metadata.at[i];
        cJSON *event = saver->events->event_at(run, place.part, place.offset, saver->error);
        if (!event) return false;

        write_event(saver, place.origin, event);
    }
    return true;
}

static void name_track(Saver *saver, const Track *track) {
    cJSON *arguments = allocated(cJSON_CreateObject());
    set_text(arguments, "name", run_text(saver->run, track->slot[saver->events ? TRACK_LABEL : TRACK_TITLE]));

    cJSON *event = new_event(saver->run, track, "M", "thread_name");
    json_tree_set(event, "args", arguments);
    write_event(saver, track->origin, event);
}

/* A JSON trace's own metadata events are copied; other tracks are named afresh. */
static bool save_metadata(Saver *saver) {
    if (saver->events && saver->events->event_at) return copy_metadata(saver);

    FOR_BITS (track, &saver->tracks) name_track(saver, &saver->run->tracks.at[track]);
    return true;
}

static bool write_trace(Saver *saver, Output *output, Progress *progress) {
    bool ok = true;

    text_char(saver->out, '{');
    saver_write_header(saver);
    if (saver->events) ok = saver->events->copy_header(saver->run, saver->out, saver->error);

    text_add(saver->out, "\"traceEvents\":[\n");
    if (ok) ok = save_metadata(saver);
    if (ok) ok = save_items(saver, output, progress);
    text_add(saver->out, "\n]}\n");
    return ok;
}

bool save_trace(Run *run, const Selection *selection, Output *output, Progress *progress, Error *error) {
    if (run->family->is_digest)
        return fail(error, "%s: a digest keeps no single calls to save; open the traces", run->name);

    const Records *records = run->family->records;
    Saver saver = {.run = run,
                   .selection = selection,
                   .events = records->span_event ? records : NULL,
                   .out = output_text(output),
                   .merged = run->tracks.count && vec_last(&run->tracks).origin > 0,
                   .tracks = bits_new((uint32_t)run->tracks.count, false),
                   .error = error};

    for (size_t i = 0; i < run->parts.count; i++) source_expect_jumps(run->parts.at[i]);
    if (!saver.events) list_argument_keys(&saver);
    saver_choose(&saver);
    bool ok = write_trace(&saver, output, progress);

    saver_free(&saver);
    return ok;
}
