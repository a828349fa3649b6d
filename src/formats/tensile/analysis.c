/* What is said of a timing log as a whole. */
#include "tensile.h"
#include "tracetop/query/details.h"
#include "tracetop/query/tree.h"

enum { SLOWEST_PROBLEMS_SHOWN = 10, NOTABLE_PERCENT = 10, NEARLY_ALL_PERCENT = 75 };

/* The known record that was written last, leaving aside the timer's own cost; NONE if there is none. */
static uint32_t last_record(const Run *run) {
    const Track *last_file = &run->tracks.at[run->tracks.count - LOG_TRACKS];
    const Track *phases = &last_file[LOG_TRACK_KNOWN];
    uint32_t last = NONE;

    for (uint32_t span = phases->first; span < phases->end; span++) {
        if (kind_plays(span_kind(run, span), PART_OVERHEAD)) continue;
        if (last == NONE || run->offset[span] > run->offset[last]) last = span;
    }
    return last;
}

static uint32_t depth_in_hierarchy(const Run *run, uint32_t span) {
    const Log *log = run->detail;
    return category_depth(&log->hierarchy, span_kind(run, span)->category);
}

static bool leaves_problem_open(const Run *run, uint32_t span) {
    const uint32_t *stretch = run_column_values(run, STRETCH_COLUMN);
    return stretch[span] != NONE && !kind_plays(span_kind(run, span), PART_LAST);
}

static const char *phase_of(const Run *run, uint32_t span) { return run_text(run, span_slot(run, span, SITE_NAME)); }

/* Whether `after` ends with a phase that `before` has too, and goes on from. */
static bool stops_sooner(const Run *before, uint32_t last_before, const Run *after, uint32_t last_after) {
    const char *ending = phase_of(after, last_after);
    if (after->span_count >= before->span_count) return false;

    return !same_text(ending, phase_of(before, last_before)) && strings_find(&before->strings, slice_of(ending));
}

/* A phase is written when it ends, so a whole log ends with its outermost one. */
static const char *loss(const Run *before, const Run *after) {
    static const char stops[] = "stops before its closing phases";
    uint32_t last_after = last_record(after);
    if (last_after == NONE) return NULL;
    if (!before) return leaves_problem_open(after, last_after) ? stops : NULL;

    uint32_t last_before = last_record(before);
    if (last_before == NONE) return NULL;

    bool stops_deeper = depth_in_hierarchy(after, last_after) > depth_in_hierarchy(before, last_before);
    bool stops_in_problem = leaves_problem_open(after, last_after) && !leaves_problem_open(before, last_before);
    if (stops_deeper || stops_in_problem || stops_sooner(before, last_before, after, last_after)) return stops;

    const Log *old_log = before->detail, *new_log = after->detail;
    return old_log->problems.count && !new_log->problems.count ? "ran no problem, though A did" : NULL;
}

static Wide insight_time(const Tallies *tallies, const Insight *insight) {
    Wide sum = 0;

    for (size_t i = 0; i < insight->categories.count; i++) sum += tallies->of_category[insight->categories.at[i]].raw;
    return sum;
}

static Wide part_time(const Run *run, const Tallies *tallies, Part part) {
    const Log *log = run->detail;
    Wide sum = 0;

    for (size_t site = 0; site < run->sites.count; site++)
        if (kind_plays(&log->kinds.at[site], part)) sum += tallies->of_site[site].raw;
    return sum;
}

/* CPU reference over GPU time; NaN unless both were logged. */
static double reference_ratio(const Run *run, const Tallies *tallies) {
    Wide reference = part_time(run, tallies, PART_REFERENCE);
    Wide gpu = part_time(run, tallies, PART_GPU);

    if (reference <= 0 || gpu <= 0) return NAN;
    return (double)reference / (double)gpu;
}

