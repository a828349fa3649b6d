/* Finds each collective on the ranks that took part in it. It ends on all of them together, so the rank that came last
 * spends the least time in it. */
#include "measures.h"
#include "tracetop/base/sort.h"

/* One rank's part in a collective. */
typedef struct {
    uint64_t name; /* with its process group */
    uint32_t rank;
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

static Parts list_parts(const Selection *selection, const Ranks *ranks) {
    const Run *run = selection->run;
    Parts parts = {0};

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *stream = &run->tracks.at[i];
        if (stream->kind != TRACK_STREAM) continue;

        uint32_t rank = map_get(&ranks->index, rank_identity(stream));
        FOR_BITS_IN (span, &selection->spans, stream->first, stream->end)
            if (span_role(run, span) == ROLE_COMM && !(run->flags[span] & (SPAN_UNFINISHED | SPAN_CLIPPED)))
                vec_push(&parts, (Part){name_of(run, span), rank, run->start[span], span_end(run, span), 0});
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

static void add_lateness(Ranks *ranks, const Part *parts, size_t count) {
    Ticks *longest = xcalloc(count, sizeof *longest);
    uint32_t *members = xcalloc(count, sizeof *members);

    for (size_t i = 0; i < count; i++) {
        uint32_t collective = parts[i].collective;
        longest[collective] = MAX(longest[collective], parts[i].end - parts[i].start);
        members[collective]++;
        if (members[collective] == 2) ranks->collectives++;
    }

    for (size_t i = 0; i < count; i++) {
        if (members[parts[i].collective] < 2) continue;
        Rank *rank = &ranks->list.at[parts[i].rank];
        rank->late += longest[parts[i].collective] - (parts[i].end - parts[i].start);
        rank->matched++;
    }
    free(longest);
    free(members);
}

void match_collectives(const Selection *selection, Ranks *ranks) {
    Parts parts = list_parts(selection, ranks);

    for (size_t first = 0, end = 0; first < parts.count; first = end) {
        while (end < parts.count && parts.at[end].name == parts.at[first].name) end++;

        Part *named = parts.at + first;
        size_t count = end - first;
        if (number_by_overlap(named, count, ranks->list.count) * 2 < count)
            number_by_order(named, count, ranks->list.count);
        add_lateness(ranks, named, count);
    }
    vec_free(&parts);
}
