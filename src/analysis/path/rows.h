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
    long double saving;  /* NaN if it was not computed */
    PathCause successor; /* as in Saving */
} PathRow;

typedef struct {
    KeyList keys;
    VEC(PathRow) rows; /* the longest first */
    Wide causes[CAUSES], total;
    Wide before_leftover; /* unexplained time that ends with work from before the recording */
} PathRows;

typedef struct {
    Windows windows;
    const Bits *spans; /* those that rows are made of, or NULL for all, and gaps too */
    size_t savings;    /* how many of the first rows get one */
    bool with_successors;
} PathQuestion;

/* Groups by query->group, or else by name. Release rows->rows with vec_free, also after a failure. */
bool path_rows(const Query *query, const PathQuestion *question, PathRows *rows, Error *error);

typedef struct {
    Wide gain;
    PathCause successor; /* what takes over the path, where the gain falls short of the time on it; or CAUSES */
} Saving;

/* What the windows would gain if no time went to a cause, which has `on_path` of theirs. */
Saving saving_of_cause(Run *run, const Windows *windows, PathCause cause, Wide on_path);

/* The call in which a thread was blocked for most of an unexplained piece, or NONE. */
uint32_t blocked_call(Run *run, const PathPiece *piece);

typedef struct {
    Ticks from, to;
    Wide time; /* that the cause has in it */
} CauseStretch;

/* The shortest stretch, in hundredths of the window, with nine tenths of the cause's time. The window must not be
 * empty, and the graph must have one clock. */
CauseStretch stretch_of_cause(const Graph *graph, Window window, PathCause cause);

Table *path_table(const Query *query, Error *error);
void path_verdict(const Query *query, Findings *findings);

/* Whether its path can be more than one thread's own times. */
bool has_several_causes(const Run *run);

/* Whether time in communication includes waiting for ranks that are not loaded. */
bool lacks_peers(const Graph *graph);

/* The hidden key that names device work by its operator, a collective by its message, and all else by its name. */
#define FIX_KEY "fix"

#endif
