/* A table's life in its view, and what keys and clicks do to it. */
#include "table_parts.h"

static void drop_table(TableView *view) {
    table_free(view->table);
    view->table = NULL;

    free(view->depth);
    free(view->children);
    free(view->path_hash);
    view->depth = NULL;
    view->children = NULL;
    view->path_hash = NULL;

    view->shown.count = 0;
    view->widths.count = 0;
    view->placed.count = 0;
    view->map_cells.count = 0;
    view->measured_bar = NULL;
}

static uint64_t name_of_row(TableView *view, uint32_t item) {
    Table *table = view->table;
    if (table->parent) return table_view_path_hash(view, item);

    Cell first = table_cell(table, item, &table->columns.at[0]);
    return hash_bytes(slice_of(first.text ? first.text : label_format("%Lg", cell_size(first)).text));
}

/* Tells apart the rows of one name: groups by their filters, and calls by their places in the file. */
static uint64_t identity_of_row(TableView *view, uint32_t item) {
    RowInfo info = table_describe(view->table, item);
    const char *text = info.link.filter ? info.link.filter : info.identity;

    if (text) return hash_bytes(slice_of(text));
    return info.link.span < view->table->run->drawn_count ? view->table->run->offset[info.link.span] : 0;
}

void table_view_keep_place(TableView *view) {
    uint32_t item = view->table ? table_view_item(view) : NONE;
    if (item == NONE || !view->moved) return;

    view->sought = (RowMark){true, name_of_row(view, item), identity_of_row(view, item)};
    if (view->table->parent) table_view_fix_folds(view);
}

/* The row stays on its line of the screen. If it is gone, the cursor does. */
static void return_to_sought(TableView *view) {
    size_t line = view->cursor - MIN(view->top, view->cursor);

    for (size_t row = 0; row < view->shown.count; row++) {
        uint32_t item = view->shown.at[row];
        if (name_of_row(view, item) != view->sought.name || identity_of_row(view, item) != view->sought.identity)
            continue;

        view->cursor = row;
        view->top = row - MIN(line, row);
        return;
    }
}

void table_view_set(TableView *view, Table *table, int page) {
    drop_table(view);
    if (!table) return;
    view->table = table;

    const TableColumn *sort = table_view_sort_column(view, table);
    if (sort) table_sort_as_asked(table, sort, view->ascending);

    if (table->parent) table_view_index_tree(view, page);
    table_view_list_rows(view, NONE);

    if (view->sought.is_set && view->moved) return_to_sought(view);
    view->sought.is_set = false;
}

void table_view_reset(TableView *view) {
    free(view->sort);
    view->sort = NULL;
    view->cursor = 0;
    view->top = 0;
    view->scrolled = 0;
    view->moved = false;
}

void table_view_free(TableView *view) {
    drop_table(view);
    table_view_reset(view);

    vec_free(&view->shown);
    strings_free(&view->toggled_ids);
    vec_free(&view->toggles);
    map_free(&view->folds);
    bits_free(&view->open);
    vec_free(&view->widths);
    vec_free(&view->worth);
    vec_free(&view->placed);
    vec_free(&view->map_cells);
}

static void sort_by(TableView *view, const TableColumn *column, bool ascending) {
    free(view->sort);
    view->sort = xstrdup(column->id);
    view->ascending = ascending;
    table_sort_as_asked(view->table, column, ascending);

    view->cursor = 0;
    view->widths.count = 0;
    table_view_list_rows(view, NONE);
}

/* Words start from A, and numbers from the greatest. */
static void sort_naturally(TableView *view, const TableColumn *column) {
    sort_by(view, column, is_left_aligned(column));
}

/* Goes round the columns to the next one that is shown. */
static void sort_by_neighbour(TableView *view, bool forward) {
    const Table *table = view->table;
    const TableColumn *sorted = table_column(table, table->sorted_by);
    size_t count = table->columns.count;

    size_t at = 0;
    if (sorted) at = (size_t)(sorted - table->columns.at);
    else if (forward) at = count - 1;

    for (size_t tried = 0; tried < count; tried++) {
        at = (at + (forward ? 1 : count - 1)) % count;
        if (table_view_shows(view, &table->columns.at[at])) {
            sort_naturally(view, &table->columns.at[at]);
            return;
        }
    }
}

