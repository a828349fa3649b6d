/* Moving about the timeline. */
#include "tracetop/query/match.h"
#include "tracetop/ui/tracks.h"

#include <assert.h>

/* What is shown on each side of a thing, in lengths of it. */
#define CONTEXT_MARGIN 1.5L
#define SPAN_MARGIN 0.05L
#define GAP_MARGIN 0.25L

/* Keeps a time that is a whole tick but for rounding from being taken up to the next. */
#define TICK_TOLERANCE 1e-4L
#define TICKS_LIMIT 9e18L

int track_label_width(int width) {
    enum { BASE = 7, NARROWEST = 12, WIDEST = 34 };
    return CLAMP(BASE + width / 6, NARROWEST, WIDEST);
}

static long double units_per_tick(const TrackView *view, const Viewport *viewport) {
    return viewport->in_cycles ? 1 : time_size(clock_time(view->run->clock, 1));
}

long double track_view_time(const TrackView *view, const Viewport *viewport, Ticks ticks) {
    return (long double)ticks * units_per_tick(view, viewport) + view->shift;
}

Ticks track_view_ticks(const TrackView *view, const Viewport *viewport, long double time) {
    long double ticks = ceill((time - view->shift) / units_per_tick(view, viewport) - TICK_TOLERANCE);
    return (Ticks)CLAMP(ticks, -TICKS_LIMIT, TICKS_LIMIT);
}

static Ticks cursor_ticks(const TrackView *view, const Viewport *viewport) {
    return track_view_ticks(view, viewport, viewport->cursor);
}

/* Aggregated regions have no place in time, so only the marks are drawn, with a quarter to spare. */
static Ticks drawn_extent(const Run *run) {
    if (run_is_aggregated(run) && run->marks.count) return vec_last(&run->marks).time / 4 * 5;
    return run->extent;
}

void track_view_limit(const TrackView *view, Viewport *viewport) {
    Ticks extent = drawn_extent(view->run);
    Ticks from = CLAMP(view->selection->from, 0, extent);
    Ticks to = CLAMP(view->selection->to, 0, extent);

    viewport->first = fminl(viewport->first, track_view_time(view, viewport, from));
    viewport->last = fmaxl(viewport->last, track_view_time(view, viewport, to));
    viewport->finest = fmaxl(viewport->finest, ceill(units_per_tick(view, viewport)));
}

/* The spans that keep their colour, or NULL for all. */
static const Bits *chosen_spans(const TrackView *view) {
    if (view->sought) return &view->found;
    if (view->lit_name) return &view->lit;
    return view->selection->filtered ? &view->selection->spans : NULL;
}

static Bits spans_named(const Run *run, StrId name) {
    Bits sites = bits_new((uint32_t)run->sites.count, false);
    for (uint32_t site = 0; site < sites.length; site++)
        if (run->sites.at[site].slot[SITE_NAME] == name) bits_add(&sites, site);

    Bits spans = spans_of_sites(run, &sites);
    bits_free(&sites);
    return spans;
}

void track_view_light(TrackView *view, StrId name) {
    if (name == view->lit_name && view->lit_version == view->selection->version) return;

    bits_free(&view->lit);
    view->lit_name = name;
    view->lit_version = view->selection->version;
    if (!name) return;

    view->lit = spans_named(view->run, name);
    bits_intersect(&view->lit, &view->selection->spans);
}

static Bits spans_holding(const Run *run, const char *text) {
    Bits sites = bits_new((uint32_t)run->sites.count, false);
    for (uint32_t site = 0; site < sites.length; site++) {
        const StrId *slots = run->sites.at[site].slot;
        bool in_recorded = slots[SITE_RECORDED_NAME] && strcasestr(run_text(run, slots[SITE_RECORDED_NAME]), text);
        if (in_recorded || strcasestr(run_text(run, slots[SITE_NAME]), text)) bits_add(&sites, site);
    }

    Bits spans = spans_of_sites(run, &sites);
    bits_free(&sites);
    return spans;
}

