#include "opening.h"
#include "tracetop/io/archives.h"

static bool check_requested_keys(const Session *session, Error *error) {
    const Request *request = session->request;
    Filter sides = {0};
    bool ok = true;

    for (int side = 0; side < 2; side++)
        for (size_t i = 0; ok && i < request->side_filters[side].count; i++)
            ok = filter_add(&sides, request->side_filters[side].at[i], false, error);

    ok = ok && session_check_keys(session, &sides, request->group, error);
    filter_free(&sides);
    return ok;
}

/* The first filter becomes the one at the prompt, and the others scopes. */
static bool narrow_as_asked(Session *session, const TextList *filters, const char *range, Narrowing *narrowing,
                            Error *error) {
    if (filters->count > MAX_SCOPES) return fail(error, "the explorer takes at most %d filters", MAX_SCOPES);

    narrowing->filter = session_keep(session, filters->count ? filters->at[0] : "");
    for (size_t i = 1; i < filters->count; i++)
        narrowing_enter(narrowing, (Scope){.filter = session_keep(session, filters->at[i])});
    return !range || range_parse(range, &narrowing->range, error);
}

static bool mark_sides_as_asked(Session *session, Error *error) {
    const Request *request = session->request;

    for (int side = 0; side < 2; side++) {
        Narrowing narrowing = {.run = side ? session->runs.count - 1 : 0};
        if (!narrow_as_asked(session, &request->side_filters[side], request->side_ranges[side], &narrowing, error))
            return false;
        session_mark_side(session, side, narrowing);
    }
    return true;
}

/* --sort is for Ops, or for Compare, whose table must therefore be built to know its columns. */
static bool sort_as_asked(Workspace *workspace, Error *error) {
    const Request *request = workspace->session.request;
    Pane *pane = workspace->panes[request->compare ? PANE_COMPARE : PANE_OPS];
    TableView *widget = pane->class->table(pane);

    const char *sort = request->sort;
    widget->ascending = *sort == '+';
    widget->sort = xstrdup(*sort == '+' || *sort == '-' ? sort + 1 : sort);

    bool ok = pane->class->prepare(pane, error) && table_find_sort(widget->table, pane_view(pane)->id, sort, error);
    workspace_invalidate(workspace, STALE_ANSWERS);
    return ok;
}

/* --group-by and --sort name the keys and columns of the ops report, which need not be the pane's first view. */
static void turn_to_ops_report(Pane *pane) {
    ViewList views = pane_views(pane);
    if (views.at[0]->is_report) return;

    for (size_t i = 0; i < views.count; i++)
        if (same_text(views.at[i]->id, "ops")) pane_set_view(pane, i);
}

/* A comparison needs only the prediction of side B. Otherwise each run gets one, and the first is in view. */
static bool predict_as_asked(Session *session, Error *error) {
    const Request *request = session->request;
    size_t real_runs = session->runs.count;
    size_t first = request->compare ? real_runs - 1 : 0;

    for (size_t run = first; run < real_runs; run++)
        if (!session_predict(session, run, &request->load.what_if, error)) return false;

    session->narrowing.run = real_runs;
    session_mark_side(session, 0, session_whole_run(session, first));
    session_mark_side(session, 1, session_whole_run(session, real_runs));
    return true;
}

bool apply_request(Workspace *workspace, Error *error) {
    Session *session = &workspace->session;
    const Request *request = session->request;

    if (request->compare && session->runs.count < request->runs.count)
        return fail(error, "--diff needs a trace on both sides");
    if (request->load.what_if.count && !request->follow && !predict_as_asked(session, error)) return false;

    if (request->group || request->sort) turn_to_ops_report(workspace->panes[PANE_OPS]);
    workspace->panes[PANE_OPS]->group = request->group;
    workspace->panes[PANE_COMPARE]->group = request->group;
    if (request->compare) {
        workspace->pane = workspace->panes[PANE_COMPARE];
        if (!mark_sides_as_asked(session, error)) return false;
    }

    Narrowing narrowing = session->narrowing;
    if (!narrow_as_asked(session, &request->filters, request->range, &narrowing, error)) return false;
    if (!check_requested_keys(session, error) || !workspace_narrow(workspace, &narrowing, error)) return false;

    return !request->sort || sort_as_asked(workspace, error);
}

/* NULL unless the run's file states one. */
static const char *stated_rank(const Run *run) {
    const Track *track = run->tracks.at;
    return run_origins(run) == 1 && track->states_rank ? run_text(run, track->slot[TRACK_RANK]) : NULL;
}

static void suggest_merging(Session *session) {
    if (session->runs.count < 2 || session->request->compare) return;

    const char *first = stated_rank(session->runs.at[0]->run), *second = stated_rank(session->runs.at[1]->run);
    if (first && second && !same_text(first, second))
        session_say(session, "Each rank is open by itself. To see which is late, start again with --merge.");
}

