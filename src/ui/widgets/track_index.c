/* What the timeline works out once for a run, so that drawing does not depend on the run's size. */
#include "tracetop/base/parallel.h"
#include "tracetop/ui/tracks.h"

enum { PEAK_BLOCK = 256 };

typedef struct {
    TrackIndex *index;
    const Run *run;
    Progress *progress;
} Indexing;

static void index_track(void *context, size_t track) {
    const Indexing *job = context;
    if (job->index->lanes[track] || progress_cancelled(job->progress)) return;

    job->index->lanes[track] = lane_new(job->run, (uint32_t)track, job->progress);
}

static void sum_sites(TrackIndex *index, const Run *run) {
    index->calls = xcalloc(run->sites.count, sizeof *index->calls);
    index->total = xcalloc(run->sites.count, sizeof *index->total);

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (run->flags[span] & SPAN_UNFINISHED) continue;
        index->calls[run->site[span]]++;
        index->total[run->site[span]] += (double)run->duration[span];
    }
}

static double *find_peaks(const Run *run) {
    size_t blocks = run->marks.count / PEAK_BLOCK;
    double *peaks = xmalloc(blocks, sizeof *peaks);

    for (size_t block = 0; block < blocks; block++) {
        const Mark *marks = run->marks.at + block * PEAK_BLOCK;
        peaks[block] = NAN;
        for (size_t i = 0; i < PEAK_BLOCK; i++) peaks[block] = fmax(peaks[block], marks[i].value);
    }
    return peaks;
}

bool track_index_build(TrackIndex *index, const Run *run, Progress *progress) {
    if (index->calls) return true;

    if (!index->lanes) {
        index->count = run->tracks.count;
        index->lanes = (Lane **)xcalloc(index->count, sizeof(Lane *));
    }

    Indexing job = {index, run, progress};
    parallel_for_items(run->drawn_count, index->count, index_track, &job);
    if (progress_cancelled(progress)) return false;

    sum_sites(index, run);
    index->peaks = find_peaks(run);
    return true;
}

void track_index_free(TrackIndex *index) {
    for (size_t track = 0; track < index->count; track++) lane_free(index->lanes[track]);
    free((void *)index->lanes);
    free(index->calls);
    free(index->total);
    free(index->peaks);
    *index = (TrackIndex){0};
}

double track_index_peak(const TrackIndex *index, const Run *run, uint32_t from, uint32_t to) {
    double highest = NAN;

    while (from < to) {
        if (from % PEAK_BLOCK == 0 && to - from >= PEAK_BLOCK) {
            highest = fmax(highest, index->peaks[from / PEAK_BLOCK]);
            from += PEAK_BLOCK;
        } else {
            highest = fmax(highest, run->marks.at[from].value);
            from++;
        }
    }
    return highest;
}

uint32_t track_first_mark_from(const Run *run, const Track *track, Ticks time) {
    uint32_t low = track->first_mark;
    uint32_t high = track->end_mark;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (run->marks.at[middle].time < time) low = middle + 1;
        else high = middle;
    }
    return low;
}
