/* The index of edges against a plain scan, on random graphs. */
#include "testing.h"
#include "tracetop/store/edges.h"

enum { SEEDS = 200, MOST_SPANS = 60, MOST_EDGES = 400 };

typedef enum { LEAVING, ARRIVING } Direction;

static bool touches(Edge edge, uint32_t span, Direction direction) {
    return span == (direction == LEAVING ? edge.from : edge.to);
}

/* The list must hold the very edges that a scan finds, in the order in which they were added. */
static void check_list(const Edges *edges, EdgeList list, uint32_t span, Direction direction) {
    size_t place = 0;

    for (size_t i = 0; i < edges->all.count; i++) {
        Edge expected = edges->all.at[i];
        if (!touches(expected, span, direction)) continue;

        assert_true(place < list.count);
        assert_int_equal(list.indexes[place], i);

        Edge found = edge_at(list, place);
        assert_int_equal(found.from, expected.from);
        assert_int_equal(found.to, expected.to);
        assert_int_equal(found.kind, expected.kind);
        place++;
    }
    assert_int_equal(list.count, place);
}

static void check_span(const Edges *edges, uint32_t span) {
    check_list(edges, edges_from(edges, span), span, LEAVING);
    check_list(edges, edges_to(edges, span), span, ARRIVING);
}

/* Among the `spans` spans from `first`. Loops, repeated edges and spans with none all occur. */
static Edges random_edges(Random *random, uint32_t first, uint32_t spans) {
    static const EdgeKind kinds[] = {EDGE_FLOW, EDGE_LAUNCH, EDGE_HELP};
    uint32_t count = random_below(random, MOST_EDGES);
    Edges edges = {0};

    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = first + random_below(random, spans);
        uint32_t to = first + random_below(random, spans);
        EdgeKind kind = kinds[random_below(random, COUNT_OF(kinds))];
        edges_add(&edges, from, to, kind);
    }

    edges_index(&edges);
    return edges;
}

static void check_random_graphs(uint32_t first) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        Random random = {seed};
        uint32_t spans = 1 + random_below(&random, MOST_SPANS);
        Edges edges = random_edges(&random, first, spans);

        for (uint32_t i = 0; i <= spans; i++) check_span(&edges, first + i);
        check_span(&edges, 0);
        check_span(&edges, NONE);
        edges_free(&edges);
    }
}

TEST(both_directions_agree_with_a_plain_scan) { check_random_graphs(0); }

TEST(the_highest_span_numbers_do_not_wrap) { check_random_graphs(NONE - MOST_SPANS); }

TEST(an_empty_index_finds_nothing) {
    Edges edges = {0};
    edges_index(&edges);

    assert_int_equal(edges_from(&edges, 0).count, 0);
    assert_int_equal(edges_to(&edges, 0).count, 0);
    edges_free(&edges);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_directions_agree_with_a_plain_scan),
        cmocka_unit_test(the_highest_span_numbers_do_not_wrap),
        cmocka_unit_test(an_empty_index_finds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
