#include <sys/stat.h>

#include "daisy/combine.h"
#include "draft.h"
#include "tracetop/analysis/path.h"
#include "tracetop/base/parallel.h"
#include "tracetop/io/archives.h"
#include "tracetop/io/growing.h"

typedef struct {
    Draft draft; /* on entry, the one to append to if it can be */
    bool ok;
    bool awaits_settling;
    Error error;
} Part;

typedef struct {
    const RunSpec *spec;
    const InputFile *files;
    const LoadOptions *options;
    Part *parts;
    const Run *earlier; /* whose bytes are read again, or NULL */
} PartBatch;

static void warn_of_other_reports(Run *run, const InputFile *file) {
    warn(&run->warnings, WARN_MIXED, ((Location){.file = file->ops_csv, .offset = NO_OFFSET}),
         "of the folder's %u ops reports this one names the launches; --ops-csv chooses another",
         file->other_reports + 1);
}

/* A file that is no part of the earlier run is passed over as it was then. */
static Source *open_again(const PartBatch *batch, const InputFile *file, Error *error) {
    const Run *run = batch->earlier;
    const char *name = same_text(file->path, "-") ? STDIN_NAME : file->path;
    size_t number = (size_t)(file - batch->spec->files.at);

    for (size_t end = MIN(number + 1, run->parts.count); end > 0; end--)
        if (same_text(source_name(run->parts.at[end - 1]), name))
            return source_again(run->parts.at[end - 1], batch->options->progress, error);

    error_set(error, ERROR_NOT_A_TRACE, "%s was not loaded", name);
    return NULL;
}

static bool is_recent(const FileState *state) {
    const int64_t ns_per_second = 1000000000;
    return time(NULL) - state->modified_ns / ns_per_second < SETTLING_SECONDS;
}

/* What cannot be read as it comes is taken for damaged only once its writer has left it alone. */
static void wait_for_whole_file(Part *part, const InputFile *file, const Builder *appended_to) {
    char *path = input_file(file->path);
    FileState state;
    file_look(path, &(FileState){0}, &state);
    free(path);

    bool is_faulty = part->ok ? part->draft.builder != appended_to && run_is_cut(part->draft.builder->run)
                              : part->error.kind == ERROR_FAILED;
    if (!is_faulty || (state.exists && !is_recent(&state))) return;

    if (part->ok) builder_free(part->draft.builder);
    *part = (Part){.awaits_settling = state.exists};
    error_set(&part->error, ERROR_PENDING, "%s: it is not whole yet", file->path);
}

static void read_file(void *context, size_t index) {
    const PartBatch *batch = context;
    const InputFile *file = &batch->files[index];
    Part *part = &batch->parts[index];

    LoadOptions options = *batch->options;
    options.ops_csv = spec_ops_report(batch->spec, file, batch->options);

    Source *source = options.may_grow ? source_open_growing(file->path, options.progress) : NULL;
    bool must_be_whole = options.may_grow && !source;
    if (batch->earlier) source = open_again(batch, file, &part->error);
    else if (!source) source = source_open(file->path, options.progress, &part->error);

    const Builder *appended_to = part->draft.builder;
    part->ok = source && draft_read(&part->draft, source, &options, &part->error);
    if (must_be_whole) wait_for_whole_file(part, file, appended_to);
    if (part->ok && file->other_reports && options.ops_csv == file->ops_csv)
        warn_of_other_reports(part->draft.builder->run, file);
}

