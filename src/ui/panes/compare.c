/* Two runs, or two parts of one, side by side. */
#include "../widgets/flame.h"
#include "histograms.h"
#include "leaves.h"
#include "sides.h"
#include "tracetop/query/tree.h"

#define TREE_VIEW "tree"

typedef enum { AS_TABLE, AS_TREE, AS_TIMELINES, AS_SPECIAL, AS_FLAME } CompareForm;

typedef struct {
    Pane pane;
    Selection selections[2]; /* zeroed until prepared */
    int focus;               /* the side whose span is selected */

    TableView table;
    Flame flame;
    TableView maps[2];
    TwinTimelines timelines;
    Histograms histograms;
    View special;
} Compare;

/* That of an analysis which both sides have, or NULL. */
static const CompareView *special_view(const Pane *pane) {
    const Run *a = side_run(pane->session, 0)->run, *b = side_run(pane->session, 1)->run;

    for (size_t i = 0; i < a->analyses.count; i++) {
        const Analysis *analysis = a->analyses.at[i];
        const CompareView *view = analysis->compare_view;
        if (!view || !run_has_analysis(b, analysis)) continue;

        if (!view->is_offered || (view->is_offered(a) && view->is_offered(b))) return view;
    }
    return NULL;
}

static void add_view(ViewList *list, const View *view) {
    list->at[list->count] = view;
    list->count++;
}

static ViewList views(Pane *pane) {
    static const View table = {.id = "diff", .title = "Table", .takes = TAKES_GROUP, .is_report = true};
    static const View tree = {.id = TREE_VIEW, .title = "Tree", .form = FORM_TREE, .takes = TAKES_GROUP};
    static const View timelines = {.title = "Timelines"};
    static const View flame = {
        .id = "flame", .title = "Flame", .form = FORM_TREE, .flame = FLAME_TOTAL, .takes = TAKES_GROUP};
    static const View device_flame = {
        .id = "device flame", .title = "Device flame", .form = FORM_TREE, .flame = FLAME_DEVICE, .takes = TAKES_GROUP};
    Compare *compare = (Compare *)pane;

    ViewList list = {{[AS_TABLE] = &table, [AS_TREE] = &tree, [AS_TIMELINES] = &timelines}, AS_SPECIAL};
    if (side_run(pane->session, 0)->run->family->is_digest || side_run(pane->session, 1)->run->family->is_digest)
        return (ViewList){{&table}, 1};

    const CompareView *special = special_view(pane);
    if (special) {
        compare->special = (View){.title = special->title, .takes = TAKES_GROUP};
        add_view(&list, &compare->special);
    }

    add_view(&list, &flame);
    if (run_has_work(side_run(pane->session, 0)->run) || run_has_work(side_run(pane->session, 1)->run))
        add_view(&list, &device_flame);
    return list;
}

static CompareForm form(Pane *pane) {
    ViewList list = views(pane);
    size_t place = pane->view % list.count;

    return list.at[place]->flame ? AS_FLAME : (CompareForm)place;
}

static bool compares_trees(Pane *pane) { return form(pane) == AS_TREE || form(pane) == AS_FLAME; }

static bool shows_maps(Pane *pane) { return form(pane) == AS_SPECIAL && special_view(pane)->map; }

static bool opens_trees(const Pane *pane) {
    const CompareView *special = special_view(pane);
    return special && special->opens_trees;
}

static bool applies(const Pane *pane) {
    const Session *session = pane->session;
    return session->runs.count > 1 || session->sides[0].marked || session->sides[1].marked;
}

static TableView *table(Pane *pane) { return &((Compare *)pane)->table; }

static void invalidate(Pane *pane, Stale stale) {
    Compare *compare = (Compare *)pane;

    if (stale == STALE_ANSWERS || stale == STALE_VIEW) flame_forget(&compare->flame, stale == STALE_ANSWERS);
    invalidate_table(&compare->table, stale);
    if (stale == STALE_SIDES) twins_reset(&compare->timelines);
    if (stale != STALE_ANSWERS && stale != STALE_VIEW) return;

    for (int side = 0; side < 2; side++) {
        table_view_set(&compare->maps[side], NULL, 0);
        selection_free(&compare->selections[side]);
    }
}

static void keep_place(Pane *pane, const Succession *succession) {
    Compare *compare = (Compare *)pane;

    table_view_keep_place(&compare->table);
    twins_keep_place(&compare->timelines, succession);
}

