/* The report collectives: how much of each was transfer, and how much was waiting for the last rank. */
#include "measures.h"
#include "tracetop/analysis/rates.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

enum { NAME, GROUP, TURN, BYTES, RANKS, START, TRANSFER, WAIT, LAST_RANK, BUS_RATE, DURATION, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [NAME] = {.id = "name", .title = "Collective", .type = TYPE_NAME},
    [GROUP] = {.id = "group", .title = "Group", .type = TYPE_TEXT, .prominence = SHOW_IF_WIDE},
    [TURN] = {.id = "k", .title = "#", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [BYTES] = {.id = "bytes", .title = "Size", .type = TYPE_BYTES, .prominence = SHOW_IF_ROOM},
    [RANKS] = {.id = "ranks", .title = "Ranks", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [START] = {.id = "start_ns", .title = "Start", .type = TYPE_TIME},
    [TRANSFER] = {.id = "transfer_ns", .title = "Transfer", .type = TYPE_TIME},
    [WAIT] = {.id = "wait_ns", .title = "Waiting", .type = TYPE_TIME},
    [LAST_RANK] = {.id = "last_rank", .title = "Last", .type = TYPE_NUMERAL},
    [BUS_RATE] = {.id = "bus_bytes_per_s", .title = "Bus B/s", .type = TYPE_NUMBER, .prominence = SHOW_IF_ROOM},
    [DURATION] = {.id = "dur_ns", .title = "Longest", .type = TYPE_TIME, .prominence = SHOW_ON_REQUEST},
};

typedef struct {
    uint32_t last; /* the part of the rank that arrived last */
    uint32_t ranks;
    Ticks start, longest;
    long double bytes; /* the most that any rank states */
    bool is_selected;
} Row;

typedef VEC(Row) Rows;

static Row measure_row(const Selection *selection, const uint32_t *parts, uint32_t count, const Ticks *shifts) {
    const Run *run = selection->run;
    Row row = {.last = parts[0], .ranks = count, .start = INT64_MAX, .bytes = NAN};

    for (uint32_t i = 0; i < count; i++) {
        uint32_t part = parts[i];
        Ticks start = run->start[part] + (shifts ? shifts[span_track(run, part)->origin] : 0);

        row.start = MIN(row.start, start);
        row.longest = MAX(row.longest, run->duration[part]);
        if (!i || run->site[part] != run->site[parts[0]]) row.bytes = fmaxl(row.bytes, span_message(run, part).bytes);
        if (run->duration[part] < run->duration[row.last]) row.last = part;
        if (bits_has(&selection->spans, part)) row.is_selected = true;
    }
    return row;
}

static int earlier_row(const void *left, const void *right) {
    const Row *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->last, b->last);
}

/* Of the whole run, so that a filter does not renumber them. */
static Rows list_rows(const Selection *selection, const Collectives *matches, bool is_alone) {
    const Run *run = selection->run;
    Rows rows = {0};

    for (size_t i = 0; i < matches->list.count; i++) {
        Collective one = matches->list.at[i];
        vec_push(&rows, measure_row(selection, matches->parts.at + one.first, one.end - one.first, matches->shifts.at));
    }
    for (uint32_t span = run->launches.first_work; is_alone && span < run->span_count; span++)
        if (span_role(run, span) == ROLE_COMM) vec_push(&rows, measure_row(selection, &span, 1, NULL));

    if (rows.count) qsort(rows.at, rows.count, sizeof *rows.at, earlier_row);
    return rows;
}

static void add_row(Table *table, const Row *row, uint32_t turn) {
    const Run *run = table->run;
    bool is_matched = row->ranks > 1;
    Ticks transfer = run->duration[row->last];
    long double seconds = clock_time(run->clock, (long double)transfer).ns / 1e9L;
    long double bus_bytes = row->bytes * span_message(run, row->last).bus_factor;

    const Cell cells[COLUMN_COUNT] = {
        [NAME] = text_cell(collective_name(run, row->last)),
        [GROUP] = text_cell(run_text(run, span_slot(run, row->last, SLOT_PEERS))),
        [TURN] = number_cell(turn),
        [BYTES] = number_cell(row->bytes),
        [RANKS] = number_cell(row->ranks),
        [START] = duration_cell(run, row->start),
        [TRANSFER] = is_matched ? duration_cell(run, transfer) : NULL_CELL,
        [WAIT] = is_matched ? duration_cell(run, row->longest - transfer) : NULL_CELL,
        [LAST_RANK] = row->longest > transfer ? track_cell(run, span_track(run, row->last), TRACK_RANK) : NULL_CELL,
        [BUS_RATE] = is_matched && transfer ? number_cell(bus_bytes / seconds) : NULL_CELL,
        [DURATION] = duration_cell(run, row->longest),
    };

    bool is_hidden = !bits_has(&table->selection->spans, row->last);
    sheet_add_row(table, cells, (Link){.pane = PANE_TIMELINE, .span = row->last, .leaves_scope = is_hidden});
}

static void add_rows(Table *table, const Rows *rows) {
    const Run *run = table->run;
    Map turns = {0};

    for (size_t i = 0; i < rows->count; i++) {
        const Row *row = &rows->at[i];
        StrId name = intern_text(&table->strings, collective_name(run, row->last));
        uint32_t turn = map_count(&turns, pair_key(name, span_slot(run, row->last, SLOT_PEERS)));
        if (row->is_selected) add_row(table, row, turn);
    }
    map_free(&turns);
}

static void note_absent_ranks(Table *table, const Rows *rows) {
    const Run *run = table->run;
    uint32_t partial = 0;

    for (size_t i = 0; i < rows->count; i++) {
        const Row *row = &rows->at[i];
        double stated = span_message(run, row->last).ranks;
        if (row->is_selected && row->ranks < (isnan(stated) ? run->world_size : stated)) partial++;
    }
    if (partial)
        table_note(table, "Not found on all their ranks, so that transfer may include waiting: %s collective%s.",
                   label_count(partial).text, plural(partial));
}

static void note_shifts(Table *table, const Collectives *matches) {
    Ticks least = 0, most = 0;

    for (size_t i = 0; i < matches->shifts.count; i++) {
        least = MIN(least, matches->shifts.at[i]);
        most = MAX(most, matches->shifts.at[i]);
    }
    if (most > least)
        table_note(table,
                   "The ranks' clocks differ by up to %s, judging by the collectives' ends. Starts are shifted "
                   "onto the first rank's clock; the timeline is as recorded.",
                   run_label(table->run, most - least).text);
}

static void count_unmatched(Table *table, const Collectives *matches, bool is_alone) {
    const Run *run = table->run;
    Bits matched = bits_new(run->span_count, false);
    for (size_t i = 0; i < matches->parts.count; i++) bits_add(&matched, matches->parts.at[i]);

    uint32_t unmatched = 0, direct = 0;
    FOR_BITS_IN (span, &table->selection->spans, run->launches.first_work, run->span_count) {
        if (span_role(run, span) != ROLE_COMM || bits_has(&matched, span)) continue;

        unmatched++;
        direct += is_point_to_point(run, span);
    }
    bits_free(&matched);

    table_add_total(table, "unmatched", TYPE_COUNT, number_cell(unmatched), true);
    if (is_alone) return;

    if (unmatched > direct)
        table_note(table, "Left out: %s kernel%s with no sure match on another rank.",
                   label_count(unmatched - direct).text, plural(unmatched - direct));
    if (direct) table_note(table, "Sends and receives are left out: %s.", label_count(direct).text);
}

static Table *new_table(const Query *query, bool is_alone) {
    TableColumn columns[COLUMN_COUNT];
    memcpy(columns, COLUMNS, sizeof columns);

    if (is_alone) {
        static const int unknown[] = {RANKS, TRANSFER, WAIT, LAST_RANK, BUS_RATE};
        for (size_t i = 0; i < COUNT_OF(unknown); i++) columns[unknown[i]].prominence = SHOW_ON_REQUEST;
        columns[DURATION].prominence = SHOW_ALWAYS;
        columns[DURATION].title = "Duration";
    }

    Table *table = sheet_new(query, columns, COLUMN_COUNT);
    table->look.bar = COLUMNS[DURATION].id;
    table->look.bar_part = is_alone ? NULL : COLUMNS[TRANSFER].id;
    table->look.empty = is_alone ? "No collective is in view." : "No collective in view was found on several ranks.";
    return table;
}

Table *collectives_table(const Query *query, Error *error) {
    (void)error;
    bool is_alone = run_ranks(query->run) < 2;
    Table *table = new_table(query, is_alone);
    Ranks ranks = ranks_measure(query->selection);
    Rows rows = list_rows(query->selection, &ranks.matches, is_alone);
    add_rows(table, &rows);

    if (ranks.collectives) note_straggler(table, query, &ranks);
    if (is_alone && table->item_count)
        table_note(table, "With one rank loaded, transfer and waiting cannot be told apart. Open the others' files "
                          "with --merge.");
    if (!is_alone) note_absent_ranks(table, &rows);
    note_shifts(table, &ranks.matches);
    count_unmatched(table, &ranks.matches, is_alone);
    if (table->item_count && query->selection->ranged) table_note(table, "One that the range cuts counts whole.");

    vec_free(&rows);
    ranks_free(&ranks);
    return table;
}
