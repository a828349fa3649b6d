/* Tree, Ops, Device and Slowest: each shows the views that the run offers for it. */
#include "../widgets/flame.h"
#include "companions.h"
#include "leaves.h"

enum { LEAST_BESIDE = 34 };

typedef struct {
    Pane pane;
    TableView main;
    TableView subjects; /* beside a map */
    Flame flame;
    Companions companions;
} Tables;

static TableView *table(Pane *pane) { return &((Tables *)pane)->main; }

static void invalidate(Pane *pane, Stale stale) {
    Tables *tables = (Tables *)pane;

    if (stale == STALE_ANSWERS || stale == STALE_VIEW) flame_forget(&tables->flame, stale == STALE_ANSWERS);
    invalidate_table(&tables->main, stale);
    if (stale == STALE_ANSWERS) table_view_set(&tables->subjects, NULL, 0);
    if (stale == STALE_ANSWERS || stale == STALE_VIEW) companions_clear(&tables->companions);
}

static void keep_place(Pane *pane, const Succession *succession) {
    (void)succession;
    table_view_keep_place(table(pane));
}

static void free_tables(Pane *pane) {
    Tables *tables = (Tables *)pane;

    flame_free(&tables->flame);
    table_view_free(&tables->main);
    table_view_free(&tables->subjects);
    companions_clear(&tables->companions);
}

static ViewList views(Pane *pane) { return views_of_pane(session_run(pane->session), pane->id); }

static bool has_views(const Pane *pane) { return views_of_pane(session_run(pane->session), pane->id).count > 0; }

static bool has_moved(const Pane *pane) { return ((const Tables *)pane)->main.moved; }

/* In a ranking even the first row is worth taking along. */
static bool always(const Pane *pane) {
    (void)pane;
    return true;
}

static Bookmark bookmark(const Pane *pane) { return (Bookmark){.cursor = ((const Tables *)pane)->main.cursor}; }

static void restore(Pane *pane, const Bookmark *bookmark, bool with_cursor) {
    restore_table(table(pane), bookmark, with_cursor);
}

static bool is_flat(const Run *run) {
    if (run_tree_analysis(run) || run->tree_keys || run_has_launches(run) || run_counted_tracks(run) < 2) return false;

    for (uint32_t span = 0; span < run->span_count; span++)
        if (run->parent[span] != NONE) return false;
    return true;
}

/* A trace with no nesting makes a better tree by track. */
static const char *default_group(Pane *pane) {
    const View *view = pane_view(pane);

    if (view->group) return view->group;
    return pane->id == PANE_TREE && (view->is_report || view->flame) && is_flat(session_run(pane->session)) ? "track"
                                                                                                            : NULL;
}

static void list_subjects(Tables *tables, const Query *query, const char *view, Error *error) {
    Table *subjects = view_build(view_with_id(query->run, view), query, error);
    table_view_set(&tables->subjects, subjects, 0);

    for (uint32_t item = 0; subjects && item < subjects->item_count; item++)
        if (same_text(table_describe(subjects, item).link.subject, tables->main.table->look.map_subject))
            table_view_reveal(&tables->subjects, item);
}

static bool exceeds_the_wall(Table *table) {
    const TableColumn *share = table_column(table, table->look.of_wall);
    return table->rows.count && table_cell(table, table->rows.at[0], share).number > 101;
}

/* So that the next attempt can succeed. */
static void drop_settings(Pane *pane) {
    pane->session->parameters.turn = 0;
    pane->session->stat = STAT_DEFAULT;
    pane->group = NULL;
}

static bool build(Tables *tables, Error *error) {
    Pane *pane = &tables->pane;
    const View *view = pane_view(pane);
    Query query = session_query(pane->session, pane_grouping(pane));
    query.folds = &tables->main.folds;

    Table *table = view_build(view, &query, error);
    if (!table) {
        if (error->kind != ERROR_CANCELLED) drop_settings(pane);
        return false;
    }

    if (exceeds_the_wall(table))
        table_note(table, "Calls that run at the same time can add up to over 100%% of the wall time.");
    bool keeps_place = tables->main.sought.is_set;
    table_view_set(&tables->main, table, pane->session->body.height - 2);

    if (view->lands_on_leaf && !keeps_place) land_on_heaviest_leaf(pane->session, &tables->main);
    if (view->form == FORM_MAP && !tables->main.moved) table_view_reveal(&tables->main, table->look.map_focus);
    if (view->subjects) list_subjects(tables, &query, view->subjects, error);
    return true;
}

