/* The report rates: the calls that have a formula, by operator, shapes and type. */
#include "parts.h"
#include "tracetop/analysis/shapes.h"
#include "tracetop/query/sheet.h"

enum {
    OP,
    SHAPES,
    DTYPE,
    CALLS,
    DEVICE,
    FLOP,
    BYTES,
    FLOP_RATE,
    BYTE_RATE,
    PCT_PEAK,
    BOUND,
    PCT_FLOP,
    PCT_BANDWIDTH,
    COLUMN_COUNT
};

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [OP] = {.id = "op", .title = "Operator", .type = TYPE_NAME},
    [SHAPES] = {.id = "shapes", .title = "Shapes", .type = TYPE_NAME},
    [DTYPE] = {.id = "dtype", .title = "Type", .type = TYPE_TEXT, .prominence = SHOW_IF_WIDE},
    [CALLS] = {.id = "calls", .title = "Calls", .type = TYPE_COUNT, .prominence = SHOW_IF_WIDE},
    [DEVICE] = {.id = "device_ns", .title = "Device", .type = TYPE_TIME},
    [FLOP] = {.id = "flop", .title = "FLOP", .type = TYPE_NUMBER, .prominence = SHOW_ON_REQUEST},
    [BYTES] = {.id = "bytes", .title = "Bytes", .type = TYPE_BYTES, .prominence = SHOW_ON_REQUEST},
    [FLOP_RATE] = {.id = "flop_per_s", .title = "FLOP/s", .type = TYPE_NUMBER},
    [BYTE_RATE] = {.id = "bytes_per_s", .title = "B/s", .type = TYPE_NUMBER, .prominence = SHOW_IF_WIDE},
    [PCT_PEAK] = {.id = "pct_peak", .title = "Of peak", .type = TYPE_PERCENT},
    [BOUND] = {.id = "bound", .title = "Bound", .type = TYPE_TEXT},
    [PCT_FLOP] = {.id = "pct_flop", .title = "Of FLOP/s", .type = TYPE_PERCENT, .prominence = SHOW_ON_REQUEST},
    [PCT_BANDWIDTH] = {.id = "pct_bandwidth", .title = "Of B/s", .type = TYPE_PERCENT, .prominence = SHOW_ON_REQUEST},
};

typedef struct {
    uint32_t span, work; /* of its first call */
    Site shared;         /* the slots in which all its calls agree */
} Row;

/* The calls that lack something, by what. */
typedef struct {
    uint32_t work, shapes, formula, type, math;
    IndexList models; /* the names of the devices whose peaks are unknown */
} Lacks;

typedef struct {
    Run *run;
    const Selection *selection;
    const Bits *chosen; /* by the filter alone; NULL for all */
    bool chooses_work;  /* and not operators */

    KeyList keys;
    Map levels[MAX_GROUP_KEYS];
    VEC(Row) rows;
    VEC(Load) loads; /* by row */

    Load counted; /* the calls whose FLOP are known */
    Lacks lacks;
    Map seen_models;
    IndexList models; /* the names of the devices whose peaks are known */
} Survey;

static bool is_about_work(const Survey *survey) {
    static const char *const work_keys[] = {"stream", "device", "kind", "kernel_type", "op", "op_shapes"};
    if (!survey->chosen) return false;

    for (size_t i = 0; i < COUNT_OF(work_keys); i++)
        if (selection_uses(survey->selection, work_keys[i])) return true;

    FOR_BITS (span, survey->chosen)
        if (span_role(survey->run, span) == ROLE_OPERATOR) return false;
    return true;
}

static bool meets_range(const Survey *survey, uint32_t span) {
    return survey->run->start[span] < survey->selection->to && span_end(survey->run, span) > survey->selection->from;
}

