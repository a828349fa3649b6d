/* Text from a trace made safe to show. Inside the program U+0000 is the two bytes C0 80, so that every string is
 * also a C string. */
#ifndef TRACETOP_BASE_UTF8_H
#define TRACETOP_BASE_UTF8_H

#include "tracetop/base/text.h"

#define REPLACEMENT_CHARACTER 0xFFFDU

/* UTF-16, and so a JSON escape, writes a character beyond U+FFFF as a high surrogate and then a low one. */
static inline bool is_high_surrogate(uint32_t unit) { return unit >= 0xD800 && unit <= 0xDBFF; }
static inline bool is_low_surrogate(uint32_t unit) { return unit >= 0xDC00 && unit <= 0xDFFF; }
static inline bool is_surrogate(uint32_t unit) { return is_high_surrogate(unit) || is_low_surrogate(unit); }

static inline uint32_t join_surrogates(uint32_t high, uint32_t low) {
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

/* Decodes the character at *text, which must not be the terminator, and steps over it. A bad byte gives U+FFFD. */
uint32_t utf8_next(const char **text);
void text_utf8(Text *text, uint32_t character);
bool utf8_valid(const char *text);

/* What to draw for `character`: controls and anything the terminal could not place become a stand-in. */
uint32_t displayable(uint32_t character, bool ascii);

/* Columns taken by a displayable character: 0 (combining), 1 or 2. */
int character_width(uint32_t character);
int display_width(const char *text, bool ascii);

/* Appends `raw` with every character made displayable. */
void text_display(Text *text, const char *raw, bool ascii);

/* The same in at most `width` columns. A long C++ name first loses its parameters, namespaces and inner template
 * arguments; then the middle goes, since names often differ only near the end. */
void text_fit_name(Text *text, const char *raw, int width, bool ascii);

/* Appends the columns [from, to) of `raw`, made displayable. A number is left out rather than cut. */
void text_add_columns(Text *text, const char *raw, int from, int to, bool ascii);

/* Appends a C++ name without its return type, parameters and namespaces, and any other name as it is. */
void text_plain_name(Text *text, const char *raw);

static inline const char *ellipsis(bool ascii) { return ascii ? "~" : "\u2026"; }

typedef struct {
    const char *raw;
    int width;
    Text shown; /* starts empty; the caller frees it */
} ListedName;

/* Shortens each name as text_fit_name does. Different names that would then read the same show where they differ
 * instead, or at worst end in a number. */
void fit_names_apart(ListedName *names, size_t count, bool ascii);

/* Appends `raw` as a valid JSON string, quotes included, with no raw control character. */
void text_json_string(Text *text, const char *raw);

/* Past what a JSON string holds as it is: printable ASCII but for quotes and backslashes. */
static inline const char *skip_plain_ascii(const char *at) {
    while (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\') at++;
    return at;
}

/* A bar of `fraction` of `width` columns, in eighths unless `ascii`. Never empty for a positive fraction. */
void text_bar(Text *text, double fraction, int width, bool ascii);

/* A column of `fraction` of a cell's height; blank only for zero. */
uint32_t level_glyph(double fraction, bool ascii);

#endif
