/* How long each core spends in each launch's kernels. */
#include "tables.h"

/* The launches of one core. */
typedef struct {
    const Run *run;
    const uint32_t *launch_of; /* by span */
    VEC(CoreKernel) kernels;
    VEC(Envelope) envelopes; /* likewise */
    Map index;               /* by launch */
} Gatherer;

static void gather_track(Gatherer *gatherer, const Track *track) {
    const Run *run = gatherer->run;

    for (uint32_t span = track->first; span < track->end; span++) {
        if (span_zone_kind(run, span) != ZONE_KERNEL) continue;

        uint32_t launch = gatherer->launch_of[span];
        uint32_t number = map_number(&gatherer->index, launch);
        if (number == gatherer->kernels.count) {
            vec_push(&gatherer->kernels, (CoreKernel){.track = track, .launch = launch, .span = span});
            vec_push(&gatherer->envelopes, EMPTY_ENVELOPE);
        }

        CoreKernel *kernel = &gatherer->kernels.at[number];
        envelope_add(&gatherer->envelopes.at[number], run, span);
        kernel->length = envelope_length(gatherer->envelopes.at[number]);
        if (run->duration[span] > run->duration[kernel->span]) kernel->span = span;
    }
}

static void end_core(Gatherer *gatherer, UseCoreKernel use, void *context) {
    for (size_t i = 0; i < gatherer->kernels.count; i++) use(context, &gatherer->kernels.at[i]);

    vec_free(&gatherer->kernels);
    vec_free(&gatherer->envelopes);
    map_free(&gatherer->index);
}

/* A core's tracks are adjacent. */
void each_core_kernel(const Run *run, UseCoreKernel use, void *context) {
    Gatherer gatherer = {.run = run, .launch_of = run_column_values(run, LAUNCH_COLUMN)};
    StrId core = NO_STR;

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];

        if (track->slot[TRACK_PROCESS] != core) end_core(&gatherer, use, context);
        core = track->slot[TRACK_PROCESS];
        gather_track(&gatherer, track);
    }
    end_core(&gatherer, use, context);
}
