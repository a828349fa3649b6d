/* The page that shows how one row of a comparison is spread on each side. */
#ifndef TRACETOP_UI_PANES_HISTOGRAMS_H
#define TRACETOP_UI_PANES_HISTOGRAMS_H

#include "../overlays/page.h"
#include "tracetop/query/diff.h"

/* A zeroed one is empty. */
typedef struct {
    char *title;
    char *captions[2];
    Histogram sides[2];
} Histograms;

/* Fills `histograms`, which the page borrows. */
PageContent histograms_page(Histograms *histograms, const Diff *diff, const DiffRow *row);
void histograms_free(Histograms *histograms);

#endif
