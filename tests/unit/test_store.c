/* Nesting, self time and the timeline index against naive versions, on random traces. */
#include "testing.h"
#include "tracetop/store/lanes.h"

enum { THREADS = 2, TIME_LIMIT = 2000 };

typedef struct {
    uint32_t thread;
    Ticks start, end;
} Interval;

typedef VEC(Interval) Intervals;

static void add_nested(Random *random, Intervals *all, Interval outer, int depth) {
    for (Ticks at = outer.start; depth && at < outer.end;) {
        Ticks room = outer.end - at, length = random_below(random, (size_t)MIN(room, 6 * depth * depth) + 1);
        Interval inner = {outer.thread, at, at + length};
        vec_push(all, inner);
        add_nested(random, all, inner, depth - 1);
        at = inner.end + random_below(random, 4);
    }
}

/* They nest as calls do, or overlap freely. One span starts at zero, so that no time is moved. */
static Intervals random_intervals(Random *random, bool nested) {
    Intervals all = {0};
    Ticks extent = 10 + random_below(random, TIME_LIMIT / 2);
    vec_push(&all, (Interval){0, 0, 1});
    for (uint32_t thread = 0; nested && thread < THREADS; thread++)
        add_nested(random, &all, (Interval){thread, 1, extent}, 1 + (int)random_below(random, 3));
    for (uint32_t i = nested ? 0 : random_below(random, 600); i--;) {
        Ticks start = random_below(random, (size_t)extent), length = random_below(random, i % 40 ? 8 : 300);
        vec_push(&all, (Interval){i % THREADS, start, start + length});
    }
    for (size_t i = all.count; i > 1; i--) {
        size_t other = random_below(random, i);
        Interval moved = all.at[other];
        all.at[other] = all.at[i - 1];
        all.at[i - 1] = moved;
    }
    return all;
}

/* Each span is named by its place in `all`. */
static Run *load_intervals(const Intervals *all) {
    Text trace = {0};
    for (size_t i = 0; i < all->count; i++)
        text_printf(&trace, "%c{\"ph\":\"X\",\"name\":\"%zu\",\"tid\":%u,\"ts\":%de-3,\"dur\":%de-3}", i ? ',' : '[', i,
                    all->at[i].thread, (int)all->at[i].start, (int)(all->at[i].end - all->at[i].start));
    Run *run = load_bytes(text_slice(&trace), NULL, &(Error){0});
    vec_free(&trace);
    assert_non_null(run);
    assert_int_equal(run->span_count, all->count);
    for (uint32_t span = 0; span < run->span_count; span++) {
        Interval given = all->at[strtoul(span_name(run, span), NULL, 10)];
        assert_true(run->start[span] == given.start && span_end(run, span) == given.end);
        assert_int_equal(strtoul(run_text(run, span_track(run, span)->slot[TRACK_TID]), NULL, 10), given.thread);
    }
    return run;
}

static void for_random_tracks(void (*check)(const Run *run, uint32_t track, Random *random)) {
    for (uint64_t seed = 0; seed < 60; seed++) {
        Random random = {seed};
        Intervals all = random_intervals(&random, seed % 2 == 0);
        Run *run = load_intervals(&all);
        for (uint32_t track = 0; track < run->tracks.count; track++) check(run, track, &random);
        run_free(run);
        vec_free(&all);
    }
}

/* The latest of the earlier spans that holds all of this one. */
static uint32_t naive_parent(const Run *run, const Track *track, uint32_t span) {
    for (uint32_t other = span; other-- > track->first;)
        if (run->start[span] < span_end(run, other) && span_end(run, span) <= span_end(run, other)) return other;
    return NONE;
}

static Ticks paint(bool *painted, const Run *run, uint32_t span) {
    Ticks fresh = 0;
    for (Ticks tick = run->start[span]; tick < span_end(run, span); tick++) {
        fresh += !painted[tick];
        painted[tick] = true;
    }
    return fresh;
}

