/* Finds the records and contexts among whatever else a log holds. */
#include "tensile.h"
#include "tracetop/io/lines.h"
#include "tracetop/io/scan.h"

#define KEYWORD "TIMING"
#define RECORD_PREFIX KEYWORD ":"
#define STAMP_PREFIX KEYWORD "_TS:"
#define CONTEXT_STEM KEYWORD "_CONTEXT"
#define CONTEXT_PREFIX CONTEXT_STEM ":"
#define GROUPED_PREFIX CONTEXT_STEM "_GROUPED:"

enum {
    TICK_DECIMALS = 9, /* of a millisecond */
    GEMMS_NAMED = 8,   /* in the size of a grouped problem */
};

typedef struct {
    Builder *builder;
    Run *run;
    Log *log;
    Lines lines;
    TestScan tests;
    uint32_t tracks[LOG_TRACKS];
    Map site_of_name;
    Column *stretch_column;
    uint32_t stretch;   /* the open one, or NONE */
    uint32_t solutions; /* of the open problem */
    uint32_t first_span;
    uint64_t records;
} Reader;

/* What a context line says. */
typedef struct {
    Problem problem;
    size_t pairs;
    bool continues; /* it is a later GEMM of a group */
} Context;

/* How much had been read before a file. */
typedef struct {
    uint32_t spans;
    size_t problems, stretches, tests;
} Checkpoint;

static Location here(const Reader *reader) {
    return (Location){.file = source_name(reader->lines.stream->source), .line = reader->lines.number};
}

static Kind kind_named(const Hierarchy *hierarchy, const char *name) {
    Kind kind = {.category = category_named(hierarchy, name)};

    for (int part = 0; part < PARTS; part++)
        if (same_text(name, hierarchy->parts[part])) kind.parts |= (uint8_t)(1U << part);

    kind.outside = patterns_match(&hierarchy->outside, name) || kind_plays(&kind, PART_OVERHEAD);
    kind.is_wrapper = patterns_match(&hierarchy->wrappers, name);
    return kind;
}

static uint32_t site_of(Reader *reader, Slice category) {
    Run *run = reader->run;
    Log *log = reader->log;
    StrId name = intern(&run->strings, category);
    uint32_t site = map_get(&reader->site_of_name, name);
    if (site != NONE) return site;

    site = builder_site(reader->builder, &(Site){.slot[SITE_NAME] = name});
    map_put(&reader->site_of_name, name, site);

    bool is_from_earlier_file = site < log->kinds.count;
    if (!is_from_earlier_file) vec_push(&log->kinds, kind_named(&log->hierarchy, run_text(run, name)));
    return site;
}

static void open_stretch(Reader *reader, uint32_t solution) {
    Log *log = reader->log;
    Stretch stretch = {.problem = (uint32_t)log->problems.count - 1, .solution = solution};

    reader->stretch = (uint32_t)log->stretches.count;
    vec_push(&log->stretches, stretch);
}

static void join_problem(Reader *reader, const Kind *kind, uint32_t span, Slice milliseconds) {
    if (kind_plays(kind, PART_LAUNCH_FIRST)) reader->stretch = NONE;
    if (reader->stretch == NONE || kind->outside) return;

    if (kind_plays(kind, PART_SOLUTION_FIRST)) {
        reader->solutions++;
        open_stretch(reader, reader->solutions);
    }

    *column_u32(reader->stretch_column, span) = reader->stretch;
    if (!kind->parts) return;

    Problem *problem = &vec_last(&reader->log->problems);
    for (int part = 0; part < TIMED_PARTS; part++)
        if (kind_plays(kind, (Part)part)) parse_double(milliseconds, &problem->last_ms[part]);

    if (kind_plays(kind, PART_SOLUTION_LAST)) open_stretch(reader, NO_SOLUTION);
    if (kind_plays(kind, PART_LAST)) reader->stretch = NONE;
}

static bool split_record(Slice text, Slice *category, Slice *milliseconds) {
    const char *colon = memchr(text.at, ':', text.length);
    if (!colon || colon == text.at) return false;

    *category = slice_between(text.at, colon);
    *milliseconds = slice_trim(slice_between(colon + 1, text.at + text.length));
    return true;
}

