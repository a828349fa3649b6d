/* The region store: one run's spans as columns, with the sites, tracks, marks and edges that they refer to.
 *
 * A Builder makes one. Each track's spans are one range, ordered by start and longer first, and a span is known by its
 * index, which is higher than its caller's. Once its steps, analyses and any prediction are set it changes no more, but
 * for its strings, its keys' values and its graph, which are caches that grow on demand. */
#ifndef TRACETOP_STORE_RUN_H
#define TRACETOP_STORE_RUN_H

#include "tracetop/base/bits.h"
#include "tracetop/base/map.h"
#include "tracetop/base/strings.h"
#include "tracetop/base/units.h"
#include "tracetop/io/source.h"
#include "tracetop/store/allocation.h"
#include "tracetop/store/edges.h"
#include "tracetop/store/warnings.h"

typedef struct Family Family;
typedef struct Key Key;
typedef struct Analysis Analysis;

#define SPAN_LIMIT 2000000000U
enum { TRACK_LIMIT = 1000000, COLUMN_LIMIT = 256 };

/* No time lies further from zero, so that the difference of two always fits. */
#define TICK_LIMIT ((Ticks)4000000000000000000)

/* What many spans share. The slots from SITE_OWN on are its format's. */
enum {
    SITE_NAME,
    SITE_RECORDED_NAME, /* where it differs from the name it is grouped by */
    SITE_STABLE_NAME,   /* what another run would call it; filled in on demand unless the family sets it */
    SITE_CAT,
    SITE_OWN,
    SITE_SLOTS = SITE_OWN + 7
};

/* What a span does, where its format says. */
typedef enum {
    ROLE_NONE,
    ROLE_FRAME,      /* a function of the host's language */
    ROLE_ANNOTATION, /* a range that the user named */
    ROLE_STEP,       /* one turn of the program's loop */
    ROLE_OPERATOR,
    ROLE_CALL, /* into the device's runtime or driver */
    ROLE_COMPUTE,
    ROLE_COMM,
    ROLE_COPY,
    ROLE_SUMMARY,
} Role;

static inline bool role_is_work(Role role) { return role == ROLE_COMPUTE || role == ROLE_COMM || role == ROLE_COPY; }

typedef struct {
    StrId slot[SITE_SLOTS];
    Role role;
} Site;

/* Slot by slot: wider loads would stall on a site whose slots were just written. */
static inline bool site_equal(const Site *a, const Site *b) {
    for (int slot = 0; slot < SITE_SLOTS; slot++)
        if (a->slot[slot] != b->slot[slot]) return false;
    return a->role == b->role;
}

typedef enum {
    TRACK_THREAD,  /* spans nest */
    TRACK_ASYNC,   /* spans nest only within one operation */
    TRACK_STREAM,  /* spans never nest */
    TRACK_TOTALS,  /* each span stands for many calls and is not an interval */
    TRACK_SUMMARY, /* drawn, never counted */
    TRACK_COUNTER, /* marks with values */
    TRACK_KINDS
} TrackKind;

enum {
    TRACK_PID,
    TRACK_TID,
    TRACK_LABEL,
    TRACK_PROCESS,
    TRACK_TITLE,  /* unique in the run */
    TRACK_SOURCE, /* names its origin */
    TRACK_OWN,
    TRACK_RANK = TRACK_OWN + 3,
    TRACK_DEVICE, /* of a stream */
    TRACK_SLOTS
};

typedef struct {
    StrId slot[TRACK_SLOTS];
    TrackKind kind;
    bool is_helper;   /* a thread that may work for calls on other threads; its spans follow theirs */
    bool states_rank; /* otherwise its rank is just the number of its file */
    uint32_t part;    /* the file it came from */
    uint32_t origin;  /* the file it was recorded in, which differs in a saved merge */
    int64_t process_order, order;
    uint32_t first, end;           /* its spans, once sorted */
    uint32_t first_mark, end_mark; /* likewise */
} Track;

/* The same for the tracks of one process. */
static inline uint64_t process_key(const Track *track) { return pair_key(track->origin, track->slot[TRACK_PID]); }

/* Equal for the tracks of one rank, in however many files it was recorded. */
static inline uint64_t rank_identity(const Track *track) {
    return pair_key(track->states_rank, track->slot[TRACK_RANK]);
}

