#include "../state.h"
#include "tracetop/base/utf8.h"

typedef enum { AS_TABLE, AS_TREE, AS_TIMELINES, AS_FAMILY_VIEW } CompareForm;

/* Unmarked, the sides are the first two runs, or the other side's run as a whole. */
Narrowing compare_narrowing(const App *app, int side) {
    if (app->sides[side].marked) return app->sides[side].narrowing;
    size_t other = app->sides[!side].marked ? app->sides[!side].narrowing.run : (size_t)!side;
    return (Narrowing){.run = other == 0 && app->runs.count > 1, .filter = ""};
}

static OpenRun *side_run(const App *app, int side) { return app->runs.at[compare_narrowing(app, side).run]; }

static const CompareView *family_view(const App *app) {
    const Run *a = side_run(app, 0)->run;
    for (size_t i = 0; i < a->analyses.count; i++)
        if (a->analyses.at[i]->compare_view && run_has_analysis(side_run(app, 1)->run, a->analyses.at[i]))
            return a->analyses.at[i]->compare_view;
    return NULL;
}

static size_t views(const App *app, const char **titles) {
    titles[AS_TABLE] = "Table";
    titles[AS_TREE] = "Tree";
    titles[AS_TIMELINES] = "Timelines";
    titles[AS_FAMILY_VIEW] = family_view(app) ? family_view(app)->title : NULL;
    return AS_FAMILY_VIEW + (family_view(app) != NULL);
}

static CompareForm form(const App *app) {
    return (CompareForm)(app->place.view[PANE_COMPARE] % (AS_FAMILY_VIEW + (size_t)(family_view(app) != NULL)));
}
static bool shows_maps(const App *app) { return form(app) == AS_FAMILY_VIEW && family_view(app)->map; }
static bool applies(const App *app) { return app->runs.count > 1 || app->sides[0].marked || app->sides[1].marked; }

void compare_forget(App *app) {
    for (int side = 0; side < 2; side++) {
        table_view_set(&app->sides[side].map, NULL, 0);
        selection_free(&app->sides[side].selection);
    }
}

static bool select_side(App *app, int side, Query *query, Error *error) {
    Narrowing own = compare_narrowing(app, side);
    const Narrowing *both = &app->place.narrowing;
    Selection *selection = &app->sides[side].selection;
    *query = app_query(app);
    query->run = side_run(app, side)->run;
    query->cache = &side_run(app, side)->cache;
    query->selection = selection;
    if (selection->run) return true;
    Filter filter = {0};
    const char *group = form(app) == AS_FAMILY_VIEW ? family_view(app)->group : NULL;
    bool ok = (!group || filter_add(&filter, label_format("%s~^", group_keys(group)).text, false,
                                    error)) && /* only spans that have the key */
              narrowing_add_to(&own, &filter, error) &&
              narrowing_add_to(both, &filter, error) &&
              selection_make(selection, query->run, &filter, own.range.given ? own.range : both->range, &app->progress,
                             error);
    ok = ok && (!app->request->per_step || selection_keep_steps(selection, query->run, error));
    filter_free(&filter);
    if (!ok) selection_free(selection);
    return ok;
}

/* The start of a side's first selected span. */
static Ticks first_start(const Selection *selection) {
    const Run *run = selection->run;
    Ticks first = INT64_MAX;
    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        uint32_t end = MIN(track->end, run->span_count), span = bits_next(&selection->spans, track->first, end);
        if (span < end) first = MIN(first, selected_start(selection, span));
    }
    return first == INT64_MAX ? 0 : first;
}

static bool prepare_timelines(App *app, Error *error) {
    Viewport *viewport = &app->compare_viewport;
    viewport->in_cycles =
        side_run(app, 0)->run->clock.ticks_per_us == 0 || side_run(app, 1)->run->clock.ticks_per_us == 0;
    viewport->first = viewport->last = NAN;
    viewport->finest = 1;
    for (int s = 0; s < 2; s++) {
        Side *side = &app->sides[s];
        OpenRun *open = side_run(app, s);
        if (!track_index_build(&open->tracks, open->run, &app->progress)) return fail_cancelled(error);
        if (side->tracks.lines_version != side->selection.version) {
            track_view_reset(&side->tracks);
            side->tracks =
                (TrackView){.run = open->run, .selection = &side->selection, .index = &open->tracks, .span = NONE};
            side->tracks.shift = -track_view_time(&side->tracks, viewport, first_start(&side->selection));
            track_view_list_lines(&side->tracks, app->body.height / 2 - 2);
            viewport->step = 0;
        }
        track_view_limit(&side->tracks, viewport);
    }
    bool fresh = viewport->step == 0;
    viewport_prepare(viewport, app->body.width - track_label_width(app->body.width));
    if (fresh) track_view_act(&app->sides[app->focused_side].tracks, viewport, DO_NOTHING);
    return true;
}

