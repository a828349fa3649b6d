/* The critical path summed by name, with what removing each would save. */
#ifndef TRACETOP_ANALYSIS_PATH_ROWS_H
#define TRACETOP_ANALYSIS_PATH_ROWS_H

#include "tracetop/query/grouping.h"
#include "walk.h"

typedef struct {
    uint32_t group;  /* of its spans; NONE for gaps */
    const char *gap; /* what those are called */
    PathCause cause;
    StrId rank; /* that has most of its time */

    Wide time;
    uint64_t calls;
    PathPiece longest;
    long double saving; /* NaN if it was not computed */
} PathRow;

typedef struct {
    KeyList keys;
    VEC(PathRow) rows; /* the longest first */
    Wide causes[CAUSES], total;
} PathRows;

typedef struct {
    Windows windows;
    const Bits *spans; /* those that rows are made of, or NULL for all, and gaps too */
    size_t savings;    /* how many of the first rows get one */
} PathQuestion;

/* Groups by query->group, or else by name. Release rows->rows with vec_free, also after a failure. */
bool path_rows(const Query *query, const PathQuestion *question, PathRows *rows, Error *error);

/* What the windows would gain if no time went to a cause. */
Wide saving_of_cause(Run *run, const Windows *windows, PathCause cause);

Table *path_table(const Query *query, Error *error);
void path_verdict(const Query *query, Findings *findings);

/* Whether its path can be more than one thread's own times. */
bool has_several_causes(const Run *run);

/* Whether time in communication includes waiting for ranks that are not loaded. */
bool lacks_peers(const Graph *graph);

/* The hidden key that names device work by its operator, and all else by its name. */
#define FIX_KEY "what to fix"

#endif
