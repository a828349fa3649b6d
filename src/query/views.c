#include "tracetop/query/views.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/ops.h"
#include "tracetop/query/spans.h"
#include "tracetop/query/tree.h"

static const View COMMON_VIEWS[] = {
    {.report = "summary", .title = "Summary", .pane = PANE_NONE, .build = summary_table, .print = summary_print},
    {.report = "events", .title = "Events", .pane = PANE_NONE, .build = events_table},
    {.report = "tree", .title = "Calls", .pane = PANE_TREE, .build = tree_table},
    {.title = "Callers", .pane = PANE_TREE, .build = callers_table},
    {.report = "ops", .title = "Ops", .pane = PANE_OPS, .build = ops_table},
    {.report = "slowest", .title = "Calls", .pane = PANE_SLOWEST, .build = slowest_table},
    {.report = "timeline", .title = "Tracks", .pane = PANE_NONE, .build = tracks_table, .print = tracks_print},
    {0},
};

/* A family's view hides the common one with the same report. */
static ViewList all_views(const Family *family) {
    ViewList list = {0};
    for (const View *view = family->views; view && view->build; view++) list.at[list.count++] = view;
    size_t own = list.count;
    for (const View *view = COMMON_VIEWS; view->build; view++) {
        bool hidden = false;
        for (size_t i = 0; i < own; i++) hidden |= view->report && same_text(list.at[i]->report, view->report);
        if (!hidden) list.at[list.count++] = view;
    }
    return list;
}

ViewList views_of_pane(const Family *family, PaneId pane) {
    ViewList all = all_views(family), list = {0};
    for (size_t i = 0; i < all.count; i++)
        if (all.at[i]->pane == pane) list.at[list.count++] = all.at[i];
    return list;
}

const View *view_of_report(const Family *family, const char *report) {
    ViewList all = all_views(family);
    for (size_t i = 0; i < all.count; i++)
        if (same_text(all.at[i]->report, report)) return all.at[i];
    return NULL;
}

void list_reports(const Family *family, Text *text) {
    ViewList all = all_views(family);
    for (size_t i = 0; i < all.count; i++)
        if (all.at[i]->report) text_join(text, " ", all.at[i]->report);
    text_add(text, " diff");
}

Table *view_build(const View *view, const Query *query, Error *error) {
    Query own = *query;
    if (!own.group) own.group = view->group;
    return view->build(&own, error);
}
