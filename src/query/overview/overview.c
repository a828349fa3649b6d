#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/analysis.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/ops.h"
#include "tracetop/query/sheet.h"

enum { HEAVIEST = 8, HEAVIEST_PER_LEDGER = 5, HEAVIEST_APART = 2, WORTH_A_SECTION_PERCENT = 5 };

void summary_line(const Run *run, Text *text) {
    uint32_t tracks = run_counted_tracks(run);
    text_printf(text, "%s  %s span%s  %s track%s", run->family->title, label_count(run->span_count).text,
                plural(run->span_count), label_count(tracks).text, plural(tracks));
    if (run->wall >= 0) text_printf(text, "  %s", run_label(run, run->wall).text);
    if (run->parts.count > 1) text_printf(text, "  %zu files", run->parts.count);
}

static void find_longest_call(const Query *query, Findings *findings) {
    const uint8_t no_work = SPAN_UNFINISHED | SPAN_WAITS | SPAN_ASIDE | SPAN_UNPLACED;
    const Run *run = query->run;
    uint32_t longest = NONE;

    for (uint32_t span = 0; span < run->span_count; span++)
        if (!(run->flags[span] & no_work) && (longest == NONE || run->self[span] > run->self[longest])) longest = span;
    if (longest == NONE) return;

    findings_say(findings, LINE_FINDING, (Link){.pane = PANE_TIMELINE, .span = longest},
                 "The call with the most time of its own is %s: %s, %.0f%% of the run.",
                 findings_name(findings, span_name(run, longest)), query_duration(query, run->self[longest]).text,
                 percent_of((long double)run->self[longest], (long double)run->wall));
}

/* The time in which a track has a span open, less that in which it only waits. */
static Ticks time_at_work(const Selection *whole, const Track *track) {
    const Run *run = whole->run;
    uint32_t spans = 0;
    Ticks busy = selected_busy(whole, track, &spans);
    if (!spans || run->flags[track->first] & SPAN_ASIDE) return 0;

    for (uint32_t span = track->first; span < track->end; span++)
        if (run->flags[span] & SPAN_WAITS) busy -= MIN(run->self[span], busy);
    return busy;
}

