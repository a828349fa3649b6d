/* TensorCast simulations: one op after another, each timed by one or more rival models. */
#ifndef TRACETOP_FORMATS_TENSORCAST_TENSORCAST_H
#define TRACETOP_FORMATS_TENSORCAST_TENSORCAST_H

#include "tracetop/formats/format.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/grouping.h"

enum { SLOT_MODEL = SITE_OWN, SLOT_BOUND, SLOT_SHAPES, SLOT_SOURCE };
enum { SLOT_STREAM = TRACK_OWN };

typedef enum { PART_MEMORY, PART_COMM, PART_MMA, PART_GP, PARTS } Part;
#define BOUND_UNKNOWN PARTS

/* By Part, and then the unknown bound. */
extern const char *const BOUND_NAMES[PARTS + 1];
extern const char *const PART_NAMES[PARTS];

/* Columns of doubles, in seconds, as upstream adds them: the op's time, and one named for each of PART_NAMES. */
#define SECONDS_COLUMN "seconds"
/* The number of the call that a span times. Rival models' spans share it. */
#define CALL_COLUMN "call"

/* What an event's arguments say. */
typedef struct {
    double seconds, parts[PARTS];
    Part bound;
    bool approximate;
} Cost;

Cost cost_of_event(const Event *event, double microseconds);

/* On the unsorted run: numbers the calls, and replaces the rounded times with exact ones. */
void number_calls(Builder *builder);
void schedule_ops(Builder *builder);

/* One model's time in one row, in seconds. */
typedef struct {
    double seconds, parts[PARTS];
    uint64_t measured, fallbacks;
    bool approximate;
} Estimate;

typedef struct {
    uint32_t span; /* its slowest call, in the first model */
    uint64_t calls;
} AverageRow;

typedef struct {
    KeyList keys; /* the name, then what else splits rows */
    bool by_bound;
    IndexList models; /* the ledgers shown */
    VEC(AverageRow) rows;
    VEC(Estimate) estimates; /* by row, then model */
} Averages;

static inline const Estimate *estimate_of(const Averages *averages, size_t row, size_t model) {
    return &averages->estimates.at[row * averages->models.count + model];
}

/* Rows by the first model's total. With `stream`, only that stream's ops. False on failure. */
bool averages_compute(const Query *query, StrId stream, Averages *averages, Error *error);
void averages_free(Averages *averages);
double estimate_percent(const Estimate *estimate, Part part);

Table *averages_table(const Query *query, Error *error);
bool averages_print(const Query *query, Text *text, Error *error);
Table *bounds_table(const Query *query, Error *error);
void tensorcast_findings(const Query *query, Findings *findings);

extern const Analysis TENSORCAST_ANALYSIS;

#endif
