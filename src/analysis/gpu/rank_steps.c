/* Each rank in each step, as a map in which a straggler is a hot row. */
#include "measures.h"
#include "tracetop/query/sheet.h"

/* Lateness under this share of the longest step does not reach the hot end. */
enum { HOT_PERCENT = 10 };

enum { RANK, STEP, TIME, STRAGGLER, CALLOUT, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [RANK] = {.id = "rank", .title = "rank", .type = TYPE_NUMERAL},
    [STEP] = {.id = "step", .title = "step", .type = TYPE_NUMERAL},
    [TIME] = {.id = "time_ns", .type = TYPE_TIME},
    [STRAGGLER] = {.id = "straggler", .title = "straggler", .type = TYPE_FLAG},
    [CALLOUT] = {.id = "callout", .type = TYPE_TEXT},
};

typedef struct {
    Wide late;
    bool is_known;
} StepLateness;

/* As in the table of ranks: who comes last waits least, and is late by what the longest part lasts beyond its own. */
static void add_collective(const Selection *selection, const uint32_t *parts, size_t count, const uint32_t *step_of,
                           StepLateness *steps) {
    const Run *run = selection->run;
    Ticks longest = longest_selected_part(selection, parts, count);

    for (size_t i = 0; longest >= 0 && i < count; i++) {
        uint32_t step = step_of[parts[i]];
        if (step == NONE || !bits_has(&selection->spans, parts[i])) continue;

        steps[step].late += longest - run->duration[parts[i]];
        steps[step].is_known = true;
    }
}

/* By step, for the caller to free. */
static StepLateness *measure_lateness(const Selection *selection, const Ranks *ranks) {
    StepLateness *steps = xcalloc(selection->run->steps.count, sizeof *steps);
    uint32_t *step_of = steps_assign(selection->run);

    for (size_t i = 0; i < ranks->matches.list.count; i++) {
        Collective collective = ranks->matches.list.at[i];
        add_collective(selection, ranks->matches.parts.at + collective.first, collective.end - collective.first,
                       step_of, steps);
    }
    free(step_of);
    return steps;
}

static void add_steps(Table *table, const Ranks *ranks, const Key *key) {
    Run *run = table->run;
    Steps steps = steps_measure(run, table->selection);
    StepLateness *lateness = measure_lateness(table->selection, ranks);

    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = &steps.at[i];
        const Track *track = span_track(run, step->span);
        uint32_t rank = map_get(&ranks->index, rank_identity(track));
        if (!step->selected || rank == NONE) continue;

        Cell period = duration_cell(run, (Wide)step->to - step->from);
        Cell late = lateness[i].is_known ? duration_cell(run, lateness[i].late) : NULL_CELL;
        const Rank *own = &ranks->list.at[rank];
        Label callout = {0};
        if (own->is_on_slow_host) callout = label_format("slow host %.30s", run_text(run, track->slot[SLOT_HOST]));

        const Cell cells[COLUMN_COUNT] = {
            [RANK] = track_cell(run, track, TRACK_RANK),
            [STEP] = text_cell(run_text(run, key_value(run, key, step->span))),
            [TIME] = ranks->collectives ? late : period,
            [STRAGGLER] = number_cell(own->straggles),
            [CALLOUT] = own->is_on_slow_host ? text_cell(callout.text) : NULL_CELL,
        };
        sheet_add_row(table, cells, NO_LINK);
        table->look.longest_bar = fmaxl(table->look.longest_bar, cell_size(period) * HOT_PERCENT / 100);
    }
    free(lateness);
    vec_free(&steps);
}

bool has_ranks_and_steps(const Run *run) { return run->steps.count && run_ranks(run) > 1; }

Table *rank_steps_table(const Query *query, Error *error) {
    const Key *key = NULL;
    if (!run_key(query->run, "step", query->progress, &key, error)) return NULL;

    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    Ranks ranks = ranks_measure(query->selection);
    if (key && ranks.list.count > 1) {
        note_straggler(table, query, &ranks);
        add_steps(table, &ranks, key);
    }

    table->look.map_subject = ranks.collectives ? "how late to the step's collectives, in all" : "the step's period";
    table->look.map = (MapColumns){
        .x = COLUMNS[STEP].id, .y = COLUMNS[RANK].id, .value = COLUMNS[TIME].id, .flag = COLUMNS[STRAGGLER].id};
    for (size_t i = 0; i < ranks.list.count; i++)
        if (ranks.list.at[i].is_on_slow_host) table->look.map.callout = COLUMNS[CALLOUT].id;
    ranks_free(&ranks);
    return table;
}
