/* The times by which a run is judged: in a comparison's headline, and by the gate. */
#ifndef TRACETOP_QUERY_FIGURES_H
#define TRACETOP_QUERY_FIGURES_H

#include "tracetop/query/query.h"

typedef enum {
    FIGURE_JUDGED,
    FIGURE_COMPARED, /* judged against another run's, but not against a limit: it is a sum over devices */
    FIGURE_SHOWN,    /* never judged */
} FigureUse;

typedef struct {
    const char *basis; /* one word, as in "wall" time */
    const char *place; /* where the time is spent, as in "on the device"; may be NULL */
    uint32_t ledger;   /* an index in run->ledgers */
    FigureUse use;
    bool is_quoted; /* the headline gives both sides' values, since it is far from any total on screen */
    long double ticks;
} Figure;

struct Figures {
    Figure *at;
    size_t count, capacity;
};

/* The figures of two sides, by one rule. Release each with vec_free. */
bool figures_of_sides(const Query queries[2], Figures figures[2], Error *error);

#endif
