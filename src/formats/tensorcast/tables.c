#include "tensorcast.h"
#include "tracetop/query/sheet.h"

enum { WORTH_SAYING_PERCENT = 10 };

static Cell seconds_cell(double seconds, bool approximate) {
    Cell cell = time_cell(time_of_ns(seconds * 1e9L));
    cell.approximate = approximate;
    return cell;
}

static const char *add_model_column(Table *table, const char *model, const char *suffix, const char *title,
                                    CellType type, Prominence prominence) {
    char *id = xformat("%s_%s", model, suffix);
    table_add_column(table, (TableColumn){.id = id, .title = title, .type = type, .prominence = prominence});
    free(id);
    return vec_last(&table->columns).id;
}

static bool has_sources(const Averages *averages, size_t m) {
    for (size_t row = 0; row < averages->rows.count; row++)
        if (estimate_of(averages, row, m)->measured + estimate_of(averages, row, m)->fallbacks) return true;
    return false;
}

static void add_model_columns(Table *table, const Averages *averages, size_t m) {
    const char *model = run_text(table->run, table->run->ledgers.at[averages->models.at[m]]);
    bool alone = averages->models.count == 1;
    const char *total = add_model_column(table, model, "total_ns", alone ? "Total" : model, TYPE_TIME, SHOW_ALWAYS);
    add_model_column(table, model, "avg_ns", "Avg", TYPE_TIME, SHOW_IF_ROOM);
    add_model_column(table, model, "measured", "Measured", TYPE_COUNT,
                     has_sources(averages, m) ? SHOW_IF_ROOM : SHOW_ON_REQUEST);
    for (int part = 0; part < PARTS; part++) {
        const char *id = add_model_column(table, model, label_format("%s_pct", PART_NAMES[part]).text, PART_NAMES[part],
                                          TYPE_PERCENT,
                                          !averages->by_bound ? SHOW_ON_REQUEST
                                          : m                 ? SHOW_IF_WIDE
                                                              : SHOW_IF_ROOM);
        if (m == 0 && averages->by_bound) table->look.stack[part] = id;
    }
    if (m == 0) table->look.bar = table->sorted_by = total;
    double sum = 0;
    for (size_t row = 0; row < averages->rows.count; row++) sum += estimate_of(averages, row, m)->seconds;
    table_add_total(table, total, TYPE_TIME, seconds_cell(sum, false), true);
}

static void add_average_row(Table *table, const Averages *averages, size_t row) {
    const AverageRow *average = &averages->rows.at[row];
    VEC(Cell) cells = {0};
    for (size_t k = 0; k < averages->keys.count; k++)
        vec_push(&cells, key_cell(table->run, averages->keys.at[k], average->span));
    vec_push(&cells, number_cell((long double)average->calls));
    for (size_t m = 0; m < averages->models.count; m++) {
        const Estimate *estimate = estimate_of(averages, row, m);
        vec_push(&cells, seconds_cell(estimate->seconds, estimate->approximate));
        vec_push(&cells, seconds_cell(estimate->seconds / (double)average->calls, estimate->approximate));
        vec_push(&cells,
                 estimate->measured + estimate->fallbacks ? number_cell((long double)estimate->measured) : NULL_CELL);
        for (int part = 0; part < PARTS; part++) vec_push(&cells, number_cell(estimate_percent(estimate, (Part)part)));
    }
    sheet_add_row(table, cells.at, link_to_calls(table, &averages->keys, average->span));
    vec_free(&cells);
}

Table *averages_table(const Query *query, Error *error) {
    Averages averages;
    if (!averages_compute(query, NO_STR, &averages, error)) return NULL;
    Table *table = sheet_new(query, NULL, 0);
    for (size_t k = 0; k < averages.keys.count; k++) table_add_key_column(table, averages.keys.at[k], 0, SHOW_ALWAYS);
    table_add_column(table, (TableColumn){.id = "calls", .title = "Calls", .type = TYPE_COUNT});
    bool sourced = false;
    for (size_t m = 0; m < averages.models.count; m++) {
        add_model_columns(table, &averages, m);
        sourced |= has_sources(&averages, m);
    }
    for (size_t row = 0; row < averages.rows.count; row++) add_average_row(table, &averages, row);
    if (sourced) table_note(table, "~ is approximate. Calls not Measured fell back to the analytic model.");
    table->look.empty = "No events recorded.";
    averages_free(&averages);
    return table;
}

