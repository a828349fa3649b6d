/* Which lines the timeline has: tracks under their processes, each with as many rows as fit. */
#include "tracetop/ui/tracks.h"

#include <assert.h>

/* Processes start folded when their tracks would fill more pages than this, unless they are few. */
enum { CROWDED_PAGES = 3, FEW_LINES = 3 };

/* What a track may have where the page overflows in any case. */
enum { ROWS_WHEN_SCROLLING = 4 };

/* The summaries of a GPU repeat its streams, so a shorter page has no room for them. */
enum { PAGE_FOR_SUMMARIES = 36 };

/* A thread that is busy for less than one part in this many is idle. */
enum { IDLE_PARTS = 100 };

/* The order of processes, and of the tracks within one. */
typedef enum { TIER_DEVICE, TIER_BUSY, TIER_IDLE, TIER_BOOKKEEPING, TIERS } Tier;

/* How to list whatever the user has not folded or unfolded. */
typedef struct {
    uint32_t row_limit;
    bool fold_processes;
} LinePlan;

typedef struct {
    const TrackView *view;
    const Bits *listed; /* of tracks */
    LinePlan plan;
    TrackLines *lines; /* NULL when they are only counted */
    size_t count;
    size_t wanted; /* those that should fit the page: summaries and empty processes at the end may lie below it */
} LineLister;

void track_view_reset(TrackView *view) {
    vec_free(&view->states);
    vec_free(&view->lines);
    bits_free(&view->lit);
    bits_free(&view->found);
    *view = (TrackView){.span = NONE};
}

static uint64_t track_mark(const Run *run, uint32_t number) {
    const Track *track = &run->tracks.at[number];
    uint32_t hash = track->origin * TRACK_KINDS + track->kind;

    for (int slot = TRACK_PID; slot <= TRACK_TID; slot++)
        hash = hash * (uint32_t)GOLDEN_RATIO_64 + hash_bytes(slice_of(run_text(run, track->slot[slot])));
    return pair_key(hash,
                    track->kind == TRACK_COUNTER ? hash_bytes(slice_of(run_text(run, track->slot[TRACK_LABEL]))) : 0);
}

/* A rerun has other ids, so then the same place serves if it has the same kind of track. */
static uint32_t successor_of(const TrackView *view, const Run *next, const Map *marks, uint32_t track) {
    uint32_t same = map_get(marks, track_mark(view->run, track));
    if (same != NONE) return same;

    bool is_alike = next->tracks.count == view->run->tracks.count &&
                    next->tracks.at[track].kind == view->run->tracks.at[track].kind;
    return is_alike ? track : NONE;
}

void track_view_pass_to(TrackView *view, Run *next) {
    Map marks = {0};
    for (uint32_t track = 0; track < next->tracks.count; track++) map_put(&marks, track_mark(next, track), track);

    TrackView passed = {.run = next, .span = NONE, .hides_frames = view->hides_frames, .sought = view->sought};
    passed.lines_height = view->lines_height;
    passed.body = view->body;
    passed.top = view->top;

    vec_extend(&passed.states, next->tracks.count, 0);
    for (uint32_t track = 0; track < view->states.count; track++) {
        uint32_t successor = successor_of(view, next, &marks, track);
        if (successor < passed.states.count) passed.states.at[successor] = view->states.at[track];
    }

    if (track_view_line(view)) {
        TrackLine line = *track_view_line(view);
        line.track = successor_of(view, next, &marks, line.track);
        if (line.track != NONE) vec_push(&passed.lines, line);
    }

    map_free(&marks);
    track_view_reset(view);
    *view = passed;
}

bool tracks_share_process(const Track *a, const Track *b) {
    return a->origin == b->origin && a->slot[TRACK_PID] == b->slot[TRACK_PID] &&
           a->slot[TRACK_PROCESS] == b->slot[TRACK_PROCESS];
}

static Tier track_tier(const TrackView *view, uint32_t number) {
    const Run *run = view->run;
    const Track *track = &run->tracks.at[number];

    if (track->kind == TRACK_COUNTER) return TIER_IDLE;
    if (track->kind == TRACK_SUMMARY || track->first == track->end) return TIER_BOOKKEEPING;
    if (track->kind == TRACK_STREAM && run_has_work(run)) return TIER_DEVICE;
    if (run->sums_over_cores || track->kind == TRACK_TOTALS) return TIER_BUSY;
    return lane_busy(track_view_lane(view, number)) < run->extent / IDLE_PARTS ? TIER_IDLE : TIER_BUSY;
}

