#include "tracetop/base/utf8.h"

#include <math.h>
#include <wchar.h>

uint32_t utf8_next(const char **text) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)(*text)++;
    if (at[0] < 0x80) return at[0];
    if (at[0] < 0xC0 || at[0] > 0xF4) return REPLACEMENT_CHARACTER;
    int more = at[0] < 0xE0 ? 1 : at[0] < 0xF0 ? 2 : 3;
    uint32_t character = at[0] & (0x3FU >> more);
    for (int i = 1; i <= more; i++) {
        if ((at[i] & 0xC0) != 0x80) return REPLACEMENT_CHARACTER;
        character = character << 6 | (at[i] & 0x3FU);
    }
    bool stored_nul = character == 0 && more == 1;
    if ((character < least[more] && !stored_nul) || character > 0x10FFFF || (character >= 0xD800 && character < 0xE000))
        return REPLACEMENT_CHARACTER;
    *text += more;
    return character;
}

void text_utf8(Text *text, uint32_t character) {
    if (character && character < 0x80) {
        text_char(text, (char)character);
        return;
    }
    int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    text_char(text, (char)((0xFF80U >> more) | character >> 6 * more));
    while (more--) text_char(text, (char)(0x80 | (character >> 6 * more & 0x3F)));
}

bool utf8_valid(const char *text) {
    while (*text) {
        const char *before = text;
        if (utf8_next(&text) == REPLACEMENT_CHARACTER && text - before == 1) return false;
    }
    return true;
}

static bool is_control(uint32_t c) {
    bool reorders_text = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || reorders_text;
}

uint32_t displayable(uint32_t character, bool ascii) {
    if (character >= 0x20 && character < 0x7F) return character;
    if (character == '\t' || character == '\n' || character == '\r') return ' ';
    if (ascii) return '?';
    bool unplaceable = MB_CUR_MAX > 1 && wcwidth((wchar_t)character) < 0;
    return is_control(character) || unplaceable ? REPLACEMENT_CHARACTER : character;
}

int character_width(uint32_t character) {
    int width = character < 0x300 ? 1 : wcwidth((wchar_t)character);
    return width < 0 ? 1 : width;
}

int display_width(const char *text, bool ascii) {
    int width = 0;
    while (*text) width += character_width(displayable(utf8_next(&text), ascii));
    return width;
}

void text_display(Text *text, const char *raw, bool ascii) {
    while (*raw) text_utf8(text, displayable(utf8_next(&raw), ascii));
}

/* Drops the return type, the parameter list and the qualifiers before each name. */
static void simplify_cpp_name(Text *out, const char *name) {
    static const char anonymous[] = "(anonymous namespace)::";
    size_t word = 0;
    int depth = 0;
    bool has_parameters = ends_with(name, ")");
    for (const char *at = name + (starts_with(name, "void ") ? 5 : 0); *at; at++) {
        if (starts_with(at, anonymous)) {
            at += sizeof anonymous - 2;
        } else if (at[0] == ':' && at[1] == ':' && word < out->count) {
            out->count = word;
            at++;
        } else if (*at == '(' && depth == 0 &&
                   word + 1 < out->count + (size_t)(out->count && vec_last(out) == '>') * 2 && has_parameters) {
            break;
        } else {
            depth += (*at == '<') - (*at == '>');
            text_char(out, *at);
            if (!is_letter(*at) && !is_digit(*at) && *at != '_') word = out->count;
        }
    }
}

/* Appends the columns [from, to) of `raw`. */
static void add_columns(Text *text, const char *raw, int from, int to, bool ascii) {
    for (int column = 0; *raw && column <= to;) {
        uint32_t character = displayable(utf8_next(&raw), ascii);
        int next = column + character_width(character);
        if (column >= from && next <= to) text_utf8(text, character);
        column = next;
    }
}

/* A template's first arguments tell it apart, and the overload that most operators end in does not; after a label such
 * as "file.py(12): ", the end does. */
static int tail_width(const char *name, int width) {
    if (strchr(name, '<') || ends_with(name, ".default")) return 0;
    return strstr(name, ": ") ? width * 3 / 4 : width < 16 ? 0 : width / 3;
}

void text_fit_name(Text *text, const char *raw, int width, bool ascii) {
    Text simple = {0};
    int full = display_width(raw, ascii);
    if (full > width && raw[0] != '<' &&
        (strchr(raw, '<') || (strchr(raw, '(') && ends_with(raw, ")") && (strstr(raw, "::") || strchr(raw, '*'))))) {
        simplify_cpp_name(&simple, raw);
        raw = text_str(&simple);
        full = display_width(raw, ascii);
    }
    if (full <= width || width < 4) {
        add_columns(text, raw, 0, MIN(full, width), ascii);
    } else {
        int tail = tail_width(raw, width);
        add_columns(text, raw, 0, width - tail - 1, ascii);
        text_add(text, ascii ? "~" : "\u2026");
        add_columns(text, raw, full - tail, full, ascii);
    }
    vec_free(&simple);
}

void text_json_string(Text *text, const char *raw) {
    text_char(text, '"');
    while (*raw) {
        uint32_t character = utf8_next(&raw);
        if (character == '"' || character == '\\') text_char(text, '\\');
        if (is_control(character)) text_printf(text, "\\u%04x", character);
        else text_utf8(text, character);
    }
    text_char(text, '"');
}

void text_bar(Text *text, double fraction, int width, bool ascii) {
    if (!(fraction > 0) || width <= 0) return;
    size_t eighths = (size_t)MAX(lround(MIN(fraction, 1) * width * 8), 1);
    text_repeat(text, ascii ? "#" : "\u2588", eighths / 8);
    if (eighths % 8) text_utf8(text, ascii ? (eighths % 8 >= 4 ? '#' : '|') : 0x2590 - (uint32_t)(eighths % 8));
}

uint32_t level_glyph(double fraction, bool ascii) {
    if (!(fraction > 0)) return ' ';
    uint32_t level = (uint32_t)CLAMP(ceil(fraction * 8 - 0.5), 1, 8) - 1;
    return ascii ? (uint32_t) "_.:-=+*#"[level] : 0x2581 + level;
}
