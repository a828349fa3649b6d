#include "daisy.h"
#include "tracetop/base/sort.h"
#include "tracetop/formats/chrome.h"
#include "tracetop/formats/format.h"
#include "tracetop/store/index.h"

#define METRIC_PREFIX "metric "

typedef enum { CALLS, MEAN, LEAST, MOST, DEVIATION, STATISTICS } Statistic;
static const char *const STATISTIC_COLUMNS[STATISTICS] = {"calls", "mean", "min", "max", "deviation"};

typedef struct {
    cJSON *schema; /* only when validating */
    uint64_t events;
    double statistics[STATISTICS]; /* of the event being added, in ns */
    Map column_of_metric;
} State;

static bool is_aggregated(const Event *event) { return slice_is(event->cat.text, "aggregated_region,daisy"); }
static bool is_region(const Event *event) { return slice_is(event->cat.text, "region,daisy") || is_aggregated(event); }

static bool claims_event(const Event *event) {
    return is_region(event) || (event_arg(event, "docc").type && event_arg(event, "source_ranges").type);
}

/* What the writer leaves when no region ran. */
static bool claims_text(Slice head) { return slice_is(slice_trim(head), "{\"traceEvents\":[\n\n]}"); }

static EventRoute route(ChromeReader *reader, const Event *event) {
    State *state = reader_state(reader);
    if (state->schema) {
        cJSON *tree = json_tree(event->whole);
        schema_check_event(state->schema, tree, state->events, reader_run(reader)->name, &reader_run(reader)->warnings);
        cJSON_Delete(tree);
    }
    state->events++;
    return is_region(event) ? EVENT_AS_COMPLETE : EVENT_AS_USUAL;
}

static double number_in(JsonValue object, const char *key) {
    double value = 0;
    return parse_double(json_get(object, key).text, &value) ? value : NAN;
}

/* Through the digits, so that 170.579 us is exactly 170579 ns. */
static double nanoseconds_in(JsonValue object, const char *key) {
    int64_t femtoseconds = 0;
    return parse_scaled(json_get(object, key).text, 9, &femtoseconds) ? (double)(femtoseconds / 1e6L)
                                                                      : number_in(object, key) * 1000;
}

static void describe_aggregate(ChromeReader *reader, const Event *event, NewSpan *draft) {
    double *statistics = ((State *)reader_state(reader))->statistics;
    JsonValue runtime = json_get(event_arg(event, "metrics"), "runtime");
    double calls = number_in(runtime, "count");
    draft->kind = TRACK_TOTALS;
    if (!(calls >= 0 && calls < 1e15)) {
        reader_warn(reader, event, WARN_BAD_VALUE,
                    "an aggregated region has no usable runtime count and is taken as one call");
        calls = 1;
    }
    statistics[CALLS] = floor(calls);
    statistics[MEAN] = nanoseconds_in(runtime, "mean");
    statistics[LEAST] = nanoseconds_in(runtime, "min");
    statistics[MOST] = nanoseconds_in(runtime, "max");
    statistics[DEVIATION] = runtime_deviation(number_in(runtime, "variance")) * 1000;
    for (int i = MEAN; calls < 1 && i < STATISTICS; i++) statistics[i] = NAN; /* the writer leaves garbage there */
    double total = calls < 1 ? 0 : statistics[MEAN] * calls;
    bool disagrees = draft->duration >= 0 && fabs((double)draft->duration - total) > 0.01 * total + 1;
    if (disagrees && calls >= 1)
        reader_warn(reader, event, WARN_BAD_VALUE,
                    "a region's dur is not its mean times its count; the latter is used");
    if (draft->duration < 0 || disagrees)
        draft->duration = total >= 0 && total < (double)(TICK_LIMIT - MAX(draft->start, 0)) ? llround(total) : 0;
}

static void describe(ChromeReader *reader, const Event *event, NewSpan *draft) {
    StrId *slot = draft->site.slot;
    slot[SLOT_TARGET] = reader_intern(reader, event_arg(event, "target_type"));
    slot[SLOT_MODULE] = reader_intern(reader, event_arg(event, "module"));
    slot[SLOT_FUNCTION] = reader_intern(reader, event_arg(event, "function"));
    JsonMember member;
    for (Json docc = json_enter(event_arg(event, "docc"), JSON_OBJECT); json_member(&docc, &member);) {
        int64_t id = 0;
        if (slice_is(member.key, "sdfg_name")) slot[SLOT_SDFG] = reader_intern(reader, member.value);
        else if (slice_is(member.key, "element_type")) slot[SLOT_TYPE] = reader_intern(reader, member.value);
        else if (slice_is(member.key, "element_id") && parse_scaled(member.value.text, 0, &id))
            slot[SLOT_ELEMENT] = run_intern(reader_run(reader), label_format("%lld", (long long)id).text);
    }
    if (is_aggregated(event)) describe_aggregate(reader, event, draft);
}

