/* What the files of this analysis share. Every number is NaN where it is not known. */
#ifndef TRACETOP_ANALYSIS_RATES_PARTS_H
#define TRACETOP_ANALYSIS_RATES_PARTS_H

#include "tracetop/analysis/gpu.h"
#include "tracetop/analysis/rates.h"
#include "tracetop/query/grouping.h"

/* settings.c: the text of SLOT_SETTINGS, which may be NULL. */

/* Absent if there is no such setting. */
Slice setting_text(const char *settings, const char *name);
long double setting_number(const char *settings, const char *name);

/* One of a list of numbers, of which a single one stands for all. */
long double setting_at(const char *settings, const char *name, size_t place);

/* A whole number that is not negative. */
long double read_size(Slice text);

/* peaks.c */

typedef enum { MATH_OTHER, MATH_FP32, MATH_TF32, MATH_FP16, MATH_BF16, MATH_FP8, MATHS } Math;

typedef struct {
    long double bytes;
    Math math;
    bool is_compound; /* an element is several numbers, so the formulas do not hold */
} ElementType;

/* `dtype` may be NULL. */
ElementType element_type(const char *dtype);

/* Which of MATH_FP32 and MATH_TF32 a kernel's name says that it does on floats; otherwise MATH_OTHER. */
Math math_of_kernel(const char *name);

typedef struct DeviceModel DeviceModel;

/* NULL if its peaks are unknown, or `name` is NULL. */
const DeviceModel *model_named(const char *name);

/* In a second. Where floats may have run as tf32 or not, the peak of FLOP is one of two. */
typedef struct {
    double least_flop, most_flop;
    double bytes;
} Roof;

/* `model` may be NULL. `on_floats` is what the kernels' names say. */
Roof roof_of(const Run *run, const DeviceModel *model, Math math, Math on_floats);

/* formulas.c */

typedef enum {
    FORMULA_NONE,
    FORMULA_PRODUCT,
    FORMULA_CONVOLUTION,
    FORMULA_CONVOLUTION_BACKWARD,
    FORMULA_GRADIENT,
    FORMULA_ATTENTION,
    FORMULA_ATTENTION_BACKWARD,
    FORMULAS
} Formula;

/* Of one call, or of one gradient where those are counted from the spans below. */
typedef struct {
    Formula formula;
    long double flop, bytes;
    Math math;
    bool is_per_gradient;
} Cost;

Cost cost_of_site(const Run *run, const Site *site);

/* calls.c */

/* Remembers what it has worked out for sites and devices. Start from {.run = run}. */
typedef struct {
    const Run *run;
    Map cost_index, kernel_math, model_index;
    VEC(Cost) costs;
    VEC(const DeviceModel *) models;
} Rater;

void rater_free(Rater *rater);
bool is_rated(Rater *rater, uint32_t span);

/* The outermost rated operator at or above a span, or NONE. */
uint32_t rated_operator(Rater *rater, uint32_t span);

/* One call of a rated operator. */
typedef struct {
    uint32_t span, end; /* the spans below it lie before `end` */
    IndexList work;
    Ticks device; /* 0 if its work was not recorded whole */
    long double flop, bytes;
    StrId model_name;
    bool is_model_known;
    Roof roof;
} Call;

/* Reuses call->work, which the caller frees in the end. */
void measure_call(Rater *rater, uint32_t span, Call *call);

/* Some calls together. A zeroed Load is none. */
typedef struct {
    uint32_t calls;
    Wide device;
    long double flop, bytes;
    long double least_compute, most_compute, memory; /* the seconds that they would take at each peak */
} Load;

void load_add(Load *load, const Call *call);

typedef struct {
    long double flop_per_s, bytes_per_s;
    double pct_peak, pct_flop, pct_bandwidth;
    const char *bound;
    bool beats_peak; /* which cannot be, so it has no shares */
} Speed;

Speed speed_of(const Run *run, const Load *load);

static inline long double per_second(const Run *run, long double amount, Wide ticks) {
    const long double ns_per_second = 1e9L;
    return ticks > 0 ? amount * ns_per_second / clock_time(run->clock, (long double)ticks).ns : NAN;
}

/* roofline.c */

/* `loads` is by item. */
void add_roofline(Table *table, const Load *loads);

/* The reports. */

Table *rates_table(const Query *query, Error *error);
Table *messages_table(const Query *query, Error *error);

#endif