/* Under a filter only the tracks with a match stay. */
static bool is_listed(const TrackView *view, uint32_t number) {
    const Track *track = &view->run->tracks.at[number];
    const TrackState *state = &view->states.at[number];
    bool is_empty = track->first == track->end && !track->end_mark;

    if (state->hidden || is_empty) return false;
    if (!track->end_mark && view->index->frameless[number] && !lane_rows(track_view_lane(view, number))) return false;

    bool is_spare = track->kind == TRACK_SUMMARY && run_has_work(view->run) && view->lines_height < PAGE_FOR_SUMMARIES;
    if (is_spare && state->fold != FOLD_OPEN && !state->is_wanted && !state->pinned) return false;
    if (!view->selection->filtered || state->pinned) return true;
    if (view->span >= track->first && view->span < track->end) return true;

    uint32_t end = MIN(track->end, view->run->span_count);
    return bits_next(&view->selection->spans, track->first, end) < end;
}

static Bits listed_tracks(const TrackView *view) {
    Bits listed = bits_new((uint32_t)view->run->tracks.count, false);
    for (uint32_t number = 0; number < listed.length; number++)
        if (is_listed(view, number)) bits_add(&listed, number);
    return listed;
}

static void add_line(LineLister *lister, TrackLine line) {
    lister->count++;
    if (lister->lines) vec_push(lister->lines, line);
}

/* Lists `shown` of a track's rows: the first ones, or as early ones as hold the wanted row. */
static void add_rows(LineLister *lister, uint32_t number, uint32_t shown, uint32_t rows) {
    lister->count += shown;
    if (!lister->lines || !shown) return;

    uint32_t through_wanted = lister->view->states.at[number].wanted_row + 1;
    uint32_t first = MIN(through_wanted - MIN(through_wanted, shown), rows - shown);

    for (uint32_t i = 0; i < shown; i++)
        vec_push(lister->lines, (TrackLine){.kind = SHOW_ROW, .track = number, .row = first + i, .first = i == 0});
    vec_last(lister->lines).hidden_rows = rows - shown;
}

static void add_track(LineLister *lister, uint32_t number) {
    const TrackView *view = lister->view;
    const Track *track = &view->run->tracks.at[number];
    Fold fold = view->states.at[number].fold;
    uint32_t rows = lane_rows(track_view_lane(view, number));

    if (fold == FOLD_CLOSED && rows) {
        add_line(lister, (TrackLine){.kind = SHOW_TRACK_FOLDED, .track = number, .first = true});
        return;
    }

    bool is_minor = track->kind == TRACK_SUMMARY || (track_tier(view, number) == TIER_IDLE &&
                                                     !view->selection->filtered && !view->states.at[number].is_wanted);
    uint32_t limit = is_minor ? 1 : lister->plan.row_limit;
    uint32_t shown = fold == FOLD_OPEN ? rows : MIN(rows, limit);
    add_rows(lister, number, shown, rows);

    if (track->end_mark) {
        TrackLineKind kind = track->kind == TRACK_COUNTER ? SHOW_COUNTER : SHOW_MARKS;
        add_line(lister, (TrackLine){.kind = kind, .track = number, .first = shown == 0});
    }
}

static bool track_matters(const Track *track) {
    return track->kind == TRACK_COUNTER || (track->kind != TRACK_SUMMARY && track->first < track->end);
}

static bool process_matters(const Run *run, uint32_t first, uint32_t end) {
    for (uint32_t number = first; number < end; number++)
        if (track_matters(&run->tracks.at[number])) return true;
    return run->span_count == 0;
}

static uint32_t end_of_process(const Run *run, uint32_t first) {
    uint32_t end = first + 1;
    while (end < run->tracks.count && tracks_share_process(&run->tracks.at[first], &run->tracks.at[end])) end++;
    return end;
}

static Tier process_tier(const LineLister *lister, uint32_t first, uint32_t end) {
    Tier tier = TIER_BOOKKEEPING;
    FOR_BITS_IN (number, lister->listed, first, end) {
        Tier own = track_tier(lister->view, number);
        tier = MIN(tier, own);
    }
    return tier;
}

/* A process with no spans starts folded. Where there can be launches it is the profiler's own, and is left out until
 * asked for. */
