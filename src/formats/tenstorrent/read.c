/* The lines of a device log, read into tracks, sites, marks and the rows that are paired into spans. */
#include "csv.h"
#include "header.h"
#include "tenstorrent.h"
#include "tracetop/io/lines.h"

#include <inttypes.h>

enum { COORDINATE_BITS = 10, COORDINATE_LIMIT = (1 << COORDINATE_BITS) - 1 };
enum { RISC_NAME_LIMIT = 64, QUOTED_TIME_LIMIT = 40 };

enum {
    TIMER_FIRMWARE_START = 1,
    TIMER_KERNEL_START = 2,
    TIMER_KERNEL_END = 3,
    TIMER_FIRMWARE_END = 4,
    TIMER_HARDWARE_COUNTER = 9090,
    TIMER_NOC_EVENT = 12345,
};

typedef struct {
    Builder *builder;
    Run *run;
    DeviceLog *log;
    Lines lines;
    Error *error;
    const char *ops_csv; /* the report that names this file's launches, or NULL */

    bool has_header;
    DeviceHeader header;
    double mhz, next_mhz; /* of this section, and of a clock line that awaits its header */
    size_t time_digits;   /* in the row before */
    VEC(Row) rows;        /* of this section */

    Map tracks, sites;
    LaunchKey last_key;
    StrId last_key_id; /* NO_STR before the first */
} Reader;

static Location here(const Reader *reader) {
    return (Location){.file = source_name(reader->lines.stream->source), .line = reader->lines.number};
}

static bool has_failed(const Reader *reader) { return reader->error->message[0] != '\0'; }

static void end_section(const Reader *reader, Builder *builder) {
    const Run *run = builder->run;
    DeviceLog *log = run->detail;
    pair_zones(builder, reader->rows.at, reader->rows.count);

    Section section = {.mhz = reader->mhz, .end_span = run->span_count, .end_mark = (uint32_t)run->marks.count};
    section.report = intern_text(&log->reports, reader->ops_csv);
    vec_push(&log->sections, section);
}

static bool end_file(const void *reader, Builder *builder, Error *error) {
    (void)error;

    end_section(reader, builder);
    return true;
}

static bool read_header(Reader *reader) {
    if (!parse_device_header(reader->lines.text, &reader->header)) return false;

    if (reader->has_header) end_section(reader, reader->builder);
    reader->rows.count = 0;
    reader->has_header = true;
    reader->lines.stream->patience = 0;
    reader->mhz = reader->next_mhz;

    const char *missing = missing_device_column(&reader->header);
    if (missing && !has_failed(reader))
        error_set(reader->error, ERROR_FAILED,
                  "%s:%" PRIu64 ": the header has no column '%s'; use the log as the profiler wrote it",
                  here(reader).file, reader->lines.number, missing);
    return true;
}

/* Orders cores by chip, then x, then y. */
static uint32_t core_number(Core core) { return (core.chip << COORDINATE_BITS | core.x) << COORDINATE_BITS | core.y; }

static uint32_t add_track(Reader *reader, Core core, StrId risc) {
    Run *run = reader->run;
    Strings *strings = &run->strings;
    Track track = {.part = (uint32_t)run->parts.count - 1, .process_order = core_number(core)};

    track.slot[TRACK_PID] = intern_format(strings, "%u", core.chip);
    track.slot[TRACK_TID] = intern_format(strings, "%u,%u %s", core.x, core.y, run_text(run, risc));
    track.slot[TRACK_LABEL] = risc;
    track.slot[TRACK_PROCESS] = intern_format(strings, "chip %u core %u,%u", core.chip, core.x, core.y);
    track.slot[SLOT_CHIP] = track.slot[TRACK_PID];
    track.slot[SLOT_X] = intern_format(strings, "%u", core.x);
    track.slot[SLOT_Y] = intern_format(strings, "%u", core.y);

    vec_push(&reader->log->core_of_track, core);
    return builder_add_track(reader->builder, &track);
}

static uint32_t track_of(Reader *reader, Core core, StrId risc) {
    uint32_t count = (uint32_t)reader->run->tracks.count;
    uint32_t track = map_get_or_put(&reader->tracks, pair_key(core_number(core), risc), count);

    return track < count ? track : add_track(reader, core, risc);
}

