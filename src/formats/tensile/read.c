#include "tensile.h"
#include "tracetop/io/lines.h"
#include "tracetop/io/scan.h"

#define KEYWORD "TIMING"

typedef struct {
    Builder *builder;
    Run *run;
    Log *log;
    Lines lines;
    uint32_t tracks[2]; /* known categories, unknown ones */
    Map site_of_name;
    Column *stretch_column;
    uint32_t stretch; /* the open one, or NONE */
    uint32_t solutions;
    uint64_t records;
} Reader;

static Location here(const Reader *reader) {
    return (Location){.file = source_name(reader->lines.stream->source), .line = reader->lines.number};
}

static uint32_t site_of(Reader *reader, Slice category) {
    Run *run = reader->run;
    Log *log = reader->log;
    StrId id = intern(&run->strings, category);
    uint32_t site = map_get(&reader->site_of_name, id);
    if (site != NONE) return site;
    site = builder_site(reader->builder, &(Site){.slot[SITE_NAME] = id});
    map_put(&reader->site_of_name, id, site);
    if (site < log->kinds.count) return site;
    const Hierarchy *hierarchy = &log->hierarchy;
    const char *name = run_text(run, id);
    Kind kind = {.category = category_named(hierarchy, name),
                 .outside = name_is_listed(name, hierarchy->outside.at, hierarchy->outside.count),
                 .is_wrapper = name_is_listed(name, hierarchy->wrappers.at, hierarchy->wrappers.count)};
    for (int part = 0; part < PARTS; part++) kind.parts |= (uint8_t)(same_text(name, hierarchy->parts[part]) << part);
    kind.outside |= kind.parts >> PART_OVERHEAD & 1;
    vec_push(&log->kinds, kind);
    return site;
}

static void open_stretch(Reader *reader, uint32_t solution) {
    reader->stretch = (uint32_t)reader->log->stretches.count;
    vec_push(&reader->log->stretches, (Stretch){(uint32_t)reader->log->problems.count - 1, solution});
}

static void join_problem(Reader *reader, const Kind *kind, uint32_t span, Slice milliseconds) {
    if (kind->parts >> PART_LAUNCH_FIRST & 1) reader->stretch = NONE;
    if (reader->stretch == NONE || kind->outside) return;
    if (kind->parts >> PART_SOLUTION_FIRST & 1) open_stretch(reader, ++reader->solutions);
    *column_u32(reader->stretch_column, span) = reader->stretch;
    if (!kind->parts) return;
    for (int part = 0; part < TIMED_PARTS; part++)
        if (kind->parts >> part & 1) parse_double(milliseconds, &vec_last(&reader->log->problems).last_ms[part]);
    if (kind->parts >> PART_SOLUTION_LAST & 1) open_stretch(reader, 0);
    if (kind->parts >> PART_LAST & 1) reader->stretch = NONE;
}

static void read_record(Reader *reader, Slice rest) {
    Run *run = reader->run;
    const char *colon = memchr(rest.at, ':', rest.length);
    Slice number = colon ? slice_trim(slice_between(colon + 1, rest.at + rest.length)) : (Slice){0};
    Ticks duration = 0;
    if (!colon || colon == rest.at || !parse_scaled(number, 9, &duration) || duration > TICK_LIMIT) {
        warn(&run->warnings, WARN_BAD_RECORD, here(reader),
             "a record is not TIMING:<category>:<milliseconds> and was skipped");
        return;
    }
    if (duration < 0)
        warn(&run->warnings, WARN_NEGATIVE_DURATION, here(reader),
             "a negative time, as a clock step gives, counts as 0");
    if (!reader->lines.terminated)
        warn(&run->warnings, WARN_UNTERMINATED, here(reader),
             "the last record has no line ending, so its time may be cut short");
    uint32_t site = site_of(reader, slice_between(rest.at, colon));
    const Kind *kind = &reader->log->kinds.at[site];
    join_problem(reader, kind,
                 builder_add_span(reader->builder, reader->tracks[kind->category == NONE], site, 0, MAX(duration, 0),
                                  reader->lines.offset),
                 number);
    reader->records++;
    reader->lines.stream->patience = 0;
}

