/* Findings as boxed panels, on a page that is at least as tall as the screen. */
#ifndef TRACETOP_UI_WIDGETS_DASHBOARD_H
#define TRACETOP_UI_WIDGETS_DASHBOARD_H

#include "tracetop/query/findings.h"
#include "tracetop/ui/grid.h"

enum { PANEL_INSET = 2, PANEL_FRAME = 2 };

/* Where a finding is on the page. */
typedef struct {
    uint32_t finding;
    Rect rect;
} Slot;

typedef struct {
    const Finding *heading;
    uint32_t first, end; /* its findings */
    bool spans_page, is_cut;

    int least, most; /* heights, with the frame */
    int column;
    Rect rect;
    size_t first_slot, end_slot;
} Panel;

typedef struct {
    VEC(Panel) panels;
    VEC(Slot) slots; /* down each column in turn */
    int height;
} Dashboard;

void dashboard_lay_out(Dashboard *board, const Findings *findings, int width, int height, bool ascii);
void dashboard_free(Dashboard *board);

/* Shows the page from its line `top`. `cursor` is a finding. */
void dashboard_draw(const Dashboard *board, const Findings *findings, size_t cursor, int top, Grid *grid, Rect rect);

/* The width of a panel that shows all of a row's label. */
int row_width(const Finding *line, bool ascii);

/* The lines that a breakdown needs to name its causes. */
int causes_legend_height(const Finding *finding, int width);

#endif
