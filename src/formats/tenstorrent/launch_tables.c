/* One row for each launch. */
#include "tables.h"
#include "tracetop/query/sheet.h"

#include <assert.h>

enum { LAUNCH, CHIP, OP, LABEL, CORES, FIRMWARE, KERNEL, GAP, START, ID, TRACE, REPLAY, COLUMN_COUNT };

/* After those come the kernel times of at most this many kinds of RISC. */
enum { RISC_COLUMNS = 12 };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [LAUNCH] = {.id = "launch", .title = "Launch", .type = TYPE_COUNT},
    [CHIP] = {.id = "chip", .title = "Chip", .type = TYPE_COUNT},
    [OP] = {.id = "op", .title = "Op", .type = TYPE_NAME},
    [LABEL] = {.id = "label", .title = "Label", .type = TYPE_TEXT},
    [CORES] = {.id = "cores", .title = "Cores", .type = TYPE_COUNT},
    [FIRMWARE] = {.id = "fw_ns", .title = "Firmware", .type = TYPE_TIME},
    [KERNEL] = {.id = "kernel_ns", .title = "Kernel", .type = TYPE_TIME},
    [GAP] = {.id = "gap_ns", .title = "Gap", .type = TYPE_TIME},
    [START] = {.id = "start_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [ID] = {.id = "id", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
    [TRACE] = {.id = "trace", .title = "Trace", .type = TYPE_COUNT},
    [REPLAY] = {.id = "replay", .title = "Replay", .type = TYPE_COUNT},
};

/* One launch's kernels, by RISC column. */
typedef struct {
    Envelope of_risc[RISC_COLUMNS];
} Kernels;

static size_t distinct_values(Run *run, const char *name) {
    const Key *key = NULL;
    Error impossible;

    run_key(run, name, NULL, &key, &impossible);
    assert(key);
    return key_distinct(run, key)->count;
}

static Table *new_table(const Query *query, bool has_chips) {
    static const int optional[] = {OP, LABEL, TRACE, REPLAY}; /* each shows the key of its id */
    TableColumn columns[COLUMN_COUNT];
    memcpy(columns, COLUMNS, sizeof columns);

    if (!has_chips) columns[CHIP].prominence = SHOW_ON_REQUEST;
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        TableColumn *column = &columns[optional[i]];
        if (distinct_values(query->run, column->id) == 0) column->prominence = SHOW_ON_REQUEST;
    }
    return sheet_new(query, columns, COLUMN_COUNT);
}

static void add_risc_column(Table *table, const char *risc) {
    Label id = label_format("%.30s_kernel_ns", risc);

    for (char *at = id.text; *at; at++)
        if (*at >= 'A' && *at <= 'Z') *at = (char)(*at - 'A' + 'a');
    table_add_column(table, (TableColumn){.id = id.text, .title = risc, .type = TYPE_TIME, .prominence = SHOW_IF_ROOM});
}

/* Adds a column for each kind of RISC, and returns the kernels by launch, for the caller to free. */
static Kernels *measure_kernels(Table *table) {
    const Run *run = table->run;
    const DeviceLog *log = run->detail;
    const uint32_t *launch_of = run_column_values(run, LAUNCH_COLUMN);
    Kernels *kernels = xmalloc(log->launches.count, sizeof *kernels);
    Map riscs = {0};

    for (size_t i = 0; i < log->launches.count; i++)
        for (size_t risc = 0; risc < RISC_COLUMNS; risc++) kernels[i].of_risc[risc] = EMPTY_ENVELOPE;

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        size_t known = riscs.count;
        size_t risc = map_number(&riscs, track->slot[TRACK_LABEL]);
        if (risc >= RISC_COLUMNS) continue;
        if (risc == known) add_risc_column(table, run_text(run, track->slot[TRACK_LABEL]));

        for (uint32_t span = track->first; span < track->end; span++)
            if (span_zone_kind(run, span) == ZONE_KERNEL)
                envelope_add(&kernels[launch_of[span]].of_risc[risc], run, span);
    }

    map_free(&riscs);
    return kernels;
}

static Cell envelope_cell(const Run *run, Envelope envelope) {
    if (envelope_is_empty(envelope)) return NULL_CELL;
    return duration_cell(run, envelope_length(envelope));
}

static Cell id_cell(uint64_t id) { return id == UNTRACED ? NULL_CELL : number_cell(id); }