static bool parse_duration(Slice milliseconds, Ticks *duration) {
    return parse_scaled(milliseconds, TICK_DECIMALS, duration) && *duration <= TICK_LIMIT;
}

static void read_record(Reader *reader, Slice text) {
    Run *run = reader->run;
    Slice category, milliseconds;
    Ticks duration = 0;

    if (!split_record(text, &category, &milliseconds) || !parse_duration(milliseconds, &duration)) {
        warn(&run->warnings, WARN_BAD_RECORD, here(reader),
             "a record is not TIMING:<category>:<milliseconds> and was skipped");
        return;
    }

    if (duration < 0) {
        warn(&run->warnings, WARN_NEGATIVE_DURATION, here(reader),
             "a negative time, as a clock step gives, counts as 0");
        duration = 0;
    }
    if (!reader->lines.terminated)
        warn(&run->warnings, WARN_UNTERMINATED, here(reader),
             "the last record has no line ending, so its time may be cut short");

    uint32_t site = site_of(reader, category);
    const Kind *kind = &reader->log->kinds.at[site];
    uint32_t track = kind_is_known(kind) ? reader->tracks[LOG_TRACK_KNOWN] : reader->tracks[LOG_TRACK_UNKNOWN];
    uint32_t span = builder_add_span(reader->builder, track, site, 0, duration, reader->lines.offset);

    join_problem(reader, kind, span, milliseconds);
    reader->records++;
    reader->lines.stream->patience = 0;
}

static void set_context_value(Reader *reader, Problem *problem, Slice key, Slice value) {
    Run *run = reader->run;
    Strings *keys = &reader->log->context_keys;

    StrId id = strings_find(keys, key);
    if (id == NO_STR && keys->texts.count < CONTEXT_KEYS) id = intern(keys, key);
    if (id == NO_STR) {
        warn(&run->warnings, WARN_LIMIT, here(reader), "a context key past the limit of %d was passed over",
             CONTEXT_KEYS);
        return;
    }

    problem->values[id - 1] = intern(&run->strings, value);
}

static bool split_pair(Slice pair, Slice *key, Slice *value) {
    if (!slice_split(&pair, '=', key) || !pair.at) return false;

    *key = slice_trim(*key);
    *value = slice_trim(pair);
    return true;
}

static Context parse_context(Reader *reader, Slice text, bool grouped) {
    Context context = {.problem = {.gemms = 1}};
    Slice pair;

    while (slice_split(&text, ',', &pair)) {
        Slice key, value;
        if (!split_pair(pair, &key, &value)) continue;

        context.pairs++;
        if (grouped && slice_is(key, "total")) continue;

        if (grouped && slice_is(key, "index")) context.continues = !slice_is(value, "0");
        else set_context_value(reader, &context.problem, key, value);
    }
    return context;
}

static bool has_standard_size(const Problem *problem) {
    for (size_t key = 0; key < STANDARD_SIZES; key++)
        if (problem->values[key] != NO_STR) return true;
    return false;
}

/* Appends "1024x256x1536x1 Float>Float", and any other keys after it. */
static void describe_size(const Reader *reader, const Problem *problem, Text *size) {
    static const char *const separators[STANDARD_SIZES] = {"", "x", "x", "x", " ", ">"};

    if (has_standard_size(problem)) {
        for (uint32_t key = 0; key < STANDARD_SIZES; key++) {
            const char *value = run_text(reader->run, problem->values[key]);
            text_printf(size, "%s%s", separators[key], value ? value : "?");
        }
    }

    for (uint32_t key = STANDARD_SIZES; key < CONTEXT_KEYS; key++) {
        const char *value = run_text(reader->run, problem->values[key]);
        if (!value) continue;

        if (size->count) text_char(size, ' ');
        text_printf(size, "%s=%s", context_key_name(reader->log, key), value);
    }
}

static void open_problem(Reader *reader, Problem problem) {
    Text size = {0};

    describe_size(reader, &problem, &size);
    problem.size = intern(&reader->run->strings, text_slice(&size));
    vec_free(&size);

    vec_push(&reader->log->problems, problem);
    reader->solutions = 0;
    open_stretch(reader, NO_SOLUTION);
}

