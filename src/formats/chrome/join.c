/* Adds a segment to the reader of its file. Things are numbered as they would have been had the reader read on. */
#include "reader.h"
#include "tracetop/store/index.h"

/* The reader's numbers, by the segment's. */
typedef struct {
    StrId *text, *identity;
    uint32_t *thread, *track;
    uint32_t first_span;
} Numbers;

/* Its end would close it on sight, but in a segment has no begin to see. */
static bool is_within_clang_include(const ChromeReader *reader) {
    const Run *run = reader->run;
    if (!reader->async.begins.count) return false;

    uint32_t last = vec_last(&reader->async.begins);
    return last == run->span_count - 1 && same_text(run_text(run, span_slot(run, last, SITE_CAT)), CLANG_INCLUDE);
}

static size_t columns_of_both(const Run *run, const Run *later) {
    size_t count = run->columns.count;

    for (size_t i = 0; i < later->columns.count; i++) count += !run_find_column(run, later->columns.at[i]->name);
    return count;
}

bool reader_can_join(const ChromeReader *reader, const ChromeReader *segment) {
    const Run *run = reader->run, *later = segment->run;

    return (uint64_t)run->span_count + later->span_count < SPAN_LIMIT &&
           run->marks.count + later->marks.count < SPAN_LIMIT &&
           run->tracks.count + later->tracks.count <= TRACK_LIMIT && columns_of_both(run, later) <= COLUMN_LIMIT &&
           !is_within_clang_include(reader);
}

static uint32_t *join_threads(ChromeReader *reader, const ChromeReader *segment, const StrId *text) {
    uint32_t *numbers = xmalloc(segment->threads.count, sizeof *numbers);

    for (size_t i = 0; i < segment->threads.count; i++) {
        const Thread *thread = &segment->threads.at[i];
        numbers[i] = reader_find_thread(reader, thread->origin, text[thread->pid], text[thread->tid]);
    }
    return numbers;
}

static uint32_t *join_tracks(ChromeReader *reader, const ChromeReader *segment, const Numbers *known) {
    uint32_t *numbers = xmalloc(segment->run->tracks.count, sizeof *numbers);

    for (size_t i = 0; i < segment->run->tracks.count; i++) {
        const Track *track = &segment->run->tracks.at[i];
        uint32_t thread = known->thread[segment->thread_of_track.at[i]];

        if (track->kind == TRACK_COUNTER)
            numbers[i] = reader_series_track(reader, thread, known->text[track->slot[TRACK_LABEL]]);
        else numbers[i] = reader_track_of_thread(reader, thread, track->kind);
    }
    return numbers;
}

static void join_statements(ChromeReader *reader, const ChromeReader *segment, const Numbers *numbers) {
    for (size_t i = 0; i < segment->statements.count; i++) {
        Statement statement = segment->statements.at[i];
        statement.thread = numbers->thread[statement.thread];
        statement.text = numbers->text[statement.text];
        vec_push(&reader->statements, statement);
    }
}

static void join_pairs(Pairs *pairs, const Pairs *later, const uint32_t *stack, const Numbers *numbers) {
    for (size_t i = 0; i < later->begins.count; i++) {
        vec_push(&pairs->begins, numbers->first_span + later->begins.at[i]);
        vec_push(&pairs->stacks, stack[later->stacks.at[i]]);
    }

    for (size_t i = 0; i < later->endings.count; i++) {
        Ending ending = later->endings.at[i];
        ending.stack = stack[ending.stack];
        ending.name = numbers->text[ending.name];
        vec_push(&pairs->endings, ending);
    }
}

static void join_steps(ChromeReader *reader, const ChromeReader *segment, const Numbers *numbers) {
    for (size_t i = 0; i < segment->steps.count; i++) {
        AsyncStep step = segment->steps.at[i];
        step.span += numbers->first_span;
        step.operation = numbers->identity[step.operation];
        vec_push(&reader->steps, step);
    }
}

static void join_flow_points(Run *run, const Run *later, const Numbers *numbers) {
    for (size_t i = 0; i < later->flow_points.count; i++) {
        FlowPoint point = later->flow_points.at[i];
        point.track = numbers->thread[point.track];
        point.id = numbers->identity[point.id] & FLOW_ID_MASK;
        vec_push(&run->flow_points, point);
    }
}

/* In a column whose values are an identity above `shift` other bits. */
static void renumber_identities(Run *run, const char *name, unsigned shift, const StrId *identity) {
    Column *column = run_find_column(run, name);
    if (!column) return;

    uint32_t *values = column_values(column, run->span_count);
    uint32_t other_bits = (1U << shift) - 1;
    for (uint32_t span = 0; span < run->span_count; span++)
        if (values[span] != NONE) values[span] = identity[values[span] >> shift] << shift | (values[span] & other_bits);
}

void reader_join(ChromeReader *reader, ChromeReader *segment) {
    Numbers numbers = {.first_span = reader->run->span_count};
    numbers.text = strings_absorb(&reader->run->strings, &segment->run->strings);
    numbers.identity = strings_absorb(&reader->identities, &segment->identities);
    numbers.thread = join_threads(reader, segment, numbers.text);
    numbers.track = join_tracks(reader, segment, &numbers);

    renumber_identities(segment->run, ASYNC_ID_COLUMN, 0, numbers.identity);
    renumber_identities(segment->run, BOUND_FLOW_COLUMN, BOUND_FLOW_SHIFT, numbers.identity);
    builder_continue(reader->builder, segment->builder, numbers.text, numbers.track);

    join_statements(reader, segment, &numbers);
    join_pairs(&reader->sync, &segment->sync, numbers.thread, &numbers);
    join_pairs(&reader->async, &segment->async, numbers.identity, &numbers);
    join_steps(reader, segment, &numbers);
    join_flow_points(reader->run, segment->run, &numbers);

    free(numbers.text);
    free(numbers.identity);
    free(numbers.thread);
    free(numbers.track);
}
