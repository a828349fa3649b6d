#include "stages.h"
#include "tracetop/query/analysis.h"
#include "tracetop/query/tree.h"

static bool names_region(const Run *run, const Key *key) {
    return same_text(key->name, STABLE_NAME_KEY) || same_text(key->name, run->family->renumbered_key);
}

/* Appends the values that match a span's group between runs. */
static void diff_match_text(const Diff *diff, int side, const KeyList *keys, uint32_t span, Text *text) {
    Run *run = diff->query[side].run;
    bool same_family = diff->query[0].run->family == diff->query[1].run->family;

    uint32_t region = diff_region_of(diff, side, keys, span);
    if (region != NONE) text_printf(text, "region %u" PATH_SEPARATOR, region);

    for (size_t k = 0; k < keys->count; k++) {
        const Key *key = keys->at[k];
        if (region != NONE && names_region(run, key)) continue;

        bool by_plain_name = !same_family && run->family->stable_identity && same_text(key->name, STABLE_NAME_KEY);
        const char *value = run_text(run, by_plain_name ? span_slot(run, span, SITE_NAME) : key_text(run, key, span));

        /* One model against another: each side has chosen its own, so their names do not count. */
        bool is_nameless = key == run->ledger && (!same_family || diff->one_ledger_each);
        if (!is_nameless && value) text_printf(text, "%s=%s" PATH_SEPARATOR, key->name, value);
        else if (is_nameless && !diff->one_ledger_each && run_has_rivals(run) && span_ledger(run, span))
            text_printf(text, "rival %s", value);
    }
}

/* The value that all the selected spans share, or NO_STR. */
static StrId only_value(const Query *query, const Key *key) {
    StrId only = NO_STR;
    FOR_BITS (span, &query->selection->spans) {
        StrId value = key_value(query->run, key, span);
        if (!value || (only && value != only)) return NO_STR;
        only = value;
    }
    return only;
}

/* One op against another of the same run, say: matching by that key would leave no row on both sides. */
static bool tells_sides_apart(const Query *a, const Query *b, const Key *key) {
    if (a->run != b->run || key == a->run->ledger) return false;
    StrId in_a = only_value(a, key), in_b = in_a ? only_value(b, key) : NO_STR;
    return in_b && in_a != in_b;
}

/* The family's identity, less the keys that only one side recorded or that tell the sides apart. */
static char *shared_identity(const Query *a, const Query *b) {
    const Family *family = a->run->family;
    Text shared = {0};
    if (family != b->run->family) return text_take(&shared);

    Slice rest = slice_of(family->stable_identity ? family->stable_identity : family->identity), piece;
    while (slice_split(&rest, ',', &piece)) {
        char *name = xstrndup(piece.at, piece.length);
        const Key *in_a = run_find_key(a->run, name), *in_b = run_find_key(b->run, name);
        if (in_a && in_b && key_distinct(a->run, in_a)->count && key_distinct(b->run, in_b)->count &&
            !tells_sides_apart(a, b, in_a))
            text_join(&shared, ",", name);
        free(name);
    }
    return text_take(&shared);
}

/* The one rival model that a side's rows belong to, or NONE. */
static uint32_t only_rival(const Run *run, const Ops *ops) {
    uint32_t only = NONE;
    for (size_t i = 0; run_has_rivals(run) && i < ops->groups.count; i++) {
        uint32_t ledger = span_ledger(run, ops->groups.at[i].slowest);
        if (only != NONE && ledger != only) return NONE;
        only = ledger;
    }
    return only;
}

static DiffRow *row_for(Diff *diff, Strings *matches, Text *text) {
    uint32_t row = intern(matches, text_slice(text)) - 1;
    if (row == diff->rows.count)
        vec_push(&diff->rows, (DiffRow){.side = {{.span = NONE}, {.span = NONE}}, .parent = NONE});
    text->count = 0;
    return &diff->rows.at[row];
}

static bool is_taken(const Diff *diff, const Strings *matches, Text *text, int side) {
    StrId match = strings_find(matches, text_slice(text));
    return match && diff->rows.count && diff->rows.at[match - 1].side[side].present;
}

static double steps_of(const Diff *diff, int side) { return MAX(diff->query[side].selection->steps, 1); }

