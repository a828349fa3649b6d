/* The turns of a program's loop, in any run with true start times, and the layers of a model within them.
 *
 * A span belongs to the step that it lies in or else in which it starts, on whichever thread of the process; device
 * work to the step in which it was launched. A step inferred from a graph replay lasts until the next one begins. */
#ifndef TRACETOP_ANALYSIS_STEPS_H
#define TRACETOP_ANALYSIS_STEPS_H

#include "tracetop/analysis/work_times.h"
#include "tracetop/query/analysis.h"

/* Fills run->steps of a finished run, by recording, process and start. They are the outermost matches of `pattern`, or
 * if that is NULL the first that the run has of: spans of ROLE_STEP, an inference server's annotations, graph replays.
 */
bool steps_choose(Run *run, const char *pattern, Error *error);

/* For each span and summary, the place of its step in run->steps, or NONE. The caller frees it. */
ALLOCATES uint32_t *steps_assign(const Run *run);

/* A key's `prepare` for the step that each span belongs to. */
bool steps_prepare_key(Run *run, Key *key, Progress *progress, Error *error);

typedef struct {
    uint32_t span;
    uint32_t turn;        /* its place among the steps of its process, from 1 */
    Ticks from, to;       /* its period: until its last work ends, from its start or the later end of the step before */
    bool behind_leftover; /* work from before the recording ran in that period */
    bool selected;        /* the rest is of its selected spans */
    uint64_t events;
    Wide device;
    Ticks work_from;    /* the start of the first of `events` */
    WorkTimes launched; /* the work that it launched */
    Cover busy;         /* any work of its process within its period */
} Step;

typedef VEC(Step) Steps;

/* One for each of run->steps. Release them with vec_free. */
Steps steps_measure(Run *run, const Selection *selection);

typedef struct {
    long double period, busy;
} StepMeans;

/* Over the selected, finished steps of all ranks. */
StepMeans steps_mean(const Query *query);

Table *steps_table(const Query *query, Error *error);

/* How long a step takes. */
void steps_findings(const Query *query, Findings *findings);

/* For runs that have steps but no launches. GPU_ANALYSIS offers the same among its own. */
extern const Analysis STEP_ANALYSIS;

extern const Analysis LAYER_ANALYSIS;

#endif
