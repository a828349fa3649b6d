/* One row for each core, and a word on the one that straggles most. */
#include "tables.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

enum { CHIP, X, Y, START, END, BUSY, ZONE, STRAGGLER, STRAGGLED, LAUNCHES, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [CHIP] = {.id = "chip", .title = "Chip", .type = TYPE_NUMERAL},
    [X] = {.id = "x", .type = TYPE_NUMERAL},
    [Y] = {.id = "y", .type = TYPE_NUMERAL},
    [START] = {.id = "start_ns", .title = "Start", .type = TYPE_TIME},
    [END] = {.id = "end_ns", .title = "End", .type = TYPE_TIME},
    [BUSY] = {.id = "busy_ns", .title = "Busy", .type = TYPE_TIME},
    [ZONE] = {.id = "zone_ns", .title = "Zone", .type = TYPE_TIME},
    [STRAGGLER] = {.id = "straggler", .title = "Straggler", .type = TYPE_FLAG},
    [STRAGGLED] = {.id = "straggled", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
    [LAUNCHES] = {.id = "launches", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
};

static const char *const MEASURE_WORDS[MEASURES] = {
    [MEASURE_TOTAL] = "total",
    [MEASURE_START] = "first start",
    [MEASURE_END] = "last end",
};

/* The site that zone_title calls `title`, or NONE. */
static uint32_t find_zone(Table *table, const char *title) {
    if (!title) return NONE;

    for (uint32_t site = 0; site < table->run->sites.count; site++)
        if (strcmp(zone_title(table, site), title) == 0) return site;
    return NONE;
}

static bool is_straggler(const CoreTimes *core) { return core->straggled > core->launches / 2; }

/* "1,2" */
static Label core_place(const Run *run, const CoreTimes *core) {
    const StrId *slot = core->track->slot;
    return label_format("%s,%s", run_text(run, slot[SLOT_X]), run_text(run, slot[SLOT_Y]));
}

static void add_core(Table *table, const CoreTimes *core) {
    const Run *run = table->run;
    const char *chip = run_text(run, core->track->slot[SLOT_CHIP]);
    const char *x = run_text(run, core->track->slot[SLOT_X]);
    const char *y = run_text(run, core->track->slot[SLOT_Y]);
    const Cell cells[COLUMN_COUNT] = {
        [CHIP] = text_cell(chip),
        [X] = text_cell(x),
        [Y] = text_cell(y),
        [START] = duration_cell(run, core->start),
        [END] = duration_cell(run, core->end),
        [BUSY] = duration_cell(run, core->busy),
        [ZONE] = core->has_zone ? duration_cell(run, core->zone) : NULL_CELL,
        [STRAGGLER] = number_cell(is_straggler(core)),
        [STRAGGLED] = number_cell(core->straggled),
        [LAUNCHES] = number_cell(core->launches),
    };

    Label filter = label_format("chip=%s x=%s y=%s", chip, x, y);
    Label label = label_format("core %s", core_place(run, core).text);
    Link link = {
        .pane = PANE_TIMELINE,
        .filter = filter.text,
        .label = label.text,
        .span = core->span,
        .from = core->launch->all.start,
        .to = core->launch->all.end,
    };
    sheet_add_row(table, cells, link);
}

static void describe_zone(const Survey *survey, Measure measure, Table *table) {
    const char *title = zone_title(table, survey->zone);
    const char *how = survey->has_medians ? ", median of the launches" : "";

    table->look.map_subject = title;
    table_add_total(table, "zone", TYPE_TEXT, text_cell(title), false);
    table_note(table, "%s: %s per core%s", title, MEASURE_WORDS[measure], how);
}

/* NONE if no core straggles. */
static uint32_t worst_straggler(const Survey *survey) {
    const CoreTimes *cores = survey->cores.at;
    uint32_t worst = NONE;

    for (uint32_t i = 0; i < survey->cores.count; i++) {
        if (!is_straggler(&cores[i])) continue;
        if (worst == NONE || cores[i].zone > cores[worst].zone) worst = i;
    }
    return worst;
}

static uint32_t count_stragglers(const Survey *survey) {
    uint32_t count = 0;

    for (size_t i = 0; i < survey->cores.count; i++)
        if (is_straggler(&survey->cores.at[i])) count++;
    return count;
}

/* Some core must have the zone. */
static Ticks median_zone(const Survey *survey) {
    Times zones = {0};

    for (size_t i = 0; i < survey->cores.count; i++)
        if (survey->cores.at[i].has_zone) vec_push(&zones, survey->cores.at[i].zone);
    Ticks median = upper_median(zones.at, zones.count);

    vec_free(&zones);
    return median;
}

static void describe_straggler(const Query *query, const Survey *survey, const CoreTimes *core, Table *table) {
    const Run *run = query->run;
    const char *chip = run_text(run, core->track->slot[SLOT_CHIP]);
    Label place = core_place(run, core);
    Time time = query_time(query, core->zone);
    Time median = query_time(query, median_zone(survey));
    uint32_t others = count_stragglers(survey) - 1;
    Text note = {0};

    text_printf(&note, "Core %s", place.text);
    if (!same_text(chip, "0") || has_several_chips(run->detail)) text_printf(&note, " of chip %s", chip);
    text_printf(&note, " straggles in %s: %s", zone_title(table, survey->zone), label_time(time).text);

    if (query->parameters.measure == MEASURE_TOTAL && time_size(median) > 0)
        text_printf(&note, ", %.1Lfx the median", time_size(time) / time_size(median));
    else text_printf(&note, " against a median of %s", label_time(median).text);

    if (core->launches > 1) text_printf(&note, ", in %u of %u launches", core->straggled, core->launches);
    if (others) text_printf(&note, " (and %u more)", others);
    text_char(&note, '.');

    vec_push(&table->notes, text_take(&note));
    table_add_total(table, "straggler", TYPE_TEXT, text_cell(place.text), false);
}

Table *cores_table(const Query *query, Error *error) {
    Pool pool;
    if (!pool_spans(query, &pool, error)) return NULL;

    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    Survey survey = survey_cores(query, &pool, find_zone(table, query->parameters.subject));
    uint32_t worst = worst_straggler(&survey);
    for (size_t i = 0; i < survey.cores.count; i++) add_core(table, &survey.cores.at[i]);

    pool_describe(&pool, table);
    if (survey.zone != NONE) describe_zone(&survey, query->parameters.measure, table);
    if (worst != NONE) describe_straggler(query, &survey, &survey.cores.at[worst], table);

    table->look.bar = COLUMNS[ZONE].id;
    table->look.map_focus = worst;
    table->look.map = (MapColumns){
        .x = COLUMNS[X].id,
        .y = COLUMNS[Y].id,
        .sheet = COLUMNS[CHIP].id,
        .value = COLUMNS[ZONE].id,
        .flag = COLUMNS[STRAGGLER].id,
    };

    vec_free(&survey.cores);
    pool_free(&pool);
    return table;
}
