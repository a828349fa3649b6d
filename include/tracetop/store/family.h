/* All that differs between input formats. Queries, panes and report writers learn of a family only through this. */
#ifndef TRACETOP_STORE_FAMILY_H
#define TRACETOP_STORE_FAMILY_H

#include "tracetop/io/event.h"
#include "tracetop/io/stream.h"
#include "tracetop/store/run.h"

typedef struct Query Query;
typedef struct Table Table;
typedef struct Tree Tree;
typedef struct Findings Findings;
typedef struct Details Details;
typedef struct Figures Figures;

typedef struct {
    bool validate;
    const char *hierarchy; /* TensileLite: a file, or NULL for the built-in tree */
    double mhz;            /* Tenstorrent: 0 to trust the header */
    const char *ops_csv, *labels;
    const char *communication; /* PyTorch: an expression for further communication kernels */
    Progress *progress;
} LoadOptions;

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

/* A table that is a report, a view of a pane, or both. */
typedef struct {
    const char *report; /* NULL if it is no report */
    const char *title;
    PaneId pane;
    Table *(*build)(const Query *query, Error *error);
    /* The text report, where that is not just the table. */
    bool (*print)(const Query *query, Text *text, Error *error);
    const char *group; /* its grouping unless the user gives one */
} View;

/* A view of two runs beyond the table, tree and timelines that every family has. */
typedef struct {
    const char *title;
    const char *group;  /* compare ops grouped thus... */
    const char *report; /* ...or set this report's two maps side by side */
} CompareView;

struct Family {
    const char *name, *title;
    bool is_json; /* JSON parts are read in parallel and merged; others are read in turn into one run */

    uint64_t fault_kinds; /* the warnings that --validate lists; 0 for every repair */

    /* Recognition. A JSON family is asked about the first members and events, a text family about the first bytes. */
    bool (*claims_member)(const JsonMember *member);
    bool (*claims_event)(const Event *event);
    bool (*claims_text)(Slice head);

    /* Reads the run's last part. */
    bool (*read)(Run *run, Stream *stream, const LoadOptions *options, Error *error);
    /* Once every part is in: sorts and nests the run, and adds the family's keys. */
    bool (*finish)(Run *run, const LoadOptions *options, Error *error);
    void (*free_detail)(void *detail);

    /* Lists of keys, comma-separated; NULL for none. */
    const char *identity;        /* with the name, what makes a row of ops */
    const char *stable_identity; /* all that matches a row between runs; NULL for the stable name and `identity` */
    const char *span_keys;       /* what tells calls apart in events and slowest */
    const char *pickers[3];      /* the keys behind t, m and e */
    const char *sequence_key;    /* what { and } step through */
    const char *sequence_noun;
    const char *colour_key;                   /* the timeline's other colouring */
    const char *(*tree_keys)(const Run *run); /* the tree's levels, as --group-by gives them */

    Tree *(*tree)(const Query *query, Error *error); /* replaces the call tree */
    const View *views;                               /* ended by one with no `build`; they precede the common views */
    const CompareView *compare_view;
    void (*findings)(const Query *query, Findings *findings);
    void (*totals)(const Query *query, Table *summary);

    /* Adds what the gate judges this family by. False where the common rules apply. */
    bool (*figures)(const Query *query, Figures *figures);

    /* What `after` lacks that a whole run such as `before` has, as a clause about it; NULL if nothing. */
    const char *(*loss)(const Run *before, const Run *after);

    void (*details)(Run *run, uint32_t span, Details *details);
};

#endif
