/* What a log gains from an ops report that could also be opened alone. */
#include "../ttops/ttops.h"
#include "tables.h"

static Run *report_of(const Run *run) { return ((const DeviceLog *)run->detail)->report; }

/* A report often has more ops than the log has launches, so a choice of zones cannot choose among them. */
static Table *perf_table(const Query *query, Error *error) {
    Run *report = report_of(query->run);
    if (selection_is_whole(query->selection)) return ttops_perf(report, query, error);

    error_set(error, ERROR_FAILED, "beside a log, perf takes no filter or range; open %s by itself for that",
              report->name);
    return NULL;
}

static void add_findings(const Query *query, Findings *findings) {
    findings_heading(findings, "From the ops report");
    ttops_findings(report_of(query->run), findings);
}

static const View VIEWS[] = {
    {.id = "perf", .title = "Perf", .pane = PANE_DEVICE, .takes = TAKES_GROUP, .is_report = true, .build = perf_table},
    {0},
};

static const Analysis JOINED_REPORT_ANALYSIS = {.title = "Tenstorrent", .views = VIEWS, .findings = add_findings};

const char *only_report_path(const Run *run) {
    const Strings *paths = &((const DeviceLog *)run->detail)->reports;
    return strings_limit(paths) == 2 ? strings_text(paths, 1) : NULL;
}

void take_report(Run *run, Run *report) {
    DeviceLog *log = run->detail;

    if (!ttops_is_report(report) || !report->span_count) {
        run_free(report);
        return;
    }

    log->report = report;
    warnings_add(&run->warnings, &report->warnings, false);
    run_add_analysis(run, &JOINED_REPORT_ANALYSIS);
}