bool open_request(Workspace *workspace, TextList *failures) {
    Session *session = &workspace->session;
    const RunSpecs *specs = &session->request->runs;

    if (specs->count) session_load(session, specs->at, specs->count, failures);
    if (!session->runs.count) return false;

    if (!failures->count) suggest_merging(session);

    Error error;
    if (apply_request(workspace, &error)) return true;

    vec_push(failures, xstrdup(error.message));
    return false;
}

/* Widens the view if it does not apply there. */
static void turn_to_newest(Workspace *workspace) {
    Session *session = &workspace->session;
    Narrowing narrowing = session->narrowing;
    narrowing.run = session->runs.count - 1;

    session_begin_work(session, false);
    if (workspace_narrow_or_say(workspace, &narrowing)) return;

    Narrowing whole = session_whole_run(session, narrowing.run);
    workspace_narrow_or_say(workspace, &whole);
}

/* Here "-" is a file's name, since standard input is the keyboard. */
static char *expand_path(const char *path) {
    const char *home = getenv("HOME");

    if (home && starts_with(path, "~/")) return xformat("%s%s", home, path + 1);
    return xstrdup(same_text(path, "-") ? "./-" : path);
}

void open_path(Workspace *workspace, const char *path) {
    RunSpec spec = {0};
    TextList failures = {0};
    char *expanded = expand_path(path);

    Progress *progress = &workspace->session.progress;
    progress->bytes_done = 0;
    progress->bytes_total = input_size(expanded);
    session_begin_work(&workspace->session, false);
    spec_add_path(&spec, expanded, progress);

    /* --ops-csv was meant for the runs of the command line, and not for a folder that brings its own. */
    if (spec.files.count == 1 && spec.files.at[0].ops_csv) spec.ops_csv = xstrdup(spec.files.at[0].ops_csv);
    if (session_load(&workspace->session, &spec, 1, &failures)) turn_to_newest(workspace);

    text_list_free(&failures);
    spec_free(&spec);
    free(expanded);
}

/* Each reload keeps one baseline and lets the one before it go. */
static void close_older_baseline(Session *session, size_t kept) {
    const char *name = session->runs.at[kept]->spec.name;

    for (size_t i = 0; i < session->runs.count; i++) {
        const OpenRun *open = session->runs.at[i];
        if (i == kept || !open->superseded || !same_text(open->spec.name, name)) continue;

        session_close_run(session, i);
        return;
    }
}

/* The user stays at the same row and stretch of time. */
static void turn_to_reloaded(Workspace *workspace) {
    Session *session = &workspace->session;
    Pane *pane = workspace->pane;
    Place before = workspace_place(workspace);
    size_t old = before.narrowing.run;

    session->runs.at[old]->superseded = true;
    turn_to_newest(workspace);

    session_mark_side(session, 0, session_whole_run(session, old));
    session_mark_side(session, 1, session_whole_run(session, session->runs.count - 1));
    workspace_invalidate(workspace, STALE_SIDES);
    workspace_invalidate(workspace, STALE_ANSWERS);

    if (session->narrowing.run != old) close_older_baseline(session, old);
    workspace->history.count = 0;

    for (PaneId id = 0; id < PANE_COUNT; id++)
        workspace->panes[id]->class->restore(workspace->panes[id], &before.bookmarks[id], false);
    if (pane->class->table) pane->class->table(pane)->cursor = before.bookmarks[pane->id].cursor;
}

void reload_run(Workspace *workspace) {
    Session *session = &workspace->session;
    OpenRun *open = session_open_run(session);

    if (workspace->live.follower && open->feed != NONE) {
        session_say(session, "Following keeps this run up to date; T turns that off and on.");
        return;
    }
    if (workspace->live.follower && open->superseded) {
        session_say(session, "The file holds a later run now; [ and ] turn to it.");
        return;
    }
    if (!spec_bytes(&open->spec) && !source_changed(open->run->parts.at[0])) {
        session_say(session, "Piped input cannot be read again.");
        return;
    }

    TextList failures = {0};
    RunSpec spec = spec_copy(&open->spec);
    if (spec.joins) spec_list_again(&spec);

    if (session_load(session, &spec, 1, &failures)) {
        Error error;
        if (open->changes.count && !session_predict(session, session->runs.count - 1, &open->changes, &error)) {
            vec_push(&failures, xstrdup(error.message));
            session_say(session, "Reloaded, but not predicted: %s", error.message);
        }

        turn_to_reloaded(workspace);
        if (!failures.count) session_say(session, "Reloaded. 7 compares it with the run before.");
    }
    spec_free(&spec);
    text_list_free(&failures);
}
