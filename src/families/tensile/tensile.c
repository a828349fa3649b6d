#include "tensile.h"
#include "tracetop/families/families.h"
#include "tracetop/query/tree.h"
#include "tracetop/store/index.h"

static void free_log(void *detail) {
    Log *log = detail;
    hierarchy_free(&log->hierarchy);
    strings_free(&log->context_keys);

    vec_free(&log->kinds);
    vec_free(&log->problems);
    vec_free(&log->stretches);
    free(log);
}

enum { KEY_PROBLEM = CONTEXT_KEYS, KEY_SOLUTION, KEY_SIZE };

static StrId stretch_value(Run *run, Stretch stretch, int slot) {
    const Problem *problem = &((const Log *)run->detail)->problems.at[stretch.problem];
    if (slot == KEY_PROBLEM) return run_intern(run, label_format("%u", stretch.problem + 1).text);
    if (slot == KEY_SOLUTION)
        return stretch.solution ? run_intern(run, label_format("%u", stretch.solution).text) : NO_STR;
    return slot == KEY_SIZE ? problem->size : problem->values[slot];
}

static bool prepare_key(Run *run, Key *key, Progress *progress, Error *error) {
    Log *log = run->detail;
    (void)progress, (void)error;
    key->values = key->owned = xmalloc(log->stretches.count, sizeof *key->owned);
    for (size_t i = 0; i < log->stretches.count; i++)
        key->owned[i] = stretch_value(run, log->stretches.at[i], key->slot);
    return true;
}

static void add_keys(Run *run) {
    const Log *log = run->detail;
    Key key = {.kind = KEY_COLUMN,
               .element = run_column_values(run, STRETCH_COLUMN),
               .prepare = prepare_key,
               .hint = "The log has no TIMING_CONTEXT line with this key."};
    for (int i = 0; i <= KEY_SIZE; i++) { /* its own keys first, so that a context cannot take their names */
        static const char *const own[] = {"problem", "solution", "size"};
        key.slot = (i + KEY_PROBLEM) % (KEY_SIZE + 1);
        if (key.slot < KEY_PROBLEM && (size_t)key.slot >= log->context_keys.texts.count) continue;
        key.name = key.slot >= KEY_PROBLEM ? own[key.slot - KEY_PROBLEM]
                                           : strings_text(&log->context_keys, (StrId)key.slot + 1);
        key.is_numeric = key.slot != KEY_SIZE && !starts_with(key.name, "type");
        key.stable = key.slot == KEY_PROBLEM ? "size" : NULL;
        if (!run_find_key(run, key.name)) run_add_key(run, &key);
    }
}

static void check_hierarchy(Run *run, const Tallies *tallies) {
    const Hierarchy *hierarchy = &((const Log *)run->detail)->hierarchy;
    for (uint32_t category = 0; category < hierarchy->categories.count; category++) {
        const Tally *parent = &tallies->of_category[category];
        Wide children = 0;
        uint64_t records = parent->count;
        for (uint32_t child = category + 1; child < hierarchy->categories.at[category].end;
             child = hierarchy->categories.at[child].end) {
            children += tallies->of_category[child].raw;
            records += tallies->of_category[child].count;
        }
        /* Python prints three decimals, and rounding alone is no violation. */
        const char *name = category_name(hierarchy, category);
        double excess = (double)(children - parent->raw) / TICKS_PER_MS, own = (double)parent->raw / TICKS_PER_MS;
        if (parent->raw > 0 && excess > (double)records * (starts_with(name, "python_") ? 0.0005 : 1e-9))
            warn(&run->warnings, WARN_HIERARCHY, ((Location){.file = run->name, .path = name}),
                 "its child phases (%.2f ms) exceed it (%.2f ms) by %.2f ms (%.1f%%)", own + excess, own, excess,
                 percent_of(excess, own));
    }
}

static bool has_root(const Log *log, const Tallies *tallies) {
    for (size_t category = 0; category < log->hierarchy.categories.count; category++)
        if (log->hierarchy.categories.at[category].parent == NONE && tallies->of_category[category].raw > 0)
            return true;
    return false;
}

/* Under a logged root, a category outside the hierarchy lies inside some other, and may hold others itself. */
static void mark_unplaced(Run *run, const Tallies *tallies) {
    const Log *log = run->detail;
    bool rooted = has_root(log, tallies);
    Wide unplaced = 0;

    for (uint32_t span = 0; span < run->span_count; span++) {
        const Kind *kind = &log->kinds.at[run->site[span]];
        if (kind->category != NONE || !(rooted || kind->is_wrapper)) continue;

        run->flags[span] |= SPAN_UNPLACED;
        run->self[span] = 0;
        if (!kind->is_wrapper) unplaced += run->duration[span];
    }

    if (unplaced > run->wall)
        warn(&run->warnings, WARN_HIERARCHY, run_whole(run),
             "categories outside the hierarchy add up to %s, more than the run's %s, so some lie inside others; give "
             "their places with --hierarchy",
             label_ticks(run->clock, (long double)unplaced).text, label_ticks(run->clock, (long double)run->wall).text);
}

