/* What the commands that print and exit have in common. */
#ifndef TRACETOP_CLI_BATCH_H
#define TRACETOP_CLI_BATCH_H

#include "tracetop/cli/options.h"
#include "tracetop/formats/follow.h"
#include "tracetop/query/diff.h"
#include "tracetop/query/key_check.h"

/* The latest of each feed. */
typedef VEC(Update) Feeds;

typedef struct {
    const Options *options;
    const Feeds *feeds; /* NULL, or the runs to use in place of loading the request's; they stay the caller's */
    bool is_interim;    /* so nothing is judged, and nothing said on standard error */
    LoadOptions load;   /* those of the request, unless a command changes them */
    Filter filter;
    TimeRange range;
    KeyCheck keys;
    Warnings warnings;
    Progress progress;
    Output *output;
    size_t runs_read;
    bool unreadable, failed_check, is_growing;
    Error error;
    Error notice; /* why the last run that was passed over was */
} Batch;

/* Prints "tracetop: " and the message on standard error, with nothing in it that a terminal would obey. */
PRINTF_LIKE(1) void complain(const char *format, ...);

/* Loads the runs, `at_once` at a time, and gives each to `use`, which must release it and may stop the batch by
 * failing. Files that cannot be read are named on standard error. */
bool batch_each_run(Batch *batch, size_t at_once, bool (*use)(Batch *batch, Run *run, void *context), void *context);

void batch_release(const Batch *batch, Run *run);

/* With those that turn out to be no traces. */
static inline size_t batch_run_count(const Batch *batch) {
    return batch->feeds ? batch->feeds->count : batch->options->request.runs.count;
}

void batch_init(Batch *batch, const Options *options);
void batch_free(Batch *batch);

/* Reads the filters and the range, and chooses the keys that some run must have. */
bool batch_parse_request(Batch *batch);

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

void batch_print_warnings(const Batch *batch);

/* Does what the options ask, on standard output. Unless it is interim, says what went wrong. */
Status batch_run(Batch *batch);

bool batch_report(Batch *batch);
bool batch_diff(Batch *batch);

/* Each sets batch->failed_check, and says why, if a gate that the options ask for is not passed. False on an error. */
bool gate_check_diff(Batch *batch, Table *table);
bool gate_check_run(Batch *batch, Run *run, Selection *selection); /* may narrow the selection */

#endif
