/* A table as lines of text: notes, headings, rows and the status of the selected one. */
#include "table_parts.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"

#include <assert.h>

/* How to indent a deep tree so that names keep some room: the levels that all visible rows share are cut. */
typedef struct {
    uint32_t base;
    int step;
    int gutter; /* for the levels' numbers, where there are more levels than indents */
} Indent;

/* One past the last row on the screen. */
static size_t end_of_page(const TableView *view) {
    return MIN(view->shown.count, view->top + (size_t)view->body.height);
}

static int end_of_columns(const TableView *view) {
    const PlacedColumn *last = &vec_last(&view->placed);
    return last->x + last->width;
}

static Indent choose_indent(const TableView *view, int width) {
    enum { KEPT_FOR_NAME = 22, LEAST_ROOM = 8, GUTTER = 3 };
    const Indent in_full = {.base = 0, .step = LEVEL_INDENT};
    if (!view->table->parent) return in_full;

    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for (size_t row = view->top; row < end_of_page(view); row++) {
        uint32_t depth = view->depth[view->shown.at[row]];
        least = MIN(least, depth);
        most = MAX(most, depth);
    }

    uint32_t room = (uint32_t)MAX(width - KEPT_FOR_NAME, LEAST_ROOM);
    if (most * LEVEL_INDENT <= room) return in_full;

    if (most - least > room) return (Indent){.base = most - (room - GUTTER), .step = 1, .gutter = GUTTER};

    bool full_steps_fit = (most - least) * LEVEL_INDENT <= room;
    return (Indent){.base = least, .step = full_steps_fit ? LEVEL_INDENT : 1};
}

/* Where a row's text starts in a column: in a tree, after its indent and the mark of its fold. */
static int text_start(const TableView *view, const PlacedColumn *placed, uint32_t item, Indent indent) {
    if (!is_indented(view->table, placed->column)) return placed->x;

    uint32_t levels = view->depth[item] - MIN(view->depth[item], indent.base);
    return placed->x + indent.gutter + (int)levels * indent.step + FOLD_MARK_WIDTH;
}

/* By the sign as it is written. */
static Style delta_style(const char *shown) {
    if (strchr(shown, '+')) return style(INK_WORSE, 0);
    if (strchr(shown, '-')) return style(INK_BETTER, 0);
    return PLAIN;
}

static Style row_style(Table *table, uint32_t item, bool selected) {
    if (selected) return SELECTED;
    return table_describe(table, item).dim ? DIM : PLAIN;
}

/* The rows on the screen. */
typedef struct {
    const uint32_t *items;
    Style *looks;
    size_t count;
    Indent indent;
} RowPage;

static void draw_figures(const TableView *view, const PlacedColumn *placed, const RowPage *page, Grid *grid) {
    Text text = {0};

    for (size_t line = 0; line < page->count; line++) {
        const char *shown = table_cell_text(view->table, page->items[line], placed->column, &text);
        Style look = page->looks[line];

        if (placed->column->type == TYPE_DELTA && !look.look) look = delta_style(shown);
        grid_right(grid, placed->x, view->body.y + (int)line, placed->width, shown, look);
    }
    vec_free(&text);
}

/* They are shortened together, so that no two read the same by accident. */
static void draw_words(const TableView *view, const PlacedColumn *placed, const RowPage *page, Grid *grid) {
    ListedName *names = xcalloc(page->count, sizeof *names);
    Text *texts = xcalloc(page->count, sizeof *texts);
    int end = placed->x + placed->width;

    for (size_t line = 0; line < page->count; line++) {
        uint32_t item = page->items[line];
        names[line].raw = table_cell_text(view->table, item, placed->column, &texts[line]);
        names[line].width = MAX(end - text_start(view, placed, item, page->indent), 0);
    }
    fit_names_apart(names, page->count, grid->ascii);

    for (size_t line = 0; line < page->count; line++) {
        uint32_t item = page->items[line];
        int x = text_start(view, placed, item, page->indent);
        int y = view->body.y + (int)line;

        bool in_tree = is_indented(view->table, placed->column);
        if (in_tree && page->indent.gutter)
            grid_text(grid, placed->x, y, page->indent.gutter, label_count(view->depth[item] + 1).text,
                      style(INK_PLAIN, page->looks[line].look | LOOK_DIM));
        if (in_tree && view->children[item])
            grid_put(grid, x - FOLD_MARK_WIDTH, y, fold_glyph(grid, bits_has(&view->open, item)), page->looks[line]);
        grid_text(grid, x, y, names[line].width, text_str(&names[line].shown), page->looks[line]);

        vec_free(&names[line].shown);
        vec_free(&texts[line]);
    }
    free(names);
    free(texts);
}

