#include "tracetop/report/gather.h"
#include "tracetop/io/outfile.h"

#include <assert.h>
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
    bool has_run;
    Text predictions; /* each with its run */
    bool predictions_differ;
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

static void store_cell(Text *record, uint32_t column, Cell cell) {
    StoredCell stored;
    memset(&stored, 0, sizeof stored); /* its padding is written too */

    stored.number = cell.number;
    stored.cycles = cell.cycles;
    stored.column = column;
    stored.approximate = cell.approximate;
    if (cell.text) stored.text_bytes = (uint32_t)strlen(cell.text) + 1;

    text_append(record, (Slice){(const char *)&stored, sizeof stored});
    text_append(record, (Slice){cell.text, stored.text_bytes});
}

/* Returns where the next cell starts in the record. */
static size_t load_cell(Gathered *gathered, size_t at) {
    StoredCell stored;
    memcpy(&stored, gathered->record.at + at, sizeof stored);
    size_t text_at = at + sizeof stored;

    Cell cell = {.number = stored.number, .cycles = stored.cycles, .approximate = stored.approximate};
    if (stored.text_bytes) cell.text = gathered->record.at + text_at;
    gathered->cells.at[stored.column] = cell;

    return text_at + stored.text_bytes;
}

/* A cell is unknown where the row's run lacks the column, or where the row cannot be read. */
static void load_row(Table *table, uint32_t item) {
    Gathered *gathered = table->data;
    Extent extent = gathered->rows.at[item];

    gathered->loaded = item;
    vec_reserve(&gathered->cells, table->columns.count);
    for (size_t c = 0; c < table->columns.count; c++) gathered->cells.at[c] = NULL_CELL;

    vec_reserve(&gathered->record, (size_t)extent.length + 1);
    ssize_t got = pread(gathered->fd, gathered->record.at, extent.length, (off_t)extent.offset);
    if (got != (ssize_t)extent.length) return;

    size_t at = 0;
    while (at < extent.length) at = load_cell(gathered, at);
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
    vec_free(&gathered->predictions);
    free(gathered);
}

static const TableOps GATHERED_TABLE = {.cell = gathered_cell, .free = free_gathered};

Table *gather_new(Error *error) {
    int fd = spool_open(error);
    if (fd < 0) return NULL;

    Gathered *data = xmalloc(1, sizeof *data);
    *data = (Gathered){.fd = fd, .loaded = NONE};
    return table_new(NULL, &GATHERED_TABLE, data, 0);
}

/* The position of the gathered column with that id, which is added if it is new. */
static uint32_t united_column(Table *gathered, TableColumn column) {
    const TableColumn *known = table_column(gathered, column.id);
    if (known) return (uint32_t)known->field;

    column.field = (int)gathered->columns.count;
    column.key = NULL;
    table_add_column(gathered, column);
    return (uint32_t)column.field;
}

static Total *total_named(Table *table, const char *id) {
    for (size_t i = 0; i < table->totals.count; i++)
        if (same_text(table->totals.at[i].column.id, id)) return &table->totals.at[i];
    return NULL;
}

/* Totals that do not add up over runs become unknown, unless they are the same text. */
static Cell combined_total(Cell so_far, const Total *total) {
    Cell cell = total->cell;

    if (total->adds_up) return (Cell){.number = so_far.number + cell.number, .cycles = so_far.cycles + cell.cycles};
    if (so_far.text && same_text(so_far.text, cell.text)) return so_far;
    return NULL_CELL;
}

static void add_totals(Table *gathered, const Table *table) {
    for (size_t i = 0; i < table->totals.count; i++) {
        const Total *total = &table->totals.at[i];
        Total *sum = total_named(gathered, total->column.id);

        if (sum) sum->cell = combined_total(sum->cell, total);
        else table_add_total(gathered, total->column.id, total->column.type, total->cell, total->adds_up);
    }
}

static void add_notes(Table *gathered, const Table *table) {
    for (size_t i = 0; i < table->notes.count; i++)
        table_note(gathered, "%s: %s", table->run->name, table->notes.at[i]);
}

