#include "tracetop/store/lanes.h"
#include "packing.h"

#include <assert.h>

enum { BLOCK = 16, SEARCH_WAYS = 16 };

typedef enum { BLOCK_UNKNOWN, BLOCK_NONE_CHOSEN } BlockState;

/* A span with its duration, which would otherwise cost a cache miss at each comparison. */
typedef struct {
    Ticks duration;
    uint32_t span;
} Longest;

#define NO_LONGEST ((Longest){-1, NONE})

/* The last search, as a cell starts where the one before it ended. It changes no answer, so it may change while the
 * lane is const. */
typedef struct {
    Ticks time;
    uint32_t row; /* NONE before the first search */
    uint32_t position;
} SearchCache;

/* The positions [from, to) in the packing's order. */
typedef struct {
    uint32_t from, to;
} Positions;

/* Blocks are cut from the packing's one array, across rows. */
struct Lane {
    const Run *run;
    Packing packing;

    uint32_t blocks;
    Ticks *first_start;    /* by block, so that a search stays in one small array for most of its steps */
    uint64_t *busy_before; /* by block; may wrap, as only differences within a row are used */
    Longest *longest;      /* a tournament tree over the blocks */

    SearchCache *cache;
    uint8_t *block_state;   /* by block: a BlockState */
    uint64_t state_version; /* of the chosen spans that the states are about */
};

static uint32_t span_at(const Lane *lane, uint32_t position) { return lane->packing.order[position]; }

static Positions row_positions(const Lane *lane, uint32_t row) {
    const uint32_t *starts = lane->packing.row_start.at;
    return (Positions){starts[row], starts[row + 1]};
}

static uint32_t divide_up(uint32_t count, uint32_t by) { return (count + by - 1) / by; }

/* The earlier on a tie. */
static inline Longest longer(Longest a, Longest b) {
    bool a_wins = a.duration > b.duration || (a.duration == b.duration && a.span < b.span);
    return a_wins ? a : b;
}

/* The longest span in [from, to). Adds all their durations to *busy. */
static Longest scan_range(const Lane *lane, uint32_t from, uint32_t to, uint64_t *busy) {
    Longest best = NO_LONGEST;

    for (uint32_t position = from; position < to; position++) {
        uint32_t span = span_at(lane, position);
        Ticks duration = lane->run->duration[span];

        *busy += (uint64_t)duration;
        if (duration > best.duration) best = (Longest){duration, span};
    }
    return best;
}

static void index_blocks(Lane *lane, Progress *progress) {
    lane->blocks = vec_last(&lane->packing.row_start) / BLOCK;

    size_t blocks = lane->blocks;
    lane->first_start = xmalloc(blocks, sizeof *lane->first_start);
    lane->busy_before = xcalloc(blocks + 1, sizeof *lane->busy_before);
    lane->longest = xmalloc(blocks * 2, sizeof *lane->longest);
    lane->block_state = xcalloc(blocks, sizeof *lane->block_state);
    if (!blocks) return;

    for (uint32_t block = 0; block < blocks; block++) {
        if (!progress_step(progress, LANES_TASK, block, blocks)) return;

        uint32_t from = block * BLOCK;
        uint64_t busy = lane->busy_before[block];

        lane->longest[blocks + block] = scan_range(lane, from, from + BLOCK, &busy);
        lane->busy_before[block + 1] = busy;
        lane->first_start[block] = lane->run->start[span_at(lane, from)];
    }

    for (size_t node = blocks - 1; node > 0; node--)
        lane->longest[node] = longer(lane->longest[2 * node], lane->longest[2 * node + 1]);
}

static Lane *make_lane(const Run *run, uint32_t track, bool skips_frames, Progress *progress) {
    assert(track < run->tracks.count);

    Lane *lane = xcalloc(1, sizeof *lane);
    lane->run = run;
    lane->cache = xcalloc(1, sizeof *lane->cache);
    lane->cache->row = NONE;

    lane->packing = pack_track(run, &run->tracks.at[track], skips_frames, progress);
    if (!progress_cancelled(progress)) index_blocks(lane, progress);
    if (!progress_cancelled(progress)) return lane;

    lane_free(lane);
    return NULL;
}

