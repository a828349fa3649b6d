#include "tracetop/query/views.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/ops.h"
#include "tracetop/query/spans.h"
#include "tracetop/query/tree.h"

#include <assert.h>

/* That of the report, which a family may have replaced. */
static Table *flame_table(const Query *query, Error *error) {
    return view_with_id(query->run, "tree")->build(query, error);
}

static const View COMMON_VIEWS[] = {
    {.id = "summary",
     .title = "Summary",
     .pane = PANE_NONE,
     .is_report = true,
     .build = summary_table,
     .print = summary_print},
    {.id = "events",
     .title = "Events",
     .pane = PANE_NONE,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = events_table},
    {.id = "tree",
     .title = "Calls",
     .pane = PANE_TREE,
     .form = FORM_TREE,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = tree_table},
    {.id = "callers",
     .title = "Callers",
     .pane = PANE_TREE,
     .form = FORM_TREE,
     .takes = TAKES_GROUP,
     .build = callers_table},
    {.id = "flame",
     .title = "Flame",
     .pane = PANE_TREE,
     .form = FORM_TREE,
     .flame = FLAME_TOTAL,
     .takes = TAKES_GROUP,
     .variant_of = "tree",
     .comes_last = true,
     .build = flame_table},
    {.id = "device flame",
     .title = "Device flame",
     .pane = PANE_TREE,
     .form = FORM_TREE,
     .flame = FLAME_DEVICE,
     .takes = TAKES_GROUP,
     .variant_of = "tree",
     .comes_last = true,
     .is_offered = run_has_work,
     .build = flame_table},
    {.id = "ops", .title = "Ops", .pane = PANE_OPS, .takes = TAKES_GROUP, .is_report = true, .build = ops_table},
    {.id = "slowest",
     .title = "Calls",
     .pane = PANE_SLOWEST,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = slowest_table},
    {.id = "timeline",
     .title = "Tracks",
     .pane = PANE_NONE,
     .is_report = true,
     .build = tracks_table,
     .print = tracks_print},
    {0},
};

static const View *find_view(const ViewList *list, const char *id) {
    for (size_t i = 0; i < list->count; i++)
        if (same_text(list->at[i]->id, id)) return list->at[i];
    return NULL;
}

static void append_view(ViewList *list, const View *view) {
    assert(list->count < MAX_VIEWS);
    list->at[list->count] = view;
    list->count++;
}

static void add_views(ViewList *list, const View *views, bool last) {
    if (!views) return;

    for (const View *view = views; view->id; view++)
        if (view->comes_last == last && !find_view(list, view->id)) append_view(list, view);
}

ViewList views_of_run(const Run *run) {
    ViewList list = {0};
    size_t analyses = run ? run->analyses.count : 0;

    for (size_t i = 0; i < analyses; i++) add_views(&list, run->analyses.at[i]->views, false);
    if (run && run->family->is_digest) {
        for (const View *view = COMMON_VIEWS; view->id; view++)
            if (view->build == summary_table || view->build == ops_table) append_view(&list, view);
        return list;
    }

    add_views(&list, COMMON_VIEWS, false);
    for (size_t i = 0; i < analyses; i++) add_views(&list, run->analyses.at[i]->views, true);
    add_views(&list, COMMON_VIEWS, true);
    return list;
}

static bool is_possible(const View *view, const Run *run) { return !view->obstacle || !view->obstacle(run); }

ViewList views_of_pane(const Run *run, PaneId pane) {
    ViewList all = views_of_run(run);
    ViewList list = {0};

    for (size_t i = 0; i < all.count; i++) {
        const View *view = all.at[i];
        if (view->pane == pane && is_possible(view, run) && (!view->is_offered || view->is_offered(run)))
            append_view(&list, view);
    }
    return list;
}

const View *view_with_id(const Run *run, const char *id) {
    ViewList all = views_of_run(run);
    return find_view(&all, id);
}

const View *view_of_report(const Run *run, const char *report) {
    const View *view = view_with_id(run, report);
    return view && view->is_report ? view : NULL;
}

void list_reports(const Run *run, Text *text) {
    ViewList all = views_of_run(run);

    for (size_t i = 0; i < all.count; i++)
        if (all.at[i]->is_report && is_possible(all.at[i], run)) text_join(text, " ", all.at[i]->id);
    text_add(text, " diff");
}

Table *view_build(const View *view, const Query *query, Error *error) {
    Query own = *query;
    if (!own.group) own.group = view->group;

    Table *table = view->build(&own, error);
    assert(!table || (view->form == FORM_TREE) == (table->parent != NULL));
    assert(!table || (view->form == FORM_MAP) == (table->look.map.value != NULL));
    return table;
}
