#include "pane.h"

#include <assert.h>

Pane *pane_new(const PaneClass *class, PaneId id, Session *session) {
    assert(class->size >= sizeof(Pane));

    Pane *pane = xcalloc(1, class->size);
    *pane = (Pane){.class = class, .id = id, .session = session};
    class->invalidate(pane, STALE_RUN);
    return pane;
}

void pane_free(Pane *pane) {
    pane->class->free(pane);
    free(pane);
}

ViewList pane_views(Pane *pane) { return pane_applies(pane) ? pane->class->views(pane) : (ViewList){0}; }

const View *pane_view(Pane *pane) {
    ViewList views = pane->class->views(pane);

    assert(views.count > 0);
    return views.at[pane->view % views.count];
}

void pane_set_view(Pane *pane, size_t view) {
    if (pane->view == view) return;

    pane->view = view;
    if (!pane->class->compares) pane->group = NULL;
    pane->class->invalidate(pane, STALE_VIEW);
}

TableView *pane_table(Pane *pane) {
    TableView *widget = pane->class->table ? pane->class->table(pane) : NULL;
    return widget && widget->table ? widget : NULL;
}

const char *pane_grouping(Pane *pane) {
    if (pane->group || !pane->class->default_group) return pane->group;
    return pane->class->default_group(pane);
}

uint32_t pane_span(Pane *pane) { return pane->class->compares ? NONE : pane->class->selected(pane).span; }

void invalidate_table(TableView *widget, Stale stale) {
    if (stale == STALE_ANSWERS || stale == STALE_VIEW) table_view_set(widget, NULL, 0);
    if (stale == STALE_VIEW) table_view_reset(widget);
    if (stale == STALE_ROWS) widget->cursor = 0;
    if (stale == STALE_ROWS || stale == STALE_CHOICE) widget->moved = false;
}

void restore_table(TableView *widget, const Bookmark *bookmark, bool with_cursor) {
    if (!with_cursor) return;

    widget->cursor = bookmark->cursor;
    widget->moved = true;
}

Outcome next_measure(Session *session) {
    session->parameters.measure = (Measure)((session->parameters.measure + 1) % MEASURES);
    return outcome(OUTCOME_RECOMPUTE);
}
