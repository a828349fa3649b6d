/* The lines from the selected span to what it launched, waited for or flows to. They pass behind other spans. */
#include "tracetop/ui/glyphs.h"
#include "tracetop/ui/tracks.h"

enum { RIGHT_ANGLE = 0x203A };

/* A place in the lanes: its column may be one outside the view, and its line one outside the page. */
typedef struct {
    int column, line;
} Spot;

static Spot spot_of(const TrackView *view, const Viewport *viewport, size_t line, Ticks time) {
    int64_t on_page = (int64_t)line - (int64_t)view->top;
    return (Spot){viewport_column(viewport, track_view_time(view, viewport, time)),
                  (int)CLAMP(on_page, -1, view->body.height)};
}

static void put_behind(Grid *grid, Rect lanes, Spot spot, uint32_t character) {
    int x = lanes.x + spot.column, y = lanes.y + spot.line;
    if (!rect_holds(lanes, x, y) || x >= grid->width || y >= grid->height) return;

    if (grid_cell(grid, x, y)->character == ' ') grid_put(grid, x, y, character, ACCENT);
}

static uint32_t corner(Spot from, Spot to) {
    if (to.line > from.line) return to.column > from.column ? GLYPH_BOTTOM_LEFT : GLYPH_BOTTOM_RIGHT;
    return to.column > from.column ? GLYPH_TOP_LEFT : GLYPH_TOP_RIGHT;
}

/* An end that is out of view points to where it is. */
static uint32_t end_glyph(const Grid *grid, Rect lanes, Spot end) {
    if (end.column < 0) return glyph(grid, GLYPH_LEFT_ANGLE, '<');
    if (end.column >= lanes.width) return glyph(grid, RIGHT_ANGLE, '>');
    if (end.line < 0) return glyph(grid, GLYPH_POINT_UP, '^');
    if (end.line >= lanes.height) return glyph(grid, GLYPH_POINT_DOWN, 'v');
    return glyph(grid, GLYPH_DIAMOND, '@');
}

static void draw_link(Grid *grid, Rect lanes, Spot from, Spot to) {
    for (int line = MIN(from.line, to.line) + 1; line < MAX(from.line, to.line); line++)
        put_behind(grid, lanes, (Spot){from.column, line}, glyph(grid, GLYPH_VERTICAL, '|'));
    for (int column = MIN(from.column, to.column) + 1; column < MAX(from.column, to.column); column++)
        put_behind(grid, lanes, (Spot){column, to.line}, glyph(grid, GLYPH_HORIZONTAL, '-'));
    if (from.line != to.line) put_behind(grid, lanes, (Spot){from.column, to.line}, glyph(grid, corner(from, to), '+'));

    int x = lanes.x + CLAMP(to.column, 0, lanes.width - 1), y = lanes.y + CLAMP(to.line, 0, lanes.height - 1);
    bool covers_selection = from.column == to.column && from.line == to.line;
    if (!covers_selection) grid_put(grid, x, y, end_glyph(grid, lanes, to), style(INK_ACCENT, LOOK_REVERSE));
}

void track_view_draw_links(const TrackView *view, const Viewport *viewport, Grid *grid, const IndexList *ends) {
    const Run *run = view->run;
    Rect lanes = view->body;
    cut_left(&lanes, track_label_width(lanes.width));
    if (lanes.width < 1 || lanes.height < 1) return;

    for (size_t i = 0; i < ends->count; i++) {
        uint32_t end = ends->at[i];
        size_t line = track_view_line_of(view, end);
        if (line == view->lines.count) continue;

        /* It leaves the selected span where that is nearest to the other. */
        Ticks leaves = CLAMP(run->start[end], run->start[view->span], span_end(run, view->span));
        draw_link(grid, lanes, spot_of(view, viewport, view->cursor, leaves),
                  spot_of(view, viewport, line, run->start[end]));
    }
}
