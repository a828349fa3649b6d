/* Places for the categories that the hierarchy lacks. A record is written when it ends, so it can lie only in the next
 * placed record or above that, and only where time is left for it. Its name may choose among those places; otherwise
 * all but one must be ruled out. */
#include "nesting.h"

enum {
    INFERRED_LIMIT = 256, /* each takes a pass over the records */
    SHORTEST_STEM = 4,    /* of a shortened word, as "prep" is of "preparation" */
};

/* What the sightings of one category say of another. */
typedef struct {
    size_t around;   /* how many of them it could enclose, by the order alone */
    uint32_t record; /* the one of its records that `time` and `own_time` are for */
    Wide time;       /* of the sightings there */
    Wide own_time;   /* the same, less what they may hold of its children */
    bool is_full;    /* some record of it lacks the room for them beside its children */
    bool is_ruled_out;

    bool precedes; /* as a sibling would */
    bool outlasts; /* some sighting that it precedes, so they do not hold it */
    size_t held;   /* of its records, by a sighting */
} Evidence;

typedef struct {
    Nesting *nesting;
    uint32_t site;
    const char *name;
    Sightings sightings;
    Evidence *of_category;
    bool may_be_outermost; /* nothing is sure to enclose some sighting */
} Inquiry;

static bool is_separator(char c) { return c == '_' || c == '.'; }

/* How much of `name` is `parent`, whose last word may be shortened; 0 if it does not begin so. */
static size_t prefix_length(const char *name, const char *parent) {
    size_t length = 0;
    size_t word = 0;

    while (parent[length] && name[length] == parent[length]) {
        length++;
        if (is_separator(parent[length - 1])) word = length;
    }
    if (!is_separator(name[length])) return 0;
    if (!parent[length]) return length;

    bool is_last_word = !strpbrk(parent + length, "_.");
    return is_last_word && word > 0 && length - word >= SHORTEST_STEM ? length : 0;
}

static void weigh_place(Inquiry *inquiry, const Sighting *sighting, uint32_t around, Ticks holdable) {
    const Nesting *nesting = inquiry->nesting;
    Evidence *evidence = &inquiry->of_category[record_category(nesting, around)];
    Ticks time = least_time(nesting, around, nesting->run->duration[sighting->record]);

    if (evidence->record != around) {
        evidence->record = around;
        evidence->time = 0;
        evidence->own_time = 0;
    }

    evidence->around++;
    evidence->time += time;
    evidence->own_time += time - holdable;
    if (evidence->time > nesting->room[around]) evidence->is_full = true;
    if (evidence->own_time > nesting->room[around]) evidence->is_ruled_out = true;
}

static void weigh_sighting(Inquiry *inquiry, const Sighting *sighting) {
    const Nesting *nesting = inquiry->nesting;

    for (uint32_t around = sighting->next; around != NONE; around = nesting->parent[around]) {
        bool is_sure = surely_encloses(nesting, around, sighting);

        weigh_place(inquiry, sighting, around, is_sure ? sighting->holdable : 0);
        if (is_sure) return;
    }
    inquiry->may_be_outermost = true;
}

static bool is_always_around(const Inquiry *inquiry, uint32_t category) {
    return inquiry->of_category[category].around == inquiry->sightings.count;
}

/* The place whose name is the longest prefix, or NONE. */
static uint32_t place_by_name(const Inquiry *inquiry) {
    const Outline *outline = &inquiry->nesting->outline;
    uint32_t best = NONE;
    size_t longest = 0;

    for (uint32_t category = 0; category < outline->count; category++) {
        size_t length = prefix_length(inquiry->name, outline->at[category].name);
        if (length <= longest || !is_always_around(inquiry, category)) continue;

        best = category;
        longest = length;
    }
    return best;
}

static bool lies_below(const Outline *outline, uint32_t category, uint32_t above) {
    while (category != NONE && category != above) category = outline->at[category].parent;
    return category != NONE;
}

/* A place further in counts even if only some sightings could lie there, since a timer may run in several. */
static bool has_rival(const Inquiry *inquiry, uint32_t place) {
    const Outline *outline = &inquiry->nesting->outline;

    for (uint32_t other = 0; other < outline->count; other++) {
        const Evidence *evidence = &inquiry->of_category[other];
        if (other == place || !evidence->around || evidence->is_ruled_out) continue;
        if (is_always_around(inquiry, other) || lies_below(outline, other, place)) return true;
    }
    return false;
}

