#include "packing.h"
#include "tracetop/base/cover.h"
#include "tracetop/store/lanes.h"

enum { ROOT = 1, LEAST_LEAVES = 8 };

/* Each row's last end, in a tree of minima, to find the first row that is free. */
typedef struct {
    Ticks *end;
    uint32_t leaves;
} RowEnds;

static void update_node(RowEnds *rows, size_t node) {
    rows->end[node] = MIN(rows->end[2 * node], rows->end[2 * node + 1]);
}

static void grow_rows(RowEnds *rows) {
    RowEnds grown = {.leaves = MAX(rows->leaves * 2, LEAST_LEAVES)};
    grown.end = xmalloc((size_t)grown.leaves * 2, sizeof *grown.end);

    for (uint32_t row = 0; row < grown.leaves; row++)
        grown.end[grown.leaves + row] = row < rows->leaves ? rows->end[rows->leaves + row] : INT64_MIN;
    for (size_t node = grown.leaves - 1; node >= ROOT; node--) update_node(&grown, node);

    free(rows->end);
    *rows = grown;
}

/* Among the `width` rows from `from`, which lie below `node`. Inner nodes are lower bounds, corrected only when a
 * search is misled, so the usual case touches one leaf. */
static uint32_t search_rows(RowEnds *rows, size_t node, uint32_t from, uint32_t width, uint32_t least, Ticks start) {
    if (from + width <= least || rows->end[node] > start) return NONE;
    if (width == 1) return from;

    uint32_t half = width / 2;
    uint32_t row = search_rows(rows, 2 * node, from, half, least, start);
    if (row == NONE) row = search_rows(rows, 2 * node + 1, from + half, half, least, start);

    update_node(rows, node);
    return row;
}

/* The first row from `least` on that is free at `start`. */
static uint32_t first_free_row(RowEnds *rows, uint32_t least, Ticks start) {
    if (least < rows->leaves && rows->end[rows->leaves + least] <= start) return least;

    for (;;) {
        uint32_t row = search_rows(rows, ROOT, 0, rows->leaves, least, start);
        if (row != NONE) return row;

        grow_rows(rows);
    }
}

/* Marks the entry of a span that has no row. The rest of it is the first row for its children. */
#define SKIPPED 0x80000000U

static uint32_t row_below(uint32_t entry) { return entry & SKIPPED ? entry & ~SKIPPED : entry + 1; }

/* Sets each span's row, by its place in the track, and leaves the size of row N in row_start[N + 1]. Returns how many
 * spans it came to. */
static uint32_t assign_rows(Packing *packing, const Run *run, uint32_t first, uint32_t count, uint32_t *row_of,
                            bool skips_frames, Progress *progress) {
    RowEnds rows = {0};
    Cover busy = NO_COVER;
    uint32_t placed = 0;
    grow_rows(&rows);

    for (; placed < count; placed++) {
        uint32_t span = first + placed;
        if (!progress_step(progress, LANES_TASK, span, run->drawn_count)) break;

        Ticks start = run->start[span];
        Ticks end = span_end(run, span);
        uint32_t parent = run->parent[span];
        uint32_t least = parent == NONE ? 0 : row_below(row_of[parent - first]);
        if (skips_frames && span_role(run, span) == ROLE_FRAME) {
            row_of[placed] = least | SKIPPED;
            continue;
        }

        uint32_t row = first_free_row(&rows, least, start);
        rows.end[rows.leaves + row] = end;
        row_of[placed] = row;

        vec_extend(&packing->row_start, (size_t)row + 2, 0);
        packing->row_start.at[row + 1]++;
        cover_add(&busy, start, end);
    }

    packing->busy = busy.length;
    free(rows.end);
    return placed;
}

/* A counting sort, which turns the rows' sizes into their starts. */
static void order_by_row(Packing *packing, uint32_t first, uint32_t count, const uint32_t *row_of) {
    IndexList *starts = &packing->row_start;
    for (size_t row = 1; row < starts->count; row++) starts->at[row] += starts->at[row - 1];

    uint32_t *next = xmemdup(starts->at, starts->count, sizeof *next);
    packing->order = xmalloc(vec_last(starts), sizeof *packing->order);

    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = row_of[i];
        if (row & SKIPPED) continue;

        uint32_t position = next[row];
        packing->order[position] = first + i;
        next[row] = position + 1;
    }
    free(next);
}

Packing pack_track(const Run *run, const Track *track, bool skips_frames, Progress *progress) {
    uint32_t intervals = track->kind == TRACK_TOTALS ? 0 : track->end - track->first;
    uint32_t *row_of = xmalloc(intervals, sizeof *row_of);
    Packing packing = {0};
    vec_push(&packing.row_start, 0);

    uint32_t placed = assign_rows(&packing, run, track->first, intervals, row_of, skips_frames, progress);
    order_by_row(&packing, track->first, placed, row_of);

    free(row_of);
    return packing;
}

void packing_free(Packing *packing) {
    free(packing->order);
    vec_free(&packing->row_start);
}
