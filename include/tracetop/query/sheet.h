/* A table whose cells are simply stored: for the small ones that families make. */
#ifndef TRACETOP_QUERY_SHEET_H
#define TRACETOP_QUERY_SHEET_H

#include "tracetop/query/table.h"

/* Columns may be added until the first row is. */
ALLOCATES Table *sheet_new(const Query *query, const TableColumn *columns, size_t count);

/* `cells` has one for each column. Texts and the link's strings are copied. */
void sheet_add_row(Table *table, const Cell *cells, Link link);

/* A copy of `link` whose strings live in `strings`. */
Link link_keep(Link link, Strings *strings);

#endif