/* A call counts whole or not at all, since nothing says what part of its FLOP a part of its time did. */
static bool is_chosen(const Survey *survey, const Call *call) {
    if (survey->chosen && !survey->chooses_work && !bits_has(survey->chosen, call->span)) return false;
    if (!call->work.count) return !survey->chooses_work && meets_range(survey, call->span);

    for (size_t i = 0; i < call->work.count; i++) {
        uint32_t work = call->work.at[i];
        if (meets_range(survey, work) && (!survey->chooses_work || bits_has(survey->chosen, work))) return true;
    }
    return false;
}

/* Of an operator and its work, the one to ask for a key: only the work has a stream. */
static uint32_t holder_of(Run *run, const Key *key, uint32_t span, uint32_t work) {
    bool is_of_operator = key->kind == KEY_SITE && (key->slot == SLOT_SHAPES || key->slot == SLOT_DTYPE);
    return is_of_operator || key_text(run, key, span) ? span : work;
}

/* Its longest piece, which is rarely a copy or a fill. */
static uint32_t chief_work(const Run *run, const Call *call) {
    uint32_t chief = call->work.at[0];

    for (size_t i = 1; i < call->work.count; i++)
        if (run->duration[call->work.at[i]] > run->duration[chief]) chief = call->work.at[i];
    return chief;
}

static void add_to_row(Survey *survey, const Call *call) {
    Run *run = survey->run;
    const Site *site = &run->sites.at[run->site[call->span]];
    uint32_t work = chief_work(run, call), group = 0;

    for (size_t i = 0; i < survey->keys.count; i++) {
        const Key *key = survey->keys.at[i];
        StrId value = key_text(run, key, holder_of(run, key, call->span, work));
        group = map_number(&survey->levels[i], pair_key(group, value));
    }

    if (group >= survey->rows.count) {
        vec_push(&survey->rows, (Row){call->span, work, *site});
        vec_push(&survey->loads, (Load){0});
    }

    load_add(&survey->loads.at[group], call);
    StrId *shared = survey->rows.at[group].shared.slot;
    for (int slot = 0; slot < SITE_SLOTS; slot++)
        if (shared[slot] != site->slot[slot]) shared[slot] = NO_STR;
}

static void count_lacks(Survey *survey, const Call *call) {
    Lacks *lacks = &survey->lacks;

    if (!span_slot(survey->run, call->span, SLOT_SHAPES)) lacks->shapes++;
    else if (isnan(call->flop)) lacks->formula++;
    else if (isnan(call->bytes) || (call->is_model_known && isnan(call->roof.most_flop))) lacks->type++;
    else if (call->roof.least_flop < call->roof.most_flop) lacks->math++;

    if (map_count(&survey->seen_models, call->model_name)) return;
    IndexList *models = call->is_model_known ? &survey->models : &lacks->models;
    vec_push(models, call->model_name);
}

static void survey_calls(Survey *survey) {
    Rater rater = {.run = survey->run};
    Call call = {0};

    for (uint32_t span = 0; span < survey->run->launches.first_work; span++) {
        if (span < call.end || !is_rated(&rater, span)) continue;

        measure_call(&rater, span, &call);
        if (!is_chosen(survey, &call)) continue;
        if (!call.device) {
            survey->lacks.work++;
            continue;
        }

        add_to_row(survey, &call);
        count_lacks(survey, &call);
        if (!isnan(call.flop)) load_add(&survey->counted, &call);
    }

    vec_free(&call.work);
    rater_free(&rater);
}

static bool needs_column(const Key *key) {
    static const char *const shown[] = {"name", "op", "shapes", "op_shapes", "dtype"};

    for (size_t i = 0; i < COUNT_OF(shown); i++)
        if (same_text(key->name, shown[i])) return false;
    return true;
}

