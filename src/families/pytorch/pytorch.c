#include "pytorch.h"
#include "tracetop/families/chrome.h"
#include "tracetop/families/families.h"
#include "tracetop/store/index.h"

typedef struct {
    StrId cpu, gpu;
    Role role; /* of the event being added */
    Column *correlation;
    Strings raw_shapes; /* as the file spells them */
    IndexList shapes;   /* the same, compacted */
    Text scratch;
} State;

static Role role_of_category(Slice category) {
    static const struct {
        const char *category;
        Role role;
    } roles[] = {
        {"cpu_op", ROLE_OPERATOR},   {"cuda_runtime", ROLE_CALL},
        {"kernel", ROLE_WORK},       {"user_annotation", ROLE_ANNOTATION},
        {"cuda_driver", ROLE_CALL},  {"gpu_memcpy", ROLE_WORK},
        {"gpu_memset", ROLE_WORK},   {"gpu_user_annotation", ROLE_SUMMARY},
        {"cuda_sync", ROLE_SUMMARY}, {"Trace", ROLE_SUMMARY},
        {"overhead", ROLE_SUMMARY},  {"Operator", ROLE_OPERATOR},
        {"Runtime", ROLE_CALL},      {"Kernel", ROLE_WORK},
        {"Memcpy", ROLE_WORK},       {"Memset", ROLE_WORK},
        {"xpu_runtime", ROLE_CALL},  {"xpu_driver", ROLE_CALL},
    };
#pragma GCC unroll 32
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (slice_is(category, roles[i].category)) return roles[i].role;
    return ROLE_OTHER;
}

static bool claims_event(const Event *event) {
    Slice cat = event->cat.text;
    if (slice_is(cat, "cpu_op") || slice_is(cat, "python_function") || slice_is(cat, "user_annotation") ||
        slice_is(event->pid.text, "CPU functions"))
        return true;
    return role_of_category(cat) != ROLE_OTHER &&
           (event_arg(event, "External id").type || event_arg(event, "correlation").type);
}

static bool claims_member(const JsonMember *member) {
    return slice_is(member->key, "deviceProperties") || slice_is(member->key, "distributedInfo") ||
           slice_is(member->key, "baseTimeNanoseconds");
}

static bool add_memory_sample(ChromeReader *reader, const Event *event) {
    double bytes = 0;
    if (!parse_double(event_arg(event, "Total Allocated").text, &bytes)) return false;
    Slice device = event_arg(event, "Device Id").text;
    Strings *strings = &reader_run(reader)->strings;
    bool on_host = slice_is(event_arg(event, "Device Type").text, "0") || !device.at;
    reader_add_sample(reader, event,
                      on_host
                          ? intern_text(strings, "CPU bytes allocated")
                          : intern_format(strings, "GPU %.*s bytes allocated", (int)MIN(device.length, 20), device.at),
                      bytes);
    return true;
}

static EventRoute route(ChromeReader *reader, const Event *event) {
    char phase = event_phase(event);
    Slice cat = event->cat.text;
    if (phase == 's' || phase == 'f') /* these flows only repeat the correlation ids */
        return slice_is(cat, "ac2g") || slice_starts(cat, "async") ? EVENT_HANDLED : EVENT_AS_USUAL;
    if (phase == 'i' && slice_is(event->name.text, "[memory]"))
        return add_memory_sample(reader, event) ? EVENT_HANDLED : EVENT_AS_USUAL;
    Ticks start = 1, duration = 1;
    bool may_be_zero = phase == 'X' && slice_starts(event->ts.text, "0") && role_of_category(cat) == ROLE_WORK;
    if (!may_be_zero || !reader_time(reader, event->ts, &start) || !reader_time(reader, event->dur, &duration) ||
        start || duration)
        return EVENT_AS_USUAL;
    reader_warn(reader, event, WARN_BAD_TIME,
                "device work was recorded with neither start nor duration and was skipped");
    return EVENT_HANDLED;
}

static StrId intern_shapes(ChromeReader *reader, State *state, JsonValue dims) {
    if (dims.type != JSON_ARRAY) return NO_STR;
    uint32_t known = intern(&state->raw_shapes, dims.text) - 1;
    if (known == state->shapes.count) {
        state->scratch.count = 0;
        json_compact(dims.text, &state->scratch);
        vec_push(&state->shapes, intern(&reader_run(reader)->strings, text_slice(&state->scratch)));
    }
    return state->shapes.at[known];
}

