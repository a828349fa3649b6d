/* What the commands that print and exit have in common. */
#ifndef TRACETOP_CLI_BATCH_H
#define TRACETOP_CLI_BATCH_H

#include "tracetop/cli/options.h"
#include "tracetop/query/diff.h"
#include "tracetop/query/key_check.h"

typedef struct {
    const Options *options;
    LoadOptions load; /* those of the request, unless a command changes them */
    Filter filter;
    TimeRange range;
    KeyCheck keys;
    Warnings warnings;
    Progress progress;
    Output *output;
    size_t runs_read;
    bool unreadable, failed_check;
    Error error;
} Batch;

/* A Progress.show for standard error. */
bool batch_show_progress(Progress *progress, const char *task, double fraction);

/* Prints "tracetop: " and the message on standard error, with nothing in it that a terminal would obey. */
PRINTF_LIKE(1) void complain(const char *format, ...);

/* Loads the runs, `at_once` at a time, and gives each to `use`, which takes it over and may stop the batch by
 * failing. Files that cannot be read are named on standard error. */
bool batch_each_run(Batch *batch, size_t at_once, bool (*use)(Batch *batch, Run *run, void *context), void *context);

bool batch_add_filters(Batch *batch, const TextList *expressions, Filter *filter);

/* By the batch's filter and range. Free the selection also after a failure. */
bool batch_select(Batch *batch, Run *run, Selection *selection);

/* Fails if the options name a key that no run has offered. */
bool batch_check_keys(Batch *batch);

/* How many of a table's first rows can be printed; 0 if any can, as it is yet to be sorted. */
uint32_t batch_rows_needed(const Batch *batch);

Query batch_query(Batch *batch, Run *run, const Selection *selection);

/* Sorts and writes a table as the options ask. */
bool batch_write_table(Batch *batch, const char *name, Table *table);

bool batch_report(Batch *batch);
bool batch_diff(Batch *batch);

/* Each sets batch->failed_check, and says why, if a gate that the options ask for is not passed. False on an error. */
bool gate_check_diff(Batch *batch, Table *table);
bool gate_check_run(Batch *batch, Run *run, Selection *selection); /* may narrow the selection */

#endif
