/* The run's tracks over time. */
#include "../widgets/name_lanes.h"
#include "../widgets/path_lane.h"
#include "../widgets/track_colours.h"
#include "../widgets/track_turns.h"
#include "links.h"
#include "pane.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"

enum { NOTE_LINES = 2, HEIGHT_FOR_PATH = 8, HEIGHT_FOR_LEGEND = 10 };

typedef struct {
    Pane pane;
    TrackView tracks;
    Viewport viewport;
    PathLane path;
    long double range_anchor; /* NaN unless a range is being marked */
    bool has_returned;        /* to a span that the user had chosen */
    View by_key;

    /* From a succession until it is next prepared. */
    bool has_grown;
    bool holds_end;    /* the cursor is to stay there */
    long double end;   /* before */
    long double shift; /* of the times */
} Timeline;

static void invalidate(Pane *pane, Stale stale) {
    Timeline *timeline = (Timeline *)pane;

    switch (stale) {
    case STALE_RUN:
        track_view_reset(&timeline->tracks);
        path_lane_free(&timeline->path);
        timeline->viewport = (Viewport){0};
        timeline->range_anchor = NAN;
        timeline->has_grown = false;
        break;
    case STALE_EXTENT: timeline->viewport.step = 0; break;
    case STALE_ROWS:
    case STALE_CHOICE:
    case STALE_VIEW: timeline->has_returned = false; break;
    case STALE_ANSWERS:
    case STALE_SIDES: break;
    }
}

static void free_timeline(Pane *pane) { invalidate(pane, STALE_RUN); }

/* NULL if no span is known to have a value for it, so that all would have one colour. */
static const char *colour_key_name(const Run *run) {
    const char *name = run->family->colour_key;
    const Key *key = name ? run_find_key(run, name) : NULL;
    return key && (key->prepare || key_distinct(run, key)->count) ? name : NULL;
}

static ViewList views(Pane *pane) {
    static const View by_meaning = {.title = "By meaning", .variant_of = "timeline"};
    Timeline *timeline = (Timeline *)pane;

    const char *key = colour_key_name(session_run(pane->session));
    if (!key) return (ViewList){{&by_meaning}, 1};

    timeline->by_key = by_meaning;
    timeline->by_key.title = session_keep(pane->session, label_format("By %s", key).text);
    return (ViewList){{&by_meaning, &timeline->by_key}, 2};
}

static bool has_choice(const Pane *pane) { return ((const Timeline *)pane)->has_returned; }

static bool is_marking_range(const Timeline *timeline) { return !isnan(timeline->range_anchor); }

static bool cancel(Pane *pane) {
    Timeline *timeline = (Timeline *)pane;
    bool was_marking = is_marking_range(timeline);

    timeline->range_anchor = NAN;
    return was_marking;
}

static bool is_over_time(const Pane *pane, int x) { return x >= track_label_width(pane->session->body.width); }

static Bookmark bookmark(const Pane *pane) { return (Bookmark){.viewport = ((const Timeline *)pane)->viewport}; }

static void restore(Pane *pane, const Bookmark *bookmark, bool with_cursor) {
    Timeline *timeline = (Timeline *)pane;

    timeline->viewport = bookmark->viewport;
    if (with_cursor) timeline->has_returned = true;
}

static long double place_of(const Timeline *timeline, Ticks time) {
    return track_view_time(&timeline->tracks, &timeline->viewport, time);
}

static void keep_place(Pane *pane, const Succession *succession) {
    Timeline *timeline = (Timeline *)pane;
    if (timeline->tracks.run != succession->before) return;

    if (!timeline->has_grown) {
        timeline->holds_end = viewport_cursor_is_at_end(&timeline->viewport);
        timeline->end = timeline->viewport.last;
        timeline->shift = 0;
    }
    timeline->has_grown = true;
    timeline->shift += place_of(timeline, succession->shift);
    timeline->range_anchor += place_of(timeline, succession->shift);

    path_lane_free(&timeline->path);
    track_view_pass_to(&timeline->tracks, succession->after);
}

static void select_at_cursor(Timeline *timeline) { track_view_act(&timeline->tracks, &timeline->viewport, DO_NOTHING); }

