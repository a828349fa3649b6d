/* The times in which a GPU had nothing to do. */
#include "measures.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

enum { GAPS_ON_SCREEN = 1000, SHORTEST_ON_SCREEN_NS = 1000 };

enum { DURATION, START, CAUSE, HOST, OPERATOR, AFTER, BEFORE, RANK, DEVICE, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [DURATION] = {.id = "dur_ns", .title = "Idle", .type = TYPE_TIME},
    [START] = {.id = "start_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [CAUSE] = {.id = "cause", .title = "Cause", .type = TYPE_TEXT},
    [HOST] = {.id = "host", .title = "Host was in", .type = TYPE_NAME},
    [OPERATOR] = {.id = "operator", .title = "Ended by", .type = TYPE_TEXT, .prominence = SHOW_IF_ROOM},
    [AFTER] = {.id = "after", .title = "Next work", .type = TYPE_TEXT, .prominence = SHOW_IF_WIDE},
    [BEFORE] = {.id = "before", .title = "Last work", .type = TYPE_TEXT, .prominence = SHOW_ON_REQUEST},
    [RANK] = {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL, .prominence = SHOW_IF_ROOM},
    [DEVICE] = {.id = "device", .title = "GPU", .type = TYPE_NUMERAL, .prominence = SHOW_IF_WIDE},
};

/* A frame that sleeps on a lock says less than whatever called it. */
static bool explains_gap(const Run *run, uint32_t span, const Gap *gap) {
    Ticks inside = MIN(span_end(run, span), gap->to) - MAX(run->start[span], gap->from);
    bool sleeps = span_role(run, span) == ROLE_FRAME && run->flags[span] & SPAN_WAITS;
    return inside > gap->to - gap->from - inside && !sleeps;
}

/* Whatever covers most of the gap covers its middle. */
static uint32_t span_during(const Run *run, const Track *thread, const Gap *gap) {
    uint32_t span = track_span_around(run, thread, gap->from + (gap->to - gap->from) / 2);
    while (span != NONE && !explains_gap(run, span, gap)) span = span_caller(run, span);
    return span;
}

uint32_t host_span_during(const Run *run, const Gap *gap) {
    uint32_t call = work_launch(run, gap->after);
    if (call == NONE) return NONE;

    uint32_t span = span_during(run, span_track(run, call), gap);
    if (span != NONE || call < run->launches.first_helper) return span;

    while (call != NONE && call >= run->launches.first_helper) call = span_caller(run, call);
    return call == NONE ? NONE : span_during(run, span_track(run, call), gap);
}

static Cell name_cell(const Run *run, uint32_t span) {
    return span == NONE ? NULL_CELL : text_cell(span_name(run, span));
}

/* Reports keep to the three causes that scripts know. */
static const char *cause_on_screen(const Run *run, const Gap *gap) {
    if (gap->blame == IDLE_HOST && gap->cause != IDLE_HOST) return "a slow launch call";
    if (gap->blame != IDLE_OTHER) return IDLE_WORDS[gap->blame];

    if (run->flags[gap->after] & SPAN_LEFTOVER) return "launched before recording";
    return work_launch(run, gap->after) == NONE ? "launch not recorded" : "unexplained";
}

static void add_gap_row(Table *table, const Gpu *gpu, const Gap *gap, bool on_screen) {
    const Run *run = table->run;
    const Cell cells[COLUMN_COUNT] = {
        [DURATION] = duration_cell(run, gap->to - gap->from),
        [START] = duration_cell(run, gap->from),
        [CAUSE] = text_cell(on_screen ? cause_on_screen(run, gap) : IDLE_WORDS[gap->cause]),
        [HOST] = name_cell(run, host_span_during(run, gap)),
        [OPERATOR] = name_cell(run, span_caller(run, gap->after)),
        [AFTER] = name_cell(run, gap->after),
        [BEFORE] = name_cell(run, gap->before),
        [RANK] = track_cell(run, gpu->track, TRACK_RANK),
        [DEVICE] = track_cell(run, gpu->track, TRACK_DEVICE),
    };
    Link link = {.pane = PANE_TIMELINE, .span = gap->after, .from = gap->from, .to = gap->to, .leaves_scope = true};
    sheet_add_row(table, cells, link);
}

/* Returns how many they were. */
static size_t drop_short_gaps(Gpu *gpu) {
    size_t kept = 0, count = gpu->gaps.count;

    for (size_t i = 0; i < count; i++) {
        if (gpu->gaps.at[i].to - gpu->gaps.at[i].from < SHORTEST_ON_SCREEN_NS) continue;

        gpu->gaps.at[kept] = gpu->gaps.at[i];
        kept++;
    }
    gpu->gaps.count = kept;
    return count - kept;
}

static void add_longest_gaps(Table *table, const Gpu *gpu, size_t wanted, bool on_screen) {
    size_t count = gpu->gaps.count;
    uint32_t *order = identity_order(count);
    int64_t *keys = xmalloc(count, sizeof *keys);

    for (size_t i = 0; i < count; i++) keys[i] = gpu->gaps.at[i].from - gpu->gaps.at[i].to;
    sort_by_key(keys, order, count, NULL, NULL);
    for (size_t i = 0; i < MIN(count, wanted); i++) add_gap_row(table, gpu, &gpu->gaps.at[order[i]], on_screen);

    free(keys);
    free(order);
}

Table *gaps_table(const Query *query, Error *error) {
    (void)error;
    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    size_t wanted = query->top ? query->top : SIZE_MAX;
    if (query->on_screen) wanted = GAPS_ON_SCREEN;

    Gpus gpus = gpus_measure(query->selection, true);
    bool cut_short = false;
    size_t dropped = 0;
    for (size_t i = 0; i < gpus.count; i++) {
        if (query->on_screen) dropped += drop_short_gaps(&gpus.at[i]);
        add_longest_gaps(table, &gpus.at[i], wanted, query->on_screen);
        cut_short |= gpus.at[i].gaps.count > wanted;
    }
    if (query->on_screen && cut_short) table_note(table, "The %d longest gaps of each GPU.", GAPS_ON_SCREEN);
    if (dropped) table_note(table, "Not listed: %s gap%s under 1 us.", label_count(dropped).text, plural(dropped));

    table->look.empty = gpus.count ? "The GPU is never idle." : why_no_work(table->run);
    if (dropped) table->look.empty = "The GPU is never idle for as long as 1 us.";
    gpus_free(&gpus);

    table->look.bar = COLUMNS[DURATION].id;
    table_sort(table, &table->columns.at[DURATION], false);
    return table;
}