static bool prepare_maps(App *app, Query *queries, Error *error) {
    const char *zone = app->place.zone;
    for (int s = 1; s >= 0; s--) {
        queries[s].parameters.subject = zone;
        Table *table = app->sides[s].map.table
                           ? app->sides[s].map.table
                           : view_build(view_of_report(queries[s].run, family_view(app)->map), &queries[s], error);
        if (!table) app->place.launch = 0;
        if (!table) return false;
        zone = table->look.map_subject;
        if (app->sides[s].map.table) continue;
        table_view_set(&app->sides[s].map, table, 0);
        table_view_reveal(&app->sides[s].map, table->look.map_focus);
    }
    return true;
}

static bool prepare(App *app, Error *error) {
    Query queries[2];
    if (!select_side(app, 0, &queries[0], error) || !select_side(app, 1, &queries[1], error)) return false;
    if (form(app) == AS_TIMELINES) return prepare_timelines(app, error);
    if (shows_maps(app)) return prepare_maps(app, queries, error);
    if (app_table(app)->table) return true;
    for (int s = 0; form(app) == AS_FAMILY_VIEW && s < 2; s++) {
        queries[s].group = family_view(app)->group;
        queries[s].outermost = true;
    }
    Diff *diff = diff_compute(&queries[0], &queries[1], error);
    if (diff && (form(app) != AS_TREE || diff_use_trees(diff, error))) {
        table_view_set(app_table(app), diff_table(diff), app->body.height - 5);
        return true;
    }
    diff_free(diff);
    if (error->kind != ERROR_CANCELLED) app->stat = STAT_DEFAULT;
    return false;
}

static void draw_side_name(App *app, Grid *grid, Rect line, int side, bool focused) {
    Narrowing narrowing = compare_narrowing(app, side);
    const OpenRun *open = side_run(app, side);
    Text scope = {0};
    narrowing_describe(&narrowing, &scope);
    if (open->superseded) text_join(&scope, ", ", "before reload");
    if (!scope.count && open->run->wall >= 0) text_add(&scope, run_label(open->run, open->run->wall).text);
    grid_put(grid, line.x + 1, line.y, (uint32_t) "AB"[side], focused ? SELECTED : ACCENT);
    bool same_base = same_text(base_name(side_run(app, 0)->run->name), base_name(side_run(app, 1)->run->name));
    int used = 3 + grid_name(grid, line.x + 3, line.y, MAX(line.width - 5 - (int)scope.count, line.width / 2),
                             same_base && app->runs.count > 1 ? open->run->name : base_name(open->run->name), PLAIN);
    if (scope.count) grid_name(grid, line.x + used + 2, line.y, line.width - used - 2, text_str(&scope), DIM);
    vec_free(&scope);
}

static void draw_timelines(App *app, Grid *grid, Rect rect) {
    Viewport *viewport = &app->compare_viewport;
    Rect ruler = cut_top(&rect, 1), status = cut_bottom(&rect, 1);
    cut_left(&ruler, track_label_width(rect.width));
    viewport_prepare(viewport, ruler.width);
    viewport_draw_ruler(viewport, grid, ruler);
    for (int s = 0; s < 2; s++) {
        Rect half = cut_top(&rect, s ? rect.height : rect.height / 2);
        if (half.height) draw_side_name(app, grid, cut_top(&half, 1), s, s == app->focused_side);
        track_view_list_lines(&app->sides[s].tracks, half.height);
        track_view_draw(&app->sides[s].tracks, viewport, grid, half, s == app->focused_side);
    }
    Text text = {0};
    track_view_describe(&app->sides[app->focused_side].tracks, viewport, status.width / 3, grid->ascii, &text);
    if (status.height) grid_text(grid, status.x + 1, status.y, status.width - 1, text_str(&text), BOLD);
    vec_free(&text);
}

