#include "tracetop/store/lanes.h"

enum { BLOCK = 16, SEARCH_WAYS = 16 };

typedef enum { BLOCK_UNKNOWN, BLOCK_NONE_CHOSEN } BlockState;

/* A span with its duration, which would otherwise cost a cache miss at each comparison. */
typedef struct {
    Ticks duration;
    uint32_t span;
} Longest;

#define NO_LONGEST ((Longest){-1, NONE})

typedef struct {
    Ticks time;
    uint32_t row, position;
} Search;

/* The rows lie one after another in `order`; blocks are cut from that one array, across rows. */
struct Lane {
    const Run *run;
    uint32_t *order;
    IndexList row_start; /* one more than there are rows */
    uint32_t blocks;
    Ticks *first_start;    /* by block, so that a search stays in one small array for most of its steps */
    uint64_t *busy_before; /* by block; may wrap, as only differences within a row are used */
    Longest *longest;      /* a tournament tree over the blocks */
    Search *last_search;   /* a cell starts where the one before it ended */
    uint8_t *block_state;
    uint64_t state_version;
    Ticks busy;
};

/* Each row's last end, in a tree of minima, to find the first row that is free. */
typedef struct {
    Ticks *end;
    uint32_t leaves;
} RowEnds;

static void rows_grow(RowEnds *rows) {
    uint32_t leaves = MAX(rows->leaves * 2, 8);
    Ticks *end = xmalloc((size_t)leaves * 2, sizeof *end);
    for (uint32_t row = 0; row < leaves; row++)
        end[leaves + row] = row < rows->leaves ? rows->end[rows->leaves + row] : INT64_MIN;
    for (size_t node = leaves - 1; node; node--) end[node] = MIN(end[2 * node], end[2 * node + 1]);
    free(rows->end);
    *rows = (RowEnds){end, leaves};
}

/* Inner nodes are lower bounds, corrected only when a search is misled, so the usual case touches one leaf. */
static uint32_t first_free_row(RowEnds *rows, size_t node, uint32_t from, uint32_t width, uint32_t least, Ticks start) {
    if (from + width <= least || rows->end[node] > start) return NONE;
    if (width == 1) return from;
    uint32_t row = first_free_row(rows, 2 * node, from, width / 2, least, start);
    if (row == NONE) row = first_free_row(rows, 2 * node + 1, from + width / 2, width / 2, least, start);
    rows->end[node] = MIN(rows->end[2 * node], rows->end[2 * node + 1]);
    return row;
}

static uint32_t take_row(RowEnds *rows, uint32_t least, Ticks start, Ticks end) {
    uint32_t row = least < rows->leaves && rows->end[rows->leaves + least] <= start ? least : NONE;
    while (row == NONE && (!rows->leaves || (row = first_free_row(rows, 1, 0, rows->leaves, least, start)) == NONE))
        rows_grow(rows);
    rows->end[rows->leaves + row] = end;
    return row;
}

static void assign_rows(Lane *lane, const Track *track, Progress *progress) {
    const Run *run = lane->run;
    uint32_t count = track->kind == TRACK_TOTALS ? 0 : track->end - track->first;
    uint32_t *row_of = xmalloc(count, sizeof *row_of);
    RowEnds ends = {0};
    IndexList *starts = &lane->row_start;
    Ticks covered_until = INT64_MIN;
    vec_push(starts, 0);
    for (uint32_t i = 0; i < count; i++) {
        if (!progress_step(progress, "Indexing the timeline", track->first + i, run->drawn_count)) {
            count = i;
            break;
        }
        uint32_t span = track->first + i, parent = run->parent[span];
        Ticks end = span_end(run, span);
        row_of[i] = take_row(&ends, parent == NONE ? 0 : row_of[parent - track->first] + 1, run->start[span], end);
        vec_extend(starts, (size_t)row_of[i] + 2, 0);
        starts->at[row_of[i] + 1]++;
        if (end > covered_until) lane->busy += end - MAX(covered_until, run->start[span]);
        covered_until = MAX(covered_until, end);
    }
    for (size_t row = 1; row < starts->count; row++) starts->at[row] += starts->at[row - 1];
    uint32_t *next = xmemdup(starts->at, starts->count, sizeof *next);
    lane->order = xmalloc(count, sizeof *lane->order);
    for (uint32_t i = 0; i < count; i++) lane->order[next[row_of[i]]++] = track->first + i;
    free(next);
    free(ends.end);
    free(row_of);
}

