/* The report `layers`. They are found in all of a step's work, and the selection decides what counts in each. */
#include "parts.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

enum { PART, STEP, RANK, STACK, LAYER, START, ELAPSED, DEVICE, SHARE, EVENTS, OPENING, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [PART] = {.id = "part", .title = "Part", .type = TYPE_TEXT},
    [STEP] = {.id = "step", .title = "Step", .type = TYPE_NUMERAL},
    [RANK] = {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL, .prominence = SHOW_IF_ROOM},
    [STACK] = {.id = "stack", .title = "Stack", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
    [LAYER] = {.id = "layer", .title = "Layer", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
    [START] = {.id = "start_ns", .title = "GPU start", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [ELAPSED] = {.id = "dur_ns", .title = "Elapsed", .type = TYPE_TIME},
    [DEVICE] = {.id = "device_ns", .title = "Device", .type = TYPE_TIME},
    [SHARE] = {.id = "pct_step", .title = "% device", .type = TYPE_PERCENT, .prominence = SHOW_IF_ROOM},
    [EVENTS] = {.id = "events", .title = "Kernels", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
    [OPENING] = {.id = "first_kernel", .title = "First kernel", .type = TYPE_NAME, .prominence = SHOW_IF_WIDE},
};

static const char NO_LAYERS[] =
    "No layers were found: no sequence of kernels repeats three times for most of the device time.";

/* The work of a step or, in a run without steps, of a recording. */
typedef struct {
    const uint32_t *work;
    uint32_t count;
    StrId step, rank;
    Wide device;
} Pass;

typedef struct {
    uint32_t first, events;
    Ticks from, to;
    Wide device;
} Sum;

static Sum sum_selected(const Selection *selection, const uint32_t *work, uint32_t first, uint32_t end) {
    Sum sum = {.first = NONE, .from = INT64_MAX, .to = INT64_MIN};

    for (uint32_t i = first; i < end; i++) {
        if (!bits_has(&selection->spans, work[i])) continue;

        if (!sum.events) sum.first = work[i];
        sum.events++;
        sum.from = MIN(sum.from, selected_start(selection, work[i]));
        sum.to = MAX(sum.to, selected_end(selection, work[i]));
        sum.device += selected_duration(selection, work[i]);
    }
    return sum;
}

static void name_part(const Pass *pass, Stretch stretch, Text *name) {
    if (stretch.layer) text_printf(name, "layer %u", stretch.layer);
    else if (stretch.first == 0) text_add(name, stretch.end == pass->count ? "no layers" : "before");
    else text_add(name, stretch.end == pass->count ? "after" : "between");
}

static void add_row(Table *table, const Pass *pass, Stretch stretch) {
    const Run *run = table->run;
    Sum sum = sum_selected(table->selection, pass->work, stretch.first, stretch.end);
    if (!sum.events) return;

    Text name = {0};
    name_part(pass, stretch, &name);

    const Cell cells[COLUMN_COUNT] = {
        [PART] = text_cell(text_str(&name)),
        [STEP] = pass->step ? text_cell(run_text(run, pass->step)) : NULL_CELL,
        [RANK] = text_cell(run_text(run, pass->rank)),
        [STACK] = stretch.layer ? number_cell(stretch.stack) : NULL_CELL,
        [LAYER] = stretch.layer ? number_cell(stretch.layer) : NULL_CELL,
        [START] = duration_cell(run, sum.from),
        [ELAPSED] = duration_cell(run, sum.to - sum.from),
        [DEVICE] = duration_cell(run, sum.device),
        [SHARE] =
            pass->device ? number_cell(percent_of((long double)sum.device, (long double)pass->device)) : NULL_CELL,
        [EVENTS] = number_cell(sum.events),
        [OPENING] = text_cell(span_name(run, sum.first)),
    };
    sheet_add_row(table, cells, (Link){.pane = PANE_TIMELINE, .span = sum.first, .from = sum.from, .to = sum.to});
    vec_free(&name);
}

/* Whether it has layers. */
static bool add_pass(Table *table, Pass pass) {
    Sum sum = sum_selected(table->selection, pass.work, 0, pass.count);
    if (!sum.events) return false;
    pass.device = sum.device;

    Stretches stretches = find_layers(table->run, pass.work, pass.count);
    bool has_layers = stretches.count > 0;
    if (!has_layers) add_row(table, &pass, (Stretch){.end = pass.count});
    for (size_t i = 0; i < stretches.count; i++) add_row(table, &pass, stretches.at[i]);

    vec_free(&stretches);
    return has_layers;
}

/* Whether any has layers. `step` is the prepared key. */
static bool add_passes(Table *table, const Key *step) {
    const Run *run = table->run;
    IndexList work = work_by_start(run);
    int64_t *pass_of = xmalloc(work.count, sizeof *pass_of);

    for (size_t i = 0; i < work.count; i++)
        pass_of[i] = run->steps.count ? step->element[work.at[i]] : span_track(run, work.at[i])->origin;
    sort_by_key(pass_of, work.at, work.count, NULL, NULL);

    bool has_layers = false;
    for (uint32_t first = 0, end = 0; first < work.count && pass_of[first] != NONE; first = end) {
        while (end < work.count && pass_of[end] == pass_of[first]) end++;

        uint32_t span = work.at[first];
        Pass pass = {.work = work.at + first,
                     .count = end - first,
                     .step = key_value(run, step, span),
                     .rank = span_track(run, span)->slot[TRACK_RANK]};
        has_layers |= add_pass(table, pass);
    }

    free(pass_of);
    vec_free(&work);
    return has_layers;
}

Table *layers_table(const Query *query, Error *error) {
    const Key *step = NULL;
    if (!run_key(query->run, "step", query->progress, &step, error)) return NULL;

    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    bool has_layers = add_passes(table, step);
    if (has_layers) {
        table_note(table, "Layers are inferred: each is one repeat of a sequence of kernels, numbered as they ran.");
        if (query->on_screen)
            table_note(table,
                       "A stack is a series of like layers; before, between and after are the work around stacks. %% "
                       "device is of the %s summed device time.",
                       query->run->steps.count ? "step's" : "recording's");
    } else if (table->item_count && query->on_screen) {
        table_free(table);
        table = sheet_new(query, COLUMNS, COLUMN_COUNT);
        table->look.empty = NO_LAYERS;
        return table;
    } else if (table->item_count) {
        table_note(table, "%s", NO_LAYERS);
    }

    table->look.bar = COLUMNS[DEVICE].id;
    table->look.empty = query->run->steps.count ? "No device work of a step is in view." : "No device work is in view.";
    return table;
}
