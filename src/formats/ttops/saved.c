/* Rows as Chrome events and back. An event's arguments are the row's cells, so a saved report is a report again. */
#include "tracetop/store/saved.h"
#include "report.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/io/trace_scan.h"

#include <inttypes.h>

#define REPORT_MEMBER "tracetop_ops_report"

/* What was found from the rows around it, which a filter may have left out. */
#define PLACE_MEMBER "tracetop_row"

enum { NS_PER_US = 1000, NS_DECIMALS = 3 };

static void set_text(cJSON *object, const char *key, const char *text) {
    if (text) json_tree_set(object, key, cJSON_CreateString(text));
}

static void set_count(cJSON *object, const char *key, uint32_t count) {
    json_tree_set(object, key, cJSON_CreateRaw(label_format("%u", count).text));
}

static void set_time(cJSON *object, const char *key, Ticks ns) {
    Label us = label_format("%" PRId64 ".%03" PRId64, ns / NS_PER_US, ns % NS_PER_US);
    json_tree_set(object, key, cJSON_CreateRaw(us.text));
}

static cJSON *place_of_row(const Run *run, const Row *row) {
    cJSON *place = allocated(cJSON_CreateObject());

    set_count(place, "id", row->id);
    set_count(place, "op", row->op);
    set_count(place, "step", row->step);
    set_text(place, "signpost", run_text(run, row->signpost));
    return place;
}

static cJSON *event_of_row(const Run *run, const Row *row) {
    cJSON *event = allocated(cJSON_CreateObject());
    cJSON *cells = allocated(cJSON_CreateObject());
    Label chip = label_format("chip %u", row->chip);

    set_text(event, "ph", row->kind == ROW_SIGNPOST ? "i" : "X");
    set_text(event, "name", row_text(run, row, FIELD_CODE));
    set_count(event, "pid", row->origin);
    set_text(event, "tid", row->kind == ROW_DEVICE ? chip.text : "host");
    set_time(event, "ts", row->start);
    if (row->kind != ROW_SIGNPOST) set_time(event, "dur", run->duration[row->span]);

    for (int field = 0; field < FIELDS; field++) set_text(cells, FIELD_TITLES[field], row_text(run, row, field));
    json_tree_set(event, "args", cells);
    json_tree_set(event, PLACE_MEMBER, place_of_row(run, row));
    return event;
}

static cJSON *span_event(Run *run, uint32_t span, Error *error) {
    const OpsReport *report = run->detail;
    const uint32_t *row_of = run_column_values(run, ROW_COLUMN);
    (void)error;

    return event_of_row(run, &report->rows.at[row_of[span]]);
}

static int by_position(const void *wanted, const void *item) {
    const int64_t *position = wanted;
    const Row *row = item;
    int64_t own = record_position(row->part, row->offset);

    return (*position > own) - (*position < own);
}

static cJSON *event_at(Run *run, uint32_t part, uint64_t offset, Error *error) {
    const OpsReport *report = run->detail;
    int64_t position = record_position(part, offset);
    const Row *row = bsearch(&position, report->rows.at, report->rows.count, sizeof *row, by_position);
    (void)error;

    assert(row);
    return event_of_row(run, row);
}

static bool copy_header(Run *run, Text *text, Error *error) {
    (void)run, (void)error;

    text_add(text, "\"" REPORT_MEMBER "\":1,");
    return true;
}

const Records REPORT_RECORDS = {.span_event = span_event, .event_at = event_at, .copy_header = copy_header};

bool claims_saved_report(const JsonMember *member) { return slice_is(member->key, REPORT_MEMBER); }

typedef struct {
    Run *run;
    Stream *stream;
    uint32_t first_origin;
    Map origins; /* the parts of a saved merge, numbered */
} Reader;

static StrId get_text(Run *run, const cJSON *object, const char *key) {
    return run_intern(run, cJSON_GetStringValue(json_tree_get(object, key)));
}

/* 0 if it is missing. */
static uint32_t get_count(const cJSON *object, const char *key) {
    double number = 0;
    if (!json_tree_number(json_tree_get(object, key), &number) || !(number >= 0 && number < NONE)) return 0;
    return (uint32_t)number;
}

static void add_saved_row(Reader *reader, const cJSON *event, Row row) {
    Run *run = reader->run;
    const cJSON *place = json_tree_get(event, PLACE_MEMBER);
    const cJSON *cells = json_tree_get(event, "args");

    row.id = get_count(place, "id");
    row.op = get_count(place, "op");
    row.step = get_count(place, "step");
    row.signpost = get_text(run, place, "signpost");
    row.origin = reader->first_origin + map_number(&reader->origins, get_count(event, SAVED_PART_MEMBER));

    for (int field = 0; field < FIELDS; field++) row.cell[field] = get_text(run, cells, FIELD_TITLES[field]);
    ttops_add_row(run, &row, run_location(run, row.offset));
}

static bool on_event(void *context, const Event *event) {
    Reader *reader = context;
    Row row = {.is_saved = true, .offset = event->offset};
    bool has_start = parse_scaled(event->ts.text, NS_DECIMALS, &row.start) && row.start >= 0;
    reader->stream->patience = 0;

    if (!has_start || !event_other(event, PLACE_MEMBER).type) {
        warn(&reader->run->warnings, WARN_BAD_RECORD, run_location(reader->run, event->offset),
             "an event is no row of the saved ops report and was skipped");
        return true;
    }

    cJSON *tree = json_tree(event->whole);
    add_saved_row(reader, tree, row);
    cJSON_Delete(tree);
    return true;
}

static void on_fault(void *context, ScanFault fault, const char *at) {
    Reader *reader = context;
    Warnings *warnings = &reader->run->warnings;
    Location where = run_location(reader->run, stream_offset(reader->stream, at));

    if (fault == FAULT_TRUNCATED)
        warn(warnings, WARN_TRUNCATED, where, "the file is cut off; the events before this point are shown");
    else warn(warnings, WARN_SYNTAX, where, "invalid JSON; an op may be missing");
}

static bool end_file(const void *context, Builder *builder, Error *error) {
    const Reader *reader = context;
    (void)error;

    report_of(builder->run)->origins += (uint32_t)reader->origins.count;
    return true;
}

bool read_saved_report(Builder *builder, Stream *stream, Error *error) {
    Reader reader = {.run = builder->run, .stream = stream, .first_origin = report_of(builder->run)->origins};

    builder->ender = (Ender){end_file, &reader};
    bool has_events = trace_scan(stream, &(TraceHandler){on_event, NULL, on_fault, &reader, NULL});
    builder->ender = (Ender){0};

    end_file(&reader, builder, error);
    map_free(&reader.origins);

    if (has_events) return true;
    return fail(error, "%s: the file is cut off before its first event; save it again", source_name(stream->source));
}
