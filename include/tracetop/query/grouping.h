/* Sorts spans into groups by the values of some keys. */
#ifndef TRACETOP_QUERY_GROUPING_H
#define TRACETOP_QUERY_GROUPING_H

#include "tracetop/query/table.h"

#include <assert.h>

enum { MAX_GROUP_KEYS = 24 };

typedef struct KeyList {
    const Key *at[MAX_GROUP_KEYS];
    size_t count;
} KeyList;

/* A list as --group-by gives it, which may be NULL. A leading '=' makes its keys replace the name. */
static inline bool group_replaces(const char *group) { return group && group[0] == '='; }
static inline const char *group_keys(const char *group) { return group_replaces(group) ? group + 1 : group; }
bool is_grouped_by(const char *group, const char *key);

bool key_list_has(const KeyList *keys, const Key *key);
bool key_list_equals(const KeyList *keys, const KeyList *other);

/* The list must have room. */
static inline void key_list_append(KeyList *keys, const Key *key) {
    assert(keys->count < MAX_GROUP_KEYS);
    keys->at[keys->count] = key;
    keys->count++;
}

/* Adds the keys of a comma-separated list, each with its qualifier. A key that the run lacks is passed over. */
bool key_list_add(KeyList *keys, const Query *query, const char *list, Error *error);

/* What makes a row when the user asks for nothing: the name and the family's identity. */
bool identity_keys(KeyList *keys, const Query *query, Error *error);

/* The identity changed by query->group, and always the ledger. */
bool grouping_keys(KeyList *keys, const Query *query, Error *error);

bool spans_share_values(Run *run, const KeyList *keys, uint32_t span, uint32_t other);

/* A link to the calls that share `span`'s values. Its strings live in the table's. */
Link link_to_calls(Table *table, const KeyList *keys, uint32_t span);

typedef struct {
    Run *run;
    uint32_t *site_group; /* numbered in order of first appearance in the file */
    uint32_t site_groups;
    KeyList others; /* the keys that sites do not decide */
    Map levels[MAX_GROUP_KEYS];
    const Track *track; /* of the last span asked about */
} Grouper;

void grouper_init(Grouper *grouper, Run *run, const KeyList *keys);
void grouper_free(Grouper *grouper);

/* Narrows the group of a span's site by the other keys. */
uint32_t grouper_refine(Grouper *grouper, uint32_t group, uint32_t span);

/* Groups are numbered densely from 0. */
static inline uint32_t grouper_group(Grouper *grouper, uint32_t span) {
    uint32_t group = grouper->site_group[grouper->run->site[span]];
    return grouper->others.count ? grouper_refine(grouper, group, span) : group;
}

/* Whether the query's selection takes each group of `keys` whole or not at all, as far as sites can tell. */
bool selects_whole_groups(const Query *query, const KeyList *keys);

/* The selected spans less each group's first query->skip_first finished calls. The caller frees them. */
Bits calls_after_warm_up(const Query *query, Grouper *grouper);

/* The same, by the query's own grouping. */
bool skip_warm_up(const Query *query, Bits *calls, Error *error);

#endif
