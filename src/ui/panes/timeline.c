#include "../state.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"

static size_t views(const App *app, const char **titles) {
    titles[0] = "Coloured by name";
    const char *key = app_run(app)->family->colour_key;
    titles[1] = key ? strings_keep(&app_run(app)->strings, label_format("By %s", key).text) : NULL;
    return titles[1] ? 2 : 1;
}

static int header_lines(const App *app) { return 2 + (app_run(app)->timeline_note != NULL); }

/* Under a filter, the first view is of its matches. */
static void fit_matches(App *app) {
    const Run *run = app_run(app);
    Ticks from = INT64_MAX, to = INT64_MIN;
    FOR_BITS (span, &app->selection.spans) {
        from = MIN(from, run->start[span]);
        to = MAX(to, span_end(run, span));
    }
    if (from < to)
        viewport_fit(&app->viewport, track_view_time(&app->tracks, &app->viewport, from),
                     track_view_time(&app->tracks, &app->viewport, to) + app->viewport.finest);
}

static void arrive(App *app) {
    TrackView *view = &app->tracks;
    Viewport *viewport = &app->viewport;
    const Link *link = &app->arrival;
    bool returning = link->pane == PANE_NONE, has_range = link->from != link->to;
    if (app->place.span >= view->run->drawn_count ||
        (view->span == app->place.span && !has_range && link->pane != PANE_TIMELINE))
        return;
    track_view_select(view, viewport, app->place.span, !returning && !has_range);
    track_view_light(view, link->pane == PANE_OPS || link->pane == PANE_TREE
                               ? span_slot(view->run, app->place.span, SITE_NAME)
                               : NO_STR);
    if (!has_range) return;
    long double from = track_view_time(view, viewport, link->from), to = track_view_time(view, viewport, link->to),
                margin = (to - from) / (link->leaves_scope ? 3 : 30);
    viewport_fit(viewport, from - margin, to + margin);
    if (!link->leaves_scope) track_view_select(view, viewport, app->place.span, false);
    if (link->leaves_scope) viewport_show(viewport, (from + to) / 2);
    if (link->leaves_scope) track_view_act(view, viewport, DO_NOTHING); /* selects the gap */
}

static bool prepare(App *app, Error *error) {
    OpenRun *open = app_open_run(app);
    TrackView *view = &app->tracks;
    Viewport *viewport = &app->viewport;
    const char *colour_key = app->place.view[PANE_TIMELINE] ? open->run->family->colour_key : NULL;
    view->colour_key = NULL;
    if (!track_index_build(&open->tracks, open->run, &app->progress)) return fail_cancelled(error);
    if (colour_key && !run_key(open->run, colour_key, &app->progress, &view->colour_key, error)) return false;
    view->run = open->run;
    view->selection = &app->selection;
    view->index = &open->tracks;
    bool fresh = viewport->step == 0, reselected = view->lines_version != app->selection.version;
    if (view->lit_version != app->selection.version) track_view_light(view, NO_STR);
    if (reselected) view->span = NONE;
    viewport->in_cycles = open->run->clock.ticks_per_us == 0;
    viewport->first = viewport->last = NAN;
    viewport->finest = 1;
    track_view_limit(view, viewport);
    int width = view->body.width ? view->body.width : app->body.width;
    viewport_prepare(viewport, width - track_label_width(width));
    track_view_list_lines(view, view->lines_height ? view->lines_height : app->body.height - header_lines(app) - 1);
    bool scoped = app->place.narrowing.scope_count && (fresh || (reselected && viewport->is_whole));
    if (scoped) fit_matches(app);
    if (app->follow) arrive(app);
    else if (reselected) track_view_act(view, viewport, DO_NOTHING);
    app->follow = false;
    return true;
}

static void draw_minimap(App *app, Grid *grid, Rect line) {
    Query query = app_query(app);
    const Activity *activity = activity_cached(&query);
    const Viewport *viewport = &app->viewport;
    Text strip = {0};
    activity_strip(activity->has_device ? activity->device : activity->host, line.width, grid->ascii, &strip);
    grid_text(grid, line.x, line.y, line.width, text_str(&strip), DIM);
    vec_free(&strip);
    long double whole = MAX(track_view_time(&app->tracks, viewport, query.run->extent), 1);
    int from = (int)CLAMP(viewport->from / whole * line.width, 0, line.width - 1),
        to = (int)CLAMP(viewport_edge(viewport, viewport->columns) / whole * line.width, from, line.width - 1);
    for (int x = from; x <= to; x++) grid_cell(grid, line.x + x, line.y)->style = style(INK_BAR, 0);
    if (from > 0 || to < line.width - 1) grid_put(grid, line.x + MAX(from - 1, 0), line.y, '[', BOLD);
    if (from > 0 || to < line.width - 1) grid_put(grid, line.x + MIN(to + 1, line.width - 1), line.y, ']', BOLD);
}