/* The time before a row's first span is no gap worth opening on. */
static void select_first(Timeline *timeline, bool is_fresh) {
    select_at_cursor(timeline);
    if (is_fresh && timeline->viewport.is_whole && timeline->tracks.span == NONE)
        track_view_act(&timeline->tracks, &timeline->viewport, DO_NEXT_SPAN);
}

static void fit_selection(Timeline *timeline) {
    const Selection *selection = timeline->tracks.selection;
    Ticks from = INT64_MAX, to = INT64_MIN;

    FOR_BITS (span, &selection->spans) {
        from = MIN(from, selection->run->start[span]);
        to = MAX(to, span_end(selection->run, span));
    }
    if (from >= to) return;

    viewport_fit(&timeline->viewport, place_of(timeline, from), place_of(timeline, to) + timeline->viewport.finest);
}

/* A gap is shown with what lies on either side of it. */
static void show_stretch(Timeline *timeline, const Arrival *arrival, uint32_t span) {
    long double from = place_of(timeline, arrival->from), to = place_of(timeline, arrival->to);
    bool at_gap = arrival->at_gap || span == NONE;
    long double margin = (to - from) / (at_gap ? 3 : 30);
    viewport_fit(&timeline->viewport, from - margin, to + margin);

    if (at_gap) {
        viewport_show(&timeline->viewport, (from + to) / 2);
        select_at_cursor(timeline);
    } else {
        track_view_select(&timeline->tracks, &timeline->viewport, span, false);
    }
}

static void arrive(Timeline *timeline, const Arrival *arrival, uint32_t span) {
    TrackView *tracks = &timeline->tracks;
    bool has_stretch = arrival->from != arrival->to;

    if (span == NONE && has_stretch) show_stretch(timeline, arrival, span);
    if (span >= tracks->run->drawn_count) return;
    if (span == tracks->span && arrival->kind != ARRIVED_BY_LINK) return;

    track_view_select(tracks, &timeline->viewport, span, arrival->kind != ARRIVED_BY_RETURN && !has_stretch);
    track_view_light(tracks, arrival->by_name ? span_slot(tracks->run, span, SITE_NAME) : NO_STR);
    if (has_stretch) show_stretch(timeline, arrival, span);
}

/* Points the widget at the run in view. */
static bool attach(Timeline *timeline, Error *error) {
    Session *session = timeline->pane.session;
    OpenRun *open = session_open_run(session);
    TrackView *tracks = &timeline->tracks;
    const char *colour_key = timeline->pane.view ? colour_key_name(open->run) : NULL;

    tracks->colour_key = NULL;
    if (!track_index_build(&open->tracks, open->run, &session->progress)) return fail_cancelled(error);
    if (colour_key && !run_key(open->run, colour_key, &session->progress, &tracks->colour_key, error)) return false;

    if (!turn_lane_fill(&open->tracks.sequence, open->run, &session->progress)) return fail_cancelled(error);

    path_lane_fill(&timeline->path, open->run);
    tracks->run = open->run;
    tracks->selection = &session->selection;
    tracks->index = &open->tracks;
    return true;
}

/* At the size of the last drawing, or at a guess before the first. */
static void lay_out(Timeline *timeline) {
    TrackView *tracks = &timeline->tracks;
    Viewport *viewport = &timeline->viewport;
    Rect body = timeline->pane.session->body;

    viewport->in_cycles = tracks->run->clock.ticks_per_us == 0;
    viewport->first = NAN;
    viewport->last = NAN;
    viewport->finest = 1;
    track_view_limit(tracks, viewport);
    if (timeline->has_grown) viewport_keep_up(viewport, timeline->end, timeline->shift);

    Lulls lulls = {0};
    track_views_lulls(tracks, tracks, viewport, &lulls);
    viewport_squeeze(viewport, &lulls);

    int width = tracks->body.width ? tracks->body.width : body.width;
    viewport_prepare(viewport, width - track_label_width(width));

    int other_lines = tracks->run->timeline_note ? 4 : 3;
    track_view_list_lines(tracks, tracks->lines_height ? tracks->lines_height : body.height - other_lines);
}

