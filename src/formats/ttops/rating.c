/* What bounds an op and what to try, by the rules of tt-perf-report. */
#include "report.h"

#define GIGA 1e9

/* Below this share of the peak, a DRAM-bound op has time to spare for accuracy. */
enum { SPARE_FLOP_PERCENT = 40 };

const char *const OP_BOUND_NAMES[BOUNDS] = {
    [BOUND_DRAM] = "DRAM", [BOUND_FLOP] = "FLOP", [BOUND_BOTH] = "BOTH", [BOUND_SLOW] = "SLOW", [BOUND_HOST] = "HOST"};

static Bound bound_of(double pct_flop, double pct_dram) {
    if (isnan(pct_flop) || isnan(pct_dram)) return BOUND_UNKNOWN;
    if (pct_dram >= BOUND_PERCENT) return pct_flop >= BOUND_PERCENT ? BOUND_BOTH : BOUND_DRAM;
    return pct_flop >= BOUND_PERCENT ? BOUND_FLOP : BOUND_SLOW;
}

Rating rate_op(const Run *run, const Op *op) {
    const Architecture *chip = row_peaks(run, op->row)->architecture;
    const Work *work = &op->row->work;
    double seconds = op->time > 0 ? op->time / GIGA : NAN;
    double dram_peak = chip ? chip->dram_gbps * GIGA : NAN;
    if (run->stated_peaks.bytes > 0) dram_peak = run->stated_peaks.bytes;

    Rating rating = {.flop_per_s = work->flop / seconds, .dram_bytes_per_s = work->dram_bytes / seconds};
    rating.pct_flop = 100 * rating.flop_per_s / work->peak_flop_per_s;
    rating.pct_dram = 100 * rating.dram_bytes_per_s / dram_peak;
    if (run->stated_peaks.flop > 0 && rating.pct_flop > 100) rating.pct_flop = NAN;
    if (run->stated_peaks.bytes > 0 && rating.pct_dram > 100) rating.pct_dram = NAN;

    rating.bound = op->row->kind == ROW_HOST ? BOUND_HOST : bound_of(rating.pct_flop, rating.pct_dram);
    return rating;
}

typedef struct {
    const Run *run;
    const Row *row;
    Text *advice;
    Fidelity fidelity, target; /* the target is FIDELITIES for integers */
} Adviser;

static void suggest(const Adviser *adviser, const char *words) { text_join(adviser->advice, "; ", words); }

static bool has_type(const Run *run, const Row *row, Field tensor, const char *type) {
    return row_says(run, row, (int)tensor + TENSOR_TYPE, type);
}

/* The least that uses all the bits of the inputs that the output can hold. */
static Fidelity target_fidelity(const Run *run, const Row *row) {
    if (has_type(run, row, FIELD_IN0, "INT") || has_type(run, row, FIELD_IN1, "INT")) return FIDELITIES;
    if (has_type(run, row, FIELD_OUT0, "INT")) return FIDELITIES;

    if (has_type(run, row, FIELD_IN0, "FLOAT16") || has_type(run, row, FIELD_IN0, "FLOAT32"))
        return has_type(run, row, FIELD_OUT0, "BFLOAT4_B") ? FIDELITY_HIFI2 : FIDELITY_HIFI4;
    return has_type(run, row, FIELD_IN1, "BFLOAT4_B") ? FIDELITY_LOFI : FIDELITY_HIFI2;
}

/* Fidelities are numbered from the least exact. */
static void suggest_lower_fidelity(const Adviser *adviser) {
    if (adviser->target == FIDELITIES || adviser->fidelity <= adviser->target) return;
    suggest(adviser, label_format("lower the fidelity to %s", FIDELITY_NAMES[adviser->target]).text);
}

static void suggest_higher_fidelity(const Adviser *adviser) {
    if (adviser->target == FIDELITIES || adviser->fidelity >= adviser->target) return;
    suggest(adviser, label_format("%s would be more accurate", FIDELITY_NAMES[adviser->target]).text);
}

static void hint_at_lower_fidelity(const Adviser *adviser) {
    if (adviser->fidelity != adviser->target) return;

    if (adviser->fidelity == FIDELITY_HIFI4) suggest(adviser, "HiFi2 may be accurate enough");
    else if (adviser->fidelity == FIDELITY_HIFI2 && has_type(adviser->run, adviser->row, FIELD_OUT0, "BFLOAT4_B"))
        suggest(adviser, "LoFi may be accurate enough");
}

static void advise_dram_bound(const Adviser *adviser, double pct_flop) {
    if (!is_dram_sharded(adviser->run, adviser->row)) suggest(adviser, "try a DRAM-sharded program config");

    suggest_lower_fidelity(adviser);
    if (pct_flop < SPARE_FLOP_PERCENT) suggest_higher_fidelity(adviser);
}

static void advise_flop_bound(const Adviser *adviser) {
    double workers = row_peaks(adviser->run, adviser->row)->workers;
    double cores = adviser->row->cores;

    if (cores < workers && !is_dram_sharded(adviser->run, adviser->row))
        suggest(adviser, label_format("use a larger grid (%.0f of %.0f cores)", cores, workers).text);
    suggest_lower_fidelity(adviser);
}

static void advise_slow(const Adviser *adviser) {
    const Run *run = adviser->run;
    const Row *row = adviser->row;
    double block = row_attribute(run, row, "in0_block_w=");
    double height = row_attribute(run, row, "out_subblock_h=");
    double width = row_attribute(run, row, "out_subblock_w=");

    if (!row_says(run, row, FIELD_IN0 + TENSOR_MEMORY, "L1")) suggest(adviser, "put input 0 in L1");
    if (isnan(block) && isnan(height) && isnan(width)) {
        if (row->cell[FIELD_ATTRIBUTES]) suggest(adviser, "set block sizes in a program config");
        return;
    }

    bool small_block = block < 2;
    bool small_subblock = height * width < 2;
    if (small_block) suggest(adviser, "raise in0_block_w to 2 or more");
    if (small_subblock) suggest(adviser, "widen the 1x1 output subblock");
    if (!small_block && !small_subblock) suggest(adviser, "block sizes look fine");

    suggest_lower_fidelity(adviser);
    suggest_higher_fidelity(adviser);
    hint_at_lower_fidelity(adviser);
}

void ttops_advise(const Run *run, const Row *row, Rating rating, Text *advice) {
    if (rating.bound == BOUND_UNKNOWN || rating.bound == BOUND_HOST) return;
    if (row_fidelity(run, row) == FIDELITIES) return;

    Adviser adviser = {.run = run,
                       .row = row,
                       .advice = advice,
                       .fidelity = row_fidelity(run, row),
                       .target = target_fidelity(run, row)};

    switch (rating.bound) {
    case BOUND_FLOP: advise_flop_bound(&adviser); break;
    case BOUND_SLOW: advise_slow(&adviser); break;
    default: advise_dram_bound(&adviser, rating.pct_flop); break;
    }
}
