/* Hardware counters, as a table and in a zone's details. */
#include "tables.h"
#include "tracetop/query/details.h"
#include "tracetop/query/sheet.h"

enum { NAME, READINGS, VALUE, SHARE, LEAST, MOST, REFERENCE, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [NAME] = {.id = "name", .title = "Counter", .type = TYPE_NAME},
    [READINGS] = {.id = "n", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
    [VALUE] = {.id = "value", .title = "Value", .type = TYPE_COUNT},
    [SHARE] = {.id = "pct_ref", .title = "Of cycles", .type = TYPE_PERCENT},
    [LEAST] = {.id = "min", .title = "Min", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [MOST] = {.id = "max", .title = "Max", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [REFERENCE] = {.id = "ref_count", .title = "Cycles", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
};

/* One counter over cores and launches. */
typedef struct {
    const Counter *highest;
    uint64_t readings, least;
    long double value, reference;
} Readings;

static void add_reading(Readings *sum, const Counter *counter) {
    sum->readings++;
    sum->value += counter->value;
    sum->reference += counter->reference;
    sum->least = MIN(sum->least, counter->value);
    if (counter->value > sum->highest->value) sum->highest = counter;
}

static void add_counter_row(Table *table, const Readings *sum) {
    const Cell cells[COLUMN_COUNT] = {
        [NAME] = text_cell(run_text(table->run, sum->highest->name)),
        [READINGS] = number_cell(sum->readings),
        [VALUE] = number_cell(sum->value),
        [SHARE] = sum->reference > 0 ? number_cell(percent_of(sum->value, sum->reference)) : NULL_CELL,
        [LEAST] = number_cell(sum->least),
        [MOST] = number_cell(sum->highest->value),
        [REFERENCE] = number_cell(sum->reference),
    };

    sheet_add_row(table, cells, (Link){.pane = PANE_TIMELINE, .span = sum->highest->span});
}

/* Counters measure a whole core in a launch, whichever of its RISCs wrote them out. */
static uint64_t launch_and_core(const Run *run, const uint32_t *launch_of, uint32_t span) {
    return pair_key(launch_of[span], span_track(run, span)->slot[TRACK_PROCESS]);
}

static void add_counter_rows(Table *table, const Pool *pool) {
    const Run *run = table->run;
    const DeviceLog *log = run->detail;
    VEC(Readings) sums = {0};
    Map in_view = {0}, index = {0};

    for (size_t i = 0; i < pool->spans.count; i++)
        map_put(&in_view, launch_and_core(run, pool->launch_of, pool->spans.at[i]), 0);

    bool is_summed = false;
    for (size_t i = 0; i < log->counters.count; i++) {
        const Counter *counter = &log->counters.at[i];
        if (map_get(&in_view, launch_and_core(run, pool->launch_of, counter->span)) == NONE) continue;

        uint32_t number = map_number(&index, counter->name);
        if (number == sums.count) vec_push(&sums, (Readings){.highest = counter, .least = counter->value});
        else is_summed = true;
        add_reading(&sums.at[number], counter);
    }

    for (size_t i = 0; i < sums.count; i++) add_counter_row(table, &sums.at[i]);
    if (is_summed) table_note(table, "Values and cycles are summed over n readings, of all cores in view.");

    vec_free(&sums);
    map_free(&in_view);
    map_free(&index);
}

Table *counters_table(const Query *query, Error *error) {
    const DeviceLog *log = query->run->detail;
    Pool pool;
    if (!pool_spans(query, &pool, error)) return NULL;

    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    pool_describe(&pool, table);
    add_counter_rows(table, &pool);
    pool_free(&pool);

    table_sort(table, &table->columns.at[VALUE], false);
    table->look.bar = COLUMNS[VALUE].id;
    table->look.empty = log->counters.count ? "The launches and cores in view have no hardware counters; others do."
                                            : "The log has no hardware counters.";
    return table;
}

void counter_details(Run *run, uint32_t span, Details *details) {
    const DeviceLog *log = run->detail;
    if (!log->counters.count) return;

    const uint32_t *launch_of = run_column_values(run, LAUNCH_COLUMN);
    uint64_t own = launch_and_core(run, launch_of, span);
    size_t lines_before = details->lines.count;

    for (size_t i = 0; i < log->counters.count; i++) {
        const Counter *counter = &log->counters.at[i];
        if (launch_of[counter->span] != launch_of[span]) continue;
        if (launch_and_core(run, launch_of, counter->span) != own) continue;

        if (details->lines.count == lines_before) details_heading(details, "Counters of this core and launch");
        details_field(details, NULL, "%s  %s in %s cycles", run_text(run, counter->name),
                      label_count(counter->value).text, label_count(counter->reference).text);
    }
}

void say_counters(const Query *query, Findings *findings) {
    const DeviceLog *log = query->run->detail;
    if (!log->counters.count) return;

    Map names = {0};
    for (size_t i = 0; i < log->counters.count; i++) map_number(&names, log->counters.at[i].name);

    const uint32_t *launch_of = run_column_values(query->run, LAUNCH_COLUMN);
    Link link = link_to(PANE_DEVICE, "counters");
    link.turn = log->launches.at[launch_of[vec_last(&log->counters).span]].number;

    findings_say(findings, LINE_FINDING, link, "The log has %zu hardware counter%s.", names.count, plural(names.count));
    map_free(&names);
}
