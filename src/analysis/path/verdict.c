/* What the Overview leads with: what bounds the run, and the few things worth fixing. */
#include "rows.h"
#include "tracetop/analysis/rates.h"
#include "tracetop/analysis/steps.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/findings.h"

#include <limits.h>

enum { FIXES_TRIED = 6, FIXES_SHOWN = 3, WORTH_FIXING_PERCENT = 1, WORTH_ADMITTING_PERCENT = 10 };

static const struct {
    const char *bound, *what;
    const char *without; /* NULL where that is no use to know */
} WORDS[CAUSES] = {
    [CAUSE_HOST] = {"Host-bound", "time on the host", "With a host that took no time"},
    [CAUSE_COMPUTE] = {"Compute-bound", "compute on the device", NULL},
    [CAUSE_COMM] = {"Communication-bound", "communication", "Without it"},
    [CAUSE_COPY] = {"Copy-bound", "copies", "Without them"},
    [CAUSE_LATENCY] = {"Latency-bound", "the short gaps between one thing and the next", NULL},
    [CAUSE_UNEXPLAINED] = {"No verdict", "waiting for something that was not recorded", NULL},
};

const char *cause_verdict(PathCause cause) { return WORDS[cause].bound; }
const char *cause_phrase(PathCause cause) { return WORDS[cause].what; }

/* What takes over the path, in a sentence. */
static const char *const SUCCESSORS[CAUSES] = {[CAUSE_HOST] = "the host",
                                               [CAUSE_COMPUTE] = "compute that ran alongside",
                                               [CAUSE_COMM] = "communication that ran alongside",
                                               [CAUSE_COPY] = "copying that ran alongside",
                                               [CAUSE_LATENCY] = "latency",
                                               [CAUSE_UNEXPLAINED] = "unexplained waiting"};

typedef struct {
    const Query *query;
    const Windows *windows;
    PathRows rows;
    bool is_untypical;
    size_t steps;     /* that the rows are summed over; 0 for the whole run */
    Text filter;      /* that chooses them */
    Ticks host_floor; /* the least that the host spent on one of them, waits for the device aside */
} Verdict;

static void write_steps_filter(Run *run, const Bits *steps, Text *filter) {
    const Key *key = NULL;
    Error ignored;
    if (!bits_count(steps) || !run_key(run, "step", NULL, &key, &ignored) || !key) return;

    long long least = LLONG_MAX, most = LLONG_MIN;
    FOR_BITS (step, steps) {
        const char *text = run_text(run, key_value(run, key, run->steps.at[step]));
        if (!text) return;

        long long number = strtoll(text, NULL, 10);
        least = MIN(least, number);
        most = MAX(most, number);
    }

    if (least == most) text_printf(filter, "step=%lld", least);
    else text_printf(filter, "step>=%lld step<=%lld", least, most);
}

static Ticks unblocked_time(const Run *run, uint32_t step) {
    Ticks time = run->duration[step];

    for (uint32_t span = step + 1; span < span_track(run, step)->end && run->start[span] < span_end(run, step); span++)
        if (span_is_blocked_call(run, span)) time -= run->self[span];
    return time;
}

static Ticks host_floor(const Run *run, const Bits *steps) {
    if (run->steps_are_replays || !bits_count(steps)) return 0;

    Ticks least = INT64_MAX;
    FOR_BITS (step, steps) {
        uint32_t span = run->steps.at[step];
        Ticks time = span_track(run, span)->kind == TRACK_THREAD ? unblocked_time(run, span) : 0;
        least = MIN(least, time);
    }
    return least;
}

