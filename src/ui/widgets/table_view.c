#include "tracetop/ui/table_view.h"

/* A tree opens along children that have at least this share of their parent. */
#define HOT_SHARE 0.3
enum { FILTERED_ROWS = 400 };

static long double weight_of(Table *table, uint32_t item) {
    long double weight = fabsl(cell_size(table_cell(table, item, table_column(table, table->look.bar))));
    return isnan(weight) ? 0 : weight;
}

static void list_shown(TableView *view) {
    const Table *table = view->table;
    uint32_t selected = table_view_item(view);
    Bits visible = bits_new(table->item_count, false);
    view->shown.count = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        uint32_t item = table->rows.at[row], parent = table->parent ? table->parent[item] : NONE;
        if (parent != NONE && !(bits_has(&visible, parent) && bits_has(&view->open, parent))) continue;
        bits_add(&visible, item);
        vec_push(&view->shown, item);
    }
    while (selected != NONE && table->parent && !bits_has(&visible, selected)) selected = table->parent[selected];
    for (size_t row = 0; selected != NONE && row < view->shown.count; row++)
        if (view->shown.at[row] == selected) view->cursor = row;
    view->cursor = MIN(view->cursor, MAX(view->shown.count, 1) - 1);
    bits_free(&visible);
}

static bool could_open(const TableView *view, uint32_t item) {
    uint32_t parent = view->table->parent[item];
    return view->children[item] && !bits_has(&view->open, item) && (parent == NONE || bits_has(&view->open, parent));
}

static void list_openable(const TableView *view, uint32_t below, IndexList *openable) {
    const Table *table = view->table;
    for (uint32_t item = below == NONE ? 0 : below + 1; item < table->item_count; item++)
        if ((below == NONE || table->parent[item] == below) && could_open(view, item)) vec_push(openable, item);
}

/* Opens the heaviest rows whose children fit in `room` more lines; the earlier on a tie. */
static void open_heaviest(TableView *view, size_t room) {
    IndexList openable = {0};
    list_openable(view, NONE, &openable);
    while (room) {
        uint32_t best = NONE;
        long double most = -1;
        for (size_t i = 0; i < openable.count; i++) {
            uint32_t item = openable.at[i];
            if (!could_open(view, item) || view->children[item] > room) continue;
            long double weight = weight_of(view->table, item);
            if (weight > most || (weight == most && item < best)) best = item;
            most = MAX(most, weight);
        }
        if (best == NONE) break;
        bits_add(&view->open, best);
        room -= view->children[best];
        list_openable(view, best, &openable);
    }
    vec_free(&openable);
}

/* Opens the first child of the first child while it stays hot, then the ancestors of a filter's matches, then the
 * heaviest others while the page has room. */
static void open_hot_paths(TableView *view, int page) {
    Table *table = view->table;
    size_t rows = 0, room = (size_t)MAX(page, 1);
    for (uint32_t item = 0; item < table->item_count; item++) rows += table->parent[item] == NONE;
    for (size_t row = 0; row < table->rows.count && view->depth[table->rows.at[row]] == row; row++) {
        uint32_t item = table->rows.at[row];
        if (row && weight_of(table, item) < HOT_SHARE * weight_of(table, table->parent[item])) break;
        bits_add(&view->open, item);
        rows += view->children[item];
    }
    const TableColumn *matched = table->selection->filtered ? table_column(table, "matched") : NULL;
    for (size_t row = 0; matched && row < table->rows.count && rows < FILTERED_ROWS; row++) {
        uint32_t item = table->rows.at[row];
        if (!could_open(view, item) || table_cell(table, item, matched).number != 0) continue;
        bits_add(&view->open, item);
        rows += view->children[item];
    }
    if (rows < room) open_heaviest(view, room - rows);
}

/* What names a row across tables. Made on first use: most trees are never folded by hand. */
static uint64_t path_hash(TableView *view, uint32_t of) {
    if (view->path_hash) return view->path_hash[of];
    Table *table = view->table;
    const TableColumn *name = table_column(table, "name");
    view->path_hash = xmalloc(table->item_count, sizeof *view->path_hash);
    for (uint32_t item = 0; item < table->item_count; item++) {
        uint32_t parent = table->parent[item];
        view->path_hash[item] = (parent == NONE ? 1 : view->path_hash[parent]) * 0x9E3779B97F4A7C15U +
                                hash_bytes(slice_of(table_cell(table, item, name).text));
    }
    return view->path_hash[of];
}