/* The earlier on a tie. */
static inline Longest longer(Longest a, Longest b) {
    return a.duration > b.duration || (a.duration == b.duration && a.span < b.span) ? a : b;
}

static Longest scan_range(const Lane *lane, uint32_t from, uint32_t to, uint64_t *busy) {
    Longest best = NO_LONGEST;
    for (uint32_t i = from; i < to; i++) {
        Ticks duration = lane->run->duration[lane->order[i]];
        *busy += (uint64_t)duration;
        if (duration > best.duration) best = (Longest){duration, lane->order[i]};
    }
    return best;
}

Lane *lane_new(const Run *run, uint32_t track, Progress *progress) {
    Lane *lane = xcalloc(1, sizeof *lane);
    lane->run = run;
    lane->last_search = xmemdup(&(Search){.row = NONE}, 1, sizeof(Search));
    assign_rows(lane, &run->tracks.at[track], progress);
    if (progress_cancelled(progress)) {
        lane_free(lane);
        return NULL;
    }
    size_t blocks = lane->blocks = vec_last(&lane->row_start) / BLOCK;
    lane->first_start = xmalloc(blocks, sizeof *lane->first_start);
    lane->busy_before = xcalloc(blocks + 1, sizeof *lane->busy_before);
    lane->longest = xmalloc(blocks * 2, sizeof *lane->longest);
    lane->block_state = xcalloc(blocks, 1);
    for (uint32_t block = 0; block < blocks; block++) {
        uint64_t busy = lane->busy_before[block];
        lane->longest[blocks + block] = scan_range(lane, block * BLOCK, (block + 1) * BLOCK, &busy);
        lane->busy_before[block + 1] = busy;
        lane->first_start[block] = run->start[lane->order[(size_t)block * BLOCK]];
    }
    for (size_t node = blocks; node-- > 1;)
        lane->longest[node] = longer(lane->longest[2 * node], lane->longest[2 * node + 1]);
    return lane;
}

void lane_free(Lane *lane) {
    if (!lane) return;
    free(lane->order);
    vec_free(&lane->row_start);
    free(lane->first_start);
    free(lane->busy_before);
    free(lane->longest);
    free(lane->last_search);
    free(lane->block_state);
    free(lane);
}

uint32_t lane_rows(const Lane *lane) { return (uint32_t)lane->row_start.count - 1; }
Ticks lane_busy(const Lane *lane) { return lane->busy; }

const uint32_t *lane_row_spans(const Lane *lane, uint32_t row, uint32_t *count) {
    bool exists = row < lane_rows(lane);
    *count = exists ? lane->row_start.at[row + 1] - lane->row_start.at[row] : 0;
    return lane->order + (exists ? lane->row_start.at[row] : 0);
}

/* The first block in [first, end] that starts at or after `time`. Each step reads several blocks, so that their cache
 * misses overlap, which those of halving would not. */
static uint32_t first_block_starting(const Lane *lane, uint32_t first, uint32_t end, Ticks time) {
    while (first < end) {
        uint32_t stride = (end - first + SEARCH_WAYS - 1) / SEARCH_WAYS, earlier = 0;
        for (uint32_t block = first + stride - 1; block < end; block += stride)
            earlier += lane->first_start[block] < time;
        first += earlier * stride;
        end = MIN(end, first + stride - 1);
    }
    return first;
}

/* The first position in [low, high) whose span starts at or after `time`. */
static uint32_t first_starting(const Lane *lane, uint32_t low, uint32_t high, Ticks time) {
    uint32_t first = (low + BLOCK - 1) / BLOCK, end = MIN((high + BLOCK - 1) / BLOCK, lane->blocks);
    uint32_t block = first_block_starting(lane, first, end, time);
    if (block > first) low = (block - 1) * BLOCK + 1;
    if (block < end) high = block * BLOCK;
    uint32_t position = low;
    for (uint32_t i = low; i < high; i++) position += lane->run->start[lane->order[i]] < time;
    return position;
}

