/* Which rank, device and part in the program each track has. */
#include "kineto.h"

static void set_rank(Run *run, Track *track) {
    const char *source = run_text(run, track->slot[TRACK_SOURCE]);

    track->states_rank = source && starts_with(source, RANK_SOURCE);
    track->slot[TRACK_RANK] = track->states_rank ? run_intern(run, source + strlen(RANK_SOURCE))
                                                 : intern_format(&run->strings, "%u", track->origin);
}

static bool is_process(const Run *run, const Track *track, const char *name) {
    return starts_with(run_text(run, track->slot[TRACK_PROCESS]), name);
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

        const char *tid = run_text(run, track->slot[TRACK_TID]);
        uint32_t chip = is_process(run, track, "HCCL") ? map_get(&chips, track->origin) : NONE;
        track->slot[SLOT_STREAM] = run_intern(run, starts_with(tid, "stream ") ? tid + strlen("stream ") : tid);
        track->slot[TRACK_DEVICE] = chip == NONE ? track->slot[TRACK_PID] : chip;
    }
    map_free(&chips);
}

/* Hosts first, then devices, then the profiler's own processes, whose pids are words. */
static void label_processes(Run *run) {
    enum { HOST_ORDER, DEVICE_ORDER, PROFILER_ORDER };
    Map devices = {0};
    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (track->kind == TRACK_STREAM)
            map_put(&devices, pair_key(track->origin, track->slot[TRACK_PID]), track->slot[TRACK_DEVICE]);
    }

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        StrId device = map_get(&devices, pair_key(track->origin, track->slot[TRACK_PID]));
        const char *pid = run_text(run, track->slot[TRACK_PID]);
        track->process_order = strpbrk(pid, "0123456789") && *pid != '-' ? HOST_ORDER : PROFILER_ORDER;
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

typedef enum { RUNS_BACKWARD = 1, DRIVES_PROGRAM = 2 } Evidence;

static uint8_t evidence_of(const Run *run, const Site *site) {
    const char *name = run_text(run, site->slot[SITE_NAME]);
    if (site->role == ROLE_STEP || starts_with(name, "Optimizer.")) return DRIVES_PROGRAM;
    if (site->role != ROLE_OPERATOR) return 0;

    bool is_engine = starts_with(name, "autograd::engine::evaluate_function") || ends_with(name, "::AccumulateGrad");
    return is_engine || ends_with(name, "Backward") || ends_with(name, "Backward0") ? RUNS_BACKWARD : 0;
}

/* On a CPU, backward runs on the thread that asked for it; for each GPU the engine has a thread of its own. */
static void find_autograd_threads(Builder *builder) {
    Run *run = builder->run;
    uint8_t *of_site = xmalloc(run->sites.count, 1), *of_track = xcalloc(run->tracks.count, 1);
    for (size_t i = 0; i < run->sites.count; i++) of_site[i] = evidence_of(run, &run->sites.at[i]);
    for (uint32_t span = 0; span < run->span_count; span++) of_track[builder->track[span]] |= of_site[run->site[span]];

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        bool is_main_thread = track->slot[TRACK_TID] == track->slot[TRACK_PID];
        track->is_helper = track->kind == TRACK_THREAD && of_track[i] == RUNS_BACKWARD && !is_main_thread;
    }
    free(of_site);
    free(of_track);
}

void label_tracks(Builder *builder) {
    Run *run = builder->run;
    for (size_t i = 0; i < run->tracks.count; i++) set_rank(run, &run->tracks.at[i]);
    set_devices(run);
    label_processes(run);
    find_autograd_threads(builder);
}