static bool prepare(Pane *pane, Error *error) {
    Timeline *timeline = (Timeline *)pane;
    Session *session = pane->session;
    TrackView *tracks = &timeline->tracks;
    if (!attach(timeline, error)) return false;

    bool is_fresh = timeline->viewport.step == 0, reselected = tracks->lines_version != session->selection.version;
    if (tracks->lit_version != session->selection.version) track_view_light(tracks, NO_STR);
    if (reselected) tracks->span = NONE;

    track_view_hide_frames(tracks, timeline_hides_frames(session, tracks->run));
    lay_out(timeline);
    bool is_rescoped = is_fresh || (reselected && timeline->viewport.is_whole && !timeline->has_grown);
    if (session->narrowing.scope_count && is_rescoped) fit_selection(timeline);

    /* Zooming is about the cursor, so from there it keeps the live edge in view. */
    bool starts_at_end = is_fresh && tracks->run->is_growing && !session->narrowing.scope_count;
    if (starts_at_end || (timeline->has_grown && timeline->holds_end))
        viewport_show(&timeline->viewport, timeline->viewport.last - timeline->viewport.finest);
    timeline->has_grown = false;

    if (session->arrival.pending) arrive(timeline, &session->arrival, session->span);
    else if (reselected) select_first(timeline, is_fresh);
    session->arrival.pending = false;

    if (track_view_find(tracks, session->sought)) {
        track_view_act(tracks, &timeline->viewport, DO_NEXT_MATCH);
        session->span = tracks->span;
    }
    return true;
}

static void draw_minimap(Timeline *timeline, Grid *grid, Rect line) {
    Query query = session_query(timeline->pane.session, NULL);
    const Activity *activity = activity_cached(&query);
    const Viewport *viewport = &timeline->viewport;

    Text strip = {0};
    activity_strip(activity->has_device ? activity->device : activity->host, line.width, grid->ascii, &strip);
    grid_text(grid, line.x, line.y, line.width, text_str(&strip), DIM);
    vec_free(&strip);

    long double whole = MAX(place_of(timeline, query.run->extent), 1);
    int last = line.width - 1;
    int from = (int)CLAMP(viewport_edge(viewport, 0) / whole * line.width, 0, last);
    int to = (int)CLAMP(viewport_edge(viewport, viewport->columns) / whole * line.width, from, last);
    for (int x = from; x <= to; x++) grid_cell(grid, line.x + x, line.y)->style = style(INK_BAR, 0);

    if (from == 0 && to == last) return;
    grid_put(grid, line.x + MAX(from - 1, 0), line.y, '[', BOLD);
    grid_put(grid, line.x + MIN(to + 1, last), line.y, ']', BOLD);
}

/* The minimap is never squeezed, so over a squeezed view of the whole run it would seem to share the ruler. */
static void draw_top_line(Timeline *timeline, Grid *grid, Rect line) {
    bool is_cut = timeline->viewport.squeezed.count > 0;
    if (is_cut && timeline->viewport.is_whole) {
        viewport_explain_cuts(&timeline->viewport, grid, line);
        return;
    }

    Rect label = cut_left(&line, track_label_width(line.width));
    grid_text(grid, label.x + 1, label.y, label.width - 2, is_cut ? "whole run, uncut" : "whole run", DIM);
    draw_minimap(timeline, grid, line);
}

static void draw_ruler(const Viewport *viewport, Grid *grid, Rect line, int labels) {
    Label shown =
        label_time(viewport_time(viewport, viewport_edge(viewport, viewport->columns) - viewport_edge(viewport, 0)));

    grid_text(grid, line.x + 1, line.y, labels - 2, label_format("%.20s shown", shown.text).text, DIM);
    cut_left(&line, labels);
    viewport_draw_ruler(viewport, grid, line);
}

static void draw_marked_range(const Timeline *timeline, Grid *grid, Rect ruler) {
    const Viewport *viewport = &timeline->viewport;
    int anchor = viewport_column(viewport, timeline->range_anchor),
        cursor = viewport_column(viewport, viewport->cursor);
    int first = MAX(MIN(anchor, cursor), 0), last = MIN(MAX(anchor, cursor), ruler.width - 1);

    for (int x = first; x <= last; x++) grid_put(grid, ruler.x + x, ruler.y, '=', SELECTED);
}

