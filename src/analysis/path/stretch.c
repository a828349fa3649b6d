/* Where in a run one cause has most of its time on the path. */
#include "rows.h"

enum { SLICES = 100, MOST_PERCENT = 90 };

typedef struct {
    Window window;
    PathCause cause;
    Wide times[SLICES], all;
} Slices;

static Ticks slice_start(const Slices *slices, int slice) {
    return slices->window.from + (Ticks)(((Wide)slices->window.to - slices->window.from) * slice / SLICES);
}

static void add_to_slices(void *context, const PathPiece *piece) {
    Slices *slices = context;
    if (piece->cause != slices->cause) return;

    Window window = slices->window;
    int slice = (int)(((Wide)piece->from - window.from) * SLICES / ((Wide)window.to - window.from));
    for (; slice < SLICES && slice_start(slices, slice) < piece->to; slice++)
        slices->times[slice] +=
            MIN(piece->to, slice_start(slices, slice + 1)) - MAX(piece->from, slice_start(slices, slice));
    slices->all += piece->to - piece->from;
}

CauseStretch stretch_of_cause(const Graph *graph, Window window, PathCause cause) {
    Slices slices = {.window = window, .cause = cause};
    walk_path(graph, window, add_to_slices, &slices);
    CauseStretch shortest = {window.from, window.to, slices.all};

    for (int first = 0; first < SLICES; first++) {
        Wide time = 0;
        int end = first;
        for (; end < SLICES && 100 * time < MOST_PERCENT * slices.all; end++) time += slices.times[end];
        if (100 * time < MOST_PERCENT * slices.all) break;

        CauseStretch stretch = {slice_start(&slices, first), slice_start(&slices, end), time};
        if (stretch.to - stretch.from < shortest.to - shortest.from) shortest = stretch;
    }
    return shortest;
}
