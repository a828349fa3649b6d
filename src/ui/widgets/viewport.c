#include "tracetop/query/activity.h"
#include "tracetop/ui/tracks.h"

static long double whole_step(const Viewport *viewport) {
    return MAX(ceill((viewport->last - viewport->first + 1) / MAX(viewport->columns, 1)), viewport->finest);
}

/* Keeps the view over the trace and on whole steps, and the cursor in view. */
static void settle(Viewport *viewport) {
    long double width = viewport->step * viewport->columns;
    viewport->from = CLAMP(viewport->from, viewport->first, viewport->last + 2 * viewport->step - width);
    if (!viewport->is_whole) viewport->from = floorl(viewport->from / viewport->step) * viewport->step;
    else viewport->from = floorl(viewport->first);
    viewport->cursor = CLAMP(viewport->cursor, viewport->from, viewport->from + width - viewport->finest);
}

void viewport_prepare(Viewport *viewport, int columns) {
    viewport->is_whole |= viewport->step == 0;
    viewport->columns = MAX(columns, 1);
    if (viewport->is_whole) viewport->step = whole_step(viewport);
    else if (viewport->cursor >= viewport_edge(viewport, viewport->columns))
        viewport->from = viewport->cursor - viewport->step * viewport->columns / 2;
    settle(viewport);
}

static void set_step(Viewport *viewport, long double step) {
    viewport->step = CLAMP(ceill(step), viewport->finest, whole_step(viewport));
    viewport->is_whole = viewport->step >= whole_step(viewport);
}

void viewport_fit(Viewport *viewport, long double from, long double to) {
    set_step(viewport, (to - from) / viewport->columns);
    viewport->from = (from + to - viewport->step * viewport->columns) / 2;
    settle(viewport);
}

void viewport_show(Viewport *viewport, long double time) {
    if (time < viewport->from || time >= viewport_edge(viewport, viewport->columns))
        viewport->from = time - viewport->step * viewport->columns / 2;
    viewport->cursor = time;
    settle(viewport);
}

int viewport_column(const Viewport *viewport, long double time) {
    return (int)CLAMP(floorl((time - viewport->from) / viewport->step), -1, viewport->columns);
}

bool viewport_act(Viewport *viewport, Action action) {
    long double before = viewport->from, cursor = viewport->cursor, column = floorl((cursor - before) / viewport->step);
    if (action == DO_ZOOM_IN || action == DO_ZOOM_OUT || action == DO_WHOLE) {
        set_step(viewport, action == DO_WHOLE     ? whole_step(viewport)
                           : action == DO_ZOOM_IN ? floorl(viewport->step / 2)
                                                  : viewport->step * 2);
        viewport->from = cursor - column * viewport->step;
    } else if (action == DO_PAN_LEFT || action == DO_PAN_RIGHT) {
        int columns = MAX(viewport->columns / 4, 1);
        viewport->from += viewport->step * (action == DO_PAN_LEFT ? -columns : columns);
        settle(viewport);
        viewport->cursor = cursor + viewport->from - before;
    } else {
        return false;
    }
    settle(viewport);
    return true;
}

void viewport_draw_ruler(const Viewport *viewport, Grid *grid, Rect line) {
    long double step = round_step(viewport->step * 10);
    Label widest = label_instant(viewport_time(viewport, viewport_edge(viewport, viewport->columns)), time_of_ns(step));
    step = round_step(viewport->step * MAX((int)strlen(widest.text) + 3, 10));
    for (int mark = 0; mark < viewport->columns; mark++) {
        long double at = (ceill(viewport->from / step) + mark) * step;
        int x = viewport_column(viewport, at);
        if (x >= viewport->columns) break;
        Label label = label_instant(viewport_time(viewport, at), time_of_ns(step));
        grid_put(grid, line.x + x, line.y, glyph(grid, 0x258F, '|'), DIM);
        if (x + (int)strlen(label.text) < line.width)
            grid_text(grid, line.x + x + 1, line.y, line.width - x - 1, label.text, DIM);
    }
}
