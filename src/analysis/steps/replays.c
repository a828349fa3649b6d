/* A step may replay several graphs: forward and backward, or a model in pieces. It is then one cycle of them. */
#include "parts.h"

/* What tells one graph from another. Neither depends on the order in which its kernels ran. */
typedef struct {
    uint64_t *names, *sizes; /* by replay */
} Prints;

static Prints take_prints(const Run *run, const IndexList *replays) {
    Prints prints = {xcalloc(replays->count, sizeof(uint64_t)), xcalloc(replays->count, sizeof(uint64_t))};
    Map places = {0};
    for (uint32_t i = 0; i < replays->count; i++) map_put(&places, replays->at[i], i);

    for (uint32_t work = run->launches.first_work; work < run->span_count; work++) {
        uint32_t call = work_launch(run, work), place = NONE;
        if (call != NONE) place = map_get(&places, call);

        /* The driver's call may lie inside the runtime's. */
        if (call != NONE && place == NONE) place = map_get(&places, run->parent[call]);
        if (place == NONE) continue;

        uint64_t hash = span_slot(run, work, SITE_NAME) * GOLDEN_RATIO_64;
        prints.names[place] += hash ^ (hash >> 29);
        prints.sizes[place]++;
    }

    map_free(&places);
    return prints;
}

/* The shortest period that the values go through at least twice, or 0. By Knuth, Morris and Pratt's borders. */
static size_t period_of(const uint64_t *values, size_t count) {
    if (count < 2) return 0;

    size_t *border = xcalloc(count, sizeof *border);
    for (size_t i = 1; i < count; i++) {
        size_t length = border[i - 1];
        while (length && values[i] != values[length]) length = border[length - 1];
        border[i] = length + (values[i] == values[length]);
    }

    size_t period = count - border[count - 1];
    free(border);
    return 2 * period <= count ? period : 0;
}

/* The recording may have stopped before the last replays ran. Another batch size changes the names of a graph's
 * kernels more often than their number. */
static size_t replays_per_step(Prints prints, size_t first, size_t end) {
    while (end > first && !prints.sizes[end - 1]) end--;

    size_t period = period_of(prints.names + first, end - first);
    if (!period) period = period_of(prints.sizes + first, end - first);
    if (!period && end > first) period = period_of(prints.names + first, end - first - 1);
    return MAX(period, 1);
}

void keep_first_replays(const Run *run, IndexList *replays) {
    Prints prints = take_prints(run, replays);
    size_t kept = 0;

    for (size_t first = 0, end = 0; first < replays->count; first = end) {
        uint64_t process = process_key(span_track(run, replays->at[first]));
        while (end < replays->count && process_key(span_track(run, replays->at[end])) == process) end++;

        size_t stride = replays_per_step(prints, first, end);
        for (size_t i = first; i < end; i += stride) replays->at[kept++] = replays->at[i];
    }
    replays->count = kept;

    free(prints.names);
    free(prints.sizes);
}