static void add_gemm_to_open_problem(Reader *reader, const Problem *gemm) {
    Run *run = reader->run;
    Problem *problem = &vec_last(&reader->log->problems);

    problem->gemms++;
    if (problem->gemms > GEMMS_NAMED) return;

    Text size = {0};
    text_printf(&size, "%s + ", run_text(run, problem->size));
    describe_size(reader, gemm, &size);
    problem->size = intern(&run->strings, text_slice(&size));
    vec_free(&size);
}

static void read_context(Reader *reader, Slice text, bool grouped) {
    Context context = parse_context(reader, text, grouped);
    if (!context.pairs) {
        warn(&reader->run->warnings, WARN_BAD_RECORD, here(reader), "a context has no key=value pair and was skipped");
        return;
    }

    if (context.continues && reader->stretch != NONE) add_gemm_to_open_problem(reader, &context.problem);
    else open_problem(reader, context.problem);
}

static bool starts_with_keyword(Slice text) {
    return slice_starts(text, RECORD_PREFIX) || slice_starts(text, CONTEXT_STEM) || slice_starts(text, STAMP_PREFIX);
}

/* The keyword counts at the start of a line or after white space. NULL if there is none. */
static const char *find_keyword(Slice line) {
    if (slice_starts(line, RECORD_PREFIX)) return line.at;

    const char *end = line.at + line.length;
    const char *at = memchr(line.at, KEYWORD[0], line.length);
    while (at) {
        bool starts_word = at == line.at || is_blank(at[-1]);
        if (starts_word && starts_with_keyword(slice_between(at, end))) return at;

        at++;
        at = memchr(at, KEYWORD[0], (size_t)(end - at));
    }
    return NULL;
}

static void read_line(Reader *reader) {
    Run *run = reader->run;
    Slice line = reader->lines.text;
    const char *keyword = find_keyword(line);
    Slice before = keyword ? slice_between(line.at, keyword) : line;

    if (before.length) tests_scan(&reader->tests, before, reader->lines.offset);
    if (!keyword) return;

    if (before.length && slice_find(before, "tensile.timing:")) {
        warn(&run->warnings, WARN_DUPLICATE, here(reader), "pytest's captured copy of a record was not counted");
        return;
    }

    /* The end of a damaged gzip stream is known to be cut. */
    if (!reader->lines.terminated && source_end(reader->lines.stream->source) != SOURCE_COMPLETE) return;

    Slice text = slice_from(line, before.length);
    if (slice_starts(text, RECORD_PREFIX)) {
        read_record(reader, slice_from(text, strlen(RECORD_PREFIX)));
    } else if (slice_starts(text, CONTEXT_PREFIX)) {
        read_context(reader, slice_from(text, strlen(CONTEXT_PREFIX)), false);
    } else if (slice_starts(text, GROUPED_PREFIX)) {
        read_context(reader, slice_from(text, strlen(GROUPED_PREFIX)), true);
    } else if (slice_starts(text, STAMP_PREFIX)) {
        warn(&run->warnings, WARN_IGNORED, here(reader),
             "a TIMING_TS record is not shown; the time between such stamps is part of the untracked time");
    }
}

static bool starts_like_json(const Stream *stream) {
    const char *start = json_skip_blanks(stream->at);
    if (*start != '[') return *start == '{';

    const char *first_item = json_skip_blanks(start + 1);
    return strchr("{[\"", *first_item) != NULL;
}

/* Fails if there is no record. */
static bool read_lines(Reader *reader, Error *error) {
    const char *name = source_name(reader->lines.stream->source);
    bool is_json = starts_like_json(reader->lines.stream);

    while (lines_next(&reader->lines)) {
        read_line(reader);
        if (!builder_within_limits(reader->builder, error)) return false;
    }
    if (reader->records) return true;

    if (is_json)
        return fail_not_a_trace(
            error, "%s: this JSON holds no trace events: neither a traceEvents array nor objects with \"ph\"", name);
    return fail_not_a_trace(error,
                            "%s: no trace events and no TIMING: records. For a TensileLite log, run with "
                            "TimingInstrumentation=True and keep stderr with 2>&1",
                            name);
}

