#include "tracetop/store/raw.h"
#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "tracetop/io/trace_scan.h"

#include <inttypes.h>

/* A merge may have more files than a process may have descriptors. */
static bool view_part(Run *run, uint32_t part, uint64_t offset, size_t wanted, Slice *view, Error *error) {
    if (part != run->open_part) source_rest(run->parts.at[run->open_part]);
    run->open_part = part;

    return source_view(run->parts.at[part], offset, wanted, view, error);
}

bool raw_event(Run *run, uint32_t part, uint64_t offset, Event *event, Error *error) {
    enum { FIRST_TRY = 64 * 1024 };
    Source *source = run->parts.at[part];
    for (size_t wanted = FIRST_TRY; wanted <= (size_t)EVENT_BYTES_LIMIT * 4; wanted *= 4) {
        Slice view;
        if (!view_part(run, part, offset, wanted, &view, error)) return false;
        Json json = {.at = view.at, .end = view.at + view.length};
        if (*view.at == '{' && event_parse_leniently(&json, event)) return true;
        if (view.length < wanted) break;
    }
    return fail(error, "%s: byte %" PRIu64 ": the event is no longer there; load the file again", source_name(source),
                offset);
}

cJSON *raw_span_tree(Run *run, uint32_t span, Error *error) {
    const uint64_t *end_offsets = run_column_values(run, END_OFFSET_COLUMN);
    uint32_t part = span_track(run, span)->part;
    Event event = {0};
    cJSON *tree = raw_event(run, part, run->offset[span], &event, error) ? json_tree(event.whole) : NULL;
    if (tree && end_offsets && end_offsets[span] != NO_OFFSET) {
        if (raw_event(run, part, end_offsets[span], &event, error)) {
            cJSON *more = json_tree(event.args);
            if (!cJSON_IsObject(json_tree_get(tree, "args"))) json_tree_set(tree, "args", cJSON_CreateObject());
            json_tree_merge(json_tree_get(tree, "args"), more, true);
            cJSON_Delete(more);
        } else {
            cJSON_Delete(tree);
            tree = NULL;
        }
    }
    event_free(&event);
    return tree;
}

bool raw_copy_header(Run *run, Text *text, Error *error) {
    for (size_t i = 0; i < run->header.count; i++) {
        HeaderMember member = run->header.at[i];
        Slice view;
        if (!view_part(run, 0, member.offset, member.length + 1, &view, error)) return false;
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

bool raw_span_line(Run *run, uint32_t span, Text *line, Error *error) {
    enum { SHOWN_BYTES = 1024 };
    Slice view;
    if (!view_part(run, span_track(run, span)->part, run->offset[span], SHOWN_BYTES, &view, error)) return false;
    size_t length = strcspn(view.at, "\r\n");
    text_append(line, (Slice){view.at, MIN(length, SHOWN_BYTES)});
    return true;
}

static void sort_by_offsets(const Run *run, const uint64_t *offsets, uint32_t *spans, size_t count) {
    int64_t *positions = xmalloc(count, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        positions[i] = raw_position(run->parts.count > 1 ? span_track(run, spans[i])->part : 0, offsets[spans[i]]);
    sort_by_key(positions, spans, count, NULL, NULL);
    free(positions);
}

void raw_sort_by_position(const Run *run, uint32_t *spans, size_t count) {
    sort_by_offsets(run, run->offset, spans, count);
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
             raw_event(run, part, offsets[span], &event, error);
        JsonValue value = ok ? event_arg_at(&event, key->name + strlen("args.")) : (JsonValue){0};
        if (!json_is_null(value)) key->owned[span] = intern_value(run, value, &scratch);
        key->is_list |= value.type == JSON_ARRAY;
    }
    event_free(&event);
    vec_free(&scratch);
    vec_free(&spans);
    return ok;
}

bool raw_read_argument(Run *run, Key *key, Progress *progress, Error *error) {
    const uint64_t *end_offsets = run_column_values(run, END_OFFSET_COLUMN);
    free(key->owned);
    key->element = key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    return read_argument_at(run, key, run->offset, progress, error) &&
           (!end_offsets || read_argument_at(run, key, end_offsets, progress, error));
}
