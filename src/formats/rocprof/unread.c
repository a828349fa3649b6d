/* The outputs of AMD's profilers that are recognised only to say what to record in their place. */
#include "rocprof.h"

#define RECORD_AGAIN                                                                                                   \
    "record a database with: rocprofv3 --runtime-trace --output-format rocpd -- PROGRAM (ROCm 7.0 or later), and "     \
    "open "                                                                                                            \
    "its PID_results.db"

static bool is_tool_json(Slice head) {
    head = slice_trim(head);
    return slice_starts(head, "{") && slice_starts(slice_trim(slice_from(head, 1)), "\"rocprofiler-sdk-tool\"");
}

/* By the first columns, which AMD quotes. NULL for any other text. */
static const char *contents_of_csv(Slice head) {
    static const struct {
        const char *columns, *contents;
    } kinds[] = {
        {"\"Kind\",\"Agent_Id\",", "rocprofv3's kernels"},
        {"\"Kind\",\"Direction\",", "rocprofv3's copies"},
        {"\"Kind\",\"Operation\",\"Agent_Id\",", "rocprofv3's allocations"},
        {"\"Domain\",\"Function\",", "rocprofv3's calls or ranges"},
        {"\"Guid\",\"Kind\",", "rocprofv3's device work"},
        {"\"Guid\",\"Domain\",", "rocprofv3's calls or ranges"},
        {"\"Node_Id\",\"Logical_Node_Id\",", "rocprofv3's agents"},
        {"\"Correlation_Id\",\"Dispatch_Id\",", "rocprofv3's counters"},
        {"\"Name\",\"Calls\",\"TotalDurationNs\",", "the totals of rocprof or rocprofv3"},
        {"\"Index\",\"KernelName\",", "the older rocprof's kernels"},
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (slice_starts(head, kinds[i].columns)) return kinds[i].contents;
    return NULL;
}

static bool claims(Slice head) { return is_tool_json(head) || contents_of_csv(head); }

static bool refuse(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    const char *name = source_name(stream->source), *contents = contents_of_csv(stream_unread(stream));
    (void)builder, (void)options;

    if (contents)
        return fail_not_a_trace(error, "%s: this is a CSV file of %s, which is not read; " RECORD_AGAIN, name,
                                contents);
    if (is_tool_json(stream_unread(stream)))
        return fail_not_a_trace(error, "%s: this is rocprofv3's JSON, which is not read; " RECORD_AGAIN, name);
    return fail_not_a_trace(error, "%s: this holds rocprofv3's CSV or JSON, which is not read; " RECORD_AGAIN, name);
}

const Format ROCPROF_TEXT_FORMAT = {
    .family = ROCPROF_FAMILY("rocprofv3", &LINE_RECORDS),
    .claims_text = claims,
    .read = refuse,
    .finish = recorder_finish,
};
