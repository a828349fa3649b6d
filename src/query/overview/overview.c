/* Puts the Overview together: findings, the heaviest calls, activity and warnings. */
#include "heaviest.h"
#include "lists.h"
#include "tracetop/base/parallel.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/analysis.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/sheet.h"

static void find_all(const Query *whole, Findings *findings) {
    const Run *run = whole->run;
    bool any = false;
    if (!run->span_count) {
        findings_say(findings, LINE_ALERT, NO_LINK, "The trace is valid but has no spans.");
        return;
    }

    for (size_t i = 0; i < run->analyses.count; i++) {
        const Analysis *analysis = run->analyses.at[i];
        if (!analysis->findings) continue;

        analysis->findings(whole, findings);
        any = true;
    }
    if (!any) findings_common(whole, findings);
}

static void find_verdict(const Query *whole, Findings *findings) {
    const Run *run = whole->run;

    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->verdict) run->analyses.at[i]->verdict(whole, findings);
    if (!whole->on_screen || !run->span_count) return;

    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->panels) run->analyses.at[i]->panels(whole, findings);
    if (!run->family->is_digest) overview_add_common_lists(whole, findings);
}

/* Findings are about the whole run: "idle" means nothing among the spans that a filter left. */
static Findings *about_whole_run(const Query *query, Progress *progress, void (*find)(const Query *, Findings *)) {
    Findings *findings = xcalloc(1, sizeof *findings);
    findings->on_screen = query->on_screen;
    findings->ascii = query->ascii;

    Selection whole;
    Query wide = query_whole(query, &whole);
    wide.group = NULL;
    wide.progress = progress;
    wide.skip_first = 0;
    wide.top = 0;
    wide.parameters = (Parameters){0};

    find(&wide, findings);
    selection_free(&whole);
    return findings;
}

static Findings *whole_run_findings(const Query *query) { return about_whole_run(query, NULL, find_all); }

bool overview_find_verdict(const Query *query) {
    Findings *verdict = about_whole_run(query, query->progress, find_verdict);

    if (progress_cancelled(query->progress)) findings_free(verdict);
    else query->cache->verdict = verdict;
    return query->cache->verdict != NULL;
}

static void copy_line(Findings *into, Finding line) {
    line.text = strings_keep(&into->strings, line.text);
    line.fix = strings_keep(&into->strings, line.fix);
    line.link = link_keep(line.link, &into->strings);
    vec_push(&into->lines, line);
}

/* Sentences that come before any heading of their own are put under `heading`. */
static void add_findings(Findings *overview, const Findings *found, const char *heading, PanelPlace place) {
    if (!found->lines.count) return;

    if (found->lines.at[0].kind != LINE_HEADING) {
        findings_heading(overview, heading);
        vec_last(&overview->lines).place = place;
    }
    for (size_t i = 0; i < found->lines.count; i++) copy_line(overview, found->lines.at[i]);
}

static void add_verdict(const Query *query, Findings *overview) {
    if (query->cache) {
        if (query->cache->verdict) add_findings(overview, query->cache->verdict, "Verdict", PLACE_TOP);
        return;
    }

    Findings *verdict = about_whole_run(query, NULL, find_verdict);
    add_findings(overview, verdict, "Verdict", PLACE_TOP);
    findings_free(verdict);
}

static void add_selection_size(const Query *query, Findings *overview) {
    uint32_t selected = query->selection->count;
    LineKind kind = selected ? LINE_FINDING : LINE_ALERT;

    findings_show(overview, LINE_HEADING, NO_LINK, "Selection")->place = PLACE_TOP;
    findings_say(overview, kind, link_to(PANE_SLOWEST, "slowest"), "%s of %s spans are selected.",
                 label_count(selected).text, label_count(query->run->span_count).text);
}

static void add_leads(const Query *query, Findings *overview) {
    for (size_t i = 0; i < query->run->analyses.count; i++) {
        const Analysis *analysis = query->run->analyses.at[i];
        size_t heading = overview->lines.count;

        if (analysis->lead) analysis->lead(query, overview);
        if (heading < overview->lines.count) overview->lines.at[heading].place = PLACE_FIRST;
    }
}

