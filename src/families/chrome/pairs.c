#include "reader.h"
#include "tracetop/base/sort.h"
#include "tracetop/store/raw.h"

/* A begin is its index in Pairs.begins; an ending is its index with this bit. */
#define IS_ENDING 0x80000000U

typedef struct {
    Run *run;
    const Pairs *pairs;
    Map top_of_stack; /* to a begin */
    Map top_of_name;
    uint32_t *below, *below_of_name; /* by begin */
} Matcher;

static int by_position(const void *context, uint32_t a, uint32_t b) {
    const Matcher *matcher = context;
    uint64_t offsets[2];
    for (int i = 0; i < 2; i++) {
        uint32_t edge = i ? b : a;
        offsets[i] = edge & IS_ENDING ? (uint64_t)matcher->pairs->endings.at[edge & ~IS_ENDING].offset
                                      : matcher->run->offset[matcher->pairs->begins.at[edge]];
    }
    return COMPARE(offsets[0], offsets[1]);
}

/* Stacks are linked lists that end in IS_ENDING, since a Map cannot hold NONE. */
static void push(Map *tops, uint32_t *below, uint64_t key, uint32_t begin) {
    below[begin] = map_get_or_put(tops, key, IS_ENDING);
    map_put(tops, key, begin);
}

/* Each begin is on two stacks, so one may still hold begins that the other has closed. */
static uint32_t pop_open(const Matcher *matcher, Map *tops, const uint32_t *below, uint64_t key) {
    uint32_t begin = map_get(tops, key);
    while (!(begin & IS_ENDING) && matcher->run->duration[matcher->pairs->begins.at[begin]] >= 0) begin = below[begin];
    if (begin != NONE) map_put(tops, key, begin & IS_ENDING ? begin : below[begin]);
    return begin & IS_ENDING ? NONE : matcher->pairs->begins.at[begin];
}

static void close_with(Matcher *matcher, const Ending *ending) {
    Run *run = matcher->run;
    uint32_t span = ending->name ? pop_open(matcher, &matcher->top_of_name, matcher->below_of_name,
                                            pair_key(ending->stack, ending->name))
                                 : pop_open(matcher, &matcher->top_of_stack, matcher->below, ending->stack);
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

static void match_pairs(Run *run, const Pairs *pairs) {
    size_t begins = pairs->begins.count, count = begins + pairs->endings.count;
    Matcher matcher = {.run = run,
                       .pairs = pairs,
                       .below = xmalloc(begins, sizeof(uint32_t)),
                       .below_of_name = xmalloc(begins, sizeof(uint32_t))};
    uint32_t *edges = xmalloc(count, sizeof *edges);
    int64_t *times = xmalloc(count, sizeof *times);
    for (uint32_t i = 0; i < count; i++) {
        edges[i] = i < begins ? i : (uint32_t)(i - begins) | IS_ENDING;
        times[i] = i < begins ? run->start[pairs->begins.at[i]] : pairs->endings.at[i - begins].time;
    }
    sort_by_key(times, edges, count, by_position, &matcher);
    free(times);
    for (size_t i = 0; i < count; i++) {
        uint32_t edge = edges[i];
        if (edge & IS_ENDING) {
            close_with(&matcher, &pairs->endings.at[edge & ~IS_ENDING]);
            continue;
        }
        uint32_t span = pairs->begins.at[edge], stack = pairs->stacks.at[edge];
        StrId recorded = span_slot(run, span, SITE_RECORDED_NAME);
        push(&matcher.top_of_stack, matcher.below, stack, edge);
        push(&matcher.top_of_name, matcher.below_of_name,
             pair_key(stack, recorded ? recorded : span_slot(run, span, SITE_NAME)), edge);
    }
    free(edges);
    free(matcher.below);
    free(matcher.below_of_name);
    map_free(&matcher.top_of_stack);
    map_free(&matcher.top_of_name);
}

/* By thread, so that an async span is closed at the last time of the thread that began it. */
static Ticks *last_times(const ChromeReader *reader) {
    const Run *run = reader->run;
    const uint32_t *thread_of = reader->thread_of_track.at;
    Ticks *last = xmalloc(reader->threads.count, sizeof *last);
    for (size_t i = 0; i < reader->threads.count; i++) last[i] = INT64_MIN;
    for (uint32_t span = 0; span < run->span_count; span++) {
        Ticks *seen = &last[thread_of[run->track[span]]];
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
    match_pairs(run, &reader->sync);
    match_pairs(run, &reader->async);
    Ticks *last = NULL;
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (run->duration[span] >= 0) continue;
        if (!last) last = last_times(reader);
        run->duration[span] = last[reader->thread_of_track.at[run->track[span]]] - run->start[span];
        if (!(run->flags[span] & SPAN_UNFINISHED))
            warn(&run->warnings, WARN_UNFINISHED, run_location(run, run->offset[span]),
                 "a span never ends; it is drawn to the end of its track and kept out of averages");
        run->flags[span] |= SPAN_UNFINISHED;
    }
    free(last);
}
