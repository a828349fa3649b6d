/* What collectives move, and the report messages. */
#include "parts.h"
#include "tracetop/query/sheet.h"

/* As nccl-tests has it. Names come as allreduce, all_reduce, _allgather_base and so on. */
static double bus_factor(const char *collective, double ranks) {
    Label name = {""};
    size_t length = 0;
    for (const char *at = collective; *at && length + 1 < sizeof name.text; at++) {
        if (!is_letter(*at)) continue;

        name.text[length] = (char)fold_letter(*at);
        length++;
    }

    double others = (ranks - 1) / ranks;
    if (strstr(name.text, "allreduce")) return 2 * others;
    if (strstr(name.text, "allgather") || strstr(name.text, "reducescatter") || strstr(name.text, "alltoall"))
        return others;

    static const char *const direct[] = {"broadcast", "reduce", "send", "recv"};
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        if (starts_with(name.text, direct[i])) return 1;
    return NAN;
}

Message span_message(const Run *run, uint32_t span) {
    Message message = {.bytes = NAN, .ranks = NAN, .bus_factor = NAN};
    if (span_role(run, span) != ROLE_COMM) return message;

    const char *settings = run_text(run, span_slot(run, span, SLOT_SETTINGS));
    ElementType type = element_type(run_text(run, span_slot(run, span, SLOT_DTYPE)));
    message.bytes = setting_number(settings, "elements") * type.bytes;

    long double ranks = setting_number(settings, "ranks");
    if (ranks > 0 && ranks < NONE) message.ranks = (double)ranks;

    message.collective = setting_text(settings, "collective").at;
    if (message.collective) message.bus_factor = bus_factor(message.collective, message.ranks);
    return message;
}

Label message_label(const Run *run, uint32_t span, long double ticks) {
    Message message = span_message(run, span);
    if (!message.collective || isnan(message.bytes)) return (Label){0};

    Label label = label_format("%.20s, %.10s", message.collective, label_bytes(message.bytes).text);
    long double rate = isnan(ticks) ? NAN : per_second(run, message.bytes * message.bus_factor, (Wide)ticks);
    return isnan(rate) ? label : label_format("%.31s at %.10s/s", label.text, label_bytes(rate).text);
}

enum { NAME, DTYPE, RANKS, BYTES, CALLS, DEVICE, RATE, BUS_RATE, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [NAME] = {.id = "collective", .title = "Collective", .type = TYPE_NAME},
    [DTYPE] = {.id = "dtype", .title = "Type", .type = TYPE_TEXT, .prominence = SHOW_IF_ROOM},
    [RANKS] = {.id = "ranks", .title = "Ranks", .type = TYPE_COUNT},
    [BYTES] = {.id = "bytes_per_call", .title = "Size", .type = TYPE_BYTES},
    [CALLS] = {.id = "calls", .title = "Calls", .type = TYPE_COUNT},
    [DEVICE] = {.id = "device_ns", .title = "Device", .type = TYPE_TIME},
    [RATE] = {.id = "bytes_per_s", .title = "B/s", .type = TYPE_NUMBER, .prominence = SHOW_IF_ROOM},
    [BUS_RATE] = {.id = "bus_bytes_per_s", .title = "Bus B/s", .type = TYPE_NUMBER},
};

typedef struct {
    uint32_t span, calls;
    Wide device;
    bool is_cut; /* some call's time is not known whole */
} Row;

typedef VEC(Row) Rows;

static Rows gather_rows(const Query *query, const KeyList *keys) {
    const Run *run = query->run;
    Rows rows = {0};
    Map places = {0};
    Grouper grouper;
    grouper_init(&grouper, query->run, keys);

    for (uint32_t span = run->launches.first_work; span < run->span_count; span++) {
        if (span_role(run, span) != ROLE_COMM || !bits_has(&query->selection->spans, span)) continue;

        uint32_t place = map_number(&places, grouper_group(&grouper, span));
        if (place >= rows.count) vec_push(&rows, (Row){.span = span});

        Row *row = &rows.at[place];
        row->calls++;
        row->device += run->duration[span];
        if (run->flags[span] & (SPAN_UNFINISHED | SPAN_CLIPPED)) row->is_cut = true;
    }

    grouper_free(&grouper);
    map_free(&places);
    return rows;
}

static void add_row(Table *table, const KeyList *keys, const Row *row, bool on_screen) {
    const Run *run = table->run;
    Message message = span_message(run, row->span);
    long double rate = row->is_cut ? NAN : per_second(run, message.bytes * row->calls, row->device);

    Cell cells[COLUMN_COUNT + MAX_GROUP_KEYS] = {
        [NAME] = text_cell(message.collective),
        [DTYPE] = text_cell(run_text(run, span_slot(run, row->span, SLOT_DTYPE))),
        [RANKS] = number_cell(message.ranks),
        [BYTES] = number_cell(message.bytes),
        [CALLS] = number_cell(row->calls),
        [DEVICE] = duration_cell(run, row->device),
        [RATE] = number_cell(rate),
        [BUS_RATE] = number_cell(rate * message.bus_factor),
    };
    if (on_screen && !message.collective) cells[NAME] = text_cell("(not recorded)");
    for (size_t i = COLUMN_COUNT; i < table->columns.count; i++)
        cells[i] = key_cell(run, table->columns.at[i].key, row->span);

    Link link = link_to_calls(table, keys, row->span);
    if (message.collective) link.label = message.collective;
    sheet_add_row(table, cells, link);
}

static void add_notes(Table *table, const Rows *rows) {
    uint32_t unsized = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (isnan(span_message(table->run, rows->at[i].span).bytes)) unsized += rows->at[i].calls;

    if (rows->count) table_note(table, "A rank's times include waiting for the others, so the links may be faster.");
    if (unsized) table_note(table, "%s call%s without a recorded size.", label_count(unsized).text, plural(unsized));
    if (rows->count && table->selection->ranged) table_note(table, "A call that the range cuts counts whole.");
}

Table *messages_table(const Query *query, Error *error) {
    KeyList keys = {0};
    if (!key_list_add(&keys, query, "kind,settings,dtype", error)) return NULL;

    size_t own_keys = keys.count;
    if (!key_list_add(&keys, query, group_keys(query->group), error)) return NULL;

    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    for (size_t i = own_keys; i < keys.count; i++) table_add_key_column(table, keys.at[i], 0, SHOW_ALWAYS);

    Rows rows = gather_rows(query, &keys);
    for (size_t i = 0; i < rows.count; i++) add_row(table, &keys, &rows.at[i], query->on_screen);
    add_notes(table, &rows);
    vec_free(&rows);

    table->look.empty = "No collective ran on a device.";
    table->look.bar = COLUMNS[DEVICE].id;
    table_sort(table, &table->columns.at[DEVICE], false);
    return table;
}