static void check_nesting(const Run *run, uint32_t index, Random *random) {
    const Track *track = &run->tracks.at[index];
    (void)random;
    for (uint32_t span = track->first; span < track->end; span++) {
        if (span > track->first)
            assert_true(run->start[span - 1] < run->start[span] ||
                        (run->start[span - 1] == run->start[span] && run->duration[span - 1] >= run->duration[span]));
        assert_int_equal(run->parent[span], naive_parent(run, track, span));
        bool painted[TIME_LIMIT] = {0};
        Ticks self = run->duration[span];
        for (uint32_t child = span + 1; child < track->end; child++)
            if (run->parent[child] == span) self -= paint(painted, run, child);
        assert_int_equal(run->self[span], self);
    }
}

static void check_rows(const Run *run, uint32_t index, Random *random) {
    const Track *track = &run->tracks.at[index];
    Lane *lane = lane_new(run, index, NULL);
    bool painted[TIME_LIMIT] = {0};
    Ticks busy = 0;
    uint32_t placed = 0, count = 0;
    (void)random;
    for (uint32_t row = 0; row < lane_rows(lane); row++, placed += count) {
        const uint32_t *spans = lane_row_spans(lane, row, &count);
        for (uint32_t i = 0; i < count; i++) {
            assert_true(!i || span_end(run, spans[i - 1]) <= run->start[spans[i]]);
            assert_int_equal(lane_row_of(lane, spans[i]), row);
            assert_true(run->parent[spans[i]] == NONE || lane_row_of(lane, run->parent[spans[i]]) < row);
            busy += paint(painted, run, spans[i]);
        }
    }
    assert_int_equal(placed, track->end - track->first);
    assert_int_equal(lane_busy(lane), busy);
    lane_free(lane);
}

/* -1 if the span does not touch the cell. */
static Ticks time_in_cell(const Run *run, uint32_t span, Ticks from, Ticks to) {
    Ticks start = run->start[span], end = span_end(run, span);
    return start < to && (end > from || start >= from) ? MIN(end, to) - MAX(start, from) : -1;
}

static void check_cell(const Run *run, Lane *lane, uint32_t row, Ticks from, Ticks to, const Bits *chosen) {
    uint32_t count = 0, touching = 0, before = 0;
    const uint32_t *spans = lane_row_spans(lane, row, &count);
    Ticks busy = 0, most = -1;
    bool any_chosen = false;
    for (uint32_t i = 0; i < count; i++) {
        Ticks inside = time_in_cell(run, spans[i], from, to);
        before += inside < 0 && run->start[spans[i]] < from;
        if (inside < 0) continue;
        touching++;
        busy += inside;
        most = MAX(most, inside);
        any_chosen |= bits_has(chosen, spans[i]);
    }
    LaneCell cell = lane_cell(lane, row, from, to);
    assert_int_equal(cell.count, touching);
    assert_int_equal(cell.busy, busy);
    assert_int_equal(cell.owner == NONE ? -1 : time_in_cell(run, cell.owner, from, to), most);
    assert_int_equal(lane_position(lane, row, from), before);
    uint32_t found = lane_chosen_in_cell(lane, row, from, to, chosen, bits_count(chosen));
    assert_int_equal(found != NONE, any_chosen);
    assert_true(found == NONE || (bits_has(chosen, found) && time_in_cell(run, found, from, to) >= 0));
}

static void check_cells(const Run *run, uint32_t track, Random *random) {
    Lane *lane = lane_new(run, track, NULL);
    Bits chosen = bits_new(run->span_count, false);
    for (int i = 0; i < 400; i++) {
        if (i % 40 == 0) bits_add(&chosen, random_below(random, run->span_count));
        Ticks from = (Ticks)random_below(random, (size_t)run->extent + 10) - 5;
        Ticks to = from + 1 + random_below(random, i % 2 ? 10 : TIME_LIMIT);
        check_cell(run, lane, random_below(random, MIN(lane_rows(lane), 4) + 1), from, to, &chosen);
    }
    bits_free(&chosen);
    lane_free(lane);
}

TEST(parents_and_self_times_agree_with_a_naive_version) { for_random_tracks(check_nesting); }
TEST(rows_hold_each_span_once_below_its_parent) { for_random_tracks(check_rows); }
TEST(cells_agree_with_a_plain_scan) { for_random_tracks(check_cells); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parents_and_self_times_agree_with_a_naive_version),
        cmocka_unit_test(rows_hold_each_span_once_below_its_parent),
        cmocka_unit_test(cells_agree_with_a_plain_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
