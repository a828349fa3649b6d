#ifndef TRACETOP_QUERY_OVERVIEW_LISTS_H
#define TRACETOP_QUERY_OVERVIEW_LISTS_H

#include "tracetop/query/findings.h"

/* The longest calls and the busiest tracks, where device work does not say more. */
void overview_add_common_lists(const Query *query, Findings *findings);

#endif
