/* A pane shows the session in one way, and owns whatever it needs for that. It changes nothing that another pane has
 * computed: it returns an Outcome, and is told in turn what has gone stale. */
#ifndef TRACETOP_UI_PANES_PANE_H
#define TRACETOP_UI_PANES_PANE_H

#include "../overlays/page.h"
#include "../session.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/views.h"
#include "tracetop/ui/table_view.h"

typedef struct PaneClass PaneClass;

/* The first member of each pane's own state. */
typedef struct {
    const PaneClass *class;
    PaneId id;
    Session *session;
    size_t view;       /* among its views, counted round */
    const char *group; /* as the user chose it, or NULL */
} Pane;

typedef enum {
    STALE_ANSWERS, /* whatever was computed */
    STALE_ROWS,    /* other spans are selected, so the cursor starts afresh */
    STALE_CHOICE,  /* the cursor is no longer where the user put it */
    STALE_VIEW,    /* Pane.view has changed */
    STALE_EXTENT,  /* the stretch of time worth showing is another */
    STALE_RUN,     /* another run is in view */
    STALE_SIDES,   /* the runs that are compared have been replaced */
} Stale;

typedef enum {
    OUTCOME_UNUSED,
    OUTCOME_DONE,
    OUTCOME_RECOMPUTE, /* a setting that all panes share has changed */
    OUTCOME_DETAILS,
    OUTCOME_FOLLOW, /* `link` */
    OUTCOME_RANGE,  /* narrow to `range` */
    OUTCOME_PAGE,   /* open `page` */
} OutcomeKind;

/* What is left to do after a key. */
typedef struct {
    OutcomeKind kind;
    Link link;
    TimeRange range;
    PageContent page;
} Outcome;

static inline Outcome outcome(OutcomeKind kind) { return (Outcome){.kind = kind}; }
static inline Outcome outcome_if_used(bool used) { return outcome(used ? OUTCOME_DONE : OUTCOME_UNUSED); }

/* Where the user was in a pane. */
typedef struct {
    size_t cursor;
    const char *group; /* where going deeper drops it */
    Viewport viewport;
} Bookmark;

typedef struct {
    Run *run;
    uint32_t span; /* or NONE */
} SelectedSpan;

/* A run is about to give way to a later state of itself, or to what its file holds now. Both are still there. */
typedef struct {
    const Run *before;
    Run *after;
    Ticks shift; /* what its times gain, as the first span may now be an earlier one */
} Succession;

struct PaneClass {
    const char *title;
    const char *purpose; /* shown where it does not apply */
    size_t size;         /* of its state, which starts zeroed */

    bool compares;      /* it shows the two sides, and not the run in view */
    bool shows_time;    /* its views only colour one picture, which always turns to the selected span */
    bool is_summary;    /* it lists too little to show what a picked value leaves */
    bool selects_names; /* a row stands for all the calls of a name */

    /* These may be NULL. */
    bool (*applies)(const Pane *pane);
    TableView *(*table)(Pane *pane);
    const char *(*default_group)(Pane *pane);
    bool (*has_choice)(const Pane *pane); /* what the cursor is on should go along to the next pane */
    bool (*catch_up)(Pane *pane);         /* computes what a frame did not wait for; true if there is more to show */
    bool (*cancel)(Pane *pane);           /* true if something was half done */
    bool (*zoom_out)(Pane *pane);         /* true if Esc had something to undo in the pane in view */
    bool (*is_over_time)(const Pane *pane, int x); /* so that the wheel zooms */

    void (*free)(Pane *pane);
    void (*invalidate)(Pane *pane, Stale stale);
    void (*keep_place)(Pane *pane, const Succession *succession); /* STALE_ANSWERS follows */
    ViewList (*views)(Pane *pane);                                /* at least one, where it applies */
    const Action *(*hints)(Pane *pane);                           /* ends with DO_NOTHING */
    Bookmark (*bookmark)(const Pane *pane);
    void (*restore)(Pane *pane, const Bookmark *bookmark, bool with_cursor);

    /* Computes what is missing. Those below need that done. */
    bool (*prepare)(Pane *pane, Error *error);
    void (*draw)(Pane *pane, Grid *grid, Rect rect);
    Outcome (*act)(Pane *pane, Action action);
    bool (*click)(Pane *pane, int x, int y); /* true to go deeper */
    SelectedSpan (*selected)(Pane *pane);
    const Finding *(*finding)(const Pane *pane); /* of a summary: the line under the cursor, or NULL */
};

#define NEEDS_CALLS(title)                                                                                             \
    title " needs single calls, which a digest does not keep. Enter on a rank in Device, or on a row of Ops, opens "   \
          "its trace."

extern const PaneClass OVERVIEW_PANE, TREE_PANE, TIMELINE_PANE, OPS_PANE, DEVICE_PANE, SLOWEST_PANE, COMPARE_PANE;

ALLOCATES Pane *pane_new(const PaneClass *class, PaneId id, Session *session);
void pane_free(Pane *pane);

static inline bool pane_applies(const Pane *pane) { return !pane->class->applies || pane->class->applies(pane); }

/* None where it does not apply. */
ViewList pane_views(Pane *pane);
const View *pane_view(Pane *pane);
void pane_set_view(Pane *pane, size_t view);

/* The widget with the table on screen; NULL if there is none. */
TableView *pane_table(Pane *pane);

/* The grouping on screen, whether chosen or the view's own; NULL for none. */
const char *pane_grouping(Pane *pane);

/* The span under the cursor if it is one of the run in view, else NONE. */
uint32_t pane_span(Pane *pane);

/* The usual answers of a pane with a table. */
void invalidate_table(TableView *widget, Stale stale);
void restore_table(TableView *widget, const Bookmark *bookmark, bool with_cursor);

/* Turns the maps to their next measure. */
Outcome next_measure(Session *session);

#endif