static uint32_t site_of(Reader *reader, StrId name, StrId risc) {
    uint32_t site = map_get(&reader->sites, pair_key(name, risc));
    if (site != NONE) return site;

    site = builder_site(reader->builder, &(Site){.slot = {[SITE_NAME] = name, [SLOT_RISC] = risc}});
    map_put(&reader->sites, pair_key(name, risc), site);
    return site;
}

/* The index of the row's key in log->keys. */
static uint32_t key_of(Reader *reader, const Slice *field, uint32_t chip) {
    uint32_t section = (uint32_t)reader->log->sections.count;
    LaunchKey key = {.chip = chip, .section = section, .trace = UNTRACED, .replay = UNTRACED};

    if (header_has(&reader->header, FIELD_LOGICAL_X)) { /* the streaming profiler keeps the program's id here */
        key.id = csv_integer_or(field[FIELD_TRACE], 0);
    } else {
        Field id = header_has(&reader->header, FIELD_HOST_ID) ? FIELD_HOST_ID : FIELD_RUN_ID;
        key.id = csv_integer_or(field[id], 0);
        key.trace = csv_integer_or(field[FIELD_TRACE], UNTRACED);
        key.replay = csv_integer_or(field[FIELD_REPLAY], UNTRACED);
    }

    if (reader->last_key_id == NO_STR || memcmp(&key, &reader->last_key, sizeof key) != 0) {
        reader->last_key = key;
        reader->last_key_id = intern(&reader->log->keys, launch_key_bytes(&key));
    }
    return reader->last_key_id - 1;
}

static RowType type_by_timer(uint64_t timer) {
    if (timer == TIMER_FIRMWARE_START || timer == TIMER_KERNEL_START) return ROW_START;
    if (timer == TIMER_FIRMWARE_END || timer == TIMER_KERNEL_END) return ROW_END;
    return ROW_INSTANT;
}

/* The oldest layout has no names, so its zones get those of the later ones. */
static StrId name_by_timer(Run *run, uint64_t timer, Slice risc) {
    if (type_by_timer(timer) == ROW_INSTANT) return intern_format(&run->strings, "timer %" PRIu64, timer);

    bool is_firmware = timer == TIMER_FIRMWARE_START || timer == TIMER_FIRMWARE_END;
    if (slice_starts(risc, "TRISC")) risc = SLICE("TRISC");
    return intern_format(&run->strings, "%.*s-%s", (int)MIN(risc.length, RISC_NAME_LIMIT), risc.at,
                         is_firmware ? "FW" : "KERNEL");
}

static RowType type_by_word(Slice word) {
    if (slice_is(word, "ZONE_START") || slice_is(word, "begin")) return ROW_START;
    if (slice_is(word, "ZONE_END") || slice_is(word, "end")) return ROW_END;
    if (slice_is(word, "ZONE_TOTAL") || slice_is(word, "sum")) return ROW_TOTAL;
    return ROW_INSTANT;
}

static StrId name_of_counter(Reader *reader) {
    Run *run = reader->run;
    StrId name = read_counter(run, reader->lines.text, reader->lines.offset);
    if (name) return name;

    warn(&run->warnings, WARN_IGNORED, here(reader),
         "a hardware counter's meta data lacks its type, value or ref cnt; it is only marked");
    return run_intern(run, "hardware counter");
}

static StrId name_by_zone(Reader *reader, const Slice *field, RowType type) {
    Run *run = reader->run;
    if (field[FIELD_ZONE].length || type != ROW_INSTANT) return intern(&run->strings, field[FIELD_ZONE]);

    uint64_t timer = csv_integer_or(field[FIELD_TIMER], 0);
    if (timer == TIMER_NOC_EVENT) return run_intern(run, "NoC event");
    if (timer == TIMER_HARDWARE_COUNTER) return name_of_counter(reader);
    return intern_format(&run->strings, "timer %" PRIu64, timer);
}

static void add_mark(Reader *reader, const Row *row, StrId name, Slice data) {
    Run *run = reader->run;
    Mark mark = {.time = row->time, .offset = row->offset, .value = NAN, .track = row->track, .name = name};

    if (row->type == ROW_TOTAL) {
        uint64_t cycles = 0;
        if (csv_integer(data, &cycles) == CELL_INTEGER) mark.value = (double)cycles;
        else
            warn(&run->warnings, WARN_BAD_VALUE, here(reader),
                 "a zone total is no whole number of cycles and was left out");
    }
    vec_push(&run->marks, mark);
}

