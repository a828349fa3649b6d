#include "following.h"

bool follow_request(Workspace *workspace, Error *error) {
    const Request *request = workspace->session.request;
    FollowPlan plan = {.specs = &request->runs, .folders = &request->folders, .options = request->load};

    return live_start(&workspace->live, &workspace->session, plan, error);
}

/* With --follow a prediction takes the place of its run. Otherwise it stands beside that, and stays as it was. */
static bool can_follow(const Session *session, const OpenRun *open) {
    size_t own_changes = session->request->follow ? session->request->load.what_if.count : 0;
    return !open->superseded && open->changes.count == own_changes && !spec_is_piped(&open->spec);
}

static void follow_open_runs(Workspace *workspace) {
    Session *session = &workspace->session;
    const Request *request = session->request;
    RunSpecs specs = {0}; /* borrowed */
    VEC(const Run *) loaded = {0};

    for (size_t i = 0; i < session->runs.count; i++) {
        OpenRun *open = session->runs.at[i];
        open->feed = can_follow(session, open) ? (uint32_t)specs.count : NONE;
        if (open->feed == NONE) continue;

        vec_push(&specs, open->spec);
        vec_push(&loaded, open->run);
    }

    FollowPlan plan = {.specs = &specs, .loaded = loaded.at, .folders = &request->folders, .options = request->load};
    if (!request->follow) plan.options.what_if = (TextList){0};

    Error error;
    if (!specs.count) session_say(session, "The pipe has ended, so there is nothing to follow.");
    else if (!live_start(&workspace->live, session, plan, &error)) session_say(session, "%s", error.message);

    vec_free(&specs);
    vec_free(&loaded);
}

void toggle_following(Workspace *workspace) {
    Live *live = &workspace->live;

    if (!live->follower) follow_open_runs(workspace);
    else if (live->has_pipes && (live->is_paused || !follower_has_ended(live->follower)))
        live->is_paused = !live->is_paused;
    else live_stop(live);
}

/* The session's count of runs if it has none. */
static size_t run_of_feed(const Session *session, size_t feed) {
    size_t run = 0;

    while (run < session->runs.count && session->runs.at[run]->feed != feed) run++;
    return run;
}

/* Takes the update's run. */
static OpenRun *opened(Session *session, Update *update) {
    OpenRun *open = update->prepared;
    open->spec = spec_copy(&update->spec);
    open->run = update->run;
    open->feed = (uint32_t)update->feed;
    open->reading = session->readings;
    session->readings++;

    const TextList *changes = &session->request->load.what_if;
    for (size_t i = 0; session->request->follow && i < changes->count; i++)
        vec_push(&open->changes, xstrdup(changes->at[i]));

    update->prepared = NULL;
    update->run = NULL;
    return open;
}

static void inherit_history(OpenRun *next, const OpenRun *old, bool is_rewritten) {
    next->follows_whole_run = is_rewritten ? !old->run->is_growing : old->follows_whole_run;
    if (is_rewritten) {
        Judgement judgement = old->judgement.basis ? old->judgement : judge_run(old->run);
        next->earlier[0] = judgement.basis ? judgement.time : UNKNOWN_TIME;
        next->earlier_count = 1;
    }

    for (size_t i = 0; i < old->earlier_count && next->earlier_count < EARLIER_RUNS; i++) {
        next->earlier[next->earlier_count] = old->earlier[i];
        next->earlier_count++;
    }
}

static bool is_predicted(const Session *session, const OpenRun *real) {
    for (size_t run = 0; run < session->runs.count; run++)
        if (session->runs.at[run] != real && session->runs.at[run]->reading == real->reading) return true;
    return false;
}

