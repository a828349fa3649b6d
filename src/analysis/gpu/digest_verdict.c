/* What the Overview of digests leads with: the straggler, and what bounds a step. */
#include "digest_parts.h"
#include "tracetop/analysis/path.h"

typedef struct {
    Wide causes[CAUSES], total;
    size_t count;
} Paths;

static void add_path(Paths *paths, const Ticks *causes) {
    for (int cause = 0; cause < CAUSES; cause++) {
        paths->causes[cause] += causes[cause];
        paths->total += causes[cause];
    }
    paths->count++;
}

static bool is_of(const Run *run, uint32_t span, const char *rank) {
    return !rank || same_text(rank, run_text(run, span_track(run, span)->slot[TRACK_RANK]));
}

static Paths paths_of_steps(const Run *run, const char *rank, bool typical_only) {
    const Digest *digest = run_digest(run);
    Paths paths = {0};

    for (size_t i = 0; i < digest->steps.count; i++) {
        const Step *step = &digest->steps.at[i].step;
        if (run->flags[step->span] & SPAN_UNFINISHED || (typical_only && step->behind_leftover)) continue;
        if (is_of(run, step->span, rank)) add_path(&paths, digest->steps.at[i].causes);
    }
    return paths;
}

static Paths paths_of_recordings(const Run *run, const char *rank) {
    const Digest *digest = run_digest(run);
    Paths paths = {0};

    for (size_t i = 0; i < digest->parts.count; i++)
        if (is_of(run, digest->parts.at[i].span, rank)) add_path(&paths, digest->parts.at[i].causes);
    return paths;
}

static void show_path(const Query *query, const Paths *paths, const char *whose, Findings *findings) {
    char *title = xformat("The mean critical path %s", whose);
    findings_show(findings, LINE_HEADING, NO_LINK, title)->place = PLACE_FIRST;
    free(title);

    Finding *line = findings_show(findings, LINE_BREAKDOWN, link_to(PANE_DEVICE, "steps"), "");
    for (int cause = 0; cause < CAUSES; cause++)
        line->causes_ns[cause] = (double)query_time(query, (long double)paths->causes[cause] / paths->count).ns;
}

/* The others wait for a straggler, so its path is the job's. `straggler` may be NULL. */
static void say_bound(const Query *query, const char *straggler, Findings *findings) {
    const Run *run = query->run;
    Paths paths = paths_of_steps(run, straggler, true);
    if (!paths.count) paths = paths_of_steps(run, straggler, false);

    bool has_steps = paths.count > 0;
    if (!has_steps) paths = paths_of_recordings(run, straggler);
    PathCause cause = largest_cause(paths.causes);
    if (cause == CAUSES || !run_has_work(run)) return;

    char *whose = straggler ? xformat("on rank %s", straggler) : xstrdup("within a rank");
    findings_say(findings, cause == CAUSE_COMPUTE ? LINE_FINDING : LINE_ALERT, link_to(PANE_DEVICE, "steps"),
                 "%s: %.0f%% of a mean %s's %s critical path %s is %s%s.", cause_verdict(cause),
                 percent_of((long double)paths.causes[cause], (long double)paths.total),
                 has_steps ? "step" : "recording", query_label(query, (long double)paths.total / paths.count).text,
                 whose, cause_phrase(cause), cause == CAUSE_COMM ? ", or waiting for other ranks" : "");
    if (query->on_screen) show_path(query, &paths, whose, findings);
    free(whose);
}

/* NULL if there is none. */
static const char *straggler_of(const Table *ranks) {
    for (size_t i = 0; i < ranks->totals.count; i++)
        if (same_text(ranks->totals.at[i].column.id, "straggler")) return ranks->totals.at[i].cell.text;
    return NULL;
}

void digest_verdict(const Query *query, Findings *findings) {
    size_t heading = findings->lines.count;
    findings_heading(findings, "Verdict");
    vec_last(&findings->lines).place = PLACE_TOP;

    Table *ranks = ranks_table(query, NULL);
    const char *straggler = straggler_of(ranks);
    for (size_t i = 0; ranks->item_count > 1 && i < ranks->notes.count; i++)
        findings_say(findings, straggler && !i ? LINE_ALERT : LINE_FINDING, link_to(PANE_DEVICE, "ranks"), "%s",
                     ranks->notes.at[i]);
    say_bound(query, straggler, findings);

    Listing listing = {.heading = "Latest ranks, in all collectives (Enter opens the trace)",
                       .names = {"rank", "host"},
                       .value = "late_ns",
                       .place = PLACE_SECOND};
    if (query->on_screen && straggler) findings_list(findings, ranks, &listing);
    if (findings->lines.count == heading + 1) findings->lines.count = heading;
    table_free(ranks);
}