/* The finished steps that did not begin behind work from before the recording, if there are any. */
static Windows typical_steps(Verdict *verdict) {
    const Query *query = verdict->query;
    Steps steps = steps_measure(query->run, query->selection);
    Bits finished = bits_new((uint32_t)steps.count, false), typical = bits_new((uint32_t)steps.count, false);

    for (uint32_t i = 0; i < steps.count; i++) {
        if (query->run->flags[steps.at[i].span] & SPAN_UNFINISHED) continue;

        bits_add(&finished, i);
        if (!steps.at[i].behind_leftover) bits_add(&typical, i);
    }

    verdict->is_untypical = bits_count(&finished) && !bits_count(&typical);
    const Bits *chosen = verdict->is_untypical ? &finished : &typical;
    Windows windows = step_windows(query->run, chosen);
    write_steps_filter(query->run, chosen, &verdict->filter);
    verdict->host_floor = host_floor(query->run, chosen);

    bits_free(&finished);
    bits_free(&typical);
    vec_free(&steps);
    return windows;
}

/* The table is to cover the same steps as the verdict. */
static Link link_to_path(const Verdict *verdict) {
    Link link = link_to(PANE_SLOWEST, "path");
    if (verdict->filter.count) link.filter = verdict->filter.at;
    return link;
}

static Label each(const Verdict *verdict, long double ticks) {
    return query_label(verdict->query, ticks / (long double)MAX(verdict->steps, 1));
}

static bool has_device(const Run *run) { return run->launches.first_work < run->span_count; }

static void add_blocked_call(const Verdict *verdict, Findings *findings, Text *text) {
    Run *run = verdict->query->run;
    const PathRow *first = verdict->rows.rows.at;
    uint32_t call = blocked_call(run, &first->longest);
    if (call == NONE) return;

    text_add(text, first->gap ? "; in the longest wait the host was blocked in " : ", above all in ");
    text_add(text, findings_name(findings, span_name(run, call)));
}

/* A simulation says what bounds each op, which is not the op's being "compute". */
static void add_memory_bound(const Verdict *verdict, Text *text) {
    Query by_bound = *verdict->query;
    by_bound.group = "=bound";
    PathRows rows;
    Error ignored;
    bool ok = path_rows(&by_bound, &(PathQuestion){.windows = *verdict->windows}, &rows, &ignored);

    for (size_t i = 0; ok && i < rows.rows.count; i++) {
        const PathRow *row = &rows.rows.at[i];
        if (row->cause != CAUSE_COMPUTE || 2 * row->time <= rows.causes[CAUSE_COMPUTE]) continue;

        const char *bound = run_text(by_bound.run, key_value(by_bound.run, rows.keys.at[0], row->longest.span));
        if (same_text(bound, "memory_bound"))
            text_printf(text, "; %s are bound by memory",
                        row->time == rows.causes[CAUSE_COMPUTE] ? "they" : "by time, most");
    }
    vec_free(&rows.rows);
}

/* A run without steps includes its start-up, which says nothing of the rest. */
static void add_host_stretch(const Verdict *verdict, Text *text) {
    const Query *query = verdict->query;
    const Graph *graph = graph_of(query->run);
    if (verdict->steps || !has_device(query->run) || graph->shifts.count) return;

    CauseStretch stretch = stretch_of_cause(graph, verdict->windows->at[0], CAUSE_HOST);
    Wide outside = verdict->rows.total - (stretch.to - stretch.from);
    if (3 * outside < verdict->rows.total) return;

    text_printf(text, " Nearly all of that lies between %s and %s; of the rest of the run the host has %.0f%%.",
                query_duration(query, stretch.from).text, query_duration(query, stretch.to).text,
                percent_of((long double)(verdict->rows.causes[CAUSE_HOST] - stretch.time), (long double)outside));
}

static void add_unexplained(const PathRows *rows, Text *text) {
    double share = percent_of((long double)rows->causes[CAUSE_UNEXPLAINED], (long double)rows->total);
    if (share >= WORTH_ADMITTING_PERCENT) text_printf(text, ", and %.0f%% is unexplained", share);
}

