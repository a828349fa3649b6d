/* Calls grouped into rows, with each model's time for the same calls side by side. */
#include "tensorcast.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/grouping.h"

#include <assert.h>

typedef struct {
    const Selection *selection;
    Costs costs;
    Grouper grouper;
    Map row_of_group;
    Averages *averages;
} Averaging;

/* A filter chooses calls by the first model that it selects anything of, and the rivals' times for those calls
 * stand beside them, unless the filter names models itself. Returns that first model, or NONE. */
static uint32_t choose_models(const Query *query, IndexList *models) {
    const Run *run = query->run;
    bool names_models = selection_uses(query->selection, "model");
    uint32_t lead = NONE;

    Bits selected = bits_new((uint32_t)run->ledgers.count + 1, false);
    FOR_BITS (span, &query->selection->spans) bits_add(&selected, span_ledger(run, span));

    for (uint32_t model = 0; model < run->ledgers.count; model++) {
        bool is_selected = bits_has(&selected, model);

        if (is_selected && lead == NONE) lead = model;
        if (is_selected || !names_models) vec_push(models, model);
    }

    bits_free(&selected);
    return lead;
}

static void append_key(KeyList *keys, const Key *key) {
    if (keys->count == MAX_GROUP_KEYS) return;

    keys->at[keys->count] = key;
    keys->count++;
}

/* Upstream's keys come first, in its order. The model is never one: each has its own columns. */
static bool choose_keys(const Query *query, Averages *averages, Error *error) {
    const Run *run = query->run;
    const Key *name = run_find_key(run, "name");
    const Key *bound = run_find_key(run, "bound");
    const Key *shapes = run_find_key(run, "shapes");
    KeyList *keys = &averages->keys;

    KeyList asked = {0};
    if (!key_list_add(&asked, query, group_keys(query->group), error)) return false;
    averages->by_bound = key_list_has(&asked, bound);

    if (!group_replaces(query->group) || key_list_has(&asked, name) || !asked.count) append_key(keys, name);
    if (averages->by_bound) append_key(keys, bound);
    if (key_list_has(&asked, shapes)) append_key(keys, shapes);

    for (size_t i = 0; i < asked.count; i++) {
        const Key *key = asked.at[i];
        if (key != run->ledger && !key_list_has(keys, key)) append_key(keys, key);
    }

    if (!keys->count) append_key(keys, name);
    return true;
}

static void add_estimate(const Averaging *averaging, uint32_t span, double share, Estimate *estimate) {
    const Run *run = averaging->selection->run;
    const Costs *costs = &averaging->costs;

    estimate->seconds += costs->seconds[span] * share;
    for (int part = 0; part < PARTS; part++) estimate->parts[part] += costs->parts[part][span] * share;
    if (run->flags[span] & SPAN_APPROXIMATE) estimate->approximate = true;

    const char *source = run_text(run, span_slot(run, span, SLOT_SOURCE));
    if (same_text(source, ANALYTIC_MODEL)) estimate->fallbacks++;
    else if (source) estimate->measured++;
}

/* Made if it is new. */
static uint32_t row_of_span(Averaging *averaging, uint32_t span) {
    Averages *averages = averaging->averages;
    uint32_t row = map_number(&averaging->row_of_group, grouper_group(&averaging->grouper, span));

    if (row == averages->rows.count) {
        vec_push(&averages->rows, (AverageRow){.span = span});
        vec_extend(&averages->estimates, averages->rows.count * averages->models.count, 0);
    }
    return row;
}

/* `rivals` has the call's span in each ledger. Only `chosen`, which the selection holds, is cut to its range. */
static void add_call(Averaging *averaging, const uint32_t *rivals, uint32_t chosen) {
    const Run *run = averaging->selection->run;
    Averages *averages = averaging->averages;

    uint32_t first = rivals[averages->models.at[0]];
    if (first == NONE) first = chosen;

    uint32_t row = row_of_span(averaging, first);
    AverageRow *average = &averages->rows.at[row];
    average->calls++;
    if (run->duration[first] > run->duration[average->span]) average->span = first;

    Estimate *estimates = &averages->estimates.at[row * averages->models.count];
    for (size_t model = 0; model < averages->models.count; model++) {
        uint32_t span = rivals[averages->models.at[model]];
        if (span == NONE) continue;

        double share = span == chosen ? selected_share(averaging->selection, span) : 1;
        add_estimate(averaging, span, share, &estimates[model]);
    }
}