/* Returns the number of pairs. */
static size_t parse_context(Reader *reader, Slice rest, bool grouped, Problem *problem, bool *continues) {
    size_t pairs = 0;
    for (Slice piece, key; slice_split(&rest, ',', &piece);) {
        if (!slice_split(&piece, '=', &key) || !piece.at) continue;
        key = slice_trim(key);
        pairs++;
        if (grouped && slice_is(key, "index")) *continues = !slice_is(slice_trim(piece), "0");
        if (grouped && (slice_is(key, "index") || slice_is(key, "total"))) continue;
        Strings *keys = &reader->log->context_keys;
        StrId id = keys->texts.count < CONTEXT_KEYS ? intern(keys, key) : strings_find(keys, key);
        if (id) problem->values[id - 1] = intern(&reader->run->strings, slice_trim(piece));
        else
            warn(&reader->run->warnings, WARN_LIMIT, here(reader), "a context key past the limit of %d was passed over",
                 CONTEXT_KEYS);
    }
    return pairs;
}

/* "1024x256x1536x1 Float>Float", and any other keys after it. */
static void describe_size(const Reader *reader, const Problem *problem, Text *size) {
    static const char *const separators[STANDARD_SIZES] = {"", "x", "x", "x", " ", ">"};
    bool standard = false;
    for (size_t i = 0; i < STANDARD_SIZES; i++) standard |= problem->values[i] != NO_STR;
    for (uint32_t i = 0; i < CONTEXT_KEYS; i++) {
        const char *value = run_text(reader->run, problem->values[i]);
        if (i < STANDARD_SIZES && standard) text_printf(size, "%s%s", separators[i], value ? value : "?");
        else if (value)
            text_printf(size, "%s%s=%s", size->count ? " " : "", strings_text(&reader->log->context_keys, i + 1),
                        value);
    }
}

static void read_context(Reader *reader, Slice rest, bool grouped) {
    enum { GEMMS_NAMED = 8 };
    Run *run = reader->run;
    Log *log = reader->log;
    Problem problem = {.gemms = 1};
    bool continues = false;
    if (!parse_context(reader, rest, grouped, &problem, &continues)) {
        warn(&run->warnings, WARN_BAD_RECORD, here(reader), "a context has no key=value pair and was skipped");
        return;
    }
    Text size = {0};
    continues &= reader->stretch != NONE;
    if (continues) text_printf(&size, "%s + ", run_text(run, vec_last(&log->problems).size));
    describe_size(reader, &problem, &size);
    if (!continues) {
        vec_push(&log->problems, problem);
        reader->solutions = 0;
        open_stretch(reader, 0);
    }
    Problem *open = &vec_last(&log->problems);
    if ((open->gemms += continues) <= GEMMS_NAMED) open->size = intern(&run->strings, text_slice(&size));
    vec_free(&size);
}

/* The keyword counts at the start of a line or after white space. */
static const char *find_keyword(Slice line) {
    for (const char *at = line.at, *end = at + line.length; (at = memchr(at, 'T', (size_t)(end - at))) != NULL; at++) {
        Slice rest = slice_between(at, end);
        if ((at == line.at || is_blank(at[-1])) &&
            (slice_starts(rest, KEYWORD ":") || slice_starts(rest, KEYWORD "_CONTEXT") ||
             slice_starts(rest, KEYWORD "_TS:")))
            return at;
    }
    return NULL;
}

