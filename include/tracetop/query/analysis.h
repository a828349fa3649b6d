/* What can be said of some runs beyond what every run offers. Panes and reports learn of it only through this. */
#ifndef TRACETOP_QUERY_ANALYSIS_H
#define TRACETOP_QUERY_ANALYSIS_H

#include "tracetop/query/causes.h"
#include "tracetop/query/query.h"

struct KeyList;

typedef enum { FORM_LIST, FORM_TREE, FORM_MAP } ViewForm;

/* Which time gives the widths, where a tree is drawn as a flame graph. */
typedef enum { FLAME_NONE, FLAME_TOTAL, FLAME_DEVICE } FlameKind;

typedef enum {
    TAKES_GROUP = 1,   /* Query.group */
    TAKES_TURN = 2,    /* Parameters.turn */
    TAKES_SUBJECT = 4, /* Parameters.subject and measure */
} Takes;

enum { MAX_COMPANIONS = 4 };

/* A table that is a report, a view of a pane, or both. */
typedef struct {
    const char *id; /* what links and --report call it. An analysis's view replaces the common one with its id */
    const char *title;
    PaneId pane; /* PANE_NONE for a report alone */
    ViewForm form;
    FlameKind flame;
    unsigned takes; /* Takes */

    bool is_report;
    const char *variant_of; /* otherwise the report that prints it, given its grouping and order; NULL if none does */
    const char *group;      /* its grouping unless the user gives one */
    const char *subjects;   /* of a map: the view that lists what it can show */
    bool comes_last;        /* among the views of its pane */
    bool lands_on_leaf;     /* of a tree: in a scope, the cursor starts on the heaviest leaf */

    const char *companions[MAX_COMPANIONS]; /* the views that fill the room which it leaves on screen */
    bool needs_companion;                   /* the first is a map, for which its own rows make room */

    bool (*is_offered)(const Run *run);      /* whether its pane has it; NULL for always */
    const char *(*obstacle)(const Run *run); /* may be NULL; where it gives a reason, `build` fails with that */
    Table *(*build)(const Query *query, Error *error);
    bool (*print)(const Query *query, Text *text, Error *error); /* the text report, where that is not just the table */
} View;

/* A view of two runs beyond the table, tree and timelines that all have. */
typedef struct {
    const char *title;
    const char *group; /* compare ops grouped thus... */
    const char *map;   /* ...or set this view's two maps side by side */
    const char *note;  /* shown with the table, or NULL */
    bool opens_trees;  /* Enter on a group of unlike calls shows its two trees, and not its histograms */
    bool by_step;      /* compare one step with another, where both runs have steps */
    bool (*is_offered)(const Run *run); /* must hold for both; NULL for always */
} CompareView;

/* What digests answer in place of their spans. */
typedef struct {
    struct Ops *(*ops)(const Query *query, const struct KeyList *keys, bool spreads, Error *error);

    /* The selected spans and tracks of their traces; NaN where that is not known. */
    void (*count)(const Selection *selection, long double *spans, long double *tracks);

    /* The path of the trace that the link's span was made of, into which it then leads; NULL if that is out of reach.
     */
    const char *(*trace_of)(const Run *run, Link *link, Error *error);
} StandIn;

/* All but the title may be NULL. Where several of a run's analyses have a `tree`, `figures`, `loss` or `compare_view`,
 * the first that answers counts. */
struct Analysis {
    const char *title;               /* of the runs that it is for, in help */
    bool (*applies)(const Run *run); /* NULL for one that comes with a format */

    const Key *keys;   /* ended by one with no name */
    const View *views; /* ended by one with no id; they precede the common views */
    const CompareView *compare_view;
    const StandIn *stand_in;

    Tree *(*tree)(const Query *query, Error *error);          /* replaces the call tree */
    void (*findings)(const Query *query, Findings *findings); /* replace the common ones */
    void (*totals)(const Query *query, Table *summary);
    void (*introduce)(Run *run, uint32_t span, Details *details); /* adds lines before the span's times */
    void (*details)(Run *run, uint32_t span, Details *details);   /* and after them */

    /* Adds a section about the whole run, with a heading of its own, above all others. It may be slow. */
    void (*verdict)(const Query *query, Findings *overview);

    /* Adds panels about the whole run, which only the screen shows. They come with the verdict, and may be slow. */
    void (*panels)(const Query *query, Findings *overview);

    /* Visits the pieces of the critical path, in no order; none where that would say nothing. */
    void (*path)(Run *run, PieceVisitor visit, void *context);

    /* Brings what it keeps of the spans' times up to date with a prediction. `recorded` has their former durations. */
    void (*rescale)(Run *run, const Ticks *recorded);

    /* Adds a section about the selection, with a heading of its own, at the top of the Overview. */
    void (*lead)(const Query *query, Findings *overview);

    /* Sets what the explorer's views start on, so that they show what the findings name. Strings are the run's. */
    void (*first_look)(const Query *whole, Parameters *parameters);

    /* Whether some of its tree's nesting is inferred, which its findings or warnings then explain. */
    bool (*tree_is_inferred)(const Run *run);

    /* Where several workers do each call together: makes a selection with one span for each such call, which a
     * comparison then lists. False if there is one worker. */
    bool (*merge_workers)(const Query *query, Selection *merged);

    /* Adds what the gate judges. False where the common rules apply. */
    bool (*figures)(const Query *query, Figures *figures);

    /* What `after` lacks that a whole run such as `before` has, as a clause about it; NULL if nothing. `before` is
     * NULL for a run that is judged alone. */
    const char *(*loss)(const Run *before, const Run *after);
};

/* Gives a finished run the analysis, and those of its keys that the run lacks. A second call does nothing. */
void run_add_analysis(Run *run, const Analysis *analysis);

bool run_has_analysis(const Run *run, const Analysis *analysis);

/* NULL unless it is a run of digests. */
static inline const StandIn *run_stand_in(const Run *run) {
    return run->family->is_digest ? run->analyses.at[0]->stand_in : NULL;
}

/* The first of the run's analyses that has a tree of its own, or NULL. */
const Analysis *run_tree_analysis(const Run *run);

#endif
