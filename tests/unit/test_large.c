/* What only a large run reaches: shortcuts that skip spans, and work that a key calls off. */
#include "testing.h"
#include "tracetop/query/ops.h"
#include "tracetop/query/spans.h"
#include "tracetop/query/tree.h"
#include "tracetop/store/lanes.h"

/* Span i is named n(i % NAMES) and starts at i * PITCH ns. STRIDE is prime, so the durations are 1 to SPANS, each
 * once. */
enum { SPANS = 210000, NAMES = 7, PITCH = 2 * SPANS, STRIDE = 7919, TOP = 50 };

static Run *run;

static Ticks duration_of(uint32_t span) { return (Ticks)span * STRIDE % SPANS + 1; }

static int load_trace(void **state __attribute__((unused))) {
    Text trace = {0};
    for (uint32_t i = 0; i < SPANS; i++)
        text_printf(&trace, "%c{\"ph\":\"X\",\"name\":\"n%u\",\"ts\":%u,\"dur\":%de-3}", i ? ',' : '[', i % NAMES,
                    i * (PITCH / 1000), (int)duration_of(i));
    text_char(&trace, ']');
    run = load_bytes(text_slice(&trace), NULL, &(Error){0});
    vec_free(&trace);
    return !run;
}

static int free_trace(void **state __attribute__((unused))) {
    run_free(run);
    return 0;
}

static Selection selected(const char *expression) {
    Filter filter = {0};
    Selection selection;
    Error error;
    assert_true(filter_add(&filter, expression, false, &error));
    assert_true(selection_make(&selection, run, &filter, (TimeRange){0}, NULL, &error));
    filter_free(&filter);
    return selection;
}

TEST(a_long_row_is_searched_exactly) {
    Lane *lane = lane_new(run, 0, NULL);
    for (uint32_t span = 0; span < SPANS; span++) {
        assert_int_equal(lane_position(lane, 0, (Ticks)span * PITCH), span);
        assert_int_equal(lane_position(lane, 0, (Ticks)span * PITCH + duration_of(span)), span + 1);
    }
    lane_free(lane);
}

TEST(each_filter_finds_its_own_slowest_through_one_cache) {
    QueryCache cache = {0};
    uint32_t *span_lasting = xmalloc(SPANS + 1, sizeof *span_lasting);
    for (uint32_t span = 0; span < SPANS; span++) span_lasting[duration_of(span)] = span;
    for (uint32_t name = 0; name < NAMES; name++) {
        Selection selection = selected(label_format("name=n%u", name).text);
        Table *table =
            slowest_table(&(Query){.run = run, .selection = &selection, .top = TOP, .cache = &cache}, &(Error){0});
        assert_int_equal(table->item_count, TOP);
        for (uint32_t duration = SPANS, row = 0; row < TOP; duration--)
            if (span_lasting[duration] % NAMES == name)
                assert_int_equal(table_describe(table, row++).link.span, span_lasting[duration]);
        table_free(table);
        selection_free(&selection);
    }
    free(span_lasting);
    query_cache_free(&cache);
}

static bool show_until_spent(Progress *progress, const char *task __attribute__((unused)), double fraction) {
    assert_true(fraction >= 0 && fraction <= 1);
    return (*(uint32_t *)progress->context)-- > 0;
}

/* Calls the work off at its first report, then at its second, and so on until it finishes. */
static Table *finish_after_interruptions(Table *(*build)(const Query *, Error *), Query query) {
    for (uint32_t attempt = 0;; attempt++) {
        uint32_t reports = attempt;
        Progress progress = {.show = show_until_spent, .context = &reports, .owner = pthread_self()};
        Error error;
        query.progress = &progress;
        Table *table = build(&query, &error);
        assert_int_equal(table == NULL, progress.cancelled);
        assert_true(table ? attempt > 0 : error.kind == ERROR_CANCELLED);
        if (table) return table;
    }
}

static long double column_sum(Table *table, const char *id) {
    long double sum = 0;
    for (uint32_t item = 0; item < table->item_count; item++)
        sum += cell_size(table_cell(table, item, table_column(table, id)));
    return sum;
}

TEST(work_that_was_called_off_leaves_no_partial_answer) {
    Table *(*const builders[])(const Query *, Error *) = {ops_table, tree_table};
    setenv("TRACETOP_THREADS", "1", true); /* only the first thread reports */
    for (size_t i = 0; i < COUNT_OF(builders); i++) {
        QueryCache cache = {0};
        Selection selection = selected("");
        Table *table =
            finish_after_interruptions(builders[i], (Query){.run = run, .selection = &selection, .cache = &cache});
        assert_int_equal(column_sum(table, "calls"), SPANS);
        assert_int_equal(column_sum(table, "total_ns"), (int64_t)SPANS * (SPANS + 1) / 2);
        table_free(table);
        selection_free(&selection);
        query_cache_free(&cache);
    }
}

TEST(indexing_one_long_track_can_be_called_off) {
    uint32_t reports = 1;
    assert_null(lane_new(run, 0, &(Progress){.show = show_until_spent, .context = &reports, .owner = pthread_self()}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_row_is_searched_exactly),
        cmocka_unit_test(each_filter_finds_its_own_slowest_through_one_cache),
        cmocka_unit_test(work_that_was_called_off_leaves_no_partial_answer),
        cmocka_unit_test(indexing_one_long_track_can_be_called_off),
    };
    return cmocka_run_group_tests(tests, load_trace, free_trace);
}
