/* What the Overview leads with: what bounds the run, and the few things worth fixing. */
#include "rows.h"
#include "tracetop/analysis/steps.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/findings.h"

enum { FIXES_TRIED = 6, FIXES_SHOWN = 3, WORTH_FIXING_PERCENT = 1, WORTH_ADMITTING_PERCENT = 10 };

static const struct {
    const char *bound, *what;
    const char *without; /* NULL where that is no use to know */
} WORDS[CAUSES] = {
    [CAUSE_HOST] = {"Host-bound", "time on the host", "With a host that took no time"},
    [CAUSE_COMPUTE] = {"Compute-bound", "compute on the device", NULL},
    [CAUSE_COMM] = {"Communication-bound", "communication that nothing hides", "Without it"},
    [CAUSE_COPY] = {"Copy-bound", "copies that nothing hides", "Without them"},
    [CAUSE_LATENCY] = {"Latency-bound", "the short gaps between one thing and the next", NULL},
    [CAUSE_UNEXPLAINED] = {"No verdict", "waiting for something that was not recorded", NULL},
};

/* The finished steps that did not begin behind work from before the recording, if there are any. */
static Windows typical_steps(const Query *query, bool *are_untypical) {
    Steps steps = steps_measure(query->run, query->selection);
    Bits finished = bits_new((uint32_t)steps.count, false), typical = bits_new((uint32_t)steps.count, false);

    for (uint32_t i = 0; i < steps.count; i++) {
        if (query->run->flags[steps.at[i].span] & SPAN_UNFINISHED) continue;

        bits_add(&finished, i);
        if (!steps.at[i].behind_leftover) bits_add(&typical, i);
    }

    *are_untypical = bits_count(&finished) && !bits_count(&typical);
    Windows windows = step_windows(query->run, *are_untypical ? &finished : &typical);
    bits_free(&finished);
    bits_free(&typical);
    vec_free(&steps);
    return windows;
}

typedef struct {
    const Query *query;
    const Windows *windows;
    PathRows rows;
    bool is_untypical;
    size_t steps; /* that the rows are summed over; 0 for the whole run */
} Verdict;

static Label each(const Verdict *verdict, long double ticks) {
    return query_label(verdict->query, ticks / (long double)MAX(verdict->steps, 1));
}

static bool has_device(const Run *run) { return run->launches.first_work < run->span_count; }

static void add_blocked_call(const Verdict *verdict, Findings *findings, Text *text) {
    const PathRow *first = verdict->rows.rows.at;
    if (first->cause != CAUSE_UNEXPLAINED || first->gap) return;

    text_printf(text, ", above all in %s",
                findings_name(findings, span_name(verdict->query->run, first->longest.span)));
}

static void add_unexplained(const PathRows *rows, Text *text) {
    double share = percent_of((long double)rows->causes[CAUSE_UNEXPLAINED], (long double)rows->total);
    if (share >= WORTH_ADMITTING_PERCENT) text_printf(text, ", and %.0f%% is unexplained", share);
}

static void add_length_without(const Verdict *verdict, PathCause cause, Text *text) {
    Run *run = verdict->query->run;
    if (!WORDS[cause].without || !has_device(run)) return;

    Wide left = verdict->rows.total - saving_of_cause(run, verdict->windows, cause);
    text_printf(text, " %s, %s would take %s (predicted).", WORDS[cause].without, verdict->steps ? "a step" : "the run",
                each(verdict, (long double)MAX(left, 0)).text);
}

static void say_cause(const Verdict *verdict, PathCause cause, Findings *findings) {
    const PathRows *rows = &verdict->rows;
    double share = percent_of((long double)rows->causes[cause], (long double)rows->total);
    Text text = {0};

    text_printf(&text, "%s: %.0f%% of ", WORDS[cause].bound, share);
    if (!verdict->steps) text_printf(&text, "the run's %s", each(verdict, (long double)rows->total).text);
    else
        text_printf(&text, "%s step's %s", verdict->steps > 1 ? "a mean" : "the",
                    each(verdict, (long double)rows->total).text);
    text_printf(&text, " is %s", WORDS[cause].what);

    if (cause == CAUSE_COMM && lacks_peers(graph_of(verdict->query->run)))
        text_add(&text, ", or waiting for other ranks");
    if (cause == CAUSE_UNEXPLAINED) add_blocked_call(verdict, findings, &text);
    else add_unexplained(rows, &text);
    text_char(&text, '.');

    add_length_without(verdict, cause, &text);
    if (verdict->is_untypical)
        text_add(&text, " It began behind work from before the recording, so it is not typical.");

    LineKind kind = cause == CAUSE_COMPUTE || !has_device(verdict->query->run) ? LINE_FINDING : LINE_ALERT;
    findings_say(findings, kind, link_to(PANE_SLOWEST, "path"), "%s", text_str(&text));
    vec_free(&text);
}