static double sum_in_units(const Diff *diff, int side, Wide ticks) {
    return diff_units(diff, side, (long double)ticks) / steps_of(diff, side);
}

/* Rows that are not by name hold callers with their callees, and would count the device work below both twice. */
static bool holds_callees(const Diff *diff, int side) {
    const Key *name = run_find_key(diff->query[side].run, STABLE_NAME_KEY);
    return !key_list_has(&diff->ops[side]->keys, name);
}

static DiffSide side_of_group(const Diff *diff, int side, const Group *group) {
    Wide inner = diff->query[side].outermost ? group->inner : 0, total = group->total - inner;

    return (DiffSide){
        .present = true,
        .approximate = group->approximate,
        .span = group->slowest,
        .group = (uint32_t)(group - diff->ops[side]->groups.at),
        .calls = (double)group->calls / steps_of(diff, side),
        .total = sum_in_units(diff, side, total),
        .self = sum_in_units(diff, side, group_own_time(group)),
        .device = sum_in_units(diff, side, holds_callees(diff, side) ? group->self_device : group->device),
        .self_device = sum_in_units(diff, side, group->self_device),
        .work = sum_in_units(diff, side, group_work(group)),
        .avg = diff_units(diff, side, inner ? (long double)total / (long double)group->calls : group->avg),
        .p50 = diff_units(diff, side, group->p50),
        .min = diff_units(diff, side, group->min),
        .max = diff_units(diff, side, group->max),
        .deviation = diff_units(diff, side, group->deviation)};
}

static void match_groups(Diff *diff) {
    Strings matches = {0};
    Text text = {0};

    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < diff->ops[side]->groups.count; i++) {
            const Group *group = &diff->ops[side]->groups.at[i];
            if (group->slowest == NONE) continue;
            diff_match_text(diff, side, &diff->ops[side]->keys, group->slowest, &text);
            while (is_taken(diff, &matches, &text, side)) text_char(&text, '+');
            row_for(diff, &matches, &text)->side[side] = side_of_group(diff, side, group);
        }
    }
    vec_free(&text);
    strings_free(&matches);
}

static bool choose_unit(Diff *diff, Error *error) {
    const Run *a = diff->query[0].run, *b = diff->query[1].run;
    if (a->family->is_digest != b->family->is_digest)
        return fail(error, "digests can be compared only with digests; make those of %s with --digest",
                    (a->family->is_digest ? b : a)->name);

    diff->in_cycles = a->clock.ticks_per_us == 0 || b->clock.ticks_per_us == 0;
    if (diff->stat == STAT_P50 && (run_is_aggregated(a) || run_is_aggregated(b)))
        return fail(error, "aggregated regions have no median; use --stat total, avg or min");
    return !diff->in_cycles || (a->clock.counts_cycles && b->clock.counts_cycles) ||
           fail(error, "%s has no clock, so its cycles cannot be compared with times; give --mhz",
                (a->clock.ticks_per_us == 0 ? a : b)->name);
}

static void merge_workers(Query *query, Selection *merged) {
    const char *worker = query->run->family->worker_key;
    if (worker && is_grouped_by(query->group, worker)) return;

    for (size_t i = 0; i < query->run->analyses.count; i++) {
        const Analysis *analysis = query->run->analyses.at[i];
        if (!analysis->merge_workers || !analysis->merge_workers(query, merged)) continue;

        query->selection = merged;
        query->cache = NULL;
        return;
    }
}

static bool gather_sides(Diff *diff, Error *error) {
    for (int side = 0; side < 2; side++) {
        Query *query = &diff->query[side];
        query->between_runs = true;
        query->identity = diff->identity;
        if (query->selection->steps) query->skip_first = 0;        /* it has skipped whole steps */
        if (group_replaces(query->group)) query->outermost = true; /* its groups hold callers with their callees */

        diff->asked[side] = *query;
        merge_workers(query, &diff->merged[side]);

        diff->ops[side] = ops_compute(query, true, error);
        if (!diff->ops[side]) return false;
    }

    diff->one_ledger_each =
        only_rival(diff->query[0].run, diff->ops[0]) != NONE && only_rival(diff->query[1].run, diff->ops[1]) != NONE;
    diff_match_regions(diff);
    match_groups(diff);
    diff_find_noise(diff);
    diff_find_targets(diff);
    diff_list_counters(diff);
    return true;
}

