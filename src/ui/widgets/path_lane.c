#include "path_lane.h"
#include "tracetop/base/sort.h"
#include "tracetop/ui/glyphs.h"
#include "track_colours.h"

/* Each cause has a glyph of its own, for terminals without colour. */
static const struct {
    uint32_t unicode;
    char ascii;
} LOOKS[CAUSES] = {
    [CAUSE_COMPUTE] = {GLYPH_BLOCK, '#'},     [CAUSE_COMM] = {GLYPH_DARK_SHADE, '='},
    [CAUSE_COPY] = {GLYPH_MEDIUM_SHADE, '+'}, [CAUSE_HOST] = {GLYPH_LIGHT_SHADE, '-'},
    [CAUSE_LATENCY] = {GLYPH_DOT, '.'},       [CAUSE_UNEXPLAINED] = {'?', '?'},
};

static void add_piece(void *context, const PathPiece *piece) {
    PathLane *lane = context;
    bool continues = lane->stretches.count && vec_last(&lane->stretches).cause == piece->cause &&
                     vec_last(&lane->stretches).to == piece->from;

    if (continues) vec_last(&lane->stretches).to = piece->to;
    else vec_push(&lane->stretches, (PathStretch){piece->from, piece->to, piece->cause});
}

static int earlier_first(const void *left, const void *right) {
    return COMPARE(((const PathStretch *)left)->from, ((const PathStretch *)right)->from);
}

void path_lane_fill(PathLane *lane, Run *run) {
    if (lane->is_filled) return;

    lane->is_filled = true;
    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->path) run->analyses.at[i]->path(run, add_piece, lane);
    if (lane->stretches.count) qsort(lane->stretches.at, lane->stretches.count, sizeof(PathStretch), earlier_first);
}

void path_lane_free(PathLane *lane) {
    vec_free(&lane->stretches);
    lane->is_filled = false;
}

/* CAUSES outside the path. */
static PathCause cause_at(const PathLane *lane, Ticks time) {
    size_t low = 0, high = lane->stretches.count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (lane->stretches.at[middle].from <= time) low = middle + 1;
        else high = middle;
    }
    return low && time < lane->stretches.at[low - 1].to ? lane->stretches.at[low - 1].cause : CAUSES;
}

/* The commonest at a few instants, which is cheap however many stretches a column holds. */
static PathCause cause_in(const PathLane *lane, Ticks from, Ticks to) {
    enum { SAMPLES = 15 };
    int votes[CAUSES + 1] = {0};
    PathCause commonest = CAUSES;

    for (int i = 0; i < SAMPLES; i++) {
        PathCause cause = cause_at(lane, from + (Ticks)(((Wide)to - from) * (2 * i + 1) / SAMPLES / 2));
        votes[cause]++;
        if (votes[cause] > votes[commonest]) commonest = cause;
    }
    return commonest;
}

static void draw_stretch(Grid *grid, Rect rect, PathCause cause, bool is_named) {
    if (cause == CAUSES) return;

    unsigned ink = cause_ink(cause);
    bool is_solid = grid->colour && cause != CAUSE_LATENCY && cause != CAUSE_UNEXPLAINED;
    Style look = style(ink, is_solid ? LOOK_FILL : 0);
    grid_fill(grid, rect, is_solid ? ' ' : glyph(grid, LOOKS[cause].unicode, LOOKS[cause].ascii), look);

    bool has_room = rect.width >= (int)strlen(CAUSE_WORDS[cause]) + 2;
    if (is_named && has_room) grid_text(grid, rect.x + 1, rect.y, rect.width - 1, CAUSE_WORDS[cause], look);
}

void path_lane_draw(const PathLane *lane, const TrackView *view, const Viewport *viewport, Grid *grid, Rect line,
                    unsigned *causes) {
    Rect label = cut_left(&line, track_label_width(line.width));
    grid_text(grid, label.x + 1, label.y, label.width - 2, "critical path", DIM);

    PathCause held = CAUSES;
    int since = 0;
    for (int column = 0; column <= line.width; column++) {
        PathCause cause = CAUSES;
        if (column < line.width)
            cause =
                cause_in(lane, track_view_edge(view, viewport, column), track_view_edge(view, viewport, column + 1));
        if (cause == held) continue;

        draw_stretch(grid, (Rect){line.x + since, line.y, column - since, 1}, held, true);
        *causes |= 1U << cause;
        held = cause;
        since = column;
    }
}

void path_lane_draw_legend(unsigned causes, Legend *legend, Grid *grid, Rect *line) {
    for (PathCause cause = CAUSE_HOST; cause < CAUSES; cause++) {
        if (!(causes & 1U << cause) || line->width < (int)strlen(CAUSE_WORDS[cause]) + 3) continue;

        const char **word = &legend->words[cause_ink(cause)];
        if (same_text(*word, CAUSE_WORDS[cause])) *word = NULL;

        draw_stretch(grid, (Rect){line->x + 1, line->y, 1, 1}, cause, false);
        cut_left(line, 3 + grid_text(grid, line->x + 3, line->y, line->width - 3, CAUSE_WORDS[cause], DIM));
    }
}
