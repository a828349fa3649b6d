/* The stretch of time on the screen: zooming, panning and the ruler. */
#include "tracetop/query/activity.h"
#include "tracetop/ui/glyphs.h"
#include "tracetop/ui/tracks.h"

/* A time's place on the axis. */
static long double place_of(const Viewport *viewport, long double time) {
    long double place = time;

    for (int i = 0; i < viewport->squeezed.count && viewport->squeezed.at[i].from < time; i++) {
        Lull lull = viewport->squeezed.at[i];
        long double inside = MIN(time, lull.to) - lull.from;
        place -= inside - inside * viewport->squeezed_length / (lull.to - lull.from);
    }
    return place;
}

static long double time_at(const Viewport *viewport, long double place) {
    long double time = place;

    for (int i = 0; i < viewport->squeezed.count && viewport->squeezed.at[i].from < time; i++) {
        Lull lull = viewport->squeezed.at[i];
        long double inside = MIN(time - lull.from, viewport->squeezed_length);
        time += inside * (lull.to - lull.from) / viewport->squeezed_length - inside;
    }
    return time;
}

long double viewport_edge(const Viewport *viewport, int column) {
    return time_at(viewport, viewport->from + viewport->step * column);
}

/* The step at which everything is in view. */
static long double whole_step(const Viewport *viewport) {
    long double step = ceill((place_of(viewport, viewport->last) - viewport->first + 1) / MAX(viewport->columns, 1));
    return MAX(step, viewport->finest);
}

static long double time_in_view(const Viewport *viewport) { return viewport->step * viewport->columns; }

static long double right_edge(const Viewport *viewport) { return viewport_edge(viewport, viewport->columns); }

static void centre_on(Viewport *viewport, long double time) {
    viewport->from = place_of(viewport, time) - time_in_view(viewport) / 2;
}

/* Keeps the view over the trace and on whole steps, and the cursor in view. */
static void settle(Viewport *viewport) {
    long double width = time_in_view(viewport);

    if (viewport->is_whole) {
        viewport->from = floorl(viewport->first);
    } else {
        long double latest = place_of(viewport, viewport->last) + 2 * viewport->step - width;
        long double from = CLAMP(viewport->from, viewport->first, latest);
        viewport->from = floorl(from / viewport->step) * viewport->step;
    }

    long double left = viewport_edge(viewport, 0), right = right_edge(viewport) - viewport->finest;
    viewport->cursor = CLAMP(viewport->cursor, left, right);
}

void viewport_prepare(Viewport *viewport, int columns) {
    viewport->columns = MAX(columns, 1);
    if (viewport->step == 0) viewport->is_whole = true;

    if (viewport->is_whole) viewport->step = whole_step(viewport);
    else if (viewport->cursor >= right_edge(viewport)) centre_on(viewport, viewport->cursor);
    settle(viewport);
}

static void set_step(Viewport *viewport, long double step) {
    long double widest = whole_step(viewport);
    viewport->step = CLAMP(ceill(step), viewport->finest, widest);
    viewport->is_whole = viewport->step >= widest;
}

void viewport_fit(Viewport *viewport, long double from, long double to) {
    long double left = place_of(viewport, from), right = place_of(viewport, to);

    set_step(viewport, (right - left) / viewport->columns);
    viewport->from = (left + right) / 2 - time_in_view(viewport) / 2;
    settle(viewport);
}

/* The time outside the lulls that are at least `length` long. */
static double time_outside(const Viewport *viewport, const Lulls *lulls, double length) {
    double rest = (double)(viewport->last - viewport->first);

    for (int i = 0; i < lulls->count; i++)
        if (lulls->at[i].to - lulls->at[i].from >= length) rest -= lulls->at[i].to - lulls->at[i].from;
    return rest;
}

/* The length of the shortest lull that would still be wide with all longer ones gone. */
static double shortest_to_squeeze(const Viewport *viewport, const Lulls *lulls) {
    enum { WIDE_FROM_PARTS = 20 };
    double shortest = INFINITY;

    for (int i = 0; i < lulls->count; i++) {
        double length = lulls->at[i].to - lulls->at[i].from, rest = time_outside(viewport, lulls, length);
        if (rest > 0 && length * WIDE_FROM_PARTS > rest) shortest = fmin(shortest, length);
    }
    return shortest;
}

void viewport_squeeze(Viewport *viewport, const Lulls *lulls) {
    enum { HIDDEN_BELOW_PARTS = 4, LEAST_PARTS = 30, PARTS_EACH = 3 };
    double shortest = shortest_to_squeeze(viewport, lulls), rest = time_outside(viewport, lulls, shortest);
    if (viewport->squeeze == SQUEEZE_UNDECIDED)
        viewport->squeeze = rest * HIDDEN_BELOW_PARTS < viewport->last - viewport->first ? SQUEEZE_ON : SQUEEZE_OFF;

    long double left = viewport_edge(viewport, 0), right = right_edge(viewport);
    double length_before = viewport->squeezed_length;

    Lulls *squeezed = &viewport->squeezed;
    squeezed->count = 0;
    for (int i = 0; viewport->squeeze == SQUEEZE_ON && i < lulls->count; i++) {
        if (lulls->at[i].to - lulls->at[i].from < shortest) continue;
        squeezed->at[squeezed->count] = lulls->at[i];
        squeezed->count++;
    }
    viewport->squeezed_length = squeezed->count ? rest / MAX(LEAST_PARTS, squeezed->count * PARTS_EACH) : 0;

    bool is_zoomed = viewport->step != 0 && !viewport->is_whole;
    if (is_zoomed && viewport->squeezed_length != length_before) viewport_fit(viewport, left, right);
}

