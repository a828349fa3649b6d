/* The Overview's bars: where the selected spans spent most of their time. */
#ifndef TRACETOP_QUERY_OVERVIEW_HEAVIEST_H
#define TRACETOP_QUERY_OVERVIEW_HEAVIEST_H

#include "tracetop/query/findings.h"

/* Appends sections for each ledger, whatever query->group is. */
bool overview_add_heaviest(const Query *query, Findings *overview, Error *error);

#endif