static void reverse_order(TableView *view) {
    const Table *table = view->table;
    const TableColumn *sorted = table_column(table, table->sorted_by);

    if (sorted) sort_by(view, sorted, !table->ascending);
    else sort_by(view, &table->columns.at[0], false);
}

/* To the next row that the filter matched, unfolding what hides it. */
static void step_to_match(TableView *view, bool forward) {
    Table *table = view->table;
    const TableColumn *matched = table_column(table, table->look.matched);
    uint32_t selected = table_view_item(view);
    size_t count = table->rows.count;
    size_t step = forward ? 1 : count - 1;

    size_t row = 0;
    while (row < count && table->rows.at[row] != selected) row++;

    for (size_t tried = 0; tried < count; tried++) {
        row = (row + step) % count;
        uint32_t item = table->rows.at[row];
        if (table_cell(table, item, matched).number == 0) continue;

        table_view_reveal(view, item);
        view->moved = true;
        return;
    }
}

static void scroll_columns(TableView *view, Action action) {
    if (action == DO_LEFT && view->scrolled > 0) view->scrolled--;
    if (action == DO_RIGHT && view->more_columns) view->scrolled++;
}

static bool move_cursor(TableView *view, Action action) {
    if (view->table->look.map.value && map_act(view, action)) return true;
    return action_moves(action, view->body.height, view->shown.count, &view->cursor);
}

bool table_view_act(TableView *view, Action action) {
    const Table *table = view->table;
    if (!table) return false;

    if (move_cursor(view, action)) {
        view->moved = true;
        return true;
    }

    switch (action) {
    case DO_SORT_LEFT: sort_by_neighbour(view, false); break;
    case DO_SORT_RIGHT: sort_by_neighbour(view, true); break;
    case DO_REVERSE: reverse_order(view); break;
    case DO_NEXT_MATCH: step_to_match(view, true); break;
    case DO_PREVIOUS_MATCH: step_to_match(view, false); break;
    case DO_FOLD:
    case DO_EXPAND:
    case DO_COLLAPSE:
        if (!table->parent) return false;
        table_view_fold(view, action);
        break;
    case DO_LEFT:
    case DO_RIGHT:
        if (table->parent) table_view_fold(view, action);
        else scroll_columns(view, action);
        break;
    default: return false;
    }
    return true;
}

static const TableColumn *heading_at(const TableView *view, int x, int y) {
    if (y != view->body.y - 1) return NULL;

    for (size_t i = 0; i < view->placed.count; i++) {
        const PlacedColumn *placed = &view->placed.at[i];
        if (x >= placed->x && x <= placed->x + placed->width) return placed->column;
    }
    return NULL;
}

static bool click_map(TableView *view, int x, int y) {
    if (!view->map_cells.count) return false;

    bool hit = false;
    for (size_t row = 0; row < view->shown.count; row++) {
        if (!rect_holds(view->map_cells.at[view->shown.at[row]], x, y)) continue;
        view->cursor = row;
        hit = true;
    }
    return hit;
}

static bool click_row(TableView *view, int x, int y) {
    if (!view->placed.count || !rect_holds(view->body, x, y)) return false;

    size_t row = view->top + (size_t)(y - view->body.y);
    if (row >= view->shown.count) return false;

    view->cursor = row;
    return true;
}

bool table_view_click(TableView *view, int x, int y) {
    const TableColumn *heading = heading_at(view, x, y);
    if (heading) {
        if (same_text(heading->id, view->table->sorted_by)) sort_by(view, heading, !view->table->ascending);
        else sort_naturally(view, heading);
        return false;
    }

    size_t before = view->cursor;
    if (!click_row(view, x, y) && !click_map(view, x, y)) return false;

    view->moved = true;
    return view->cursor == before;
}
