/* Rows read again, as the events that Details shows and that saving writes. */
#include "recorder.h"
#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "tracetop/io/json_tree.h"

#include <inttypes.h>

/* A run's `detail`: the one part that is open. */
typedef struct {
    const RowDialect *dialect;
    uint32_t part;
    Database *database; /* or NULL */
    Lookup strings;
    const char *strings_suffix; /* of the table that `strings` is of; NULL until it is open */
    RowReader reader;
    Map syncs; /* from a summary to its place in run->syncs */
} OpenPart;

static void close_part(OpenPart *open) {
    lookup_close(&open->strings);
    open->strings_suffix = NULL;
    row_reader_close(&open->reader);
    database_close(open->database);
    open->database = NULL;
}

static void free_part(void *detail) {
    OpenPart *open = detail;

    close_part(open);
    map_free(&open->syncs);
    free(open);
}

void keep_dialect(Run *run, const RowDialect *dialect) {
    run->detail = xmemdup(&(OpenPart){.dialect = dialect}, 1, sizeof(OpenPart));
    run->free_detail = free_part;
}

static bool open_part(Run *run, uint32_t part, Error *error) {
    OpenPart *open = run->detail;
    if (open->database && open->part == part) return true;

    if (open->database) source_rest(open->database->source);
    close_part(open);
    if (!source_wake(run->parts.at[part], error)) return false;

    open->part = part;
    open->database = database_open(run->parts.at[part], error);
    return open->database != NULL;
}

/* Where one file holds several sets of tables, those of a set end alike. */
static Lookup *strings_for(OpenPart *open, const DatabaseTable *table) {
    const RowDialect *dialect = open->dialect;
    const DatabaseTable *found = NULL;

    for (size_t i = 0; i < open->database->tables.count; i++) {
        const DatabaseTable *other = &open->database->tables.at[i];
        bool fits = starts_with(other->name, dialect->strings) &&
                    ends_with(table->name, other->name + strlen(dialect->strings));
        if (fits && (!found || strlen(other->name) > strlen(found->name))) found = other;
    }

    const char *suffix = found ? found->name + strlen(dialect->strings) : "";
    if (!same_text(suffix, open->strings_suffix)) {
        lookup_close(&open->strings);
        open->strings = lookup_open(open->database, found, dialect->string_id, dialect->string_text, NULL);
        open->strings_suffix = suffix;
    }
    return &open->strings;
}

#define DAMAGE_MEMBER "damaged"

/* With its null columns. NULL on failure. In a damaged table, a row that came in turn may not be found by its id. */
static cJSON *read_row(Run *run, uint32_t part, uint64_t record, Error *error) {
    OpenPart *open = run->detail;
    if (record == NO_OFFSET) return allocated(cJSON_CreateObject());
    if (!open_part(run, part, error)) return NULL;

    cJSON *row = database_row(open->database, &open->reader, record);
    if (!row && !source_check_same(run->parts.at[part], error)) return NULL;
    if (!row) {
        row = allocated(cJSON_CreateObject());
        json_tree_set(row, DAMAGE_MEMBER, cJSON_CreateString("the other columns of this row cannot be read"));
        return row;
    }

    const DatabaseTable *table = open->reader.table;
    open->dialect->amend(open->database, table, strings_for(open, table), row);
    return row;
}

bool member_integer(const cJSON *row, const char *column, int64_t *value) {
    const cJSON *member = json_tree_get(row, column);
    return member && member->valuestring && parse_scaled(slice_of(member->valuestring), 0, value);
}

void resolve_string(cJSON *row, const char *column, Lookup *strings) {
    int64_t id = 0;
    Slice text = member_integer(row, column, &id) ? lookup_text(strings, id) : (Slice){0};

    if (text.at) json_tree_set(row, column, cJSON_CreateString(text.at));
}

static cJSON *integer(int64_t value) { return cJSON_CreateRaw(label_format("%" PRId64, value).text); }

