/* Finds each collective on the ranks that took part in it. It ends on all of them together, so the rank that came last
 * spends the least time in it. */
#include "tracetop/analysis/collectives.h"
#include "measures.h"
#include "tracetop/base/sort.h"

/* One rank's part in a collective. */
typedef struct {
    uint64_t name; /* with its process group */
    uint32_t rank, span;
    Ticks start, end;
    uint32_t collective; /* numbered within its name */
} Part;

typedef VEC(Part) Parts;

static int by_name_then_end(const void *left, const void *right) {
    const Part *a = left, *b = right;
    if (a->name != b->name) return COMPARE(a->name, b->name);
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->rank, b->rank);
}

static uint64_t name_of(const Run *run, uint32_t span) {
    return pair_key(span_slot(run, span, SITE_NAME), span_slot(run, span, SLOT_PEERS));
}

static Parts list_parts(const Run *run, Map *ranks) {
    Parts parts = {0};

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *stream = &run->tracks.at[i];
        if (stream->kind != TRACK_STREAM) continue;

        uint32_t rank = map_number(ranks, rank_identity(stream));
        for (uint32_t span = stream->first; span < stream->end; span++)
            if (span_role(run, span) == ROLE_COMM && !(run->flags[span] & (SPAN_UNFINISHED | SPAN_CLIPPED)))
                vec_push(&parts, (Part){name_of(run, span), rank, span, run->start[span], span_end(run, span), 0});
    }
    if (parts.count) qsort(parts.at, parts.count, sizeof *parts.at, by_name_then_end);
    return parts;
}

/* A collective has at most one part of each rank, and all its parts overlap. Returns how many found company. */
static size_t number_by_overlap(Part *parts, size_t count, size_t ranks) {
    uint32_t *latest = xcalloc(ranks, sizeof *latest), collective = 0; /* by rank: its last collective, from 1 */
    size_t first = 0, in_company = 0;

    for (size_t i = 0; i < count; i++) {
        bool joins = i && latest[parts[i].rank] != collective && parts[i].start <= parts[first].end;
        if (joins) {
            in_company += i == first + 1 ? 2 : 1;
        } else {
            first = i;
            collective++;
        }
        latest[parts[i].rank] = collective;
        parts[i].collective = collective - 1;
    }
    free(latest);
    return in_company;
}

/* For hosts whose clocks differ by more than a collective lasts. It holds only if all ranks recorded equally many. */
static void number_by_order(Part *parts, size_t count, size_t ranks) {
    uint32_t *seen = xcalloc(ranks, sizeof *seen);
    bool equally_many = true;

    for (size_t i = 0; i < count; i++) seen[parts[i].rank]++;
    for (size_t rank = 0; rank < ranks; rank++) equally_many &= seen[rank] == seen[0];

    memset(seen, 0, ranks * sizeof *seen);
    for (size_t i = 0; equally_many && i < count; i++) {
        parts[i].collective = seen[parts[i].rank];
        seen[parts[i].rank]++;
    }
    free(seen);
}

static int by_collective(const void *left, const void *right) {
    const Part *a = left, *b = right;
    return a->collective != b->collective ? COMPARE(a->collective, b->collective) : COMPARE(a->rank, b->rank);
}

static void add_collectives(Collectives *found, Part *parts, size_t count) {
    qsort(parts, count, sizeof *parts, by_collective);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && parts[end].collective == parts[first].collective) end++;
        if (end - first < 2) continue;

        uint32_t place = (uint32_t)found->parts.count;
        for (size_t i = first; i < end; i++) vec_push(&found->parts, parts[i].span);
        vec_push(&found->list, (Collective){place, (uint32_t)found->parts.count});
    }
}

/* Against the first rank of each collective. */
static void find_shifts(const Run *run, Collectives *found) {
    enum { AGREEING_NS = 500000 };
    VEC(Ticks) *differences = xcalloc(run_origins(run), sizeof *differences);

    for (size_t i = 0; i < found->list.count; i++) {
        const Collective *one = &found->list.at[i];
        for (uint32_t part = one->first; part < one->end; part++) {
            uint32_t span = found->parts.at[part];
            uint32_t origin = span_track(run, span)->origin;
            vec_push(&differences[origin], span_end(run, found->parts.at[one->first]) - span_end(run, span));
        }
    }

    for (uint32_t origin = 0; origin < run_origins(run); origin++) {
        Ticks shift = differences[origin].count ? upper_median(differences[origin].at, differences[origin].count) : 0;
        vec_push(&found->shifts, llabs(shift) > AGREEING_NS ? shift : 0);
        vec_free(&differences[origin]);
    }
    free(differences);
}

Collectives collectives_match(const Run *run) {
    Collectives found = {0};
    Map ranks = {0};
    Parts parts = list_parts(run, &ranks);

    for (size_t first = 0, end = 0; first < parts.count; first = end) {
        while (end < parts.count && parts.at[end].name == parts.at[first].name) end++;

        Part *named = parts.at + first;
        size_t count = end - first;
        if (number_by_overlap(named, count, ranks.count) * 2 < count) number_by_order(named, count, ranks.count);
        add_collectives(&found, named, count);
    }
    find_shifts(run, &found);

    vec_free(&parts);
    map_free(&ranks);
    return found;
}

void collectives_free(Collectives *collectives) {
    vec_free(&collectives->parts);
    vec_free(&collectives->list);
    vec_free(&collectives->shifts);
}

void match_collectives(const Selection *selection, Ranks *ranks) {
    const Run *run = selection->run;
    Collectives all = collectives_match(run);

    for (size_t i = 0; i < all.list.count; i++) {
        const uint32_t *first = all.parts.at + all.list.at[i].first, *end = all.parts.at + all.list.at[i].end;
        Ticks longest = 0;
        bool counts = false;
        for (const uint32_t *part = first; part < end; part++) longest = MAX(longest, run->duration[*part]);

        for (const uint32_t *part = first; part < end; part++) {
            if (!bits_has(&selection->spans, *part)) continue;

            Rank *rank = &ranks->list.at[map_get(&ranks->index, rank_identity(span_track(run, *part)))];
            rank->late += longest - run->duration[*part];
            rank->matched++;
            counts = true;
        }
        ranks->collectives += counts;
    }
    collectives_free(&all);
}