static void add_length_without(const Verdict *verdict, PathCause cause, Text *text) {
    Run *run = verdict->query->run;
    if (!WORDS[cause].without || !has_device(run)) return;

    Saving saving = saving_of_cause(run, verdict->windows, cause, verdict->rows.causes[cause]);
    Wide left = verdict->rows.total - saving.gain;
    text_printf(text, " %s, %s would take %s (predicted)", WORDS[cause].without, verdict->steps ? "a step" : "the run",
                each(verdict, (long double)MAX(left, 0)).text);

    if (saving.successor != CAUSES) text_printf(text, ", as %s then limits it", SUCCESSORS[saving.successor]);
    text_char(text, '.');

    /* The replay lets the device use up the host's lead, which a long run has only once. */
    bool outruns_host = (Wide)verdict->host_floor * verdict->steps > left + left / 10;
    if (cause != CAUSE_HOST && outruns_host)
        text_printf(text, " Over many steps the host may limit it sooner: it spends %s on one.",
                    query_duration(verdict->query, verdict->host_floor).text);
}

static void say_cause(const Verdict *verdict, PathCause cause, Findings *findings) {
    const PathRows *rows = &verdict->rows;
    double share = percent_of((long double)rows->causes[cause], (long double)rows->total);
    Text text = {0};

    bool is_simulated_op = cause == CAUSE_COMPUTE && run_has_rivals(verdict->query->run);
    text_printf(&text, "%s: %.0f%% of ", is_simulated_op ? "Limited by its ops" : WORDS[cause].bound, share);
    if (!verdict->steps) text_printf(&text, "the run's %s", each(verdict, (long double)rows->total).text);
    else
        text_printf(&text, "%s step's %s", verdict->steps > 1 ? "a mean" : "the",
                    each(verdict, (long double)rows->total).text);
    text_printf(&text, " critical path is %s", is_simulated_op ? "ops, not transfers" : WORDS[cause].what);

    if (is_simulated_op) add_memory_bound(verdict, &text);
    if (cause == CAUSE_COMM && lacks_peers(graph_of(verdict->query->run)))
        text_add(&text, ", or waiting for other ranks");
    if (cause == CAUSE_UNEXPLAINED) add_blocked_call(verdict, findings, &text);
    else add_unexplained(rows, &text);
    text_char(&text, '.');

    if (cause == CAUSE_HOST) add_host_stretch(verdict, &text);
    add_length_without(verdict, cause, &text);
    if (verdict->is_untypical)
        text_add(&text, " It began behind work from before the recording, so it is not typical.");

    LineKind kind = cause == CAUSE_COMPUTE || !has_device(verdict->query->run) ? LINE_FINDING : LINE_ALERT;
    findings_say(findings, kind, link_to_path(verdict), "%s", text_str(&text));
    vec_free(&text);
}

static int greater_saving_first(const void *left, const void *right) {
    const PathRow *a = left, *b = right;
    long double of_a = isnan(a->saving) ? -1 : a->saving, of_b = isnan(b->saving) ? -1 : b->saving;

    return of_a != of_b ? COMPARE(of_b, of_a) : COMPARE(b->time, a->time);
}

static long double mean_duration_of_alike(const Run *run, const Key *key, uint32_t work) {
    Wide sum = 0;
    uint32_t count = 0;

    for (uint32_t other = run->launches.first_work; other < run->span_count; other++) {
        if (key_value(run, key, other) != key_value(run, key, work)) continue;
        if (run->flags[other] & (SPAN_UNFINISHED | SPAN_CLIPPED)) continue;

        sum += run->duration[other];
        count++;
    }
    return count ? (long double)sum / count : NAN;
}

/* The caller frees it. */
static char *name_of_fix(const Verdict *verdict, const PathRow *row, Findings *findings) {
    if (row->gap) return xformat("%s", row->gap);

    Run *run = verdict->query->run;
    const Key *key = verdict->rows.keys.at[0];
    uint32_t span = row->longest.span;
    const char *name = findings_name(findings, run_text(run, key_value(run, key, span)));
    if (!span_is_work(run, span)) return xformat("%s", name);

    Label message = message_label(run, span, mean_duration_of_alike(run, key, span));
    return *message.text ? xformat("%s", message.text) : xformat("%s on the device", name);
}

static Link link_to_fix(const Verdict *verdict, const PathRow *row) {
    return row->gap ? link_to_path(verdict) : (Link){.pane = PANE_TIMELINE, .span = row->longest.span};
}