static void draw_legend(const TrackView *view, Grid *grid, Rect line) {
    const IndexList *values = key_distinct(view->run, view->colour_key);
    for (size_t i = 0; i < MIN(values->count, HUES) && line.width > 4; i++) {
        grid_put(grid, line.x + 1, line.y, glyph(grid, 0x2588, '#'),
                 style(track_value_ink(view->run, view->colour_key, values->at[i]), 0));
        cut_left(&line,
                 grid_text(grid, line.x + 3, line.y, line.width - 3, run_text(view->run, values->at[i]), DIM) + 3);
    }
}

static void draw(App *app, Grid *grid, Rect rect) {
    TrackView *view = &app->tracks;
    Viewport *viewport = &app->viewport;
    int labels = track_label_width(rect.width);
    if (view->run->timeline_note)
        cut_top(&rect, MIN(grid_wrap(grid, (Rect){rect.x + 1, rect.y, rect.width - 1, MIN(rect.height, 2)},
                                     view->run->timeline_note, DIM),
                           2));
    Rect status = cut_bottom(&rect, 1), minimap = cut_top(&rect, !run_is_aggregated(view->run)),
         ruler = cut_top(&rect, 1);
    if (view->colour_key && rect.height > 2) draw_legend(view, grid, cut_bottom(&rect, 1));
    cut_left(&minimap, labels);
    viewport_prepare(viewport, rect.width - labels);
    bool resized = view->lines_height != rect.height;
    track_view_list_lines(view, rect.height);
    if (resized && view->span != NONE) track_view_select(view, viewport, view->span, false);
    if (minimap.height) draw_minimap(app, grid, minimap);
    if (ruler.height)
        grid_text(
            grid, ruler.x + 1, ruler.y, labels - 2,
            label_format("%.20s shown", label_time(viewport_time(viewport, viewport->step * viewport->columns)).text)
                .text,
            DIM);
    cut_left(&ruler, labels);
    if (ruler.height) viewport_draw_ruler(viewport, grid, ruler);
    track_view_draw(view, viewport, grid, rect, true);
    Text text = {0};
    if (!isnan(app->range_anchor)) {
        int anchor = viewport_column(viewport, app->range_anchor), cursor = viewport_column(viewport, viewport->cursor);
        for (int x = MAX(MIN(anchor, cursor), 0); x <= MIN(MAX(anchor, cursor), ruler.width - 1); x++)
            grid_put(grid, ruler.x + x, ruler.y, '=', SELECTED);
        text_printf(&text, "Range of %s: move to its other end and press v.",
                    label_time(viewport_time(viewport, fabsl(viewport->cursor - app->range_anchor))).text);
    } else {
        track_view_describe(view, viewport, rect.width / 3, grid->ascii, &text);
    }
    if (status.height) grid_text(grid, status.x + 1, status.y, status.width - 1, text_str(&text), BOLD);
    vec_free(&text);
}

static uint32_t first_launched(const Run *run, uint32_t call) {
    EdgeList edges = edges_from(&run->edges, call);
    uint32_t first = NONE;

    for (size_t i = 0; i < edges.count; i++) {
        Edge edge = edge_at(edges, i);
        if (edge.kind == EDGE_LAUNCH && (first == NONE || run->start[edge.to] < run->start[first])) first = edge.to;
    }
    return first;
}

/* For device work its launch call, and for a host span the first work launched inside it. */
static uint32_t launch_partner(const Run *run, uint32_t span) {
    if (!run_has_launches(run)) return NONE;
    if (span_is_work(run, span)) return work_launch(run, span);

    uint32_t end = MIN(span_track(run, span)->end, run->span_count);
    for (uint32_t inner = span; inner < end && run->start[inner] <= span_end(run, span); inner++) {
        uint32_t work = first_launched(run, inner);
        if (work != NONE) return work;
    }
    return NONE;
}

