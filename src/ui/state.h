/* What the parts of the explorer share. */
#ifndef TRACETOP_UI_STATE_H
#define TRACETOP_UI_STATE_H

#include "tracetop/query/details.h"
#include "tracetop/query/diff.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/views.h"
#include "tracetop/ui/app.h"
#include "tracetop/ui/table_view.h"
#include "tracetop/ui/tracks.h"

enum { MAX_SCOPES = 12 };

typedef struct {
    RunSpec spec;
    Run *run;
    QueryCache cache;
    TrackIndex tracks;
    bool superseded; /* by a reload */
} OpenRun;

/* What narrows the view. Its strings are interned in the app, so it copies and compares by value. */
typedef struct {
    size_t run;
    const char *filter; /* never NULL */
    bool by_prefix;     /* its last term was left unfinished */
    struct {
        const char *filter, *label;
    } scopes[MAX_SCOPES];
    size_t scope_count;
    TimeRange range;
} Narrowing;

/* Where the user is; Esc returns to an earlier one. */
typedef struct {
    Narrowing narrowing;
    PaneId pane;
    size_t view[PANE_COUNT];
    uint32_t span, launch;
    const char *zone;
    size_t cursor;     /* only in the history */
    Viewport viewport; /* likewise */
} Place;

typedef struct {
    const char *label, *value, *payload; /* interned in the app */
    double fraction;
    bool checked;
} Choice;

typedef struct {
    const char *title; /* NULL when closed */
    VEC(Choice) choices;
    size_t cursor, top;
    Text search;
    bool searching, has_checks;
    void (*choose)(App *app, const Choice *choice);
    Rect body;
} Picker;

typedef struct {
    const char *title; /* NULL when closed */
    Text text;
    size_t caret;
    bool is_filter;
    void (*accept)(App *app, const char *text);
    Narrowing before;
    size_t history_at;
    char *note; /* the match count, completions or an error */
} Prompt;

typedef struct {
    const char *title; /* NULL when closed */
    void (*draw)(App *app, Grid *grid, Rect rect);
    int top, length; /* in lines */
} Page;

typedef struct {
    bool marked;

    Narrowing narrowing;
    Selection selection;
    TrackView tracks;
    TableView map;
} Side;

struct App {
    const Request *request;
    const Host *host;
    Strings strings;
    VEC(OpenRun *) runs;
    Grid grid;
    Rect body, tabs[PANE_COUNT], view_tabs[MAX_VIEWS];
    bool quit;
    char *message;

    Progress progress;
    bool yields; /* long work gives way to any key */
    int64_t next_progress_ms;

    Place place;
    VEC(Place) history;
    Selection selection;
    bool follow; /* the pane has yet to turn to place.span */
    Link arrival;
    const char *group[PANE_COUNT];
    Stat stat;
    Measure measure;

    TableView tables[PANE_COUNT], beside;
    Findings *overview;
    size_t overview_cursor, overview_top;
    IndexList overview_lines; /* by screen line */
    TrackView tracks;
    Viewport viewport, compare_viewport;
    long double range_anchor; /* NaN unless a range is being marked */
    Side sides[2];
    int focused_side;
    Histogram histograms[2];
    const char *histogram_captions[2];

    bool drawer_open;
    Details *details;
    Run *details_run;
    uint32_t details_span;
    int details_top;
    Rect drawer;
    Prompt prompt;
    VEC(const char *) filter_history;
    Picker picker;
    Page page;
    const char *export_path;
};

typedef struct {
    const char *title;
    const char *purpose;                                  /* shown where it does not apply */
    bool (*applies)(const App *app);                      /* NULL for always */
    size_t (*views)(const App *app, const char **titles); /* may be NULL */
    bool (*prepare)(App *app, Error *error);              /* computes what is missing; the rest need it done */
    void (*draw)(App *app, Grid *grid, Rect rect);
    bool (*act)(App *app, Action action);
    bool (*click)(App *app, int x, int y);  /* true to go deeper */
    uint32_t (*span)(App *app);             /* under the cursor, or NONE */
    const Action *(*hints)(const App *app); /* ends with DO_NOTHING */
} Pane;

