#include "tracetop/query/grouping.h"
#include "tracetop/base/sort.h"

bool is_grouped_by(const char *group, const char *key) {
    Slice rest = slice_of(group_keys(group)), piece;

    while (slice_split(&rest, ',', &piece))
        if (slice_is(slice_trim(piece), key)) return true;
    return false;
}

bool key_list_has(const KeyList *keys, const Key *key) {
    for (size_t i = 0; i < keys->count; i++)
        if (keys->at[i] == key) return true;
    return false;
}

bool key_list_equals(const KeyList *keys, const KeyList *other) {
    if (keys->count != other->count) return false;

    for (size_t i = 0; i < keys->count; i++)
        if (keys->at[i] != other->at[i]) return false;
    return true;
}

static bool add_key(KeyList *keys, const Query *query, const char *name, Error *error) {
    const Key *key = run_find_key(query->run, name);
    if (key && key->stable && query->between_runs) return key_list_add(keys, query, key->stable, error);

    if (!run_key(query->run, name, query->progress, &key, error)) return false;
    if (!key || key_list_has(keys, key)) return true;
    if (keys->count == MAX_GROUP_KEYS) return fail(error, "more than the limit of %d keys to group by", MAX_GROUP_KEYS);

    key_list_append(keys, key);
    if (!key->qualifier) return true;
    return add_key(keys, query, key->qualifier, error);
}

bool key_list_add(KeyList *keys, const Query *query, const char *list, Error *error) {
    Slice rest = slice_of(list);
    Slice piece;

    while (slice_split(&rest, ',', &piece)) {
        piece = slice_trim(piece);
        char *name = xstrndup(piece.at, piece.length);
        bool ok = add_key(keys, query, name, error);
        free(name);
        if (!ok) return false;
    }
    return true;
}

bool identity_keys(KeyList *keys, const Query *query, Error *error) {
    const char *identity = query->identity ? query->identity : query->run->family->identity;

    if (!key_list_add(keys, query, "name", error)) return false;
    return key_list_add(keys, query, identity, error);
}

bool grouping_keys(KeyList *keys, const Query *query, Error *error) {
    const Key *ledger = query->run->ledger;
    keys->count = 0;

    if (!group_replaces(query->group) && !identity_keys(keys, query, error)) return false;
    if (!key_list_add(keys, query, group_keys(query->group), error)) return false;
    if (!ledger) return true;
    return add_key(keys, query, ledger->name, error);
}

bool spans_share_values(Run *run, const KeyList *keys, uint32_t span, uint32_t other) {
    for (size_t i = 0; i < keys->count; i++)
        if (key_text(run, keys->at[i], span) != key_text(run, keys->at[i], other)) return false;
    return true;
}

static void write_breadcrumb(Text *label, const Key *key, const char *value) {
    bool is_name = key->kind == KEY_SITE && key->slot == SITE_NAME;

    if (is_name && value) text_add(label, value);
    else text_printf(label, "%s=%s", key->name, value ? value : "-");
}

Link link_to_calls(Table *table, const KeyList *keys, uint32_t span) {
    Run *run = table->run;
    Text filter = {0};
    Text label = {0};

    for (size_t i = 0; i < keys->count; i++) {
        const Key *key = keys->at[i];
        const char *value = run_text(run, key_text(run, key, span));

        filter_write_term(&filter, key->name, value);
        if (i == 0) write_breadcrumb(&label, key, value);
    }

    Link link = {.pane = PANE_SLOWEST, .view = "slowest", .span = span};
    link.filter = strings_keep(&table->strings, text_str(&filter));
    link.label = strings_keep(&table->strings, text_str(&label));

    vec_free(&filter);
    vec_free(&label);
    return link;
}

