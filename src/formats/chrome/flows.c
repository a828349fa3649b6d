/* The ids that tie events together, and the flows that they make. */
#include "reader.h"
#include "tracetop/store/index.h"

#include <inttypes.h>

static void add_key_part(Text *key, JsonValue value) {
    Text decoded = {0};
    text_append(key, json_text(value, &decoded));
    text_char(key, '\0');
    vec_free(&decoded);
}

/* "0x" and no more digits than 64 bits hold. */
static bool is_hexadecimal(Slice text) {
    enum { PREFIX_LENGTH = 2, MOST_DIGITS = 16 };
    if (!slice_starts(text, "0x") && !slice_starts(text, "0X")) return false;

    size_t digits = strspn(text.at + PREFIX_LENGTH, "0123456789abcdefABCDEF");
    return digits > 0 && digits <= MOST_DIGITS && PREFIX_LENGTH + digits == text.length;
}

/* "0x1F", "0x1f" and 31 are one id. */
static void add_id(Text *key, JsonValue id) {
    if (is_hexadecimal(id.text)) text_printf(key, "%llu%c", strtoull(id.text.at, NULL, 16), '\0');
    else add_key_part(key, id);
}

uint32_t reader_identify(ChromeReader *reader, const Event *event, IdSpace space, JsonValue cat, JsonValue name,
                         JsonValue id) {
    JsonValue id2 = event_other(event, "id2");
    JsonValue local = json_get(id2, "local");
    if (id2.type && !id.type) id = local.type ? local : json_get(id2, "global");

    /* Finding the thread may use the scratch text, so it comes before the key. */
    uint32_t thread = NONE;
    if (local.type || reader->saved_sources.count) thread = reader_thread(reader, event);

    Text *key = &reader->scratch;
    key->count = 0;
    text_char(key, (char)space);
    add_key_part(key, cat);
    add_key_part(key, name);
    add_key_part(key, event_other(event, "scope"));
    add_id(key, id);

    if (thread != NONE) text_printf(key, "file %" PRIu32, reader->threads.at[thread].origin);
    if (local.type) text_printf(key, " process %s", run_text(reader->run, reader->threads.at[thread].pid));

    return intern(&reader->identities, text_slice(key));
}

/* Until reader_place_flows, a point's track is its thread. */
static void add_point(ChromeReader *reader, const Event *event, Ticks time, uint32_t id, FlowRole role) {
    FlowPoint point = {.time = time, .offset = event->offset, .id = id & FLOW_ID_MASK, .role = role & FLOW_ROLE_MASK};
    point.track = reader_thread(reader, event);

    vec_push(&reader->run->flow_points, point);
}

static FlowRole role_of(const Event *event) {
    if (event_phase(event) == 's') return FLOW_START;
    if (event_phase(event) == 't') return FLOW_STEP;
    return slice_is(event_other(event, "bp").text, "e") ? FLOW_END_ENCLOSING : FLOW_END_NEXT;
}

void reader_add_flow(ChromeReader *reader, const Event *event, Ticks time) {
    uint32_t id = reader_identify(reader, event, IDS_FLOW, event->cat, event->name, event_other(event, "id"));
    add_point(reader, event, time, id, role_of(event));
}

void reader_keep_redundant_flow(ChromeReader *reader, const Event *event) {
    Ticks time = 0;
    if (reader_time(reader, event->ts, &time)) add_point(reader, event, time, 0, FLOW_REDUNDANT);
}

void reader_bind_flow(ChromeReader *reader, const Event *event, uint32_t span) {
    JsonValue id = event_other(event, "bind_id");
    if (!id.type) return;

    uint32_t ways = 0;
    if (slice_is(event_other(event, "flow_in").text, "true")) ways |= FLOW_ARRIVES;
    if (slice_is(event_other(event, "flow_out").text, "true")) ways |= FLOW_LEAVES;
    if (!ways) return;

    const JsonValue none = {0};
    uint32_t flow = reader_identify(reader, event, IDS_BOUND_FLOW, none, none, id) & FLOW_ID_MASK;

    Column *flows = run_column(reader->run, BOUND_FLOW_COLUMN, COLUMN_INDEX);
    *column_u32(flows, span) = (flow << BOUND_FLOW_SHIFT) | ways;
}

/* One pid and tid may have tracks of several kinds. */
static uint32_t track_for_flows(ChromeReader *reader, uint32_t thread) {
    static const TrackKind preferred[] = {TRACK_STREAM, TRACK_THREAD, TRACK_ASYNC, TRACK_SUMMARY};

    for (size_t i = 0; i < COUNT_OF(preferred); i++) {
        uint32_t track = reader->threads.at[thread].track[preferred[i]];
        if (track != NONE) return track;
    }
    return reader_new_track(reader, thread, TRACK_THREAD);
}

void reader_place_flows(ChromeReader *reader) {
    for (size_t i = 0; i < reader->run->flow_points.count; i++) {
        FlowPoint *point = &reader->run->flow_points.at[i];
        point->track = track_for_flows(reader, point->track);
    }
}
