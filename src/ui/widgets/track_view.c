/* Moving about the timeline. */
#include "tracetop/query/match.h"
#include "tracetop/ui/tracks.h"

static long double units_per_tick(const TrackView *view, const Viewport *viewport) {
    return viewport->in_cycles ? 1 : time_size(clock_time(view->run->clock, 1));
}

long double track_view_time(const TrackView *view, const Viewport *viewport, Ticks ticks) {
    return (long double)ticks * units_per_tick(view, viewport) + view->shift;
}

Ticks track_view_ticks(const TrackView *view, const Viewport *viewport, long double time) {
    long double ticks = ceill((time - view->shift) / units_per_tick(view, viewport) - 1e-4L);
    return (Ticks)CLAMP(ticks, -9e18L, 9e18L);
}

void track_view_limit(const TrackView *view, Viewport *viewport) {
    const Run *run = view->run;
    Ticks extent = run_is_aggregated(run) && run->marks.count ? vec_last(&run->marks).time / 4 * 5 : run->extent;
    viewport->first = fminl(viewport->first, track_view_time(view, viewport, CLAMP(view->selection->from, 0, extent)));
    viewport->last = fmaxl(viewport->last, track_view_time(view, viewport, CLAMP(view->selection->to, 0, extent)));
    viewport->finest = fmaxl(viewport->finest, ceill(units_per_tick(view, viewport)));
}

/* The spans that keep their colour, or NULL for all. */
static const Bits *chosen_spans(const TrackView *view) {
    return view->lit_name ? &view->lit : view->selection->filtered ? &view->selection->spans : NULL;
}

void track_view_light(TrackView *view, StrId name) {
    const Run *run = view->run;
    if (name == view->lit_name && view->lit_version == view->selection->version) return;
    bits_free(&view->lit);
    view->lit_name = name;
    view->lit_version = view->selection->version;
    if (!name) return;
    Bits sites = bits_new((uint32_t)run->sites.count, false);
    for (uint32_t site = 0; site < sites.length; site++)
        if (run->sites.at[site].slot[SITE_NAME] == name) bits_add(&sites, site);
    view->lit = spans_of_sites(run, &sites);
    bits_intersect(&view->lit, &view->selection->spans);
    bits_free(&sites);
}

LaneCell track_view_cell(const TrackView *view, const Viewport *viewport, const TrackLine *line, int column,
                         bool *chosen) {
    Lane *lane = view->index->lanes[line->track];
    Ticks from = track_view_ticks(view, viewport, viewport_edge(viewport, column)),
          to = track_view_ticks(view, viewport, viewport_edge(viewport, column + 1));
    LaneCell cell = lane_cell(lane, line->row, from, to);
    const Bits *bits = chosen_spans(view);
    *chosen = !bits || (cell.owner < bits->length && bits_has(bits, cell.owner));
    uint32_t hidden = *chosen || cell.count < 2 ? NONE
                                                : lane_chosen_in_cell(lane, line->row, from, to, bits,
                                                                      view->selection->version << 32 | view->lit_name);
    if (hidden != NONE) cell.owner = hidden;
    *chosen |= hidden != NONE;
    return cell;
}

static const TrackLine *cursor_row(const TrackView *view) {
    return view->cursor < view->lines.count && view->lines.at[view->cursor].kind == SHOW_ROW
               ? &view->lines.at[view->cursor]
               : NULL;
}

static uint32_t owner_at(const TrackView *view, const Viewport *viewport, int column) {
    bool chosen = false;
    return cursor_row(view) ? track_view_cell(view, viewport, cursor_row(view), column, &chosen).owner : NONE;
}

/* The span at the cursor's very instant, or else the one that its column shows. */
static void select_under_cursor(TrackView *view, const Viewport *viewport) {
    const TrackLine *line = cursor_row(view);
    Ticks at = track_view_ticks(view, viewport, viewport->cursor);
    view->span = line ? lane_cell(view->index->lanes[line->track], line->row, at, at + 1).owner : NONE;
    if (view->span == NONE) view->span = owner_at(view, viewport, viewport_column(viewport, viewport->cursor));
    if (view->span == NONE || span_slot(view->run, view->span, SITE_NAME) != view->lit_name)
        track_view_light(view, NO_STR);
}

static void fit_with_margin(const TrackView *view, Viewport *viewport, Ticks from, Ticks to, long double margin) {
    long double start = track_view_time(view, viewport, from), end = track_view_time(view, viewport, to);
    viewport_fit(viewport, start - (end - start) * margin, end + (end - start) * margin);
    viewport_show(viewport, (start + end) / 2);
}

