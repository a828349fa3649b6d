/* A question put to one run. Panes and reports ask the same way and get the same Table. */
#ifndef TRACETOP_QUERY_QUERY_H
#define TRACETOP_QUERY_QUERY_H

#include "tracetop/query/selection.h"
#include "tracetop/store/family.h"

typedef struct Query Query;
typedef struct Table Table;
typedef struct Tree Tree;
typedef struct Findings Findings;
typedef struct Details Details;
typedef struct Figures Figures;

/* The places in which the explorer shows answers. */
typedef enum {
    PANE_OVERVIEW,
    PANE_TREE,
    PANE_TIMELINE,
    PANE_OPS,
    PANE_DEVICE,
    PANE_SLOWEST,
    PANE_COMPARE,
    PANE_COUNT,
    PANE_NONE
} PaneId;

typedef enum { STAT_DEFAULT, STAT_TOTAL, STAT_AVG, STAT_P50, STAT_MIN } Stat;

/* As --stat takes it; NULL for the default. */
const char *stat_word(Stat stat);

/* Which time of the chosen spans colours a map. */
typedef enum { MEASURE_TOTAL, MEASURE_START, MEASURE_END, MEASURES } Measure;

/* What only some views take; each says which. */
typedef struct {
    uint32_t turn;       /* a value of the family's sequence key, such as a launch, from 1; 0 for the last */
    const char *subject; /* what a map shows, as its list of subjects names it; NULL to let it choose */
    Measure measure;
} Parameters;

/* Answers about a whole run, kept so that filtering as one types need not touch the spans. */
typedef struct {
    struct Ops *ops, *ops_with_spreads;
    Tree *tree;
    Findings *findings, *verdict;
    struct Activity *activity;
    Ticks *longest_of_64; /* by word of a selection's bits; 0 until needed */
} QueryCache;

void query_cache_free(QueryCache *cache);

struct Query {
    Run *run;
    const Selection *selection;
    const char *group; /* as --group-by gives it, or NULL */
    uint32_t skip_first;
    Stat stat;
    uint32_t top; /* 0, or how many of the first rows are all that is needed */
    Parameters parameters;
    bool between_runs;    /* group by what is stable from run to run */
    const char *identity; /* replaces the family's, or NULL */
    bool outermost;       /* a comparison's totals leave out calls nested in their own group */
    bool hides_frames;    /* a tree leaves out the spans of ROLE_FRAME, and gives their time to what holds them */
    bool on_screen, ascii;
    int width;         /* of a text report */
    const Map *folds;  /* NULL, or by path_hash the rows of a tree that the user has opened (1) or closed (0) */
    QueryCache *cache; /* may be NULL */
    Progress *progress;
};

static inline Time query_time(const Query *query, long double ticks) { return clock_time(query->run->clock, ticks); }
static inline Label query_label(const Query *query, long double ticks) { return label_ticks(query->run->clock, ticks); }

static inline Label query_duration(const Query *query, Wide ticks) { return run_label(query->run, ticks); }

/* The same question about every span; free `whole` afterwards. */
Query query_whole(const Query *query, Selection *whole);

/* Where Enter leads. Its strings belong to whatever gave the link. */
typedef struct {
    PaneId pane;         /* PANE_NONE: nowhere */
    const char *view;    /* a view's id, or NULL for the pane's first */
    const char *filter;  /* a scope to enter, or NULL */
    const char *label;   /* its breadcrumb, where the filter is not one */
    uint32_t span;       /* to select, or NONE */
    uint32_t turn;       /* to go to, or 0 */
    const char *subject; /* for a map to show, or NULL */
    Ticks from, to;      /* to bring into view, if they differ */
    bool leaves_scope;   /* the innermost scope would hide what the link is to show */
} Link;

#define NO_LINK ((Link){.pane = PANE_NONE, .span = NONE})
static inline Link link_to(PaneId pane, const char *view) { return (Link){.pane = pane, .view = view, .span = NONE}; }

/* The index in run->ledgers of a span's ledger; 0 where there are none. */
uint32_t span_ledger(const Run *run, uint32_t span);

/* The wall time that a span's share is taken of; -1 when unknown. */
Ticks ledger_wall(const Selection *selection, uint32_t ledger);

#endif
