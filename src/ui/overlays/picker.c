#include "picker.h"
#include "tracetop/base/utf8.h"

enum { BAR_WIDTH = 12, CHECK_WIDTH = 4, LABEL_LIMIT = 70, MARGINS = 9, TITLE_MARGINS = 6, TALLEST = 1000 };

void picker_open(Picker *picker, const char *title, Choose *choose, void *context) {
    picker->title = strings_keep(&picker->strings, title);
    picker->choose = choose;
    picker->context = context;

    picker->choices.count = 0;
    picker->has_checks = false;
    picker->cursor = 0;
    picker->top = 0;
    picker->searching = false;
    picker->search.count = 0;
}

void picker_add(Picker *picker, Choice choice) {
    choice.label = strings_keep(&picker->strings, choice.label);
    choice.value = strings_keep(&picker->strings, choice.value ? choice.value : "");
    choice.payload = strings_keep(&picker->strings, choice.payload);
    vec_push(&picker->choices, choice);
}

void picker_free(Picker *picker) {
    vec_free(&picker->choices);
    vec_free(&picker->search);
    strings_free(&picker->strings);
}

/* Those that the search leaves; the cursor is kept among them. */
static IndexList found_choices(Picker *picker) {
    IndexList found = {0};

    for (uint32_t i = 0; i < picker->choices.count; i++)
        if (strcasestr(picker->choices.at[i].label, text_str(&picker->search))) vec_push(&found, i);

    picker->cursor = MIN(picker->cursor, MAX(found.count, 1) - 1);
    return found;
}

static void edit_search(Picker *picker, uint32_t key) {
    if (key != PRESS_BACKSPACE) text_utf8(&picker->search, key);
    else if (picker->search.count) picker->search.count--;
}

static void choose(Picker *picker, Choice *choice, bool closes) {
    choice->checked = !choice->checked;
    if (closes || !picker->has_checks) picker_close(picker);
    picker->choose(picker->context, choice->payload);
}

void picker_press(Picker *picker, Press press) {
    Action action = action_in_list(press.key);
    IndexList found = found_choices(picker);

    if (press.key == PRESS_CLICK) {
        action = rect_holds(picker->body, press.x, press.y) ? DO_ENTER : DO_BACK;
        picker->cursor = picker->top + (size_t)MAX(press.y - picker->body.y, 0);
    }

    if (picker->searching && press.key >= ' ' && press.key < PRESS_UP) edit_search(picker, press.key);
    else if ((action == DO_ENTER || action == DO_FOLD) && picker->cursor < found.count)
        choose(picker, &picker->choices.at[found.at[picker->cursor]], action == DO_ENTER);
    else if (action == DO_BACK || action == DO_QUIT) picker_close(picker);
    else if (action == DO_FILTER) picker->searching = true;
    else action_moves(action, picker->body.height, found.count, &picker->cursor);

    vec_free(&found);
}

typedef struct {
    int check, label, value, bar;
} Widths;

static Widths measure(const Picker *picker, bool ascii) {
    Widths widths = picker->has_checks ? (Widths){.check = CHECK_WIDTH} : (Widths){.bar = BAR_WIDTH};

    for (size_t i = 0; i < picker->choices.count; i++) {
        const Choice *choice = &picker->choices.at[i];
        widths.label = CLAMP(display_width(choice->label, ascii), widths.label, LABEL_LIMIT);
        widths.value = MAX(widths.value, display_width(choice->value, ascii));
    }
    return widths;
}

/* Returns its inside. */
static Rect draw_box(Picker *picker, Grid *grid, Rect body, Widths widths) {
    char *title = xformat("%s%s%s", picker->title, picker->searching ? "  /" : "", text_str(&picker->search));
    int wanted =
        MAX(widths.check + widths.label + widths.value + widths.bar + MARGINS, (int)strlen(title) + TITLE_MARGINS);
    int width = MIN(wanted, body.width), height = MIN((int)MIN(picker->choices.count, TALLEST) + 2, body.height);

    Rect box = {body.x + (body.width - width) / 2, body.y + (body.height - height) / 3, width, height};
    Rect inside = grid_box(grid, box, title);
    free(title);
    return inside;
}

static void draw_choice(const Choice *choice, Grid *grid, Rect line, Widths widths, bool current) {
    Style look = current ? SELECTED : PLAIN;
    int text_width = line.width - widths.bar;

    grid_fill(grid, (Rect){line.x - 1, line.y, text_width + 1, 1}, ' ', look);
    grid_put(grid, line.x - 1, line.y, current ? '>' : ' ', look);
    if (widths.check) grid_text(grid, line.x, line.y, widths.check, choice->checked ? "[x]" : "[ ]", look);

    grid_name(grid, line.x + widths.check, line.y, text_width - widths.check - widths.value - 2, choice->label, look);
    grid_right(grid, line.x, line.y, text_width - 1, choice->value, look);
    grid_bar(grid, line.x + text_width + 1, line.y, widths.bar - 1, choice->fraction, style(INK_BAR, 0));
}

void picker_draw(Picker *picker, Grid *grid, Rect body) {
    IndexList found = found_choices(picker);
    Widths widths = measure(picker, grid->ascii);

    picker->body = draw_box(picker, grid, body, widths);
    picker->top = scrolled_to(picker->top, picker->cursor, found.count, picker->body.height);

    Rect rest = picker->body;
    for (size_t at = picker->top; at < found.count && rest.height > 0; at++)
        draw_choice(&picker->choices.at[found.at[at]], grid, cut_top(&rest, 1), widths, at == picker->cursor);
    vec_free(&found);
}
