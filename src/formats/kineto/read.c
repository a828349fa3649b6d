/* What Kineto's events mean beyond the Chrome format. */
#include "inputs.h"
#include "kineto.h"
#include "memory.h"
#include "tracetop/analysis/collectives.h"
#include "tracetop/formats/chrome.h"
#include "tracetop/store/index.h"
#include "tracetop/store/saved.h"

typedef struct {
    Map category_roles;
    Role role; /* of the event being added */
    Column *correlation;
    Strings raw_shapes; /* as the file spells them */
    IndexList shapes;   /* the same, compacted */
    Text scratch;
    InputCache inputs;
    DeviceNames devices;
} State;

bool kineto_claims_event(const Event *event) {
    Slice cat = event->cat.text;
    if (slice_is(cat, "cpu_op") || slice_is(cat, "python_function") || slice_is(cat, "user_annotation")) return true;
    if (slice_is(event->pid.text, "CPU functions")) return true;
    if (slice_is(cat, "async_npu") || (!cat.length && event_arg(event, "Task Type").type)) return true;

    return role_of_category(cat) != ROLE_NONE &&
           (event_arg(event, "External id").type || event_arg(event, "correlation").type);
}

bool kineto_claims_member(const JsonMember *member) {
    return slice_is(member->key, "deviceProperties") || slice_is(member->key, "distributedInfo") ||
           slice_is(member->key, "baseTimeNanoseconds");
}

/* These flows only repeat the correlation ids. Ascend's are its only links. */
static bool is_redundant_flow(const Event *event) {
    Slice cat = event->cat.text;
    return slice_is(cat, "ac2g") || slice_is(cat, "async") || slice_is(cat, "async_gpu") ||
           slice_is(cat, "async_cpu_to_gpu");
}

static bool is_zero_time(const ChromeReader *reader, JsonValue value) {
    Ticks time = 0;
    return reader_time(reader, value, &time) && time == 0;
}

static bool is_untimed_work(const ChromeReader *reader, const Event *event) {
    /* The cheapest test comes first, since nearly every event fails it. */
    if (!slice_starts(event->ts.text, "0")) return false;
    if (!role_is_work(role_of_category(event->cat.text))) return false;
    if (reader_run(reader)->prediction) return false; /* there, work may well take no time */

    return is_zero_time(reader, event->ts) && is_zero_time(reader, event->dur);
}

static EventRoute route(ChromeReader *reader, const Event *event) {
    char phase = event_phase(event);

    if ((phase == 's' || phase == 'f') && is_redundant_flow(event)) {
        reader_keep_redundant_flow(reader, event);
        return EVENT_HANDLED;
    }

    if (phase == 'i' && is_memory_event(event)) return route_memory_event(reader, event);

    if (phase == 'X' && is_untimed_work(reader, event)) {
        reader_warn(reader, event, WARN_BAD_TIME,
                    "device work was recorded with neither start nor duration and was skipped");
        return EVENT_HANDLED;
    }
    return EVENT_AS_USUAL;
}

/* Each spelling is compacted only once. */
static StrId intern_shapes(Run *run, State *state, JsonValue dims) {
    if (dims.type != JSON_ARRAY) return NO_STR;

    uint32_t index = intern(&state->raw_shapes, dims.text) - 1;
    if (index == state->shapes.count) {
        state->scratch.count = 0;
        json_compact(dims.text, &state->scratch);

        StrId compacted = intern(&run->strings, text_slice(&state->scratch));
        vec_push(&state->shapes, compacted);
    }
    return state->shapes.at[index];
}

static Role cached_role(const Run *run, State *state, StrId category) {
    if (category == NO_STR) return ROLE_NONE;

    uint32_t known = map_get(&state->category_roles, category);
    if (known != NONE) return (Role)known;

    Role role = role_of_category(slice_of(run_text(run, category)));
    map_put(&state->category_roles, category, role);
    return role;
}

static void describe(ChromeReader *reader, const Event *event, NewSpan *draft) {
    State *state = reader_state(reader);
    Run *run = reader_run(reader);
    StrId *slot = draft->site.slot;

    Role role = cached_role(run, state, slot[SITE_CAT]);
    role = refine_role(role, event);

    draft->site.role = role;
    if (slice_starts(event->name.text, STEP_PREFIX)) name_if_step(run, &draft->site);
    role = draft->site.role;

    if (role_is_work(role)) draft->kind = TRACK_STREAM;
    else if (role == ROLE_SUMMARY) draft->kind = TRACK_SUMMARY;
    else if (role != ROLE_CALL) slot[SLOT_SHAPES] = intern_shapes(run, state, event_arg(event, "Input Dims"));

    if (role == ROLE_OPERATOR) describe_operator(reader, &state->inputs, event, &draft->site);
    if (role == ROLE_COMM) describe_collective(reader, &state->inputs, event, &draft->site);
    if (role == ROLE_COMM) slot[SLOT_PEERS] = reader_intern(reader, event_arg(event, "Process Group Name"));

    state->role = role;
}

static bool parse_correlation(Slice text, uint64_t *id) {
    int64_t rounded = 0;
    if (parse_u64(text, id)) return true;
    if (!parse_scaled(text, 0, &rounded) || rounded < 0) return false;

    *id = (uint64_t)rounded;
    return true;
}

