/* A row for each problem: its standard sizes, then its figures, then any other context keys. */
#include "tensile.h"
#include "tracetop/query/sheet.h"

enum {
    FIGURE_LAST_DATA_INIT_MS,
    FIGURE_LAST_REFERENCE_MS,
    FIGURE_LAST_GPU_MS,
    FIGURE_GPU,
    FIGURE_TOTAL,
    FIGURE_REFERENCE,
    FIGURE_DATA_INIT,
    FIGURE_LAST_GPU,
    FIGURE_PROBLEM,
    FIGURE_SOLUTIONS,
    FIGURE_GEMMS,
    FIGURE_SIZE,
    FIGURE_COLUMNS
};

static const TableColumn FIGURES[FIGURE_COLUMNS] = {
    [FIGURE_LAST_DATA_INIT_MS] = {.id = "cpu_data_init_ms", .type = TYPE_EXACT, .prominence = SHOW_ON_REQUEST},
    [FIGURE_LAST_REFERENCE_MS] = {.id = "cpu_reference_gemm_ms", .type = TYPE_EXACT, .prominence = SHOW_ON_REQUEST},
    [FIGURE_LAST_GPU_MS] = {.id = "gpu_kernel_execution_ms", .type = TYPE_EXACT, .prominence = SHOW_ON_REQUEST},
    [FIGURE_GPU] = {.id = "gpu_sum_ns", .title = "GPU", .type = TYPE_TIME},
    [FIGURE_TOTAL] = {.id = "total_ns", .title = "Total", .type = TYPE_TIME},
    [FIGURE_REFERENCE] = {.id = "cpu_reference_ns", .title = "CPU ref", .type = TYPE_TIME},
    [FIGURE_DATA_INIT] = {.id = "data_init_ns", .title = "Data init", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [FIGURE_LAST_GPU] = {.id = "gpu_last_ns", .title = "GPU last", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [FIGURE_PROBLEM] = {.id = "problem", .title = "Problem", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [FIGURE_SOLUTIONS] = {.id = "solutions", .title = "Solutions", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [FIGURE_GEMMS] = {.id = "gemms", .title = "GEMMs", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [FIGURE_SIZE] = {.id = "size", .type = TYPE_TEXT, .prominence = SHOW_ON_REQUEST},
};

typedef struct {
    Wide parts[TIMED_PARTS];
    Wide known, unknown; /* of its topmost records */
    uint32_t first_span, solutions;
    bool selected;
} Sums;

static bool is_in_problem(const Log *log, const uint32_t *stretch, uint32_t span, uint32_t problem) {
    return span != NONE && stretch[span] != NONE && log->stretches.at[stretch[span]].problem == problem;
}

static void add_time(Sums *sum, const Kind *kind, Ticks duration, bool is_topmost) {
    if (kind->parts)
        for (int part = 0; part < TIMED_PARTS; part++)
            if (kind_plays(kind, (Part)part)) sum->parts[part] += duration;

    if (!is_topmost || kind->is_wrapper) return;

    if (kind_is_known(kind)) sum->known += duration;
    else sum->unknown += duration;
}

/* Of whole problems: a filter chooses rows and does not change them. The caller frees the array. */
static Sums *sum_problems(const Selection *selection) {
    const Run *run = selection->run;
    const Log *log = run->detail;
    const uint32_t *stretch = run_column_values(run, STRETCH_COLUMN);
    Sums *sums = xcalloc(log->problems.count, sizeof *sums);

    for (size_t i = 0; i < log->problems.count; i++)
        sums[i] = (Sums){.first_span = NONE, .selected = selection_is_whole(selection)};

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (stretch[span] == NONE) continue;

        Stretch where = log->stretches.at[stretch[span]];
        Sums *sum = &sums[where.problem];
        bool is_topmost = !is_in_problem(log, stretch, run->parent[span], where.problem);

        if (bits_has(&selection->spans, span)) sum->selected = true;
        sum->first_span = MIN(sum->first_span, span);
        sum->solutions = MAX(sum->solutions, where.solution);
        add_time(sum, span_kind(run, span), run->duration[span], is_topmost);
    }
    return sums;
}

static bool is_recorded(const Log *log, uint32_t key) {
    for (size_t i = 0; i < log->problems.count; i++)
        if (log->problems.at[i].values[key] != NO_STR) return true;
    return false;
}

static void add_context_column(Table *table, const Log *log, uint32_t key) {
    const char *name = context_key_name(log, key);
    Label spare_name = label_format("context_%.30s", name);
    TableColumn column = {.id = name, .type = TYPE_TEXT, .prominence = SHOW_ON_REQUEST};

    if (table_column(table, name)) column.id = spare_name.text;
    if (context_key_is_numeric(name)) column.type = TYPE_NUMERAL;
    if (is_recorded(log, key)) column.prominence = SHOW_ALWAYS;
    table_add_column(table, column);
}

static Table *start_table(const Query *query) {
    const Log *log = query->run->detail;
    Table *table = sheet_new(query, NULL, 0);

    for (uint32_t key = 0; key < STANDARD_SIZES; key++) add_context_column(table, log, key);
    table_add_columns(table, FIGURES, FIGURE_COLUMNS);
    for (uint32_t key = STANDARD_SIZES; key < log->context_keys.texts.count; key++) add_context_column(table, log, key);

    table->look.bar = FIGURES[FIGURE_REFERENCE].id;
    if (!log->problems.count)
        table->look.empty = "The log has no TIMING_CONTEXT lines: the client writes them only with validation on.";
    return table;
}

static size_t column_of_context_key(uint32_t key) { return key < STANDARD_SIZES ? key : key + FIGURE_COLUMNS; }

static void fill_figures(const Run *run, uint32_t number, const Sums *sum, Cell *figures) {
    const Log *log = run->detail;
    const Problem *problem = &log->problems.at[number];
    Wide total = sum->known ? sum->known : sum->unknown;

    figures[FIGURE_LAST_DATA_INIT_MS] = number_cell(problem->last_ms[PART_DATA_INIT]);
    figures[FIGURE_LAST_REFERENCE_MS] = number_cell(problem->last_ms[PART_REFERENCE]);
    figures[FIGURE_LAST_GPU_MS] = number_cell(problem->last_ms[PART_GPU]);
    figures[FIGURE_GPU] = duration_cell(run, sum->parts[PART_GPU]);
    figures[FIGURE_TOTAL] = duration_cell(run, total);
    figures[FIGURE_REFERENCE] = duration_cell(run, sum->parts[PART_REFERENCE]);
    figures[FIGURE_DATA_INIT] = duration_cell(run, sum->parts[PART_DATA_INIT]);
    figures[FIGURE_LAST_GPU] = time_cell(time_of_ns(problem->last_ms[PART_GPU] * NS_PER_MS));
    figures[FIGURE_PROBLEM] = number_cell(number + 1);
    figures[FIGURE_SOLUTIONS] = number_cell(sum->solutions);
    figures[FIGURE_GEMMS] = number_cell(problem->gemms);
    figures[FIGURE_SIZE] = text_cell(run_text(run, problem->size));
}

static void add_problem(Table *table, uint32_t number, const Sums *sum) {
    const Run *run = table->run;
    const Log *log = run->detail;
    const Problem *problem = &log->problems.at[number];
    Cell cells[CONTEXT_KEYS + FIGURE_COLUMNS];

    for (uint32_t key = 0; key < CONTEXT_KEYS; key++)
        cells[column_of_context_key(key)] = text_cell(run_text(run, problem->values[key]));
    fill_figures(run, number, sum, &cells[STANDARD_SIZES]);

    Label filter = label_format("problem=%u", number + 1);
    char *label = xformat("problem %u: %s", number + 1, run_text(run, problem->size));
    Link link = {.pane = PANE_TREE, .filter = filter.text, .label = label, .span = sum->first_span};

    sheet_add_row(table, cells, link);
    free(label);
}

Table *problems_table(const Query *query, Error *error) {
    const Log *log = query->run->detail;
    Table *table = start_table(query);
    Sums *sums = sum_problems(query->selection);
    (void)error;

    for (uint32_t number = 0; number < log->problems.count; number++)
        if (sums[number].selected) add_problem(table, number, &sums[number]);
    free(sums);

    if (query->on_screen && table->item_count)
        table_note(table, "GPU is summed over a problem's solutions; GPU last is its last record alone.");
    table_add_total(table, "rows", TYPE_COUNT, number_cell(table->item_count), true);
    return table;
}

Table *slowest_problems_table(const Query *query, Error *error) {
    Table *table = problems_table(query, error);
    const TableColumn *reference = table_column(table, FIGURES[FIGURE_REFERENCE].id);

    table_sort(table, reference, false);
    if (!table->item_count) return table;

    /* A harness may have no CPU reference. */
    Cell longest = table_cell(table, table->rows.at[0], reference);
    if (cell_size(longest) == 0) {
        table->look.bar = FIGURES[FIGURE_TOTAL].id;
        table_sort(table, table_column(table, table->look.bar), false);
    }
    return table;
}
