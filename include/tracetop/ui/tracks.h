/* The widget that shows a run's tracks over time. Two of them can share one Viewport. */
#ifndef TRACETOP_UI_TRACKS_H
#define TRACETOP_UI_TRACKS_H

#include "tracetop/query/causes.h"
#include "tracetop/query/query.h"
#include "tracetop/store/lanes.h"
#include "tracetop/ui/grid.h"
#include "tracetop/ui/keys.h"

enum { MOST_SQUEEZED = 32 };

/* Stretches of time in which nothing happens, by start. */
typedef struct {
    struct Lull {
        double from, to;
    } at[MOST_SQUEEZED];
    int count;
} Lulls;

typedef struct Lull Lull;

typedef enum { SQUEEZE_UNDECIDED, SQUEEZE_ON, SQUEEZE_OFF } Squeeze;

/* In nanoseconds, or cycles where the clock is unknown. Column edges lie on multiples of `step`, so that panning does
 * not change what a column shows. */
typedef struct {
    long double from, step; /* on the axis, where squeezed stretches are short; a step of 0 is not set yet */
    long double cursor;
    long double first, last, finest; /* the limits of panning and zooming */
    int columns;
    bool in_cycles;
    bool is_whole; /* it follows the limits and the width until the user zooms */

    Squeeze squeeze;
    Lulls squeezed;
    double squeezed_length; /* of each, on the axis */
} Viewport;

/* Squeezes the long ones of `lulls`, as `squeeze` says. Call when the limits are set. */
void viewport_squeeze(Viewport *viewport, const Lulls *lulls);

/* Call when the limits or the width may have changed, and before anything else. */
void viewport_prepare(Viewport *viewport, int columns);
void viewport_fit(Viewport *viewport, long double from, long double to);

/* Moves the cursor to `time`, panning if need be. */
void viewport_show(Viewport *viewport, long double time);

/* Whether it is in the last column or two of the run. */
bool viewport_cursor_is_at_end(const Viewport *viewport);

/* After the limits have grown. Moves the view by `by`, or if it showed the time `end`, to the new end. */
void viewport_keep_up(Viewport *viewport, long double end, long double by);

/* False unless the action zooms or pans. */
bool viewport_act(Viewport *viewport, Action action);

/* Where a column starts. */
long double viewport_edge(const Viewport *viewport, int column);

static inline Time viewport_time(const Viewport *viewport, long double at) {
    return time_of_size(at, viewport->in_cycles);
}

/* -1 for a time before the view, and `columns` for one after it. */
int viewport_column(const Viewport *viewport, long double time);
void viewport_draw_ruler(const Viewport *viewport, Grid *grid, Rect line);

/* Rules a line down through what is drawn in `rect` at each squeezed stretch. `rect` has the viewport's columns. */
void viewport_draw_cuts(const Viewport *viewport, Grid *grid, Rect rect);

/* Says how much time is squeezed, and how to undo that. */
void viewport_explain_cuts(const Viewport *viewport, Grid *grid, Rect line);

typedef struct {
    Ticks from, to;
    StrId value; /* of the sequence key */
} Turn;

/* A run's steps, launches or problems. */
typedef struct {
    bool is_filled;
    const Key *key;
    VEC(Turn) turns; /* by start */
} TurnLane;

enum { LEADING_NAMES = 7 };

/* What the timeline keeps of a run, whatever is selected. */
typedef struct {
    Lane **lanes;     /* by track; NULL until indexed */
    Lane **frameless; /* by track; NULL for one that has no frames */
    size_t count;
    uint32_t frames;
    bool has_roles;                     /* some of its spans are known to compute, communicate or copy */
    const char *leading[LEADING_NAMES]; /* the names with most self time; NULL past the last */
    Lulls lulls;                        /* the longest, in ticks */
    TurnLane sequence;
    uint32_t *calls; /* by site */
    double *total;   /* by site */
    double *peaks;   /* the highest value in each block of marks */
} TrackIndex;

/* False when called off. The lanes made so far are kept for the next try. */
bool track_index_build(TrackIndex *index, const Run *run, Progress *progress);
void track_index_free(TrackIndex *index);

Lulls find_lulls(const Run *run, Progress *progress);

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
    bool is_wanted;      /* a span of it was selected, so it is listed however little it holds */
    bool shows_frames;   /* one of them was selected */
    uint32_t wanted_row; /* must be among those that fit */
} TrackState;

/* What the colours on the screen stand for, and how many cells each covers. */
typedef struct {
    struct {
        const char *word; /* NULL if it stands for several things */
        int cells;
    } inks[INKS];
    int patterns[CAUSES]; /* of the critical path, where a glyph tells the cause */
    int by_name;          /* bars that have their name's colour */
} Legend;

typedef struct {
    /* Set by the pane before each use. */
    Run *run;
    const Selection *selection;
    const TrackIndex *index;
    long double shift; /* added to its times to place them on the viewport */
    const Key *colour_key;
    const TrackIndex *palette; /* whose leading names have the colours; NULL for its own */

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

    const char *sought; /* interned; when set, only the spans in `found` are coloured */
    Bits found;
    uint32_t found_count;
    uint64_t found_version;

    bool hides_frames;
    Rect body;
} TrackView;

static inline Lane *track_view_lane(const TrackView *view, uint32_t track) {
    Lane *frameless = view->index->frameless[track];
    bool hides = frameless && view->hides_frames && !view->states.at[track].shows_frames;
    return hides ? frameless : view->index->lanes[track];
}

void track_view_hide_frames(TrackView *view, bool hides);

/* Colours only the selected spans whose names hold `text`, or all for NULL. True if that is a new search. */
bool track_view_find(TrackView *view, const char *text);

/* Appends the stretches within the limits in which neither view has anything. They may be the same view. */
void track_views_lulls(const TrackView *one, const TrackView *other, const Viewport *viewport, Lulls *lulls);

/* The line that shows a span or stands for it; `lines.count` if there is none. */
size_t track_view_line_of(const TrackView *view, uint32_t span);

/* Selects `span`, with the one selected so far still in view. */
void track_view_follow(TrackView *view, Viewport *viewport, uint32_t span);

/* Frees what the view holds and leaves it ready for another run. */
void track_view_reset(TrackView *view);

/* Carries the folds and the cursor's line over to the tracks of the same names in `next`, which becomes its run. The
 * lines must be listed again. */
void track_view_pass_to(TrackView *view, Run *next);

/* Does nothing if neither the selection nor the height has changed. */
void track_view_list_lines(TrackView *view, int height);

/* The cursor's line, or NULL if there are none. */
static inline const TrackLine *track_view_line(const TrackView *view) {
    return view->cursor < view->lines.count ? &view->lines.at[view->cursor] : NULL;
}

/* Moves the cursor to a span's row, unfolding and showing whatever hides it. */
void track_view_reveal(TrackView *view, uint32_t span);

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

/* How much of `width` the labels take. The rest is the viewport's. */
int track_label_width(int width);
void track_view_draw(TrackView *view, const Viewport *viewport, Grid *grid, Rect rect, bool focused, Legend *legend);

/* Joins the selected span to each of `ends`, over what track_view_draw has drawn. */
void track_view_draw_links(const TrackView *view, const Viewport *viewport, Grid *grid, const IndexList *ends);

/* Appends a line about whatever is under the cursor. */
void track_view_describe(const TrackView *view, const Viewport *viewport, int name_width, bool ascii, Text *text);

#endif
