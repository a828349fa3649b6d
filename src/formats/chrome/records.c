/* Events read again from the file, where their arguments stay. */
#include "reader.h"
#include "tracetop/base/utf8.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/io/trace_scan.h"

#include <inttypes.h>

/* The slices in `event` last until a part is read again. */
static bool read_event(Run *run, uint32_t part, uint64_t offset, Event *event, Error *error) {
    enum { FIRST_TRY = 64 * 1024 };
    Source *source = run->parts.at[part];
    for (size_t wanted = FIRST_TRY; wanted <= (size_t)EVENT_BYTES_LIMIT * 4; wanted *= 4) {
        Slice view;
        if (!view_record(run, part, offset, wanted, &view, error)) return false;
        Json json = {.at = view.at, .end = view.at + view.length};
        if (*view.at == '{' && event_parse_leniently(&json, event)) return true;
        if (view.length < wanted) break;
    }
    return fail(error, "%s: byte %" PRIu64 ": the event is no longer there; load the file again", source_name(source),
                offset);
}

static cJSON *event_at(Run *run, uint32_t part, uint64_t offset, Error *error) {
    Event event = {0};
    cJSON *tree = read_event(run, part, offset, &event, error) ? json_tree(event.whole) : NULL;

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

static bool copy_header(Run *run, Text *text, Error *error) {
    for (size_t i = 0; i < run->header.count; i++) {
        HeaderMember member = run->header.at[i];
        Slice view;
        if (!view_record(run, 0, member.offset, member.length + 1, &view, error)) return false;
        Json json = {.at = view.at, .end = view.at + view.length}, lenient = json;
        JsonMember read = {0};
        lenient.lenient = true;
        if (!(json_value(&json, &read.value) && json.at == view.at + member.length) &&
            !json_lenient_value(&lenient, &read))
            return fail(error, "%s: byte %" PRIu64 ": the member '%s' is damaged or nests too deep to be copied",
                        run->name, member.offset, run_text(run, member.key));
        cJSON *tree = json_tree(read.value);
        text_json_string(text, run_text(run, member.key));
        text_char(text, ':');
        json_tree_write(text, tree);
        text_add(text, ",\n");
        cJSON_Delete(tree);
    }
    return true;
}

static StrId intern_value(Run *run, JsonValue value, Text *scratch) {
    if (value.type != JSON_OBJECT && value.type != JSON_ARRAY) return intern(&run->strings, json_text(value, scratch));
    scratch->count = 0;
    json_compact(value.text, scratch);
    return intern(&run->strings, text_slice(scratch));
}

/* Sets the value of each span whose event at offsets[span] has the argument. */
static bool read_argument_at(Run *run, Key *key, const uint64_t *offsets, Progress *progress, Error *error) {
    IndexList spans = {0};
    for (uint32_t span = 0; span < run->drawn_count; span++)
        if (offsets[span] != NO_OFFSET) vec_push(&spans, span);
    sort_by_offsets(run, offsets, spans.at, spans.count);
    Event event = {0};
    Text scratch = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < spans.count; i++) {
        uint32_t span = spans.at[i], part = run->parts.count > 1 ? span_track(run, span)->part : 0;
        ok = (progress_step(progress, "Reading arguments", i, spans.count) || fail_cancelled(error)) &&
             read_event(run, part, offsets[span], &event, error);
        JsonValue value = ok ? event_arg_at(&event, key->name + strlen("args.")) : (JsonValue){0};
        if (!json_is_null(value)) key->owned[span] = intern_value(run, value, &scratch);
        key->is_list |= value.type == JSON_ARRAY;
    }
    event_free(&event);
    vec_free(&scratch);
    vec_free(&spans);
    return ok;
}

static bool prepare_argument(Run *run, Key *key, Progress *progress, Error *error) {
    const uint64_t *end_offsets = run_column_values(run, END_OFFSET_COLUMN);
    free(key->owned);
    key->element = key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    return read_argument_at(run, key, run->offset, progress, error) &&
           (!end_offsets || read_argument_at(run, key, end_offsets, progress, error));
}

const Records EVENT_RECORDS = {
    .prepare_argument = prepare_argument, .span_event = span_event, .event_at = event_at, .copy_header = copy_header};