/* Where only some spans are selected, what concerns them comes first. */
static bool add_findings_and_heaviest(const Query *query, const Findings *found, Findings *overview, Error *error) {
    if (selection_is_whole(query->selection)) {
        add_verdict(query, overview);
        add_leads(query, overview);
        add_findings(overview, found, "Findings", PLACE_FINDINGS);
        return overview_add_heaviest(query, overview, error);
    }

    if (!query->run->family->is_digest) add_selection_size(query, overview);
    add_leads(query, overview);
    if (!overview_add_heaviest(query, overview, error)) return false;
    add_findings(overview, found, "Findings for the whole run", PLACE_USUAL);
    return true;
}

static void add_strip(Findings *overview, const char *name, const double *buckets) {
    findings_say(overview, LINE_STRIP, link_to(PANE_TIMELINE, NULL), "%s", name);
    vec_last(&overview->lines).buckets = buckets;
}

/* The strips borrow the buckets, so the overview owns them where no cache does. */
static const Activity *lasting_activity(const Query *query, Findings *overview) {
    if (query->cache) return activity_cached(query);

    overview->activity = activity_compute(query->run);
    return overview->activity;
}

/* Such a strip would be a solid rectangle, or empty. */
static bool is_level(const double *buckets) {
    enum { COLUMNS = 128 };
    const double nearly_full = 0.9;
    double *heights = activity_heights(buckets, COLUMNS);
    double lowest = 1, highest = 0;

    for (size_t i = 0; i < COLUMNS; i++) {
        lowest = MIN(lowest, heights[i]);
        highest = MAX(highest, heights[i]);
    }
    free(heights);
    return lowest >= highest * nearly_full;
}

static void add_activity(const Query *query, Findings *overview) {
    const Activity *activity = lasting_activity(query, overview);
    if (!activity->has_host && !activity->has_device) return;
    if (query->on_screen && is_level(activity->host) && is_level(activity->device)) return;

    findings_heading(overview, "Activity: tracks at work over time, scaled to each row's peak");
    if (activity->has_host) add_strip(overview, activity->has_device ? "host" : "all", activity->host);
    if (activity->has_device) add_strip(overview, "device", activity->device);
}

/* The run's name is on screen already, so "NAME:12: why" is shown as "line 12: why". */
static void add_cause(const Run *run, const Cause *cause, LineKind kind, Findings *overview) {
    Text text = {0};
    cause_describe(cause, &text);

    const char *message = text_str(&text);
    const char *prefix = "";
    size_t name_length = strlen(run->name);
    if (starts_with(message, run->name) && message[name_length] == ':') {
        message += name_length + 1;
        if (is_digit(*message)) prefix = "line ";
    }
    if (*message == ' ') message++;

    findings_say(overview, kind, NO_LINK, "%s%s", prefix, message);
    vec_free(&text);
}

static void add_warnings(const Run *run, Findings *overview) {
    const Warnings *warnings = &run->warnings;
    if (!warnings->list.count) return;

    findings_heading(overview, repair_count(warnings) ? "Repairs and notes" : "Notes");
    vec_last(&overview->lines).place = repair_count(warnings) ? PLACE_SECOND : PLACE_LATE;
    for (size_t i = 0; i < warnings->list.count; i++) {
        const Warning *warning = &warnings->list.at[i];
        LineKind kind = warning_is_repair(warning->kind) ? LINE_ALERT : LINE_FINDING;

        for (size_t c = 0; c < warning->causes.count; c++) add_cause(run, &warning->causes.at[c], kind, overview);
    }
}

static Findings *overview_of(const Query *query, const Findings *found, Error *error) {
    Findings *overview = xcalloc(1, sizeof *overview);
    if (!add_findings_and_heaviest(query, found, overview, error)) {
        findings_free(overview);
        return NULL;
    }

    if (!query->run->family->is_digest) add_activity(query, overview);
    add_warnings(query->run, overview);
    return overview;
}

typedef enum { FIND, MEASURE_ACTIVITY, FIRST_JOBS } FirstJob;

/* The two can run together, since activity reads only the spans and their sites. */
static void do_first_job(void *context, size_t job) {
    const Query *query = context;

    if (job == FIND) query->cache->findings = whole_run_findings(query);
    else if (!query->run->family->is_digest) activity_cached(query);
}

Findings *overview_compute(const Query *query, Error *error) {
    QueryCache *cache = query->cache;
    if (cache) {
        Query shared = *query;
        if (!cache->findings) parallel_for_items(query->run->span_count, FIRST_JOBS, do_first_job, &shared);
        return overview_of(query, cache->findings, error);
    }

    Findings *found = whole_run_findings(query);
    Findings *overview = overview_of(query, found, error);
    findings_free(found);
    return overview;
}
