/* The common tables without the frames, steps and wrappers that only contain the calls which do something. */
#include "tracetop/query/ops.h"
#include "tracetop/query/spans.h"
#include "work.h"

Table *operators_table(const Query *query, Error *error) {
    const Run *run = query->run;
    Selection operators = *query->selection;
    operators.spans = bits_new(run->span_count, false);
    operators.sites = (Bits){0};
    operators.filtered = true;

    FOR_BITS_IN (span, &query->selection->spans, 0, run->launches.first_work)
        if (span_role(run, span) == ROLE_OPERATOR) bits_add(&operators.spans, span);

    Query narrowed = *query;
    narrowed.selection = &operators;
    narrowed.cache = NULL;
    Table *table = ops_table(&narrowed, error);
    bits_free(&operators.spans);
    if (!table) return NULL;

    table->selection = query->selection;
    if (query->on_screen && table->item_count && run_has_work(run))
        table_note(table, "Device includes the operators that one calls; Self dev is what the view Operators shows.");

    table->look.bar = "self_ns";
    table->look.bar_part = NULL;
    table->look.empty = "No operator is in view; the view All lists every call.";
    table_sort(table, table_column(table, "self_ns"), false);
    return table;
}

/* The operators that spend most of their time in others. The caller frees them. */
static Bits find_wrappers(const Run *run) {
    Bits wrappers = bits_new(run->span_count, false);
    Ticks *inside = xcalloc(run->launches.first_work, sizeof *inside);

    for (uint32_t left = run->launches.first_work; left > 0; left--) {
        uint32_t span = left - 1, caller = span_caller(run, span);
        bool is_operator = span_role(run, span) == ROLE_OPERATOR;
        if (is_operator && inside[span] > run->duration[span] / 2) bits_add(&wrappers, span);
        if (caller == NONE) continue;

        Ticks added = is_operator ? run->duration[span] : inside[span];
        inside[caller] += MIN(added, run->duration[caller] - inside[caller]);
    }
    free(inside);
    return wrappers;
}

/* An operator's site holds its shapes, and a kernel goes by its operator's. Without those, as in a graph, what ran just
 * before tells the uses of one kernel apart. */
static uint64_t kind_of_call(const Run *run, uint32_t span) {
    if (!span_is_work(run, span)) return pair_key(run->site[span], NONE);
    if (work_launch(run, span) == NONE) return NO_KIND;

    uint32_t owner = work_operator(run, span);
    bool has_shapes = owner != NONE && span_slot(run, owner, SLOT_SHAPES);
    return pair_key(run->site[span], run->site[has_shapes ? owner : span - 1]);
}

static void note_unknown_shapes(Table *table) {
    const Key *shapes = run_find_key(table->run, "shapes");

    if (!shapes || !key_distinct(table->run, shapes)->count)
        table_note(table, "No shapes were recorded, so a call may be slow only because its inputs are larger.");
}

Table *calls_table(const Query *query, Error *error) {
    const Run *run = query->run;
    Bits wrappers = find_wrappers(run), calls = bits_new(run->span_count, false);

    FOR_BITS (span, &query->selection->spans) {
        bool is_plain_operator = span_role(run, span) == ROLE_OPERATOR && !bits_has(&wrappers, span);
        if (is_plain_operator || span_is_work(run, span)) bits_add(&calls, span);
    }
    bits_free(&wrappers);

    bool has_none = !bits_count(&calls);
    Table *table = slowest_of_their_kind(query, has_none ? &query->selection->spans : &calls, kind_of_call, error);
    bits_free(&calls);

    if (table) note_unknown_shapes(table);
    return table;
}
