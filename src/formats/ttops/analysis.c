/* The views of an ops report, and the figures by which two are compared. */
#include "report.h"
#include "tracetop/query/figures.h"
#include "tracetop/query/ops.h"

typedef struct {
    OpSums sums;
    size_t steps; /* that the ops belong to, whatever their chips */
} Judgement;

static Judgement judge_ops(const Query *query) {
    const OpsReport *report = query->run->detail;
    Judgement judgement = {0};
    Map calls = {0}, steps = {0};

    for (size_t i = 0; i < report->ops.count; i++) {
        Op op = merged_op(query->run, query->selection, report->ops.at[i]);
        if (!op.row) continue;

        uint64_t code = pair_key(op.row->origin, op.row->cell[FIELD_CODE]);
        uint32_t earlier = map_count(&calls, code);
        if (earlier < query->skip_first) continue;

        op_sums_add(&judgement.sums, &op);
        map_number(&steps, pair_key(op.row->origin, op.row->step));
    }

    judgement.steps = steps.count;
    map_free(&calls);
    map_free(&steps);
    return judgement;
}

static bool add_figures(const Query *query, Figures *figures) {
    const OpsReport *report = query->run->detail;
    Judgement judgement = judge_ops(query);
    if (!judgement.sums.device_ops) return false;

    double steps = query->selection->steps ? (double)judgement.steps : 1;
    Figure kernel = {
        .basis = "kernel", .place = "in kernels", .is_quoted = true, .ticks = judgement.sums.kernel / steps};
    Figure gap = {.basis = "gap", .place = "between ops", .use = FIGURE_SHOWN, .ticks = judgement.sums.gap / steps};

    vec_push(figures, kernel);
    if (report->has_gaps) vec_push(figures, gap);
    return true;
}

static bool merge_chips(const Query *query, Selection *merged) {
    const OpsReport *report = query->run->detail;
    if (report->chips < 2) return false;

    *merged = selection_emptied(query->selection);
    if (query->selection->steps) merged->steps = (uint32_t)MAX(judge_ops(query).steps, 1);

    for (size_t i = 0; i < report->ops.count; i++) {
        Op op = merged_op(query->run, query->selection, report->ops.at[i]);
        if (op.row) selection_take(merged, op.row->span, llround(or_zero(op.selected_time)));
    }
    return true;
}

static const char *loss(const Run *before, const Run *after) {
    const OpsReport *old_report = before ? before->detail : NULL;
    const OpsReport *new_report = after->detail;

    if (new_report->untimed > (old_report ? old_report->untimed : 0)) return "has ops without a kernel time";
    if (!old_report) return NULL;

    if (warning_count(&after->warnings, WARN_BAD_RECORD) > warning_count(&before->warnings, WARN_BAD_RECORD))
        return "has rows that cannot be read";
    return new_report->chips < old_report->chips ? "has fewer chips than A" : NULL;
}

static Table *longest_gaps_table(const Query *query, Error *error) {
    Table *table = ttops_perf_table(query, error);
    if (!table) return NULL;

    /* Beside a bar of gaps, a bare "Share" would be taken for theirs. */
    table->columns.at[table_column(table, "pct_kernel") - table->columns.at].title = "Kernel share";
    table->look.bar = "gap_ns";
    table_sort(table, table_column(table, "gap_ns"), false);
    return table;
}

static Table *steps_table(const Query *query, Error *error) {
    Table *table = ttops_perf_table(query, error);
    if (!table) return NULL;

    const TableColumn *step = table_column(table, "step");
    if (step && table->item_count == 1 && !table_cell(table, 0, step).text)
        table_note(table, "There are no steps: these ops follow no signpost and belong to no trace replay.");
    return table;
}

static const View VIEWS[] = {
    {.id = "perf",
     .title = "Perf",
     .pane = PANE_DEVICE,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = ttops_perf_table},
    {.id = "perf by op",
     .title = "By op",
     .pane = PANE_DEVICE,
     .takes = TAKES_GROUP,
     .variant_of = "perf",
     .group = "op",
     .build = ttops_perf_table},
    {.id = "perf by shape",
     .title = "By shape",
     .pane = PANE_DEVICE,
     .takes = TAKES_GROUP,
     .variant_of = "perf",
     .group = "inputs",
     .build = ttops_perf_table},
    {.id = "perf by step",
     .title = "Steps",
     .pane = PANE_DEVICE,
     .takes = TAKES_GROUP,
     .variant_of = "perf",
     .group = "=step,signpost",
     .build = steps_table},
    {.id = "perf gaps",
     .title = "Gaps",
     .pane = PANE_DEVICE,
     .takes = TAKES_GROUP,
     .variant_of = "perf",
     .build = longest_gaps_table},
    {.id = "chips", .title = "Chips", .pane = PANE_DEVICE, .is_report = true, .build = ttops_chips_table},
    {.id = "ops", .title = "Ops", .pane = PANE_OPS, .takes = TAKES_GROUP, .is_report = true, .build = ops_table},
    {.id = "ops by shape",
     .title = "By shape",
     .pane = PANE_OPS,
     .takes = TAKES_GROUP,
     .variant_of = "ops",
     .group = "inputs",
     .build = ops_table},
    {0},
};

const Analysis OPS_REPORT_ANALYSIS = {
    .title = "Tenstorrent ops report",
    .views = VIEWS,
    .compare_view = &(const CompareView){.title = "By shape", .group = "inputs"},
    .verdict = say_report_verdict,
    .findings = say_report_findings,
    .details = ttops_details,
    .merge_workers = merge_chips,
    .figures = add_figures,
    .loss = loss,
};
