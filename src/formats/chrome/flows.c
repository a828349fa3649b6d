/* The ids that tie events together, and the flows that they make. */
#include "reader.h"
#include "tracetop/store/index.h"

#include <inttypes.h>

enum { FLOW_ID_MASK = (1 << 29) - 1 };

static void add_key_part(Text *key, JsonValue value) {
    Text decoded = {0};
    text_append(key, json_text(value, &decoded));
    text_char(key, '\0');
    vec_free(&decoded);
}

/* "0x1F", "0x1f" and 31 are one id. */
static void add_id(Text *key, JsonValue id) {
    enum { MOST_DIGITS = 16 };
    bool has_prefix = slice_starts(id.text, "0x") || slice_starts(id.text, "0X");
    size_t digits = has_prefix ? strspn(id.text.at + 2, "0123456789abcdefABCDEF") : 0;

    if (digits && digits <= MOST_DIGITS && digits + 2 == id.text.length)
        text_printf(key, "%llu%c", strtoull(id.text.at, NULL, 16), '\0');
    else add_key_part(key, id);
}

uint32_t reader_identify(ChromeReader *reader, const Event *event, char space, JsonValue cat, JsonValue name,
                         JsonValue id) {
    JsonValue id2 = event_other(event, "id2"), local = json_get(id2, "local");
    if (id2.type && !id.type) id = local.type ? local : json_get(id2, "global");

    uint32_t thread = local.type || reader->saved_sources.count ? reader_thread(reader, event) : NONE;

    Text *key = &reader->scratch;
    key->count = 0;
    text_char(key, space);
    add_key_part(key, cat);
    add_key_part(key, name);
    add_key_part(key, event_other(event, "scope"));
    add_id(key, id);
    if (local.type) text_printf(key, "process %" PRIu32, reader->threads.at[thread].process);
    else if (thread != NONE) text_printf(key, "file %" PRIu32, reader->threads.at[thread].origin);

    return intern(&reader->identities, text_slice(key));
}

/* Until reader_place_flows, a point's track is its thread. */
static void add_point(ChromeReader *reader, const Event *event, Ticks time, uint32_t id, FlowRole role) {
    uint32_t thread = reader_thread(reader, event);
    vec_push(
        &reader->run->flow_points,
        (FlowPoint){.time = time, .offset = event->offset, .track = thread, .id = id & FLOW_ID_MASK, .role = role & 7});
}

static FlowRole role_of(const Event *event) {
    if (event_phase(event) == 's') return FLOW_START;
    if (event_phase(event) == 't') return FLOW_STEP;
    return slice_is(event_other(event, "bp").text, "e") ? FLOW_END_ENCLOSING : FLOW_END_NEXT;
}

void reader_add_flow(ChromeReader *reader, const Event *event, Ticks time) {
    uint32_t id = reader_identify(reader, event, 's', event->cat, event->name, event_other(event, "id"));
    add_point(reader, event, time, id, role_of(event));
}

void reader_keep_redundant_flow(ChromeReader *reader, const Event *event) {
    Ticks time = 0;
    if (reader_time(reader, event->ts, &time)) add_point(reader, event, time, 0, FLOW_REDUNDANT);
}

void reader_bind_flow(ChromeReader *reader, const Event *event, uint32_t span) {
    JsonValue id = event_other(event, "bind_id"), none = {0};
    if (!id.type) return;

    uint32_t ways = 0;
    if (slice_is(event_other(event, "flow_in").text, "true")) ways |= FLOW_ARRIVES;
    if (slice_is(event_other(event, "flow_out").text, "true")) ways |= FLOW_LEAVES;
    if (!ways) return;

    uint32_t flow = reader_identify(reader, event, 'X', none, none, id) & FLOW_ID_MASK;
    *column_u32(run_column(reader->run, BOUND_FLOW_COLUMN, COLUMN_INDEX), span) = flow << BOUND_FLOW_SHIFT | ways;
}

/* One pid and tid may have tracks of several kinds. */
static uint32_t track_for_flows(ChromeReader *reader, uint32_t thread) {
    static const TrackKind kinds[] = {TRACK_STREAM, TRACK_THREAD, TRACK_ASYNC, TRACK_SUMMARY};

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (reader->threads.at[thread].track[kinds[i]] != NONE) return reader->threads.at[thread].track[kinds[i]];
    return reader_new_track(reader, thread, TRACK_THREAD);
}

void reader_place_flows(ChromeReader *reader) {
    for (size_t i = 0; i < reader->run->flow_points.count; i++) {
        FlowPoint *point = &reader->run->flow_points.at[i];
        point->track = track_for_flows(reader, point->track);
    }
}
