#include "tenstorrent.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

/* A straggler is behind the median core by this share of the launch and, for a total, of the median too. */
#define BEHIND_LAUNCH 0.05
#define BEHIND_MEDIAN 0.25
enum { ENOUGH_CORES = 3 };

typedef enum { START, END, BUSY, ZONE, FIGURES } VisitFigure;

/* One core in one launch. */
typedef struct {
    uint32_t core, launch;
    Ticks figure[FIGURES];
    uint32_t span; /* its slowest of the chosen zone, or NONE */
    uint32_t any_span;
    bool straggles;
} Visit;

typedef struct {
    const Query *query;
    Pool pool;
    uint32_t *visit_of; /* by position in the pool */
    VEC(Visit) visits;
    VEC(const Track *) cores;
    uint32_t zone; /* a site, or NONE */
} Survey;

static void find_visits(Survey *survey) {
    const Run *run = survey->query->run;
    const Track *track = NULL;
    Map index = {0};
    survey->visit_of = xmalloc(survey->pool.spans.count, sizeof *survey->visit_of);
    for (size_t i = 0; i < survey->pool.spans.count; i++) {
        uint32_t span = survey->pool.spans.at[i], launch = survey->pool.launch_of[span];
        if (!track || span >= track->end) track = span_track(run, span);
        if (!survey->cores.count || vec_last(&survey->cores)->slot[TRACK_PROCESS] != track->slot[TRACK_PROCESS])
            vec_push(&survey->cores, track);
        uint32_t core = (uint32_t)survey->cores.count - 1;
        if ((survey->visit_of[i] = map_number(&index, pair_key(core, launch))) == survey->visits.count)
            vec_push(
                &survey->visits,
                (Visit){
                    .core = core, .launch = launch, .figure = {INT64_MAX, INT64_MIN}, .span = NONE, .any_span = span});
    }
    map_free(&index);
}

/* The zone whose worst core is furthest behind its median core. User zones say more than the kernel around them. */
static uint32_t most_uneven_zone(const Survey *survey) {
    const Run *run = survey->query->run;
    VEC(Ticks) totals = {0}, sites = {0};
    Map index = {0};
    for (size_t i = 0; i < survey->pool.spans.count; i++) {
        uint32_t span = survey->pool.spans.at[i],
                 number = map_number(&index, pair_key(run->site[span], survey->visits.at[survey->visit_of[i]].core));
        vec_extend(&totals, (size_t)number + 1, 0);
        if (number == sites.count) vec_push(&sites, run->site[span]);
        totals.at[number] = (Ticks)MIN((Wide)totals.at[number] + run->duration[span], TICK_LIMIT);
    }
    uint32_t *order = identity_order(totals.count), best = NONE;
    sort_by_key(sites.at, order, sites.count, NULL, NULL);
    Ticks *values = xmalloc(totals.count, sizeof *values);
    long double best_score = -1;
    for (size_t from = 0, to = 0; from < sites.count; from = to) {
        Ticks most = 0;
        for (; to < sites.count && sites.at[to] == sites.at[from]; to++) {
            values[to - from] = totals.at[order[to]];
            most = MAX(most, values[to - from]);
        }
        ZoneKind kind = (ZoneKind)((const DeviceLog *)run->detail)->zone_kind[sites.at[from]];
        long double score = ((long double)(most - upper_median(values, to - from)) + (long double)most * 1e-6L) *
                            (kind == ZONE_USER     ? 1
                             : kind == ZONE_KERNEL ? 0.5L
                                                   : 0.25L);
        if (score > best_score) best = (uint32_t)sites.at[from];
        best_score = MAX(best_score, score);
    }
    free(values);
    free(order);
    vec_free(&totals);
    vec_free(&sites);
    map_free(&index);
    return best;
}

static uint32_t choose_zone(const Survey *survey, Table *table) {
    for (uint32_t site = 0; survey->query->parameters.subject && site < table->run->sites.count; site++)
        if (strcmp(zone_title(table, site), survey->query->parameters.subject) == 0) return site;
    return most_uneven_zone(survey);
}

