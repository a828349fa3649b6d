/* Routes a key to whatever is on top: a prompt, a picker, a page, the explorer itself, or the pane. */
#include "tracetop/ui/app.h"
#include "dialogs/choices.h"
#include "dialogs/filtering.h"
#include "dialogs/what_if.h"
#include "following.h"
#include "frame.h"
#include "navigation.h"
#include "opening.h"
#include "overlays/help.h"
#include "sharing/export.h"

struct App {
    Workspace workspace;
    Tabs tabs;
    Filtering filtering;
    Export export;
    WhatIfDialog what_if;
    bool has_quit;

    bool is_waiting; /* for the first runs that are followed */
    Error obstacle;  /* why those that have come cannot be shown as asked */
};

App *app_new(const Request *request, const Host *host) {
    App *app = xcalloc(1, sizeof *app);
    workspace_init(&app->workspace, request, host);
    return app;
}

void app_free(App *app) {
    filtering_free(&app->filtering);
    workspace_free(&app->workspace);
    free(app);
}

void app_add_run(App *app, Run *run, const RunSpec *spec) { session_add_run(&app->workspace.session, run, spec); }

bool app_start(App *app, TextList *failures) {
    if (!app->workspace.session.request->follow) return open_request(&app->workspace, failures);

    Error error;
    app->is_waiting = follow_request(&app->workspace, &error);
    if (!app->is_waiting) vec_push(failures, xstrdup(error.message));
    return app->is_waiting;
}

void app_resize(App *app, int width, int height) { grid_reset(&app->workspace.session.grid, width, height); }

const Grid *app_draw(App *app) {
    Workspace *workspace = &app->workspace;
    Session *session = &workspace->session;

    if (app->is_waiting) {
        const char *obstacle = app->obstacle.message[0] ? app->obstacle.message : NULL;
        live_draw_waiting(&workspace->live, session->request, obstacle, &session->grid);
    } else {
        frame_draw(workspace, &app->tabs);
        if (workspace->live.follower) note_wish(workspace);
    }
    return &session->grid;
}

/* A prompt or a picker holds on to what it was opened about. */
static bool wants_news(const App *app) {
    const Workspace *workspace = &app->workspace;
    bool is_asking = app->filtering.is_open || prompt_is_open(&workspace->prompt) || picker_is_open(&workspace->picker);

    return live_is_on(&workspace->live) && !is_asking && !page_is_open(&workspace->page);
}

int app_news_fd(const App *app) { return wants_news(app) ? follower_fd(app->workspace.live.follower) : -1; }

/* A key that the request names may come only with later records. */
static void try_to_begin(App *app) {
    Workspace *workspace = &app->workspace;
    Session *session = &workspace->session;
    bool has_all = !session->request->compare || session->runs.count == session->request->runs.count;

    session_begin_work(session, false);
    if (session->runs.count && has_all && apply_request(workspace, &app->obstacle)) app->is_waiting = false;
    else selection_free(&session->selection);

    if (app->is_waiting && follower_has_ended(workspace->live.follower)) app->has_quit = true;
}

bool app_take_news(App *app) {
    if (!wants_news(app) || !take_updates(&app->workspace)) return false;

    if (app->is_waiting) try_to_begin(app);
    return true;
}

void app_add_failures(const App *app, TextList *failures) {
    const Live *live = &app->workspace.live;

    for (size_t i = 0; i < live->feeds.count; i++)
        for (size_t f = 0; f < live->feeds.at[i].failures.count; f++)
            vec_push(failures, xstrdup(live->feeds.at[i].failures.at[f]));
    if (app->is_waiting && app->obstacle.message[0]) vec_push(failures, xstrdup(app->obstacle.message));
}

bool app_catch_up(App *app) {
    Pane *pane = app->workspace.pane;
    if (app->is_waiting) return false;

    session_begin_work(&app->workspace.session, true);
    if (pane->class->catch_up && pane->class->catch_up(pane)) return true;
    return strip_catch_up(&app->workspace.strip, &app->workspace.session);
}

bool app_has_quit(const App *app) { return app->has_quit; }

bool app_has_repairs(const App *app) {
    const Session *session = &app->workspace.session;

    for (size_t i = 0; i < session->runs.count; i++)
        if (repair_count(&session->runs.at[i]->run->warnings)) return true;
    return false;
}

/* Over a stretch of time the wheel zooms, about the place that it points to. */
static Action turn_wheel(Workspace *workspace, Press press) {
    Pane *pane = workspace->pane;
    bool up = press.key == PRESS_WHEEL_UP;

    if (workspace->drawer.is_open && rect_holds(workspace->drawer.rect, press.x, press.y))
        return up ? DO_DETAILS_UP : DO_DETAILS_DOWN;
    if (!pane->class->is_over_time || !pane->class->is_over_time(pane, press.x)) return up ? DO_UP : DO_DOWN;

    if (workspace_prepare(workspace, false)) pane->class->click(pane, press.x, press.y);
    return up ? DO_ZOOM_IN : DO_ZOOM_OUT;
}

