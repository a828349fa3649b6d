#include "track_turns.h"
#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"
#include "track_colours.h"

static void add_span(TurnLane *lane, Map *places, const Run *run, uint32_t span) {
    StrId value = key_value(run, lane->key, span);
    if (!value) return;

    uint32_t place = map_number(places, value);
    if (place == lane->turns.count) vec_push(&lane->turns, (Turn){INT64_MAX, INT64_MIN, value});

    Turn *turn = &lane->turns.at[place];
    turn->from = MIN(turn->from, run->start[span]);
    turn->to = MAX(turn->to, span_end(run, span));
}

/* A turn lasts from its first span to its last; a step, until the work that it launched ends. */
static void add_turns(TurnLane *lane, const Run *run) {
    Map places = {0};

    for (size_t i = 0; i < run->steps.count; i++) add_span(lane, &places, run, run->steps.at[i]);
    for (uint32_t span = 0; span < run->span_count; span++)
        if (!run->steps.count || span_is_work(run, span)) add_span(lane, &places, run, span);
    map_free(&places);
}

/* The host runs ahead of the device, so a step is drawn from where the one before it ends. */
static void queue_steps(TurnLane *lane) {
    for (size_t i = 1; i < lane->turns.count; i++) {
        Turn *turn = &lane->turns.at[i];
        turn->from = MAX(turn->from, turn[-1].to < turn->to ? turn[-1].to : turn[-1].from);
    }
}

static int earlier_first(const void *left, const void *right) {
    const Turn *a = left, *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->value, b->value);
}

bool turn_lane_fill(TurnLane *lane, Run *run, Progress *progress) {
    const char *name = run_sequence_key(run);
    if (lane->is_filled || !name || (run_has_launches(run) && !run->steps.count)) return true;

    Error ignored;
    if (run_key(run, name, progress, &lane->key, &ignored) && lane->key) add_turns(lane, run);

    lane->is_filled = !progress_cancelled(progress);
    if (!lane->is_filled) lane->turns.count = 0;
    if (!lane->turns.count) lane->key = NULL;
    else qsort(lane->turns.at, lane->turns.count, sizeof(Turn), earlier_first);

    if (run->steps.count) queue_steps(lane);
    return lane->is_filled;
}

/* The last to start before the column ends, if it reaches into it; or NULL. */
static const Turn *turn_in(const TrackView *view, const Viewport *viewport, int column) {
    const TurnLane *lane = &view->index->sequence;
    Ticks from = track_view_edge(view, viewport, column), to = track_view_edge(view, viewport, column + 1);
    size_t low = 0, high = lane->turns.count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (lane->turns.at[middle].from < to) low = middle + 1;
        else high = middle;
    }
    return low && lane->turns.at[low - 1].to > from ? &lane->turns.at[low - 1] : NULL;
}

/* A name is given whole or not at all, since part of a number is another number. The tick parts it from the last. */
static void draw_tick_and_name(Grid *grid, Rect rect, const char *name, Style look) {
    grid_put(grid, rect.x, rect.y, glyph(grid, GLYPH_LEFT_EIGHTH, '|'), look);
    if (display_width(name, grid->ascii) < rect.width) grid_text(grid, rect.x + 1, rect.y, rect.width - 1, name, look);
}

void draw_ruled_stretch(Grid *grid, Rect rect, const char *name) {
    grid_fill(grid, rect, glyph(grid, GLYPH_HORIZONTAL, '-'), DIM);
    draw_tick_and_name(grid, rect, name, PLAIN);
}

static void draw_turn(const TrackView *view, const Turn *turn, Grid *grid, Rect rect, Legend *legend) {
    const char *name = run_text(view->run, turn->value);
    if (!grid->colour || view->colour_key != view->index->sequence.key) {
        draw_ruled_stretch(grid, rect, name);
        return;
    }

    Meaning meaning = value_meaning(view->run, view->colour_key, turn->value);
    Style look = style(legend_add(legend, meaning, rect.width), LOOK_FILL);
    grid_fill(grid, rect, ' ', look);
    draw_tick_and_name(grid, rect, name, look);
}

void turn_lane_draw(const TrackView *view, const Viewport *viewport, Grid *grid, Rect line, Legend *legend) {
    Rect label = cut_left(&line, track_label_width(line.width));
    bool follows_device = view->run->steps.count && run_has_work(view->run);
    const char *title = follows_device ? "device steps" : run_sequence_noun(view->run);
    grid_text(grid, label.x + 1, label.y, label.width - 2, title, BOLD);

    const Turn *held = NULL;
    int since = 0;
    for (int column = 0; column <= line.width; column++) {
        const Turn *turn = column < line.width ? turn_in(view, viewport, column) : NULL;
        if (turn == held) continue;

        if (held) draw_turn(view, held, grid, (Rect){line.x + since, line.y, column - since, 1}, legend);
        held = turn;
        since = column;
    }
}