Diff *diff_compute(const Query *a, const Query *b, Error *error) {
    Diff *diff = xcalloc(1, sizeof *diff);
    *diff = (Diff){
        .query = {*a, *b}, .identity = shared_identity(a, b), .stat = a->stat == STAT_DEFAULT ? STAT_TOTAL : a->stat};

    if (!choose_unit(diff, error) || !gather_sides(diff, error) || !diff_judge(diff, error)) {
        diff_free(diff);
        return NULL;
    }

    diff_find_loss(diff);
    diff_write_headline(diff);
    return diff;
}

/* Appends what matches a node with the other side's, among the children of one row. */
static void node_match_text(const Diff *diff, int side, const Tree *tree, const Node *node, Text *text) {
    const Run *run = diff->query[side].run;
    bool is_call = tree_node_is_call(run, node);
    bool is_chosen_model = node->key && node->key == run->ledger && diff->one_ledger_each;

    if (is_call && tree->identity.count) diff_match_text(diff, side, &tree->identity, node->span, text);
    else if (!is_chosen_model) text_add(text, run_text(run, node->label));
}

static void add_node(const Diff *diff, int side, const Node *node, DiffSide *sums) {
    bool is_work = node->span != NONE && span_is_work(diff->query[side].run, node->span) && !node->total;

    *sums = (DiffSide){.present = true,
                       .approximate = node->approximate,
                       .span = node->span,
                       .calls = sums->calls + (double)node->calls / steps_of(diff, side),
                       .total = sums->total + sum_in_units(diff, side, is_work ? node->device : node->total),
                       .self = sums->self + sum_in_units(diff, side, is_work ? node->device : node->self),
                       .device = sums->device + sum_in_units(diff, side, node->device),
                       .p50 = NAN,
                       .min = NAN,
                       .max = NAN,
                       .deviation = NAN};
    sums->avg = sums->calls > 0 ? sums->total / sums->calls : NAN;
}

static void match_nodes(Diff *diff, int side, const Tree *tree, Strings *matches) {
    uint32_t *row_of = xmalloc(tree->nodes.count, sizeof *row_of);
    Text text = {0};

    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        uint32_t parent = node->parent == NONE ? NONE : row_of[node->parent];
        text_printf(&text, "%u ", parent);
        node_match_text(diff, side, tree, node, &text);

        DiffRow *row = row_for(diff, matches, &text);
        row_of[i] = (uint32_t)(row - diff->rows.at);
        row->parent = parent;
        row->label[side] = node->label;
        add_node(diff, side, node, &row->side[side]);
    }

    vec_free(&text);
    free(row_of);
}

bool diff_use_trees(Diff *diff, Error *error) {
    if (diff->query[0].run->family->is_digest) return fail(error, "a digest keeps no tree of calls; open the traces");

    Strings matches = {0};
    bool ok = true;

    diff->rows.count = 0;
    for (int side = 0; ok && side < 2; side++) {
        Tree *tree = tree_compute(&diff->query[side], error);
        ok = tree != NULL;
        if (ok) match_nodes(diff, side, tree, &matches);
        tree_free(tree);
    }
    strings_free(&matches);

    diff->parents = xmalloc(diff->rows.count, sizeof *diff->parents);
    for (size_t i = 0; i < diff->rows.count; i++) diff->parents[i] = diff->rows.at[i].parent;
    return ok;
}

void diff_free(Diff *diff) {
    if (!diff) return;
    for (int side = 0; side < 2; side++) {
        ops_free(diff->ops[side]);
        selection_free(&diff->merged[side]);
    }
    vec_free(&diff->rows);
    free(diff->parents);
    for (int side = 0; side < 2; side++) free(diff->region_of_site[side]);
    vec_free(&diff->counters);
    free(diff->identity);
    free(diff->headline);
    free(diff->loss);
    vec_free(&diff->judged);
    warnings_free(&diff->warnings);
    free(diff);
}

Diff *diff_alone(const Query *query, Error *error) {
    Diff *diff = diff_compute(query, query, error);

    if (diff && !diff->loss) diff->loss = diff_own_loss(query);
    return diff;
}
