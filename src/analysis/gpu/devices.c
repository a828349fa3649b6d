/* How each GPU spent its time. */
#include "measures.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

enum { KERNEL_WAIT_NS = 30000 };

const char *const IDLE_WORDS[IDLE_CAUSES] = {"waiting for the host", "between kernels", "other"};

/* The selected work of one GPU in one recording. */
typedef struct {
    const Track *track;
    uint32_t streams;
    IndexList spans;
    VEC(Ticks) starts;
} Work;

typedef VEC(Work) WorkLists;

static IdleCause cause_of_gap(const Run *run, Ticks from, uint32_t after) {
    uint32_t call = work_launch(run, after);
    if (call != NONE && run->start[call] > from) return IDLE_HOST;
    return run->start[after] - from < KERNEL_WAIT_NS ? IDLE_KERNEL : IDLE_OTHER;
}

static IdleCause blame_of_gap(const Run *run, const Gap *gap) {
    uint32_t call = work_launch(run, gap->after);
    if (call == NONE || gap->cause == IDLE_KERNEL) return gap->cause;

    Ticks queued = gap->to - span_end(run, call);
    if (queued > (gap->to - gap->from) / 2) return queued > KERNEL_WAIT_NS ? IDLE_OTHER : gap->cause;
    return run->flags[call] & SPAN_WAITS ? gap->cause : IDLE_HOST;
}

static void add_gap(const Run *run, Gap gap, bool with_gaps, Gpu *gpu) {
    Ticks length = gap.to - gap.from;
    gap.cause = cause_of_gap(run, gap.from, gap.after);
    gap.blame = blame_of_gap(run, &gap);

    gpu->idle[gap.cause] += length;
    if (gap.cause == IDLE_HOST && gap.blame == IDLE_OTHER) gpu->queued += length;
    if (gap.cause == IDLE_OTHER && gap.blame == IDLE_HOST) gpu->launching += length;
    if (with_gaps) vec_push(&gpu->gaps, gap);
}

static void add_recording(const Selection *selection, const Work *work, bool with_gaps, Gpu *gpu) {
    const Run *run = selection->run;
    WorkTimes times = NO_WORK_TIMES;
    uint32_t latest = NONE;

    for (size_t i = 0; i < work->spans.count; i++) {
        uint32_t span = work->spans.at[i];
        Ticks start = selected_start(selection, span), end = selected_end(selection, span), until = times.all.until;
        if (i && start > until)
            add_gap(run, (Gap){.from = until, .to = start, .before = latest, .after = span}, with_gaps, gpu);

        if (end >= until) latest = span;
        work_times_add(&times, span_role(run, span), start, end);
        gpu->sum += end - start;
        gpu->unattributed += work_launch(run, span) == NONE;
    }

    gpu->events += (uint32_t)work->spans.count;
    gpu->streams = MAX(gpu->streams, work->streams);
    gpu->span += times.all.until - selected_start(selection, work->spans.at[0]);
    gpu->busy += times.all.length;
    gpu->compute += times.compute.length;
    gpu->comm += times.comm.length;
    gpu->exposed += exposed_comm(&times);
}

static WorkLists list_work(const Selection *selection) {
    const Run *run = selection->run;
    WorkLists lists = {0};
    Map index = {0};

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *stream = &run->tracks.at[i];
        if (stream->kind != TRACK_STREAM) continue;

        uint32_t number = map_number(&index, pair_key(stream->origin, stream->slot[TRACK_DEVICE]));
        if (number >= lists.count) vec_push(&lists, (Work){.track = stream});
        Work *work = &lists.at[number];
        size_t before = work->spans.count;
        FOR_BITS_IN (span, &selection->spans, stream->first, stream->end) {
            if (run->flags[span] & SPAN_UNFINISHED) continue;
            vec_push(&work->spans, span);
            vec_push(&work->starts, run->start[span]);
        }
        work->streams += work->spans.count > before;
    }
    map_free(&index);
    return lists;
}