static void free_compare(Pane *pane) {
    Compare *compare = (Compare *)pane;

    flame_free(&compare->flame);
    table_view_free(&compare->table);
    twins_reset(&compare->timelines);
    histograms_free(&compare->histograms);
    for (int side = 0; side < 2; side++) {
        table_view_free(&compare->maps[side]);
        selection_free(&compare->selections[side]);
    }
}

static Bookmark bookmark(const Pane *pane) {
    return (Bookmark){.cursor = ((const Compare *)pane)->table.cursor, .group = pane->group};
}

static void restore(Pane *pane, const Bookmark *bookmark, bool with_cursor) {
    if (with_cursor) pane->group = bookmark->group;
    restore_table(table(pane), bookmark, with_cursor);
}

/* A special grouping is only of the spans that have its first key. */
static bool add_special_filter(Pane *pane, Filter *filter, Error *error) {
    const char *group = form(pane) == AS_SPECIAL ? special_view(pane)->group : NULL;
    if (!group) return true;

    const char *keys = group_keys(group);
    return filter_add(filter, label_format("%.*s~^", (int)strcspn(keys, ","), keys).text, false, error);
}

static bool goes_by_step(Pane *pane) {
    Session *session = pane->session;
    if (session->request->per_step) return true;
    if (form(pane) != AS_SPECIAL || !special_view(pane)->by_step || session->narrowing.range.given) return false;

    for (int side = 0; side < 2; side++)
        if (session_side(session, side).range.given || !side_run(session, side)->run->steps.count) return false;
    return true;
}

static bool select_side(Compare *compare, int side, Error *error) {
    Session *session = compare->pane.session;
    Selection *selection = &compare->selections[side];
    if (selection->run) return true;

    Run *run = side_run(session, side)->run;
    Narrowing own = session_side(session, side);
    TimeRange range = own.range.given ? own.range : session->narrowing.range;

    Filter filter = {0};
    bool ok = add_special_filter(&compare->pane, &filter, error) && narrowing_add_to(&own, &filter, error) &&
              narrowing_add_to(&session->narrowing, &filter, error) &&
              selection_make(selection, run, &filter, range, &session->progress, error);
    filter_free(&filter);

    if (ok && goes_by_step(&compare->pane))
        ok = selection_keep_steps(selection, run, session->request->skip_first, error);
    if (!ok) selection_free(selection);
    return ok;
}

static Query side_query(Compare *compare, int side) {
    OpenRun *open = side_run(compare->pane.session, side);
    Query query = session_query(compare->pane.session, compare->pane.group);

    query.run = open->run;
    query.cache = &open->cache;
    query.selection = &compare->selections[side];
    return query;
}

/* B's comes first, since A's is to show whatever subject that chooses. */
static bool prepare_maps(Compare *compare, Error *error) {
    Session *session = compare->pane.session;
    const char *subject = session->parameters.subject;

    for (int side = 1; side >= 0; side--) {
        TableView *map = &compare->maps[side];

        if (!map->table) {
            Query query = side_query(compare, side);
            query.parameters.subject = subject;

            Table *built = view_build(view_with_id(query.run, special_view(&compare->pane)->map), &query, error);
            if (!built) {
                session->parameters.turn = 0;
                return false;
            }
            table_view_set(map, built, 0);
            table_view_reveal(map, built->look.map_focus);
        }
        subject = map->table->look.map_subject;
    }
    return true;
}

static bool tree_is_inferred(const Run *run) {
    const Analysis *analysis = run_tree_analysis(run);
    return analysis && analysis->tree_is_inferred && analysis->tree_is_inferred(run);
}

/* Takes over `diff`. */
static void show_diff(Compare *compare, Diff *diff) {
    Pane *pane = &compare->pane;
    Table *table = diff_table(diff);
    bool is_tree = compares_trees(pane);

    if (is_tree && (tree_is_inferred(diff->query[0].run) || tree_is_inferred(diff->query[1].run)))
        table_note(table, "Some places in this tree are inferred; each run's Overview says which.");

    if (is_tree && (tree_hides_frames(&diff->query[0]) || tree_hides_frames(&diff->query[1]))) tree_note_frames(table);
    if (form(pane) == AS_SPECIAL && special_view(pane)->note) table_note(table, "%s", special_view(pane)->note);

    table_view_set(&compare->table, table, pane->session->body.height - 5);
    if (form(pane) == AS_TREE && opens_trees(pane)) land_on_heaviest_leaf(pane->session, &compare->table);
}