static void draw_cursor(const TableView *view, Grid *grid, int y) {
    int left = view->body.x;

    grid_fill(grid, (Rect){left, y, end_of_columns(view) + 1 - left, 1}, ' ', SELECTED);
    grid_put(grid, left, y, '>', SELECTED);
}

/* The headings are a stack's legend. */
static Style heading_style(const Table *table, const TableColumn *column, bool sorted) {
    Style look = sorted ? ACCENT : BOLD;
    for (size_t part = 0; part < MAX_STACK; part++)
        if (same_text(table->look.stack[part], column->id)) look = style(stack_ink(part), look.look);
    return look;
}

static void draw_heading(const Table *table, const PlacedColumn *placed, Grid *grid, int y) {
    const TableColumn *column = placed->column;
    bool sorted = same_text(column->id, table->sorted_by);
    Style look = heading_style(table, column, sorted);

    int used = placed->width;
    if (is_left_aligned(column)) used = grid_text(grid, placed->x, y, placed->width, column->title, look);
    else grid_right(grid, placed->x, y, placed->width, column->title, look);
    if (!sorted) return;

    uint32_t arrow = table->ascending ? glyph(grid, GLYPH_POINT_UP, '^') : glyph(grid, GLYPH_POINT_DOWN, 'v');
    grid_put(grid, placed->x + used, y, arrow, ACCENT);
}

static void draw_headings(const TableView *view, Grid *grid, Rect line) {
    for (size_t i = 0; i < view->placed.count; i++) draw_heading(view->table, &view->placed.at[i], grid, line.y);

    int corner = line.x + line.width - 1;
    bool can_scroll = view->more_columns && !view->table->parent;
    if (can_scroll && end_of_columns(view) < corner)
        grid_put(grid, corner, line.y, glyph(grid, GLYPH_RIGHT_ARROW, '>'), DIM);
}

static const char *why_empty(const Table *table) {
    if (!selection_is_whole(table->selection) && !table->selection->count)
        return "Nothing matches. Backspace widens the view.";
    return table->look.empty ? table->look.empty : "There is nothing to list.";
}

static void draw_page(const TableView *view, Grid *grid, int bar_width, bool focused) {
    enum { SHORTEST_BAR = 3 };
    if (view->body.height <= 0) return;

    int bar_x = end_of_columns(view) + COLUMN_GAP;
    RowPage page = {.items = view->shown.at + view->top, .count = end_of_page(view) - view->top};
    page.indent = choose_indent(view, view->placed.at[0].width);
    page.looks = xcalloc(page.count, sizeof *page.looks);

    for (size_t line = 0; line < page.count; line++) {
        uint32_t item = page.items[line];
        int y = view->body.y + (int)line;
        bool selected = focused && view->top + line == view->cursor;

        page.looks[line] = row_style(view->table, item, selected);
        if (selected) draw_cursor(view, grid, y);
        if (bar_width >= SHORTEST_BAR) table_view_draw_bar(view, item, grid, (Rect){bar_x, y, bar_width, 1});
    }

    for (size_t i = 0; i < view->placed.count; i++) {
        const PlacedColumn *placed = &view->placed.at[i];
        if (is_left_aligned(placed->column)) draw_words(view, placed, &page, grid);
        else draw_figures(view, placed, &page, grid);
    }
    free(page.looks);
}

void table_view_draw_rows(TableView *view, Grid *grid, Rect rect, bool focused) {
    enum { MARGIN = 2 };
    assert(view->table);

    Rect headings = cut_top(&rect, 1);
    view->body = rect;
    view->top = scrolled_to(view->top, view->cursor, view->shown.count, rect.height);

    if (!view->shown.count) {
        Rect inside = {rect.x + MARGIN, rect.y, rect.width - 2 * MARGIN, rect.height};
        grid_wrap(grid, inside, why_empty(view->table), DIM);
        return;
    }

    bool has_bar = table_view_choose_bar(view);
    int bar_width = table_view_place_columns(view, grid, rect, has_bar);
    if (!view->placed.count || !headings.height) return;

    draw_headings(view, grid, headings);
    draw_page(view, grid, bar_width, focused);

    if (bar_width > 0)
        table_view_explain_bar(view, grid, (Rect){end_of_columns(view) + COLUMN_GAP, headings.y, bar_width - 1, 1});
}

