/* The tables and findings of a device log. */
#ifndef TRACETOP_FORMATS_TENSTORRENT_TABLES_H
#define TRACETOP_FORMATS_TENSTORRENT_TABLES_H

#include "tenstorrent.h"
#include "tracetop/query/figures.h"
#include "tracetop/query/findings.h"

typedef VEC(Ticks) Times;

/* The launches that have a selected span. Release with bits_free. */
Bits selected_launches(const Selection *selection);

/* The selected spans of the launches in view: those that the filter names, or else query->parameters.turn. */
typedef struct {
    IndexList spans; /* by track, then start */
    Bits launches;
    const uint32_t *launch_of; /* by span */
} Pool;

/* Fails if there is no such turn, and then leaves nothing to free. */
bool pool_spans(const Query *query, Pool *pool, Error *error);
void pool_free(Pool *pool);

static inline bool pool_has_launch_of(const Pool *pool, uint32_t span) {
    uint32_t launch = pool->launch_of[span];
    return launch != NONE && bits_has(&pool->launches, launch);
}

/* Notes which launches the table is about. */
void pool_describe(const Pool *pool, Table *table);

/* One core. Its times count from the launch's zero, and are medians over its launches in the pool. */
typedef struct {
    const Track *track;
    Ticks start, end, busy;
    Ticks zone; /* the chosen measure of the chosen zone, if has_zone */
    bool has_zone;
    uint32_t launches, straggled;
    const Launch *launch; /* the one to show */
    uint32_t span;        /* in that launch: its slowest of the zone, or else any */
} CoreTimes;

typedef struct {
    VEC(CoreTimes) cores; /* the caller's to free */
    uint32_t zone;        /* a site; NONE if the pool is empty and none was asked for */
    bool has_medians;     /* some core has several launches */
} Survey;

/* `zone` is a site, or NONE for the one in which the cores differ most. */
Survey survey_cores(const Query *query, const Pool *pool, uint32_t zone);

/* "RD on NCRISC", in the table's strings. */
const char *zone_title(Table *table, uint32_t site);

/* The launches' summed kernel time, and the gaps between them. */
bool launch_figures(const Query *query, Figures *figures);

Table *launches_table(const Query *query, Error *error);
Table *slowest_launches_table(const Query *query, Error *error);
Table *labels_table(const Query *query, Error *error);
Table *zones_table(const Query *query, Error *error);
Table *sequence_table(const Query *query, Error *error);

/* If a core straggles, look.map_focus is the worst and the last note tells of it. */
Table *cores_table(const Query *query, Error *error);

extern const Analysis TENSTORRENT_ANALYSIS;

#endif
