/* Lays the rows out on a track for each chip and one for the host, and gives them their keys. */
#include "report.h"
#include "tracetop/store/index.h"

enum { SLOT_TARGET = SITE_OWN, SLOT_SHAPE, SLOT_INPUTS, SLOT_BOUND, SLOT_FIDELITY, SLOT_DTYPE, SLOT_CORES };
enum { SLOT_CHIP = TRACK_OWN };

/* Stands for the host among the chips. */
enum { HOST = CHIP_LIMIT };

#define LATEST_START (TICK_LIMIT / 2)

typedef struct {
    Builder *builder;
    Map track_of;    /* by origin and chip */
    VEC(Ticks) ends; /* by track: of its last span; -1 before the first */
    Ticks latest;    /* the end of the row before */
    Text text;
} Layout;

static StrId intern_number(Run *run, double number) {
    return isnan(number) ? NO_STR : intern_format(&run->strings, "%.0f", number);
}

static uint32_t track_of_row(Layout *layout, const Row *row) {
    Run *run = layout->builder->run;
    uint32_t chip = row->kind == ROW_DEVICE ? row->chip : HOST;
    uint32_t number = map_number(&layout->track_of, pair_key(row->origin, chip));
    if (number < run->tracks.count) return number;

    Track track = {.kind = TRACK_THREAD, .part = row->part, .origin = row->origin, .order = -1};
    track.slot[TRACK_PID] = intern_number(run, row->origin);
    track.slot[TRACK_PROCESS] = run_intern(run, "ops");
    track.slot[TRACK_SOURCE] = run_intern(run, base_name(source_name(run->parts.at[row->part])));
    track.slot[TRACK_LABEL] = run_intern(run, "host");
    if (chip != HOST) {
        track.kind = TRACK_STREAM;
        track.order = chip;
        track.slot[TRACK_LABEL] = intern_format(&run->strings, "chip %u", chip);
        track.slot[SLOT_CHIP] = intern_number(run, chip);
    }
    track.slot[TRACK_TID] = track.slot[TRACK_LABEL];

    vec_push(&layout->ends, -1);
    return builder_add_track(layout->builder, &track);
}

static StrId intern_inputs(Layout *layout, const Row *row) {
    Run *run = layout->builder->run;
    Text *text = &layout->text;

    text->count = 0;
    write_tensor(run, row, FIELD_IN0, text);
    if (text->count && row->cell[FIELD_IN1 + TENSOR_X]) text_char(text, ' ');
    write_tensor(run, row, FIELD_IN1, text);
    return text->count ? intern(&run->strings, text_slice(text)) : NO_STR;
}

/* The bound is the op's, so that a filter on it keeps all its chips. */
static uint32_t site_of_row(Layout *layout, const Row *row, Bound bound) {
    Run *run = layout->builder->run;
    Site site = {0};

    site.slot[SITE_NAME] = row->cell[FIELD_CODE];
    site.slot[SITE_CAT] = row->cell[FIELD_TYPE];
    site.slot[SLOT_TARGET] = run_intern(run, row->kind == ROW_HOST ? "host" : "device");
    site.slot[SLOT_SHAPE] = row->work.shape;
    site.slot[SLOT_INPUTS] = intern_inputs(layout, row);
    site.slot[SLOT_BOUND] = run_intern(run, OP_BOUND_NAMES[bound]);
    site.slot[SLOT_FIDELITY] = row->cell[FIELD_FIDELITY];
    site.slot[SLOT_DTYPE] = row->cell[FIELD_IN0 + TENSOR_TYPE];
    site.slot[SLOT_CORES] = intern_number(run, row->cores);
    return builder_site(layout->builder, &site);
}

/* A chip starts when the host has sent its first op, and goes on by its own gaps: cycles tell only where the firmware
 * started, and do not survive a spreadsheet. */
static Ticks start_of_row(const Layout *layout, const Row *row, Ticks track_end) {
    const Run *run = layout->builder->run;
    if (row->is_saved) return row->start;
    if (row->kind == ROW_DEVICE && track_end >= 0) return track_end + llround(fmax(row->gap, 0));

    double start = row_exact(run, row, FIELD_HOST_START);
    if (row->kind == ROW_DEVICE) start += fmax(row_exact(run, row, FIELD_HOST_TIME), 0);
    if (start >= 0) return llround(start);

    return row->kind == ROW_DEVICE ? 0 : layout->latest;
}

static void place_row(Layout *layout, uint32_t index, Bound bound) {
    Run *run = layout->builder->run;
    Row *row = &report_of(run)->rows.at[index];
    uint32_t track = track_of_row(layout, row);
    assert(track < layout->ends.count);

    Ticks start = start_of_row(layout, row, layout->ends.at[track]);
    row->start = MIN(start, LATEST_START);

    if (row->kind == ROW_SIGNPOST) {
        Mark mark = {.time = row->start, .offset = row->offset, .track = track, .name = row->cell[FIELD_CODE]};
        vec_push(&run->marks, mark);
        return;
    }

    Ticks duration = llround(or_zero(row->time));
    uint32_t site = site_of_row(layout, row, bound);
    uint32_t span = builder_add_span(layout->builder, track, site, row->start, duration, row->offset);

    *column_u32(run_column(run, ROW_COLUMN, COLUMN_INDEX), span) = index;
    layout->ends.at[track] = row->start + duration;
    layout->latest = row->start + duration;
}

