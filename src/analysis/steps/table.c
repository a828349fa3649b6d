/* The report `steps`. */
#include "parts.h"
#include "tracetop/analysis/digest.h"
#include "tracetop/analysis/path.h"
#include "tracetop/query/sheet.h"

enum {
    STEP,
    RANK,
    START,
    PERIOD,
    VERDICT,
    HOST,
    DEVICE,
    COMPUTE,
    COMM,
    EXPOSED,
    BUSY,
    IDLE,
    EVENTS,
    NAME,
    WORK_BUSY,
    WORK_SPAN,
    COLUMN_COUNT
};

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [STEP] = {.id = "step", .title = "Step", .type = TYPE_NUMERAL},
    [RANK] = {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
    [START] = {.id = "start_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [PERIOD] = {.id = "period_ns", .title = "Period", .type = TYPE_TIME},
    [VERDICT] = {.id = "verdict", .title = "Bound by", .type = TYPE_TEXT},
    [HOST] = {.id = "dur_ns", .title = "Host", .type = TYPE_TIME},
    [DEVICE] = {.id = "device_ns", .title = "Device sum", .type = TYPE_TIME},
    [COMPUTE] = {.id = "compute_ns", .title = "Compute", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [COMM] = {.id = "comm_ns", .title = "Comm", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [EXPOSED] = {.id = "exposed_comm_ns", .title = "Exposed comm", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [BUSY] = {.id = "busy_ns", .title = "Busy", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [IDLE] = {.id = "idle_ns", .title = "Idle", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [EVENTS] = {.id = "events", .title = "Kernels", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [NAME] = {.id = "name", .title = "Name", .type = TYPE_NAME, .prominence = SHOW_IF_ROOM},
    [WORK_BUSY] = {.id = "work_busy_ns", .title = "Work busy", .type = TYPE_TIME, .prominence = SHOW_ON_REQUEST},
    [WORK_SPAN] = {.id = "work_span_ns", .title = "Work span", .type = TYPE_TIME, .prominence = SHOW_ON_REQUEST},
};

static bool has_column(const Run *run, int column) {
    bool is_for_all =
        column == STEP || column == START || column == PERIOD || column == VERDICT || column == HOST || column == NAME;
    return is_for_all || run_has_launches(run);
}

/* Without ranks, only their tracks tell the steps of several processes apart. */
static const TableColumn TRACK_COLUMN = {
    .id = "track", .title = "Track", .type = TYPE_NAME, .prominence = SHOW_IF_ROOM};

static Table *new_table(const Query *query) {
    Table *table = sheet_new(query, NULL, 0);
    bool has_launches = run_has_launches(query->run);

    for (int i = 0; i < COLUMN_COUNT; i++) {
        TableColumn column = COLUMNS[i];
        if (i == HOST && !has_launches) column.title = "Duration";
        if (i == START && has_launches) column.title = "Host start";
        if (has_column(query->run, i)) table_add_column(table, column);
    }
    if (!has_launches) table_add_column(table, TRACK_COLUMN);
    return table;
}

static Cell verdict_cell(Run *run, size_t step) {
    const Digest *digest = run_digest(run);
    Wide causes[CAUSES] = {0};
    for (int i = 0; digest && i < CAUSES; i++)
        causes[i] = digest->steps.at[digest_row(run, run->steps.at[step], FOR_STEP)].causes[i];
    if (!path_obstacle(run)) path_step_causes(run, step, causes);

    PathCause cause = largest_cause(causes);
    return cause == CAUSES ? NULL_CELL : text_cell(CAUSE_WORDS[cause]);
}

static void add_step_row(Table *table, const Step *step, size_t place) {
    Run *run = table->run;
    const Selection *selection = table->selection;
    const Track *track = span_track(run, step->span);
    Ticks period = MAX(MIN(step->to, selection->to) - MAX(step->from, selection->from), 0);
    bool has_device = run_has_work(run);
    StrId number = step_number(run, step->span, step->turn);

    const Cell cells[COLUMN_COUNT] = {
        [STEP] = text_cell(run_text(run, number)),
        [RANK] = text_cell(run_text(run, track->slot[TRACK_RANK])),
        [START] = duration_cell(run, run->start[step->span]),
        [PERIOD] = duration_cell(run, period),
        [VERDICT] = verdict_cell(run, place),
        [HOST] = duration_cell(run, selected_duration(selection, step->span)),
        [DEVICE] = duration_cell(run, step->device),
        [COMPUTE] = duration_cell(run, step->launched.compute.length),
        [COMM] = duration_cell(run, step->launched.comm.length),
        [EXPOSED] = duration_cell(run, exposed_comm(&step->launched)),
        [BUSY] = duration_cell(run, step->busy.length),
        [IDLE] = has_device ? duration_cell(run, period - step->busy.length) : NULL_CELL,
        [EVENTS] = number_cell((long double)step->events),
        [NAME] = text_cell(span_name(run, step->span)),
        [WORK_BUSY] = duration_cell(run, step->launched.all.length),
        [WORK_SPAN] = duration_cell(run, step->events ? step->launched.all.until - step->work_from : 0),
    };

    Cell shown[COLUMN_COUNT + 1];
    size_t count = 0;
    for (int i = 0; i < COLUMN_COUNT; i++)
        if (has_column(run, i)) shown[count++] = cells[i];
    if (!run_has_launches(run)) shown[count] = text_cell(run_text(run, track->slot[TRACK_TITLE]));

    Text filter = {0};
    filter_write_term(&filter, "step", cells[STEP].text);
    sheet_add_row(table, shown, (Link){.pane = PANE_TREE, .filter = text_str(&filter), .span = step->span});
    vec_free(&filter);
}

Table *steps_table(const Query *query, Error *error) {
    (void)error;
    Table *table = new_table(query);
    Steps steps = steps_measure(query->run, query->selection);

    for (size_t i = 0; i < steps.count; i++)
        if (steps.at[i].selected) add_step_row(table, &steps.at[i], i);
    vec_free(&steps);

    if (query->run->steps_are_replays)
        table_note(table,
                   "Steps are inferred from graph replays: each lasts from one replay, or one cycle of different "
                   "replays, to the next. Host is its first launch call alone. --step names other steps.");

    if (run_digest(query->run) && run_ranks(query->run) > 1)
        table_note(table, "Of digests, each rank's step is judged alone, so comm includes waiting for other ranks.");

    if (query->on_screen && table->item_count && run_has_work(query->run))
        table_note(table, "Period runs from the end of the step before until a step's own work ends; the host may run "
                          "ahead. Device sum adds up its kernels, even where they overlap. Busy and Idle divide the "
                          "period, earlier work included.");

    const Key *key = run_find_key(query->run, "step");
    table->look.bar = COLUMNS[PERIOD].id;
    table->look.empty = key ? key->hint : NULL;
    return table;
}