static uint32_t first_starting_in_row(const Lane *lane, uint32_t row, Ticks time) {
    Search *last = lane->last_search;
    if (last->row != row || last->time != time)
        *last = (Search){time, row, first_starting(lane, lane->row_start.at[row], lane->row_start.at[row + 1], time)};
    return last->position;
}

uint32_t lane_position(const Lane *lane, uint32_t row, Ticks time) {
    if (row >= lane_rows(lane)) return 0;
    uint32_t base = lane->row_start.at[row], at = first_starting_in_row(lane, row, time);
    return at - base - (at > base && span_end(lane->run, lane->order[at - 1]) > time);
}

/* The positions [*low, *high) of the spans that touch a cell. */
static bool touching(const Lane *lane, uint32_t row, Ticks from, Ticks to, uint32_t *low, uint32_t *high) {
    if (row >= lane_rows(lane) || from >= to) return false;
    *low = lane->row_start.at[row] + lane_position(lane, row, from);
    *high = first_starting_in_row(lane, row, to);
    return *low < *high;
}

static uint32_t summarise(const Lane *lane, uint32_t from, uint32_t to, uint64_t *busy) {
    uint32_t left = (from + BLOCK - 1) / BLOCK, right = to / BLOCK;
    if (left >= right) return scan_range(lane, from, to, busy).span;
    Longest best = scan_range(lane, from, left * BLOCK, busy);
    best = longer(best, scan_range(lane, right * BLOCK, to, busy));
    *busy += lane->busy_before[right] - lane->busy_before[left];
    for (left += lane->blocks, right += lane->blocks; left < right; left /= 2, right /= 2) {
        if (left % 2) best = longer(best, lane->longest[left++]);
        if (right % 2) best = longer(best, lane->longest[--right]);
    }
    return best.span;
}

LaneCell lane_cell(const Lane *lane, uint32_t row, Ticks from, Ticks to) {
    const Run *run = lane->run;
    uint32_t low = 0, high = 0;
    if (!touching(lane, row, from, to, &low, &high)) return (LaneCell){.owner = NONE};
    uint64_t inner_busy = 0;
    uint32_t candidates[] = {lane->order[low], summarise(lane, low + 1, high - 1, &inner_busy),
                             high - low > 1 ? lane->order[high - 1] : NONE};
    LaneCell cell = {.count = high - low, .busy = (Ticks)inner_busy};
    Ticks most = -1;
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (candidates[i] == NONE) continue;
        Ticks inside = MIN(span_end(run, candidates[i]), to) - MAX(run->start[candidates[i]], from);
        if (i != 1) cell.busy += inside;
        if (inside > most) cell.owner = candidates[i];
        most = MAX(most, inside);
    }
    return cell;
}

uint32_t lane_chosen_in_cell(Lane *lane, uint32_t row, Ticks from, Ticks to, const Bits *chosen, uint64_t version) {
    uint32_t at = 0, high = 0;
    if (!touching(lane, row, from, to, &at, &high)) return NONE;
    uint32_t limit = MIN(lane->order[high - 1] + 1, chosen->length);
    if (bits_next(chosen, lane->order[at], limit) == limit) return NONE;
    if (lane->state_version != version) memset(lane->block_state, BLOCK_UNKNOWN, lane->blocks);
    lane->state_version = version;
    while (at < high) {
        uint32_t block = at / BLOCK, end = MIN((block + 1) * BLOCK, high);
        bool whole = end - at == BLOCK;
        if (whole && lane->block_state[block] == BLOCK_NONE_CHOSEN) at = end;
        for (; at < end; at++)
            if (bits_has(chosen, lane->order[at])) return lane->order[at];
        if (whole) lane->block_state[block] = BLOCK_NONE_CHOSEN;
    }
    return NONE;
}

uint32_t lane_row_of(const Lane *lane, uint32_t span) {
    for (uint32_t row = 0; row < lane_rows(lane); row++) {
        uint32_t low = lane->row_start.at[row], end = lane->row_start.at[row + 1];
        for (uint32_t high = end; low < high;) { /* a row's spans ascend by index too */
            uint32_t middle = low + (high - low) / 2;
            if (lane->order[middle] < span) low = middle + 1;
            else high = middle;
        }
        if (low < end && lane->order[low] == span) return row;
    }
    return 0;
}
