/* What bounds each model, and where the models disagree. */
#include "tensorcast.h"

enum { WORTH_SAYING_PERCENT = 10, DISAGREEMENTS_NAMED = 3 };

static const char *const BOUND_WORDS[PARTS] = {
    [PART_MEMORY] = "memory",
    [PART_COMM] = "communication",
    [PART_MMA] = "matrix compute (mma)",
    [PART_GP] = "general compute (gp)",
};

/* How far a rival's time for a row is from the first model's. */
typedef struct {
    size_t row, rival;
    double seconds;
} Disagreement;

static Part chief_bound(const BoundSums *sum) {
    Part chief = PART_MEMORY;

    for (int part = 0; part < PARTS; part++)
        if (sum->of_ops[part] > sum->of_ops[chief]) chief = (Part)part;
    return chief;
}

/* An op's time is that of its bound plus a fixed cost, so the ops of a bound take longer than the bound itself. */
static void describe_bound(const BoundSums *sum, Part chief, Text *text) {
    double bounded = round(percent_of(sum->of_ops[chief], sum->seconds));
    text_printf(text, "; ops bound by %s take %.0f%% of the ops' time", BOUND_WORDS[chief], bounded);

    /* Rounded first, so that the two parts add up as they are written. */
    double at_bound = round(percent_of(sum->at_bound[chief], sum->seconds));
    double beyond = bounded - at_bound;
    if (beyond >= WORTH_SAYING_PERCENT)
        text_printf(text, ": %.0f%% at the bound, and %.0f%% in launch and other costs", at_bound, beyond);

    double unbounded = 100;
    for (int part = 0; part < PARTS; part++) unbounded -= percent_of(sum->of_ops[part], sum->seconds);
    if (unbounded >= WORTH_SAYING_PERCENT) text_printf(text, ". Ops with no recorded bound take %.0f%%", unbounded);
}

static void say_bound_of_model(const Query *query, uint32_t model, const BoundSums *sum, Findings *findings) {
    const Run *run = query->run;
    const char *name = findings_name(findings, run_text(run, run->ledgers.at[model]));
    Label wall = query_duration(query, run->ledger_walls.at[model]);
    Part chief = chief_bound(sum);

    Text text = {0};
    text_printf(&text, "%s: %s%s", name, sum->approximate ? "about " : "", wall.text);

    if (sum->parts[chief] > 0) {
        Label filter = label_format("bound=%s", BOUND_NAMES[chief]);
        Link link = {.pane = PANE_OPS, .view = "by shapes", .filter = filter.text, .span = NONE};

        describe_bound(sum, chief, &text);
        findings_say(findings, LINE_FINDING, link, "%s.", text_str(&text));
    } else {
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, NULL), "%s, with no bound recorded.",
                     text_str(&text));
    }
    vec_free(&text);
}

static void say_bounds(const Query *query, Findings *findings) {
    BoundSums *sums = sum_bounds(query->selection);

    for (uint32_t model = 0; model < query->run->ledgers.count; model++)
        say_bound_of_model(query, model, &sums[model], findings);
    free(sums);
}

static Disagreement disagreement_in_row(const Averages *averages, size_t row) {
    Disagreement widest = {.row = row};

    for (size_t rival = 1; rival < averages->models.count; rival++) {
        double apart = fabs(estimate_of(averages, row, rival)->seconds - estimate_of(averages, row, 0)->seconds);
        if (apart > widest.seconds) widest = (Disagreement){.row = row, .rival = rival, .seconds = apart};
    }
    return widest;
}

/* Of 0 seconds if there is none. */
static Disagreement widest_disagreement_below(const Averages *averages, double ceiling) {
    Disagreement widest = {0};

    for (size_t row = 0; row < averages->rows.count; row++) {
        Disagreement found = disagreement_in_row(averages, row);
        if (found.seconds > widest.seconds && found.seconds < ceiling) widest = found;
    }
    return widest;
}

static void say_disagreement(const Run *run, const Averages *averages, Disagreement found, Findings *findings) {
    uint32_t span = averages->rows.at[found.row].span;
    const char *op = findings_name(findings, run_text(run, span_slot(run, span, SITE_NAME)));
    const char *first = averages_model_name(run, averages, 0);
    const char *rival = averages_model_name(run, averages, found.rival);
    Label first_time = label_seconds(estimate_of(averages, found.row, 0)->seconds);
    Label rival_time = label_seconds(estimate_of(averages, found.row, found.rival)->seconds);

    findings_say(findings, LINE_FINDING, (Link){.pane = PANE_OPS, .span = span}, "%s: %s %s, %s %s", op, first,
                 first_time.text, rival, rival_time.text);
}

static void say_disagreements(const Query *query, Findings *findings) {
    Averages averages;
    Error ignored;
    if (!averages_compute(query, NO_STR, &averages, &ignored)) return;

    double ceiling = INFINITY;
    for (int named = 0; named < DISAGREEMENTS_NAMED; named++) {
        Disagreement widest = widest_disagreement_below(&averages, ceiling);
        if (widest.seconds == 0) break;

        if (named == 0) findings_heading(findings, "Where the models disagree most");
        say_disagreement(query->run, &averages, widest, findings);
        ceiling = widest.seconds;
    }
    averages_free(&averages);
}

void tensorcast_findings(const Query *query, Findings *findings) {
    say_bounds(query, findings);
    say_disagreements(query, findings);
}