static void describe(ChromeReader *reader, const Event *event, Draft *draft) {
    State *state = reader_state(reader);
    StrId *slot = draft->site.slot;
    state->role = role_of_category(event->cat.text);
    slot[SLOT_TARGET] = state->role == ROLE_WORK ? state->gpu : state->cpu;
    if (state->role >= ROLE_WORK) draft->kind = state->role == ROLE_WORK ? TRACK_STREAM : TRACK_SUMMARY;
    else if (state->role != ROLE_CALL) slot[SLOT_SHAPES] = intern_shapes(reader, state, event_arg(event, "Input Dims"));
    if (slice_starts(event->name.text, "ProfilerStep#")) {
        slot[SITE_RECORDED_NAME] = slot[SITE_NAME];
        slot[SITE_NAME] = run_intern(reader_run(reader), STEP_NAME);
    }
}

static void added(ChromeReader *reader, const Event *event, uint32_t span) {
    State *state = reader_state(reader);
    uint64_t id = 0;
    if ((state->role == ROLE_CALL || state->role == ROLE_WORK) && parse_u64(event_arg(event, "correlation").text, &id))
        *column_u32(state->correlation, span) = (uint32_t)(id % NONE);
}

static void member(ChromeReader *reader, const JsonMember *member) {
    if (!slice_is(member->key, "distributedInfo")) return;
    Run *run = reader_run(reader);
    JsonValue written = json_get(member->value, "rank");
    int64_t rank = 0;
    if (parse_scaled(written.text, 0, &rank) && rank >= 0)
        reader_name_source(reader, intern_format(&run->strings, "rank %lld", (long long)rank));
    else if (!json_is_null(written))
        warn(&run->warnings, WARN_BAD_VALUE,
             ((Location){.file = run_location(run, 0).file, .path = "distributedInfo.rank"}),
             "not a rank; read as a trace without one");
}

static bool read_profile(Run *run, Stream *stream, const LoadOptions *options, Error *error) {
    static const Dialect dialect = {.route = route, .describe = describe, .added = added, .member = member};
    (void)options;
    State state = {.cpu = run_intern(run, "cpu"),
                   .gpu = run_intern(run, "gpu"),
                   .correlation = run_column(run, CORRELATION_COLUMN, COLUMN_INDEX)};
    bool ok = chrome_read(run, stream, &dialect, &state, error);
    strings_free(&state.raw_shapes);
    vec_free(&state.shapes);
    vec_free(&state.scratch);
    return ok;
}

static WorkClass classify(const char *name, const regex_t *more_communication) {
    if (starts_with(name, "nccl") || starts_with(name, "hip") || starts_with(name, "hccl") ||
        strstr(name, "ncclKernel"))
        return WORK_COMMUNICATION;
    if (more_communication && regexec(more_communication, name, 0, NULL, 0) == 0) return WORK_COMMUNICATION;
    bool other = strstr(name, "Memcpy") || strstr(name, "Memset") || strstr(name, "dma") || strstr(name, "Sync") ||
                 strcmp(name, "Stream Wait Event") == 0;
    return other ? WORK_OTHER : WORK_COMPUTE;
}

static bool classify_sites(Run *run, const char *communication, Error *error) {
    regex_t regex;
    if (communication && regcomp(&regex, communication, REG_EXTENDED | REG_NOSUB) != 0)
        return fail(error, "--comm: '%s' is no regular expression", communication);
    Profile *profile = run->detail = xcalloc(1, sizeof *profile);
    profile->role = xcalloc(run->sites.count, 1);
    profile->work_class = xcalloc(run->sites.count, 1);
    bool has_shapes = false;
    for (size_t i = 0; i < run->sites.count; i++) {
        const StrId *slot = run->sites.at[i].slot;
        profile->role[i] = (uint8_t)role_of_category(slice_of(run_text(run, slot[SITE_CAT])));
        if (profile->role[i] == ROLE_WORK)
            profile->work_class[i] = (uint8_t)classify(run_text(run, slot[SITE_NAME]), communication ? &regex : NULL);
        has_shapes |= slot[SLOT_SHAPES] != NO_STR;
    }
    /* Where shapes were recorded, a call without any has no inputs. */
    for (size_t i = 0; has_shapes && i < run->sites.count; i++)
        if ((profile->role[i] == ROLE_OPERATOR || profile->role[i] == ROLE_ANNOTATION) &&
            !run->sites.at[i].slot[SLOT_SHAPES])
            run->sites.at[i].slot[SLOT_SHAPES] = run_intern(run, "[]");
    if (communication) regfree(&regex);
    return true;
}

