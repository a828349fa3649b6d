#include "tracetop/base/sort.h"
#include "tracetop/base/parallel.h"

#include <assert.h>

enum { INSERTION_LIMIT = 24 };

typedef struct {
    int64_t *keys;
    uint32_t *items;
    IndexOrder tie;
    const void *context;
    VEC(int64_t) spare_keys;
    IndexList spare_items;
} Sorter;

/* Whether (key, item) belongs strictly before the element at `i`. */
static inline bool precedes(const Sorter *s, int64_t key, uint32_t item, size_t i) {
    if (key != s->keys[i]) return key < s->keys[i];
    return s->tie && s->tie(s->context, item, s->items[i]) < 0;
}

static void insertion_sort(Sorter *s, size_t from, size_t to) {
    for (size_t i = from + 1; i < to; i++) {
        int64_t key = s->keys[i];
        uint32_t item = s->items[i];
        size_t at = i;

        while (at > from && precedes(s, key, item, at - 1)) {
            s->keys[at] = s->keys[at - 1];
            s->items[at] = s->items[at - 1];
            at--;
        }
        s->keys[at] = key;
        s->items[at] = item;
    }
}

/* Merges from the back, and only the part of the right half that is out of place. */
static void merge(Sorter *s, size_t from, size_t middle, size_t to) {
    size_t end = middle;
    while (end < to && precedes(s, s->keys[end], s->items[end], middle - 1)) end++;
    if (end == middle) return;

    size_t left = middle;        /* the end of what remains of the left half */
    size_t right = end - middle; /* and of the right, in the spare arrays */
    vec_reserve(&s->spare_keys, right);
    vec_reserve(&s->spare_items, right);

    int64_t *right_keys = s->spare_keys.at;
    uint32_t *right_items = s->spare_items.at;
    memcpy(right_keys, s->keys + middle, right * sizeof *right_keys);
    memcpy(right_items, s->items + middle, right * sizeof *right_items);

    while (right && left > from) {
        int64_t left_key = s->keys[left - 1];
        int64_t right_key = right_keys[right - 1];
        uint32_t left_item = s->items[left - 1];
        uint32_t right_item = right_items[right - 1];

        size_t from_left = right_key < left_key;
        if (s->tie && right_key == left_key) from_left = s->tie(s->context, right_item, left_item) < 0;

        /* Arithmetic, since a branch on the side would be mispredicted half the time. */
        end--;
        s->keys[end] = MAX(left_key, right_key);
        s->items[end] = right_item + (left_item - right_item) * (uint32_t)from_left;
        left -= from_left;
        right -= 1 - from_left;
    }

    memcpy(s->keys + from, right_keys, right * sizeof *right_keys);
    memcpy(s->items + from, right_items, right * sizeof *right_items);
}

static void merge_sort(Sorter *s, size_t from, size_t to) {
    if (to - from <= INSERTION_LIMIT) {
        insertion_sort(s, from, to);
        return;
    }

    size_t middle = from + (to - from) / 2;
    merge_sort(s, from, middle);
    merge_sort(s, middle, to);
    merge(s, from, middle, to);
}

static void sorter_free(Sorter *sorter) {
    vec_free(&sorter->spare_keys);
    vec_free(&sorter->spare_items);
}

void sort_by_key(int64_t *keys, uint32_t *items, size_t count, IndexOrder tie, const void *context) {
    Sorter sorter = {.tie = tie, .context = context};

    sorter.keys = keys;
    sorter.items = items;
    merge_sort(&sorter, 0, count);
    sorter_free(&sorter);
}

typedef struct {
    Sorter whole;
    size_t bounds[3];
} Halves;

static void sort_half(void *context, size_t half) {
    const Halves *halves = context;
    const Sorter *whole = &halves->whole;
    size_t from = halves->bounds[half], to = halves->bounds[half + 1];

    sort_by_key_on_threads(whole->keys + from, whole->items + from, to - from, whole->tie, whole->context);
}

void sort_by_key_on_threads(int64_t *keys, uint32_t *items, size_t count, IndexOrder tie, const void *context) {
    if (count < FEW_ITEMS || parallel_share() < 2) {
        sort_by_key(keys, items, count, tie, context);
        return;
    }

    Halves halves = {{.keys = keys, .items = items, .tie = tie, .context = context}, {0, count / 2, count}};
    parallel_for(2, sort_half, &halves);
    merge(&halves.whole, 0, count / 2, count);
    sorter_free(&halves.whole);
}

void sort_indexes(uint32_t *items, size_t count, IndexOrder order, const void *context) {
    int64_t *equal_keys = xcalloc(count, sizeof *equal_keys);

    sort_by_key(equal_keys, items, count, order, context);
    free(equal_keys);
}

uint32_t *identity_order(size_t count) {
    uint32_t *order = xmalloc(count, sizeof *order);

    for (size_t i = 0; i < count; i++) order[i] = (uint32_t)i;
    return order;
}

/* Moves the values below `bound` to the front, without a branch to mispredict, and returns their end. */
static size_t partition(int64_t *values, size_t from, size_t to, int64_t bound) {
    size_t small = from;

    for (size_t i = from; i < to; i++) {
        int64_t value = values[i];
        values[i] = values[small];
        values[small] = value;
        small += value < bound;
    }
    return small;
}

/* Knuth's linear congruential generator, less its low bits, which repeat soon. */
static uint64_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 20;
}

int64_t select_nth(int64_t *values, size_t count, size_t k) {
    assert(k < count);

    uint64_t seed = count;
    size_t from = 0, to = count;

    while (to - from > 1) {
        size_t chosen = from + next_random(&seed) % (to - from);
        int64_t pivot = values[chosen];
        size_t cut = partition(values, from, to, pivot);

        if (cut == from) { /* the pivot is the least value: set its equals aside */
            if (pivot == INT64_MAX) break;

            cut = partition(values, from, to, pivot + 1);
            if (k < cut) break;
        }

        if (k < cut) to = cut;
        else from = cut;
    }
    return values[k];
}
