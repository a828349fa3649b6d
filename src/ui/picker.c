/* A list to choose from, over the pane. */
#include "state.h"
#include "tracetop/base/utf8.h"

void picker_open(App *app, const char *title, void (*choose)(App *, const Choice *)) {
    Picker *picker = &app->picker;
    picker->title = app_keep(app, title);
    picker->choose = choose;
    picker->choices.count = picker->search.count = picker->cursor = picker->top = 0;
    picker->searching = picker->has_checks = false;
}

void picker_add(App *app, const char *label, const char *value, const char *payload, double fraction, bool checked) {
    vec_push(&app->picker.choices,
             (Choice){app_keep(app, label), app_keep(app, value), app_keep(app, payload), fraction, checked});
}

static IndexList found_choices(Picker *picker) {
    IndexList found = {0};
    for (uint32_t i = 0; i < picker->choices.count; i++)
        if (strcasestr(picker->choices.at[i].label, text_str(&picker->search))) vec_push(&found, i);
    picker->cursor = MIN(picker->cursor, MAX(found.count, 1) - 1);
    return found;
}

void picker_press(App *app, Press press) {
    Picker *picker = &app->picker;
    Action action = action_in_list(press.key);
    IndexList found = found_choices(picker);
    if (press.key == PRESS_CLICK) {
        action = rect_holds(picker->body, press.x, press.y) ? DO_ENTER : DO_BACK;
        picker->cursor = picker->top + (size_t)MAX(press.y - picker->body.y, 0);
    }
    if (picker->searching && press.key >= ' ' && press.key < PRESS_UP) {
        if (press.key != PRESS_BACKSPACE) text_utf8(&picker->search, press.key);
        else if (picker->search.count) picker->search.count--;
    } else if ((action == DO_ENTER || action == DO_FOLD) && picker->cursor < found.count) {
        Choice *choice = &picker->choices.at[found.at[picker->cursor]];
        choice->checked = !choice->checked;
        if (action == DO_ENTER || !picker->has_checks) picker->title = NULL;
        picker->choose(app, choice);
    } else if (action == DO_BACK || action == DO_QUIT) {
        picker->title = NULL;
    } else {
        picker->searching |= action == DO_FILTER;
        action_moves(action, picker->body.height, found.count, &picker->cursor);
    }
    vec_free(&found);
}

void picker_draw(App *app, Grid *grid, Rect body) {
    enum { BAR = 12, LABEL_LIMIT = 70 };
    Picker *picker = &app->picker;
    IndexList found = found_choices(picker);
    int labels = 0, values = 0, checks = picker->has_checks ? 4 : 0, bar = picker->has_checks ? 0 : BAR;
    for (size_t i = 0; i < picker->choices.count; i++) {
        labels = CLAMP(display_width(picker->choices.at[i].label, grid->ascii), labels, LABEL_LIMIT);
        values = MAX(values, display_width(picker->choices.at[i].value, grid->ascii));
    }
    char *title = xformat("%s%s%s", picker->title, picker->searching ? "  /" : "", text_str(&picker->search));
    int width = MIN(MAX(checks + labels + values + bar + 9, (int)strlen(title) + 6), body.width),
        height = MIN((int)MIN(picker->choices.count, 1000) + 2, body.height);
    Rect inside = picker->body = grid_box(
        grid, (Rect){body.x + (body.width - width) / 2, body.y + (body.height - height) / 3, width, height}, title);
    free(title);
    picker->top = scrolled_to(picker->top, picker->cursor, found.count, inside.height);
    for (int line = 0; line < inside.height && picker->top + (size_t)line < found.count; line++) {
        const Choice *choice = &picker->choices.at[found.at[picker->top + (size_t)line]];
        bool current = picker->top + (size_t)line == picker->cursor;
        Style look = current ? SELECTED : PLAIN;
        int y = inside.y + line, text_width = inside.width - bar;
        grid_fill(grid, (Rect){inside.x - 1, y, text_width + 1, 1}, ' ', look);
        grid_put(grid, inside.x - 1, y, current ? '>' : ' ', look);
        if (checks) grid_text(grid, inside.x, y, checks, choice->checked ? "[x]" : "[ ]", look);
        grid_name(grid, inside.x + checks, y, text_width - checks - values - 2, choice->label, look);
        grid_right(grid, inside.x, y, text_width - 1, choice->value, look);
        grid_bar(grid, inside.x + text_width + 1, y, bar - 1, choice->fraction, style(INK_BAR, 0));
    }
    vec_free(&found);
}
