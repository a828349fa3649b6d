#include "tracetop/query/grouping.h"
#include "tracetop/base/sort.h"

bool key_list_has(const KeyList *keys, const Key *key) {
    for (size_t i = 0; i < keys->count; i++)
        if (keys->at[i] == key) return true;
    return false;
}

static bool add_key(KeyList *keys, const Query *query, const char *name, Error *error) {
    const Key *key = run_find_key(query->run, name);
    if (key && key->stable && query->between_runs) return key_list_add(keys, query, key->stable, error);
    if (!run_key(query->run, name, query->progress, &key, error)) return false;
    if (!key || key_list_has(keys, key)) return true;
    if (keys->count == MAX_GROUP_KEYS) return fail(error, "more than the limit of %d keys to group by", MAX_GROUP_KEYS);
    keys->at[keys->count++] = key;
    return !key->qualifier || add_key(keys, query, key->qualifier, error);
}

bool key_list_add(KeyList *keys, const Query *query, const char *list, Error *error) {
    bool ok = true;
    for (Slice rest = slice_of(list), piece; ok && slice_split(&rest, ',', &piece);) {
        piece = slice_trim(piece);
        char *name = xstrndup(piece.at, piece.length);
        ok = add_key(keys, query, name, error);
        free(name);
    }
    return ok;
}

bool identity_keys(KeyList *keys, const Query *query, Error *error) {
    return key_list_add(keys, query, "name", error) &&
           key_list_add(keys, query, query->identity ? query->identity : query->run->family->identity, error);
}

bool grouping_keys(KeyList *keys, const Query *query, Error *error) {
    keys->count = 0;
    return (group_replaces(query->group) || identity_keys(keys, query, error)) &&
           key_list_add(keys, query, group_keys(query->group), error) &&
           (!query->run->ledger || add_key(keys, query, query->run->ledger->name, error));
}

Link link_to_calls(Table *table, const KeyList *keys, uint32_t span) {
    Run *run = table->run;
    Text filter = {0}, label = {0};
    for (size_t i = 0; i < keys->count; i++) {
        const Key *key = keys->at[i];
        const char *value = run_text(run, key_text(run, key, span));
        filter_write_term(&filter, key->name, value);
        if (i == 0 && value && key->kind == KEY_SITE && key->slot == SITE_NAME) text_add(&label, value);
        else if (i == 0) text_printf(&label, "%s=%s", key->name, value ? value : "-");
    }
    Link link = {.pane = PANE_SLOWEST,
                 .view = "slowest",
                 .span = span,
                 .filter = strings_keep(&table->strings, text_str(&filter)),
                 .label = strings_keep(&table->strings, text_str(&label))};
    vec_free(&filter);
    vec_free(&label);
    return link;
}

void grouper_init(Grouper *grouper, Run *run, const KeyList *keys) {
    *grouper = (Grouper){.run = run, .site_group = xcalloc(run->sites.count, sizeof(uint32_t)), .site_groups = 1};
    for (size_t k = 0; k < keys->count; k++) {
        const Key *key = keys->at[k];
        if (key->kind != KEY_SITE) {
            grouper->others.at[grouper->others.count++] = key;
            continue;
        }
        Map groups = {0};
        for (size_t i = 0; i < run->sites.count; i++)
            grouper->site_group[i] =
                map_number(&groups, pair_key(grouper->site_group[i], run->sites.at[i].slot[key->slot]));
        grouper->site_groups = (uint32_t)groups.count;
        map_free(&groups);
    }
}

void grouper_free(Grouper *grouper) {
    free(grouper->site_group);
    for (size_t i = 0; i < grouper->others.count; i++) map_free(&grouper->levels[i]);
}

uint32_t grouper_refine(Grouper *grouper, uint32_t group, uint32_t span) {
    if (!grouper->track || span < grouper->track->first || span >= grouper->track->end)
        grouper->track = span_track(grouper->run, span);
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
    uint8_t *seen = xcalloc(grouper.site_groups, 1);
    bool whole = true;
    for (uint32_t site = 0; whole && site < sites->length; site++)
        whole = (seen[grouper.site_group[site]] |= bits_has(sites, site) ? TAKEN : LEFT) != (TAKEN | LEFT);
    free(seen);
    grouper_free(&grouper);
    return whole;
}

Bits calls_after_warm_up(const Query *query, Grouper *grouper) {
    const Run *run = query->run;
    Bits calls = bits_new(run->span_count, false);
    bits_unite(&calls, &query->selection->spans);
    IndexList spans = {0};
    VEC(Ticks) starts = {0};
    FOR_BITS (span, &query->selection->spans) {
        if (run->flags[span] & (SPAN_UNFINISHED | SPAN_FOLDED) || span_is_aggregate(run, span)) continue;
        vec_push(&spans, span);
        vec_push(&starts, run->start[span]);
    }
    sort_by_key(starts.at, spans.at, spans.count, NULL, NULL);
    IndexList dropped = {0};
    for (size_t i = 0; i < spans.count; i++) {
        uint32_t group = grouper_group(grouper, spans.at[i]);
        vec_extend(&dropped, (size_t)group + 1, 0);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes group + 1 for 0 */
        if (dropped.at[group]++ < query->skip_first) bits_remove(&calls, spans.at[i]);
    }
    vec_free(&dropped);
    vec_free(&starts);
    vec_free(&spans);
    return calls;
}
