/* How busy a run and its tracks are over time. */
#ifndef TRACETOP_QUERY_ACTIVITY_H
#define TRACETOP_QUERY_ACTIVITY_H

#include "tracetop/query/table.h"

enum { ACTIVITY_BUCKETS = 1024 };

/* How many tracks are at work in equal parts of the run, for the host and for device streams. Waiting is no work. */
typedef struct Activity {
    double host[ACTIVITY_BUCKETS], device[ACTIVITY_BUCKETS];
    bool has_host, has_device;
} Activity;

/* Of the whole run, whatever is selected. The caller frees it. */
ALLOCATES Activity *activity_compute(const Run *run);

/* The same from query->cache, which owns it. */
const Activity *activity_cached(const Query *query);

/* The buckets in that many columns, as shares of the highest. The caller frees them. */
ALLOCATES double *activity_heights(const double *buckets, size_t columns);

/* Appends `width` columns whose heights follow the buckets. */
void activity_strip(const double *buckets, int width, bool ascii, Text *text);

/* A row for each track with selected spans. */
Table *tracks_table(const Query *query, Error *error);

/* The same as a picture: a ruler, and a strip for each track. */
bool tracks_print(const Query *query, Text *text, Error *error);

/* The least round number (1, 2 or 5 times a power of ten) that is at least `least`. */
long double round_step(long double least);

#endif
