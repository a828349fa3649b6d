#include "pytorch.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

#define NO_WORK "No device work is in view. To record it, add ProfilerActivity.CUDA."
enum { GAPS_ON_SCREEN = 1000 };
/* Ranks whose figures are within this ratio are in step. */
#define IN_STEP_WITHIN 1.02L

static Cell slot_cell(const Run *run, const Track *track, int slot) {
    return text_cell(run_text(run, track->slot[slot]));
}
static Cell span_of(const Run *run, Ticks ticks) { return ticks_cell(run, (long double)ticks); }

static void add_gpu_row(Table *table, const Gpu *gpu, bool alone) {
    const Run *run = table->run;
    Ticks span = gpu->last - gpu->first;
    const Cell cells[] = {slot_cell(run, gpu->track, SLOT_RANK),
                          slot_cell(run, gpu->track, SLOT_DEVICE),
                          span_of(run, span),
                          span_of(run, gpu->busy),
                          span_of(run, span - gpu->busy),
                          span_of(run, gpu->compute),
                          span_of(run, gpu->communication),
                          span_of(run, gpu->exposed),
                          span_of(run, gpu->busy - gpu->compute - gpu->exposed),
                          span_of(run, gpu->idle[IDLE_HOST]),
                          span_of(run, gpu->idle[IDLE_KERNEL]),
                          span_of(run, gpu->idle[IDLE_OTHER]),
                          number_cell(gpu->events),
                          number_cell(gpu->streams),
                          ticks_cell(run, (long double)gpu->sum),
                          number_cell(gpu->unattributed)};
    Text filter = {0};
    filter_write_term(&filter, "rank", cells[0].text);
    filter_write_term(&filter, "device", cells[1].text);
    sheet_add_row(
        table, cells,
        (Link){.pane = PANE_DEVICE, .view = "Idle gaps", .filter = alone ? NULL : text_str(&filter), .span = NONE});
    vec_free(&filter);
}

