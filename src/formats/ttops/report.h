/* An ops report as it is kept beside its run. A row is what one chip did of an op; an op is its rows on all chips. */
#ifndef TRACETOP_FORMATS_TTOPS_REPORT_H
#define TRACETOP_FORMATS_TTOPS_REPORT_H

#include "fields.h"
#include "tracetop/formats/format.h"
#include "tracetop/query/findings.h"

/* Each span's index in OpsReport.rows. */
#define ROW_COLUMN "report row"

enum { CHIP_LIMIT = 1024 };

typedef enum { ROW_DEVICE, ROW_HOST, ROW_SIGNPOST } RowKind;

/* What a matmul or a convolution has to do. Each number is NaN where it is not known. */
typedef struct {
    StrId shape;
    double flop, dram_bytes;
    double peak_flop_per_s;
    bool is_matmul;
} Work;

typedef struct {
    RowKind kind;
    StrId cell[FIELDS]; /* NO_STR where blank */
    uint32_t id;        /* its record number, the header's being 1 */
    uint32_t part;
    uint32_t origin; /* the report that it belongs to, of those that were merged */
    uint64_t offset;
    bool ends_table; /* it is the last row of a CSV report in which none was unreadable */

    uint32_t chip;
    double cores;     /* NaN if unknown, as are the times */
    double time, gap; /* in ns: the kernel's or the host's, and since the chip's kernel before */
    Work work;

    bool is_saved; /* so the next four were read, and need not be found */
    Ticks start;
    StrId signpost;
    uint32_t step; /* from 1; 0 for none */
    uint32_t op;   /* shared by the rows of one op within an origin */

    uint32_t next; /* the op's row on the next chip, or NONE */
    uint32_t head; /* the op's row on its lowest chip */
    uint32_t span; /* NONE for a signpost */
} Row;

typedef enum { FIDELITY_LOFI, FIDELITY_HIFI2, FIDELITY_HIFI3, FIDELITY_HIFI4, FIDELITIES } Fidelity;

typedef struct {
    const char *name, *title;
    double mhz;
    double core_tflops[FIDELITIES];
    double dram_gbps;
    uint32_t workers; /* unless the report says */
} Architecture;

/* What the ops of one origin are rated against. */
typedef struct {
    const Architecture *architecture; /* NULL if its peaks are unknown */
    bool is_told_by_clock;
    double workers;
} Peaks;

typedef struct {
    VEC(Row) rows;   /* as the files have them */
    IndexList order; /* the rows as they happened */
    IndexList ops;   /* their heads, as they happened; host ops among them */
    uint32_t origins;
    uint32_t chips;   /* with different numbers */
    uint32_t untimed; /* device rows without a kernel time */
    bool has_gaps;
    VEC(Peaks) peaks; /* by origin */
} OpsReport;

static inline const Peaks *row_peaks(const Run *run, const Row *row) {
    const OpsReport *report = run->detail;
    return &report->peaks.at[row->origin];
}

static inline Location row_file(const Run *run, const Row *row) {
    return (Location){.file = source_name(run->parts.at[row->part]), .offset = NO_OFFSET};
}

static inline const char *row_text(const Run *run, const Row *row, int field) {
    return run_text(run, row->cell[field]);
}

/* NaN if it is blank. */
static inline double row_number(const Run *run, const Row *row, int field) {
    return ttops_read_number(row_text(run, row, field)).value;
}

/* NaN also if a spreadsheet rounded it. */
static inline double row_exact(const Run *run, const Row *row, int field) {
    Reading reading = ttops_read_number(row_text(run, row, field));
    return reading.is_rounded ? NAN : reading.value;
}

static inline bool row_says(const Run *run, const Row *row, int field, const char *word) {
    return row->cell[field] && strstr(row_text(run, row, field), word);
}

static inline double or_zero(double number) { return isnan(number) ? 0 : number; }

/* rows.c */

/* Made on first use. */
OpsReport *report_of(Run *run);