/* The known record that was written last, leaving aside the timer's own cost; NONE if there is none. */
static uint32_t last_record(const Run *run) {
    const Log *log = run->detail;
    const Track *phases = &run->tracks.at[run->tracks.count - 2];
    uint32_t last = NONE;

    for (uint32_t span = phases->first; span < phases->end; span++) {
        bool is_overhead = log->kinds.at[run->site[span]].parts >> PART_OVERHEAD & 1;
        if (!is_overhead && (last == NONE || run->offset[span] > run->offset[last])) last = span;
    }
    return last;
}

static uint32_t depth_in_hierarchy(const Run *run, uint32_t span) {
    const Log *log = run->detail;
    uint32_t depth = 0;

    for (uint32_t category = log->kinds.at[run->site[span]].category; category != NONE;
         category = log->hierarchy.categories.at[category].parent)
        depth++;
    return depth;
}

static bool leaves_problem_open(const Run *run, uint32_t span) {
    const Log *log = run->detail;
    const uint32_t *stretch = run_column_values(run, STRETCH_COLUMN);
    return stretch[span] != NONE && !(log->kinds.at[run->site[span]].parts >> PART_LAST & 1);
}

/* A phase is written when it ends, so a whole log ends with its outermost one. */
static const char *loss(const Run *before, const Run *after) {
    uint32_t a = last_record(before), b = last_record(after);
    if (a == NONE || b == NONE) return NULL;

    bool stops_early = depth_in_hierarchy(after, b) > depth_in_hierarchy(before, a) ||
                       (leaves_problem_open(after, b) && !leaves_problem_open(before, a));
    return stops_early ? "stops before its closing phases" : NULL;
}

static bool finish(Run *run, const LoadOptions *options, Error *error) {
    Log *log = run->detail;
    (void)options, (void)error;
    run->states_nesting = true;
    run_sort(run);
    restore_layout(run);
    run_measure(run);
    add_keys(run);
    Selection whole;
    query_whole(&(Query){.run = run}, &whole);
    Tallies tallies = tally_records(&whole);
    run->wall = (Ticks)MIN(estimated_wall(run, &tallies), TICK_LIMIT);
    for (size_t site = 0; site < run->sites.count; site++) {
        const Tally *tally = &tallies.of_site[site];
        if (log->kinds.at[site].parts >> PART_OVERHEAD & 1 && tally->count < run->span_count)
            log->timer_overhead = (long double)tally->raw / (long double)(run->span_count - tally->count);
    }
    run->warnings.fault_kinds |= KIND_BIT(WARN_HIERARCHY); /* Overview lists them all */
    check_hierarchy(run, &tallies);
    mark_unplaced(run, &tallies);
    tallies_free(&tallies);
    selection_free(&whole);
    run->timeline_note = "Rebuilt from the order of the records: lengths are real, starts are not.";
    return true;
}

static long double raw_sum(const Tallies *tallies, const Insight *insight) {
    Wide sum = 0;
    for (size_t i = 0; i < insight->categories.count; i++) sum += tallies->of_category[insight->categories.at[i]].raw;
    return (long double)sum;
}

/* CPU reference over GPU time; NaN unless both were logged. */
static double reference_ratio(const Run *run, const Tallies *tallies) {
    const Log *log = run->detail;
    Wide sums[TIMED_PARTS] = {0};
    for (size_t site = 0; site < run->sites.count; site++)
        for (int part = 0; part < TIMED_PARTS; part++)
            sums[part] += log->kinds.at[site].parts >> part & 1 ? tallies->of_site[site].raw : 0;
    return sums[PART_REFERENCE] > 0 && sums[PART_GPU] > 0 ? (double)sums[PART_REFERENCE] / (double)sums[PART_GPU] : NAN;
}

static void totals(const Query *query, Table *summary) {
    const Log *log = query->run->detail;
    Tallies tallies = tally_records(query->selection);
    for (size_t i = 0; i < log->hierarchy.insights.count; i++) {
        const Insight *insight = &log->hierarchy.insights.at[i];
        Text id = {0};
        for (const char *at = insight->name; *at; at++)
            if (is_letter(*at) || is_digit(*at) || *at == ' ') text_char(&id, (char)(*at == ' ' ? '_' : *at | 0x20));
        text_add(&id, "_ns");
        table_add_total(summary, text_str(&id), TYPE_TIME, ticks_cell(query->run, raw_sum(&tallies, insight)), true);
        vec_free(&id);
    }
    table_add_total(summary, "cpu_gpu_ratio", TYPE_RATIO, number_cell(reference_ratio(query->run, &tallies)), false);
    table_add_total(summary, "problems", TYPE_COUNT, number_cell((long double)log->problems.count), true);
    tallies_free(&tallies);
}