static void draw(App *app, Grid *grid, Rect rect) {
    if (form(app) == AS_TIMELINES) {
        draw_timelines(app, grid, rect);
        return;
    }
    Rect names = cut_top(&rect, 1);
    long double low = NAN, high = NAN;
    for (int s = 0; s < 2; s++) {
        draw_side_name(app, grid, cut_left(&names, rect.width / 2), s, false);
        if (shows_maps(app)) map_range(app->sides[s].map.table, &low, &high);
    }
    if (!shows_maps(app)) table_view_draw(app_table(app), grid, rect);
    for (int s = 0, half = rect.width / 2; shows_maps(app) && s < 2; s++) {
        Rect own = cut_left(&rect, half);
        table_view_draw_notes(&app->sides[s].map, grid, &own);
        map_draw(&app->sides[s].map, grid, own, low, high);
    }
}

static const DiffRow *current_row(App *app) {
    const TableView *view = app_table(app);
    return view->table && table_view_item(view) != NONE
               ? &((const Diff *)view->table->data)->rows.at[table_view_item(view)]
               : NULL;
}

/* Both sides on one axis, each as tall as the page allows. */
static void draw_histograms(App *app, Grid *grid, Rect rect) {
    int bin_width = CLAMP(rect.width / HISTOGRAM_BINS, 1, 5), height = CLAMP(rect.height / 2 - 2, 1, 12),
        width = bin_width * HISTOGRAM_BINS;
    app->page.length = 0;
    for (int s = 0; s < 2 && rect.height > 2; s++) {
        const Histogram *histogram = &app->histograms[s];
        uint32_t most = 1;
        Rect caption = cut_top(&rect, 1), bars = cut_top(&rect, height), axis = cut_top(&rect, 1);
        grid_text(grid, caption.x, caption.y, caption.width, app->histogram_captions[s], BOLD);
        for (int bin = 0; bin < HISTOGRAM_BINS; bin++) most = MAX(most, histogram->bins[bin]);
        for (int x = 0; x < MIN(width, rect.width); x++)
            for (int y = 0; y < bars.height; y++) {
                uint32_t calls = histogram->bins[x / bin_width];
                double level = (double)calls / most * bars.height - y;
                grid_put(grid, bars.x + x, bars.y + bars.height - 1 - y, level_glyph(level, grid->ascii),
                         style(s ? INK_ALERT : INK_BAR, 0));
            }
        if (axis.height) grid_text(grid, axis.x, axis.y, width, label_time(histogram->low).text, DIM);
        if (axis.height)
            grid_right(grid, axis.x, axis.y, MIN(width, rect.width), label_time(histogram->high).text, DIM);
    }
}

static void open_histograms(App *app, const DiffRow *row) {
    const Diff *diff = app_table(app)->table->data;
    const DiffSide *sides = row->side;
    double low = fmin(sides[0].present ? sides[0].min : NAN, sides[1].present ? sides[1].min : NAN),
           high = fmax(sides[0].present ? sides[0].max : NAN, sides[1].present ? sides[1].max : NAN);
    for (int s = 0; s < 2; s++) {
        app->histograms[s] =
            ops_histogram(&diff->query[s], diff->ops[s], sides[s].span, diff_time(diff, low), diff_time(diff, high));
        uint64_t calls = (uint64_t)llround(sides[s].calls * MAX(diff->query[s].selection->steps, 1));
        char *caption = !sides[s].present
                            ? xformat("%c has no such calls", "AB"[s])
                            : xformat("%c  %s call%s  mean %s  median %s  stddev %s", "AB"[s], label_count(calls).text,
                                      plural(calls), label_time(diff_time(diff, sides[s].avg)).text,
                                      label_time(diff_time(diff, sides[s].p50)).text,
                                      label_time(diff_time(diff, sides[s].deviation)).text);
        app->histogram_captions[s] = app_keep(app, caption);
        free(caption);
    }
    page_open(app, diff_row_name(diff, row) ? diff_row_name(diff, row) : "-", draw_histograms);
}

/* Moves the other side so that its like call, the one with as many before it, starts with the selected span. */
static void align(App *app) {
    TrackView *own = &app->sides[app->focused_side].tracks, *other = &app->sides[!app->focused_side].tracks;
    StrId name = own->span == NONE
                     ? NO_STR
                     : strings_find(&other->run->strings,
                                    slice_of(run_text(own->run, span_slot(own->run, own->span, SITE_NAME))));
    uint32_t earlier = 0, like = NONE;
    FOR_BITS_IN (call, &own->selection->spans, 0, MIN(name ? own->span : 0, own->run->span_count))
        earlier += span_slot(own->run, call, SITE_NAME) == span_slot(own->run, own->span, SITE_NAME);
    FOR_BITS (call, &other->selection->spans) {
        if (span_slot(other->run, call, SITE_NAME) != name) continue;
        like = call;
        if (!earlier--) break;
    }
    if (like == NONE) app_say(app, "Select a span whose name both sides have.");
    else
        other->shift += track_view_time(own, &app->compare_viewport, own->run->start[own->span]) -
                        track_view_time(other, &app->compare_viewport, other->run->start[like]);
}