static Column *metric_column(ChromeReader *reader, const Event *event, Slice key) {
    Run *run = reader_run(reader);
    State *state = reader_state(reader);
    StrId name = reader_intern(reader, (JsonValue){key, JSON_STRING, true});
    uint32_t index = map_get(&state->column_of_metric, name);
    if (index != NONE) return run->columns.at[index];
    if (state->column_of_metric.count >= COLUMN_LIMIT) {
        reader_warn(reader, event, WARN_LIMIT, "a metric past the limit of %d is shown only in Details", COLUMN_LIMIT);
        return NULL;
    }
    map_put(&state->column_of_metric, name, (uint32_t)run->columns.count);
    char *column_name = xformat(METRIC_PREFIX "%s", run_text(run, name));
    Column *column = run_column(run, column_name, COLUMN_NUMBER);
    free(column_name);
    return column;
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
    const State *state = reader_state(reader);
    if (is_region(event) && reader_run(reader)->duration[span] < 0) leave_untimed(reader, event, span);

    for (int i = 0; is_aggregated(event) && i < STATISTICS; i++)
        *column_number(run_column(reader_run(reader), STATISTIC_COLUMNS[i], COLUMN_NUMBER), span) =
            state->statistics[i];
    JsonMember metric;
    for (Json metrics = json_enter(event_arg(event, "metrics"), JSON_OBJECT); json_member(&metrics, &metric);) {
        Column *column = slice_is(metric.key, "runtime") ? NULL : metric_column(reader, event, metric.key);
        double value = NAN;
        if (metric.value.type == JSON_OBJECT)
            value = number_in(metric.value, "count") == 0 ? NAN : number_in(metric.value, "mean");
        else if (!parse_double(metric.value.text, &value)) value = NAN;
        if (column) *column_number(column, span) = value;
    }
}

static bool read_regions(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    static const Dialect dialect = {.route = route, .describe = describe, .added = added, .strict_commas = true};
    State state = {.schema = options->validate ? allocated(cJSON_Parse(DAISY_SCHEMA)) : NULL};
    if (state.schema && !slice_find(stream_unread(stream), "\"traceEvents\"") && (*stream->at != '{' || stream->ended))
        warn(&run->warnings, WARN_SCHEMA, run_whole(run), "must be an object with a traceEvents array");
    bool ok = chrome_read(builder, stream, &dialect, &state, error);
    cJSON_Delete(state.schema);
    map_free(&state.column_of_metric);
    return ok;
}

static int by_region_then_lines(const void *context, uint32_t left, uint32_t right) {
    const Run *run = context;
    const StrId *a = run->sites.at[left].slot, *b = run->sites.at[right].slot;
    static const int slots[] = {SLOT_MODULE, SLOT_FUNCTION, SLOT_SDFG, SLOT_ELEMENT};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (a[slots[i]] != b[slots[i]]) return COMPARE(a[slots[i]], b[slots[i]]) * 2;
    return COMPARE(natural_compare(run_text(run, a[SITE_NAME]), run_text(run, b[SITE_NAME])), 0);
}

/* Line numbers move with every edit, so regions that nothing else tells apart are known by their order. */
static void name_stably(Run *run) {
    uint32_t *order = identity_order(run->sites.count), rank = 0;
    sort_indexes(order, run->sites.count, by_region_then_lines, run);
    for (size_t i = 0; i < run->sites.count; i++) {
        int step = i ? abs(by_region_then_lines(run, order[i - 1], order[i])) : 2;
        rank = step == 2 ? 0 : rank + (uint32_t)step;
        StrId *slot = run->sites.at[order[i]].slot;
        const char *name = run_text(run, slot[SITE_NAME]), *lines = strstr(name, " [L");
        slot[SITE_STABLE_NAME] =
            intern_format(&run->strings, "%.*s #%u", (int)(lines ? (size_t)(lines - name) : strlen(name)), name, rank);
    }
    free(order);
}

