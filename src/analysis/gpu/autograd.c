/* Finds the threads on which PyTorch runs a backward pass for another, whichever profiler recorded them. */
#include "measures.h"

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
void gpu_find_autograd_threads(Builder *builder) {
    Run *run = builder->run;
    uint8_t *evidence = evidence_by_track(builder);

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        bool is_main_thread = track->slot[TRACK_TID] == track->slot[TRACK_PID];
        const char *label = run_text(run, track->slot[TRACK_LABEL]);
        bool is_named_so = evidence[i] == NO_EVIDENCE && label && strstr(label, "pt_autograd");
        track->is_helper =
            track->kind == TRACK_THREAD && (evidence[i] == RUNS_BACKWARD || is_named_so) && !is_main_thread;
    }
    free(evidence);
}
