/* Work spread over the machine's cores. */
#ifndef TRACETOP_BASE_PARALLEL_H
#define TRACETOP_BASE_PARALLEL_H

#include "tracetop/base/progress.h"

#include <pthread.h>

/* Too few to repay starting a thread. */
enum { FEW_ITEMS = 50000 };

/* The usable cores, or TRACETOP_THREADS when that is set. */
size_t parallel_threads(void);

/* Those that this thread may use, where it is one of several that share them. */
size_t parallel_share(void);

/* Calls job(context, i) for each i below `count`, in any order and concurrently, and returns when all are done.
 * The caller's thread takes part, so it works where no thread can be started. */
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);

/* The same, but on the caller's thread alone for fewer `items` than FEW_ITEMS. */
void parallel_for_items(size_t items, size_t count, void (*job)(void *context, size_t index), void *context);

/* Like parallel_for, but while the caller waits for the others' jobs it goes on reporting, so that the user can call
 * them off. It reports the load if `task` is NULL. */
void parallel_task(size_t count, void (*job)(void *context, size_t index), void *context, Progress *progress,
                   const char *task);

static inline void parallel_load(size_t count, void (*job)(void *context, size_t index), void *context,
                                 Progress *progress) {
    parallel_task(count, job, context, progress, NULL);
}

/* Waits a moment for a signal; `lock` is held. */
void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

/* Starts a joinable thread that takes no asynchronous signals. */
bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument);

#endif
