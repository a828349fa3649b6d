/* The widget that shows a run's tracks over time. Two of them can share one Viewport. */
#ifndef TRACETOP_UI_TRACKS_H
#define TRACETOP_UI_TRACKS_H

#include "tracetop/query/query.h"
#include "tracetop/store/lanes.h"
#include "tracetop/ui/grid.h"
#include "tracetop/ui/keys.h"

/* In nanoseconds, or cycles where the clock is unknown. Column edges lie on multiples of `step`, so that panning does
 * not change what a column shows. */
typedef struct {
    long double from, step; /* a step of 0 is not set yet */
    long double cursor;
    long double first, last, finest; /* the limits of panning and zooming */
    int columns;
    bool in_cycles;
    bool is_whole; /* it follows the limits and the width until the user zooms */
} Viewport;

/* Call when the limits or the width may have changed, and before anything else. */
void viewport_prepare(Viewport *viewport, int columns);
void viewport_fit(Viewport *viewport, long double from, long double to);

/* Moves the cursor to `time`, panning if need be. */
void viewport_show(Viewport *viewport, long double time);

/* False unless the action zooms or pans. */
bool viewport_act(Viewport *viewport, Action action);

/* Where a column starts. */
static inline long double viewport_edge(const Viewport *viewport, int column) {
    return viewport->from + viewport->step * column;
}

static inline Time viewport_time(const Viewport *viewport, long double at) {
    return time_of_size(at, viewport->in_cycles);
}

/* -1 for a time before the view, and `columns` for one after it. */
int viewport_column(const Viewport *viewport, long double time);
void viewport_draw_ruler(const Viewport *viewport, Grid *grid, Rect line);

/* What the timeline keeps of a run, whatever is selected. */
typedef struct {
    Lane **lanes; /* by track; NULL until indexed */
    size_t count;
    uint32_t *calls; /* by site */
    double *total;   /* by site */
    double *peaks;   /* the highest value in each block of marks */
} TrackIndex;

/* False when called off. The lanes made so far are kept for the next try. */
bool track_index_build(TrackIndex *index, const Run *run, Progress *progress);
void track_index_free(TrackIndex *index);

/* The highest value among the marks [from, to), or NaN. */
double track_index_peak(const TrackIndex *index, const Run *run, uint32_t from, uint32_t to);

/* The first mark at or after `time`, or the end of the track's marks. */
uint32_t track_first_mark_from(const Run *run, const Track *track, Ticks time);

typedef enum { SHOW_PROCESS, SHOW_PROCESS_FOLDED, SHOW_ROW, SHOW_TRACK_FOLDED, SHOW_MARKS, SHOW_COUNTER } TrackLineKind;

typedef struct {
    TrackLineKind kind;
    uint32_t track;       /* of a process: its first */
    uint32_t end_track;   /* of a process: one past its last */
    uint32_t row;         /* of SHOW_ROW */
    bool first;           /* of its track */
    uint32_t hidden_rows; /* on a track's last row: how many did not fit */
} TrackLine;

typedef VEC(TrackLine) TrackLines;

static inline bool is_process(const TrackLine *line) {
    return line->kind == SHOW_PROCESS || line->kind == SHOW_PROCESS_FOLDED;
}

static inline bool line_shows_marks(const TrackLine *line) {
    return line->kind == SHOW_MARKS || line->kind == SHOW_COUNTER;
}

typedef enum { FOLD_AUTO, FOLD_OPEN, FOLD_CLOSED } Fold;

typedef struct {
    Fold fold;
    Fold process_fold; /* on the first track of a process */
    bool pinned, hidden;
    uint32_t wanted_row; /* must be among those that fit */
} TrackState;

typedef struct {
    /* Set by the pane before each use. */
    Run *run;
    const Selection *selection;
    const TrackIndex *index;
    long double shift; /* added to its times to place them on the viewport */
    const Key *colour_key;

    VEC(TrackState) states; /* by track */
    TrackLines lines;
    uint64_t lines_version; /* of the selection that they were listed for; 0 to list them again */
    int lines_height;
    size_t cursor, top;
    uint32_t span; /* the selected one, or NONE */
    Edge last_jump;

    StrId lit_name; /* when set, only its calls are coloured */
    Bits lit;
    uint64_t lit_version;
    Rect body;
} TrackView;

/* Frees what the view holds and leaves it ready for another run. */
void track_view_reset(TrackView *view);

/* Does nothing if neither the selection nor the height has changed. */
void track_view_list_lines(TrackView *view, int height);

/* The cursor's line, or NULL if there are none. */
static inline const TrackLine *track_view_line(const TrackView *view) {
    return view->cursor < view->lines.count ? &view->lines.at[view->cursor] : NULL;
}

/* Moves the cursor to a row, unfolding and showing whatever hides it. */
void track_view_reveal_row(TrackView *view, uint32_t track, uint32_t row);

/* Applies DO_FOLD, DO_EXPAND, DO_COLLAPSE, DO_PIN or DO_HIDE. The selected span stays. */
void track_view_change_lines(TrackView *view, Action action);

/* From the run's ticks to the viewport's times, and back. */
long double track_view_time(const TrackView *view, const Viewport *viewport, Ticks ticks);
Ticks track_view_ticks(const TrackView *view, const Viewport *viewport, long double time);

/* The first tick of a column. */
static inline Ticks track_view_edge(const TrackView *view, const Viewport *viewport, int column) {
    return track_view_ticks(view, viewport, viewport_edge(viewport, column));
}

/* Widens the viewport's limits to hold the selection's range. */
void track_view_limit(const TrackView *view, Viewport *viewport);

/* What a column of a row shows; *chosen says whether it keeps its colour. */
LaneCell track_view_cell(const TrackView *view, const Viewport *viewport, const TrackLine *line, int column,
                         bool *chosen);

void track_view_select(TrackView *view, Viewport *viewport, uint32_t span, bool zoom);

/* Colours only the calls of `name`, or everything again for NO_STR. */
void track_view_light(TrackView *view, StrId name);

/* False if the action means nothing here. DO_NOTHING selects what is under the cursor. */
bool track_view_act(TrackView *view, Viewport *viewport, Action action);
void track_view_click(TrackView *view, Viewport *viewport, int x, int y);

/* The idle time around the cursor in its row. False on a span, or on a line that is no row. */
bool track_view_gap(const TrackView *view, const Viewport *viewport, Ticks *from, Ticks *to);

bool tracks_share_process(const Track *a, const Track *b);
unsigned track_value_ink(const Run *run, const Key *key, StrId value);

/* How much of `width` the labels take. The rest is the viewport's. */
int track_label_width(int width);
void track_view_draw(TrackView *view, const Viewport *viewport, Grid *grid, Rect rect, bool focused);

/* Appends a line about whatever is under the cursor. */
void track_view_describe(const TrackView *view, const Viewport *viewport, int name_width, bool ascii, Text *text);

#endif
