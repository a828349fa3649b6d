#include "csv.h"
#include "tenstorrent.h"
#include "tracetop/io/lines.h"

#include <inttypes.h>

typedef enum {
    CHIP,
    X,
    Y,
    RISC,
    TIMER,
    TIME,
    DATA,
    HOST_ID,
    RUN_ID,
    TRACE,
    REPLAY,
    ZONE,
    TYPE,
    LOGICAL_X,
    FIELDS
} Field;

enum { COORDINATE_LIMIT = 1023 };

typedef struct {
    Builder *builder;
    Run *run;
    DeviceLog *log;
    Lines lines;
    Error *error;
    double mhz, next_mhz; /* of this section, and of a clock line that awaits its header */
    bool has_header;
    char delimiter;
    uint32_t column[FIELDS];
    size_t needed, columns; /* cells up to the last one used, and in all */
    size_t time_digits;     /* in the row before */
    VEC(Row) rows;
    Map tracks, sites;
    LaunchKey last_key;
    uint32_t last_key_number;
} Reader;

static Location here(const Reader *reader) {
    return (Location){.file = source_name(reader->lines.stream->source), .line = reader->lines.number};
}

static bool read_clock(Slice line, double *mhz) {
    const char *at = slice_find(line, "CHIP_FREQ[MHz]:"), *old = slice_find(line, "Chip clock is at");
    if (!at && !old) return false;
    char *rest = xstrndup(at ? at : old, (size_t)(line.at + line.length - (at ? at : old))),
         *digits = rest + strcspn(rest, "0123456789");
    *mhz = strtod(digits, NULL) * (old && strstr(rest, "GHz") ? 1000 : 1);
    if (!(*mhz >= 1 && *mhz <= 1e6)) *mhz = 0;
    free(rest);
    return true;
}

static void end_section(Reader *reader) {
    if (!reader->has_header) return;
    pair_zones(reader->builder, reader->rows.at, reader->rows.count);
    reader->rows.count = 0;
    vec_push(&reader->log->sections,
             (Section){reader->mhz, reader->run->span_count, (uint32_t)reader->run->marks.count});
}

static bool read_header(Reader *reader) {
    static const char *const titles[FIELDS][2] = {
        [CHIP] = {"PCIe slot", "chip_id"},
        [X] = {"core_x"},
        [Y] = {"core_y"},
        [RISC] = {"RISC processor type"},
        [TIMER] = {"timer_id"},
        [TIME] = {"time[cycles since reset]"},
        [DATA] = {"data", "stat value"},
        [HOST_ID] = {"run host ID"},
        [RUN_ID] = {"run ID"},
        [TRACE] = {"trace id"},
        [REPLAY] = {"trace id counter"},
        [ZONE] = {"zone name"},
        [TYPE] = {"type", "zone phase"},
        [LOGICAL_X] = {"logical_x"},
    };
    Slice cells[CSV_CELLS];
    char delimiter = csv_delimiter(reader->lines.text);
    size_t count = csv_split(reader->lines.text, delimiter, cells, CSV_CELLS);
    if (csv_find(cells, count, "core_x") == NONE && csv_find(cells, count, titles[RISC][0]) == NONE) return false;
    end_section(reader);
    reader->has_header = true;
    reader->lines.stream->patience = 0;
    reader->mhz = reader->next_mhz;
    reader->delimiter = delimiter;
    reader->needed = 0;
    for (reader->columns = count; !cells[reader->columns - 1].length;) reader->columns--;
    for (int field = 0; field < FIELDS; field++) {
        uint32_t *column = &reader->column[field];
        *column = csv_find(cells, count, titles[field][0]);
        if (*column == NONE && titles[field][1]) *column = csv_find(cells, count, titles[field][1]);
        if (*column != NONE && field != LOGICAL_X) reader->needed = MAX(reader->needed, (size_t)*column + 1);
    }
    for (int field = 0; field < FIELDS; field++) {
        bool named_zones = reader->column[ZONE] != NONE || reader->column[TYPE] != NONE;
        bool required = field == TIMER ? !named_zones : field == ZONE || field == TYPE ? named_zones : field <= TIME;
        if (required && reader->column[field] == NONE && !reader->error->message[0])
            error_set(reader->error, ERROR_FAILED,
                      "%s:%" PRIu64 ": the header has no column '%s'; use the log as the profiler wrote it",
                      here(reader).file, reader->lines.number, titles[field][0]);
    }
    return true;
}