Table *gpu_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
        {.id = "device", .title = "GPU", .type = TYPE_NUMERAL},
        {.id = "span_ns", .title = "Span", .type = TYPE_TIME},
        {.id = "busy_ns", .title = "Busy", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "idle_ns", .title = "Idle", .type = TYPE_TIME},
        {.id = "compute_ns", .title = "Compute", .type = TYPE_TIME},
        {.id = "comm_ns", .title = "Comm", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "exposed_comm_ns", .title = "Exposed comm", .type = TYPE_TIME},
        {.id = "other_busy_ns", .title = "Copies", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
        {.id = "host_wait_ns", .title = "Idle: host", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "kernel_wait_ns", .title = "Idle: between", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
        {.id = "other_idle_ns", .title = "Idle: other", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
        {.id = "events", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
        {.id = "streams", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
        {.id = "sum_ns", .type = TYPE_TIME, .prominence = SHOW_ON_REQUEST},
        {.id = "unattributed", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
    };
    (void)error;
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    Gpus gpus = gpus_measure(query->selection, false);
    for (size_t i = 0; i < gpus.count; i++) add_gpu_row(table, &gpus.at[i], gpus.count == 1);
    gpus_free(&gpus);
    static const char *const parts[MAX_STACK] = {"compute_ns",   "exposed_comm_ns", "other_busy_ns",
                                                 "host_wait_ns", "kernel_wait_ns",  "other_idle_ns"};
    for (size_t i = 0; i < MAX_STACK; i++) table->stack[i] = table->breakdown[i] = parts[i];
    table->empty = NO_WORK;
    if (query->selection->filtered)
        table_note(table, "Under a filter, idle is the time in which none of the selected work ran.");
    return table;
}

static void add_gap_row(Table *table, const Gpu *gpu, const Gap *gap) {
    const Run *run = table->run;
    uint32_t owner = span_caller(run, gap->after);
    const Cell cells[] = {
        span_of(run, gap->to - gap->from),     span_of(run, gap->from),
        text_cell(IDLE_WORDS[gap->cause]),     text_cell(owner == NONE ? NULL : span_name(run, owner)),
        text_cell(span_name(run, gap->after)), text_cell(span_name(run, gap->before)),
        slot_cell(run, gpu->track, SLOT_RANK), slot_cell(run, gpu->track, SLOT_DEVICE)};
    sheet_add_row(
        table, cells,
        (Link){.pane = PANE_TIMELINE, .span = gap->after, .from = gap->from, .to = gap->to, .leaves_scope = true});
}

Table *gaps_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "dur_ns", .title = "Idle", .type = TYPE_TIME},
        {.id = "start_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "cause", .title = "Cause", .type = TYPE_TEXT},
        {.id = "operator", .title = "Ended by", .type = TYPE_NAME},
        {.id = "after", .title = "Next work", .type = TYPE_TEXT, .prominence = SHOW_IF_WIDE},
        {.id = "before", .title = "Last work", .type = TYPE_TEXT, .prominence = SHOW_ON_REQUEST},
        {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL, .prominence = SHOW_IF_ROOM},
        {.id = "device", .title = "GPU", .type = TYPE_NUMERAL, .prominence = SHOW_IF_WIDE},
    };
    (void)error;
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    Gpus gpus = gpus_measure(query->selection, true);
    for (size_t g = 0; g < gpus.count; g++) {
        const Gpu *gpu = &gpus.at[g];
        size_t count = gpu->gaps.count, wanted = query->on_screen ? GAPS_ON_SCREEN : query->top ? query->top : count;
        uint32_t *order = identity_order(count);
        int64_t *keys = xmalloc(count, sizeof *keys);
        for (size_t i = 0; i < count; i++) keys[i] = gpu->gaps.at[i].from - gpu->gaps.at[i].to;
        sort_by_key(keys, order, count, NULL, NULL);
        for (size_t i = 0; i < MIN(count, wanted); i++) add_gap_row(table, gpu, &gpu->gaps.at[order[i]]);
        if (query->on_screen && count > wanted && !table->notes.count)
            table_note(table, "The %d longest gaps of each GPU.", GAPS_ON_SCREEN);
        free(keys);
        free(order);
    }
    table->empty = gpus.count ? "The GPU is never idle." : NO_WORK;
    gpus_free(&gpus);
    table->bar = "dur_ns";
    table_sort(table, table->columns.at, false);
    return table;
}

typedef struct {
    uint32_t span; /* the step's annotation */
    uint64_t events;
    Wide work[WORK_OTHER + 1];
    bool selected;
} Step;

Table *steps_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "step", .title = "Step", .type = TYPE_NUMERAL},
        {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
        {.id = "start_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "dur_ns", .title = "Host", .type = TYPE_TIME},
        {.id = "device_ns", .title = "Device", .type = TYPE_TIME},
        {.id = "compute_ns", .title = "Compute", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "comm_ns", .title = "Comm", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "events", .title = "Kernels", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    };
    Run *run = query->run;
    const Key *key = NULL;
    if (!run_key(run, "step", query->progress, &key, error)) return NULL;
    StrId step_name = strings_find(&run->strings, SLICE(STEP_NAME));
    VEC(Step) steps = {0};
    Map index = {0};
    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        for (uint32_t span = track->first; span < MIN(track->end, run->span_count); span++) {
            if (!key->element[span]) continue;
            uint32_t number = map_number(&index, pair_key(track->origin, key->element[span]));
            if (number == steps.count) vec_push(&steps, (Step){.span = span});
            Step *step = &steps.at[number];
            if (span_slot(run, span, SITE_NAME) == step_name && !span_is_work(run, span)) step->span = span;
            if (!bits_has(&query->selection->spans, span)) continue;
            step->selected = true;
            step->events += span_is_work(run, span);
            if (span_is_work(run, span))
                step->work[((const Profile *)run->detail)->work_class[run->site[span]]] +=
                    selected_duration(query->selection, span);
        }
    }
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = &steps.at[i];
        const Cell cells[] = {key_cell(run, key, step->span),
                              slot_cell(run, span_track(run, step->span), SLOT_RANK),
                              span_of(run, run->start[step->span]),
                              span_of(run, selected_duration(query->selection, step->span)),
                              ticks_cell(run, (long double)(step->work[WORK_COMPUTE] + step->work[WORK_COMMUNICATION] +
                                                            step->work[WORK_OTHER])),
                              ticks_cell(run, (long double)step->work[WORK_COMPUTE]),
                              ticks_cell(run, (long double)step->work[WORK_COMMUNICATION]),
                              number_cell((long double)step->events)};
        Text filter = {0};
        filter_write_term(&filter, "step", cells[0].text);
        if (step->selected)
            sheet_add_row(table, cells, (Link){.pane = PANE_TREE, .filter = text_str(&filter), .span = step->span});
        vec_free(&filter);
    }
    vec_free(&steps);
    map_free(&index);
    table->bar = "dur_ns";
    table->empty = key->hint;
    return table;
}

