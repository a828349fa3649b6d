/* The details of the selected span, beside or below any pane. */
#include "state.h"
#include "tracetop/base/utf8.h"

enum { BESIDE_FROM = 150, LABEL_LIMIT = 22, NAME_LINES = 4 };

/* Paints from line `top` on, and returns the number of lines in all. */
static int draw_lines(const Details *details, Grid *grid, Rect rect, int top) {
    int labels = 0, line = 0;
    for (size_t i = 0; i < details->lines.count; i++)
        if (details->lines.at[i].label && details->lines.at[i].value)
            labels =
                MAX(labels, display_width(details->lines.at[i].label, grid->ascii) + 2 * details->lines.at[i].depth);
    labels = MIN(labels, MIN(LABEL_LIMIT, rect.width / 3)) + 2;
    for (size_t i = 0; i < details->lines.count; i++) {
        const Detail *detail = &details->lines.at[i];
        int y = MAX(line - top, 0), indent = detail->label ? labels : 0;
        if (detail->label && line >= top && y < rect.height)
            grid_name(grid, rect.x + 2 * detail->depth, rect.y + y,
                      detail->value ? labels - 1 - 2 * detail->depth : rect.width, detail->label,
                      detail->value ? DIM : ACCENT);
        Text value = {0};
        text_fit_name(&value, detail->value ? detail->value : "", i ? INT16_MAX : rect.width * NAME_LINES, grid->ascii);
        line += MAX(grid_wrap_from(grid, (Rect){rect.x + indent, rect.y + y, rect.width - indent, rect.height - y},
                                   MAX(top - line, 0), text_str(&value), detail->highlighted ? BOLD : PLAIN),
                    1);
        vec_free(&value);
    }
    return line;
}

void drawer_draw(App *app, Grid *grid, Rect *body) {
    uint32_t span = app_pane(app)->span(app);
    Run *run = app->place.pane == PANE_COMPARE ? app->runs.at[compare_narrowing(app, app->focused_side).run]->run
                                               : app_run(app);
    app->drawer = *body;
    if (body->width >= BESIDE_FROM) *body = cut_left(&app->drawer, body->width * 5 / 8);
    else app->drawer = cut_bottom(body, body->height / 2 + 1);
    Rect inside = grid_box(grid, app->drawer, "Details");
    if (span == NONE) {
        grid_wrap(grid, inside, "No span is under the cursor.", DIM);
        return;
    }
    if (!app->details || app->details_span != span || app->details_run != run) {
        details_free(app->details);
        app->details = details_of_span(app->details_run = run, app->details_span = span, NULL);
        app->details_top = 0;
    }
    int length = draw_lines(app->details, grid, (Rect){inside.x, inside.y, inside.width, 0}, 0);
    app->details_top = CLAMP(app->details_top, 0, length - inside.height);
    draw_lines(app->details, grid, inside, app->details_top);
    if (length > inside.height)
        grid_right(grid, inside.x, inside.y + inside.height, inside.width,
                   label_format(" ( ) scroll, %d/%d ", app->details_top + inside.height, length).text, DIM);
}
