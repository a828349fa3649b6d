/* The timeline's lines as cells: a label, then spans, marks, a counter or how busy a folded part is. */
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"
#include "tracetop/ui/tracks.h"
#include "track_colours.h"

/* A folded line looks at no more rows or tracks than this. */
enum { FOLDED_ROWS = 16, FOLDED_TRACKS = 64 };

/* The columns that a span needs to be a bar, and that a name needs to be worth showing in part. */
enum { SHORTEST_BAR = 3, SHORTEST_CUT_NAME = 10 };

/* With room for this much of its name, a bar has the colour of that. */
enum { READABLE_NAME = 8 };

/* Tells the least that is something from nothing. */
#define BARELY 1e-9

/* One line of the screen, from the viewport's first column. */
typedef struct {
    const TrackView *view;
    const Viewport *viewport;
    Grid *grid;
    int x, y;
    Legend *legend;
} Painter;

static Ticks edge(const Painter *painter, int column) {
    return track_view_edge(painter->view, painter->viewport, column);
}

static void paint(const Painter *painter, int column, uint32_t character, Style look) {
    grid_put(painter->grid, painter->x + column, painter->y, character, look);
}

static bool is_legible(const Painter *painter, const char *name, int width) {
    return width >= SHORTEST_CUT_NAME || display_width(name, painter->grid->ascii) <= width;
}

static void paint_name(const Painter *painter, int column, int width, const char *name, Style look) {
    if (!name || !is_legible(painter, name, width)) return;
    grid_name(painter->grid, painter->x + column, painter->y, width, name, look);
}

static void paint_level(const Painter *painter, int column, double level, unsigned ink) {
    paint(painter, column, level_glyph(level, painter->grid->ascii), style(ink, 0));
}

static double busy_share(LaneCell cell, Ticks from, Ticks to) {
    return (double)cell.busy / ((double)to - (double)from);
}

/* Notes it in the legend. */
static unsigned meaning_ink(const Painter *painter, uint32_t span, int cells) {
    return legend_add(painter->legend, span_meaning(painter->view, span), cells);
}

/* A short bar has no room for the prefix that its neighbours share: "file.py(3): ", "aten::" or "aten.". */
static const char *bar_label(const char *name, int room) {
    if (strlen(name) <= (size_t)room || strchr(name, '<')) return name;

    const char *colon = strrchr(name, ':');
    if (colon && colon > name && colon[1]) {
        if (colon[1] == ' ') return colon + 2;
        if (colon[-1] == ':') return colon + 1;
    }

    const char *dot = strchr(name, '.');
    if (dot && strchr(dot + 1, '.') && !strchr(name, '/')) return dot + 1;
    return name;
}

/* A span that has the columns [from, to) to itself. */
typedef struct {
    uint32_t span;
    int from, to;
    bool chosen, selected;
} Bar;

static Style bar_text_style(const Grid *grid, const Bar *bar, unsigned ink) {
    if (bar->selected) return SELECTED;
    if (grid->colour) return style(ink, LOOK_FILL);
    return bar->chosen ? PLAIN : DIM;
}

static void fill_bar(const Painter *painter, const Bar *bar, uint32_t character, Style look) {
    for (int column = bar->from; column < bar->to; column++) paint(painter, column, character, look);
}

static uint32_t bracketed_filling(const Bar *bar) {
    if (bar->selected) return '#';
    return bar->chosen ? '=' : '-';
}

static unsigned bar_ink(const Painter *painter, const Bar *bar) {
    int cells = bar->to - bar->from, room = cells - 1;
    if (!bar->chosen || bar->selected) return INK_GREY;

    const char *label = bar_label(span_name(painter->view->run, bar->span), room);
    bool is_named = room >= READABLE_NAME && is_legible(painter, label, room);
    if (!is_named || !takes_name_ink(painter->view, bar->span)) return meaning_ink(painter, bar->span, cells);

    painter->legend->by_name += cells;
    return name_ink(painter->view, bar->span);
}

