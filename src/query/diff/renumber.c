/* Matches regions between runs where the compiler may have numbered them afresh. A region is known by its number and by
 * its name, which holds its place in the source. Either may move, so each scope goes first by whichever more of its
 * regions kept, and then by the other. */
#include "stages.h"
#include "tracetop/base/sort.h"

typedef enum { BY_NAME, BY_NUMBER, CLUES } Clue;

/* Its texts are interned for both sides together. */
typedef struct {
    StrId scope;
    StrId name; /* within the scope; several may share it */
    StrId clue[CLUES];
    const char *number;
    uint32_t twin; /* the other side's region, or NONE */
} Region;

typedef struct {
    Strings texts;
    VEC(Region) regions[2];
    Map in_a[CLUES]; /* A's region by that clue */
} Matching;

static StrId scope_of(Matching *matching, const Run *run, const KeyList *scope_keys, const Site *site) {
    Text text = {0};

    for (size_t i = 0; i < scope_keys->count; i++) {
        const char *value = run_text(run, site->slot[scope_keys->at[i]->slot]);
        text_printf(&text, "%s" PATH_SEPARATOR, value ? value : "");
    }

    StrId scope = intern(&matching->texts, text_slice(&text));
    vec_free(&text);
    return scope;
}

/* The site keys that match rows, but for the number. */
static KeyList scope_keys_of(const Diff *diff, int side, const Key *number) {
    KeyList identity = {0}, scope = {0};
    Error ignored;
    key_list_add(&identity, &diff->query[side], diff->identity, &ignored);

    for (size_t i = 0; i < identity.count; i++)
        if (identity.at[i] != number && identity.at[i]->kind == KEY_SITE) key_list_append(&scope, identity.at[i]);
    return scope;
}

/* Returns each site's region, or NONE for one that has no number. */
static uint32_t *list_regions(Matching *matching, const Diff *diff, int side) {
    const Run *run = diff->query[side].run;
    const Key *number = run_find_key(run, run->family->renumbered_key);
    KeyList scope_keys = scope_keys_of(diff, side, number);
    uint32_t *region_of = xmalloc(run->sites.count, sizeof *region_of);
    Map known = {0};

    for (size_t i = 0; i < run->sites.count; i++) {
        const Site *site = &run->sites.at[i];
        const char *name = run_text(run, site->slot[SITE_NAME]);
        const char *stable_name = run_text(run, site->slot[SITE_STABLE_NAME]);
        Region region = {.number = run_text(run, site->slot[number->slot]), .twin = NONE};

        region_of[i] = NONE;
        if (!region.number || !name || !stable_name) continue;

        region.scope = scope_of(matching, run, &scope_keys, site);
        region.name = intern_format(&matching->texts, "%u %s", region.scope, name);
        region.clue[BY_NUMBER] = intern_format(&matching->texts, "%u %s %s", region.scope, region.number, stable_name);

        region_of[i] = map_number(&known, region.clue[BY_NUMBER]);
        if (region_of[i] == matching->regions[side].count) vec_push(&matching->regions[side], region);
    }

    map_free(&known);
    return region_of;
}

static int by_name_then_number(const void *context, uint32_t a, uint32_t b) {
    const Region *regions = context;

    if (regions[a].name != regions[b].name) return COMPARE(regions[a].name, regions[b].name);
    return natural_compare(regions[a].number, regions[b].number);
}

/* Namesakes are paired in the order of their numbers, and only if both sides have as many. */
static void rank_namesakes(Matching *matching, int side) {
    Region *regions = matching->regions[side].at;
    size_t count = matching->regions[side].count;
    uint32_t *order = identity_order(count);
    sort_indexes(order, count, by_name_then_number, regions);

    size_t first = 0;
    while (first < count) {
        StrId name = regions[order[first]].name;
        size_t end = first;
        while (end < count && regions[order[end]].name == name) end++;

        for (size_t i = first; i < end; i++)
            regions[order[i]].clue[BY_NAME] =
                intern_format(&matching->texts, "%u %zu/%zu", name, i - first, end - first);
        first = end;
    }
    free(order);
}

static void index_side_a(Matching *matching) {
    for (uint32_t i = 0; i < matching->regions[0].count; i++)
        for (int clue = 0; clue < CLUES; clue++)
            map_put(&matching->in_a[clue], matching->regions[0].at[i].clue[clue], i);
}

