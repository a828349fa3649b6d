/* A table as text, CSV, JSON, Markdown or folded stacks. */
#ifndef TRACETOP_REPORT_REPORT_H
#define TRACETOP_REPORT_REPORT_H

#include "tracetop/io/outfile.h"
#include "tracetop/query/table.h"

typedef enum { FORMAT_TEXT, FORMAT_CSV, FORMAT_JSON, FORMAT_MARKDOWN, FORMAT_FOLDED } ReportFormat;

typedef struct {
    const char *name;
    ReportFormat format;
    uint32_t top; /* 0 for every row */
    bool ascii, colour;
    int width; /* of text; 0 never shortens a name */
    const Warnings *warnings;

    /* Of JSON. */
    bool on_one_line;
    bool is_growing; /* its runs are still being written */

    /* Of folded stacks. */
    bool names_run; /* as the root of each */
    bool of_device; /* device time, though there is host time too */
} Report;

/* Stops early when the output fails; output_commit then says why. */
void report_write(const Report *report, Table *table, Output *output);

void report_write_text(const Report *report, Table *table, Output *output);
void report_write_markdown(const Report *report, Table *table, Output *output);

/* Only the table of one run's tree can be folded, and only if its clock is known. Host and device time never go
 * together: a tree that has both gives the host's. */
bool folded_is_possible(const Run *run, Error *error);
bool folded_omits_device(const Report *report, const Table *table);
void report_write_folded(const Report *report, Table *table, Output *output);

/* Appends the line that text begins with if its times are predicted. `prediction` may be NULL. */
void report_mark_prediction(const char *prediction, bool ascii, Text *text);

/* One row as tab-separated text, for the clipboard. */
void report_row_text(Table *table, uint32_t item, Text *text);

static inline size_t report_rows(const Report *report, const Table *table) {
    return report->top ? MIN(table->rows.count, report->top) : table->rows.count;
}

#endif
