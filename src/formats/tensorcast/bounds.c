/* Each model's time, by what bounds its ops. */
#include "tensorcast.h"
#include "tracetop/query/sheet.h"

enum {
    BOUNDS_MODEL,
    BOUNDS_WALL,
    BOUNDS_MEMORY,
    BOUNDS_COMM,
    BOUNDS_MMA,
    BOUNDS_GP,
    BOUNDS_OTHER,
    BOUNDS_TOTAL,
    BOUNDS_TRANSFERS,
    BOUNDS_COLUMNS
};

static const TableColumn COLUMNS[BOUNDS_COLUMNS] = {
    [BOUNDS_MODEL] = {.id = "model", .title = "Model", .type = TYPE_TEXT},
    [BOUNDS_WALL] = {.id = "wall_ns", .title = "Execution", .type = TYPE_TIME},
    [BOUNDS_MEMORY] = {.id = "memory_ns", .title = "Memory", .type = TYPE_TIME},
    [BOUNDS_COMM] = {.id = "comm_ns", .title = "Comm", .type = TYPE_TIME},
    [BOUNDS_MMA] = {.id = "mma_ns", .title = "MMA", .type = TYPE_TIME},
    [BOUNDS_GP] = {.id = "gp_ns", .title = "GP", .type = TYPE_TIME},
    [BOUNDS_OTHER] = {.id = "other_ns", .title = "Other", .type = TYPE_TIME},
    [BOUNDS_TOTAL] = {.id = "total_ns", .title = "All ops", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [BOUNDS_TRANSFERS] = {.id = "transfer_ns", .title = "Transfers", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
};

/* For the Overview, which has no note to explain the columns' titles. */
static const char *const PART_TITLES[BOUNDS_COLUMNS] = {
    [BOUNDS_MEMORY] = "Memory",      [BOUNDS_COMM] = "Communication",           [BOUNDS_MMA] = "Matrix compute",
    [BOUNDS_GP] = "General compute", [BOUNDS_OTHER] = "Launch and other costs",
};

static bool is_transfer(const Run *run, uint32_t span) {
    StrId recorded = span_slot(run, span, SITE_RECORDED_NAME);
    return recorded != NO_STR && starts_with(run_text(run, recorded), "pp_comm_");
}

static Part bound_named(const StrId names[PARTS], StrId name) {
    for (int part = 0; part < PARTS; part++)
        if (names[part] == name) return (Part)part;
    return BOUND_UNKNOWN;
}

/* A compute-bound op adds both of its compute parts; any other only the part that bounds it. */
static void add_bounded_op(BoundSums *sum, const Costs *costs, uint32_t span, Part bound, double share) {
    double seconds = costs->seconds[span];

    sum->of_ops[bound] += seconds * share;
    sum->at_bound[bound] += fmin(costs->parts[bound][span], seconds) * share;

    if (part_is_compute(bound)) {
        sum->parts[PART_MMA] += costs->parts[PART_MMA][span] * share;
        sum->parts[PART_GP] += costs->parts[PART_GP][span] * share;
    } else {
        sum->parts[bound] += costs->parts[bound][span] * share;
    }
}

BoundSums *sum_bounds(const Selection *selection) {
    const Run *run = selection->run;
    BoundSums *sums = xcalloc(run->ledgers.count, sizeof *sums);
    Costs costs = costs_of_run(run);

    StrId names[PARTS];
    for (int part = 0; part < PARTS; part++) names[part] = strings_find(&run->strings, slice_of(BOUND_NAMES[part]));

    FOR_BITS (span, &selection->spans) {
        BoundSums *sum = &sums[span_ledger(run, span)];
        Part bound = bound_named(names, span_slot(run, span, SLOT_BOUND));
        double share = selected_share(selection, span);

        sum->seconds += costs.seconds[span] * share;
        if (run->flags[span] & SPAN_APPROXIMATE) sum->approximate = true;

        /* A transfer between pipeline stages is counted apart, as it is upstream. */
        if (is_transfer(run, span)) sum->transfers += costs.seconds[span] * share;
        else if (bound != BOUND_UNKNOWN) add_bounded_op(sum, &costs, span, bound, share);
    }
    return sums;
}

static double unbounded_seconds(const BoundSums *sum) {
    double rest = sum->seconds;

    for (int part = 0; part < PARTS; part++) rest -= sum->parts[part];
    return fmax(rest, 0);
}

static void add_model_row(Table *table, const Query *query, uint32_t model, const BoundSums *sum) {
    const Run *run = query->run;
    const char *name = run_text(run, run->ledgers.at[model]);
    Cell cells[BOUNDS_COLUMNS] = {
        [BOUNDS_MODEL] = text_cell(name),
        [BOUNDS_WALL] = duration_cell(run, ledger_wall(query->selection, model)),
        [BOUNDS_MEMORY] = seconds_cell(sum->parts[PART_MEMORY], false),
        [BOUNDS_COMM] = seconds_cell(sum->parts[PART_COMM], false),
        [BOUNDS_MMA] = seconds_cell(sum->parts[PART_MMA], false),
        [BOUNDS_GP] = seconds_cell(sum->parts[PART_GP], false),
        [BOUNDS_OTHER] = seconds_cell(unbounded_seconds(sum), sum->approximate),
        [BOUNDS_TOTAL] = seconds_cell(sum->seconds, sum->approximate),
        [BOUNDS_TRANSFERS] = seconds_cell(sum->transfers, false),
    };
    cells[BOUNDS_WALL].approximate = sum->approximate;

    Link link = {.pane = PANE_OPS, .view = "by bound", .span = NONE};
    Text filter = {0};
    if (run->ledgers.count > 1) {
        filter_write_term(&filter, "model", name);
        link.filter = text_str(&filter);
    }

    sheet_add_row(table, cells, link);
    vec_free(&filter);
}

Table *bounds_table(const Query *query, Error *error) {
    static const int stacked[] = {BOUNDS_MEMORY, BOUNDS_COMM, BOUNDS_MMA, BOUNDS_GP, BOUNDS_OTHER};
    Table *table = sheet_new(query, COLUMNS, BOUNDS_COLUMNS);
    BoundSums *sums = sum_bounds(query->selection);
    bool names_models = selection_uses(query->selection, "model");
    (void)error;

    for (uint32_t model = 0; model < query->run->ledgers.count; model++) {
        if (names_models && sums[model].seconds == 0) continue;
        add_model_row(table, query, model, &sums[model]);
    }
    free(sums);

    for (size_t i = 0; i < COUNT_OF(stacked); i++) {
        table->look.stack[i] = COLUMNS[stacked[i]].id;
        table->look.breakdown[i] = COLUMNS[stacked[i]].id;
    }
    table_note(table, "What ops spend on their own bound. MMA is matrix compute, GP general compute.");
    table_note(table, "Other is the rest: launch costs, measured times and stage transfers.");
    if (query->on_screen) table_note(table, "In By bound, memory to gp are shares of that row's own four estimates.");
    return table;
}

static void show_model(Table *table, uint32_t item, Findings *findings) {
    char *title = xformat("Bounds on %s: what all ops' time is spent on",
                          table_cell(table, item, &table->columns.at[BOUNDS_MODEL]).text);
    findings_show(findings, LINE_HEADING, NO_LINK, title)->place = PLACE_SECOND;
    free(title);

    long double all = table_cell(table, item, &table->columns.at[BOUNDS_TOTAL]).number;
    for (size_t i = 0; i < MAX_STACK && table->look.stack[i]; i++) {
        const TableColumn *column = table_column(table, table->look.stack[i]);
        Cell cell = table_cell(table, item, column);
        if (cell.number <= 0) continue;

        Label time = label_format("%s%.40s", cell.approximate ? "~" : "", label_time(cell_time(cell)).text);
        findings_bar(findings, PART_TITLES[column - table->columns.at], time, cell.number, all,
                     link_to(PANE_DEVICE, "bounds"));
        vec_last(&findings->lines).audience = FOR_SCREEN;
    }
}

void bounds_panels(const Query *query, Findings *findings) {
    Table *table = bounds_table(query, NULL);

    for (uint32_t item = 0; item < table->item_count; item++) show_model(table, item, findings);
    table_free(table);
}
