#include "strip.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"

enum { STRIP_HEIGHT = 4, FRAME_WIDTH = 4, SPANS_WITHIN_A_FRAME = 100000, RULER_STEPS = 4 };

void strip_free(Strip *strip) {
    vec_free(&strip->busy);
    *strip = (Strip){0};
}

static Ticks first_tick(const Selection *view) { return view->ranged ? MAX(view->from, 0) : 0; }
static Ticks ticks_shown(const Selection *view) { return MAX(MIN(view->to, view->run->extent) - first_tick(view), 1); }

/* Records where the sum of calls rises and falls, in two columns for each, so that a long call costs no more. */
static void add_edge(Strip *strip, const Selection *view, Ticks time, double rise) {
    int width = strip->subject.width;
    double place = CLAMP((double)(time - first_tick(view)) / (double)ticks_shown(view), 0, 1) * width;
    size_t column = (size_t)MIN(place, width - 1);
    double before = place - (double)column;

    strip->busy.at[column] += rise * (1 - before);
    strip->busy.at[column + 1] += rise * before;
}

static void add_call(Strip *strip, const Selection *view, uint32_t span, Bits *starts) {
    int width = strip->subject.width;
    double place = (double)(selected_start(view, span) - first_tick(view)) / (double)ticks_shown(view) * width;

    bits_add(starts, (uint32_t)CLAMP(place, 0, width - 1));
    add_edge(strip, view, selected_start(view, span), 1);
    add_edge(strip, view, selected_end(view, span), -1);
    strip->calls++;
}

/* Where a call starts something shows, however short it is; elsewhere rounding errors do not. */
static void sum_edges(Strip *strip, const Bits *starts) {
    const double faint = 1e-6;
    double level = 0;

    for (int column = 0; column < strip->subject.width; column++) {
        level += strip->busy.at[column];
        strip->busy.at[column] = level > faint ? level : 0;
        if (bits_has(starts, (uint32_t)column)) strip->busy.at[column] = MAX(level, faint);
    }
}

static bool add_matches(Strip *strip, Session *session, Bits *starts) {
    const Selection *view = &session->selection;
    Run *run = session_run(session);
    Filter filter = {0};
    Selection matches = {0};
    Error error;

    bool found = filter_add(&filter, strip->subject.filter, false, &error) &&
                 selection_make(&matches, run, &filter, (TimeRange){0}, &session->progress, &error);
    for (uint32_t span = 0; found && span < run->span_count; span++)
        if (bits_has(&matches.spans, span) && bits_has(&view->spans, span)) add_call(strip, view, span, starts);

    selection_free(&matches);
    filter_free(&filter);
    return found || error.kind != ERROR_CANCELLED;
}

bool strip_catch_up(Strip *strip, Session *session) {
    const StripSubject *subject = &strip->subject;
    if (!strip->is_pending || subject->selection != session->selection.version) return false;

    Bits starts = bits_new((uint32_t)subject->width, false);
    strip->calls = 0;
    strip->busy.count = 0;
    vec_extend(&strip->busy, (size_t)subject->width + 1, 0);

    strip->is_pending = subject->filter && !add_matches(strip, session, &starts);
    if (!subject->filter && subject->span != NONE) add_call(strip, &session->selection, subject->span, &starts);

    sum_edges(strip, &starts);
    bits_free(&starts);
    return !strip->is_pending;
}

static void turn_to(Strip *strip, Session *session, StripSubject subject) {
    const StripSubject *shown = &strip->subject;
    bool same_calls = shown->filter == subject.filter && shown->span == subject.span;
    if (same_calls && shown->selection == subject.selection && shown->width == subject.width) return;

    strip->subject = subject;
    strip->is_pending = true;
    if (!subject.filter || session_run(session)->span_count <= SPANS_WITHIN_A_FRAME) strip_catch_up(strip, session);
}

static void draw_ruler(const Selection *view, Grid *grid, Rect line) {
    for (int step = 0; step <= RULER_STEPS; step++) {
        long double offset = (long double)ticks_shown(view) * step / RULER_STEPS;
        Label time = label_ticks(view->run->clock, (long double)first_tick(view) + offset);
        int x = line.x + line.width * step / RULER_STEPS;

        if (step == RULER_STEPS) grid_right(grid, line.x, line.y, line.width, time.text, DIM);
        else grid_text(grid, x, line.y, line.width / RULER_STEPS, label_format("|%.20s", time.text).text, DIM);
    }
}

static void write_title(const Strip *strip, Link link, uint64_t row_calls, Text *title) {
    const char *subject = link.label ? link.label : link.filter;

    if (strip->is_pending) text_add(title, "Finding the calls");
    else if (!strip->calls) text_add(title, "This row has no calls of its own");
    else if (!link.filter && row_calls > 1) text_printf(title, "When one call of %s ran", label_count(row_calls).text);
    else if (!link.filter) text_add(title, "When it ran");
    else if (row_calls && row_calls != strip->calls)
        text_printf(title, "Wherever it ran: %s span%s of %s", label_count(strip->calls).text, plural(strip->calls),
                    subject);
    else text_printf(title, "%s span%s of %s", label_count(strip->calls).text, plural(strip->calls), subject);
}

void strip_draw(Strip *strip, Session *session, Link link, uint64_t row_calls, Rect *body) {
    Grid *grid = &session->grid;
    Rect rect = cut_bottom(body, STRIP_HEIGHT);
    StripSubject subject = {
        .filter = link.filter ? session_keep(session, link.filter) : NULL,
        .span = link.span,
        .selection = session->selection.version,
        .width = rect.width - FRAME_WIDTH,
    };
    turn_to(strip, session, subject);

    Text title = {0};
    write_title(strip, link, row_calls, &title);
    Rect inside = grid_box(grid, rect, text_str(&title));
    vec_free(&title);

    for (int column = 0; column < subject.width && !strip->is_pending; column++) {
        double busy = strip->busy.at[column];
        if (busy > 0) grid_put(grid, inside.x + column, inside.y, level_glyph(busy, grid->ascii), style(INK_BAR, 0));
    }
    draw_ruler(&session->selection, grid, (Rect){inside.x, inside.y + 1, subject.width, 1});
}