static int greater_saving_first(const void *left, const void *right) {
    const PathRow *a = left, *b = right;
    long double of_a = isnan(a->saving) ? -1 : a->saving, of_b = isnan(b->saving) ? -1 : b->saving;

    return of_a != of_b ? COMPARE(of_b, of_a) : COMPARE(b->time, a->time);
}

static const char *name_of_fix(const Verdict *verdict, const PathRow *row) {
    Run *run = verdict->query->run;
    return row->gap ? row->gap : run_text(run, key_value(run, verdict->rows.keys.at[0], row->longest.span));
}

static const char *place_of_fix(const Verdict *verdict, const PathRow *row) {
    return !row->gap && span_is_work(verdict->query->run, row->longest.span) ? " on the device" : "";
}

static Link link_to_fix(const PathRow *row) {
    return row->gap ? link_to(PANE_SLOWEST, "path") : (Link){.pane = PANE_TIMELINE, .span = row->longest.span};
}

static bool is_worth_fixing(const Verdict *verdict, const PathRow *row) {
    return percent_of(row->saving, (long double)verdict->rows.total) >= WORTH_FIXING_PERCENT;
}

static void say_fix(const Verdict *verdict, const PathRow *row, Findings *findings) {
    findings_say(findings, LINE_FINDING, link_to_fix(row), "%s%s: %s on the path; without it, %s less%s (predicted).",
                 findings_name(findings, name_of_fix(verdict, row)), place_of_fix(verdict, row),
                 each(verdict, (long double)row->time).text, each(verdict, row->saving).text,
                 verdict->steps ? " a step" : "");
    vec_last(&findings->lines).audience = FOR_TEXT;
}

static void say_fixes(Verdict *verdict, Findings *findings) {
    PathRows *rows = &verdict->rows;
    size_t tried = MIN(rows->rows.count, FIXES_TRIED);
    if (tried) qsort(rows->rows.at, tried, sizeof *rows->rows.at, greater_saving_first);

    for (size_t i = 0; i < MIN(tried, FIXES_SHOWN); i++)
        if (is_worth_fixing(verdict, &rows->rows.at[i])) say_fix(verdict, &rows->rows.at[i], findings);
}

static void show_fix(const Verdict *verdict, const PathRow *row, Findings *findings) {
    char *name = xformat("%s%s", findings_name(findings, name_of_fix(verdict, row)), place_of_fix(verdict, row));
    Finding *line = findings_show(findings, LINE_STACK, link_to_fix(row), name);

    line->value = each(verdict, (long double)row->time);
    line->share = each(verdict, row->saving);
    line->fraction = (double)row->saving;
    line->causes_ns[row->cause] = 1;
    free(name);
}

static void show_fixes(const Verdict *verdict, Findings *findings) {
    Finding *heading = findings_show(findings, LINE_HEADING, NO_LINK,
                                     verdict->steps ? "Worth fixing (predicted, a step)" : "Worth fixing (predicted)");
    heading->place = PLACE_FIRST;
    heading->value = label_format("on path");
    heading->share = label_format("would save");

    for (size_t i = 0; i < MIN(verdict->rows.rows.count, FIXES_TRIED); i++)
        if (is_worth_fixing(verdict, &verdict->rows.rows.at[i])) show_fix(verdict, &verdict->rows.rows.at[i], findings);
}

