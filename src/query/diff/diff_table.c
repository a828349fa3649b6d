#include "stages.h"

typedef enum {
    NAME,
    KEY,
    STATUS,
    CAUSE,
    A_CALLS,
    B_CALLS,
    A_TOTAL,
    B_TOTAL,
    A_AVG,
    B_AVG,
    A_FIGURE,
    B_FIGURE,
    DELTA,
    CONTRIBUTION,
    A_DEVICE,
    B_DEVICE,
    DELTA_DEVICE,
    RATIO,
    A_TARGET,
    B_TARGET,
    A_NUMBER,
    B_NUMBER,
    A_COUNTER,
    B_COUNTER
} Field;

static const char *const STATUS_WORDS[] = {[CHANGE_SAME] = "same",
                                           [CHANGE_SLOWER] = "slower",
                                           [CHANGE_FASTER] = "faster",
                                           [CHANGE_ADDED] = "added",
                                           [CHANGE_REMOVED] = "removed"};

/* Splits a change in total into the part that the number of calls explains and the rest. */
static const char *cause_of(const Diff *diff, const DiffRow *row) {
    const DiffSide *a = &row->side[0], *b = &row->side[1];
    Change change = diff_change(diff, row);
    if ((change != CHANGE_SLOWER && change != CHANGE_FASTER) || a->calls == 0 || b->calls == 0)
        return STATUS_WORDS[change];

    /* Its own time moved the other way, so the cause lies in what it calls. */
    if (!diff->parents && diff_contribution(diff, row) * (change == CHANGE_SLOWER ? 1 : -1) < 0)
        return change == CHANGE_SLOWER ? "slower callees" : "faster callees";

    double from_calls = (b->calls - a->calls) * (a->avg + b->avg) / 2;
    double share_of_calls = diff->stat == STAT_TOTAL ? from_calls / (b->total - a->total) : 0;
    bool by_calls = share_of_calls > 0.5;

    /* Scripts read a report's words, so only the screen has these two. */
    bool by_both = MIN(share_of_calls, 1 - share_of_calls) > 1.0 / 3;
    if (by_both && diff->query[0].on_screen) return change == CHANGE_SLOWER ? "more and slower" : "fewer and faster";

    if (change == CHANGE_SLOWER) return by_calls ? "more calls" : "slower per call";
    return by_calls ? "fewer calls" : "faster per call";
}

static Cell figure_cell(const Diff *diff, double figure, bool known, bool approximate) {
    Cell cell = known ? time_cell(diff_time(diff, figure)) : NULL_CELL;
    cell.approximate = known && approximate;
    return cell;
}

static Cell row_key_cell(const Diff *diff, const DiffRow *row, const TableColumn *column) {
    int side = diff_named_side(row);
    const Run *run = diff->query[side].run;
    const Key *key = run_find_key(run, column->key->name);
    return key && !key->prepare ? key_cell(run, key, row->side[side].span) : NULL_CELL;
}

static Cell counter_cell(const Diff *diff, const DiffRow *row, int side, const Key *key) {
    const DiffCounter *counter = diff->counters.at;

    while (counter->key != key) counter++;
    return number_cell(diff_counter_mean(diff, row, side, counter));
}

static Cell ratio_cell(const DiffRow *row, double before, double after) {
    if (!row->side[0].present || !row->side[1].present) return NULL_CELL;
    if (before == after) return number_cell(1);

    return before == 0 ? NULL_CELL : number_cell(after / before);
}

static int side_of_figure(Field field) {
    bool is_of_b = field == B_CALLS || field == B_TOTAL || field == B_AVG || field == B_FIGURE || field == B_DEVICE;
    return is_of_b ? 1 : 0;
}

