/* What the timeline works out once for a run, so that drawing does not depend on the run's size. */
#include "tracetop/base/parallel.h"
#include "tracetop/ui/tracks.h"

enum { PEAK_BLOCK = 256 };

typedef struct {
    TrackIndex *index;
    const Run *run;
    Progress *progress;
} Indexing;

static bool has_frames(const Run *run, const Track *track) {
    for (uint32_t span = track->first; span < track->end; span++)
        if (span_role(run, span) == ROLE_FRAME) return true;
    return false;
}

static void index_track(void *context, size_t track) {
    const Indexing *job = context;
    TrackIndex *index = job->index;
    if (progress_cancelled(job->progress)) return;

    if (!index->lanes[track]) index->lanes[track] = lane_new(job->run, (uint32_t)track, job->progress);
    if (!index->frameless[track] && has_frames(job->run, &job->run->tracks.at[track]))
        index->frameless[track] = lane_without_frames(job->run, (uint32_t)track, job->progress);
}

/* Uses up `self`, which is by name. */
static void rank_names(TrackIndex *index, const Run *run, double *self) {
    for (size_t rank = 0; rank < LEADING_NAMES; rank++) {
        StrId best = NO_STR;
        for (size_t site = 0; site < run->sites.count; site++) {
            StrId name = run->sites.at[site].slot[SITE_NAME];
            if (self[name] > self[best]) best = name;
        }
        if (self[best] <= 0) return;

        index->leading[rank] = run_text(run, best);
        self[best] = 0;
    }
}

static void survey_spans(TrackIndex *index, const Run *run, Progress *progress) {
    double *self = xcalloc(strings_limit(&run->strings), sizeof *self); /* by name */
    uint32_t frames = 0;

    free(index->calls);
    free(index->total);
    index->calls = xcalloc(run->sites.count, sizeof *index->calls);
    index->total = xcalloc(run->sites.count, sizeof *index->total);

    for (uint32_t span = 0; span < run->span_count && progress_step(progress, LANES_TASK, span, run->span_count);
         span++) {
        const Site *site = &run->sites.at[run->site[span]];
        self[site->slot[SITE_NAME]] += (double)run->self[span];
        if (site->role == ROLE_FRAME) frames++;
        if (role_is_work(site->role)) index->has_roles = true;
        if (run->flags[span] & SPAN_UNFINISHED) continue;

        index->calls[run->site[span]]++;
        index->total[run->site[span]] += (double)run->duration[span];
    }

    index->frames = frames;
    if (!progress_cancelled(progress)) rank_names(index, run, self);
    free(self);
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
    if (index->peaks) return true;

    if (!index->lanes) {
        index->count = run->tracks.count;
        index->lanes = (Lane **)xcalloc(index->count, sizeof(Lane *));
        index->frameless = (Lane **)xcalloc(index->count, sizeof(Lane *));
    }

    Indexing job = {index, run, progress};
    parallel_task(index->count, index_track, &job, progress, LANES_TASK);
    if (!progress_cancelled(progress)) survey_spans(index, run, progress);
    if (!progress_cancelled(progress)) index->lulls = find_lulls(run, progress);
    if (progress_cancelled(progress)) return false;

    index->peaks = find_peaks(run);
    return true;
}

void track_index_free(TrackIndex *index) {
    for (size_t track = 0; track < index->count; track++) {
        lane_free(index->lanes[track]);
        lane_free(index->frameless[track]);
    }

    vec_free(&index->sequence.turns);
    free((void *)index->frameless);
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