/* The selected row's place and full name, and its histogram or the stack's legend. */
static void draw_status(const TableView *view, uint32_t item, Grid *grid, Rect line) {
    enum { HISTOGRAM_WIDTH = HISTOGRAM_BINS + 18, SHORTEST_NAME = 12 };
    Table *table = view->table;
    RowInfo info = table_describe(table, item);

    Label place = label_format("%.20s/%.20s", label_count(view->cursor + 1).text, label_count(view->shown.count).text);
    int place_width = grid_right(grid, line.x, line.y, line.width - 1, place.text, DIM);
    line.width -= COLUMN_GAP + place_width + 1;

    if (info.has_histogram && line.width > HISTOGRAM_WIDTH) {
        int used = histogram_draw(&info.histogram, grid, (Rect){line.x + 1, line.y, HISTOGRAM_WIDTH, 1});
        cut_left(&line, used + COLUMN_GAP);
    }
    stack_draw_legend(table, item, grid, &line);

    const TableColumn *first = view->placed.count ? view->placed.at[0].column : NULL;
    if (first && first->type == TYPE_NAME && line.width > SHORTEST_NAME)
        grid_name(grid, line.x + 1, line.y, line.width - 1, table_cell(table, item, first).text, DIM);
}

static Style note_style(const Table *table, size_t note) {
    if (!table->look.notes_matter) return DIM;
    return note == 0 ? BOLD : PLAIN;
}

void table_view_draw_notes(const TableView *view, Grid *grid, Rect *rect) {
    enum { MOST_LINES = 6 };
    const Table *table = view->table;
    assert(table);

    for (size_t note = 0; note < table->notes.count; note++) {
        Rect inside = {rect->x + 1, rect->y, rect->width - 2, MIN(rect->height / 3, MOST_LINES)};
        int lines = grid_wrap(grid, inside, table->notes.at[note], note_style(table, note));
        cut_top(rect, MIN(lines, inside.height));
    }
}

static void draw_with_breakdown(TableView *view, uint32_t item, Grid *grid, Rect rect) {
    enum { LEAST_LINES = 3, MOST_ROWS = 1000 };
    int wanted = (int)MIN(view->shown.count, MOST_ROWS) + 1;
    int room = MAX(rect.height - MAX_STACK - 1, LEAST_LINES);

    Rect rows = cut_top(&rect, MIN(wanted, room));
    table_view_draw_rows(view, grid, rows, true);

    cut_top(&rect, 1);
    breakdown_draw(view->table, item, grid, rect);
}

/* The chart takes what the rows leave, and at least half. */
static void draw_chart_above(const TableView *view, uint32_t item, Grid *grid, Rect *rect) {
    enum { LEAST_HEIGHT = 12, LINES_BESIDE_ROWS = 3 };
    if (!view->table->chart.series.count || rect->height < LEAST_HEIGHT) return;

    int for_rows = (int)MIN(view->shown.count + LINES_BESIDE_ROWS, (size_t)rect->height / 2);
    chart_draw(view->table, item, grid, cut_top(rect, rect->height - for_rows));
}

void table_view_draw(TableView *view, Grid *grid, Rect rect) {
    enum { HEIGHT_FOR_STATUS = 5, HEIGHT_FOR_CHANGES = 8, CHANGE_LINES = 2 };
    uint32_t item = table_view_item(view);

    table_view_draw_notes(view, grid, &rect);
    draw_chart_above(view, item, grid, &rect);
    if (item != NONE && view->table->look.breakdown[0]) {
        draw_with_breakdown(view, item, grid, rect);
        return;
    }

    bool has_status = item != NONE && rect.height >= HEIGHT_FOR_STATUS;
    Rect status = cut_bottom(&rect, has_status ? 1 : 0);
    bool has_changes = item != NONE && rect.height >= HEIGHT_FOR_CHANGES && table_has_changes(view->table);
    Rect changes = cut_bottom(&rect, has_changes ? CHANGE_LINES : 0);

    table_view_draw_rows(view, grid, rect, true);
    if (has_changes) table_draw_changes(view->table, item, grid, changes);
    if (has_status) draw_status(view, item, grid, status);
}
