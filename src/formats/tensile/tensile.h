/* TensileLite timing logs. A record is a span of one site per category; its start is reconstructed. */
#ifndef TRACETOP_FORMATS_TENSILE_TENSILE_H
#define TRACETOP_FORMATS_TENSILE_TENSILE_H

#include "hierarchy.h"
#include "tracetop/formats/format.h"
#include "tracetop/query/findings.h"

/* A context's keys: TensileLite's six, then any that a user's own harness writes. */
enum { STANDARD_SIZES = 6, CONTEXT_KEYS = 16 };

typedef struct {
    StrId values[CONTEXT_KEYS];
    StrId size;     /* what matches it between runs */
    uint32_t gemms; /* more than 1 when grouped */
    double last_ms[TIMED_PARTS];
} Problem;

enum { NO_SOLUTION = 0 };

/* The records of one solution, or of a problem outside its solutions. */
typedef struct {
    uint32_t problem;
    uint32_t solution; /* from 1, or NO_SOLUTION */
} Stretch;

/* What the hierarchy says of a site. */
typedef struct {
    uint32_t category; /* NONE if it is not in the tree */
    uint8_t parts;     /* a bit for each Part that it plays */
    bool outside;      /* it belongs to no problem */
    bool is_wrapper;   /* its time is that of other records */
} Kind;

static inline bool kind_is_known(const Kind *kind) { return kind->category != NONE; }
static inline bool kind_plays(const Kind *kind, Part part) { return (kind->parts & (1U << part)) != 0; }

/* Each file adds these tracks, in this order. */
enum { LOG_TRACK_KNOWN, LOG_TRACK_UNKNOWN, LOG_TRACKS };

typedef enum { TEST_FROM_ID, TEST_FROM_SECTION, TEST_FROM_CONFIG, TEST_ENDED } TestSource;

/* A line from which on the records are those of another test. */
typedef struct {
    uint32_t part;
    uint64_t offset;
    StrId name; /* or NO_STR */
    StrId id;   /* the name with its file, or NO_STR where pytest gave none */
    TestSource source;
} TestMark;

typedef struct {
    Hierarchy hierarchy;
    VEC(Kind) kinds; /* by site */
    Strings context_keys;
    VEC(Problem) problems;
    VEC(Stretch) stretches;
    VEC(TestMark) tests;
    IndexList file_ends; /* one past each file's last record, until the run is sorted */

    Ticks cursor;               /* where the next file's records begin */
    long double timer_overhead; /* of one record */
    TextList violations;        /* a sentence for each phase that its children exceed */
} Log;

#define STRETCH_COLUMN "stretch"
#define TRUE_START_COLUMN "true start"
#define PARENT_RANK_COLUMN "parent rank"
#define TICKS_PER_MS 1e9
#define NS_PER_MS 1e6L

static inline const Kind *span_kind(const Run *run, uint32_t span) {
    const Log *log = run->detail;
    return &log->kinds.at[run->site[span]];
}

/* `key` indexes Problem.values. */
static inline const char *context_key_name(const Log *log, uint32_t key) { return log->context_keys.texts.at[key].at; }

static inline bool context_key_is_numeric(const char *name) { return !starts_with(name, "type"); }

/* Appends a file's records. After a failure, the logs read before it are still whole. */
bool read_log(Builder *builder, Stream *stream, const LoadOptions *options, Error *error);

/* Gives the records from `first` on their parents and starts. Until restore_layout, a span's start is its rank in
 * its track, parents first, so that sorting cannot put a child before a parent that it outlasts. */
bool lay_out_records(Run *run, uint32_t first, Error *error);
void restore_layout(Run *run);

/* The same for every file, after the hierarchy has changed. */
bool lay_out_again(Run *run, Error *error);

/* The parent of each record of a run that is not yet sorted, or NONE. The caller frees the array. */
ALLOCATES uint32_t *record_parents(const Run *run);

/* Adds to the hierarchy the categories whose places the log shows. False if there are none. */
bool infer_places(Builder *builder);

/* Finds the tests in one file. */
typedef struct {
    Run *run;
    size_t first_mark; /* of this file, in Log.tests */
    bool in_pytest;    /* whose name for a test goes before the config's */
    bool has_workers;
    bool awaits_outcome; /* of the test whose id came last */
    bool in_captured;    /* pytest is showing what tests printed, and starts no more */
    size_t margin_words; /* that a CI system puts before each line, as the session's first line shows */
} TestScan;

/* `text` is a line, or the part of one before its record. */
void tests_scan(TestScan *scan, Slice text, uint64_t offset);
void tests_end_file(TestScan *scan);

/* To the sorted run, unless a context has such a key. */
void add_test_key(Run *run);

/* Adds the keys of problems, solutions and contexts to the sorted run. */
void add_problem_keys(Run *run);

/* Counts and sums over the selected records, by site. */
typedef struct {
    uint64_t count;
    Wide raw, self;
    uint32_t slowest;
} Tally;

typedef struct {
    Tally *of_site, *of_category;
    bool partial; /* the selection cuts children from their parents */
} Tallies;

/* Release the result with tallies_free. */
Tallies tally_records(const Selection *selection);
void tallies_free(Tallies *tallies);

/* Whether any time was logged for a root of the hierarchy. */
bool has_logged_root(const Run *run, const Tallies *tallies);

/* The sum of the topmost logged categories. */
Wide estimated_wall(const Run *run, const Tallies *tallies);

/* Finds the wall time, the timer's overhead and the violations, from the tallies of the whole log. */
void settle_times(Run *run, const Tallies *tallies, Warnings *warnings);

/* An Analysis.rescale. */
void rescale_log(Run *run, const Ticks *recorded);

/* NULL on failure. */
Tree *phase_tree(const Query *query, Error *error);
Table *phase_table(const Query *query, Error *error);
Table *solutions_table(const Query *query, Error *error);

/* Neither fails, so `error` may be NULL. The second is sorted by its `look.bar`. */
Table *problems_table(const Query *query, Error *error);
Table *slowest_problems_table(const Query *query, Error *error);

extern const Analysis TENSILE_ANALYSIS;

#endif
