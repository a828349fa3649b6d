#include "tracetop/families/load.h"
#include "tracetop/base/parallel.h"
#include "tracetop/families/combine.h"
#include "tracetop/store/index.h"

static void warn_of_bad_ending(Run *run, SourceEnd end) {
    static const struct {
        WarningKind kind;
        const char *cause;
    } endings[] = {
        [SOURCE_CUT] = {WARN_TRUNCATED, "the gzip data stops early; what came before is shown"},
        [SOURCE_BAD_CHECKSUM] = {WARN_CHECKSUM,
                                 "the gzip checksum is wrong, so the data may be too; copy the file again"},
        [SOURCE_CORRUPT] = {WARN_CORRUPT, "the gzip data is damaged; what came before is shown"},
        [SOURCE_TRAILING] = {WARN_EXTRA_TEXT, "bytes after the gzip data were passed over"},
        [SOURCE_READ_ERROR] = {WARN_TRUNCATED, "reading failed; what came before is shown"},
    };
    if (end != SOURCE_COMPLETE && !(end == SOURCE_CUT && warning_count(&run->warnings, WARN_TRUNCATED)))
        warn(&run->warnings, endings[end].kind, run_location(run, NO_OFFSET), "%s", endings[end].cause);
}

static Run *start_run(const Family *family, const char *name, const LoadOptions *options) {
    Run *run = run_new(family, name);
    if (options->validate) run->warnings.fault_kinds = family->fault_kinds ? family->fault_kinds : REPAIR_KINDS;
    return run;
}

static bool read_stream(Run *run, Stream *stream, const LoadOptions *options, Error *error) {
    enum { LOG_PREAMBLE_MIB = 256, JSON_PREAMBLE_MIB = 1024 };
    unsigned limit = run->family->is_json ? JSON_PREAMBLE_MIB : LOG_PREAMBLE_MIB;

    stream->patience = (uint64_t)limit << 20;
    bool ok = run->family->read(run, stream, options, error);
    if (stream->gave_up)
        return fail_not_a_trace(error,
                                "%s: no trace event or record within the limit of %u MiB from its start; if one "
                                "follows, cut off what precedes it",
                                source_name(stream->source), limit);
    if (!ok) return false;

    stream->patience = 0;
    do stream->at = stream->end; /* on to the checksum */
    while (stream_refill(stream));
    return true;
}

/* Takes over `source` and reads it into *run if that is of a text family, or else into a new, unfinished run. */
static bool read_part(Run **run, Source *source, const LoadOptions *options, Error *error) {
    Stream stream;
    Warnings early = {.fault_kinds = options->validate ? REPAIR_KINDS : 0};
    stream_open(&stream, source, options->progress);
    const Family *family = family_detect(&stream, &early, error);
    bool joins = family && *run && (*run)->family == family && !family->is_json;
    Run *into = !family ? NULL : joins ? *run : start_run(family, source_name(source), options);
    if (into) vec_push(&into->parts, source);
    size_t tracks = into ? into->tracks.count : 0;
    bool ok = into && read_stream(into, &stream, options, error);
    stream_close(&stream);
    if (!ok && joins) { /* a stray file is no part of the log */
        into->parts.count--;
        into->tracks.count = tracks;
        into = NULL;
    }
    if (progress_cancelled(options->progress)) ok = fail_cancelled(error);
    if (ok) {
        warnings_add(&into->warnings, &early, true);
        warn_of_bad_ending(into, source_end(source));
        *run = into;
    }
    warnings_free(&early);
    source_rest(source);
    if (!into) source_free(source);
    else if (!ok && !joins) run_free(into);
    return ok;
}

static Run *finished(Run *run, const LoadOptions *options, Error *error) {
    progress_report(options->progress, "Indexing", 1);
    if (!run->family->finish(run, options, error)) {
        run_free(run);
        return NULL;
    }
    if (!run->span_count) warn(&run->warnings, WARN_EMPTY, run_whole(run), "the trace has no events with a duration");
    return run;
}

Run *load_source(Source *source, const LoadOptions *options, Error *error) {
    Run *run = NULL;
    return read_part(&run, source, options, error) ? finished(run, options, error) : NULL;
}

typedef struct {
    Run *run; /* on entry, the run to read into if it can be */
    bool ok;
    Error error;
} Part;

typedef struct {
    const InputFile *files;
    const LoadOptions *options;
    Part *parts;
} PartBatch;

static void read_file(void *context, size_t index) {
    const PartBatch *batch = context;
    Part *part = &batch->parts[index];
    Source *source = source_open(batch->files[index].path, batch->options->progress, &part->error);
    part->ok = source && read_part(&part->run, source, batch->options, &part->error);
}

static void note_failure(Loaded *loaded, const InputFile *file, const Error *error) {
    if (error->kind == ERROR_CANCELLED) loaded->cancelled = true;
    else if (error->kind == ERROR_FAILED || !file || !file->found_in_folder)
        vec_push(&loaded->failures, xstrdup(error->message));
    else if (error->kind == ERROR_EMPTY && is_named_like_a_trace(file->path))
        vec_push(&loaded->empty_files, xstrdup(file->path));
}

static bool fits_clock_of(const Run *run, const Run *part) {
    Wide shift = (Wide)part->base_ns - run->base_ns;
    for (uint32_t span = 0; shift && span < part->span_count; span++)
        if (part->start[span] + shift < -TICK_LIMIT || span_end(part, span) + shift > TICK_LIMIT) return false;
    return true;
}

