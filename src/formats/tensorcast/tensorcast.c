/* Reads a simulation as a dialect of Chrome's format, in which a process is a model. */
#include "tensorcast.h"
#include "tracetop/base/sort.h"
#include "tracetop/formats/chrome.h"
#include "tracetop/formats/format.h"
#include "tracetop/store/index.h"

#define PID_SUFFIX " (PID: "
#define PAIRED_PHASES "BEbeSF"

enum { MODEL_LIMIT = 64 };

typedef struct {
    Column *seconds, *parts[PARTS];
    Cost cost;         /* of the event being added */
    bool is_predicted; /* so it has `stated` */
    StatedTimes stated;
    Map model_of_pid;
    Map pid_of_model;
} State;

static const Key KEYS[] = {
    {.name = "model", .kind = KEY_SITE, .slot = SLOT_MODEL},
    {.name = "stream", .kind = KEY_TRACK, .slot = SLOT_STREAM, .is_numeric = true},
    {.name = "bound", .kind = KEY_SITE, .slot = SLOT_BOUND},
    {.name = "shapes", .kind = KEY_SITE, .slot = SLOT_SHAPES, .is_list = true},
    {.name = "dtype", .kind = KEY_SITE, .slot = SLOT_DTYPE, .hint = "No op records a tensor in its Inputs or Output."},
    {.name = "source",
     .kind = KEY_SITE,
     .slot = SLOT_SOURCE,
     .hint = "Only an empirical model says where its times come from."},
    {.name = "lane", .kind = KEY_TRACK, .slot = TRACK_LABEL, .is_hidden = true},
};

static bool names_builtin_model(const Event *event) {
    if (!slice_is(event->name.text, "process_name")) return false;

    Slice name = event_arg(event, "name").text;
    const char *suffix = slice_find(name, PID_SUFFIX);
    return suffix && is_builtin_model(slice_between(name.at, suffix));
}

static bool claims_event(const Event *event) {
    if (names_builtin_model(event) || has_argument(event, "simulation_shapes")) return true;
    return has_argument(event, "Inputs") && has_argument(event, "memory_access_time_s");
}

/* Decoded, and as long-lived as the run. */
static Slice argument_text(ChromeReader *reader, const Event *event, const char *key) {
    StrId id = reader_intern(reader, event_arg(event, key));
    return slice_of(run_text(reader_run(reader), id));
}

/* Stops one past the limit, which is enough to tell that it was passed. */
static void add_ledger(Run *run, StrId model) {
    if (run->ledgers.count > MODEL_LIMIT) return;

    for (size_t i = 0; i < run->ledgers.count; i++)
        if (run->ledgers.at[i] == model) return;
    vec_push(&run->ledgers, model);
}

/* A process keeps the first name it is given. Two never share one, or their times would be added. */
static StrId name_model(ChromeReader *reader, StrId pid, Slice name) {
    State *state = reader_state(reader);
    Run *run = reader_run(reader);
    uint32_t known = map_get(&state->model_of_pid, pid);
    if (known != NONE) return known;

    if (!name.length) name = SLICE("model");
    StrId model = intern(&run->strings, name);

    StrId owner = map_get_or_put(&state->pid_of_model, model, pid);
    if (owner != pid) {
        const char *pid_text = pid == NO_STR ? "0" : run_text(run, pid);
        model = intern_format(&run->strings, "%s" PID_SUFFIX "%s)", run_text(run, model), pid_text);
    }

    map_put(&state->model_of_pid, pid, model);
    add_ledger(run, model);
    return model;
}

static void read_process_name(ChromeReader *reader, const Event *event) {
    Slice name = argument_text(reader, event, "name");
    StrId pid = reader_intern(reader, event->pid);

    const char *suffix = slice_find(name, PID_SUFFIX);
    if (suffix) name = slice_between(name.at, suffix);
    name_model(reader, pid, name);
}