static void add_awaited_event(ChromeReader *reader, const Event *event, uint32_t span) {
    Run *run = reader_run(reader);
    uint64_t id = 0;
    if (!parse_correlation(event_arg(event, "wait_on_cuda_event_record_corr_id").text, &id)) return;

    StrId stream = reader_intern(reader, event_arg(event, "wait_on_stream"));
    *column_u32(run_column(run, EVENT_CORRELATION_COLUMN, COLUMN_INDEX), span) = (uint32_t)(id % NONE);
    *column_u32(run_column(run, EVENT_STREAM_COLUMN, COLUMN_TEXT), span) = stream;
}

/* A sequence number counts within a process group, and says nothing without one. */
static void number_collective(ChromeReader *reader, const Event *event, uint32_t span) {
    uint64_t id = 0;
    bool has_group = event_arg(event, "Process Group Name").text.length > 0;
    bool is_numbered = (parse_u64(event_arg(event, "Comms Id").text, &id) && id) ||
                       (has_group && parse_u64(event_arg(event, "Seq").text, &id));
    if (!is_numbered) return;

    *column_u32(run_column(reader_run(reader), COLLECTIVE_COLUMN, COLUMN_INDEX), span) = (uint32_t)(id % NONE);
}

static void added(ChromeReader *reader, const Event *event, uint32_t span) {
    State *state = reader_state(reader);
    bool is_sync = state->role == ROLE_SUMMARY && slice_find(event->cat.text, "_sync");
    if (state->role != ROLE_CALL && !role_is_work(state->role) && !is_sync) return;
    if (is_sync) add_awaited_event(reader, event, span);
    if (state->role == ROLE_COMM) number_collective(reader, event, span);

    uint64_t id = 0;
    if (!parse_correlation(event_arg(event, "correlation").text, &id)) return;

    *column_u32(state->correlation, span) = (uint32_t)(id % NONE);
}

static void read_world_size(Run *run, JsonValue written) {
    int64_t size = 0;
    if (!parse_scaled(written.text, 0, &size)) return;

    if (size > 0 && size < NONE) run->world_size = (uint32_t)size;
}

static void read_rank(ChromeReader *reader, JsonValue written) {
    Run *run = reader_run(reader);
    int64_t rank = 0;

    if (parse_scaled(written.text, 0, &rank) && rank >= 0) {
        reader_name_source(reader, intern_format(&run->strings, RANK_SOURCE "%lld", (long long)rank));
    } else if (!json_is_null(written)) {
        Location where = {.file = run_location(run, 0).file, .path = "distributedInfo.rank"};
        warn(&run->warnings, WARN_BAD_VALUE, where, "not a rank; read as a trace without one");
    }
}

static void read_host(ChromeReader *reader, JsonValue written) {
    Run *run = reader_run(reader);
    StrId host = reader_intern_string(reader, written);

    if (host) run->host = run_text(run, host);
}

static void member(ChromeReader *reader, const JsonMember *member) {
    State *state = reader_state(reader);
    if (slice_is(member->key, "deviceProperties")) read_device_models(reader, member->value, &state->devices);
    if (slice_is(member->key, SAVED_MEMBER)) read_saved_models(reader, member->value, &state->devices);
    if (slice_is(member->key, "host_name")) read_host(reader, member->value);
    if (!slice_is(member->key, "distributedInfo")) return;

    read_world_size(reader_run(reader), json_get(member->value, "world_size"));
    read_rank(reader, json_get(member->value, "rank"));
}

/* Ascend's exporter draws its own analyses, and the pieces of each collective, as if they were threads. */
static void set_derived_tracks_apart(Run *run) {
    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        const char *process = run_text(run, track->slot[TRACK_PROCESS]);
        bool is_derived = starts_with(process, "Overlap Analysis") || starts_with(process, "HCCL") ||
                          starts_with(process, "Ascend Hardware");
        if (is_derived && track->kind == TRACK_THREAD) track->kind = TRACK_SUMMARY;
    }
}

static bool end(ChromeReader *reader, Builder *builder, Error *error) {
    const State *state = reader_state(reader);
    (void)error;

    set_derived_tracks_apart(builder->run);
    set_device_models(builder->run, &state->devices);
    builder_drop_lost_times(builder);
    return true;
}

static void *new_state(Run *run) {
    State *state = xcalloc(1, sizeof *state);

    state->correlation = run_column(run, CORRELATION_COLUMN, COLUMN_INDEX);
    return state;
}

static void free_state(void *context) {
    State *state = context;

    map_free(&state->category_roles);
    strings_free(&state->raw_shapes);
    vec_free(&state->shapes);
    vec_free(&state->scratch);
    input_cache_free(&state->inputs);
    map_free(&state->devices.by_id);
    map_free(&state->devices.of_parts);
    free(state);
}

bool kineto_read(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    static const Dialect dialect = {
        .route = route,
        .describe = describe,
        .added = added,
        .member = member,
        .end = end,
        .new_state = new_state,
        .free_state = free_state,
        .is_divisible = true,
    };
    (void)options;

    State *state = new_state(builder->run);
    bool ok = chrome_read(builder, stream, &dialect, state, error);

    free_state(state);
    return ok;
}
