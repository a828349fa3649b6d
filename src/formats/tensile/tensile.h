/* TensileLite timing logs. A record is a span of one site per category; its start is reconstructed. */
#ifndef TRACETOP_FORMATS_TENSILE_TENSILE_H
#define TRACETOP_FORMATS_TENSILE_TENSILE_H

#include "hierarchy.h"
#include "tracetop/formats/format.h"
#include "tracetop/query/findings.h"

/* A context's keys: TensileLite's six, then any that a user's own harness writes. */
enum { STANDARD_SIZES = 6, CONTEXT_KEYS = 16 };

typedef struct {
    StrId values[CONTEXT_KEYS];
    StrId size;     /* what matches it between runs */
    uint32_t gemms; /* more than 1 when grouped */
    double last_ms[TIMED_PARTS];
} Problem;

/* The records of one solution, or of a problem outside its solutions. */
typedef struct {
    uint32_t problem, solution; /* solutions count from 1; 0 is none */
} Stretch;

typedef struct {
    uint32_t category; /* NONE if it is not in the tree */
    uint8_t parts;     /* a bit for each Part that it plays */
    bool outside, is_wrapper;
} Kind;

typedef struct {
    Hierarchy hierarchy;
    VEC(Kind) kinds; /* by site */
    Strings context_keys;
    VEC(Problem) problems;
    VEC(Stretch) stretches;

    Ticks cursor;               /* where the next file's records begin */
    long double timer_overhead; /* of one record */
    TextList violations;        /* a sentence for each phase that its children exceed */
} Log;

#define STRETCH_COLUMN "stretch"
#define TRUE_START_COLUMN "true start"
#define PARENT_RANK_COLUMN "parent rank"
#define TICKS_PER_MS 1e9

bool read_log(Builder *builder, Stream *stream, const LoadOptions *options, Error *error);

/* Gives the records from `first` on their parents and starts. Until restore_layout, a span's start is its rank in
 * its track, parents first, so that sorting cannot put a child before a parent that it outlasts. */
bool lay_out_records(Run *run, uint32_t first, Error *error);
void restore_layout(Run *run);

/* Counts and sums over the selected records, by site. */
typedef struct {
    uint64_t count;
    Wide raw, self;
    uint32_t slowest;
} Tally;

typedef struct {
    Tally *of_site, *of_category;
    bool partial; /* the selection cuts children from their parents */
} Tallies;

Tallies tally_records(const Selection *selection);
void tallies_free(Tallies *tallies);

/* The sum of the topmost logged categories. */
Wide estimated_wall(const Run *run, const Tallies *tallies);

Tree *phase_tree(const Query *query, Error *error);
Table *problems_table(const Query *query, Error *error);
Table *slowest_problems_table(const Query *query, Error *error);
extern const Analysis TENSILE_ANALYSIS;

#endif