/* By call and then by ledger: the span, or NONE. */
static IndexList spans_by_call(const Run *run) {
    const uint32_t *call = run_column_values(run, CALL_COLUMN);
    size_t ledgers = run->ledgers.count;
    IndexList spans = {0};

    for (uint32_t span = 0; span < run->span_count; span++) {
        size_t first = call[span] * ledgers;

        vec_extend(&spans, first + ledgers, 0xFF);
        assert(spans.at);
        spans.at[first + span_ledger(run, span)] = span;
    }
    return spans;
}

/* Doubles are added in file order, so that the sums are upstream's to the last bit. */
static void add_calls(const Query *query, uint32_t lead, StrId stream, Averages *averages) {
    Run *run = query->run;
    IndexList spans = spans_by_call(run);
    Averaging averaging = {.selection = query->selection, .costs = costs_of_run(run), .averages = averages};
    grouper_init(&averaging.grouper, run, &averages->keys);

    for (size_t first = 0; first < spans.count; first += run->ledgers.count) {
        const uint32_t *rivals = &spans.at[first];
        uint32_t chosen = rivals[lead];
        if (chosen == NONE || !bits_has(&query->selection->spans, chosen)) continue;
        if (stream != NO_STR && span_track(run, chosen)->slot[SLOT_STREAM] != stream) continue;

        add_call(&averaging, rivals, chosen);
    }

    map_free(&averaging.row_of_group);
    grouper_free(&averaging.grouper);
    vec_free(&spans);
}

static int by_first_total(const void *context, uint32_t a, uint32_t b) {
    const Averages *averages = context;
    return COMPARE(estimate_of(averages, b, 0)->seconds, estimate_of(averages, a, 0)->seconds);
}

static void sort_rows(Averages *averages) {
    size_t rows = averages->rows.count;
    size_t models = averages->models.count;
    uint32_t *order = identity_order(rows);
    sort_indexes(order, rows, by_first_total, averages);

    AverageRow *old_rows = xmemdup(averages->rows.at, rows, sizeof *old_rows);
    Estimate *old_estimates = xmemdup(averages->estimates.at, rows * models, sizeof *old_estimates);
    for (size_t row = 0; row < rows; row++) {
        size_t old_row = order[row];

        averages->rows.at[row] = old_rows[old_row];
        memcpy(&averages->estimates.at[row * models], &old_estimates[old_row * models], models * sizeof(Estimate));
    }

    free(old_estimates);
    free(old_rows);
    free(order);
}

bool averages_compute(const Query *query, StrId stream, Averages *averages, Error *error) {
    *averages = (Averages){0};
    if (!choose_keys(query, averages, error)) return false;

    uint32_t lead = choose_models(query, &averages->models);
    if (lead == NONE) return true;

    add_calls(query, lead, stream, averages);
    sort_rows(averages);
    return true;
}

void averages_free(Averages *averages) {
    vec_free(&averages->models);
    vec_free(&averages->rows);
    vec_free(&averages->estimates);
}

double averages_total_seconds(const Averages *averages, size_t model) {
    assert(model < averages->models.count);

    double total = 0;
    for (size_t row = 0; row < averages->rows.count; row++) total += estimate_of(averages, row, model)->seconds;
    return total;
}

double estimate_percent(const Estimate *estimate, Part part) {
    assert(part != BOUND_UNKNOWN);

    double all = 0;
    for (int i = 0; i < PARTS; i++) all += estimate->parts[i];
    return all > 0 ? estimate->parts[part] * 100 / all : 0;
}
