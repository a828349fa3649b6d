/* TensorCast simulations: one op after another, each timed by one or more rival models. */
#ifndef TRACETOP_FORMATS_TENSORCAST_TENSORCAST_H
#define TRACETOP_FORMATS_TENSORCAST_TENSORCAST_H

#include "tracetop/formats/format.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/grouping.h"

enum { SLOT_MODEL = SITE_OWN, SLOT_BOUND, SLOT_SHAPES, SLOT_SOURCE, SLOT_DTYPE };
enum { SLOT_STREAM = TRACK_OWN };

typedef enum { PART_MEMORY, PART_COMM, PART_MMA, PART_GP, PARTS } Part;
#define BOUND_UNKNOWN PARTS

static inline bool part_is_compute(Part part) { return part == PART_MMA || part == PART_GP; }

/* The built-in models. An empirical time whose source is the analytic model was never measured. */
#define ANALYTIC_MODEL "analytic"
#define EMPIRICAL_MODEL "empirical"

#define NS_PER_US 1e3
#define US_PER_SECOND 1e6
#define NS_PER_SECOND 1e9
#define SECONDS_PER_US 1e-6

static inline Label label_seconds(double seconds) { return label_time(time_of_ns(seconds * NS_PER_SECOND)); }

/* By Part, and then the unknown bound. */
extern const char *const BOUND_NAMES[PARTS + 1];
extern const char *const PART_NAMES[PARTS];

/* Columns of doubles, in seconds, as upstream adds them: the op's time, and one named for each of PART_NAMES. */
#define SECONDS_COLUMN "seconds"
/* The number of the call that a span times. Rival models' spans share it. */
#define CALL_COLUMN "call"

/* Those columns of doubles, by span, borrowed from a finished run. */
typedef struct {
    const double *seconds, *parts[PARTS];
} Costs;

Costs costs_of_run(const Run *run);

/* The fraction of a span's costs that lies in the selection's range. */
static inline double selected_share(const Selection *selection, uint32_t span) {
    Ticks whole = selection->run->duration[span];
    Ticks inside = selected_duration(selection, span);

    return inside == whole ? 1 : (double)inside / (double)whole;
}

/* What an event's arguments say. */
typedef struct {
    double seconds, parts[PARTS];
    Part bound;
    bool approximate;
} Cost;

/* `microseconds` is the event's recorded duration, which is rounded. */
Cost cost_of_event(const Event *event, double microseconds);

/* In seconds, as a saved prediction gives them. They are kept in columns until the ops are scheduled. */
typedef struct {
    double start, wall; /* only an op at the end of its model has the latter; otherwise NaN */
} StatedTimes;

/* The rounding of approximate times parts a model's wall time from its last end by less than this share. */
#define WALL_SLACK 0.01

#define STATED_START_COLUMN "stated start"
#define STATED_WALL_COLUMN "stated wall"

/* Replaces the cost's times with those that a saved prediction states. False if there are none, or if they do not
 * agree with the event's own start and duration. */
bool read_predicted_cost(const Event *event, double start_us, double microseconds, Cost *cost, StatedTimes *times);

/* An Analysis.rescale. An op's parts change alike, so that it keeps its bound. */
void rescale_costs(Run *run, const Ticks *recorded);

/* The events; those of a prediction state their costs. */
extern const Records SIMULATION_RECORDS;

/* That of its first tensor input or, with none, of its output, such as "bfloat16". Empty if it has no tensor. */
Slice dtype_of_event(const Event *event);

static inline bool is_builtin_model(Slice name) {
    return slice_is(name, ANALYTIC_MODEL) || slice_is(name, EMPIRICAL_MODEL);
}

static inline bool has_argument(const Event *event, const char *key) {
    return event_arg(event, key).type != JSON_ABSENT;
}

/* An op of a pipeline was recorded with its stage before its name. */
static inline bool is_staged(const Run *run, uint32_t span) {
    return span_slot(run, span, SITE_RECORDED_NAME) != NO_STR;
}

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

/* Here and below, `model` indexes `averages->models`. */
static inline const Estimate *estimate_of(const Averages *averages, size_t row, size_t model) {
    return &averages->estimates.at[row * averages->models.count + model];
}

static inline const char *averages_model_name(const Run *run, const Averages *averages, size_t model) {
    return run_text(run, run->ledgers.at[averages->models.at[model]]);
}

/* Rows by the first model's total. With `stream`, only that stream's ops. A failure leaves nothing to free. */
bool averages_compute(const Query *query, StrId stream, Averages *averages, Error *error);
void averages_free(Averages *averages);
double averages_total_seconds(const Averages *averages, size_t model);

/* Of the sum of the parts. */
double estimate_percent(const Estimate *estimate, Part part);

/* One model's selected time, in seconds, by what bounds it. */
typedef struct {
    double seconds, parts[PARTS], transfers;
    double of_ops[PARTS], at_bound[PARTS]; /* of the ops that each part bounds: all their time, and that part alone */
    bool approximate;
} BoundSums;

/* One for each ledger. The caller frees the array. */
BoundSums *sum_bounds(const Selection *selection);

static inline Cell seconds_cell(double seconds, bool approximate) {
    Cell cell = time_cell(time_of_ns((long double)seconds * NS_PER_SECOND));

    cell.approximate = approximate;
    return cell;
}

Table *averages_table(const Query *query, Error *error);
bool averages_print(const Query *query, Text *text, Error *error);
Table *bounds_table(const Query *query, Error *error);
void bounds_panels(const Query *query, Findings *findings);
void tensorcast_findings(const Query *query, Findings *findings);

extern const Analysis TENSORCAST_ANALYSIS;

#endif
