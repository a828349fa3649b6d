#include "recorder.h"
#include "../kineto/inputs.h"
#include "tracetop/base/sort.h"
#include "tracetop/store/index.h"

#include <inttypes.h>

enum { HOST_ORDER, DEVICE_ORDER };

Recorder recorder_begin(Builder *builder, const Database *database, const RowDialect *dialect, Progress *progress) {
    keep_dialect(builder->run, dialect);
    return (Recorder){.builder = builder,
                      .run = builder->run,
                      .database = database,
                      .progress = progress,
                      .correlation = run_column(builder->run, CORRELATION_COLUMN, COLUMN_INDEX)};
}

bool recorder_next(Recorder *recorder, Rows *rows, bool *ok, Error *error) {
    enum { ROWS_PER_REPORT = 16384 };

    if (*ok && rows->count % ROWS_PER_REPORT == 0 && !progress_report_load(recorder->progress))
        *ok = fail_cancelled(error);
    if (*ok) *ok = builder_within_limits(recorder->builder, error);
    return *ok && rows_next(rows);
}

uint32_t recorder_process(Recorder *recorder, int64_t pid) {
    uint32_t process = map_number(&recorder->process_numbers, (uint64_t)pid);

    if (process == recorder->processes.count) vec_push(&recorder->processes, (Process){.pid = pid});
    return process;
}

static StrId intern_id(Run *run, int64_t id) { return intern_format(&run->strings, "%" PRId64, id); }

/* Until recorder_end, a track's origin is the number of its process. */
static uint32_t add_track(Recorder *recorder, uint32_t process, int64_t pid, int64_t tid, TrackKind kind) {
    Run *run = recorder->run;
    Track track = {.kind = kind, .origin = process, .part = (uint32_t)run->parts.count - 1};

    track.slot[TRACK_PID] = intern_id(run, pid);
    track.slot[TRACK_TID] = intern_id(run, tid);
    track.slot[TRACK_LABEL] = track.slot[TRACK_TID];
    track.slot[TRACK_SOURCE] = run_intern(run, base_name(run->name));
    return builder_add_track(recorder->builder, &track);
}

static uint64_t track_key(uint32_t owner, int64_t id, TrackKind kind) {
    return pair_key(owner * TRACK_KINDS + kind, (uint32_t)id);
}

uint32_t recorder_thread(Recorder *recorder, int64_t pid, int64_t tid, TrackKind kind) {
    uint32_t process = recorder_process(recorder, pid), fresh = (uint32_t)recorder->run->tracks.count;
    uint32_t track = map_get_or_put(&recorder->threads, track_key(process, tid, kind), fresh);
    if (track != fresh) return track;

    add_track(recorder, process, pid, tid, kind);
    if (kind == TRACK_ASYNC)
        recorder->run->tracks.at[track].slot[TRACK_LABEL] =
            intern_format(&recorder->run->strings, "%" PRId64 " ranges", tid);
    return track;
}

uint32_t recorder_stream(Recorder *recorder, int64_t pid, int64_t device, int64_t stream, TrackKind kind) {
    Run *run = recorder->run;
    uint32_t process = recorder_process(recorder, pid), fresh = (uint32_t)run->tracks.count;
    uint32_t gpu = map_number(&recorder->devices, pair_key(process, (uint32_t)device));
    uint32_t track = map_get_or_put(&recorder->streams, track_key(gpu, stream, kind), fresh);
    if (track != fresh) return track;

    add_track(recorder, process, device, stream, kind);
    Track *added = &run->tracks.at[track];
    added->process_order = DEVICE_ORDER;
    added->slot[TRACK_PROCESS] = intern_format(&run->strings, "GPU %" PRId64, device);
    added->slot[TRACK_LABEL] =
        stream < 0 ? run_intern(run, "syncs") : intern_format(&run->strings, "stream %" PRId64, stream);
    if (kind != TRACK_STREAM) return track;

    added->slot[TRACK_DEVICE] = added->slot[TRACK_PID];
    added->slot[SLOT_STREAM] = added->slot[TRACK_TID];
    recorder->processes.at[process].has_work = true;
    return track;
}

void recorder_name_thread(Recorder *recorder, int64_t pid, int64_t tid, Slice name) {
    uint32_t process = map_get(&recorder->process_numbers, (uint64_t)pid);
    uint32_t track = process == NONE ? NONE : map_get(&recorder->threads, track_key(process, tid, TRACK_THREAD));
    if (track == NONE || !name.length) return;

    Run *run = recorder->run;
    run->tracks.at[track].slot[TRACK_LABEL] =
        intern_format(&run->strings, "thread %" PRId64 " (%s)", tid, run_text(run, intern(&run->strings, name)));
}