static void add_row(Reader *reader, const Slice *field, Core core, Ticks time) {
    Run *run = reader->run;
    Row row = {.time = time, .offset = reader->lines.offset};
    StrId risc = intern(&run->strings, field[FIELD_RISC]);
    StrId name = NO_STR;

    if (header_has(&reader->header, FIELD_ZONE)) {
        row.type = type_by_word(field[FIELD_TYPE]);
        name = name_by_zone(reader, field, row.type);
    } else {
        uint64_t timer = csv_integer_or(field[FIELD_TIMER], 0);
        row.type = type_by_timer(timer);
        name = name_by_timer(run, timer, field[FIELD_RISC]);
    }
    row.track = track_of(reader, core, risc);

    if (!row_is_edge(&row)) {
        add_mark(reader, &row, name, field[FIELD_DATA]);
        return;
    }

    row.site = site_of(reader, name, risc);
    row.key = key_of(reader, field, core.chip);
    vec_push(&reader->rows, row);
}

/* A last line with no ending is whole if a cell follows those in use, or its time is as long as the one before. */
static bool is_cut(const Reader *reader, size_t cells, Slice time) {
    const DeviceHeader *header = &reader->header;
    if (reader->lines.terminated || cells > header->needed) return false;
    if (cells < header->columns) return true;

    bool time_is_last = header->column[FIELD_TIME] + 1 == header->needed;
    return time_is_last && time.length != reader->time_digits;
}

static bool is_cut_after_used_cells(const Reader *reader, size_t cells) {
    const DeviceHeader *header = &reader->header;
    if (reader->lines.terminated || cells <= header->needed) return false;

    Slice all[CSV_CELLS];
    return csv_split(reader->lines.text, header->delimiter, all, CSV_CELLS) < header->columns;
}

/* Fills in every field, and returns the number of cells, counting at most one past those in use. */
static size_t split_fields(const Reader *reader, Slice *field) {
    const DeviceHeader *header = &reader->header;
    Slice cells[CSV_CELLS + 1];
    size_t count = csv_split(reader->lines.text, header->delimiter, cells, header->needed + 1);

    for (Field i = 0; i < FIELDS; i++) field[i] = header->column[i] < count ? cells[header->column[i]] : SLICE("");
    return count;
}

static bool read_core(const Slice *field, Core *core) {
    uint64_t chip = csv_integer_or(field[FIELD_CHIP], UINT64_MAX);
    uint64_t x = csv_integer_or(field[FIELD_X], UINT64_MAX);
    uint64_t y = csv_integer_or(field[FIELD_Y], UINT64_MAX);
    if (chip > COORDINATE_LIMIT || x > COORDINATE_LIMIT || y > COORDINATE_LIMIT) return false;

    *core = (Core){(uint32_t)chip, (uint32_t)x, (uint32_t)y};
    return true;
}

static bool read_time(Reader *reader, Slice cell, Ticks *time) {
    uint64_t cycles = 0;
    IntegerCell exactness = csv_integer(cell, &cycles);

    if (exactness == CELL_ROUNDED)
        error_set(reader->error, ERROR_FAILED,
                  "%s:%" PRIu64 ": the cycle count %.*s was rounded, as a spreadsheet does when it saves; use the log "
                  "as the profiler wrote it",
                  here(reader).file, reader->lines.number, (int)MIN(cell.length, QUOTED_TIME_LIMIT), cell.at);
    if (exactness != CELL_INTEGER || cycles > TICK_LIMIT) return false;

    reader->time_digits = cell.length;
    *time = (Ticks)cycles;
    return true;
}

