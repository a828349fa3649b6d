/* What is said of a timing log as a whole. */
#include "tensile.h"
#include "tracetop/query/tree.h"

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
    const TableColumn *ranked = table_column(table, table->look.bar);
    long double all = 0;
    for (uint32_t item = 0; item < table->item_count; item++) all += table_cell(table, item, ranked).number;
    if (table->item_count)
        findings_say(findings, LINE_HEADING, NO_LINK, "Slowest problems, by %s",
                     same_text(table->look.bar, "total_ns") ? "total time" : "CPU reference");
    for (uint32_t row = 0; row < MIN(table->item_count, SHOWN); row++) {
        uint32_t item = table->rows.at[row];
        long double ns = table_cell(table, item, ranked).number;
        findings_bar(findings, table_cell(table, item, table_column(table, "size")).text,
                     label_format("%.2Lf ms", ns / 1e6L), ns, all, table_describe(table, item).link);
    }
    table_free(table);
}

static void say_findings(const Query *query, Findings *findings) {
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
    for (size_t i = 0; i < log->violations.count; i++)
        findings_say(findings, LINE_ALERT, link_to(PANE_TREE, NULL), "%s.", log->violations.at[i]);
    show_insights(query, &tallies, findings);
    show_slowest_problems(query, findings);
    tallies_free(&tallies);
}

static const View VIEWS[] = {
    {.id = "tree",
     .title = "Phases",
     .pane = PANE_TREE,
     .form = FORM_TREE,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = tree_table},
    {.id = "by solution",
     .title = "By solution",
     .pane = PANE_TREE,
     .form = FORM_TREE,
     .takes = TAKES_GROUP,
     .variant_of = "tree",
     .group = "solution",
     .build = tree_table},
    {.id = "slowest problems",
     .title = "Problems",
     .pane = PANE_SLOWEST,
     .takes = TAKES_GROUP,
     .variant_of = "problems",
     .build = slowest_problems_table},
    {.id = "problems", .title = "Problems", .pane = PANE_NONE, .is_report = true, .build = problems_table},
    {0},
};

const Analysis TENSILE_ANALYSIS = {
    .title = "TensileLite",
    .views = VIEWS,
    .compare_view = &(const CompareView){.title = "Problems", .group = "=size"},
    .tree = phase_tree,
    .findings = say_findings,
    .totals = totals,
    .loss = loss,
};
