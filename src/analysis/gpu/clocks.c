/* Brings ranks onto one clock. Each is compared with a few others of its process groups, and not with all. */
#include "parts.h"
#include "tracetop/base/sort.h"

/* A node of a forest of ranks whose clocks have been compared. */
typedef struct {
    RankParts parts;
    uint32_t parent, size;
    Wide shift; /* onto its parent's clock */
} Node;

typedef struct {
    Node *nodes;
    Map tried; /* pairs of ranks */
} Forest;

/* A rank in a process group. */
typedef struct {
    StrId group;
    uint32_t rank;
    Ticks first_end;
} Member;

typedef VEC(Member) Members;

static uint32_t root_of(const Forest *forest, uint32_t rank, Wide *shift) {
    for (*shift = 0; forest->nodes[rank].parent != NONE; rank = forest->nodes[rank].parent)
        *shift += forest->nodes[rank].shift;
    return rank;
}

static void attach(Forest *forest, uint32_t root, uint32_t parent, Wide shift) {
    forest->nodes[root].parent = parent;
    forest->nodes[root].shift = shift;
    forest->nodes[parent].size += forest->nodes[root].size;
}

static void compare(Forest *forest, uint32_t own, uint32_t other) {
    Wide own_shift = 0, other_shift = 0;
    uint32_t own_root = root_of(forest, own, &own_shift), other_root = root_of(forest, other, &other_shift);
    if (own_root == other_root || map_count(&forest->tried, pair_key(MIN(own, other), MAX(own, other)))) return;

    Ticks shift = 0;
    if (!clock_fit(forest->nodes[own].parts, forest->nodes[other].parts, &shift)) return;

    Wide between = shift + other_shift - own_shift;
    if (forest->nodes[own_root].size <= forest->nodes[other_root].size) attach(forest, own_root, other_root, between);
    else attach(forest, other_root, own_root, -between);
}

static Members list_members(const Part *parts, size_t count) {
    Members members = {0};
    Map places = {0};

    for (const Part *part = parts; part < parts + count; part++) {
        uint32_t place = map_number(&places, pair_key(part->group, part->rank));
        if (place >= members.count) vec_push(&members, (Member){part->group, part->rank, part->end});
        members.at[place].first_end = MIN(members.at[place].first_end, part->end);
    }
    map_free(&places);
    return members;
}

static int by_rank(const void *left, const void *right) {
    const Member *a = left, *b = right;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->rank, b->rank);
}

static int by_first_end(const void *left, const void *right) {
    const Member *a = left, *b = right;
    return a->group == b->group && a->first_end != b->first_end ? COMPARE(a->first_end, b->first_end) : by_rank(a, b);
}

/* With the first of its group, so that errors do not add up along a chain, and failing that with its neighbours. */
static void compare_members(Forest *forest, Members *members, int (*order)(const void *, const void *)) {
    enum { NEIGHBOURS = 2 };
    if (members->count) qsort(members->at, members->count, sizeof *members->at, order);

    for (size_t i = 0, first = 0; i < members->count; i++) {
        if (members->at[i].group != members->at[first].group) first = i;

        compare(forest, members->at[i].rank, members->at[first].rank);
        for (size_t back = 1; back <= MIN(NEIGHBOURS, i - first); back++)
            compare(forest, members->at[i].rank, members->at[i - back].rank);
    }
}

static RankClock *read_clocks(const Forest *forest, size_t ranks) {
    RankClock *clocks = xcalloc(ranks, sizeof *clocks);
    Map firsts = {0};

    for (uint32_t rank = 0; rank < ranks; rank++) {
        Wide shift = 0, first_shift = 0;
        uint32_t first = map_get_or_put(&firsts, root_of(forest, rank, &shift), rank);

        root_of(forest, first, &first_shift);
        clocks[rank] = (RankClock){first, (Ticks)CLAMP(shift - first_shift, -PART_LIMIT, PART_LIMIT)};
    }
    map_free(&firsts);
    return clocks;
}

RankClock *clocks_compare(const Part *parts, size_t count, size_t ranks) {
    Forest forest = {.nodes = xcalloc(ranks, sizeof *forest.nodes)};
    for (size_t rank = 0; rank < ranks; rank++) forest.nodes[rank] = (Node){.parent = NONE, .size = 1};

    for (size_t i = 0; i < count; i++) {
        RankParts *own = &forest.nodes[parts[i].rank].parts;
        if (!own->count) own->at = &parts[i];
        own->count++;
    }

    /* Where groups have no names, the members of one are neighbours in time if not by number. */
    Members members = list_members(parts, count);
    compare_members(&forest, &members, by_rank);
    compare_members(&forest, &members, by_first_end);
    vec_free(&members);

    RankClock *clocks = read_clocks(&forest, ranks);
    map_free(&forest.tried);
    free(forest.nodes);
    return clocks;
}
