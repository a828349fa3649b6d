#include "tenstorrent.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

enum { RISC_COLUMNS = 12 };

static Bits selected_launches(const Selection *selection) {
    const DeviceLog *log = selection->run->detail;
    const uint32_t *launch_of = run_column_values(selection->run, LAUNCH_COLUMN);
    Bits launches = bits_new((uint32_t)log->launches.count, selection_is_whole(selection));
    if (selection_is_whole(selection)) return launches;
    FOR_BITS (span, &selection->spans)
        if (launch_of[span] != NONE) bits_add(&launches, launch_of[span]);
    return launches;
}

bool pool_spans(const Query *query, Pool *pool, Error *error) {
    static const char *const pooling_keys[] = {"launch", "label", "op", "trace", "replay"};
    const Run *run = query->run;
    const DeviceLog *log = run->detail;
    bool pooled = false, exists = !query->parameters.turn;
    for (size_t i = 0; i < COUNT_OF(pooling_keys); i++) pooled |= selection_uses(query->selection, pooling_keys[i]);
    *pool = (Pool){.launches = selected_launches(query->selection), .launch_of = run_column_values(run, LAUNCH_COLUMN)};
    uint32_t most = 0;
    for (uint32_t i = 0; !pooled && i < log->launches.count; i++) {
        const Launch *launch = &log->launches.at[i];
        bool wanted = query->parameters.turn ? launch->number == query->parameters.turn : launch->is_last;
        if (!wanted) bits_remove(&pool->launches, i);
        exists |= wanted;
        most = MAX(most, launch->number);
    }
    FOR_BITS (span, &query->selection->spans)
        if (pool->launch_of[span] != NONE && bits_has(&pool->launches, pool->launch_of[span]))
            vec_push(&pool->spans, span);
    if (pooled || exists) return true;
    pool_free(pool);
    return fail(error, "%s: there is no launch %u; the log has %u", run->name, query->parameters.turn, most);
}

void pool_free(Pool *pool) {
    vec_free(&pool->spans);
    bits_free(&pool->launches);
}

void pool_describe(const Pool *pool, Table *table) {
    const Run *run = table->run;
    const DeviceLog *log = run->detail;
    uint32_t first = bits_next(&pool->launches, 0, pool->launches.length), count = bits_count(&pool->launches),
             last = first;
    table_add_total(table, "launches", TYPE_COUNT, number_cell(count), true);
    if (!count) return;
    const Launch *launch = &log->launches.at[first];
    bool one_number = true;
    FOR_BITS (other, &pool->launches) one_number &= log->launches.at[other].number == launch->number;
    while (!log->launches.at[last].is_last) last++;
    Text note = {0};
    if (one_number) text_printf(&note, "launch %u/%u", launch->number, log->launches.at[last].number);
    else text_printf(&note, "%u launches pooled, each from its own time zero", count);
    if (one_number && launch->op) text_join(&note, "  ", run_text(run, launch->op));
    if (one_number && launch->label) text_join(&note, "  ", run_text(run, launch->label));
    if (count == 1 && launch->kernel_start != INT64_MAX)
        text_printf(&note, "  kernel %s", run_label(run, (launch->kernel_end - launch->kernel_start)).text);
    if (count == 1) text_printf(&note, "  %u core%s", launch->cores, plural(launch->cores));
    else if (one_number) text_printf(&note, "  on %u chips", count);
    vec_push(&table->notes, text_take(&note));
    table->look.notes_matter = true;
}

static Cell interval_cell(const Run *run, Ticks start, Ticks end) {
    return start == INT64_MAX ? NULL_CELL : duration_cell(run, (end - start));
}
static Cell id_cell(uint64_t id) { return id == UINT64_MAX ? NULL_CELL : number_cell((long double)id); }

static Cell gap_cell(const Run *run, const Launch *launch) {
    if (launch->starts_section) return ticks_cell(run, 0);
    return launch->kernel_start == INT64_MAX || launch[-1].kernel_start == INT64_MAX
               ? NULL_CELL
               : duration_cell(run, (launch->kernel_start - launch[-1].kernel_end));
}

typedef struct {
    Ticks start, end;
} Envelope;

