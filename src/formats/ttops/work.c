/* The arithmetic and the DRAM traffic of matmuls and convolutions, from their tensors. */
#include "report.h"

#define DIGITS "0123456789"
#define TERA 1e12

/* A DRAM-sharded matmul computes on these, whatever CORE COUNT says. */
enum { DRAM_SHARDED_CORES = 12 };

const char *const FIDELITY_NAMES[FIDELITIES] = {"LoFi", "HiFi2", "HiFi3", "HiFi4"};

Fidelity row_fidelity(const Run *run, const Row *row) {
    Fidelity fidelity = 0;

    while (fidelity < FIDELITIES && !row_says(run, row, FIELD_FIDELITY, FIDELITY_NAMES[fidelity])) fidelity++;
    return fidelity;
}

bool is_dram_sharded(const Run *run, const Row *row) {
    return row_says(run, row, FIELD_ATTRIBUTES, "DRAMShardedProgramConfig");
}

/* What follows `name` in the attributes; empty if they lack it. */
static const char *after_attribute(const Run *run, const Row *row, const char *name) {
    const char *attributes = row_text(run, row, FIELD_ATTRIBUTES);
    const char *found = attributes ? strstr(attributes, name) : NULL;

    return found ? found + strlen(name) : "";
}

static double leading_number(const char *text) {
    uint64_t number = 0;
    return parse_u64((Slice){text, strspn(text, DIGITS)}, &number) ? (double)number : NAN;
}

double row_attribute(const Run *run, const Row *row, const char *name) {
    return leading_number(after_attribute(run, row, name));
}

/* Of the list that `text` starts with, up to one of `ends`. */
static double last_number(const char *text, const char *ends) {
    const char *at = text + strcspn(text, ends);

    while (at > text && !is_digit(at[-1])) at--;
    while (at > text && is_digit(at[-1])) at--;
    return leading_number(at);
}

static double size_of(const Run *run, const Row *row, Field tensor, int dimension) {
    double size = row_exact(run, row, (int)tensor + dimension);
    return size > 0 ? size : NAN;
}

void write_tensor(const Run *run, const Row *row, Field tensor, Text *text) {
    const char *separator = "";

    for (int dimension = TENSOR_W; dimension <= TENSOR_X; dimension++) {
        double size = size_of(run, row, tensor, dimension);
        bool is_leading_one = size == 1 && dimension < TENSOR_Y && !*separator;
        if (isnan(size) || is_leading_one) continue;

        text_printf(text, "%s%.0f", separator, size);
        separator = "x";
    }
}

/* In a block format, such as BFLOAT8_B, 16 elements share a byte of exponent. */
static double element_bytes(const char *type) {
    enum { BITS_PER_BYTE = 8, USUAL_BYTES = 4, BLOCK = 16 };
    if (!type) return NAN;

    double bits = leading_number(type + strcspn(type, DIGITS));
    if (isnan(bits)) return USUAL_BYTES;

    bool is_block = starts_with(type, "BFLOAT") && bits <= BITS_PER_BYTE;
    return bits / BITS_PER_BYTE + (is_block ? 1.0 / BLOCK : 0);
}

static double dram_bytes(const Run *run, const Row *row, Field tensor) {
    int memory = (int)tensor + TENSOR_MEMORY;
    if (!row->cell[memory]) return NAN;
    if (!row_says(run, row, memory, "DRAM")) return 0;

    double bytes = element_bytes(row_text(run, row, (int)tensor + TENSOR_TYPE));
    for (int dimension = TENSOR_W; dimension <= TENSOR_X; dimension++) bytes *= size_of(run, row, tensor, dimension);
    return bytes;
}

typedef struct {
    double batch, m, k, n;
} Product;

static double larger_size(const Run *run, const Row *row, int dimension) {
    double first = size_of(run, row, FIELD_IN0, dimension);
    double second = size_of(run, row, FIELD_IN1, dimension);

    return isnan(first) ? NAN : MAX(first, second);
}

static Product matmul_product(const Run *run, const Row *row) {
    Product product = {.batch = larger_size(run, row, TENSOR_W) * larger_size(run, row, TENSOR_Z),
                       .m = size_of(run, row, FIELD_IN0, TENSOR_Y),
                       .k = size_of(run, row, FIELD_IN0, TENSOR_X),
                       .n = size_of(run, row, FIELD_IN1, TENSOR_X)};

    /* An input may have been transposed before the op or be so by it. The output tells which. */
    if (row_says(run, row, FIELD_ATTRIBUTES, "'transpose_b': 'true'"))
        product.n = size_of(run, row, FIELD_OUT0, TENSOR_X);
    if (row_says(run, row, FIELD_ATTRIBUTES, "'transpose_a': 'true'") &&
        product.k == size_of(run, row, FIELD_OUT0, TENSOR_Y)) {
        product.k = product.m;
        product.m = size_of(run, row, FIELD_OUT0, TENSOR_Y);
    }
    return product;
}

