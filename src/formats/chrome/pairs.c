/* Matches begin events with end events. */
#include "reader.h"
#include "tracetop/base/sort.h"

/* Either end of a pair: an index in Pairs.begins, or an index in Pairs.endings with ENDING_BIT. */
typedef uint32_t Endpoint;
#define ENDING_BIT 0x80000000U

/* Each open begin is on two stacks: that of its thread or operation, and that of its name there. Stacks are linked
 * lists. */
typedef struct {
    Run *run;
    const Pairs *pairs;
    uint32_t *top_of_stack; /* a begin, or NONE */
    Map name_stacks;        /* from a stack and a name to an index in top_of_name */
    IndexList top_of_name;
    uint32_t *below, *below_of_name; /* by begin */
} Matcher;

static bool is_ending(Endpoint point) { return point & ENDING_BIT; }

static const Ending *ending_at(const Pairs *pairs, Endpoint point) { return &pairs->endings.at[point & ~ENDING_BIT]; }

static Ticks endpoint_time(const Matcher *matcher, Endpoint point) {
    if (is_ending(point)) return ending_at(matcher->pairs, point)->time;
    return matcher->run->start[matcher->pairs->begins.at[point]];
}

static uint32_t endpoint_stack(const Pairs *pairs, Endpoint point) {
    if (is_ending(point)) return ending_at(pairs, point)->stack;
    return pairs->stacks.at[point];
}

static bool begin_comes_next(const Matcher *matcher, uint32_t begin, uint32_t ending) {
    const Pairs *pairs = matcher->pairs;
    if (begin == pairs->begins.count) return false;
    if (ending == pairs->endings.count) return true;

    return matcher->run->offset[pairs->begins.at[begin]] < (uint64_t)pairs->endings.at[ending].offset;
}

/* Lists the endpoints as the file has them. True if that is also the order in time on every stack. */
static bool list_by_position(const Matcher *matcher, Endpoint *points, size_t count, size_t stacks) {
    Ticks *latest = xmalloc(stacks, sizeof *latest);
    for (size_t i = 0; i < stacks; i++) latest[i] = INT64_MIN;

    uint32_t begin = 0;
    uint32_t ending = 0;
    bool in_order = true;

    for (size_t i = 0; i < count; i++) {
        if (begin_comes_next(matcher, begin, ending)) {
            points[i] = begin;
            begin++;
        } else {
            points[i] = ending | ENDING_BIT;
            ending++;
        }

        uint32_t stack = endpoint_stack(matcher->pairs, points[i]);
        Ticks time = endpoint_time(matcher, points[i]);
        if (time < latest[stack]) in_order = false;
        latest[stack] = time;
    }

    free(latest);
    return in_order;
}

static void sort_by_time(const Matcher *matcher, Endpoint *points, size_t count) {
    int64_t *times = xmalloc(count, sizeof *times);
    for (size_t i = 0; i < count; i++) times[i] = endpoint_time(matcher, points[i]);

    sort_by_key(times, points, count, NULL, NULL);
    free(times);
}

static uint32_t *top_of_name(Matcher *matcher, uint32_t stack, StrId name) {
    uint32_t index = map_number(&matcher->name_stacks, pair_key(stack, name));
    if (index == matcher->top_of_name.count) vec_push(&matcher->top_of_name, NONE);
    return &matcher->top_of_name.at[index];
}

static void push(uint32_t *top, uint32_t *below, uint32_t begin) {
    below[begin] = *top;
    *top = begin;
}

/* One of a begin's stacks may still hold it after the other has closed it. */
static uint32_t pop_open(const Matcher *matcher, uint32_t *top, const uint32_t *below) {
    while (*top != NONE) {
        uint32_t span = matcher->pairs->begins.at[*top];
        *top = below[*top];
        if (matcher->run->duration[span] < 0) return span;
    }
    return NONE;
}

static void open_with(Matcher *matcher, uint32_t begin) {
    uint32_t span = matcher->pairs->begins.at[begin];
    uint32_t stack = matcher->pairs->stacks.at[begin];

    StrId name = span_slot(matcher->run, span, SITE_RECORDED_NAME);
    if (!name) name = span_slot(matcher->run, span, SITE_NAME);

    push(&matcher->top_of_stack[stack], matcher->below, begin);
    push(top_of_name(matcher, stack, name), matcher->below_of_name, begin);
}