/* The verdict itself has no heading on screen, so this one names the model. */
static void show_path(const Verdict *verdict, Findings *findings) {
    const Run *run = verdict->query->run;
    Text title = {0};
    text_add(&title, verdict->steps ? "A step's critical path" : "The critical path");
    if (run->ledger_walls.count > 1) text_printf(&title, " on %s", run_text(run, run->ledgers.at[0]));
    findings_show(findings, LINE_HEADING, NO_LINK, text_str(&title))->place = PLACE_FIRST;
    vec_free(&title);

    Finding *line = findings_show(findings, LINE_BREAKDOWN, link_to(PANE_SLOWEST, "path"), "");
    for (int cause = 0; cause < CAUSES; cause++) {
        long double ticks = (long double)verdict->rows.causes[cause] / (long double)MAX(verdict->steps, 1);
        line->causes_ns[cause] = (double)query_time(verdict->query, ticks).ns;
    }
}

static void add_to_stack(void *context, const PathPiece *piece) {
    Wide *causes = context;
    causes[piece->cause] += piece->to - piece->from;
}

static void show_step(const Query *query, const Key *key, const Step *step, size_t place, Findings *findings) {
    Run *run = query->run;
    const char *number = run_text(run, key_value(run, key, step->span));
    const char *rank = run_text(run, span_track(run, step->span)->slot[TRACK_RANK]);
    Text name = {0}, filter = {0};

    text_add(&name, number ? number : "-");
    if (rank && run_ranks(run) > 1) text_printf(&name, " of rank %s", rank);
    if (step->behind_leftover) text_add(&name, " (starts mid-work)");
    else if (run->flags[step->span] & SPAN_UNFINISHED) text_add(&name, " (unfinished)");
    filter_write_term(&filter, "step", number);

    Wide causes[CAUSES] = {0};
    const Graph *graph = graph_of(run);
    walk_path(graph, step_window(graph, place), add_to_stack, causes);

    Link link = {.pane = PANE_TREE, .filter = text_str(&filter), .span = step->span};
    Finding *line = findings_show(findings, LINE_STACK, link, text_str(&name));
    Wide all = 0;
    for (int cause = 0; cause < CAUSES; cause++) {
        line->causes_ns[cause] = (double)query_time(query, (long double)causes[cause]).ns;
        all += causes[cause];
    }
    line->value = query_duration(query, all);
    line->fraction = (double)all;

    vec_free(&name);
    vec_free(&filter);
}

static void show_steps(const Query *query, Findings *findings) {
    const Key *key = NULL;
    Error ignored;
    if (!run_key(query->run, "step", NULL, &key, &ignored) || !key) return;

    Steps steps = steps_measure(query->run, query->selection);
    Finding *heading = findings_show(findings, LINE_HEADING, NO_LINK, "Steps, by cause");
    heading->place = PLACE_SECOND;
    heading->is_excerpt = steps.count > LONGEST_LIST;

    for (size_t i = 0; i < MIN(steps.count, LONGEST_LIST); i++) show_step(query, key, &steps.at[i], i, findings);
    vec_free(&steps);
}

static void show_panels(const Verdict *verdict, Findings *findings) {
    show_path(verdict, findings);
    show_fixes(verdict, findings);
    if (verdict->steps) show_steps(verdict->query, findings);
}

void path_verdict(const Query *query, Findings *findings) {
    Run *run = query->run;
    if (path_obstacle(run) || !has_several_causes(run)) return;

    PathQuestion question = {.savings = FIXES_TRIED};
    Verdict verdict = {.query = query, .windows = &question.windows};
    if (!run_has_rivals(run)) question.windows = typical_steps(query, &verdict.is_untypical);
    verdict.steps = steps_in(&question.windows);
    if (!verdict.steps) vec_push(&question.windows, whole_window(graph_of(run), 0));

    Query by_fix = *query;
    by_fix.group = "=" FIX_KEY;
    Error ignored;
    bool ok = path_rows(&by_fix, &question, &verdict.rows, &ignored);

    PathCause cause = largest_cause(verdict.rows.causes);
    if (ok && cause != CAUSES) {
        if (run->ledger_walls.count > 1)
            findings_say(findings, LINE_HEADING, NO_LINK, "Verdict on %s", run_text(run, run->ledgers.at[0]));
        else findings_heading(findings, "Verdict");
        vec_last(&findings->lines).place = PLACE_TOP;

        say_cause(&verdict, cause, findings);
        say_fixes(&verdict, findings);
        if (query->on_screen) show_panels(&verdict, findings);
    }

    vec_free(&verdict.rows.rows);
    vec_free(&question.windows);
}
