#include "tensorcast.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/grouping.h"

/* A filter chooses calls by the first model that it selects anything of, and the rivals' times for those calls
 * stand beside them, unless the filter names models itself. */
static uint32_t choose_models(const Query *query, IndexList *models) {
    const Run *run = query->run;
    Bits selected = bits_new((uint32_t)run->ledgers.count + 1, false);
    FOR_BITS (span, &query->selection->spans) bits_add(&selected, span_ledger(run, span));
    for (uint32_t model = 0; model < run->ledgers.count; model++)
        if (bits_has(&selected, model) || !selection_uses(query->selection, "model")) vec_push(models, model);
    uint32_t lead = bits_next(&selected, 0, selected.length);
    bits_free(&selected);
    return lead;
}

static bool choose_keys(const Query *query, KeyList *keys, Averages *averages, Error *error) {
    KeyList asked = {0};
    const Run *run = query->run;
    if (!key_list_add(&asked, query, group_keys(query->group), error)) return false;
    const Key *name = run_find_key(run, "name"), *bound = run_find_key(run, "bound"),
              *shapes = run_find_key(run, "shapes");
    averages->by_bound = key_list_has(&asked, bound);
    if (!group_replaces(query->group) || key_list_has(&asked, name) || !asked.count) keys->at[keys->count++] = name;
    if (averages->by_bound) keys->at[keys->count++] = bound;
    if (key_list_has(&asked, shapes)) keys->at[keys->count++] = shapes;
    for (size_t k = 0; k < asked.count && keys->count < MAX_GROUP_KEYS; k++)
        if (!key_list_has(keys, asked.at[k]) && asked.at[k] != run->ledger) keys->at[keys->count++] = asked.at[k];
    if (!keys->count) keys->at[keys->count++] = name;
    return true;
}

typedef struct {
    const double *seconds, *parts[PARTS];
} Costs;

static void add_estimate(const Selection *selection, const Costs *costs, uint32_t span, bool clip, Estimate *estimate) {
    const Run *run = selection->run;
    Ticks inside = clip ? selected_duration(selection, span) : run->duration[span];
    double share = inside == run->duration[span] ? 1 : (double)inside / (double)run->duration[span];
    const char *source = run_text(run, span_slot(run, span, SLOT_SOURCE));
    estimate->seconds += costs->seconds[span] * share;
    for (int part = 0; part < PARTS; part++) estimate->parts[part] += costs->parts[part][span] * share;
    estimate->approximate |= run->flags[span] & SPAN_APPROXIMATE;
    estimate->fallbacks += same_text(source, "analytic");
    estimate->measured += source && !same_text(source, "analytic");
}

static int by_first_total(const void *context, uint32_t a, uint32_t b) {
    return COMPARE(estimate_of(context, b, 0)->seconds, estimate_of(context, a, 0)->seconds);
}

static void sort_rows(Averages *averages) {
    size_t rows = averages->rows.count, models = averages->models.count;
    uint32_t *order = identity_order(rows);
    sort_indexes(order, rows, by_first_total, averages);
    AverageRow *old_rows = xmemdup(averages->rows.at, rows, sizeof *old_rows);
    Estimate *old = xmemdup(averages->estimates.at, rows * models, sizeof *old);
    for (size_t row = 0; row < rows; row++) {
        averages->rows.at[row] = old_rows[order[row]];
        memcpy(averages->estimates.at + row * models, old + order[row] * models, models * sizeof *old);
    }
    free(old);
    free(old_rows);
    free(order);
}

/* The span of each call in each model, or NONE. */
static uint32_t *spans_by_call(const Run *run, uint32_t *calls) {
    const uint32_t *call = run_column_values(run, CALL_COLUMN);
    IndexList spans = {0};
    size_t models = MAX(run->ledgers.count, 1);
    for (uint32_t span = 0; span < run->span_count; span++) {
        vec_extend(&spans, ((size_t)call[span] + 1) * models, 0xFF);
        spans.at[call[span] * models + span_ledger(run, span)] = span;
    }
    *calls = (uint32_t)(spans.count / models);
    return spans.at;
}

/* Doubles are added in file order, so that the sums are upstream's to the last bit. */
bool averages_compute(const Query *query, StrId stream, Averages *averages, Error *error) {
    Run *run = query->run;
    *averages = (Averages){0};
    if (!choose_keys(query, &averages->keys, averages, error)) return false;
    uint32_t lead = choose_models(query, &averages->models), calls = 0, *spans = spans_by_call(run, &calls);
    Costs costs = {.seconds = run_column_values(run, SECONDS_COLUMN)};
    for (int part = 0; part < PARTS; part++) costs.parts[part] = run_column_values(run, PART_NAMES[part]);
    Grouper grouper;
    grouper_init(&grouper, run, &averages->keys);
    Map rows = {0};
    size_t models = averages->models.count;
    for (uint32_t call = 0; call < calls && lead < run->ledgers.count; call++) {
        const uint32_t *rivals = spans + call * run->ledgers.count;
        uint32_t chosen = rivals[lead],
                 first = rivals[averages->models.at[0]] != NONE ? rivals[averages->models.at[0]] : chosen;
        if (chosen == NONE || !bits_has(&query->selection->spans, chosen) ||
            (stream && span_track(run, chosen)->slot[SLOT_STREAM] != stream))
            continue;
        uint32_t row = map_number(&rows, grouper_group(&grouper, first));
        if (row == averages->rows.count) vec_push(&averages->rows, (AverageRow){.span = first});
        vec_extend(&averages->estimates, averages->rows.count * models, 0);
        averages->rows.at[row].calls++;
        if (run->duration[first] > run->duration[averages->rows.at[row].span]) averages->rows.at[row].span = first;
        for (size_t m = 0; m < models; m++) {
            uint32_t span = rivals[averages->models.at[m]];
            if (span != NONE)
                add_estimate(query->selection, &costs, span, span == chosen, &averages->estimates.at[row * models + m]);
        }
    }
    map_free(&rows);
    grouper_free(&grouper);
    free(spans);
    sort_rows(averages);
    return true;
}

void averages_free(Averages *averages) {
    vec_free(&averages->models);
    vec_free(&averages->rows);
    vec_free(&averages->estimates);
}

double estimate_percent(const Estimate *estimate, Part part) {
    double all = 0;
    for (int i = 0; i < PARTS; i++) all += estimate->parts[i];
    return all > 0 ? estimate->parts[part] * 100 / all : 0;
}
