#include "reader.h"
#include "tracetop/base/sort.h"

/* A begin is its index in Pairs.begins; an ending is its index with this bit. */
#define IS_ENDING 0x80000000U

typedef struct {
    Run *run;
    const Pairs *pairs;
    uint32_t *top_of_stack; /* a begin, or NONE */
    Map name_stacks;        /* from a stack and a name to an index in top_of_name */
    IndexList top_of_name;
    uint32_t *below, *below_of_name; /* by begin */
} Matcher;

static uint64_t edge_offset(const Matcher *matcher, uint32_t edge) {
    return edge & IS_ENDING ? (uint64_t)matcher->pairs->endings.at[edge & ~IS_ENDING].offset
                            : matcher->run->offset[matcher->pairs->begins.at[edge]];
}

static Ticks edge_time(const Matcher *matcher, uint32_t edge) {
    return edge & IS_ENDING ? matcher->pairs->endings.at[edge & ~IS_ENDING].time
                            : matcher->run->start[matcher->pairs->begins.at[edge]];
}

static uint32_t edge_stack(const Pairs *pairs, uint32_t edge) {
    return edge & IS_ENDING ? pairs->endings.at[edge & ~IS_ENDING].stack : pairs->stacks.at[edge];
}

/* Every begin and ending, those of one stack by time and then by position. Most files have them so already. */
static uint32_t *ordered_edges(const Matcher *matcher, size_t count, size_t stacks) {
    const Pairs *pairs = matcher->pairs;
    uint32_t *edges = xmalloc(count, sizeof *edges), begin = 0, ending = IS_ENDING;
    Ticks *latest = xmalloc(stacks, sizeof *latest);
    for (size_t i = 0; i < stacks; i++) latest[i] = INT64_MIN;
    bool in_order = true;
    for (size_t i = 0; i < count; i++) {
        bool begins = begin < pairs->begins.count && ((ending & ~IS_ENDING) == pairs->endings.count ||
                                                      edge_offset(matcher, begin) < edge_offset(matcher, ending));
        uint32_t edge = edges[i] = begins ? begin++ : ending++, stack = edge_stack(pairs, edge);
        in_order &= latest[stack] <= edge_time(matcher, edge);
        latest[stack] = edge_time(matcher, edge);
    }
    free(latest);
    if (in_order) return edges;
    int64_t *times = xmalloc(count, sizeof *times);
    for (size_t i = 0; i < count; i++) times[i] = edge_time(matcher, edges[i]);
    sort_by_key(times, edges, count, NULL, NULL);
    free(times);
    return edges;
}

static uint32_t *top_of_name(Matcher *matcher, uint32_t stack, StrId name) {
    uint32_t index = map_number(&matcher->name_stacks, pair_key(stack, name));
    if (index == matcher->top_of_name.count) vec_push(&matcher->top_of_name, NONE);
    return &matcher->top_of_name.at[index];
}

/* Stacks are linked lists. */
static void push(uint32_t *top, uint32_t *below, uint32_t begin) {
    below[begin] = *top;
    *top = begin;
}

/* Each begin is on two stacks, so one may still hold begins that the other has closed. */
static uint32_t pop_open(const Matcher *matcher, uint32_t *top, const uint32_t *below) {
    while (*top != NONE) {
        uint32_t span = matcher->pairs->begins.at[*top];
        *top = below[*top];
        if (matcher->run->duration[span] < 0) return span;
    }
    return NONE;
}

static void open_with(Matcher *matcher, uint32_t begin) {
    const Run *run = matcher->run;
    uint32_t span = matcher->pairs->begins.at[begin], stack = matcher->pairs->stacks.at[begin];
    StrId recorded = span_slot(run, span, SITE_RECORDED_NAME);
    push(&matcher->top_of_stack[stack], matcher->below, begin);
    push(top_of_name(matcher, stack, recorded ? recorded : span_slot(run, span, SITE_NAME)), matcher->below_of_name,
         begin);
}

static void close_with(Matcher *matcher, const Ending *ending) {
    Run *run = matcher->run;
    uint32_t span = ending->name
                        ? pop_open(matcher, top_of_name(matcher, ending->stack, ending->name), matcher->below_of_name)
                        : pop_open(matcher, &matcher->top_of_stack[ending->stack], matcher->below);
    if (span == NONE) {
        warn(&run->warnings, WARN_UNMATCHED_END, run_location(run, ending->offset),
             "an end event has no open begin and was ignored");
        return;
    }
    run->duration[span] = ending->time - run->start[span];
    if (ending->has_arguments)
        ((uint64_t *)column_values(run_column(run, END_OFFSET_COLUMN, COLUMN_OFFSET), (size_t)span + 1))[span] =
            ending->offset;
}

/* Every stack's number is below `stacks`. */
static void match_pairs(Run *run, const Pairs *pairs, size_t stacks) {
    size_t begins = pairs->begins.count, count = begins + pairs->endings.count;
    if (!count) return;
    Matcher matcher = {.run = run,
                       .pairs = pairs,
                       .top_of_stack = memset(xmalloc(stacks, sizeof(uint32_t)), 0xFF, stacks * sizeof(uint32_t)),
                       .below = xmalloc(begins, sizeof(uint32_t)),
                       .below_of_name = xmalloc(begins, sizeof(uint32_t))};
    uint32_t *edges = ordered_edges(&matcher, count, stacks);
    for (size_t i = 0; i < count; i++) {
        if (edges[i] & IS_ENDING) close_with(&matcher, &pairs->endings.at[edges[i] & ~IS_ENDING]);
        else open_with(&matcher, edges[i]);
    }
    free(edges);
    free(matcher.top_of_stack);
    free(matcher.below);
    free(matcher.below_of_name);
    map_free(&matcher.name_stacks);
    vec_free(&matcher.top_of_name);
}

/* By thread, so that an async span is closed at the last time of the thread that began it. */
static Ticks *last_times(const ChromeReader *reader) {
    const Run *run = reader->run;
    const uint32_t *thread_of = reader->thread_of_track.at;
    Ticks *last = xmalloc(reader->threads.count, sizeof *last);
    for (size_t i = 0; i < reader->threads.count; i++) last[i] = INT64_MIN;
    for (uint32_t span = 0; span < run->span_count; span++) {
        Ticks *seen = &last[thread_of[reader->builder->track[span]]];
        *seen = MAX(*seen, run->start[span] + MAX(run->duration[span], 0));
    }
    for (size_t i = 0; i < run->marks.count; i++) {
        const Mark *mark = &run->marks.at[i];
        if (run->tracks.at[mark->track].kind != TRACK_COUNTER)
            last[thread_of[mark->track]] = MAX(last[thread_of[mark->track]], mark->time);
    }
    return last;
}

void reader_close_spans(ChromeReader *reader) {
    Run *run = reader->run;
    match_pairs(run, &reader->sync, reader->threads.count);
    match_pairs(run, &reader->async, strings_limit(&reader->identities));
    Ticks *last = NULL;
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (run->duration[span] >= 0) continue;
        if (!last) last = last_times(reader);
        run->duration[span] = last[reader->thread_of_track.at[reader->builder->track[span]]] - run->start[span];
        if (!(run->flags[span] & SPAN_UNFINISHED))
            warn(&run->warnings, WARN_UNFINISHED, run_location(run, run->offset[span]),
                 "a span never ends; it is drawn to the end of its track and kept out of averages");
        run->flags[span] |= SPAN_UNFINISHED;
    }
    free(last);
    reader_arrange_async(reader);
}