/* Work from before the recording belongs to an earlier step. */
static bool is_worth_fixing(const Verdict *verdict, const PathRow *row) {
    if (!row->gap && verdict->query->run->flags[row->longest.span] & SPAN_LEFTOVER) return false;

    return percent_of(row->saving, (long double)verdict->rows.total) >= WORTH_FIXING_PERCENT;
}

static void say_fix(const Verdict *verdict, const PathRow *row, Findings *findings) {
    char *name = name_of_fix(verdict, row, findings);
    Text text = {0};
    text_printf(&text, "%s: %s on the path; without it, %s less%s (predicted)", name,
                each(verdict, (long double)row->time).text, each(verdict, row->saving).text,
                verdict->steps ? " a step" : "");
    if (row->successor != CAUSES) text_printf(&text, ", as %s then limits it", SUCCESSORS[row->successor]);

    findings_say(findings, LINE_FINDING, link_to_fix(verdict, row), "%s.", text_str(&text));
    vec_free(&text);
    free(name);
    vec_last(&findings->lines).audience = FOR_TEXT;
}

static void say_fixes(Verdict *verdict, Findings *findings) {
    PathRows *rows = &verdict->rows;
    size_t tried = MIN(rows->rows.count, FIXES_TRIED);
    if (tried) qsort(rows->rows.at, tried, sizeof *rows->rows.at, greater_saving_first);

    for (size_t i = 0, said = 0; i < tried && said < FIXES_SHOWN; i++) {
        if (!is_worth_fixing(verdict, &rows->rows.at[i])) continue;

        say_fix(verdict, &rows->rows.at[i], findings);
        said++;
    }
}

/* NULL for a gap, which no span stands for. */
static const char *filter_of_fix(const Verdict *verdict, const PathRow *row, Findings *findings) {
    Run *run = verdict->query->run;
    const KeyList *keys = &verdict->rows.keys;
    Text filter = {0};
    if (row->gap) return NULL;

    for (size_t i = 0; i < keys->count; i++)
        filter_write_term(&filter, keys->at[i]->name, run_text(run, key_text(run, keys->at[i], row->longest.span)));

    const char *kept = strings_keep(&findings->strings, text_str(&filter));
    vec_free(&filter);
    return kept;
}

static void show_fix(const Verdict *verdict, const PathRow *row, Findings *findings) {
    char *name = name_of_fix(verdict, row, findings);
    Finding *line = findings_show(findings, LINE_STACK, link_to_fix(verdict, row), name);

    line->value = each(verdict, (long double)row->time);
    line->share = each(verdict, row->saving);
    if (row->successor != CAUSES) line->note = label_format("%s", CAUSE_WORDS[row->successor]);
    line->fraction = (double)row->saving;
    line->fix = filter_of_fix(verdict, row, findings);
    line->causes_ns[row->cause] = 1;
    free(name);
}

static void show_fixes(const Verdict *verdict, Findings *findings) {
    Finding *heading = findings_show(findings, LINE_HEADING, NO_LINK,
                                     verdict->steps ? "Worth fixing (predicted, a step)" : "Worth fixing (predicted)");
    heading->place = PLACE_FIRST;
    heading->value = label_format("on path");
    heading->share = label_format("would save");
    heading->note = label_format("next limit");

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

    Finding *line = findings_show(findings, LINE_BREAKDOWN, link_to_path(verdict), "");
    for (int cause = 0; cause < CAUSES; cause++) {
        long double ticks = (long double)verdict->rows.causes[cause] / (long double)MAX(verdict->steps, 1);
        line->causes_ns[cause] = (double)query_time(verdict->query, ticks).ns;
    }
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
    path_step_causes(run, place, causes);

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

    PathQuestion question = {.savings = FIXES_TRIED, .with_successors = true};
    Verdict verdict = {.query = query, .windows = &question.windows};
    if (!run_has_rivals(run)) question.windows = typical_steps(&verdict);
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
    vec_free(&verdict.filter);
    vec_free(&question.windows);
}