/* Where no filter could name the calls, it leads to the first one's work. */
static Link link_of(Table *table, const Survey *survey, const Row *row) {
    KeyList keys = {0};
    for (size_t i = 0; i < survey->keys.count; i++) {
        const Key *key = survey->keys.at[i];
        bool is_shared = key_text(table->run, key, row->span) || !key_text(table->run, key, row->work);
        if (is_shared) key_list_append(&keys, key);
    }

    if (survey->chooses_work || !keys.count) return (Link){.pane = PANE_TIMELINE, .span = row->work};
    return link_to_calls(table, &keys, row->span);
}

static void add_row(Table *table, const Survey *survey, size_t item, bool on_screen) {
    Run *run = survey->run;
    const Row *row = &survey->rows.at[item];
    const Load *load = &survey->loads.at[item];
    const char *shapes = run_text(run, row->shared.slot[SLOT_SHAPES]);
    Speed speed = speed_of(run, load);

    Cell cells[COLUMN_COUNT + MAX_GROUP_KEYS] = {
        [OP] = text_cell(run_text(run, row->shared.slot[SITE_NAME])),
        [SHAPES] = on_screen ? short_shapes_cell(table, shapes) : text_cell(shapes),
        [DTYPE] = text_cell(run_text(run, row->shared.slot[SLOT_DTYPE])),
        [CALLS] = number_cell(load->calls),
        [DEVICE] = duration_cell(run, load->device),
        [FLOP] = number_cell(load->flop),
        [BYTES] = number_cell(load->bytes),
        [FLOP_RATE] = number_cell(speed.flop_per_s),
        [BYTE_RATE] = number_cell(speed.bytes_per_s),
        [PCT_PEAK] = number_cell(speed.pct_peak),
        [BOUND] = text_cell(speed.bound),
        [PCT_FLOP] = number_cell(speed.pct_flop),
        [PCT_BANDWIDTH] = number_cell(speed.pct_bandwidth),
    };
    for (size_t i = COLUMN_COUNT; i < table->columns.count; i++) {
        const Key *key = table->columns.at[i].key;
        cells[i] = key_cell(run, key, holder_of(run, key, row->span, row->work));
    }
    sheet_add_row(table, cells, link_of(table, survey, row));
}

static void note_peaks(Table *table, const Survey *survey) {
    const Run *run = survey->run;
    DevicePeaks stated = run->stated_peaks;
    if (stated.flop > 0)
        table_note(table, "Peak as stated: %s FLOP/s for every type.", label_quantity(stated.flop).text);
    if (stated.bytes > 0) table_note(table, "Peak as stated: %s/s.", label_bytes(stated.bytes).text);
    if (stated.flop > 0 && stated.bytes > 0) return;

    for (size_t i = 0; i < survey->models.count; i++)
        table_note(table, "Peaks are the dense ones of the %s.", run_text(run, survey->models.at[i]));

    const char *wanted = "--peak-tflops and --peak-gbps";
    if (stated.flop > 0) wanted = "--peak-gbps too for the bound";
    if (stated.bytes > 0) wanted = "--peak-tflops too for the bound";

    for (size_t i = 0; i < survey->lacks.models.count; i++) {
        const char *name = run_text(run, survey->lacks.models.at[i]);
        if (name) table_note(table, "The peaks of '%.60s' are not known: give %s.", name, wanted);
        else table_note(table, "The trace does not name the device: give %s.", wanted);
    }
}

static void note_count(Table *table, uint32_t count, const char *noun, const char *what) {
    if (count) table_note(table, "%s %s%s %s", label_count(count).text, noun, plural(count), what);
}

/* Fused kernels and graph replays have no operator with a formula, and may be most of a run. */
static void note_coverage(Table *table, const Survey *survey) {
    const Run *run = survey->run;
    if (!survey->rows.count || !selection_is_whole(survey->selection)) return;

    Wide all = 0, listed = 0;
    for (uint32_t work = run->launches.first_work; work < run->span_count; work++) all += run->duration[work];
    for (size_t i = 0; i < survey->loads.count; i++) listed += survey->loads.at[i].device;

    table_note(table, "These calls have %s of the summed device time.",
               label_percent(percent_of((long double)listed, (long double)all)).text);
}

