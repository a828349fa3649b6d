/* The names that --labels gives to launches, and the table that compares them. */
#include "tables.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

enum { USUAL_RUNS = 6 };

/* Consecutive launches with one label. */
typedef struct {
    StrId label;
    uint32_t count;
} Series;

typedef VEC(Series) SeriesList;

static const char *last_colon(Slice text) {
    for (size_t i = text.length; i > 0; i--)
        if (text.at[i - 1] == ':') return &text.at[i - 1];
    return NULL;
}

/* LABEL or LABEL:COUNT. */
static bool parse_series(Run *run, Slice text, Series *series) {
    const char *colon = last_colon(text);
    Slice name = text;
    uint64_t count = USUAL_RUNS;

    if (colon) {
        name = slice_between(text.at, colon);
        if (!parse_u64(slice_trim(slice_from(text, name.length + 1)), &count)) return false;
    }
    if (!name.length || count == 0 || count >= NONE) return false;

    series->label = intern(&run->strings, slice_trim(name));
    series->count = (uint32_t)count;
    return true;
}

static bool parse_labels(Run *run, const char *labels, SeriesList *list) {
    Slice rest = slice_of(labels);
    Slice piece;

    while (slice_split(&rest, ',', &piece)) {
        Series series;
        if (!parse_series(run, piece, &series)) return false;
        vec_push(list, series);
    }
    return true;
}

/* Labels apply to each chip's final launches; those that reach back before the first are dropped. */
static void apply_labels(Run *run, const SeriesList *list) {
    DeviceLog *log = run->detail;
    size_t series = 0; /* the one in use; those before it are still to come */
    uint32_t left = 0; /* of its launches */

    for (size_t i = log->launches.count; i > 0; i--) {
        Launch *launch = &log->launches.at[i - 1];

        if (launch->is_last) {
            series = list->count;
            left = 0;
        }
        if (left == 0 && series > 0) {
            series--;
            left = list->at[series].count;
        }
        if (left > 0) {
            launch->label = list->at[series].label;
            left--;
        }

        if (launch->number == 1 && (left > 0 || series > 0))
            warn(&run->warnings, WARN_UNMATCHED, run_whole(run),
                 "--labels names more launches than chip %u has; the first labels were dropped", launch->key.chip);
    }
}

bool label_launches(Run *run, const char *labels, Error *error) {
    SeriesList list = {0};
    bool ok = parse_labels(run, labels, &list);

    if (ok) apply_labels(run, &list);
    else error_set(error, ERROR_FAILED, "--labels: '%s' is not LABEL:COUNT,..., as in fast:6,slow:6", labels);

    vec_free(&list);
    return ok;
}

enum { LABEL, COUNT, MEDIAN, LEAST, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [LABEL] = {.id = "label", .title = "Label", .type = TYPE_NAME},
    [COUNT] = {.id = "n", .type = TYPE_COUNT},
    [MEDIAN] = {.id = "median_ns", .title = "Median", .type = TYPE_TIME},
    [LEAST] = {.id = "min_ns", .title = "Min", .type = TYPE_TIME},
};

static void add_label_row(Table *table, const char *label, size_t launches, Times *lengths) {
    const Run *run = table->run;
    Ticks median = upper_median(lengths->at, lengths->count);
    Ticks least = median;
    for (size_t i = 0; i < lengths->count; i++) least = MIN(least, lengths->at[i]);

    const Cell cells[COLUMN_COUNT] = {
        [LABEL] = text_cell(label),
        [COUNT] = number_cell(launches),
        [MEDIAN] = duration_cell(run, median),
        [LEAST] = duration_cell(run, least),
    };
    Text filter = {0};
    filter_write_term(&filter, "label", label);

    Link link = link_to(PANE_DEVICE, "cores");
    link.filter = text_str(&filter);
    sheet_add_row(table, cells, link);
    vec_free(&filter);
}

/* Each chip's first launch of a label is its warm-up, unless that is all there is. */
static void add_label(Table *table, const Bits *selected, StrId label) {
    const DeviceLog *log = table->run->detail;
    Times cold = {0}, warm = {0};
    const Launch *before = NULL;

    FOR_BITS (i, selected) {
        const Launch *launch = &log->launches.at[i];
        if (launch->label != label) continue;

        if (before && before->key.chip == launch->key.chip) vec_push(&warm, launch_length(launch));
        else vec_push(&cold, launch_length(launch));
        before = launch;
    }

    add_label_row(table, run_text(table->run, label), cold.count + warm.count, warm.count ? &warm : &cold);
    vec_free(&cold);
    vec_free(&warm);
}

Table *labels_table(const Query *query, Error *error) {
    const DeviceLog *log = query->run->detail;
    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    Bits selected = selected_launches(query->selection);
    Map seen = {0};
    (void)error;

    FOR_BITS (i, &selected) {
        StrId label = log->launches.at[i].label;
        if (!label || map_get(&seen, label) != NONE) continue;

        map_put(&seen, label, i);
        add_label(table, &selected, label);
    }
    map_free(&seen);
    bits_free(&selected);

    table->look.bar = COLUMNS[MEDIAN].id;
    table->look.empty = "No launch has a label. Name the final launches with --labels fast:6,slow:6.";
    return table;
}