extern const Pane OVERVIEW_PANE, TREE_PANE, TIMELINE_PANE, OPS_PANE, DEVICE_PANE, SLOWEST_PANE, COMPARE_PANE;
extern const Pane *const PANES[PANE_COUNT];

static inline OpenRun *app_open_run(const App *app) { return app->runs.at[app->place.narrowing.run]; }
static inline Run *app_run(const App *app) { return app_open_run(app)->run; }
static inline const Pane *app_pane(const App *app) { return PANES[app->place.pane]; }
static inline TableView *app_table(App *app) { return &app->tables[app->place.pane]; }
static inline const char *app_keep(App *app, const char *text) { return strings_keep(&app->strings, text); }
static inline bool pane_applies(const App *app, const Pane *pane) { return !pane->applies || pane->applies(app); }

/* The span under the cursor, if it is one of app_run's; Compare's may not be. */
static inline uint32_t app_span(App *app) { return app->place.pane == PANE_COMPARE ? NONE : app_pane(app)->span(app); }

/* Returns their number. */
static inline size_t app_view_titles(const App *app, const char **titles) {
    return app_pane(app)->views && pane_applies(app, app_pane(app)) ? app_pane(app)->views(app, titles) : 0;
}

/* app.c */
PRINTF_LIKE(2) void app_say(App *app, const char *format, ...);
void app_begin_work(App *app, bool yields);
bool app_prepare(App *app, bool yields);
Query app_query(App *app);
void app_forget_answers(App *app);
void app_open(App *app, const char *path);
void app_reload(App *app);

/* navigate.c */
bool narrowing_add_to(const Narrowing *narrowing, Filter *filter, Error *error);
void narrowing_describe(const Narrowing *narrowing, Text *text);
bool app_narrow(App *app, const Narrowing *narrowing, Error *error); /* unchanged on failure */
bool app_narrow_or_say(App *app, const Narrowing *narrowing);
void app_remember_place(App *app);
void app_follow(App *app, Link link);
void app_enter_scope(App *app, const char *filter, const char *label);
void app_set_view(App *app, size_t view);
bool app_navigate(App *app, Action action, uint32_t key);

/* The pane's table view, for the table panes. */
const View *app_view(const App *app);
Query app_table_query(App *app); /* with the grouping that the view has */

/* frame.c and drawer.c */
void frame_draw(App *app);
void frame_draw_progress(App *app, const char *task, double fraction);
void drawer_draw(App *app, Grid *grid, Rect *body);

/* prompt.c and complete.c */
void prompt_open(App *app, const char *title, const char *text, void (*accept)(App *, const char *));
void prompt_open_filter(App *app);
void prompt_press(App *app, uint32_t key);
void prompt_draw(App *app, Grid *grid, Rect line);
void complete_filter(App *app, Text *text, Text *candidates);

/* picker.c and choices.c */
void picker_open(App *app, const char *title, void (*choose)(App *, const Choice *));
void picker_add(App *app, const char *label, const char *value, const char *payload, double fraction, bool checked);
void picker_press(App *app, Press press);
void picker_draw(App *app, Grid *grid, Rect body);
bool app_offer_choices(App *app, Action action);

/* pages.c */
void page_open(App *app, const char *title, void (*draw)(App *, Grid *, Rect));
void page_press(App *app, Press press);
void page_draw(App *app, Grid *grid, Rect body);
void draw_help(App *app, Grid *grid, Rect rect);
void draw_repairs(App *app, Grid *grid, Rect rect);

/* command.c */
const char *app_report_name(const App *app);            /* NULL for a view that is no report */
const char *app_write_command(App *app, Text *command); /* NULL, or why no command prints the view */

/* export.c */
bool app_share(App *app, Action action);

/* panes/compare.c */
void compare_forget(App *app);
Narrowing compare_narrowing(const App *app, int side);

#endif