static void free_profile(void *detail) {
    Profile *profile = detail;
    free(profile->role);
    free(profile->work_class);
    free(profile);
}

static void label_tracks(Run *run) {
    Map devices = {0};
    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        const char *source = run_text(run, track->slot[TRACK_SOURCE]), *tid = run_text(run, track->slot[TRACK_TID]);
        track->slot[SLOT_RANK] = source && starts_with(source, "rank ")
                                     ? run_intern(run, source + strlen("rank "))
                                     : intern_format(&run->strings, "%u", track->origin);
        if (track->kind != TRACK_STREAM) continue;
        track->slot[SLOT_STREAM] = run_intern(run, starts_with(tid, "stream ") ? tid + strlen("stream ") : tid);
        track->slot[SLOT_DEVICE] = track->slot[TRACK_PID];
        map_put(&devices, pair_key(track->origin, track->slot[TRACK_PID]), 0);
    }
    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        bool has_device_pid = map_get(&devices, pair_key(track->origin, track->slot[TRACK_PID])) != NONE;
        /* A Python thread may have pid 0, as the first GPU does, and would then inherit its label. */
        bool on_device = has_device_pid && (track->kind == TRACK_STREAM || track->kind == TRACK_SUMMARY);
        if (has_device_pid)
            track->slot[TRACK_PROCESS] =
                on_device ? intern_format(&run->strings, "GPU %s", run_text(run, track->slot[TRACK_PID]))
                          : run_intern(run, "CPU");
        track->process_order = on_device ? 1 : is_digit(*run_text(run, track->slot[TRACK_PID])) ? 0 : 2;
    }
    map_free(&devices);
}

static bool finish(Run *run, const LoadOptions *options, Error *error) {
    static const Key keys[] = {
        {.name = "target", .kind = KEY_SITE, .slot = SLOT_TARGET},
        {.name = "module",
         .kind = KEY_COLUMN,
         .prepare = prepare_module,
         .hint = "No modules were recorded: profile with with_stack=True."},
        {.name = "stream",
         .kind = KEY_TRACK,
         .slot = SLOT_STREAM,
         .is_numeric = true,
         .hint = "No device work was recorded: add ProfilerActivity.CUDA."},
        {.name = "shapes",
         .kind = KEY_SITE,
         .slot = SLOT_SHAPES,
         .is_list = true,
         .hint = "No shapes were recorded: profile with record_shapes=True."},
        {.name = "step",
         .kind = KEY_COLUMN,
         .is_numeric = true,
         .prepare = prepare_step,
         .hint = "No steps were recorded: use a schedule and call prof.step()."},
        {.name = "rank", .kind = KEY_TRACK, .slot = SLOT_RANK, .is_numeric = true},
        {.name = "device", .kind = KEY_TRACK, .slot = SLOT_DEVICE, .is_numeric = true},
    };
    if (!classify_sites(run, options->communication, error)) return false;
    label_tracks(run);
    run_index(run);
    link_launches(run);
    fold_repeated_calls(run);
    for (size_t i = 0; i < COUNT_OF(keys); i++) run_add_key(run, &keys[i]);
    run->ledger = run_find_key(run, "target");
    vec_push(&run->ledgers, run_intern(run, "cpu"));
    if (run->launches.first_work < run->span_count) vec_push(&run->ledgers, run_intern(run, "gpu"));
    return true;
}

static const View VIEWS[] = {
    {.report = "gpu", .title = "GPUs", .pane = PANE_DEVICE, .build = gpu_table},
    {.report = "gaps", .title = "Idle gaps", .pane = PANE_DEVICE, .build = gaps_table},
    {.report = "steps", .title = "Steps", .pane = PANE_DEVICE, .build = steps_table},
    {.report = "ranks", .title = "Ranks", .pane = PANE_DEVICE, .build = ranks_table},
    {0},
};

const Family PYTORCH_FAMILY = {
    .name = "pytorch",
    .title = "PyTorch",
    .is_json = true,
    .claims_member = claims_member,
    .claims_event = claims_event,
    .read = read_profile,
    .finish = finish,
    .free_detail = free_profile,
    .identity = "target",
    .span_keys = "target,stream,step,rank,shapes",
    .pickers = {"target", "module", "shapes"},
    .sequence_key = "step",
    .sequence_noun = "steps",
    .colour_key = "cat",
    .views = VIEWS,
    .findings = pytorch_findings,
};
