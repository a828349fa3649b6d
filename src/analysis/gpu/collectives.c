/* Finds each collective on the ranks that took part in it. It ends on all of them together, so the rank that came last
 * spends the least time in it. */
#include "measures.h"
#include "parts.h"
#include "tracetop/analysis/rates.h"
#include "tracetop/base/sort.h"

typedef VEC(Part) Parts;

const char *collective_name(const Run *run, uint32_t span) {
    const char *recorded = span_message(run, span).collective;
    return recorded ? recorded : span_name(run, span);
}

bool is_point_to_point(const Run *run, uint32_t span) {
    const char *name = span_message(run, span).collective;
    return name && (starts_with(name, "send") || starts_with(name, "recv"));
}

/* In an all-to-all, a gather or a scatter each rank may state a size of its own. */
static bool has_one_size(const Message *message) {
    return !isnan(message->bus_factor) && !strstr(message->collective, "to_all") &&
           !strstr(message->collective, "toall");
}

/* Numbers what the parts of one collective have in common. */
typedef struct {
    Strings descriptions;
    Map by_site, series;
} Kinds;

/* NO_STR for a send or a receive. */
static StrId kind_of(Kinds *kinds, const Run *run, uint32_t span) {
    StrId kind = map_get(&kinds->by_site, run->site[span]);
    if (kind != NONE) return kind;

    Message message = span_message(run, span);
    kind = NO_STR;
    if (!is_point_to_point(run, span))
        kind = intern_format(&kinds->descriptions, "%u %u %s", span_slot(run, span, SLOT_PEERS),
                             has_one_size(&message) ? span_slot(run, span, SLOT_SETTINGS) : NO_STR,
                             collective_name(run, span));

    map_put(&kinds->by_site, run->site[span], kind);
    return kind;
}

static bool is_whole_part(const Run *run, uint32_t span) {
    return span_role(run, span) == ROLE_COMM && !(run->flags[span] & (SPAN_UNFINISHED | SPAN_CLIPPED)) &&
           run->start[span] >= 0 && span_end(run, span) <= PART_LIMIT;
}

static Parts list_parts(const Run *run, Map *ranks) {
    const uint32_t *numbers = run_column_values(run, COLLECTIVE_COLUMN);
    Parts parts = {0};
    Kinds kinds = {0};

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *stream = &run->tracks.at[i];
        if (stream->kind != TRACK_STREAM) continue;

        uint32_t rank = map_number(ranks, rank_identity(stream));
        for (uint32_t span = stream->first; span < stream->end; span++) {
            StrId kind = is_whole_part(run, span) ? kind_of(&kinds, run, span) : NO_STR;
            if (!kind) continue;

            uint32_t number = numbers ? numbers[span] : NONE;
            vec_push(&parts, (Part){.series = map_number(&kinds.series, pair_key(kind, number)),
                                    .rank = rank,
                                    .span = span,
                                    .group = span_slot(run, span, SLOT_PEERS),
                                    .is_certain = number != NONE,
                                    .end = span_end(run, span),
                                    .duration = run->duration[span]});
        }
    }

    strings_free(&kinds.descriptions);
    map_free(&kinds.by_site);
    map_free(&kinds.series);
    return parts;
}

static int by_series(const void *left, const void *right) {
    const Part *a = left, *b = right;
    if (a->series != b->series) return COMPARE(a->series, b->series);
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->span, b->span);
}

static int by_rank(const void *left, const void *right) {
    const Part *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : by_series(a, b);
}

/* A replayed graph repeats its numbers. The parts are sorted by rank. */
static void doubt_repeated_numbers(Parts *parts) {
    Bits repeated = bits_new((uint32_t)parts->count, false);

    for (const Part *part = parts->at + 1; part < parts->at + parts->count; part++)
        if (part->rank == part[-1].rank && part->series == part[-1].series) bits_add(&repeated, part->series);
    for (Part *part = parts->at; part < parts->at + parts->count; part++)
        if (bits_has(&repeated, part->series)) part->is_certain = false;

    bits_free(&repeated);
}

