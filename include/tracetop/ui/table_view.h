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

/* What the user has asked of a column. */
typedef enum { TOGGLE_UNSET, TOGGLE_SHOWN, TOGGLE_HIDDEN } ColumnToggle;

/* Which rows of a tree are open, apart from those folded by hand. */
typedef enum { UNFOLD_HOT_PATH, UNFOLD_ALL, UNFOLD_NONE } Unfolding;

/* What a column adds to the others. */
typedef enum { WORTH_SHOWING, WORTH_SPARE_ROOM, WORTH_NOTHING } ColumnWorth;

/* What finds a row again in a later table. */
typedef struct {
    bool is_set;
    uint64_t name, identity; /* hashes */
} RowMark;

typedef struct {
    Table *table;    /* owned; NULL until the pane builds one */
    IndexList shown; /* the items that no fold hides, in order */
    size_t cursor, top;
    bool moved;     /* the user has chosen a row */
    RowMark sought; /* in the next table */

    char *sort; /* a column as --sort names it, or NULL for the table's own order */
    bool ascending;
    Strings toggled_ids;
    VEC(ColumnToggle) toggles; /* in the order of toggled_ids */
    size_t scrolled;           /* steps to the right: the first gives up the bar, and each later one a column */

    /* Of a tree. */
    Map folds; /* a path's hash to whether the user has opened it */
    Unfolding unfolding;
    uint32_t *depth, *children; /* by item */
    uint64_t *path_hash;        /* by item; NULL until needed */
    Bits open;

    /* From the last drawing. */
    VEC(int) widths;        /* by column */
    VEC(ColumnWorth) worth; /* by column */
    VEC(PlacedColumn) placed;
    const TableColumn *measured_bar;
    long double largest; /* in measured_bar */
    bool more_columns;   /* than fit */
    Rect body;
    VEC(Rect) map_cells; /* by item */
} TableView;

/* Takes over `table`, which may be NULL. `page` is the height that a tree should fill. */
void table_view_set(TableView *view, Table *table, int page);
void table_view_free(TableView *view);

/* Back to the first row, in the table's own order. */
void table_view_reset(TableView *view);

/* The next table is a later state of this one: the row that the user has chosen stays selected, and the folds stay. */
void table_view_keep_place(TableView *view);

/* True if a row is open whose children are yet to be built. It is then among view->folds, for the next table. */
bool table_view_ask_for_children(TableView *view);

/* The selected item, or NONE if there are no rows. */
static inline uint32_t table_view_item(const TableView *view) {
    return view->cursor < view->shown.count ? view->shown.at[view->cursor] : NONE;
}

/* Selects `item`, unfolding what hides it. Does nothing if the table has no such item. */
void table_view_reveal(TableView *view, uint32_t item);

/* False if the action means nothing here. */
bool table_view_act(TableView *view, Action action);

/* Sorts by a heading or selects a row. True if the click was on the row already selected. */
bool table_view_click(TableView *view, int x, int y);

/* Whether a column is wanted, though it may not fit. */
bool table_view_shows(const TableView *view, const TableColumn *column);
void table_view_toggle(TableView *view, const TableColumn *column);

/* Drawing needs a table. This draws the notes, the rows and what goes with the selected one. */
void table_view_draw(TableView *view, Grid *grid, Rect rect);

/* Cuts the lines that it uses from the top of `rect`. */
void table_view_draw_notes(const TableView *view, Grid *grid, Rect *rect);
void table_view_draw_rows(TableView *view, Grid *grid, Rect rect, bool focused);

/* A table with a map. The colours run from `low` to `high`, or over its own values if those are NaN. Returns the part
 * of `rect` that it used. */
Rect map_draw(TableView *view, Grid *grid, Rect rect, long double low, long double high);

/* Widens a range, which may start as NaN, to hold the map's values. */
void map_range(Table *table, long double *low, long double *high);
bool map_act(TableView *view, Action action);

/* The column of `table` that the user sorts by, or NULL. */
static inline const TableColumn *table_view_sort_column(const TableView *view, const Table *table) {
    return view->sort ? table_column_named(table, view->sort) : NULL;
}

#endif
