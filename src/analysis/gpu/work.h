/* Device work by the operator that launched it, and the views that lead with it. */
#ifndef TRACETOP_ANALYSIS_GPU_WORK_H
#define TRACETOP_ANALYSIS_GPU_WORK_H

#include "tracetop/analysis/gpu.h"
#include "tracetop/query/details.h"

/* The `prepare` of the keys kernel_type, op and op_shapes, and of the two that stand for the latter between runs. */
bool prepare_kernel_type(Run *run, Key *key, Progress *progress, Error *error);
bool prepare_op(Run *run, Key *key, Progress *progress, Error *error);
bool prepare_op_shapes(Run *run, Key *key, Progress *progress, Error *error);
bool prepare_stable_op(Run *run, Key *key, Progress *progress, Error *error);
bool prepare_stable_op_shapes(Run *run, Key *key, Progress *progress, Error *error);

/* The innermost operator around the launch of `work`, or NONE. */
static inline uint32_t work_operator(const Run *run, uint32_t work) {
    uint32_t owner = span_caller(run, work);
    return owner != NONE && span_role(run, owner) == ROLE_OPERATOR ? owner : NONE;
}

Table *work_table(const Query *query, Error *error);
Table *operators_table(const Query *query, Error *error);
Table *calls_table(const Query *query, Error *error);

/* Where a piece of work came from, and how it was launched. */
void introduce_work(Run *run, uint32_t span, Details *details);

#endif
