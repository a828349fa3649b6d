/* The spans of one async operation, which may begin on any thread of its process. */
#include "reader.h"
#include "tracetop/base/sort.h"

static int earlier_then_longer(const void *context, uint32_t a, uint32_t b) {
    const Run *run = context;
    if (run->start[a] != run->start[b]) return COMPARE(run->start[a], run->start[b]);
    return COMPARE(run->duration[b], run->duration[a]);
}

static bool is_unfinished(const Run *run, uint32_t span) { return run->flags[span] & SPAN_UNFINISHED; }

static uint32_t process_of(const ChromeReader *reader, uint32_t span) {
    return reader->threads.at[reader_thread_of_span(reader, span)].process;
}

/* Spans nest only within a track. */
static void follow_outer_spans(ChromeReader *reader, const uint32_t *spans, size_t count) {
    Run *run = reader->run;
    uint32_t outer = spans[0];

    for (size_t i = 1; i < count; i++) {
        uint32_t span = spans[i];
        bool is_inside = run->start[span] < span_end(run, outer) && span_end(run, span) <= span_end(run, outer);

        if (!is_inside || is_unfinished(run, outer)) outer = span;
        else if (process_of(reader, span) == process_of(reader, outer))
            reader->builder->track[span] = reader->builder->track[outer];
    }
}

/* How far the steps of one operation have come. */
typedef struct {
    uint32_t whole;   /* the span that they divide, or NONE */
    uint32_t running; /* the step that lasts until the next, or NONE */
    Ticks boundary;   /* the time of the last step, or the start of the whole */
} StepCursor;

static bool lies_within(const Run *run, uint32_t whole, Ticks time) {
    if (whole == NONE) return false;
    return is_unfinished(run, whole) || time <= span_end(run, whole);
}

/* A step runs on to the next one; a past step reaches back to the one before. */
static void measure_step(Run *run, StepCursor *cursor, uint32_t span, bool is_past) {
    Ticks time = run->start[span];

    if (cursor->running != NONE) {
        run->duration[cursor->running] = time - run->start[cursor->running];
        run->flags[cursor->running] &= (uint8_t)~SPAN_UNFINISHED;
    }

    if (is_past) {
        if (cursor->running == NONE) run->start[span] = cursor->boundary;
        run->duration[span] = time - run->start[span];
        cursor->running = NONE;
    } else {
        run->duration[span] = MAX(span_end(run, cursor->whole) - time, 0);
        if (is_unfinished(run, cursor->whole)) run->flags[span] |= SPAN_UNFINISHED;
        cursor->running = span;
    }
    cursor->boundary = time;
}

static void measure_steps(ChromeReader *reader, const uint32_t *spans, size_t count, const Map *step_of_span) {
    Run *run = reader->run;
    StepCursor cursor = {.whole = NONE, .running = NONE};

    for (size_t i = 0; i < count; i++) {
        uint32_t span = spans[i];
        uint32_t step = map_get(step_of_span, span);

        if (step == NONE) {
            cursor = (StepCursor){.whole = span, .running = NONE, .boundary = run->start[span]};
        } else if (lies_within(run, cursor.whole, run->start[span])) {
            reader->builder->track[span] = reader->builder->track[cursor.whole];
            measure_step(run, &cursor, span, reader->steps.at[step].is_past);
        } else {
            warn(&run->warnings, WARN_UNMATCHED, run_location(run, run->offset[span]),
                 "a step lies outside its operation and has no length");
        }
    }
}

void reader_arrange_async(ChromeReader *reader) {
    const Pairs *pairs = &reader->async;
    IndexList spans = {0};
    VEC(int64_t) operations = {0};
    Map step_of_span = {0};

    for (size_t i = 0; i < pairs->begins.count; i++) {
        vec_push(&spans, pairs->begins.at[i]);
        vec_push(&operations, pairs->stacks.at[i]);
    }
    for (uint32_t i = 0; i < reader->steps.count; i++) {
        const AsyncStep *step = &reader->steps.at[i];
        vec_push(&spans, step->span);
        vec_push(&operations, step->operation);
        map_put(&step_of_span, step->span, i);
    }
    sort_by_key(operations.at, spans.at, spans.count, earlier_then_longer, reader->run);

    size_t from = 0;
    while (from < spans.count) {
        size_t to = from + 1;
        while (to < spans.count && operations.at[to] == operations.at[from]) to++;

        follow_outer_spans(reader, spans.at + from, to - from);
        if (step_of_span.count) measure_steps(reader, spans.at + from, to - from, &step_of_span);
        from = to;
    }

    map_free(&step_of_span);
    vec_free(&operations);
    vec_free(&spans);
}