static Cell row_cell(Table *table, uint32_t item, const TableColumn *column) {
    const Diff *diff = table->data;
    const DiffRow *row = &diff->rows.at[item];
    Field field = (Field)column->field;
    const DiffSide *side = &row->side[side_of_figure(field)];
    double before = diff_figure(diff, &row->side[0]), after = diff_figure(diff, &row->side[1]);
    bool approximate = row->side[0].approximate || row->side[1].approximate;

    switch (field) {
    case NAME: return text_cell(diff_row_name(diff, row));
    case KEY: return row_key_cell(diff, row, column);
    case STATUS: return text_cell(STATUS_WORDS[diff_change(diff, row)]);
    case CAUSE: return text_cell(cause_of(diff, row));
    case A_CALLS:
    case B_CALLS: return number_cell(side->calls);
    case A_TOTAL:
    case B_TOTAL: return figure_cell(diff, side->total, true, side->approximate);
    case A_AVG:
    case B_AVG: return figure_cell(diff, side->avg, side->present, side->approximate);
    case A_FIGURE:
    case B_FIGURE: return figure_cell(diff, diff_figure(diff, side), side->present, side->approximate);
    case DELTA: return figure_cell(diff, after - before, true, approximate);
    case CONTRIBUTION: return figure_cell(diff, diff_contribution(diff, row), true, approximate);
    case A_DEVICE:
    case B_DEVICE: return figure_cell(diff, side->device, true, false);
    case DELTA_DEVICE: return figure_cell(diff, row->side[1].device - row->side[0].device, true, false);
    case A_TARGET: return text_cell(row->side[0].target);
    case B_TARGET: return text_cell(row->side[1].target);
    case A_NUMBER: return text_cell(diff_region_number(diff, row, 0));
    case B_NUMBER: return text_cell(diff_region_number(diff, row, 1));
    case A_COUNTER: return counter_cell(diff, row, 0, column->key);
    case B_COUNTER: return counter_cell(diff, row, 1, column->key);
    case RATIO: return ratio_cell(row, before, after);
    }
    return NULL_CELL;
}

static void describe_row(Table *table, uint32_t item, RowInfo *info) {
    const Diff *diff = table->data;
    const DiffRow *row = &diff->rows.at[item];
    info->dim = diff_change(diff, row) == CHANGE_SAME;
    info->identity = diff_row_name(diff, row);
}

static void free_diff(void *data) { diff_free(data); }

/* Such a change takes the room of what is less likely to explain the times. */
static bool any_changed_target(const Diff *diff) {
    for (size_t i = 0; i < diff->rows.count; i++)
        if (diff_changed_target(&diff->rows.at[i])) return true;
    return false;
}

static bool any_renumbered(const Diff *diff) {
    for (size_t i = 0; i < diff->rows.count; i++)
        if (diff_was_renumbered(diff, &diff->rows.at[i])) return true;
    return false;
}

static bool any_changed_counter(const Diff *diff, const DiffCounter *counter) {
    for (size_t i = 0; i < diff->rows.count; i++)
        if (diff_changed_counter(diff, &diff->rows.at[i], counter)) return true;
    return false;
}

/* Of a key that the user did not ask for. */
static Prominence key_prominence(const Diff *diff, const Key *key, size_t position) {
    enum { KEYS_IF_WIDE = 4 };
    const Run *run = diff->query[1].run;
    bool is_of_b_alone = key == run->ledger && diff->one_ledger_each;

    if (is_of_b_alone || key_distinct(run, key)->count < 2 || position >= KEYS_IF_WIDE) return SHOW_ON_REQUEST;
    if (position != 1) return SHOW_IF_WIDE;
    return any_changed_target(diff) ? SHOW_IF_ROOM : SHOW_ALWAYS;
}

static void add_key_columns(Table *table, const Diff *diff) {
    const KeyList *keys = &diff->ops[1]->keys;
    bool named = diff->parents || !keys->count || same_text(keys->at[0]->name, STABLE_NAME_KEY);
    table_add_column(table,
                     (TableColumn){"name", "Name", TYPE_NAME, named ? SHOW_ALWAYS : SHOW_ON_REQUEST, NAME, NULL});

    KeyList asked = {0};
    Error ignored;
    key_list_add(&asked, &diff->query[1], group_keys(diff->query[1].group), &ignored);
    if (diff->parents) return;

    for (size_t k = named ? 1 : 0; k < keys->count; k++) {
        const Key *key = keys->at[k];
        table_add_key_column(table, key, KEY, key_list_has(&asked, key) ? SHOW_ALWAYS : key_prominence(diff, key, k));
    }
}

/* `column` once for each side, with the side before its id and title. A counter may bear the name of a column that
 * is there already, which then keeps it. */
