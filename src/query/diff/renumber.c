/* Matches regions between runs where the compiler may have numbered them afresh. A region is known by its number and by
 * its name, which holds its place in the source. Either may move, so each scope goes first by whichever held better,
 * and then by the other. */
#include "stages.h"
#include "tracetop/base/sort.h"

/* Its texts are interned for both sides together. */
typedef struct {
    StrId scope;
    StrId name; /* within the scope; several may share it */
    StrId id;   /* its number within the scope */
    const char *number;
    uint32_t twin; /* the other side's region, or NONE */
} Region;

/* The regions of one name, by side. */
typedef struct {
    StrId scope;
    const uint32_t *regions[2]; /* in the order of their numbers */
    size_t count[2];
    size_t unpaired[2];
} Namesakes;

typedef struct {
    size_t kept_numbers, kept_names; /* in regions */
    bool has_own_name[2];            /* one that the other side lacks */
} Scope;

typedef struct {
    Strings texts;
    VEC(Region) regions[2];
    uint32_t *order[2]; /* by name, then number */
    Map in_a;           /* A's region by its id */

    /* Both are indexed by a text. */
    Namesakes *namesakes;
    Scope *scopes;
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
        region.id = intern_format(&matching->texts, "%u %s %s", region.scope, region.number, stable_name);

        region_of[i] = map_number(&known, region.id);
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

static void gather_namesakes(Matching *matching, int side) {
    const Region *regions = matching->regions[side].at;
    size_t count = matching->regions[side].count;
    uint32_t *order = identity_order(count);

    sort_indexes(order, count, by_name_then_number, regions);
    matching->order[side] = order;

    for (size_t i = 0; i < count; i++) {
        Namesakes *group = &matching->namesakes[regions[order[i]].name];

        if (!group->count[side]) group->regions[side] = &order[i];
        group->scope = regions[order[i]].scope;
        group->count[side]++;
        group->unpaired[side]++;
    }
}

/* A's region with the number of this one of B's, or NONE. */
static uint32_t same_number_in_a(const Matching *matching, uint32_t in_b) {
    return map_get(&matching->in_a, matching->regions[1].at[in_b].id);
}

static void survey_scopes(Matching *matching) {
    for (uint32_t i = 0; i < matching->regions[1].count; i++)
        if (same_number_in_a(matching, i) != NONE) matching->scopes[matching->regions[1].at[i].scope].kept_numbers++;

    for (size_t name = 0; name < strings_limit(&matching->texts); name++) {
        const Namesakes *group = &matching->namesakes[name];
        Scope *scope = &matching->scopes[group->scope];

        scope->kept_names += MIN(group->count[0], group->count[1]);
        for (int side = 0; side < 2; side++)
            if (group->count[side] && !group->count[1 - side]) scope->has_own_name[side] = true;
    }
}

/* Where all of one side's names are on the other, the source has not moved, whatever the numbers do. */
static bool goes_by_numbers(const Scope *scope) {
    return scope->has_own_name[0] && scope->has_own_name[1] && scope->kept_numbers > scope->kept_names;
}

static void pair_if_free(Matching *matching, uint32_t in_a, uint32_t in_b) {
    Region *a = &matching->regions[0].at[in_a], *b = &matching->regions[1].at[in_b];
    if (a->twin != NONE || b->twin != NONE) return;

    a->twin = in_b;
    b->twin = in_a;
    matching->namesakes[a->name].unpaired[0]--;
    matching->namesakes[b->name].unpaired[1]--;
}

static const Region *namesake(const Matching *matching, const Namesakes *group, int side, size_t rank) {
    return &matching->regions[side].at[group->regions[side][rank]];
}

static uint64_t shift_at(const Matching *matching, const Namesakes *group, size_t rank) {
    uint64_t before = strtoull(namesake(matching, group, 0, rank)->number, NULL, 10);
    uint64_t after = strtoull(namesake(matching, group, 1, rank)->number, NULL, 10);
    return after - before;
}

/* Whether every number moved by the same amount, so that one found on both sides is there by chance. */
static bool all_shifted(const Matching *matching, const Namesakes *group) {
    if (group->count[0] != group->count[1]) return false;

    uint64_t shift = shift_at(matching, group, 0);
    for (size_t rank = 1; rank < group->count[0]; rank++)
        if (shift_at(matching, group, rank) != shift) return false;
    return shift != 0;
}

static void pair_unchanged(Matching *matching, const Namesakes *group) {
    for (size_t rank = 0; rank < group->count[1]; rank++) {
        uint32_t in_b = group->regions[1][rank];
        uint32_t in_a = same_number_in_a(matching, in_b);

        if (in_a != NONE && matching->regions[0].at[in_a].name == matching->regions[1].at[in_b].name)
            pair_if_free(matching, in_a, in_b);
    }
}

/* Those that kept their numbers go first. The rest are paired in order, and only if both sides have as many. */
static void pair_namesakes(Matching *matching, const Namesakes *group) {
    if (!group->count[0] || !group->count[1]) return;

    if (!all_shifted(matching, group)) pair_unchanged(matching, group);
    if (group->unpaired[0] != group->unpaired[1]) return;

    size_t a = 0, b = 0;
    while (group->unpaired[0]) {
        while (namesake(matching, group, 0, a)->twin != NONE) a++;
        while (namesake(matching, group, 1, b)->twin != NONE) b++;
        pair_if_free(matching, group->regions[0][a], group->regions[1][b]);
    }
}

static void pair_by_leading_number(Matching *matching, uint32_t in_b) {
    uint32_t in_a = same_number_in_a(matching, in_b);
    const Scope *scope = &matching->scopes[matching->regions[1].at[in_b].scope];

    if (in_a != NONE && goes_by_numbers(scope)) pair_if_free(matching, in_a, in_b);
}

/* A region with a namesake still free on the other side is more likely that one than one on other lines. */
static void pair_by_number_alone(Matching *matching, uint32_t in_b) {
    uint32_t in_a = same_number_in_a(matching, in_b);
    if (in_a == NONE) return;

    const Namesakes *before = &matching->namesakes[matching->regions[0].at[in_a].name];
    const Namesakes *after = &matching->namesakes[matching->regions[1].at[in_b].name];
    if (!before->unpaired[1] && !after->unpaired[0]) pair_if_free(matching, in_a, in_b);
}

static void pair_regions(Matching *matching) {
    size_t texts = strings_limit(&matching->texts);
    matching->namesakes = xcalloc(texts, sizeof *matching->namesakes);
    matching->scopes = xcalloc(texts, sizeof *matching->scopes);

    for (int side = 0; side < 2; side++) gather_namesakes(matching, side);
    for (uint32_t i = 0; i < matching->regions[0].count; i++)
        map_put(&matching->in_a, matching->regions[0].at[i].id, i);
    survey_scopes(matching);

    for (uint32_t i = 0; i < matching->regions[1].count; i++) pair_by_leading_number(matching, i);
    for (size_t name = 0; name < texts; name++) pair_namesakes(matching, &matching->namesakes[name]);
    for (uint32_t i = 0; i < matching->regions[1].count; i++) pair_by_number_alone(matching, i);
}

static void matching_free(Matching *matching) {
    for (int side = 0; side < 2; side++) {
        vec_free(&matching->regions[side]);
        free(matching->order[side]);
    }

    free(matching->namesakes);
    free(matching->scopes);
    map_free(&matching->in_a);
    strings_free(&matching->texts);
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
    for (int side = 0; side < 2; side++) diff->region_of_site[side] = list_regions(&matching, diff, side);

    pair_regions(&matching);
    number_as_in_a(&matching, diff->region_of_site[1], diff->query[1].run->sites.count);
    matching_free(&matching);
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
