/* Cells of a row, as the profiler writes them or as a spreadsheet saves them again. */
#ifndef TRACETOP_FORMATS_TENSTORRENT_CSV_H
#define TRACETOP_FORMATS_TENSTORRENT_CSV_H

#include "tracetop/base/text.h"

enum { CSV_CELLS = 256 };

/* Splits a padded `line` into at most `limit` trimmed cells and returns their number. Only a quote at the start of a
 * cell is special, since the profiler writes bare ones inside its last. */
size_t csv_split(Slice line, char delimiter, Slice *cells, size_t limit);

/* The commonest of comma, semicolon and tab. */
char csv_delimiter(Slice header);

/* The first cell that is `title` but for case, or NONE. */
uint32_t csv_find(const Slice *cells, size_t count, const char *title);

typedef enum { CELL_INTEGER, CELL_ROUNDED, CELL_OTHER } IntegerCell;

/* Also reads 1,234,567 and 12.0, and an exponent form if it has every digit. */
IntegerCell csv_integer(Slice cell, uint64_t *value);

static inline uint64_t csv_integer_or(Slice cell, uint64_t fallback) {
    uint64_t value = 0;
    if (cell.length && csv_integer(cell, &value) == CELL_INTEGER) return value;
    return fallback;
}

#endif