static Label seconds_label(long double ticks) { return label_format("%.2Lf s", ticks / TICKS_PER_MS / 1000); }

static void show_insights(const Query *query, const Tallies *tallies, Findings *findings) {
    const Hierarchy *hierarchy = &((const Log *)query->run->detail)->hierarchy;
    if (hierarchy->insights.count) findings_heading(findings, "Where the wall clock went");
    for (size_t i = 0; i < hierarchy->insights.count; i++) {
        const Insight *insight = &hierarchy->insights.at[i];
        char *label = insight->note ? xformat("%s (%s)", insight->name, insight->note) : xstrdup(insight->name);
        Link link = link_to(PANE_TREE, NULL);
        Wide most = 0;
        for (size_t c = 0; c < insight->categories.count; c++) {
            const Tally *tally = &tallies->of_category[insight->categories.at[c]];
            if (tally->raw > most) link.span = tally->slowest;
            most = MAX(most, tally->raw);
        }
        findings_bar(findings, label, seconds_label(raw_sum(tallies, insight)), raw_sum(tallies, insight),
                     (long double)query->run->wall, link);
        free(label);
    }
}

static void show_slowest_problems(const Query *query, Findings *findings) {
    enum { SHOWN = 10 };
    Table *table = slowest_problems_table(query, NULL);
    const TableColumn *ranked = table_column(table, table->bar);
    long double all = 0;
    for (uint32_t item = 0; item < table->item_count; item++) all += table_cell(table, item, ranked).number;
    if (table->item_count)
        findings_say(findings, LINE_HEADING, NO_LINK, "Slowest problems, by %s",
                     same_text(table->bar, "total_ns") ? "total time" : "CPU reference");
    for (uint32_t row = 0; row < MIN(table->item_count, SHOWN); row++) {
        uint32_t item = table->rows.at[row];
        long double ns = table_cell(table, item, ranked).number;
        findings_bar(findings, table_cell(table, item, table_column(table, "size")).text,
                     label_format("%.2Lf ms", ns / 1e6L), ns, all, table_describe(table, item).link);
    }
    table_free(table);
}

void tensile_findings(const Query *query, Findings *findings) {
    const Run *run = query->run;
    const Log *log = run->detail;
    Tallies tallies = tally_records(query->selection);
    findings_say(findings, LINE_FINDING, link_to(PANE_TREE, NULL), "The estimated wall clock is %s, over %s problem%s.",
                 seconds_label((long double)run->wall).text, label_count(log->problems.count).text,
                 plural(log->problems.count));
    double ratio = reference_ratio(run, &tallies);
    if (ratio > log->hierarchy.warn_above)
        findings_say(findings, LINE_ALERT, link_to(PANE_SLOWEST, NULL),
                     "The CPU reference takes %.1fx the GPU's time: more than %gx.", ratio, log->hierarchy.warn_above);
    else if (!isnan(ratio))
        findings_say(findings, LINE_FINDING, link_to(PANE_SLOWEST, NULL),
                     "The CPU reference takes %.1fx the GPU's time.", ratio);
    for (size_t i = 0; i < run->warnings.faults.count; i++)
        if (strstr(run->warnings.faults.at[i], "its child phases"))
            findings_say(findings, LINE_ALERT, link_to(PANE_TREE, NULL), "%s.",
                         run->warnings.faults.at[i] + strlen(run->name) + 2);
    show_insights(query, &tallies, findings);
    show_slowest_problems(query, findings);
    tallies_free(&tallies);
}

static const View VIEWS[] = {
    {.report = "tree", .title = "Phases", .pane = PANE_TREE, .build = tree_table},
    {.title = "By solution", .pane = PANE_TREE, .build = tree_table, .group = "solution"},
    {.title = "Problems", .pane = PANE_SLOWEST, .build = slowest_problems_table},
    {.report = "problems", .title = "Problems", .pane = PANE_NONE, .build = problems_table},
    {0},
};

const Family TENSILE_FAMILY = {
    .name = "tensile",
    .title = "TensileLite",
    .fault_kinds =
        KIND_BIT(WARN_HIERARCHY) | KIND_BIT(WARN_TRUNCATED) | KIND_BIT(WARN_CHECKSUM) | KIND_BIT(WARN_CORRUPT),
    .read = read_log,
    .finish = finish,
    .free_detail = free_log,
    .span_keys = "problem,size,solution,M,N,K,batch,typeA,typeD",
    .pickers = {"typeA", "size", "problem"},
    .sequence_key = "problem",
    .sequence_noun = "problems",
    .colour_key = "solution",
    .tree = phase_tree,
    .views = VIEWS,
    .compare_view = &(const CompareView){.title = "Problems", .group = "=size"},
    .findings = tensile_findings,
    .totals = totals,
    .loss = loss,
};
