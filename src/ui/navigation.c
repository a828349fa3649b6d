#include "navigation.h"
#include "sequence.h"
#include "tracetop/query/sheet.h"

void enter_scope(Workspace *workspace, Scope scope) {
    Session *session = &workspace->session;
    Narrowing narrowing = session->narrowing;

    scope.filter = session_keep(session, scope.filter);
    scope.label = scope.label && *scope.label ? session_keep(session, scope.label) : NULL;
    for (size_t i = 0; i < narrowing.scope_count; i++)
        if (narrowing.scopes[i].filter == scope.filter) return;

    narrowing_enter(&narrowing, scope);
    workspace_narrow_or_say(workspace, &narrowing);
}

void enter_range(Workspace *workspace, TimeRange range) {
    Narrowing narrowing = workspace->session.narrowing;
    narrowing.range = range;

    workspace_remember(workspace);
    if (workspace_narrow_or_say(workspace, &narrowing)) workspace_invalidate(workspace, STALE_EXTENT);
}

static void leave_scope(Workspace *workspace) {
    Narrowing narrowing = workspace->session.narrowing;
    if (!narrowing.scope_count) return;

    narrowing.scope_count--;
    workspace_narrow_or_say(workspace, &narrowing);
}

/* The pane's first, if it has none with that id. */
static size_t view_number(Pane *pane, const char *id) {
    ViewList views = pane_views(pane);

    for (size_t i = 0; id && i < views.count; i++)
        if (same_text(views.at[i]->id, id)) return i;
    return 0;
}

/* The session's count of runs if it cannot be loaded. */
static size_t run_of_trace(Session *session, const char *path) {
    size_t run = 0;
    while (run < session->runs.count && !same_text(session->runs.at[run]->spec.name, path)) run++;
    if (run < session->runs.count) return run;

    RunSpec spec = {0};
    TextList failures = {0};
    spec_add_path(&spec, path, NULL);
    session_load(session, &spec, 1, &failures);

    text_list_free(&failures);
    spec_free(&spec);
    return run;
}

/* What a digest's row stands for is in its rank's trace. */
static bool turn_to_trace(Workspace *workspace, Link *link) {
    Session *session = &workspace->session;
    const Run *digests = session_run(session);
    const char *rank = run_text(digests, span_track(digests, link->span)->slot[TRACK_RANK]);

    Error error;
    const char *path = run_stand_in(digests)->trace_of(digests, link, &error);
    if (!path) session_say(session, "%s", error.message);
    if (!path) return false;

    Narrowing whole = session_whole_run(session, run_of_trace(session, path));
    if (whole.run == session->runs.count || !workspace_narrow_or_say(workspace, &whole)) return false;

    session_say(session, "This trace holds rank %s; Esc goes back to the digests.", rank);
    return true;
}

void follow_link(Workspace *workspace, Link link) {
    Session *session = &workspace->session;
    Pane *pane = workspace->panes[link.pane];

    link = link_keep(link, &session->strings); /* its table is about to go */
    workspace_remember(workspace);

    bool leads_to_trace = run_stand_in(session_run(session)) && link.span != NONE && link.pane != PANE_OPS &&
                          !workspace->pane->class->compares;
    if (leads_to_trace && !turn_to_trace(workspace, &link)) {
        workspace->history.count--;
        return;
    }

    if (link.leaves_scope) leave_scope(workspace);
    if (link.filter) enter_scope(workspace, (Scope){link.filter, link.label});
    if (link.turn) session->parameters.turn = link.turn;
    if (link.subject) session->parameters.subject = link.subject;
    workspace_invalidate(workspace, STALE_ANSWERS);

    workspace->pane = pane;
    if (pane->class->compares) pane->group = NULL; /* the scope is one of its groups */
    if (!pane->class->shows_time) pane_set_view(pane, view_number(pane, link.view));
    pane->class->invalidate(pane, STALE_CHOICE);

    bool asks_anew = link.filter || link.turn || link.subject;
    session->span = link.span;
    session->arrival = (Arrival){.pending = pane->class->shows_time || !asks_anew,
                                 .kind = ARRIVED_BY_LINK,
                                 .from = link.from,
                                 .to = link.to,
                                 .at_gap = link.leaves_scope};
}

/* The selection goes along: what the cursor is on, unless that is only where the pane put it. */
void switch_pane(Workspace *workspace, PaneId id) {
    Session *session = &workspace->session;
    Pane *left = workspace->pane;
    if (id == left->id) return;

    bool has_choice = left->class->has_choice && left->class->has_choice(left);
    if (has_choice && workspace_prepare(workspace, false) && pane_span(left) != NONE) session->span = pane_span(left);

    /* Slowest opens on the slowest, unless the user has chosen something else. */
    const TableView *rows = pane_table(left);
    bool keeps_ranking = id == PANE_SLOWEST && rows && !rows->moved;

    workspace_remember(workspace);
    workspace->pane = workspace->panes[id];
    session->arrival = (Arrival){.pending = session->span != NONE && !keeps_ranking,
                                 .kind = ARRIVED_BY_SWITCH,
                                 .by_name = left->class->selects_names};
}

/* Drops the innermost scope, or else the range, or else the filter. */
static void widen(Workspace *workspace) {
    Session *session = &workspace->session;
    Narrowing narrowing = session->narrowing;

    if (narrowing.scope_count) narrowing.scope_count--;
    else if (narrowing.range.given) narrowing.range.given = false;
    else narrowing.filter = session_keep(session, "");

    bool widened = workspace_narrow_or_say(workspace, &narrowing);
    session->arrival.pending = widened && !workspace->pane->class->shows_time;
}

