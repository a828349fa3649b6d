/* What can be said of a run's allocations: memory and alive. It knows no file format.
 *
 * A format adds Allocations, gives its operators their role and its tracks their ranks, and may have a key "module". */
#ifndef TRACETOP_ANALYSIS_MEMORY_H
#define TRACETOP_ANALYSIS_MEMORY_H

#include "tracetop/query/analysis.h"

/* Applies to the runs that GPU_ANALYSIS does, so that one without allocations can say how to record them. */
extern const Analysis MEMORY_ANALYSIS;

#endif
