/* Which launches a table is about. */
#include "tables.h"

bool is_launch_key(const char *name) {
    static const char *const keys[] = {"launch", "label", "op", "trace", "replay", "chip"};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i], name) == 0) return true;
    return false;
}

bool chooses_whole_launches(const Selection *selection) {
    for (size_t i = 0; i < selection->keys_used.count; i++)
        if (!is_launch_key(run_text(selection->run, selection->keys_used.at[i]))) return false;
    return true;
}

Bits selected_launches(const Selection *selection) {
    const DeviceLog *log = selection->run->detail;
    uint32_t count = (uint32_t)log->launches.count;
    if (selection_is_whole(selection)) return bits_new(count, true);

    const uint32_t *launch_of = run_column_values(selection->run, LAUNCH_COLUMN);
    Bits launches = bits_new(count, false);
    FOR_BITS (span, &selection->spans)
        if (launch_of[span] != NONE) bits_add(&launches, launch_of[span]);
    return launches;
}

static bool names_launches(const Selection *selection) {
    static const char *const keys[] = {"launch", "label", "op", "trace", "replay"};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (selection_uses(selection, keys[i])) return true;
    return false;
}

static uint32_t highest_launch_number(const DeviceLog *log) {
    uint32_t highest = 0;

    for (size_t i = 0; i < log->launches.count; i++) highest = MAX(highest, log->launches.at[i].number);
    return highest;
}

/* Keeps one launch of each chip: that of `turn`, or for 0 its last. */
static void keep_turn(const DeviceLog *log, uint32_t turn, Bits *launches) {
    for (uint32_t i = 0; i < log->launches.count; i++) {
        const Launch *launch = &log->launches.at[i];
        bool wanted = turn ? launch->number == turn : launch->is_last;

        if (!wanted) bits_remove(launches, i);
    }
}

bool pool_spans(const Query *query, Pool *pool, Error *error) {
    const Run *run = query->run;
    const DeviceLog *log = run->detail;
    uint32_t turn = query->parameters.turn;
    uint32_t turns = highest_launch_number(log);
    bool by_turn = !names_launches(query->selection);
    if (by_turn && turn > turns)
        return fail(error, "%s: there is no launch %u; the log has %u", run->name, turn, turns);

    *pool = (Pool){.launches = selected_launches(query->selection), .launch_of = run_column_values(run, LAUNCH_COLUMN)};
    if (by_turn) keep_turn(log, turn, &pool->launches);

    FOR_BITS (span, &query->selection->spans)
        if (pool_has_launch_of(pool, span)) vec_push(&pool->spans, span);
    return true;
}

void pool_free(Pool *pool) {
    vec_free(&pool->spans);
    bits_free(&pool->launches);
}

static bool all_have_number(const DeviceLog *log, const Bits *launches, uint32_t number) {
    FOR_BITS (i, launches)
        if (log->launches.at[i].number != number) return false;
    return true;
}

static uint32_t launches_on_chip(const Launch *launch) {
    while (!launch->is_last) launch++;
    return launch->number;
}

/* `launch` stands for the launches with its number on all the `chips`. */
static void describe_launch(const Run *run, const Launch *launch, uint32_t chips, Text *note) {
    text_printf(note, "launch %u/%u", launch->number, launches_on_chip(launch));
    if (chips == 1 && has_several_chips(run->detail)) text_printf(note, "  chip %u", launch->key.chip);
    if (launch->op) text_join(note, "  ", run_text(run, launch->op));
    if (launch->label) text_join(note, "  ", run_text(run, launch->label));

    if (chips > 1) {
        text_printf(note, "  on %u chips", chips);
        return;
    }

    if (launch_has_kernel(launch))
        text_printf(note, "  kernel %s", run_label(run, envelope_length(launch->kernel)).text);
    text_printf(note, "  %u core%s", launch->cores, plural(launch->cores));
}

void pool_describe(const Pool *pool, Table *table) {
    const DeviceLog *log = table->run->detail;
    uint32_t count = bits_count(&pool->launches);

    table_add_total(table, "launches", TYPE_COUNT, number_cell(count), true);
    if (!count) return;

    const Launch *first = &log->launches.at[bits_next(&pool->launches, 0, pool->launches.length)];
    Text note = {0};
    if (all_have_number(log, &pool->launches, first->number)) describe_launch(table->run, first, count, &note);
    else text_printf(&note, "%u launches pooled, each from its own time zero", count);

    vec_push(&table->notes, text_take(&note));
    table->look.notes_matter = true;
}