static void add_notes(Table *table, const Survey *survey) {
    const Lacks *lacks = &survey->lacks;
    uint32_t too_fast = 0;
    for (size_t i = 0; i < survey->loads.count; i++) too_fast += speed_of(survey->run, &survey->loads.at[i]).beats_peak;

    note_coverage(table, survey);
    note_count(table, lacks->shapes, "call", "without shapes: in PyTorch, add record_shapes=True.");
    if (survey->counted.calls) note_peaks(table, survey);
    note_count(table, too_fast, "row",
               "above a peak, so without a share: caches, a shorter algorithm, lost kernels or a wrong peak.");
    note_count(table, lacks->formula, "call",
               "without FLOP: strides or masks were not recorded, or the inputs fit no formula.");
    note_count(table, lacks->type, "call", "of a type whose size or peak is not known; --peak-tflops gives a peak.");
    note_count(table, lacks->math, "call", "on float may have run as tf32 or as fp32; --peak-tflops settles the peak.");
    note_count(table, lacks->work, "call", "left out, with no device work or none that was recorded whole.");

    if (survey->rows.count && (survey->selection->ranged || survey->chooses_work))
        table_note(table, "A call counts whole if any of its device work is chosen.");
}

static void add_totals(Table *table, const Survey *survey) {
    uint32_t uncounted = survey->lacks.shapes + survey->lacks.formula;
    bool is_unknown = !survey->counted.calls && (uncounted || survey->lacks.work);

    table_add_total(table, "flop", TYPE_NUMBER, is_unknown ? NULL_CELL : number_cell(survey->counted.flop), true);
    table_add_total(table, "calls_without_flop", TYPE_COUNT, number_cell(uncounted), true);
}

static void survey_free(Survey *survey) {
    for (size_t i = 0; i < survey->keys.count; i++) map_free(&survey->levels[i]);
    vec_free(&survey->rows);
    vec_free(&survey->loads);
    vec_free(&survey->lacks.models);
    vec_free(&survey->models);
    map_free(&survey->seen_models);
}

Table *rates_table(const Query *query, Error *error) {
    const Selection *selection = query->selection;
    Survey survey = {.run = query->run, .selection = selection};
    if (!group_replaces(query->group) && !key_list_add(&survey.keys, query, "name,shapes,dtype", error)) return NULL;
    if (!key_list_add(&survey.keys, query, group_keys(query->group), error)) return NULL;

    if (selection->filtered) survey.chosen = selection_matches(selection);
    survey.chooses_work = is_about_work(&survey);
    survey_calls(&survey);

    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    for (size_t i = 0; i < survey.keys.count; i++)
        if (needs_column(survey.keys.at[i])) table_add_key_column(table, survey.keys.at[i], 0, SHOW_ALWAYS);
    for (size_t i = 0; i < survey.rows.count; i++) add_row(table, &survey, i, query->on_screen);

    add_totals(table, &survey);
    add_notes(table, &survey);
    if (query->on_screen && survey.counted.calls)
        table_note(table, "Of peak is a share of FLOP/s where Bound is compute, and of bandwidth where it is memory.");
    if (query->on_screen && survey.loads.count) add_roofline(table, survey.loads.at);
    survey_free(&survey);

    table->look.empty = "No rates: they need the PyTorch operator, with its shapes, that launched a matrix product, "
                        "convolution or attention, and no kernel here has one. A graph replay hides operators, so "
                        "record a step without graphs. Use record_shapes=True, under nsys or rocprofv3 in emit_nvtx().";
    if (!selection_is_whole(selection))
        table->look.empty = "No matrix product, convolution or attention with device work is in what is chosen.";
    if (!run_has_work(query->run)) table->look.empty = NO_DEVICE_HINT;
    table_sort(table, &table->columns.at[DEVICE], false);
    return table;
}