static bool prepare_flame(Tables *tables) {
    Session *session = tables->pane.session;
    Table *table = tables->main.table;
    flame_prepare(&tables->flame, &tables->main, pane_view(&tables->pane)->flame, false);

    if (session->arrival.pending && session->span < session_run(session)->span_count)
        flame_reveal(&tables->flame, table->ops->find(table, session->span));
    session->arrival.pending = false;
    return true;
}

static bool zoom_out(Pane *pane) { return flame_zoom_out(&((Tables *)pane)->flame); }

static bool prepare(Pane *pane, Error *error) {
    Session *session = pane->session;
    TableView *widget = table(pane);
    if (!widget->table && !build((Tables *)pane, error)) return false;
    while (table_view_ask_for_children(widget)) {
        table_view_keep_place(widget);
        table_view_set(widget, NULL, 0);
        if (!build((Tables *)pane, error)) return false;
    }
    if (pane_view(pane)->flame) return prepare_flame((Tables *)pane);
    companions_prepare(&((Tables *)pane)->companions, pane, widget);

    if (session->arrival.pending && session->span < session_run(session)->span_count && widget->table->ops->find)
        table_view_reveal(widget, widget->table->ops->find(widget->table, session->span));
    session->arrival.pending = false;
    return true;
}

static void draw_map(Tables *tables, Grid *grid, Rect rect) {
    table_view_draw_notes(&tables->main, grid, &rect);
    Rect map = map_draw(&tables->main, grid, rect, NAN, NAN);

    if (rect.width - map.width - 1 >= LEAST_BESIDE) cut_left(&rect, map.width + 1);
    else cut_top(&rect, map.height);
    if (tables->subjects.table && rect.height > 2)
        companions_draw_beside_map(&tables->companions, &tables->subjects, grid, rect);
}

static void draw(Pane *pane, Grid *grid, Rect rect) {
    if (pane_view(pane)->flame) flame_draw(&((Tables *)pane)->flame, grid, rect);
    else if (pane_view(pane)->form == FORM_MAP) draw_map((Tables *)pane, grid, rect);
    else companions_draw_beneath(&((Tables *)pane)->companions, table(pane), grid, rect);
}

static Link current_link(const TableView *widget) {
    uint32_t item = table_view_item(widget);
    return item == NONE ? NO_LINK : table_describe(widget->table, item).link;
}

static bool is_on_folded_row(const TableView *widget) {
    uint32_t item = table_view_item(widget);
    return item != NONE && widget->children[item] && !bits_has(&widget->open, item);
}

static Outcome enter(Pane *pane) {
    const View *clicked = ((Tables *)pane)->companions.clicked;
    ((Tables *)pane)->companions.clicked = NULL;
    if (clicked) return (Outcome){OUTCOME_FOLLOW, .link = link_to(clicked->pane, clicked->id)};

    TableView *widget = table(pane);
    Link link = current_link(widget);

    if (widget->table->parent && !pane_view(pane)->flame && (link.pane == PANE_NONE || is_on_folded_row(widget))) {
        table_view_act(widget, DO_FOLD);
        return outcome(OUTCOME_DONE);
    }
    if (link.pane == PANE_NONE) return outcome(OUTCOME_DONE);

    bool has_no_place = link.span != NONE && span_is_aggregate(session_run(pane->session), link.span);
    if (link.pane == PANE_TIMELINE && has_no_place) return outcome(OUTCOME_DETAILS);
    return (Outcome){OUTCOME_FOLLOW, .link = link};
}

/* Where a span stands for many calls, any of their statistics can rank it. */
static bool ranks_by_stat(const Pane *pane) {
    return pane->id == PANE_SLOWEST && run_is_aggregated(session_run(pane->session));
}

static Stat next_stat(Stat stat) {
    switch (stat) {
    case STAT_TOTAL: return STAT_MIN;
    case STAT_MIN: return STAT_DEFAULT;
    default: return STAT_TOTAL;
    }
}

