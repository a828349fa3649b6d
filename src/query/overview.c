#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/ops.h"
#include "tracetop/query/sheet.h"

enum { HEAVIEST = 8, HEAVIEST_PER_LEDGER = 5 };

void summary_line(const Run *run, Text *text) {
    uint32_t tracks = run_counted_tracks(run);
    text_printf(text, "%s  %s span%s  %s track%s", run->family->title, label_count(run->span_count).text,
                plural(run->span_count), label_count(tracks).text, plural(tracks));
    if (run->wall >= 0) text_printf(text, "  %s", label_ticks(run->clock, (long double)run->wall).text);
    if (run->parts.count > 1) text_printf(text, "  %zu files", run->parts.count);
}

static void find_longest_call(const Query *query, Findings *findings) {
    const Run *run = query->run;
    uint32_t longest = NONE;
    for (uint32_t span = 0; span < run->span_count; span++)
        if (!(run->flags[span] & SPAN_UNFINISHED) && (longest == NONE || run->self[span] > run->self[longest]))
            longest = span;
    if (longest == NONE) return;
    findings_say(findings, LINE_FINDING, (Link){.pane = PANE_TIMELINE, .span = longest},
                 "The call with the most time of its own is %s: %s, %.0f%% of the run.",
                 findings_name(findings, span_name(run, longest)),
                 query_label(query, (long double)run->self[longest]).text,
                 percent_of((long double)run->self[longest], (long double)run->wall));
}

static void find_busiest_track(const Query *query, Findings *findings) {
    const Run *run = query->run;
    const Track *busiest = NULL;
    long double most = 0, all = 0;
    for (size_t i = 0; i < run->tracks.count; i++) {
        uint32_t spans = 0;
        long double busy = (long double)selected_busy(query->selection, &run->tracks.at[i], &spans);
        all += busy;
        if (busy > most) busiest = &run->tracks.at[i];
        most = MAX(most, busy);
    }
    if (busiest && run_counted_tracks(run) > 1)
        findings_say(findings, LINE_FINDING, (Link){.pane = PANE_TIMELINE, .span = busiest->first},
                     "The busiest track is %s, at work %.0f%% of the run; on average %.1Lf are.",
                     findings_name(findings, run_text(run, busiest->slot[TRACK_TITLE])),
                     percent_of(most, (long double)run->wall), all / (long double)MAX(run->wall, 1));
}

/* Findings are about the whole run: "idle" means nothing among the spans that a filter left. */
static Findings *whole_run_findings(const Query *query) {
    Findings *findings = xcalloc(1, sizeof *findings);
    findings->ascii = query->ascii;
    Selection whole;
    Query wide = query_whole(query, &whole);
    wide.group = NULL;
    wide.progress = NULL;
    wide.skip_first = wide.launch = wide.top = 0;
    wide.zone = NULL;
    wide.measure = MEASURE_TOTAL;
    if (!query->run->span_count) {
        findings_say(findings, LINE_ALERT, NO_LINK, "The trace is valid but has no spans.");
    } else if (query->run->family->findings) {
        query->run->family->findings(&wide, findings);
    } else {
        findings_common(&wide, findings);
    }
    selection_free(&whole);
    return findings;
}

void findings_common(const Query *query, Findings *findings) {
    find_longest_call(query, findings);
    find_busiest_track(query, findings);
}

/* Copies the family's sentences, or the sections that follow them. */
static void copy_lines(Findings *into, const Findings *from, bool sections) {
    bool in_sections = false;
    for (size_t i = 0; i < from->lines.count; i++) {
        Finding line = from->lines.at[i];
        in_sections |= line.kind == LINE_HEADING;
        if (in_sections != sections) continue;
        line.text = strings_keep(&into->strings, line.text);
        line.link = link_keep(line.link, &into->strings);
        vec_push(&into->lines, line);
    }
}

