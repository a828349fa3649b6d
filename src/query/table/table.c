#include "tracetop/query/table.h"
#include "tracetop/base/sort.h"

#include <strings.h>

Table *table_new(const Query *query, const TableOps *ops, void *data, uint32_t item_count) {
    Table *table = xcalloc(1, sizeof *table);
    *table = (Table){.ops = ops,
                     .data = data,
                     .item_count = item_count,
                     .rows = {identity_order(item_count), item_count, item_count}};
    if (query) {
        table->run = query->run;
        table->selection = query->selection;
        table->has_cycles = query->run->clock.counts_cycles;
    }
    return table;
}

void table_free(Table *table) {
    if (!table) return;
    table->ops->free(table->data);
    vec_free(&table->columns);
    vec_free(&table->rows);
    vec_free(&table->totals);
    text_list_free(&table->notes);
    strings_free(&table->strings);
    vec_free(&table->scratch);
    free(table);
}

void table_add_column(Table *table, TableColumn column) {
    column.id = strings_keep(&table->strings, column.id);
    column.title = column.title ? strings_keep(&table->strings, column.title) : column.id;
    vec_push(&table->columns, column);
}

void table_add_columns(Table *table, const TableColumn *columns, size_t count) {
    for (size_t i = 0; i < count; i++) table_add_column(table, columns[i]);
}

void table_add_key_column(Table *table, const Key *key, int field, Prominence prominence) {
    if (!key || table_column(table, key->name)) return;
    CellType type = key->kind == KEY_METRIC ? TYPE_NUMBER
                    : !key_is_text(key)     ? TYPE_TIME
                    : key->is_numeric       ? TYPE_NUMERAL
                                            : TYPE_TEXT;
    bool is_name = key->kind == KEY_SITE && key->slot == SITE_NAME;
    table_add_column(table, (TableColumn){key->name, key->title, is_name ? TYPE_NAME : type, prominence, field, key});
}

void table_add_total(Table *table, const char *id, CellType type, Cell cell, bool adds_up) {
    id = strings_keep(&table->strings, id);
    cell.text = strings_keep(&table->strings, cell.text);
    vec_push(&table->totals, (Total){{.id = id, .title = id, .type = type}, cell, adds_up});
}

void table_note(Table *table, const char *format, ...) {
    Text note = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&note, format, arguments);
    va_end(arguments);
    vec_push(&table->notes, text_take(&note));
}

const TableColumn *table_column(const Table *table, const char *id) {
    for (size_t i = 0; id && i < table->columns.count; i++)
        if (strcmp(table->columns.at[i].id, id) == 0) return &table->columns.at[i];
    return NULL;
}

const TableColumn *table_column_named(const Table *table, const char *name) {
    const TableColumn *found = table_column(table, name);
    size_t stem = strlen(name) - (ends_with(name, "_cycles") ? strlen("_cycles") : 0);
    for (size_t i = 0; !found && i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.at[i];
        if (strncmp(column->id, name, stem) == 0 && strcmp(column->id + stem, "_ns") == 0) found = column;
    }
    for (size_t i = 0; !found && i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.at[i];
        if (strcasecmp(column->title, name) == 0 || (column->key && same_text(column->key->alias, name)))
            found = column;
    }
    return found;
}

const TableColumn *table_find_sort(const Table *table, const char *report, const char *sort, Error *error) {
    const TableColumn *column = table_column_named(table, sort + (*sort == '+' || *sort == '-'));
    if (column) return column;

    Text names = {0};
    for (size_t i = 0; i < table->columns.count; i++) text_join(&names, " ", table->columns.at[i].id);
    error_set(error, ERROR_FAILED, "the %s report has no column '%s'; its columns are: %s", report, sort,
              text_str(&names));
    vec_free(&names);
    return NULL;
}

RowInfo table_describe(Table *table, uint32_t item) {
    RowInfo info = {.link = NO_LINK};
    if (table->ops->describe) table->ops->describe(table, item, &info);
    return info;
}

Cell key_cell(const Run *run, const Key *key, uint32_t span) {
    if (span == NONE) return NULL_CELL;
    if (key_is_text(key)) return text_cell(run_text(run, key_value(run, key, span)));
    long double number = key_number(run, key, span);
    return key->kind == KEY_METRIC ? number_cell(number) : ticks_cell(run, number);
}

typedef struct {
    Table *table;
    const TableColumn *column;
    int direction;
    Strings texts;
    StrId *text_of; /* by item */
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
    StrId left = ordering->text_of[a], right = ordering->text_of[b];
    return left == right ? 0
                         : ordering->direction * natural_compare(strings_text(&ordering->texts, left),
                                                                 strings_text(&ordering->texts, right));
}

static int64_t sort_key(Ordering *ordering, uint32_t item) {
    Cell cell = table_cell(ordering->table, item, ordering->column);
    if (ordering->text_of) {
        ordering->text_of[item] = intern_text(&ordering->texts, cell.text);
        return !cell.text;
    }
    double size = (double)cell_size(cell);
    if (ordering->table->sorts_by_size) size = fabs(size);
    return isnan(size) ? INT64_MAX : ordering->direction * ordered_bits(size);
}