/* Each output takes the channels of its own group, without their padding. */
static Product convolution_product(const Run *run, const Row *row) {
    const char *window = after_attribute(run, row, "window_hw=(");
    double padded = size_of(run, row, FIELD_IN0, TENSOR_X);
    double channels = last_number(after_attribute(run, row, "'input_tensor_shape': '"), "'");
    double groups = row_attribute(run, row, "'groups': '");

    if (!(channels > 0 && channels <= padded)) channels = padded;
    if (groups > 1 && groups <= channels) channels = floor(channels / groups);

    return (Product){.batch = 1,
                     .m = size_of(run, row, FIELD_OUT0, TENSOR_Y),
                     .k = channels * leading_number(window) * last_number(window, ")"),
                     .n = size_of(run, row, FIELD_IN1, TENSOR_X)};
}

static void set_product(Run *run, Work *work, Product product) {
    work->flop = 2 * product.batch * product.m * product.k * product.n;
    if (isnan(work->flop)) return;

    Label batch = product.batch > 1 ? label_format("%.0fx", product.batch) : (Label){""};
    work->shape = intern_format(&run->strings, "%s%.0fx%.0fx%.0f", batch.text, product.m, product.k, product.n);
}

static double peak_of(const Run *run, const Row *row, double cores) {
    /* A stated peak is the whole chip's. Where its cores are unknown, so is an op's part of them. */
    double workers = row_peaks(run, row)->workers;
    if (run->stated_peaks.flop > 0)
        return run->stated_peaks.flop * (cores > 0 && workers > cores ? cores / workers : 1);

    const Architecture *chip = row_peaks(run, row)->architecture;
    Fidelity fidelity = row_fidelity(run, row);
    if (!chip || fidelity == FIDELITIES || !(cores > 0)) return NAN;

    return chip->core_tflops[fidelity] * TERA * cores;
}

/* It is measured against the cores that it uses. */
static void measure_matmul(Run *run, Row *row) {
    Work *work = &row->work;
    if (is_dram_sharded(run, row)) row->cores = DRAM_SHARDED_CORES;

    work->is_matmul = true;
    set_product(run, work, matmul_product(run, row));
    work->dram_bytes =
        dram_bytes(run, row, FIELD_IN0) + dram_bytes(run, row, FIELD_IN1) + dram_bytes(run, row, FIELD_OUT0);
    work->peak_flop_per_s = peak_of(run, row, row->cores);
}

/* It is measured against the whole chip. */
static void measure_convolution(Run *run, Row *row) {
    set_product(run, &row->work, convolution_product(run, row));
    row->work.peak_flop_per_s = peak_of(run, row, row_peaks(run, row)->workers);
}

/* The first field that rates are found from and that the row lacks, or FIELDS. */
static int missing_field(const Row *row) {
    static const int common[] = {FIELD_FIDELITY, FIELD_ATTRIBUTES, FIELD_IN0 + TENSOR_X, FIELD_IN1 + TENSOR_X,
                                 FIELD_OUT0 + TENSOR_Y};

    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (!row->cell[common[i]]) return common[i];
    if (!row->work.is_matmul) return FIELDS;

    for (int field = FIELD_IN0; field < FIELD_ATTRIBUTES; field++)
        if (!row->cell[field]) return field;
    return row->cell[FIELD_CORES] ? FIELDS : FIELD_CORES;
}

static void warn_of_missing_field(Run *run, const Row *row) {
    int field = missing_field(row);
    if (field == FIELDS) return;

    warn(&run->warnings, WARN_SCHEMA, run_whole(run), "op %u has no %s, so some of its rates or advice may be missing",
         row->id, FIELD_TITLES[field]);
}

void ttops_measure_work(Run *run) {
    OpsReport *report = run->detail;

    for (size_t i = 0; i < report->rows.count; i++) {
        Row *row = &report->rows.at[i];
        row->work = (Work){.flop = NAN, .dram_bytes = NAN, .peak_flop_per_s = NAN};
        if (row->kind != ROW_DEVICE) continue;

        bool is_matmul = row_says(run, row, FIELD_CODE, "Matmul");
        bool is_convolution =
            row_says(run, row, FIELD_CODE, "Conv2d") || row_says(run, row, FIELD_CODE, "OptimizedConv");
        if (!is_matmul && !is_convolution) continue;

        if (is_matmul) measure_matmul(run, row);
        else measure_convolution(run, row);
        warn_of_missing_field(run, row);
    }
}