/* Whether the sightings are long enough to be timers around a phase that precedes them in `place`. */
static bool may_hold_sibling(Inquiry *inquiry, uint32_t place) {
    const Nesting *nesting = inquiry->nesting;
    const Ticks *duration = nesting->run->duration;

    for (size_t i = 0; i < inquiry->sightings.count; i++) {
        const Sighting *sighting = &inquiry->sightings.at[i];
        uint32_t sibling = sibling_before(nesting, sighting, record_around(nesting, sighting, place));
        if (sibling == NONE) continue;

        Evidence *evidence = &inquiry->of_category[record_category(nesting, sibling)];
        evidence->precedes = true;
        if (duration[sibling] > duration[sighting->record]) evidence->outlasts = true;
    }

    for (size_t category = 0; category < nesting->outline.count; category++)
        if (inquiry->of_category[category].precedes && !inquiry->of_category[category].outlasts) return true;
    return false;
}

/* The only place that is left, or NONE. */
static uint32_t place_by_order(Inquiry *inquiry) {
    if (inquiry->may_be_outermost) return NONE;

    for (uint32_t place = 0; place < inquiry->nesting->outline.count; place++) {
        if (!is_always_around(inquiry, place) || inquiry->of_category[place].is_full) continue;
        return has_rival(inquiry, place) || may_hold_sibling(inquiry, place) ? NONE : place;
    }
    return NONE;
}

/* Returns the new category. */
static uint32_t settle(Inquiry *inquiry, uint32_t place, Placement placement) {
    Nesting *nesting = inquiry->nesting;
    uint32_t category = (uint32_t)nesting->outline.count;

    vec_push(&nesting->outline, outline_entry(inquiry->name, place, placement));
    nesting->category_of_site[inquiry->site] = category;

    for (size_t i = 0; i < inquiry->sightings.count; i++) {
        const Sighting *sighting = &inquiry->sightings.at[i];
        uint32_t parent = record_around(nesting, sighting, place);

        nesting->room[sighting->record] += vec_last(&nesting->outline).rounding;
        nesting_attach(nesting, sighting->record, parent);
        if (nesting->stretch[parent] != NONE) nesting->stretch[sighting->record] = nesting->stretch[parent];
    }
    return category;
}

static bool is_new_part_of(const Nesting *nesting, uint32_t record, uint32_t parent) {
    bool is_stated = record_category(nesting, record) < nesting->hierarchy->categories.count;
    return !is_stated && prefix_length(record_name(nesting, record), record_name(nesting, parent)) > 0;
}

/* Replaces `held` with the children of `parent` since the last new timer that is named after it. */
static void list_held(const Nesting *nesting, const Sighting *sighting, uint32_t parent, IndexList *held) {
    held->count = 0;

    for (uint32_t left = sighting->record; left > nesting->first[parent]; left--) {
        uint32_t record = left - 1;
        if (is_new_part_of(nesting, record, parent)) return;
        if (nesting->parent[record] == parent) vec_push(held, record);
    }
}

/* Whether each sighting has the time for the children before it, and `place` then has the time for the sightings. */
static bool fits_by_holding(Inquiry *inquiry, uint32_t place) {
    const Nesting *nesting = inquiry->nesting;
    const Ticks *duration = nesting->run->duration;
    IndexList held = {0};
    uint32_t last_parent = NONE;
    Wide room = 0;
    bool fits = true;

    for (size_t i = 0; fits && i < inquiry->sightings.count; i++) {
        const Sighting *sighting = &inquiry->sightings.at[i];
        uint32_t parent = record_around(nesting, sighting, place);
        Wide own = duration[sighting->record];

        list_held(nesting, sighting, parent, &held);
        for (size_t k = 0; k < held.count; k++) {
            own -= least_time(nesting, parent, duration[held.at[k]]);
            inquiry->of_category[record_category(nesting, held.at[k])].held++;
        }

        if (parent != last_parent) room = nesting->room[parent];
        last_parent = parent;
        room -= own;
        fits = own >= 0 && room >= 0;
    }

    vec_free(&held);
    return fits;
}

/* A category has one place, so it moves with all its records or not at all. */
static bool holds_whole_categories(const Inquiry *inquiry) {
    const Nesting *nesting = inquiry->nesting;
    size_t *records = xcalloc(nesting->outline.count, sizeof *records);
    bool whole = true;

    for (uint32_t record = 0; record < nesting->run->span_count; record++)
        if (nesting->parent[record] != NONE) records[record_category(nesting, record)]++;

    for (size_t category = 0; category < nesting->outline.count; category++) {
        size_t held = inquiry->of_category[category].held;
        if (held && held != records[category]) whole = false;
    }

    free(records);
    return whole;
}

