#include "csv.h"
#include "tracetop/base/number.h"
#include "tracetop/io/scan.h"

#include <strings.h>

static size_t split_quoted(Slice line, char delimiter, Slice *cells, size_t limit) {
    size_t count = 0;
    for (const char *at = line.at, *end = at + line.length; at <= end && count < limit; at++) {
        while (at < end && *at == ' ') at++;
        const char *from = at, *to = NULL;
        if (at < end && *at == '"') {
            for (from = ++at; at < end && (at[0] != '"' || (at + 1 < end && at[1] == '"')); at++) at += *at == '"';
            to = at;
        }
        while (at < end && *at != delimiter) at++;
        cells[count++] = slice_trim(slice_between(from, to ? to : at));
    }
    return count;
}

size_t csv_split(Slice line, char delimiter, Slice *cells, size_t limit) {
    size_t count = 0;
    const char *from = line.at, *end = line.at + line.length;
    for (const char *block = line.at; block < end; block += 16) {
        for (unsigned marks = scan_mask(block, delimiter, '"'); marks; marks &= marks - 1) {
            const char *at = block + __builtin_ctz(marks);
            if (at >= end) break;
            if (*at == '"') return split_quoted(line, delimiter, cells, limit);
            cells[count] = slice_trim(slice_between(from, at));
            if (++count == limit) return count;
            from = at + 1;
        }
    }
    cells[count] = slice_trim(slice_between(from, end));
    return count + 1;
}

char csv_delimiter(Slice header) {
    uint64_t commas = scan_count(header, ','), semicolons = scan_count(header, ';'), tabs = scan_count(header, '\t');
    return (char)(commas >= MAX(semicolons, tabs) ? ',' : semicolons >= tabs ? ';' : '\t');
}

uint32_t csv_find(const Slice *cells, size_t count, const char *title) {
    for (uint32_t i = 0; i < count; i++)
        if (cells[i].length == strlen(title) && strncasecmp(cells[i].at, title, cells[i].length) == 0) return i;
    return NONE;
}

IntegerCell csv_integer(Slice cell, uint64_t *value) {
    if (parse_u64(cell, value)) return CELL_INTEGER;
    char digits[48];
    size_t count = 0, group = 0, separators = 0, i = 0;
    bool in_threes = true;
    for (; i < cell.length && count < sizeof digits && (cell.at[i] | 0x20) != 'e'; i++) {
        if (is_digit(cell.at[i])) {
            digits[count++] = cell.at[i];
            group++;
        } else if (strchr(",. '", cell.at[i]) && cell.at[i] && count) {
            in_threes &= separators++ ? group == 3 : group <= 3;
            group = 0;
        } else if ((unsigned char)cell.at[i] < 0x80) { /* the rest are the bytes of a no-break space */
            return CELL_OTHER;
        }
    }
    int64_t exponent = 0;
    if (i < cell.length) {
        if (!count || separators > 1 || !parse_scaled(slice_from(cell, i + 1), 0, &exponent)) return CELL_OTHER;
        return exponent == (int64_t)(separators ? group : 0) && parse_u64((Slice){digits, count}, value) ? CELL_INTEGER
                                                                                                         : CELL_ROUNDED;
    }
    if (separators && !(in_threes && group == 3)) { /* then the last group is a fraction, which must be zero */
        for (; group; group--)
            if (digits[--count] != '0') return CELL_OTHER;
    }
    return parse_u64((Slice){digits, count}, value) ? CELL_INTEGER : CELL_OTHER;
}
