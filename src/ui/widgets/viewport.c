/* The stretch of time on the screen: zooming, panning and the ruler. */
#include "tracetop/query/activity.h"
#include "tracetop/ui/glyphs.h"
#include "tracetop/ui/tracks.h"

/* The step at which everything is in view. */
static long double whole_step(const Viewport *viewport) {
    long double step = ceill((viewport->last - viewport->first + 1) / MAX(viewport->columns, 1));
    return MAX(step, viewport->finest);
}

static long double time_in_view(const Viewport *viewport) { return viewport->step * viewport->columns; }

static long double right_edge(const Viewport *viewport) { return viewport_edge(viewport, viewport->columns); }

static void centre_on(Viewport *viewport, long double time) { viewport->from = time - time_in_view(viewport) / 2; }

/* Keeps the view over the trace and on whole steps, and the cursor in view. */
static void settle(Viewport *viewport) {
    long double width = time_in_view(viewport);

    if (viewport->is_whole) {
        viewport->from = floorl(viewport->first);
    } else {
        long double latest = viewport->last + 2 * viewport->step - width;
        long double from = CLAMP(viewport->from, viewport->first, latest);
        viewport->from = floorl(from / viewport->step) * viewport->step;
    }
    viewport->cursor = CLAMP(viewport->cursor, viewport->from, viewport->from + width - viewport->finest);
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
    set_step(viewport, (to - from) / viewport->columns);
    centre_on(viewport, (from + to) / 2);
    settle(viewport);
}

void viewport_show(Viewport *viewport, long double time) {
    if (time < viewport->from || time >= right_edge(viewport)) centre_on(viewport, time);
    viewport->cursor = time;
    settle(viewport);
}

static long double columns_before(const Viewport *viewport, long double time) {
    return floorl((time - viewport->from) / viewport->step);
}

int viewport_column(const Viewport *viewport, long double time) {
    long double column = columns_before(viewport, time);
    return (int)CLAMP(column, -1, viewport->columns);
}

/* The cursor keeps its time and its column. */
static void zoom(Viewport *viewport, long double step) {
    long double column = columns_before(viewport, viewport->cursor);

    set_step(viewport, step);
    viewport->from = viewport->cursor - column * viewport->step;
    settle(viewport);
}

/* The cursor keeps its column. */
static void pan(Viewport *viewport, int columns) {
    long double from = viewport->from;
    long double cursor = viewport->cursor;

    viewport->from += viewport->step * columns;
    settle(viewport);

    viewport->cursor = cursor + viewport->from - from;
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

void viewport_draw_ruler(const Viewport *viewport, Grid *grid, Rect line) {
    long double interval = ruler_interval(viewport);
    long double first = ceill(viewport->from / interval);

    for (int mark = 0; mark < viewport->columns; mark++) {
        long double time = (first + mark) * interval;
        int x = viewport_column(viewport, time);
        if (x >= viewport->columns) break;

        grid_put(grid, line.x + x, line.y, glyph(grid, GLYPH_LEFT_EIGHTH, '|'), DIM);

        Label label = ruler_label(viewport, time, interval);
        int room = line.width - x - 1;
        if ((int)strlen(label.text) <= room) grid_text(grid, line.x + x + 1, line.y, room, label.text, DIM);
    }
}
