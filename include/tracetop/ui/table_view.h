/* The widget that shows any Table: a list, a foldable tree or a map. Its settings outlast the tables that it shows. */
#ifndef TRACETOP_UI_TABLE_VIEW_H
#define TRACETOP_UI_TABLE_VIEW_H

#include "tracetop/query/table.h"
#include "tracetop/ui/grid.h"
#include "tracetop/ui/keys.h"

typedef struct {
    const TableColumn *column;
    int x, width;
} PlacedColumn;

typedef struct {
    Table *table;    /* owned; NULL until the pane builds one */
    IndexList shown; /* the items that no fold hides, in order */
    size_t cursor, top;
    bool moved; /* the user has chosen a row */

    char *sort; /* a column's id, or NULL for the table's own order */
    bool ascending;
    Strings toggled_ids;
    VEC(int8_t) toggles; /* by id there: 1 shown, -1 hidden */
    size_t scrolled;     /* columns to the left */

    /* Of a tree. */
    Map folds;    /* a path's hash to whether the user has opened it */
    int fold_all; /* 1 all open, -1 all closed, 0 along the hot path */
    uint32_t *depth, *children;
    uint64_t *path_hash;
    Bits open;

    /* From the last drawing. */
    VEC(int) widths; /* by column */
    VEC(PlacedColumn) placed;
    const TableColumn *measured_bar;
    long double largest;
    bool more_columns; /* than fit */
    Rect body;
    VEC(Rect) map_cells; /* by item */
} TableView;

/* Takes over `table`, which may be NULL. `page` is the height that a tree should fill. */
void table_view_set(TableView *view, Table *table, int page);
void table_view_free(TableView *view);

/* Back to the first row, in the table's own order. */
void table_view_reset(TableView *view);

/* NONE if there are no rows. */
uint32_t table_view_item(const TableView *view);
void table_view_reveal(TableView *view, uint32_t item);

bool table_view_act(TableView *view, Action action);

/* Sorts by a heading or selects a row. True if the click was on the row already selected. */
bool table_view_click(TableView *view, int x, int y);

bool table_view_shows(const TableView *view, const TableColumn *column);
bool columns_go_together(const TableColumn *first, const TableColumn *second); /* one misleads without the other */
Prominence table_view_prominence(const TableView *view, const TableColumn *column);
void table_view_toggle(TableView *view, const TableColumn *column);

/* Chooses the columns that fit in `rect` and their places. Returns the width left for a bar. */
int table_view_place_columns(TableView *view, const Grid *grid, Rect rect, bool has_bar);
enum { COLUMN_GAP = 2 };

/* A cell as the screen shows it, in `text`. */
const char *table_cell_text(Table *table, uint32_t item, const TableColumn *column, Text *text);

/* The notes, the rows and what goes with the selected one. */
void table_view_draw(TableView *view, Grid *grid, Rect rect);
void table_view_draw_notes(const TableView *view, Grid *grid, Rect *rect);
void table_view_draw_rows(TableView *view, Grid *grid, Rect rect, bool focused);

/* A table with a map. The colours run from `low` to `high`, or over its own values if those are NaN. Returns the part
 * of `rect` that it used. */
Rect map_draw(TableView *view, Grid *grid, Rect rect, long double low, long double high);
void map_range(Table *table, long double *low, long double *high);
bool map_act(TableView *view, Action action);

/* One line: the least value, the bins, the greatest. Returns the columns used. */
int histogram_draw(Grid *grid, int x, int y, int width, const Histogram *histogram, Style look);

#endif