static bool prepare_table(Compare *compare, Error *error) {
    Pane *pane = &compare->pane;
    Query queries[2];

    for (int side = 0; side < 2; side++) {
        queries[side] = side_query(compare, side);
        if (form(pane) != AS_SPECIAL) continue;
        queries[side].group = special_view(pane)->group;
        queries[side].outermost = true;
    }

    Diff *diff = diff_compute(&queries[0], &queries[1], error);
    if (diff && (!compares_trees(pane) || diff_use_trees(diff, error))) {
        show_diff(compare, diff);
        return true;
    }

    diff_free(diff);
    if (error->kind != ERROR_CANCELLED) pane->session->stat = STAT_DEFAULT;
    return false;
}

static bool prepare(Pane *pane, Error *error) {
    Compare *compare = (Compare *)pane;
    if (!select_side(compare, 0, error) || !select_side(compare, 1, error)) return false;

    if (form(pane) == AS_TIMELINES)
        return twins_prepare(&compare->timelines, pane->session, compare->selections, compare->focus, error);
    if (shows_maps(pane)) return prepare_maps(compare, error);
    if (!compare->table.table && !prepare_table(compare, error)) return false;

    if (form(pane) == AS_FLAME) flame_prepare(&compare->flame, &compare->table, pane_view(pane)->flame, true);
    return true;
}

/* On one scale of colours. */
static void draw_maps(Compare *compare, Grid *grid, Rect rect) {
    long double low = NAN, high = NAN;
    for (int side = 0; side < 2; side++) map_range(compare->maps[side].table, &low, &high);

    int half = rect.width / 2;
    for (int side = 0; side < 2; side++) {
        Rect own = cut_left(&rect, half);
        table_view_draw_notes(&compare->maps[side], grid, &own);
        map_draw(&compare->maps[side], grid, own, low, high);
    }
}

static void draw(Pane *pane, Grid *grid, Rect rect) {
    Compare *compare = (Compare *)pane;

    if (form(pane) == AS_TIMELINES) {
        twins_draw(&compare->timelines, pane->session, grid, rect, compare->focus);
        return;
    }

    Rect names = cut_top(&rect, 1);
    for (int side = 0; side < 2; side++)
        draw_side_name(pane->session, grid, cut_left(&names, rect.width / 2), side, false);

    if (shows_maps(pane)) draw_maps(compare, grid, rect);
    else if (form(pane) == AS_FLAME) flame_draw(&compare->flame, grid, rect);
    else table_view_draw(&compare->table, grid, rect);
}

/* NULL if there is none. */
static const DiffRow *current_row(const Compare *compare) {
    uint32_t item = compare->table.table ? table_view_item(&compare->table) : NONE;
    if (item == NONE) return NULL;

    const Diff *diff = compare->table.table->data;
    return &diff->rows.at[item];
}

static Outcome swap_sides(Session *session) {
    Narrowing a = session_side(session, 0), b = session_side(session, 1);

    session_mark_side(session, 0, b);
    session_mark_side(session, 1, a);
    return outcome(OUTCOME_RECOMPUTE);
}

static Stat next_stat(const Session *session) {
    bool has_medians = !run_is_aggregated(side_run(session, 0)->run) && !run_is_aggregated(side_run(session, 1)->run);

    switch (session->stat) {
    case STAT_AVG: return has_medians ? STAT_P50 : STAT_MIN;
    case STAT_P50: return STAT_MIN;
    case STAT_MIN: return STAT_DEFAULT;
    default: return STAT_AVG;
    }
}

static Outcome act_on_maps(Compare *compare, Action action) {
    if (action == DO_MEASURE) return next_measure(compare->pane.session);

    bool moved_a = map_act(&compare->maps[0], action);
    bool moved_b = map_act(&compare->maps[1], action);
    return outcome_if_used(moved_a || moved_b);
}

static bool groups_by_name(const Diff *diff) {
    return key_list_has(&diff->ops[1]->keys, run_find_key(diff->query[1].run, STABLE_NAME_KEY));
}

/* The keys that match a row between the sides also select it on both. */
static Link link_to_trees(Session *session, const Diff *diff, const DiffRow *row) {
    int side = diff_named_side(row);
    Run *run = diff->query[side].run;
    const KeyList *keys = &diff->ops[side]->keys;
    Text filter = {0};
    Text label = {0};

    for (size_t i = 0; i < keys->count; i++) {
        const char *value = run_text(run, key_text(run, keys->at[i], row->side[side].span));

        filter_write_term(&filter, keys->at[i]->name, value);
        text_join(&label, ", ", keys->at[i]->name);
        text_printf(&label, " %s", value ? value : "-");
    }

    Link link = link_to(PANE_COMPARE, TREE_VIEW);
    link.filter = session_keep(session, text_str(&filter));
    link.label = session_keep(session, text_str(&label));

    vec_free(&filter);
    vec_free(&label);
    return link;
}

