/* Which rows of a table are listed: all of a list, and of a tree those that no fold hides. */
#include "table_parts.h"

#include <assert.h>

/* A tree opens along children that have at least this share of their parent. */
#define HOT_SHARE 0.3

/* A row with less of the heaviest root stays folded. */
#define LIGHT_SHARE 0.02

/* A root, or a child of one, that has this share of all the roots stays on the first page. */
#define LANDMARK_SHARE 0.1

/* The way to a filter's matches is opened until the tree has this many rows. */
enum { FILTERED_ROWS = 400 };

static uint32_t parent_of(const Table *table, uint32_t item) { return table->parent ? table->parent[item] : NONE; }

static bool is_open(const TableView *view, uint32_t item) { return bits_has(&view->open, item); }

static void set_open(TableView *view, uint32_t item, bool open) {
    if (open) bits_add(&view->open, item);
    else bits_remove(&view->open, item);
}

static void move_cursor_to(TableView *view, uint32_t item) {
    for (size_t row = 0; row < view->shown.count; row++)
        if (view->shown.at[row] == item) view->cursor = row;
}

void table_view_list_rows(TableView *view, uint32_t item) {
    const Table *table = view->table;
    Bits visible = bits_new(table->item_count, false);

    view->shown.count = 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        uint32_t listed = table->rows.at[row];
        uint32_t parent = parent_of(table, listed);
        if (parent != NONE && !(bits_has(&visible, parent) && is_open(view, parent))) continue;

        bits_add(&visible, listed);
        vec_push(&view->shown, listed);
    }

    while (item != NONE && !bits_has(&visible, item)) item = parent_of(table, item);
    bits_free(&visible);

    if (item != NONE) move_cursor_to(view, item);
    view->cursor = MIN(view->cursor, MAX(view->shown.count, 1) - 1);
}

static long double weight_of(Table *table, uint32_t item) {
    long double weight = fabsl(cell_size(cell_by_id(table, item, table->look.bar)));
    return isnan(weight) ? 0 : weight;
}

static bool could_open(const TableView *view, uint32_t item) {
    uint32_t parent = view->table->parent[item];
    return view->children[item] && !is_open(view, item) && (parent == NONE || is_open(view, parent));
}

static void add_openable_children(const TableView *view, uint32_t parent, IndexList *openable) {
    const Table *table = view->table;
    for (uint32_t item = parent + 1; item < table->item_count; item++)
        if (table->parent[item] == parent && could_open(view, item)) vec_push(openable, item);
}

/* A tree whose first page is being chosen. */
typedef struct {
    TableView *view;
    size_t page, rows;
    long double heaviest_root, all_roots;
    Bits before_landmark; /* by item: its children would push the last landmark down */
    size_t landmark_line; /* from 1 */
} Opening;

static void open_row(Opening *opening, uint32_t item) {
    TableView *view = opening->view;
    if (is_open(view, item)) return;

    set_open(view, item, true);
    opening->rows += view->children[item];
    if (bits_has(&opening->before_landmark, item)) opening->landmark_line += view->children[item];
}

static bool would_bury_landmark(const Opening *opening, uint32_t item) {
    if (!bits_has(&opening->before_landmark, item) || opening->landmark_line > opening->page) return false;
    return opening->landmark_line + opening->view->children[item] > opening->page;
}

static void weigh_roots(Opening *opening) {
    Table *table = opening->view->table;

    for (uint32_t item = 0; item < table->item_count; item++) {
        if (table->parent[item] != NONE) continue;

        long double weight = weight_of(table, item);
        opening->rows++;
        opening->all_roots += weight;
        opening->heaviest_root = MAX(opening->heaviest_root, weight);
    }
}

static void find_last_landmark(Opening *opening) {
    TableView *view = opening->view;
    Table *table = view->table;
    size_t end = table->rows.count;

    for (; end > 0; end--) {
        uint32_t item = table->rows.at[end - 1];
        if (view->depth[item] <= 1 && weight_of(table, item) > LANDMARK_SHARE * opening->all_roots) break;
    }
    if (!end) return;

    uint32_t holder = table->parent[table->rows.at[end - 1]];
    if (holder != NONE) open_row(opening, holder);

    opening->landmark_line = 1;
    for (size_t row = 0; row < end - 1; row++) {
        uint32_t item = table->rows.at[row];

        if (item != holder) bits_add(&opening->before_landmark, item);
        if (table->parent[item] == NONE || table->parent[item] == holder) opening->landmark_line++;
    }
}

/* Only a hot row may run over the end of the page. */
static bool is_worth_opening(const Opening *opening, uint32_t item, long double weight) {
    if (weight < LIGHT_SHARE * opening->heaviest_root || would_bury_landmark(opening, item)) return false;

    bool fits = opening->rows + opening->view->children[item] <= opening->page;
    return fits || weight > HOT_SHARE * opening->all_roots;
}

/* The earlier on a tie; or NONE. */
static uint32_t heaviest_worth_opening(const Opening *opening, const IndexList *openable) {
    uint32_t best = NONE;
    long double most = -1;

    for (size_t i = 0; i < openable->count; i++) {
        uint32_t item = openable->at[i];
        if (!could_open(opening->view, item)) continue;

        long double weight = weight_of(opening->view->table, item);
        bool is_heavier = weight > most || (weight == most && item < best);
        if (is_heavier && is_worth_opening(opening, item, weight)) {
            best = item;
            most = weight;
        }
    }
    return best;
}

