#include "testing.h"
#include "tracetop/base/bits.h"
#include "tracetop/base/parallel.h"
#include "tracetop/base/sort.h"

static int by_value(const void *a, const void *b) { return COMPARE(*(const int64_t *)a, *(const int64_t *)b); }
static int by_parity(const void *context, uint32_t a, uint32_t b) {
    (void)context;
    return COMPARE(a % 2, b % 2);
}

enum { ANY, FEW_VALUES, NEARLY_SORTED, REVERSED, EXTREMES, SHAPES };
static const size_t LENGTHS[] = {1, 2, 3, 17, 64, 65, 1000, 70000};

static int64_t *make_values(Random *random, int shape, size_t count) {
    int64_t *values = xmalloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        const int64_t choices[SHAPES] = {[ANY] = (int64_t)random_next(random),
                                         [FEW_VALUES] = (int64_t)random_below(random, 5) - 2,
                                         [NEARLY_SORTED] = (int64_t)(i + random_below(random, 9)),
                                         [REVERSED] = -(int64_t)i / 3,
                                         [EXTREMES] = random_below(random, 2) ? INT64_MIN : INT64_MAX};
        values[i] = choices[shape];
    }
    return values;
}

static void check_sort(const int64_t *values, size_t count, IndexOrder tie) {
    int64_t *keys = xmemdup(values, count, sizeof *keys);
    uint32_t *items = identity_order(count);
    sort_by_key(keys, items, count, tie, NULL);
    for (size_t i = 0; i < count; i++) {
        assert_true(items[i] < count && keys[i] == values[items[i]]);
        if (!i || keys[i - 1] < keys[i]) continue;
        int tied = tie ? tie(NULL, items[i - 1], items[i]) : 0;
        assert_true(keys[i - 1] == keys[i] && (tied < 0 || (!tied && items[i - 1] < items[i])));
    }
    free(keys);
    free(items);
}

TEST(sorting_goes_by_key_then_tie_then_position) {
    Random random = {1};
    for (size_t round = 0; round < SHAPES * COUNT_OF(LENGTHS); round++) {
        size_t count = LENGTHS[round / SHAPES];
        int64_t *values = make_values(&random, (int)(round % SHAPES), count);
        check_sort(values, count, NULL);
        check_sort(values, count, by_parity);
        free(values);
    }
}

TEST(sorting_indexes_is_stable) {
    uint32_t *items = identity_order(1000);
    sort_indexes(items, 1000, by_parity, NULL);
    for (uint32_t i = 0; i < 1000; i++) assert_int_equal(items[i], i < 500 ? 2 * i : 2 * (i - 500) + 1);
    free(items);
}

TEST(selection_agrees_with_qsort) {
    Random random = {2};
    for (size_t round = 0; round < SHAPES * COUNT_OF(LENGTHS); round++) {
        size_t count = LENGTHS[round / SHAPES];
        int64_t *values = make_values(&random, (int)(round % SHAPES), count);
        int64_t *sorted = xmemdup(values, count, sizeof *values);
        qsort(sorted, count, sizeof *sorted, by_value);
        const size_t places[] = {random_below(&random, count), 0, count / 2, count - 1};
        for (size_t p = 0; p < COUNT_OF(places); p++) {
            size_t k = places[p];
            assert_true(select_nth(values, count, k) == sorted[k]);
            for (size_t i = 0; i < count; i++) assert_true(i < k ? values[i] <= sorted[k] : values[i] >= sorted[k]);
        }
        free(values);
        free(sorted);
    }
}

TEST(bits_agree_with_an_array_of_flags) {
    Random random = {3};
    for (uint32_t length = 1; length < 200; length++) {
        Bits range = bits_new(length, false), thirds = bits_new(length, true);
        uint32_t from = random_below(&random, length), limit = from + random_below(&random, length - from + 1);
        bits_add_range(&range, from, limit);
        bits_invert(&range);
        assert_int_equal(bits_count(&range), length - (limit - from));
        for (uint32_t i = 0; i < length; i++)
            if (i % 3) bits_remove(&thirds, i);
        (length % 2 ? bits_unite : bits_intersect)(&range, &thirds);
        uint32_t next = length;
        for (uint32_t i = length; i--;) {
            bool outside = i < from || i >= limit;
            if (length % 2 ? outside || i % 3 == 0 : outside && i % 3 == 0) next = i;
            assert_int_equal(bits_next(&range, i, length), next);
        }
        bits_free(&range);
        bits_free(&thirds);
    }
}

TEST(a_map_keeps_its_keys_as_it_grows) {
    Map map = {0};
    assert_int_equal(map_get(&map, 0), NONE);
    for (uint32_t i = 0; i < 5000; i++) assert_int_equal(map_number(&map, pair_key(i / 70, i % 70)), i);
    map_put(&map, 0, 9999);
    for (uint32_t i = 0; i < 5000; i++) assert_int_equal(map_get(&map, pair_key(i / 70, i % 70)), i ? i : 9999);
    assert_int_equal(map_get(&map, UINT64_MAX), NONE);
    assert_int_equal(map.count, 5000);
    map_free(&map);
}

TEST(equal_texts_share_an_id_and_never_move) {
    Strings strings = {0};
    const char *empty = strings_keep(&strings, "");
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < 3000; i++) assert_int_equal(intern_format(&strings, "%0*d", i % 90 + 4, i), i + 2);
    assert_ptr_equal(strings_text(&strings, 1), empty);
    assert_string_equal(strings_text(&strings, 3), "00001");
    assert_int_equal(strings_find(&strings, SLICE("absent")), NO_STR);
    assert_int_equal(intern(&strings, (Slice){0}), NO_STR);
    strings_free(&strings);
}

static void count_call(void *context, size_t index) { ((unsigned *)context)[index]++; }

TEST(each_parallel_job_runs_once) {
    unsigned calls[1001] = {0};
    parallel_for(1000, count_call, calls);
    for (size_t i = 0; i < COUNT_OF(calls); i++) assert_int_equal(calls[i], i < 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_goes_by_key_then_tie_then_position),
        cmocka_unit_test(sorting_indexes_is_stable),
        cmocka_unit_test(selection_agrees_with_qsort),
        cmocka_unit_test(bits_agree_with_an_array_of_flags),
        cmocka_unit_test(a_map_keeps_its_keys_as_it_grows),
        cmocka_unit_test(equal_texts_share_an_id_and_never_move),
        cmocka_unit_test(each_parallel_job_runs_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