bool track_view_find(TrackView *view, const char *text) {
    bool is_new = text && text != view->sought;
    if (text == view->sought && view->found_version == view->selection->version) return false;

    bits_free(&view->found);
    view->sought = text;
    view->found_version = view->selection->version;
    if (!text) return false;

    view->found = spans_holding(view->run, text);
    bits_intersect(&view->found, &view->selection->spans);
    view->found_count = bits_count(&view->found);
    return is_new;
}

/* Changes whenever chosen_spans does. */
static uint64_t chosen_version(const TrackView *view) {
    uint64_t version = view->selection->version << 32;
    return view->sought ? ~(version ^ (uintptr_t)view->sought) : version | view->lit_name;
}

LaneCell track_view_cell(const TrackView *view, const Viewport *viewport, const TrackLine *line, int column,
                         bool *chosen) {
    assert(line->kind == SHOW_ROW);
    Lane *lane = track_view_lane(view, line->track);
    Ticks from = track_view_edge(view, viewport, column);
    Ticks to = track_view_edge(view, viewport, column + 1);
    LaneCell cell = lane_cell(lane, line->row, from, to);

    const Bits *spans = chosen_spans(view);
    *chosen = !spans || (cell.owner < spans->length && bits_has(spans, cell.owner));
    if (*chosen || cell.count < 2) return cell;

    /* A match must not be lost behind a longer neighbour. */
    uint32_t match = lane_chosen_in_cell(lane, line->row, from, to, spans, chosen_version(view));
    if (match != NONE) {
        cell.owner = match;
        *chosen = true;
    }
    return cell;
}

/* NULL on a line that is no row of spans. */
static const TrackLine *cursor_row(const TrackView *view) {
    const TrackLine *line = track_view_line(view);
    return line && line->kind == SHOW_ROW ? line : NULL;
}

static uint32_t owner_at(const TrackView *view, const Viewport *viewport, int column) {
    const TrackLine *line = cursor_row(view);
    if (!line) return NONE;

    bool chosen = false;
    return track_view_cell(view, viewport, line, column, &chosen).owner;
}

/* The span at the cursor's very instant, or else the one that its column shows. */
static uint32_t span_under_cursor(const TrackView *view, const Viewport *viewport) {
    const TrackLine *line = cursor_row(view);
    if (!line) return NONE;

    Ticks at = cursor_ticks(view, viewport);
    uint32_t span = lane_cell(track_view_lane(view, line->track), line->row, at, at + 1).owner;
    if (span != NONE) return span;
    return owner_at(view, viewport, viewport_column(viewport, viewport->cursor));
}

static void select_under_cursor(TrackView *view, const Viewport *viewport) {
    view->span = span_under_cursor(view, viewport);

    bool stays_lit = view->span != NONE && span_slot(view->run, view->span, SITE_NAME) == view->lit_name;
    if (!stays_lit) track_view_light(view, NO_STR);
}

static void fit_with_margin(const TrackView *view, Viewport *viewport, Ticks from, Ticks to, long double margin) {
    long double start = track_view_time(view, viewport, from);
    long double end = track_view_time(view, viewport, to);
    long double beside = (end - start) * margin;

    viewport_fit(viewport, start - beside, end + beside);
    viewport_show(viewport, (start + end) / 2);
}

static void fit_span(const TrackView *view, Viewport *viewport, uint32_t span, long double margin) {
    fit_with_margin(view, viewport, view->run->start[span], span_end(view->run, span), margin);
}

/* Brings the cursor just inside a span, unless it is there. */
static void enter_span(const TrackView *view, Viewport *viewport, uint32_t span) {
    enum { COLUMNS_INSIDE = 2 };
    long double start = track_view_time(view, viewport, view->run->start[span]);
    long double end = track_view_time(view, viewport, span_end(view->run, span));

    if (viewport->cursor < start || viewport->cursor >= end)
        viewport_show(viewport, MIN((start + end) / 2, start + viewport->step * COLUMNS_INSIDE));
}

void track_view_select(TrackView *view, Viewport *viewport, uint32_t span, bool zoom) {
    assert(span != NONE);
    uint32_t track = run_track_of(view->run, span);
    if (view->run->tracks.at[track].kind == TRACK_TOTALS) return;

    view->span = span;
    track_view_reveal(view, span);

    if (zoom) fit_span(view, viewport, span, CONTEXT_MARGIN);
    else enter_span(view, viewport, span);
}

