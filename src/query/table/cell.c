/* Cells of keys, and cells as people read them. */
#include "tracetop/query/table.h"

/* A little less than UINT64_MAX, even after rounding. */
#define COUNT_LIMIT 1.8e19L

/* A ratio from here on has no decimals to speak of. */
enum { LARGE_RATIO = 100, HUGE_RATIO = 1000000 };

Cell key_cell(const Run *run, const Key *key, uint32_t span) {
    if (span == NONE) return NULL_CELL;
    if (key_is_text(key)) return text_cell(run_text(run, key_value(run, key, span)));

    long double number = key_number(run, key, span);
    return key->kind == KEY_METRIC ? number_cell(number) : ticks_cell(run, number);
}

static Label ratio_label(long double ratio) {
    if (ratio < LARGE_RATIO) return label_format("%.2Lfx", ratio);
    return label_format(ratio < HUGE_RATIO ? "%.0Lfx" : "%.3Lgx", ratio);
}

static Label number_label(Cell cell, CellType type) {
    if (isnan(cell_size(cell))) return label_format("-");

    switch (type) {
    case TYPE_COUNT: return label_count((uint64_t)CLAMP(cell.number, 0, COUNT_LIMIT));
    case TYPE_TIME:
    case TYPE_DELTA: return label_time(cell_time(cell));
    case TYPE_PERCENT: return label_percent(cell.number);
    case TYPE_BYTES: return label_bytes(cell.number);
    case TYPE_RATIO: return ratio_label(cell.number);
    case TYPE_FLAG: return label_format("%s", cell.number != 0 ? "yes" : "");
    default: return label_quantity(cell.number);
    }
}

void cell_format(Cell cell, CellType type, Text *text) {
    if (type_is_text(type)) {
        text_add(text, cell.text ? cell.text : "-");
        return;
    }

    if (cell.approximate) text_char(text, '~');
    if (type == TYPE_DELTA && cell_size(cell) > 0) text_char(text, '+');
    text_add(text, number_label(cell, type).text);
}
