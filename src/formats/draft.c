#include "draft.h"
#include "database/database.h"
#include "tracetop/analysis/analyses.h"
#include "tracetop/analysis/path.h"
#include "tracetop/analysis/steps.h"
#include "tracetop/io/archives.h"
#include "tracetop/io/growing.h"

struct Reading {
    Stream stream;
    Warnings early; /* from before there was a run */
    Draft into;     /* zeroed until the format is known */
    const Watcher *watcher;

    /* Without a watcher, the reading stops where the source runs dry. */
    bool has_stopped;
    Builder *as_stopped; /* or NULL, and `why_not` */
    Error why_not;
};

static void warn_of_bad_ending(Run *run, const Source *source) {
    static const struct {
        WarningKind kind;
        const char *before, *after; /* the name of the compression */
    } endings[] = {
        [SOURCE_CUT] = {WARN_TRUNCATED, "the ", " data stops early; what came before is shown"},
        [SOURCE_BAD_CHECKSUM] = {WARN_CHECKSUM, "the ",
                                 " checksum is wrong, so the data may be too; copy the file again"},
        [SOURCE_CORRUPT] = {WARN_CORRUPT, "the ", " data is damaged; what came before is shown"},
        [SOURCE_TRAILING] = {WARN_EXTRA_TEXT, "bytes after the ", " data were passed over"},
        [SOURCE_READ_ERROR] = {WARN_TRUNCATED, "reading failed", "; what came before is shown"},
    };
    SourceEnd end = source_end(source);
    if (end == SOURCE_COMPLETE || (end == SOURCE_CUT && warning_count(&run->warnings, WARN_TRUNCATED))) return;
    assert(end != SOURCE_TOO_LARGE);

    const char *compression = end == SOURCE_READ_ERROR ? "" : source_compression(source);
    warn(&run->warnings, endings[end].kind, run_location(run, NO_OFFSET), "%s%s%s", endings[end].before, compression,
         endings[end].after);
}

static Draft draft_new(const Format *format, const char *name, const LoadOptions *options) {
    Builder *builder = builder_new(&format->family, name);
    builder->run->stated_peaks = options->peaks;
    if (options->validate)
        builder->run->warnings.fault_kinds = format->fault_kinds ? format->fault_kinds : REPAIR_KINDS;
    return (Draft){format, builder};
}

static bool read_stream(Draft draft, Stream *stream, const LoadOptions *options, Error *error) {
    stream->patience = (uint64_t)draft.format->preamble_mib << 20;
    bool ok = draft.format->read(draft.builder, stream, options, error);
    if (stream->gave_up)
        return fail_not_a_trace(error,
                                "%s: no trace event or record within the limit of %u MiB from its start; if one "
                                "follows, cut off what precedes it",
                                source_name(stream->source), draft.format->preamble_mib);
    if (!ok) return false;

    /* On to the checksum. */
    stream->patience = 0;
    do stream->at = stream->end;
    while (stream_refill(stream));
    return source_check_limit(stream->source, error);
}

/* After a failure the stream's source is no part of the run, so that a stray file leaves a merged log whole. */
static bool read_as_part(Draft draft, Stream *stream, const LoadOptions *options, Error *error) {
    Run *run = draft.builder->run;
    size_t tracks = run->tracks.count;

    vec_push(&run->parts, stream->source);
    if (read_stream(draft, stream, options, error)) return true;

    run->parts.count--;
    run->tracks.count = tracks;
    return false;
}

static const Format *format_of_database(const Database *database, Error *error) {
    for (const Format *const *format = FORMATS; *format; format++)
        if ((*format)->claims_database && (*format)->claims_database(database)) return *format;

    error_set(error, ERROR_NOT_A_TRACE,
              "%s: this is an SQLite database, but neither an export of Nsight Systems nor one of rocprofv3 or "
              "rocmProfileData",
              source_name(database->source));
    return NULL;
}

/* A writer that is still at work, or died, keeps its latest rows in a log beside the file. */
static void warn_of_missing_rows(Run *run, const Database *database) {
    char *log = xformat("%s-wal", source_name(database->source));

    if (input_size(log))
        warn(&run->warnings, WARN_TRUNCATED, run_location(run, NO_OFFSET),
             "its latest rows may be in %s, which is not read; opening the database once with sqlite3 moves them in",
             log);
    if (database->is_cut && !warning_count(&run->warnings, WARN_TRUNCATED))
        warn(&run->warnings, WARN_TRUNCATED, run_location(run, NO_OFFSET),
             "the file is cut off, though after the rows that are shown");
    free(log);
}

static bool read_database(Draft *draft, Source *source, const LoadOptions *options, Error *error) {
    Database *database = source_allow_random_access(source, error) ? database_open(source, error) : NULL;
    const Format *format = database ? format_of_database(database, error) : NULL;
    if (!format) {
        database_close(database);
        source_free(source);
        return false;
    }

    Draft into = draft_new(format, source_name(source), options);
    Run *run = into.builder->run;
    vec_push(&run->parts, source);
    bool ok = format->read_database(into.builder, database, options, error);
    warn_of_missing_rows(run, database);
    warn_of_bad_ending(run, source);
    database_close(database);
    source_rest(source);

    if (ok) *draft = into;
    else builder_free(into.builder);
    return ok;
}