void track_view_follow(TrackView *view, Viewport *viewport, uint32_t span) {
    const Run *run = view->run;
    uint32_t left = view->span;

    fit_with_margin(view, viewport, MIN(run->start[left], run->start[span]),
                    MAX(span_end(run, left), span_end(run, span)), GAP_MARGIN);
    track_view_select(view, viewport, span, false);

    size_t other = track_view_line_of(view, left), height = (size_t)MAX(view->body.height, 1);
    size_t upper = MIN(other, view->cursor), lower = MAX(other, view->cursor);
    if (other == view->lines.count || lower - upper >= height) return;

    view->top = MIN(view->top, upper);
    if (lower >= view->top + height) view->top = lower + 1 - height;
}

bool track_view_gap(const TrackView *view, const Viewport *viewport, Ticks *from, Ticks *to) {
    const TrackLine *line = cursor_row(view);
    if (!line || view->span != NONE) return false;

    const Lane *lane = track_view_lane(view, line->track);
    uint32_t count = 0;
    const uint32_t *spans = lane_row_spans(lane, line->row, &count);
    uint32_t next = lane_position(lane, line->row, cursor_ticks(view, viewport));

    *from = next > 0 ? span_end(view->run, spans[next - 1]) : 0;
    *to = next < count ? view->run->start[spans[next]] : view->run->extent;
    return *from < *to;
}

static void fit_selection(const TrackView *view, Viewport *viewport) {
    Ticks from = 0, to = 0;

    if (view->span != NONE) fit_span(view, viewport, view->span, SPAN_MARGIN);
    else if (track_view_gap(view, viewport, &from, &to)) fit_with_margin(view, viewport, from, to, GAP_MARGIN);
}

static void select_column(TrackView *view, Viewport *viewport, int column) {
    long double from = viewport_edge(viewport, column), to = viewport_edge(viewport, column + 1);

    viewport_show(viewport, from + floorl((to - from) / 2));
    view->span = owner_at(view, viewport, viewport_column(viewport, viewport->cursor));
    track_view_light(view, NO_STR);
}

static bool is_inner_column(const Viewport *viewport, int column) {
    return column > 0 && column + 1 < viewport->columns;
}

/* To the next thing that the row shows: another span, or a gap. Other lines go a column at a time. */
static void step_across(TrackView *view, Viewport *viewport, int direction) {
    int start = viewport_column(viewport, viewport->cursor);
    int column = start + direction;

    if (cursor_row(view)) {
        uint32_t here = owner_at(view, viewport, start);
        while (is_inner_column(viewport, column) && owner_at(view, viewport, column) == here) column += direction;
    }
    select_column(view, viewport, column);
}

/* Where a step starts from: the selected span's start, or else the cursor. */
static Ticks selected_ticks(const TrackView *view, const Viewport *viewport) {
    return view->span != NONE ? view->run->start[view->span] : cursor_ticks(view, viewport);
}

static void step_in_row(TrackView *view, Viewport *viewport, bool forward) {
    const TrackLine *line = cursor_row(view);
    if (!line) return;

    const Lane *lane = track_view_lane(view, line->track);
    uint32_t count = 0;
    const uint32_t *spans = lane_row_spans(lane, line->row, &count);
    uint32_t at = lane_position(lane, line->row, selected_ticks(view, viewport));

    if (view->span != NONE) {
        while (at < count && spans[at] < view->span) at++; /* past spans of no length that start with it */
        if (forward) at++;
    }
    if (!forward) {
        if (at == 0) return;
        at--;
    }
    if (at < count) track_view_select(view, viewport, spans[at], false);
}

/* The last member in [first, end), or NONE. */
static uint32_t previous_in(const Bits *bits, uint32_t first, uint32_t end) {

    while (end > first) {
        uint32_t last = end - 1;
        if (bits_has(bits, last)) return last;

        bool word_is_empty = bits->words[last / BITS_PER_WORD] == 0;
        end = word_is_empty ? last - last % BITS_PER_WORD : last;
    }
    return NONE;
}

/* One past the last span of `track` that has started by `time`. */
static uint32_t end_of_started(const Run *run, const Track *track, Ticks time) {
    uint32_t last = track_span_before(run, track, time);
    return last == NONE ? track->first : last + 1;
}

