#include "tracetop/base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_THREADS = 32, STACK_BYTES = 2 << 20, FEW_ITEMS = 50000 };

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*job)(void *, size_t);
    void *context;
} Batch;

size_t parallel_threads(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) count = CPU_COUNT(&allowed);
#endif
    const char *chosen = getenv("TRACETOP_THREADS");
    if (chosen) count = strtol(chosen, NULL, 10);
    return (size_t)CLAMP(count, 1, MAX_THREADS);
}

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started = pthread_create(thread, &attributes, body, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static void *take_jobs(void *argument) {
    Batch *batch = argument;
    for (size_t i = 0; (i = atomic_fetch_add(&batch->next, 1)) < batch->count;) batch->job(batch->context, i);
    return NULL;
}

void parallel_for_items(size_t items, size_t count, void (*job)(void *, size_t), void *context) {
    Batch batch = {.count = count, .job = job, .context = context};
    pthread_t helpers[MAX_THREADS];
    size_t started = 0, threads = items < FEW_ITEMS ? 1 : parallel_threads();
    while (started + 1 < MIN(threads, count) && thread_start(&helpers[started], take_jobs, &batch)) started++;
    take_jobs(&batch);
    while (started) pthread_join(helpers[--started], NULL);
}

void parallel_for(size_t count, void (*job)(void *, size_t), void *context) {
    parallel_for_items(SIZE_MAX, count, job, context);
}
