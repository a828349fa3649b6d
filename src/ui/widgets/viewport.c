/* The stretch of time on the screen: zooming, panning and the ruler. */
#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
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

bool viewport_cursor_is_at_end(const Viewport *viewport) {
    return place_of(viewport, viewport->cursor) + 2 * viewport->step >= place_of(viewport, viewport->last);
}

void viewport_keep_up(Viewport *viewport, long double end, long double by) {
    bool shows_end = !viewport->is_whole && right_edge(viewport) >= end;
    if (shows_end) by = viewport->last - end;

    viewport->from = place_of(viewport, viewport_edge(viewport, 0) + by);
    viewport->cursor += by;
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

/* Whether nothing is drawn in the columns [from, to) of `line`, as far as it has them. */
static bool is_free(const Grid *grid, Rect line, int from, int to) {
    for (int x = MAX(from, 0); x < MIN(to, line.width); x++)
        if (grid_cell(grid, line.x + x, line.y)->character != ' ') return false;
    return true;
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
        if (!is_free(grid, line, x - 1, x + (int)strlen(label.text) + 2)) continue;

        if (fits || to == viewport->columns)
            grid_put(grid, line.x + x, line.y, glyph(grid, GLYPH_LEFT_EIGHTH, '|'), DIM);
        if (fits) grid_text(grid, line.x + x + 1, line.y, room, label.text, DIM);
    }
}

static uint32_t cut_glyph(const Grid *grid) {
    enum { DASHED_VERTICAL = 0x250A };
    return glyph(grid, DASHED_VERTICAL, ':');
}

/* The middle of what is in view of a squeezed stretch, or -1. */
static int cut_column(const Viewport *viewport, Lull lull) {
    int from = viewport_column(viewport, lull.from), to = viewport_column(viewport, lull.to);
    if (from >= viewport->columns || to < 0) return -1;
    return (MAX(from, 0) + MIN(to, viewport->columns - 1)) / 2;
}

/* After the cut's column, or else before it. False if neither side has room. */
static bool label_cut(const Viewport *viewport, Grid *grid, Rect line, Lull lull, int column) {
    Label label = label_format("%.20s cut", label_time(viewport_time(viewport, lull.to - lull.from)).text);
    int width = (int)strlen(label.text);

    bool fits_after = column + width < line.width && is_free(grid, line, column - 1, column + width + 2);
    bool fits_before = column >= width && is_free(grid, line, column - width - 1, column + 2);
    if (!fits_after && !fits_before) return false;

    grid_put(grid, line.x + column, line.y, cut_glyph(grid), ACCENT);
    grid_text(grid, line.x + (fits_after ? column + 1 : column - width), line.y, width, label.text, ACCENT);
    return true;
}

static int longer_first(const void *left, const void *right) {
    const Lull *a = left, *b = right;
    double a_length = a->to - a->from, b_length = b->to - b->from;
    return a_length != b_length ? COMPARE(b_length, a_length) : COMPARE(a->from, b->from);
}

/* None has a label unless all the longer ones in view have. */
static void mark_cuts(const Viewport *viewport, Grid *grid, Rect line) {
    Lulls cuts = viewport->squeezed;
    qsort(cuts.at, (size_t)cuts.count, sizeof(Lull), longer_first);

    bool is_labelling = true;
    for (int i = 0; i < cuts.count; i++) {
        int column = cut_column(viewport, cuts.at[i]);
        if (column < 0) continue;

        if (is_labelling) is_labelling = label_cut(viewport, grid, line, cuts.at[i], column);
        if (is_free(grid, line, column - 1, column + 2))
            grid_put(grid, line.x + column, line.y, cut_glyph(grid), ACCENT);
    }
}

void viewport_draw_ruler(const Viewport *viewport, Grid *grid, Rect line) {
    const Lulls *squeezed = &viewport->squeezed;
    if (!line.height) return;

    mark_cuts(viewport, grid, line);

    int free_from = 0;
    for (int i = 0; i < squeezed->count; i++) {
        if (cut_column(viewport, squeezed->at[i]) < 0) continue;

        draw_marks(viewport, grid, line, free_from, viewport_column(viewport, squeezed->at[i].from));
        free_from = viewport_column(viewport, squeezed->at[i].to) + 1;
    }
    draw_marks(viewport, grid, line, free_from, viewport->columns);
}

static bool is_filling(uint32_t character) {
    bool is_block = character >= GLYPH_LOWER_EIGHTH && character <= GLYPH_BLOCK;
    bool is_shade = character >= GLYPH_LIGHT_SHADE && character <= GLYPH_DARK_SHADE;
    return is_block || is_shade || character == GLYPH_HORIZONTAL;
}

static bool is_writing(const Grid *grid, int x, int y) {
    if (x < 0 || x >= grid->width) return false;

    uint32_t character = grid_cell(grid, x, y)->character;
    return character != ' ' && !is_filling(character);
}

/* Names stay whole, and so does a column that shows more than the squeezed stretch. */
static void draw_cut(const Viewport *viewport, Grid *grid, Rect rect, Lull lull) {
    int column = cut_column(viewport, lull), x = rect.x + column;
    if (column < 0 || column >= rect.width) return;

    bool is_all_cut = viewport_edge(viewport, column) >= lull.from && viewport_edge(viewport, column + 1) <= lull.to;
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        uint32_t character = grid_cell(grid, x, y)->character;
        bool is_between_words = is_writing(grid, x - 1, y) && is_writing(grid, x + 1, y);
        bool gives_way = character == ' ' ? !is_between_words : is_all_cut && is_filling(character);

        if (gives_way) grid_put(grid, x, y, cut_glyph(grid), style(INK_ACCENT, 0));
    }
}

void viewport_draw_cuts(const Viewport *viewport, Grid *grid, Rect rect) {
    for (int i = 0; i < viewport->squeezed.count; i++) draw_cut(viewport, grid, rect, viewport->squeezed.at[i]);
}

void viewport_explain_cuts(const Viewport *viewport, Grid *grid, Rect line) {
    double length = 0;
    for (int i = 0; i < viewport->squeezed.count; i++)
        length += viewport->squeezed.at[i].to - viewport->squeezed.at[i].from;

    Text text = {0};
    text_utf8(&text, cut_glyph(grid));
    text_printf(&text, " cuts out %s of idle time; u undoes that. Each %% is of the uncut run.",
                label_time(viewport_time(viewport, length)).text);
    grid_text(grid, line.x + 1, line.y, line.width - 1, text_str(&text), style(INK_ACCENT, 0));
    vec_free(&text);
}
