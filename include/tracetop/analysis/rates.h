/* How much operators and collectives had to do, and how fast they did it: rates and messages. It knows no file format,
 * only the slots of analysis/gpu.h. Every number here is NaN where it is not known. */
#ifndef TRACETOP_ANALYSIS_RATES_H
#define TRACETOP_ANALYSIS_RATES_H

#include "tracetop/query/analysis.h"

/* What one rank's part in a collective moves. */
typedef struct {
    const char *collective; /* as recorded, or NULL; it lives as long as the run */
    long double bytes;      /* the greater of what goes in and what comes out */
    double ranks;
    double bus_factor; /* bytes / time, times this, is the bus bandwidth */
} Message;

/* All unknown for a span that is not ROLE_COMM. */
Message span_message(const Run *run, uint32_t span);

/* "allreduce, 17.6 MB", and unless `ticks` is NaN " at 3.45 GB/s": the bus bandwidth if it took that long. Empty where
 * the message was not recorded. */
Label message_label(const Run *run, uint32_t span, long double ticks);

typedef struct {
    long double flop, bytes; /* the bytes are those of its operands and result, each moved once */
    Ticks device;            /* of all the work below it; 0 if none was recorded whole */
    double pct_peak;         /* of the peak that bounds it; never above 100 */
    const char *bound;       /* "compute", "memory" or NULL */
} OperatorRate;

/* False unless the span is a matrix product, a convolution or attention, and lies in no other. */
bool span_rate(const Run *run, uint32_t span, OperatorRate *rate);

/* Applies to the runs that gpu_index has seen. */
extern const Analysis RATES_ANALYSIS;

#endif