/* Ranks whose clocks could not be compared get series of their own, so that chance matches nothing. */
static void shift_parts(Parts *parts, const RankClock *clocks) {
    Map series = {0};

    for (Part *part = parts->at; part < parts->at + parts->count; part++) {
        uint32_t circle = part->is_certain ? NONE : clocks[part->rank].circle;
        part->series = map_number(&series, pair_key(part->series, circle));
        part->end += clocks[part->rank].shift;
    }
    map_free(&series);
}

/* The parts are sorted by series. Lists ranges of them. */
static void find_company(const Parts *parts, size_t ranks, Collectives *found) {
    uint32_t *joined = xcalloc(ranks, sizeof *joined); /* by rank: where its last collective begins, from 1 */

    for (uint32_t first = 0, end = 0; first < parts->count; first = end) {
        const Part *leader = &parts->at[first];

        for (; end < parts->count; end++) {
            const Part *part = &parts->at[end];
            if (part->series != leader->series || joined[part->rank] == first + 1) break;
            if (end > first && !parts_end_together(&part[-1], part, part->end - part[-1].end)) break;
            if (!part->is_certain && part->end - part->duration > leader->end) break;

            joined[part->rank] = first + 1;
        }
        if (end - first > 1) vec_push(&found->list, (Collective){first, end});
    }
    free(joined);
}

static int lower_span(const void *context, uint32_t a, uint32_t b) {
    (void)context;
    return COMPARE(a, b);
}

/* Turns ranges of `parts` into ranges of spans, in the order of their ends. */
static void list_spans(const Parts *parts, Collectives *found) {
    size_t count = found->list.count;
    if (!count) return;

    Collective *ranges = xmemdup(found->list.at, count, sizeof *ranges);
    Ticks *ends = xmalloc(count, sizeof *ends);
    uint32_t *order = identity_order(count);
    for (size_t i = 0; i < count; i++) ends[i] = parts->at[ranges[i].first].end;
    sort_by_key(ends, order, count, NULL, NULL);

    for (size_t i = 0; i < count; i++) {
        Collective range = ranges[order[i]];
        uint32_t first = (uint32_t)found->parts.count;

        for (uint32_t part = range.first; part < range.end; part++) vec_push(&found->parts, parts->at[part].span);
        sort_indexes(found->parts.at + first, range.end - range.first, lower_span, NULL);
        found->list.at[i] = (Collective){first, (uint32_t)found->parts.count};
    }

    free(ranges);
    free(ends);
    free(order);
}

static void match_parts(const Run *run, Parts *parts, const Map *ranks, Collectives *found) {
    qsort(parts->at, parts->count, sizeof *parts->at, by_rank);
    doubt_repeated_numbers(parts);
    RankClock *clocks = clocks_compare(parts->at, parts->count, ranks->count);

    shift_parts(parts, clocks);
    qsort(parts->at, parts->count, sizeof *parts->at, by_series);
    find_company(parts, ranks->count, found);
    list_spans(parts, found);

    for (const Track *track = run->tracks.at; track < run->tracks.at + run->tracks.count; track++) {
        uint32_t rank = map_get(ranks, rank_identity(track));
        if (rank != NONE && track->origin < found->shifts.count) found->shifts.at[track->origin] = clocks[rank].shift;
    }
    free(clocks);
}

static Collectives match_anew(const Run *run) {
    Collectives found = {0};
    size_t origins = run_origins(run);
    vec_extend(&found.shifts, origins, 0);
    if (origins < 2) return found;

    Map ranks = {0};
    Parts parts = list_parts(run, &ranks);
    if (parts.count) match_parts(run, &parts, &ranks, &found);

    vec_free(&parts);
    map_free(&ranks);
    return found;
}

/* Of digests, it is most of the work of every table. */
Collectives collectives_match(const Run *run) {
    Digest *digest = run_digest(run);
    if (!digest) return match_anew(run);

    if (!digest->are_matched) digest->matches = match_anew(run);
    digest->are_matched = true;

    Collectives copy = digest->matches;
    vec_unshare(&copy.parts);
    vec_unshare(&copy.list);
    vec_unshare(&copy.shifts);
    return copy;
}

void collectives_free(Collectives *collectives) {
    vec_free(&collectives->parts);
    vec_free(&collectives->list);
    vec_free(&collectives->shifts);
}
