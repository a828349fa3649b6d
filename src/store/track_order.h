/* The part of sorting a run that concerns its tracks. */
#ifndef TRACETOP_STORE_TRACK_ORDER_H
#define TRACETOP_STORE_TRACK_ORDER_H

#include "tracetop/store/builder.h"

/* Puts the tracks in display order, and gives each its title and the range that its spans are to have. Sets the run's
 * span_tracks and its counts of spans. Returns each track's new index, for the caller to free. */
ALLOCATES uint32_t *arrange_tracks(Builder *builder);

#endif
