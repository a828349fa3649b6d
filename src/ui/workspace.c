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
    live_stop(&workspace->live);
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

/* Not where runs are to be compared: their maps choose for themselves what differs. Nor where the last is the news. */
static void take_first_look(Session *session) {
    Run *run = session_run(session);
    if (session->request->runs.count > 1 || session->parameters.turn) return;
    if (!selection_is_whole(&session->selection) || session->request->follow) return;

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

/* The span of `after` that has the same record, or NONE. */
static uint32_t same_span(const Run *before, const Run *after, uint32_t span) {
    if (span >= before->drawn_count) return NONE;

    for (uint32_t other = 0; other < after->drawn_count; other++)
        if (after->offset[other] == before->offset[span] &&
            span_track(after, other)->part == span_track(before, span)->part)
            return other;
    return NONE;
}

static void select_again(Workspace *workspace) {
    Session *session = &workspace->session;
    Narrowing whole = session_whole_run(session, session->narrowing.run);
    Error error;

    selection_free(&session->selection);
    if (make_selection(session, &session->narrowing, &session->selection, &error)) return;

    session_say(session, "The filter was dropped: %s", error.message);
    session->narrowing = whole;
    query_whole(&(Query){.run = session_run(session)}, &session->selection);
}

OpenRun *workspace_replace_run(Workspace *workspace, size_t run, OpenRun *next, bool is_rewritten) {
    Session *session = &workspace->session;
    OpenRun *old = session->runs.at[run];
    const Run *before = old->run;
    Succession succession = {before, next->run, .shift = is_rewritten ? 0 : before->origin - next->run->origin};

    for (PaneId id = 0; id < PANE_COUNT; id++)
        workspace->panes[id]->class->keep_place(workspace->panes[id], &succession);
    workspace_invalidate(workspace, STALE_ANSWERS);
    session->runs.at[run] = next;

    for (size_t i = 0; i < workspace->history.count; i++)
        if (workspace->history.at[i].narrowing.run == run) workspace->history.at[i].span = NONE;
    if (run != session->narrowing.run) return old;

    session->span = is_rewritten ? NONE : same_span(before, next->run, session->span);
    session_begin_work(session, false);
    if (before->family != next->run->family) leave_run(workspace, before, next->run);
    select_again(workspace);
    return old;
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