/* The runs are named unless all were predicted alike. */
static void add_prediction(Table *gathered, const Table *table) {
    Gathered *data = gathered->data;
    if (!data->has_run) gathered->prediction = strings_keep(&gathered->strings, table->prediction);

    if (table->prediction) {
        text_join(&data->predictions, "; ", table->prediction);
        text_printf(&data->predictions, " in %s", table->run->name);
    }

    bool is_alike = gathered->prediction ? same_text(gathered->prediction, table->prediction) : !table->prediction;
    data->predictions_differ |= !is_alike;
    if (data->predictions_differ) gathered->prediction = text_str(&data->predictions);
}

static void adopt_presentation(Table *gathered, const Table *first) {
    gathered->look.bar = strings_keep(&gathered->strings, first->look.bar);
    gathered->look.empty = first->look.empty;
    gathered->sorted_by = first->parent ? NULL : strings_keep(&gathered->strings, first->sorted_by);
    gathered->ascending = first->ascending;
}

/* One run's table on its way into the gathered one. */
typedef struct {
    Table *from, *into;
    uint32_t *column_of; /* by column of `from` */
    uint32_t *item_of;   /* by item of `from`, if that is a tree */
    uint32_t run_column;
    Text record;
} Copy;

static Copy copy_new(Table *from, Table *into) {
    Copy copy = {.from = from, .into = into};
    if (from->parent) copy.item_of = xmalloc(from->item_count, sizeof *copy.item_of);

    copy.column_of = xmalloc(from->columns.count, sizeof *copy.column_of);
    for (size_t c = 0; c < from->columns.count; c++) copy.column_of[c] = united_column(into, from->columns.at[c]);
    copy.run_column = united_column(into, (TableColumn){.id = "run", .title = "Run", .type = TYPE_TEXT});
    return copy;
}

static void copy_free(Copy *copy) {
    free(copy->column_of);
    free(copy->item_of);
    vec_free(&copy->record);
}

static void make_record(Copy *copy, uint32_t item) {
    Table *from = copy->from;
    copy->record.count = 0;

    for (size_t c = 0; c < from->columns.count; c++)
        store_cell(&copy->record, copy->column_of[c], table_cell(from, item, &from->columns.at[c]));
    store_cell(&copy->record, copy->run_column, text_cell(from->run->name));
}

static bool copy_row(Copy *copy, uint32_t item, Error *error) {
    Table *into = copy->into;
    Gathered *data = into->data;

    make_record(copy, item);
    if (!write_all(data->fd, text_slice(&copy->record)))
        return fail(error, "cannot keep the rows in a temporary file: %s; set TMPDIR to a folder with room",
                    strerror(errno));
    vec_push(&data->rows, (Extent){.offset = data->size, .length = (uint32_t)copy->record.count});
    data->size += copy->record.count;

    if (copy->item_of) {
        uint32_t parent = copy->from->parent[item];
        copy->item_of[item] = into->item_count;
        vec_push(&data->parents, parent == NONE ? NONE : copy->item_of[parent]);
    }

    vec_push(&into->rows, into->item_count);
    into->item_count++;
    return true;
}

static bool copy_rows(Copy *copy, uint32_t top, Error *error) {
    const IndexList *rows = &copy->from->rows;
    size_t count = rows->count;
    if (top) count = MIN(count, top);

    for (size_t row = 0; row < count; row++)
        if (!copy_row(copy, rows->at[row], error)) return false;
    return true;
}

bool gather_add(Table *gathered, Table *table, uint32_t top, Error *error) {
    assert(gathered->ops == &GATHERED_TABLE);
    Gathered *data = gathered->data;

    if (!data->has_run) adopt_presentation(gathered, table);
    add_prediction(gathered, table);
    data->has_run = true;
    gathered->has_cycles |= table->has_cycles;
    add_notes(gathered, table);
    add_totals(gathered, table);

    Copy copy = copy_new(table, gathered);
    bool ok = copy_rows(&copy, top, error);
    copy_free(&copy);

    gathered->parent = data->parents.at;
    data->loaded = NONE; /* there may be more columns now */
    return ok;
}