/* An instant, or a counter's sample. */
typedef struct {
    Ticks time;
    uint64_t offset;
    double value;
    uint32_t track;
    StrId name;
} Mark;

typedef enum {
    FLOW_START,
    FLOW_STEP,
    FLOW_END_ENCLOSING,
    FLOW_END_NEXT,
    FLOW_REDUNDANT, /* repeats a link that the spans carry, and is kept only to be saved */
} FlowRole;

typedef struct {
    Ticks time;
    uint64_t offset;
    uint32_t track;
    uint32_t id : 29, role : 3; /* the id is unique within the track's origin */
} FlowPoint;

typedef enum {
    SPAN_UNFINISHED = 1,
    SPAN_APPROXIMATE = 2,
    SPAN_FOLDED = 4,     /* ops counts it as part of its parent's call */
    SPAN_WAITS = 8,      /* its own time is spent blocked or asleep */
    SPAN_CLIPPED = 16,   /* its recorded duration was impossible */
    SPAN_ASIDE = 32,     /* it shows again time that other tracks account for */
    SPAN_UNPLACED = 64,  /* it lies somewhere inside other spans, so its self time is unknown and counts as 0 */
    SPAN_LEFTOVER = 128, /* device work that was launched before the recording began */
} SpanFlag;

typedef enum {
    COLUMN_TEXT,   /* StrId; NO_STR when unset */
    COLUMN_INDEX,  /* uint32_t; NONE */
    COLUMN_NUMBER, /* double; NaN */
    COLUMN_OFFSET, /* uint64_t; NO_OFFSET */
} ColumnKind;

/* A value per span that only some traces have. It follows its spans through merging and sorting. */
typedef struct {
    char *name;
    ColumnKind kind;
    VEC(char) bytes;
} Column;

/* A top-level JSON member, which saving copies. */
typedef struct {
    StrId key;
    uint64_t offset, length;
} HeaderMember;

/* Where a metadata event is, so that saving can copy it. */
typedef struct {
    uint32_t part, origin;
    uint64_t offset;
} Metadata;

/* Regions measured as statistics over many calls. NaN marks a span that is an ordinary call. In ticks. */
typedef struct {
    const double *calls, *mean, *min, *max, *deviation;
} Aggregates;

/* The launch and help edges as the tree needs them, one step from each span. The arrays are NULL where the format has
 * no launches. */
typedef struct {
    uint32_t *call;        /* by span - first_work: its launch call, or NONE */
    uint32_t *owner;       /* by span - first_helper: see span_caller */
    uint32_t first_helper; /* the spans of helper threads lie in [first_helper, first_work) */
    uint32_t first_work;   /* every TRACK_STREAM span lies in [first_work, span_count) */
    Ticks *device;         /* the device time of a span and all below it */
} Launches;

/* Time that a span spent waiting while a helper thread worked for it. It is no part of the span's self time. */
typedef struct {
    uint32_t span;
    Ticks from, to;
} Loan;

/* Where in time a flow leaves one span and reaches the other. */
typedef struct {
    Ticks left, arrived;
} FlowTimes;

/* What a profiler recorded of a call that makes the host or a stream wait. */
typedef struct {
    uint32_t call;
    uint32_t summary; /* on the stream that waits or is waited for, where the call names one */
    uint32_t event;   /* the call that recorded the awaited event, or NONE */
    StrId awaited;    /* the tid of the stream on which it did, or NO_STR */
} Sync;

/* What a device can do at best, in a second. 0 is unknown. */
typedef struct {
    double flop, bytes;
} DevicePeaks;

