/* Fits a table's columns to the width: names give way first, then the least prominent columns. */
#include "tracetop/base/utf8.h"
#include "tracetop/ui/table_view.h"

enum {
    SAMPLED_ROWS = 100,
    WIDTH_FOR_BARS = 56,
    LEAST_NAME = 18,
    GOOD_NAME = 34,
    NAME_LIMIT = 90,
    LEAST_TEXT = 10,
    GOOD_TEXT = 26,
    TEXT_LIMIT = 48,
    LEAST_BAR = 6,
    GOOD_BAR = 12,
    BAR_LIMIT = 50
};

const char *table_cell_text(Table *table, uint32_t item, const TableColumn *column, Text *text) {
    Cell cell = table_cell(table, item, column);
    text->count = 0;
    if (!table->look.zero_is_blank || cell.text || fabsl(cell_size(cell)) > 0) cell_format(cell, column->type, text);
    return text_str(text);
}

/* Widths only grow while one table is shown, so that scrolling does not make the columns jump. */
static void measure_columns(TableView *view, const Grid *grid, int height) {
    Table *table = view->table;
    size_t to = MIN(view->shown.count, view->top + (size_t)(view->widths.count ? height : MAX(height, SAMPLED_ROWS)));
    vec_extend(&view->widths, table->columns.count, 0);
    Text text = {0};
    for (size_t c = 0; c < table->columns.count; c++) {
        const TableColumn *column = &table->columns.at[c];
        int *width = &view->widths.at[c];
        if (!table_view_shows(view, column)) continue;
        *width = MAX(*width, display_width(column->title, grid->ascii));
        for (size_t row = view->top; row < to; row++) {
            int indent = table->parent && column->type == TYPE_NAME
                             ? 2 * (int)MIN(view->depth[view->shown.at[row]], NAME_LIMIT) + 2
                             : 0;
            int needed =
                indent + display_width(table_cell_text(table, view->shown.at[row], column, &text), grid->ascii);
            *width = MAX(*width, MIN(needed, column->type == TYPE_NAME ? NAME_LIMIT : TEXT_LIMIT));
        }
    }
    vec_free(&text);
}

static int used_width(const TableView *view) {
    int used = 1;
    for (size_t i = 0; i < view->placed.count; i++) used += view->placed.at[i].width + COLUMN_GAP;
    return used;
}

/* Narrows the text columns towards the given widths, the widest first, until `room` holds them. */
static void shrink_texts(TableView *view, int room, int name, int text) {
    for (int excess = used_width(view) - room; excess > 0; excess--) {
        PlacedColumn *widest = NULL;
        int most = 0;
        for (size_t i = 0; i < view->placed.count; i++) {
            PlacedColumn *placed = &view->placed.at[i];
            int spare =
                is_left_aligned(placed->column) ? placed->width - (placed->column->type == TYPE_NAME ? name : text) : 0;
            if (spare > most) widest = placed;
            most = MAX(most, spare);
        }
        if (!widest) return;
        widest->width--;
    }
}

static void drop_columns(TableView *view, int room, Prominence least) {
    bool orphaned = false;
    for (size_t i = view->placed.count; i-- > 1 && (orphaned || used_width(view) > room);) {
        if (!orphaned && table_view_prominence(view, view->placed.at[i].column) < least) continue;
        orphaned = columns_go_together(view->placed.at[i - 1].column, view->placed.at[i].column);
        memmove(view->placed.at + i, view->placed.at + i + 1, (--view->placed.count - i) * sizeof(PlacedColumn));
        view->more_columns = true;
    }
}

int table_view_place_columns(TableView *view, const Grid *grid, Rect rect, bool has_bar) {
    const Table *table = view->table;
    size_t skip = view->scrolled > 0 ? view->scrolled - 1 : 0;
    measure_columns(view, grid, rect.height);
    view->placed.count = 0;
    view->more_columns = false;
    for (size_t c = 0; c < table->columns.count; c++) {
        if (!table_view_shows(view, &table->columns.at[c])) continue;
        if (view->placed.count && skip) skip--;
        else vec_push(&view->placed, (PlacedColumn){&table->columns.at[c], 0, view->widths.at[c]});
    }
    int bar = has_bar && !view->scrolled && rect.width >= WIDTH_FOR_BARS ? MAX(GOOD_BAR, rect.width / 8) : 0,
        name = table->parent ? GOOD_NAME + rect.width / 12 : GOOD_NAME;
    shrink_texts(view, rect.width - bar, MAX(name, rect.width / 4), GOOD_TEXT);
    if (!view->scrolled) drop_columns(view, rect.width - bar, SHOW_IF_WIDE);
    shrink_texts(view, rect.width - bar, name - 8, GOOD_TEXT - 6);
    if (!view->scrolled) drop_columns(view, rect.width - MIN(bar, LEAST_BAR), SHOW_IF_ROOM);
    shrink_texts(view, rect.width - MIN(bar, LEAST_BAR), LEAST_NAME + 6, LEAST_TEXT + 6);
    shrink_texts(view, rect.width + COLUMN_GAP, LEAST_NAME, LEAST_TEXT);
    drop_columns(view, rect.width + COLUMN_GAP, SHOW_ALWAYS);
    shrink_texts(view, rect.width + COLUMN_GAP, 4, 4);
    int spare = rect.width - used_width(view) - bar, x = rect.x + 1;
    for (size_t i = 0; i < view->placed.count; i++) {
        PlacedColumn *placed = &view->placed.at[i];
        int regained = CLAMP(view->widths.at[placed->column - table->columns.at] - placed->width, 0, spare);
        placed->width += regained;
        spare -= regained;
        placed->x = x;
        x += placed->width + COLUMN_GAP;
    }
    return bar ? MIN(rect.x + rect.width - x, BAR_LIMIT) : 0;
}
