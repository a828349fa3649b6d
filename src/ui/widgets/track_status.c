/* The line under the timeline: what is at the cursor. */
#include "tracetop/base/demangle.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/tracks.h"

/* The search for what a gap waited for runs on every frame, so it is bounded. */
enum { TRACKS_ASKED = 2000, SPANS_ASKED = 64 };

/* Less than this could be rounded to nothing. */
#define LEAST_RATIO 0.1

typedef struct {
    Text *text;
    int name_width;
    bool ascii;
} StatusLine;

static void add_name(const StatusLine *status, const Run *run, uint32_t span) {
    Demangled scratch;
    text_fit_name(status->text, demangled(span_name(run, span), &scratch), status->name_width, status->ascii);
}

/* Precise to a tenth of the span's length. */
static Label start_label(const Run *run, uint32_t span) {
    long double precision = MAX((long double)run->duration[span] / 10, 1);
    return label_instant(clock_time(run->clock, (long double)run->start[span]), clock_time(run->clock, precision));
}

static void compare_with_mean(const TrackView *view, uint32_t span, Text *text) {
    const Run *run = view->run;
    uint32_t calls = view->index->calls[run->site[span]];
    double total = view->index->total[run->site[span]];
    if (calls <= 1 || total <= 0) return;

    double ratio = (double)run->duration[span] * calls / total;
    if (ratio < LEAST_RATIO) text_printf(text, "  under %.1fx", LEAST_RATIO);
    else text_printf(text, "  %.1fx", ratio);
    text_printf(text, " the mean of %s calls", label_count(calls).text);
}

static void describe_span(const TrackView *view, const StatusLine *status) {
    const Run *run = view->run;
    uint32_t span = view->span;
    Text *text = status->text;

    add_name(status, run, span);
    text_add(text, run->flags[span] & SPAN_APPROXIMATE ? "  ~" : "  ");
    text_printf(text, "%s at %s", run_label(run, run->duration[span]).text, start_label(run, span).text);
    if (run->flags[span] & SPAN_UNFINISHED) text_add(text, run->is_growing ? "  running" : "  unfinished");

    if (span >= run->span_count) {
        text_add(text, "  a summary: not counted");
        return;
    }

    uint32_t caller = span_caller(run, span);
    if (caller != NONE) {
        text_add(text, span_is_work(run, span) ? "  from " : "  in ");
        add_name(status, run, caller);
    }
    compare_with_mean(view, span, text);
}

/* Of `best` and the spans of `track` that end in (from, to], the one that ends last. */
static uint32_t last_to_end(const Run *run, const Track *track, Ticks from, Ticks to, uint32_t best) {
    uint32_t last = track_span_before(run, track, to);
    if (last == NONE) return best;

    uint32_t asked = MIN(last - track->first + 1, SPANS_ASKED);
    for (uint32_t back = 0; back < asked; back++) {
        Ticks end = span_end(run, last - back);
        if (end <= from || end > to) continue;
        if (best == NONE || end > span_end(run, best)) best = last - back;
    }
    return best;
}

/* What ended last on another track before a gap did: often what the gap was waiting for. */
static uint32_t ended_just_before(const Run *run, uint32_t own_track, Ticks from, Ticks to) {
    uint32_t best = NONE;

    for (size_t i = 0; i < MIN(run->span_tracks.count, TRACKS_ASKED); i++) {
        uint32_t number = run->span_tracks.at[i];
        const Track *track = &run->tracks.at[number];
        if (number != own_track && track->kind != TRACK_SUMMARY) best = last_to_end(run, track, from, to, best);
    }
    return best;
}

static void describe_gap(const Run *run, uint32_t track, Ticks from, Ticks to, const StatusLine *status) {
    Text *text = status->text;
    text_printf(text, "gap of %s at %s", run_label(run, (Wide)to - from).text, run_label(run, from).text);

    uint32_t before = ended_just_before(run, track, from, to);
    if (before == NONE) return;

    Label lead = run_label(run, to - span_end(run, before));
    const char *where = run_text(run, span_track(run, before)->slot[TRACK_LABEL]);
    text_add(text, "; ");
    add_name(status, run, before);
    text_printf(text, " ended %s before the gap did, on %s", lead.text, where);
}

/* The last mark in or before the cursor's column, or NULL. */
static const Mark *mark_at_cursor(const TrackView *view, const Viewport *viewport, const Track *track) {
    int column = viewport_column(viewport, viewport->cursor);
    uint32_t after = track_first_mark_from(view->run, track, track_view_edge(view, viewport, column + 1));

    return after > track->first_mark ? &view->run->marks.at[after - 1] : NULL;
}

static void describe_mark(const Run *run, const Mark *mark, Text *text) {
    text_add(text, run_text(run, mark->name));
    if (!isnan(mark->value)) text_printf(text, " = %s", label_quantity(mark->value).text);
    text_printf(text, " at %s", run_label(run, mark->time).text);
}

static void describe_line(const TrackView *view, const Viewport *viewport, const TrackLine *line, Text *text) {
    const Run *run = view->run;
    const Track *track = &run->tracks.at[line->track];
    const Mark *mark = line_shows_marks(line) ? mark_at_cursor(view, viewport, track) : NULL;

    if (mark) describe_mark(run, mark, text);
    else if (is_process(line)) text_add(text, run_text(run, track->slot[TRACK_PROCESS]));
    else text_add(text, run_text(run, track->slot[TRACK_LABEL]));
}

void track_view_describe(const TrackView *view, const Viewport *viewport, int name_width, bool ascii, Text *text) {
    StatusLine status = {text, name_width, ascii};
    if (view->span != NONE) {
        describe_span(view, &status);
        return;
    }

    const TrackLine *line = track_view_line(view);
    if (!line) return;

    Ticks from = 0, to = 0;
    if (track_view_gap(view, viewport, &from, &to)) describe_gap(view->run, line->track, from, to, &status);
    else describe_line(view, viewport, line, text);
}