/* Adds a column for each kind of RISC, and returns their kernels' envelopes by launch and then column. */
static Envelope *measure_envelopes(Table *table, size_t *riscs) {
    const Run *run = table->run;
    const DeviceLog *log = run->detail;
    const uint32_t *launch_of = run_column_values(run, LAUNCH_COLUMN);
    Envelope *envelopes = xmalloc(log->launches.count * RISC_COLUMNS, sizeof *envelopes);
    for (size_t i = 0; i < log->launches.count * RISC_COLUMNS; i++) envelopes[i] = (Envelope){INT64_MAX, 0};
    Map columns = {0};
    for (size_t t = 0; t < run->span_tracks.count; t++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[t]];
        size_t known = columns.count, column = map_number(&columns, track->slot[TRACK_LABEL]);
        if (column >= RISC_COLUMNS) continue;
        const char *risc = run_text(run, track->slot[TRACK_LABEL]);
        Label id = label_format("%.30s_kernel_ns", risc);
        for (char *at = id.text; *at; at++) *at = (char)(is_letter(*at) ? *at | 0x20 : *at);
        if (columns.count > known)
            table_add_column(
                table, (TableColumn){.id = id.text, .title = risc, .type = TYPE_TIME, .prominence = SHOW_IF_ROOM});
        for (uint32_t span = track->first; span < track->end; span++) {
            if (span_zone_kind(run, span) != ZONE_KERNEL) continue;
            Envelope *envelope = &envelopes[(size_t)launch_of[span] * RISC_COLUMNS + column];
            *envelope = (Envelope){MIN(envelope->start, run->start[span]), MAX(envelope->end, span_end(run, span))};
        }
    }
    *riscs = MIN(columns.count, RISC_COLUMNS);
    map_free(&columns);
    return envelopes;
}

static Prominence if_any(const Query *query, const char *key, size_t least) {
    const Key *found = NULL;
    Error impossible;
    run_key(query->run, key, NULL, &found, &impossible);
    return key_distinct(query->run, found)->count >= least ? SHOW_ALWAYS : SHOW_ON_REQUEST;
}

static Table *list_launches(const Query *query, bool scoping) {
    const Run *run = query->run;
    const DeviceLog *log = run->detail;
    const TableColumn columns[] = {
        {.id = "launch", .title = "Launch", .type = TYPE_COUNT},
        {.id = "chip", .title = "Chip", .type = TYPE_COUNT, .prominence = if_any(query, "chip", 2)},
        {.id = "op", .title = "Op", .type = TYPE_NAME, .prominence = if_any(query, "op", 1)},
        {.id = "label", .title = "Label", .type = TYPE_TEXT, .prominence = if_any(query, "label", 1)},
        {.id = "cores", .title = "Cores", .type = TYPE_COUNT},
        {.id = "fw_ns", .title = "Firmware", .type = TYPE_TIME},
        {.id = "kernel_ns", .title = "Kernel", .type = TYPE_TIME},
        {.id = "gap_ns", .title = "Gap", .type = TYPE_TIME},
        {.id = "start_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
        {.id = "id", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
        {.id = "trace", .title = "Trace", .type = TYPE_COUNT, .prominence = if_any(query, "trace", 1)},
        {.id = "replay", .title = "Replay", .type = TYPE_COUNT, .prominence = if_any(query, "replay", 1)},
    };
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    size_t riscs = 0;
    Envelope *envelopes = measure_envelopes(table, &riscs);
    Bits selected = selected_launches(query->selection);
    FOR_BITS (i, &selected) {
        const Launch *launch = &log->launches.at[i];
        Cell cells[COUNT_OF(columns) + RISC_COLUMNS] = {
            number_cell(launch->number),
            number_cell(launch->key.chip),
            text_cell(run_text(run, launch->op)),
            text_cell(run_text(run, launch->label)),
            number_cell(launch->cores),
            interval_cell(run, launch->firmware_start, launch->firmware_end),
            interval_cell(run, launch->kernel_start, launch->kernel_end),
            gap_cell(run, launch),
            duration_cell(run, launch->first),
            id_cell(launch->key.id),
            id_cell(launch->key.trace),
            id_cell(launch->key.replay)};
        for (size_t r = 0; r < riscs; r++)
            cells[COUNT_OF(columns) + r] = interval_cell(run, envelopes[(size_t)i * RISC_COLUMNS + r].start,
                                                         envelopes[(size_t)i * RISC_COLUMNS + r].end);
        Label filter = columns[1].prominence == SHOW_ALWAYS
                           ? label_format("launch=%u chip=%u", launch->number, launch->key.chip)
                           : label_format("launch=%u", launch->number);
        sheet_add_row(table, cells,
                      (Link){.pane = PANE_DEVICE,
                             .view = "cores",
                             .filter = scoping ? filter.text : NULL,
                             .span = launch->span,
                             .turn = launch->number});
    }
    table_add_total(table, "rows", TYPE_COUNT, number_cell(table->item_count), true);
    bits_free(&selected);
    free(envelopes);
    table->look.bar = "kernel_ns";
    return table;
}

Table *launches_table(const Query *query, Error *error) {
    (void)error;
    return list_launches(query, false);
}

Table *slowest_launches_table(const Query *query, Error *error) {
    (void)error;
    Table *table = list_launches(query, true);
    table_sort(table, table_column(table, table->look.bar), false);
    return table;
}

/* Each chip's first launch of a label is its warm-up, unless that is all there is. */
static void add_label(Table *table, const Bits *selected, StrId label) {
    const Run *run = table->run;
    const DeviceLog *log = run->detail;
    Ticks *lengths = xmalloc(selected->length, sizeof *lengths), least = INT64_MAX;
    size_t count = 0, warm = 0;
    for (int with_first = 0; with_first < 2 && !warm; with_first++) {
        const Launch *before = NULL;
        count = 0;
        FOR_BITS (i, selected) {
            const Launch *launch = &log->launches.at[i];
            if (launch->label != label) continue;
            if (with_first || (before && before->key.chip == launch->key.chip)) {
                lengths[warm++] = launch_length(launch);
                least = MIN(least, launch_length(launch));
            }
            before = launch;
            count++;
        }
    }
    const Cell cells[] = {text_cell(run_text(run, label)), number_cell((long double)count),
                          duration_cell(run, upper_median(lengths, warm)), duration_cell(run, least)};
    Text filter = {0};
    filter_write_term(&filter, "label", cells[0].text);
    sheet_add_row(table, cells,
                  (Link){.pane = PANE_DEVICE, .view = "cores", .filter = text_str(&filter), .span = NONE});
    vec_free(&filter);
    free(lengths);
}

Table *labels_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "label", .title = "Label", .type = TYPE_NAME},
        {.id = "n", .type = TYPE_COUNT},
        {.id = "median_ns", .title = "Median", .type = TYPE_TIME},
        {.id = "min_ns", .title = "Min", .type = TYPE_TIME},
    };
    (void)error;
    const DeviceLog *log = query->run->detail;
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    Bits selected = selected_launches(query->selection);
    Map seen = {0};
    FOR_BITS (i, &selected) {
        StrId label = log->launches.at[i].label;
        if (label && map_get_or_put(&seen, label, i) == i) add_label(table, &selected, label);
    }
    map_free(&seen);
    bits_free(&selected);
    table->look.bar = "median_ns";
    table->look.empty = "No launch has a label. Name the final launches with --labels fast:6,slow:6.";
    return table;
}

