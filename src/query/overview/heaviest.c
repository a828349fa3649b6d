#include "heaviest.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/ops.h"

/* How many bars a section has in the text. */
enum { HEAVIEST = 8, HEAVIEST_PER_LEDGER = 5, HEAVIEST_APART = 2 };

enum { WORTH_A_SECTION_PERCENT = 5 };

typedef struct {
    const Query *query;
    const Ops *ops;
    uint32_t ledger;
    Findings *overview;
} Sections;

typedef Wide (*GroupTime)(const Group *group);

static Wide group_waiting(const Group *group) { return group->waiting; }
static Wide group_aside(const Group *group) { return group->aside; }

/* A ledger's groups that have any such time, the heaviest first. */
typedef struct {
    IndexList groups;
    GroupTime time;
    Wide all;
} Ranking;

static Ranking rank_groups(const Sections *sections, GroupTime time) {
    const Ops *ops = sections->ops;
    Ranking ranking = {.time = time};
    VEC(int64_t) keys = {0};

    for (uint32_t i = 0; i < ops->groups.count; i++) {
        const Group *group = &ops->groups.at[i];
        if (group->slowest == NONE || span_ledger(sections->query->run, group->slowest) != sections->ledger) continue;

        Wide ticks = time(group);
        if (ticks <= 0) continue;

        vec_push(&ranking.groups, i);
        vec_push(&keys, -(int64_t)MIN(ticks, INT64_MAX));
        ranking.all += ticks;
    }

    sort_by_key(keys.at, ranking.groups.at, ranking.groups.count, NULL, NULL);
    vec_free(&keys);
    return ranking;
}

/* The second key tells apart groups of one name, unless it is the ledger, which the heading gives. */
static void name_group(const Run *run, const KeyList *keys, const Group *group, Text *name) {
    text_add(name, run_text(run, span_slot(run, group->slowest, SITE_NAME)));
    if (keys->count < 2 || keys->at[1] == run->ledger) return;

    const char *place = run_text(run, key_value(run, keys->at[1], group->slowest));
    if (place && *place) text_printf(name, " on %s", place);
}

/* The first key in which two groups differ; keys->count if there is none. */
static size_t first_difference(const Run *run, const KeyList *keys, const Group *a, const Group *b) {
    size_t i = 0;

    while (i < keys->count && key_value(run, keys->at[i], a->slowest) == key_value(run, keys->at[i], b->slowest)) i++;
    return i;
}

/* Adds the further keys that tell a group from those in the list which name_group calls the same. */
static void tell_from_twins(const Sections *sections, const Ranking *ranking, const Group *group, Text *name) {
    enum { KEYS_IN_A_NAME = 2 };
    const Run *run = sections->query->run;
    const KeyList *keys = &sections->ops->keys;
    bool tells[MAX_GROUP_KEYS + 1] = {false};

    for (size_t i = 0; i < MIN(ranking->groups.count, LONGEST_LIST); i++)
        tells[first_difference(run, keys, group, &sections->ops->groups.at[ranking->groups.at[i]])] = true;

    for (size_t i = KEYS_IN_A_NAME; i < keys->count; i++) {
        const char *value = tells[i] ? run_text(run, key_value(run, keys->at[i], group->slowest)) : NULL;
        if (value) text_printf(name, ", %s %s", keys->at[i]->name, value);
    }
}

static void add_bar(const Sections *sections, const Ranking *ranking, const Group *group) {
    Text name = {0};
    name_group(sections->query->run, &sections->ops->keys, group, &name);
    tell_from_twins(sections, ranking, group, &name);

    Wide ticks = ranking->time(group);
    Label exact = query_duration(sections->query, ticks);
    Label value = group->approximate ? label_format("~%.40s", exact.text) : exact;

    Link link = {.pane = PANE_OPS, .view = "ops", .span = group->slowest};
    findings_bar(sections->overview, text_str(&name), value, (long double)ticks, (long double)ranking->all, link);
    vec_free(&name);
}

static void add_bars(const Sections *sections, const Ranking *ranking, size_t in_text) {
    size_t count = MIN(ranking->groups.count, sections->query->on_screen ? LONGEST_LIST : in_text);
    vec_last(&sections->overview->lines).is_excerpt = count < ranking->groups.count;

    for (size_t i = 0; i < count; i++) {
        add_bar(sections, ranking, &sections->ops->groups.at[ranking->groups.at[i]]);
        findings_limit_text(sections->overview, i, in_text);
    }
}

static const char *what_is_summed(const Selection *selection) {
    if (run_is_aggregated(selection->run)) return "total time, in which nested regions count again";
    if (selected_cores(selection) > 1) return "self time summed over cores";
    return "self time";
}

static void add_work_section(const Sections *sections, const Ranking *work) {
    const Run *run = sections->query->run;
    const char *summed = what_is_summed(sections->query->selection);

    if (run->ledgers.count > 1) {
        const char *ledger = run_text(run, run->ledgers.at[sections->ledger]);
        findings_say(sections->overview, LINE_HEADING, NO_LINK, "Heaviest on %s, by %s", ledger, summed);
        add_bars(sections, work, HEAVIEST_PER_LEDGER);
    } else {
        findings_say(sections->overview, LINE_HEADING, NO_LINK, "Heaviest, by %s", summed);
        add_bars(sections, work, HEAVIEST);
    }
}

/* For time that is no part of `work`, and only if it is much beside that. */
static void add_section_apart(const Sections *sections, GroupTime time, const char *heading, Wide work) {
    Ranking ranking = rank_groups(sections, time);
    double percent = percent_of((long double)ranking.all, (long double)(ranking.all + work));

    if (percent >= WORTH_A_SECTION_PERCENT) {
        findings_heading(sections->overview, heading);
        add_bars(sections, &ranking, HEAVIEST_APART);
    }
    vec_free(&ranking.groups);
}

static void add_sections(const Sections *sections) {
    Ranking work = rank_groups(sections, group_work);

    if (work.groups.count) add_work_section(sections, &work);
    add_section_apart(sections, group_waiting, "Blocked or asleep, which is no work", work.all);
    add_section_apart(sections, group_aside, "Beside the threads, and not added to them", work.all);
    vec_free(&work.groups);
}

bool overview_add_heaviest(const Query *query, Findings *overview, Error *error) {
    const Run *run = query->run;
    Query plain = *query;
    plain.group = NULL;

    Ops *ops = ops_compute(&plain, false, error);
    if (!ops) return false;

    uint32_t ledgers = (uint32_t)MAX(run->ledgers.count, 1);
    for (uint32_t i = 0; i < ledgers; i++) {
        /* The device's ledger follows the host's, but is shown first. */
        uint32_t ledger = run_has_launches(run) ? ledgers - 1 - i : i;
        add_sections(&(Sections){.query = query, .ops = ops, .ledger = ledger, .overview = overview});
    }

    ops_free(ops);
    return true;
}
