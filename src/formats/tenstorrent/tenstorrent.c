#include "tenstorrent.h"
#include "tracetop/base/sort.h"
#include "tracetop/formats/format.h"
#include "tracetop/store/index.h"

static bool claims_text(Slice head) {
    enum { HEAD_BYTES = 16 * 1024 };
    head.length = MIN(head.length, HEAD_BYTES);
    const char *first = json_skip_blanks(head.at);
    if (*first == '{' || (*first == '[' && *json_skip_blanks(first + 1) == '{') || slice_find(head, "TIMING:"))
        return false;
    return slice_find(head, "CHIP_FREQ[MHz]") || slice_find(head, "Chip clock is at") ||
           slice_find(head, "cycles since reset") || slice_find(head, "CYCLES SINCE RESET") ||
           slice_find(head, "RISC processor type") || slice_find(head, "GLOBAL CALL COUNT");
}

/* Sections with different clocks cannot share a cycle, and are put on picoseconds. */
static void choose_clock(Run *run, double forced_mhz) {
    const DeviceLog *log = run->detail;
    double mhz = log->sections.at[0].mhz;
    bool mixed = false, unknown = false;
    for (size_t i = 0; i < log->sections.count; i++) {
        mixed |= log->sections.at[i].mhz != mhz;
        unknown |= log->sections.at[i].mhz == 0;
    }
    run->clock = forced_mhz > 0 ? (Clock){forced_mhz, true}
                 : unknown      ? (Clock){0, true}
                 : mixed        ? PICOSECOND_CLOCK
                                : (Clock){mhz, true};
    if (run->clock.ticks_per_us == 0)
        warn(&run->warnings, WARN_NO_CLOCK, run_whole(run),
             "the clock is unknown, so times are in cycles; give it with --mhz");
    if (!run->clock.counts_cycles)
        warn(&run->warnings, WARN_MIXED, run_whole(run),
             "its sections have different clocks; each is converted with its own, and cycles are not given");
}

static Ticks *shift_of(DeviceLog *log, uint32_t section, uint32_t track) {
    uint32_t index = map_number(&log->origins, pair_key(section, log->core_of_track.at[track].chip));
    if (index == log->shifts.count) vec_push(&log->shifts, INT64_MAX);
    return &log->shifts.at[index];
}

/* Chips do not share a clock, so each starts at the section's start; a section starts where the one before ended. */
static bool align_section(Builder *builder, uint32_t number, Ticks *cursor) {
    Run *run = builder->run;
    DeviceLog *log = run->detail;
    const Section *section = &log->sections.at[number], before = number ? section[-1] : (Section){0};
    long double scale = run->clock.counts_cycles ? 1 : 1e6L / section->mhz, base = (long double)*cursor, last = base;
    size_t first_shift = log->shifts.count;
    for (uint32_t span = before.end_span; span < section->end_span; span++) {
        Ticks *shift = shift_of(log, number, builder->track[span]);
        *shift = MIN(*shift, run->start[span]);
    }
    for (uint32_t span = before.end_span; span < section->end_span; span++) {
        Ticks shift = *shift_of(log, number, builder->track[span]);
        long double start = base + (long double)(run->start[span] - shift) * scale,
                    end = base + (long double)(span_end(run, span) - shift) * scale;
        if ((last = MAX(last, end)) > TICK_LIMIT) return false;
        run->start[span] = llrintl(start);
        run->duration[span] = llrintl(end) - run->start[span];
    }
    for (uint32_t i = before.end_mark; i < section->end_mark; i++) {
        Mark *mark = &run->marks.at[i];
        Ticks *shift = shift_of(log, number, mark->track);
        if (*shift == INT64_MAX) *shift = mark->time;
        mark->time = llrintl(CLAMP(base + (long double)(mark->time - *shift) * scale, -TICK_LIMIT, TICK_LIMIT));
        mark->value *= (double)scale;
    }
    for (size_t i = first_shift; i < log->shifts.count; i++) log->shifts.at[i] -= *cursor;
    *cursor = llrintl(last) + 1;
    return true;
}