static bool chooses_whole_launches(const Selection *selection) {
    static const char *const keys[] = {"launch", "label", "op", "trace", "replay", "chip"};

    for (size_t used = 0; used < selection->keys_used.count; used++) {
        size_t i = 0;
        while (i < COUNT_OF(keys) && strcmp(keys[i], run_text(selection->run, selection->keys_used.at[used])) != 0) i++;
        if (i == COUNT_OF(keys)) return false;
    }
    return true;
}

static Ticks within_range(const Selection *selection, Ticks from, Ticks to) {
    return MAX(MIN(to, selection->to) - MAX(from, selection->from), 0);
}

bool launch_figures(const Query *query, Figures *figures) {
    const Selection *selection = query->selection;
    const DeviceLog *log = query->run->detail;
    if (!chooses_whole_launches(selection)) return false;

    Bits selected = selected_launches(selection);
    Map calls = {0}; /* by chip and op */
    Wide kernels = 0, gaps = 0;
    const Launch *before = NULL;

    FOR_BITS (i, &selected) {
        const Launch *launch = &log->launches.at[i];
        uint32_t earlier = map_get_or_put(&calls, pair_key(launch->key.chip, launch->op), 0);
        map_put(&calls, pair_key(launch->key.chip, launch->op), earlier + 1);
        if (earlier < query->skip_first || launch->kernel_start == INT64_MAX) continue;

        kernels += within_range(selection, launch->kernel_start, launch->kernel_end);
        if (before && before + 1 == launch && !launch->starts_section)
            gaps += within_range(selection, before->kernel_end, launch->kernel_start);
        before = launch;
    }
    map_free(&calls);
    bits_free(&selected);
    if (!before) return false;

    long double steps = MAX(selection->steps, 1);
    vec_push(figures, (Figure){.basis = "kernel", .ticks = (long double)kernels / steps});
    vec_push(
        figures,
        (Figure){.basis = "gap", .place = "between launches", .use = FIGURE_SHOWN, .ticks = (long double)gaps / steps});
    return true;
}