static void note_failure(Loaded *loaded, const InputFile *file, const Error *error) {
    /* What is wrong with an archive is met at each of its members. */
    if (loaded->failures.count && same_text(vec_last(&loaded->failures), error->message) && file &&
        file->found_in_folder)
        return;

    if (error->kind == ERROR_CANCELLED) loaded->cancelled = true;
    else if (error->kind == ERROR_PENDING)
        loaded->pending_parts += !file || !file->found_in_folder || is_named_like_a_trace(file->path);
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
static char *obstacle_to_merging(Draft whole, Draft joining) {
    const Run *run = whole.builder->run, *part = joining.builder->run;

    if (whole.format != joining.format || whole.format->appends_files)
        return xformat("a %s trace cannot be merged into this %s run", part->family->title, run->family->title);
    if (run->clock.ticks_per_us != part->clock.ticks_per_us || !fits_clock_of(run, part))
        return xstrdup("its times cannot be put on the clock of the files before it");
    if ((uint64_t)run->span_count + part->span_count >= SPAN_LIMIT)
        return xformat("merging it would pass the limit of %s spans", label_count(SPAN_LIMIT).text);
    if (run->tracks.count + part->tracks.count > TRACK_LIMIT)
        return xformat("merging it would pass the limit of %s tracks", label_count(TRACK_LIMIT).text);
    return NULL;
}

/* A whole is predicted if any of its parts is. */
static void inherit_prediction(Run *whole, const Run *part) {
    if (!whole->prediction) whole->prediction = strings_keep(&whole->strings, part->prediction);
}

/* A report of Nsight Systems is accounted for by its export beside it. */
static bool may_hold_a_part(const char *path) {
    static const char report[] = ".nsys-rep";
    if (!ends_with(path, report))
        return is_named_like_a_trace(path) || ends_with(path, ".tar") || ends_with(path, ".tgz") ||
               ends_with(path, ".zip");

    char *export = xformat("%.*s.sqlite", (int)(strlen(path) - strlen(report)), path);
    bool is_exported = input_size(export) > 0;
    free(export);
    return !is_exported;
}

static void take_part(Loaded *loaded, Draft *whole, const InputFile *file, const Part *part) {
    if (!part->ok) {
        note_failure(loaded, file, &part->error);
        if (part->awaits_settling) loaded->awaits_settling = true;
        if (part->error.kind == ERROR_NOT_A_TRACE && file->found_in_folder && may_hold_a_part(file->path))
            loaded->foreign_parts++;
        return;
    }
    if (part->draft.builder == whole->builder) return;

    if (!part->draft.builder->run->span_count) loaded->spanless_parts++;
    if (!whole->builder) {
        *whole = part->draft;
        return;
    }

    char *obstacle = obstacle_to_merging(*whole, part->draft);
    if (obstacle) {
        vec_push(&loaded->failures, xformat("%s: %s; open it as a run of its own", file->path, obstacle));
        builder_free(part->draft.builder);
    } else {
        inherit_prediction(whole->builder->run, part->draft.builder->run);
        builder_absorb(whole->builder, part->draft.builder);
    }
    free(obstacle);
}

/* The first file tells the format. The others are appended in turn, or read a batch at a time and absorbed in order. */
static Draft read_parts(const RunSpec *spec, const Run *earlier, const LoadOptions *options, Loaded *loaded) {
    size_t threads = parallel_threads();
    Part *parts = xmalloc(threads, sizeof *parts);
    Draft whole = {0};

    for (size_t done = 0; done < spec->files.count && !loaded->cancelled;) {
        bool in_turn = !whole.format || whole.format->appends_files;
        size_t count = in_turn ? 1 : MIN(threads, spec->files.count - done);

        for (size_t i = 0; i < count; i++) parts[i] = (Part){.draft = in_turn ? whole : (Draft){0}};
        parallel_load(count, read_file, &(PartBatch){spec, spec->files.at + done, options, parts, earlier},
                      options->progress);
        for (size_t i = 0; i < count; i++) take_part(loaded, &whole, &spec->files.at[done + i], &parts[i]);
        done += count;
    }
    free(parts);
    return whole;
}

static void move_texts(TextList *to, TextList *from) {
    for (size_t i = 0; i < from->count; i++) vec_push(to, from->at[i]);
    vec_free(from);
}

bool load_check_what_if(const char *text, Error *error) {
    WhatIf change;
    return what_if_parse(text, &change, error);
}

const char *load_prediction_obstacle(const Run *run) { return path_obstacle(run); }

bool load_predict_in_place(Run *run, const LoadOptions *options, Error *error) {
    return run_predict(run, &options->what_if, options->progress, error);
}

static Run *combine_runs(Run *const *runs, size_t count, const LoadOptions *options, Error *error) {
    Run *run = daisy_combine(runs, count, options, error);
    for (size_t i = 0; run && i < count; i++) inherit_prediction(run, runs[i]);
    return predicted_as_asked(run, options, error);
}

static Loaded load_combined(const RunSpec *spec, const LoadOptions *options) {
    LoadOptions of_parts = *options;
    of_parts.what_if = (TextList){0};

    Loaded result = {0};
    VEC(Run *) runs = {0};

    for (size_t i = 0; i < spec->files.count; i++) {
        Loaded one =
            load_run(&(RunSpec){.name = spec->files.at[i].path, .files = {&spec->files.at[i], 1, 1}}, &of_parts);
        move_texts(&result.failures, &one.failures);
        move_texts(&result.empty_files, &one.empty_files);
        result.cancelled |= one.cancelled;
        result.awaits_settling |= one.awaits_settling;
        result.pending_parts += one.pending_parts;
        if (one.run) vec_push(&runs, one.run);
    }

    if (runs.count && !result.failures.count && !result.cancelled) {
        Error error;
        result.run = combine_runs(runs.at, runs.count, options, &error);
        if (!result.run) note_failure(&result, NULL, &error);
    }

    for (size_t i = 0; i < runs.count; i++) run_free(runs.at[i]);
    vec_free(&runs);
    return result;
}

void warn_of_empty_files(Warnings *warnings, const TextList *paths) {
    for (size_t i = 0; i < paths->count; i++)
        warn(warnings, WARN_EMPTY, ((Location){.file = paths->at[i], .offset = NO_OFFSET}),
             "the file is empty and was passed over; its writer may have died");
}

static void note_empty_parts(Loaded *loaded, Run *run) {
    run->empty_parts = loaded->spanless_parts + (uint32_t)loaded->empty_files.count;

    warn_of_empty_files(&run->warnings, &loaded->empty_files);
    text_list_free(&loaded->empty_files);
    warn_many(
        &run->warnings, WARN_UNREADABLE, loaded->foreign_parts, (Location){0},
        "a file of the folder is named like a trace but is none, and was passed over; open it alone to learn why");
    if (run->span_count)
        warn_many(&run->warnings, WARN_EMPTY, loaded->spanless_parts, (Location){0},
                  "a file of the merge holds no span");
}

/* The run is whole without it, so a companion that is no trace is no failure. A pipe has been read already. */
static void load_companion(const Format *format, Run *run, const LoadOptions *options) {
    const char *path = format->companion_path ? format->companion_path(run) : NULL;
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return;

    Error ignored;
    Source *source = source_open(path, NULL, &ignored);
    Run *companion = source ? load_source(source, &(LoadOptions){.mhz = options->mhz}, &ignored) : NULL;
    if (companion) format->take_companion(run, companion);
}

Run *load_draft(const RunSpec *spec, Draft draft, const LoadOptions *options, Error *error) {
    Run *run = draft.builder->run;
    if (run->parts.count > 1 || spec->files.at[0].ops_csv) {
        free(run->name);
        run->name = xstrdup(spec->name);
    }

    run = draft_finish(draft, options, error);
    if (run) load_companion(draft.format, run, options);
    return run;
}

static Loaded load_merged(const RunSpec *spec, const Run *earlier, const LoadOptions *options) {
    Loaded loaded = {0};
    Draft draft = read_parts(spec, earlier, options, &loaded);
    if (loaded.cancelled) builder_free(draft.builder);
    if (loaded.cancelled || !draft.builder) return loaded;

    if (spec->files.count > 1) note_empty_parts(&loaded, draft.builder->run);
    if (loaded.pending_parts) draft.builder->run->is_growing = true;

    Error error;
    loaded.run = load_draft(spec, draft, options, &error);
    if (!loaded.run) note_failure(&loaded, NULL, &error);
    return loaded;
}

static Loaded load_files(const RunSpec *spec, const LoadOptions *options) {
    return spec->combine ? load_combined(spec, options) : load_merged(spec, NULL, options);
}

static bool names_piped_archive(const RunSpec *spec) {
    return spec->files.count == 1 && !spec->files.at[0].found_in_folder && is_piped_archive(spec->files.at[0].path);
}

static RunSpec members_of_pipe(const RunSpec *spec) {
    RunSpec members = {.combine = spec->combine, .ops_csv = spec->ops_csv ? xstrdup(spec->ops_csv) : NULL};

    spec_add_path(&members, spec->files.at[0].path, NULL);
    return members;
}

/* The runs were counted before the pipe was read, so it cannot become several. */
static Loaded load_piped_archive(const RunSpec *spec, const LoadOptions *options) {
    RunSpec members = members_of_pipe(spec);
    Loaded loaded = load_files(&members, options);
    spec_free(&members);

    if (loaded.run && loaded.run->parts.count > 1 && !spec->joins) {
        run_free(loaded.run);
        loaded.run = NULL;
        vec_push(&loaded.failures,
                 xformat("%s: the piped archive holds several traces; add --merge, or save it to a file", spec->name));
    }
    return loaded;
}

Loaded load_run(const RunSpec *spec, const LoadOptions *options) {
    Loaded loaded = load_files(spec, options);
    if (loaded.run || !names_piped_archive(spec)) return loaded;

    text_list_free(&loaded.failures);
    return load_piped_archive(spec, options);
}

/* The one part of a combined run holds what its files had. */
static Run *predict_combined(const Run *real, const LoadOptions *options, Error *error) {
    Source *source = source_again(real->parts.at[0], options->progress, error);
    return source ? load_source(source, options, error) : NULL;
}

static Run *predict_merged(const RunSpec *spec, const Run *real, const LoadOptions *options, Error *error) {
    Loaded loaded = load_merged(spec, real, options);

    if (loaded.cancelled) {
        (void)fail_cancelled(error);
    } else if (!loaded.run && loaded.failures.count) {
        error_set(error, ERROR_FAILED, "%s", vec_last(&loaded.failures));
    } else if (!loaded.run || loaded.run->span_count != real->span_count) {
        error_set(error, ERROR_FAILED, "%s could not be read as before; load it again", real->name);
        run_free(loaded.run);
        loaded.run = NULL;
    }

    text_list_free(&loaded.failures);
    text_list_free(&loaded.empty_files);
    return loaded.run;
}

Run *load_prediction(const RunSpec *spec, const Run *real, const LoadOptions *options, Error *error) {
    if (spec->combine) return predict_combined(real, options, error);

    for (size_t i = 0; i < real->parts.count; i++)
        if (!source_check_same(real->parts.at[i], error)) return NULL;
    if (!names_piped_archive(spec)) return predict_merged(spec, real, options, error);

    RunSpec members = members_of_pipe(spec);
    Run *predicted = predict_merged(&members, real, options, error);
    spec_free(&members);
    return predicted;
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
