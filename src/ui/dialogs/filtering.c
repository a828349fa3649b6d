#include "filtering.h"
#include "complete.h"
#include "guess.h"

#include <assert.h>

void filtering_open(Filtering *filtering, Workspace *workspace) {
    filtering->is_open = true;
    filtering->before = workspace->session.narrowing;
    filtering->history_at = filtering->history.count;

    prompt_open(&workspace->prompt, "/", filtering->before.filter, NULL, NULL);
    prompt_set_note(&workspace->prompt, xstrdup("a name, or key=value; Tab completes"));
}

void filtering_free(Filtering *filtering) { vec_free(&filtering->history); }

static void close_prompt(Filtering *filtering, Workspace *workspace) {
    filtering->is_open = false;
    prompt_close(&workspace->prompt);
}

static bool try_filter(const Filtering *filtering, Workspace *workspace, Slice text, bool by_prefix, Error *error) {
    Strings *strings = &workspace->session.strings;
    Narrowing narrowing = filtering->before;

    narrowing.filter = strings_text(strings, intern(strings, slice_trim(text)));
    narrowing.by_prefix = by_prefix;
    return workspace_narrow(workspace, &narrowing, error);
}

/* In a comparison the run in view is not all that the filter is for. */
static bool has_matches(const Workspace *workspace) {
    const Session *session = &workspace->session;

    if (session->selection.count) return true;
    return workspace->pane->class->compares && session->selection.filtered && session->runs.count > 1;
}

/* What was typed, or the filter that is made of it where a word is in no name. */
static const char *meant_filter(Workspace *workspace, const char *typed) {
    Text filter = {0};
    bool is_guessed = guess_keys(&workspace->session, workspace->pane->class->compares, typed, &filter);
    const char *meant = is_guessed ? session_keep(&workspace->session, text_str(&filter)) : typed;

    vec_free(&filter);
    return meant;
}

/* A last term that finds nothing may just be unfinished, so the view shows the terms before it. */
static void preview(const Filtering *filtering, Workspace *workspace) {
    Prompt *prompt = &workspace->prompt;
    const char *typed = text_str(&prompt->text);
    const char *text = meant_filter(workspace, typed), *last = filter_last_term(text);
    Error ignored;
    assert(text);

    /* Reading an argument's column is too costly to do for every letter of its name. */
    bool costly = starts_with(last, "args.") && !strpbrk(last, "=~<>");
    bool valid = !costly && try_filter(filtering, workspace, slice_of(text), *last != '\0', &ignored);

    if (valid && has_matches(workspace)) {
        uint64_t count = workspace->session.selection.count;
        Label spans = label_format("%.30s span%s", label_count(count).text, plural(count));

        prompt_set_note(prompt, text == typed ? xstrdup(spans.text) : xformat("as %s: %s", text, spans.text));
        return;
    }

    prompt_set_note(prompt, xstrdup(valid ? "no match yet" : ""));
    try_filter(filtering, workspace, slice_between(text, last), false, &ignored);
}

/* A filter that finds nothing as it stands is taken as begun, if it finds something so. */
static void accept(Filtering *filtering, Workspace *workspace) {
    Slice text = slice_of(meant_filter(workspace, text_str(&workspace->prompt.text)));
    Error error;

    if (!try_filter(filtering, workspace, text, false, &error)) {
        prompt_set_note(&workspace->prompt, xstrdup(error.message));
        return;
    }

    if (!has_matches(workspace)) {
        bool finds_by_prefix = try_filter(filtering, workspace, text, true, &error) && has_matches(workspace);
        if (!finds_by_prefix) try_filter(filtering, workspace, text, false, &error);
    }

    const char *filter = workspace->session.narrowing.filter;
    if (filter != filtering->before.filter) {
        workspace_remember(workspace);
        vec_last(&workspace->history).narrowing = filtering->before;
        if (*filter) vec_push(&filtering->history, filter);
    }
    close_prompt(filtering, workspace);
}

static void complete(const Filtering *filtering, Workspace *workspace) {
    Prompt *prompt = &workspace->prompt;
    Text candidates = {0};

    complete_filter(session_run(&workspace->session), &workspace->session.progress, &prompt->text, &candidates);
    prompt->caret = prompt->text.count;
    preview(filtering, workspace);

    if (candidates.count) prompt_set_note(prompt, text_take(&candidates));
    vec_free(&candidates);
}

static void recall(Filtering *filtering, Workspace *workspace, Action direction) {
    action_moves(direction, 0, filtering->history.count + 1, &filtering->history_at);

    bool is_past = filtering->history_at < filtering->history.count;
    prompt_set_text(&workspace->prompt, is_past ? filtering->history.at[filtering->history_at] : "");
    preview(filtering, workspace);
}

void filtering_press(Filtering *filtering, Workspace *workspace, uint32_t key) {
    switch (key) {
    case PRESS_ESCAPE:
        workspace_narrow_or_say(workspace, &filtering->before);
        close_prompt(filtering, workspace);
        break;
    case PRESS_ENTER: accept(filtering, workspace); break;
    case PRESS_TAB: complete(filtering, workspace); break;
    case PRESS_UP: recall(filtering, workspace, DO_UP); break;
    case PRESS_DOWN: recall(filtering, workspace, DO_DOWN); break;
    default:
        if (prompt_edit(&workspace->prompt, key)) preview(filtering, workspace);
    }
}