typedef struct {
    const Family *family;
    char *name;
    VEC(Source *) parts; /* its files */
    uint32_t open_part;  /* the only one that may hold a descriptor */
    Strings strings;
    Warnings warnings;

    /* Time. */
    Clock clock;
    int64_t base_ns; /* what the file's times count from */
    Ticks origin;    /* the recorded time that became zero */
    Ticks extent;    /* the end of the last span */
    Ticks wall;      /* -1 when unknown */

    /* Spans, by index. */
    uint32_t span_count;  /* summaries follow these */
    uint32_t drawn_count; /* spans and summaries */
    Ticks *start, *duration, *self;
    uint64_t *offset; /* of its record */
    uint32_t *site, *parent;
    uint8_t *flags;
    VEC(Column *) columns;
    Aggregates aggregates;

    /* What they refer to. */
    VEC(Site) sites;
    VEC(Track) tracks;     /* in display order */
    IndexList span_tracks; /* the tracks that have spans or summaries, in the order of those */
    VEC(Mark) marks;
    VEC(Allocation) allocations; /* by time, once sorted */
    VEC(Key *) keys;
    Edges edges;
    VEC(FlowTimes) flow_times; /* of the EDGE_FLOW edges, which come first */
    VEC(Sync) syncs;
    Launches launches;
    VEC(Loan) loans;
    IndexList steps;        /* the spans that are turns of the program's loop; none lies in another */
    bool steps_are_replays; /* so they are inferred, and each span only begins its step */

    /* Times that must never be added, such as the host's and the device's. */
    const Key *ledger;       /* the site key that tells them apart, or NULL */
    IndexList ledgers;       /* its values, the chief one first */
    VEC(Ticks) ledger_walls; /* by ledger, if they are rivals */

    /* Facts about the recording. */
    uint32_t world_size;       /* the ranks of the whole job; 0 if not stated */
    const char *host;          /* on which its first file was recorded; NULL if not stated */
    DevicePeaks stated_peaks;  /* by the user, for all its devices */
    uint32_t empty_parts;      /* files of a merge that hold no span */
    bool is_growing;           /* more is yet to be written, so what is unfinished is no fault */
    uint32_t running;          /* then, the spans that have begun and not ended */
    bool sums_over_cores;      /* each process is a core, and the same code runs on many */
    bool is_simulated;         /* so its times have no noise */
    bool states_nesting;       /* its parents cannot be told from its times */
    const char *prediction;    /* the changes under which its times were predicted; NULL if they were measured */
    const char *timeline_note; /* what to know before trusting its timeline, or NULL */
    const char *tree_keys;     /* the tree's levels as --group-by gives them, or NULL */

    /* Kept only to be saved. */
    VEC(FlowPoint) flow_points;
    VEC(HeaderMember) header;
    VEC(Metadata) metadata;

    VEC(const Analysis *) analyses; /* those that apply to it */
    void *detail;                   /* what its format keeps for an analysis of its own */
    void (*free_detail)(void *detail);
    void *(*copy_detail)(const void *detail); /* while its files are read; NULL if they cannot grow */
    void *graph;                              /* what analysis/path.h keeps, or NULL */
    void (*free_graph)(void *graph);
} Run;

void run_free(Run *run);

static inline const char *run_text(const Run *run, StrId id) { return strings_text(&run->strings, id); }
static inline Label run_label(const Run *run, Wide ticks) { return label_ticks(run->clock, (long double)ticks); }
static inline StrId run_intern(Run *run, const char *text) { return intern_text(&run->strings, text); }

Column *run_find_column(const Run *run, const char *name);
Column *run_column(Run *run, const char *name, ColumnKind kind); /* made if it is new */
void run_drop_column(Run *run, const char *name);

