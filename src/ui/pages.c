/* Pages to read, over the pane: help and the list of repairs. */
#include "state.h"

void page_open(App *app, const char *title, void (*draw)(App *, Grid *, Rect)) {
    app->page = (Page){.title = app_keep(app, title), .draw = draw};
}

void page_press(App *app, Press press) {
    Action action = action_in_list(press.key);
    size_t top = (size_t)app->page.top;
    if (action_moves(action == DO_FOLD ? DO_PAGE_DOWN : action, app->body.height, (size_t)app->page.length + 1, &top))
        app->page.top = (int)top;
    else app->page.title = NULL;
}

void page_draw(App *app, Grid *grid, Rect body) {
    Rect inside = grid_box(grid, body, app->page.title);
    app->page.draw(app, grid, (Rect){inside.x, inside.y, inside.width, 0}); /* for its length */
    app->page.top = CLAMP(app->page.top, 0, app->page.length - inside.height);
    app->page.draw(app, grid, inside);
    if (app->page.length > app->page.top + inside.height)
        grid_right(grid, inside.x, inside.y + inside.height, inside.width, " more below ", DIM);
}

/* Paints a paragraph at `line` of the page, and returns the line after it. */
static int add_paragraph(const App *app, Grid *grid, Rect rect, int line, const char *text, Style look) {
    int y = MAX(line - app->page.top, 0);
    return line + grid_wrap_from(grid, (Rect){rect.x, rect.y + y, rect.width, rect.height - y},
                                 MAX(app->page.top - line, 0), text, look);
}

void draw_help(App *app, Grid *grid, Rect rect) {
    enum { COLUMN = 38, KEYS = 11 };
    int entries = 0, columns = MAX(rect.width / COLUMN, 1), at = 0;
    for (const Binding *binding = BINDINGS; binding->action; binding++) entries += 1 + (binding->section != NULL);
    int height = (entries + columns - 1) / columns;
    for (const Binding *binding = BINDINGS; binding->action; binding++) {
        for (int heading = binding->section != NULL; heading >= 0; heading--, at++) {
            int x = rect.x + at / height * (rect.width / columns), y = at % height - app->page.top;
            if (y < 0 || y >= rect.height) continue;
            grid_text(grid, x, rect.y + y, KEYS, heading ? binding->section : binding_keys(binding).text,
                      heading ? BOLD : ACCENT);
            if (!heading) grid_text(grid, x + KEYS, rect.y + y, COLUMN - KEYS - 1, binding->help, PLAIN);
        }
    }
    Text keys = {0};
    text_add(&keys, "Its keys here:");
    run_list_keys(app_run(app), &keys);
    int line = add_paragraph(
        app, grid, rect, height + 1,
        "Filter: gemm  target=gpu  module!=io.c  name~^aten::.*mm$  dur>10us  under=forward  !wait  (a or b) and c",
        PLAIN);
    line = add_paragraph(app, grid, rect, line, text_str(&keys), PLAIN);
    app->page.length =
        add_paragraph(app, grid, rect, line + 1,
                      "The mouse selects, sorts, scrolls and zooms; Shift-drag selects text. Copying uses OSC 52, "
                      "which tmux passes on only with set-clipboard on; x saves to a file instead.",
                      DIM);
    vec_free(&keys);
}

void draw_repairs(App *app, Grid *grid, Rect rect) {
    const Warnings *warnings = &app_run(app)->warnings;
    int line =
        warnings->list.count ? 0 : add_paragraph(app, grid, rect, 0, "Nothing had to be repaired or skipped.", PLAIN);
    for (size_t i = 0; i < warnings->list.count; i++) {
        const Warning *warning = &warnings->list.at[i];
        Label heading = label_format("%.20s: %.20s", warning_word(warning->kind), label_count(warning->count).text);
        line = add_paragraph(app, grid, rect, line, heading.text,
                             warning_is_repair(warning->kind) ? style(INK_ALERT, LOOK_BOLD) : BOLD);
        for (size_t c = 0; c < warning->causes.count; c++) {
            Text text = {0};
            cause_describe(&warning->causes.at[c], &text);
            line = add_paragraph(app, grid, (Rect){rect.x + 2, rect.y, rect.width - 2, rect.height}, line,
                                 text_str(&text), PLAIN);
            vec_free(&text);
        }
    }
    app->page.length = line;
}
