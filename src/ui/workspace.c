#include "workspace.h"

enum { HISTORY_LIMIT = 200 };

static const PaneClass *const CLASSES[PANE_COUNT] = {
    [PANE_OVERVIEW] = &OVERVIEW_PANE, [PANE_TREE] = &TREE_PANE,     [PANE_TIMELINE] = &TIMELINE_PANE,
    [PANE_OPS] = &OPS_PANE,           [PANE_DEVICE] = &DEVICE_PANE, [PANE_SLOWEST] = &SLOWEST_PANE,
    [PANE_COMPARE] = &COMPARE_PANE,
};

void workspace_init(Workspace *workspace, const Request *request, const Host *host) {
    *workspace = (Workspace){0};
    session_init(&workspace->session, request, host);

    for (PaneId id = 0; id < PANE_COUNT; id++) workspace->panes[id] = pane_new(CLASSES[id], id, &workspace->session);
    workspace->pane = workspace->panes[0];
}

void workspace_free(Workspace *workspace) {
    for (PaneId id = 0; id < PANE_COUNT; id++) pane_free(workspace->panes[id]);

    vec_free(&workspace->history);
    drawer_forget(&workspace->drawer);
    strip_free(&workspace->strip);
    picker_free(&workspace->picker);
    prompt_free(&workspace->prompt);
    session_free(&workspace->session);
}

void workspace_invalidate(Workspace *workspace, Stale stale) {
    for (PaneId id = 0; id < PANE_COUNT; id++) workspace->panes[id]->class->invalidate(workspace->panes[id], stale);
    if (stale == STALE_ANSWERS) drawer_forget(&workspace->drawer);
}

bool workspace_prepare(Workspace *workspace, bool yields) {
    Pane *pane = workspace->pane;
    Error error;

    session_begin_work(&workspace->session, yields);
    if (!pane_applies(pane)) return false;
    if (pane->class->prepare(pane, &error)) return true;

    if (error.kind != ERROR_CANCELLED) session_say(&workspace->session, "%s", error.message);
    return false;
}

static bool make_selection(Session *session, const Narrowing *narrowing, Selection *selection, Error *error) {
    Run *run = session->runs.at[narrowing->run]->run;
    Filter filter = {0};

    bool ok = narrowing_add_to(narrowing, &filter, error) && session_check_keys(session, &filter, NULL, error) &&
              selection_make(selection, run, &filter, narrowing->range, &session->progress, error);

    filter_free(&filter);
    if (!ok) selection_free(selection);
    return ok;
}

/* Views and their parameters carry over only to a run of the same family. */
static void leave_run(Workspace *workspace, const Run *left, const Run *next) {
    Session *session = &workspace->session;

    workspace_invalidate(workspace, STALE_RUN);
    session->span = NONE;
    if (left->family == next->family) return;

    session->parameters.turn = 0;
    session->parameters.subject = NULL;
    for (PaneId id = 0; id < PANE_COUNT; id++) workspace->panes[id]->view = 0;
}

/* Not where runs are to be compared: their maps choose for themselves what differs. */
static void take_first_look(Session *session) {
    Run *run = session_run(session);
    if (session->request->runs.count > 1 || session->parameters.turn) return;
    if (!selection_is_whole(&session->selection)) return;

    Query whole = {.run = run, .selection = &session->selection};
    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->first_look) run->analyses.at[i]->first_look(&whole, &session->parameters);
}

bool workspace_narrow(Workspace *workspace, const Narrowing *narrowing, Error *error) {
    Session *session = &workspace->session;
    const Run *shown = session->selection.run;
    if (shown && narrowing_equal(narrowing, &session->narrowing)) return true;

    Selection selection = {0};
    if (!make_selection(session, narrowing, &selection, error)) return false;

    workspace_invalidate(workspace, STALE_ANSWERS);
    workspace_invalidate(workspace, STALE_ROWS);
    if (shown && shown != selection.run) leave_run(workspace, shown, selection.run);

    selection_free(&session->selection);
    session->selection = selection;
    session->narrowing = *narrowing;
    if (!shown) take_first_look(session);

    if (session->span >= selection.run->span_count || !bits_has(&selection.spans, session->span)) session->span = NONE;
    return true;
}

bool workspace_narrow_or_say(Workspace *workspace, const Narrowing *narrowing) {
    Error error;
    if (workspace_narrow(workspace, narrowing, &error)) return true;

    session_say(&workspace->session, "%s", error.message);
    return false;
}

Place workspace_place(const Workspace *workspace) {
    const Session *session = &workspace->session;
    Place place = {.narrowing = session->narrowing,
                   .span = session->span,
                   .turn = session->parameters.turn,
                   .subject = session->parameters.subject,
                   .pane = workspace->pane->id};

    for (PaneId id = 0; id < PANE_COUNT; id++) {
        const Pane *pane = workspace->panes[id];
        place.views[id] = pane->view;
        place.bookmarks[id] = pane->class->bookmark(pane);
    }
    return place;
}

void workspace_remember(Workspace *workspace) {
    if (workspace->history.count == HISTORY_LIMIT) {
        workspace->history.count--;
        memmove(workspace->history.at, workspace->history.at + 1, workspace->history.count * sizeof(Place));
    }
    vec_push(&workspace->history, workspace_place(workspace));
}
