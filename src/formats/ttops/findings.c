/* The Overview of an ops report: where the time goes, what the gaps cost, and which ops to fix. */
#include "report.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/filter.h"
#include "ttops.h"

enum { MOST_FIXES = 3, FEW_CORES = 10, WORTH_SAYING_PERCENT = 2, COSTLY_GAPS_PERCENT = 10 };

/* Dispatch takes microseconds, so a longer gap is something else. */
#define LONG_GAP_NS 1e7

typedef struct {
    Run *run;
    const OpsReport *report;
    Findings *findings;
    OpSums all;
    VEC(Op) ops; /* on the device */
} Survey;

static const char *name_of(const Survey *survey, const Row *row) {
    return findings_name(survey->findings, row_text(survey->run, row, FIELD_CODE));
}

static Link link_to_op(const Op *op) { return (Link){.pane = PANE_DEVICE, .view = "perf", .span = op->row->span}; }

static void say_totals(const Survey *survey) {
    const OpSums *all = &survey->all;
    Text text = {0};

    text_printf(&text, "%s of kernel time in %s op%s", label_ns(all->kernel).text, label_count(all->device_ops).text,
                plural(all->device_ops));
    if (survey->report->chips > 1)
        text_printf(&text, ", with %u chips merged. The Ops pane and the bars below add the chips up",
                    survey->report->chips);

    findings_say(survey->findings, LINE_FINDING, link_to(PANE_DEVICE, "perf by op"), "%s.", text_str(&text));
    vec_free(&text);
}

static void say_long_gaps(const Survey *survey) {
    const Op *longest = NULL;
    uint32_t count = 0;
    double time = 0;

    for (size_t i = 0; i < survey->ops.count; i++) {
        const Op *op = &survey->ops.at[i];
        if (!(op->selected_gap > LONG_GAP_NS)) continue;

        count++;
        time += op->selected_gap;
        if (!longest || op->selected_gap > longest->selected_gap) longest = op;
    }
    if (!longest) return;

    findings_say(
        survey->findings, LINE_FINDING, link_to_op(longest),
        "Gaps over 10 ms take %s (%s of them), likely compilation or other host work; the longest is %s, before "
        "op %u (%s).",
        label_ns(time).text, label_count(count).text, label_ns(longest->selected_gap).text, longest->row->id,
        name_of(survey, longest->row));
}

/* Tracing can do nothing for an op that is replayed already, nor for compilation. */
static void describe_tracing(const Survey *survey, Text *text) {
    OpSums untraced = {0};
    bool has_long_gaps = false;

    for (size_t i = 0; i < survey->ops.count; i++) {
        const Op *op = &survey->ops.at[i];
        if (op->selected_gap > LONG_GAP_NS) has_long_gaps = true;
        else if (!op->row->cell[FIELD_REPLAY]) op_sums_add(&untraced, op);
    }
    if (!untraced.high_gaps) return;

    text_printf(text, " Tracing could save up to %s in %s untraced gap%s %s.", label_ns(untraced.gap_excess).text,
                label_count(untraced.high_gaps).text, plural(untraced.high_gaps),
                has_long_gaps ? "of 6.5 us to 10 ms" : "over 6.5 us");
}

static void say_gaps(const Survey *survey) {
    const OpSums *all = &survey->all;
    if (!(all->gap > 0)) return;

    double percent = percent_of(all->gap, all->gap + all->kernel);
    Text text = {0};
    text_printf(&text, "Gaps between ops cost %s, %s of kernels and gaps together.", label_ns(all->gap).text,
                percent > 99.9 ? "over 99.9%" : label_percent(percent).text);
    describe_tracing(survey, &text);

    LineKind kind = percent >= COSTLY_GAPS_PERCENT ? LINE_ALERT : LINE_FINDING;
    findings_say(survey->findings, kind, link_to(PANE_DEVICE, "perf gaps"), "%s", text_str(&text));
    vec_free(&text);
    say_long_gaps(survey);
}