void add_sizes(cJSON *row, const char *name, const int64_t sizes[3]) {
    cJSON *array = allocated(cJSON_CreateArray());

    for (int i = 0; i < 3; i++) cJSON_AddItemToArray(array, allocated(integer(sizes[i])));
    json_tree_set(row, name, array);
}

static void drop_nulls(cJSON *row) {
    for (cJSON *member = row->child, *next = NULL; member; member = next) {
        next = member->next;
        if (cJSON_IsNull(member)) cJSON_Delete(cJSON_DetachItemViaPointer(row, member));
    }
}

static void set_microseconds(cJSON *event, const char *key, Ticks ns) {
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    json_tree_set(
        event, key,
        cJSON_CreateRaw(
            label_format("%s%" PRIu64 ".%03u", ns < 0 ? "-" : "", size / 1000, (unsigned)(size % 1000)).text));
}

static const Sync *sync_of_summary(Run *run, uint32_t summary) {
    OpenPart *open = run->detail;
    for (size_t i = open->syncs.count ? run->syncs.count : 0; i < run->syncs.count; i++)
        map_put(&open->syncs, run->syncs.at[i].summary, (uint32_t)i);

    uint32_t place = map_get(&open->syncs, summary);
    return place == NONE ? NULL : &run->syncs.at[place];
}

/* A call's own number serves as its id, which is then the same in no two processes. */
static void add_links(Run *run, uint32_t span, cJSON *arguments) {
    const Sync *sync = span >= run->span_count ? sync_of_summary(run, span) : NULL;
    uint32_t call = span_role(run, span) == ROLE_CALL ? span : NONE;
    if (span_is_work(run, span)) call = work_launch(run, span);
    if (sync) call = sync->call;

    if (call != NONE) json_tree_set(arguments, "correlation", integer(call));
    if (!sync || sync->event == NONE || !sync->awaited) return;

    json_tree_set(arguments, "wait_on_cuda_event_record_corr_id", integer(sync->event));
    json_tree_set(arguments, "wait_on_stream", cJSON_CreateRaw(run_text(run, sync->awaited)));
}

static void add_shapes(const Run *run, uint32_t span, cJSON *arguments) {
    Text padded = {0};
    if (!span_slot(run, span, SLOT_SHAPES)) return;

    text_add(&padded, run_text(run, span_slot(run, span, SLOT_SHAPES)));
    text_padded(&padded);

    Json json = {.at = padded.at, .end = padded.at + padded.count};
    JsonValue shapes;
    if (json_value(&json, &shapes)) json_tree_set(arguments, "Input Dims", json_tree(shapes));
    vec_free(&padded);
}

static const char *phase_of(const Run *run, const Track *track, uint32_t span) {
    if (track->kind == TRACK_ASYNC) return "b";
    return run->flags[span] & SPAN_UNFINISHED ? "B" : "X";
}

cJSON *event_with_arguments(Run *run, uint32_t span, cJSON *arguments) {
    const Track *track = span_track(run, span);

    drop_nulls(arguments);
    add_links(run, span, arguments);
    add_shapes(run, span, arguments);

    cJSON *event = allocated(cJSON_CreateObject());
    const char *phase = phase_of(run, track, span);
    json_tree_set(event, "ph", cJSON_CreateString(phase));
    json_tree_set(event, "cat", cJSON_CreateString(run_text(run, span_slot(run, span, SITE_CAT))));
    json_tree_set(event, "name", cJSON_CreateString(span_name(run, span)));
    json_tree_set(event, "pid", cJSON_CreateRaw(run_text(run, track->slot[TRACK_PID])));
    json_tree_set(event, "tid", cJSON_CreateRaw(run_text(run, track->slot[TRACK_TID])));
    if (track->kind == TRACK_ASYNC) json_tree_set(event, "id", integer(span));

    set_microseconds(event, "ts", run->start[span] + run->origin);
    if (*phase == 'X') set_microseconds(event, "dur", run->duration[span]);
    json_tree_set(event, "args", arguments);
    return event;
}