static void find_busiest_track(const Query *query, Findings *findings) {
    const Run *run = query->run;
    const Track *busiest = NULL;
    long double most = 0, all = 0;
    for (size_t i = 0; i < run->tracks.count; i++) {
        long double busy = (long double)time_at_work(query->selection, &run->tracks.at[i]);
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

static void add_findings(const Query *whole, Findings *findings) {
    const Run *run = whole->run;
    bool any = false;

    for (size_t i = 0; i < run->analyses.count; i++) {
        if (!run->analyses.at[i]->findings) continue;
        run->analyses.at[i]->findings(whole, findings);
        any = true;
    }
    if (!any) findings_common(whole, findings);
}

/* Findings are about the whole run: "idle" means nothing among the spans that a filter left. */
static Findings *whole_run_findings(const Query *query) {
    Findings *findings = xcalloc(1, sizeof *findings);
    findings->ascii = query->ascii;

    Selection whole;
    Query wide = query_whole(query, &whole);
    wide.group = NULL;
    wide.progress = NULL;
    wide.skip_first = 0;
    wide.top = 0;
    wide.parameters = (Parameters){0};

    if (query->run->span_count) add_findings(&wide, findings);
    else findings_say(findings, LINE_ALERT, NO_LINK, "The trace is valid but has no spans.");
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

typedef Wide (*GroupTime)(const Group *group);

static Wide group_waiting(const Group *group) { return group->waiting; }
static Wide group_aside(const Group *group) { return group->aside; }

/* A ledger's groups that have any such time, the heaviest first. */
typedef struct {
    IndexList groups;
    GroupTime time;
    long double all;
} Ranking;

static Ranking rank_groups(const Run *run, const Ops *ops, uint32_t ledger, GroupTime time) {
    Ranking ranking = {.time = time};
    VEC(int64_t) keys = {0};

    for (uint32_t i = 0; i < ops->groups.count; i++) {
        const Group *group = &ops->groups.at[i];
        if (group->slowest == NONE || span_ledger(run, group->slowest) != ledger || time(group) <= 0) continue;

        vec_push(&ranking.groups, i);
        vec_push(&keys, -(int64_t)MIN(time(group), INT64_MAX));
        ranking.all += (long double)time(group);
    }
    sort_by_key(keys.at, ranking.groups.at, ranking.groups.count, NULL, NULL);
    vec_free(&keys);
    return ranking;
}

/* Takes over `ranking`. */
static void add_bars(const Query *query, const Ops *ops, Ranking ranking, size_t most, Findings *overview) {
    const Run *run = query->run;

    for (size_t i = 0; i < MIN(ranking.groups.count, most); i++) {
        const Group *group = &ops->groups.at[ranking.groups.at[i]];
        const Key *second = ops->keys.count > 1 && ops->keys.at[1] != run->ledger ? ops->keys.at[1] : NULL;
        const char *place = second ? run_text(run, key_value(run, second, group->slowest)) : NULL;

        Text name = {0};
        text_add(&name, run_text(run, span_slot(run, group->slowest, SITE_NAME)));
        if (place && *place) text_printf(&name, " on %s", place);

        long double ticks = (long double)ranking.time(group);
        Label time = query_label(query, ticks);
        findings_bar(overview, text_str(&name), group->approximate ? label_format("~%.40s", time.text) : time, ticks,
                     ranking.all, (Link){.pane = PANE_OPS, .span = group->slowest});
        vec_free(&name);
    }
    vec_free(&ranking.groups);
}

static const char *what_is_summed(const Selection *selection) {
    if (run_is_aggregated(selection->run)) return "total time, in which nested regions count again";
    return selected_cores(selection) > 1 ? "self time summed over cores" : "self time";
}

static void add_heaviest_of_ledger(const Query *query, const Ops *ops, uint32_t ledger, Findings *overview) {
    const Run *run = query->run;
    bool several = run->ledgers.count > 1;

    Ranking work = rank_groups(run, ops, ledger, group_work);
    if (work.groups.count)
        findings_say(overview, LINE_HEADING, NO_LINK, "Heaviest%s%s, by %s", several ? " on " : "",
                     several ? run_text(run, run->ledgers.at[ledger]) : "", what_is_summed(query->selection));
    add_bars(query, ops, work, several ? HEAVIEST_PER_LEDGER : HEAVIEST, overview);

    const struct {
        GroupTime time;
        const char *heading;
    } others[] = {{group_waiting, "Blocked or asleep, which is no work"},
                  {group_aside, "Beside the threads, and not added to them"}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        Ranking ranking = rank_groups(run, ops, ledger, others[i].time);
        bool matters = percent_of(ranking.all, ranking.all + work.all) >= WORTH_A_SECTION_PERCENT;
        if (matters) findings_heading(overview, others[i].heading);
        add_bars(query, ops, ranking, matters ? HEAVIEST_APART : 0, overview);
    }
}

static bool add_heaviest(const Query *query, Findings *overview, Error *error) {
    Query plain = *query;
    plain.group = NULL;
    Ops *ops = ops_compute(&plain, false, error);
    if (!ops) return false;
    const Run *run = query->run;
    uint32_t ledgers = (uint32_t)MAX(run->ledgers.count, 1);
    for (uint32_t i = 0; i < ledgers; i++)
        add_heaviest_of_ledger(query, ops, run_has_launches(run) ? ledgers - 1 - i : i, overview);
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
                     query_duration(query, query->run->extent).text);
    if (activity->has_host) add_strip(overview, activity->has_device ? "host" : "all", activity->host);
    if (activity->has_device) add_strip(overview, "device", activity->device);
}

static void add_warnings(const Run *run, Findings *overview) {
    size_t name_length = strlen(run->name);
    if (run->warnings.list.count)
        findings_heading(overview, repair_count(&run->warnings) ? "Repairs and notes" : "Notes");

    for (size_t i = 0; i < run->warnings.list.count; i++) {
        const Warning *warning = &run->warnings.list.at[i];
        for (size_t c = 0; c < warning->causes.count; c++) {
            Text text = {0};
            cause_describe(&warning->causes.at[c], &text);

            const char *message = text_str(&text);
            bool names_run = starts_with(message, run->name) && message[name_length] == ':';
            if (names_run) message += name_length + 1;
            findings_say(overview, warning_is_repair(warning->kind) ? LINE_ALERT : LINE_FINDING, NO_LINK, "%s%s",
                         names_run && is_digit(*message) ? "line " : "", message + (*message == ' '));
            vec_free(&text);
        }
    }
}

Findings *overview_compute(const Query *query, Error *error) {
    Findings *whole = query->cache && query->cache->findings ? query->cache->findings : whole_run_findings(query);
    Findings *overview = xcalloc(1, sizeof *overview);
    const Selection *selection = query->selection;
    bool narrowed = !selection_is_whole(selection);
    if (narrowed)
        findings_say(overview, selection->count ? LINE_FINDING : LINE_ALERT, link_to(PANE_SLOWEST, "slowest"),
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
                    wall < 0 ? NULL_CELL : duration_cell(run, wall),
                    number_cell((long double)repair_count(&run->warnings))};
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    sheet_add_row(table, cells, NO_LINK);
    for (size_t i = 2; i < COUNT_OF(columns); i++)
        table_add_total(table, columns[i].id, columns[i].type, cells[i], columns[i].type == TYPE_COUNT);
    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->totals) run->analyses.at[i]->totals(query, table);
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
