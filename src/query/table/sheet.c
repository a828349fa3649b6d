#include "tracetop/query/sheet.h"

typedef struct {
    VEC(Cell) cells;
    VEC(Link) links;
} Sheet;

static Cell sheet_cell(Table *table, uint32_t item, const TableColumn *column) {
    const Sheet *sheet = table->data;
    return sheet->cells.at[item * table->columns.count + (size_t)(column - table->columns.at)];
}

static void sheet_describe(Table *table, uint32_t item, RowInfo *info) {
    const Sheet *sheet = table->data;
    info->link = sheet->links.at[item];
    info->identity = info->link.filter ? info->link.filter : info->link.subject;
}

static uint32_t sheet_find(Table *table, uint32_t span) {
    const Sheet *sheet = table->data;
    uint32_t alike = NONE;
    for (uint32_t item = 0; item < table->item_count; item++) {
        uint32_t own = sheet->links.at[item].span;
        if (own == span) return item;
        if (alike == NONE && own != NONE && table->run->site[own] == table->run->site[span]) alike = item;
    }
    return table->look.map.value ? NONE : alike;
}

static void sheet_free(void *data) {
    Sheet *sheet = data;
    vec_free(&sheet->cells);
    vec_free(&sheet->links);
    free(sheet);
}

Table *sheet_new(const Query *query, const TableColumn *columns, size_t count) {
    static const TableOps ops = {
        .cell = sheet_cell, .describe = sheet_describe, .find = sheet_find, .free = sheet_free};
    Table *table = table_new(query, &ops, xcalloc(1, sizeof(Sheet)), 0);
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
