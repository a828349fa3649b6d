#include "tracetop/base/utf8.h"
#include "tracetop/ui/table_view.h"

static const unsigned STACK_INKS[MAX_STACK] = {INK_HUE, INK_HUE + 1, INK_HUE + 2, INK_HUE + 4, INK_HUE + 5, INK_GREY};

/* The bar follows the sorted column where that is a quantity. */
static const TableColumn *choose_bar(TableView *view) {
    Table *table = view->table;
    const TableColumn *bar = table_column(table, view->sort);
    if (!bar || type_is_text(bar->type) || bar->type == TYPE_FLAG || !table->look.bar)
        bar = table_column(table, table->look.bar);
    if (bar != view->measured_bar) {
        bool known = table->look.longest_bar > 0 && bar == table_column(table, table->look.bar);
        view->largest = known ? table->look.longest_bar : 0;
        for (uint32_t item = 0; !known && item < table->item_count; item++)
            view->largest = fmaxl(view->largest, fabsl(cell_size(table_cell(table, item, bar))));
    }
    return view->measured_bar = bar;
}

static uint32_t stack_glyph(const Grid *grid, size_t part) {
    static const uint32_t shades[MAX_STACK] = {0x2588, 0x2593, 0x2592, 0x2591, 0x00B7, 0x2500};
    return glyph(grid, grid->colour ? 0x2588 : shades[part], "#=+:.-"[part]);
}

static void draw_stack(Table *table, uint32_t item, Grid *grid, Rect rect) {
    long double parts[MAX_STACK], all = 0, before = 0;
    for (size_t i = 0; i < MAX_STACK; i++)
        all += parts[i] = fmaxl(cell_size(table_cell(table, item, table_column(table, table->look.stack[i]))), 0);
    for (size_t i = 0; all > 0 && isfinite(all) && i < MAX_STACK; i++) {
        int from = (int)lroundl(before / all * rect.width), to = (int)lroundl((before + parts[i]) / all * rect.width);
        grid_fill(grid, (Rect){rect.x + from, rect.y, to - from, 1}, stack_glyph(grid, i), style(STACK_INKS[i], 0));
        before += parts[i];
    }
}

static void draw_diverging(Grid *grid, Rect rect, double fraction) {
    int half = (rect.width - 1) / 2, middle = rect.x + half;
    grid_put(grid, middle, rect.y, glyph(grid, 0x2502, '|'), DIM);
    if (fraction > 0) grid_bar(grid, middle + 1, rect.y, half, fraction, style(INK_WORSE, 0));
    if (!(fraction < 0)) return;
    int halves = (int)MAX(lround(-fraction * half * 2), 1);
    grid_fill(grid, (Rect){middle - halves / 2, rect.y, halves / 2, 1}, glyph(grid, 0x2588, '#'), style(INK_BETTER, 0));
    if (halves % 2)
        grid_put(grid, middle - halves / 2 - 1, rect.y,
                 -fraction * half < 0.25 ? glyph(grid, 0x2595, '|') : glyph(grid, 0x2590, '#'), style(INK_BETTER, 0));
}

static void draw_bar(const TableView *view, uint32_t item, Grid *grid, Rect rect) {
    Table *table = view->table;
    const TableColumn *bar = view->measured_bar;
    double fraction = (double)(cell_size(table_cell(table, item, bar)) / view->largest);
    if (table->look.stack[0]) {
        draw_stack(table, item, grid, rect);
    } else if (bar->type == TYPE_DELTA) {
        draw_diverging(grid, rect, fraction);
    } else {
        const TableColumn *inner =
            same_text(bar->id, table->look.bar) ? table_column(table, table->look.bar_part) : NULL;
        double part = (double)(cell_size(table_cell(table, item, inner)) / view->largest);
        int length = grid_bar(grid, rect.x, rect.y, rect.width, fraction, style(INK_BAR, 0));
        for (int x = part < fraction ? (int)lround(fmax(part, 0) * rect.width) : length; x < length; x++) {
            uint32_t drawn = grid_cell(grid, rect.x + x, rect.y)->character;
            grid_put(grid, rect.x + x, rect.y,
                     grid->ascii                       ? '='
                     : grid->colour || drawn != 0x2588 ? drawn
                                                       : 0x2592,
                     style(INK_BAR_REST, 0));
        }
    }
}

/* How to indent a deep tree so that names keep some room: the levels that all visible rows share are cut. */
typedef struct {
    uint32_t base;
    int step;
} Indent;