static uint32_t like_in_a(const Matching *matching, const Region *region, Clue clue) {
    return map_get(&matching->in_a[clue], region->clue[clue]);
}

/* By scope, how many more regions kept their numbers than kept their names. The caller frees it. */
static int64_t *lead_of_numbers(const Matching *matching) {
    int64_t *lead = xcalloc(strings_limit(&matching->texts), sizeof *lead);

    for (size_t i = 0; i < matching->regions[1].count; i++) {
        const Region *region = &matching->regions[1].at[i];
        if (like_in_a(matching, region, BY_NUMBER) != NONE) lead[region->scope]++;
        if (like_in_a(matching, region, BY_NAME) != NONE) lead[region->scope]--;
    }
    return lead;
}

static void pair_if_free(Matching *matching, uint32_t in_b, Clue clue) {
    Region *region = &matching->regions[1].at[in_b];
    uint32_t in_a = like_in_a(matching, region, clue);
    if (region->twin != NONE || in_a == NONE || matching->regions[0].at[in_a].twin != NONE) return;

    region->twin = in_a;
    matching->regions[0].at[in_a].twin = in_b;
}

static void pair_regions(Matching *matching) {
    const Region *regions = matching->regions[1].at;
    size_t count = matching->regions[1].count;
    int64_t *lead = lead_of_numbers(matching);

    for (uint32_t i = 0; i < count; i++) pair_if_free(matching, i, lead[regions[i].scope] > 0 ? BY_NUMBER : BY_NAME);
    for (uint32_t i = 0; i < count; i++) pair_if_free(matching, i, lead[regions[i].scope] > 0 ? BY_NAME : BY_NUMBER);
    free(lead);
}

/* B's regions take their twins' places in A's list, or else new ones after it. */
static void number_as_in_a(const Matching *matching, uint32_t *region_of, size_t sites) {
    for (size_t i = 0; i < sites; i++) {
        if (region_of[i] == NONE) continue;

        uint32_t twin = matching->regions[1].at[region_of[i]].twin;
        if (twin == NONE) region_of[i] += (uint32_t)matching->regions[0].count;
        else region_of[i] = twin;
    }
}

static bool may_be_renumbered(const Diff *diff) {
    const Run *a = diff->query[0].run, *b = diff->query[1].run;
    return a != b && a->family == b->family && a->family->renumbered_key;
}

void diff_match_regions(Diff *diff) {
    if (!may_be_renumbered(diff)) return;

    Matching matching = {0};
    for (int side = 0; side < 2; side++) {
        diff->region_of_site[side] = list_regions(&matching, diff, side);
        rank_namesakes(&matching, side);
    }

    index_side_a(&matching);
    pair_regions(&matching);
    number_as_in_a(&matching, diff->region_of_site[1], diff->query[1].run->sites.count);

    for (int side = 0; side < 2; side++) vec_free(&matching.regions[side]);
    for (int clue = 0; clue < CLUES; clue++) map_free(&matching.in_a[clue]);
    strings_free(&matching.texts);
}

uint32_t diff_region_of(const Diff *diff, int side, const KeyList *keys, uint32_t span) {
    const Run *run = diff->query[side].run;
    if (!diff->region_of_site[side]) return NONE;

    bool rows_are_regions = key_list_has(keys, run_find_key(run, run->family->renumbered_key)) &&
                            key_list_has(keys, run_find_key(run, STABLE_NAME_KEY));
    return rows_are_regions ? diff->region_of_site[side][run->site[span]] : NONE;
}

const char *diff_region_number(const Diff *diff, const DiffRow *row, int side) {
    const Run *run = diff->query[side].run;
    uint32_t span = row->side[side].span;
    if (span == NONE || diff_region_of(diff, side, &diff->ops[side]->keys, span) == NONE) return NULL;

    return run_text(run, key_value(run, run_find_key(run, run->family->renumbered_key), span));
}

bool diff_was_renumbered(const Diff *diff, const DiffRow *row) {
    const char *before = diff_region_number(diff, row, 0), *after = diff_region_number(diff, row, 1);
    return before && after && !same_text(before, after);
}
