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

typedef struct {
    Chip chips[CHIP_LIMIT];
    uint32_t collectives; /* on several chips */
} Tally;

static void add_op(const Selection *selection, uint32_t head, Tally *tally) {
    const OpsReport *report = selection->run->detail;
    Op op = merged_op(selection->run, selection, head);
    if (!op.row || op.row->kind != ROW_DEVICE) return;

    if (op.chips > 1) {
        if (ttops_is_collective(selection->run, op.row)) tally->collectives++;
        else tally->chips[op.row->chip].slowest++;
    }

    for (uint32_t i = head; i != NONE; i = report->rows.at[i].next) {
        const Row *row = &report->rows.at[i];
        if (!bits_has(&selection->spans, row->span)) continue;

        Op alone = op_of_row(selection, row);
        op_sums_add(&tally->chips[row->chip].sums, &alone);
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
    Tally *tally = xcalloc(1, sizeof *tally);
    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    (void)error;

    for (size_t i = 0; i < report->ops.count; i++) add_op(query->selection, report->ops.at[i], tally);
    for (uint32_t i = 0; i < CHIP_LIMIT; i++)
        if (tally->chips[i].sums.device_ops) add_chip(table, i, &tally->chips[i]);

    if (tally->collectives)
        table_note(table, "\"Slowest in\" leaves out %s collective%s, in which chips wait for each other.",
                   label_count(tally->collectives).text, plural(tally->collectives));

    if (report->chips < 2) {
        table->columns.at[SLOWEST].prominence = SHOW_ON_REQUEST;
        table_note(table, "The report has no second chip to compare with.");
    }

    free(tally);
    table->look.bar = COLUMNS[KERNEL].id;
    return table;
}
