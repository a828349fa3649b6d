/* The averages as a table: the keys, the number of calls, and then a set of columns for each model. */
#include "tensorcast.h"
#include "tracetop/query/sheet.h"

enum { MODEL_TOTAL, MODEL_AVG, MODEL_MEASURED, MODEL_FIRST_PART, MODEL_COLUMNS = MODEL_FIRST_PART + PARTS };

static bool has_source(const Estimate *estimate) { return estimate->measured > 0 || estimate->fallbacks > 0; }

static bool model_has_sources(const Averages *averages, size_t model) {
    for (size_t row = 0; row < averages->rows.count; row++)
        if (has_source(estimate_of(averages, row, model))) return true;
    return false;
}

static bool any_model_has_sources(const Averages *averages) {
    for (size_t model = 0; model < averages->models.count; model++)
        if (model_has_sources(averages, model)) return true;
    return false;
}

/* Puts the model's name before the column's id, and returns the table's copy of that id. */
static const char *add_model_column(Table *table, const char *model_name, TableColumn column) {
    char *id = xformat("%s_%s", model_name, column.id);

    column.id = id;
    table_add_column(table, column);
    free(id);
    return vec_last(&table->columns).id;
}

static Prominence prominence_of_parts(const Averages *averages, size_t model) {
    if (!averages->by_bound) return SHOW_ON_REQUEST;
    return model == 0 ? SHOW_IF_ROOM : SHOW_IF_WIDE;
}

static void add_part_columns(Table *table, const Averages *averages, size_t model) {
    const char *name = averages_model_name(table->run, averages, model);
    Prominence prominence = prominence_of_parts(averages, model);

    for (int part = 0; part < PARTS; part++) {
        Label suffix = label_format("%s_pct", PART_NAMES[part]);
        TableColumn column = {
            .id = suffix.text, .title = PART_NAMES[part], .type = TYPE_PERCENT, .prominence = prominence};
        const char *id = add_model_column(table, name, column);

        if (model == 0 && averages->by_bound) table->look.stack[part] = id;
    }
}

static void add_model_columns(Table *table, const Averages *averages, size_t model) {
    const char *name = averages_model_name(table->run, averages, model);
    TableColumn total = {.id = "total_ns", .title = name, .type = TYPE_TIME};
    TableColumn average = {.id = "avg_ns", .title = "Avg", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM};
    TableColumn measured = {.id = "measured", .title = "Measured", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM};

    if (averages->models.count == 1) total.title = "Total";
    if (!model_has_sources(averages, model)) measured.prominence = SHOW_ON_REQUEST;

    const char *total_id = add_model_column(table, name, total);
    add_model_column(table, name, average);
    add_model_column(table, name, measured);
    add_part_columns(table, averages, model);

    table_add_total(table, total_id, TYPE_TIME, seconds_cell(averages_total_seconds(averages, model), false), true);
    if (model == 0) {
        table->look.bar = total_id;
        table->sorted_by = total_id;
    }
}

static void fill_model_cells(const Estimate *estimate, uint64_t calls, Cell *cells) {
    cells[MODEL_TOTAL] = seconds_cell(estimate->seconds, estimate->approximate);
    cells[MODEL_AVG] = seconds_cell(estimate->seconds / (double)calls, estimate->approximate);
    cells[MODEL_MEASURED] = has_source(estimate) ? number_cell((long double)estimate->measured) : NULL_CELL;

    for (int part = 0; part < PARTS; part++)
        cells[MODEL_FIRST_PART + part] = number_cell(estimate_percent(estimate, (Part)part));
}

/* It is of the first model, as the bar is. */
static void add_share_column(Table *table, const Averages *averages) {
    char *title =
        averages->models.count > 1 ? xformat("Of %s", averages_model_name(table->run, averages, 0)) : xstrdup("Share");

    table_add_column(
        table, (TableColumn){.id = "pct_total", .title = title, .type = TYPE_PERCENT, .prominence = SHOW_IF_ROOM});
    free(title);
}

static void add_average_row(Table *table, const Averages *averages, size_t row, double all_seconds) {
    const AverageRow *average = &averages->rows.at[row];
    const KeyList *keys = &averages->keys;
    size_t count = keys->count + 1 + averages->models.count * MODEL_COLUMNS + 1;
    assert(count == table->columns.count); /* no key was passed over: a run finds only one by each name */

    Cell *cells = xmalloc(count, sizeof *cells);
    Cell *calls = &cells[keys->count];
    Cell *models = calls + 1;

    for (size_t i = 0; i < keys->count; i++) cells[i] = key_cell(table->run, keys->at[i], average->span);
    *calls = number_cell((long double)average->calls);
    for (size_t model = 0; model < averages->models.count; model++)
        fill_model_cells(estimate_of(averages, row, model), average->calls, &models[model * MODEL_COLUMNS]);
    cells[count - 1] = number_cell(percent_of(estimate_of(averages, row, 0)->seconds, all_seconds));

    sheet_add_row(table, cells, link_to_calls(table, keys, average->span));
    free(cells);
}

Table *averages_table(const Query *query, Error *error) {
    Averages averages;
    if (!averages_compute(query, NO_STR, &averages, error)) return NULL;

    Table *table = sheet_new(query, NULL, 0);
    for (size_t i = 0; i < averages.keys.count; i++) table_add_key_column(table, averages.keys.at[i], 0, SHOW_ALWAYS);
    table_add_column(table, (TableColumn){.id = "calls", .title = "Calls", .type = TYPE_COUNT});
    for (size_t model = 0; model < averages.models.count; model++) add_model_columns(table, &averages, model);
    add_share_column(table, &averages);

    double all_seconds = averages.rows.count ? averages_total_seconds(&averages, 0) : 0;
    for (size_t row = 0; row < averages.rows.count; row++) add_average_row(table, &averages, row, all_seconds);

    if (any_model_has_sources(&averages))
        table_note(table, "~ is approximate. Calls not Measured fell back to the analytic model.");
    if (averages.by_bound)
        table_note(table,
                   "memory, comm, mma (matrix) and gp (general) are shares of the sum of a row's four estimates.");
    table->look.empty = "No events recorded.";

    averages_free(&averages);
    return table;
}