/* Adds a row whose cells, id, origin and offset are set, or warns of why it cannot and returns false. */
bool ttops_add_row(Run *run, Row *row, Location where);

/* read.c */

bool ttops_claims_report(Slice head);
bool ttops_read_report(Builder *builder, Stream *stream, Error *error);

/* saved.c */

extern const Records REPORT_RECORDS;

bool claims_saved_report(const JsonMember *member);
bool read_saved_report(Builder *builder, Stream *stream, Error *error);

/* The steps from rows to spans, in their order. */

void ttops_order_rows(Run *run);
void ttops_find_architecture(Run *run, double mhz);
void ttops_measure_work(Run *run);
void ttops_merge_chips(Run *run);
void ttops_warn_of_cuts(Run *run);
void ttops_add_spans(Builder *builder);

/* ops.c */

/* An op with its chips merged. */
typedef struct {
    const Row *row; /* the one that stands for it; NULL if none is selected */
    uint32_t chips;
    double time;          /* in ns, whole */
    double selected_time; /* its part within the range */
    double selected_gap;
} Op;

/* Of the rows that `selection` has, or of all if that is NULL. */
Op merged_op(const Run *run, const Selection *selection, uint32_t head);

/* One chip's part, as if it were all. */
Op op_of_row(const Selection *selection, const Row *row);

/* Its chips wait for each other, so the slowest says little. */
bool ttops_is_collective(const Run *run, const Row *row);

typedef struct {
    uint32_t device_ops, host_ops, high_gaps;
    double kernel, gap, host; /* in ns */
    double gap_excess;        /* what the high gaps take beyond a traced one */
} OpSums;

void op_sums_add(OpSums *sums, const Op *op);
OpSums sum_ops(const Selection *selection);

/* work.c */

/* FIDELITIES if the row names none. */
Fidelity row_fidelity(const Run *run, const Row *row);
extern const char *const FIDELITY_NAMES[FIDELITIES];

bool is_dram_sharded(const Run *run, const Row *row);

/* The number that follows `name` in the row's attributes, or NaN. */
double row_attribute(const Run *run, const Row *row, const char *name);

/* Appends "8x32x64", without leading ones, or nothing if the row lacks the tensor. */
void write_tensor(const Run *run, const Row *row, Field tensor, Text *text);

/* rating.c */

typedef enum { BOUND_UNKNOWN, BOUND_DRAM, BOUND_FLOP, BOUND_BOTH, BOUND_SLOW, BOUND_HOST, BOUNDS } Bound;

/* A share of a peak from which an op is bound by it. */
enum { BOUND_PERCENT = 65 };

/* Each number is NaN where it is not known. */
typedef struct {
    double flop_per_s, pct_flop;
    double dram_bytes_per_s, pct_dram;
    Bound bound;
} Rating;

extern const char *const OP_BOUND_NAMES[BOUNDS];

Rating rate_op(const Run *run, const Op *op);

/* Appends what to try, if anything. */
void ttops_advise(const Run *run, const Row *row, Rating rating, Text *advice);

/* architecture.c */

/* Appends the peaks that shares are taken of, and how they are known. */
void describe_peaks(const Run *run, Text *text);

/* The analysis. */

extern const Analysis OPS_REPORT_ANALYSIS;

Table *ttops_perf_table(const Query *query, Error *error);
Table *ttops_chips_table(const Query *query, Error *error);
void say_report_verdict(const Query *query, Findings *findings);
void say_report_findings(const Query *query, Findings *findings);
void ttops_details(Run *run, uint32_t span, Details *details);

/* The place in the report's order at which the rows of the origin at `first` end. */
static inline uint32_t origin_end(const OpsReport *report, uint32_t first) {
    const uint32_t *order = report->order.at;
    uint32_t end = first + 1;

    while (end < report->order.count && report->rows.at[order[end]].origin == report->rows.at[order[first]].origin)
        end++;
    return end;
}

#endif