static Outcome enter(Compare *compare) {
    Pane *pane = &compare->pane;
    const DiffRow *row = current_row(compare);

    if (!row || form(pane) == AS_TREE) {
        table_view_act(&compare->table, DO_FOLD);
        return outcome(OUTCOME_DONE);
    }

    Diff *diff = compare->table.table->data;
    if (diff->query[0].run->family->is_digest) {
        session_say(pane->session, "A digest keeps no single calls to go deeper into.");
        return outcome(OUTCOME_DONE);
    }
    if (opens_trees(pane) && !groups_by_name(diff))
        return (Outcome){OUTCOME_FOLLOW, .link = link_to_trees(pane->session, diff, row)};
    return (Outcome){OUTCOME_PAGE, .page = histograms_page(&compare->histograms, diff, row)};
}

static Outcome act(Pane *pane, Action action) {
    Compare *compare = (Compare *)pane;

    if (action == DO_SWAP) return swap_sides(pane->session);
    if (action == DO_STAT) {
        pane->session->stat = next_stat(pane->session);
        return outcome(OUTCOME_RECOMPUTE);
    }

    if (form(pane) == AS_TIMELINES) return twins_act(&compare->timelines, pane->session, action, &compare->focus);
    if (shows_maps(pane)) return act_on_maps(compare, action);
    if (form(pane) == AS_FLAME) return outcome_if_used(flame_act(&compare->flame, action) || action == DO_ENTER);
    if (action == DO_ENTER) return enter(compare);
    return outcome_if_used(table_view_act(&compare->table, action));
}

static bool click(Pane *pane, int x, int y) {
    Compare *compare = (Compare *)pane;

    if (form(pane) == AS_TIMELINES) {
        twins_click(&compare->timelines, x, y, &compare->focus);
        return false;
    }
    if (form(pane) == AS_FLAME) return flame_click(&compare->flame, x, y);
    if (!shows_maps(pane)) return table_view_click(&compare->table, x, y);

    for (int side = 0; side < 2; side++) table_view_click(&compare->maps[side], x, y);
    return false;
}

static bool zoom_out(Pane *pane) { return flame_zoom_out(&((Compare *)pane)->flame); }

static SelectedSpan selected(Pane *pane) {
    Compare *compare = (Compare *)pane;
    const DiffRow *row = current_row(compare);
    uint32_t span = NONE;

    if (form(pane) == AS_TIMELINES) {
        span = compare->timelines.tracks[compare->focus].span;
    } else if (row) {
        compare->focus = diff_named_side(row);
        span = row->side[compare->focus].span;
    }
    return (SelectedSpan){side_run(pane->session, compare->focus)->run, span};
}

static const Action *hints(Pane *pane) {
    static const Action of_table[] = {DO_ENTER,      DO_SWAP,    DO_STAT,   DO_FILTER, DO_GROUP,
                                      DO_SORT_RIGHT, DO_DETAILS, DO_EXPORT, DO_NOTHING};
    static const Action of_timelines[] = {DO_ZOOM_OUT, DO_PAN_RIGHT, DO_ALIGN,   DO_FIT,
                                          DO_WHOLE,    DO_SWAP,      DO_DETAILS, DO_NOTHING};
    static const Action of_maps[] = {DO_ZONE, DO_MEASURE, DO_SWAP, DO_FILTER, DO_NOTHING};
    static const Action of_flame[] = {DO_ENTER, DO_SWAP, DO_STAT, DO_FILTER, DO_GROUP, DO_DETAILS, DO_NOTHING};

    if (form(pane) == AS_FLAME) return of_flame;
    if (form(pane) == AS_TIMELINES) return of_timelines;
    return shows_maps(pane) ? of_maps : of_table;
}

const PaneClass COMPARE_PANE = {
    .title = "Compare",
    .purpose = "Compare sets two runs side by side. Open another with o, or reload this one with R. To compare two "
               "parts of one run, narrow the view and press A, then narrow it again and press B.",
    .size = sizeof(Compare),
    .compares = true,
    .applies = applies,
    .table = table,
    .zoom_out = zoom_out,
    .free = free_compare,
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
