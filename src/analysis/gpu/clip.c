/* A stream runs its work in order. Neighbours may overlap a little, and the kernels of one graph freely, but nothing
 * outlasts several later launches. */
#include "measures.h"
#include "tracetop/store/index.h"

enum { OUTLASTED_LAUNCHES = 2, LOOK_AHEAD = 4096 };

/* The first later work from another launch, if `span` outlasts enough such launches; otherwise NONE. */
static uint32_t first_outlasted(const Run *run, const Track *stream, const uint32_t *correlation, uint32_t span) {
    uint32_t first = NONE, launches = 0, last_launch = correlation[span];
    uint32_t limit = (uint32_t)MIN(stream->end, (uint64_t)span + LOOK_AHEAD);

    for (uint32_t later = span + 1; later < limit && span_end(run, later) < span_end(run, span); later++) {
        bool is_new_launch =
            correlation[later] != NONE && correlation[later] != correlation[span] && correlation[later] != last_launch;
        if (!is_new_launch || !run->duration[later]) continue;

        last_launch = correlation[later];
        if (first == NONE) first = later;
        if (++launches == OUTLASTED_LAUNCHES) return first;
    }
    return NONE;
}

void gpu_clip_impossible_work(Run *run) {
    const uint32_t *correlation = run_column_values(run, CORRELATION_COLUMN);
    bool any = false;

    for (size_t i = 0; correlation && i < run->tracks.count; i++) {
        const Track *stream = &run->tracks.at[i];
        if (stream->kind != TRACK_STREAM) continue;

        for (uint32_t span = stream->first; span < stream->end; span++) {
            uint32_t next = first_outlasted(run, stream, correlation, span);
            if (next == NONE || run->flags[span] & SPAN_UNFINISHED) continue;

            warn(&run->warnings, WARN_BAD_TIME, span_location(run, span),
                 "device work claims %s, which outlasts later launches on its own stream; it was cut at the next",
                 run_label(run, run->duration[span]).text);
            run->duration[span] = run->start[next] - run->start[span];
            run->flags[span] |= SPAN_CLIPPED;
            any = true;
        }
    }
    if (any) run_find_extent(run);
}
