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

void label_tracks(Builder *builder) {
    assert(!builder_is_sorted(builder));
    Run *run = builder->run;

    for (size_t i = 0; i < run->tracks.count; i++) set_rank(run, &run->tracks.at[i]);
    set_devices(run);
    label_processes(run);
    gpu_find_autograd_threads(builder);
}