static void read_line(Reader *reader) {
    Slice line = reader->lines.text;
    const char *keyword = slice_starts(line, KEYWORD ":") ? line.at : find_keyword(line);
    if (!keyword) return;
    if (keyword > line.at && slice_find(slice_between(line.at, keyword), "tensile.timing:")) {
        warn(&reader->run->warnings, WARN_DUPLICATE, here(reader),
             "pytest's captured copy of a record was not counted");
        return;
    }
    /* The end of a damaged gzip stream is known to be cut. */
    if (!reader->lines.terminated && source_end(reader->lines.stream->source) != SOURCE_COMPLETE) return;
    Slice rest = slice_between(keyword + strlen(KEYWORD), line.at + line.length);
    if (rest.at[0] == ':') read_record(reader, slice_from(rest, 1));
    else if (slice_starts(rest, "_TS:"))
        warn(&reader->run->warnings, WARN_IGNORED, here(reader),
             "a TIMING_TS record is not shown; the time between such stamps is part of the untracked time");
    else if (slice_starts(rest, "_CONTEXT:")) read_context(reader, slice_from(rest, strlen("_CONTEXT:")), false);
    else if (slice_starts(rest, "_CONTEXT_GROUPED:"))
        read_context(reader, slice_from(rest, strlen("_CONTEXT_GROUPED:")), true);
}

static void free_log(void *detail) {
    Log *log = detail;
    hierarchy_free(&log->hierarchy);
    strings_free(&log->context_keys);

    vec_free(&log->kinds);
    vec_free(&log->problems);
    vec_free(&log->stretches);
    text_list_free(&log->violations);
    free(log);
}

static bool start_log(Run *run, const LoadOptions *options, Error *error) {
    static const char *const sizes[STANDARD_SIZES] = {"M", "N", "K", "batch", "typeA", "typeD"};
    Log *log = xcalloc(1, sizeof *log);
    run->detail = log;
    run->free_detail = free_log;
    run->clock = PICOSECOND_CLOCK;
    for (size_t i = 0; i < STANDARD_SIZES; i++) intern_text(&log->context_keys, sizes[i]);
    return hierarchy_load(&log->hierarchy, options->hierarchy, error);
}

static void add_tracks(Reader *reader) {
    static const char *const labels[] = {"phases", "unknown categories"};
    Run *run = reader->run;
    uint32_t part = (uint32_t)run->parts.count - 1;
    for (uint32_t i = 0; i < COUNT_OF(labels); i++) {
        Track track = {.part = part,
                       .origin = part,
                       .order = i,
                       .slot = {[TRACK_PID] = run_intern(run, "0"),
                                [TRACK_TID] = intern_format(&run->strings, "%u", i),
                                [TRACK_LABEL] = run_intern(run, labels[i]),
                                [TRACK_PROCESS] = run_intern(run, "log"),
                                [TRACK_SOURCE] = run_intern(run, base_name(source_name(run->parts.at[part])))}};
        reader->tracks[i] = builder_add_track(reader->builder, &track);
    }
}

bool read_log(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    if (!run->detail && !start_log(run, options, error)) return false;
    Reader reader = {.builder = builder,
                     .run = run,
                     .log = run->detail,
                     .lines = {.stream = stream},
                     .stretch_column = run_column(run, STRETCH_COLUMN, COLUMN_INDEX),
                     .stretch = NONE};
    const char *name = source_name(stream->source), *start = json_skip_blanks(stream->at);
    bool looks_like_json = *start == '{' || (*start == '[' && strchr("{[\"", *json_skip_blanks(start + 1)));
    uint32_t first = run->span_count;
    size_t problems = reader.log->problems.count, stretches = reader.log->stretches.count;
    add_tracks(&reader);
    bool ok = true;
    while (ok && lines_next(&reader.lines)) {
        read_line(&reader);
        ok = builder_within_limits(builder, error);
    }
    lines_free(&reader.lines);
    map_free(&reader.site_of_name);
    if (ok && !reader.records && looks_like_json)
        ok = fail_not_a_trace(
            error, "%s: this JSON holds no trace events: neither a traceEvents array nor objects with \"ph\"", name);
    if (ok && !reader.records)
        ok = fail_not_a_trace(error,
                              "%s: no trace events and no TIMING: records. For a TensileLite log, run with "
                              "TimingInstrumentation=True and keep stderr with 2>&1",
                              name);
    if (ok && lay_out_records(run, first, error)) return true;
    run->span_count = first; /* the logs merged so far stay whole */
    reader.stretch_column->bytes.count = MIN(reader.stretch_column->bytes.count, first * sizeof(uint32_t));
    reader.log->problems.count = problems;
    reader.log->stretches.count = stretches;
    return false;
}