static Indent choose_indent(const TableView *view, int width) {
    uint32_t least = UINT32_MAX, most = 0;
    for (size_t row = view->top;
         view->table->parent && row < MIN(view->shown.count, view->top + (size_t)view->body.height); row++) {
        least = MIN(least, view->depth[view->shown.at[row]]);
        most = MAX(most, view->depth[view->shown.at[row]]);
    }
    uint32_t room = (uint32_t)MAX(width - 22, 8);
    if (most * 2 <= room) return (Indent){0, 2};
    return (Indent){MAX(least, most - MIN(most, room)), (most - least) * 2 <= room ? 2 : 1};
}

static void draw_row(const TableView *view, uint32_t item, Indent indent, Grid *grid, int y, bool selected) {
    Table *table = view->table;
    const PlacedColumn *last = &vec_last(&view->placed);
    Style look = selected ? SELECTED : table_describe(table, item).dim ? DIM : PLAIN;
    if (selected) grid_fill(grid, (Rect){view->body.x, y, last->x + last->width + 1 - view->body.x, 1}, ' ', look);
    if (selected) grid_put(grid, view->body.x, y, '>', look);
    Text text = {0};
    for (const PlacedColumn *placed = view->placed.at; placed <= last; placed++) {
        int x = placed->x;
        if (table->parent && placed->column->type == TYPE_NAME) {
            x += (int)(view->depth[item] - MIN(view->depth[item], indent.base)) * indent.step;
            if (view->children[item])
                grid_put(grid, x, y, bits_has(&view->open, item) ? glyph(grid, 0x25BE, '-') : glyph(grid, 0x25B8, '+'),
                         look);
            x += 2;
        }
        const char *shown = table_cell_text(table, item, placed->column, &text);
        Style ink = look;
        if (placed->column->type == TYPE_DELTA && !look.look)
            ink.ink = strchr(shown, '+') ? INK_WORSE : strchr(shown, '-') ? INK_BETTER : INK_PLAIN;
        (is_left_aligned(placed->column) ? grid_name : grid_right)(grid, x, y, placed->x + placed->width - x, shown,
                                                                   ink);
    }
    vec_free(&text);
}

static void draw_headings(const TableView *view, Grid *grid, Rect line) {
    const Table *table = view->table;
    for (size_t i = 0; i < view->placed.count; i++) {
        const PlacedColumn *placed = &view->placed.at[i];
        bool sorted = same_text(placed->column->id, table->sorted_by), left = is_left_aligned(placed->column);
        Style look = sorted ? ACCENT : BOLD;
        for (size_t part = 0; part < MAX_STACK; part++) /* the headings are the stack's legend */
            if (same_text(table->look.stack[part], placed->column->id)) look.ink = (uint8_t)STACK_INKS[part];
        int used = (left ? grid_text : grid_right)(grid, placed->x, line.y, placed->width, placed->column->title, look);
        if (sorted)
            grid_put(grid, placed->x + (left ? used : placed->width), line.y,
                     table->ascending ? glyph(grid, 0x25B4, '^') : glyph(grid, 0x25BE, 'v'), ACCENT);
    }
    if (view->more_columns && !table->parent &&
        vec_last(&view->placed).x + vec_last(&view->placed).width < line.x + line.width - 1)
        grid_put(grid, line.x + line.width - 1, line.y, glyph(grid, 0x2192, '>'), DIM);
}

void table_view_draw_rows(TableView *view, Grid *grid, Rect rect, bool focused) {
    Table *table = view->table;
    Rect headings = cut_top(&rect, 1);
    view->body = rect;
    view->top = scrolled_to(view->top, view->cursor, view->shown.count, rect.height);
    if (!view->shown.count) {
        bool unmatched = !selection_is_whole(table->selection) && !table->selection->count;
        grid_wrap(grid, (Rect){rect.x + 2, rect.y, rect.width - 4, rect.height},
                  unmatched           ? "Nothing matches. Backspace widens the view."
                  : table->look.empty ? table->look.empty
                                      : "There is nothing to list.",
                  DIM);
        return;
    }
    int bar_width =
        table_view_place_columns(view, grid, rect, (choose_bar(view) && view->largest > 0) || table->look.stack[0]);
    if (!view->placed.count || !headings.height) return;
    draw_headings(view, grid, headings);
    Indent indent = choose_indent(view, view->placed.at[0].width);
    int bar_x = vec_last(&view->placed).x + vec_last(&view->placed).width + COLUMN_GAP;
    for (int line = 0; line < rect.height && view->top + (size_t)line < view->shown.count; line++) {
        size_t row = view->top + (size_t)line;
        draw_row(view, view->shown.at[row], indent, grid, rect.y + line, focused && row == view->cursor);
        if (bar_width >= 3) draw_bar(view, view->shown.at[row], grid, (Rect){bar_x, rect.y + line, bar_width, 1});
    }
}

