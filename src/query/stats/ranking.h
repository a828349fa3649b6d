/* Finds the slowest calls without sorting them all. */
#ifndef TRACETOP_QUERY_STATS_RANKING_H
#define TRACETOP_QUERY_STATS_RANKING_H

#include "tracetop/query/query.h"
#include "tracetop/query/spans.h"

/* In ticks. `stat` says which of an aggregated region's figures stands for its duration. */
long double ranked_duration(const Selection *selection, Stat stat, uint32_t span);

/* An IndexOrder of spans as their files have them. `context` is the run. */
int spans_in_file_order(const void *context, uint32_t a, uint32_t b);

/* The finished spans among `calls`, longest first, for the caller to free; with query->top, only so many.
 * False, with nothing to free, when it was called off. */
bool rank_calls(const Query *query, const Bits *calls, IndexList *slowest);

/* For each of `spans`, the median duration of the run's calls of its kind; 0 if they are too few. The caller frees it.
 */
ALLOCATES Ticks *usual_durations(const Run *run, const IndexList *spans, KindOfCall kind_of);

#endif
