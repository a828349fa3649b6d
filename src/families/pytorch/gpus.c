#include "pytorch.h"
#include "tracetop/base/sort.h"

enum { KERNEL_WAIT_NS = 30000 };

const char *const IDLE_WORDS[IDLE_CAUSES] = {"waiting for the host", "between kernels", "other"};

/* The length of a union of intervals that arrive by start. */
typedef struct {
    Ticks length, until;
} Union;

static void unite(Union *set, Ticks start, Ticks end) {
    if (end > set->until) set->length += end - MAX(start, set->until);
    set->until = MAX(set->until, end);
}

static IdleCause cause_of_gap(const Run *run, Ticks from, uint32_t after) {
    uint32_t call = run->launches.link[after];
    if (call != NONE && run->start[call] > from) return IDLE_HOST;
    return run->start[after] - from < KERNEL_WAIT_NS ? IDLE_KERNEL : IDLE_OTHER;
}

static void sweep(const Selection *selection, const IndexList *work, bool with_gaps, Gpu *gpu) {
    const Run *run = selection->run;
    const Profile *profile = run->detail;
    Union all = {0, INT64_MIN}, compute = all, communication = all, either = all;
    uint32_t latest = NONE;
    gpu->first = selected_start(selection, work->at[0]);
    for (size_t i = 0; i < work->count; i++) {
        uint32_t span = work->at[i];
        Ticks start = selected_start(selection, span), end = selected_end(selection, span);
        if (i && start > all.until) {
            Gap gap = {all.until, start, latest, span, cause_of_gap(run, all.until, span)};
            gpu->idle[gap.cause] += start - all.until;
            if (with_gaps) vec_push(&gpu->gaps, gap);
        }
        if (end >= all.until) latest = span;
        WorkClass kind = (WorkClass)profile->work_class[run->site[span]];
        unite(&all, start, end);
        if (kind != WORK_OTHER) unite(kind == WORK_COMPUTE ? &compute : &communication, start, end);
        if (kind != WORK_OTHER) unite(&either, start, end);
        gpu->sum += end - start;
        gpu->unattributed += run->launches.link[span] == NONE;
    }
    gpu->events = (uint32_t)work->count;
    gpu->last = all.until;
    gpu->busy = all.length;
    gpu->compute = compute.length;
    gpu->communication = communication.length;
    gpu->exposed = either.length - compute.length;
}

Gpus gpus_measure(const Selection *selection, bool with_gaps) {
    const Run *run = selection->run;
    Gpus gpus = {0};
    IndexList work = {0};
    VEC(Ticks) starts = {0};
    for (size_t i = 0; i < run->tracks.count; work.count = starts.count = 0) {
        const Track *first = &run->tracks.at[i];
        Gpu gpu = {0};
        for (; i < run->tracks.count && run->tracks.at[i].origin == first->origin &&
               run->tracks.at[i].slot[TRACK_PID] == first->slot[TRACK_PID];
             i++) {
            const Track *track = &run->tracks.at[i];
            size_t before = work.count;
            if (track->kind != TRACK_STREAM) continue;
            FOR_BITS_IN (span, &selection->spans, track->first, track->end) {
                if (run->flags[span] & SPAN_UNFINISHED) continue;
                vec_push(&work, span);
                vec_push(&starts, run->start[span]);
            }
            gpu.streams += work.count > before;
            if (!gpu.track) gpu.track = track;
        }
        if (!work.count) continue;
        sort_by_key(starts.at, work.at, work.count, NULL, NULL);
        sweep(selection, &work, with_gaps, &gpu);
        vec_push(&gpus, gpu);
    }
    vec_free(&work);
    vec_free(&starts);
    return gpus;
}

void gpus_free(Gpus *gpus) {
    for (size_t i = 0; i < gpus->count; i++) vec_free(&gpus->at[i].gaps);
    vec_free(gpus);
}
