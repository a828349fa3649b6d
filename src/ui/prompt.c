/* One line of input. As the filter, it applies at every key. */
#include "state.h"
#include "tracetop/base/utf8.h"

static void set_note(Prompt *prompt, char *note) {
    free(prompt->note);
    prompt->note = note;
}

static void set_text(Prompt *prompt, const char *text) {
    prompt->text.count = 0;
    text_add(&prompt->text, text);
    prompt->caret = prompt->text.count;
}

void prompt_open(App *app, const char *title, const char *text, void (*accept)(App *, const char *)) {
    Prompt *prompt = &app->prompt;
    prompt->title = app_keep(app, title);
    prompt->accept = accept;
    prompt->is_filter = false;
    set_text(prompt, text);
    set_note(prompt, NULL);
}

void prompt_open_filter(App *app) {
    prompt_open(app, "/", app->place.narrowing.filter, NULL);
    app->prompt.is_filter = true;
    app->prompt.before = app->place.narrowing;
    app->prompt.history_at = app->filter_history.count;
    set_note(&app->prompt, xstrdup("a name, or key=value; Tab completes"));
}

static bool try_filter(App *app, Slice text, bool by_prefix, Error *error) {
    Narrowing narrowing = app->prompt.before;
    narrowing.filter = strings_text(&app->strings, intern(&app->strings, slice_trim(text)));
    narrowing.by_prefix = by_prefix;
    return app_narrow(app, &narrowing, error);
}

/* In Compare the run in view is not all that the filter is for. */
static bool has_matches(const App *app) {
    return app->selection.count || (app->place.pane == PANE_COMPARE && app->selection.filtered && app->runs.count > 1);
}

/* A last term that finds nothing may just be unfinished, so the view shows the terms before it. */
static void preview(App *app) {
    Prompt *prompt = &app->prompt;
    const char *text = text_str(&prompt->text), *last = filter_last_term(text);
    Error error;
    /* Reading an argument's column is too costly to do for every letter of its name. */
    bool costly = starts_with(last, "args.") && !strpbrk(last, "=~<>");
    bool valid = !costly && try_filter(app, text_slice(&prompt->text), *last != '\0', &error);
    if (valid && has_matches(app)) {
        set_note(prompt, xformat("%s span%s", label_count(app->selection.count).text, plural(app->selection.count)));
        return;
    }
    set_note(prompt, xstrdup(valid ? "no match yet" : ""));
    try_filter(app, slice_between(text, last), false, &error);
}

static void accept_filter(App *app) {
    Prompt *prompt = &app->prompt;
    Slice text = text_slice(&prompt->text);
    Error error, ignored;
    if (!try_filter(app, text, false, &error)) {
        set_note(prompt, xstrdup(error.message));
        return;
    }
    if (!has_matches(app) && !(try_filter(app, text, true, &ignored) && has_matches(app)))
        try_filter(app, text, false, &ignored);
    if (app->place.narrowing.filter != prompt->before.filter) {
        app_remember_place(app);
        vec_last(&app->history).narrowing = prompt->before;
        if (*app->place.narrowing.filter) vec_push(&app->filter_history, app->place.narrowing.filter);
    }
    prompt->title = NULL;
}

static void erase(Prompt *prompt, size_t from, size_t to) {
    memmove(prompt->text.at + from, prompt->text.at + to, prompt->text.count - to);
    prompt->text.count -= to - from;
    prompt->caret = from;
}

static void insert(Prompt *prompt, uint32_t character) {
    char *tail = xstrdup(text_str(&prompt->text) + prompt->caret);
    prompt->text.count = prompt->caret;
    text_utf8(&prompt->text, character);
    prompt->caret = prompt->text.count;
    text_add(&prompt->text, tail);
    free(tail);
}

