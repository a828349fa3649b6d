/* The tables of several runs as one, kept on disk so that the runs can be freed as they are added. */
#ifndef TRACETOP_REPORT_GATHER_H
#define TRACETOP_REPORT_GATHER_H

#include "tracetop/query/table.h"

/* NULL if there is nowhere to keep the rows. */
Table *gather_new(Error *error);

/* Appends the first `top` rows (0 for all) of `table`, marked with its run. Columns are united by id. */
bool gather_add(Table *gathered, Table *table, uint32_t top, Error *error);

#endif