/* False if the line is no row. */
static bool read_row(Reader *reader) {
    Warnings *warnings = &reader->run->warnings;
    Slice field[FIELDS];
    size_t count = split_fields(reader, field);

    if (is_cut(reader, count, field[FIELD_TIME]) && is_digit(*field[FIELD_CHIP].at)) {
        warn(warnings, WARN_TRUNCATED, here(reader), "the file is cut off; the rows before this one are shown");
        return true;
    }
    if (is_cut_after_used_cells(reader, count))
        warn(warnings, WARN_TRUNCATED, here(reader), "the file is cut off; the rows so far are shown");
    if (count < reader->header.needed || !field[FIELD_RISC].length) return false;

    Core core;
    Ticks time = 0;
    if (!read_core(field, &core) || !read_time(reader, field[FIELD_TIME], &time)) return false;

    add_row(reader, field, core, time);
    return true;
}

static bool is_empty_row(Slice line) {
    for (size_t i = 0; i < line.length; i++)
        if (!is_blank(line.at[i]) && !strchr(",;\"", line.at[i])) return false;
    return true;
}

static bool is_ops_header(const Reader *reader, Slice line) {
    if (slice_starts(line, "OP CODE") || slice_starts(line, "\"OP CODE\"")) return true;
    return !reader->has_header && slice_find(line, "GLOBAL CALL COUNT");
}

static void read_line(Reader *reader) {
    Slice line = reader->lines.text;

    if (reader->has_header && read_row(reader)) return;
    if (is_empty_row(line)) return;
    if (parse_device_clock(line, &reader->next_mhz)) return;
    if (read_header(reader)) return;

    Warnings *warnings = &reader->run->warnings;
    Location where = here(reader);
    if (is_ops_header(reader, line))
        error_set(reader->error, ERROR_NOT_A_TRACE,
                  "%s: an ops report follows other text or a device log; keep it in a file of its own", where.file);
    else if (reader->has_header)
        warn(warnings, WARN_BAD_RECORD, where,
             "a row has too few cells, or its chip, core or time is no whole number; it was skipped");
    else warn(warnings, WARN_EXTRA_TEXT, where, "a line before the header was passed over");
}

static bool read_sections(Reader *reader) {
    reader->error->message[0] = '\0';

    for (;;) {
        if (!builder_within_limits(reader->builder, reader->error)) return false;
        if (!lines_next(&reader->lines)) break;

        read_line(reader);
        if (has_failed(reader)) return false;
    }
    if (!reader->has_header)
        return fail(reader->error, "%s: the device log ends before its header; record it again", here(reader).file);

    return end_file(reader, reader->builder, reader->error);
}

static void free_log(void *detail) {
    DeviceLog *log = detail;

    strings_free(&log->keys);
    vec_free(&log->core_of_track);
    vec_free(&log->sections);
    vec_free(&log->launches);
    map_free(&log->origins);
    vec_free(&log->shifts);
    strings_free(&log->reports);
    run_free(log->report);
    vec_free(&log->counters);
    map_free(&log->counter_at);
    free(log->zone_kind);
    free(log);
}

/* The rest is made only when the run is finished. */
static void *copy_log(const void *detail) {
    DeviceLog *log = xmemdup(detail, 1, sizeof *log);

    log->keys = strings_copy(&log->keys);
    log->reports = strings_copy(&log->reports);
    log->counter_at = map_copy(&log->counter_at);
    vec_unshare(&log->core_of_track);
    vec_unshare(&log->sections);
    vec_unshare(&log->counters);
    return log;
}

bool read_device_log(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    Run *run = builder->run;

    if (!run->detail) run->detail = xcalloc(1, sizeof(DeviceLog));
    run->free_detail = free_log;
    run->copy_detail = copy_log;

    DeviceLog *log = run->detail;
    uint32_t spans_before = run->span_count;
    size_t marks_before = run->marks.count;
    size_t tracks_before = run->tracks.count;
    size_t sections_before = log->sections.count;

    Reader reader = {.builder = builder,
                     .run = run,
                     .log = log,
                     .lines = {.stream = stream},
                     .error = error,
                     .ops_csv = options->ops_csv};
    builder->ender = (Ender){end_file, &reader};
    bool ok = read_sections(&reader);
    builder->ender = (Ender){0};

    if (!ok) {
        run->span_count = spans_before;
        run->marks.count = marks_before;
        log->core_of_track.count = tracks_before;
        log->sections.count = sections_before;
    }

    lines_free(&reader.lines);
    vec_free(&reader.rows);
    map_free(&reader.tracks);
    map_free(&reader.sites);
    return ok;
}
