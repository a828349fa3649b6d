#include "leaves.h"

/* NONE if every leaf is dim, as a remainder or an unchanged row is. */
static uint32_t heaviest_leaf(const TableView *widget) {
    Table *table = widget->table;
    const TableColumn *bar = table_column(table, table->look.bar);
    uint32_t heaviest = NONE;
    long double most = 0;

    for (uint32_t item = 0; item < table->item_count; item++) {
        if (widget->children[item]) continue;

        long double weight = fabsl(cell_size(table_cell(table, item, bar)));
        if (isnan(weight) || weight <= most || table_describe(table, item).dim) continue;

        heaviest = item;
        most = weight;
    }
    return heaviest;
}

void land_on_heaviest_leaf(const Session *session, TableView *widget) {
    if (session->narrowing.scope_count && !widget->moved) table_view_reveal(widget, heaviest_leaf(widget));
}
