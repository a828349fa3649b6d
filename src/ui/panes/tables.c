/* Tree, Ops, Device and Slowest: each shows the views that the run offers for it. */
#include "../state.h"

static ViewList pane_views(const App *app) { return views_of_pane(app_run(app), app->place.pane); }

const View *app_view(const App *app) {
    ViewList list = pane_views(app);
    return list.at[app->place.view[app->place.pane] % list.count];
}

static size_t views(const App *app, const char **titles) {
    ViewList list = pane_views(app);
    for (size_t i = 0; i < list.count; i++) titles[i] = list.at[i]->title;
    return list.count;
}

/* A trace with no nesting makes a better tree by track. */
static bool is_flat(const Run *run) {
    if (run_tree_analysis(run) || run->tree_keys || run_has_launches(run) || run_counted_tracks(run) < 2) return false;
    for (uint32_t span = 0; span < run->span_count; span++)
        if (run->parent[span] != NONE) return false;
    return true;
}

Query app_table_query(App *app) {
    Query query = app_query(app);
    const View *view = app_view(app);

    if (!query.group) query.group = view->group;
    if (!query.group && app->place.pane == PANE_TREE && view->is_report && is_flat(query.run)) query.group = "track";
    return query;
}

static bool build(App *app, Error *error) {
    Query query = app_table_query(app);
    TableView *view = app_table(app);
    Table *table = view_build(app_view(app), &query, error);
    if (!table && error->kind != ERROR_CANCELLED) { /* let the next attempt succeed */
        app->place.launch = 0;
        app->stat = STAT_DEFAULT;
        app->group[app->place.pane] = NULL;
    }
    if (!table) return false;
    if (table->rows.count && table_cell(table, table->rows.at[0], table_column(table, "pct_wall")).number > 101)
        table_note(table, "Calls that run at the same time can add up to over 100%% of the wall time.");
    table_view_set(view, table, app->body.height - 2);
    if (table->look.map.value && !view->moved) table_view_reveal(view, table->look.map_focus);
    if (app_view(app)->subjects)
        table_view_set(&app->beside, view_build(view_of_report(query.run, app_view(app)->subjects), &query, error), 0);
    for (uint32_t item = 0; app_view(app)->subjects && app->beside.table && item < app->beside.table->item_count;
         item++)
        if (same_text(table_describe(app->beside.table, item).link.subject, table->look.map_subject))
            table_view_reveal(&app->beside, item);
    return true;
}

static bool prepare(App *app, Error *error) {
    TableView *view = app_table(app);
    if (!view->table && !build(app, error)) return false;
    if (app->follow && app->place.span < app_run(app)->span_count && view->table->ops->find)
        table_view_reveal(view, view->table->ops->find(view->table, app->place.span));
    app->follow = false;
    return true;
}

static void draw(App *app, Grid *grid, Rect rect) {
    enum { LEAST_BESIDE = 34 };
    TableView *view = app_table(app);
    if (!view->table->look.map.value) {
        table_view_draw(view, grid, rect);
        return;
    }
    table_view_draw_notes(view, grid, &rect);
    Rect map = map_draw(view, grid, rect, NAN, NAN);
    if (rect.width - map.width - 1 >= LEAST_BESIDE) cut_left(&rect, map.width + 1);
    else cut_top(&rect, map.height);
    if (app->beside.table && rect.height > 2) table_view_draw_rows(&app->beside, grid, rect, true);
}

static Link current_link(App *app) {
    TableView *view = app_table(app);
    return table_view_item(view) == NONE ? NO_LINK : table_describe(view->table, table_view_item(view)).link;
}

static void enter(App *app) {
    TableView *view = app_table(app);
    uint32_t item = table_view_item(view);
    Link link = current_link(app);
    bool folded = item != NONE && view->table->parent && view->children[item] && !bits_has(&view->open, item);
    if (folded || (link.pane == PANE_NONE && view->table->parent)) table_view_act(view, DO_FOLD);
    else if (link.pane == PANE_TIMELINE && link.span != NONE && span_is_aggregate(app_run(app), link.span))
        app->drawer_open = true;
    else if (link.pane != PANE_NONE) app_follow(app, link);
}

static bool act(App *app, Action action) {
    if (action == DO_ENTER) {
        enter(app);
    } else if (action == DO_MEASURE && app_table(app)->table->look.map.value) {
        app->measure = (Measure)((app->measure + 1) % MEASURES);
        app_forget_answers(app);
    } else if (action == DO_STAT && app->place.pane == PANE_SLOWEST && run_is_aggregated(app_run(app))) {
        app->stat = app->stat == STAT_TOTAL ? STAT_MIN : app->stat == STAT_MIN ? STAT_DEFAULT : STAT_TOTAL;
        app_forget_answers(app);
    } else {
        return table_view_act(app_table(app), action);
    }
    return true;
}

static bool click(App *app, int x, int y) { return table_view_click(app_table(app), x, y); }
static uint32_t span(App *app) { return current_link(app).span; }

static const Action *hints(const App *app) {
    static const Action of_tree[] = {DO_ENTER,      DO_FOLD,   DO_FILTER,  DO_SCOPE,  DO_DETAILS, DO_GROUP,
                                     DO_SORT_RIGHT, DO_EXPAND, DO_COLUMNS, DO_EXPORT, DO_NOTHING};
    static const Action of_map[] = {DO_ENTER, DO_ZONE, DO_NEXT_STEP, DO_MEASURE, DO_FILTER, DO_DETAILS, DO_NOTHING};
    static const Action of_list[] = {DO_STAT,         DO_ENTER,   DO_FILTER,      DO_SORT_RIGHT,
                                     DO_DETAILS,      DO_GROUP,   DO_PICK_TARGET, DO_PICK_MODULE,
                                     DO_PICK_ELEMENT, DO_COLUMNS, DO_EXPORT,      DO_NOTHING};
    const Table *table = app->tables[app->place.pane].table;
    if (table && (table->parent || table->look.map.value)) return table->parent ? of_tree : of_map;
    return of_list + !(app->place.pane == PANE_SLOWEST && run_is_aggregated(app_run(app)));
}

static bool has_device(const App *app) { return views_of_pane(app_run(app), PANE_DEVICE).count > 0; }

#define TABLE_PANE                                                                                                     \
    .views = views, .prepare = prepare, .draw = draw, .act = act, .click = click, .span = span, .hints = hints

const Pane TREE_PANE = {.title = "Tree", TABLE_PANE};
const Pane OPS_PANE = {.title = "Ops", TABLE_PANE};
const Pane SLOWEST_PANE = {.title = "Slowest", TABLE_PANE};
const Pane DEVICE_PANE = {.title = "Device",
                          .applies = has_device,
                          TABLE_PANE,
                          .purpose = "Device shows what the hardware did: each GPU's busy and idle time, a "
                                     "simulation's bounds, or a chip's cores. This trace records none of them."};