typedef struct {
    const Track *track;
    Ticks first, last;
    Wide busy, compute, communication;
    bool straggles;
} Rank;

typedef VEC(Rank) Ranks;

static Ranks measure_ranks(const Selection *selection) {
    const Run *run = selection->run;
    Ranks ranks = {0};
    Gpus gpus = gpus_measure(selection, false);
    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        FOR_BITS_IN (span, &selection->spans, track->first, MIN(track->end, run->span_count)) {
            if (!ranks.count || vec_last(&ranks).track->origin != track->origin)
                vec_push(&ranks, (Rank){.track = track, .first = INT64_MAX, .last = INT64_MIN});
            Rank *rank = &vec_last(&ranks);
            rank->first = MIN(rank->first, selected_start(selection, span));
            rank->last = MAX(rank->last, selected_end(selection, span));
        }
    }
    for (size_t g = 0, r = 0; g < gpus.count; g++) {
        while (r < ranks.count && ranks.at[r].track->origin != gpus.at[g].track->origin) r++;
        if (r == ranks.count) break;
        ranks.at[r].busy += gpus.at[g].busy;
        ranks.at[r].compute += gpus.at[g].compute;
        ranks.at[r].communication += gpus.at[g].communication;
    }
    gpus_free(&gpus);
    return ranks;
}

static Ticks rank_wall(const Rank *rank) { return rank->last - rank->first; }

/* A collective ends on all ranks together, so the one that arrives last spends the least time in it. */
static void name_straggler(Table *table, Ranks *ranks) {
    const Run *run = table->run;
    Rank *least = ranks->at, *most = ranks->at, *longest = ranks->at, *shortest = ranks->at;
    for (Rank *rank = ranks->at; rank < ranks->at + ranks->count; rank++) {
        if (rank->communication < least->communication) least = rank;
        if (rank->communication > most->communication) most = rank;
        if (rank_wall(rank) > rank_wall(longest)) longest = rank;
        if (rank_wall(rank) < rank_wall(shortest)) shortest = rank;
    }
    bool waits_least = least->communication > 0 &&
                       (long double)most->communication > (long double)least->communication * IN_STEP_WITHIN;
    if (!waits_least && (long double)rank_wall(longest) <= (long double)rank_wall(shortest) * IN_STEP_WITHIN) {
        table_note(table, "The ranks are in step.");
        return;
    }
    Rank *straggler = waits_least ? least : longest;
    const char *name = run_text(run, straggler->track->slot[SLOT_RANK]);
    straggler->straggles = table->notes_matter = true;
    table_add_total(table, "straggler", TYPE_NUMERAL, text_cell(name), false);
    if (waits_least)
        table_note(table, "Rank %s is the straggler: it waits least in collectives, %s against up to %s.", name,
                   label_ticks(run->clock, (long double)least->communication).text,
                   label_ticks(run->clock, (long double)most->communication).text);
    else
        table_note(table, "Rank %s is the straggler: it runs longest, %s.", name,
                   label_ticks(run->clock, (long double)rank_wall(longest)).text);
}

Table *ranks_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
        {.id = "start_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "wall_ns", .title = "Wall", .type = TYPE_TIME},
        {.id = "busy_ns", .title = "GPU busy", .type = TYPE_TIME},
        {.id = "compute_ns", .title = "Compute", .type = TYPE_TIME},
        {.id = "comm_ns", .title = "Comm", .type = TYPE_TIME},
        {.id = "straggler", .title = "Straggler", .type = TYPE_FLAG},
    };
    (void)error;
    const Run *run = query->run;
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    Ranks ranks = measure_ranks(query->selection);
    if (ranks.count > 1) name_straggler(table, &ranks);
    else table_note(table, "To compare ranks, open their files with --merge.");
    for (size_t i = 0; i < ranks.count; i++) {
        const Rank *rank = &ranks.at[i];
        const Cell cells[] = {slot_cell(run, rank->track, SLOT_RANK),
                              span_of(run, rank->first),
                              span_of(run, rank_wall(rank)),
                              ticks_cell(run, (long double)rank->busy),
                              ticks_cell(run, (long double)rank->compute),
                              ticks_cell(run, (long double)rank->communication),
                              number_cell(rank->straggles)};
        Text filter = {0};
        filter_write_term(&filter, "rank", cells[0].text);
        sheet_add_row(table, cells, (Link){.pane = PANE_TREE, .filter = text_str(&filter), .span = NONE});
        vec_free(&filter);
    }
    vec_free(&ranks);
    table->bar = "comm_ns";
    return table;
}
