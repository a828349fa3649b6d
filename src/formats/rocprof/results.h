/* The results.json of the older rocprof: Chrome events whose true times, process and GPU are in their arguments. */
#ifndef TRACETOP_FORMATS_ROCPROF_RESULTS_H
#define TRACETOP_FORMATS_ROCPROF_RESULTS_H

#include "rocprof.h"

/* Where an event is drawn, in whole microseconds. Its pid tells its kind, and flows name it by nothing else. */
typedef struct {
    int64_t pid, tid, ts;
} Spot;

typedef struct {
    Spot spot;
    Ticks start, duration;
    uint64_t offset;
    int64_t process; /* or -1 */
    int64_t device, stream;
    uint32_t site;
    uint32_t launch; /* the number of the call among the results, for it and for its work; or NONE */
} Result;

typedef struct {
    Spot spot;
    int64_t id;
} FlowEnd;

typedef struct {
    Recorder recorder; /* only makes sites */
    VEC(Result) all;
    VEC(FlowEnd) departures, arrivals;
    Text scratch;
} Results;

/* Sets each `launch` that the flows tell. */
void link_results(Results *results);

#endif