/* "CPU reference" gives "cpu_reference_ns". The caller frees it. */
static char *insight_id(const Insight *insight) {
    Text id = {0};

    for (const char *at = insight->name; *at; at++) {
        if (*at == ' ') text_char(&id, '_');
        else if (*at >= 'A' && *at <= 'Z') text_char(&id, (char)(*at - 'A' + 'a'));
        else if (is_letter(*at) || is_digit(*at)) text_char(&id, *at);
    }
    text_add(&id, "_ns");
    return text_take(&id);
}

static void totals(const Query *query, Table *summary) {
    const Run *run = query->run;
    const Log *log = run->detail;
    Tallies tallies = tally_records(query->selection);

    for (size_t i = 0; i < log->hierarchy.insights.count; i++) {
        const Insight *insight = &log->hierarchy.insights.at[i];
        char *id = insight_id(insight);

        table_add_total(summary, id, TYPE_TIME, duration_cell(run, insight_time(&tallies, insight)), true);
        free(id);
    }

    table_add_total(summary, "cpu_gpu_ratio", TYPE_RATIO, number_cell(reference_ratio(run, &tallies)), false);
    table_add_total(summary, "problems", TYPE_COUNT, number_cell((long double)log->problems.count), true);
    tallies_free(&tallies);
}

static Label seconds_label(long double ticks) { return label_format("%.2Lf s", ticks / TICKS_PER_MS / 1000); }

/* To the phase, at any depth in the insight, with the most time of its own. */
static Link link_to_insight(const Hierarchy *hierarchy, const Tallies *tallies, const Insight *insight) {
    Link link = link_to(PANE_TREE, NULL);
    Wide most = 0;

    for (size_t i = 0; i < insight->categories.count; i++) {
        uint32_t top = insight->categories.at[i];

        for (uint32_t category = top; category < category_end(hierarchy, top); category++) {
            const Tally *tally = &tallies->of_category[category];
            if (tally->self <= most) continue;

            most = tally->self;
            link.span = tally->slowest;
        }
    }
    return link;
}

static bool is_in_an_insight(const Hierarchy *hierarchy, uint32_t category) {
    for (size_t i = 0; i < hierarchy->insights.count; i++) {
        const IndexList *summands = &hierarchy->insights.at[i].categories;

        for (size_t k = 0; k < summands->count; k++)
            if (summands->at[k] == category) return true;
    }
    return false;
}

/* Insights may overlap, so this is not the wall less their sum. */
static Wide time_in_no_insight(const Run *run, const Tallies *tallies) {
    const Log *log = run->detail;
    Wide rest = run->wall;

    for (uint32_t category = 0; category < log->hierarchy.categories.count;) {
        Wide time = is_in_an_insight(&log->hierarchy, category) ? tallies->of_category[category].raw : 0;

        rest -= time;
        category = time ? category_end(&log->hierarchy, category) : category + 1;
    }
    return rest;
}

static void show_insights(const Run *run, const Tallies *tallies, Findings *findings) {
    const Log *log = run->detail;
    const Hierarchy *hierarchy = &log->hierarchy;
    if (!hierarchy->insights.count) return;

    findings_heading(findings, "Where the wall clock went");
    for (size_t i = 0; i < hierarchy->insights.count; i++) {
        const Insight *insight = &hierarchy->insights.at[i];
        long double ticks = (long double)insight_time(tallies, insight);
        Text label = {0};

        text_add(&label, insight->name);
        if (insight->note) text_printf(&label, " (%s)", insight->note);

        findings_bar(findings, text_str(&label), seconds_label(ticks), ticks, (long double)run->wall,
                     link_to_insight(hierarchy, tallies, insight));
        vec_free(&label);
    }

    long double rest = (long double)time_in_no_insight(run, tallies);
    if (rest > 0)
        findings_bar(findings, "Other", seconds_label(rest), rest, (long double)run->wall, link_to(PANE_TREE, NULL));
}

