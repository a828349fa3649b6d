/* daisy traces, which the docc compiler's runtime writes. */
#ifndef TRACETOP_FORMATS_DAISY_DAISY_H
#define TRACETOP_FORMATS_DAISY_DAISY_H

#include "tracetop/formats/format.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/query/findings.h"

enum { SLOT_TARGET = SITE_OWN, SLOT_MODULE, SLOT_FUNCTION, SLOT_ELEMENT, SLOT_TYPE, SLOT_SDFG };

#define STATIC_PREFIX "static:::"

/* data/daisy.schema.json, built in. */
extern const char DAISY_SCHEMA[];

/* Warns of every rule of the schema that the `index`-th event breaks. */
void schema_check_event(const cJSON *schema, const cJSON *event, uint64_t index, const char *file, Warnings *warnings);

/* In place of run_nest: containment within the writer's rounding, except between concurrent regions. */
void nest_regions(Run *run);

/* The standard deviation of the runtime in microseconds: the writer's variance is 1000 times too large. */
static inline double runtime_deviation(double variance) { return sqrt(variance / 1000); }

extern const Format DAISY_FORMAT;
extern const Analysis DAISY_ANALYSIS;

#endif
