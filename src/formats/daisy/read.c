/* What daisy's events mean beyond the Chrome format. */
#include "daisy.h"

typedef struct {
    cJSON *schema; /* only when validating */
    Strings valid_forms;
    Text form;
    uint64_t events;
    Runtime runtime; /* of the aggregated region being added */
    Map column_of_metric;
} State;

static bool is_aggregated(const Event *event) { return slice_is(event->cat.text, "aggregated_region,daisy"); }

static bool is_region(const Event *event) { return slice_is(event->cat.text, "region,daisy") || is_aggregated(event); }

bool daisy_claims_event(const Event *event) {
    return is_region(event) || (event_arg(event, "docc").type && event_arg(event, "source_ranges").type);
}

/* What the writer leaves when no region ran. */
bool daisy_claims_text(Slice head) { return slice_is(slice_trim(head), "{\"traceEvents\":[\n\n]}"); }

/* One that the schema cannot tell from `number`, since its minimums are 0 and 1. */
static Slice like_number(Slice number) {
    enum { EXACT_DIGITS = 15 };
    size_t whole = strspn(number.at, "0123456789"), zeros = 0, fraction = 0;
    if (number.at[whole] == '.') fraction = strspn(number.at + whole + 1, "0123456789");
    if (fraction) zeros = strspn(number.at + whole + 1, "0");

    bool is_plain = number.length == whole + (fraction ? fraction + 1 : 0) && (whole == 1 || number.at[0] != '0');
    if (!is_plain || (fraction && number.length > EXACT_DIGITS) || whole > 2 * (size_t)EXACT_DIGITS) return number;

    if (number.at[0] == '0') return zeros == fraction ? SLICE("0") : SLICE("0.5");
    return zeros == fraction ? SLICE("1") : SLICE("1.5");
}

/* The calls of a region differ only in their numbers. False if it has an escape, which hides where strings end. */
static bool write_form(Slice event, Text *form) {
    const char *end = event.at + event.length, *written = event.at;
    form->count = 0;
    if (memchr(event.at, '\\', event.length)) return false;

    for (const char *at = event.at; at && at < end;) {
        if (*at == '"') {
            at = memchr(at + 1, '"', (size_t)(end - at - 1));
            if (at) at++;
        } else if (!JSON_WORD_BYTES[(unsigned char)*at]) {
            at++;
        } else {
            Slice word = slice_between(at, json_word_end(at));
            text_append(form, slice_between(written, at));
            text_append(form, is_digit(*at) ? like_number(word) : word);
            written = at = word.at + word.length;
        }
    }
    text_append(form, slice_between(written, end));
    return true;
}

static void validate_event(Run *run, State *state, const Event *event) {
    enum { FORMS_KEPT = 10000, LONGEST_FORM = 16384 };
    bool has_form =
        !event->whole.escaped && event->whole.text.length < LONGEST_FORM && write_form(event->whole.text, &state->form);
    if (has_form && strings_find(&state->valid_forms, text_slice(&state->form))) return;

    cJSON *tree = json_tree(event->whole);
    bool is_valid = schema_check_event(state->schema, tree, state->events, run->name, &run->warnings);
    cJSON_Delete(tree);

    if (is_valid && has_form && strings_limit(&state->valid_forms) < FORMS_KEPT)
        intern(&state->valid_forms, text_slice(&state->form));
}

static EventRoute route(ChromeReader *reader, const Event *event) {
    State *state = reader_state(reader);

    if (state->schema) validate_event(reader_run(reader), state, event);
    state->events++;

    return is_region(event) ? EVENT_AS_COMPLETE : EVENT_AS_USUAL;
}

static void read_element_id(Run *run, JsonValue written, Site *site) {
    int64_t id = 0;
    if (!parse_scaled(written.text, 0, &id)) return;

    site->slot[SLOT_ELEMENT] = run_intern(run, label_format("%lld", (long long)id).text);
}

static void read_docc(ChromeReader *reader, const Event *event, Site *site) {
    Json docc = json_enter(event_arg(event, "docc"), JSON_OBJECT);
    JsonMember member;

    while (json_member(&docc, &member)) {
        if (slice_is(member.key, "sdfg_name")) site->slot[SLOT_SDFG] = reader_intern(reader, member.value);
        else if (slice_is(member.key, "element_type")) site->slot[SLOT_TYPE] = reader_intern(reader, member.value);
        else if (slice_is(member.key, "element_id")) read_element_id(reader_run(reader), member.value, site);
    }
}

