/* The table of events, which has the category, the link and the message of every other row. */
#include "rocpd.h"
#include "tracetop/base/sort.h"

enum { ID, CATEGORY, STACK, EXTRA };

bool is_marker_category(const char *category) {
    return category && (starts_with(category, "MARKER_CORE") || same_text(category, "rocm_marker_api"));
}

static StrId category_in(RocpdReader *reader, const Rows *rows) {
    int64_t id = row_integer_or(rows, CATEGORY, -1);
    StrId word = map_get(&reader->categories, (uint64_t)id);
    if (word != NONE) return word;

    word = intern(&reader->words, lookup_text(&reader->strings, id));
    map_put(&reader->categories, (uint64_t)id, word);
    return word;
}

static StrId message_in(RocpdReader *reader, Slice extra) {
    Text padded = {0}, decoded = {0};
    if (!extra.length) return NO_STR;

    text_append(&padded, extra);
    text_padded(&padded);

    Json json = {.at = json_skip_blanks(padded.at), .end = padded.at + extra.length};
    JsonValue object, message = {0};
    if (*json.at == '{' && json_value(&json, &object)) message = json_get(object, "message");
    StrId word = message.type == JSON_STRING ? intern(&reader->words, json_text(message, &decoded)) : NO_STR;

    vec_free(&padded);
    vec_free(&decoded);
    return word;
}

static void add_event(RocpdReader *reader, const Rows *rows) {
    RocpdEvent event = {.id = row_integer_or(rows, ID, -1), .category = category_in(reader, rows)};

    if (is_marker_category(strings_text(&reader->words, event.category)))
        event.value = message_in(reader, row_text(rows, EXTRA));
    else event.value = (uint32_t)((uint64_t)row_integer_or(rows, STACK, 0) % NONE);
    vec_push(&reader->events, event);
}

static int by_id(const void *a, const void *b) {
    return COMPARE(((const RocpdEvent *)a)->id, ((const RocpdEvent *)b)->id);
}

bool rocpd_read_events(RocpdReader *reader) {
    static const char *const columns[] = {"id", "category_id", "stack_id", "extdata", NULL};
    if (!rocpd_read(reader, "event", columns, STACK + 1, add_event)) return false;

    bool is_sorted = true;
    for (size_t i = 1; i < reader->events.count; i++)
        is_sorted &= reader->events.at[i - 1].id <= reader->events.at[i].id;
    if (!is_sorted) qsort(reader->events.at, reader->events.count, sizeof *reader->events.at, by_id);
    return true;
}

/* The ids mostly count up without gaps. */
const RocpdEvent *rocpd_event(const RocpdReader *reader, const Rows *rows, int column) {
    RocpdEvent wanted = {0};
    if (!reader->events.count || !row_integer(rows, column, &wanted.id)) return NULL;

    uint64_t guess = (uint64_t)wanted.id - (uint64_t)reader->events.at[0].id;
    if (guess < reader->events.count && reader->events.at[guess].id == wanted.id) return &reader->events.at[guess];
    return bsearch(&wanted, reader->events.at, reader->events.count, sizeof wanted, by_id);
}