static void split_site_groups(Grouper *grouper, const Key *key) {
    const Run *run = grouper->run;
    Map groups = {0};

    for (size_t i = 0; i < run->sites.count; i++) {
        StrId value = run->sites.at[i].slot[key->slot];
        grouper->site_group[i] = map_number(&groups, pair_key(grouper->site_group[i], value));
    }

    grouper->site_groups = (uint32_t)groups.count;
    map_free(&groups);
}

void grouper_init(Grouper *grouper, Run *run, const KeyList *keys) {
    *grouper = (Grouper){.run = run, .site_group = xcalloc(run->sites.count, sizeof(uint32_t)), .site_groups = 1};

    for (size_t i = 0; i < keys->count; i++) {
        const Key *key = keys->at[i];

        if (key->kind == KEY_SITE) split_site_groups(grouper, key);
        else key_list_append(&grouper->others, key);
    }
}

void grouper_free(Grouper *grouper) {
    free(grouper->site_group);
    for (size_t i = 0; i < grouper->others.count; i++) map_free(&grouper->levels[i]);
}

uint32_t grouper_refine(Grouper *grouper, uint32_t group, uint32_t span) {
    bool same_track = grouper->track && span >= grouper->track->first && span < grouper->track->end;
    if (!same_track) grouper->track = span_track(grouper->run, span);

    for (size_t i = 0; i < grouper->others.count; i++) {
        const Key *key = grouper->others.at[i];
        StrId value = key->kind == KEY_TRACK ? grouper->track->slot[key->slot] : key_text(grouper->run, key, span);
        group = map_number(&grouper->levels[i], pair_key(group, value));
    }
    return group;
}

bool selects_whole_groups(const Query *query, const KeyList *keys) {
    enum { TAKEN = 1, LEFT = 2 };
    const Bits *sites = &query->selection->sites;
    if (!sites->words) return false;

    Grouper grouper;
    grouper_init(&grouper, query->run, keys);
    uint8_t *seen = xcalloc(grouper.site_groups, sizeof *seen);
    bool whole = true;

    for (uint32_t site = 0; whole && site < sites->length; site++) {
        uint32_t group = grouper.site_group[site];
        seen[group] |= bits_has(sites, site) ? TAKEN : LEFT;
        whole = seen[group] != (TAKEN | LEFT);
    }

    free(seen);
    grouper_free(&grouper);
    return whole;
}

/* An aggregated region has no first call to tell apart, so it is left out. */
static IndexList calls_by_start(const Selection *selection) {
    const Run *run = selection->run;
    IndexList calls = {0};
    VEC(Ticks) starts = {0};

    FOR_BITS (span, &selection->spans) {
        if (run->flags[span] & (SPAN_UNFINISHED | SPAN_FOLDED) || span_is_aggregate(run, span)) continue;

        vec_push(&calls, span);
        vec_push(&starts, run->start[span]);
    }

    sort_by_key(starts.at, calls.at, calls.count, NULL, NULL);
    vec_free(&starts);
    return calls;
}

Bits calls_after_warm_up(const Query *query, Grouper *grouper) {
    Bits calls = bits_new(query->run->span_count, false);
    bits_unite(&calls, &query->selection->spans);

    IndexList in_order = calls_by_start(query->selection);
    IndexList seen = {0}; /* by group */
    for (size_t i = 0; i < in_order.count; i++) {
        uint32_t group = grouper_group(grouper, in_order.at[i]);
        vec_extend(&seen, (size_t)group + 1, 0);

        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes group + 1 for 0 */
        if (seen.at[group] < query->skip_first) bits_remove(&calls, in_order.at[i]);
        seen.at[group]++;
    }

    vec_free(&seen);
    vec_free(&in_order);
    return calls;
}

bool skip_warm_up(const Query *query, Bits *calls, Error *error) {
    KeyList keys;
    if (!grouping_keys(&keys, query, error)) return false;

    Grouper grouper;
    grouper_init(&grouper, query->run, &keys);
    *calls = calls_after_warm_up(query, &grouper);
    grouper_free(&grouper);
    return true;
}