/* True if the text may have changed. */
static bool edit(Prompt *prompt, uint32_t key) {
    const char *text = text_str(&prompt->text), *next = text + prompt->caret;
    size_t before = prompt->caret - (prompt->caret > 0), word = before;
    while (before && (text[before] & 0xC0) == 0x80) before--;
    while (word && text[word - 1] != ' ') word--;
    if (*next) utf8_next(&next);
    switch (key) {
    case PRESS_LEFT: prompt->caret = before; return false;
    case PRESS_RIGHT: prompt->caret = (size_t)(next - text); return false;
    case PRESS_HOME:
    case CONTROL('A'): prompt->caret = 0; return false;
    case PRESS_END:
    case CONTROL('E'): prompt->caret = prompt->text.count; return false;
    case PRESS_BACKSPACE: erase(prompt, before, prompt->caret); return true;
    case PRESS_DELETE: erase(prompt, prompt->caret, (size_t)(next - text)); return true;
    case CONTROL('W'): erase(prompt, word, prompt->caret); return true;
    case CONTROL('U'): erase(prompt, 0, prompt->caret); return true;
    default:
        if (key >= ' ' && key < PRESS_UP) insert(prompt, key);
        return key >= ' ' && key < PRESS_UP;
    }
}

void prompt_press(App *app, uint32_t key) {
    Prompt *prompt = &app->prompt;
    Text candidates = {0};
    if (key == PRESS_ESCAPE) {
        if (prompt->is_filter) app_narrow_or_say(app, &prompt->before);
        prompt->title = NULL;
    } else if (key == PRESS_ENTER && prompt->is_filter) {
        accept_filter(app);
    } else if (key == PRESS_ENTER) {
        prompt->title = NULL;
        if (prompt->text.count) prompt->accept(app, app_keep(app, text_str(&prompt->text)));
    } else if (!prompt->is_filter) {
        edit(prompt, key);
    } else if (key == PRESS_TAB) {
        complete_filter(app, &prompt->text, &candidates);
        prompt->caret = prompt->text.count;
        preview(app);
        if (candidates.count) set_note(prompt, text_take(&candidates));
    } else if (key == PRESS_UP || key == PRESS_DOWN) {
        action_moves(key == PRESS_UP ? DO_UP : DO_DOWN, 0, app->filter_history.count + 1, &prompt->history_at);
        set_text(prompt,
                 prompt->history_at < app->filter_history.count ? app->filter_history.at[prompt->history_at] : "");
        preview(app);
    } else if (edit(prompt, key)) {
        preview(app);
    }
    vec_free(&candidates);
}

void prompt_draw(App *app, Grid *grid, Rect line) {
    Prompt *prompt = &app->prompt;
    const char *text = text_str(&prompt->text), *note = prompt->note ? prompt->note : "";
    cut_left(&line, 1 + grid_name(grid, line.x + 1, line.y, line.width * 3 / 4, prompt->title, ACCENT));
    char *head = xstrndup(text, prompt->caret);
    const char *shown = head;
    while (display_width(shown, grid->ascii) > line.width - 2 && *shown) utf8_next(&shown);
    int caret = line.x + grid_text(grid, line.x, line.y, line.width, shown, PLAIN);
    int end = caret + grid_text(grid, caret, line.y, line.x + line.width - caret, text + prompt->caret, PLAIN);
    if (caret < grid->width) grid_cell(grid, caret, line.y)->style = SELECTED;
    free(head);
    if (display_width(note, grid->ascii) + end + 3 <= grid->width) {
        grid_right(grid, 0, line.y, grid->width - 1, note, DIM);
        return;
    }
    int lines = MIN(grid_wrap(grid, (Rect){1, 0, grid->width - 2, 0}, note, DIM), 3);
    grid_fill(grid, (Rect){0, line.y - lines, grid->width, lines}, ' ', PLAIN);
    grid_wrap(grid, (Rect){1, line.y - lines, grid->width - 2, lines}, note, style(INK_ACCENT, 0));
}