static void open_heaviest(Opening *opening) {
    const TableView *view = opening->view;
    IndexList openable = {0};
    for (uint32_t item = 0; item < view->table->item_count; item++)
        if (could_open(view, item)) vec_push(&openable, item);

    while (opening->rows < opening->page) {
        uint32_t best = heaviest_worth_opening(opening, &openable);
        if (best == NONE) break;

        open_row(opening, best);
        add_openable_children(view, best, &openable);
    }
    vec_free(&openable);
}

/* Opens the first child of the first child while it stays hot. */
static void open_hot_path(Opening *opening) {
    Table *table = opening->view->table;

    for (size_t row = 0; row < table->rows.count; row++) {
        uint32_t item = table->rows.at[row];
        if (opening->view->depth[item] != row || would_bury_landmark(opening, item)) break;
        if (row > 0 && weight_of(table, item) < HOT_SHARE * weight_of(table, table->parent[item])) break;

        open_row(opening, item);
    }
}

/* Opens the rows that only lead to a filter's matches. */
static void open_to_matches(Opening *opening) {
    Table *table = opening->view->table;
    const TableColumn *matched = table_column(table, table->look.matched);
    if (!table->selection->filtered || !matched) return;

    for (size_t row = 0; row < table->rows.count && opening->rows < FILTERED_ROWS; row++) {
        uint32_t item = table->rows.at[row];
        if (could_open(opening->view, item) && table_cell(table, item, matched).number == 0) open_row(opening, item);
    }
}

static void open_what_matters(TableView *view, int page) {
    Opening opening = {.view = view, .page = (size_t)MAX(page, 1)};
    opening.before_landmark = bits_new(view->table->item_count, false);

    weigh_roots(&opening);
    find_last_landmark(&opening);
    open_hot_path(&opening);
    open_to_matches(&opening);
    open_heaviest(&opening);
    bits_free(&opening.before_landmark);
}

static uint64_t *hash_paths(Table *table) {
    const TableColumn *label = table_column(table, table->look.label);
    uint64_t *hashes = xmalloc(table->item_count, sizeof *hashes);

    for (uint32_t item = 0; item < table->item_count; item++) {
        uint32_t parent = table->parent[item];
        uint64_t above = parent == NONE ? 1 : hashes[parent];
        hashes[item] = path_hash(above, table_cell(table, item, label).text);
    }
    return hashes;
}

/* Made on first use: most trees are never folded by hand. */
uint64_t table_view_path_hash(TableView *view, uint32_t item) {
    if (!view->path_hash) view->path_hash = hash_paths(view->table);
    return view->path_hash[item];
}

static void apply_folds(TableView *view, int page) {
    const Table *table = view->table;

    bits_free(&view->open);
    view->open = bits_new(table->item_count, view->unfolding == UNFOLD_ALL);
    if (view->unfolding == UNFOLD_HOT_PATH) open_what_matters(view, page);
    if (!view->folds.count) return;

    for (uint32_t item = 0; item < table->item_count; item++) {
        uint32_t opened = map_get(&view->folds, table_view_path_hash(view, item));
        if (opened != NONE) set_open(view, item, opened != 0);
    }
}

void table_view_index_tree(TableView *view, int page) {
    const Table *table = view->table;
    assert(table->parent);

    view->depth = table_depths(table);
    view->children = xcalloc(table->item_count, sizeof *view->children);
    for (uint32_t item = 0; item < table->item_count; item++)
        if (table->parent[item] != NONE) view->children[table->parent[item]]++;

    apply_folds(view, page);
}

static void fold_by_hand(TableView *view, uint32_t item, bool open) {
    set_open(view, item, open);
    map_put(&view->folds, table_view_path_hash(view, item), open);
}

void table_view_fix_folds(TableView *view) {
    if (view->unfolding != UNFOLD_HOT_PATH) return;

    for (size_t row = 0; row < view->shown.count; row++) {
        uint32_t item = view->shown.at[row];
        if (view->children[item]) fold_by_hand(view, item, is_open(view, item));
    }
}

bool table_view_ask_for_children(TableView *view) {
    const Table *table = view->table;
    bool asks = false;

    for (size_t row = 0; table->unbuilt && row < view->shown.count; row++) {
        uint32_t item = view->shown.at[row];
        if (item < table->item_count - table->unbuilt) continue;

        uint32_t parent = table->parent[item];
        if (view->unfolding == UNFOLD_ALL && map_get(&view->folds, table_view_path_hash(view, parent)) == NONE)
            continue;

        fold_by_hand(view, parent, true);
        asks = true;
    }
    return asks;
}

void table_view_reveal(TableView *view, uint32_t item) {
    const Table *table = view->table;
    if (item >= table->item_count) return;

    for (uint32_t above = parent_of(table, item); above != NONE; above = parent_of(table, above))
        fold_by_hand(view, above, true);

    view->cursor = 0;
    table_view_list_rows(view, item);
}

static void fold_all(TableView *view, Unfolding unfolding) {
    map_free(&view->folds);
    view->unfolding = unfolding;
    apply_folds(view, 0);
}

void table_view_fold(TableView *view, Action action) {
    assert(view->table->parent);
    uint32_t item = table_view_item(view);
    if (item == NONE) return;

    uint32_t parent = view->table->parent[item];
    bool open = is_open(view, item) && view->children[item];

    if (action == DO_EXPAND) {
        fold_all(view, UNFOLD_ALL);
    } else if (action == DO_COLLAPSE) {
        fold_all(view, UNFOLD_NONE);
    } else if (action == DO_LEFT && !open) {
        if (parent != NONE) item = parent;
    } else if (action == DO_RIGHT && open) {
        view->cursor++;
        item = table_view_item(view);
    } else {
        fold_by_hand(view, item, !open);
    }

    view->moved = true;
    table_view_list_rows(view, item);
}