static void show_slowest_problems(const Query *query, Findings *findings) {
    Table *table = slowest_problems_table(query, NULL);
    const TableColumn *ranked = table_column(table, table->look.bar);
    const TableColumn *size = table_column(table, "size");
    const char *ranking = same_text(table->look.bar, "total_ns") ? "total time" : "CPU reference";

    long double all = 0;
    for (uint32_t item = 0; item < table->item_count; item++) all += table_cell(table, item, ranked).number;

    if (table->item_count) findings_say(findings, LINE_HEADING, NO_LINK, "Slowest problems, by %s", ranking);
    for (uint32_t row = 0; row < MIN(table->item_count, LONGEST_LIST); row++) {
        uint32_t item = table->rows.at[row];
        long double ns = table_cell(table, item, ranked).number;
        Label value = label_format("%.2Lf ms", ns / NS_PER_MS);
        Link link = table_describe(table, item).link;

        findings_bar(findings, table_cell(table, item, size).text, value, ns, all, link);
        findings_limit_text(findings, row, SLOWEST_PROBLEMS_SHOWN);
    }
    table_free(table);
}

/* "cpu_reference_gemm, 10.5 s" */
static void describe_part(const Run *run, const Tallies *tallies, Part part, Text *text) {
    const Log *log = run->detail;

    for (size_t site = 0; site < run->sites.count; site++)
        if (kind_plays(&log->kinds.at[site], part))
            text_printf(text, "%s, ", run_text(run, run->sites.at[site].slot[SITE_NAME]));
    text_add(text, run_label(run, part_time(run, tallies, part)).text);
}

static void say_reference_ratio(const Run *run, const Tallies *tallies, Findings *findings) {
    const Log *log = run->detail;
    double ratio = reference_ratio(run, tallies);
    double limit = log->hierarchy.warn_above;
    Link link = link_to(PANE_SLOWEST, NULL);
    if (isnan(ratio)) return;

    Text text = {0};
    text_printf(&text, "The CPU reference takes %.1fx the GPU's time", ratio);
    if (ratio > limit) text_printf(&text, ": more than %gx", limit);

    text_add(&text, ". That is ");
    describe_part(run, tallies, PART_REFERENCE, &text);
    text_add(&text, ", against ");
    describe_part(run, tallies, PART_GPU, &text);

    findings_say(findings, ratio > limit ? LINE_ALERT : LINE_FINDING, link, "%s.", text_str(&text));
    vec_free(&text);
}

/* The insights and the ratio go by the hierarchy's names, so they say nothing of what a newer phase does. */
static void say_heaviest_inferred(const Run *run, const Tallies *tallies, Findings *findings) {
    const Log *log = run->detail;
    const Hierarchy *hierarchy = &log->hierarchy;
    uint32_t heaviest = NONE;
    Wide most = 0;

    for (uint32_t category = 0; category < hierarchy->categories.count; category++) {
        if (!category_is_inferred(hierarchy, category) || tallies->of_category[category].self <= most) continue;

        heaviest = category;
        most = tallies->of_category[category].self;
    }
    if (heaviest == NONE || most * 100 < (Wide)run->wall * NOTABLE_PERCENT) return;

    uint32_t stated = heaviest;
    while (category_is_inferred(hierarchy, stated)) stated = hierarchy->categories.at[stated].parent;

    Link link = link_to(PANE_TREE, NULL);
    link.span = tallies->of_category[heaviest].slowest;
    findings_say(findings, LINE_FINDING, link, "%s takes %s of its own, inside %s; its place is inferred.",
                 category_name(hierarchy, heaviest), run_label(run, most).text, category_name(hierarchy, stated));
}

/* A phase that holds nearly all the run in its children says nothing, and is passed over. NONE if none has time. */
static uint32_t largest_phase(const Run *run, const Tallies *tallies) {
    const Log *log = run->detail;
    uint32_t largest = NONE;
    Wide most = 0;

    for (uint32_t category = 0; category < log->hierarchy.categories.count; category++) {
        const Tally *tally = &tallies->of_category[category];
        bool only_holds = tally->raw * 100 > (Wide)run->wall * NEARLY_ALL_PERCENT && tally->self * 2 < tally->raw;
        if (only_holds || tally->raw <= most) continue;

        largest = category;
        most = tally->raw;
    }
    return largest;
}

