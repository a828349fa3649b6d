/* A table as text, CSV or JSON. */
#ifndef TRACETOP_REPORT_REPORT_H
#define TRACETOP_REPORT_REPORT_H

#include "tracetop/io/outfile.h"
#include "tracetop/query/table.h"

typedef enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON } ReportFormat;

typedef struct {
    const char *name;
    ReportFormat format;
    uint32_t top; /* 0 for every row */
    bool ascii, colour;
    int width; /* of text; 0 never shortens a name */
    const Warnings *warnings;
} Report;

/* Stops early when the output fails; output_commit then says why. */
void report_write(const Report *report, Table *table, Output *output);

void report_write_text(const Report *report, Table *table, Output *output);

/* Appends the line that text begins with if its times are predicted. `prediction` may be NULL. */
void report_mark_prediction(const char *prediction, bool ascii, Text *text);

/* One row as tab-separated text, for the clipboard. */
void report_row_text(Table *table, uint32_t item, Text *text);

static inline size_t report_rows(const Report *report, const Table *table) {
    return report->top ? MIN(table->rows.count, report->top) : table->rows.count;
}

#endif
