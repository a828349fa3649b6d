#include "tensile.h"
#include "tracetop/query/sheet.h"

typedef struct {
    Wide parts[TIMED_PARTS], total, unknown;
    uint32_t first_span, solutions;
    bool selected;
} Sums;

/* Of whole problems: a filter chooses rows and does not change them. */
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
        const Kind *kind = &log->kinds.at[run->site[span]];
        Sums *sum = &sums[where.problem];
        uint32_t parent = run->parent[span];
        sum->selected |= bits_has(&selection->spans, span);
        sum->first_span = MIN(sum->first_span, span);
        sum->solutions = MAX(sum->solutions, where.solution);
        for (int part = 0; kind->parts && part < TIMED_PARTS; part++)
            sum->parts[part] += kind->parts >> part & 1 ? run->duration[span] : 0;
        bool topmost =
            parent == NONE || stretch[parent] == NONE || log->stretches.at[stretch[parent]].problem != where.problem;
        if (topmost && !kind->is_wrapper)
            *(kind->category == NONE ? &sum->unknown : &sum->total) += run->duration[span];
    }
    return sums;
}

static bool is_recorded(const Log *log, size_t key) {
    for (size_t i = 0; i < log->problems.count; i++)
        if (log->problems.at[i].values[key]) return true;
    return false;
}

static Table *start_table(const Query *query) {
    static const TableColumn figures[] = {
        {.id = "cpu_data_init_ms", .type = TYPE_EXACT, .prominence = SHOW_ON_REQUEST},
        {.id = "cpu_reference_gemm_ms", .type = TYPE_EXACT, .prominence = SHOW_ON_REQUEST},
        {.id = "gpu_kernel_execution_ms", .type = TYPE_EXACT, .prominence = SHOW_ON_REQUEST},
        {.id = "gpu_sum_ns", .title = "GPU", .type = TYPE_TIME},
        {.id = "total_ns", .title = "Total", .type = TYPE_TIME},
        {.id = "cpu_reference_ns", .title = "CPU ref", .type = TYPE_TIME},
        {.id = "data_init_ns", .title = "Data init", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "gpu_last_ns", .title = "GPU last", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "problem", .title = "Problem", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
        {.id = "solutions", .title = "Solutions", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
        {.id = "gemms", .title = "GEMMs", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
        {.id = "size", .type = TYPE_TEXT, .prominence = SHOW_ON_REQUEST},
    };
    const Log *log = query->run->detail;
    Table *table = sheet_new(query, NULL, 0);
    for (uint32_t key = 0; key < log->context_keys.texts.count; key++) {
        const char *name = strings_text(&log->context_keys, key + 1);
        table_add_column(
            table, (TableColumn){.id = table_column(table, name) ? label_format("context_%.30s", name).text : name,
                                 .type = starts_with(name, "type") ? TYPE_TEXT : TYPE_NUMERAL,
                                 .prominence = is_recorded(log, key) ? SHOW_ALWAYS : SHOW_ON_REQUEST});
        if (key + 1 == STANDARD_SIZES) table_add_columns(table, figures, COUNT_OF(figures));
    }
    table->look.bar = "cpu_reference_ns";
    table->look.empty = log->problems.count
                            ? NULL
                            : "The log has no TIMING_CONTEXT lines: the client writes them only with validation on.";
    return table;
}

static void add_problem(Table *table, uint32_t number, const Sums *sum) {
    const Run *run = table->run;
    const Log *log = run->detail;
    const Problem *problem = &log->problems.at[number];
    const Cell figures[] = {number_cell(problem->last_ms[PART_DATA_INIT]),
                            number_cell(problem->last_ms[PART_REFERENCE]),
                            number_cell(problem->last_ms[PART_GPU]),
                            duration_cell(run, sum->parts[PART_GPU]),
                            duration_cell(run, (sum->total ? sum->total : sum->unknown)),
                            duration_cell(run, sum->parts[PART_REFERENCE]),
                            duration_cell(run, sum->parts[PART_DATA_INIT]),
                            time_cell(time_of_ns(problem->last_ms[PART_GPU] * 1e6L)),
                            number_cell(number + 1),
                            number_cell(sum->solutions),
                            number_cell(problem->gemms),
                            text_cell(run_text(run, problem->size))};
    Cell cells[CONTEXT_KEYS + COUNT_OF(figures)];
    memcpy(cells + STANDARD_SIZES, figures, sizeof figures);
    for (size_t key = 0; key < CONTEXT_KEYS; key++)
        cells[key < STANDARD_SIZES ? key : key + COUNT_OF(figures)] = text_cell(run_text(run, problem->values[key]));
    Label filter = label_format("problem=%u", number + 1);
    char *label = xformat("problem %u: %s", number + 1, run_text(run, problem->size));
    sheet_add_row(table, cells,
                  (Link){.pane = PANE_TREE, .filter = filter.text, .label = label, .span = sum->first_span});
    free(label);
}

Table *problems_table(const Query *query, Error *error) {
    (void)error;
    const Log *log = query->run->detail;
    Table *table = start_table(query);
    Sums *sums = sum_problems(query->selection);
    for (uint32_t number = 0; number < log->problems.count; number++)
        if (sums[number].selected) add_problem(table, number, &sums[number]);
    free(sums);
    table_add_total(table, "rows", TYPE_COUNT, number_cell(table->item_count), true);
    return table;
}

Table *slowest_problems_table(const Query *query, Error *error) {
    Table *table = problems_table(query, error);
    table_sort(table, table_column(table, table->look.bar), false);
    if (table->item_count && cell_size(table_cell(table, table->rows.at[0], table_column(table, table->look.bar))) == 0)
        table_sort(table, table_column(table, table->look.bar = "total_ns"),
                   false); /* a harness with no CPU reference */
    return table;
}
