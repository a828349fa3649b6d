#include "ranking.h"
#include "tracetop/base/sort.h"

enum { WORDS_PER_REPORT = 4096, SPARE_ROOM = 1024, STEPS_PER_TICK = 1024 };

/* A little less than INT64_MAX, even after rounding. */
#define KEY_LIMIT 9e18L

typedef struct {
    const Query *query;
    IndexList spans;
    VEC(int64_t) keys; /* ascending is slowest first */
    int64_t cutoff;    /* nothing above it can make the list any more */
    size_t room;       /* how many are gathered before the list is trimmed */
} Ranking;

long double ranked_duration(const Selection *selection, Stat stat, uint32_t span) {
    const Run *run = selection->run;

    if (!span_is_aggregate(run, span) || stat == STAT_TOTAL) return (long double)selected_duration(selection, span);
    if (stat == STAT_MIN) return run->aggregates.min[span];
    return run->aggregates.mean[span];
}

int spans_in_file_order(const void *context, uint32_t a, uint32_t b) {
    const Run *run = context;

    if (run->parts.count > 1) {
        const Track *track_a = span_track(run, a);
        const Track *track_b = span_track(run, b);
        if (track_a->part != track_b->part) return COMPARE(track_a->part, track_b->part);
    }
    return COMPARE(run->offset[a], run->offset[b]);
}

static void sort_and_trim(Ranking *ranking) {
    uint32_t top = ranking->query->top;

    sort_by_key(ranking->keys.at, ranking->spans.at, ranking->spans.count, spans_in_file_order, ranking->query->run);
    if (!top || ranking->spans.count <= top) return;

    ranking->spans.count = top;
    ranking->keys.count = top;
    ranking->cutoff = ranking->keys.at[top - 1];
}

static inline int64_t rank_key(const Query *query, uint32_t span) {
    if (!run_is_aggregated(query->run)) return -selected_duration(query->selection, span);

    /* An aggregated region's mean is finer than a tick. */
    long double duration = ranked_duration(query->selection, query->stat, span);
    if (isnan(duration)) return INT64_MAX;
    return (int64_t)CLAMP(-duration * STEPS_PER_TICK, -KEY_LIMIT, KEY_LIMIT);
}

/* Whether a span as long as the last of a full list comes after it. */
static bool loses_tie(const Ranking *ranking, uint32_t span) {
    uint32_t top = ranking->query->top;
    if (!top || ranking->spans.count < top) return false;

    return spans_in_file_order(ranking->query->run, span, ranking->spans.at[top - 1]) > 0;
}

static inline void consider(Ranking *ranking, uint32_t span) {
    int64_t key = rank_key(ranking->query, span);
    if (key > ranking->cutoff || ranking->query->run->flags[span] & SPAN_UNFINISHED) return;
    if (key == ranking->cutoff && loses_tie(ranking, span)) return;

    vec_push(&ranking->keys, key);
    vec_push(&ranking->spans, span);
    if (ranking->spans.count == ranking->room) sort_and_trim(ranking);
}

static Ticks longest_in_word(const Run *run, size_t word) {
    const Ticks *durations = run->duration + word * BITS_PER_WORD;
    Ticks longest = 0;

    for (size_t i = 0; i < BITS_PER_WORD; i++) longest = MAX(longest, durations[i]);
    return longest;
}

/* Whether all the spans of a word of bits are too short to be ranked, as nearly all are. Only a shortcut: no answer
 * depends on it, and nothing else reads QueryCache.longest_of_64. */
static bool all_too_short(const Query *query, size_t word, int64_t cutoff) {
    const Run *run = query->run;
    QueryCache *cache = query->cache;
    size_t full_words = run->span_count / BITS_PER_WORD;

    if (run_is_aggregated(run) || cutoff > 0 || word >= full_words) return false;
    if (!cache) return -longest_in_word(run, word) > cutoff;

    if (!cache->longest_of_64) cache->longest_of_64 = xcalloc(full_words, sizeof(Ticks));
    if (!cache->longest_of_64[word]) cache->longest_of_64[word] = longest_in_word(run, word);
    return -cache->longest_of_64[word] > cutoff;
}

static bool keep_ranking(const Query *query, size_t word) {
    if (word % WORDS_PER_REPORT != WORDS_PER_REPORT - 1) return true;
    return progress_report(query->progress, "Ranking calls", (double)word * BITS_PER_WORD / query->run->span_count);
}

static bool consider_all(Ranking *ranking, const Bits *calls) {
    for (size_t word = 0; word < bits_words(calls); word++) {
        if (!keep_ranking(ranking->query, word)) return false;
        if (!calls->words[word]) continue;
        if (all_too_short(ranking->query, word, ranking->cutoff)) continue;

        uint32_t first = (uint32_t)(word * BITS_PER_WORD);
        for (uint64_t bits = calls->words[word]; bits; bits &= bits - 1)
            consider(ranking, first + (uint32_t)__builtin_ctzll(bits));
    }
    return true;
}

bool rank_calls(const Query *query, const Bits *calls, IndexList *slowest) {
    Ranking ranking = {.query = query, .cutoff = INT64_MAX, .room = SIZE_MAX};
    if (query->top) ranking.room = (size_t)query->top * 2 + SPARE_ROOM;

    bool ok = consider_all(&ranking, calls);
    if (ok) sort_and_trim(&ranking);
    else vec_free(&ranking.spans);

    vec_free(&ranking.keys);
    *slowest = ranking.spans;
    return ok;
}
