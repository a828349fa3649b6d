#include "tracetop/query/table.h"
#include "tracetop/base/sort.h"

#include <assert.h>
#include <strings.h>

Table *table_new(const Query *query, const TableOps *ops, void *data, uint32_t item_count) {
    assert(ops->cell && ops->free);

    Table *table = xcalloc(1, sizeof *table);
    *table = (Table){.ops = ops,
                     .data = data,
                     .item_count = item_count,
                     .rows = {.at = identity_order(item_count), .count = item_count, .capacity = item_count}};

    if (query) {
        table->run = query->run;
        table->selection = query->selection;
        table->prediction = query->run->prediction;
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
    for (size_t i = 0; i < table->chart.series.count; i++) vec_free(&table->chart.series.at[i].points);
    vec_free(&table->chart.series);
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

static CellType type_of_key(const Key *key) {
    if (key->kind == KEY_SITE && key->slot == SITE_NAME) return TYPE_NAME;
    if (key->kind == KEY_METRIC) return TYPE_NUMBER;
    if (!key_is_text(key)) return TYPE_TIME;
    if (key->is_numeric) return TYPE_NUMERAL;
    return TYPE_TEXT;
}

void table_add_key_column(Table *table, const Key *key, int field, Prominence prominence) {
    if (!key) return;

    const Key *named = key->stands_for ? run_find_key(table->run, key->stands_for) : key;
    if (table_column(table, named->name)) return;

    table_add_column(table, (TableColumn){named->name, named->title, type_of_key(key), prominence, field, key});
}

void table_add_total(Table *table, const char *id, CellType type, Cell cell, bool adds_up) {
    id = strings_keep(&table->strings, id);
    cell.text = strings_keep(&table->strings, cell.text);
    vec_push(&table->totals,
             (Total){.column = {.id = id, .title = id, .type = type}, .cell = cell, .adds_up = adds_up});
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
    if (!id) return NULL;

    for (size_t i = 0; i < table->columns.count; i++)
        if (strcmp(table->columns.at[i].id, id) == 0) return &table->columns.at[i];
    return NULL;
}

/* Both "self" and "self_cycles" mean "self_ns". */
static const TableColumn *time_column_named(const Table *table, const char *name) {
    size_t stem = strlen(name);
    if (ends_with(name, "_cycles")) stem -= strlen("_cycles");

    for (size_t i = 0; i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.at[i];
        if (strncmp(column->id, name, stem) == 0 && strcmp(column->id + stem, "_ns") == 0) return column;
    }
    return NULL;
}

static const TableColumn *column_with_title_or_alias(const Table *table, const char *name) {
    for (size_t i = 0; i < table->columns.count; i++) {
        const TableColumn *column = &table->columns.at[i];

        if (strcasecmp(column->title, name) == 0) return column;
        if (column->key && same_text(column->key->alias, name)) return column;
    }
    return NULL;
}

/* "start" means "Median start". */
static const TableColumn *median_column_named(const Table *table, const char *name) {
    char *title = xformat("Median %s", name);
    const TableColumn *column = column_with_title_or_alias(table, title);

    free(title);
    return column;
}

const TableColumn *table_column_named(const Table *table, const char *name) {
    const TableColumn *column = table_column(table, name);

    if (!column) column = time_column_named(table, name);
    if (!column) column = column_with_title_or_alias(table, name);
    if (!column) column = median_column_named(table, name);
    return column;
}

const TableColumn *table_find_sort(const Table *table, const char *report, const char *sort, Error *error) {
    const char *name = sort;
    if (*name == '+' || *name == '-') name++;

    const TableColumn *column = table_column_named(table, name);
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

uint32_t *table_depths(const Table *table) {
    uint32_t count = table->parent ? table->item_count : 0;
    uint32_t *depth = xcalloc(count, sizeof *depth);

    for (uint32_t item = 0; item < count; item++)
        if (table->parent[item] != NONE) depth[item] = depth[table->parent[item]] + 1;
    return depth;
}