static cJSON *span_event(Run *run, uint32_t span, Error *error) {
    cJSON *row = read_row(run, span_track(run, span)->part, run->offset[span], error);
    return row ? event_with_arguments(run, span, row) : NULL;
}

/* It names the devices as PyTorch does, which also makes a saved file open as a GPU trace. */
static bool copy_header(Run *run, Text *text, Error *error) {
    Map named = {0};
    (void)error;
    text_add(text, "\"deviceProperties\":[");

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *stream = &run->tracks.at[i];
        if (stream->kind != TRACK_STREAM || stream->origin || !stream->slot[SLOT_MODEL]) continue;
        if (map_count(&named, stream->slot[TRACK_DEVICE])) continue;

        text_printf(text, "%s{\"id\":%s,\"name\":", named.count > 1 ? "," : "",
                    run_text(run, stream->slot[TRACK_DEVICE]));
        text_json_string(text, run_text(run, stream->slot[SLOT_MODEL]));
        text_char(text, '}');
    }

    text_add(text, "],\n");
    map_free(&named);
    return true;
}

/* A member's name, and then perhaps the place in its array. */
static const cJSON *member_at(const cJSON *row, const char *path) {
    const cJSON *member = json_tree_get(row, path);
    const char *dot = strrchr(path, '.');
    uint64_t place = 0;
    if (member || !dot || !parse_u64(slice_of(dot + 1), &place) || place > INT32_MAX) return member;

    char *name = xstrndup(path, (size_t)(dot - path));
    member = json_tree_get(row, name);
    free(name);
    return cJSON_IsNull(member) ? member : cJSON_GetArrayItem(member, (int)place);
}

static StrId intern_member(Run *run, Key *key, const cJSON *member) {
    if (cJSON_IsNull(member)) return NO_STR;
    if (member->valuestring) return run_intern(run, member->valuestring);

    Text written = {0}, compact = {0};
    json_tree_write(&written, member);
    json_compact(text_slice(&written), &compact);
    key->is_list = true;

    StrId value = intern(&run->strings, text_slice(&compact));
    vec_free(&written);
    vec_free(&compact);
    return value;
}

/* Whether it comes from the run, so that some rows of a table have it and others do not. */
static bool is_added_argument(const char *path) {
    return same_text(path, "correlation") || starts_with(path, "wait_on_") || starts_with(path, "Input Dims");
}

/* A table whose first row lacks the column is not read further. */
static bool prepare_argument(Run *run, Key *key, Progress *progress, Error *error) {
    free(key->owned);
    key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    key->element = key->owned;

    uint32_t *spans = identity_order(run->drawn_count);
    sort_by_record(run, spans, run->drawn_count);
    const char *path = key->name + strlen("args.");
    bool is_added = is_added_argument(path);
    Map lacking = {0};
    bool ok = true;

    for (uint32_t i = 0; ok && i < run->drawn_count; i++) {
        uint32_t span = spans[i], part = span_track(run, span)->part;
        uint64_t table = pair_key(part, record_table(run->offset[span]));
        if (!progress_step(progress, "Reading arguments", i, run->drawn_count)) ok = fail_cancelled(error);
        if (!ok || map_get(&lacking, table) != NONE) continue;

        cJSON *row = read_row(run, part, run->offset[span], error);
        if (row && is_added) {
            add_links(run, span, row);
            add_shapes(run, span, row);
        }

        const cJSON *member = member_at(row, path);
        if (member) key->owned[span] = intern_member(run, key, member);
        else if (!is_added && !strchr(path, '.') && !json_tree_get(row, DAMAGE_MEMBER)) map_put(&lacking, table, 1);

        ok = row != NULL;
        cJSON_Delete(row);
    }

    map_free(&lacking);
    free(spans);
    return ok;
}

const Records DATABASE_RECORDS = {
    .prepare_argument = prepare_argument, .span_event = span_event, .copy_header = copy_header, .are_rows = true};