static void apply_folds(TableView *view, int page) {
    const Table *table = view->table;
    bits_free(&view->open);
    view->open = bits_new(table->item_count, view->fold_all > 0);
    if (!view->fold_all) open_hot_paths(view, page);
    for (uint32_t item = 0; view->folds.count && item < table->item_count; item++) {
        uint32_t opened = map_get(&view->folds, path_hash(view, item));
        if (opened != NONE) (opened ? bits_add : bits_remove)(&view->open, item);
    }
}

static void index_tree(TableView *view) {
    const Table *table = view->table;
    view->depth = table_depths(table);
    view->children = xcalloc(table->item_count, sizeof *view->children);
    for (uint32_t item = 0; item < table->item_count; item++)
        if (table->parent[item] != NONE) view->children[table->parent[item]]++;
}

void table_view_set(TableView *view, Table *table, int page) {
    table_free(view->table);
    free(view->depth);
    free(view->children);
    free(view->path_hash);
    view->depth = view->children = NULL;
    view->path_hash = NULL;
    view->table = table;
    view->shown.count = view->widths.count = view->placed.count = view->map_cells.count = 0;
    view->measured_bar = NULL;
    if (!table) return;
    const TableColumn *sort = view->sort ? table_column_named(table, view->sort) : NULL;
    if (sort) table_sort_as_asked(table, sort, view->ascending);
    if (table->parent) {
        index_tree(view);
        apply_folds(view, page);
    }
    list_shown(view);
}

void table_view_reset(TableView *view) {
    free(view->sort);
    view->sort = NULL;
    view->cursor = view->top = view->scrolled = 0;
    view->moved = false;
}

void table_view_free(TableView *view) {
    table_view_set(view, NULL, 0);
    table_view_reset(view);
    vec_free(&view->shown);
    strings_free(&view->toggled_ids);
    vec_free(&view->toggles);
    map_free(&view->folds);
    bits_free(&view->open);
    vec_free(&view->widths);
    vec_free(&view->placed);
    vec_free(&view->map_cells);
}

uint32_t table_view_item(const TableView *view) {
    return view->cursor < view->shown.count ? view->shown.at[view->cursor] : NONE;
}

static void set_open(TableView *view, uint32_t item, bool open) {
    (open ? bits_add : bits_remove)(&view->open, item);
    map_put(&view->folds, path_hash(view, item), open);
}

void table_view_reveal(TableView *view, uint32_t item) {
    const Table *table = view->table;
    if (item >= table->item_count) return;
    for (uint32_t above = item; table->parent && (above = table->parent[above]) != NONE;) set_open(view, above, true);
    view->shown.count = view->cursor = 0;
    vec_push(&view->shown, item);
    list_shown(view);
}

static int toggle_of(const TableView *view, const TableColumn *column) {
    StrId id = strings_find(&view->toggled_ids, slice_of(column->id));
    return id ? view->toggles.at[id - 1] : 0;
}

bool table_view_shows(const TableView *view, const TableColumn *column) {
    return toggle_of(view, column) ? toggle_of(view, column) > 0 : column->prominence != SHOW_ON_REQUEST;
}

bool columns_go_together(const TableColumn *first, const TableColumn *second) {
    return (first->key && same_text(first->key->qualifier, second->id)) ||
           (starts_with(first->id, "a_") && starts_with(second->id, "b_"));
}

Prominence table_view_prominence(const TableView *view, const TableColumn *column) {
    if (!table_view_shows(view, column)) return SHOW_ON_REQUEST;
    if (column > view->table->columns.at && columns_go_together(column - 1, column))
        return table_view_prominence(view, column - 1);
    return toggle_of(view, column) > 0 || same_text(column->id, view->table->sorted_by) ? SHOW_ALWAYS
                                                                                        : column->prominence;
}

void table_view_toggle(TableView *view, const TableColumn *column) {
    int8_t toggle = table_view_shows(view, column) ? -1 : 1;
    StrId id = intern_text(&view->toggled_ids, column->id);
    vec_extend(&view->toggles, (size_t)id, 0);
    view->toggles.at[id - 1] = toggle;
    view->widths.count = 0;
}