void viewport_show(Viewport *viewport, long double time) {
    if (time < viewport_edge(viewport, 0) || time >= right_edge(viewport)) centre_on(viewport, time);
    viewport->cursor = time;
    settle(viewport);
}

static long double columns_before(const Viewport *viewport, long double time) {
    return floorl((place_of(viewport, time) - viewport->from) / viewport->step);
}

int viewport_column(const Viewport *viewport, long double time) {
    long double column = columns_before(viewport, time);
    return (int)CLAMP(column, -1, viewport->columns);
}

/* The cursor keeps its time and its column. */
static void zoom(Viewport *viewport, long double step) {
    long double column = columns_before(viewport, viewport->cursor);

    set_step(viewport, step);
    viewport->from = place_of(viewport, viewport->cursor) - column * viewport->step;
    settle(viewport);
}

/* The cursor keeps its column. */
static void pan(Viewport *viewport, int columns) {
    long double from = viewport->from;
    long double cursor = place_of(viewport, viewport->cursor);

    viewport->from += viewport->step * columns;
    settle(viewport);

    viewport->cursor = time_at(viewport, cursor + viewport->from - from);
    settle(viewport);
}

bool viewport_act(Viewport *viewport, Action action) {
    int quarter = MAX(viewport->columns / 4, 1);

    switch (action) {
    case DO_ZOOM_IN: zoom(viewport, floorl(viewport->step / 2)); break;
    case DO_ZOOM_OUT: zoom(viewport, viewport->step * 2); break;
    case DO_WHOLE: zoom(viewport, whole_step(viewport)); break;
    case DO_PAN_LEFT: pan(viewport, -quarter); break;
    case DO_PAN_RIGHT: pan(viewport, quarter); break;
    case DO_SQUEEZE: viewport->squeeze = viewport->squeeze == SQUEEZE_ON ? SQUEEZE_OFF : SQUEEZE_ON; break;
    default: return false;
    }
    return true;
}

static Label ruler_label(const Viewport *viewport, long double time, long double interval) {
    return label_instant(viewport_time(viewport, time), time_of_ns(interval));
}

/* A round time between marks that leaves room for the longest label. */
static long double ruler_interval(const Viewport *viewport) {
    enum { LEAST_COLUMNS = 10, PADDING = 3 };
    long double closest = round_step(viewport->step * LEAST_COLUMNS);
    Label longest = ruler_label(viewport, right_edge(viewport), closest);

    int columns = MAX((int)strlen(longest.text) + PADDING, LEAST_COLUMNS);
    return round_step(viewport->step * columns);
}

/* The round times in the columns [from, to), in none of which time is squeezed. */
static void draw_marks(const Viewport *viewport, Grid *grid, Rect line, int from, int to) {
    long double interval = ruler_interval(viewport);
    long double first = ceill(viewport_edge(viewport, from) / interval);

    for (int mark = 0; mark < to - from; mark++) {
        long double time = (first + mark) * interval;
        int x = viewport_column(viewport, time);
        if (x >= to) break;

        Label label = ruler_label(viewport, time, interval);
        int room = MIN(line.width, to) - x - 1;
        bool fits = (int)strlen(label.text) <= room;
        if (fits || to == viewport->columns)
            grid_put(grid, line.x + x, line.y, glyph(grid, GLYPH_LEFT_EIGHTH, '|'), DIM);
        if (fits) grid_text(grid, line.x + x + 1, line.y, room, label.text, DIM);
    }
}

/* Marks a squeezed stretch, and gives its length if that fits before `limit`. Returns the first free column. */
static int draw_squeezed(const Viewport *viewport, Grid *grid, Rect line, Lull lull, int limit) {
    enum { ALMOST_EQUAL = 0x2248 };
    int from = MAX(viewport_column(viewport, lull.from), 0);
    int to = MIN(viewport_column(viewport, lull.to) + 1, viewport->columns);
    if (to - from > 2) from++;
    if (to - from > 1) to--;
    for (int x = from; x < to; x++) grid_put(grid, line.x + x, line.y, glyph(grid, ALMOST_EQUAL, '~'), ACCENT);

    Label length = label_time(viewport_time(viewport, lull.to - lull.from));
    int width = (int)strlen(length.text);
    if (from + 1 + width >= limit) return to + 1;

    grid_text(grid, line.x + from + 1, line.y, width, length.text, style(INK_ACCENT, 0));
    return MAX(to, from + 1 + width) + 1;
}

void viewport_draw_ruler(const Viewport *viewport, Grid *grid, Rect line) {
    const Lulls *squeezed = &viewport->squeezed;
    int free_from = 0;

    for (int i = 0; i < squeezed->count; i++) {
        int from = viewport_column(viewport, squeezed->at[i].from);
        if (from >= viewport->columns || viewport_column(viewport, squeezed->at[i].to) < 0) continue;

        int limit = i + 1 < squeezed->count ? viewport_column(viewport, squeezed->at[i + 1].from) : viewport->columns;
        draw_marks(viewport, grid, line, free_from, from);
        free_from = draw_squeezed(viewport, grid, line, squeezed->at[i], limit);
    }
    draw_marks(viewport, grid, line, free_from, viewport->columns);
}
