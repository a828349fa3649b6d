/* Tables drawn as pictures, which have no cursor of their own. */
#ifndef TRACETOP_UI_WIDGETS_PICTURES_H
#define TRACETOP_UI_WIDGETS_PICTURES_H

#include "tracetop/ui/table_view.h"

/* ranges.c: a bar for each row, from its start to its end, on one ruler. For a table with look.range. */
enum { RANGES_MARGIN = 2 }; /* the lines of the ruler and the legend */
void ranges_draw(TableView *view, Grid *grid, Rect rect);

/* heat_map.c: a line for each value of look.map.y, and a column for each of look.map.x. */
int heat_map_height(Table *table);
void heat_map_draw(Table *table, Grid *grid, Rect rect);

/* heat.c */

typedef struct {
    long double low, high;
    bool in_cycles;
} HeatScale;

/* A value's colour or shade, with its number where that fits. */
void heat_draw_cell(Grid *grid, Rect cell, long double value, HeatScale scale, bool flagged);

/* The least value, the colours, the greatest. Returns the columns used. */
int heat_draw_scale(Grid *grid, Rect line, HeatScale scale);

#endif