static uint32_t track_of(Reader *reader, Core core, StrId risc) {
    Run *run = reader->run;
    uint32_t track = map_get_or_put(&reader->tracks, pair_key(core.chip << 20 | core.x << 10 | core.y, risc),
                                    (uint32_t)run->tracks.count);
    if (track < run->tracks.count) return track;
    Strings *strings = &run->strings;
    StrId chip = intern_format(strings, "%u", core.chip);
    vec_push(&reader->log->core_of_track, core);
    return builder_add_track(
        reader->builder,
        &(Track){.part = (uint32_t)run->parts.count - 1,
                 .process_order = core.chip << 20 | core.x << 10 | core.y,
                 .slot = {[TRACK_PID] = chip,
                          [TRACK_TID] = intern_format(strings, "%u,%u %s", core.x, core.y, run_text(run, risc)),
                          [TRACK_LABEL] = risc,
                          [TRACK_PROCESS] = intern_format(strings, "chip %u core %u,%u", core.chip, core.x, core.y),
                          [SLOT_CHIP] = chip,
                          [SLOT_X] = intern_format(strings, "%u", core.x),
                          [SLOT_Y] = intern_format(strings, "%u", core.y)}});
}

static uint64_t integer_or(Slice cell, uint64_t absent) {
    uint64_t value = 0;
    return cell.length && csv_integer(cell, &value) == CELL_INTEGER ? value : absent;
}

static uint32_t key_of(Reader *reader, const Slice *field, uint32_t chip) {
    LaunchKey key = {
        .chip = chip, .section = (uint32_t)reader->log->sections.count, .trace = UINT64_MAX, .replay = UINT64_MAX};
    if (reader->column[LOGICAL_X] != NONE) { /* the streaming profiler keeps the program's id here */
        key.id = integer_or(field[TRACE], 0);
    } else {
        key.id = integer_or(reader->column[HOST_ID] != NONE ? field[HOST_ID] : field[RUN_ID], 0);
        key.trace = integer_or(field[TRACE], UINT64_MAX);
        key.replay = integer_or(field[REPLAY], UINT64_MAX);
    }
    if (!reader->last_key_number || memcmp(&key, &reader->last_key, sizeof key) != 0)
        reader->last_key_number = intern(&reader->log->keys, (Slice){(const char *)&key, sizeof key});
    reader->last_key = key;
    return reader->last_key_number - 1;
}

/* The oldest layout has no names: timers 1 to 4 are the edges of the firmware and the kernel. */
static StrId name_by_timer(Run *run, const Slice *field, RowType *type) {
    uint64_t timer = integer_or(field[TIMER], 0);
    *type = timer < 1 || timer > 4 ? ROW_INSTANT : timer <= 2 ? ROW_START : ROW_END;
    if (*type == ROW_INSTANT) return intern_format(&run->strings, "timer %" PRIu64, timer);
    int length = slice_starts(field[RISC], "TRISC") ? (int)strlen("TRISC") : (int)MIN(field[RISC].length, 64);
    return intern_format(&run->strings, "%.*s-%s", length, field[RISC].at, timer == 1 || timer == 4 ? "FW" : "KERNEL");
}

static StrId name_by_zone(Run *run, const Slice *field, RowType *type) {
    Slice word = field[TYPE];
    *type = slice_is(word, "ZONE_START") || slice_is(word, "begin") ? ROW_START
            : slice_is(word, "ZONE_END") || slice_is(word, "end")   ? ROW_END
            : slice_is(word, "ZONE_TOTAL") || slice_is(word, "sum") ? ROW_TOTAL
                                                                    : ROW_INSTANT;
    if (field[ZONE].length || *type != ROW_INSTANT) return intern(&run->strings, field[ZONE]);
    uint64_t timer = integer_or(field[TIMER], 0);
    return timer == 12345  ? run_intern(run, "NoC event")
           : timer == 9090 ? run_intern(run, "hardware counter")
                           : intern_format(&run->strings, "timer %" PRIu64, timer);
}

static void add_row(Reader *reader, const Slice *field, Core core, Ticks time) {
    Run *run = reader->run;
    Row row = {.time = time, .offset = reader->lines.offset};
    StrId risc = intern(&run->strings, field[RISC]),
          name = (reader->column[ZONE] == NONE ? name_by_timer : name_by_zone)(run, field, &row.type);
    row.track = track_of(reader, core, risc);
    if (row.type >= ROW_TOTAL) {
        uint64_t cycles = 0;
        bool summed = row.type == ROW_TOTAL && csv_integer(field[DATA], &cycles) == CELL_INTEGER;
        if (row.type == ROW_TOTAL && !summed)
            warn(&run->warnings, WARN_BAD_VALUE, here(reader),
                 "a zone total is no whole number of cycles and was left out");
        vec_push(&run->marks, (Mark){time, row.offset, summed ? (double)cycles : NAN, row.track, name});
        return;
    }
    if ((row.site = map_get(&reader->sites, pair_key(name, risc))) == NONE)
        map_put(&reader->sites, pair_key(name, risc),
                row.site = builder_site(reader->builder, &(Site){.slot = {[SITE_NAME] = name, [SLOT_RISC] = risc}}));
    row.key = key_of(reader, field, core.chip);
    vec_push(&reader->rows, row);
}

/* A last line with no ending is whole if a cell follows those in use, or its time is as long as the one before. */
static bool is_cut(const Reader *reader, size_t cells, Slice time) {
    if (reader->lines.terminated || cells > reader->needed) return false;
    return cells < reader->columns ||
           (reader->column[TIME] + 1 == reader->needed && time.length != reader->time_digits);
}