/* Each file keeps one baseline, beside those that a prediction was made of. Returns its place among the runs. */
static size_t keep_as_baseline(Workspace *workspace, OpenRun *old) {
    Session *session = &workspace->session;
    old->superseded = true;
    old->feed = NONE;
    old->earlier_count = 0;

    for (size_t run = 0; run < session->runs.count; run++) {
        const OpenRun *open = session->runs.at[run];
        if (!open->superseded || !same_text(open->spec.name, old->spec.name) || is_predicted(session, open)) continue;

        open_run_free(workspace_replace_run(workspace, run, old, true));
        return run;
    }

    vec_push(&session->runs, old);
    return session->runs.count - 1;
}

static void compare_reruns(Session *session, size_t baseline, size_t run) {
    bool are_chosen = (session->sides[0].marked || session->sides[1].marked) && !session->sides_are_reruns;
    if (are_chosen || session->request->compare) return;

    session_mark_side(session, 0, session_whole_run(session, baseline));
    session_mark_side(session, 1, session_whole_run(session, run));
    session->sides_are_reruns = true;
}

static void replace_run(Workspace *workspace, size_t run, OpenRun *next, bool is_rewritten) {
    Session *session = &workspace->session;
    const OpenRun *last = session->runs.at[run];
    if (last->run->family != next->run->family) is_rewritten = true;

    /* A rerun that was given up does not displace a baseline that is whole. */
    bool becomes_baseline = is_rewritten && !(last->run->is_growing && last->follows_whole_run);
    inherit_history(next, last, becomes_baseline);

    OpenRun *old = workspace_replace_run(workspace, run, next, is_rewritten);
    bool has_prediction = is_predicted(session, old);
    if (!becomes_baseline && !has_prediction) {
        open_run_free(old);
        return;
    }

    size_t baseline = keep_as_baseline(workspace, old);
    for (int side = 0; has_prediction && side < 2; side++) {
        Narrowing *own = &session->sides[side].narrowing;
        bool faces_prediction = session_real_run(session, session->sides[!side].narrowing.run) == baseline;
        if (own->run == run && faces_prediction) own->run = baseline;
    }
    if (becomes_baseline) compare_reruns(session, baseline, run);
}

/* Before anything is shown, runs stand in the order of their feeds, and none has a past. */
static void put_in_order(Session *session, size_t run, OpenRun *next) {
    if (run < session->runs.count) {
        open_run_free(session->runs.at[run]);
        session->runs.at[run] = next;
        return;
    }

    vec_push(&session->runs, next);
    for (; run > 0 && session->runs.at[run - 1]->feed > next->feed; run--)
        session->runs.at[run] = session->runs.at[run - 1];
    session->runs.at[run] = next;
}

static void take_run(Workspace *workspace, Update *update) {
    Session *session = &workspace->session;
    size_t run = run_of_feed(session, update->feed);
    OpenRun *next = opened(session, update);

    if (!session->selection.run) {
        put_in_order(session, run, next);
    } else if (run < session->runs.count) {
        replace_run(workspace, run, next, update->is_rewritten);
    } else {
        vec_push(&session->runs, next);
        session_say(session, "%s has joined as run %zu; [ and ] turn to it.", base_name(next->run->name), run + 1);
    }
}

bool take_updates(Workspace *workspace) {
    Live *live = &workspace->live;
    bool has_any = false;

    for (Update update; live_is_on(live) && follower_take(live->follower, &update); has_any = true) {
        bool is_shown = update.run || run_of_feed(&workspace->session, update.feed) < workspace->session.runs.count;
        if (update.run) take_run(workspace, &update);
        if (!is_shown && update.failures.count) session_say(&workspace->session, "%s", update.failures.at[0]);

        vec_extend(&live->feeds, update.feed + 1, 0);
        update_free(&live->feeds.at[update.feed]);
        live->feeds.at[update.feed] = update;
    }
    return has_any;
}

void note_wish(Workspace *workspace) {
    Pane *pane = workspace->pane;
    Wish *wish = &workspace->live.wish;
    bool has_table = !pane->class->compares && pane_table(pane);

    wish->pane = pane->id;
    wish->view = has_table ? pane_view(pane)->id : NULL;
    wish->group = has_table ? session_keep(&workspace->session, pane_grouping(pane)) : NULL;
}
