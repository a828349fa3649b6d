/* Puts rows in the order in which they happened, and gives each its signpost and step. */
#include "report.h"
#include "tracetop/base/sort.h"

/* The rows of one origin: a stretch of OpsReport.order. */
typedef struct {
    Run *run;
    Row *rows;
    uint32_t *at;
    size_t count;
} Stretch;

static Row *row_at(Stretch stretch, size_t i) { return &stretch.rows[stretch.at[i]]; }

static bool has_kind(Stretch stretch, RowKind kind) {
    for (size_t i = 0; i < stretch.count; i++)
        if (row_at(stretch, i)->kind == kind) return true;
    return false;
}

/* A replayed row keeps the time at which it was captured. */
static bool host_times_tell_order(Stretch stretch) {
    for (size_t i = 0; i < stretch.count; i++) {
        const Row *row = row_at(stretch, i);
        if (row->cell[FIELD_REPLAY] || isnan(row_exact(stretch.run, row, FIELD_HOST_START))) return false;
    }
    return true;
}

static bool chips_all_have(Stretch stretch, Field field) {
    for (size_t i = 0; i < stretch.count; i++) {
        const Row *row = row_at(stretch, i);
        if (row->kind == ROW_DEVICE && !isnan(row->time) && isnan(row_exact(stretch.run, row, (int)field)))
            return false;
    }
    return true;
}

/* Neither sign will do alone: cycles start again when a chip is reset, and call counts with each replay. */
static bool goes_back(const Run *run, const Row *before, const Row *row) {
    double cycles = row_exact(run, row, FIELD_FIRST_CYCLE) - row_exact(run, before, FIELD_FIRST_CYCLE);
    double calls = row_exact(run, row, FIELD_CALL) - row_exact(run, before, FIELD_CALL);
    bool is_replay = row->cell[FIELD_REPLAY] || before->cell[FIELD_REPLAY];

    if (!isnan(cycles)) return cycles < 0 && (is_replay || !(calls > 0));
    if (!is_replay) return calls < 0;
    if (row->cell[FIELD_TRACE] != before->cell[FIELD_TRACE]) return false;

    double sessions = row_exact(run, row, FIELD_REPLAY) - row_exact(run, before, FIELD_REPLAY);
    return sessions < 0 || (sessions == 0 && calls < 0);
}

static bool was_sorted_otherwise(Stretch stretch) {
    Map last_of_chip = {0};
    bool found = false;

    for (uint32_t i = 0; i < stretch.count && !found; i++) {
        const Row *row = row_at(stretch, i);
        if (row->kind != ROW_DEVICE) continue;

        uint32_t before = map_get(&last_of_chip, row->chip);
        found = before != NONE && goes_back(stretch.run, row_at(stretch, before), row);
        map_put(&last_of_chip, row->chip, i);
    }
    map_free(&last_of_chip);
    return found;
}

static void sort_by_field(Stretch stretch, Field field) {
    int64_t *keys = xmalloc(stretch.count, sizeof *keys);

    for (size_t i = 0; i < stretch.count; i++)
        keys[i] = (int64_t)or_zero(row_exact(stretch.run, row_at(stretch, i), (int)field));
    sort_by_key(keys, stretch.at, stretch.count, NULL, NULL);
    free(keys);
}

static void sort_by_chips_own_order(Stretch stretch) {
    if (chips_all_have(stretch, FIELD_FIRST_CYCLE)) {
        sort_by_field(stretch, FIELD_FIRST_CYCLE);
        return;
    }

    sort_by_field(stretch, FIELD_CALL);
    sort_by_field(stretch, FIELD_REPLAY);
}

/* False if the signposts' places among the ops are lost. */
static bool restore_order(Stretch stretch) {
    Run *run = stretch.run;
    bool has_host_times = host_times_tell_order(stretch);
    bool was_sorted = was_sorted_otherwise(stretch);

    if (has_host_times) sort_by_field(stretch, FIELD_HOST_START);
    else if (was_sorted) sort_by_chips_own_order(stretch);
    if (!was_sorted) return true;

    warn(&run->warnings, WARN_SCHEMA, run_whole(run),
         "the rows are not in the order in which they ran, and were put back; ids are still the file's row numbers");
    if (!has_host_times && has_kind(stretch, ROW_SIGNPOST))
        warn(&run->warnings, WARN_IGNORED, run_whole(run),
             "signposts are not used: in sorted rows HOST START TS must place them, and it is rounded, missing or of "
             "a replay");
    return has_host_times;
}

/* A signpost that no op follows starts no step. */
static void step_by_signposts(Stretch stretch) {
    StrId signpost = NO_STR;
    uint32_t step = 0;
    bool starts_step = false;

    for (size_t i = 0; i < stretch.count; i++) {
        Row *row = row_at(stretch, i);
        if (row->kind == ROW_SIGNPOST) {
            signpost = row->cell[FIELD_CODE];
            starts_step = true;
            continue;
        }

        if (starts_step) step++;
        starts_step = false;
        row->signpost = signpost;
        row->step = step;
    }
}

static void step_by_replays(Stretch stretch) {
    Map steps = {0};

    for (size_t i = 0; i < stretch.count; i++) {
        Row *row = row_at(stretch, i);
        if (!row->cell[FIELD_REPLAY]) continue;

        row->step = map_number(&steps, pair_key(row->cell[FIELD_TRACE], row->cell[FIELD_REPLAY])) + 1;
    }
    map_free(&steps);
}

/* Nothing ran before a chip's first op, so the 0 that the profiler writes there is no gap. */
static void drop_first_gaps(Stretch stretch) {
    Bits started = bits_new(CHIP_LIMIT, false);

    for (size_t i = 0; i < stretch.count; i++) {
        Row *row = row_at(stretch, i);
        if (row->kind != ROW_DEVICE) continue;

        if (!bits_has(&started, row->chip) && row->gap == 0) row->gap = NAN;
        bits_add(&started, row->chip);
    }
    bits_free(&started);
}

static int by_op(const void *context, uint32_t a, uint32_t b) {
    const Row *rows = context;
    return COMPARE(rows[a].op, rows[b].op);
}

static void order_stretch(Stretch stretch) {
    if (row_at(stretch, 0)->is_saved) {
        sort_indexes(stretch.at, stretch.count, by_op, stretch.rows);
    } else {
        bool places_signposts = restore_order(stretch);
        if (places_signposts && has_kind(stretch, ROW_SIGNPOST)) step_by_signposts(stretch);
        else step_by_replays(stretch);
    }
    drop_first_gaps(stretch);
}

static int by_origin(const void *context, uint32_t a, uint32_t b) {
    const Row *rows = context;
    return rows[a].origin != rows[b].origin ? COMPARE(rows[a].origin, rows[b].origin) : COMPARE(a, b);
}

void ttops_order_rows(Run *run) {
    OpsReport *report = run->detail;
    IndexList *order = &report->order;
    Row *rows = report->rows.at;

    for (uint32_t i = 0; i < report->rows.count; i++) vec_push(order, i);
    sort_indexes(order->at, order->count, by_origin, rows);

    for (uint32_t first = 0, end = 0; first < report->order.count; first = end) {
        end = origin_end(report, first);
        order_stretch((Stretch){.run = run, .rows = rows, .at = order->at + first, .count = end - first});
    }
}
