#include "path_lane.h"
#include "tracetop/base/sort.h"
#include "track_colours.h"
#include "track_turns.h"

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

static void draw_stretch(const TrackView *view, Grid *grid, Rect rect, PathCause cause, Legend *legend) {
    if (cause == CAUSES) return;

    /* Where the tracks' colours are of a key or of names, those of the causes would have two meanings. */
    const char *word = CAUSE_WORDS[cause];
    if (grid->colour && (view->colour_key || !view->index->has_roles)) {
        draw_ruled_stretch(grid, rect, word);
        return;
    }

    bool is_solid = grid->colour && cause != CAUSE_LATENCY && cause != CAUSE_UNEXPLAINED;
    if (is_solid) legend_add(legend, (Meaning){cause_ink(cause), word}, rect.width);
    else legend->patterns[cause] += rect.width;

    Style look = style(cause_ink(cause), is_solid ? LOOK_FILL : 0);
    grid_fill(grid, rect, is_solid ? ' ' : cause_glyph(grid, cause), look);
    if (rect.width >= (int)strlen(word) + 2) grid_text(grid, rect.x + 1, rect.y, rect.width - 1, word, look);
}

void path_lane_draw(const PathLane *lane, const TrackView *view, const Viewport *viewport, Grid *grid, Rect line,
                    Legend *legend) {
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

        draw_stretch(view, grid, (Rect){line.x + since, line.y, column - since, 1}, held, legend);
        held = cause;
        since = column;
    }
}
