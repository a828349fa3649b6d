/* A record has only a duration, and is written when it ends. The hierarchy and the order give the rest. */
#include "tensile.h"

typedef struct {
    IndexList records;
    size_t head; /* those before it have a parent */
} Waiting;

typedef struct {
    const Run *run;
    const Log *log;
    uint32_t first, count; /* records are numbered from `first` */
    uint32_t *parent;
    Waiting *waiting;   /* by category */
    IndexList launches; /* the first record of each client launch */
    size_t next_launch;
} Adoption;

static const Kind *kind_of(const Adoption *adoption, uint32_t record) {
    return &adoption->log->kinds.at[adoption->run->site[adoption->first + record]];
}

/* The time of the waiting records below `category` and before `limit`; `parent`, unless NONE, adopts them. */
static Wide take_waiting(Adoption *adoption, uint32_t category, uint32_t limit, uint32_t parent) {
    Wide sum = 0;
    for (uint32_t below = category + 1; below < adoption->log->hierarchy.categories.at[category].end; below++) {
        Waiting *waiting = &adoption->waiting[below];
        size_t i = waiting->head;
        for (; i < waiting->records.count && waiting->records.at[i] < limit; i++) {
            sum += adoption->run->duration[adoption->first + waiting->records.at[i]];
            if (parent != NONE) adoption->parent[waiting->records.at[i]] = parent;
        }
        if (parent == NONE) continue;
        waiting->head = i;
        if (i == waiting->records.count) waiting->head = waiting->records.count = 0;
    }
    return sum;
}

/* Python's records may follow several launches' bursts: each takes the oldest, and more only while they fit. */
static void adopt_launches(Adoption *adoption, uint32_t category, uint32_t record) {
    Wide room = adoption->run->duration[adoption->first + record];
    for (bool any = false;; adoption->next_launch++) {
        bool last = adoption->next_launch >= adoption->launches.count;
        uint32_t limit = last ? record : adoption->launches.at[adoption->next_launch];
        Wide burst = take_waiting(adoption, category, limit, NONE);
        if (any && burst > room) return;
        room -= take_waiting(adoption, category, limit, record);
        any |= burst > 0;
        if (last) return;
    }
}

static void find_parents(Adoption *adoption) {
    const Hierarchy *hierarchy = &adoption->log->hierarchy;
    for (uint32_t record = 0; record < adoption->count; record++) {
        const Kind *kind = kind_of(adoption, record);
        adoption->parent[record] = NONE;
        if (kind->category == NONE) continue;
        if (kind->parts >> PART_LAUNCH_FIRST & 1) vec_push(&adoption->launches, record);
        if (kind->category == hierarchy->grouped) adopt_launches(adoption, kind->category, record);
        else take_waiting(adoption, kind->category, record, record);
        if (hierarchy->categories.at[kind->category].parent != NONE)
            vec_push(&adoption->waiting[kind->category].records, record);
    }
}

/* Packs each record's children from its start, in order. Children precede parents, so one pass finds each offset
 * within the parent and one pass back makes them absolute. */
static bool place_known(const Adoption *adoption, Ticks *start, uint32_t *rank, Ticks *cursor) {
    const Ticks *duration = adoption->run->duration + adoption->first;
    uint32_t roots = 0;
    for (uint32_t record = 0; record < adoption->count; record++) {
        /* Until a record's turn, its own slots add up its children. */
        uint32_t parent = adoption->parent[record], size = rank[record] + 1;
        Ticks extent = MAX(start[record], duration[record]), *next_start = parent == NONE ? cursor : &start[parent];
        uint32_t *next_rank = parent == NONE ? &roots : &rank[parent];
        if (kind_of(adoption, record)->category == NONE) continue;
        start[record] = *next_start;
        rank[record] = *next_rank;
        *next_rank += size;
        if ((*next_start += extent) > TICK_LIMIT) return false;
    }
    for (uint32_t record = adoption->count; record--;) {
        uint32_t parent = adoption->parent[record];
        if (parent == NONE) continue;
        start[record] += start[parent];
        rank[record] += rank[parent] + 1;
    }
    return true;
}

/* An unknown category goes on a track of its own, after the known record before it. */
static bool place_unknown(const Adoption *adoption, Ticks *start, uint32_t *rank, Ticks begin, Ticks *cursor) {
    const Ticks *duration = adoption->run->duration + adoption->first;
    Ticks after_known = begin, free_from = begin;
    for (uint32_t record = 0, next_rank = 0; record < adoption->count; record++) {
        if (kind_of(adoption, record)->category != NONE) {
            after_known = start[record] + duration[record];
            continue;
        }
        start[record] = MAX(after_known, free_from);
        rank[record] = next_rank++;
        if ((free_from = start[record] + duration[record]) > TICK_LIMIT) return false;
    }
    *cursor = MAX(*cursor, free_from);
    return true;
}

bool lay_out_records(Run *run, uint32_t first, Error *error) {
    Log *log = run->detail;
    size_t categories = log->hierarchy.categories.count;
    Adoption adoption = {.run = run,
                         .log = log,
                         .first = first,
                         .count = run->span_count - first,
                         .waiting = xcalloc(categories, sizeof(Waiting))};
    adoption.parent =
        (uint32_t *)column_values(run_column(run, PARENT_RANK_COLUMN, COLUMN_INDEX), run->span_count) + first;
    find_parents(&adoption);
    for (size_t i = 0; i < categories; i++) vec_free(&adoption.waiting[i].records);
    free(adoption.waiting);
    vec_free(&adoption.launches);

    Ticks *start = (Ticks *)column_values(run_column(run, TRUE_START_COLUMN, COLUMN_OFFSET), run->span_count) + first,
          cursor = log->cursor;
    uint32_t *rank = xcalloc(adoption.count, sizeof *rank);
    memset(start, 0, adoption.count * sizeof *start);
    bool ok =
        place_known(&adoption, start, rank, &cursor) && place_unknown(&adoption, start, rank, log->cursor, &cursor);
    for (uint32_t record = 0; ok && record < adoption.count; record++) {
        run->start[first + record] = rank[record];
        if (adoption.parent[record] != NONE) adoption.parent[record] = rank[adoption.parent[record]];
    }
    free(rank);
    if (ok) log->cursor = cursor;
    return ok ||
           fail(error, "%s: its times add up to more than the limit of 46 days", source_name(vec_last(&run->parts)));
}

void restore_layout(Run *run) {
    const uint32_t *parent_rank = run_column_values(run, PARENT_RANK_COLUMN);
    memcpy(run->start, run_column_values(run, TRUE_START_COLUMN), run->span_count * sizeof *run->start);
    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        for (uint32_t span = track->first; span < track->end; span++)
            run->parent[span] = parent_rank[span] == NONE ? NONE : track->first + parent_rank[span];
    }
    run_drop_column(run, TRUE_START_COLUMN);
    run_drop_column(run, PARENT_RANK_COLUMN);
    run->extent = ((const Log *)run->detail)->cursor;
}
