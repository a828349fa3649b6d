/* Which unplaced calls add to a sum. Each lies somewhere inside placed spans, so beside those it would count twice. */
#ifndef TRACETOP_QUERY_UNPLACED_H
#define TRACETOP_QUERY_UNPLACED_H

#include "tracetop/base/map.h"
#include "tracetop/query/query.h"

/* The chosen calls of one site that belong to one sum. */
typedef struct {
    uint32_t sum;
    Wide time;
} UnplacedTime;

/* Empty when zeroed. */
typedef struct {
    VEC(UnplacedTime) times;
    Map known;
} Unplaced;

/* `sum` is the caller's number for what the span would be added to. */
void unplaced_add(Unplaced *unplaced, const Selection *selection, uint32_t span, uint32_t sum);

/* Leaves the times that the placed calls of their sum could not hold. `placed` has those calls' time, by sum. */
void unplaced_drop_held(Unplaced *unplaced, const Selection *selection, const Wide *placed);

void unplaced_free(Unplaced *unplaced);

#endif
