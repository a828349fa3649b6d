/* A question put to one run. Panes and reports ask the same way and get the same Table. */
#ifndef TRACETOP_QUERY_QUERY_H
#define TRACETOP_QUERY_QUERY_H

#include "tracetop/query/selection.h"
#include "tracetop/store/family.h"

typedef enum { STAT_DEFAULT, STAT_TOTAL, STAT_AVG, STAT_P50, STAT_MIN } Stat;

/* As --stat takes it; NULL for the default. */
const char *stat_word(Stat stat);

/* What a map of cores is coloured by. */
typedef enum { MEASURE_TOTAL, MEASURE_START, MEASURE_END, MEASURES } Measure;

/* Answers about a whole run, kept so that filtering as one types need not touch the spans. */
typedef struct {
    struct Ops *ops[2]; /* without and with spreads */
    Tree *tree;
    Findings *findings;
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
    uint32_t top;     /* 0, or how many of the first rows are all that is needed */
    uint32_t launch;  /* from 1; 0 for the last */
    const char *zone; /* a zone as the zones view names it, or NULL to choose the most uneven */
    Measure measure;
    bool between_runs;    /* group by what is stable from run to run */
    const char *identity; /* replaces the family's, or NULL */
    bool outermost;       /* a comparison's totals leave out calls nested in their own group */
    bool on_screen, ascii;
    int width;         /* of a text report */
    QueryCache *cache; /* may be NULL */
    Progress *progress;
};

static inline Time query_time(const Query *query, long double ticks) { return clock_time(query->run->clock, ticks); }
static inline Label query_label(const Query *query, long double ticks) { return label_ticks(query->run->clock, ticks); }

/* The same question about every span; free `whole` afterwards. */
Query query_whole(const Query *query, Selection *whole);

/* Where Enter leads. Its strings belong to whatever gave the link. */
typedef struct {
    PaneId pane;        /* PANE_NONE: nowhere */
    const char *view;   /* a view's title, or NULL for the pane's first */
    const char *filter; /* a scope to enter, or NULL */
    const char *label;  /* its breadcrumb, where the filter is not one */
    uint32_t span;      /* to select, or NONE */
    uint32_t launch;    /* to turn to, or 0 */
    const char *zone;
    Ticks from, to;    /* to bring into view, if they differ */
    bool leaves_scope; /* the innermost scope would hide what the link is to show */
} Link;

#define NO_LINK ((Link){.pane = PANE_NONE, .span = NONE})
static inline Link link_to(PaneId pane, const char *view) { return (Link){.pane = pane, .view = view, .span = NONE}; }

/* The index in run->ledgers of a span's ledger; 0 where there are none. */
uint32_t span_ledger(const Run *run, uint32_t span);

/* The wall time that a span's share is taken of; -1 when unknown. */
Ticks ledger_wall(const Selection *selection, uint32_t ledger);

#endif
