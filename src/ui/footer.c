#include "footer.h"
#include "dialogs/choices.h"

enum { LAST_HINTS = 15, HINT_GAP = 2, MESSAGE_LINES = 3 };

typedef struct {
    Grid *grid;
    int x, y, end;
} Hints;

/* Only if it fits. */
static void add_hint(Hints *hints, const char *keys, const char *word) {
    if (hints->x + (int)(strlen(keys) + strlen(word)) + 1 > hints->end) return;

    hints->x += grid_text(hints->grid, hints->x, hints->y, hints->end, keys, ACCENT) + 1;
    hints->x += grid_text(hints->grid, hints->x, hints->y, hints->end, word, DIM) + HINT_GAP;
}

/* One hint serves it and its opposite, which is bound just before it. */
static bool is_paired(Action action) {
    return action == DO_ZOOM_OUT || action == DO_PAN_RIGHT || action == DO_NEXT_STEP || action == DO_SORT_RIGHT ||
           action == DO_NEXT_SPAN || action == DO_NEXT_RUN;
}

/* NULL where the action is of no use. */
static const char *hint_word(Pane *pane, Action action) {
    if (action == DO_PICK_TARGET || action == DO_PICK_MODULE || action == DO_PICK_ELEMENT)
        return picked_key(session_run(pane->session), action);

    if (action == DO_GROUP && !(pane_view(pane)->takes & TAKES_GROUP)) return NULL;
    return binding_of(action)->hint;
}

static void add_pane_hints(Hints *hints, Pane *pane) {
    for (const Action *action = pane->class->hints(pane); *action != DO_NOTHING; action++) {
        const Binding *binding = binding_of(*action);
        const char *word = hint_word(pane, *action);

        Label keys = key_label(binding->keys[0]);
        if (is_paired(*action)) keys = label_format("%c %c", (char)binding[-1].keys[0], (char)binding->keys[0]);
        if (word) add_hint(hints, keys.text, word);
    }
}

static void draw_hints(Workspace *workspace, Grid *grid, Rect line) {
    Hints hints = {grid, 1, line.y, line.width};

    if (picker_is_open(&workspace->picker)) {
        add_hint(&hints, "Enter", "choose");
        add_hint(&hints, "/", "search");
        add_hint(&hints, "Esc", "close");
        return;
    }
    if (page_is_open(&workspace->page)) {
        add_hint(&hints, "Down Up", "scroll");
        add_hint(&hints, "Esc", "close");
        return;
    }

    hints.end -= LAST_HINTS + HINT_GAP;
    if (workspace->history.count || workspace->drawer.is_open) add_hint(&hints, "Esc", "back");
    if (pane_applies(workspace->pane)) add_pane_hints(&hints, workspace->pane);

    hints = (Hints){grid, line.width - LAST_HINTS, line.y, line.width};
    add_hint(&hints, "?", "help");
    add_hint(&hints, "q", "quit");
}

/* A long one grows upwards, over the pane. */
static void draw_message(const char *message, Grid *grid, Rect line) {
    int lines = MIN(grid_wrap(grid, (Rect){1, 0, line.width - 2, 0}, message, PLAIN), MESSAGE_LINES);
    int top = line.y + 1 - lines;

    grid_fill(grid, (Rect){0, top, line.width, lines}, ' ', PLAIN);
    grid_wrap(grid, (Rect){1, top, line.width - 2, lines}, message, style(INK_ALERT, 0));
}

void footer_draw(Workspace *workspace, Grid *grid, Rect line) {
    if (prompt_is_open(&workspace->prompt)) prompt_draw(&workspace->prompt, grid, line);
    else if (workspace->session.message) draw_message(workspace->session.message, grid, line);
    else draw_hints(workspace, grid, line);
}
