#include "tracetop/base/utf8.h"
#include "tracetop/ui/tracks.h"

/* A folded line looks at no more rows or tracks than this. */
enum { FOLDED_ROWS = 16, FOLDED_TRACKS = 64, LEAST_LABELLED = 3 };

typedef struct {
    const TrackView *view;
    const Viewport *viewport;
    Grid *grid;
    int x, y;
} Painter;

int track_label_width(int width) { return CLAMP(width / 6 + 7, 12, 34); }

static Ticks edge(const Painter *painter, int column) {
    return track_view_ticks(painter->view, painter->viewport, viewport_edge(painter->viewport, column));
}

static uint32_t shade(const Grid *grid, double busy) {
    static const uint32_t shades[] = {0x2591, 0x2592, 0x2593, 0x2588};
    int level = busy > 0.9 ? 3 : busy > 0.6 ? 2 : busy > 0.3;
    return glyph(grid, shades[level], ".:+#"[level]);
}

unsigned track_value_ink(const Run *run, const Key *key, StrId value) {
    const IndexList *values = key_distinct(run, key);
    for (unsigned i = 0; i < MIN(values->count, HUES); i++)
        if (values->at[i] == value) return INK_HUE + i;
    return value ? INK_HUE + value % HUES : INK_GREY;
}

static unsigned ink_of(const TrackView *view, uint32_t span, bool chosen) {
    const Run *run = view->run;
    if (!chosen || span >= run->span_count) return INK_GREY;
    return view->colour_key ? track_value_ink(run, view->colour_key, key_value(run, view->colour_key, span))
                            : hue_of(run_text(run, span_slot(run, span, SITE_NAME)));
}

/* A short bar has no room for the prefix that its neighbours share: "file.py(3): ", "aten::" or "aten.". */
static const char *bar_label(const char *name, int room) {
    const char *colon = strrchr(name, ':'), *dot = strchr(name, '.');
    if (strlen(name) <= (size_t)room || strchr(name, '<')) return name;
    if (colon && colon > name && colon[1] && (colon[1] == ' ' || colon[-1] == ':'))
        return colon + 1 + (colon[1] == ' ');
    return dot && strchr(dot + 1, '.') && !strchr(name, '/') ? dot + 1 : name;
}

/* A span that has columns to itself: a labelled bar. */
static void draw_bar(const Painter *painter, int from, int to, uint32_t span, bool chosen) {
    Grid *grid = painter->grid;
    const Run *run = painter->view->run;
    unsigned ink = ink_of(painter->view, span, chosen);
    Rect bar = {painter->x + from, painter->y, to - from, 1};
    bool selected = span == painter->view->span, solid = grid->colour && !grid->ascii;
    Style label = selected ? SELECTED : grid->colour ? style(ink, LOOK_FILL) : chosen ? PLAIN : DIM;
    if (solid) grid_fill(grid, bar, 0x2588, selected ? PLAIN : style(ink, 0));
    else grid_fill(grid, bar, selected ? '#' : chosen ? '=' : '-', label);
    grid_put(grid, bar.x, bar.y,
             run->start[span] < edge(painter, 0) ? glyph(grid, 0x2039, '<')
             : solid                             ? 0x258F
                                                 : '[',
             label);
    if (!solid)
        grid_put(grid, bar.x + bar.width - 1, bar.y,
                 to == painter->viewport->columns && span_end(run, span) > edge(painter, to) ? '>' : ']', label);
    int room = bar.width - 1 - !solid;
    if (room >= 3) grid_name(grid, bar.x + 1, bar.y, room, bar_label(span_name(run, span), room), label);
}

static void draw_row(const Painter *painter, const TrackLine *line) {
    const TrackView *view = painter->view;
    int columns = painter->viewport->columns;
    LaneCell *cells = xmalloc((size_t)columns, sizeof *cells);
    bool *chosen = xmalloc((size_t)columns, sizeof *chosen);
    for (int column = 0; column < columns; column++)
        cells[column] = track_view_cell(view, painter->viewport, line, column, &chosen[column]);
    for (int from = 0, to = 0; from < columns; from = to) {
        uint32_t span = cells[from].owner;
        while (to < columns && cells[to].owner == span) to++;
        if (span != NONE && to - from >= LEAST_LABELLED) draw_bar(painter, from, to, span, chosen[from]);
        for (int column = from; span != NONE && to - from < LEAST_LABELLED && column < to; column++) {
            double busy =
                (double)cells[column].busy / ((double)edge(painter, column + 1) - (double)edge(painter, column));
            Style look =
                style(ink_of(view, span, chosen[column]), chosen[column] || painter->grid->colour ? 0 : LOOK_DIM);
            grid_put(painter->grid, painter->x + column, painter->y, shade(painter->grid, busy), look);
        }
    }
    free(cells);
    free(chosen);
}