static Site site_of(Run *run, Slice name, const char *category, Role role) {
    Site site = {.role = role};

    site.slot[SITE_NAME] = intern(&run->strings, name.length ? name : SLICE("(unnamed)"));
    site.slot[SITE_CAT] = run_intern(run, category);
    return site;
}

uint32_t recorder_site(Recorder *recorder, Slice name, const char *category, Role role) {
    Site site = site_of(recorder->run, name, category, role);
    return builder_site(recorder->builder, &site);
}

static Slice cut_at(Slice text, const char *marker) {
    const char *found = slice_find(text, marker);
    return found ? slice_between(text.at, found) : text;
}

/* As in "aten::mm, seq = 5, op_id = 7, sizes = [[8, 4], [4, 2]], input_op_ids = [(3,0), (0,-1)]". */
uint32_t recorder_range_site(Recorder *recorder, Slice text, const char *category, TrackKind kind) {
    static const char sizes_marker[] = ", sizes = ";
    Run *run = recorder->run;
    Slice name = text.at ? cut_at(cut_at(cut_at(text, ", seq = "), ", op_id = "), sizes_marker) : text;
    Site site = site_of(run, name, category, kind == TRACK_THREAD ? ROLE_OPERATOR : ROLE_ANNOTATION);

    const char *sizes = text.at ? slice_find(text, sizes_marker) : NULL;
    if (sizes) {
        Slice rest = slice_between(sizes + strlen(sizes_marker), text.at + text.length);
        site.slot[SLOT_SHAPES] =
            intern(&run->strings, cut_at(cut_at(cut_at(rest, ", input_op_ids"), ", op_id = "), ", seq = "));
    }

    if (kind == TRACK_THREAD) name_if_step(run, &site);
    return builder_site(recorder->builder, &site);
}

static bool row_time(const Rows *rows, int column, Ticks *time) {
    return row_integer(rows, column, time) && *time >= -TICK_LIMIT && *time <= TICK_LIMIT;
}

static uint32_t refuse_row(Recorder *recorder, const Rows *rows, const char *cause) {
    bool needs_place = warning_needs_words(&recorder->run->warnings, WARN_BAD_TIME, cause);

    warn_of_cause(&recorder->run->warnings, WARN_BAD_TIME, 1,
                  needs_place ? row_location(rows, &recorder->place) : (Location){0}, cause, cause);
    return NONE;
}

uint32_t recorder_add(Recorder *recorder, const Rows *rows, uint32_t track, uint32_t site, bool may_be_open) {
    Ticks start = 0, end = 0;
    bool has_end = row_time(rows, 1, &end), is_open = !has_end && may_be_open && !row_text(rows, 1).at;
    if (!row_time(rows, 0, &start) || !(has_end || is_open))
        return refuse_row(recorder, rows, "a row has no usable times and was skipped");
    if (has_end && end < start) return refuse_row(recorder, rows, "a row ends before it starts and was skipped");

    TrackKind kind = recorder->run->tracks.at[track].kind;
    if (kind == TRACK_STREAM && !start && !end)
        return refuse_row(recorder, rows, "device work was recorded with neither start nor end and was skipped");

    uint32_t span =
        builder_add_span(recorder->builder, track, site, start, is_open ? 0 : end - start, row_record(rows));
    if (kind == TRACK_ASYNC) *column_u32(run_column(recorder->run, ASYNC_ID_COLUMN, COLUMN_INDEX), span) = span;
    if (!is_open) return span;

    recorder->run->flags[span] |= SPAN_UNFINISHED;
    warn(&recorder->run->warnings, WARN_UNFINISHED, row_location(rows, &recorder->place),
         "a range never ends; it is drawn to the end of the recording and kept out of averages");
    return span;
}

void recorder_mark(Recorder *recorder, const Rows *rows, uint32_t track, Slice name) {
    Run *run = recorder->run;
    Mark mark = {.offset = row_record(rows),
                 .value = NAN,
                 .track = track,
                 .name = intern(&run->strings, name.length ? name : SLICE("(unnamed)"))};

    if (row_time(rows, 0, &mark.time)) vec_push(&run->marks, mark);
    else refuse_row(recorder, rows, "a row has no usable times and was skipped");
}

void recorder_correlate(Recorder *recorder, uint32_t span, int64_t id) {
    if (span != NONE && id >= 0) *column_u32(recorder->correlation, span) = (uint32_t)(id % NONE);
}

