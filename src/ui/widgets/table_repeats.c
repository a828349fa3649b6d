/* Finds the columns that add nothing: those that are constant, and those that repeat one to their left. */
#include "table_parts.h"

/* Fewer rows are alike by chance, and more would take too long to check. */
enum { LEAST_ROWS = 3, MOST_ROWS = 5000 };

static bool same_number(long double first, long double second) {
    return isnan(first) ? isnan(second) : !islessgreater(first, second) && !isnan(second);
}

/* `scratch` holds the first text, which asking for the second cell may spoil. */
static bool cells_agree(Table *table, uint32_t item, const TableColumn *column, uint32_t other_item,
                        const TableColumn *other, Text *scratch) {
    Cell first = table_cell(table, item, column);
    scratch->count = 0;
    if (first.text) text_add(scratch, first.text);

    Cell second = table_cell(table, other_item, other);
    if (!first.text != !second.text) return false;
    return first.text ? same_text(text_str(scratch), second.text) : same_number(cell_size(first), cell_size(second));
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

bool table_view_column_is_idle(const TableView *view, const TableColumn *column) {
    Table *table = view->table;
    if (table->rows.count < LEAST_ROWS || table->rows.count > MOST_ROWS) return false;
    if (repeats(table, column, NULL)) return true;

    for (const TableColumn *other = table->columns.at; other < column; other++) {
        bool is_comparable = other->type == column->type && other->prominence <= column->prominence;
        if (is_comparable && table_view_shows(view, other) && repeats(table, column, other)) return true;
    }
    return false;
}
