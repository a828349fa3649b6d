#include "tracetop/base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_THREADS = 32, STACK_BYTES = 2 << 20 };

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*job)(void *, size_t);
    void *context;
    size_t share; /* of each of its threads */
    Progress *progress;
    const char *task;

    pthread_mutex_t lock;
    pthread_cond_t helper_ended;
    size_t helpers_ended; /* guarded by `lock` */
} Batch;

/* 0 outside a batch. */
static _Thread_local size_t share;

static long usable_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

size_t parallel_threads(void) {
    const char *chosen = getenv("TRACETOP_THREADS");
    long count = chosen ? strtol(chosen, NULL, 10) : usable_cores();

    return (size_t)CLAMP(count, 1, MAX_THREADS);
}

size_t parallel_share(void) { return share ? share : parallel_threads(); }

/* All but the faults, which must reach the thread that caused them. */
static void block_asynchronous_signals(sigset_t *before) {
    sigset_t blocked;

    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument) {
    pthread_attr_t attributes;
    sigset_t before;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);

    block_asynchronous_signals(&before); /* the new thread inherits the mask */
    int status = pthread_create(thread, &attributes, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    pthread_attr_destroy(&attributes);
    return status == 0;
}

void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock) {
    enum { MOMENT_NS = 50 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };
    struct timespec deadline;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + MOMENT_NS) / SECOND_NS;
    deadline.tv_nsec = (deadline.tv_nsec + MOMENT_NS) % SECOND_NS;

    pthread_cond_timedwait(condition, lock, &deadline);
}

static void take_jobs(Batch *batch) {
    size_t outer_share = share;
    share = batch->share;

    for (size_t index = batch->next++; index < batch->count; index = batch->next++) batch->job(batch->context, index);
    share = outer_share;
}

static void *help(void *argument) {
    Batch *batch = argument;

    take_jobs(batch);

    pthread_mutex_lock(&batch->lock);
    batch->helpers_ended++;
    pthread_cond_signal(&batch->helper_ended);
    pthread_mutex_unlock(&batch->lock);
    return NULL;
}

static bool helpers_have_ended(Batch *batch, size_t started) {
    pthread_mutex_lock(&batch->lock);
    if (batch->helpers_ended < started) wait_briefly(&batch->helper_ended, &batch->lock);
    bool ended = batch->helpers_ended == started;
    pthread_mutex_unlock(&batch->lock);

    return ended;
}

static void run_batch(Batch *batch, size_t threads) {
    pthread_t helpers[MAX_THREADS];
    size_t started = 0;
    size_t wanted = MIN(threads, batch->count); /* the caller's thread among them */

    batch->share = MAX(parallel_share() / MAX(wanted, 1), 1);
    pthread_mutex_init(&batch->lock, NULL);
    pthread_cond_init(&batch->helper_ended, NULL);

    while (started + 1 < wanted) {
        if (!thread_start(&helpers[started], help, batch)) break;
        started++;
    }
    take_jobs(batch);

    while (batch->progress && !helpers_have_ended(batch, started)) {
        if (batch->task) progress_report(batch->progress, batch->task, 1);
        else progress_report_load(batch->progress);
    }
    for (size_t i = 0; i < started; i++) pthread_join(helpers[i], NULL);

    pthread_cond_destroy(&batch->helper_ended);
    pthread_mutex_destroy(&batch->lock);
}

void parallel_for_items(size_t items, size_t count, void (*job)(void *, size_t), void *context) {
    Batch batch = {.count = count, .job = job, .context = context};
    size_t threads = items < FEW_ITEMS ? 1 : parallel_share();

    run_batch(&batch, threads);
}

void parallel_task(size_t count, void (*job)(void *, size_t), void *context, Progress *progress, const char *task) {
    Batch batch = {.count = count, .job = job, .context = context, .progress = progress, .task = task};

    run_batch(&batch, parallel_share());
}

void parallel_for(size_t count, void (*job)(void *, size_t), void *context) {
    parallel_task(count, job, context, NULL, NULL);
}
