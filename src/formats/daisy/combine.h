/* Unites the counters that several daisy runs of one workload recorded. */
#ifndef TRACETOP_FORMATS_DAISY_COMBINE_H
#define TRACETOP_FORMATS_DAISY_COMBINE_H

#include "tracetop/formats/format.h"

/* A new run: the first, with the metrics that only the others have, and with warnings for all that did not pair up.
 * There must be at least one run. The runs stay the caller's. NULL on failure. */
Run *daisy_combine(Run *const *runs, size_t count, const LoadOptions *options, Error *error);

#endif
