#include "csv.h"
#include "tracetop/base/number.h"
#include "tracetop/io/scan.h"

#include <assert.h>
#include <strings.h>

enum { MOST_DIGITS = 48, GROUP_DIGITS = 3 };

/* The first quote that is not doubled, or `end`. */
static const char *closing_quote(const char *at, const char *end) {
    while (at < end) {
        if (*at != '"') at++;
        else if (at + 1 < end && at[1] == '"') at += 2;
        else break;
    }
    return at;
}

static const char *next_delimiter(const char *at, const char *end, char delimiter) {
    while (at < end && *at != delimiter) at++;
    return at;
}

static size_t split_quoted(Slice line, char delimiter, Slice *cells, size_t limit) {
    const char *at = line.at;
    const char *end = line.at + line.length;
    size_t count = 0;

    while (at <= end && count < limit) {
        while (at < end && *at == ' ') at++;

        const char *from = at;
        const char *to = NULL;
        if (at < end && *at == '"') {
            from++;
            to = closing_quote(from, end);
        } else {
            to = next_delimiter(from, end, delimiter);
        }

        cells[count] = slice_trim(slice_between(from, to));
        count++;
        at = next_delimiter(to, end, delimiter) + 1;
    }
    return count;
}

size_t csv_split(Slice line, char delimiter, Slice *cells, size_t limit) {
    const char *from = line.at;
    const char *end = line.at + line.length;
    size_t count = 0;

    for (const char *block = line.at; block < end; block += SCAN_BLOCK_BYTES) {
        for (unsigned marks = scan_mask(block, delimiter, '"'); marks; marks &= marks - 1) {
            const char *at = block + __builtin_ctz(marks);
            if (at >= end) break;
            if (*at == '"') return split_quoted(line, delimiter, cells, limit);

            cells[count] = slice_trim(slice_between(from, at));
            count++;
            if (count == limit) return count;
            from = at + 1;
        }
    }

    cells[count] = slice_trim(slice_between(from, end));
    return count + 1;
}

char csv_delimiter(Slice header) {
    uint64_t commas = scan_count(header, ',');
    uint64_t semicolons = scan_count(header, ';');
    uint64_t tabs = scan_count(header, '\t');

    if (commas >= MAX(semicolons, tabs)) return ',';
    if (semicolons >= tabs) return ';';
    return '\t';
}

uint32_t csv_find(const Slice *cells, size_t count, const char *title) {
    size_t length = strlen(title);

    for (uint32_t i = 0; i < count; i++)
        if (cells[i].length == length && strncasecmp(cells[i].at, title, length) == 0) return i;
    return NONE;
}

/* A number up to its exponent, without the marks that group its digits or start its fraction. */
typedef struct {
    char digits[MOST_DIGITS];
    size_t count;
    size_t separators;
    size_t last_group; /* digits since the last separator */
    bool in_threes;    /* the groups before it could be thousands */
    size_t length;     /* in the cell */
} Mantissa;

static bool is_separator(char c) { return c == ',' || c == '.' || c == ' ' || c == '\''; }
static bool is_ascii_byte(char c) { return (unsigned char)c < 0x80; }

static void end_group(Mantissa *mantissa) {
    bool is_first = mantissa->separators == 0;
    bool fits = is_first ? mantissa->last_group <= GROUP_DIGITS : mantissa->last_group == GROUP_DIGITS;

    if (!fits) mantissa->in_threes = false;
    mantissa->separators++;
    mantissa->last_group = 0;
}

static bool read_mantissa(Slice cell, Mantissa *mantissa) {
    *mantissa = (Mantissa){.in_threes = true};

    for (; mantissa->length < cell.length; mantissa->length++) {
        char c = cell.at[mantissa->length];
        if (c == 'e' || c == 'E' || mantissa->count == MOST_DIGITS) break;

        if (is_digit(c)) {
            mantissa->digits[mantissa->count] = c;
            mantissa->count++;
            mantissa->last_group++;
        } else if (is_separator(c) && mantissa->count) {
            end_group(mantissa);
        } else if (is_ascii_byte(c)) { /* the rest are the bytes of a no-break space */
            return false;
        }
    }
    return true;
}

static IntegerCell integer_with_exponent(const Mantissa *mantissa, Slice exponent_text, uint64_t *value) {
    int64_t exponent = 0;
    if (!mantissa->count || mantissa->separators > 1 || !parse_scaled(exponent_text, 0, &exponent)) return CELL_OTHER;

    size_t decimals = mantissa->separators ? mantissa->last_group : 0;
    if (exponent != (int64_t)decimals) return CELL_ROUNDED;
    return parse_u64((Slice){mantissa->digits, mantissa->count}, value) ? CELL_INTEGER : CELL_ROUNDED;
}

static IntegerCell integer_without_exponent(const Mantissa *mantissa, uint64_t *value) {
    bool is_thousands = mantissa->in_threes && mantissa->last_group == GROUP_DIGITS;
    size_t decimals = mantissa->separators && !is_thousands ? mantissa->last_group : 0;
    assert(decimals <= mantissa->count);
    size_t whole = mantissa->count - decimals;

    for (size_t i = whole; i < mantissa->count; i++)
        if (mantissa->digits[i] != '0') return CELL_OTHER;
    return parse_u64((Slice){mantissa->digits, whole}, value) ? CELL_INTEGER : CELL_OTHER;
}

IntegerCell csv_integer(Slice cell, uint64_t *value) {
    if (parse_u64(cell, value)) return CELL_INTEGER;

    Mantissa mantissa;
    if (!read_mantissa(cell, &mantissa)) return CELL_OTHER;
    if (mantissa.length == cell.length) return integer_without_exponent(&mantissa, value);
    return integer_with_exponent(&mantissa, slice_from(cell, mantissa.length + 1), value);
}
