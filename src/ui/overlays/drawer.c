#include "drawer.h"
#include "tracetop/base/utf8.h"

enum { BESIDE_FROM = 150, GLIMPSE_WIDTH = 56, LABEL_LIMIT = 22, NAME_LINES = 4, SCROLL_STEP = 4, INDENT = 2 };

void drawer_forget(Drawer *drawer) {
    details_free(drawer->details);
    drawer->details = NULL;
}

void drawer_scroll(Drawer *drawer, bool down) {
    drawer->top = MAX(drawer->top + (down ? SCROLL_STEP : -SCROLL_STEP), 0);
}

static int label_column_width(const Details *details, const Grid *grid, int width) {
    int widest = 0;

    for (size_t i = 0; i < details->lines.count; i++) {
        const Detail *detail = &details->lines.at[i];
        if (detail->label && detail->value)
            widest = MAX(widest, display_width(detail->label, grid->ascii) + INDENT * detail->depth);
    }
    return MIN(widest, MIN(LABEL_LIMIT, width / 3)) + 2;
}

static void draw_label(const Detail *detail, Grid *grid, Rect rect, int labels) {
    int indent = INDENT * detail->depth;

    if (detail->value) grid_name(grid, rect.x + indent, rect.y, labels - 1 - indent, detail->label, DIM);
    else grid_name(grid, rect.x + indent, rect.y, rect.width, detail->label, ACCENT);
}

/* Paints from line `top` on, and returns the number of lines in all. */
static int draw_lines(const Details *details, Grid *grid, Rect rect, int top) {
    int labels = label_column_width(details, grid, rect.width), line = 0;

    for (size_t i = 0; i < details->lines.count; i++) {
        const Detail *detail = &details->lines.at[i];
        int y = MAX(line - top, 0), indent = detail->label ? labels : 0;
        if (detail->label && line >= top && y < rect.height)
            draw_label(detail, grid, (Rect){rect.x, rect.y + y, rect.width, 1}, labels);

        Text value = {0};
        int longest = i == 0 ? rect.width * NAME_LINES : INT16_MAX; /* the first line is the span's name */
        text_fit_name(&value, detail->value ? detail->value : "", longest, grid->ascii);

        Rect rest = {rect.x + indent, rect.y + y, rect.width - indent, rect.height - y};
        int lines =
            grid_wrap_from(grid, rest, MAX(top - line, 0), text_str(&value), detail->highlighted ? BOLD : PLAIN);
        line += MAX(lines, 1);
        vec_free(&value);
    }
    return line;
}

static void turn_to(Drawer *drawer, Run *run, uint32_t span) {
    if (drawer->details && drawer->span == span && drawer->run == run) return;

    /* After an update of the run, the reader stays at their line. */
    if (drawer->details) drawer->top = 0;

    drawer_forget(drawer);
    drawer->details = details_of_span(run, span, NULL);
    drawer->run = run;
    drawer->span = span;
}

void drawer_draw(Drawer *drawer, Grid *grid, Rect *body, Run *run, uint32_t span, uint64_t calls) {
    drawer->rect = *body;
    if (!drawer->is_open) *body = cut_left(&drawer->rect, body->width - GLIMPSE_WIDTH);
    else if (body->width >= BESIDE_FROM) *body = cut_left(&drawer->rect, body->width * 5 / 8);
    else drawer->rect = cut_bottom(body, body->height / 2 + 1);

    bool is_example = span != NONE && (double)calls > span_calls(run, span);
    Label title = label_format(is_example ? "Details of one call of %.20s" : "Details", label_count(calls).text);
    Rect inside = grid_box(grid, drawer->rect, title.text);
    if (span == NONE) {
        grid_wrap(grid, inside, "No span is under the cursor.", DIM);
        return;
    }

    turn_to(drawer, run, span);
    int length = draw_lines(drawer->details, grid, (Rect){inside.x, inside.y, inside.width, 0}, 0);
    drawer->top = CLAMP(drawer->top, 0, length - inside.height);
    draw_lines(drawer->details, grid, inside, drawer->top);

    if (length > inside.height) {
        Label place = label_format(" ( ) scroll, %d/%d ", drawer->top + inside.height, length);
        if (!drawer->is_open) place = label_format(" i shows all ");
        grid_right(grid, inside.x, inside.y + inside.height, inside.width, place.text, DIM);
    }
}
