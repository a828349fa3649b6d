#include "tracetop/query/sheet.h"

#include <assert.h>

typedef struct {
    VEC(Cell) cells; /* by row, then column */
    VEC(Link) links;
} Sheet;

static Cell sheet_cell(Table *table, uint32_t item, const TableColumn *column) {
    const Sheet *sheet = table->data;
    size_t position = (size_t)(column - table->columns.at);

    return sheet->cells.at[item * table->columns.count + position];
}

static void sheet_describe(Table *table, uint32_t item, RowInfo *info) {
    const Sheet *sheet = table->data;

    info->link = sheet->links.at[item];
    info->identity = info->link.filter ? info->link.filter : info->link.subject;
}

/* The row that links to the span or else, except on a map, the first that links to one of the same site. */
static uint32_t sheet_find(Table *table, uint32_t span) {
    const Sheet *sheet = table->data;
    const Run *run = table->run;
    uint32_t alike = NONE;

    for (uint32_t item = 0; item < table->item_count; item++) {
        uint32_t own = sheet->links.at[item].span;
        if (own == span) return item;
        if (alike == NONE && own != NONE && run->site[own] == run->site[span]) alike = item;
    }

    bool is_map = table->look.map.value != NULL;
    return is_map ? NONE : alike;
}

static void sheet_free(void *data) {
    Sheet *sheet = data;

    vec_free(&sheet->cells);
    vec_free(&sheet->links);
    free(sheet);
}

static const TableOps SHEET_TABLE = {
    .cell = sheet_cell, .describe = sheet_describe, .find = sheet_find, .free = sheet_free};

Table *sheet_new(const Query *query, const TableColumn *columns, size_t count) {
    Table *table = table_new(query, &SHEET_TABLE, xcalloc(1, sizeof(Sheet)), 0);

    table_add_columns(table, columns, count);
    return table;
}

Link link_keep(Link link, Strings *strings) {
    link.filter = strings_keep(strings, link.filter);
    link.label = strings_keep(strings, link.label);
    link.subject = strings_keep(strings, link.subject);
    return link;
}

void sheet_add_row(Table *table, const Cell *cells, Link link) {
    assert(table->ops == &SHEET_TABLE);
    Sheet *sheet = table->data;

    for (size_t i = 0; i < table->columns.count; i++) {
        Cell cell = cells[i];
        cell.text = strings_keep(&table->strings, cell.text);
        vec_push(&sheet->cells, cell);
    }

    vec_push(&sheet->links, link_keep(link, &table->strings));
    vec_push(&table->rows, table->item_count);
    table->item_count++;
}
