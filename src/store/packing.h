/* Packs one track's spans into rows in which nothing overlaps, each span in the first free row below its parent's. */
#ifndef TRACETOP_STORE_PACKING_H
#define TRACETOP_STORE_PACKING_H

#include "tracetop/base/progress.h"
#include "tracetop/store/run.h"

typedef struct {
    uint32_t *order;     /* the spans, row after row, and within a row by index and so by time */
    IndexList row_start; /* positions in `order`; one more than there are rows */
    Ticks busy;          /* the union of the spans */
} Packing;

/* When it is called off, it holds just the spans that came before. Release it with packing_free. */
Packing pack_track(const Run *run, const Track *track, bool skips_frames, Progress *progress);
void packing_free(Packing *packing);

#endif
