/* From a record's cells to a row, whichever file they came from. */
#include "report.h"

static void report_free(void *detail) {
    OpsReport *report = detail;

    vec_free(&report->rows);
    vec_free(&report->order);
    vec_free(&report->ops);
    vec_free(&report->peaks);
    free(report);
}

/* The other lists are made only when the run is finished. */
static void *report_copy(const void *detail) {
    OpsReport *report = xmemdup(detail, 1, sizeof *report);

    vec_unshare(&report->rows);
    return report;
}

OpsReport *report_of(Run *run) {
    if (!run->detail) {
        run->detail = xcalloc(1, sizeof(OpsReport));
        run->free_detail = report_free;
        run->copy_detail = report_copy;
    }
    return run->detail;
}

/* The column of types may have been dropped. */
static RowKind kind_of(const Run *run, const Row *row) {
    if (row_says(run, row, FIELD_TYPE, "signpost")) return ROW_SIGNPOST;
    if (row_says(run, row, FIELD_CODE, "(torch)")) return ROW_HOST;
    if (row->cell[FIELD_KERNEL] || row_says(run, row, FIELD_TYPE, "device")) return ROW_DEVICE;
    if (row->cell[FIELD_TYPE]) return ROW_HOST;
    if (row->cell[FIELD_CHIP] || row->cell[FIELD_CORES]) return ROW_DEVICE;
    return row->cell[FIELD_HOST_TIME] ? ROW_HOST : ROW_SIGNPOST;
}

/* Only a gap can be negative. */
static double read_amount(Run *run, const Row *row, Field field, Location where) {
    Reading reading = ttops_read_number(row_text(run, row, (int)field));
    if (reading.value < 0 && field != FIELD_GAP) reading.value = NAN;

    if (row->cell[field] && isnan(reading.value))
        warn(&run->warnings, WARN_BAD_VALUE, where, "%s is '%.40s', which cannot be; it is taken as unknown",
             FIELD_TITLES[field], row_text(run, row, (int)field));
    else if (reading.is_rounded)
        warn(&run->warnings, WARN_BAD_VALUE, where,
             "%s was rounded to %.40s, as a spreadsheet does; open the original for exact times", FIELD_TITLES[field],
             row_text(run, row, (int)field));
    return reading.value;
}

static bool read_device_row(Run *run, Row *row, Location where) {
    double chip = row->cell[FIELD_CHIP] ? row_exact(run, row, FIELD_CHIP) : 0;
    if (!(chip >= 0 && chip < CHIP_LIMIT)) {
        warn(&run->warnings, WARN_BAD_RECORD, where, "DEVICE ID is '%.40s', no number below %d; the row was skipped",
             row_text(run, row, FIELD_CHIP), CHIP_LIMIT);
        return false;
    }

    row->chip = (uint32_t)chip;
    row->cores = read_amount(run, row, FIELD_CORES, where);
    row->time = read_amount(run, row, FIELD_KERNEL, where);
    row->gap = read_amount(run, row, FIELD_GAP, where);

    if (!isnan(row->gap)) report_of(run)->has_gaps = true;
    if (isnan(row->time)) report_of(run)->untimed++;
    if (!row->cell[FIELD_KERNEL])
        warn(&run->warnings, WARN_BAD_TIME, where,
             "a device op has no kernel time and counts as 0; the profiler's buffer may have been full");
    return true;
}

bool ttops_add_row(Run *run, Row *row, Location where) {
    OpsReport *report = report_of(run);
    if (!row->cell[FIELD_CODE]) {
        warn(&run->warnings, WARN_BAD_RECORD, where, "a row has no OP CODE and was skipped");
        return false;
    }

    row->kind = kind_of(run, row);
    row->part = (uint32_t)run->parts.count - 1;
    row->cores = NAN;
    row->time = NAN;
    row->gap = NAN;
    row->next = NONE;
    row->span = NONE;

    if (row->kind == ROW_HOST) row->time = read_amount(run, row, FIELD_HOST_TIME, where);
    if (row->kind == ROW_DEVICE && !read_device_row(run, row, where)) return false;

    vec_push(&report->rows, *row);
    return true;
}
