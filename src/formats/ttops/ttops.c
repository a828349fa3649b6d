/* The format: an ops report, or one that was saved. */
#include "ttops.h"
#include "report.h"

static bool read_either(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    (void)options;

    if (*json_skip_blanks(stream->at) == '{') return read_saved_report(builder, stream, error);
    return ttops_read_report(builder, stream, error);
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    (void)error;

    ttops_order_rows(run);
    ttops_find_architecture(run, options->mhz);
    ttops_measure_work(run);
    ttops_merge_chips(run);
    ttops_warn_of_cuts(run);
    ttops_add_spans(builder);
    return true;
}

const Format TTOPS_FORMAT = {
    .family =
        {
            .name = "tenstorrent",
            .title = "Tenstorrent ops",
            .path_obstacle =
                "an ops report does not record what its chips wait for; perf gives the gaps between its ops",
            .records = &REPORT_RECORDS,
            .span_keys = "id,chip,cores,inputs,signpost",
            .pickers = {"bound", "op", "signpost"},
            .colour_key = "step",
            .sequence_key = "step",
            .sequence_noun = "steps",
            .worker_key = "chip",
        },
    .analysis = &OPS_REPORT_ANALYSIS,
    .claims_member = claims_saved_report,
    .claims_text = ttops_claims_report,
    .preamble_mib = LOG_PREAMBLE_MIB,
    .appends_files = true,
    .read = read_either,
    .finish = finish,
};

bool ttops_is_report(const Run *run) { return run->family == &TTOPS_FORMAT.family; }