/* Why `part` cannot join `run`, for the caller to free; NULL if it can. */
static char *obstacle_to_merging(const Run *run, const Run *part) {
    if (run->family != part->family || !run->family->is_json)
        return xformat("a %s trace cannot be merged into this %s run", part->family->title, run->family->title);
    if (run->clock.ticks_per_us != part->clock.ticks_per_us || !fits_clock_of(run, part))
        return xstrdup("its times cannot be put on the clock of the files before it");
    if ((uint64_t)run->span_count + part->span_count >= SPAN_LIMIT)
        return xformat("merging it would pass the limit of %s spans", label_count(SPAN_LIMIT).text);
    if (run->tracks.count + part->tracks.count > TRACK_LIMIT)
        return xformat("merging it would pass the limit of %s tracks", label_count(TRACK_LIMIT).text);
    return NULL;
}

static void take_part(Loaded *loaded, const InputFile *file, Part *part) {
    Run *run = loaded->run;
    char *obstacle = NULL;
    if (part->ok && part->run != run && !part->run->span_count) loaded->spanless_parts++;

    if (!part->ok) {
        note_failure(loaded, file, &part->error);
    } else if (!run || part->run == run) {
        loaded->run = part->run;
    } else if ((obstacle = obstacle_to_merging(run, part->run)) == NULL) {
        run_absorb(run, part->run);
    } else {
        vec_push(&loaded->failures, xformat("%s: %s; open it as a run of its own", file->path, obstacle));
        free(obstacle);
        run_free(part->run);
    }
}

/* JSON parts are read a batch at a time and absorbed in order; a text family reads each file into the same run. */
static void read_parts(const RunSpec *spec, const LoadOptions *options, Loaded *loaded) {
    size_t threads = parallel_threads();
    Part *parts = xmalloc(threads, sizeof *parts);
    for (size_t done = 0, count = 0; done < spec->files.count && !loaded->cancelled; done += count) {
        bool in_turn = loaded->run ? !loaded->run->family->is_json : true;
        count = in_turn ? 1 : MIN(threads, spec->files.count - done);
        for (size_t i = 0; i < count; i++) parts[i] = (Part){.run = in_turn ? loaded->run : NULL};
        parallel_load(count, read_file, &(PartBatch){spec->files.at + done, options, parts}, options->progress);
        for (size_t i = 0; i < count; i++) take_part(loaded, &spec->files.at[done + i], &parts[i]);
    }
    free(parts);
}

static Loaded load_combined(const RunSpec *spec, const LoadOptions *options) {
    Loaded result = {0};
    VEC(Run *) runs = {0};
    for (size_t i = 0; i < spec->files.count; i++) {
        Loaded one = load_run(&(RunSpec){.name = spec->files.at[i].path, .files = {&spec->files.at[i], 1, 1}}, options);
        for (size_t f = 0; f < one.failures.count; f++) vec_push(&result.failures, one.failures.at[f]);
        vec_free(&one.failures);
        for (size_t f = 0; f < one.empty_files.count; f++) vec_push(&result.empty_files, one.empty_files.at[f]);
        vec_free(&one.empty_files);
        result.cancelled |= one.cancelled;
        if (one.run) vec_push(&runs, one.run);
    }
    Error error;
    if (runs.count && !result.failures.count && !result.cancelled &&
        (result.run = daisy_combine(runs.at, runs.count, options, &error)) == NULL)
        note_failure(&result, NULL, &error);
    for (size_t i = 0; i < runs.count; i++) run_free(runs.at[i]);
    vec_free(&runs);
    return result;
}

void warn_of_empty_files(Warnings *warnings, const TextList *paths) {
    for (size_t i = 0; i < paths->count; i++)
        warn(warnings, WARN_EMPTY, ((Location){.file = paths->at[i], .offset = NO_OFFSET}),
             "the file is empty and was passed over; its writer may have died");
}

static void note_empty_parts(Loaded *loaded) {
    Run *run = loaded->run;
    run->empty_parts = loaded->spanless_parts + (uint32_t)loaded->empty_files.count;

    warn_of_empty_files(&run->warnings, &loaded->empty_files);
    text_list_free(&loaded->empty_files);
    if (run->span_count)
        warn_many(&run->warnings, WARN_EMPTY, loaded->spanless_parts, (Location){0},
                  "a file of the merge holds no span");
}

Loaded load_run(const RunSpec *spec, const LoadOptions *options) {
    if (spec->combine) return load_combined(spec, options);
    Loaded loaded = {0};
    Error error;
    read_parts(spec, options, &loaded);
    if (loaded.cancelled) {
        run_free(loaded.run);
        loaded.run = NULL;
    }
    if (!loaded.run) return loaded;
    if (spec->files.count > 1) note_empty_parts(&loaded);
    if (loaded.run->parts.count > 1) {
        free(loaded.run->name);
        loaded.run->name = xstrdup(spec->name);
    }
    if ((loaded.run = finished(loaded.run, options, &error)) == NULL) note_failure(&loaded, NULL, &error);
    return loaded;
}

typedef struct {
    const RunSpec *specs;
    const LoadOptions *options;
    Loaded *loaded;
} RunBatch;

static void load_one(void *context, size_t index) {
    const RunBatch *batch = context;
    batch->loaded[index] = load_run(&batch->specs[index], batch->options);
}

void load_runs(const RunSpec *specs, size_t count, const LoadOptions *options, Loaded *loaded) {
    parallel_load(count, load_one, &(RunBatch){specs, options, loaded}, options->progress);
}
