/* Tenstorrent's ops report, ops_perf_results*.csv, for a run that has one beside it. */
#ifndef TRACETOP_FORMATS_TTOPS_H
#define TRACETOP_FORMATS_TTOPS_H

#include "tracetop/query/findings.h"

/* Whether load_run read this run from an ops report. The functions below need such a `report`. */
bool ttops_is_report(const Run *run);

/* The perf table of all of `report`, as the answer to a query about another run. Only the query's grouping applies,
 * and the rows lead nowhere. NULL on failure. */
Table *ttops_perf(Run *report, const Query *query, Error *error);

/* Adds the findings about all of `report` to another run's. Each leads to that run's view "perf". */
void ttops_findings(Run *report, Findings *findings);

#endif