static void add_stated(Gpu *gpu, const Gpu *stated) {
    gpu->events += stated->events;
    gpu->streams = MAX(gpu->streams, stated->streams);
    gpu->unattributed += stated->unattributed;
    gpu->span += stated->span;
    gpu->busy += stated->busy;
    gpu->compute += stated->compute;
    gpu->comm += stated->comm;
    gpu->exposed += stated->exposed;
    gpu->sum += stated->sum;
    gpu->queued += stated->queued;
    gpu->launching += stated->launching;
    for (int cause = 0; cause < IDLE_CAUSES; cause++) gpu->idle[cause] += stated->idle[cause];
}

/* The GPUs that have been met. */
typedef struct {
    Gpus list;
    Map ranks, index;
} Met;

static Gpu *gpu_of(Met *met, const Track *stream) {
    uint32_t rank = map_number(&met->ranks, rank_identity(stream));
    uint32_t number = map_number(&met->index, pair_key(rank, stream->slot[TRACK_DEVICE]));

    if (number >= met->list.count) vec_push(&met->list, (Gpu){.track = stream});
    return &met->list.at[number];
}

static void add_digests(const Selection *selection, Met *met) {
    const Run *run = selection->run;
    const Digest *digest = run_digest(run);

    for (const Track *track = run->tracks.at; track < run->tracks.at + run->tracks.count; track++)
        if (track->kind == TRACK_STREAM && track->order >= 0 &&
            bits_has(&selection->spans, digest->parts.at[track->origin].span))
            add_stated(gpu_of(met, track), &digest->gpus.at[track->order]);
}

static void add_traces(const Selection *selection, bool with_gaps, Met *met) {
    WorkLists lists = list_work(selection);

    for (size_t i = 0; i < lists.count; i++) {
        Work *work = &lists.at[i];
        if (work->spans.count) {
            sort_by_key(work->starts.at, work->spans.at, work->spans.count, NULL, NULL);
            add_recording(selection, work, with_gaps, gpu_of(met, work->track));
        }
        vec_free(&work->spans);
        vec_free(&work->starts);
    }
    vec_free(&lists);
}

Gpus gpus_measure(const Selection *selection, bool with_gaps) {
    Met met = {0};
    if (run_digest(selection->run)) add_digests(selection, &met);
    else add_traces(selection, with_gaps, &met);

    map_free(&met.ranks);
    map_free(&met.index);
    return met.list;
}

void gpus_free(Gpus *gpus) {
    for (size_t i = 0; i < gpus->count; i++) vec_free(&gpus->at[i].gaps);
    vec_free(gpus);
}

