#include "tracetop/io/utf16.h"
#include "tracetop/base/utf8.h"

static bool is_ascii_text(char c) { return is_blank(c) || (c > ' ' && c < 0x7F); }

bool utf16_detect(Slice head, Utf16 *decoder) {
    if (head.length < 4) return false;
    const char *at = head.at;
    bool big = slice_starts(head, "\xfe\xff") || (!at[0] && is_ascii_text(at[1]) && !at[2] && is_ascii_text(at[3]));
    bool little = slice_starts(head, "\xff\xfe") || (is_ascii_text(at[0]) && !at[1] && is_ascii_text(at[2]) && !at[3]);
    *decoder = (Utf16){.big_endian = big};
    return big || little;
}

void utf16_convert(Utf16 *decoder, Slice piece, Text *text) {
    const unsigned char *bytes = (const unsigned char *)piece.at;
    for (size_t i = 0; i + 1 < piece.length; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + !decoder->big_endian] << 8 | bytes[i + decoder->big_endian];
        uint32_t high = decoder->high_surrogate;
        bool is_high = (unit & 0xFC00) == 0xD800, is_low = (unit & 0xFC00) == 0xDC00;
        decoder->high_surrogate = is_high ? unit : 0;
        if ((high != 0) != is_low) text_utf8(text, REPLACEMENT_CHARACTER);
        if (high && is_low) text_utf8(text, 0x10000 + ((high & 0x3FF) << 10 | (unit & 0x3FF)));
        else if (!is_high && !is_low) text_utf8(text, unit);
    }
}