static void add_heaviest_of_ledger(const Query *query, const Ops *ops, uint32_t ledger, Findings *overview) {
    Run *run = query->run;
    IndexList groups = {0};
    VEC(int64_t) keys = {0};
    long double all = 0;
    for (uint32_t i = 0; i < ops->groups.count; i++) {
        const Group *group = &ops->groups.at[i];
        if (group->slowest == NONE || span_ledger(run, group->slowest) != ledger) continue;
        vec_push(&groups, i);
        vec_push(&keys, -(int64_t)MIN(group_own_time(group), INT64_MAX));
        all += (long double)group_own_time(group);
    }
    sort_by_key(keys.at, groups.at, groups.count, NULL, NULL);
    bool several = run->ledgers.count > 1;
    if (groups.count)
        findings_say(overview, LINE_HEADING, NO_LINK, "Heaviest%s%s, by %s time", several ? " on " : "",
                     several ? run_text(run, run->ledgers.at[ledger]) : "", run->aggregates.calls ? "total" : "self");
    for (size_t i = 0; i < MIN(groups.count, several ? HEAVIEST_PER_LEDGER : HEAVIEST); i++) {
        const Group *group = &ops->groups.at[groups.at[i]];
        Text name = {0};
        text_add(&name, run_text(run, span_slot(run, group->slowest, SITE_NAME)));
        for (size_t k = 1; k < MIN(ops->keys.count, 2); k++) {
            const char *value = run_text(run, key_value(run, ops->keys.at[k], group->slowest));
            if (ops->keys.at[k] != run->ledger && value && *value) text_printf(&name, " on %s", value);
        }
        Label time = query_label(query, (long double)group_own_time(group));
        findings_bar(overview, text_str(&name), group->approximate ? label_format("~%.40s", time.text) : time,
                     (long double)group_own_time(group), all, (Link){.pane = PANE_OPS, .span = group->slowest});
        vec_free(&name);
    }
    vec_free(&groups);
    vec_free(&keys);
}

static bool add_heaviest(const Query *query, Findings *overview, Error *error) {
    Query plain = *query;
    plain.group = NULL;
    Ops *ops = ops_compute(&plain, false, error);
    if (!ops) return false;
    const Run *run = query->run;
    uint32_t ledgers = (uint32_t)MAX(run->ledgers.count, 1);
    for (uint32_t i = 0; i < ledgers; i++)
        add_heaviest_of_ledger(query, ops, run->launches.link ? ledgers - 1 - i : i, overview);
    ops_free(ops);
    return true;
}

static void add_strip(Findings *overview, const char *name, const double *buckets) {
    findings_say(overview, LINE_STRIP, link_to(PANE_TIMELINE, NULL), "%s", name);
    vec_last(&overview->lines).buckets = buckets;
}

static void add_activity(const Query *query, Findings *overview) {
    if (!query->cache) overview->activity = activity_compute(query->run);
    const Activity *activity = query->cache ? activity_cached(query) : overview->activity;
    if (activity->has_host || activity->has_device)
        findings_say(overview, LINE_HEADING, NO_LINK, "Activity over %s",
                     query_label(query, (long double)query->run->extent).text);
    if (activity->has_host) add_strip(overview, activity->has_device ? "host" : "all", activity->host);
    if (activity->has_device) add_strip(overview, "device", activity->device);
}

static void add_warnings(const Run *run, Findings *overview) {
    if (run->warnings.list.count)
        findings_heading(overview, repair_count(&run->warnings) ? "Repairs and notes" : "Notes");
    for (size_t i = 0; i < run->warnings.list.count; i++) {
        const Warning *warning = &run->warnings.list.at[i];
        Text text = {0};
        warning_describe(warning, &text);
        const char *message = text_str(&text);
        if (starts_with(message, run->name) && message[strlen(run->name)] == ':') message += strlen(run->name) + 1;
        findings_say(overview, warning_is_repair(warning->kind) ? LINE_ALERT : LINE_FINDING, NO_LINK, "%s%s",
                     is_digit(*message) ? "line " : "", message + (*message == ' '));
        vec_free(&text);
    }
}