typedef struct {
    double seconds, parts[PARTS], transfers;
    double of_ops[PARTS], at_bound[PARTS]; /* of the ops that each part bounds: all their time, and that part alone */
    bool approximate;
} Breakdown;

static bool is_transfer(const Run *run, uint32_t span) {
    StrId recorded = span_slot(run, span, SITE_RECORDED_NAME);
    return recorded && starts_with(run_text(run, recorded), "pp_comm_");
}

static double unbounded_seconds(const Breakdown *sum) {
    double rest = sum->seconds;
    for (int part = 0; part < PARTS; part++) rest -= sum->parts[part];
    return fmax(rest, 0);
}

/* A compute-bound op adds both of its compute parts; any other only the part that bounds it. A transfer between
 * pipeline stages is counted apart, as it is upstream. */
static Breakdown *sum_bounds(const Selection *selection) {
    const Run *run = selection->run;
    Breakdown *sums = xcalloc(run->ledgers.count, sizeof *sums);
    const double *seconds = run_column_values(run, SECONDS_COLUMN), *parts[PARTS];
    StrId names[PARTS];
    for (int part = 0; part < PARTS; part++) {
        parts[part] = run_column_values(run, PART_NAMES[part]);
        names[part] = strings_find(&run->strings, slice_of(BOUND_NAMES[part]));
    }
    FOR_BITS (span, &selection->spans) {
        Breakdown *sum = &sums[span_ledger(run, span)];
        StrId bound = span_slot(run, span, SLOT_BOUND);
        double share =
            run->duration[span] ? (double)selected_duration(selection, span) / (double)run->duration[span] : 1;
        sum->seconds += seconds[span] * share;
        sum->approximate |= run->flags[span] & SPAN_APPROXIMATE;
        if (is_transfer(run, span)) {
            sum->transfers += seconds[span] * share;
            continue;
        }
        for (int part = 0; part < PARTS; part++) {
            if (bound == names[part]) {
                sum->of_ops[part] += seconds[span] * share;
                sum->at_bound[part] += fmin(parts[part][span], seconds[span]) * share;
            }
            if (bound == names[part] || (part >= PART_MMA && bound == names[PART_MMA + PART_GP - part]))
                sum->parts[part] += parts[part][span] * share;
        }
    }
    return sums;
}

Table *bounds_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "model", .title = "Model", .type = TYPE_TEXT},
        {.id = "wall_ns", .title = "Execution", .type = TYPE_TIME},
        {.id = "memory_ns", .title = "Memory", .type = TYPE_TIME},
        {.id = "comm_ns", .title = "Comm", .type = TYPE_TIME},
        {.id = "mma_ns", .title = "MMA", .type = TYPE_TIME},
        {.id = "gp_ns", .title = "GP", .type = TYPE_TIME},
        {.id = "other_ns", .title = "Other", .type = TYPE_TIME},
        {.id = "total_ns", .title = "All ops", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "transfer_ns", .title = "Transfers", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    };
    (void)error;
    const Run *run = query->run;
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    Breakdown *sums = sum_bounds(query->selection);
    for (uint32_t model = 0; model < run->ledgers.count; model++) {
        const Breakdown *sum = &sums[model];
        if (sum->seconds == 0 && selection_uses(query->selection, "model")) continue;
        Cell cells[COUNT_OF(columns)] = {text_cell(run_text(run, run->ledgers.at[model])),
                                         duration_cell(run, ledger_wall(query->selection, model))};
        cells[1].approximate = sum->approximate;
        for (int part = 0; part < PARTS; part++) cells[2 + part] = seconds_cell(sum->parts[part], false);
        cells[2 + PARTS] = seconds_cell(unbounded_seconds(sum), sum->approximate);
        cells[3 + PARTS] = seconds_cell(sum->seconds, sum->approximate);
        cells[4 + PARTS] = seconds_cell(sum->transfers, false);
        Text filter = {0};
        filter_write_term(&filter, "model", cells[0].text);
        sheet_add_row(table, cells,
                      (Link){.pane = PANE_OPS,
                             .view = "by bound",
                             .filter = run->ledgers.count > 1 ? text_str(&filter) : NULL,
                             .span = NONE});
        vec_free(&filter);
    }
    free(sums);
    for (size_t i = 0; i <= PARTS; i++) table->look.stack[i] = table->look.breakdown[i] = columns[2 + i].id;
    table_note(table, "Other is the rest of the ops' time: launch costs, measured times and stage transfers.");
    return table;
}