static void draw_bar(const Painter *painter, const Bar *bar) {
    const Grid *grid = painter->grid;
    const Run *run = painter->view->run;
    int room = bar->to - bar->from - 1;
    unsigned ink = bar_ink(painter, bar);
    Style look = bar_text_style(grid, bar, ink);

    if (grid->colour && !grid->ascii) {
        fill_bar(painter, bar, GLYPH_BLOCK, bar->selected ? PLAIN : style(ink, 0));
        paint(painter, bar->from, GLYPH_LEFT_EIGHTH, look);
    } else {
        bool ends_later = bar->to == painter->viewport->columns && span_end(run, bar->span) > edge(painter, bar->to);
        fill_bar(painter, bar, bracketed_filling(bar), look);
        paint(painter, bar->from, '[', look);
        paint(painter, bar->to - 1, ends_later ? '>' : ']', look);
        room--;
    }

    bool starts_earlier = run->start[bar->span] < edge(painter, 0);
    if (starts_earlier) paint(painter, bar->from, glyph(grid, GLYPH_LEFT_ANGLE, '<'), look);

    paint_name(painter, bar->from + 1, room, bar_label(span_name(run, bar->span), room), look);
}

typedef struct {
    LaneCell cell;
    bool chosen;
} RowColumn;

/* A column of spans too short for bars shows how busy it is. */
static void draw_busy(const Painter *painter, int column, const RowColumn *shown) {
    double busy = busy_share(shown->cell, edge(painter, column), edge(painter, column + 1));
    unsigned ink = shown->chosen ? meaning_ink(painter, shown->cell.owner, 1) : INK_GREY;
    bool dim = !shown->chosen && !painter->grid->colour;

    paint(painter, column, level_glyph(busy + BARELY, painter->grid->ascii), style(ink, dim ? LOOK_DIM : 0));
}

/* The columns [from, to) have one owner. */
static void draw_stretch(const Painter *painter, const RowColumn *row, int from, int to) {
    uint32_t span = row[from].cell.owner;
    if (span == NONE) return;

    if (to - from >= SHORTEST_BAR) {
        Bar bar = {span, from, to, row[from].chosen, span == painter->view->span};
        draw_bar(painter, &bar);
    } else {
        for (int column = from; column < to; column++) draw_busy(painter, column, &row[column]);
    }
}

static void draw_row(const Painter *painter, const TrackLine *line) {
    int columns = painter->viewport->columns;
    RowColumn *row = xmalloc((size_t)columns, sizeof *row);
    for (int column = 0; column < columns; column++)
        row[column].cell = track_view_cell(painter->view, painter->viewport, line, column, &row[column].chosen);

    int from = 0;
    while (from < columns) {
        int to = from + 1;
        while (to < columns && row[to].cell.owner == row[from].cell.owner) to++;

        draw_stretch(painter, row, from, to);
        from = to;
    }
    free(row);
}

/* The cell of the first row that has anything in a column. */
static RowColumn top_cell(const Painter *painter, uint32_t track, int column) {
    uint32_t rows = MIN(lane_rows(track_view_lane(painter->view, track)), FOLDED_ROWS);
    RowColumn shown = {.cell.owner = NONE};

    for (uint32_t row = 0; row < rows && !shown.cell.count; row++) {
        TrackLine line = {.kind = SHOW_ROW, .track = track, .row = row};
        shown.cell = track_view_cell(painter->view, painter->viewport, &line, column, &shown.chosen);
    }
    return shown;
}

/* The busy share of the tracks [first, end), as heights. */
static void draw_strip(const Painter *painter, uint32_t first, uint32_t end) {
    const TrackView *view = painter->view;
    end = MIN(end, first + FOLDED_TRACKS);

    for (int column = 0; column < painter->viewport->columns; column++) {
        Ticks from = edge(painter, column);
        Ticks to = edge(painter, column + 1);
        double busy = 0;
        int counted = 0;
        LaneCell busiest = {.owner = NONE, .busy = -1};

        for (uint32_t track = first; track < end; track++) {
            const Lane *lane = track_view_lane(view, track);
            if (!lane_rows(lane) || view->run->tracks.at[track].kind == TRACK_SUMMARY) continue;

            RowColumn shown = top_cell(painter, track, column);
            counted++;
            if (!shown.cell.count) continue;

            busy += busy_share(shown.cell, from, to) + BARELY;
            if (shown.chosen && shown.cell.busy > busiest.busy) busiest = shown.cell;
        }

        unsigned ink = busiest.owner == NONE ? INK_GREY : meaning_ink(painter, busiest.owner, 1);
        if (busy > 0) paint_level(painter, column, busy / counted, ink);
    }
}

