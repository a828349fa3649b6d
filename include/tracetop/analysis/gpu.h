/* What can be said of any run whose host launches work on devices. It needs only the store's roles, ranks and
 * devices, and knows no file format. */
#ifndef TRACETOP_ANALYSIS_GPU_H
#define TRACETOP_ANALYSIS_GPU_H

#include "tracetop/query/figures.h"
#include "tracetop/query/findings.h"

/* The column of the ids that a launch call shares with its work. */
#define CORRELATION_COLUMN "correlation"

/* On a sorted run, before nesting: shortens and counts work whose duration its own stream proves impossible. */
void gpu_clip_impossible_work(Run *run);

/* On a nested and measured run: fills run->launches and run->loans, from the correlation ids and from the flows that
 * lead from the host to work without one. */
void gpu_link(Run *run);

/* A key's `prepare` for the step that each span belongs to. */
bool gpu_prepare_step(Run *run, Key *key, Progress *progress, Error *error);

Table *gpu_table(const Query *query, Error *error);
Table *gaps_table(const Query *query, Error *error);
Table *steps_table(const Query *query, Error *error);
Table *ranks_table(const Query *query, Error *error);

void gpu_findings(const Query *query, Findings *findings);

/* Wall time and the devices' busy time, of the whole run or of a step. */
bool gpu_figures(const Query *query, Figures *figures);

#endif