static bool act_on_timelines(App *app, Action action) {
    TrackView *view = &app->sides[app->focused_side].tracks;
    bool leaves = app->focused_side ? action == DO_UP && !view->cursor
                                    : action == DO_DOWN && view->cursor + 1 >= view->lines.count;
    if (action == DO_ALIGN) align(app);
    if (action == DO_ENTER) app->drawer_open = true;
    if (leaves) view = &app->sides[app->focused_side = !app->focused_side].tracks;
    return action == DO_ALIGN || action == DO_ENTER ||
           track_view_act(view, &app->compare_viewport, leaves ? DO_NOTHING : action);
}

static bool act(App *app, Action action) {
    if (action == DO_SWAP || action == DO_STAT || (action == DO_MEASURE && shows_maps(app))) {
        Narrowing sides[2] = {compare_narrowing(app, 0), compare_narrowing(app, 1)};
        for (int s = 0; action == DO_SWAP && s < 2; s++) {
            app->sides[s].narrowing = sides[!s];
            app->sides[s].marked = true;
        }
        bool no_median = run_is_aggregated(side_run(app, 0)->run) || run_is_aggregated(side_run(app, 1)->run);
        if (action == DO_STAT)
            app->stat = app->stat == STAT_MIN                ? STAT_DEFAULT
                        : app->stat == STAT_AVG && no_median ? STAT_MIN
                                                             : (Stat)(MAX(app->stat, STAT_TOTAL) + 1);
        if (action == DO_MEASURE) app->measure = (Measure)((app->measure + 1) % MEASURES);
        app_forget_answers(app);
        return true;
    }
    if (form(app) == AS_TIMELINES) return act_on_timelines(app, action);
    if (shows_maps(app)) return map_act(&app->sides[0].map, action) + map_act(&app->sides[1].map, action) > 0;
    const DiffRow *row = action == DO_ENTER && form(app) != AS_TREE ? current_row(app) : NULL;
    if (row) open_histograms(app, row);
    return table_view_act(app_table(app), action == DO_ENTER ? DO_FOLD : action) || action == DO_ENTER;
}

static bool click(App *app, int x, int y) {
    for (int s = 0; s < 2; s++) {
        if (shows_maps(app)) table_view_click(&app->sides[s].map, x, y);
        if (form(app) == AS_TIMELINES && rect_holds(app->sides[s].tracks.body, x, y))
            track_view_click(&app->sides[app->focused_side = s].tracks, &app->compare_viewport, x, y);
    }
    return app_table(app)->table && table_view_click(app_table(app), x, y);
}

/* Of the focused side's run. */
static uint32_t span(App *app) {
    if (form(app) == AS_TIMELINES) return app->sides[app->focused_side].tracks.span;
    const DiffRow *row = current_row(app);
    return row ? row->side[app->focused_side = diff_named_side(row)].span : NONE;
}

static const Action *hints(const App *app) {
    static const Action of_table[] = {DO_ENTER,      DO_SWAP,    DO_STAT,   DO_FILTER, DO_GROUP,
                                      DO_SORT_RIGHT, DO_DETAILS, DO_EXPORT, DO_NOTHING};
    static const Action of_timelines[] = {DO_ZOOM_OUT, DO_PAN_RIGHT, DO_ALIGN,   DO_FIT,
                                          DO_WHOLE,    DO_SWAP,      DO_DETAILS, DO_NOTHING};
    static const Action of_maps[] = {DO_ZONE, DO_MEASURE, DO_SWAP, DO_FILTER, DO_NOTHING};
    return form(app) == AS_TIMELINES ? of_timelines : shows_maps(app) ? of_maps : of_table;
}

const Pane COMPARE_PANE = {
    .title = "Compare",
    .applies = applies,
    .views = views,
    .prepare = prepare,
    .draw = draw,
    .act = act,
    .click = click,
    .span = span,
    .hints = hints,
    .purpose = "Compare sets two runs side by side. Open another with o, or reload this one with R. To compare two "
               "parts of one run, narrow the view and press A, then narrow it again and press B."};
