/* Events read again from the file, where their arguments stay. */
#include "../digest/layout.h"
#include "reader.h"
#include "tracetop/base/utf8.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/io/trace_scan.h"

#include <inttypes.h>

static Json json_over(Slice text) { return (Json){.at = text.at, .end = text.at + text.length}; }

enum { FIRST_TRY = 2048, REPAIR_BYTES = 64 * 1024, GROWTH = 4 };

/* The slices in `event` last until a part is read again. */
static bool read_event(Run *run, uint32_t part, uint64_t offset, Event *event, Error *error) {
    for (size_t wanted = FIRST_TRY; wanted <= (size_t)EVENT_BYTES_LIMIT * GROWTH; wanted *= GROWTH) {
        Slice view;
        if (!view_record(run, part, offset, wanted, &view, error)) return false;

        Json json = json_over(view);
        if (*view.at == '{' && event_parse(&json, event)) return true;

        /* A repair may depend on what follows. */
        json = json_over(view);
        bool has_enough = wanted >= REPAIR_BYTES || view.length < wanted;
        if (*view.at == '{' && has_enough && event_parse_leniently(&json, event)) return true;
        if (view.length < wanted) break;
    }

    return fail(error, "%s: byte %" PRIu64 ": the event is no longer there; load the file again",
                source_name(run->parts.at[part]), offset);
}

/* False unless it is short and valid as it stands, as nearly all are. */
static bool view_clean_event(Run *run, uint32_t part, uint64_t offset, JsonValue *event) {
    Slice view;
    Error ignored;
    if (!view_record(run, part, offset, FIRST_TRY, &view, &ignored)) return false;

    Json json = json_over(view);
    return *view.at == '{' && json_value(&json, event) && !json.repairs;
}

static bool copy_event(Run *run, uint32_t part, uint64_t offset, Text *text) {
    JsonValue event;
    return view_clean_event(run, part, offset, &event) && json_copy_plain(event.text, text);
}

static cJSON *event_at(Run *run, uint32_t part, uint64_t offset, Error *error) {
    JsonValue clean;
    if (view_clean_event(run, part, offset, &clean)) return json_tree(clean);

    Event event = {0};
    cJSON *tree = NULL;

    if (read_event(run, part, offset, &event, error)) tree = json_tree(event.whole);

    event_free(&event);
    return tree;
}

/* With the arguments of its end event merged in. */
static cJSON *span_event(Run *run, uint32_t span, Error *error) {
    const uint64_t *end_offsets = run_column_values(run, END_OFFSET_COLUMN);
    uint32_t part = span_track(run, span)->part;

    cJSON *tree = event_at(run, part, run->offset[span], error);
    if (!tree || !end_offsets || end_offsets[span] == NO_OFFSET) return tree;

    cJSON *ending = event_at(run, part, end_offsets[span], error);
    if (!ending) {
        cJSON_Delete(tree);
        return NULL;
    }

    if (!cJSON_IsObject(json_tree_get(tree, "args"))) json_tree_set(tree, "args", cJSON_CreateObject());
    json_tree_merge(json_tree_get(tree, "args"), json_tree_get(ending, "args"), true);
    cJSON_Delete(ending);
    return tree;
}

/* Reads the value of `length` bytes that starts `view`, leniently if it must. */
static bool parse_member_value(Slice view, uint64_t length, JsonMember *member) {
    Json strict = json_over(view);
    if (json_value(&strict, &member->value) && strict.at == view.at + length) return true;

    Json lenient = json_over(view);
    lenient.lenient = true;
    return json_lenient_value(&lenient, member);
}

static bool copy_member(Run *run, const HeaderMember *member, Text *text, Error *error) {
    Slice view;
    if (!view_record(run, 0, member->offset, member->length + REPAIR_BYTES, &view, error)) return false;

    const char *key = run_text(run, member->key);
    if (same_text(key, DIGEST_MEMBER)) return true; /* the copy would be taken for a digest */

    JsonMember parsed = {.key = slice_of(key)};
    if (!parse_member_value(view, member->length, &parsed))
        return fail(error, "%s: byte %" PRIu64 ": the member '%s' is damaged or nests too deep to be copied", run->name,
                    member->offset, key);

    cJSON *tree = json_tree(parsed.value);
    text_json_string(text, key);
    text_char(text, ':');
    json_tree_write(text, tree);
    text_add(text, ",\n");

    cJSON_Delete(tree);
    return true;
}

static bool copy_header(Run *run, Text *text, Error *error) {
    for (size_t i = 0; i < run->header.count; i++)
        if (!copy_member(run, &run->header.at[i], text, error)) return false;
    return true;
}

static StrId intern_value(Run *run, JsonValue value, Text *scratch) {
    if (value.type != JSON_OBJECT && value.type != JSON_ARRAY) return intern(&run->strings, json_text(value, scratch));

    scratch->count = 0;
    json_compact(value.text, scratch);
    return intern(&run->strings, text_slice(scratch));
}

/* The spans that have an offset, in the order that reads each file once. */
static IndexList spans_by_offset(Run *run, const uint64_t *offsets) {
    IndexList spans = {0};
    for (uint32_t span = 0; span < run->drawn_count; span++)
        if (offsets[span] != NO_OFFSET) vec_push(&spans, span);

    sort_by_offsets(run, offsets, spans.at, spans.count);
    return spans;
}

/* Saves the search for the track where there is only one file. */
static uint32_t part_of(const Run *run, uint32_t span) {
    return run->parts.count > 1 ? span_track(run, span)->part : 0;
}

/* Sets the value of each span whose event at offsets[span] has the argument. */
static bool read_argument_at(Run *run, Key *key, const uint64_t *offsets, Progress *progress, Error *error) {
    const char *path = key->name + strlen("args.");
    IndexList spans = spans_by_offset(run, offsets);
    Event event = {0};
    Text scratch = {0};
    bool ok = true;

    for (uint32_t i = 0; i < spans.count; i++) {
        if (!progress_step(progress, "Reading arguments", i, spans.count)) {
            ok = fail_cancelled(error);
            break;
        }

        uint32_t span = spans.at[i];
        ok = read_event(run, part_of(run, span), offsets[span], &event, error);
        if (!ok) break;

        JsonValue value = event_arg_at(&event, path);
        if (!json_is_null(value)) key->owned[span] = intern_value(run, value, &scratch);
        if (value.type == JSON_ARRAY) key->is_list = true;
    }

    event_free(&event);
    vec_free(&scratch);
    vec_free(&spans);
    return ok;
}

static bool prepare_argument(Run *run, Key *key, Progress *progress, Error *error) {
    free(key->owned);
    key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    key->element = key->owned;

    if (!read_argument_at(run, key, run->offset, progress, error)) return false;

    const uint64_t *end_offsets = run_column_values(run, END_OFFSET_COLUMN);
    if (!end_offsets) return true;
    return read_argument_at(run, key, end_offsets, progress, error);
}

const Records EVENT_RECORDS = {
    .prepare_argument = prepare_argument,
    .span_event = span_event,
    .event_at = event_at,
    .copy_event = copy_event,
    .copy_header = copy_header,
};
