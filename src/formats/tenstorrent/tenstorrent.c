/* The format: how a device log is recognised, and what is done once all its files are read. */
#include "tenstorrent.h"
#include "tables.h"
#include "tracetop/base/sort.h"
#include "tracetop/store/index.h"

#include <inttypes.h>

enum { HEAD_BYTES = 16 * 1024 };
enum { TIMES_THE_MEDIAN = 100, US_IN_A_SECOND = 1000000, USUAL_CYCLES_IN_A_SECOND = 1000000000 };

static bool starts_as_json(const char *text) {
    const char *first = json_skip_blanks(text);
    return *first == '{' || (*first == '[' && *json_skip_blanks(first + 1) == '{');
}

static bool claims_text(Slice head) {
    static const char *const signs[] = {
        "CHIP_FREQ[MHz]",     "Chip clock is at",    "cycles since reset",
        "CYCLES SINCE RESET", "RISC processor type", "GLOBAL CALL COUNT",
    };

    head.length = MIN(head.length, HEAD_BYTES);
    if (starts_as_json(head.at) || slice_find(head, "TIMING:")) return false;

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (slice_find(head, signs[i])) return true;
    return false;
}

/* The lower middle, so that of two launches the longer can stand out. */
static Ticks median_launch_length(const DeviceLog *log) {
    size_t count = log->launches.count;
    Ticks *lengths = xmalloc(count, sizeof *lengths);

    for (size_t i = 0; i < count; i++) lengths[i] = launch_length(&log->launches.at[i]);
    Ticks median = select_nth(lengths, count, (count - 1) / 2);

    free(lengths);
    return median;
}

static void warn_of_outliers(Run *run) {
    const DeviceLog *log = run->detail;
    if (!log->launches.count) return;

    Ticks median = median_launch_length(log);
    Ticks second = USUAL_CYCLES_IN_A_SECOND;
    if (run->clock.ticks_per_us > 0) second = llround(run->clock.ticks_per_us * US_IN_A_SECOND);

    for (size_t i = 0; i < log->launches.count; i++) {
        const Launch *launch = &log->launches.at[i];
        Ticks length = launch_length(launch);

        if (length > second && length / TIMES_THE_MEDIAN > median)
            warn(&run->warnings, WARN_OUTLIER, run_whole(run),
                 "launch %u lasts %s, over %d times the median; traced runs are known to record false durations",
                 launch->number, run_label(run, length).text, TIMES_THE_MEDIAN);
    }
}

typedef enum { LAUNCH_NUMBER, LAUNCH_LABEL, LAUNCH_OP, LAUNCH_TRACE, LAUNCH_REPLAY, LAUNCH_FACTS } LaunchFact;

static StrId intern_number(Run *run, uint64_t number) {
    if (number == UNTRACED) return NO_STR;
    return run_intern(run, label_format("%" PRIu64, number).text);
}

static StrId launch_fact(Run *run, const Launch *launch, LaunchFact fact) {
    switch (fact) {
    case LAUNCH_NUMBER: return intern_number(run, launch->number);
    case LAUNCH_LABEL: return launch->label;
    case LAUNCH_OP: return launch->op;
    case LAUNCH_TRACE: return intern_number(run, launch->key.trace);
    case LAUNCH_REPLAY: return intern_number(run, launch->key.replay);
    default: return NO_STR;
    }
}

static void add_launch_key(Run *run, Key key, LaunchFact fact) {
    const DeviceLog *log = run->detail;
    StrId *values = xcalloc(log->launches.count, sizeof *values);

    for (size_t i = 0; i < log->launches.count; i++) values[i] = launch_fact(run, &log->launches.at[i], fact);

    run_add_column_key(run, key, LAUNCH_COLUMN, values);
}

static void add_keys(Run *run) {
    static const Key keys[] = {
        {.name = "chip", .kind = KEY_TRACK, .slot = SLOT_CHIP, .is_numeric = true},
        {.name = "x", .kind = KEY_TRACK, .slot = SLOT_X, .is_numeric = true},
        {.name = "y", .kind = KEY_TRACK, .slot = SLOT_Y, .is_numeric = true},
        {.name = "risc", .kind = KEY_SITE, .slot = SLOT_RISC},
    };
    static const Key launch_keys[LAUNCH_FACTS] = {
        [LAUNCH_NUMBER] = {.name = "launch", .is_numeric = true},
        [LAUNCH_LABEL] = {.name = "label", .hint = "No launch has a label: name them with --labels."},
        [LAUNCH_OP] = {.name = "op", .hint = "The log has no op names: give its ops report with --ops-csv."},
        [LAUNCH_TRACE] = {.name = "trace", .is_numeric = true},
        [LAUNCH_REPLAY] = {.name = "replay", .is_numeric = true},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++) run_add_key(run, &keys[i]);
    for (LaunchFact fact = 0; fact < LAUNCH_FACTS; fact++) add_launch_key(run, launch_keys[fact], fact);
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    DeviceLog *log = run->detail;

    if (!align_sections(builder, options->mhz, error)) return false;

    log->zone_kind = classify_zones(run);
    builder_index(builder);
    run->sums_over_cores = true;
    run->tree_keys = "risc";

    split_launches(run);
    warn_of_outliers(run);
    if (options->labels && !label_launches(run, options->labels, error)) return false;
    if (!name_ops(run, error)) return false;

    add_keys(run);
    place_counters(run);
    if (has_op_names(log)) run_add_analysis(run, &NAMED_OPS_ANALYSIS);
    if (has_several_chips(log))
        run->timeline_note = "Chips have no common clock: each is drawn from its own first row.";
    return true;
}

const Format TENSTORRENT_FORMAT = {
    .family =
        {
            .name = "tenstorrent",
            .title = "Tenstorrent",
            .records = &LINE_RECORDS,
            .identity = "risc",
            .stable_identity = "risc,op",
            .span_keys = "risc,x,y,launch,chip,op,label",
            .pickers = {"risc", "op", "label"},
            .colour_key = "launch",
            .sequence_key = "launch",
            .sequence_noun = "launches",
            .worker_key = "chip",
        },
    .analysis = &TENSTORRENT_ANALYSIS,
    .claims_text = claims_text,
    .preamble_mib = LOG_PREAMBLE_MIB,
    .appends_files = true,
    .read = read_device_log,
    .finish = finish,
    .companion_path = only_report_path,
    .take_companion = take_report,
};
