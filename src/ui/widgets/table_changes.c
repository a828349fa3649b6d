/* Where a table has a key's values for two sides, those that differ in the selected row. They seldom all fit as
 * columns. */
#include "table_parts.h"

/* Whether the column at `at` and the next are one key's two sides, and worth showing. */
static bool starts_pair(const Table *table, size_t at) {
    const char *const *pairs = table->look.pairs;
    if (!pairs[0] || at + 1 >= table->columns.count) return false;

    const TableColumn *first = &table->columns.at[at], *second = first + 1;
    if (!first->key || first->key != second->key || first->prominence == SHOW_ON_REQUEST) return false;
    return starts_with(first->id, pairs[0]) && starts_with(second->id, pairs[1]);
}

bool table_has_changes(const Table *table) {
    for (size_t at = 0; at < table->columns.count; at++)
        if (starts_pair(table, at)) return true;
    return false;
}

static void add_change(Table *table, uint32_t item, const TableColumn *first, Text *changes) {
    const TableColumn *second = first + 1;
    if (!cell_is_known(table_cell(table, item, first)) || !cell_is_known(table_cell(table, item, second))) return;

    Text before = {0}, after = {0};
    table_cell_text(table, item, first, &before);
    table_cell_text(table, item, second, &after);

    if (!same_text(text_str(&before), text_str(&after))) {
        text_join(changes, ", ", first->key->title ? first->key->title : first->key->name);
        text_printf(changes, " %s to %s", text_str(&before), text_str(&after));
    }

    vec_free(&before);
    vec_free(&after);
}

void table_draw_changes(Table *table, uint32_t item, Grid *grid, Rect rect) {
    Text changes = {0};

    for (size_t at = 0; at < table->columns.count; at++)
        if (starts_pair(table, at)) add_change(table, item, &table->columns.at[at], &changes);

    grid_wrap(grid, (Rect){rect.x + 1, rect.y, rect.width - 2, rect.height}, text_str(&changes), PLAIN);
    vec_free(&changes);
}