static void say_largest_phase(const Run *run, const Tallies *tallies, uint32_t phase, Findings *findings) {
    const Log *log = run->detail;
    const Hierarchy *hierarchy = &log->hierarchy;
    const Tally *of = tallies->of_category;
    uint32_t chief = phase;

    for (uint32_t below = phase + 1; below < category_end(hierarchy, phase); below++)
        if (of[below].self > of[chief].self) chief = below;

    Text text = {0};
    text_printf(&text, "%s takes %.0f%% of the wall clock: %s", category_name(hierarchy, phase),
                percent_of((long double)of[phase].raw, (long double)run->wall), run_label(run, of[phase].raw).text);
    if (chief != phase)
        text_printf(&text, ", of which %s is %s", run_label(run, of[chief].raw).text, category_name(hierarchy, chief));

    findings_say(findings, LINE_FINDING, (Link){.pane = PANE_TREE, .span = of[phase].slowest}, "%s.", text_str(&text));
    vec_free(&text);
}

static void say_verdict(const Query *query, Findings *findings) {
    Tallies tallies = tally_records(query->selection);
    uint32_t phase = largest_phase(query->run, &tallies);

    if (phase != NONE) say_largest_phase(query->run, &tallies, phase, findings);
    tallies_free(&tallies);
}

static void say_findings(const Query *query, Findings *findings) {
    const Run *run = query->run;
    const Log *log = run->detail;
    Tallies tallies = tally_records(query->selection);

    findings_say(findings, LINE_FINDING, link_to(PANE_TREE, NULL), "The estimated wall clock is %s, over %s problem%s.",
                 seconds_label((long double)run->wall).text, label_count(log->problems.count).text,
                 plural(log->problems.count));
    say_reference_ratio(run, &tallies, findings);
    say_heaviest_inferred(run, &tallies, findings);
    for (size_t i = 0; i < log->violations.count; i++)
        findings_say(findings, LINE_ALERT, link_to(PANE_TREE, NULL), "%s.", log->violations.at[i]);

    show_insights(run, &tallies, findings);
    show_slowest_problems(query, findings);
    tallies_free(&tallies);
}

static void add_details(Run *run, uint32_t span, Details *details) {
    const Log *log = run->detail;
    uint32_t category = span_kind(run, span)->category;
    if (category == NONE || !category_is_inferred(&log->hierarchy, category)) return;

    bool by_name = log->hierarchy.categories.at[category].placement == PLACED_BY_NAME;
    details_field(details, "place", "inferred from %s", by_name ? "its name" : "the order of the records");
}

static bool has_inferred_places(const Run *run) {
    const Log *log = run->detail;

    for (uint32_t category = 0; category < log->hierarchy.categories.count; category++)
        if (category_is_inferred(&log->hierarchy, category)) return true;
    return false;
}

static const View VIEWS[] = {
    {.id = "tree",
     .title = "Phases",
     .pane = PANE_TREE,
     .form = FORM_TREE,
     .takes = TAKES_GROUP,
     .is_report = true,
     .lands_on_leaf = true,
     .build = phase_table},
    {.id = "by solution",
     .title = "By solution",
     .pane = PANE_TREE,
     .form = FORM_TREE,
     .takes = TAKES_GROUP,
     .variant_of = "tree",
     .group = "solution",
     .build = solutions_table},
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
    .compare_view = &(const CompareView){.title = "Problems", .group = "=size", .opens_trees = true},
    .tree = phase_tree,
    .tree_is_inferred = has_inferred_places,
    .verdict = say_verdict,
    .findings = say_findings,
    .totals = totals,
    .details = add_details,
    .rescale = rescale_log,
    .loss = loss,
};
