/* What is known of the records' nesting while places are inferred. Records are numbered in the order of the log. */
#ifndef TRACETOP_FORMATS_TENSILE_NESTING_H
#define TRACETOP_FORMATS_TENSILE_NESTING_H

#include "tensile.h"

/* A record of a category that has no place yet, between records that have one. */
typedef struct {
    uint32_t record;
    uint32_t previous; /* or NONE */
    uint32_t next;
    Ticks holdable; /* at most this much of its time is that of placed records before it */
} Sighting;

typedef VEC(Sighting) Sightings;

typedef struct {
    Run *run;
    const Hierarchy *hierarchy;
    Outline outline;            /* the hierarchy's categories, then those placed since */
    uint32_t *category_of_site; /* in the outline, or NONE */
    uint32_t *stretch;

    /* By record. */
    uint32_t *parent;
    uint32_t *first; /* its earliest descendant from the same writer, or itself */
    Ticks *room;     /* the most of its time that its children can have left */
} Nesting;

/* Of a run that is not yet sorted. */
void nesting_init(Nesting *nesting, Run *run);
void nesting_free(Nesting *nesting);

static inline uint32_t record_category(const Nesting *nesting, uint32_t record) {
    return nesting->category_of_site[nesting->run->site[record]];
}

static inline const char *record_name(const Nesting *nesting, uint32_t record) {
    return run_text(nesting->run, span_slot(nesting->run, record, SITE_NAME));
}

/* The least of `parent`'s time that `duration` can stand for, given how times are rounded. */
Ticks least_time(const Nesting *nesting, uint32_t parent, Ticks duration);

/* Makes `record` a child of `parent`, in place of any parent that it had. */
void nesting_attach(Nesting *nesting, uint32_t record, uint32_t parent);

/* The site's records, less any that no placed record follows in their file. Release them with vec_free. */
Sightings sightings_of(const Nesting *nesting, uint32_t site);

/* Whether the order proves that the sighting lies inside `around`, which is its `next` or above that. */
bool surely_encloses(const Nesting *nesting, uint32_t around, const Sighting *sighting);

/* The record of `category` that is the sighting's `next` or above that, or NONE. */
uint32_t record_around(const Nesting *nesting, const Sighting *sighting, uint32_t category);

/* The child of `parent` that ended last before the sighting, or NONE. */
uint32_t sibling_before(const Nesting *nesting, const Sighting *sighting, uint32_t parent);

#endif
