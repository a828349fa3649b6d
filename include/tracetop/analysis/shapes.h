#ifndef TRACETOP_ANALYSIS_SHAPES_H
#define TRACETOP_ANALYSIS_SHAPES_H

#include "tracetop/query/table.h"

/* The form that a screen has room for: 8x64 64x32, without the inputs that are no tensors. `shapes` may be NULL. */
Cell short_shapes_cell(Table *table, const char *shapes);

#endif
