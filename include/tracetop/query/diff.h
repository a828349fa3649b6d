/* Two runs, or two parts of one, compared. Side 0 is A, the baseline; a delta is B - A. */
#ifndef TRACETOP_QUERY_DIFF_H
#define TRACETOP_QUERY_DIFF_H

#include "tracetop/query/figures.h"
#include "tracetop/query/ops.h"

typedef enum { CHANGE_SAME, CHANGE_SLOWER, CHANGE_FASTER, CHANGE_ADDED, CHANGE_REMOVED } Change;

/* One side of a row, in the comparison's unit: ns, or cycles where a clock is unknown. */
typedef struct {
    bool present, approximate;
    uint32_t span;
    uint32_t group;     /* in the side's Ops; not in a tree */
    const char *target; /* that of all its calls, or "(mixed)"; NULL if unknown, and in a tree */
    double calls, total, self, device, self_device; /* of one step, where the selection has `steps` */
    double work; /* the part of `self` in which it neither waited nor repeated another row */
    double avg, p50, min, max, deviation;
} DiffSide;

typedef struct {
    DiffSide side[2];
    uint32_t parent; /* in a tree */
    StrId label[2];  /* of a tree's node, in each side's run */

    bool within_noise; /* its calls vary by more than they changed */
} DiffRow;

/* One of the times that the two sides are judged by. */
typedef struct {
    const char *basis, *place;
    const char *ledger; /* NULL unless the runs keep times that must not be added */
    FigureUse use;
    bool on_device;
    bool is_quoted;
    double side[2];
} Judged;

/* A metric that either side has. */
typedef struct {
    const Key *key;
    size_t place[2]; /* among each side's metric keys; their count if it has no such metric */
} DiffCounter;

typedef struct {
    Query asked[2];      /* their selections must outlive the comparison */
    Query query[2];      /* what the rows are of: the same, unless workers are merged */
    Selection merged[2]; /* zeroed unless they are */
    char *identity;
    bool in_cycles;
    bool one_ledger_each; /* each side is a single model, so they are compared whatever their names */
    Stat stat;
    Ops *ops[2];
    VEC(DiffRow) rows;
    uint32_t *parents;
    uint32_t *region_of_site[2]; /* equal where regions match; NULL unless they may have been renumbered */
    VEC(DiffCounter) counters;

    VEC(Judged) judged; /* never empty; the first got worse by the largest share, and decides */
    char *loss;         /* why B fails whatever its time, as a clause about it; NULL if it is whole */
    char *headline;
    Warnings warnings;
} Diff;

/* NULL on failure. */
Diff *diff_compute(const Query *a, const Query *b, Error *error);
Diff *diff_alone(const Query *query, Error *error); /* against itself, for the figures that it is judged by */
void diff_free(Diff *diff);

/* The figure that is judged, and the change in it. */
double diff_figure(const Diff *diff, const DiffSide *side);
Change diff_change(const Diff *diff, const DiffRow *row);

/* The same for any two figures of a row, which are alike below the ratio `limit`. */
Change change_between(const DiffRow *row, double before, double after, double limit);

/* The row's part in the whole change: its change in self time, or under a per-call statistic that change over the
 * calls that both sides have. */
double diff_contribution(const Diff *diff, const DiffRow *row);

/* True if the filter, --skip-first or the trace itself leaves the side no finished call. */
bool diff_side_is_empty(const Diff *diff, int side);

static inline Time diff_time(const Diff *diff, double figure) { return time_of_size(figure, diff->in_cycles); }
static inline double diff_units(const Diff *diff, int side, long double ticks) {
    return (double)(diff->in_cycles ? ticks : query_time(&diff->query[side], ticks).ns);
}

/* The side that names a row: B, unless the row was removed. */
static inline int diff_named_side(const DiffRow *row) { return row->side[1].present; }
const char *diff_row_name(const Diff *diff, const DiffRow *row);

/* The ledger that a row's times belong to, as Judged names it. */
const char *diff_row_ledger(const Diff *diff, const DiffRow *row);

/* A row's part in the change of the figure that decides. */
typedef struct {
    uint32_t row;
    double amount;
} Blame;

typedef struct {
    VEC(Blame) rows; /* the largest first; none that only waited, was renamed or lies within the noise */
    double all;      /* over every row that moved the way the figure did */
} Blames;

/* Release `rows` with vec_free. */
Blames diff_blame(const Diff *diff);

/* The rule for "same"; the manual states it too. */
#define SAME_BELOW 1.05
#define NEVER_SAME_FROM 1.25

/* Replaces the rows with the nodes of both sides' trees, matched by path. */
bool diff_use_trees(Diff *diff, Error *error);

/* Takes over `diff`, which stays reachable as table->data. */
ALLOCATES Table *diff_table(Diff *diff);

#endif
