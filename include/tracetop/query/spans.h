/* Tables in which a row is one span. */
#ifndef TRACETOP_QUERY_SPANS_H
#define TRACETOP_QUERY_SPANS_H

#include "tracetop/query/table.h"

/* Every selected span, by start. */
Table *events_table(const Query *query, Error *error);

/* The finished calls, longest first; with query->top, only so many. Aggregated regions rank by query->stat. */
Table *slowest_table(const Query *query, Error *error);

#endif