static void add_process(LineLister *lister, uint32_t first, uint32_t end) {
    const TrackView *view = lister->view;
    bool matters = process_matters(view->run, first, end);
    Fold fold = view->states.at[first].process_fold;

    if (!matters && fold == FOLD_AUTO && run_has_launches(view->run)) return;

    bool folded = fold == FOLD_CLOSED;
    if (fold == FOLD_AUTO) folded = lister->plan.fold_processes || !matters;

    TrackLineKind kind = folded ? SHOW_PROCESS_FOLDED : SHOW_PROCESS;
    add_line(lister, (TrackLine){.kind = kind, .track = first, .end_track = end, .first = true});
    if (matters) lister->wanted = lister->count;
    if (folded) return;

    for (Tier tier = TIER_DEVICE; tier < TIERS; tier++) {
        FOR_BITS_IN (number, lister->listed, first, end) {
            /* Summaries stay beside the track that they sum up. */
            bool is_summary = view->run->tracks.at[number].kind == TRACK_SUMMARY && number > first;
            if (track_tier(view, is_summary ? number - 1 : number) != tier) continue;

            if (!view->states.at[number].pinned) add_track(lister, number);
            if (track_matters(&view->run->tracks.at[number])) lister->wanted = lister->count;
        }
    }
}

static void add_processes(LineLister *lister, Tier tier) {
    const Run *run = lister->view->run;
    uint32_t first = 0;

    while (first < run->tracks.count) {
        uint32_t end = end_of_process(run, first);
        if (bits_next(lister->listed, first, end) < end && process_tier(lister, first, end) == tier)
            add_process(lister, first, end);
        first = end;
    }
}

/* Pinned tracks come first. */
static void add_lines(LineLister *lister) {
    const TrackView *view = lister->view;

    FOR_BITS (number, lister->listed)
        if (view->states.at[number].pinned) add_track(lister, number);
    lister->wanted = lister->count;

    for (Tier tier = TIER_DEVICE; tier < TIERS; tier++) add_processes(lister, tier);
}

static size_t lines_wanted(const TrackView *view, const Bits *listed, LinePlan plan) {
    LineLister lister = {.view = view, .listed = listed, .plan = plan};
    add_lines(&lister);
    return lister.wanted;
}

static LinePlan plan_lines(const TrackView *view, const Bits *listed, size_t page) {
    size_t when_folded = lines_wanted(view, listed, (LinePlan){.row_limit = 1, .fold_processes = true});
    size_t when_flat = lines_wanted(view, listed, (LinePlan){.row_limit = 1, .fold_processes = false});

    LinePlan plan = {.row_limit = when_flat > page ? ROWS_WHEN_SCROLLING : 1,
                     .fold_processes = when_flat > CROWDED_PAGES * page && when_folded > FEW_LINES};

    while (plan.row_limit < page) {
        LinePlan deeper = {plan.row_limit + 1, plan.fold_processes};
        if (lines_wanted(view, listed, deeper) > page) break;
        plan = deeper;
    }
    return plan;
}

/* The first row of the busiest track on the first page. An asynchronous track counts only if it comes first. */
static size_t busiest_line(const TrackView *view, size_t page) {
    size_t best = 0;
    Ticks most = -1;

    for (size_t i = 0; i < MIN(view->lines.count, page); i++) {
        const TrackLine *line = &view->lines.at[i];
        TrackKind kind = view->run->tracks.at[line->track].kind;
        if (line->kind != SHOW_ROW || kind == TRACK_SUMMARY || (kind == TRACK_ASYNC && most >= 0)) continue;

        Ticks busy = lane_busy(track_view_lane(view, line->track));
        if (busy > most) {
            most = busy;
            best = i;
        }
    }
    return best;
}

/* Moves the cursor to the nearest line of the same track or process, if that is still listed. */
static void return_to_line(TrackView *view, const TrackLine *before) {
    for (size_t i = 0; i < view->lines.count; i++) {
        const TrackLine *line = &view->lines.at[i];
        if (line->track != before->track || is_process(line) != is_process(before)) continue;

        if (line->first || (line->kind == before->kind && line->row <= before->row)) view->cursor = i;
    }
}

void track_view_list_lines(TrackView *view, int height) {
    assert(view->run && view->selection && view->index);
    if (view->lines_version == view->selection->version && view->lines_height == height) return;

    view->lines_version = view->selection->version;
    view->lines_height = height;
    vec_extend(&view->states, view->run->tracks.count, 0);

    const TrackLine *current = track_view_line(view);
    bool had_cursor = current != NULL;
    TrackLine before = had_cursor ? *current : (TrackLine){0};

    size_t page = (size_t)MAX(height, 1);
    Bits listed = listed_tracks(view);
    LineLister lister = {
        .view = view, .listed = &listed, .plan = plan_lines(view, &listed, page), .lines = &view->lines};
    view->lines.count = 0;
    add_lines(&lister);
    bits_free(&listed);

    view->cursor = busiest_line(view, page);
    if (had_cursor) return_to_line(view, &before);
}

static void list_again(TrackView *view) {
    view->lines_version = 0;
    track_view_list_lines(view, view->lines_height);
}