static void draw_status(const Timeline *timeline, Grid *grid, Rect line) {
    const Viewport *viewport = &timeline->viewport;
    Text text = {0};

    if (is_marking_range(timeline)) {
        Time length = viewport_time(viewport, fabsl(viewport->cursor - timeline->range_anchor));
        text_printf(&text, "Range of %s: move to its other end and press v.", label_time(length).text);
    } else {
        track_view_describe(&timeline->tracks, viewport, line.width / 3, grid->ascii, &text);
    }

    grid_text(grid, line.x + 1, line.y, line.width - 1, text_str(&text), BOLD);
    vec_free(&text);
}

static void draw_note(const char *note, Grid *grid, Rect *rect) {
    int lines =
        grid_wrap(grid, (Rect){rect->x + 1, rect->y, rect->width - 1, MIN(rect->height, NOTE_LINES)}, note, DIM);
    cut_top(rect, MIN(lines, NOTE_LINES));
}

static void draw(Pane *pane, Grid *grid, Rect rect) {
    Timeline *timeline = (Timeline *)pane;
    TrackView *tracks = &timeline->tracks;
    Viewport *viewport = &timeline->viewport;
    int labels = track_label_width(rect.width);

    if (tracks->run->timeline_note) draw_note(tracks->run->timeline_note, grid, &rect);
    Rect status = cut_bottom(&rect, 1);

    Rect minimap = cut_top(&rect, run_is_aggregated(tracks->run) ? 0 : 1);
    Rect ruler = cut_top(&rect, 1);
    Rect lanes = rect;
    Rect turns = cut_top(&rect, tracks->index->sequence.turns.count && rect.height >= HEIGHT_FOR_PATH ? 1 : 0);
    Rect path = cut_top(&rect, timeline->path.stretches.count && rect.height >= HEIGHT_FOR_PATH ? 1 : 0);
    Rect key = cut_bottom(&rect, rect.height >= HEIGHT_FOR_LEGEND ? 1 : 0);

    bool resized = tracks->lines_height != rect.height;
    viewport_prepare(viewport, rect.width - labels);
    track_view_list_lines(tracks, rect.height);
    if (resized && tracks->span != NONE) track_view_select(tracks, viewport, tracks->span, false);

    if (minimap.height) draw_top_line(timeline, grid, minimap);
    if (ruler.height) draw_ruler(viewport, grid, ruler, labels);

    Legend legend = {0};
    if (turns.height) turn_lane_draw(tracks, viewport, grid, turns, &legend);
    if (path.height) path_lane_draw(&timeline->path, tracks, viewport, grid, path, &legend);
    track_view_draw(tracks, viewport, grid, rect, true, &legend);
    links_draw(tracks, viewport, grid);
    name_lanes_draw(tracks, viewport, grid, rect, &legend);
    if (key.height) legend_draw(tracks, &legend, grid, key);

    cut_left(&lanes, labels);
    cut_bottom(&lanes, key.height);
    viewport_draw_cuts(viewport, grid, lanes);

    cut_left(&ruler, labels);
    if (is_marking_range(timeline)) draw_marked_range(timeline, grid, ruler);
    if (status.height) draw_status(timeline, grid, status);
}

/* Takes the link after the one that it came by, so that pressing on visits every end. */
static void jump(Timeline *timeline) {
    TrackView *tracks = &timeline->tracks;
    Session *session = timeline->pane.session;
    IndexList links = tracks->span == NONE ? (IndexList){0} : links_of(tracks->run, tracks->span);

    track_view_light(tracks, NO_STR);
    if (!links.count) {
        session_say(session, "No launch or flow leads from here.");
        return;
    }

    size_t next = 0;
    if (tracks->span == tracks->last_jump.to)
        for (size_t i = 0; i < links.count; i++)
            if (links.at[i] == tracks->last_jump.from) next = (i + 1) % links.count;
    if (links.count > 1) session_say(session, "Link %zu of %zu.", next + 1, links.count);

    tracks->last_jump = (Edge){.from = tracks->span, .to = links.at[next]};
    track_view_follow(tracks, &timeline->viewport, links.at[next]);
    vec_free(&links);
}

