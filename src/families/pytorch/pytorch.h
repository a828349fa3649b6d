/* PyTorch profiler (Kineto) traces. */
#ifndef TRACETOP_FAMILIES_PYTORCH_PYTORCH_H
#define TRACETOP_FAMILIES_PYTORCH_PYTORCH_H

#include "tracetop/query/findings.h"

enum { SLOT_TARGET = SITE_FAMILY, SLOT_SHAPES };
enum { SLOT_STREAM = TRACK_FAMILY, SLOT_DEVICE, SLOT_RANK };

typedef enum { ROLE_OTHER, ROLE_OPERATOR, ROLE_ANNOTATION, ROLE_CALL, ROLE_WORK, ROLE_SUMMARY } Role;
typedef enum { WORK_COMPUTE, WORK_COMMUNICATION, WORK_OTHER } WorkClass;

typedef struct {
    uint8_t *role, *work_class; /* by site */
} Profile;

#define CORRELATION_COLUMN "correlation"
#define STEP_NAME "ProfilerStep*"

/* Fills run->launches from the correlation ids. */
void link_launches(Run *run);

/* Marks the calls that key_averages() counts as part of their parent. */
void fold_repeated_calls(Run *run);

bool prepare_step(Run *run, Key *key, Progress *progress, Error *error);
bool prepare_module(Run *run, Key *key, Progress *progress, Error *error);

typedef enum { IDLE_HOST, IDLE_KERNEL, IDLE_OTHER, IDLE_CAUSES } IdleCause;
extern const char *const IDLE_WORDS[IDLE_CAUSES];

typedef struct {
    Ticks from, to;
    uint32_t before, after; /* the work on each side */
    IdleCause cause;
} Gap;

/* The selected work of one GPU. */
typedef struct {
    const Track *track; /* its first stream */
    uint32_t events, streams, unattributed;
    Ticks first, last, busy, compute, communication, exposed, idle[IDLE_CAUSES];
    Wide sum;
    VEC(Gap) gaps;
} Gpu;

typedef VEC(Gpu) Gpus;

Gpus gpus_measure(const Selection *selection, bool with_gaps);
void gpus_free(Gpus *gpus);

Table *gpu_table(const Query *query, Error *error);
Table *gaps_table(const Query *query, Error *error);
Table *steps_table(const Query *query, Error *error);
Table *ranks_table(const Query *query, Error *error);
void pytorch_findings(const Query *query, Findings *findings);

#endif