void track_view_hide_frames(TrackView *view, bool hides) {
    if (view->hides_frames == hides) return;

    view->hides_frames = hides;
    for (size_t track = 0; track < view->states.count; track++) {
        view->states.at[track].shows_frames = false;
        view->states.at[track].wanted_row = 0;
    }
    if (!view->lines_version) return;

    list_again(view);
    if (view->span == NONE) return;

    if (hides && span_role(view->run, view->span) == ROLE_FRAME) view->span = NONE;
    else track_view_reveal(view, view->span);
}

size_t track_view_line_of(const TrackView *view, uint32_t span) {
    uint32_t track = run_track_of(view->run, span), row = lane_row_of(track_view_lane(view, track), span);
    size_t nearest = view->lines.count;

    for (size_t i = 0; i < view->lines.count; i++) {
        const TrackLine *line = &view->lines.at[i];
        if (line->kind == SHOW_PROCESS_FOLDED && track >= line->track && track < line->end_track) nearest = i;
        if (line->track != track || is_process(line) || line_shows_marks(line)) continue;

        if (line->first || line->row <= row) nearest = i;
    }
    return nearest;
}

static bool move_to_row(TrackView *view, uint32_t track, uint32_t row) {
    for (size_t i = 0; i < view->lines.count; i++) {
        const TrackLine *line = &view->lines.at[i];
        if (line->kind == SHOW_ROW && line->track == track && line->row == row) {
            view->cursor = i;
            return true;
        }
    }
    return false;
}

static uint32_t start_of_process(const Run *run, uint32_t track) {
    uint32_t first = track;
    while (first > 0 && tracks_share_process(&run->tracks.at[first - 1], &run->tracks.at[track])) first--;
    return first;
}

void track_view_reveal(TrackView *view, uint32_t span) {
    uint32_t track = run_track_of(view->run, span);
    TrackState *state = &view->states.at[track];
    bool is_hidden_frame = view->hides_frames && !state->shows_frames && span_role(view->run, span) == ROLE_FRAME;
    if (is_hidden_frame) state->shows_frames = true;

    uint32_t row = lane_row_of(track_view_lane(view, track), span);
    if (!is_hidden_frame && move_to_row(view, track, row)) return;

    state->is_wanted = true;
    if (state->fold == FOLD_CLOSED) state->fold = FOLD_AUTO;
    state->hidden = false;
    state->wanted_row = row;
    view->states.at[start_of_process(view->run, track)].process_fold = FOLD_OPEN;

    list_again(view);
    move_to_row(view, track, row);
}

static void expand_all(TrackView *view) {
    for (size_t track = 0; track < view->states.count; track++) {
        TrackState *state = &view->states.at[track];
        state->fold = FOLD_OPEN;
        state->process_fold = FOLD_OPEN;
        state->hidden = false;
        state->wanted_row = 0;
    }
}

static void collapse_all(TrackView *view) {
    for (size_t track = 0; track < view->states.count; track++) {
        TrackState *state = &view->states.at[track];
        state->fold = FOLD_CLOSED;
        state->process_fold = FOLD_AUTO;
        state->wanted_row = 0;
    }
}

static void change_process(TrackView *view, const TrackLine *line, Action action) {
    if (action == DO_FOLD) {
        view->states.at[line->track].process_fold = line->kind == SHOW_PROCESS ? FOLD_CLOSED : FOLD_OPEN;
    } else if (action == DO_HIDE) {
        for (uint32_t track = line->track; track < line->end_track; track++) view->states.at[track].hidden = true;
    }
}

/* A track goes from folded to the rows that fit, to all its rows, and back to folded. */
static Fold next_fold(const TrackView *view, const TrackLine *line) {
    if (line->kind == SHOW_TRACK_FOLDED) return FOLD_AUTO;

    const TrackLine *end = view->lines.at + view->lines.count;
    for (const TrackLine *below = line; below < end && below->track == line->track; below++)
        if (below->hidden_rows) return FOLD_OPEN;
    return FOLD_CLOSED;
}

static void change_track(TrackView *view, const TrackLine *line, Action action) {
    TrackState *state = &view->states.at[line->track];

    if (action == DO_FOLD) state->fold = next_fold(view, line);
    else if (action == DO_PIN) state->pinned = !state->pinned;
    else if (action == DO_HIDE) state->hidden = true;
}

void track_view_change_lines(TrackView *view, Action action) {
    const TrackLine *line = track_view_line(view);

    if (action == DO_EXPAND) expand_all(view);
    else if (action == DO_COLLAPSE) collapse_all(view);
    else if (line && is_process(line)) change_process(view, line, action);
    else if (line) change_track(view, line, action);

    list_again(view);
}