/* From the right, so that each name knows its room. */
static void draw_marks(const Painter *painter, const Track *track) {
    const Run *run = painter->view->run;
    int next = painter->viewport->columns;

    for (int column = next - 1; column >= 0; column--) {
        uint32_t mark = track_first_mark_from(run, track, edge(painter, column));
        if (mark == track->end_mark || run->marks.at[mark].time >= edge(painter, column + 1)) continue;

        const char *name = run_text(run, run->marks.at[mark].name);
        paint(painter, column, glyph(painter->grid, GLYPH_POINT_UP, '^'), PLAIN);

        int room = next - column - 2;
        paint_name(painter, column + 1, room, name, DIM);
        next = column;
    }
}

/* The highest sample in a column. A counter keeps its value until its next sample, and is NaN before its first. */
static double counter_value(const Painter *painter, const Track *track, int column) {
    const Run *run = painter->view->run;
    uint32_t from = track_first_mark_from(run, track, edge(painter, column));
    uint32_t to = track_first_mark_from(run, track, edge(painter, column + 1));

    if (from == to && from > track->first_mark) return run->marks.at[from - 1].value;
    return track_index_peak(painter->view->index, run, from, to);
}

/* What the least and the full height of a counter stand for. It holds 0 and every value in view. */
typedef struct {
    double low, high;
} Scale;

static Scale counter_scale(const Painter *painter, const Track *track) {
    Scale scale = {0};

    for (int column = 0; column < painter->viewport->columns; column++) {
        double value = counter_value(painter, track, column);
        scale = (Scale){fmin(scale.low, value), fmax(scale.high, value)};
    }
    return scale;
}

static void draw_counter(const Painter *painter, const Track *track) {
    Scale scale = counter_scale(painter, track);

    for (int column = 0; column < painter->viewport->columns; column++) {
        double value = counter_value(painter, track, column);
        if (isnan(value)) continue;

        double level = (value - scale.low) / (scale.high - scale.low);
        paint_level(painter, column, fmax(level, BARELY), INK_PLAIN);
    }
}

static void draw_line(const Painter *painter, const TrackLine *line) {
    const Track *track = &painter->view->run->tracks.at[line->track];

    switch (line->kind) {
    case SHOW_PROCESS: break;
    case SHOW_PROCESS_FOLDED: draw_strip(painter, line->track, line->end_track); break;
    case SHOW_TRACK_FOLDED: draw_strip(painter, line->track, line->track + 1); break;
    case SHOW_ROW: draw_row(painter, line); break;
    case SHOW_MARKS: draw_marks(painter, track); break;
    case SHOW_COUNTER: draw_counter(painter, track); break;
    }
}

static void draw_process_label(const TrackView *view, const TrackLine *line, Grid *grid, Rect rect, bool current) {
    enum { INDENT = 3 };
    const Track *track = &view->run->tracks.at[line->track];
    Style look = current ? SELECTED : BOLD;
    bool open = line->kind == SHOW_PROCESS;

    /* Nothing else is drawn on the line of an open process. */
    int width = open && !current ? view->body.width : rect.width;
    const char *name = run_text(view->run, track->slot[TRACK_PROCESS]);

    grid_put(grid, rect.x, rect.y, current ? '>' : ' ', look);
    grid_put(grid, rect.x + 1, rect.y, fold_glyph(grid, open), look);
    grid_name(grid, rect.x + INDENT, rect.y, width - INDENT - 1, name, look);
}

/* The top of a counter's scale, how many of a track's rows are left out, or else how busy it is. */
static Label track_note(const Painter *painter, const TrackLine *line) {
    const TrackView *view = painter->view;
    const Run *run = view->run;
    if (line->kind == SHOW_COUNTER) {
        Label high = label_quantity(counter_scale(painter, &run->tracks.at[line->track]).high);
        return label_format("%s%.20s", painter->grid->ascii ? "<=" : "\u2264", high.text);
    }

    if (line->hidden_rows && line->first) return label_format("+%u", line->hidden_rows);
    if (line->hidden_rows) return label_format("%u more", line->hidden_rows);
    if (!line->first || line_shows_marks(line) || run->tracks.at[line->track].kind == TRACK_SUMMARY)
        return (Label){{0}};

    Ticks busy = lane_busy(view->index->lanes[line->track]);
    return label_format("%.0f%%", percent_of((long double)busy, (long double)run->extent));
}