/* A newer writer has put a level between a phase and its old children. */
static void settle_between(Inquiry *inquiry, uint32_t place) {
    Nesting *nesting = inquiry->nesting;
    uint32_t category = settle(inquiry, place, PLACED_BY_NAME);
    IndexList held = {0};

    for (size_t i = 0; i < inquiry->sightings.count; i++) {
        const Sighting *sighting = &inquiry->sightings.at[i];

        list_held(nesting, sighting, nesting->parent[sighting->record], &held);
        for (size_t k = 0; k < held.count; k++) nesting_attach(nesting, held.at[k], sighting->record);
    }

    for (uint32_t child = 0; child < category; child++) {
        if (!inquiry->of_category[child].held) continue;

        nesting->outline.at[child].parent = category;
        nesting->outline.at[child].placement = PLACED_BY_ORDER;
    }
    vec_free(&held);
}

static bool can_go_between(Inquiry *inquiry, uint32_t place) {
    if (place == inquiry->nesting->hierarchy->grouped) return false;
    return fits_by_holding(inquiry, place) && holds_whole_categories(inquiry);
}

static void decide(Inquiry *inquiry) {
    for (size_t i = 0; i < inquiry->sightings.count; i++) weigh_sighting(inquiry, &inquiry->sightings.at[i]);

    uint32_t named = place_by_name(inquiry);
    if (named != NONE && !inquiry->of_category[named].is_full) {
        settle(inquiry, named, PLACED_BY_NAME);
    } else if (named != NONE && can_go_between(inquiry, named)) {
        settle_between(inquiry, named);
    } else {
        uint32_t place = place_by_order(inquiry);
        if (place != NONE) settle(inquiry, place, PLACED_BY_ORDER);
    }
}

static void inquire(Nesting *nesting, uint32_t site) {
    Inquiry inquiry = {
        .nesting = nesting,
        .site = site,
        .name = run_text(nesting->run, nesting->run->sites.at[site].slot[SITE_NAME]),
        .sightings = sightings_of(nesting, site),
        .of_category = xcalloc(nesting->outline.count, sizeof(Evidence)),
    };

    if (inquiry.sightings.count) decide(&inquiry);
    vec_free(&inquiry.sightings);
    free(inquiry.of_category);
}

static bool needs_place(const Kind *kind) {
    return !kind_is_known(kind) && !kind->is_wrapper && !kind_plays(kind, PART_OVERHEAD);
}

/* From the end of the log, so that a timer comes before those inside it. */
static IndexList sites_to_place(const Run *run) {
    const Log *log = run->detail;
    IndexList sites = {0};
    Bits wanted = bits_new((uint32_t)log->kinds.count, false);
    size_t wanted_count = 0;

    for (uint32_t site = 0; site < log->kinds.count && wanted_count < INFERRED_LIMIT; site++) {
        if (!needs_place(&log->kinds.at[site])) continue;

        bits_add(&wanted, site);
        wanted_count++;
    }

    for (uint32_t left = run->span_count; left > 0 && sites.count < wanted_count; left--) {
        uint32_t site = run->site[left - 1];
        if (!bits_has(&wanted, site)) continue;

        bits_remove(&wanted, site);
        vec_push(&sites, site);
    }

    bits_free(&wanted);
    return sites;
}

static void adopt_outline(Builder *builder, const Outline *outline) {
    Run *run = builder->run;
    Log *log = run->detail;

    hierarchy_rearrange(&log->hierarchy, outline);
    for (size_t site = 0; site < log->kinds.count; site++) {
        const char *name = run_text(run, run->sites.at[site].slot[SITE_NAME]);
        log->kinds.at[site].category = category_named(&log->hierarchy, name);
    }

    for (uint32_t record = 0; record < run->span_count; record++) {
        uint32_t first_of_file = builder->track[record] - builder->track[record] % LOG_TRACKS;
        if (kind_is_known(span_kind(run, record))) builder->track[record] = first_of_file + LOG_TRACK_KNOWN;
    }
}

bool infer_places(Builder *builder) {
    IndexList sites = sites_to_place(builder->run);
    if (!sites.count) return false;

    Nesting nesting;
    nesting_init(&nesting, builder->run);
    for (size_t i = 0; i < sites.count; i++) inquire(&nesting, sites.at[i]);

    bool has_grown = nesting.outline.count > nesting.hierarchy->categories.count;
    if (has_grown) adopt_outline(builder, &nesting.outline);

    nesting_free(&nesting);
    vec_free(&sites);
    return has_grown;
}
