/* An op's time over its chips, and sums of those. */
#include "report.h"

/* tt-perf-report's rule: a gap is high above the first, and a replayed trace leaves at most the second. */
enum { HIGH_GAP_NS = 6500, TRACED_GAP_NS = 6000 };

bool ttops_is_collective(const Run *run, const Row *row) {
    static const char *const names[] = {"AllGather", "ReduceScatter", "AllReduce"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (row_says(run, row, FIELD_CODE, names[i])) return true;
    return false;
}

static double time_in_range(const Selection *selection, const Row *row) {
    if (!selection || !selection->ranged) return row->time;
    return (double)selected_duration(selection, row->span);
}

static double gap_in_range(const Selection *selection, const Row *row) {
    if (!selection || !selection->ranged || isnan(row->gap)) return row->gap;

    double room = (double)selection->run->start[row->span] - (double)selection->from;
    return MIN(row->gap, MAX(room, 0));
}

Op op_of_row(const Selection *selection, const Row *row) {
    return (Op){.row = row,
                .chips = 1,
                .time = row->time,
                .selected_time = time_in_range(selection, row),
                .selected_gap = gap_in_range(selection, row)};
}

Op merged_op(const Run *run, const Selection *selection, uint32_t head) {
    const OpsReport *report = run->detail;
    bool takes_mean = report->rows.at[head].next != NONE && ttops_is_collective(run, &report->rows.at[head]);
    const Row *kept = NULL;
    double whole = 0, selected = 0;
    uint32_t chips = 0, timed = 0;

    for (uint32_t i = head; i != NONE; i = report->rows.at[i].next) {
        const Row *row = &report->rows.at[i];
        if (selection && !bits_has(&selection->spans, row->span)) continue;

        chips++;
        if (!kept || (!takes_mean && or_zero(row->time) > or_zero(kept->time))) kept = row;
        if (isnan(row->time)) continue;

        timed++;
        whole += row->time;
        selected += time_in_range(selection, row);
    }
    if (!kept) return (Op){0};

    Op op = op_of_row(selection, kept);
    op.chips = chips;
    if (takes_mean && timed) {
        op.time = whole / timed;
        op.selected_time = selected / timed;
    }
    return op;
}

void op_sums_add(OpSums *sums, const Op *op) {
    if (op->row->kind == ROW_HOST) {
        sums->host_ops++;
        sums->host += or_zero(op->selected_time);
        return;
    }

    sums->device_ops++;
    sums->kernel += or_zero(op->selected_time);
    sums->gap += or_zero(op->selected_gap);
    if (op->selected_gap > HIGH_GAP_NS) {
        sums->high_gaps++;
        sums->gap_excess += op->selected_gap - TRACED_GAP_NS;
    }
}

OpSums sum_ops(const Selection *selection) {
    const OpsReport *report = selection->run->detail;
    OpSums sums = {0};

    for (size_t i = 0; i < report->ops.count; i++) {
        Op op = merged_op(selection->run, selection, report->ops.at[i]);
        if (op.row) op_sums_add(&sums, &op);
    }
    return sums;
}