static EventRoute route(ChromeReader *reader, const Event *event) {
    char phase = event_phase(event);

    if (phase == 'M' && slice_is(event->name.text, "process_name")) read_process_name(reader, event);
    if (!phase || !strchr(PAIRED_PHASES, phase)) return EVENT_AS_USUAL;

    reader_warn(reader, event, WARN_BAD_PHASE, "a simulation has only complete events; one of phase '%c' was skipped",
                phase);
    return EVENT_HANDLED;
}

/* A pipeline's op is recorded as "pp_<stage>:<name>". */
static void drop_stage_from_name(Run *run, Site *site) {
    const char *name = run_text(run, site->slot[SITE_NAME]);
    if (!starts_with(name, "pp_")) return;

    const char *colon = strchr(name, ':');
    if (!colon) return;

    site->slot[SITE_RECORDED_NAME] = site->slot[SITE_NAME];
    site->slot[SITE_NAME] = run_intern(run, colon + 1);
}

static Slice without_brackets(Slice text) {
    if (text.length < 2 || text.at[0] != '[' || text.at[text.length - 1] != ']') return text;
    return (Slice){text.at + 1, text.length - 2};
}

static StrId source_of_time(ChromeReader *reader, const Event *event) {
    StrId source = reader_intern(reader, event_arg(event, "source"));
    if (source != NO_STR) return source;

    bool fell_back = slice_is(event_arg(event, "shape_match_rule").text, ANALYTIC_MODEL);
    return fell_back ? run_intern(reader_run(reader), ANALYTIC_MODEL) : NO_STR;
}

/* A measured time has no components to tell by. */
static bool is_collective(const char *name) {
    static const char *const names[] = {".all_reduce.", ".all_gather.", ".reduce_scatter.", ".all_to_all.",
                                        ".pipeline_send_recv."};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strstr(name, names[i])) return true;
    return false;
}

static void describe(ChromeReader *reader, const Event *event, NewSpan *draft) {
    State *state = reader_state(reader);
    Run *run = reader_run(reader);
    StrId *slot = draft->site.slot;
    double microseconds = (double)MAX(draft->duration, 0) / NS_PER_US;

    draft->kind = TRACK_STREAM;
    state->cost = cost_of_event(event, microseconds);
    state->is_predicted = run->prediction && read_predicted_cost(event, (double)draft->start / NS_PER_US, microseconds,
                                                                 &state->cost, &state->stated);
    drop_stage_from_name(run, &draft->site);

    StrId pid = reader_intern(reader, event->pid);
    slot[SLOT_MODEL] = name_model(reader, pid, slice_of(run_text(run, slot[SITE_CAT])));
    slot[SLOT_BOUND] = run_intern(run, BOUND_NAMES[state->cost.bound]);

    const char *name = run_text(run, slot[SITE_NAME]);
    bool communicates = state->cost.bound == PART_COMM || (name && is_collective(name));
    draft->site.role = communicates ? ROLE_COMM : ROLE_COMPUTE;

    Slice shapes = argument_text(reader, event, "simulation_shapes");
    slot[SLOT_SHAPES] = intern(&run->strings, without_brackets(shapes));
    slot[SLOT_SOURCE] = source_of_time(reader, event);

    Slice dtype = dtype_of_event(event);
    if (dtype.length) slot[SLOT_DTYPE] = intern(&run->strings, dtype);
}

static void added(ChromeReader *reader, const Event *event, uint32_t span) {
    State *state = reader_state(reader);
    Run *run = reader_run(reader);
    (void)event;

    *column_number(state->seconds, span) = state->cost.seconds;
    for (int part = 0; part < PARTS; part++) *column_number(state->parts[part], span) = state->cost.parts[part];
    if (state->cost.approximate) run->flags[span] |= SPAN_APPROXIMATE;
    if (!state->is_predicted) return;

    *column_number(run_column(run, STATED_START_COLUMN, COLUMN_NUMBER), span) = state->stated.start;
    *column_number(run_column(run, STATED_WALL_COLUMN, COLUMN_NUMBER), span) = state->stated.wall;
}

