/* The perf table: a row for each op with its chips merged, or for each group of such ops. */
#include "report.h"
#include "tracetop/query/grouping.h"
#include "tracetop/query/sheet.h"
#include "ttops.h"

enum {
    ID,
    OP,
    CALLS,
    KERNEL,
    PCT_KERNEL,
    GAP,
    HOST,
    BOUND,
    PCT_FLOP,
    PCT_DRAM,
    CORES,
    SHAPE,
    CHIP,
    FLOP_RATE,
    DRAM_RATE,
    ADVICE,
    FIDELITY,
    PCT_TOTAL,
    PCT_FLOP_MIN,
    PCT_FLOP_MAX,
    PCT_FLOP_AVG,
    PCT_FLOP_STDDEV,
    COLUMN_COUNT
};

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [ID] = {.id = "id", .title = "Id", .type = TYPE_NUMERAL},
    [OP] = {.id = "op", .title = "Op", .type = TYPE_NAME},
    [CALLS] = {.id = "calls", .title = "Calls", .type = TYPE_COUNT},
    [KERNEL] = {.id = "kernel_ns", .title = "Kernel", .type = TYPE_TIME},
    [PCT_KERNEL] = {.id = "pct_kernel", .title = "Share", .type = TYPE_PERCENT, .prominence = SHOW_IF_ROOM},
    [GAP] = {.id = "gap_ns", .title = "Gap", .type = TYPE_TIME},
    [HOST] = {.id = "host_ns", .title = "Host", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [BOUND] = {.id = "bound", .title = "Bound", .type = TYPE_TEXT},
    [PCT_FLOP] = {.id = "pct_flop", .title = "FLOP", .type = TYPE_PERCENT},
    [PCT_DRAM] = {.id = "pct_dram", .title = "DRAM", .type = TYPE_PERCENT},
    [CORES] = {.id = "cores", .title = "Cores", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
    [SHAPE] = {.id = "shape", .title = "Shape", .type = TYPE_TEXT, .prominence = SHOW_IF_ROOM},
    [CHIP] = {.id = "chip", .title = "Chip", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
    [FLOP_RATE] = {.id = "flop_per_s", .title = "FLOP/s", .type = TYPE_NUMBER, .prominence = SHOW_IF_WIDE},
    [DRAM_RATE] = {.id = "dram_bytes_per_s", .title = "DRAM B/s", .type = TYPE_NUMBER, .prominence = SHOW_IF_WIDE},
    [ADVICE] = {.id = "advice", .title = "Advice", .type = TYPE_TEXT, .prominence = SHOW_IF_WIDE},
    [FIDELITY] = {.id = "fidelity", .title = "Fidelity", .type = TYPE_TEXT, .prominence = SHOW_ON_REQUEST},
    [PCT_TOTAL] = {.id = "pct_total", .title = "With gap", .type = TYPE_PERCENT, .prominence = SHOW_ON_REQUEST},
    [PCT_FLOP_MIN] = {.id = "pct_flop_min", .title = "FLOP min", .type = TYPE_PERCENT, .prominence = SHOW_ON_REQUEST},
    [PCT_FLOP_MAX] = {.id = "pct_flop_max", .title = "FLOP max", .type = TYPE_PERCENT, .prominence = SHOW_ON_REQUEST},
    [PCT_FLOP_AVG] = {.id = "pct_flop_avg", .title = "FLOP avg", .type = TYPE_PERCENT, .prominence = SHOW_ON_REQUEST},
    [PCT_FLOP_STDDEV] = {.id = "pct_flop_stddev",
                         .title = "FLOP dev",
                         .type = TYPE_PERCENT,
                         .prominence = SHOW_ON_REQUEST},
};

/* Those of a group's keys that are none of the columns above come after this one. */
enum { BEFORE_KEYS = OP };

static const int RATES[] = {FLOP_RATE, PCT_FLOP, DRAM_RATE, PCT_DRAM};
static const int LABELS[] = {OP, BOUND, CORES, SHAPE, CHIP, ADVICE, FIDELITY};

/* A mean weighted by time. */
typedef struct {
    double sum, time;
} Mean;

/* What a row of the table is made from. */
typedef struct {
    Cell cells[COLUMN_COUNT]; /* of its first op, less the labels on which its ops differ */
    Op slowest;
    OpSums sums;
    Mean rates[COUNT_OF(RATES)];
    bool has_gap;

    uint32_t rated; /* the ops with a share of the FLOP peak */
    double least, most, mean, squares;
} Line;

typedef struct {
    Run *run;
    const Selection *selection;
    Table *table;
    bool is_grouped;
    bool has_links;
    KeyList keys;       /* of a group */
    KeyList extra_keys; /* those that need columns of their own */
    OpSums all;
    Text text;
} Perf;

static Cell kept_text(Perf *perf) {
    return text_cell(perf->text.count ? strings_keep(&perf->table->strings, text_str(&perf->text)) : NULL);
}

static Cell share_cell(double part, double whole) { return whole > 0 ? number_cell(100 * part / whole) : NULL_CELL; }
static Cell ns_cell(double ns) { return time_cell(time_of_ns(ns)); }

static void describe_op(Perf *perf, const Op *op, Cell *cells) {
    const Run *run = perf->run;
    const Row *row = op->row;
    Rating rating = rate_op(run, op);

    for (int column = 0; column < COLUMN_COUNT; column++) cells[column] = NULL_CELL;
    cells[OP] = text_cell(row_text(run, row, FIELD_CODE));
    cells[BOUND] = text_cell(OP_BOUND_NAMES[rating.bound]);
    cells[CORES] = number_cell(row->cores);
    cells[SHAPE] = text_cell(run_text(run, row->work.shape));
    cells[FIDELITY] = text_cell(row_text(run, row, FIELD_FIDELITY));
    if (row->kind == ROW_DEVICE) cells[CHIP] = number_cell(row->chip);

    cells[FLOP_RATE] = number_cell(rating.flop_per_s);
    cells[PCT_FLOP] = number_cell(rating.pct_flop);
    cells[DRAM_RATE] = number_cell(rating.dram_bytes_per_s);
    cells[PCT_DRAM] = number_cell(rating.pct_dram);

    perf->text.count = 0;
    ttops_advise(run, row, rating, &perf->text);
    cells[ADVICE] = kept_text(perf);
}

static bool same_cell(Cell a, Cell b) {
    return same_text(a.text, b.text) && (a.number == b.number || (isnan(a.number) && isnan(b.number)));
}

/* Welford's method. */
static void add_flop_share(Line *line, double share) {
    double distance = share - line->mean;

    line->least = line->rated ? MIN(line->least, share) : share;
    line->most = MAX(line->most, share);
    line->rated++;
    line->mean += distance / line->rated;
    line->squares += distance * (share - line->mean);
}

static void add_to_line(Perf *perf, Line *line, const Op *op) {
    Cell cells[COLUMN_COUNT];
    describe_op(perf, op, cells);

    if (!line->slowest.row) memcpy(line->cells, cells, sizeof cells);
    if (!line->slowest.row || or_zero(op->time) > or_zero(line->slowest.time)) line->slowest = *op;
    for (size_t i = 0; i < COUNT_OF(LABELS); i++)
        if (!same_cell(line->cells[LABELS[i]], cells[LABELS[i]])) line->cells[LABELS[i]] = NULL_CELL;

    for (size_t i = 0; i < COUNT_OF(RATES); i++) {
        double rate = (double)cells[RATES[i]].number;
        if (isnan(rate)) continue;

        line->rates[i].sum += rate * op->time;
        line->rates[i].time += op->time;
    }

    if (!isnan(cells[PCT_FLOP].number)) add_flop_share(line, (double)cells[PCT_FLOP].number);
    if (!isnan(op->selected_gap)) line->has_gap = true;
    op_sums_add(&line->sums, op);
}

static void fill_times(const Perf *perf, Line *line) {
    const OpSums *sums = &line->sums;
    Cell *cells = line->cells;
    bool is_timed = !isnan(line->slowest.time);

    cells[CALLS] = number_cell(sums->device_ops + sums->host_ops);
    if (sums->host_ops && is_timed) cells[HOST] = ns_cell(sums->host);
    if (line->has_gap) cells[GAP] = ns_cell(sums->gap);
    if (!sums->device_ops || !is_timed) return;

    cells[KERNEL] = ns_cell(sums->kernel);
    cells[PCT_KERNEL] = share_cell(sums->kernel, perf->all.kernel);
    cells[PCT_TOTAL] = share_cell(sums->kernel + sums->gap, perf->all.kernel + perf->all.gap);
}

static void fill_rates(Line *line) {
    Cell *cells = line->cells;

    for (size_t i = 0; i < COUNT_OF(RATES); i++)
        if (line->rates[i].time > 0) cells[RATES[i]] = number_cell(line->rates[i].sum / line->rates[i].time);
    if (!line->rated) return;

    cells[PCT_FLOP_MIN] = number_cell(line->least);
    cells[PCT_FLOP_MAX] = number_cell(line->most);
    cells[PCT_FLOP_AVG] = number_cell(line->mean);
    if (line->rated > 1) cells[PCT_FLOP_STDDEV] = number_cell(sqrt(line->squares / (line->rated - 1)));
}

/* A group leads to its ops, and an op to its place in time. */
static Link link_of_line(Perf *perf, uint32_t span) {
    if (!perf->has_links) return NO_LINK;
    if (!perf->is_grouped) return (Link){.pane = PANE_TIMELINE, .span = span};

    Link link = link_to_calls(perf->table, &perf->keys, span);
    link.pane = PANE_DEVICE;
    link.view = "perf";
    return link;
}

static void add_line(Perf *perf, Line *line) {
    const Row *row = line->slowest.row;
    Label id = label_format("%u", row->id);
    Cell cells[COLUMN_COUNT + MAX_GROUP_KEYS];
    size_t extras = perf->extra_keys.count;

    line->cells[ID] = text_cell(id.text);
    fill_times(perf, line);
    fill_rates(line);

    for (size_t column = 0; column < COLUMN_COUNT; column++)
        cells[column <= BEFORE_KEYS ? column : column + extras] = line->cells[column];
    for (size_t i = 0; i < extras; i++)
        cells[BEFORE_KEYS + 1 + i] =
            text_cell(run_text(perf->run, key_text(perf->run, perf->extra_keys.at[i], row->span)));

    sheet_add_row(perf->table, cells, link_of_line(perf, row->span));
}

static void add_each_op(Perf *perf) {
    const OpsReport *report = perf->run->detail;

    for (size_t i = 0; i < report->ops.count; i++) {
        Op op = merged_op(perf->run, perf->selection, report->ops.at[i]);
        if (!op.row) continue;

        Line line = {0};
        add_to_line(perf, &line, &op);
        add_line(perf, &line);
    }
}

static void add_each_group(Perf *perf) {
    const OpsReport *report = perf->run->detail;
    VEC(Line) lines = {0};
    Map line_of = {0};
    Grouper grouper;
    grouper_init(&grouper, perf->run, &perf->keys);

    for (size_t i = 0; i < report->ops.count; i++) {
        Op op = merged_op(perf->run, perf->selection, report->ops.at[i]);
        if (!op.row) continue;

        size_t line = map_number(&line_of, grouper_group(&grouper, op.row->span));
        vec_extend(&lines, line + 1, 0);
        add_to_line(perf, &lines.at[line], &op);
    }
    for (size_t i = 0; i < lines.count; i++) add_line(perf, &lines.at[i]);

    grouper_free(&grouper);
    map_free(&line_of);
    vec_free(&lines);
}

/* COLUMN_COUNT if it needs a column of its own. */
static int column_of_key(const Key *key) {
    if (same_text(key->name, "name")) return OP;

    int column = 0;
    while (column < COLUMN_COUNT && !same_text(COLUMNS[column].id, key->name)) column++;
    return column;
}

static bool choose_keys(Perf *perf, const Query *query, Error *error) {
    KeyList *keys = &perf->keys;
    if (!group_replaces(query->group) && !key_list_add(keys, query, "op", error)) return false;
    if (!key_list_add(keys, query, group_keys(query->group), error)) return false;

    for (size_t i = 0; i < keys->count; i++)
        if (column_of_key(keys->at[i]) == COLUMN_COUNT) key_list_append(&perf->extra_keys, keys->at[i]);
    return true;
}

static void choose_prominence(const Perf *perf, TableColumn *columns) {
    const OpsReport *report = perf->run->detail;

    if (!perf->all.host_ops) columns[HOST].prominence = SHOW_ON_REQUEST;
    if (report->chips < 2 || perf->is_grouped) columns[CHIP].prominence = SHOW_ON_REQUEST;
    if (!perf->is_grouped) {
        columns[CALLS].prominence = SHOW_ON_REQUEST;
        columns[PCT_KERNEL].prominence = SHOW_IF_WIDE;
        return;
    }

    columns[ID].prominence = SHOW_ON_REQUEST;
    columns[OP].prominence = SHOW_ON_REQUEST;
    columns[BOUND].prominence = SHOW_IF_ROOM;
    columns[SHAPE].prominence = SHOW_IF_WIDE;
    for (size_t i = 0; i < perf->keys.count; i++) {
        int column = column_of_key(perf->keys.at[i]);
        if (column != COLUMN_COUNT) columns[column].prominence = SHOW_ALWAYS;
    }
}

static void add_columns(const Perf *perf) {
    TableColumn columns[COLUMN_COUNT];
    memcpy(columns, COLUMNS, sizeof columns);
    choose_prominence(perf, columns);

    table_add_columns(perf->table, columns, BEFORE_KEYS + 1);
    for (size_t i = 0; i < perf->extra_keys.count; i++) {
        const Key *key = perf->extra_keys.at[i];
        table_add_column(perf->table,
                         (TableColumn){.id = key->name, .type = key->is_numeric ? TYPE_NUMERAL : TYPE_TEXT});
    }
    table_add_columns(perf->table, columns + BEFORE_KEYS + 1, COLUMN_COUNT - BEFORE_KEYS - 1);
}

/* A step is chosen by its number, which says nothing of what it is. */
static void note_signpost(const Perf *perf) {
    const Key *key = run_find_key(perf->run, "signpost");
    StrId signpost = NO_STR;
    if (!selection_uses(perf->selection, "step")) return;

    FOR_BITS (span, &perf->selection->spans) {
        StrId own = key_value(perf->run, key, span);
        if (!own || (signpost && own != signpost)) return;
        signpost = own;
    }
    if (signpost) table_note(perf->table, "After the signpost %s.", run_text(perf->run, signpost));
}

static Cell gap_total(const OpsReport *report, Cell total) { return report->has_gaps ? total : NULL_CELL; }

static void add_totals_and_notes(Perf *perf) {
    const OpsReport *report = perf->run->detail;
    Table *table = perf->table;

    table_add_total(table, "ops", TYPE_COUNT, number_cell(perf->all.device_ops), true);
    table_add_total(table, "kernel_ns", TYPE_TIME, ns_cell(perf->all.kernel), true);
    table_add_total(table, "gap_ns", TYPE_TIME, gap_total(report, ns_cell(perf->all.gap)), true);
    table_add_total(table, "high_gaps", TYPE_COUNT, gap_total(report, number_cell(perf->all.high_gaps)), true);
    table_add_total(table, "gap_excess_ns", TYPE_TIME, gap_total(report, ns_cell(perf->all.gap_excess)), true);
    table_add_total(table, "host_ops", TYPE_COUNT, number_cell(perf->all.host_ops), true);
    table_add_total(table, "host_ns", TYPE_TIME, ns_cell(perf->all.host), true);

    note_signpost(perf);
    perf->text.count = 0;
    describe_peaks(perf->run, &perf->text);
    if (perf->text.count) table_note(table, "%s", text_str(&perf->text));
    if (report->chips > 1) table_note(table, "An op takes its slowest chip's time, and a collective the mean.");
}

/* `asking` is the query that gets the table: `query`, or one about another run. */
static Table *build(const Query *query, const Query *asking, Error *error) {
    Perf perf = {.run = query->run,
                 .selection = query->selection,
                 .is_grouped = query->group && *query->group,
                 .has_links = asking == query,
                 .all = sum_ops(query->selection)};
    if (perf.is_grouped && !choose_keys(&perf, query, error)) return NULL;

    perf.table = sheet_new(asking, COLUMNS, 0);
    add_columns(&perf);
    if (perf.is_grouped) add_each_group(&perf);
    else add_each_op(&perf);

    bool leads_with_op = perf.keys.count && column_of_key(perf.keys.at[0]) == OP;
    if (leads_with_op) table_sort(perf.table, table_column(perf.table, COLUMNS[KERNEL].id), false);

    add_totals_and_notes(&perf);
    perf.table->look.bar = COLUMNS[KERNEL].id;
    vec_free(&perf.text);
    return perf.table;
}

Table *ttops_perf_table(const Query *query, Error *error) { return build(query, query, error); }

Table *ttops_perf(Run *report, const Query *query, Error *error) {
    Selection whole;
    Query own = query_whole(&(Query){.run = report, .group = query->group}, &whole);

    Table *table = build(&own, query, error);
    selection_free(&whole);
    return table;
}
