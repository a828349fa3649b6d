/* Stable sorting and order statistics. */
#ifndef TRACETOP_BASE_SORT_H
#define TRACETOP_BASE_SORT_H

#include "tracetop/base/alloc.h"

/* -1, 0 or 1, without the overflow of a subtraction. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Negative when `a` belongs before `b`. */
typedef int (*IndexOrder)(const void *context, uint32_t a, uint32_t b);

/* Sorts `items` by their parallel `keys`, then by `tie` (may be NULL), then by position. Nearly sorted input
 * costs little more than one pass. */
void sort_by_key(int64_t *keys, uint32_t *items, size_t count, IndexOrder tie, const void *context);

/* The same, where `tie` may be called on several threads at once. */
void sort_by_key_on_threads(int64_t *keys, uint32_t *items, size_t count, IndexOrder tie, const void *context);

void sort_indexes(uint32_t *items, size_t count, IndexOrder order, const void *context);

/* 0, 1, ... count - 1, for the caller to free. */
ALLOCATES uint32_t *identity_order(size_t count);

/* The value that sorting would put at `k`, which must be below `count`. Leaves smaller values before it and larger
 * ones after it. */
int64_t select_nth(int64_t *values, size_t count, size_t k);

/* The upper middle of a non-empty array, which is reordered. */
static inline int64_t upper_median(int64_t *values, size_t count) { return select_nth(values, count, count / 2); }

#endif
