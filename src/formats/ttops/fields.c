#include "fields.h"
#include "../tenstorrent/csv.h"
#include "tracetop/base/number.h"

#include <math.h>
#include <strings.h>

#define TENSOR_TITLES(name) name "_W", name "_Z", name "_Y", name "_X", name "_DATATYPE", name "_MEMORY"
#define PADDED_SUFFIX "_PAD[LOGICAL]"

/* A double holds every whole number up to here. */
#define LARGEST_NUMBER 9e15

const char *const FIELD_TITLES[FIELDS] = {
    [FIELD_CODE] = "OP CODE",
    [FIELD_TYPE] = "OP TYPE",
    [FIELD_CALL] = "GLOBAL CALL COUNT",
    [FIELD_CHIP] = "DEVICE ID",
    [FIELD_ARCH] = "DEVICE ARCH",
    [FIELD_FIDELITY] = "MATH FIDELITY",
    [FIELD_CORES] = "CORE COUNT",
    [FIELD_WORKERS] = "AVAILABLE WORKER CORE COUNT",
    [FIELD_HOST_START] = "HOST START TS",
    [FIELD_HOST_TIME] = "HOST DURATION [ns]",
    [FIELD_FIRST_CYCLE] = "DEVICE FW START CYCLE",
    [FIELD_LAST_CYCLE] = "DEVICE FW END CYCLE",
    [FIELD_GAP] = "OP TO OP LATENCY [ns]",
    [FIELD_FIRMWARE] = "DEVICE FW DURATION [ns]",
    [FIELD_KERNEL] = "DEVICE KERNEL DURATION [ns]",
    [FIELD_CORE_MIN] = "DEVICE KERNEL DURATION PER CORE MIN [ns]",
    [FIELD_CORE_MAX] = "DEVICE KERNEL DURATION PER CORE MAX [ns]",
    [FIELD_BRISC] = "DEVICE BRISC KERNEL DURATION [ns]",
    [FIELD_NCRISC] = "DEVICE NCRISC KERNEL DURATION [ns]",
    [FIELD_TRISC0] = "DEVICE TRISC0 KERNEL DURATION [ns]",
    [FIELD_TRISC1] = "DEVICE TRISC1 KERNEL DURATION [ns]",
    [FIELD_TRISC2] = "DEVICE TRISC2 KERNEL DURATION [ns]",
    [FIELD_ERISC] = "DEVICE ERISC KERNEL DURATION [ns]",
    [FIELD_TRACE] = "METAL TRACE ID",
    [FIELD_REPLAY] = "METAL TRACE REPLAY SESSION ID",
    [FIELD_IN0] = TENSOR_TITLES("INPUT_0"),
    [FIELD_IN1] = TENSOR_TITLES("INPUT_1"),
    [FIELD_OUT0] = TENSOR_TITLES("OUTPUT_0"),
    [FIELD_ATTRIBUTES] = "ATTRIBUTES",
};

static bool is_in_any_case(Slice text, const char *word) {
    return text.length == strlen(word) && strncasecmp(text.at, word, text.length) == 0;
}

static bool ends_cell(char c) { return c == ',' || c == ';' || c == '\t' || c == '"' || c == '\r' || c == '\n'; }

/* In lower case, a title's words may well be prose in another kind of log. */
bool has_field_title(Slice text, Field field) {
    const char *title = FIELD_TITLES[field];
    if (slice_find(text, title)) return true;

    size_t start = 0;
    for (size_t end = 0; end <= text.length; end++) {
        if (end < text.length && !ends_cell(text.at[end])) continue;

        if (is_in_any_case(slice_trim((Slice){text.at + start, end - start}), title)) return true;
        start = end + 1;
    }
    return false;
}

Field field_titled(Slice title) {
    size_t stem = title.length - MIN(title.length, strlen(PADDED_SUFFIX));
    if (is_in_any_case(slice_from(title, stem), PADDED_SUFFIX)) title.length = stem;

    Field field = 0;
    while (field < FIELDS && !is_in_any_case(title, FIELD_TITLES[field])) field++;
    return field;
}

/* With a decimal point or a decimal comma. */
static double read_decimal(Slice text) {
    char *copy = xstrndup(text.at, text.length);
    char *comma = strchr(copy, ',');
    if (comma) *comma = '.';

    double value = 0;
    if (!parse_double(slice_of(copy), &value)) value = NAN;
    free(copy);
    return value;
}

Reading ttops_read_number(const char *cell) {
    if (!cell) return (Reading){.value = NAN};

    bool is_negative = cell[0] == '-';
    if (is_negative) cell++;

    Slice text = {cell, strcspn(cell, "[")};
    uint64_t whole = 0;
    IntegerCell kind = csv_integer(text, &whole);
    double size = kind == CELL_INTEGER ? (double)whole : read_decimal(text);

    if (!(size >= 0 && size <= LARGEST_NUMBER)) return (Reading){.value = NAN};
    return (Reading){.value = is_negative ? -size : size, .is_rounded = kind == CELL_ROUNDED};
}