static void say_host_ops(const Survey *survey) {
    const OpSums *all = &survey->all;
    if (!all->host_ops) return;

    Link link = {.pane = PANE_OPS, .filter = "target=host", .span = NONE};
    findings_say(survey->findings, LINE_FINDING, link, "%s op%s ran on the host, for %s.",
                 label_count(all->host_ops).text, plural(all->host_ops), label_ns(all->host).text);
}

/* Ops of one code and shape that fall short in the same way. */
typedef struct {
    const Op *slowest;
    const char *advice;
    uint32_t calls;
    double time;
    double flop_time, dram_time; /* what they would take at each peak */
} Fix;

typedef VEC(Fix) Fixes;

/* NULL if there is nothing to say. */
static const char *advice_for(const Survey *survey, const Op *op, Rating rating) {
    Text advice = {0};

    ttops_advise(survey->run, op->row, rating, &advice);
    if (op->row->cores < FEW_CORES)
        text_join(&advice, "; ",
                  label_format("runs on only %.0f core%s", op->row->cores, op->row->cores == 1 ? "" : "s").text);
    if (!advice.count && !op->row->work.is_matmul && rating.pct_flop < BOUND_PERCENT)
        text_add(&advice, "well below the chip's peak");

    const char *kept = advice.count ? strings_keep(&survey->findings->strings, text_str(&advice)) : NULL;
    vec_free(&advice);
    return kept;
}

static Fixes gather_fixes(const Survey *survey) {
    Fixes fixes = {0};
    Strings kinds = {0};

    for (size_t i = 0; i < survey->ops.count; i++) {
        const Op *op = &survey->ops.at[i];
        Rating rating = rate_op(survey->run, op);
        const char *advice = advice_for(survey, op, rating);
        if (!advice || !(op->time > 0)) continue;

        StrId kind = intern_format(&kinds, "%u %u %d %s", op->row->cell[FIELD_CODE], op->row->work.shape,
                                   (int)rating.bound, advice);
        if (kind > fixes.count) vec_push(&fixes, (Fix){.slowest = op, .advice = advice});

        assert(kind > 0 && kind <= fixes.count);
        Fix *fix = &fixes.at[kind - 1];
        if (op->time > fix->slowest->time) fix->slowest = op;
        fix->calls++;
        fix->time += op->time;
        fix->flop_time += op->time * rating.pct_flop / 100;
        fix->dram_time += op->time * rating.pct_dram / 100;
    }
    strings_free(&kinds);
    return fixes;
}

static int longer_first(const void *left, const void *right) {
    const Fix *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->slowest, b->slowest);
}

static uint32_t count_ops_like(const Survey *survey, const Row *row) {
    uint32_t count = 0;

    for (size_t i = 0; i < survey->ops.count; i++) {
        const Row *other = survey->ops.at[i].row;
        if (other->cell[FIELD_CODE] == row->cell[FIELD_CODE] && other->work.shape == row->work.shape) count++;
    }
    return count;
}

static void say_fix(const Survey *survey, const Fix *fix) {
    const Row *row = fix->slowest->row;
    Text text = {0};

    text_add(&text, name_of(survey, row));
    if (row->work.shape) text_printf(&text, " %s", run_text(survey->run, row->work.shape));
    text_printf(&text, ": %s (%s) in %s", label_ns(fix->time).text,
                label_percent(percent_of(fix->time, survey->all.kernel)).text, label_count(fix->calls).text);

    uint32_t alike = count_ops_like(survey, row);
    if (alike > fix->calls) text_printf(&text, " of its %s", label_count(alike).text);
    text_printf(&text, " call%s", plural(alike));

    if (!isnan(fix->flop_time)) text_printf(&text, ", at %.0f%% of peak FLOP/s", 100 * fix->flop_time / fix->time);
    if (fix->dram_time > 0) text_printf(&text, " and %.0f%% of DRAM", 100 * fix->dram_time / fix->time);

    findings_say(survey->findings, LINE_FINDING, link_to_op(fix->slowest), "%s: %s.", text_str(&text), fix->advice);
    vec_free(&text);
}

