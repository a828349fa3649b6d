/* The report "memory": each device's peak, and who reached it. */
#include "pools.h"
#include "tracetop/query/sheet.h"

enum {
    RANK,
    DEVICE,
    PEAK,
    START,
    RESERVED,
    OUTER_OP,
    OP,
    MODULE,
    BASIS,
    ALLOCATION,
    TIMES,
    RESERVED_THEN,
    INITIAL,
    EVENTS,
    FAILURES,
    COLUMN_COUNT
};

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [RANK] = {.id = "rank", .title = "Rank", .type = TYPE_NUMERAL},
    [DEVICE] = {.id = "device", .title = "Device", .type = TYPE_NUMERAL},
    [PEAK] = {.id = "peak_bytes", .title = "Peak", .type = TYPE_BYTES},
    [START] = {.id = "peak_start_ns", .title = "At", .type = TYPE_TIME},
    [RESERVED] = {.id = "reserved_bytes", .title = "Reserved", .type = TYPE_BYTES},
    [OUTER_OP] = {.id = "outer_op", .title = "Operator", .type = TYPE_NAME},
    [OP] = {.id = "op", .title = "Innermost", .type = TYPE_TEXT, .prominence = SHOW_IF_ROOM},
    [MODULE] = {.id = "module", .title = "Module", .type = TYPE_NAME},
    [BASIS] = {.id = "basis", .title = "Basis", .type = TYPE_TEXT, .prominence = SHOW_ON_REQUEST},
    [ALLOCATION] = {.id = "allocation_bytes", .title = "Asked for", .type = TYPE_BYTES, .prominence = SHOW_IF_WIDE},
    [TIMES] = {.id = "times_reached", .title = "Times", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [RESERVED_THEN] = {.id = "reserved_at_peak_bytes",
                       .title = "Reserved then",
                       .type = TYPE_BYTES,
                       .prominence = SHOW_ON_REQUEST},
    [INITIAL] = {.id = "initial_bytes", .title = "At first", .type = TYPE_BYTES, .prominence = SHOW_ON_REQUEST},
    [EVENTS] = {.id = "events", .title = "Events", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
    [FAILURES] = {.id = "failures", .title = "Failures", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
};

static Cell bytes_cell(int64_t bytes) { return bytes == UNKNOWN_BYTES ? NULL_CELL : number_cell(bytes); }

static bool is_growth(const Pool *pool) { return pool->peak.is_known && !pool->has_levels; }

static void add_row(Table *table, const Owners *owners, const Pool *pool) {
    const Run *run = table->run;
    const Peak *peak = &pool->peak;
    const Allocation *cause = peak->made_by == NONE ? NULL : &run->allocations.at[peak->made_by];
    Owner owner = owner_of(owners, peak->made_by);

    const Cell cells[COLUMN_COUNT] = {
        [RANK] = pool_rank_cell(run, pool),
        [DEVICE] = pool_device_cell(run, pool),
        [PEAK] = peak->is_known ? number_cell((long double)peak->bytes) : NULL_CELL,
        [START] = peak->is_known ? duration_cell(run, peak->time) : NULL_CELL,
        [RESERVED] = bytes_cell(pool->most_reserved),
        [OP] = word_cell(run, owner.op),
        [OUTER_OP] = word_cell(run, owner.outer_op),
        [MODULE] = word_cell(run, owner.module),
        [BASIS] = text_cell(is_growth(pool) ? "growth" : "level"),
        [ALLOCATION] = cause ? bytes_cell(cause->bytes) : NULL_CELL,
        [TIMES] = number_cell(peak->times),
        [RESERVED_THEN] = bytes_cell(peak->reserved),
        [INITIAL] = pool->has_levels ? number_cell((long double)pool->initial) : NULL_CELL,
        [EVENTS] = number_cell(pool->chosen_events),
        [FAILURES] = number_cell(pool->failures.count),
    };

    Label subject = pool_subject(pool);
    Link link = link_to(PANE_DEVICE, "alive");
    link.subject = subject.text;
    link.span = cause ? cause->span : NONE;
    sheet_add_row(table, cells, link);
}

static void note_failure(Table *table, const Owners *owners, const Pool *pool) {
    Text text = {0};

    describe_failure(owners, pool, &text);
    table_note(table, "%s", text_str(&text));
    table->look.notes_matter = true;
    vec_free(&text);
}

static void note_growth(Table *table, size_t rows) {
    if (rows == table->item_count) {
        table->columns.at[PEAK].title = "Growth";
        table_note(table,
                   "No levels were recorded: a peak is growth since the recording began, not all that was held.");
    } else {
        table->columns.at[BASIS].prominence = SHOW_ALWAYS;
        table_note(table, "Where no levels were recorded, a peak is growth since the recording began.");
    }
}

static void add_notes(Table *table, const Owners *owners, const Pools *pools) {
    enum { MOST_FAILURES_TOLD = 3 };
    size_t growing = 0, failing = 0;
    const Pool *shrunk = NULL;

    for (size_t i = 0; i < pools->all.count; i++) {
        const Pool *pool = &pools->all.at[i];
        growing += is_growth(pool);
        if (!shrunk && pool->initial > pool->peak.bytes) shrunk = pool;
        if (!pool->failures.count) continue;

        if (failing < MOST_FAILURES_TOLD) note_failure(table, owners, pool);
        failing++;
    }

    if (failing > MOST_FAILURES_TOLD) table_note(table, "In all, %zu devices ran out of memory.", failing);
    if (growing) note_growth(table, growing);
    if (shrunk && selection_is_whole(table->selection))
        table_note(table, "%s held more before its first event: %s.", pool_name(table->run, shrunk).text,
                   label_bytes((long double)shrunk->initial).text);
    pools_explain(pools, table);
}

Table *peaks_table(const Query *query, Error *error) {
    Owners owners;
    if (!owners_find(&owners, query, error)) {
        owners_free(&owners);
        return NULL;
    }

    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    if (run_origins(query->run) < 2) table->columns.at[RANK].prominence = SHOW_ON_REQUEST;
    table->chart.x = (ChartAxis){.title = "time", .unit = AXIS_NS};
    table->chart.y = (ChartAxis){.title = "Memory", .unit = AXIS_BYTES};

    Pools pools = pools_measure(query->selection);
    for (uint32_t i = 0; i < pools.all.count; i++) {
        add_row(table, &owners, &pools.all.at[i]);
        if (query->on_screen) chart_add_pool(&table->chart, query->selection, &pools.all.at[i], i);
    }
    add_notes(table, &owners, &pools);

    pools_free(&pools);
    owners_free(&owners);
    return table;
}