static void return_to(Workspace *workspace, const Place *place) {
    Session *session = &workspace->session;
    if (!workspace_narrow_or_say(workspace, &place->narrowing)) return;
    workspace_invalidate(workspace, STALE_ANSWERS);

    for (PaneId id = 0; id < PANE_COUNT; id++) {
        Pane *pane = workspace->panes[id];
        if (pane->view != place->views[id]) {
            pane->view = place->views[id];
            pane->class->invalidate(pane, STALE_VIEW);
        }
        pane->class->restore(pane, &place->bookmarks[id], id == place->pane);
    }

    workspace->pane = workspace->panes[place->pane];
    session->span = place->span;
    session->parameters.turn = place->turn;
    session->parameters.subject = place->subject;
    session->arrival = (Arrival){.pending = workspace->pane->class->shows_time, .kind = ARRIVED_BY_RETURN};
}

static bool shows_timeline(Pane *pane) {
    return pane->class->shows_time || (pane->class->compares && pane_applies(pane) && !pane_table(pane));
}

static void toggle_frames(Workspace *workspace) {
    Session *session = &workspace->session;
    bool hidden =
        shows_timeline(workspace->pane) ? timeline_hides_frames(session, session_run(session)) : session->hides_frames;

    session->hides_frames = !hidden;
    session->has_chosen_frames = true;
    workspace_invalidate(workspace, STALE_ANSWERS);
    session_say(session, "Python frames are %s in Timeline and Tree.", hidden ? "shown" : "hidden");
}

static void accept_search(void *context, const char *text) {
    Workspace *workspace = context;

    workspace->session.sought = session_keep(&workspace->session, text);
    if (!shows_timeline(workspace->pane)) switch_pane(workspace, PANE_TIMELINE);
}

/* Undoes one thing, the smallest first. */
static void go_back(Workspace *workspace) {
    for (PaneId id = 0; id < PANE_COUNT; id++) {
        Pane *pane = workspace->panes[id];
        if (pane->class->cancel && pane->class->cancel(pane)) return;
    }

    if (workspace->drawer.is_open) {
        workspace->drawer.is_open = false;
        return;
    }
    if (workspace->session.sought && shows_timeline(workspace->pane)) {
        workspace->session.sought = NULL;
        return;
    }
    if (workspace->pane->class->zoom_out && workspace->pane->class->zoom_out(workspace->pane)) return;

    if (workspace->history.count) {
        Place place = vec_last(&workspace->history);
        workspace->history.count--;
        return_to(workspace, &place);
    } else {
        widen(workspace);
    }
}

/* The present run and scope become a side, and the view widens again so that the other side can be chosen. */
static void mark_side(Workspace *workspace, int side) {
    Session *session = &workspace->session;
    Narrowing marked = session->narrowing, whole = session_whole_run(session, marked.run);
    if (!workspace_narrow_or_say(workspace, &whole)) return;

    workspace_invalidate(workspace, STALE_ANSWERS);
    session_mark_side(session, side, marked);

    const char *next =
        session->sides[!side].marked ? "7 compares the two." : "Now narrow the view for the other side, and mark that.";
    session_say(session, "Marked as side %c. %s", side ? 'B' : 'A', next);
}

/* In a comparison it is side B that turns. */
static void turn_to_run(Workspace *workspace, bool forward) {
    Session *session = &workspace->session;
    size_t count = session->runs.count;
    if (count < 2) {
        session_say(session, "There is one run; o opens another.");
        return;
    }

    bool compares = workspace->pane->class->compares;
    Narrowing narrowing = compares ? session_side(session, 1) : session->narrowing;
    narrowing.run = (narrowing.run + (forward ? 1 : count - 1)) % count;

    if (compares) {
        session_mark_side(session, 0, session_side(session, 0));
        session_mark_side(session, 1, narrowing);
        workspace_invalidate(workspace, STALE_ANSWERS);
    } else {
        workspace_narrow_or_say(workspace, &narrowing);
    }
}

static bool turn_view(Pane *pane, bool forward) {
    size_t count = pane_views(pane).count;
    if (count < 2) return false;

    pane_set_view(pane, (pane->view + (forward ? 1 : count - 1)) % count);
    return true;
}

bool navigate(Workspace *workspace, Action action, uint32_t key) {
    PaneId current = workspace->pane->id;

    switch (action) {
    case DO_PANE: switch_pane(workspace, (PaneId)(key - '1')); return true;
    case DO_NEXT_PANE: switch_pane(workspace, (PaneId)((current + 1) % PANE_COUNT)); return true;
    case DO_PREVIOUS_PANE: switch_pane(workspace, (PaneId)((current + PANE_COUNT - 1) % PANE_COUNT)); return true;
    case DO_VIEW: return turn_view(workspace->pane, true);
    case DO_PREVIOUS_VIEW: return turn_view(workspace->pane, false);
    case DO_BACK: go_back(workspace); return true;
    case DO_UNSCOPE: widen(workspace); return true;
    case DO_PREVIOUS_STEP: step_through(workspace, false); return true;
    case DO_NEXT_STEP: step_through(workspace, true); return true;
    case DO_PREVIOUS_RUN: turn_to_run(workspace, false); return true;
    case DO_NEXT_RUN: turn_to_run(workspace, true); return true;
    case DO_FRAMES: toggle_frames(workspace); return true;
    case DO_FIND: prompt_open(&workspace->prompt, "Find: ", "", accept_search, workspace); return true;
    case DO_MARK_A: mark_side(workspace, 0); return true;
    case DO_MARK_B: mark_side(workspace, 1); return true;
    default: return false;
    }
}