static Action click(Workspace *workspace, const Tabs *tabs, int x, int y) {
    for (PaneId id = 0; id < PANE_COUNT; id++)
        if (rect_holds(tabs->panes[id], x, y)) switch_pane(workspace, id);
    for (size_t view = 0; view < MAX_VIEWS; view++)
        if (rect_holds(tabs->views[view], x, y)) pane_set_view(workspace->pane, view);

    if (!rect_holds(workspace->session.body, x, y) || !workspace_prepare(workspace, false)) return DO_NOTHING;
    return workspace->pane->class->click(workspace->pane, x, y) ? DO_ENTER : DO_NOTHING;
}

/* The mouse does its part at once, and what is left of it is an action like any other. */
static Action action_of_press(App *app, Press press) {
    switch (press.key) {
    case PRESS_CLICK: return click(&app->workspace, &app->tabs, press.x, press.y);
    case PRESS_WHEEL_UP:
    case PRESS_WHEEL_DOWN: return turn_wheel(&app->workspace, press);
    default: return action_of_key(press.key);
    }
}

static void accept_path(void *workspace, const char *path) { open_path(workspace, path); }

static bool act_anywhere(App *app, Action action) {
    Workspace *workspace = &app->workspace;
    const Session *session = &workspace->session;

    switch (action) {
    case DO_NOTHING: return true;
    case DO_QUIT: app->has_quit = true; return true;
    case DO_HELP: page_open(&workspace->page, help_page(session_run(session))); return true;
    case DO_REPAIRS: page_open(&workspace->page, repairs_page(session_run(session))); return true;
    case DO_FILTER: filtering_open(&app->filtering, workspace); return true;
    case DO_OPEN: prompt_open(&workspace->prompt, "Open: ", "", accept_path, workspace); return true;
    case DO_RELOAD: reload_run(workspace); return true;
    case DO_FOLLOW: toggle_following(workspace); return true;
    case DO_DETAILS: workspace->drawer.is_open = !workspace->drawer.is_open; return true;
    case DO_DETAILS_UP: drawer_scroll(&workspace->drawer, false); return true;
    case DO_DETAILS_DOWN: drawer_scroll(&workspace->drawer, true); return true;
    case DO_REPAINT:
        if (session->host->repaint) session->host->repaint();
        return true;
    default: return false;
    }
}

static bool act_in_pane(Workspace *workspace, Action action) {
    Outcome result = workspace->pane->class->act(workspace->pane, action);

    switch (result.kind) {
    case OUTCOME_UNUSED: return false;
    case OUTCOME_DONE: break;
    case OUTCOME_RECOMPUTE: workspace_invalidate(workspace, STALE_ANSWERS); break;
    case OUTCOME_DETAILS: workspace->drawer.is_open = true; break;
    case OUTCOME_FOLLOW: follow_link(workspace, result.link); break;
    case OUTCOME_RANGE: enter_range(workspace, result.range); break;
    case OUTCOME_PAGE: page_open(&workspace->page, result.page); break;
    }
    return true;
}

static bool act_about_pane(App *app, Action action) {
    Workspace *workspace = &app->workspace;

    switch (action) {
    case DO_PICK_TARGET:
    case DO_PICK_MODULE:
    case DO_PICK_ELEMENT: pick_value(workspace, picked_key(session_run(&workspace->session), action)); return true;
    case DO_SCOPE: scope_to_selection(workspace); return true;
    case DO_ZONE: pick_subject(workspace); return true;
    case DO_GROUP: return pick_group(workspace);
    case DO_COLUMNS: return pick_columns(workspace);
    case DO_COPY: copy_row(workspace->pane); return true;
    case DO_COPY_COMMAND: copy_command(workspace->pane); return true;
    case DO_WHAT_IF: what_if_ask(&app->what_if, workspace); return true;
    case DO_EXPORT: export_ask(&app->export, workspace); return true;
    default: return false;
    }
}

static void act(App *app, Press press) {
    Workspace *workspace = &app->workspace;
    Action action = action_of_press(app, press);

    if (act_anywhere(app, action) || navigate(workspace, action, press.key)) return;
    if (!workspace_prepare(workspace, false)) return;
    if (act_in_pane(workspace, action) || act_about_pane(app, action)) return;

    const Binding *binding = binding_of(action);
    session_say(&workspace->session, "%s (%s) has no use here; ? lists the keys.", key_label(binding->keys[0]).text,
                binding->help);
}

void app_press(App *app, Press press) {
    Workspace *workspace = &app->workspace;
    Session *session = &workspace->session;

    free(session->message);
    session->message = NULL;
    session_begin_work(session, false);

    if (press.key == CONTROL('C')) app->has_quit = true;
    else if (app->is_waiting) app->has_quit = action_of_key(press.key) == DO_QUIT;
    else if (app->filtering.is_open) filtering_press(&app->filtering, workspace, press.key);
    else if (prompt_is_open(&workspace->prompt)) prompt_press(&workspace->prompt, press.key);
    else if (picker_is_open(&workspace->picker)) picker_press(&workspace->picker, press);
    else if (page_is_open(&workspace->page)) page_press(&workspace->page, press, session->body.height);
    else act(app, press);
}
