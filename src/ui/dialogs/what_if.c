#include "what_if.h"
#include "scaled.h"

#define OPTION_PREFIX "--what-if: "

/* Here no option was given. */
static void say_failure(Session *session, const char *message) {
    const char *option = strstr(message, OPTION_PREFIX);
    session_say(session, "No prediction: %s.", option ? option + strlen(OPTION_PREFIX) : message);
}

/* Of the remarks on a prediction, the last only says that it is one. */
static void say_cautions(Session *session) {
    const Warnings *warnings = &session_run(session)->warnings;

    for (size_t i = 0; i < warnings->list.count; i++) {
        const Warning *warning = &warnings->list.at[i];
        if (warning->kind == WARN_PREDICTED && warning->causes.count > 1)
            session_say(session, "%s", warning->causes.at[0].message);
    }
}

/* The view widens, since what counts is the gain of the whole run. */
static void compare_with_real(Workspace *workspace) {
    Session *session = &workspace->session;
    Narrowing predicted = session_whole_run(session, session->runs.count - 1);
    Narrowing real = session_whole_run(session, session_real_run(session, session->narrowing.run));

    workspace_remember(workspace);
    if (!workspace_narrow_or_say(workspace, &predicted)) return;

    session_mark_side(session, 0, real);
    session_mark_side(session, 1, predicted);
    workspace_invalidate(workspace, STALE_SIDES);
    workspace_invalidate(workspace, STALE_ANSWERS);

    workspace->pane = workspace->panes[PANE_COMPARE];
    session->arrival.pending = false;
    say_cautions(session);
}

static bool predict(Session *session, const char *text, Error *error) {
    if (!load_check_what_if(text, error)) return false;

    TextList changes = {0};
    vec_push(&changes, xstrdup(text));
    bool ok = session_predict(session, session->narrowing.run, &changes, error);

    text_list_free(&changes);
    return ok;
}

static void accept_factor(void *context, const char *answer) {
    const WhatIfDialog *dialog = context;
    Session *session = &dialog->workspace->session;
    bool is_bare = !strchr(answer, ':');

    if (is_bare && !*dialog->filter) {
        session_say(session, "No prediction: no row or filter is chosen, so name the spans, as in 0.5:gemm.");
        return;
    }

    char *change = is_bare ? xformat("%s:%s", answer, dialog->filter) : xstrdup(answer);
    Error error;
    if (predict(session, change, &error)) compare_with_real(dialog->workspace);
    else if (error.kind != ERROR_CANCELLED) say_failure(session, error.message);
    free(change);
}

static char *describe(const Session *session, const Scaled *scaled, const char *filter) {
    if (!*filter) return xstrdup("FACTOR:FILTER, as in 0.5:gemm for half the time");

    return xformat("Scales %s (%s span%s%s): %s", scaled->what, label_count(scaled->count).text, plural(scaled->count),
                   session->narrowing.range.given ? ", also outside the range" : "", filter);
}

void what_if_ask(WhatIfDialog *dialog, Workspace *workspace) {
    Session *session = &workspace->session;
    const char *obstacle = load_prediction_obstacle(session_run(session));
    if (obstacle) {
        session_say(session, "No prediction: %s.", obstacle);
        return;
    }

    Scaled scaled = scaled_by_pane(workspace->pane);
    *dialog = (WhatIfDialog){.workspace = workspace, .filter = session_keep(session, text_str(&scaled.filter))};

    const char *title = *dialog->filter ? "What if its time were multiplied by (0.5 halves it): " : "What if: ";
    prompt_open(&workspace->prompt, title, "", accept_factor, dialog);
    prompt_set_note(&workspace->prompt, describe(session, &scaled, dialog->filter));
    vec_free(&scaled.filter);
}
