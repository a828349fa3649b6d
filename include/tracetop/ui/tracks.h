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

void viewport_prepare(Viewport *viewport, int columns);
void viewport_fit(Viewport *viewport, long double from, long double to);
void viewport_show(Viewport *viewport, long double time); /* moves the cursor there, panning if need be */
bool viewport_act(Viewport *viewport, Action action);
static inline long double viewport_edge(const Viewport *viewport, int column) {
    return viewport->from + viewport->step * column;
}
static inline Time viewport_time(const Viewport *viewport, long double at) {
    return time_of_size(at, viewport->in_cycles);
}
int viewport_column(const Viewport *viewport, long double time);
void viewport_draw_ruler(const Viewport *viewport, Grid *grid, Rect line);

/* What the timeline keeps of a run, whatever is selected. */
typedef struct {
    Lane **lanes; /* by track; NULL until indexed */
    size_t count;
    uint32_t *calls; /* by site */
    double *total;
    double *peaks; /* the highest value in each whole block of PEAK_BLOCK marks */
} TrackIndex;

enum { PEAK_BLOCK = 256 };

bool track_index_build(TrackIndex *index, const Run *run, Progress *progress);
void track_index_free(TrackIndex *index);

typedef enum { SHOW_PROCESS, SHOW_PROCESS_FOLDED, SHOW_ROW, SHOW_TRACK_FOLDED, SHOW_MARKS, SHOW_COUNTER } TrackLineKind;

typedef struct {
    TrackLineKind kind;
    uint32_t track;
    uint32_t row;         /* of a process: the end of its tracks */
    bool first;           /* of its track */
    uint32_t hidden_rows; /* on a track's last row: how many did not fit */
} TrackLine;

static inline bool is_process(const TrackLine *line) { return line->kind <= SHOW_PROCESS_FOLDED; }

typedef enum { FOLD_AUTO, FOLD_OPEN, FOLD_CLOSED } Fold;

typedef struct {
    Fold fold, process_fold;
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

    VEC(TrackState) states;
    VEC(TrackLine) lines;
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

void track_view_reset(TrackView *view);
void track_view_list_lines(TrackView *view, int height);

long double track_view_time(const TrackView *view, const Viewport *viewport, Ticks ticks);
Ticks track_view_ticks(const TrackView *view, const Viewport *viewport, long double time);

/* Widens the viewport's limits to hold the selection's range. */
void track_view_limit(const TrackView *view, Viewport *viewport);

/* What a column of a row shows; *chosen says whether it keeps its colour. */
LaneCell track_view_cell(const TrackView *view, const Viewport *viewport, const TrackLine *line, int column,
                         bool *chosen);

void track_view_select(TrackView *view, Viewport *viewport, uint32_t span, bool zoom);
void track_view_light(TrackView *view, StrId name);
bool track_view_act(TrackView *view, Viewport *viewport, Action action);
void track_view_click(TrackView *view, Viewport *viewport, int x, int y);

/* The idle time around the cursor in its row. False on a span, or on a line that is no row. */
bool track_view_gap(const TrackView *view, const Viewport *viewport, Ticks *from, Ticks *to);

bool tracks_share_process(const Track *a, const Track *b);
unsigned track_value_ink(const Run *run, const Key *key, StrId value);
uint32_t track_first_mark_from(const Run *run, const Track *track, Ticks time);
int track_label_width(int width);
void track_view_draw(TrackView *view, const Viewport *viewport, Grid *grid, Rect rect, bool focused);

/* Appends a line about whatever is under the cursor. */
void track_view_describe(const TrackView *view, const Viewport *viewport, int name_width, bool ascii, Text *text);

#endif