static inline size_t column_width(const Column *column) {
    bool is_wide = column->kind == COLUMN_NUMBER || column->kind == COLUMN_OFFSET;
    return is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* The values of at least `spans` spans. The array moves when it grows or the run is sorted. */
static inline void *column_values(Column *column, size_t spans) {
    size_t length = MAX(spans, 1) * column_width(column);
    int unset_byte = column->kind == COLUMN_TEXT ? 0 : 0xFF;

    vec_extend(&column->bytes, length, unset_byte);
    return column->bytes.at;
}

static inline uint32_t *column_u32(Column *column, uint32_t span) {
    return (uint32_t *)column_values(column, (size_t)span + 1) + span;
}

static inline double *column_number(Column *column, uint32_t span) {
    return (double *)column_values(column, (size_t)span + 1) + span;
}

/* The whole of a sorted run's column, padded with unset values if it is short; NULL if there is none. */
const void *run_column_values(const Run *run, const char *name);

uint32_t run_track_of(const Run *run, uint32_t span);

static inline const Track *span_track(const Run *run, uint32_t span) {
    return &run->tracks.at[run_track_of(run, span)];
}

static inline StrId span_slot(const Run *run, uint32_t span, int slot) {
    return run->sites.at[run->site[span]].slot[slot];
}

static inline Role span_role(const Run *run, uint32_t span) { return run->sites.at[run->site[span]].role; }
static inline Ticks span_end(const Run *run, uint32_t span) { return run->start[span] + run->duration[span]; }

/* Some of its spans stand for many calls, so it has totals but no intervals. */
static inline bool run_is_aggregated(const Run *run) { return run->aggregates.calls != NULL; }

static inline bool run_may_have_unfinished(const Run *run) {
    const Warnings *warnings = &run->warnings;
    return run->running || warning_count(warnings, WARN_UNFINISHED) || warning_count(warnings, WARN_NEGATIVE_DURATION);
}

static inline bool run_is_cut(const Run *run) {
    return warning_count(&run->warnings, WARN_TRUNCATED) || warning_count(&run->warnings, WARN_CORRUPT);
}

bool run_has_role(const Run *run, Role role);
static inline bool run_communicates(const Run *run) { return run_has_role(run, ROLE_COMM); }

/* Its ledgers are estimates of the same calls, each with a wall time of its own. */
static inline bool run_has_rivals(const Run *run) { return run->ledger_walls.count > 0; }

/* Its format ties device work to launches, though this run may have none. */
static inline bool run_has_launches(const Run *run) { return run->launches.call != NULL; }

static inline bool run_has_work(const Run *run) {
    return run_has_launches(run) && run->launches.first_work < run->span_count;
}

static inline bool span_is_aggregate(const Run *run, uint32_t span) {
    return run_is_aggregated(run) && !isnan(run->aggregates.calls[span]);
}

static inline bool span_has_self(const Run *run, uint32_t span) {
    return !span_is_aggregate(run, span) && !(run->flags[span] & SPAN_UNPLACED);
}

/* A call into the runtime that waited for the device. */
static inline bool span_is_blocked_call(const Run *run, uint32_t span) {
    return span_role(run, span) == ROLE_CALL && run->flags[span] & SPAN_WAITS;
}

static inline bool span_is_work(const Run *run, uint32_t span) {
    return run_has_launches(run) && span >= run->launches.first_work && span < run->span_count;
}

/* The call that launched a piece of device work, or NONE. */
static inline uint32_t work_launch(const Run *run, uint32_t work) {
    return run->launches.call[work - run->launches.first_work];
}

/* How many calls it stands for. */
static inline double span_calls(const Run *run, uint32_t span) {
    return span_is_aggregate(run, span) ? run->aggregates.calls[span] : 1;
}

/* The name as recorded. */
static inline const char *span_name(const Run *run, uint32_t span) {
    StrId recorded = span_slot(run, span, SITE_RECORDED_NAME);
    return run_text(run, recorded ? recorded : span_slot(run, span, SITE_NAME));
}

/* The span above in the tree, which has a lower number: the parent; for device work, its operator; for the outermost
 * spans of a helper thread, the call that waits for them. NONE for a root. */
static inline uint32_t span_caller(const Run *run, uint32_t span) {
    const Launches *launches = &run->launches;
    bool has_owner = launches->owner && span >= launches->first_helper && span < run->span_count;
    return has_owner ? launches->owner[span - launches->first_helper] : run->parent[span];
}

/* The same, but for device work its launch call. */
static inline uint32_t span_above(const Run *run, uint32_t span) {
    return span_is_work(run, span) ? work_launch(run, span) : span_caller(run, span);
}

/* The last span of `track` that starts at or before `time`, or NONE. */
uint32_t track_span_before(const Run *run, const Track *track, Ticks time);

/* The innermost span of `track` around `time`, or NONE. */
uint32_t track_span_around(const Run *run, const Track *track, Ticks time);

/* The number of files that the run was recorded in. */
static inline uint32_t run_origins(const Run *run) { return run->tracks.count ? vec_last(&run->tracks).origin + 1 : 0; }

/* The ranks that its files state, and one for each file that states none. */
uint32_t run_ranks(const Run *run);

/* For each span, the part within [from, to) of the device work at or below it. The caller frees it. */
ALLOCATES Ticks *run_device_times(const Run *run, Ticks from, Ticks to);

/* The tracks that have spans. */
uint32_t run_counted_tracks(const Run *run);

/* A place in the run's last file, by offset alone. */
Location run_location(const Run *run, uint64_t offset);

/* Where a span of a sorted run was recorded. */
Location span_location(const Run *run, uint32_t span);

static inline Location run_whole(const Run *run) { return (Location){.file = run->name, .offset = NO_OFFSET}; }

#endif