static void reveal_row(TrackView *view, uint32_t track, uint32_t row) {
    const Run *run = view->run;
    for (int attempt = 0; attempt < 2; attempt++) {
        for (size_t i = 0; i < view->lines.count; i++) {
            if (view->lines.at[i].kind != SHOW_ROW || view->lines.at[i].track != track || view->lines.at[i].row != row)
                continue;
            view->cursor = i;
            return;
        }
        uint32_t first = track;
        while (first && tracks_share_process(&run->tracks.at[first - 1], &run->tracks.at[track])) first--;
        TrackState *state = &view->states.at[track];
        view->states.at[first].process_fold = FOLD_OPEN;
        *state = (TrackState){state->fold == FOLD_OPEN ? FOLD_OPEN : FOLD_AUTO, state->process_fold, state->pinned,
                              false, row};
        view->lines_version = 0;
        track_view_list_lines(view, view->lines_height);
    }
}

void track_view_select(TrackView *view, Viewport *viewport, uint32_t span, bool zoom) {
    const Run *run = view->run;
    uint32_t track = run_track_of(run, span);
    if (run->tracks.at[track].kind == TRACK_TOTALS) return;
    view->span = span;
    reveal_row(view, track, lane_row_of(view->index->lanes[track], span));
    long double start = track_view_time(view, viewport, run->start[span]),
                end = track_view_time(view, viewport, span_end(run, span));
    if (zoom) fit_with_margin(view, viewport, run->start[span], span_end(run, span), 1.5L);
    else if (viewport->cursor < start || viewport->cursor >= end)
        viewport_show(viewport, MIN((start + end) / 2, start + viewport->step * 2));
}

bool track_view_gap(const TrackView *view, const Viewport *viewport, Ticks *from, Ticks *to) {
    const TrackLine *line = cursor_row(view);
    if (!line || view->span != NONE) return false;
    const Lane *lane = view->index->lanes[line->track];
    uint32_t count = 0, next = lane_position(lane, line->row, track_view_ticks(view, viewport, viewport->cursor));
    const uint32_t *spans = lane_row_spans(lane, line->row, &count);
    *from = next ? span_end(view->run, spans[next - 1]) : 0;
    *to = next < count ? view->run->start[spans[next]] : view->run->extent;
    return *from < *to;
}

static void select_column(TrackView *view, Viewport *viewport, int column) {
    viewport_show(viewport, viewport_edge(viewport, column) + floorl(viewport->step / 2));
    view->span = owner_at(view, viewport, viewport_column(viewport, viewport->cursor));
    track_view_light(view, NO_STR);
}

/* To the next thing that the row shows: another span, or a gap. */
static void step_across(TrackView *view, Viewport *viewport, int direction) {
    int column = viewport_column(viewport, viewport->cursor);
    uint32_t here = owner_at(view, viewport, column);
    do column += direction;
    while (cursor_row(view) && column > 0 && column + 1 < viewport->columns &&
           owner_at(view, viewport, column) == here);
    select_column(view, viewport, column);
}

static void step_in_row(TrackView *view, Viewport *viewport, bool forward) {
    const TrackLine *line = cursor_row(view);
    if (!line) return;
    const Lane *lane = view->index->lanes[line->track];
    uint32_t count = 0, at = lane_position(lane, line->row,
                                           view->span == NONE ? track_view_ticks(view, viewport, viewport->cursor)
                                                              : view->run->start[view->span]);
    const uint32_t *spans = lane_row_spans(lane, line->row, &count);
    while (view->span != NONE && at < count && spans[at] < view->span) at++;
    at = forward ? at + (view->span != NONE) : at - 1;
    if (at < count) track_view_select(view, viewport, spans[at], false);
}

static uint32_t previous_in(const Bits *bits, uint32_t first, uint32_t end) {
    while (end > first && !bits_has(bits, end - 1))
        end = bits->words[(end - 1) / 64] ? end - 1 : MAX((end - 1) / 64 * 64, first);
    return end > first ? end - 1 : NONE;
}