static Outcome act(Pane *pane, Action action) {
    if (pane_view(pane)->flame && flame_act(&((Tables *)pane)->flame, action)) return outcome(OUTCOME_DONE);
    if (action == DO_ENTER) return enter(pane);
    if (pane_view(pane)->flame) return outcome(OUTCOME_UNUSED);
    if (action == DO_MEASURE && pane_view(pane)->form == FORM_MAP) return next_measure(pane->session);

    if (action == DO_STAT && ranks_by_stat(pane)) {
        pane->session->stat = next_stat(pane->session->stat);
        return outcome(OUTCOME_RECOMPUTE);
    }
    return outcome_if_used(table_view_act(table(pane), action));
}

static bool click(Pane *pane, int x, int y) {
    if (pane_view(pane)->flame) return flame_click(&((Tables *)pane)->flame, x, y);
    return companions_click(&((Tables *)pane)->companions, x, y) || table_view_click(table(pane), x, y);
}

static SelectedSpan selected(Pane *pane) {
    return (SelectedSpan){session_run(pane->session), current_link(table(pane)).span};
}

static const Action *hints(Pane *pane) {
    static const Action of_tree[] = {DO_ENTER,      DO_FOLD,   DO_FILTER,  DO_SCOPE,  DO_DETAILS, DO_GROUP,
                                     DO_SORT_RIGHT, DO_EXPAND, DO_COLUMNS, DO_EXPORT, DO_NOTHING};
    static const Action of_map[] = {DO_ENTER, DO_ZONE, DO_NEXT_STEP, DO_MEASURE, DO_FILTER, DO_DETAILS, DO_NOTHING};
    static const Action of_list[] = {DO_STAT,         DO_ENTER,   DO_FILTER,      DO_SORT_RIGHT,
                                     DO_DETAILS,      DO_GROUP,   DO_PICK_TARGET, DO_PICK_MODULE,
                                     DO_PICK_ELEMENT, DO_COLUMNS, DO_EXPORT,      DO_NOTHING};

    static const Action of_path[] = {DO_ENTER, DO_WHAT_IF, DO_FILTER, DO_SORT_RIGHT, DO_DETAILS,
                                     DO_GROUP, DO_COLUMNS, DO_EXPORT, DO_NOTHING};

    static const Action of_flame[] = {DO_ENTER, DO_FILTER, DO_SCOPE, DO_DETAILS, DO_GROUP, DO_EXPORT, DO_NOTHING};

    if (pane_view(pane)->flame) return of_flame;
    if (pane_table(pane) && same_text(pane_view(pane)->id, "path")) return of_path;
    switch (pane_table(pane) ? pane_view(pane)->form : FORM_LIST) {
    case FORM_TREE: return of_tree;
    case FORM_MAP: return of_map;
    default: return ranks_by_stat(pane) ? of_list : of_list + 1;
    }
}

#define TABLE_PANE                                                                                                     \
    .size = sizeof(Tables), .table = table, .default_group = default_group, .free = free_tables,                       \
    .invalidate = invalidate, .keep_place = keep_place, .views = views, .hints = hints, .bookmark = bookmark,          \
    .restore = restore, .prepare = prepare, .draw = draw, .act = act, .click = click, .selected = selected

const PaneClass TREE_PANE = {.title = "Tree",
                             .purpose = NEEDS_CALLS("Tree"),
                             .applies = has_views,
                             .selects_names = true,
                             .zoom_out = zoom_out,
                             .has_choice = has_moved,
                             TABLE_PANE};
const PaneClass OPS_PANE = {.title = "Ops", .selects_names = true, .has_choice = always, TABLE_PANE};
const PaneClass SLOWEST_PANE = {
    .title = "Slowest", .purpose = NEEDS_CALLS("Slowest"), .applies = has_views, .has_choice = always, TABLE_PANE};

const PaneClass DEVICE_PANE = {
    .title = "Device",
    .purpose = "Device shows what the hardware did: each GPU's busy and idle time, a simulation's bounds, or a chip's "
               "cores. This trace records none of them.",
    .applies = has_views,
    .has_choice = has_moved,
    TABLE_PANE,
};
