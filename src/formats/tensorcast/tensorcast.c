#include "tensorcast.h"
#include "tracetop/base/sort.h"
#include "tracetop/formats/chrome.h"
#include "tracetop/formats/format.h"
#include "tracetop/store/index.h"

#define PID_SUFFIX " (PID: "
enum { MODEL_LIMIT = 64 };

typedef struct {
    Column *seconds, *parts[PARTS];
    Cost cost;       /* of the event being added */
    Map model_names; /* pid to model */
    Map pid_of_model;
} State;

static bool claims_event(const Event *event) {
    Slice name = event_arg(event, "name").text;
    const char *suffix = slice_is(event->name.text, "process_name") ? slice_find(name, PID_SUFFIX) : NULL;
    bool built_in = suffix && (slice_is(slice_between(name.at, suffix), "analytic") ||
                               slice_is(slice_between(name.at, suffix), "empirical"));
    return built_in || event_arg(event, "simulation_shapes").type ||
           (event_arg(event, "Inputs").type && event_arg(event, "memory_access_time_s").type);
}

/* Two processes never share a name, or their times would be added. */
static StrId name_model(ChromeReader *reader, StrId pid, Slice name) {
    State *state = reader_state(reader);
    Run *run = reader_run(reader);
    uint32_t known = map_get(&state->model_names, pid);
    if (known != NONE) return known;
    StrId model = intern(&run->strings, name.length ? name : SLICE("model"));
    if (map_get_or_put(&state->pid_of_model, model, pid) != pid)
        model =
            intern_format(&run->strings, "%s" PID_SUFFIX "%s)", run_text(run, model), pid ? run_text(run, pid) : "0");
    map_put(&state->model_names, pid, model);
    bool listed = false;
    for (size_t i = 0; i < run->ledgers.count; i++) listed |= run->ledgers.at[i] == model;
    if (!listed && run->ledgers.count <= MODEL_LIMIT) vec_push(&run->ledgers, model);
    return model;
}

static EventRoute route(ChromeReader *reader, const Event *event) {
    char phase = event_phase(event);
    if (phase == 'M' && slice_is(event->name.text, "process_name")) {
        Slice name = slice_of(run_text(reader_run(reader), reader_intern(reader, event_arg(event, "name"))));
        const char *suffix = slice_find(name, PID_SUFFIX);
        name_model(reader, reader_intern(reader, event->pid), suffix ? slice_between(name.at, suffix) : name);
    }
    if (!phase || !strchr("BEbeSF", phase)) return EVENT_AS_USUAL;
    reader_warn(reader, event, WARN_BAD_PHASE, "a simulation has only complete events; one of phase '%c' was skipped",
                phase);
    return EVENT_HANDLED;
}

static void describe(ChromeReader *reader, const Event *event, NewSpan *draft) {
    State *state = reader_state(reader);
    Run *run = reader_run(reader);
    StrId *slot = draft->site.slot;
    draft->kind = TRACK_STREAM;
    state->cost = cost_of_event(event, (double)MAX(draft->duration, 0) / 1000);
    const char *name = run_text(run, slot[SITE_NAME]), *colon = starts_with(name, "pp_") ? strchr(name, ':') : NULL;
    if (colon) {
        slot[SITE_RECORDED_NAME] = slot[SITE_NAME];
        slot[SITE_NAME] = run_intern(run, colon + 1);
    }
    slot[SLOT_MODEL] = name_model(reader, reader_intern(reader, event->pid), slice_of(run_text(run, slot[SITE_CAT])));
    slot[SLOT_BOUND] = run_intern(run, BOUND_NAMES[state->cost.bound]);
    Slice shapes = slice_of(run_text(run, reader_intern(reader, event_arg(event, "simulation_shapes"))));
    bool bracketed = shapes.length >= 2 && shapes.at[0] == '[' && shapes.at[shapes.length - 1] == ']';
    slot[SLOT_SHAPES] = intern(&run->strings, bracketed ? (Slice){shapes.at + 1, shapes.length - 2} : shapes);
    slot[SLOT_SOURCE] = reader_intern(reader, event_arg(event, "source"));
    if (!slot[SLOT_SOURCE] && slice_is(event_arg(event, "shape_match_rule").text, "analytic"))
        slot[SLOT_SOURCE] = run_intern(run, "analytic");
}