/* The innermost open span, of the ending's name if it has one; or NONE. */
static uint32_t pop_match(Matcher *matcher, const Ending *ending) {
    if (!ending->name) return pop_open(matcher, &matcher->top_of_stack[ending->stack], matcher->below);

    uint32_t *top = top_of_name(matcher, ending->stack, ending->name);
    return pop_open(matcher, top, matcher->below_of_name);
}

static void set_end_offset(Run *run, uint32_t span, uint64_t offset) {
    Column *column = run_column(run, END_OFFSET_COLUMN, COLUMN_OFFSET);
    uint64_t *offsets = column_values(column, (size_t)span + 1);
    offsets[span] = offset;
}

static void close_with(Matcher *matcher, const Ending *ending) {
    Run *run = matcher->run;
    uint32_t span = pop_match(matcher, ending);
    if (span == NONE) {
        warn(&run->warnings, WARN_UNMATCHED_END, run_location(run, ending->offset),
             "an end event has no open begin and was ignored");
        return;
    }

    run->duration[span] = ending->time - run->start[span];
    if (ending->has_arguments) set_end_offset(run, span, ending->offset);
}

static Matcher matcher_new(Run *run, const Pairs *pairs, size_t stacks) {
    Matcher matcher = {.run = run, .pairs = pairs};

    matcher.top_of_stack = xmalloc(stacks, sizeof *matcher.top_of_stack);
    memset(matcher.top_of_stack, NONE_BYTE, stacks * sizeof *matcher.top_of_stack);

    matcher.below = xmalloc(pairs->begins.count, sizeof *matcher.below);
    matcher.below_of_name = xmalloc(pairs->begins.count, sizeof *matcher.below_of_name);
    return matcher;
}

static void matcher_free(Matcher *matcher) {
    free(matcher->top_of_stack);
    free(matcher->below);
    free(matcher->below_of_name);
    map_free(&matcher->name_stacks);
    vec_free(&matcher->top_of_name);
}

/* Every stack's number is below `stacks`. */
static void match_pairs(Run *run, const Pairs *pairs, size_t stacks) {
    assert(pairs->begins.count == pairs->stacks.count);

    size_t count = pairs->begins.count + pairs->endings.count;
    if (!count) return;

    Matcher matcher = matcher_new(run, pairs, stacks);
    Endpoint *points = xmalloc(count, sizeof *points);

    /* Most files need no sorting. */
    bool in_order = list_by_position(&matcher, points, count, stacks);
    if (!in_order) sort_by_time(&matcher, points, count);

    for (size_t i = 0; i < count; i++) {
        if (is_ending(points[i])) close_with(&matcher, ending_at(pairs, points[i]));
        else open_with(&matcher, points[i]);
    }

    free(points);
    matcher_free(&matcher);
}

/* By thread, so that an async span is closed at the last time of the thread that began it. */
static Ticks *last_times(const ChromeReader *reader) {
    const Run *run = reader->run;
    Ticks *last = xmalloc(reader->threads.count, sizeof *last);
    for (size_t i = 0; i < reader->threads.count; i++) last[i] = INT64_MIN;

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t thread = reader_thread_of_span(reader, span);
        Ticks end = run->start[span] + MAX(run->duration[span], 0);
        last[thread] = MAX(last[thread], end);
    }

    for (size_t i = 0; i < run->marks.count; i++) {
        const Mark *mark = &run->marks.at[i];
        if (run->tracks.at[mark->track].kind == TRACK_COUNTER) continue;

        uint32_t thread = reader->thread_of_track.at[mark->track];
        last[thread] = MAX(last[thread], mark->time);
    }
    return last;
}

static void close_unfinished(ChromeReader *reader) {
    Run *run = reader->run;
    Ticks *last = NULL;

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (run->duration[span] >= 0) continue;

        if (!last) last = last_times(reader);
        run->duration[span] = last[reader_thread_of_span(reader, span)] - run->start[span];

        bool was_reported = run->flags[span] & SPAN_UNFINISHED;
        if (!was_reported && run->is_growing) run->running++;
        else if (!was_reported)
            warn(&run->warnings, WARN_UNFINISHED, run_location(run, run->offset[span]),
                 "a span never ends; it is drawn to the end of its track and kept out of averages");
        run->flags[span] |= SPAN_UNFINISHED;
    }
    free(last);
}

void reader_close_spans(ChromeReader *reader) {
    match_pairs(reader->run, &reader->sync, reader->threads.count);
    match_pairs(reader->run, &reader->async, strings_limit(&reader->identities));
    close_unfinished(reader);
}
