#include "tracetop/io/utf16.h"
#include "tracetop/base/utf8.h"

static uint32_t unit_at(const char *at, bool big_endian) {
    uint32_t first = (unsigned char)at[0];
    uint32_t second = (unsigned char)at[1];

    if (big_endian) return (first << 8) | second;
    return (second << 8) | first;
}

static bool is_ascii_text(uint32_t unit) { return unit <= '~' && (unit > ' ' || is_blank((char)unit)); }

static bool starts_utf16(const char *at, bool big_endian) {
    enum { BYTE_ORDER_MARK = 0xFEFF };
    uint32_t first = unit_at(at, big_endian);
    uint32_t second = unit_at(at + 2, big_endian);

    return first == BYTE_ORDER_MARK || (is_ascii_text(first) && is_ascii_text(second));
}

bool utf16_detect(Slice head, Utf16 *decoder) {
    if (head.length < UTF16_HEAD_BYTES) return false;

    *decoder = (Utf16){.big_endian = starts_utf16(head.at, true)};
    return decoder->big_endian || starts_utf16(head.at, false);
}

static void add_unit(Utf16 *decoder, uint32_t unit, Text *text) {
    uint32_t high = decoder->high_surrogate;

    decoder->high_surrogate = 0;
    if (high && is_low_surrogate(unit)) {
        text_utf8(text, join_surrogates(high, unit));
        return;
    }
    if (high) text_utf8(text, REPLACEMENT_CHARACTER);

    if (is_high_surrogate(unit)) decoder->high_surrogate = unit;
    else if (is_low_surrogate(unit)) text_utf8(text, REPLACEMENT_CHARACTER);
    else text_utf8(text, unit);
}

void utf16_convert(Utf16 *decoder, Slice piece, Text *text) {
    for (size_t i = 0; i + 1 < piece.length; i += 2)
        add_unit(decoder, unit_at(piece.at + i, decoder->big_endian), text);
}