static void add_pair(Table *table, TableColumn column, Field of_a, Field of_b) {
    for (int side = 0; side < 2; side++) {
        char *id = xformat("%c_%s", "ab"[side], column.id);
        char *title = xformat("%c %s", "AB"[side], column.title);
        Field field = side == 0 ? of_a : of_b;

        if (!table_column(table, id))
            table_add_column(table, (TableColumn){id, title, column.type, column.prominence, (int)field, column.key});
        free(id);
        free(title);
    }
}

static void add_target_columns(Table *table, const Diff *diff) {
    const Key *key = diff_target_key(diff);
    if (!key || diff->parents) return;

    Prominence prominence = any_changed_target(diff) ? SHOW_ALWAYS : SHOW_ON_REQUEST;
    add_pair(table, (TableColumn){key->name, key->name, TYPE_TEXT, prominence, 0, key}, A_TARGET, B_TARGET);
}

static void add_number_columns(Table *table, const Diff *diff) {
    const Run *run = diff->query[1].run;
    if (!diff->region_of_site[1] || diff->parents) return;

    const Key *key = run_find_key(run, run->family->renumbered_key);
    Prominence prominence = any_renumbered(diff) ? SHOW_IF_WIDE : SHOW_ON_REQUEST;
    add_pair(table, (TableColumn){key->name, key->name, TYPE_NUMERAL, prominence, 0, key}, A_NUMBER, B_NUMBER);
}

static void add_counter_columns(Table *table, const Diff *diff) {
    for (size_t i = 0; !diff->parents && i < diff->counters.count; i++) {
        const DiffCounter *counter = &diff->counters.at[i];
        const Key *key = counter->key;
        Prominence prominence = any_changed_counter(diff, counter) ? SHOW_IF_WIDE : SHOW_ON_REQUEST;

        add_pair(table, (TableColumn){key->name, diff_counter_title(counter), TYPE_NUMBER, prominence, 0, key},
                 A_COUNTER, B_COUNTER);
        if (key->alias)
            add_pair(table, (TableColumn){key->alias, key->alias, TYPE_NUMBER, SHOW_ON_REQUEST, 0, key}, A_COUNTER,
                     B_COUNTER);
    }
}

static void add_renumbering_note(Table *table, const Diff *diff) {
    char *note = diff_renumbering_note(diff);

    if (note) table_note(table, "%s", note);
    free(note);
}

