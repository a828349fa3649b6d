/* The spans of one async operation, which may begin on any thread of its process. */
#include "reader.h"
#include "tracetop/base/sort.h"

static int earlier_then_longer(const void *context, uint32_t a, uint32_t b) {
    const Run *run = context;
    if (run->start[a] != run->start[b]) return COMPARE(run->start[a], run->start[b]);
    return COMPARE(run->duration[b], run->duration[a]);
}

static uint32_t process_of(const ChromeReader *reader, uint32_t span) {
    return reader->threads.at[reader->thread_of_track.at[reader->builder->track[span]]].process;
}

/* Spans nest only within a track. */
static void follow_outer_spans(ChromeReader *reader, const uint32_t *spans, size_t count) {
    Run *run = reader->run;
    uint32_t outer = spans[0];

    for (size_t i = 1; i < count; i++) {
        uint32_t span = spans[i];
        bool is_inside = run->start[span] < span_end(run, outer) && span_end(run, span) <= span_end(run, outer);

        if (!is_inside || run->flags[outer] & SPAN_UNFINISHED) outer = span;
        else if (process_of(reader, span) == process_of(reader, outer))
            reader->builder->track[span] = reader->builder->track[outer];
    }
}

/* A step runs on to the next one; a past step reaches back to the one before. */
static void measure_steps(ChromeReader *reader, const uint32_t *spans, size_t count, const Map *steps) {
    Run *run = reader->run;
    uint32_t whole = NONE, running = NONE;
    Ticks boundary = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t span = spans[i], step = map_get(steps, span);
        Ticks time = run->start[span];
        if (step == NONE) {
            whole = span;
            running = NONE;
            boundary = time;
            continue;
        }

        bool is_open = whole != NONE && run->flags[whole] & SPAN_UNFINISHED;
        if (whole == NONE || (time > span_end(run, whole) && !is_open)) {
            warn(&run->warnings, WARN_UNMATCHED, run_location(run, run->offset[span]),
                 "a step lies outside its operation and has no length");
            continue;
        }

        if (running != NONE) {
            run->duration[running] = time - run->start[running];
            run->flags[running] &= (uint8_t)~SPAN_UNFINISHED;
        }
        reader->builder->track[span] = reader->builder->track[whole];
        if (reader->steps.at[step].is_past) {
            run->start[span] = running == NONE ? boundary : time;
            run->duration[span] = time - run->start[span];
            running = NONE;
        } else {
            run->duration[span] = MAX(span_end(run, whole) - time, 0);
            run->flags[span] |= is_open ? SPAN_UNFINISHED : 0;
            running = span;
        }
        boundary = time;
    }
}

void reader_arrange_async(ChromeReader *reader) {
    const Pairs *pairs = &reader->async;
    IndexList spans = {0};
    VEC(int64_t) operations = {0};
    Map steps = {0};

    for (size_t i = 0; i < pairs->begins.count; i++) {
        vec_push(&spans, pairs->begins.at[i]);
        vec_push(&operations, pairs->stacks.at[i]);
    }
    for (uint32_t i = 0; i < reader->steps.count; i++) {
        vec_push(&spans, reader->steps.at[i].span);
        vec_push(&operations, reader->steps.at[i].operation);
        map_put(&steps, reader->steps.at[i].span, i);
    }
    sort_by_key(operations.at, spans.at, spans.count, earlier_then_longer, reader->run);

    for (size_t from = 0, to = 0; from < spans.count; from = to) {
        while (to < spans.count && operations.at[to] == operations.at[from]) to++;
        follow_outer_spans(reader, spans.at + from, to - from);
        if (steps.count) measure_steps(reader, spans.at + from, to - from, &steps);
    }

    map_free(&steps);
    vec_free(&operations);
    vec_free(&spans);
}