/* The copy borrows the run's parts. NULL on failure. */
static Builder *ended_copy(const Reading *reading, Error *error) {
    const Builder *builder = reading->into.builder;
    const Stream *stream = &reading->stream;

    bool has_record = stream->patience == 0;
    if (!has_record && !stream->is_at_close) {
        error_set(error, ERROR_PENDING, "%s: no record has come yet", source_name(stream->source));
        return NULL;
    }

    Builder *copy = builder_copy(builder);
    if (!stream->is_at_close) copy->run->is_growing = true;
    if (!builder->ender.end_copy || builder->ender.end_copy(builder->ender.reader, copy, error)) return copy;

    copy->run->parts.count = 0;
    builder_free(copy);
    return NULL;
}

bool reading_has_format(const Reading *reading) { return reading->into.format != NULL; }

bool reading_preview(const Reading *reading, Draft *preview, Error *error) {
    Builder *copy = ended_copy(reading, error);
    if (!copy) return false;

    Run *run = copy->run;
    assert(run->parts.count == 1);
    run->parts.at[0] = source_so_far(reading->stream.source, error);
    if (!run->parts.at[0]) {
        builder_free(copy);
        return false;
    }

    warnings_add(&run->warnings, &reading->early, true);
    *preview = (Draft){reading->into.format, copy};
    return true;
}

static bool pause_reading(void *context, bool is_dry) {
    Reading *reading = context;
    if (reading->watcher) return reading->watcher->pause(reading->watcher->context, reading, is_dry);
    if (!is_dry) return true;

    if (reading_has_format(reading)) {
        reading->as_stopped = ended_copy(reading, &reading->why_not);
        reading->has_stopped = true;
    }
    return false;
}

/* The reader took the stop for the file's end, so its builder gives way to the copy from just before. */
static bool use_copy(Reading *reading, bool is_part, Error *error) {
    Builder *builder = reading->into.builder, *copy = reading->as_stopped;
    if (!copy) {
        if (is_part) builder->run->parts.count--;
        *error = reading->why_not;
        return false;
    }

    Builder spoilt = *builder;
    *builder = *copy;
    *copy = spoilt;
    copy->run->parts.count = 0;
    builder_free(copy);
    return true;
}

/* NULL on failure. */
static const Format *detect(Reading *reading, Error *error) {
    Stream *stream = &reading->stream;
    const Format *format = format_detect(stream, &reading->early, error);
    if (!stream->pacer || !source_is_dry(stream->source)) return format;

    /* To look further was refused, but the reader has yet to ask. */
    stream->ended = false;
    if (!format && error->kind == ERROR_EMPTY)
        error_set(error, ERROR_PENDING, "%s: nothing has come yet", source_name(stream->source));
    return format;
}

static bool read_text(Draft *draft, Source *source, const Watcher *watcher, const LoadOptions *options, Error *error) {
    Reading reading = {.early.fault_kinds = options->validate ? REPAIR_KINDS : 0, .watcher = watcher};
    Pacer pacer = {pause_reading, &reading};
    if (source_may_grow(source))
        stream_open_growing(&reading.stream, source, &pacer, watcher != NULL, options->progress);
    else stream_open(&reading.stream, source, options->progress);

    const Format *format = detect(&reading, error);
    if (format && format->is_read_whole && source_may_grow(source)) source_stop_growing(source);

    bool appends = format && format == draft->format && format->appends_files;
    if (appends) reading.into = *draft;
    else if (format) reading.into = draft_new(format, source_name(source), options);

    bool is_part = format && read_as_part(reading.into, &reading.stream, options, error);
    if (reading.has_stopped) is_part = use_copy(&reading, is_part, error);
    stream_close(&reading.stream);

    if (is_part) {
        warnings_add(&reading.into.builder->run->warnings, &reading.early, true);
        warn_of_bad_ending(reading.into.builder->run, source);
        source_rest(source);
    } else {
        source_check_limit(source, error); /* the cause of whatever else went wrong */
        source_free(source);
    }
    warnings_free(&reading.early);

    bool ok = progress_cancelled(options->progress) ? fail_cancelled(error) : is_part;
    if (ok) *draft = reading.into;
    else if (!appends) builder_free(reading.into.builder);
    return ok;
}

bool draft_read(Draft *draft, Source *source, const LoadOptions *options, Error *error) {
    if (is_database(source_head(source))) return read_database(draft, source, options, error);
    return read_text(draft, source, NULL, options, error);
}

bool draft_follow(Draft *draft, Source *source, const Watcher *watcher, const LoadOptions *options, Error *error) {
    assert(source_may_grow(source) && !draft->format);
    return read_text(draft, source, watcher, options, error);
}

Run *predicted_as_asked(Run *run, const LoadOptions *options, Error *error) {
    if (!run || !options->what_if.count || run_predict(run, &options->what_if, options->progress, error)) return run;

    run_free(run);
    return NULL;
}

Run *draft_finish(Draft draft, const LoadOptions *options, Error *error) {
    progress_report(options->progress, "Indexing", 1);
    if (!draft.format->finish(draft.builder, options, error)) {
        builder_free(draft.builder);
        return NULL;
    }

    Run *run = builder_finish(draft.builder);
    bool is_digest = run->family->is_digest;
    if (!is_digest && !steps_choose(run, options->step, error)) {
        run_free(run);
        return NULL;
    }

    if (draft.format->analysis) run_add_analysis(run, draft.format->analysis);
    if (!is_digest) run_add_shared_analyses(run);
    if (!run->span_count && !run->is_growing)
        warn(&run->warnings, WARN_EMPTY, run_whole(run), "the trace has no events with a duration");
    if (!options->what_if.count) warn_of_prediction(run);
    return predicted_as_asked(run, options, error);
}

Run *load_source(Source *source, const LoadOptions *options, Error *error) {
    Draft draft = {0};
    return draft_read(&draft, source, options, error) ? draft_finish(draft, options, error) : NULL;
}