void recorder_pass_over(Recorder *recorder, const DatabaseTable *table) {
    Rows rows;
    Error ignored;
    rows_open(&rows, recorder->database, table, (const char *const[]){NULL}, 0, &ignored);
    while (!progress_cancelled(recorder->progress) && rows_next(&rows)) continue;
    rows_close(&rows, NULL);
    if (!rows.count) return;

    char *cause = xformat("a row of %s was passed over: that table is not read", table->name);
    warn_of_cause(&recorder->run->warnings, WARN_IGNORED, rows.count, run_location(recorder->run, NO_OFFSET), cause,
                  cause);
    free(cause);
}

static int by_pid(const void *context, uint32_t a, uint32_t b) {
    const Process *processes = context;
    return COMPARE(processes[a].pid, processes[b].pid);
}

/* By process. A launcher or a worker without device work goes with the first. The caller frees them. */
static uint32_t *number_origins(const Recorder *recorder) {
    size_t count = recorder->processes.count;
    uint32_t *order = identity_order(count), *origins = xcalloc(count, sizeof *origins), next = 0;
    sort_indexes(order, count, by_pid, recorder->processes.at);

    for (size_t i = 0; i < count; i++)
        if (recorder->processes.at[order[i]].has_work) origins[order[i]] = next++;
    free(order);
    return origins;
}

static void settle_spans(Recorder *recorder) {
    Run *run = recorder->run;
    uint32_t *correlation = column_values(recorder->correlation, run->span_count);
    Ticks last = INT64_MIN;

    for (uint32_t span = 0; span < run->span_count; span++) {
        last = MAX(last, span_end(run, span));
        if (!recorder->processes.at[builder_track_of(recorder->builder, span)->origin].has_work)
            correlation[span] = NONE;
    }
    for (uint32_t span = 0; span < run->span_count; span++)
        if (run->flags[span] & SPAN_UNFINISHED) run->duration[span] = last - run->start[span];
}

void recorder_end(Recorder *recorder) {
    Run *run = recorder->run;
    uint32_t *origins = number_origins(recorder);
    settle_spans(recorder);

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        const Process *process = &recorder->processes.at[track->origin];
        const char *name = process->name ? run_text(run, process->name) : "process";

        track->origin = origins[track->origin];
        if (track->process_order == HOST_ORDER)
            track->slot[TRACK_PROCESS] = intern_format(&run->strings, "%s %" PRId64, name, process->pid);
    }

    free(origins);
    vec_free(&recorder->processes);
    vec_free(&recorder->place);
    map_free(&recorder->process_numbers);
    map_free(&recorder->threads);
    map_free(&recorder->devices);
    map_free(&recorder->streams);
}

static void number_ranks(Run *run) {
    bool has_several = false;
    for (size_t i = 0; i < run->tracks.count; i++) has_several |= run->tracks.at[i].origin > 0;

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        track->slot[TRACK_RANK] = intern_format(&run->strings, "%u", track->origin);
        if (has_several) track->slot[TRACK_SOURCE] = intern_format(&run->strings, RANK_SOURCE "%u", track->origin);
    }
}

static void give_formulas(Run *run) {
    for (size_t i = 0; i < run->sites.count; i++) {
        Site *site = &run->sites.at[i];
        if (site->role == ROLE_OPERATOR) site->slot[SLOT_SETTINGS] = settings_by_name(run, site->slot[SITE_NAME]);
    }
}

Slice recorder_string(Recorder *recorder, Lookup *strings, const Rows *rows, int column) {
    int64_t id = 0;
    Slice name = row_integer(rows, column, &id) ? lookup_text(strings, id) : (Slice){0};

    if (!name.at)
        warn(&recorder->run->warnings, WARN_BAD_VALUE, row_location(rows, &recorder->place),
             "a name is not among the strings, and is shown as (unnamed)");
    return name;
}

bool recorder_finish(Builder *builder, const LoadOptions *options, Error *error) {
    static const Key shapes = {
        .name = "shapes",
        .kind = KEY_SITE,
        .slot = SLOT_SHAPES,
        .is_list = true,
        .hint = "No shapes were recorded: PyTorch's emit_nvtx(record_shapes=True) puts them in its ranges."};
    Run *run = builder->run;
    if (!gpu_classify_kernels(run, options->communication, error)) return false;

    number_ranks(run);
    give_formulas(run);
    gpu_find_autograd_threads(builder);
    builder_sort(builder);
    gpu_index(run);
    run_add_key(run, &shapes);
    return true;
}

bool is_known_version(Slice version, unsigned oldest, unsigned newest) {
    Slice first = {0};
    uint64_t major = 0;

    slice_split(&version, '.', &first);
    return parse_u64(first, &major) && major >= oldest && major <= newest;
}