/* Rearranges the rows so that each is followed by its descendants, siblings keeping their order. */
static void put_parents_first(Table *table) {
    uint32_t count = table->item_count, *size = xcalloc(count, sizeof *size), *place = xmalloc(count, sizeof *place);
    uint32_t *next_offset = xcalloc((size_t)count + 1, sizeof *next_offset);
    for (uint32_t item = count; item--;)
        if (++size[item] && table->parent[item] != NONE) size[table->parent[item]] += size[item];
    for (uint32_t row = 0; row < count; row++) {
        uint32_t item = table->rows.at[row],
                 *offset = &next_offset[table->parent[item] == NONE ? count : table->parent[item]];
        place[item] = *offset;
        *offset += size[item];
    }
    for (uint32_t item = 0; item < count; item++) {
        if (table->parent[item] != NONE) place[item] += place[table->parent[item]] + 1;
        table->rows.at[place[item]] = item;
    }
    free(next_offset);
    free(place);
    free(size);
}

/* Only siblings are ever compared, so each parent's children are sorted apart. `keys` is by item. */
static void sort_siblings(Table *table, const int64_t *keys, IndexOrder tie, const Ordering *ordering) {
    uint32_t count = table->item_count, *end = xcalloc((size_t)count + 2, sizeof *end);
    int64_t *row_keys = xmalloc(count, sizeof *row_keys);
    for (uint32_t item = 0; item < count; item++) end[MIN(table->parent[item], count) + 1]++;
    for (uint32_t parent = 0; parent < count; parent++) end[parent + 1] += end[parent];
    for (uint32_t item = 0; item < count; item++) {
        uint32_t row = end[MIN(table->parent[item], count)]++;
        table->rows.at[row] = item;
        row_keys[row] = keys[item];
    }
    for (uint32_t parent = 0, from = 0; parent <= count; from = end[parent++])
        if (end[parent] - from > 1)
            sort_by_key(row_keys + from, table->rows.at + from, end[parent] - from, tie, ordering);
    free(row_keys);
    free(end);
    put_parents_first(table);
}

void table_sort_as_asked(Table *table, const TableColumn *column, bool ascending) {
    table->sorts_by_size = false;
    table_sort(table, column, ascending);
}

void table_sort(Table *table, const TableColumn *column, bool ascending) {
    Ordering ordering = {.table = table, .column = column, .direction = ascending ? 1 : -1};
    if (type_is_text(column->type)) ordering.text_of = xcalloc(table->item_count, sizeof *ordering.text_of);
    int64_t *keys = xmalloc(table->item_count, sizeof *keys);
    table->rows.count = table->item_count;
    for (uint32_t item = 0; item < table->item_count; item++) {
        table->rows.at[item] = item;
        keys[item] = sort_key(&ordering, item);
    }
    IndexOrder tie = ordering.text_of ? compare_texts : NULL;
    if (table->parent) sort_siblings(table, keys, tie, &ordering);
    else sort_by_key(keys, table->rows.at, table->item_count, tie, &ordering);
    free(keys);
    free(ordering.text_of);
    strings_free(&ordering.texts);
    table->sorted_by = column->id;
    table->ascending = ascending;
}

void table_sort_by_weight(Table *table, int64_t *weights, const char *column_id) {
    for (uint32_t item = 0; item < table->item_count; item++) weights[item] = -weights[item];
    table->rows.count = table->item_count;
    sort_siblings(table, weights, NULL, NULL);
    table->sorted_by = column_id;
    table->ascending = false;
}

uint32_t *table_depths(const Table *table) {
    uint32_t *depth = xcalloc(table->parent ? table->item_count : 0, sizeof *depth);
    for (uint32_t item = 0; table->parent && item < table->item_count; item++)
        if (table->parent[item] != NONE) depth[item] = depth[table->parent[item]] + 1;
    return depth;
}

static Label number_label(Cell cell, CellType type) {
    if (isnan(cell_size(cell))) return label_format("-");
    switch (type) {
    case TYPE_COUNT: return label_count((uint64_t)CLAMP(cell.number, 0, 1.8e19L));
    case TYPE_TIME:
    case TYPE_DELTA: return label_time(cell_time(cell));
    case TYPE_PERCENT: return label_percent(cell.number);
    case TYPE_RATIO: return label_format(cell.number < 100 ? "%.2Lfx" : "%.3Lgx", cell.number);
    case TYPE_FLAG: return label_format("%s", cell.number != 0 ? "yes" : "");
    default: return label_quantity(cell.number);
    }
}

void cell_format(Cell cell, CellType type, Text *text) {
    if (type_is_text(type)) {
        text_add(text, cell.text ? cell.text : "-");
        return;
    }
    if (cell.approximate) text_char(text, '~');
    if (type == TYPE_DELTA && cell_size(cell) > 0) text_char(text, '+');
    text_add(text, number_label(cell, type).text);
}
