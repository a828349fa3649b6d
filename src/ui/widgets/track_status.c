/* The line under the timeline: what is at the cursor. */
#include "tracetop/base/utf8.h"
#include "tracetop/ui/tracks.h"

static void describe_span(const TrackView *view, int name_width, bool ascii, Text *text) {
    const Run *run = view->run;
    uint32_t span = view->span, site = run->site[span];
    text_fit_name(text, span_name(run, span), name_width, ascii);
    text_printf(text, "  %s%s at %s", run->flags[span] & SPAN_APPROXIMATE ? "~" : "",
                run_label(run, run->duration[span]).text,
                label_instant(clock_time(run->clock, (long double)run->start[span]),
                              clock_time(run->clock, MAX((long double)run->duration[span] / 10, 1)))
                    .text);
    if (run->flags[span] & SPAN_UNFINISHED) text_add(text, "  unfinished");
    if (span >= run->span_count) {
        text_add(text, "  a summary: not counted");
        return;
    }
    if (span_caller(run, span) != NONE) {
        text_add(text, span_is_work(run, span) ? "  from " : "  in ");
        text_fit_name(text, span_name(run, span_caller(run, span)), name_width, ascii);
    }
    if (view->index->calls[site] > 1 && view->index->total[site] > 0)
        text_printf(text, "  %.1fx the mean of %s",
                    (double)run->duration[span] * view->index->calls[site] / view->index->total[site],
                    label_count(view->index->calls[site]).text);
}

/* What ended last on another track before a gap did: often what the gap was waiting for. */
static uint32_t ended_just_before(const Run *run, uint32_t own_track, Ticks from, Ticks to) {
    enum { TRACKS_ASKED = 2000, SPANS_ASKED = 64 };
    uint32_t best = NONE;
    for (size_t i = 0; i < MIN(run->span_tracks.count, TRACKS_ASKED); i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        uint32_t last = run->span_tracks.at[i] == own_track || track->kind == TRACK_SUMMARY
                            ? NONE
                            : track_span_before(run, track, to);
        for (uint32_t back = 0; last != NONE && back < SPANS_ASKED && back <= last - track->first; back++) {
            Ticks end = span_end(run, last - back);
            if (end > from && end <= to && (best == NONE || end > span_end(run, best))) best = last - back;
        }
    }
    return best;
}

void track_view_describe(const TrackView *view, const Viewport *viewport, int name_width, bool ascii, Text *text) {
    const Run *run = view->run;
    const TrackLine *line = view->cursor < view->lines.count ? &view->lines.at[view->cursor] : NULL;
    Ticks from = 0, to = 0;
    if (view->span != NONE) {
        describe_span(view, name_width, ascii, text);
    } else if (line && track_view_gap(view, viewport, &from, &to)) {
        text_printf(text, "gap of %s at %s", run_label(run, (Wide)to - from).text, run_label(run, from).text);
        uint32_t before = ended_just_before(run, line->track, from, to);
        if (before == NONE) return;
        text_add(text, "; ");
        text_fit_name(text, span_name(run, before), name_width, ascii);
        text_printf(text, " ended %s before it did, on %s", run_label(run, (to - span_end(run, before))).text,
                    run_text(run, span_track(run, before)->slot[TRACK_LABEL]));
    } else if (line) {
        const Track *track = &run->tracks.at[line->track];
        uint32_t after = track_first_mark_from(
            run, track,
            track_view_ticks(view, viewport, viewport_edge(viewport, viewport_column(viewport, viewport->cursor) + 1)));
        const Mark *mark = line->kind >= SHOW_MARKS && after > track->first_mark ? &run->marks.at[after - 1] : NULL;
        text_add(text, run_text(run, mark ? mark->name : track->slot[is_process(line) ? TRACK_PROCESS : TRACK_LABEL]));
        if (mark && !isnan(mark->value)) text_printf(text, " = %s", label_quantity(mark->value).text);
        if (mark) text_printf(text, " at %s", run_label(run, mark->time).text);
    }
}
