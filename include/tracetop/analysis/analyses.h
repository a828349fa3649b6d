/* The analyses that belong to no one format. */
#ifndef TRACETOP_ANALYSIS_ANALYSES_H
#define TRACETOP_ANALYSIS_ANALYSES_H

#include "tracetop/query/analysis.h"

/* Ends with NULL. */
extern const Analysis *const SHARED_ANALYSES[];

/* Gives a finished run each of them that applies. */
void run_add_shared_analyses(Run *run);

#endif
