/* The report `path`. */
#include "rows.h"
#include "tracetop/analysis/steps.h"
#include "tracetop/query/sheet.h"

/* Each saving takes a replay of all spans, so a small run affords more of them. */
enum { LEAST_SAVINGS = 10, SPANS_TO_REPLAY = 4000000, ROWS_ON_SCREEN = 2000 };

enum { CAUSE, RANK, TIME, SHARE, CALLS, SAVING, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [CAUSE] = {.id = "cause", .title = "Cause", .type = TYPE_TEXT},
    [RANK] = {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
    [TIME] = {.id = "path_ns", .title = "On path", .type = TYPE_TIME},
    [SHARE] = {.id = "pct_path", .title = "Share", .type = TYPE_PERCENT, .prominence = SHOW_IF_ROOM},
    [CALLS] = {.id = "calls", .title = "Calls", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
    [SAVING] = {.id = "saving_ns", .title = "Would save", .type = TYPE_TIME},
};

static Windows chosen_steps(const Query *query) {
    Run *run = query->run;
    Steps steps = steps_measure(run, query->selection);
    Bits chosen = bits_new((uint32_t)steps.count, false);
    for (uint32_t i = 0; i < steps.count; i++)
        if (steps.at[i].selected) bits_add(&chosen, i);

    Windows windows = step_windows(run, &chosen);
    bits_free(&chosen);
    vec_free(&steps);
    return windows;
}

/* The first of the rival models that has a selected span. */
static uint32_t chosen_rival(const Selection *selection) {
    uint32_t first = NONE;
    if (!run_has_rivals(selection->run)) return 0;

    FOR_BITS (span, &selection->spans) first = MIN(first, span_ledger(selection->run, span));
    return first == NONE ? 0 : first;
}

static bool chooses_steps(const Selection *selection) {
    return selection->run->steps.count && selection_uses(selection, "step");
}

static Windows windows_of(const Query *query) {
    const Selection *selection = query->selection;
    Windows windows = {0};
    if (chooses_steps(selection)) windows = chosen_steps(query);
    else vec_push(&windows, whole_window(graph_of(query->run), chosen_rival(selection)));

    for (size_t i = 0; i < windows.count; i++) {
        Window *window = &windows.at[i];
        window->from = MAX(window->from, selection->from);
        window->to = MAX(MIN(window->to, selection->to), window->from);
    }
    return windows;
}

/* Terms on the step and on the model choose where the path lies. */
static bool chooses_rows(const Selection *selection) {
    const Run *run = selection->run;

    for (size_t i = 0; i < selection->keys_used.count; i++) {
        const char *key = run_text(run, selection->keys_used.at[i]);
        bool is_model = run_has_rivals(run) && same_text(key, run->ledger->name);
        if (!is_model && !(same_text(key, "step") && chooses_steps(selection))) return true;
    }
    return selection->has_terms && !selection->keys_used.count;
}

static bool has_own_column(const Key *key) { return !same_text(key->name, "rank") && !same_text(key->name, "cause"); }

static Table *new_table(const Query *query, const KeyList *keys) {
    Table *table = sheet_new(query, NULL, 0);
    for (size_t i = 0; i < keys->count; i++)
        if (has_own_column(keys->at[i])) table_add_key_column(table, keys->at[i], 0, SHOW_ALWAYS);

    for (int i = 0; i < COLUMN_COUNT; i++) {
        TableColumn column = COLUMNS[i];
        if (i == RANK && run_ranks(query->run) < 2) column.prominence = SHOW_ON_REQUEST;
        table_add_column(table, column);
    }
    return table;
}

/* Enter goes to the row's longest piece. */
static Link link_of_row(Run *run, const PathRow *row) {
    const PathPiece *piece = &row->longest;
    if (row->gap)
        return (Link){.pane = PANE_TIMELINE, .span = blocked_call(run, piece), .from = piece->from, .to = piece->to};

    return (Link){.pane = PANE_TIMELINE, .span = piece->span};
}

static void add_row(Table *table, const PathRows *rows, const PathRow *row) {
    const Run *run = table->run;
    Cell cells[MAX_GROUP_KEYS + COLUMN_COUNT];
    size_t keys = table->columns.count - COLUMN_COUNT;
    for (size_t i = 0; i < keys; i++) cells[i] = key_cell(run, table->columns.at[i].key, row->longest.span);
    if (keys && row->gap && type_is_text(table->columns.at[0].type)) cells[0] = text_cell(row->gap);

    Cell *own = cells + keys;
    own[CAUSE] = text_cell(CAUSE_WORDS[row->cause]);
    own[RANK] = text_cell(run_text(run, row->rank));
    own[TIME] = duration_cell(run, row->time);
    own[SHARE] = number_cell(percent_of((long double)row->time, (long double)rows->total));
    own[CALLS] = number_cell((long double)row->calls);
    own[SAVING] = ticks_cell(run, row->saving);
    sheet_add_row(table, cells, link_of_row(table->run, row));
}

static void add_totals(Table *table, const PathRows *rows) {
    PathCause verdict = largest_cause(rows->causes);
    table_add_total(table, "path_ns", TYPE_TIME, duration_cell(table->run, rows->total), true);
    table_add_total(table, "verdict", TYPE_TEXT, verdict == CAUSES ? NULL_CELL : text_cell(CAUSE_WORDS[verdict]),
                    false);

    for (PathCause cause = CAUSE_HOST; cause < CAUSES; cause++)
        table_add_total(table, label_format("%s_ns", CAUSE_WORDS[cause]).text, TYPE_TIME,
                        duration_cell(table->run, rows->causes[cause]), true);
}

/* A simulation's times are rounded, which leaves slivers between its ops. */
static bool is_sliver(const Run *run, Wide ticks) { return duration_cell(run, ticks).number < 0.5; }

static Label describe_extent(const Table *table, const PathRows *rows, size_t steps) {
    const Run *run = table->run;
    if (steps > 1)
        return label_format(" over %zu steps, %.12s each", steps,
                            label_ticks(run->clock, (long double)rows->total / (long double)steps).text);
    if (steps) return label_format(" over 1 step");

    return run->steps.count && !table->selection->ranged ? label_format(" over the whole recording") : (Label){0};
}

static void note_causes(Table *table, const PathRows *rows, size_t steps) {
    const Run *run = table->run;
    Text text = {0};

    Wide left[CAUSES];
    memcpy(left, rows->causes, sizeof left);
    for (PathCause cause = largest_cause(left); cause != CAUSES; cause = largest_cause(left)) {
        if (text.count && is_sliver(run, left[cause])) break;

        text_join(&text, ", ", CAUSE_WORDS[cause]);
        text_printf(&text, " %s", label_percent(percent_of((long double)left[cause], (long double)rows->total)).text);
        left[cause] = 0;
    }

    Label over = describe_extent(table, rows, steps);
    if (text.count)
        table_note(table, "The critical path takes %s%s: %s.", run_label(run, rows->total).text, over.text,
                   text_str(&text));
    vec_free(&text);
}

/* Only a simulation's communication can be told apart from waiting, and is summed over no ranks. */
static void note_hidden_comm(Table *table, const PathRows *rows, const Window *window, uint32_t rival) {
    const Run *run = table->run;
    Wide all = 0;

    for (uint32_t work = run->launches.first_work; work < run->span_count; work++)
        if (span_role(run, work) == ROLE_COMM && span_ledger(run, work) == rival)
            all += MAX(MIN(span_end(run, work), window->to) - MAX(run->start[work], window->from), 0);

    const char *model = run_text(run, run->ledgers.at[rival]);
    if (model && run->ledgers.count > 1)
        table_note(table, "This is the model %s; a filter on model chooses another.", model);
    if (!all) return;

    Wide hidden = all - rows->causes[CAUSE_COMM];
    table_add_total(table, "hidden_comm_ns", TYPE_TIME, duration_cell(run, hidden), true);
    table_note(table, "Of %s of communication, %s is hidden%s.", run_label(run, all).text,
               hidden ? run_label(run, hidden).text : "none", hidden ? "; the filter critical=false lists it" : "");
}

static void note_unexplained(Table *table, const PathRows *rows) {
    Run *run = table->run;
    if (rows->before_leftover && percent_of((long double)rows->before_leftover, (long double)rows->total) >= 1)
        table_note(table, "Of the unexplained time, %s is spent behind work launched before the recording began.",
                   run_label(run, rows->before_leftover).text);

    const PathRow *first = rows->rows.at;
    uint32_t call = rows->rows.count && first->gap ? blocked_call(run, &first->longest) : NONE;
    if (call != NONE)
        table_note(table, "In the longest unexplained wait the host was blocked in %s.", span_name(run, call));
}

static size_t affordable_savings(const Run *run) {
    size_t affordable = SPANS_TO_REPLAY / MAX(run->span_count, 1);
    return CLAMP(affordable, LEAST_SAVINGS, ROWS_ON_SCREEN);
}

static void note_limits(Table *table, const Graph *graph, const PathRows *rows) {
    const Run *run = table->run;
    Text text = {0};
    text_add(&text, "Would save is the predicted gain if a row took no time");
    if (rows->rows.count > affordable_savings(run))
        text_printf(&text, ", worked out for the %zu longest only", affordable_savings(run));
    text_char(&text, '.');
    if (run_ranks(run) > 1) text_add(&text, " Rank is the one with most of a row's time; the saving is for all.");

    if (rows->causes[CAUSE_COMM] && lacks_peers(graph))
        text_add(&text, " Communication includes waiting for ranks that are not loaded.");
    if (graph->shifts.count) text_add(&text, " The ranks' clocks were aligned by their collectives.");
    if (graph->inferred)
        text_printf(&text, " For %s wait%s the trace does not name the awaited work, so it is inferred.",
                    label_count(graph->inferred).text, plural(graph->inferred));
    if (graph->unsearched)
        text_printf(&text, " Streams too many to search for waits: %s.", label_count(graph->unsearched).text);
    if (graph->left_out)
        text_printf(&text, " The path ignores %s background thread%s that nothing is known to wait for.",
                    label_count(graph->left_out).text, plural(graph->left_out));
    if (!has_several_causes(run) && graph->threads.count > run_origins(run))
        text_add(&text, " No flows say what waits for what, so this is the thread that ends last.");

    table_note(table, "%s", text_str(&text));
    vec_free(&text);
}

static Table *table_of_rows(const Query *query, const PathRows *rows, const Windows *windows) {
    Table *table = new_table(query, &rows->keys);
    size_t wanted = query->top ? query->top : SIZE_MAX;
    if (query->on_screen) wanted = ROWS_ON_SCREEN;
    for (size_t i = 0; i < MIN(rows->rows.count, wanted); i++) {
        const PathRow *row = &rows->rows.at[i];
        if (!query->on_screen || !row->gap || !is_sliver(query->run, row->time)) add_row(table, rows, row);
    }

    bool by_step = chooses_steps(query->selection);
    add_totals(table, rows);
    note_causes(table, rows, steps_in(windows));
    if (run_has_rivals(query->run) && !by_step)
        note_hidden_comm(table, rows, windows->at, chosen_rival(query->selection));
    note_unexplained(table, rows);
    if (query->on_screen && !query->group && run_has_work(query->run))
        table_note(table, "Device work is listed by kernel here, and by operator on the Overview.");
    note_limits(table, graph_of(query->run), rows);

    table->sorted_by = COLUMNS[TIME].id;
    table->look.bar = COLUMNS[TIME].id;
    table->look.notes_matter = true;
    table->look.empty = "None of the selected spans is on the critical path.";
    return table;
}

Table *path_table(const Query *query, Error *error) {
    const Selection *selection = query->selection;
    const char *obstacle = path_obstacle(query->run);
    if (obstacle) {
        error_set(error, ERROR_FAILED, "%s has no critical path: %s", query->run->name, obstacle);
        return NULL;
    }

    PathQuestion question = {.windows = windows_of(query), .savings = affordable_savings(query->run)};
    if (chooses_rows(selection)) question.spans = selection_matches(selection);

    PathRows rows;
    Table *table = path_rows(query, &question, &rows, error) ? table_of_rows(query, &rows, &question.windows) : NULL;
    vec_free(&rows.rows);
    vec_free(&question.windows);
    return table;
}
