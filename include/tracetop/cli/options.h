/* The command line. One table drives parsing and --help, and a test holds the manual to it. */
#ifndef TRACETOP_CLI_OPTIONS_H
#define TRACETOP_CLI_OPTIONS_H

#include "tracetop/report/report.h"
#include "tracetop/ui/explorer.h"

typedef enum { STATUS_DONE, STATUS_CHECK_FAILED, STATUS_TROUBLE } Status;

typedef struct {
    Request request;
    TextList files;
    TextList ops_reports; /* every --ops-csv */
    Text groups;          /* every --group-by, joined; request.group points into it */
    const char *report, *save, *digest, *shard;
    ReportFormat format;
    uint32_t top;
    double fail_over; /* NaN when not asked for */
    Time fail_above;  /* likewise */
    bool format_given, top_given, merge, combine, strict, help, version;
    const char *colour_choice;
} Options;

static inline bool options_limit_share(const Options *options) { return !isnan(options->fail_over); }
static inline bool options_limit_time(const Options *options) { return !isnan(time_size(options->fail_above)); }

static inline bool options_gate(const Options *options) {
    return options_limit_share(options) || options_limit_time(options);
}

/* Whether the report is the comparison itself, and not one about each of its runs. */
static inline bool options_report_diff(const Options *options) {
    return options->request.compare && (!options->report || same_text(options->report, "diff"));
}

/* Free the options also after a failure. Strings are borrowed from `argv`. */
bool options_parse(Options *options, int argc, char **argv, Error *error);
void options_free(Options *options);

/* Fills request.runs from the files. */
bool options_list_runs(Options *options, Error *error);

void options_help(Text *text);

#endif
