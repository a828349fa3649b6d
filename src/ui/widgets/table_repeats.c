/* Finds the columns that add nothing: those that are constant, and those that repeat another. */
#include "table_parts.h"

/* Fewer rows are alike by chance, and more would take too long to check. */
enum { LEAST_ROWS = 3, MOST_ROWS = 5000 };

/* `scratch` holds the first text, which asking for the second cell may spoil. */
static bool cells_agree(Table *table, uint32_t item, const TableColumn *column, uint32_t other_item,
                        const TableColumn *other, Text *scratch) {
    Cell first = table_cell(table, item, column);
    scratch->count = 0;
    if (first.text) text_add(scratch, first.text);

    Cell second = table_cell(table, other_item, other);
    if (!first.text != !second.text) return false;
    return first.text ? same_text(text_str(scratch), second.text) : same_time(cell_time(first), cell_time(second));
}

/* With `other` NULL, whether it repeats its own first row. */
static bool repeats(Table *table, const TableColumn *column, const TableColumn *other) {
    Text scratch = {0};
    bool agree = true;

    for (size_t row = 0; row < table->rows.count && agree; row++) {
        uint32_t item = table->rows.at[row];
        if (other) agree = cells_agree(table, item, column, item, other, &scratch);
        else agree = cells_agree(table, item, column, table->rows.at[0], column, &scratch);
    }
    vec_free(&scratch);
    return agree;
}

static bool can_tell(const Table *table) { return table->rows.count >= LEAST_ROWS && table->rows.count <= MOST_ROWS; }

bool column_is_constant(Table *table, const TableColumn *column) {
    return can_tell(table) && repeats(table, column, NULL);
}

bool column_repeats(Table *table, const TableColumn *column, const TableColumn *other) {
    return can_tell(table) && other->type == column->type && repeats(table, column, other);
}
