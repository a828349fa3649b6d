/* What Details says of an op beyond its cells. */
#include "tracetop/query/details.h"
#include "report.h"

static void add_rate(Details *details, const char *label, double rate, double percent) {
    if (isnan(rate)) return;

    if (isnan(percent)) details_field(details, label, "%s", label_quantity(rate).text);
    else details_field(details, label, "%s, %s of the peak", label_quantity(rate).text, label_percent(percent).text);
}

static void add_rating(const Run *run, const Op *op, Details *details) {
    Rating rating = rate_op(run, op);
    Text advice = {0};
    ttops_advise(run, op->row, rating, &advice);

    add_rate(details, "FLOP/s", rating.flop_per_s, rating.pct_flop);
    add_rate(details, "DRAM B/s", rating.dram_bytes_per_s, rating.pct_dram);
    if (advice.count) details_field(details, "advice", "%s", text_str(&advice));
    vec_free(&advice);
}

static void add_tensor(const Run *run, const Row *row, Field tensor, const char *label, Details *details) {
    Text text = {0};
    write_tensor(run, row, tensor, &text);

    for (int field = (int)tensor + TENSOR_TYPE; field <= (int)tensor + TENSOR_MEMORY; field++)
        if (row->cell[field]) text_join(&text, " ", row_text(run, row, field));

    if (text.count) details_field(details, label, "%s", text_str(&text));
    vec_free(&text);
}

static void add_chips(const Run *run, uint32_t head, Details *details) {
    const OpsReport *report = run->detail;
    Op op = merged_op(run, NULL, head);
    if (op.chips < 2) return;

    details_heading(details, "On all chips");
    details_field(details, ttops_is_collective(run, op.row) ? "mean" : "slowest", "%s", label_ns(op.time).text);
    for (uint32_t i = head; i != NONE; i = report->rows.at[i].next) {
        const Row *row = &report->rows.at[i];
        details_field(details, label_format("chip %u", row->chip).text, "%s", label_ns(row->time).text);
    }
}

void ttops_details(Run *run, uint32_t span, Details *details) {
    const OpsReport *report = run->detail;
    const uint32_t *row_of = run_column_values(run, ROW_COLUMN);
    const Row *row = &report->rows.at[row_of[span]];
    if (row->kind != ROW_DEVICE) return;

    Op op = op_of_row(NULL, row);
    if (!isnan(row->gap)) details_field(details, "gap before", "%s", label_ns(row->gap).text);
    add_rating(run, &op, details);

    add_tensor(run, row, FIELD_IN0, "input 0", details);
    add_tensor(run, row, FIELD_IN1, "input 1", details);
    add_tensor(run, row, FIELD_OUT0, "output", details);
    add_chips(run, row->head, details);
}