/* Twice on one spot, it takes the selected span as the range. */
static Outcome mark_range(Timeline *timeline) {
    const TrackView *tracks = &timeline->tracks;
    const Viewport *viewport = &timeline->viewport;

    if (!is_marking_range(timeline)) {
        timeline->range_anchor = viewport->cursor;
        return outcome(OUTCOME_DONE);
    }

    long double from = fminl(timeline->range_anchor, viewport->cursor);
    long double to = fmaxl(timeline->range_anchor, viewport->cursor);
    timeline->range_anchor = NAN;

    if (from == to && tracks->span != NONE) {
        from = place_of(timeline, tracks->run->start[tracks->span]);
        to = place_of(timeline, span_end(tracks->run, tracks->span));
    }
    if (from == to) return outcome(OUTCOME_DONE);

    TimeRange range = {true, viewport_time(viewport, floorl(from)), viewport_time(viewport, ceill(to))};
    return (Outcome){OUTCOME_RANGE, .range = range};
}

static Outcome enter(Timeline *timeline) {
    TrackView *tracks = &timeline->tracks;
    if (tracks->span != NONE) return outcome(OUTCOME_DETAILS);

    bool is_in_gap = tracks->cursor < tracks->lines.count && tracks->lines.at[tracks->cursor].kind == SHOW_ROW;
    track_view_act(tracks, &timeline->viewport, is_in_gap ? DO_FIT : DO_FOLD);
    return outcome(OUTCOME_DONE);
}

static void squeeze(Timeline *timeline) {
    viewport_act(&timeline->viewport, DO_SQUEEZE);
    lay_out(timeline);

    if (timeline->viewport.squeeze == SQUEEZE_ON && !timeline->viewport.squeezed.count)
        session_say(timeline->pane.session, "There is no long idle stretch to squeeze.");
}

static Outcome act(Pane *pane, Action action) {
    Timeline *timeline = (Timeline *)pane;
    if (action == DO_RANGE || (action == DO_ENTER && is_marking_range(timeline))) return mark_range(timeline);

    Outcome result = outcome(OUTCOME_DONE);
    if (action == DO_ENTER) result = enter(timeline);
    else if (action == DO_JUMP) jump(timeline);
    else if (action == DO_SQUEEZE) squeeze(timeline);
    else if (!track_view_act(&timeline->tracks, &timeline->viewport, action)) return outcome(OUTCOME_UNUSED);

    pane->session->span = timeline->tracks.span;
    return result;
}

static bool click(Pane *pane, int x, int y) {
    Timeline *timeline = (Timeline *)pane;

    track_view_click(&timeline->tracks, &timeline->viewport, x, y);
    pane->session->span = timeline->tracks.span;
    return false;
}

static SelectedSpan selected(Pane *pane) {
    return (SelectedSpan){session_run(pane->session), ((Timeline *)pane)->tracks.span};
}

static const Action *hints(Pane *pane) {
    static const Action actions[] = {DO_JUMP,      DO_ZOOM_OUT, DO_PAN_RIGHT, DO_FIT,    DO_WHOLE,
                                     DO_FIND,      DO_SQUEEZE,  DO_DETAILS,   DO_FOLD,   DO_NEXT_MATCH,
                                     DO_NEXT_SPAN, DO_RANGE,    DO_FILTER,    DO_NOTHING};
    const Run *run = session_run(pane->session);
    return run_has_launches(run) || run->edges.all.count ? actions : actions + 1;
}

static bool has_calls(const Pane *pane) { return !session_run(pane->session)->family->is_digest; }

const PaneClass TIMELINE_PANE = {
    .title = "Timeline",
    .purpose = NEEDS_CALLS("Timeline"),
    .applies = has_calls,
    .size = sizeof(Timeline),
    .shows_time = true,
    .has_choice = has_choice,
    .cancel = cancel,
    .is_over_time = is_over_time,
    .free = free_timeline,
    .invalidate = invalidate,
    .keep_place = keep_place,
    .views = views,
    .hints = hints,
    .bookmark = bookmark,
    .restore = restore,
    .prepare = prepare,
    .draw = draw,
    .act = act,
    .click = click,
    .selected = selected,
};