static void free_log(void *detail) {
    Log *log = detail;

    hierarchy_free(&log->hierarchy);
    strings_free(&log->context_keys);
    vec_free(&log->kinds);
    vec_free(&log->problems);
    vec_free(&log->stretches);
    vec_free(&log->tests);
    vec_free(&log->file_ends);
    text_list_free(&log->violations);
    free(log);
}

static void *copy_log(const void *detail) {
    Log *log = xmemdup(detail, 1, sizeof *log);
    assert(!log->violations.count);

    log->hierarchy = hierarchy_copy(&log->hierarchy);
    log->context_keys = strings_copy(&log->context_keys);
    vec_unshare(&log->kinds);
    vec_unshare(&log->problems);
    vec_unshare(&log->stretches);
    vec_unshare(&log->tests);
    vec_unshare(&log->file_ends);
    return log;
}

static bool start_log(Run *run, const LoadOptions *options, Error *error) {
    static const char *const sizes[STANDARD_SIZES] = {"M", "N", "K", "batch", "typeA", "typeD"};
    Log *log = xcalloc(1, sizeof *log);

    run->detail = log;
    run->free_detail = free_log;
    run->copy_detail = copy_log;
    run->clock = PICOSECOND_CLOCK;

    for (size_t i = 0; i < STANDARD_SIZES; i++) intern_text(&log->context_keys, sizes[i]);
    return hierarchy_load(&log->hierarchy, options->hierarchy, error);
}

static void add_tracks(Reader *reader) {
    static const char *const labels[LOG_TRACKS] = {
        [LOG_TRACK_KNOWN] = "phases",
        [LOG_TRACK_UNKNOWN] = "unknown categories",
    };
    Run *run = reader->run;
    uint32_t part = (uint32_t)run->parts.count - 1;
    const char *file = base_name(source_name(run->parts.at[part]));

    for (uint32_t i = 0; i < LOG_TRACKS; i++) {
        Track track = {.part = part, .origin = part, .order = i};

        track.slot[TRACK_PID] = run_intern(run, "0");
        track.slot[TRACK_TID] = intern_format(&run->strings, "%u", i);
        track.slot[TRACK_LABEL] = run_intern(run, labels[i]);
        track.slot[TRACK_PROCESS] = run_intern(run, "log");
        track.slot[TRACK_SOURCE] = run_intern(run, file);
        reader->tracks[i] = builder_add_track(reader->builder, &track);
    }
}

static void roll_back(Reader *reader, Checkpoint checkpoint) {
    Column *stretches = reader->stretch_column;

    reader->run->span_count = checkpoint.spans;
    stretches->bytes.count = MIN(stretches->bytes.count, checkpoint.spans * sizeof(uint32_t));
    reader->log->problems.count = checkpoint.problems;
    reader->log->stretches.count = checkpoint.stretches;
    reader->log->tests.count = checkpoint.tests;
}

static bool end_file(const void *context, Builder *builder, Error *error) {
    const Reader *reader = context;
    TestScan tests = reader->tests;
    tests.run = builder->run;

    tests_end_file(&tests);
    return lay_out_records(builder->run, reader->first_span, error);
}

bool read_log(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    if (!run->detail && !start_log(run, options, error)) return false;

    Log *log = run->detail;
    Checkpoint before = {
        .spans = run->span_count,
        .problems = log->problems.count,
        .stretches = log->stretches.count,
        .tests = log->tests.count,
    };
    Reader reader = {
        .builder = builder,
        .run = run,
        .log = log,
        .lines = {.stream = stream},
        .tests = {.run = run, .first_mark = log->tests.count},
        .stretch_column = run_column(run, STRETCH_COLUMN, COLUMN_INDEX),
        .stretch = NONE,
        .first_span = run->span_count,
    };

    add_tracks(&reader);
    builder->ender = (Ender){end_file, &reader};
    bool ok = read_lines(&reader, error) && end_file(&reader, builder, error);
    builder->ender = (Ender){0};

    lines_free(&reader.lines);
    map_free(&reader.site_of_name);
    if (!ok) roll_back(&reader, before);
    return ok;
}
