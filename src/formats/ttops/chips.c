/* One row for each chip, to show one that holds the others up. */
#include "report.h"
#include "tracetop/query/sheet.h"

enum { CHIP, OPS, KERNEL, GAP, SLOWEST, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [CHIP] = {.id = "chip", .title = "Chip", .type = TYPE_COUNT},
    [OPS] = {.id = "ops", .title = "Ops", .type = TYPE_COUNT},
    [KERNEL] = {.id = "kernel_ns", .title = "Kernel", .type = TYPE_TIME},
    [GAP] = {.id = "gap_ns", .title = "Gap", .type = TYPE_TIME},
    [SLOWEST] = {.id = "slowest", .title = "Slowest in", .type = TYPE_COUNT},
};

typedef struct {
    OpSums sums;
    uint32_t slowest; /* the ops in which it was */
} Chip;

static void add_op(const Selection *selection, uint32_t head, Chip *chips) {
    const OpsReport *report = selection->run->detail;
    Op op = merged_op(selection->run, selection, head);
    if (!op.row || op.row->kind != ROW_DEVICE) return;

    if (op.chips > 1 && !ttops_is_collective(selection->run, op.row)) chips[op.row->chip].slowest++;

    for (uint32_t i = head; i != NONE; i = report->rows.at[i].next) {
        const Row *row = &report->rows.at[i];
        if (!bits_has(&selection->spans, row->span)) continue;

        Op alone = op_of_row(selection, row);
        op_sums_add(&chips[row->chip].sums, &alone);
    }
}

static void add_chip(Table *table, uint32_t number, const Chip *chip) {
    const OpsReport *report = table->run->detail;
    Label filter = label_format("chip=%u", number);
    Cell cells[COLUMN_COUNT] = {
        [CHIP] = number_cell(number),
        [OPS] = number_cell(chip->sums.device_ops),
        [KERNEL] = time_cell(time_of_ns(chip->sums.kernel)),
        [GAP] = report->has_gaps ? time_cell(time_of_ns(chip->sums.gap)) : NULL_CELL,
        [SLOWEST] = number_cell(chip->slowest),
    };

    sheet_add_row(table, cells, (Link){.pane = PANE_DEVICE, .view = "perf", .filter = filter.text, .span = NONE});
}

Table *ttops_chips_table(const Query *query, Error *error) {
    const OpsReport *report = query->run->detail;
    Chip *chips = xcalloc(CHIP_LIMIT, sizeof *chips);
    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    (void)error;

    for (size_t i = 0; i < report->ops.count; i++) add_op(query->selection, report->ops.at[i], chips);
    for (uint32_t i = 0; i < CHIP_LIMIT; i++)
        if (chips[i].sums.device_ops) add_chip(table, i, &chips[i]);

    free(chips);
    table->look.bar = COLUMNS[KERNEL].id;
    return table;
}
