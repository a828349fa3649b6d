/* The turns of a program's loop. A span belongs to the step in which it starts, on whichever thread of the process;
 * device work to the step in which it was launched. */
#include "measures.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

/* The steps of one process, as a range of the list. */
typedef struct {
    uint32_t first, end;
} Series;

typedef struct {
    IndexList spans; /* by recording, process and start */
    VEC(Series) series;
    Map of_process, of_origin; /* to `series`; the second gives a recording's first */
} StepList;

static int earlier_start(const void *context, uint32_t a, uint32_t b) {
    const Run *run = context;
    return COMPARE(run->start[a], run->start[b]);
}

/* The tracks of a process lie together. */
static StepList list_steps(const Run *run) {
    StepList list = {0};

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *thread = &run->tracks.at[i];
        for (uint32_t span = thread->first; span < MIN(thread->end, run->launches.first_work); span++) {
            if (span_role(run, span) != ROLE_STEP) continue;

            uint32_t series = map_number(&list.of_process, pair_key(thread->origin, thread->slot[TRACK_PID]));
            if (series >= list.series.count) vec_push(&list.series, (Series){.first = (uint32_t)list.spans.count});
            map_get_or_put(&list.of_origin, thread->origin, series);
            vec_push(&list.spans, span);
            vec_last(&list.series).end = (uint32_t)list.spans.count;
        }
    }

    for (size_t i = 0; i < list.series.count; i++) {
        Series series = list.series.at[i];
        sort_indexes(list.spans.at + series.first, series.end - series.first, earlier_start, run);
    }
    return list;
}

static void step_list_free(StepList *list) {
    vec_free(&list->spans);
    vec_free(&list->series);
    map_free(&list->of_process);
    map_free(&list->of_origin);
}

/* A process without steps follows the first of its recording that has some. */
static Series series_of(const StepList *list, const Track *track) {
    uint32_t series = map_get(&list->of_process, pair_key(track->origin, track->slot[TRACK_PID]));
    if (series == NONE) series = map_get(&list->of_origin, track->origin);
    return series < list->series.count ? list->series.at[series] : (Series){0};
}

/* For times that never go back. *begun starts at series.first, and counts the steps that have begun. */
static uint32_t step_at(const Run *run, const StepList *list, Series series, Ticks time, uint32_t *begun) {
    uint32_t low = *begun, high = series.end;
    if (low < high && run->start[list->spans.at[low]] > time) high = low;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (run->start[list->spans.at[middle]] <= time) low = middle + 1;
        else high = middle;
    }

    *begun = low;
    return low > series.first && time < span_end(run, list->spans.at[low - 1]) ? low - 1 : NONE;
}

/* Sets each span's place in the list, or NONE. Launch calls precede their work in span_tracks. */
static void assign_steps(const Run *run, const StepList *list, uint32_t *step_of) {
    memset(step_of, 0xFF, run->drawn_count * sizeof *step_of);

    for (size_t i = 0; list->spans.count && i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        Series series = series_of(list, track);
        uint32_t begun = series.first;

        for (uint32_t span = track->first; span < MIN(track->end, run->span_count); span++) {
            uint32_t call = span_is_work(run, span) ? work_launch(run, span) : NONE;
            if (call != NONE) step_of[span] = step_of[call];
            else if (!(run->flags[span] & SPAN_LEFTOVER))
                step_of[span] = step_at(run, list, series, run->start[span], &begun);
        }
    }
}

/* What follows the '#' of its name, or else its place. */
static StrId step_number(Run *run, uint32_t span, size_t place) {
    const char *mark = strchr(span_name(run, span), '#');
    return mark ? run_intern(run, mark + 1) : intern_format(&run->strings, "%zu", place + 1);
}

bool gpu_prepare_step(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress, (void)error;
    StepList list = list_steps(run);

    key->owned = xmalloc(run->drawn_count + list.spans.count, sizeof *key->owned);
    StrId *numbers = key->owned + run->drawn_count;
    for (size_t i = 0; i < list.spans.count; i++) numbers[i] = step_number(run, list.spans.at[i], i);
    assign_steps(run, &list, key->owned);

    key->element = key->owned;
    key->values = numbers;
    step_list_free(&list);
    return true;
}

static IndexList work_by_start(const Run *run) {
    IndexList work = {0};
    VEC(Ticks) starts = {0};

    for (uint32_t span = run->launches.first_work; span < run->span_count; span++) {
        if (run->flags[span] & SPAN_UNFINISHED) continue;
        vec_push(&work, span);
        vec_push(&starts, run->start[span]);
    }
    sort_by_key(starts.at, work.at, work.count, NULL, NULL);
    vec_free(&starts);
    return work;
}

/* The host may be a whole step ahead of the device. */
static void set_periods(Series series, Step *steps) {
    for (uint32_t i = series.first + 1; i < series.end; i++) {
        steps[i].from = MAX(steps[i].from, steps[i - 1].to);
        steps[i].to = MAX(steps[i].to, steps[i].from);
    }
}

/* Adds one piece of work to each period that it touches. */
static void add_to_periods(const Selection *selection, Series series, Step *steps, uint32_t work) {
    const Run *run = selection->run;
    uint32_t low = series.first, high = series.end;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (steps[middle].to <= run->start[work]) low = middle + 1;
        else high = middle;
    }

    for (; low < series.end && steps[low].from < span_end(run, work); low++) {
        Step *step = &steps[low];
        Ticks from = MAX(selected_start(selection, work), step->from),
              to = MIN(selected_end(selection, work), step->to);
        step->behind_leftover |= (run->flags[work] & SPAN_LEFTOVER) != 0;
        if (from < to && bits_has(&selection->spans, work)) cover_add(&step->busy, from, to);
    }
}