/* The busy share of some tracks, as heights. */
static void draw_strip(const Painter *painter, uint32_t first, uint32_t end) {
    end = MIN(end, first + FOLDED_TRACKS);
    for (int column = 0; column < painter->viewport->columns; column++) {
        Ticks from = edge(painter, column), to = edge(painter, column + 1);
        double busy = 0, tracks = 0;
        for (uint32_t track = first; track < end; track++) {
            const Lane *lane = painter->view->index->lanes[track];
            if (!lane_rows(lane) || painter->view->run->tracks.at[track].kind == TRACK_SUMMARY) continue;
            LaneCell cell = {0};
            for (uint32_t row = 0; !cell.count && row < MIN(lane_rows(lane), FOLDED_ROWS); row++)
                cell = lane_cell(lane, row, from, to);
            busy += cell.count ? (double)cell.busy / ((double)to - (double)from) + 1e-9 : 0;
            tracks++;
        }
        if (busy > 0)
            grid_put(painter->grid, painter->x + column, painter->y, level_glyph(busy / tracks, painter->grid->ascii),
                     style(INK_BAR, 0));
    }
}

uint32_t track_first_mark_from(const Run *run, const Track *track, Ticks time) {
    uint32_t low = track->first_mark, high = track->end_mark;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (run->marks.at[middle].time < time) low = middle + 1;
        else high = middle;
    }
    return low;
}

static void draw_marks(const Painter *painter, const Track *track) {
    const Run *run = painter->view->run;
    int next = painter->viewport->columns;
    for (int column = next; column--;) {
        uint32_t mark = track_first_mark_from(run, track, edge(painter, column));
        if (mark == track->end_mark || run->marks.at[mark].time >= edge(painter, column + 1)) continue;
        const char *name = run_text(run, run->marks.at[mark].name);
        grid_put(painter->grid, painter->x + column, painter->y, glyph(painter->grid, 0x25B4, '^'),
                 style(hue_of(name), 0));
        if (next - column > 6)
            grid_name(painter->grid, painter->x + column + 1, painter->y, next - column - 2, name, DIM);
        next = column;
    }
}

static double highest_sample(const TrackView *view, uint32_t from, uint32_t to) {
    double highest = NAN;

    while (from < to) {
        bool takes_block = from % PEAK_BLOCK == 0 && to - from >= PEAK_BLOCK;
        highest = fmax(highest, takes_block ? view->index->peaks[from / PEAK_BLOCK] : view->run->marks.at[from].value);
        from += takes_block ? PEAK_BLOCK : 1;
    }
    return highest;
}

/* A counter keeps its value until its next sample. Heights are of the highest in view. */
static void draw_counter(const Painter *painter, const Track *track) {
    const Run *run = painter->view->run;
    int columns = painter->viewport->columns;
    double *values = xmalloc((size_t)columns, sizeof *values), low = 0, high = 0;
    for (int column = 0; column < columns; column++) {
        uint32_t from = track_first_mark_from(run, track, edge(painter, column)),
                 to = track_first_mark_from(run, track, edge(painter, column + 1));
        values[column] = from == to && from > track->first_mark ? run->marks.at[from - 1].value : NAN;
        values[column] = fmax(values[column], highest_sample(painter->view, from, to));
        low = fmin(low, values[column]);
        high = fmax(high, values[column]);
    }
    for (int column = 0; column < columns; column++)
        if (!isnan(values[column]))
            grid_put(painter->grid, painter->x + column, painter->y,
                     level_glyph(fmax((values[column] - low) / (high - low), 1e-9), painter->grid->ascii),
                     style(INK_BETTER, 0));
    free(values);
}