static void add_device_columns(Table *table, const Diff *diff) {
    const Run *a = diff->query[0].run, *b = diff->query[1].run;
    if (!run_has_launches(a) && !run_has_launches(b)) return;

    bool has_work = a->launches.first_work < a->span_count || b->launches.first_work < b->span_count;
    const TableColumn columns[] = {
        {"a_device_ns", "A device", TYPE_TIME, SHOW_ON_REQUEST, A_DEVICE, NULL},
        {"b_device_ns", "B device", TYPE_TIME, SHOW_ON_REQUEST, B_DEVICE, NULL},
        {"delta_device_ns", "Device delta", TYPE_DELTA, has_work ? SHOW_IF_ROOM : SHOW_ON_REQUEST, DELTA_DEVICE, NULL},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

/* As in a_wall_ns, or a_gpu_covered_ns. */
static void add_figure_totals(Table *table, const Diff *diff, const Judged *judged) {
    bool needs_ledger = judged->ledger && judged->use == FIGURE_JUDGED;

    for (int side = 0; side < 2; side++) {
        char *id = xformat("%c_%s%s%s_ns", "ab"[side], needs_ledger ? judged->ledger : "", needs_ledger ? "_" : "",
                           judged->basis);
        table_add_total(table, id, TYPE_TIME, time_cell(diff_time(diff, judged->side[side])), false);
        free(id);
    }
}

static void add_totals(Table *table, const Diff *diff) {
    const Judged *verdict = diff->judged.at;
    double before = verdict->side[0], after = verdict->side[1];

    table_add_total(table, "rows", TYPE_COUNT, number_cell((long double)diff->rows.count), false);
    table_add_total(table, "a_ns", TYPE_TIME, time_cell(diff_time(diff, before)), false);
    table_add_total(table, "b_ns", TYPE_TIME, time_cell(diff_time(diff, after)), false);
    table_add_total(table, "delta_ns", TYPE_DELTA, time_cell(diff_time(diff, after - before)), false);
    table_add_total(table, "ratio", TYPE_RATIO, before > 0 ? number_cell(after / before) : NULL_CELL, false);
    table_add_total(table, "basis", TYPE_TEXT, text_cell(verdict->basis), false);
    if (verdict->ledger) table_add_total(table, "judged", TYPE_TEXT, text_cell(verdict->ledger), false);
    if (diff->loss) table_add_total(table, "b_incomplete", TYPE_TEXT, text_cell(diff->loss), false);

    for (size_t i = 0; diff->judged.count > 1 && i < diff->judged.count; i++)
        add_figure_totals(table, diff, &diff->judged.at[i]);
}

static void name_predicted_sides(Table *table, const Diff *diff) {
    Text text = {0};

    for (int side = 0; side < 2; side++) {
        const char *prediction = diff->query[side].run->prediction;
        if (!prediction) continue;

        text_join(&text, "; ", prediction);
        text_printf(&text, " in %c", side ? 'B' : 'A');
    }

    if (text.count) table->prediction = strings_keep(&table->strings, text_str(&text));
    vec_free(&text);
}

Table *diff_table(Diff *diff) {
    static const TableOps ops = {.cell = row_cell, .describe = describe_row, .free = free_diff};
    const char *stat = stat_word(diff->stat);
    Label a_title = label_format("A %s", stat), b_title = label_format("B %s", stat);
    CellType calls = diff->query[0].selection->steps ? TYPE_NUMBER : TYPE_COUNT;
    Prominence of_cause = diff->parents || any_changed_target(diff) ? SHOW_IF_ROOM : SHOW_ALWAYS;
    const TableColumn columns[] = {
        {"status", NULL, TYPE_TEXT, SHOW_ON_REQUEST, STATUS, NULL},
        {"a_calls", "A calls", calls, SHOW_IF_ROOM, A_CALLS, NULL},
        {"b_calls", "B calls", calls, SHOW_IF_ROOM, B_CALLS, NULL},
        {"a_ns", a_title.text, TYPE_TIME, SHOW_ALWAYS, A_FIGURE, NULL},
        {"b_ns", b_title.text, TYPE_TIME, SHOW_ALWAYS, B_FIGURE, NULL},
        {"a_total_ns", NULL, TYPE_TIME, SHOW_ON_REQUEST, A_TOTAL, NULL},
        {"b_total_ns", NULL, TYPE_TIME, SHOW_ON_REQUEST, B_TOTAL, NULL},
        {"a_avg_ns", NULL, TYPE_TIME, SHOW_ON_REQUEST, A_AVG, NULL},
        {"b_avg_ns", NULL, TYPE_TIME, SHOW_ON_REQUEST, B_AVG, NULL},
        {"delta_ns", "Delta", TYPE_DELTA, diff->parents ? SHOW_ALWAYS : SHOW_IF_ROOM, DELTA, NULL},
        {"delta_self_ns", "Own delta", TYPE_DELTA, diff->parents ? SHOW_IF_ROOM : SHOW_ALWAYS, CONTRIBUTION, NULL},
        {"ratio", "Ratio", TYPE_RATIO, SHOW_IF_ROOM, RATIO, NULL},
        {"cause", "Change", TYPE_TEXT, of_cause, CAUSE, NULL},
    };
    Table *table = table_new(&diff->query[1], &ops, diff, (uint32_t)diff->rows.count);
    add_key_columns(table, diff);
    table_add_columns(table, columns, COUNT_OF(columns));
    add_device_columns(table, diff);
    add_target_columns(table, diff);
    add_number_columns(table, diff);
    add_counter_columns(table, diff);
    add_totals(table, diff);
    name_predicted_sides(table, diff);
    table_note(table, "%s", diff->headline);
    add_renumbering_note(table, diff);
    for (size_t i = 0; i < diff->warnings.list.count; i++) {
        const Warning *warning = &diff->warnings.list.at[i];
        for (size_t c = 0; c < warning->causes.count; c++) table_note(table, "%s", warning->causes.at[c].message);
    }
    table->has_cycles = diff->in_cycles;
    table->parent = diff->parents;
    table->look.label = "name";
    table->look.pairs[0] = "a_";
    table->look.pairs[1] = "b_";
    table->sorts_by_size = table->look.notes_matter = true;
    table->look.bar = diff->parents ? "delta_ns" : "delta_self_ns";
    table_sort(table, table_column(table, table->look.bar), false);
    return table;
}
