/* daisy traces, which the docc compiler's runtime writes. */
#ifndef TRACETOP_FORMATS_DAISY_DAISY_H
#define TRACETOP_FORMATS_DAISY_DAISY_H

#include "tracetop/formats/chrome.h"
#include "tracetop/formats/format.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/query/findings.h"

enum { SLOT_TARGET = SITE_OWN, SLOT_MODULE, SLOT_FUNCTION, SLOT_ELEMENT, SLOT_TYPE, SLOT_SDFG };

enum { NS_PER_US = 1000 };

/* Begins the name of each metric's column. */
#define METRIC_PREFIX "metric "

/* Begins the name of a metric that the compiler worked out. */
#define STATIC_PREFIX "static:::"

/* What an aggregated region says of its calls. Times are in nanoseconds, and NaN when unknown. */
typedef struct {
    double calls, mean, min, max, deviation;
} Runtime;

/* data/daisy.schema.json, built in. */
extern const char DAISY_SCHEMA[];

bool daisy_claims_event(const Event *event);
bool daisy_claims_text(Slice head);
bool daisy_read(Builder *builder, Stream *stream, const LoadOptions *options, Error *error);

/* Reads an aggregated region's statistics, and makes `draft` stand for all its calls. */
Runtime describe_aggregate(ChromeReader *reader, const Event *event, NewSpan *draft);
void store_aggregate(Run *run, uint32_t span, const Runtime *runtime);

/* Whether any was stored. The next two functions are only for such a run. */
bool has_aggregates(const Run *run);

/* Before sorting: marks each aggregated region's first entry, which is all that is known of its place in time. */
void mark_first_entries(Builder *builder);

/* On a measured run: sets run->aggregates, and what follows from having them. */
void use_aggregates(Run *run);

/* Warns of every rule of the schema that the `index`-th event breaks. */
bool schema_check_event(const cJSON *schema, const cJSON *event, uint64_t index, const char *file, Warnings *warnings);

/* In place of run_nest: containment within the writer's rounding, except between concurrent regions. */
void nest_regions(Run *run);

/* Adds a region's source ranges and metrics, which it finds in details->arguments. */
void daisy_details(Run *run, uint32_t span, Details *details);

/* NaN if the member is missing or no number. */
static inline double number_in(JsonValue object, const char *key) {
    double value = 0;
    if (!parse_double(json_get(object, key).text, &value)) return NAN;
    return value;
}

/* The standard deviation of the runtime in microseconds: the writer's variance is 1000 times too large. */
static inline double runtime_deviation(double variance) { return sqrt(variance / 1000); }

extern const Format DAISY_FORMAT;
extern const Analysis DAISY_ANALYSIS;

#endif