static void add_metric_keys(Run *run) {
    for (size_t i = 0; i < run->columns.count; i++) {
        const char *column = run->columns.at[i]->name;
        if (!starts_with(column, METRIC_PREFIX)) continue;
        const char *name = column + strlen(METRIC_PREFIX),
                   *plain = starts_with(name, STATIC_PREFIX) ? name + strlen(STATIC_PREFIX) : name;
        char *twin = xformat(METRIC_PREFIX "%s", plain);
        bool has_alias = plain != name && !run_find_column(run, twin) && !run_find_key(run, plain),
             is_flop = strcmp(plain, "flop") == 0 && (has_alias || plain == name);
        free(twin);
        if (run_find_key(run, name)) continue;
        run_add_key(run, &(Key){.name = name,
                                .alias = has_alias ? plain : NULL,
                                .title = has_alias                     ? plain
                                         : starts_with(name, "perf::") ? name + strlen("perf::")
                                                                       : NULL,
                                .kind = KEY_METRIC,
                                .numbers = run_column_values(run, column),
                                .rate = is_flop ? "flop_per_s" : NULL,
                                .rate_title = "FLOP/s"});
    }
}

/* All that is known of an aggregated region's place in time is its first entry. */
static void mark_first_entries(Builder *builder) {
    Run *run = builder->run;
    const double *calls = column_values(run_find_column(run, STATISTIC_COLUMNS[CALLS]), run->span_count);
    Ticks earliest = INT64_MAX;
    for (uint32_t span = 0; span < run->span_count; span++)
        if (run->start[span] || calls[span] != 0) earliest = MIN(earliest, run->start[span]);
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (!run->start[span] && calls[span] == 0)
            run->start[span] = earliest == INT64_MAX ? 0 : earliest; /* never entered */
        else if (!isnan(calls[span]))
            vec_push(&run->marks,
                     (Mark){run->start[span], NO_OFFSET, NAN, builder->track[span], span_slot(run, span, SITE_NAME)});
    }
}

static void use_aggregates(Run *run) {
    const double *columns[STATISTICS];
    for (int i = 0; i < STATISTICS; i++) columns[i] = run_column_values(run, STATISTIC_COLUMNS[i]);
    run->aggregates = (Aggregates){columns[CALLS], columns[MEAN], columns[LEAST], columns[MOST], columns[DEVIATION]};
    run->wall = -1;
    run->tree_keys = "module,function";
    run->timeline_note = "Aggregated regions have totals, not intervals: only each one's first entry can be marked.";
    uint32_t singles = 0;
    for (uint32_t span = 0; span < run->span_count; span++) singles += !span_is_aggregate(run, span);
    warn_many(&run->warnings, WARN_MIXED, singles, run_whole(run),
              "a single invocation stands among aggregated regions");
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    static const Key keys[] = {
        {.name = "target", .alias = "target_type", .kind = KEY_SITE, .slot = SLOT_TARGET},
        {.name = "module", .kind = KEY_SITE, .slot = SLOT_MODULE},
        {.name = "function", .kind = KEY_SITE, .slot = SLOT_FUNCTION},
        {.name = "element",
         .alias = "element_id",
         .kind = KEY_SITE,
         .slot = SLOT_ELEMENT,
         .is_numeric = true,
         .qualifier = "sdfg",
         .hint = "These regions carry no SDFG data."},
        {.name = "type", .alias = "element_type", .kind = KEY_SITE, .slot = SLOT_TYPE},
        {.name = "sdfg", .alias = "sdfg_name", .kind = KEY_SITE, .slot = SLOT_SDFG},
    };
    (void)options, (void)error;
    bool aggregated = run_find_column(run, STATISTIC_COLUMNS[CALLS]) != NULL;
    if (aggregated) mark_first_entries(builder);
    builder_sort(builder);
    nest_regions(run);
    run_measure(run);
    if (aggregated) use_aggregates(run);
    name_stably(run);
    for (size_t i = 0; i < COUNT_OF(keys); i++) run_add_key(run, &keys[i]);
    add_metric_keys(run);
    return true;
}

const Format DAISY_FORMAT = {
    .family =
        {
            .name = "daisy",
            .title = "daisy",
            .records = &EVENT_RECORDS,
            .identity = "target,element,sdfg,module,function,type",
            .stable_identity = "element,sdfg,module,function",
            .span_keys = "target,element,sdfg,module,function,type",
            .pickers = {"target", "module", "element"},
            .colour_key = "target",
        },
    .analysis = &DAISY_ANALYSIS,
    .claims_event = claims_event,
    .claims_text = claims_text,
    .preamble_mib = JSON_PREAMBLE_MIB,
    /* The schema allows a region with no dur or ts, and upstream's parser takes NaN. */
    .fault_kinds = KIND_BIT(WARN_SCHEMA) | (KIND_BIT(WARN_BARE_WORD) - 1) | KIND_BIT(WARN_ENCODING),
    .read = read_regions,
    .finish = finish,
};
