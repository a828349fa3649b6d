/* What the files of the table widget ask of each other. */
#ifndef TRACETOP_UI_WIDGETS_TABLE_PARTS_H
#define TRACETOP_UI_WIDGETS_TABLE_PARTS_H

#include "tracetop/ui/table_view.h"

enum {
    COLUMN_GAP = 2,
    LEVEL_INDENT = 2,   /* of a tree that has room */
    FOLD_MARK_WIDTH = 2 /* before a name in a tree */
};

/* Unknown if the table has no such column, or `id` is NULL. */
static inline Cell cell_by_id(Table *table, uint32_t item, const char *id) {
    return table_cell(table, item, table_column(table, id));
}

static inline bool cell_is_known(Cell cell) { return cell.text || !isnan(cell_size(cell)); }

static inline bool is_indented(const Table *table, const TableColumn *column) {
    return table->parent && column->type == TYPE_NAME;
}

/* table_folds.c */

/* Measures a new tree and decides which of its rows are open. `page` is the height that it should fill. */
void table_view_index_tree(TableView *view, int page);

/* Lists the rows that no fold hides, and selects `item` or the row that hides it. With NONE the cursor stays. */
void table_view_list_rows(TableView *view, uint32_t item);

/* What names a tree's row across tables. */
uint64_t table_view_path_hash(TableView *view, uint32_t item);

/* From now on the listed rows of a tree are open or folded as if by hand. */
void table_view_fix_folds(TableView *view);

/* Applies DO_FOLD, DO_EXPAND, DO_COLLAPSE, DO_LEFT or DO_RIGHT to a tree. */
void table_view_fold(TableView *view, Action action);

/* table_columns.c */

/* A cell as the screen shows it, in `text`. */
const char *table_cell_text(Table *table, uint32_t item, const TableColumn *column, Text *text);

/* Chooses the columns that fit in `rect` and their places. Returns the width left for a bar. */
int table_view_place_columns(TableView *view, const Grid *grid, Rect rect, bool has_bar);

/* table_repeats.c */

/* Both are false for a table that is too short or too long to tell. */
bool column_is_constant(Table *table, const TableColumn *column);
bool column_repeats(Table *table, const TableColumn *column, const TableColumn *other);

/* table_bars.c */

/* Chooses what the bars show and measures it. False if there are none to draw. */
bool table_view_choose_bar(TableView *view);
void table_view_draw_bar(const TableView *view, uint32_t item, Grid *grid, Rect line);

/* Says on `line`, above the bars, what their two tones are, if any on the screen has two. */
void table_view_explain_bar(const TableView *view, Grid *grid, Rect line);

unsigned stack_ink(size_t part);

/* Cuts the columns that it uses from the left of `line`. */
void stack_draw_legend(Table *table, uint32_t item, Grid *grid, Rect *line);
void breakdown_draw(Table *table, uint32_t item, Grid *grid, Rect rect);

/* The least value, the bins, the greatest. Returns the columns used. */
int histogram_draw(const Histogram *histogram, Grid *grid, Rect line);

/* Whether it has a key's values for two sides, and those of one item that differ. */
bool table_has_changes(const Table *table);
void table_draw_changes(Table *table, uint32_t item, Grid *grid, Rect rect);

/* chart_draw.c */

/* `item` is the selected row, or NONE. */
void chart_draw(Table *table, uint32_t item, Grid *grid, Rect rect);

static inline const char *text_by_id(Table *table, uint32_t item, const char *id) {
    const char *text = cell_by_id(table, item, id).text;
    return text ? text : "-";
}

#endif