static void add_launched_work(const Selection *selection, Step *step, uint32_t work) {
    const Run *run = selection->run;
    step->to = MAX(step->to, span_end(run, work));
    if (!bits_has(&selection->spans, work)) return;

    step->events++;
    step->device += selected_duration(selection, work);
    work_times_add(&step->launched, span_role(run, work), selected_start(selection, work),
                   selected_end(selection, work));
}

/* Where a piece of work belongs. */
typedef struct {
    Series series;
    uint32_t step; /* that launched it, or NONE */
} Origin;

static Origin origin_of_work(const Run *run, const StepList *list, uint32_t work) {
    uint32_t call = work_launch(run, work), dated = call == NONE ? work : call;
    Series series = series_of(list, span_track(run, dated));
    uint32_t begun = series.first;

    if (run->flags[dated] & SPAN_LEFTOVER) return (Origin){series, NONE};
    return (Origin){series, step_at(run, list, series, run->start[dated], &begun)};
}

static void measure_work(const Selection *selection, const StepList *list, Step *steps) {
    IndexList work = work_by_start(selection->run);
    Series *series = xmalloc(work.count, sizeof *series);

    for (size_t i = 0; i < work.count; i++) {
        Origin origin = origin_of_work(selection->run, list, work.at[i]);
        series[i] = origin.series;
        if (origin.step != NONE) add_launched_work(selection, &steps[origin.step], work.at[i]);
    }

    for (size_t i = 0; i < list->series.count; i++) set_periods(list->series.at[i], steps);
    for (size_t i = 0; i < work.count; i++) add_to_periods(selection, series[i], steps, work.at[i]);

    free(series);
    vec_free(&work);
}

static void mark_selected(const Selection *selection, const StepList *list, Step *steps) {
    uint32_t *step_of = xmalloc(selection->run->drawn_count, sizeof *step_of);
    assign_steps(selection->run, list, step_of);

    FOR_BITS (span, &selection->spans)
        if (step_of[span] != NONE) steps[step_of[span]].selected = true;
    free(step_of);
}

Steps steps_measure(Run *run, const Selection *selection) {
    StepList list = list_steps(run);
    Steps steps = {0};

    for (size_t i = 0; i < list.spans.count; i++) {
        uint32_t span = list.spans.at[i];
        vec_push(&steps, (Step){.span = span,
                                .from = run->start[span],
                                .to = span_end(run, span),
                                .selected = selection_is_whole(selection),
                                .launched = NO_WORK_TIMES,
                                .busy = NO_COVER});
    }

    if (steps.count && !selection_is_whole(selection)) mark_selected(selection, &list, steps.at);
    if (steps.count) measure_work(selection, &list, steps.at);

    step_list_free(&list);
    return steps;
}

enum { STEP, RANK, START, PERIOD, HOST, DEVICE, COMPUTE, COMM, EXPOSED, BUSY, IDLE, EVENTS, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [STEP] = {.id = "step", .title = "Step", .type = TYPE_NUMERAL},
    [RANK] = {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
    [START] = {.id = "start_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [PERIOD] = {.id = "period_ns", .title = "Period", .type = TYPE_TIME},
    [HOST] = {.id = "dur_ns", .title = "Host", .type = TYPE_TIME},
    [DEVICE] = {.id = "device_ns", .title = "Device", .type = TYPE_TIME},
    [COMPUTE] = {.id = "compute_ns", .title = "Compute", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [COMM] = {.id = "comm_ns", .title = "Comm", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [EXPOSED] = {.id = "exposed_comm_ns", .title = "Exposed comm", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [BUSY] = {.id = "busy_ns", .title = "Busy", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [IDLE] = {.id = "idle_ns", .title = "Idle", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [EVENTS] = {.id = "events", .title = "Kernels", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
};

static void add_step_row(Table *table, const Step *step, size_t place) {
    Run *run = table->run;
    const Selection *selection = table->selection;
    Ticks period = MAX(MIN(step->to, selection->to) - MAX(step->from, selection->from), 0);
    bool has_device = run->launches.first_work < run->span_count;

    const Cell cells[COLUMN_COUNT] = {
        [STEP] = text_cell(run_text(run, step_number(run, step->span, place))),
        [RANK] = track_cell(run, span_track(run, step->span), TRACK_RANK),
        [START] = duration_cell(run, run->start[step->span]),
        [PERIOD] = duration_cell(run, period),
        [HOST] = duration_cell(run, selected_duration(selection, step->span)),
        [DEVICE] = duration_cell(run, step->device),
        [COMPUTE] = duration_cell(run, step->launched.compute.length),
        [COMM] = duration_cell(run, step->launched.comm.length),
        [EXPOSED] = duration_cell(run, exposed_comm(&step->launched)),
        [BUSY] = duration_cell(run, step->busy.length),
        [IDLE] = has_device ? duration_cell(run, period - step->busy.length) : NULL_CELL,
        [EVENTS] = number_cell((long double)step->events),
    };

    Text filter = {0};
    filter_write_term(&filter, "step", cells[STEP].text);
    sheet_add_row(table, cells, (Link){.pane = PANE_TREE, .filter = text_str(&filter), .span = step->span});
    vec_free(&filter);
}

Table *steps_table(const Query *query, Error *error) {
    (void)error;
    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    Steps steps = steps_measure(query->run, query->selection);

    for (size_t i = 0; i < steps.count; i++)
        if (steps.at[i].selected) add_step_row(table, &steps.at[i], i);
    vec_free(&steps);

    const Key *key = run_find_key(query->run, "step");
    table->look.bar = COLUMNS[PERIOD].id;
    table->look.empty = key ? key->hint : NULL;
    return table;
}
