/* Sorts the rows of a table. */
#include "tracetop/base/sort.h"
#include "tracetop/query/table.h"

#include <assert.h>

/* Sort keys, which put unknown cells last. Texts all tie, and are then compared one with another. */
enum { ANY_TEXT = 0, UNKNOWN_TEXT = 1 };
#define UNKNOWN_NUMBER INT64_MAX

typedef struct {
    Table *table;
    const TableColumn *column;
    int direction; /* 1 for ascending, -1 for descending */
    Strings texts;
    StrId *text_of; /* by item; NULL for a column of numbers */
} Ordering;

/* An integer that orders as the double does. */
static int64_t ordered_bits(double value) {
    int64_t bits = 0;

    value += 0.0; /* no negative zero */
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

static int compare_texts(const void *context, uint32_t a, uint32_t b) {
    const Ordering *ordering = context;
    StrId left = ordering->text_of[a];
    StrId right = ordering->text_of[b];
    if (left == right) return 0;

    int order = natural_compare(strings_text(&ordering->texts, left), strings_text(&ordering->texts, right));
    return ordering->direction * order;
}

/* Also keeps the cell's text for compare_texts. */
static int64_t sort_key(Ordering *ordering, uint32_t item) {
    Cell cell = table_cell(ordering->table, item, ordering->column);

    if (ordering->text_of) {
        ordering->text_of[item] = intern_text(&ordering->texts, cell.text);
        return cell.text ? ANY_TEXT : UNKNOWN_TEXT;
    }

    double size = (double)cell_size(cell);
    if (isnan(size)) return UNKNOWN_NUMBER;
    if (ordering->table->sorts_by_size) size = fabs(size);
    return ordering->direction * ordered_bits(size);
}

/* A set of siblings has its parent's number. The roots have the one after the last item's. */
static inline uint32_t sibling_set(const Table *table, uint32_t item) {
    uint32_t parent = table->parent[item];
    return parent == NONE ? table->item_count : parent;
}

/* By item: how many rows it and its descendants take. */
static uint32_t *subtree_sizes(const Table *table) {
    uint32_t *size = xcalloc(table->item_count, sizeof *size);

    for (uint32_t left = table->item_count; left > 0; left--) {
        uint32_t item = left - 1;
        uint32_t parent = table->parent[item];

        size[item]++;
        if (parent != NONE) size[parent] += size[item];
    }
    return size;
}

/* Rearranges the rows so that each is followed by its descendants, siblings keeping their order. */
static void put_parents_first(Table *table) {
    uint32_t count = table->item_count;
    uint32_t *size = subtree_sizes(table);
    uint32_t *place = xmalloc(count, sizeof *place);
    uint32_t *taken = xcalloc((size_t)count + 1, sizeof *taken); /* by sibling set */

    /* First each item's place after its elder siblings, then in the whole table. */
    for (uint32_t row = 0; row < count; row++) {
        uint32_t item = table->rows.at[row];
        uint32_t set = sibling_set(table, item);

        place[item] = taken[set];
        taken[set] += size[item];
    }

    for (uint32_t item = 0; item < count; item++) {
        uint32_t parent = table->parent[item];

        if (parent != NONE) place[item] += place[parent] + 1;
        table->rows.at[place[item]] = item;
    }

    free(taken);
    free(place);
    free(size);
}

/* By sibling set: its first row when the sets lie one after another. */
static uint32_t *sibling_set_starts(const Table *table) {
    uint32_t count = table->item_count;
    uint32_t *start = xcalloc((size_t)count + 2, sizeof *start);

    for (uint32_t item = 0; item < count; item++) start[sibling_set(table, item) + 1]++;
    for (uint32_t set = 0; set < count; set++) start[set + 1] += start[set];
    return start;
}

/* Only siblings are ever compared, so each set is sorted apart. `keys` is by item. */
static void sort_siblings(Table *table, const int64_t *keys, IndexOrder tie, const Ordering *ordering) {
    uint32_t count = table->item_count;
    uint32_t *next_row = sibling_set_starts(table);
    int64_t *row_keys = xmalloc(count, sizeof *row_keys);

    for (uint32_t item = 0; item < count; item++) {
        uint32_t set = sibling_set(table, item);
        uint32_t row = next_row[set];

        table->rows.at[row] = item;
        row_keys[row] = keys[item];
        next_row[set] = row + 1;
    }

    uint32_t from = 0;
    for (uint32_t set = 0; set <= count; set++) {
        uint32_t siblings = next_row[set] - from;

        if (siblings > 1) sort_by_key(row_keys + from, table->rows.at + from, siblings, tie, ordering);
        from = next_row[set];
    }

    free(row_keys);
    free(next_row);
    put_parents_first(table);
}

void table_sort(Table *table, const TableColumn *column, bool ascending) {
    Ordering ordering = {.table = table, .column = column, .direction = ascending ? 1 : -1};
    IndexOrder tie = NULL;
    if (type_is_text(column->type)) {
        ordering.text_of = xcalloc(table->item_count, sizeof *ordering.text_of);
        tie = compare_texts;
    }

    int64_t *keys = xmalloc(table->item_count, sizeof *keys);
    table->rows.count = table->item_count;
    for (uint32_t item = 0; item < table->item_count; item++) {
        table->rows.at[item] = item;
        keys[item] = sort_key(&ordering, item);
    }

    if (table->parent) sort_siblings(table, keys, tie, &ordering);
    else sort_by_key(keys, table->rows.at, table->item_count, tie, &ordering);
    table->sorted_by = column->id;
    table->ascending = ascending;

    free(keys);
    free(ordering.text_of);
    strings_free(&ordering.texts);
}

void table_sort_as_asked(Table *table, const TableColumn *column, bool ascending) {
    table->sorts_by_size = false;
    table_sort(table, column, ascending);
}

void table_sort_by_weight(Table *table, int64_t *weights, const char *column_id) {
    assert(table->parent);

    for (uint32_t item = 0; item < table->item_count; item++) weights[item] = -weights[item];
    table->rows.count = table->item_count;
    sort_siblings(table, weights, NULL, NULL);

    table->sorted_by = column_id;
    table->ascending = false;
}