/* The nearest chosen span of `track` after or before the selection, which is at `now`; or NONE. */
static uint32_t match_in_track(const TrackView *view, const Track *track, Ticks now, bool forward) {
    const Bits *chosen = chosen_spans(view);

    /* Spans that start at the same time are divided by their indexes. */
    uint32_t pivot = 0;
    if (view->span != NONE) pivot = forward ? view->span + 1 : view->span;
    uint32_t first_tied = end_of_started(view->run, track, now - 1);
    uint32_t end_tied = end_of_started(view->run, track, now);
    uint32_t split = CLAMP(pivot, first_tied, end_tied);

    if (!forward) return previous_in(chosen, track->first, split);

    uint32_t next = bits_next(chosen, split, track->end);
    return next < track->end ? next : NONE;
}

/* `span` is of a later track than `best`, which settles a tie. */
static bool is_nearer(const Run *run, uint32_t span, uint32_t best, bool forward) {
    if (best == NONE) return true;
    return forward ? run->start[span] < run->start[best] : run->start[span] >= run->start[best];
}

/* In order of start, then of index, over all tracks; or NONE. */
static uint32_t nearest_match(const TrackView *view, Ticks now, bool forward) {
    const Run *run = view->run;
    uint32_t best = NONE;
    for (size_t i = 0; i < run->span_tracks.count; i++) {
        uint32_t number = run->span_tracks.at[i];
        const Track *track = &run->tracks.at[number];
        if (track->kind == TRACK_SUMMARY || view->states.at[number].hidden) continue;

        uint32_t found = match_in_track(view, track, now, forward);
        if (found != NONE && is_nearer(run, found, best, forward)) best = found;
    }
    return best;
}

/* Without a filter or a search, a match is a call of the selected name. A search goes round. */
static void step_to_match(TrackView *view, Viewport *viewport, bool forward) {
    if (!chosen_spans(view) && view->span != NONE) track_view_light(view, span_slot(view->run, view->span, SITE_NAME));
    if (!chosen_spans(view)) return;

    uint32_t best = nearest_match(view, selected_ticks(view, viewport), forward);
    if (best == NONE && view->sought) best = nearest_match(view, forward ? -1 : view->run->extent + 1, forward);
    if (best != NONE) track_view_select(view, viewport, best, false);
}

/* The actions that leave the cursor over something else. */
static bool shift_cursor(TrackView *view, Viewport *viewport, Action action) {
    switch (action) {
    case DO_NOTHING: return true;
    case DO_PAN_LEFT:
    case DO_PAN_RIGHT: return viewport_act(viewport, action);
    case DO_FOLD:
    case DO_EXPAND:
    case DO_COLLAPSE:
    case DO_PIN:
    case DO_HIDE: track_view_change_lines(view, action); return true;
    default: return action_moves(action, view->body.height, view->lines.count, &view->cursor);
    }
}

bool track_view_act(TrackView *view, Viewport *viewport, Action action) {
    if (shift_cursor(view, viewport, action)) {
        select_under_cursor(view, viewport);
        return true;
    }

    switch (action) {
    case DO_LEFT: step_across(view, viewport, -1); break;
    case DO_RIGHT: step_across(view, viewport, 1); break;
    case DO_PREVIOUS_SPAN: step_in_row(view, viewport, false); break;
    case DO_NEXT_SPAN: step_in_row(view, viewport, true); break;
    case DO_PREVIOUS_MATCH: step_to_match(view, viewport, false); break;
    case DO_NEXT_MATCH: step_to_match(view, viewport, true); break;
    case DO_FIT: fit_selection(view, viewport); break;
    default: return viewport_act(viewport, action);
    }
    return true;
}

void track_view_click(TrackView *view, Viewport *viewport, int x, int y) {
    if (!rect_holds(view->body, x, y)) return;

    size_t line = view->top + (size_t)(y - view->body.y);
    if (line >= view->lines.count) return;
    view->cursor = line;

    int column = x - view->body.x - track_label_width(view->body.width);
    if (column < 0) track_view_act(view, viewport, DO_FOLD);
    else select_column(view, viewport, column);
}