static void added(ChromeReader *reader, const Event *event, uint32_t span) {
    const State *state = reader_state(reader);
    (void)event;
    *column_number(state->seconds, span) = state->cost.seconds;
    for (int part = 0; part < PARTS; part++) *column_number(state->parts[part], span) = state->cost.parts[part];
    if (state->cost.approximate) reader_run(reader)->flags[span] |= SPAN_APPROXIMATE;
}

static bool read_simulation(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    static const Dialect dialect = {.route = route, .describe = describe, .added = added};
    (void)options;
    State state = {.seconds = run_column(run, SECONDS_COLUMN, COLUMN_NUMBER)};
    for (int part = 0; part < PARTS; part++) state.parts[part] = run_column(run, PART_NAMES[part], COLUMN_NUMBER);
    bool ok = chrome_read(builder, stream, &dialect, &state, error);
    map_free(&state.model_names);
    map_free(&state.pid_of_model);
    return ok;
}

/* The models that have ops, by pid; an empty trace keeps those that it names. */
static void list_models(Builder *builder) {
    Run *run = builder->run;
    Map listed = {0};
    IndexList first_spans = {0};
    VEC(int64_t) pids = {0};
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (map_get_or_put(&listed, span_slot(run, span, SLOT_MODEL), span) != span) continue;
        int64_t pid = 0;
        parse_scaled(slice_of(run_text(run, builder_track_of(builder, span)->slot[TRACK_PID])), 0, &pid);
        vec_push(&first_spans, span);
        vec_push(&pids, pid);
    }
    sort_by_key(pids.at, first_spans.at, first_spans.count, NULL, NULL);
    if (first_spans.count) run->ledgers.count = 0;
    for (size_t i = 0; i < first_spans.count; i++)
        vec_push(&run->ledgers, span_slot(run, first_spans.at[i], SLOT_MODEL));
    vec_free(&first_spans);
    vec_free(&pids);
    map_free(&listed);
}

static void label_tracks(Builder *builder) {
    Run *run = builder->run;
    for (uint32_t span = 0; span < run->span_count; span++) {
        Track *track = builder_track_of(builder, span);
        track->slot[TRACK_PROCESS] = span_slot(run, span, SLOT_MODEL);
        track->slot[SLOT_STREAM] = track->slot[TRACK_TID];
    }
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    static const Key keys[] = {
        {.name = "model", .kind = KEY_SITE, .slot = SLOT_MODEL},
        {.name = "stream", .kind = KEY_TRACK, .slot = SLOT_STREAM, .is_numeric = true},
        {.name = "bound", .kind = KEY_SITE, .slot = SLOT_BOUND},
        {.name = "shapes", .kind = KEY_SITE, .slot = SLOT_SHAPES, .is_list = true},
        {.name = "source",
         .kind = KEY_SITE,
         .slot = SLOT_SOURCE,
         .hint = "Only an empirical model says where its times come from."},
        {.name = "lane", .kind = KEY_TRACK, .slot = TRACK_LABEL, .is_hidden = true},
    };
    (void)options;
    for (size_t i = 0; i < COUNT_OF(keys); i++) run_add_key(run, &keys[i]);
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
    for (size_t i = 0; i < run->ledger_walls.count; i++)
        run->ledger_walls.at[i] = MAX(run->ledger_walls.at[i] - run->origin, 0);
    if (run->span_count) run->wall = run->ledger_walls.at[0];
    return true;
}

const Format TENSORCAST_FORMAT = {
    .family =
        {
            .name = "tensorcast",
            .title = "TensorCast",
            .records = &EVENT_RECORDS,
            .identity = "model",
            .span_keys = "model,bound,shapes,stream,source",
            .pickers = {"bound", "model", "shapes"},
            .colour_key = "bound",
        },
    .analysis = &TENSORCAST_ANALYSIS,
    .claims_event = claims_event,
    .preamble_mib = JSON_PREAMBLE_MIB,
    .read = read_simulation,
    .finish = finish,
};
