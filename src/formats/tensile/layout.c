/* A record has only a duration, and is written when it ends. The hierarchy and the order give the rest. */
#include "tensile.h"

#include <assert.h>

/* One file's records, numbered from 0. */
typedef struct {
    const Log *log;
    uint32_t count;
    const uint32_t *site;
    const Ticks *duration;

    uint32_t *parent; /* a record, or NONE */
    Ticks *start;
    uint32_t *rank; /* in its track, parents first */
} Layout;

/* The records of a category, in order. */
typedef struct {
    IndexList records;
    size_t head; /* those before it have a parent */
} Waiting;

typedef struct {
    Layout *layout;
    const Hierarchy *hierarchy;
    Waiting *waiting;   /* by category */
    IndexList launches; /* the first record of each client launch */
    size_t next_launch;
} Adoption;

static const Kind *kind_of(const Layout *layout, uint32_t record) {
    return &layout->log->kinds.at[layout->site[record]];
}

/* The time of the records that wait below `category` and before the record `limit`. */
static Wide waiting_time(const Adoption *adoption, uint32_t category, uint32_t limit) {
    uint32_t end = category_end(adoption->hierarchy, category);
    Wide sum = 0;

    for (uint32_t below = category + 1; below < end; below++) {
        const Waiting *waiting = &adoption->waiting[below];

        for (size_t i = waiting->head; i < waiting->records.count; i++) {
            uint32_t record = waiting->records.at[i];
            if (record >= limit) break;

            sum += adoption->layout->duration[record];
        }
    }
    return sum;
}

/* Gives those same records to `parent`. */
static void adopt_waiting(Adoption *adoption, uint32_t category, uint32_t limit, uint32_t parent) {
    uint32_t end = category_end(adoption->hierarchy, category);

    for (uint32_t below = category + 1; below < end; below++) {
        Waiting *waiting = &adoption->waiting[below];

        for (; waiting->head < waiting->records.count; waiting->head++) {
            uint32_t record = waiting->records.at[waiting->head];
            if (record >= limit) break;

            adoption->layout->parent[record] = parent;
        }

        if (waiting->head == waiting->records.count) {
            waiting->head = 0;
            waiting->records.count = 0;
        }
    }
}

/* Python's records may follow several launches' bursts: each takes the oldest, and more only while they fit. */
static void adopt_launches(Adoption *adoption, uint32_t category, uint32_t record) {
    Wide room = adoption->layout->duration[record];
    bool has_burst = false;

    for (;;) {
        bool is_last = adoption->next_launch >= adoption->launches.count;
        uint32_t limit = is_last ? record : adoption->launches.at[adoption->next_launch];
        Wide burst = waiting_time(adoption, category, limit);
        if (has_burst && burst > room) return;

        adopt_waiting(adoption, category, limit, record);
        if (is_last) return;

        room -= burst;
        if (burst > 0) has_burst = true;
        adoption->next_launch++;
    }
}

static void find_parents(Layout *layout) {
    const Hierarchy *hierarchy = &layout->log->hierarchy;
    size_t categories = hierarchy->categories.count;
    Adoption adoption = {.layout = layout, .hierarchy = hierarchy, .waiting = xcalloc(categories, sizeof(Waiting))};

    for (uint32_t record = 0; record < layout->count; record++) {
        const Kind *kind = kind_of(layout, record);
        uint32_t category = kind->category;

        layout->parent[record] = NONE;
        if (!kind_is_known(kind)) continue;
        if (kind_plays(kind, PART_LAUNCH_FIRST)) vec_push(&adoption.launches, record);

        if (category == hierarchy->grouped) adopt_launches(&adoption, category, record);
        else adopt_waiting(&adoption, category, record, record);

        if (!category_is_root(hierarchy, category)) vec_push(&adoption.waiting[category].records, record);
    }

    for (size_t i = 0; i < categories; i++) vec_free(&adoption.waiting[i].records);
    free(adoption.waiting);
    vec_free(&adoption.launches);
}

/* Packs each known record's children in order, with starts and ranks relative to it, and the roots from `cursor` on.
 * Children precede their parents, so until a record's turn its own start and rank add up its children.
 * False if the times pass TICK_LIMIT. */
static bool pack_children(Layout *layout, Ticks *cursor) {
    uint32_t next_root_rank = 0;

    for (uint32_t record = 0; record < layout->count; record++) {
        if (!kind_is_known(kind_of(layout, record))) continue;

        Ticks extent = MAX(layout->start[record], layout->duration[record]);
        uint32_t subtree_size = layout->rank[record] + 1;

        uint32_t parent = layout->parent[record];
        Ticks *next_start = cursor;
        uint32_t *next_rank = &next_root_rank;
        if (parent != NONE) {
            next_start = &layout->start[parent];
            next_rank = &layout->rank[parent];
        }

        layout->start[record] = *next_start;
        layout->rank[record] = *next_rank;
        *next_start += extent;
        *next_rank += subtree_size;
        if (*next_start > TICK_LIMIT) return false;
    }
    return true;
}

