#include "tracetop/base/utf8.h"

#include <math.h>
#include <wchar.h>

/* Each byte that follows the first of a character is 10xxxxxx. */
enum { TRAIL_MARK = 0x80, TRAIL_MARK_MASK = 0xC0, TRAIL_BITS = 6, TRAIL_MASK = 0x3F };

enum { ASCII_LIMIT = 0x80, FIRST_COMBINING = 0x300, LAST_CHARACTER = 0x10FFFF, LAST_LEAD = 0xF4 };

enum { EIGHTHS = 8, LOWER_EIGHTH_BLOCK = 0x2581, LEFT_EIGHTH_BLOCK = 0x258F };

/* By the number of trailing bytes. */
static const struct {
    uint32_t lead;  /* the mark in the first byte */
    uint32_t least; /* a smaller character has a shorter form */
} FORMS[] = {{0, 0}, {0xC0, 0x80}, {0xE0, 0x800}, {0xF0, 0x10000}};

static int trails_after(unsigned char lead) {
    if (lead < FORMS[2].lead) return 1;
    if (lead < FORMS[3].lead) return 2;
    return 3;
}

static int trails_for(uint32_t character) {
    if (character < FORMS[2].least) return 1;
    if (character < FORMS[3].least) return 2;
    return 3;
}

static bool is_well_formed(uint32_t character, int trails) {
    if (character == 0) return trails == 1; /* the stored form of U+0000 */
    return character >= FORMS[trails].least && character <= LAST_CHARACTER && !is_surrogate(character);
}

uint32_t utf8_next(const char **text) {
    const unsigned char *bytes = (const unsigned char *)*text;
    unsigned char lead = bytes[0];

    *text += 1;
    if (lead < ASCII_LIMIT) return lead;
    if (lead < FORMS[1].lead || lead > LAST_LEAD) return REPLACEMENT_CHARACTER;

    int trails = trails_after(lead);
    uint32_t character = lead - FORMS[trails].lead;
    for (int i = 1; i <= trails; i++) {
        if ((bytes[i] & TRAIL_MARK_MASK) != TRAIL_MARK) return REPLACEMENT_CHARACTER;
        character = (character << TRAIL_BITS) | (bytes[i] & TRAIL_MASK);
    }
    if (!is_well_formed(character, trails)) return REPLACEMENT_CHARACTER;

    *text += trails;
    return character;
}

void text_utf8(Text *text, uint32_t character) {
    if (character && character < ASCII_LIMIT) {
        text_char(text, (char)character);
        return;
    }

    int trails = trails_for(character);
    text_char(text, (char)(FORMS[trails].lead | (character >> (trails * TRAIL_BITS))));

    for (int i = trails - 1; i >= 0; i--) {
        uint32_t bits = (character >> (i * TRAIL_BITS)) & TRAIL_MASK;
        text_char(text, (char)(TRAIL_MARK | bits));
    }
}

bool utf8_valid(const char *text) {
    while (*text) {
        const char *before = text;
        uint32_t character = utf8_next(&text);

        /* A true U+FFFD takes three bytes. */
        if (character == REPLACEMENT_CHARACTER && text - before == 1) return false;
    }
    return true;
}

static bool is_control(uint32_t c) {
    bool reorders_text = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return c < ' ' || (c >= 0x7F && c < 0xA0) || reorders_text;
}

uint32_t displayable(uint32_t character, bool ascii) {
    if (character >= ' ' && character <= '~') return character;
    if (character == '\t' || character == '\n' || character == '\r') return ' ';
    if (ascii) return '?';

    bool unplaceable = MB_CUR_MAX > 1 && wcwidth((wchar_t)character) < 0;
    if (unplaceable || is_control(character)) return REPLACEMENT_CHARACTER;
    return character;
}

int character_width(uint32_t character) {
    if (character < FIRST_COMBINING) return 1;

    int width = wcwidth((wchar_t)character);
    return width < 0 ? 1 : width;
}

int display_width(const char *text, bool ascii) {
    int width = 0;

    while (*text) {
        uint32_t character = utf8_next(&text);
        width += character_width(displayable(character, ascii));
    }
    return width;
}

void text_display(Text *text, const char *raw, bool ascii) {
    while (*raw) {
        uint32_t character = utf8_next(&raw);
        text_utf8(text, displayable(character, ascii));
    }
}

void text_json_string(Text *text, const char *raw) {
    text_char(text, '"');
    while (*raw) {
        const char *plain = raw;
        raw = skip_plain_ascii(raw);
        text_append(text, slice_between(plain, raw));
        if (!*raw) break;

        uint32_t character = utf8_next(&raw);
        if (character == '"' || character == '\\') text_char(text, '\\');
        if (is_control(character)) text_printf(text, "\\u%04x", character);
        else text_utf8(text, character);
    }
    text_char(text, '"');
}

/* The end of a bar: from one to seven eighths of a cell. */
static uint32_t partial_block(uint32_t eighths, bool ascii) {
    if (ascii) return eighths >= EIGHTHS / 2 ? '#' : '|';
    return LEFT_EIGHTH_BLOCK - (eighths - 1);
}

void text_bar(Text *text, double fraction, int width, bool ascii) {
    if (isnan(fraction) || fraction <= 0 || width <= 0) return;

    long rounded = lround(MIN(fraction, 1) * width * EIGHTHS);
    size_t eighths = (size_t)MAX(rounded, 1);
    uint32_t rest = (uint32_t)(eighths % EIGHTHS);

    text_repeat(text, ascii ? "#" : "\u2588", eighths / EIGHTHS);
    if (rest) text_utf8(text, partial_block(rest, ascii));
}

uint32_t level_glyph(double fraction, bool ascii) {
    static const char ascii_levels[] = "_.:-=+*#";

    if (isnan(fraction) || fraction <= 0) return ' ';

    double eighths = ceil(fraction * EIGHTHS - 0.5);
    uint32_t level = (uint32_t)CLAMP(eighths, 1, EIGHTHS) - 1;
    if (ascii) return (uint32_t)ascii_levels[level];
    return LOWER_EIGHTH_BLOCK + level;
}