static void add_link(IndexList *links, Map *seen, uint32_t span) {
    if (span != NONE && map_number(seen, span) == links->count) vec_push(links, span);
}

/* The other ends of its launch, of the flows that leave it, and of those that reach it. */
static IndexList links_of(const Run *run, uint32_t span) {
    IndexList links = {0};
    Map seen = {0};

    add_link(&links, &seen, launch_partner(run, span));
    EdgeList leaving = edges_from(&run->edges, span), arriving = edges_to(&run->edges, span);
    for (size_t i = 0; i < leaving.count; i++)
        if (edge_at(leaving, i).kind == EDGE_FLOW) add_link(&links, &seen, edge_at(leaving, i).to);
    for (size_t i = 0; i < arriving.count; i++)
        if (edge_at(arriving, i).kind == EDGE_FLOW) add_link(&links, &seen, edge_at(arriving, i).from);

    map_free(&seen);
    return links;
}

/* Takes the link after the one that it came by, so that pressing on visits every end. */
static void jump(App *app) {
    TrackView *view = &app->tracks;
    IndexList links = view->span == NONE ? (IndexList){0} : links_of(view->run, view->span);
    track_view_light(view, NO_STR);
    if (!links.count) {
        app_say(app, "No launch or flow leads from here.");
        return;
    }

    size_t next = 0;
    for (size_t i = 0; view->span == view->last_jump.to && i < links.count; i++)
        if (links.at[i] == view->last_jump.from) next = (i + 1) % links.count;
    if (links.count > 1) app_say(app, "Link %zu of %zu.", next + 1, links.count);

    view->last_jump = (Edge){.from = view->span, .to = links.at[next]};
    track_view_select(view, &app->viewport, links.at[next], true);
    vec_free(&links);
}

/* Twice on one spot, it takes the selected span as the range. */
static void mark_range(App *app) {
    const TrackView *view = &app->tracks;
    const Viewport *viewport = &app->viewport;
    long double from = fminl(app->range_anchor, viewport->cursor), to = fmaxl(app->range_anchor, viewport->cursor);
    bool finishing = !isnan(app->range_anchor);
    app->range_anchor = finishing ? NAN : viewport->cursor;
    if (finishing && from == to && view->span != NONE) {
        from = track_view_time(view, viewport, view->run->start[view->span]);
        to = track_view_time(view, viewport, span_end(view->run, view->span));
    }
    if (!finishing || from == to) return;
    Narrowing narrowing = app->place.narrowing;
    narrowing.range = (TimeRange){true, viewport_time(viewport, floorl(from)), viewport_time(viewport, ceill(to))};
    app_remember_place(app);
    if (app_narrow_or_say(app, &narrowing)) app->viewport.step = 0;
}

static bool act(App *app, Action action) {
    TrackView *view = &app->tracks;
    if (action == DO_RANGE || (action == DO_ENTER && !isnan(app->range_anchor))) {
        mark_range(app);
        return true;
    }
    if (action == DO_ENTER) {
        if (view->span != NONE) app->drawer_open = true;
        else
            track_view_act(view, &app->viewport,
                           view->cursor < view->lines.count && view->lines.at[view->cursor].kind == SHOW_ROW ? DO_FIT
                                                                                                             : DO_FOLD);
    } else if (action == DO_JUMP) {
        jump(app);
    } else if (!track_view_act(view, &app->viewport, action)) {
        return false;
    }
    app->place.span = view->span;
    return true;
}

static bool click(App *app, int x, int y) {
    track_view_click(&app->tracks, &app->viewport, x, y);
    app->place.span = app->tracks.span;
    return false;
}

static uint32_t span(App *app) { return app->tracks.span; }

static const Action *hints(const App *app) {
    static const Action actions[] = {DO_JUMP, DO_ZOOM_OUT,   DO_PAN_RIGHT, DO_FIT,   DO_WHOLE,  DO_DETAILS,
                                     DO_FOLD, DO_NEXT_MATCH, DO_NEXT_SPAN, DO_RANGE, DO_FILTER, DO_NOTHING};
    return actions + (!run_has_launches(app_run(app)) && !app_run(app)->edges.all.count);
}

const Pane TIMELINE_PANE = {.title = "Timeline",
                            .views = views,
                            .prepare = prepare,
                            .draw = draw,
                            .act = act,
                            .click = click,
                            .span = span,
                            .hints = hints};