static bool is_cut_after_used_cells(const Reader *reader, size_t cells) {
    Slice all[CSV_CELLS];
    return !reader->lines.terminated && cells > reader->needed &&
           csv_split(reader->lines.text, reader->delimiter, all, CSV_CELLS) < reader->columns;
}

static bool read_row(Reader *reader) {
    Slice cells[CSV_CELLS + 1], field[FIELDS];
    size_t count = csv_split(reader->lines.text, reader->delimiter, cells, reader->needed + 1);
    for (int i = 0; i < FIELDS; i++) field[i] = reader->column[i] < count ? cells[reader->column[i]] : SLICE("");
    if (is_cut(reader, count, field[TIME]) && is_digit(*field[CHIP].at)) {
        warn(&reader->run->warnings, WARN_TRUNCATED, here(reader),
             "the file is cut off; the rows before this one are shown");
        return true;
    }
    if (is_cut_after_used_cells(reader, count))
        warn(&reader->run->warnings, WARN_TRUNCATED, here(reader), "the file is cut off; the rows so far are shown");
    uint64_t chip = integer_or(field[CHIP], UINT64_MAX), x = integer_or(field[X], UINT64_MAX),
             y = integer_or(field[Y], UINT64_MAX), time = 0;
    if (count < reader->needed || MAX(chip, MAX(x, y)) > COORDINATE_LIMIT || !field[RISC].length) return false;
    IntegerCell exactness = csv_integer(field[TIME], &time);
    if (exactness == CELL_ROUNDED)
        error_set(reader->error, ERROR_FAILED,
                  "%s:%" PRIu64 ": the cycle count %.*s was rounded, as a spreadsheet does when it saves; use the log "
                  "as the profiler wrote it",
                  here(reader).file, reader->lines.number, (int)MIN(field[TIME].length, 40), field[TIME].at);
    if (exactness != CELL_INTEGER || time > TICK_LIMIT) return false;
    reader->time_digits = field[TIME].length;
    add_row(reader, field, (Core){(uint32_t)chip, (uint32_t)x, (uint32_t)y}, (Ticks)time);
    return true;
}

static bool is_empty_row(Slice line) {
    for (size_t i = 0; i < line.length; i++)
        if (!is_blank(line.at[i]) && !strchr(",;\"", line.at[i])) return false;
    return true;
}

static void read_line(Reader *reader) {
    Slice line = reader->lines.text;
    if ((reader->has_header && read_row(reader)) || is_empty_row(line) || read_clock(line, &reader->next_mhz) ||
        read_header(reader))
        return;
    if (slice_starts(line, "OP CODE") || slice_starts(line, "\"OP CODE\"") ||
        (!reader->has_header && slice_find(line, "GLOBAL CALL COUNT")))
        error_set(reader->error, ERROR_NOT_A_TRACE,
                  "%s: this is an ops report, which names the ops of a device log; run: tracetop --ops-csv %s "
                  "profile_log_device.csv",
                  here(reader).file, here(reader).file);
    else if (reader->has_header)
        warn(&reader->run->warnings, WARN_BAD_RECORD, here(reader),
             "a row has too few cells, or its chip, core or time is no whole number; it was skipped");
    else warn(&reader->run->warnings, WARN_EXTRA_TEXT, here(reader), "a line before the header was passed over");
}

static void free_log(void *detail) {
    DeviceLog *log = detail;
    strings_free(&log->keys);
    vec_free(&log->core_of_track);
    vec_free(&log->sections);
    vec_free(&log->launches);
    map_free(&log->origins);
    vec_free(&log->shifts);
    free(log->zone_kind);
    free(log);
}

bool read_device_log(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    (void)options;
    if (!run->detail) run->detail = xcalloc(1, sizeof(DeviceLog));
    run->free_detail = free_log;
    Reader reader = {.builder = builder, .run = run, .log = run->detail, .lines = {.stream = stream}, .error = error};
    size_t marks = run->marks.count, sections = reader.log->sections.count, tracks = run->tracks.count;
    uint32_t spans = run->span_count;
    error->message[0] = '\0';
    while (!error->message[0] && builder_within_limits(builder, error) && lines_next(&reader.lines)) read_line(&reader);
    if (!error->message[0] && !reader.has_header)
        error_set(error, ERROR_FAILED, "%s: the device log ends before its header; record it again",
                  source_name(stream->source));
    bool ok = !error->message[0];
    if (ok) {
        end_section(&reader);
    } else { /* the logs merged so far stay whole */
        run->span_count = spans;
        run->marks.count = marks;
        reader.log->sections.count = sections;
        reader.log->core_of_track.count = tracks;
    }
    lines_free(&reader.lines);
    vec_free(&reader.rows);
    map_free(&reader.tracks);
    map_free(&reader.sites);
    return ok;
}