static void place_rows(Builder *builder) {
    Run *run = builder->run;
    const OpsReport *report = run->detail;
    Layout layout = {.builder = builder};
    Bound *bounds = xcalloc(report->rows.count, sizeof *bounds); /* by head */

    for (size_t i = 0; i < report->ops.count; i++) {
        Op op = merged_op(run, NULL, report->ops.at[i]);
        bounds[report->ops.at[i]] = rate_op(run, &op).bound;
    }

    for (size_t i = 0; i < report->order.count; i++) {
        uint32_t index = report->order.at[i];
        place_row(&layout, index, bounds[report->rows.at[index].head]);
    }

    free(bounds);
    map_free(&layout.track_of);
    vec_free(&layout.ends);
    vec_free(&layout.text);
}

/* The timeline covers only the ops, and would not show a signpost before the first or after the last. */
static void draw_signposts_in(Run *run) {
    Ticks first = LATEST_START, last = 0;
    if (!run->span_count) return;

    for (uint32_t span = 0; span < run->span_count; span++) {
        first = MIN(first, run->start[span]);
        last = MAX(last, span_end(run, span) - 1);
    }
    for (size_t i = 0; i < run->marks.count; i++) run->marks.at[i].time = CLAMP(run->marks.at[i].time, first, last);
}

typedef enum { FACT_ID, FACT_SIGNPOST, FACT_STEP, FACT_TRACE, FACT_REPLAY, FACTS } Fact;

static StrId fact_of_row(Run *run, const Row *row, Fact fact) {
    switch (fact) {
    case FACT_ID: return intern_number(run, row->id);
    case FACT_SIGNPOST: return row->signpost;
    case FACT_STEP: return row->step ? intern_number(run, row->step) : NO_STR;
    case FACT_TRACE: return intern_number(run, row_number(run, row, FIELD_TRACE));
    default: return intern_number(run, row_number(run, row, FIELD_REPLAY));
    }
}

static void add_row_key(Run *run, Key key, Fact fact) {
    const OpsReport *report = run->detail;
    StrId *values = xcalloc(report->rows.count, sizeof *values);

    for (size_t i = 0; i < report->rows.count; i++) values[i] = fact_of_row(run, &report->rows.at[i], fact);

    run_add_column_key(run, key, ROW_COLUMN, values);
}

static void add_keys(Run *run) {
    static const Key keys[] = {
        {.name = "op", .title = "Op", .kind = KEY_SITE, .slot = SITE_NAME},
        {.name = "chip", .kind = KEY_TRACK, .slot = SLOT_CHIP, .is_numeric = true},
        {.name = "shape", .kind = KEY_SITE, .slot = SLOT_SHAPE},
        {.name = "inputs", .kind = KEY_SITE, .slot = SLOT_INPUTS},
        {.name = "bound", .kind = KEY_SITE, .slot = SLOT_BOUND},
        {.name = "fidelity", .kind = KEY_SITE, .slot = SLOT_FIDELITY},
        {.name = "dtype", .kind = KEY_SITE, .slot = SLOT_DTYPE},
        {.name = "cores", .kind = KEY_SITE, .slot = SLOT_CORES, .is_numeric = true},
    };
    static const Key row_keys[FACTS] = {
        [FACT_ID] = {.name = "id", .is_numeric = true},
        [FACT_SIGNPOST] = {.name = "signpost", .hint = "No op follows a signpost: call tracy.signpost() in the model."},
        [FACT_STEP] = {.name = "step", .is_numeric = true, .hint = "This report has no signposts and no replays."},
        [FACT_TRACE] = {.name = "trace", .is_numeric = true},
        [FACT_REPLAY] = {.name = "replay", .is_numeric = true},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++) run_add_key(run, &keys[i]);
    for (Fact fact = 0; fact < FACTS; fact++) add_row_key(run, row_keys[fact], fact);
}

static void keep_ledgers(Run *run) {
    const OpsReport *report = run->detail;
    bool has_host_ops = false;

    for (size_t i = 0; i < report->rows.count; i++)
        if (report->rows.at[i].kind == ROW_HOST) has_host_ops = true;

    run->ledger = run_add_key(run, &(Key){.name = "target", .kind = KEY_SITE, .slot = SLOT_TARGET});
    vec_push(&run->ledgers, run_intern(run, "device"));
    if (has_host_ops) vec_push(&run->ledgers, run_intern(run, "host"));
}

void ttops_add_spans(Builder *builder) {
    Run *run = builder->run;
    OpsReport *report = run->detail;

    run_column(run, ROW_COLUMN, COLUMN_INDEX);
    place_rows(builder);
    draw_signposts_in(run);
    builder_index(builder);

    const uint32_t *row_of = run_column_values(run, ROW_COLUMN);
    for (uint32_t span = 0; span < run->span_count; span++) report->rows.at[row_of[span]].span = span;

    add_keys(run);
    keep_ledgers(run);
    if (run->tracks.count > 1)
        run->timeline_note = "Tracks have no common clock: a chip is drawn from when its first op was sent.";
}
