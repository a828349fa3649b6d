/* Tenstorrent device profiler logs. A track is one RISC of one core, and a tick is one cycle unless the
 * clocks of the log's sections differ. */
#ifndef TRACETOP_FORMATS_TENSTORRENT_TENSTORRENT_H
#define TRACETOP_FORMATS_TENSTORRENT_TENSTORRENT_H

#include "tracetop/formats/format.h"

enum { SLOT_RISC = SITE_OWN };
enum { SLOT_CHIP = TRACK_OWN, SLOT_X, SLOT_Y };

/* Each span's LaunchKey, and once launches are split its launch, which is NONE for a dispatch zone. */
#define LAUNCH_COLUMN "launch"

/* The start of something that has no zones. It is later than any time. */
#define NOT_STARTED INT64_MAX

/* The trace and the replay of a launch outside a trace. */
#define UNTRACED UINT64_MAX

typedef enum { ZONE_USER, ZONE_FIRMWARE, ZONE_KERNEL, ZONE_DISPATCH } ZoneKind;

typedef struct {
    uint32_t chip, x, y;
} Core;

/* What the rows of a launch have in common. Several launches may share it. Compared as bytes. */
typedef struct {
    uint64_t id; /* 0 in a log without ids */
    uint64_t trace, replay;
    uint32_t chip, section;
} LaunchKey;

/* The rows under one header. */
typedef struct {
    double mhz; /* 0 when unknown */
    uint32_t end_span, end_mark;
    StrId report; /* in the log's `reports`; NO_STR if none names its launches */
} Section;

/* From the first start to the last end of some zones. */
typedef struct {
    Ticks start, end;
} Envelope;

#define EMPTY_ENVELOPE ((Envelope){NOT_STARTED, 0})

typedef struct {
    LaunchKey key;
    uint32_t number; /* on its chip, from 1 */
    uint32_t cores;
    uint32_t span; /* its longest */
    Envelope firmware, kernel, all;
    StrId op, label;
    bool is_last, starts_section; /* on its chip */
} Launch;

/* One reading of a hardware counter. */
typedef struct {
    uint64_t value, reference; /* what it counted, and in how many cycles */
    StrId name;
    uint32_t span; /* the outermost zone in which it was written out */
} Counter;

typedef VEC(Counter) Counters;

/* A run's `detail`. */
typedef struct {
    Strings keys;            /* of LaunchKey */
    VEC(Core) core_of_track; /* until sorted */
    VEC(Section) sections;
    VEC(Launch) launches;    /* by chip, then in time */
    uint8_t *zone_kind;      /* by site */
    Map origins;             /* (section, chip) to an index in `shifts` */
    VEC(Ticks) shifts;       /* what was taken from the recorded cycles */
    Strings reports;         /* the paths of its ops reports: one, unless folders were merged */
    Run *report;             /* that one as a run, if it has kernel times; owned */
    Counters counters;       /* once placed, those of a zone are adjacent */
    Map counter_at;          /* until then, a record's position to an index in `counters` */
    bool ends_inside_launch; /* some RISC started its last launch and never finished it */
} DeviceLog;

typedef enum { ROW_START, ROW_END, ROW_TOTAL, ROW_INSTANT } RowType;

typedef struct {
    Ticks time;
    uint64_t offset;
    uint32_t track, site, key;
    RowType type;
} Row;

static inline bool row_is_edge(const Row *row) { return row->type == ROW_START || row->type == ROW_END; }

static inline Slice launch_key_bytes(const LaunchKey *key) { return (Slice){(const char *)key, sizeof *key}; }

static inline bool envelope_is_empty(Envelope envelope) { return envelope.start == NOT_STARTED; }
static inline Ticks envelope_length(Envelope envelope) { return envelope.end - envelope.start; }

static inline void envelope_add(Envelope *envelope, const Run *run, uint32_t span) {
    envelope->start = MIN(envelope->start, run->start[span]);
    envelope->end = MAX(envelope->end, span_end(run, span));
}

static inline bool launch_has_kernel(const Launch *launch) { return !envelope_is_empty(launch->kernel); }

/* 0 if it has none. */
static inline Ticks launch_kernel(const Launch *launch) {
    return launch_has_kernel(launch) ? envelope_length(launch->kernel) : 0;
}

/* These two take a launch in its place in the log. The first of a section has a gap of 0. */
static inline bool launch_has_gap(const Launch *launch) {
    return launch->starts_section || (launch_has_kernel(launch) && launch_has_kernel(launch - 1));
}

static inline Ticks launch_gap(const Launch *launch) {
    return launch->starts_section ? 0 : launch->kernel.start - launch[-1].kernel.end;
}

static inline bool has_several_chips(const DeviceLog *log) {
    return log->launches.count && log->launches.at[0].key.chip != vec_last(&log->launches).key.chip;
}

static inline bool has_op_names(const DeviceLog *log) {
    for (size_t i = 0; i < log->launches.count; i++)
        if (log->launches.at[i].op) return true;
    return false;
}

/* Where a launch's zones are timed from: its first kernel row. */
static inline Ticks launch_zero(const Launch *launch) {
    return launch_has_kernel(launch) ? launch->kernel.start : launch->all.start;
}

/* The firmware's span, or failing that all the launch's zones'. */
static inline Ticks launch_length(const Launch *launch) {
    return envelope_length(envelope_is_empty(launch->firmware) ? launch->all : launch->firmware);
}

static inline ZoneKind site_zone_kind(const Run *run, uint32_t site) {
    const DeviceLog *log = run->detail;
    return (ZoneKind)log->zone_kind[site];
}

static inline ZoneKind span_zone_kind(const Run *run, uint32_t span) { return site_zone_kind(run, run->site[span]); }

ZoneKind zone_kind_of(const char *name);

/* The ZoneKind of each site, for the caller to free. */
ALLOCATES uint8_t *classify_zones(const Run *run);

/* Adds one file to the run. On failure the spans of the files before it stay whole. */
bool read_device_log(Builder *builder, Stream *stream, const LoadOptions *options, Error *error);

/* Turns one section's starts and ends into spans. */
void pair_zones(Builder *builder, const Row *rows, size_t count);

/* Chooses the run's clock and lays its sections end to end. Before sorting, on a log with at least one section.
 * `forced_mhz` is 0 to take the log's word. */
bool align_sections(Builder *builder, double forced_mhz, Error *error);

/* On the sorted run. */
void split_launches(Run *run);

/* Once launches are split. `labels` is as --labels gives it. */
bool label_launches(Run *run, const char *labels, Error *error);
bool name_ops(Run *run, Error *error);
void place_counters(Run *run);

/* Keeps the counter of a row in the run's last file, and returns its name; NO_STR if the row does not state it whole.
 */
StrId read_counter(Run *run, Slice line, uint64_t offset);

#endif