int histogram_draw(Grid *grid, int x, int y, int width, const Histogram *histogram, Style look) {
    uint32_t most = 1;
    for (size_t i = 0; i < HISTOGRAM_BINS; i++) most = MAX(most, histogram->bins[i]);
    int used = grid_text(grid, x, y, width, label_time(histogram->low).text, DIM) + 1;
    for (size_t i = 0; i < HISTOGRAM_BINS && used < width; i++)
        grid_put(grid, x + used++, y,
                 histogram->bins[i] ? level_glyph((double)histogram->bins[i] / most, grid->ascii)
                                    : glyph(grid, 0x00B7, ' '),
                 histogram->bins[i] ? look : DIM);
    return used + 1 + grid_text(grid, x + used + 1, y, width - used - 1, label_time(histogram->high).text, DIM);
}

static void draw_breakdown(Table *table, uint32_t item, Grid *grid, Rect rect) {
    long double all = 0;
    for (size_t i = 0; i < MAX_STACK && table->look.breakdown[i]; i++)
        all += cell_size(table_cell(table, item, table_column(table, table->look.breakdown[i])));
    for (int i = 0; i < MIN(MAX_STACK, rect.height) && table->look.breakdown[i]; i++) {
        const TableColumn *column = table_column(table, table->look.breakdown[i]);
        Cell cell = table_cell(table, item, column);
        grid_put(grid, rect.x + 1, rect.y + i, stack_glyph(grid, (size_t)i), style(STACK_INKS[i], 0));
        grid_text(grid, rect.x + 3, rect.y + i, 14, column->title, PLAIN);
        grid_right(grid, rect.x + 17, rect.y + i, 9, label_time(cell_time(cell)).text, PLAIN);
        grid_right(grid, rect.x + 26, rect.y + i, 8, label_percent(percent_of(cell_size(cell), all)).text, PLAIN);
        grid_bar(grid, rect.x + 36, rect.y + i, MIN(rect.width - 37, 100), percent_of(cell_size(cell), all) / 100,
                 style(STACK_INKS[i], 0));
    }
}

/* The selected row's place and full name, and its histogram or the stack's legend. */
static void draw_status(const TableView *view, uint32_t item, Grid *grid, Rect line) {
    enum { HISTOGRAM_WIDTH = HISTOGRAM_BINS + 18 };
    Table *table = view->table;
    RowInfo info = table_describe(table, item);
    Label place = label_format("%.20s/%.20s", label_count(view->cursor + 1).text, label_count(view->shown.count).text);
    line.width -= grid_right(grid, line.x, line.y, line.width - 1, place.text, DIM) + 3;
    if (info.has_histogram && line.width > HISTOGRAM_WIDTH)
        cut_left(&line,
                 histogram_draw(grid, line.x + 1, line.y, HISTOGRAM_WIDTH, &info.histogram, style(INK_BAR, 0)) + 2);
    for (size_t part = 0; part < MAX_STACK && table->look.stack[part] && line.width > 16; part++) {
        const TableColumn *column = table_column(table, table->look.stack[part]);
        grid_put(grid, line.x + 1, line.y, stack_glyph(grid, part), style(STACK_INKS[part], 0));
        cut_left(&line, grid_text(grid, line.x + 3, line.y, line.width - 3,
                                  label_format("%.20s %.20s", column->title,
                                               label_percent(table_cell(table, item, column).number).text)
                                      .text,
                                  DIM) +
                            4);
    }
    const TableColumn *name = view->placed.count ? view->placed.at[0].column : NULL;
    if (name && name->type == TYPE_NAME && line.width > 12)
        grid_name(grid, line.x + 1, line.y, line.width - 1, table_cell(table, item, name).text, DIM);
}

void table_view_draw_notes(const TableView *view, Grid *grid, Rect *rect) {
    for (size_t i = 0; i < view->table->notes.count; i++) {
        Rect inside = {rect->x + 1, rect->y, rect->width - 2, MIN(rect->height / 3, 4)};
        int lines = grid_wrap(grid, inside, view->table->notes.at[i],
                              view->table->look.notes_matter ? (i ? PLAIN : BOLD) : DIM);
        cut_top(rect, MIN(lines, inside.height));
    }
}

void table_view_draw(TableView *view, Grid *grid, Rect rect) {
    Table *table = view->table;
    uint32_t item = table_view_item(view);
    table_view_draw_notes(view, grid, &rect);
    if (item != NONE && table->look.breakdown[0]) {
        Rect rows = cut_top(&rect, MIN((int)MIN(view->shown.count, 1000) + 1, MAX(rect.height - MAX_STACK - 1, 3)));
        table_view_draw_rows(view, grid, rows, true);
        cut_top(&rect, 1);
        draw_breakdown(table, item, grid, rect);
        return;
    }
    Rect status = cut_bottom(&rect, item != NONE && rect.height > 4);
    table_view_draw_rows(view, grid, rect, true);
    if (status.height) draw_status(view, item, grid, status);
}
