/* How long device work ran, however it overlaps. */
#ifndef TRACETOP_ANALYSIS_WORK_TIMES_H
#define TRACETOP_ANALYSIS_WORK_TIMES_H

#include "tracetop/base/cover.h"
#include "tracetop/store/run.h"

/* The time in which work of each kind ran. Start from NO_WORK_TIMES, and add the work in the order of its starts. */
typedef struct {
    Cover all, compute, comm, compute_or_comm;
} WorkTimes;

#define NO_WORK_TIMES ((WorkTimes){NO_COVER, NO_COVER, NO_COVER, NO_COVER})

static inline void work_times_add(WorkTimes *times, Role role, Ticks start, Ticks end) {
    cover_add(&times->all, start, end);
    if (role == ROLE_COPY) return;

    cover_add(role == ROLE_COMPUTE ? &times->compute : &times->comm, start, end);
    cover_add(&times->compute_or_comm, start, end);
}

/* Communication with no compute beside it. */
static inline Ticks exposed_comm(const WorkTimes *times) {
    return times->compute_or_comm.length - times->compute.length;
}

#endif