enum {
    RANK,
    DEVICE,
    SPAN,
    BUSY,
    IDLE,
    COMPUTE,
    COMM,
    EXPOSED,
    COPIES,
    HOST_WAIT,
    KERNEL_WAIT,
    OTHER_IDLE,
    EVENTS,
    STREAMS,
    SUM,
    UNATTRIBUTED,
    COLUMN_COUNT
};

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [RANK] = {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
    [DEVICE] = {.id = "device", .title = "GPU", .type = TYPE_NUMERAL},
    [SPAN] = {.id = "span_ns", .title = "Span", .type = TYPE_TIME},
    [BUSY] = {.id = "busy_ns", .title = "Busy", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [IDLE] = {.id = "idle_ns", .title = "Idle", .type = TYPE_TIME},
    [COMPUTE] = {.id = "compute_ns", .title = "Compute", .type = TYPE_TIME},
    [COMM] = {.id = "comm_ns", .title = "Comm", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [EXPOSED] = {.id = "exposed_comm_ns", .title = "Exposed comm", .type = TYPE_TIME},
    [COPIES] = {.id = "other_busy_ns", .title = "Copies", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [HOST_WAIT] = {.id = "host_wait_ns", .title = "Idle: host", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [KERNEL_WAIT] = {.id = "kernel_wait_ns", .title = "Idle: between", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [OTHER_IDLE] = {.id = "other_idle_ns", .title = "Idle: other", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [EVENTS] = {.id = "events", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
    [STREAMS] = {.id = "streams", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
    [SUM] = {.id = "sum_ns", .type = TYPE_TIME, .prominence = SHOW_ON_REQUEST},
    [UNATTRIBUTED] = {.id = "unattributed", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
};

static void add_gpu_row(Table *table, const Gpu *gpu, bool alone) {
    const Run *run = table->run;
    const Cell cells[COLUMN_COUNT] = {
        [RANK] = track_cell(run, gpu->track, TRACK_RANK),
        [DEVICE] = track_cell(run, gpu->track, TRACK_DEVICE),
        [SPAN] = duration_cell(run, gpu->span),
        [BUSY] = duration_cell(run, gpu->busy),
        [IDLE] = duration_cell(run, gpu->span - gpu->busy),
        [COMPUTE] = duration_cell(run, gpu->compute),
        [COMM] = duration_cell(run, gpu->comm),
        [EXPOSED] = duration_cell(run, gpu->exposed),
        [COPIES] = duration_cell(run, gpu->busy - gpu->compute - gpu->exposed),
        [HOST_WAIT] = duration_cell(run, gpu->idle[IDLE_HOST]),
        [KERNEL_WAIT] = duration_cell(run, gpu->idle[IDLE_KERNEL]),
        [OTHER_IDLE] = duration_cell(run, gpu->idle[IDLE_OTHER]),
        [EVENTS] = number_cell(gpu->events),
        [STREAMS] = number_cell(gpu->streams),
        [SUM] = duration_cell(run, gpu->sum),
        [UNATTRIBUTED] = number_cell(gpu->unattributed),
    };

    Text filter = {0};
    filter_write_term(&filter, "rank", cells[RANK].text);
    filter_write_term(&filter, "device", cells[DEVICE].text);
    Link link = link_to(PANE_DEVICE, "gaps");
    if (!alone) link.filter = text_str(&filter);
    if (run_digest(run))
        link = (Link){.pane = PANE_DEVICE, .view = "gpu", .span = run_digest(run)->parts.at[gpu->track->origin].span};

    sheet_add_row(table, cells, link);
    vec_free(&filter);
}

static void note_blame(Table *table, const Gpus *gpus) {
    Wide queued = 0, launching = 0, span = 0;
    for (size_t i = 0; i < gpus->count; i++) {
        queued += gpus->at[i].queued;
        launching += gpus->at[i].launching;
        span += gpus->at[i].span;
    }

    if (100 * queued > span)
        table_note(table, "Of Idle: host, %s is unexplained: the next work had been launched for most of it.",
                   run_label(table->run, queued).text);
    if (100 * launching > span)
        table_note(table, "Of Idle: other, %s is the host's: it was mostly inside a slow launch call.",
                   run_label(table->run, launching).text);
}

Table *gpu_table(const Query *query, Error *error) {
    static const int parts[MAX_STACK] = {COMPUTE, EXPOSED, COPIES, HOST_WAIT, KERNEL_WAIT, OTHER_IDLE};
    (void)error;
    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);

    Gpus gpus = gpus_measure(query->selection, false);
    for (size_t i = 0; i < gpus.count; i++) add_gpu_row(table, &gpus.at[i], gpus.count == 1);
    note_blame(table, &gpus);
    gpus_free(&gpus);

    for (size_t i = 0; i < MAX_STACK; i++) table->look.stack[i] = table->look.breakdown[i] = COLUMNS[parts[i]].id;
    table->look.empty = why_no_work(table->run);
    if (query->selection->filtered && !run_digest(query->run))
        table_note(table, "Under a filter, idle is the time in which none of the selected work ran.");
    return table;
}
