/* What can be said of any trace. */
#include "tracetop/query/findings.h"

enum { NO_WORK_OF_ITS_OWN = SPAN_UNFINISHED | SPAN_WAITS | SPAN_ASIDE | SPAN_UNPLACED };

static double percent_of_run(const Run *run, Ticks time) {
    return percent_of((long double)time, (long double)run->wall);
}

static void find_longest_call(const Query *query, Findings *findings) {
    const Run *run = query->run;
    uint32_t longest = NONE;

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (run->flags[span] & NO_WORK_OF_ITS_OWN) continue;
        if (longest == NONE || run->self[span] > run->self[longest]) longest = span;
    }
    if (longest == NONE) return;

    const char *name = findings_name(findings, span_name(run, longest));
    Ticks self = run->self[longest];
    findings_say(findings, LINE_FINDING, (Link){.pane = PANE_TIMELINE, .span = longest},
                 "The call with the most time of its own is %s: %s, %.0f%% of the run.", name,
                 query_duration(query, self).text, percent_of_run(run, self));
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
    Ticks most = 0;
    Wide all = 0;

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        Ticks busy = time_at_work(query->selection, track);

        all += busy;
        if (busy > most) {
            busiest = track;
            most = busy;
        }
    }
    if (!busiest || run_counted_tracks(run) < 2) return;

    const char *name = findings_name(findings, run_text(run, busiest->slot[TRACK_TITLE]));
    long double tracks_at_work = (long double)all / (long double)MAX(run->wall, 1);
    findings_say(findings, LINE_FINDING, (Link){.pane = PANE_TIMELINE, .span = busiest->first},
                 "The busiest track is %s, at work %.0f%% of the run; on average %.1Lf are.", name,
                 percent_of_run(run, most), tracks_at_work);
}

void findings_common(const Query *query, Findings *findings) {
    find_longest_call(query, findings);
    find_busiest_track(query, findings);
}