/* Backwards, so that a parent is settled before its children. */
static void make_absolute(Layout *layout) {
    for (uint32_t left = layout->count; left > 0; left--) {
        uint32_t record = left - 1;
        uint32_t parent = layout->parent[record];
        if (parent == NONE) continue;

        layout->start[record] += layout->start[parent];
        layout->rank[record] += layout->rank[parent] + 1;
    }
}

/* An unknown category goes on a track of its own, after the known record before it. */
static bool place_unknown(Layout *layout, Ticks begin, Ticks *cursor) {
    Ticks after_known = begin;
    Ticks free_from = begin;
    uint32_t next_rank = 0;

    for (uint32_t record = 0; record < layout->count; record++) {
        if (kind_is_known(kind_of(layout, record))) {
            after_known = layout->start[record] + layout->duration[record];
            continue;
        }

        layout->start[record] = MAX(after_known, free_from);
        layout->rank[record] = next_rank;
        next_rank++;

        free_from = layout->start[record] + layout->duration[record];
        if (free_from > TICK_LIMIT) return false;
    }

    *cursor = MAX(*cursor, free_from);
    return true;
}

/* Moves `cursor` past the records, unless their times pass TICK_LIMIT. */
static bool place_records(Layout *layout, Ticks *cursor) {
    Ticks end = *cursor;

    memset(layout->start, 0, layout->count * sizeof *layout->start);
    if (!pack_children(layout, &end)) return false;

    make_absolute(layout);
    if (!place_unknown(layout, *cursor, &end)) return false;

    *cursor = end;
    return true;
}

/* Record numbers will not survive sorting, but ranks will. */
static void store_ranks(Layout *layout, Ticks *span_start) {
    for (uint32_t record = 0; record < layout->count; record++) {
        uint32_t parent = layout->parent[record];

        span_start[record] = layout->rank[record];
        if (parent != NONE) layout->parent[record] = layout->rank[parent];
    }
}

static Layout layout_of(const Run *run, uint32_t first, uint32_t end) {
    assert(first <= end && end <= run->span_count);
    return (Layout){
        .log = run->detail, .count = end - first, .site = run->site + first, .duration = run->duration + first};
}

uint32_t *record_parents(const Run *run) {
    const Log *log = run->detail;
    uint32_t *parents = xmalloc(run->span_count, sizeof *parents);
    uint32_t first = 0;

    for (size_t file = 0; file < log->file_ends.count; file++) {
        Layout layout = layout_of(run, first, log->file_ends.at[file]);
        layout.parent = parents + first;
        find_parents(&layout);

        for (uint32_t record = 0; record < layout.count; record++)
            if (layout.parent[record] != NONE) layout.parent[record] += first;
        first += layout.count;
    }
    return parents;
}

static bool lay_out_file(Run *run, uint32_t first, uint32_t end, Error *error) {
    Log *log = run->detail;
    Layout layout = layout_of(run, first, end);

    uint32_t *parents = column_values(run_column(run, PARENT_RANK_COLUMN, COLUMN_INDEX), run->span_count);
    layout.parent = parents + first;
    find_parents(&layout);

    Ticks *starts = column_values(run_column(run, TRUE_START_COLUMN, COLUMN_OFFSET), run->span_count);
    layout.start = starts + first;
    layout.rank = xcalloc(layout.count, sizeof *layout.rank);
    bool fits = place_records(&layout, &log->cursor);
    if (fits) store_ranks(&layout, run->start + first);
    free(layout.rank);

    if (fits) return true;
    return fail(error, "%s: its times add up to more than the limit of 46 days", source_name(vec_last(&run->parts)));
}

bool lay_out_records(Run *run, uint32_t first, Error *error) {
    Log *log = run->detail;
    if (!lay_out_file(run, first, run->span_count, error)) return false;

    vec_push(&log->file_ends, run->span_count);
    return true;
}

bool lay_out_again(Run *run, Error *error) {
    Log *log = run->detail;
    uint32_t first = 0;

    log->cursor = 0;
    for (size_t file = 0; file < log->file_ends.count; file++) {
        if (!lay_out_file(run, first, log->file_ends.at[file], error)) return false;
        first = log->file_ends.at[file];
    }
    return true;
}

void restore_layout(Run *run) {
    const Log *log = run->detail;
    const uint32_t *parent_rank = run_column_values(run, PARENT_RANK_COLUMN);
    const Ticks *true_start = run_column_values(run, TRUE_START_COLUMN);

    memcpy(run->start, true_start, run->span_count * sizeof *run->start);
    run->extent = log->cursor;

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];

        for (uint32_t span = track->first; span < track->end; span++)
            run->parent[span] = parent_rank[span] == NONE ? NONE : track->first + parent_rank[span];
    }

    run_drop_column(run, TRUE_START_COLUMN);
    run_drop_column(run, PARENT_RANK_COLUMN);
}
