/* A report has no closing line, so a cut at a line ending shows only in an op that lacks some of its chips. */
#include "report.h"

/* Fewer would not show that every op of the model runs on every chip. */
enum { LEAST_OPS_BEFORE = 2 };

/* The device ops of an origin so far. */
typedef struct {
    uint32_t origin, ops;
    uint32_t chips;  /* of the first */
    bool is_uniform; /* all have that many */
} Pattern;

static uint32_t count_chips(const OpsReport *report, uint32_t head) {
    uint32_t chips = 0;

    for (uint32_t i = head; i != NONE; i = report->rows.at[i].next) chips++;
    return chips;
}

static bool op_ends_table(const OpsReport *report, uint32_t head) {
    for (uint32_t i = head; i != NONE; i = report->rows.at[i].next)
        if (report->rows.at[i].ends_table) return true;
    return false;
}

static bool is_last_of_origin(const OpsReport *report, size_t op) {
    const Row *rows = report->rows.at;
    return op + 1 == report->ops.count || rows[report->ops.at[op + 1]].origin != rows[report->ops.at[op]].origin;
}

void ttops_warn_of_cuts(Run *run) {
    const OpsReport *report = run->detail;
    Pattern before = {.origin = NONE};
    if (run->is_growing) return;

    for (size_t i = 0; i < report->ops.count; i++) {
        uint32_t head = report->ops.at[i];
        const Row *row = &report->rows.at[head];
        if (row->kind != ROW_DEVICE) continue;

        uint32_t chips = count_chips(report, head);
        if (row->origin != before.origin) before = (Pattern){.origin = row->origin, .chips = chips, .is_uniform = true};

        bool lacks_chips = before.is_uniform && before.ops >= LEAST_OPS_BEFORE && chips < before.chips;
        if (lacks_chips && is_last_of_origin(report, i) && op_ends_table(report, head))
            warn(&run->warnings, WARN_TRUNCATED, row_file(run, row),
                 "the file is cut off: its last op (%.60s) has rows for %u of the %u chips that ran every op before it",
                 row_text(run, row, FIELD_CODE), chips, before.chips);

        before.ops++;
        if (chips != before.chips) before.is_uniform = false;
    }
}