static void draw_label(const TrackView *view, const TrackLine *line, Grid *grid, Rect rect, bool current) {
    const Run *run = view->run;
    const Track *track = &run->tracks.at[line->track];
    Style look = current ? SELECTED : is_process(line) ? BOLD : track->kind == TRACK_SUMMARY ? DIM : PLAIN;
    if (current) grid_fill(grid, (Rect){rect.x, rect.y, rect.width - 1, 1}, ' ', look);
    grid_put(grid, rect.x, rect.y,
             current                                                                   ? '>'
             : view->states.at[line->track].pinned && line->first && !is_process(line) ? '*'
                                                                                       : ' ',
             look);
    if (is_process(line)) {
        grid_put(grid, rect.x + 1, rect.y,
                 line->kind == SHOW_PROCESS ? glyph(grid, 0x25BE, '-') : glyph(grid, 0x25B8, '+'), look);
        grid_name(grid, rect.x + 3, rect.y,
                  line->kind == SHOW_PROCESS && !current ? view->body.width - 4 : rect.width - 4,
                  run_text(run, track->slot[TRACK_PROCESS]), look);
        return;
    }
    Label note = {{0}};
    if (line->hidden_rows) note = label_format(line->first ? "+%u" : "%u more", line->hidden_rows);
    else if (line->first && line->kind <= SHOW_TRACK_FOLDED && track->kind != TRACK_SUMMARY)
        note = label_format(
            "%.0f%%", percent_of((long double)lane_busy(view->index->lanes[line->track]), (long double)run->extent));
    int used = grid_right(grid, rect.x, rect.y, rect.width - 1, note.text, current ? look : DIM);
    const char *label = run_text(run, track->slot[TRACK_LABEL]);
    int room = rect.width - 3 - used - (used > 0);
    if (display_width(label, grid->ascii) > room && starts_with(label, "thread ")) label += strlen("thread ");
    if (track->kind == TRACK_SUMMARY && line->track && track[-1].slot[TRACK_TID] == track->slot[TRACK_TID])
        label = " summaries";
    if (line->first) grid_name(grid, rect.x + 2, rect.y, room, label, look);
}

void track_view_draw(TrackView *view, const Viewport *viewport, Grid *grid, Rect rect, bool focused) {
    int labels = track_label_width(rect.width), cursor = viewport_column(viewport, viewport->cursor);
    view->body = rect;
    view->top = scrolled_to(view->top, view->cursor, view->lines.count, rect.height);
    if (!view->lines.count)
        grid_text(grid, rect.x + 2, rect.y + 1, rect.width - 2,
                  view->run->drawn_count ? "No track is in view: Backspace widens it, and E shows hidden ones."
                                         : "There is nothing to draw.",
                  DIM);
    for (size_t i = view->top; i < view->lines.count && i - view->top < (size_t)rect.height; i++) {
        const TrackLine *line = &view->lines.at[i];
        const Track *track = &view->run->tracks.at[line->track];
        Painter painter = {view, viewport, grid, rect.x + labels, rect.y + (int)(i - view->top)};
        bool current = focused && i == view->cursor, chosen = false;
        if (line->kind == SHOW_ROW) draw_row(&painter, line);
        else if (line->kind == SHOW_MARKS) draw_marks(&painter, track);
        else if (line->kind == SHOW_COUNTER) draw_counter(&painter, track);
        else if (line->kind != SHOW_PROCESS)
            draw_strip(&painter, line->track, line->kind == SHOW_PROCESS_FOLDED ? line->row : line->track + 1);
        draw_label(view, line, grid, (Rect){rect.x, painter.y, labels, 1}, current);
        /* Where the selection has no bar of its own, a mark shows the cursor. */
        int owned = 0;
        for (int column = cursor - 2; current && view->span != NONE && line->kind == SHOW_ROW && column <= cursor + 2;
             column++)
            owned += column >= 0 && column < viewport->columns &&
                     track_view_cell(view, viewport, line, column, &chosen).owner == view->span;
        if (!current || owned >= LEAST_LABELLED || painter.x + cursor >= grid->width) continue;
        GridCell *cell = grid_cell(grid, painter.x + cursor, painter.y);
        if (view->span != NONE) grid_put(grid, painter.x + cursor, painter.y, '*', SELECTED);
        else if (cell->character == ' ')
            grid_put(grid, painter.x + cursor, painter.y, glyph(grid, 0x2502, '|'), ACCENT);
        else cell->style = SELECTED;
    }
}