static void measure_visits(Survey *survey) {
    const Selection *selection = survey->query->selection;
    const Run *run = selection->run;
    size_t count = survey->pool.spans.count;
    uint32_t *order = identity_order(count);
    Ticks *starts = xmalloc(count, sizeof *starts);
    for (size_t i = 0; i < count; i++) starts[i] = selected_start(selection, survey->pool.spans.at[i]);
    sort_by_key(starts, order, count, NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        uint32_t span = survey->pool.spans.at[order[i]];
        Visit *visit = &survey->visits.at[survey->visit_of[order[i]]];
        Ticks *figure = visit->figure,
              start = starts[i] - launch_zero(&((const DeviceLog *)run->detail)->launches.at[visit->launch]),
              end = start + selected_duration(selection, span);
        if (end > figure[END]) figure[BUSY] += end - MAX(start, figure[END]);
        figure[START] = MIN(figure[START], start);
        figure[END] = MAX(figure[END], end);
        if (run->site[span] != survey->zone) continue;
        if (survey->query->parameters.measure == MEASURE_TOTAL)
            figure[ZONE] = (Ticks)MIN((Wide)figure[ZONE] + end - start, TICK_LIMIT);
        else if (visit->span == NONE) figure[ZONE] = survey->query->parameters.measure == MEASURE_START ? start : end;
        else if (survey->query->parameters.measure == MEASURE_END) figure[ZONE] = MAX(figure[ZONE], end);
        if (visit->span == NONE || run->duration[span] > run->duration[visit->span]) visit->span = span;
    }
    free(starts);
    free(order);
}

/* The visits sorted by core or by launch; the caller frees both arrays. */
static uint32_t *sorted_visits(const Survey *survey, bool by_core, int64_t **keys) {
    uint32_t *order = identity_order(survey->visits.count);
    *keys = xmalloc(survey->visits.count, sizeof **keys);
    for (size_t i = 0; i < survey->visits.count; i++)
        (*keys)[i] = by_core ? survey->visits.at[i].core : survey->visits.at[i].launch;
    sort_by_key(*keys, order, survey->visits.count, NULL, NULL);
    return order;
}

/* The median of a figure over some visits; false if none has it. */
static bool median_of(const Survey *survey, const uint32_t *visits, size_t count, VisitFigure figure, size_t least,
                      Ticks *median) {
    Ticks *values = xmalloc(count, sizeof *values);
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (figure != ZONE || survey->visits.at[visits[i]].span != NONE)
            values[known++] = survey->visits.at[visits[i]].figure[figure];
    if (known >= least) *median = upper_median(values, known);
    free(values);
    return known >= least;
}

static void find_stragglers(Survey *survey) {
    const DeviceLog *log = survey->query->run->detail;
    int64_t *launches = NULL;
    uint32_t *order = sorted_visits(survey, false, &launches);
    for (size_t from = 0, to = 0; from < survey->visits.count; from = to) {
        while (to < survey->visits.count && launches[to] == launches[from]) to++;
        Ticks median = 0;
        if (!median_of(survey, order + from, to - from, ZONE, ENOUGH_CORES, &median)) continue;
        double length = (double)launch_length(&log->launches.at[launches[from]]);
        double margin = survey->query->parameters.measure == MEASURE_TOTAL
                            ? MAX(BEHIND_LAUNCH * length, BEHIND_MEDIAN * (double)median)
                            : 2 * BEHIND_LAUNCH * length;
        for (size_t i = from; i < to; i++) {
            Visit *visit = &survey->visits.at[order[i]];
            visit->straggles = visit->span != NONE && (double)(visit->figure[ZONE] - median) > margin;
        }
    }
    free(launches);
    free(order);
}

static void add_core(const Survey *survey, const uint32_t *visits, size_t count, Table *table) {
    const Run *run = table->run;
    const Visit *shown = &survey->visits.at[visits[count - 1]];
    const StrId *slot = survey->cores.at[shown->core]->slot;
    Cell cells[3 + FIGURES + 3] = {text_cell(run_text(run, slot[SLOT_CHIP])), text_cell(run_text(run, slot[SLOT_X])),
                                   text_cell(run_text(run, slot[SLOT_Y]))};
    for (int figure = 0; figure < FIGURES; figure++) {
        Ticks median = 0;
        cells[3 + figure] =
            median_of(survey, visits, count, (VisitFigure)figure, 1, &median) ? duration_cell(run, median) : NULL_CELL;
    }
    size_t straggled = 0;
    for (size_t i = 0; i < count; i++) straggled += survey->visits.at[visits[i]].straggles;
    cells[3 + FIGURES] = number_cell(straggled * 2 > count);
    cells[4 + FIGURES] = number_cell((long double)straggled);
    cells[5 + FIGURES] = number_cell((long double)count);
    const Launch *launch = &((const DeviceLog *)run->detail)->launches.at[shown->launch];
    char *filter = xformat("chip=%s x=%s y=%s", cells[0].text, cells[1].text, cells[2].text);
    sheet_add_row(table, cells,
                  (Link){.pane = PANE_TIMELINE,
                         .filter = filter,
                         .label = label_format("core %s,%s", cells[1].text, cells[2].text).text,
                         .span = shown->span != NONE ? shown->span : shown->any_span,
                         .from = launch->first,
                         .to = launch->last});
    free(filter);
}