static void describe(ChromeReader *reader, const Event *event, NewSpan *draft) {
    Site *site = &draft->site;

    site->slot[SLOT_TARGET] = reader_intern(reader, event_arg(event, "target_type"));
    site->slot[SLOT_MODULE] = reader_intern(reader, event_arg(event, "module"));
    site->slot[SLOT_FUNCTION] = reader_intern(reader, event_arg(event, "function"));
    read_docc(reader, event, site);

    if (is_aggregated(event)) {
        State *state = reader_state(reader);
        state->runtime = describe_aggregate(reader, event, draft);
    }
}

/* The number of a metric's column, which may have come with a segment. NONE when there are too many metrics. */
static uint32_t find_or_add_metric(Run *run, const char *column_name) {
    size_t metrics = 0;

    for (uint32_t i = 0; i < run->columns.count; i++) {
        if (same_text(run->columns.at[i]->name, column_name)) return i;
        if (starts_with(run->columns.at[i]->name, METRIC_PREFIX)) metrics++;
    }
    if (metrics >= COLUMN_LIMIT) return NONE;

    run_column(run, column_name, COLUMN_NUMBER);
    return (uint32_t)run->columns.count - 1;
}

/* NULL when there are too many metrics. */
static Column *metric_column(ChromeReader *reader, const Event *event, Slice key) {
    Run *run = reader_run(reader);
    State *state = reader_state(reader);

    StrId name = reader_intern_key(reader, key);
    uint32_t index = map_get(&state->column_of_metric, name);
    if (index != NONE) return run->columns.at[index];

    char *column_name = xformat(METRIC_PREFIX "%s", run_text(run, name));
    index = find_or_add_metric(run, column_name);
    free(column_name);
    if (index == NONE) {
        reader_warn(reader, event, WARN_LIMIT, "a metric past the limit of %d is shown only in Details", COLUMN_LIMIT);
        return NULL;
    }

    map_put(&state->column_of_metric, name, index);
    return run->columns.at[index];
}

/* A metric is a number, or statistics of which the mean counts. NaN if it has neither. */
static double metric_value(JsonValue metric) {
    if (metric.type == JSON_OBJECT) {
        if (number_in(metric, "count") == 0) return NAN;
        return number_in(metric, "mean");
    }

    double value = 0;
    if (!parse_double(metric.text, &value)) return NAN;
    return value;
}

static void store_metrics(ChromeReader *reader, const Event *event, uint32_t span) {
    Json metrics = json_enter(event_arg(event, "metrics"), JSON_OBJECT);
    JsonMember metric;

    while (json_member(&metrics, &metric)) {
        if (slice_is(metric.key, "runtime")) continue;

        Column *column = metric_column(reader, event, metric.key);
        if (column) *column_number(column, span) = metric_value(metric.value);
    }
}

/* It was never left, or ran on a device whose clock was not read: either way nothing is known of its length. */
static void leave_untimed(ChromeReader *reader, const Event *event, uint32_t span) {
    Run *run = reader_run(reader);
    run->duration[span] = 0;
    run->flags[span] |= SPAN_UNFINISHED;

    if (json_is_null(event->dur))
        reader_warn(reader, event, WARN_UNFINISHED,
                    "a region has no dur; it holds no other and is kept out of sums and averages");
    else
        reader_warn(reader, event, WARN_NEGATIVE_DURATION,
                    "a region has a negative duration and is treated as unfinished");
}

static void added(ChromeReader *reader, const Event *event, uint32_t span) {
    Run *run = reader_run(reader);
    const State *state = reader_state(reader);

    if (is_region(event) && run->duration[span] < 0) leave_untimed(reader, event, span);
    if (is_aggregated(event)) store_aggregate(run, span, &state->runtime);
    store_metrics(reader, event, span);
}

/* Judged by what the stream holds so far: an object that goes on may still bring its events. */
static void validate_document(Run *run, Stream *stream) {
    if (slice_find(stream_unread(stream), "\"traceEvents\"")) return;
    if (*stream->at == '{' && !stream->ended) return;

    warn(&run->warnings, WARN_SCHEMA, run_whole(run), "must be an object with a traceEvents array");
}

static void *new_state(Run *run) {
    (void)run;
    return xcalloc(1, sizeof(State));
}

static void free_state(void *context) {
    State *state = context;

    cJSON_Delete(state->schema);
    strings_free(&state->valid_forms);
    vec_free(&state->form);
    map_free(&state->column_of_metric);
    free(state);
}

bool daisy_read(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    static const Dialect dialect = {
        .route = route,
        .describe = describe,
        .added = added,
        .new_state = new_state,
        .free_state = free_state,
        .is_divisible = true,
        .strict_commas = true,
    };
    State *state = new_state(builder->run);

    if (options->validate) {
        state->schema = allocated(cJSON_Parse(DAISY_SCHEMA));
        validate_document(builder->run, stream);
    }

    bool ok = chrome_read(builder, stream, &dialect, state, error);

    free_state(state);
    return ok;
}
