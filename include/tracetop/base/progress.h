/* Lets long work show how far it is and be called off. */
#ifndef TRACETOP_BASE_PROGRESS_H
#define TRACETOP_BASE_PROGRESS_H

#include "tracetop/base/alloc.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

/* For pacing what is shown. */
static inline int64_t monotonic_ms(void) {
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The processor time that this thread has used. */
static inline int64_t thread_time_us(void) {
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

typedef struct Progress Progress;
struct Progress {
    /* Shows `fraction` of `task` as done; false calls the work off. Runs only on the `owner` thread. */
    bool (*show)(Progress *progress, const char *task, double fraction);
    void *context;
    pthread_t owner;
    atomic_bool cancelled;
    atomic_uint_least64_t bytes_done; /* of a load, over all its files */
    uint64_t bytes_total;             /* 0 when unknown */
};

static inline bool progress_cancelled(const Progress *progress) { return progress && progress->cancelled; }

/* False when the work should stop. Safe on any thread; NULL never stops. */
static inline bool progress_report(Progress *progress, const char *task, double fraction) {
    if (!progress) return true;
    if (progress->cancelled) return false;

    if (pthread_equal(pthread_self(), progress->owner)) {
        if (!progress->show(progress, task, fraction)) progress->cancelled = true;
    }
    return !progress->cancelled;
}

static inline bool progress_report_load(Progress *progress) {
    double fraction = 0;

    if (progress && progress->bytes_total) fraction = (double)progress->bytes_done / (double)progress->bytes_total;
    return progress_report(progress, "Loading", MIN(fraction, 1));
}

/* For a loop over items: reports now and then. */
static inline bool progress_step(Progress *progress, const char *task, size_t done, size_t total) {
    enum { ITEMS_PER_REPORT = 65536 };

    if (done % ITEMS_PER_REPORT != ITEMS_PER_REPORT - 1) return true;
    return progress_report(progress, task, (double)done / (double)total);
}

#endif
