/* Tables in which a row is one span. */
#ifndef TRACETOP_QUERY_SPANS_H
#define TRACETOP_QUERY_SPANS_H

#include "tracetop/query/table.h"

/* Every selected span, by start. */
Table *events_table(const Query *query, Error *error);

/* The finished calls, longest first; with query->top, only so many. Aggregated regions rank by query->stat. */
Table *slowest_table(const Query *query, Error *error);

/* The same of `calls` alone, each beside the median of the run's calls that are of its kind. */
#define NO_KIND UINT64_MAX /* for a call that is like no other */
typedef uint64_t (*KindOfCall)(const Run *run, uint32_t span);
Table *slowest_of_their_kind(const Query *query, const Bits *calls, KindOfCall kind_of, Error *error);

#endif
