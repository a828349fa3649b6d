/* The tables and findings of a device log. */
#ifndef TRACETOP_FORMATS_TENSTORRENT_TABLES_H
#define TRACETOP_FORMATS_TENSTORRENT_TABLES_H

#include "tenstorrent.h"
#include "tracetop/query/figures.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/grouping.h"

typedef VEC(Ticks) Times;

/* Among fewer, none can be called a straggler. */
enum { ENOUGH_CORES = 3 };

/* Whether a key has one value in all the zones of a launch. */
bool is_launch_key(const char *name);

/* Whether the filter uses only such keys. */
bool chooses_whole_launches(const Selection *selection);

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

/* A core's kernels in one launch, from the first start to the last end. */
typedef struct {
    const Track *track; /* one of the core's */
    uint32_t launch;
    uint32_t span; /* the longest */
    Ticks length;
} CoreKernel;

typedef void (*UseCoreKernel)(void *context, const CoreKernel *kernel);
void each_core_kernel(const Run *run, UseCoreKernel use, void *context);

/* The selected launches that share an op, or other keys. */
typedef struct {
    const Launch *slowest;
    const Launch *last; /* of its highest chip */
    uint32_t launches, chips;
    uint32_t kernels; /* the launches that have one */
    uint32_t cores;   /* the most in any launch */
    Wide kernel, firmware, gaps;
    Ticks least; /* the shortest kernel */
    bool has_firmware;
} LaunchGroup;

typedef VEC(LaunchGroup) LaunchGroups;

/* The heaviest first. Release them with vec_free. */
LaunchGroups launches_by_op(const Query *query);
Wide summed_kernels(const LaunchGroups *groups);
bool any_sums_over_chips(const LaunchGroups *groups);

/* Notes whatever the groups' kernel times could be mistaken for. */
void note_kernel_basis(const LaunchGroups *groups, Table *table);

/* Never NULL. */
const char *op_name(const Run *run, const Launch *launch);

/* "launch 3 (Matmul) on chip 1", in the findings' strings. */
const char *launch_title(const Run *run, const Launch *launch, Findings *findings);

Label launch_filter(const Launch *launch, bool has_chips);

/* To the launch's cores. `filter` is the scope to enter, or NULL. */
Link link_to_launch(const Launch *launch, const char *filter);

/* To the launches of its op. The link's text is kept in `strings`. */
Link link_to_op(Run *run, const Launch *launch, Strings *strings);

void say_log_verdict(const Query *query, Findings *findings);
void say_uneven_work(const Query *query, Findings *findings);
uint32_t most_uneven_launch(const Run *run); /* of the first such finding; NONE if there is none */
void say_counters(const Query *query, Findings *findings);
void counter_details(Run *run, uint32_t span, Details *details);

/* The launches' summed kernel time, and the gaps between them. */
bool launch_figures(const Query *query, Figures *figures);

Table *launches_table(const Query *query, Error *error);
Table *slowest_launches_table(const Query *query, Error *error);
Table *launch_groups_table(const Query *query, const KeyList *keys); /* of launch keys, at least one */
Table *op_tree_table(const Query *query, Error *error);
Table *counters_table(const Query *query, Error *error);
Table *labels_table(const Query *query, Error *error);
Table *zones_table(const Query *query, Error *error);
Table *sequence_table(const Query *query, Error *error);

/* If a core straggles, look.map_focus is the worst and the last note tells of it. */
Table *cores_table(const Query *query, Error *error);

extern const Analysis TENSTORRENT_ANALYSIS;
extern const Analysis NAMED_OPS_ANALYSIS; /* precedes it where launches have op names */

/* The Format's companion: an ops report, from which the log gains perf and its findings. */
const char *only_report_path(const Run *run);
void take_report(Run *run, Run *report);

#endif