/* An op's time is that of its bound plus a fixed cost, so the ops of a bound take longer than the bound itself. */
static void say_bound_of_model(const Query *query, uint32_t model, const Breakdown *sum, Findings *findings) {
    static const char *const words[PARTS] = {"memory", "communication", "matrix compute (mma)", "general compute (gp)"};
    const Run *run = query->run;
    int chief = 0;
    for (int part = 1; part < PARTS; part++)
        if (sum->of_ops[part] > sum->of_ops[chief]) chief = part;

    Text text = {0};
    text_printf(&text, "%s: %s%s", findings_name(findings, run_text(run, run->ledgers.at[model])),
                sum->approximate ? "about " : "", query_duration(query, run->ledger_walls.at[model]).text);
    if (!(sum->parts[chief] > 0)) {
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, NULL), "%s, with no bound recorded.",
                     text_str(&text));
        vec_free(&text);
        return;
    }

    text_printf(&text, "; ops bound by %s take %.0f%% of the ops' time", words[chief],
                percent_of(sum->of_ops[chief], sum->seconds));
    double beyond = percent_of(sum->of_ops[chief] - sum->at_bound[chief], sum->seconds), unbounded = 100;
    if (beyond >= WORTH_SAYING_PERCENT)
        text_printf(&text, ": %.0f%% at the bound, and %.0f%% in launch and other costs",
                    percent_of(sum->at_bound[chief], sum->seconds), beyond);

    for (int part = 0; part < PARTS; part++) unbounded -= percent_of(sum->of_ops[part], sum->seconds);
    if (unbounded >= WORTH_SAYING_PERCENT) text_printf(&text, ". Ops with no recorded bound take %.0f%%", unbounded);

    Label filter = label_format("bound=%s", BOUND_NAMES[chief]);
    findings_say(findings, LINE_FINDING,
                 (Link){.pane = PANE_OPS, .view = "by shapes", .filter = filter.text, .span = NONE}, "%s.",
                 text_str(&text));
    vec_free(&text);
}

static void say_dominant_bound(const Query *query, Findings *findings) {
    Breakdown *sums = sum_bounds(query->selection);
    for (uint32_t model = 0; model < query->run->ledgers.count; model++)
        say_bound_of_model(query, model, &sums[model], findings);
    free(sums);
}

static double disagreement(const Averages *averages, size_t row, size_t *rival) {
    double most = 0;
    for (size_t m = 1; m < averages->models.count; m++) {
        double apart = fabs(estimate_of(averages, row, m)->seconds - estimate_of(averages, row, 0)->seconds);
        if (apart > most) *rival = m;
        most = fmax(most, apart);
    }
    return most;
}

void tensorcast_findings(const Query *query, Findings *findings) {
    enum { NAMED = 3 };
    const Run *run = query->run;
    say_dominant_bound(query, findings);
    Averages averages;
    Error impossible;
    averages_compute(query, NO_STR, &averages, &impossible);
    double ceiling = INFINITY;
    for (int named = 0; named < NAMED; named++) {
        size_t worst = 0, rival = 0;
        double most = 0;
        for (size_t row = 0; row < averages.rows.count; row++) {
            double apart = disagreement(&averages, row, &rival);
            if (apart > most && apart < ceiling) worst = row;
            if (apart < ceiling) most = fmax(most, apart);
        }
        if (most == 0) break;
        ceiling = disagreement(&averages, worst, &rival);
        if (!named) findings_heading(findings, "Where the models disagree most");
        uint32_t span = averages.rows.at[worst].span;
        findings_say(findings, LINE_FINDING, (Link){.pane = PANE_OPS, .span = span}, "%s: %s %s, %s %s",
                     findings_name(findings, run_text(run, span_slot(run, span, SITE_NAME))),
                     run_text(run, run->ledgers.at[0]),
                     label_time(time_of_ns(estimate_of(&averages, worst, 0)->seconds * 1e9)).text,
                     run_text(run, run->ledgers.at[rival]),
                     label_time(time_of_ns(estimate_of(&averages, worst, rival)->seconds * 1e9)).text);
    }
    averages_free(&averages);
}
