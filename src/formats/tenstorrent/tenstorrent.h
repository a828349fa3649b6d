/* Tenstorrent device profiler logs. A track is one RISC of one core, and a tick is one cycle. */
#ifndef TRACETOP_FORMATS_TENSTORRENT_TENSTORRENT_H
#define TRACETOP_FORMATS_TENSTORRENT_TENSTORRENT_H

#include "tracetop/formats/format.h"
#include "tracetop/query/figures.h"
#include "tracetop/query/findings.h"

enum { SLOT_RISC = SITE_OWN };
enum { SLOT_CHIP = TRACK_OWN, SLOT_X, SLOT_Y };

typedef enum { ZONE_USER, ZONE_FIRMWARE, ZONE_KERNEL, ZONE_DISPATCH } ZoneKind;

typedef struct {
    uint32_t chip, x, y;
} Core;

/* What the rows of a launch have in common. Several launches may share it. Compared as bytes. */
typedef struct {
    uint64_t id, trace, replay; /* the last two are UINT64_MAX outside a trace */
    uint32_t chip, section;
} LaunchKey;

/* The rows under one header. */
typedef struct {
    double mhz; /* 0 when unknown */
    uint32_t end_span, end_mark;
} Section;

typedef struct {
    LaunchKey key;
    uint32_t number; /* on its chip, from 1 */
    uint32_t cores, span;
    Ticks firmware_start, firmware_end, kernel_start, kernel_end; /* a start is INT64_MAX where there is no such zone */
    Ticks first, last;
    StrId op, label;
    bool is_last, starts_section;
} Launch;

typedef struct {
    Strings keys;            /* of LaunchKey */
    VEC(Core) core_of_track; /* until sorted */
    VEC(Section) sections;
    VEC(Launch) launches;    /* by chip, then in time */
    uint8_t *zone_kind;      /* by site */
    Map origins;             /* (section, chip) to an index in `shifts` */
    VEC(Ticks) shifts;       /* what was taken from the recorded cycles */
    bool ends_inside_launch; /* some RISC started its last launch and never finished it */
} DeviceLog;

/* Each span's LaunchKey, and once launches are split its launch. */
#define LAUNCH_COLUMN "launch"

typedef enum { ROW_START, ROW_END, ROW_TOTAL, ROW_INSTANT } RowType;

typedef struct {
    Ticks time;
    uint64_t offset;
    uint32_t track, site, key;
    RowType type;
} Row;

bool read_device_log(Builder *builder, Stream *stream, const LoadOptions *options, Error *error);

/* Turns one section's starts and ends into spans. */
void pair_zones(Builder *builder, const Row *rows, size_t count);

ZoneKind zone_kind_of(const char *name);
static inline ZoneKind span_zone_kind(const Run *run, uint32_t span) {
    return (ZoneKind)((const DeviceLog *)run->detail)->zone_kind[run->site[span]];
}

/* On the sorted run. */
void split_launches(Run *run);
bool label_launches(Run *run, const char *labels, Error *error);
bool name_ops(Run *run, const char *path, Error *error);

/* Where a launch's zones are timed from: its first kernel row. */
static inline Ticks launch_zero(const Launch *launch) {
    return launch->kernel_start != INT64_MAX ? launch->kernel_start : launch->first;
}

/* The firmware's span, or failing that all the launch's zones'. */
static inline Ticks launch_length(const Launch *launch) {
    return launch->firmware_start != INT64_MAX ? launch->firmware_end - launch->firmware_start
                                               : launch->last - launch->first;
}

/* The selected spans of the launches in view: those that the filter names, or else query->parameters.turn. */
typedef struct {
    IndexList spans; /* by track, then start */
    Bits launches;
    const uint32_t *launch_of;
} Pool;

bool pool_spans(const Query *query, Pool *pool, Error *error);
void pool_free(Pool *pool);

/* Notes which launches the table is about. */
void pool_describe(const Pool *pool, Table *table);

/* "RD on NCRISC", in the table's strings. */
const char *zone_title(Table *table, uint32_t site);

/* The launches' summed kernel time, and the gaps between them. */
bool launch_figures(const Query *query, Figures *figures);

extern const Analysis TENSTORRENT_ANALYSIS;

Table *launches_table(const Query *query, Error *error);
Table *slowest_launches_table(const Query *query, Error *error);
Table *labels_table(const Query *query, Error *error);
Table *zones_table(const Query *query, Error *error);
Table *sequence_table(const Query *query, Error *error);
Table *cores_table(const Query *query, Error *error);

#endif