static void warn_of_outliers(Run *run) {
    enum { TIMES_THE_MEDIAN = 100, CYCLES_IN_A_SECOND = 1000000000 };
    const DeviceLog *log = run->detail;
    Ticks *lengths = xmalloc(log->launches.count, sizeof *lengths);
    for (size_t i = 0; i < log->launches.count; i++) lengths[i] = launch_length(&log->launches.at[i]);
    Ticks median = log->launches.count ? select_nth(lengths, log->launches.count, (log->launches.count - 1) / 2) : 0;
    Ticks second = run->clock.ticks_per_us > 0 ? llround(run->clock.ticks_per_us * 1e6) : CYCLES_IN_A_SECOND;
    for (size_t i = 0; i < log->launches.count; i++) {
        const Launch *launch = &log->launches.at[i];
        if (launch_length(launch) > second && launch_length(launch) / TIMES_THE_MEDIAN > median)
            warn(&run->warnings, WARN_OUTLIER, run_whole(run),
                 "launch %u lasts %s, over %d times the median; traced runs are known to record false durations",
                 launch->number, run_label(run, launch_length(launch)).text, TIMES_THE_MEDIAN);
    }
    free(lengths);
}

enum { KEY_LAUNCH, KEY_LABEL, KEY_OP, KEY_TRACE, KEY_REPLAY };

static void add_launch_key(Run *run, Key key) {
    const DeviceLog *log = run->detail;
    key.kind = KEY_COLUMN;
    key.element = run_column_values(run, LAUNCH_COLUMN);
    key.values = key.owned = xcalloc(log->launches.count, sizeof *key.owned);
    for (size_t i = 0; i < log->launches.count; i++) {
        const Launch *launch = &log->launches.at[i];
        uint64_t number = key.slot == KEY_LAUNCH  ? launch->number
                          : key.slot == KEY_TRACE ? launch->key.trace
                                                  : launch->key.replay;
        if (!key.is_numeric) key.owned[i] = key.slot == KEY_LABEL ? launch->label : launch->op;
        else if (number != UINT64_MAX)
            key.owned[i] = run_intern(run, label_format("%llu", (unsigned long long)number).text);
    }
    run_add_key(run, &key);
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    static const Key keys[] = {
        {.name = "chip", .kind = KEY_TRACK, .slot = SLOT_CHIP, .is_numeric = true},
        {.name = "x", .kind = KEY_TRACK, .slot = SLOT_X, .is_numeric = true},
        {.name = "y", .kind = KEY_TRACK, .slot = SLOT_Y, .is_numeric = true},
        {.name = "risc", .kind = KEY_SITE, .slot = SLOT_RISC},
    };
    static const Key launch_keys[] = {
        {.name = "launch", .slot = KEY_LAUNCH, .is_numeric = true},
        {.name = "label", .slot = KEY_LABEL, .hint = "No launch has a label: name them with --labels."},
        {.name = "op", .slot = KEY_OP, .hint = "The log has no op names: give its ops report with --ops-csv."},
        {.name = "trace", .slot = KEY_TRACE, .is_numeric = true},
        {.name = "replay", .slot = KEY_REPLAY, .is_numeric = true},
    };
    DeviceLog *log = run->detail;
    choose_clock(run, options->mhz);
    Ticks cursor = 0;
    for (uint32_t i = 0; i < log->sections.count; i++)
        if (!align_section(builder, i, &cursor))
            return fail(error, "%s: its times span more than the limit of 4e18 ticks", run->name);
    log->zone_kind = xmalloc(run->sites.count, 1);
    for (size_t i = 0; i < run->sites.count; i++)
        log->zone_kind[i] = (uint8_t)zone_kind_of(run_text(run, run->sites.at[i].slot[SITE_NAME]));
    builder_index(builder);
    run->sums_over_cores = true;
    run->tree_keys = "risc";
    split_launches(run);
    warn_of_outliers(run);
    if ((options->labels && !label_launches(run, options->labels, error)) ||
        (options->ops_csv && !name_ops(run, options->ops_csv, error)))
        return false;
    for (size_t i = 0; i < COUNT_OF(keys); i++) run_add_key(run, &keys[i]);
    for (size_t i = 0; i < COUNT_OF(launch_keys); i++) add_launch_key(run, launch_keys[i]);
    if (log->launches.count && log->launches.at[0].key.chip != vec_last(&log->launches).key.chip)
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
        },
    .analysis = &TENSTORRENT_ANALYSIS,
    .claims_text = claims_text,
    .preamble_mib = LOG_PREAMBLE_MIB,
    .appends_files = true,
    .read = read_device_log,
    .finish = finish,
};
