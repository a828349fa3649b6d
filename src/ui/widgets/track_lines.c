/* Which lines the timeline has: tracks under their processes, each with as many rows as fit. */
#include "tracetop/base/parallel.h"
#include "tracetop/ui/tracks.h"

typedef struct {
    TrackIndex *index;
    const Run *run;
    Progress *progress;
} Indexing;

static void index_track(void *context, size_t track) {
    const Indexing *job = context;
    if (!job->index->lanes[track] && !progress_cancelled(job->progress))
        job->index->lanes[track] = lane_new(job->run, (uint32_t)track, job->progress);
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
    if (!index->lanes) index->lanes = (Lane **)xcalloc(index->count = run->tracks.count, sizeof(Lane *));
    parallel_for_items(run->drawn_count, index->count, index_track, &(Indexing){index, run, progress});
    if (progress_cancelled(progress)) return false; /* the lanes made so far are kept */
    index->calls = xcalloc(run->sites.count, sizeof *index->calls);
    index->total = xcalloc(run->sites.count, sizeof *index->total);
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (run->flags[span] & SPAN_UNFINISHED) continue;
        index->calls[run->site[span]]++;
        index->total[run->site[span]] += (double)run->duration[span];
    }
    index->peaks = find_peaks(run);
    return true;
}

void track_index_free(TrackIndex *index) {
    for (size_t i = 0; i < index->count; i++) lane_free(index->lanes[i]);
    free((void *)index->lanes);
    free(index->calls);
    free(index->total);
    free(index->peaks);
    *index = (TrackIndex){0};
}

void track_view_reset(TrackView *view) {
    vec_free(&view->states);
    vec_free(&view->lines);
    bits_free(&view->lit);
    *view = (TrackView){.span = NONE};
}

/* Under a filter only the tracks with a match stay. */
static bool is_listed(const TrackView *view, uint32_t number) {
    const Track *track = &view->run->tracks.at[number];
    if (view->states.at[number].hidden || (track->first == track->end && !track->end_mark)) return false;
    uint32_t end = MIN(track->end, view->run->span_count);
    return !view->selection->filtered || view->states.at[number].pinned ||
           bits_next(&view->selection->spans, track->first, end) < end ||
           (view->span >= track->first && view->span < track->end);
}

static void add_track(TrackView *view, uint32_t number, uint32_t limit, bool counting, size_t *count) {
    const Track *track = &view->run->tracks.at[number];
    const TrackState *state = &view->states.at[number];
    uint32_t rows = lane_rows(view->index->lanes[number]);
    bool folded = state->fold == FOLD_CLOSED && rows;
    uint32_t shown = folded ? 1 : state->fold == FOLD_OPEN ? rows : MIN(rows, track->kind == TRACK_SUMMARY ? 1 : limit);
    bool has_marks = track->end_mark && !folded;
    *count += shown + has_marks;
    if (counting) return;
    uint32_t first = folded ? 0 : MIN(state->wanted_row + 1 - MIN(state->wanted_row + 1, shown), rows - shown);
    for (uint32_t i = 0; i < shown; i++)
        vec_push(&view->lines, (TrackLine){folded ? SHOW_TRACK_FOLDED : SHOW_ROW, number, first + i, i == 0,
                                           i + 1 == shown && !folded ? rows - shown : 0});
    if (has_marks)
        vec_push(&view->lines,
                 (TrackLine){track->kind == TRACK_COUNTER ? SHOW_COUNTER : SHOW_MARKS, number, 0, !shown, 0});
}

bool tracks_share_process(const Track *a, const Track *b) {
    return a->origin == b->origin && a->slot[TRACK_PID] == b->slot[TRACK_PID] &&
           a->slot[TRACK_PROCESS] == b->slot[TRACK_PROCESS];
}

static bool track_matters(const Track *track) {
    return track->kind == TRACK_COUNTER || (track->kind != TRACK_SUMMARY && track->first < track->end);
}

/* Lists at most `limit` rows to a track. A process with no spans starts folded. Returns the number of lines that should
 * fit the page: summaries and empty processes at the end may lie below it. */
static size_t add_lines(TrackView *view, const Bits *listed, uint32_t limit, bool fold_processes, bool counting) {
    const Run *run = view->run;
    size_t count = 0;
    FOR_BITS (number, listed)
        if (view->states.at[number].pinned) add_track(view, number, limit, counting, &count);
    size_t wanted = count;
    for (uint32_t first = 0, end = 0; first < run->tracks.count; first = end) {
        bool matters = !run->span_count;
        for (; end < run->tracks.count && tracks_share_process(&run->tracks.at[first], &run->tracks.at[end]); end++)
            matters |= track_matters(&run->tracks.at[end]);
        if (bits_next(listed, first, end) == end) continue;
        Fold fold = view->states.at[first].process_fold;
        bool folded = fold == FOLD_AUTO ? fold_processes || !matters : fold == FOLD_CLOSED;
        count++;
        if (!counting)
            vec_push(&view->lines, (TrackLine){folded ? SHOW_PROCESS_FOLDED : SHOW_PROCESS, first, end, true, 0});
        uint32_t open_end = folded ? first : end;
        if (matters) wanted = count;
        FOR_BITS_IN (number, listed, first, open_end) {
            if (!view->states.at[number].pinned) add_track(view, number, limit, counting, &count);
            if (track_matters(&run->tracks.at[number])) wanted = count;
        }
    }
    return wanted;
}

/* The first row of the busiest track on the first page. */
static size_t busiest_line(const TrackView *view, size_t page) {
    size_t best = 0;
    Ticks most = -1;
    for (size_t i = 0; i < MIN(view->lines.count, page); i++) {
        Ticks busy = view->lines.at[i].kind == SHOW_ROW ? lane_busy(view->index->lanes[view->lines.at[i].track]) : -1;
        TrackKind kind = view->run->tracks.at[view->lines.at[i].track].kind;
        if (busy > most && kind != TRACK_SUMMARY && (kind != TRACK_ASYNC || most < 0)) {
            most = busy;
            best = i;
        }
    }
    return best;
}

void track_view_list_lines(TrackView *view, int height) {
    enum { CROWDED = 3 };
    if (view->lines_version == view->selection->version && view->lines_height == height) return;
    view->lines_version = view->selection->version;
    view->lines_height = height;
    vec_extend(&view->states, view->run->tracks.count, 0);
    Bits listed = bits_new((uint32_t)view->run->tracks.count, false);
    for (uint32_t number = 0; number < listed.length; number++)
        if (is_listed(view, number)) bits_add(&listed, number);
    size_t room = (size_t)MAX(height, 1), fewest = add_lines(view, &listed, 1, true, true),
           flat = add_lines(view, &listed, 1, false, true);
    bool fold_processes = flat > CROWDED * room && fewest > CROWDED;
    uint32_t limit = flat > room ? CROWDED + 1 : 1;
    while (limit < room && add_lines(view, &listed, limit + 1, fold_processes, true) <= room) limit++;

    bool had_cursor = view->cursor < view->lines.count;
    TrackLine before = had_cursor ? view->lines.at[view->cursor] : (TrackLine){0};
    view->lines.count = 0;
    add_lines(view, &listed, limit, fold_processes, false);
    bits_free(&listed);
    view->cursor = busiest_line(view, room);
    for (size_t i = 0; had_cursor && i < view->lines.count; i++) {
        const TrackLine *line = &view->lines.at[i];
        bool same = line->track == before.track && is_process(line) == is_process(&before);
        if (same && (line->first || (line->kind == before.kind && line->row <= before.row))) view->cursor = i;
    }
}
