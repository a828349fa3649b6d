/* What the files of this folder share. */
#ifndef TRACETOP_ANALYSIS_STEPS_PARTS_H
#define TRACETOP_ANALYSIS_STEPS_PARTS_H

#include "tracetop/analysis/steps.h"

static inline uint32_t host_span_count(const Run *run) {
    return run_has_launches(run) ? run->launches.first_work : run->span_count;
}

/* What has steps of its own: a process, or where the same code runs on many cores, each of their processors. */
static inline uint64_t stepper_of(const Run *run, const Track *track) {
    return run->sums_over_cores ? (uint64_t)(track - run->tracks.at) : process_key(track);
}

/* What an inference server does in a step. */
typedef enum { PHASE_NONE, PHASE_DECODE, PHASE_PREFILL, PHASE_MIXED, PHASE_OTHER, PHASES } Phase;

/* PHASE_NONE unless it is vLLM's or SGLang's annotation of a step. */
Phase site_phase(const Run *run, const Site *site);

/* Of graph replays in the order of run->steps, keeps those that begin a step. */
void keep_first_replays(const Run *run, IndexList *replays);

/* The steps of one process, as a range of run->steps. */
typedef struct {
    uint32_t first, end;
} Series;

typedef struct {
    const Run *run;
    VEC(Series) series;
    Map of_stepper, of_group; /* to `series`; the second gives the first of a recording, or of a core */
} StepList;

StepList list_steps(const Run *run);
void step_list_free(StepList *list);

/* A process without steps follows the first of its recording that has some; a core's processor, the first of its core.
 */
Series series_of(const StepList *list, const Track *track);

/* Its value of the key `step`. */
StrId step_number(Run *run, uint32_t span, uint32_t turn);

/* The finished device work. */
IndexList work_by_start(const Run *run);

/* A layer, or what lies before, between or after the stacks of layers. */
typedef struct {
    uint32_t first, end;   /* in the work that was divided */
    uint32_t stack, layer; /* each from 1; 0 for what is no layer */
} Stretch;

typedef VEC(Stretch) Stretches;

/* Divides all of a step's work, which is in order of start. Empty if no layers are found. */
Stretches find_layers(const Run *run, const uint32_t *work, uint32_t count);

Table *layers_table(const Query *query, Error *error);

#endif