static void sort_by(TableView *view, const TableColumn *column, bool ascending) {
    free(view->sort);
    view->sort = xstrdup(column->id);
    view->ascending = ascending;
    table_sort_as_asked(view->table, column, ascending);
    view->shown.count = view->cursor = view->widths.count = 0;
    list_shown(view);
}

static void sort_by_neighbour(TableView *view, size_t step) {
    const Table *table = view->table;
    const TableColumn *sorted = table_column(table, table->sorted_by);
    size_t count = table->columns.count, at = sorted ? (size_t)(sorted - table->columns.at) : step == 1 ? count - 1 : 0;
    for (size_t tried = 0; tried < count; tried++) {
        const TableColumn *column = &table->columns.at[at = (at + step) % count];
        if (!table_view_shows(view, column)) continue;
        sort_by(view, column, is_left_aligned(column));
        return;
    }
}

static bool fold(TableView *view, Action action) {
    uint32_t item = table_view_item(view);
    if (item == NONE) return true;
    bool open = bits_has(&view->open, item) && view->children[item];
    if (action == DO_EXPAND || action == DO_COLLAPSE) {
        map_free(&view->folds);
        view->fold_all = action == DO_EXPAND ? 1 : -1;
        apply_folds(view, 0);
    } else if (action == DO_LEFT && !open) {
        if (view->table->parent[item] != NONE) view->shown.at[view->cursor] = view->table->parent[item];
    } else if (action == DO_RIGHT && open) {
        view->cursor++;
    } else {
        set_open(view, item, !open);
    }
    view->moved = true;
    list_shown(view);
    return true;
}

/* To the next row that the filter matched, unfolding what hides it. */
static void step_to_match(TableView *view, bool forward) {
    Table *table = view->table;
    const TableColumn *matched = table_column(table, "matched");
    size_t count = table->rows.count, row = 0;
    while (row < count && table->rows.at[row] != table_view_item(view)) row++;
    for (size_t tried = 0; tried < count; tried++) {
        uint32_t item = table->rows.at[row = (row + (forward ? 1 : count - 1)) % count];
        if (table_cell(table, item, matched).number == 0) continue;
        table_view_reveal(view, item);
        view->moved = true;
        return;
    }
}

bool table_view_act(TableView *view, Action action) {
    Table *table = view->table;
    if (!table) return false;
    if ((table->look.map.value && map_act(view, action)) ||
        action_moves(action, view->body.height, view->shown.count, &view->cursor))
        return view->moved = true;
    const TableColumn *sorted = table_column(table, table->sorted_by);
    switch (action) {
    case DO_SORT_LEFT: sort_by_neighbour(view, table->columns.count - 1); return true;
    case DO_SORT_RIGHT: sort_by_neighbour(view, 1); return true;
    case DO_REVERSE: sort_by(view, sorted ? sorted : table->columns.at, sorted && !table->ascending); return true;
    case DO_NEXT_MATCH:
    case DO_PREVIOUS_MATCH: step_to_match(view, action == DO_NEXT_MATCH); return true;
    case DO_FOLD:
    case DO_EXPAND:
    case DO_COLLAPSE: return table->parent && fold(view, action);
    case DO_LEFT:
    case DO_RIGHT:
        if (table->parent) return fold(view, action);
        view->scrolled =
            action == DO_LEFT ? view->scrolled - (view->scrolled > 0) : view->scrolled + view->more_columns;
        return true;
    default: return false;
    }
}

bool table_view_click(TableView *view, int x, int y) {
    size_t before = view->cursor;
    bool hit = false;
    for (size_t row = 0; row < view->shown.count && view->map_cells.count; row++) {
        if (!rect_holds(view->map_cells.at[view->shown.at[row]], x, y)) continue;
        view->cursor = row;
        hit = true;
    }
    for (size_t i = 0; y == view->body.y - 1 && i < view->placed.count; i++) {
        const PlacedColumn *placed = &view->placed.at[i];
        if (x < placed->x || x > placed->x + placed->width) continue;
        sort_by(view, placed->column,
                same_text(placed->column->id, view->table->sorted_by) ? !view->table->ascending
                                                                      : is_left_aligned(placed->column));
        return false;
    }
    if (view->placed.count && rect_holds(view->body, x, y) &&
        view->top + (size_t)(y - view->body.y) < view->shown.count) {
        view->cursor = view->top + (size_t)(y - view->body.y);
        hit = true;
    }
    view->moved |= hit;
    return hit && before == view->cursor;
}
