#include "nesting.h"

/* The client's records are written in a burst, so their order among Python's says nothing. */
static bool joins_writers(const Nesting *nesting, uint32_t record) {
    return record_category(nesting, record) == nesting->hierarchy->grouped;
}

Ticks least_time(const Nesting *nesting, uint32_t parent, Ticks duration) {
    return duration - nesting->outline.at[record_category(nesting, parent)].rounding;
}

static void take_room(Nesting *nesting, uint32_t record, uint32_t parent) {
    Ticks left = nesting->room[parent] - least_time(nesting, parent, nesting->run->duration[record]);
    nesting->room[parent] = MAX(left, -TICK_LIMIT);
}

static void extend_to(Nesting *nesting, uint32_t record) {
    while (nesting->parent[record] != NONE && !joins_writers(nesting, record)) {
        uint32_t parent = nesting->parent[record];
        if (nesting->first[parent] <= nesting->first[record]) return;

        nesting->first[parent] = nesting->first[record];
        record = parent;
    }
}

void nesting_attach(Nesting *nesting, uint32_t record, uint32_t parent) {
    uint32_t former = nesting->parent[record];
    if (former != NONE) nesting->room[former] += least_time(nesting, former, nesting->run->duration[record]);

    nesting->parent[record] = parent;
    take_room(nesting, record, parent);
    extend_to(nesting, record);
}

static void measure_records(Nesting *nesting) {
    const Run *run = nesting->run;

    for (uint32_t record = 0; record < run->span_count; record++) {
        uint32_t category = record_category(nesting, record);

        nesting->first[record] = record;
        nesting->room[record] = run->duration[record];
        if (category != NONE) nesting->room[record] += nesting->outline.at[category].rounding;
    }

    for (uint32_t record = 0; record < run->span_count; record++) {
        if (nesting->parent[record] == NONE) continue;

        take_room(nesting, record, nesting->parent[record]);
        extend_to(nesting, record);
    }
}

void nesting_init(Nesting *nesting, Run *run) {
    const Log *log = run->detail;

    *nesting = (Nesting){
        .run = run,
        .hierarchy = &log->hierarchy,
        .outline = hierarchy_outline(&log->hierarchy),
        .category_of_site = xmalloc(log->kinds.count, sizeof(uint32_t)),
        .stretch = column_values(run_column(run, STRETCH_COLUMN, COLUMN_INDEX), run->span_count),
        .parent = record_parents(run),
        .first = xmalloc(run->span_count, sizeof(uint32_t)),
        .room = xmalloc(run->span_count, sizeof(Ticks)),
    };

    for (size_t site = 0; site < log->kinds.count; site++)
        nesting->category_of_site[site] = log->kinds.at[site].category;
    measure_records(nesting);
}

void nesting_free(Nesting *nesting) {
    vec_free(&nesting->outline);
    free(nesting->category_of_site);
    free(nesting->parent);
    free(nesting->first);
    free(nesting->room);
}

/* Only a wrapper reaches back beyond the solution, or the part of a problem, in which it ends. */
static void add_sightings(const Nesting *nesting, uint32_t site, uint32_t from, uint32_t to, Sightings *sightings) {
    const Run *run = nesting->run;
    size_t followed = sightings->count;
    uint32_t previous = NONE;
    Wide in_stretch = 0;

    for (uint32_t record = from; record < to; record++) {
        if (record > from && nesting->stretch[record] != nesting->stretch[record - 1]) in_stretch = 0;

        if (run->site[record] == site) {
            Ticks holdable = (Ticks)MIN(in_stretch, run->duration[record]);
            vec_push(sightings, (Sighting){.record = record, .previous = previous, .holdable = holdable});
        } else if (record_category(nesting, record) != NONE) {
            for (; followed < sightings->count; followed++) sightings->at[followed].next = record;

            previous = record;
            in_stretch += MAX(nesting->room[record], 0);
        }
    }
    sightings->count = followed;
}

Sightings sightings_of(const Nesting *nesting, uint32_t site) {
    const Log *log = nesting->run->detail;
    Sightings sightings = {0};
    uint32_t from = 0;

    for (size_t file = 0; file < log->file_ends.count; file++) {
        add_sightings(nesting, site, from, log->file_ends.at[file], &sightings);
        from = log->file_ends.at[file];
    }
    return sightings;
}

/* A timer that ends after one of a phase's children and before the phase itself ran inside it. */
bool surely_encloses(const Nesting *nesting, uint32_t around, const Sighting *sighting) {
    if (around == sighting->next && joins_writers(nesting, around)) return false;
    return nesting->first[around] < sighting->record;
}

uint32_t record_around(const Nesting *nesting, const Sighting *sighting, uint32_t category) {
    uint32_t around = sighting->next;

    while (around != NONE && record_category(nesting, around) != category) around = nesting->parent[around];
    return around;
}

uint32_t sibling_before(const Nesting *nesting, const Sighting *sighting, uint32_t parent) {
    uint32_t sibling = sighting->previous;

    while (sibling < sighting->record && nesting->parent[sibling] != parent) sibling = nesting->parent[sibling];
    return sibling < sighting->record ? sibling : NONE;
}
