/* Scoped timers that write the TIMING: lines which tracetop reads. There is nothing to link. It needs C11 or C++11,
 * and GCC or Clang.
 *
 *     tracetop_timing_enable(1);
 *     tracetop_timing_context("rows=%d", rows);
 *     {
 *         TRACETOP_TIME("solve");
 *         ...
 *     }
 *     tracetop_timing_flush(stderr);
 *
 * Timers start switched off, and then cost a load and a branch. Define TRACETOP_TIMING_DISABLE to compile them out.
 * Each thread buffers its own records and must flush them itself. */
#ifndef TRACETOP_TIMING_H
#define TRACETOP_TIMING_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *category; /* NULL when the timer is not running */
    long long start_ns;
} TracetopTimer;

typedef struct {
    const char *category;
    char *context; /* owned; in place of a category */
    long long ns;
} TracetopRecord;

typedef struct {
    TracetopRecord *records;
    size_t count, capacity, lost;
} TracetopBuffer;

/* Weak, so that all the source files of a program share one of each. */
extern int tracetop_timing_switch;
extern __thread TracetopBuffer tracetop_timing_buffer;
__attribute__((weak)) int tracetop_timing_switch;
__attribute__((weak)) __thread TracetopBuffer tracetop_timing_buffer;

static inline void tracetop_timing_enable(int on) { __atomic_store_n(&tracetop_timing_switch, on, __ATOMIC_RELAXED); }

static inline int tracetop_timing_enabled(void) {
#ifdef TRACETOP_TIMING_DISABLE
    return 0;
#else
    return __atomic_load_n(&tracetop_timing_switch, __ATOMIC_RELAXED) != 0;
#endif
}

static inline long long tracetop_timing_now_ns(void) {
    struct timespec now;
#ifdef CLOCK_MONOTONIC
    clock_gettime(CLOCK_MONOTONIC, &now);
#else
    timespec_get(&now, TIME_UTC); /* all that strict C11 offers */
#endif
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Takes over the record's context. */
static inline void tracetop_buffer_add(TracetopBuffer *buffer, TracetopRecord record) {
    if (buffer->count == buffer->capacity) {
        size_t capacity = buffer->capacity ? 2 * buffer->capacity : 1024;
        void *records = realloc(buffer->records, capacity * sizeof record);
        if (!records) {
            free(record.context);
            buffer->lost++;
            return;
        }
        buffer->records = (TracetopRecord *)records;
        buffer->capacity = capacity;
    }
    buffer->records[buffer->count++] = record;
}

/* Records a time measured elsewhere, as by a GPU. A category has no blank or colon, and must last until the flush. */
static inline void tracetop_timing_record(const char *category, long long ns) {
    TracetopRecord record = {category, NULL, ns};
    if (tracetop_timing_enabled()) tracetop_buffer_add(&tracetop_timing_buffer, record);
}

static inline TracetopTimer tracetop_timer_start(const char *category) {
    TracetopTimer timer = {NULL, 0};
    if (tracetop_timing_enabled()) {
        timer.category = category;
        timer.start_ns = tracetop_timing_now_ns();
    }
    return timer;
}

/* A second stop does nothing. */
static inline void tracetop_timer_stop(TracetopTimer *timer) {
    if (timer->category) tracetop_timing_record(timer->category, tracetop_timing_now_ns() - timer->start_ns);
    timer->category = NULL;
}

#define TRACETOP_JOIN_EXPANDED(a, b) a##b
#define TRACETOP_JOIN(a, b) TRACETOP_JOIN_EXPANDED(a, b)

/* Times the rest of the enclosing block, however it is left. */
#define TRACETOP_TIME(category)                                                                                        \
    __attribute__((cleanup(tracetop_timer_stop), unused)) TracetopTimer TRACETOP_JOIN(tracetop_timer_, __COUNTER__) =  \
        tracetop_timer_start(category)

/* Opens a problem, to which the following records belong. The text is key=value pairs joined by commas. */
__attribute__((format(printf, 1, 2))) static inline void tracetop_timing_context(const char *format, ...) {
    if (!tracetop_timing_enabled()) return;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    TracetopRecord record = {NULL, length < 0 ? NULL : (char *)malloc((size_t)length + 1), 0};
    if (!record.context) {
        tracetop_timing_buffer.lost++;
        return;
    }
    va_start(arguments, format);
    vsnprintf(record.context, (size_t)length + 1, format, arguments);
    va_end(arguments);
    tracetop_buffer_add(&tracetop_timing_buffer, record);
}

/* What `timers` timers cost. The best of several rounds, so that an interruption is not charged to every timer. */
static inline long long tracetop_timing_calibrate(size_t timers) {
    enum { ROUNDS = 8, TIMERS_A_ROUND = 128 };
    TracetopBuffer scratch = {NULL, 0, 0, 0};
    long long best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        long long begin = tracetop_timing_now_ns();
        for (int i = 0; i < TIMERS_A_ROUND; i++) {
            long long start = tracetop_timing_now_ns();
            TracetopRecord record = {"", NULL, tracetop_timing_now_ns() - start};
            tracetop_buffer_add(&scratch, record);
        }
        long long took = tracetop_timing_now_ns() - begin;
        if (round == 0 || took < best) best = took;
    }
    free(scratch.records);
    return best * (long long)timers / TIMERS_A_ROUND;
}

/* Prints integers, because %f would follow the locale's decimal comma. */
static inline void tracetop_timing_print(FILE *out, const char *category, long long ns) {
    fprintf(out, "TIMING:%s:%s%lld.%06lld\n", category, ns < 0 ? "-" : "", llabs(ns / 1000000), llabs(ns % 1000000));
}

/* Writes and forgets this thread's records, then a timing_overhead record for them. Call it outside all timers.
 * Returns 0, or -1 if the write failed or memory ran out for a record. */
static inline int tracetop_timing_flush(FILE *out) {
    const TracetopBuffer buffer = tracetop_timing_buffer, empty = {NULL, 0, 0, 0};
    size_t timers = 0;
    tracetop_timing_buffer = empty;
    if (buffer.count) fputc('\n', out); /* a record glued to other output would not be read */
    for (size_t i = 0; i < buffer.count; i++) {
        const TracetopRecord *record = &buffer.records[i];
        if (record->context) fprintf(out, "TIMING_CONTEXT:%s\n", record->context);
        else tracetop_timing_print(out, record->category, record->ns);
        timers += !record->context;
        free(record->context);
    }
    free(buffer.records);
    if (timers) tracetop_timing_print(out, "timing_overhead", tracetop_timing_calibrate(timers));
    return fflush(out) == 0 && !ferror(out) && !buffer.lost ? 0 : -1;
}

#ifdef __cplusplus
}
#endif

#endif
