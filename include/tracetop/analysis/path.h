/* What limits a run, and what a change would gain: the critical path, and the run replayed with other durations.
 * tracetop-formats(5) has the rules. */
#ifndef TRACETOP_ANALYSIS_PATH_H
#define TRACETOP_ANALYSIS_PATH_H

#include "tracetop/query/analysis.h"

/* Why the run can have no critical path, as a clause; NULL if it can. The functions below need that. */
const char *path_obstacle(const Run *run);

/* Visits the pieces of the whole run's path, in no order; of the first model's, where there are rivals. */
void path_visit(Run *run, PieceVisitor visit, void *context);

/* Adds to `times` the causes in the period of run->steps.at[step]. */
void path_step_causes(Run *run, size_t step, Wide times[CAUSES]);

/* CAUSES if all are 0. */
PathCause largest_cause(const Wide times[CAUSES]);

/* As in "Host-bound", and "time on the host". */
const char *cause_verdict(PathCause cause);
const char *cause_phrase(PathCause cause);

/* FACTOR:FILTER. `filter` points into the text that was parsed. */
typedef struct {
    double factor;
    const char *filter;
} WhatIf;

bool what_if_parse(const char *text, WhatIf *change, Error *error);

/* Turns a finished run that nothing has looked at yet into the prediction of itself under `changes`, each of which is
 * FACTOR:FILTER. A failure leaves its times as they were. */
bool run_predict(Run *run, const TextList *changes, Progress *progress, Error *error);

/* Warns that run->prediction is set, if it is. run_predict does so itself. */
void warn_of_prediction(Run *run);

extern const Analysis PATH_ANALYSIS;

#endif
