#include "../state.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"

static bool can_select(const App *app, size_t line) { return app->overview->lines.at[line].kind != LINE_HEADING; }

static void settle_cursor(App *app, bool forward) {
    size_t count = app->overview->lines.count, *cursor = &app->overview_cursor;
    *cursor = MIN(*cursor, MAX(count, 1) - 1);
    while (!forward && *cursor && !can_select(app, *cursor)) --*cursor;
    while (*cursor + 1 < count && !can_select(app, *cursor)) ++*cursor;
}

static bool prepare(App *app, Error *error) {
    Query query = app_query(app);
    if (!app->overview && (app->overview = overview_compute(&query, error)) == NULL) return false;
    settle_cursor(app, true);
    return true;
}

static Rect text_area(Rect rect, int y, int height) { return (Rect){rect.x + 3, y, rect.width - 4, height}; }

static void draw_line(const Finding *line, Grid *grid, Rect rect, int skip, bool current) {
    enum { FIGURES = 19, STRIP_LABEL = 8 };
    Rect area = text_area(rect, rect.y, rect.height);
    int names = CLAMP(rect.width * 3 / 5, 16, 72);
    if (current) grid_put(grid, rect.x, rect.y, '>', ACCENT);
    if (line->kind == LINE_HEADING) {
        grid_text(grid, rect.x + 1, rect.y + rect.height - 1, rect.width - 1, line->text, ACCENT);
    } else if (line->kind == LINE_BAR) {
        Style look = current ? SELECTED : PLAIN;
        grid_fill(grid, (Rect){area.x, area.y, names + FIGURES - 4, 1}, ' ', look);
        grid_name(grid, area.x, area.y, names - 4, line->text, look);
        grid_right(grid, area.x + names - 4, area.y, 11, line->value.text, look);
        grid_right(grid, area.x + names + 7, area.y, 7, line->share.text, look);
        grid_bar(grid, area.x + names + FIGURES - 3, area.y, area.width - names - FIGURES + 3, line->fraction,
                 style(INK_BAR, 0));
    } else if (line->kind == LINE_STRIP) {
        Text strip = {0};
        activity_strip(line->buckets, area.width - STRIP_LABEL, grid->ascii, &strip);
        grid_text(grid, area.x, area.y, STRIP_LABEL, line->text, current ? SELECTED : PLAIN);
        grid_text(grid, area.x + STRIP_LABEL, area.y, area.width - STRIP_LABEL, text_str(&strip), style(INK_BAR, 0));
        vec_free(&strip);
    } else {
        if (line->kind == LINE_ALERT && !skip) grid_put(grid, rect.x + 1, rect.y, '!', style(INK_ALERT, LOOK_BOLD));
        grid_wrap_from(grid, area, skip, line->text,
                       current                    ? SELECTED
                       : line->kind == LINE_ALERT ? style(INK_ALERT, 0)
                                                  : PLAIN);
    }
}

static void draw(App *app, Grid *grid, Rect rect) {
    enum { ROOMY = 30 };
    const Findings *overview = app->overview;
    IndexList *lines = &app->overview_lines;
    size_t cursor_from = 0, cursor_to = 0;
    lines->count = 0;
    for (uint32_t i = 0; i < overview->lines.count; i++) {
        const Finding *line = &overview->lines.at[i];
        int height = line->kind == LINE_HEADING ? 1 + (rect.height >= ROOMY)
                     : line->kind >= LINE_BAR   ? 1
                                                : grid_wrap(grid, text_area(rect, 0, 0), line->text, PLAIN);
        if (i == app->overview_cursor) cursor_from = i == 1 ? 0 : lines->count;
        while (height-- > 0) vec_push(lines, i);
        if (i == app->overview_cursor) cursor_to = MAX(lines->count, 1) - 1;
    }
    app->overview_top = MIN(scrolled_to(app->overview_top, cursor_to, lines->count, rect.height), cursor_from);
    for (size_t at = app->overview_top, next = at; at < lines->count && at - app->overview_top < (size_t)rect.height;
         at = next) {
        size_t first = at;
        while (first && lines->at[first - 1] == lines->at[at]) first--;
        while (next < lines->count && lines->at[next] == lines->at[at]) next++;
        int y = (int)(at - app->overview_top), height = MIN((int)(next - at), rect.height - y);
        draw_line(&overview->lines.at[lines->at[at]], grid, (Rect){rect.x, rect.y + y, rect.width, height},
                  (int)(at - first), lines->at[at] == app->overview_cursor);
    }
    if (lines->count > app->overview_top + (size_t)rect.height)
        grid_put(grid, rect.x + rect.width - 1, rect.y + rect.height - 1, glyph(grid, 0x2193, 'v'), ACCENT);
}

static Link current_link(const App *app) {
    return app->overview_cursor < app->overview->lines.count ? app->overview->lines.at[app->overview_cursor].link
                                                             : NO_LINK;
}

static bool act(App *app, Action action) {
    size_t before = app->overview_cursor;
    if (action == DO_ENTER) {
        if (current_link(app).pane == PANE_NONE) page_open(app, "Repairs and notes", draw_repairs);
        else app_follow(app, current_link(app));
        return true;
    }
    if (!action_moves(action, app->body.height, app->overview->lines.count, &app->overview_cursor)) return false;
    settle_cursor(app, app->overview_cursor > before);
    return app_table(app)->moved = true;
}

static bool click(App *app, int x, int y) {
    size_t at = app->overview_top + (size_t)(y - app->body.y), before = app->overview_cursor;
    (void)x;
    if (at >= app->overview_lines.count || app->overview_lines.at[at] >= app->overview->lines.count ||
        !can_select(app, app->overview_lines.at[at]))
        return false;
    return (app->overview_cursor = app->overview_lines.at[at]) == before;
}

static uint32_t span(App *app) { return current_link(app).span; }

static const Action *hints(const App *app) {
    static const Action actions[] = {DO_NEXT_RUN,    DO_ENTER,       DO_NEXT_PANE,    DO_FILTER,
                                     DO_PICK_TARGET, DO_PICK_MODULE, DO_PICK_ELEMENT, DO_DETAILS,
                                     DO_OPEN,        DO_RELOAD,      DO_NOTHING};
    return actions + (app->runs.count < 2);
}

const Pane OVERVIEW_PANE = {
    .title = "Overview", .prepare = prepare, .draw = draw, .act = act, .click = click, .span = span, .hints = hints};