/* An op of the code with the most kernel time, which goes in `time`. The survey must have ops. */
static const Op *heaviest_op(const Survey *survey, double *time) {
    double *times = xcalloc(strings_limit(&survey->run->strings), sizeof *times);
    const Op *heaviest = &survey->ops.at[0];

    for (size_t i = 0; i < survey->ops.count; i++) {
        const Op *op = &survey->ops.at[i];
        StrId code = op->row->cell[FIELD_CODE];

        times[code] += or_zero(op->time);
        if (times[code] > times[heaviest->row->cell[FIELD_CODE]]) heaviest = op;
    }

    *time = times[heaviest->row->cell[FIELD_CODE]];
    free(times);
    return heaviest;
}

/* Advice is for few kinds of op, and must not hide that the time lies in another. */
static void say_heaviest(const Survey *survey) {
    double time = 0;
    const Op *heaviest = heaviest_op(survey, &time);

    findings_say(survey->findings, LINE_FINDING, link_to(PANE_DEVICE, "perf by op"),
                 "%s takes the most kernel time: %s (%s).", name_of(survey, heaviest->row), label_ns(time).text,
                 label_percent(percent_of(time, survey->all.kernel)).text);
}

static void say_fixes(const Survey *survey) {
    Fixes fixes = gather_fixes(survey);
    if (fixes.count) qsort(fixes.at, fixes.count, sizeof *fixes.at, longer_first);

    findings_heading(survey->findings, "Ops to fix");
    say_heaviest(survey);
    for (size_t i = 0; i < MIN(fixes.count, MOST_FIXES); i++)
        if (percent_of(fixes.at[i].time, survey->all.kernel) >= WORTH_SAYING_PERCENT) say_fix(survey, &fixes.at[i]);
    vec_free(&fixes);
}

static void say_peaks(const Survey *survey) {
    Text text = {0};

    describe_peaks(survey->run, &text);
    if (text.count) findings_say(survey->findings, LINE_FINDING, link_to(PANE_DEVICE, "perf"), "%s", text_str(&text));
    vec_free(&text);
}

/* The caller frees its ops. */
static Survey survey_ops(const Query *query, Findings *findings) {
    const OpsReport *report = query->run->detail;
    Survey survey = {.run = query->run, .report = report, .findings = findings, .all = sum_ops(query->selection)};

    for (size_t i = 0; i < report->ops.count; i++) {
        Op op = merged_op(query->run, query->selection, report->ops.at[i]);
        if (op.row && op.row->kind == ROW_DEVICE) vec_push(&survey.ops, op);
    }
    return survey;
}

static void say_verdict(const Survey *survey) {
    const OpSums *all = &survey->all;
    double time = 0;
    const char *heaviest = name_of(survey, heaviest_op(survey, &time)->row);
    Label kernel = label_ns(all->kernel), gap = label_ns(all->gap);

    if (all->gap > all->kernel)
        findings_say(survey->findings, LINE_FINDING, link_to(PANE_DEVICE, "perf gaps"),
                     "The device mostly waits: gaps between ops take %s, and kernels only %s.", gap.text, kernel.text);
    else
        findings_say(survey->findings, LINE_FINDING, link_to(PANE_DEVICE, "perf by op"),
                     "Kernels take %s and the gaps between them %s; the heaviest op is %s.", kernel.text, gap.text,
                     heaviest);
}

void say_report_verdict(const Query *query, Findings *findings) {
    Survey survey = survey_ops(query, findings);

    if (survey.ops.count && survey.report->has_gaps && survey.all.kernel > 0) say_verdict(&survey);
    vec_free(&survey.ops);
}

void say_report_findings(const Query *query, Findings *findings) {
    Survey survey = survey_ops(query, findings);

    say_totals(&survey);
    say_gaps(&survey);
    say_host_ops(&survey);
    if (survey.ops.count && survey.all.kernel > 0) {
        say_fixes(&survey);
        say_peaks(&survey);
    }
    vec_free(&survey.ops);
}

void ttops_findings(Run *report, Findings *findings) {
    size_t first = findings->lines.count;
    Selection whole;
    Query query = query_whole(&(Query){.run = report}, &whole);

    say_report_findings(&query, findings);
    selection_free(&whole);

    for (size_t i = first; i < findings->lines.count; i++)
        if (findings->lines.at[i].kind != LINE_HEADING) findings->lines.at[i].link = link_to(PANE_DEVICE, "perf");
}