static Cell gap_cell(const Run *run, const Launch *launch) {
    return launch_has_gap(launch) ? duration_cell(run, launch_gap(launch)) : NULL_CELL;
}

Link link_to_launch(const Launch *launch, const char *filter) {
    return (Link){.pane = PANE_DEVICE, .view = "cores", .filter = filter, .span = launch->span, .turn = launch->number};
}

/* `filter` is the scope that its link enters, or NULL. */
static void add_launch(Table *table, const Launch *launch, const Kernels *kernels, const char *filter) {
    const Run *run = table->run;
    Cell cells[COLUMN_COUNT + RISC_COLUMNS] = {
        [LAUNCH] = number_cell(launch->number),
        [CHIP] = number_cell(launch->key.chip),
        [OP] = text_cell(run_text(run, launch->op)),
        [LABEL] = text_cell(run_text(run, launch->label)),
        [CORES] = number_cell(launch->cores),
        [FIRMWARE] = envelope_cell(run, launch->firmware),
        [KERNEL] = envelope_cell(run, launch->kernel),
        [GAP] = gap_cell(run, launch),
        [START] = duration_cell(run, launch->all.start),
        [ID] = id_cell(launch->key.id),
        [TRACE] = id_cell(launch->key.trace),
        [REPLAY] = id_cell(launch->key.replay),
    };

    size_t riscs = table->columns.count - COLUMN_COUNT;
    for (size_t risc = 0; risc < riscs; risc++) cells[COLUMN_COUNT + risc] = envelope_cell(run, kernels->of_risc[risc]);

    sheet_add_row(table, cells, link_to_launch(launch, filter));
}

const char *op_name(const Run *run, const Launch *launch) {
    return launch->op ? run_text(run, launch->op) : "(unnamed)";
}

const char *launch_title(const Run *run, const Launch *launch, Findings *findings) {
    Text text = {0};

    text_printf(&text, "launch %u", launch->number);
    if (launch->op) text_printf(&text, " (%s)", findings_name(findings, run_text(run, launch->op)));
    if (launch->key.chip || has_several_chips(run->detail)) text_printf(&text, " on chip %u", launch->key.chip);

    const char *title = strings_keep(&findings->strings, text_str(&text));
    vec_free(&text);
    return title;
}

Label launch_filter(const Launch *launch, bool has_chips) {
    if (has_chips) return label_format("launch=%u chip=%u", launch->number, launch->key.chip);
    return label_format("launch=%u", launch->number);
}

static Table *list_launches(const Query *query, bool scoping) {
    const DeviceLog *log = query->run->detail;
    bool has_chips = distinct_values(query->run, "chip") > 1;
    Table *table = new_table(query, has_chips);
    Kernels *kernels = measure_kernels(table);
    Bits selected = selected_launches(query->selection);

    FOR_BITS (i, &selected) {
        const Launch *launch = &log->launches.at[i];
        Label filter = launch_filter(launch, has_chips);

        add_launch(table, launch, &kernels[i], scoping ? filter.text : NULL);
    }
    bits_free(&selected);
    free(kernels);

    table_add_total(table, "rows", TYPE_COUNT, number_cell(table->item_count), true);
    table->look.bar = COLUMNS[KERNEL].id;
    return table;
}

/* Keys that differ within a launch are passed over, with a note. */
static Table *list_or_group(const Query *query, bool scoping, Error *error) {
    KeyList asked = {0}, keys = {0};
    if (!key_list_add(&asked, query, group_keys(query->group), error)) return NULL;

    for (size_t i = 0; i < asked.count; i++)
        if (is_launch_key(asked.at[i]->name)) key_list_append(&keys, asked.at[i]);
    Table *table = keys.count ? launch_groups_table(query, &keys) : list_launches(query, scoping);

    for (size_t i = 0; i < asked.count; i++)
        if (!key_list_has(&keys, asked.at[i]))
            table_note(table, "Launches are not grouped by %s, which is a key of zones.", asked.at[i]->name);
    return table;
}

Table *launches_table(const Query *query, Error *error) { return list_or_group(query, false, error); }

Table *slowest_launches_table(const Query *query, Error *error) {
    Table *table = list_or_group(query, true, error);

    if (table) table_sort(table, table_column(table, COLUMNS[KERNEL].id), false);
    return table;
}
