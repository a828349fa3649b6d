/* Reads the results.json of the older rocprof, and gives its events back in PyTorch's manner. */
#include "results.h"
#include "tracetop/formats/chrome.h"
#include "tracetop/io/json_tree.h"

/* The pids under which rocprof draws each kind of event. */
enum { PID_RANGES, PID_COPIES, PID_HIP, PID_HSA, PID_KFD, PID_FIRST_GPU = 6 };

/* What tracetop saves has a category. */
static bool claims(const Event *event) {
    return !event->cat.type && event_arg(event, "BeginNs").type && event_arg(event, "EndNs").type &&
           event_arg(event, "DurationNs").type;
}

static int64_t integer_or(JsonValue value, int64_t otherwise) {
    int64_t number = 0;
    return parse_scaled(value.text, 0, &number) ? number : otherwise;
}

static Spot spot_of(const Event *event) {
    return (Spot){integer_or(event->pid, -1), integer_or(event->tid, 0), integer_or(event->ts, 0)};
}

/* A copy that HSA recorded names no GPU, and so is drawn but not counted. */
static uint32_t work_site(ChromeReader *reader, const Event *event, const Result *result, Slice name) {
    Recorder *recorder = &((Results *)reader_state(reader))->recorder;
    if (result->device < 0) {
        reader_warn(reader, event, WARN_IGNORED, "a copy names no GPU; it is drawn, but not counted");
        return recorder_site(recorder, name, "gpu_user_annotation", ROLE_SUMMARY);
    }
    if (is_barrier(name)) return recorder_site(recorder, name, "gpu_user_annotation", ROLE_SUMMARY);

    uint32_t site = transfer_site(recorder, name);
    if (site != NONE) return site;
    if (result->spot.pid == PID_COPIES) return recorder_site(recorder, name, "gpu_memcpy", ROLE_COPY);
    return recorder_site(recorder, name, "kernel", ROLE_COMPUTE);
}

static bool is_on_device(Spot spot) { return spot.pid == PID_COPIES || spot.pid >= PID_FIRST_GPU; }

static uint32_t site_of(ChromeReader *reader, const Event *event, const Result *result) {
    Results *results = reader_state(reader);
    Slice name = json_text(event->name, &results->scratch);
    if (is_on_device(result->spot)) return work_site(reader, event, result, name);
    if (result->spot.pid == PID_RANGES) return recorder_range_site(&results->recorder, name, "roctx", TRACK_THREAD);

    const char *category = call_category(name);
    return recorder_site(&results->recorder, name, category ? category : "rocm_runtime", ROLE_CALL);
}

static void add_result(ChromeReader *reader, const Event *event) {
    Results *results = reader_state(reader);
    Ticks start = integer_or(event_arg(event, "BeginNs"), -1), end = integer_or(event_arg(event, "EndNs"), -1);
    if (start < 0 || end < start || end == 0 || end > TICK_LIMIT) {
        reader_warn(reader, event, WARN_BAD_TIME, "an event has no usable BeginNs and EndNs and was skipped");
        return;
    }

    Spot spot = spot_of(event);
    Result result = {.spot = spot, .start = start, .duration = end - start, .offset = event->offset, .launch = NONE};
    result.device = integer_or(event_arg(event, "dev-id"), spot.pid >= PID_FIRST_GPU ? spot.pid - PID_FIRST_GPU : -1);
    result.stream = integer_or(event_arg(event, "stream-id"), integer_or(event_arg(event, "queue-id"), spot.tid));

    /* Some versions repeat the drawing's pid in place of the real one. */
    result.process = integer_or(event_arg(event, "pid"), -1);
    if (result.process == spot.pid) result.process = -1;

    result.site = site_of(reader, event, &result);
    vec_push(&results->all, result);
}

/* The metadata only labels the pids above. */
static EventRoute route(ChromeReader *reader, const Event *event) {
    Results *results = reader_state(reader);
    char phase = event_phase(event);
    if (!phase) return EVENT_AS_USUAL;

    FlowEnd end = {spot_of(event), integer_or(event_other(event, "id"), -1)};
    if (phase == 'X') add_result(reader, event);
    else if (phase == 's') vec_push(&results->departures, end);
    else if (phase == 't' || phase == 'f') vec_push(&results->arrivals, end);
    else if (phase != 'M')
        reader_warn(reader, event, WARN_IGNORED, "an event that rocprof does not write was passed over");
    return EVENT_HANDLED;
}

static uint32_t track_of(Recorder *recorder, const Result *result, int64_t pid) {
    if (!is_on_device(result->spot)) return recorder_thread(recorder, pid, result->spot.tid, TRACK_THREAD);

    bool is_work = role_is_work(recorder->run->sites.at[result->site].role);
    return recorder_stream(recorder, pid, result->device, result->stream, is_work ? TRACK_STREAM : TRACK_SUMMARY);
}

/* An event that names no process goes with the first that does. */
static bool add_spans(const Results *results, Recorder *recorder, Error *error) {
    int64_t usual = -1;
    for (size_t i = 0; usual < 0 && i < results->all.count; i++) usual = results->all.at[i].process;

    for (size_t i = 0; i < results->all.count; i++) {
        const Result *result = &results->all.at[i];
        uint32_t track = track_of(recorder, result, result->process < 0 ? MAX(usual, 0) : result->process);
        uint32_t span =
            builder_add_span(recorder->builder, track, result->site, result->start, result->duration, result->offset);

        if (result->launch != NONE) recorder_correlate(recorder, span, result->launch);
        if (!builder_within_limits(recorder->builder, error)) return false;
    }
    return true;
}

static bool end(ChromeReader *reader, Builder *builder, Error *error) {
    Results *results = reader_state(reader);
    link_results(results);

    Recorder recorder = recorder_begin(builder, NULL, NULL, NULL);
    bool ok = add_spans(results, &recorder, error);
    recorder_end(&recorder);
    return ok;
}

static bool read_results(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    static const Dialect dialect = {.route = route, .end = end};
    Results results = {.recorder = {.builder = builder, .run = builder->run}};
    (void)options;

    bool ok = chrome_read(builder, stream, &dialect, &results, error);

    vec_free(&results.all);
    vec_free(&results.departures);
    vec_free(&results.arrivals);
    vec_free(&results.scratch);
    return ok;
}

/* A span of a database has all but its arguments from the run, and so has this. */
static cJSON *span_event(Run *run, uint32_t span, Error *error) {
    cJSON *recorded = EVENT_RECORDS.span_event(run, span, error);
    if (!recorded) return NULL;

    cJSON *arguments = cJSON_DetachItemViaPointer(recorded, json_tree_get(recorded, "args"));
    cJSON_Delete(recorded);
    return event_with_arguments(run, span, arguments ? arguments : allocated(cJSON_CreateObject()));
}

static bool prepare_argument(Run *run, Key *key, Progress *progress, Error *error) {
    return EVENT_RECORDS.prepare_argument(run, key, progress, error);
}

/* The file's own header describes the machine. */
static bool copy_header(Run *run, Text *text, Error *error) { return DATABASE_RECORDS.copy_header(run, text, error); }

static const Records RECORDS = {
    .prepare_argument = prepare_argument, .span_event = span_event, .copy_header = copy_header};

const Format ROCPROF_JSON_FORMAT = {
    .family = ROCPROF_FAMILY("rocprof", &RECORDS),
    .analysis = &GPU_ANALYSIS,
    .claims_event = claims,
    .preamble_mib = JSON_PREAMBLE_MIB,
    .read = read_results,
    .finish = recorder_finish,
};
