#include "tracetop/report/gather.h"
#include "tracetop/io/outfile.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    uint64_t offset;
    uint32_t length;
} Extent;

typedef struct {
    int fd;
    uint64_t size;
    VEC(Extent) rows;
    IndexList parents;
    uint32_t runs;
    uint32_t loaded; /* the row in `record` */
    Text record;
    VEC(Cell) cells; /* of that row, by column; their texts lie in `record` */
} Gathered;

/* A cell on disk; its text follows, with its terminator. */
typedef struct {
    long double number;
    double cycles;
    uint32_t column, text_bytes;
    bool approximate;
} StoredCell;

static void load_row(Table *table, uint32_t item) {
    Gathered *gathered = table->data;
    Extent extent = gathered->rows.at[item];
    vec_reserve(&gathered->record, (size_t)extent.length + 1);
    if (pread(gathered->fd, gathered->record.at, extent.length, (off_t)extent.offset) != (ssize_t)extent.length)
        extent.length = 0;
    vec_reserve(&gathered->cells, table->columns.count);
    for (size_t c = 0; c < table->columns.count; c++) gathered->cells.at[c] = NULL_CELL;
    StoredCell stored;
    for (size_t at = 0; at < extent.length; at += sizeof stored + stored.text_bytes) {
        memcpy(&stored, gathered->record.at + at, sizeof stored);
        gathered->cells.at[stored.column] =
            (Cell){stored.number, stored.cycles, stored.text_bytes ? gathered->record.at + at + sizeof stored : NULL,
                   stored.approximate};
    }
    gathered->loaded = item;
}

static Cell gathered_cell(Table *table, uint32_t item, const TableColumn *column) {
    const Gathered *gathered = table->data;
    if (gathered->loaded != item) load_row(table, item);
    return gathered->cells.at[column->field];
}

static void free_gathered(void *data) {
    Gathered *gathered = data;
    close(gathered->fd);
    vec_free(&gathered->rows);
    vec_free(&gathered->parents);
    vec_free(&gathered->record);
    vec_free(&gathered->cells);
    free(gathered);
}

Table *gather_new(Error *error) {
    static const TableOps ops = {.cell = gathered_cell, .free = free_gathered};
    Gathered gathered = {.fd = spool_open(error), .loaded = NONE};
    return gathered.fd < 0 ? NULL : table_new(NULL, &ops, xmemdup(&gathered, 1, sizeof gathered), 0);
}

static uint32_t united_column(Table *gathered, TableColumn column) {
    const TableColumn *known = table_column(gathered, column.id);
    if (known) return (uint32_t)known->field;
    column.field = (int)gathered->columns.count;
    column.key = NULL;
    table_add_column(gathered, column);
    return (uint32_t)column.field;
}

static void store_cell(Text *record, uint32_t column, Cell cell) {
    StoredCell stored;
    memset(&stored, 0, sizeof stored);
    stored.number = cell.number;
    stored.cycles = cell.cycles;
    stored.column = column;
    stored.text_bytes = cell.text ? (uint32_t)strlen(cell.text) + 1 : 0;
    stored.approximate = cell.approximate;
    text_append(record, (Slice){(const char *)&stored, sizeof stored});
    text_append(record, (Slice){cell.text, stored.text_bytes});
}

static Total *total_named(const Table *table, const char *id) {
    for (size_t i = 0; i < table->totals.count; i++)
        if (same_text(table->totals.at[i].column.id, id)) return &table->totals.at[i];
    return NULL;
}

/* Totals that do not add up over runs become unknown, unless they agree. */
static void add_totals(Table *gathered, const Table *table) {
    for (size_t i = 0; i < table->totals.count; i++) {
        const Total *total = &table->totals.at[i];
        Total *sum = total_named(gathered, total->column.id);
        if (!sum) table_add_total(gathered, total->column.id, total->column.type, total->cell, total->adds_up);
        else if (total->adds_up)
            sum->cell = (Cell){.number = sum->cell.number + total->cell.number,
                               .cycles = sum->cell.cycles + total->cell.cycles};
        else if (!sum->cell.text || !same_text(sum->cell.text, total->cell.text)) sum->cell = NULL_CELL;
    }
}

static void adopt_presentation(Table *gathered, const Table *table) {
    if (!((Gathered *)gathered->data)->runs++) {
        gathered->look.bar = strings_keep(&gathered->strings, table->look.bar);
        gathered->sorted_by = table->parent ? NULL : strings_keep(&gathered->strings, table->sorted_by);
        gathered->ascending = table->ascending;
        gathered->look.empty = table->look.empty;
    }
    gathered->has_cycles |= table->has_cycles;
    for (size_t i = 0; i < table->notes.count; i++)
        table_note(gathered, "%s: %s", table->run->name, table->notes.at[i]);
    add_totals(gathered, table);
}

bool gather_add(Table *gathered, Table *table, uint32_t top, Error *error) {
    Gathered *data = gathered->data;
    uint32_t *column_of = xmalloc(table->columns.count, sizeof *column_of),
             *item_of = xmalloc(table->parent ? table->item_count : 0, sizeof *item_of);
    for (size_t c = 0; c < table->columns.count; c++) column_of[c] = united_column(gathered, table->columns.at[c]);
    uint32_t run_column = united_column(gathered, (TableColumn){.id = "run", .title = "Run", .type = TYPE_TEXT});
    adopt_presentation(gathered, table);
    Text record = {0};
    bool ok = true;
    for (size_t row = 0; ok && row < table->rows.count && (!top || row < top); row++, record.count = 0) {
        uint32_t item = table->rows.at[row];
        for (size_t c = 0; c < table->columns.count; c++)
            store_cell(&record, column_of[c], table_cell(table, item, &table->columns.at[c]));
        store_cell(&record, run_column, text_cell(table->run->name));
        ok = write_all(data->fd, text_slice(&record)) ||
             fail(error, "cannot keep the rows in a temporary file: %s; set TMPDIR to a folder with room",
                  strerror(errno));
        vec_push(&data->rows, (Extent){data->size, (uint32_t)record.count});
        data->size += record.count;
        if (table->parent) {
            item_of[item] = gathered->item_count;
            vec_push(&data->parents, table->parent[item] == NONE ? NONE : item_of[table->parent[item]]);
        }
        vec_push(&gathered->rows, gathered->item_count);
        gathered->item_count++;
    }
    gathered->parent = data->parents.at;
    data->loaded = NONE;
    vec_free(&record);
    free(column_of);
    free(item_of);
    return ok;
}