Findings *overview_compute(const Query *query, Error *error) {
    Findings *whole = query->cache && query->cache->findings ? query->cache->findings : whole_run_findings(query);
    Findings *overview = xcalloc(1, sizeof *overview);
    const Selection *selection = query->selection;
    bool narrowed = !selection_is_whole(selection);
    if (narrowed)
        findings_say(overview, selection->count ? LINE_FINDING : LINE_ALERT, link_to(PANE_SLOWEST, "Calls"),
                     "%s of %s spans are selected.", label_count(selection->count).text,
                     label_count(query->run->span_count).text);
    bool ok = !narrowed || add_heaviest(query, overview, error);
    findings_heading(overview, narrowed ? "Findings for the whole run" : "Findings");
    copy_lines(overview, whole, false);
    if (vec_last(&overview->lines).kind == LINE_HEADING) overview->lines.count--;
    copy_lines(overview, whole, true);
    ok = ok && (narrowed || add_heaviest(query, overview, error));
    add_activity(query, overview);
    add_warnings(query->run, overview);
    if (query->cache) query->cache->findings = whole;
    else findings_free(whole);
    if (ok) return overview;
    findings_free(overview);
    return NULL;
}

Table *summary_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "file", .title = "File", .type = TYPE_NAME},
        {.id = "family", .title = "Family", .type = TYPE_TEXT},
        {.id = "spans", .title = "Spans", .type = TYPE_COUNT},
        {.id = "tracks", .title = "Tracks", .type = TYPE_COUNT},
        {.id = "wall_ns", .title = "Wall", .type = TYPE_TIME},
        {.id = "repairs", .title = "Repairs", .type = TYPE_COUNT},
    };
    (void)error;
    const Run *run = query->run;
    const Selection *selection = query->selection;
    uint32_t tracks = 0;
    for (size_t i = 0; i < run->tracks.count; i++) {
        uint32_t end = MIN(run->tracks.at[i].end, run->span_count);
        tracks += bits_next(&selection->spans, run->tracks.at[i].first, end) < end;
    }
    Ticks wall = selected_wall(selection);
    Cell cells[] = {text_cell(run->name),
                    text_cell(run->family->name),
                    number_cell(selection->count),
                    number_cell(tracks),
                    wall < 0 ? NULL_CELL : ticks_cell(run, (long double)wall),
                    number_cell((long double)repair_count(&run->warnings))};
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    sheet_add_row(table, cells, NO_LINK);
    for (size_t i = 2; i < COUNT_OF(columns); i++)
        table_add_total(table, columns[i].id, columns[i].type, cells[i], columns[i].type == TYPE_COUNT);
    if (run->family->totals) run->family->totals(query, table);
    return table;
}

static void print_line(const Query *query, const Finding *line, Text *text) {
    enum { FIGURES = 22, STRIP_LABEL = 9 };
    int names = CLAMP(query->width / 2, 24, 64);
    text_add(text, line->kind == LINE_HEADING ? "\n" : line->kind == LINE_ALERT ? "! " : "  ");
    size_t before = text->count;
    if (line->kind == LINE_BAR) {
        text_fit_name(text, line->text, names, query->ascii);
        text_printf(text, "%*s %9s %6s ", names - display_width(text_str(text) + before, query->ascii), "",
                    line->value.text, line->share.text);
        text_bar(text, line->fraction, query->width - names - FIGURES, query->ascii);
    } else if (line->kind == LINE_STRIP) {
        text_printf(text, "%-7s", line->text);
        activity_strip(line->buckets, query->width - STRIP_LABEL, query->ascii, text);
    } else {
        text_display(text, line->text, query->ascii);
    }
    text_char(text, '\n');
}

bool summary_print(const Query *query, Text *text, Error *error) {
    Findings *overview = overview_compute(query, error);
    if (!overview) return false;
    text_display(text, query->run->name, query->ascii);
    text_add(text, "  ");
    summary_line(query->run, text);
    text_char(text, '\n');
    for (size_t i = 0; i < overview->lines.count; i++) print_line(query, &overview->lines.at[i], text);
    findings_free(overview);
    return true;
}