/* In order of start, then of index, over all tracks. Without a filter, a match is a call of the selected name. */
static void step_to_match(TrackView *view, Viewport *viewport, bool forward) {
    const Run *run = view->run;
    if (!chosen_spans(view) && view->span != NONE) track_view_light(view, span_slot(run, view->span, SITE_NAME));
    const Bits *chosen = chosen_spans(view);
    Ticks now = view->span != NONE ? run->start[view->span] : track_view_ticks(view, viewport, viewport->cursor);
    uint32_t best = NONE, current = view->span == NONE ? 0 : view->span + forward;
    for (size_t i = 0; chosen && i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->kind == TRACK_SUMMARY || view->states.at[run->span_tracks.at[i]].hidden) continue;
        uint32_t earlier = track_span_before(run, track, now - 1), through = track_span_before(run, track, now);
        uint32_t split =
            CLAMP(current, earlier == NONE ? track->first : earlier + 1, through == NONE ? track->first : through + 1);
        uint32_t found = forward ? bits_next(chosen, split, track->end) : previous_in(chosen, track->first, split);
        if (found < track->end &&
            (best == NONE || (forward ? run->start[found] < run->start[best] : run->start[found] >= run->start[best])))
            best = found;
    }
    if (best != NONE) track_view_select(view, viewport, best, false);
}

static void change_lines(TrackView *view, Action action) {
    const TrackLine *line = view->cursor < view->lines.count ? &view->lines.at[view->cursor] : NULL;
    for (size_t i = 0; (action == DO_EXPAND || action == DO_COLLAPSE) && i < view->states.count; i++) {
        Fold fold = action == DO_EXPAND ? FOLD_OPEN : FOLD_CLOSED;
        view->states.at[i] = (TrackState){fold, action == DO_EXPAND ? fold : FOLD_AUTO, view->states.at[i].pinned,
                                          action == DO_COLLAPSE && view->states.at[i].hidden, 0};
    }
    if (line && is_process(line)) {
        if (action == DO_FOLD)
            view->states.at[line->track].process_fold = line->kind == SHOW_PROCESS ? FOLD_CLOSED : FOLD_OPEN;
        for (uint32_t track = line->track; action == DO_HIDE && track < line->row; track++)
            view->states.at[track].hidden = true;
    } else if (line) {
        TrackState *state = &view->states.at[line->track];
        bool cut = false;
        for (size_t i = view->cursor; i < view->lines.count && view->lines.at[i].track == line->track; i++)
            cut |= view->lines.at[i].hidden_rows > 0;
        if (action == DO_FOLD)
            state->fold = line->kind == SHOW_TRACK_FOLDED ? FOLD_AUTO : cut ? FOLD_OPEN : FOLD_CLOSED;
        state->pinned ^= action == DO_PIN;
        state->hidden |= action == DO_HIDE;
    }
    view->lines_version = 0;
    track_view_list_lines(view, view->lines_height);
}

bool track_view_act(TrackView *view, Viewport *viewport, Action action) {
    const Run *run = view->run;
    Ticks from = 0, to = 0;
    switch (action) {
    case DO_LEFT:
    case DO_RIGHT: step_across(view, viewport, action == DO_LEFT ? -1 : 1); return true;
    case DO_PREVIOUS_SPAN:
    case DO_NEXT_SPAN: step_in_row(view, viewport, action == DO_NEXT_SPAN); return true;
    case DO_PREVIOUS_MATCH:
    case DO_NEXT_MATCH: step_to_match(view, viewport, action == DO_NEXT_MATCH); return true;
    case DO_ZOOM_IN:
    case DO_ZOOM_OUT:
    case DO_WHOLE: return viewport_act(viewport, action);
    case DO_FIT:
        if (view->span != NONE)
            fit_with_margin(view, viewport, run->start[view->span], span_end(run, view->span), 0.05L);
        else if (track_view_gap(view, viewport, &from, &to)) fit_with_margin(view, viewport, from, to, 0.25L);
        return true;
    case DO_FOLD:
    case DO_EXPAND:
    case DO_COLLAPSE:
    case DO_PIN:
    case DO_HIDE: change_lines(view, action); break;
    case DO_NOTHING: break;
    default:
        if (!viewport_act(viewport, action) &&
            !action_moves(action, view->body.height, view->lines.count, &view->cursor))
            return false;
    }
    select_under_cursor(view, viewport);
    return true;
}

void track_view_click(TrackView *view, Viewport *viewport, int x, int y) {
    size_t line = view->top + (size_t)MAX(y - view->body.y, 0);
    if (!rect_holds(view->body, x, y) || line >= view->lines.count) return;
    int column = x - view->body.x - track_label_width(view->body.width);
    view->cursor = line;
    if (column < 0) track_view_act(view, viewport, DO_FOLD);
    else select_column(view, viewport, column);
}