Lane *lane_new(const Run *run, uint32_t track, Progress *progress) { return make_lane(run, track, false, progress); }

Lane *lane_without_frames(const Run *run, uint32_t track, Progress *progress) {
    return make_lane(run, track, true, progress);
}

void lane_free(Lane *lane) {
    if (!lane) return;

    packing_free(&lane->packing);
    free(lane->first_start);
    free(lane->busy_before);
    free(lane->longest);
    free(lane->cache);
    free(lane->block_state);
    free(lane);
}

uint32_t lane_rows(const Lane *lane) { return (uint32_t)lane->packing.row_start.count - 1; }

Ticks lane_busy(const Lane *lane) { return lane->packing.busy; }

const uint32_t *lane_row_spans(const Lane *lane, uint32_t row, uint32_t *count) {
    Positions positions = {0};
    if (row < lane_rows(lane)) positions = row_positions(lane, row);

    *count = positions.to - positions.from;
    return lane->packing.order + positions.from;
}

/* For counting without a branch, which a search would often mispredict. */
static inline uint32_t one_if_before(Ticks start, Ticks time) { return start < time ? 1 : 0; }

/* The first block in [first, end] that starts at or after `time`. Each step reads several blocks, so that their cache
 * misses overlap, which those of halving would not. */
static uint32_t first_block_starting(const Lane *lane, uint32_t first, uint32_t end, Ticks time) {
    while (first < end) {
        uint32_t stride = divide_up(end - first, SEARCH_WAYS);
        uint32_t earlier = 0;

        for (uint32_t block = first + stride - 1; block < end; block += stride)
            earlier += one_if_before(lane->first_start[block], time);

        first += earlier * stride;
        end = MIN(end, first + stride - 1);
    }
    return first;
}

/* The first position of a row whose span starts at or after `time`. */
static uint32_t first_starting(const Lane *lane, Positions row, Ticks time) {
    uint32_t first_block = divide_up(row.from, BLOCK);
    uint32_t end_block = MIN(divide_up(row.to, BLOCK), lane->blocks);
    uint32_t block = first_block_starting(lane, first_block, end_block, time);

    Positions doubtful = row;
    if (block > first_block) doubtful.from = (block - 1) * BLOCK + 1;
    if (block < end_block) doubtful.to = block * BLOCK;

    uint32_t earlier = 0;
    for (uint32_t position = doubtful.from; position < doubtful.to; position++)
        earlier += one_if_before(lane->run->start[span_at(lane, position)], time);
    return doubtful.from + earlier;
}

static uint32_t first_starting_in_row(const Lane *lane, uint32_t row, Ticks time) {
    SearchCache *cache = lane->cache;

    if (cache->row != row || cache->time != time) {
        uint32_t position = first_starting(lane, row_positions(lane, row), time);
        *cache = (SearchCache){time, row, position};
    }
    return cache->position;
}

/* The first position of a row whose span ends after `time`, or lies at it with no length. */
static uint32_t first_reaching(const Lane *lane, uint32_t row, Ticks time) {
    uint32_t position = first_starting_in_row(lane, row, time);
    if (position == row_positions(lane, row).from) return position;

    uint32_t previous = span_at(lane, position - 1);
    return span_end(lane->run, previous) > time ? position - 1 : position;
}

uint32_t lane_position(const Lane *lane, uint32_t row, Ticks time) {
    if (row >= lane_rows(lane)) return 0;
    return first_reaching(lane, row, time) - row_positions(lane, row).from;
}

/* Finds the spans that touch a cell; false if none does. */
static bool find_touching(const Lane *lane, uint32_t row, Ticks from, Ticks to, Positions *touching) {
    if (row >= lane_rows(lane) || from >= to) return false;

    touching->from = first_reaching(lane, row, from);
    touching->to = first_starting_in_row(lane, row, to);
    return touching->from < touching->to;
}

static Longest longest_in_blocks(const Lane *lane, uint32_t first, uint32_t end) {
    Longest best = NO_LONGEST;
    uint32_t left = lane->blocks + first;
    uint32_t right = lane->blocks + end;

    while (left < right) {
        if (left % 2) best = longer(best, lane->longest[left]);
        if (right % 2) best = longer(best, lane->longest[right - 1]);

        left = (left + 1) / 2;
        right /= 2;
    }
    return best;
}