static const char *track_name(const Run *run, uint32_t number, int room, bool ascii) {
    static const char prefix[] = "thread ";
    const Track *track = &run->tracks.at[number];

    bool follows_its_thread = number > 0 && track[-1].slot[TRACK_TID] == track->slot[TRACK_TID];
    if (track->kind == TRACK_SUMMARY && follows_its_thread) return " summaries";

    const char *name = run_text(run, track->slot[TRACK_LABEL]);
    if (display_width(name, ascii) > room && starts_with(name, prefix)) return name + strlen(prefix);
    return name;
}

static Style track_style(const Track *track, bool current) {
    if (current) return SELECTED;
    return track->kind == TRACK_SUMMARY ? DIM : PLAIN;
}

static uint32_t track_sign(const TrackView *view, const TrackLine *line, bool current) {
    if (current) return '>';
    return line->first && view->states.at[line->track].pinned ? '*' : ' ';
}

static void draw_track_label(const Painter *painter, const TrackLine *line, Rect rect, bool current) {
    enum { INDENT = 2 };
    const TrackView *view = painter->view;
    Grid *grid = painter->grid;
    Style look = track_style(&view->run->tracks.at[line->track], current);
    grid_put(grid, rect.x, rect.y, track_sign(view, line, current), look);

    Label note = track_note(painter, line);
    int used = grid_right(grid, rect.x, rect.y, rect.width - 1, note.text, current ? SELECTED : DIM);
    if (!line->first) return;

    int room = rect.width - INDENT - 1;
    if (used) room -= used + 1;
    grid_name(grid, rect.x + INDENT, rect.y, room, track_name(view->run, line->track, room, grid->ascii), look);
}

static void draw_label(const Painter *painter, const TrackLine *line, Rect rect, bool current) {
    if (current) grid_fill(painter->grid, (Rect){rect.x, rect.y, rect.width - 1, 1}, ' ', SELECTED);

    if (is_process(line)) draw_process_label(painter->view, line, painter->grid, rect, current);
    else draw_track_label(painter, line, rect, current);
}

static bool selection_has_bar(const Painter *painter, const TrackLine *line, int cursor) {
    const TrackView *view = painter->view;
    if (view->span == NONE || line->kind != SHOW_ROW) return false;

    int from = MAX(cursor - SHORTEST_BAR + 1, 0);
    int to = MIN(cursor + SHORTEST_BAR, painter->viewport->columns);
    int owned = 0;
    for (int column = from; column < to; column++) {
        bool chosen = false;
        if (track_view_cell(view, painter->viewport, line, column, &chosen).owner == view->span) owned++;
    }
    return owned >= SHORTEST_BAR;
}

/* Where the selection has no bar of its own, a mark shows the cursor. */
static void draw_cursor(const Painter *painter, const TrackLine *line) {
    Grid *grid = painter->grid;
    int column = viewport_column(painter->viewport, painter->viewport->cursor);
    if (selection_has_bar(painter, line, column) || painter->x + column >= grid->width) return;

    GridCell *cell = grid_cell(grid, painter->x + column, painter->y);
    if (painter->view->span != NONE) paint(painter, column, '*', SELECTED);
    else if (cell->character == ' ') paint(painter, column, glyph(grid, GLYPH_VERTICAL, '|'), ACCENT);
    else cell->style = SELECTED;
}

static const char *why_empty(const Run *run) {
    if (!run->drawn_count) return "There is nothing to draw.";
    return "No track is in view: Backspace widens it, and E shows hidden ones.";
}

void track_view_draw(TrackView *view, const Viewport *viewport, Grid *grid, Rect rect, bool focused, Legend *legend) {
    enum { MARGIN = 2 };
    view->body = rect;
    view->top = scrolled_to(view->top, view->cursor, view->lines.count, rect.height);

    if (!view->lines.count) {
        grid_text(grid, rect.x + MARGIN, rect.y + 1, rect.width - MARGIN, why_empty(view->run), DIM);
        return;
    }

    int labels = track_label_width(rect.width);
    size_t shown = MIN(view->lines.count - view->top, (size_t)rect.height);
    for (size_t i = 0; i < shown; i++) {
        const TrackLine *line = &view->lines.at[view->top + i];
        bool current = focused && view->top + i == view->cursor;
        Painter painter = {view, viewport, grid, rect.x + labels, rect.y + (int)i, legend};

        draw_line(&painter, line);
        draw_label(&painter, line, (Rect){rect.x, painter.y, labels, 1}, current);
        if (current) draw_cursor(&painter, line);
    }
}