static void name_straggler(const Survey *survey, Table *table) {
    const TableColumn *value = table_column(table, "zone_ns"), *flag = table_column(table, "straggler");
    Ticks *sizes = xmalloc(table->item_count, sizeof *sizes);
    uint32_t worst = NONE, known = 0, stragglers = 0;
    for (uint32_t item = 0; item < table->item_count; item++) {
        Cell cell = table_cell(table, item, value);
        if (!isnan(cell_size(cell)))
            sizes[known++] =
                llroundl(isnan(cell.cycles) ? clock_ticks(table->run->clock, cell_time(cell)) : cell.cycles);
        if (table_cell(table, item, flag).number == 0) continue;
        stragglers++;
        if (worst == NONE || cell_size(cell) > cell_size(table_cell(table, worst, value))) worst = item;
    }
    Time median = known ? clock_time(table->run->clock, (long double)upper_median(sizes, known)) : UNKNOWN_TIME;
    free(sizes);
    table->look.map_focus = worst;
    if (worst == NONE) return;
    Link link = table_describe(table, worst).link;
    Time time = cell_time(table_cell(table, worst, value));
    const char *chip = table_cell(table, worst, table->columns.at).text;
    bool first_chip = !chip || same_text(chip, "0");
    Text note = {0};
    text_printf(&note, "Core %s%s%s straggles in %s: %s", link.label + strlen("core "), first_chip ? "" : " of chip ",
                first_chip ? "" : chip, zone_title(table, survey->zone), label_time(time).text);
    if (survey->query->parameters.measure == MEASURE_TOTAL && time_size(median) > 0)
        text_printf(&note, ", %.1Lfx the median", time_size(time) / time_size(median));
    else text_printf(&note, " against a median of %s", label_time(median).text);
    long double launches = table_cell(table, worst, table_column(table, "launches")).number;
    if (launches > 1)
        text_printf(&note, ", in %.0Lf of %.0Lf launches",
                    table_cell(table, worst, table_column(table, "straggled")).number, launches);
    if (stragglers > 1) text_printf(&note, " (and %u more)", stragglers - 1);
    text_char(&note, '.');
    vec_push(&table->notes, text_take(&note));
    table_add_total(table, "straggler", TYPE_TEXT, text_cell(link.label + strlen("core ")), false);
}

Table *cores_table(const Query *query, Error *error) {
    static const char *const measures[MEASURES] = {"total", "first start", "last end"};
    static const TableColumn columns[] = {
        {.id = "chip", .title = "Chip", .type = TYPE_NUMERAL},
        {.id = "x", .type = TYPE_NUMERAL},
        {.id = "y", .type = TYPE_NUMERAL},
        {.id = "start_ns", .title = "Start", .type = TYPE_TIME},
        {.id = "end_ns", .title = "End", .type = TYPE_TIME},
        {.id = "busy_ns", .title = "Busy", .type = TYPE_TIME},
        {.id = "zone_ns", .title = "Zone", .type = TYPE_TIME},
        {.id = "straggler", .title = "Straggler", .type = TYPE_FLAG},
        {.id = "straggled", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
        {.id = "launches", .type = TYPE_COUNT, .prominence = SHOW_ON_REQUEST},
    };
    Survey survey = {.query = query};
    if (!pool_spans(query, &survey.pool, error)) return NULL;
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    find_visits(&survey);
    survey.zone = choose_zone(&survey, table);
    measure_visits(&survey);
    find_stragglers(&survey);
    int64_t *cores = NULL;
    uint32_t *order = sorted_visits(&survey, true, &cores);
    for (size_t from = 0, to = 0; from < survey.visits.count; from = to) {
        while (to < survey.visits.count && cores[to] == cores[from]) to++;
        add_core(&survey, order + from, to - from, table);
    }
    pool_describe(&survey.pool, table);
    if (survey.zone != NONE) {
        table->look.map_subject = zone_title(table, survey.zone);
        table_add_total(table, "zone", TYPE_TEXT, text_cell(table->look.map_subject), false);
        table_note(table, "%s: %s per core%s", table->look.map_subject, measures[query->parameters.measure],
                   survey.visits.count > survey.cores.count ? ", median of the launches" : "");
    }
    name_straggler(&survey, table);
    table->look.map = (MapColumns){"x", "y", "chip", "zone_ns", "straggler"};
    table->look.bar = "zone_ns";
    free(cores);
    free(order);
    free(survey.visit_of);
    vec_free(&survey.visits);
    vec_free(&survey.cores);
    pool_free(&survey.pool);
    return table;
}
