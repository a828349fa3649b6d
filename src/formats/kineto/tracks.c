/* Which rank, device and part in the program each track has. */
#include "kineto.h"

static void set_rank(Run *run, Track *track) {
    const char *source = run_text(run, track->slot[TRACK_SOURCE]);
    track->states_rank = source && starts_with(source, RANK_SOURCE);

    if (track->states_rank) track->slot[TRACK_RANK] = run_intern(run, source + strlen(RANK_SOURCE));
    else track->slot[TRACK_RANK] = intern_format(&run->strings, "%u", track->origin);
}

static bool is_process(const Run *run, const Track *track, const char *name) {
    return starts_with(run_text(run, track->slot[TRACK_PROCESS]), name);
}

static StrId stream_name(Run *run, const Track *stream) {
    const char *tid = run_text(run, stream->slot[TRACK_TID]);
    if (starts_with(tid, "stream ")) tid += strlen("stream ");
    return run_intern(run, tid);
}

/* Ascend draws one chip's kernels and collectives as two processes. */
static void set_devices(Run *run) {
    Map chips = {0};
    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (is_process(run, track, "Ascend Hardware")) map_get_or_put(&chips, track->origin, track->slot[TRACK_PID]);
    }

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        if (track->kind != TRACK_STREAM) continue;

        track->slot[SLOT_STREAM] = stream_name(run, track);
        track->slot[TRACK_DEVICE] = track->slot[TRACK_PID];

        uint32_t chip = map_get(&chips, track->origin);
        if (chip != NONE && is_process(run, track, "HCCL")) track->slot[TRACK_DEVICE] = chip;
    }
    map_free(&chips);
}

static uint64_t process_key(const Track *track) { return pair_key(track->origin, track->slot[TRACK_PID]); }

static bool has_program_pid(const Run *run, const Track *track) {
    const char *pid = run_text(run, track->slot[TRACK_PID]);
    return strpbrk(pid, "0123456789") && *pid != '-';
}

/* Hosts first, then devices, then the profiler's own processes, whose pids are words. */
static void label_processes(Run *run) {
    enum { HOST_ORDER, DEVICE_ORDER, PROFILER_ORDER };

    Map devices = {0};
    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (track->kind == TRACK_STREAM) map_put(&devices, process_key(track), track->slot[TRACK_DEVICE]);
    }

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        track->process_order = has_program_pid(run, track) ? HOST_ORDER : PROFILER_ORDER;

        StrId device = map_get(&devices, process_key(track));
        if (device == NONE) continue;

        /* A Python thread may have pid 0, as the first GPU does, and would then inherit its label. */
        if (track->kind == TRACK_STREAM || track->kind == TRACK_SUMMARY) {
            track->slot[TRACK_PROCESS] = intern_format(&run->strings, "GPU %s", run_text(run, device));
            track->process_order = DEVICE_ORDER;
        } else {
            track->slot[TRACK_PROCESS] = run_intern(run, "CPU");
        }
    }
    map_free(&devices);
}

/* Bits, which a thread gathers from its spans. */
typedef enum { NO_EVIDENCE = 0, RUNS_BACKWARD = 1, DRIVES_PROGRAM = 2 } Evidence;

static bool is_backward_operator(const char *name) {
    bool is_engine = starts_with(name, ENGINE_PREFIX) || ends_with(name, "::AccumulateGrad");
    return is_engine || ends_with(name, "Backward") || ends_with(name, "Backward0");
}

static Evidence evidence_of(const Run *run, const Site *site) {
    const char *name = run_text(run, site->slot[SITE_NAME]);

    if (site->role == ROLE_STEP || starts_with(name, "Optimizer.")) return DRIVES_PROGRAM;
    if (site->role == ROLE_OPERATOR && is_backward_operator(name)) return RUNS_BACKWARD;
    return NO_EVIDENCE;
}

/* The caller frees it. */
static uint8_t *evidence_by_track(const Builder *builder) {
    const Run *run = builder->run;

    uint8_t *of_site = xmalloc(run->sites.count, sizeof *of_site);
    for (size_t i = 0; i < run->sites.count; i++) of_site[i] = (uint8_t)evidence_of(run, &run->sites.at[i]);

    uint8_t *of_track = xcalloc(run->tracks.count, sizeof *of_track);
    for (uint32_t span = 0; span < run->span_count; span++) of_track[builder->track[span]] |= of_site[run->site[span]];

    free(of_site);
    return of_track;
}

/* On a CPU, backward runs on the thread that asked for it; for each GPU the engine has a thread of its own. */
static void find_autograd_threads(Builder *builder) {
    Run *run = builder->run;
    uint8_t *evidence = evidence_by_track(builder);

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        bool is_main_thread = track->slot[TRACK_TID] == track->slot[TRACK_PID];
        track->is_helper = track->kind == TRACK_THREAD && evidence[i] == RUNS_BACKWARD && !is_main_thread;
    }
    free(evidence);
}

void label_tracks(Builder *builder) {
    assert(!builder_is_sorted(builder));
    Run *run = builder->run;

    for (size_t i = 0; i < run->tracks.count; i++) set_rank(run, &run->tracks.at[i]);
    set_devices(run);
    label_processes(run);
    find_autograd_threads(builder);
}