/* What scan_range gives, in logarithmic time. */
static Longest summarise(const Lane *lane, uint32_t from, uint32_t to, uint64_t *busy) {
    uint32_t first_block = divide_up(from, BLOCK);
    uint32_t end_block = to / BLOCK;
    if (first_block >= end_block) return scan_range(lane, from, to, busy);

    Longest head = scan_range(lane, from, first_block * BLOCK, busy);
    Longest tail = scan_range(lane, end_block * BLOCK, to, busy);
    Longest middle = longest_in_blocks(lane, first_block, end_block);

    *busy += lane->busy_before[end_block] - lane->busy_before[first_block];
    return longer(longer(head, tail), middle);
}

/* A span with just the part of its duration that lies in a cell. */
static Longest part_in_cell(const Lane *lane, uint32_t position, Ticks from, Ticks to) {
    const Run *run = lane->run;
    uint32_t span = span_at(lane, position);

    return (Longest){MIN(span_end(run, span), to) - MAX(run->start[span], from), span};
}

/* Only the first and the last span can reach out of the cell. */
LaneCell lane_cell(const Lane *lane, uint32_t row, Ticks from, Ticks to) {
    Positions touching;
    if (!find_touching(lane, row, from, to, &touching)) return (LaneCell){.owner = NONE};

    uint32_t count = touching.to - touching.from;
    Longest first = part_in_cell(lane, touching.from, from, to);
    if (count == 1) return (LaneCell){.owner = first.span, .count = count, .busy = first.duration};

    uint64_t inner_busy = 0;
    Longest inner = summarise(lane, touching.from + 1, touching.to - 1, &inner_busy);
    Longest last = part_in_cell(lane, touching.to - 1, from, to);

    return (LaneCell){
        .owner = longer(longer(first, inner), last).span,
        .count = count,
        .busy = first.duration + (Ticks)inner_busy + last.duration,
    };
}

/* A row's spans ascend by index, so no span outside the first and the last one's can be among them. */
static bool may_hold_chosen(const Lane *lane, Positions positions, const Bits *chosen) {
    uint32_t limit = MIN(span_at(lane, positions.to - 1) + 1, chosen->length);
    return bits_next(chosen, span_at(lane, positions.from), limit) != limit;
}

/* Among positions that lie in one block. */
static uint32_t chosen_in_block(Lane *lane, uint32_t from, uint32_t to, const Bits *chosen) {
    uint32_t block = from / BLOCK;
    bool is_whole = to - from == BLOCK;
    if (is_whole && lane->block_state[block] == BLOCK_NONE_CHOSEN) return NONE;

    for (uint32_t position = from; position < to; position++) {
        uint32_t span = span_at(lane, position);
        if (bits_has(chosen, span)) return span;
    }

    if (is_whole) lane->block_state[block] = BLOCK_NONE_CHOSEN;
    return NONE;
}

uint32_t lane_chosen_in_cell(Lane *lane, uint32_t row, Ticks from, Ticks to, const Bits *chosen, uint64_t version) {
    Positions touching;
    if (!find_touching(lane, row, from, to, &touching)) return NONE;
    if (!may_hold_chosen(lane, touching, chosen)) return NONE;

    if (lane->state_version != version) {
        memset(lane->block_state, BLOCK_UNKNOWN, lane->blocks);
        lane->state_version = version;
    }

    uint32_t position = touching.from;
    while (position < touching.to) {
        uint32_t next_block = position / BLOCK + 1;
        uint32_t end = MIN(next_block * BLOCK, touching.to);

        uint32_t span = chosen_in_block(lane, position, end, chosen);
        if (span != NONE) return span;
        position = end;
    }
    return NONE;
}

static bool row_holds(const Lane *lane, uint32_t row, uint32_t span) {
    Positions positions = row_positions(lane, row);
    uint32_t low = positions.from, high = positions.to;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (span_at(lane, middle) < span) low = middle + 1;
        else high = middle;
    }
    return low < positions.to && span_at(lane, low) == span;
}

uint32_t lane_row_of(const Lane *lane, uint32_t span) {
    for (uint32_t row = 0; row < lane_rows(lane); row++)
        if (row_holds(lane, row, span)) return row;
    return 0;
}