static bool read_simulation(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    static const Dialect dialect = {.route = route, .describe = describe, .added = added};
    Run *run = builder->run;
    (void)options;

    State state = {.seconds = run_column(run, SECONDS_COLUMN, COLUMN_NUMBER)};
    for (int part = 0; part < PARTS; part++) state.parts[part] = run_column(run, PART_NAMES[part], COLUMN_NUMBER);

    bool ok = chrome_read(builder, stream, &dialect, &state, error);

    map_free(&state.model_of_pid);
    map_free(&state.pid_of_model);
    return ok;
}

/* 0 if it is not a number. */
static int64_t pid_of_span(Builder *builder, uint32_t span) {
    const Track *track = builder_track_of(builder, span);
    int64_t pid = 0;

    parse_scaled(slice_of(run_text(builder->run, track->slot[TRACK_PID])), 0, &pid);
    return pid;
}

/* The models that have ops, by pid; an empty trace keeps those that it names. */
static void list_models(Builder *builder) {
    Run *run = builder->run;
    if (!run->span_count) return;

    Map first_span_of = {0};
    IndexList models = {0};
    VEC(int64_t) pids = {0};
    for (uint32_t span = 0; span < run->span_count; span++) {
        StrId model = span_slot(run, span, SLOT_MODEL);
        uint32_t first_span = map_get_or_put(&first_span_of, model, span);
        if (first_span != span) continue;

        vec_push(&models, model);
        vec_push(&pids, pid_of_span(builder, span));
    }

    sort_by_key(pids.at, models.at, models.count, NULL, NULL);
    run->ledgers.count = 0;
    for (size_t i = 0; i < models.count; i++) vec_push(&run->ledgers, models.at[i]);

    vec_free(&models);
    vec_free(&pids);
    map_free(&first_span_of);
}

static void label_tracks(Builder *builder) {
    Run *run = builder->run;

    for (uint32_t span = 0; span < run->span_count; span++) {
        Track *track = builder_track_of(builder, span);

        track->slot[TRACK_PROCESS] = span_slot(run, span, SLOT_MODEL);
        track->slot[SLOT_STREAM] = track->slot[TRACK_TID];
    }
}

/* The schedule counts from 0, and the indexed run from its origin. */
static void settle_walls(Run *run) {
    for (size_t i = 0; i < run->ledger_walls.count; i++)
        run->ledger_walls.at[i] = MAX(run->ledger_walls.at[i] - run->origin, 0);

    if (run->span_count) run->wall = run->ledger_walls.at[0];
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    (void)options;

    for (size_t i = 0; i < COUNT_OF(KEYS); i++) run_add_key(run, &KEYS[i]);
    run->is_simulated = true;
    run->tree_keys = "model,lane,name,shapes";
    run->ledger = run_find_key(run, "model");

    list_models(builder);
    if (run->ledgers.count > MODEL_LIMIT)
        return fail(error, "%s: more than the limit of %d models", run->name, MODEL_LIMIT);

    label_tracks(builder);
    number_calls(builder);
    schedule_ops(builder);
    builder_index(builder);
    settle_walls(run);
    return true;
}

const Format TENSORCAST_FORMAT = {
    .family =
        {
            .name = "tensorcast",
            .title = "TensorCast",
            .records = &SIMULATION_RECORDS,
            .identity = "model",
            .span_keys = "model,bound,shapes,stream,source,dtype",
            .pickers = {"bound", "model", "shapes"},
            .colour_key = "bound",
        },
    .analysis = &TENSORCAST_ANALYSIS,
    .claims_event = claims_event,
    .preamble_mib = JSON_PREAMBLE_MIB,
    .read = read_simulation,
    .finish = finish,
};
