/* Turns spans in file order into the indexed store. */
#ifndef TRACETOP_STORE_INDEX_H
#define TRACETOP_STORE_INDEX_H

#include "tracetop/store/run.h"

/* The column that says which operation an async span belongs to. */
#define ASYNC_ID_COLUMN "async id"

/* Orders tracks, spans and marks, and moves time zero to the first span's start. */
void run_sort(Run *run);

/* Gives each span of a sorted run the innermost span that wholly contains it as its parent. */
void run_nest(Run *run);

/* With the parents set: computes self times, and joins flows to their spans. */
void run_measure(Run *run);

/* All three, for a family with no rule of its own. */
void run_index(Run *run);

/* Moves the unsorted `part` into the unsorted `run`, on the run's clock, and frees it. */
void run_absorb(Run *run, Run *part);

#endif
