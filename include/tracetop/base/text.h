/* Borrowed slices of bytes and an owned, growing string. */
#ifndef TRACETOP_BASE_TEXT_H
#define TRACETOP_BASE_TEXT_H

#include "tracetop/base/alloc.h"

#include <stdarg.h>

/* Not terminated. `at` is NULL for a value that is absent, as opposed to empty. */
typedef struct {
    const char *at;
    size_t length;
} Slice;

#define SLICE(literal) ((Slice){"" literal, sizeof(literal) - 1})

/* NULL gives an absent slice. */
static inline Slice slice_of(const char *text) { return (Slice){text, text ? strlen(text) : 0}; }
static inline Slice slice_between(const char *from, const char *to) { return (Slice){from, (size_t)(to - from)}; }
static inline Slice slice_from(Slice s, size_t skip) { return (Slice){s.at + skip, s.length - skip}; }

static inline bool slice_equal(Slice a, Slice b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.at, b.at, a.length) == 0);
}

static inline bool slice_is(Slice s, const char *text) { return slice_equal(s, (Slice){text, strlen(text)}); }

static inline bool slice_starts(Slice s, const char *prefix) {
    size_t length = strlen(prefix);
    return s.at && s.length >= length && memcmp(s.at, prefix, length) == 0;
}

static inline bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* The small form of an ASCII letter. No other byte becomes a letter. */
static inline int fold_letter(char c) { return c | ('a' - 'A'); }
static inline bool is_letter(char c) { return fold_letter(c) >= 'a' && fold_letter(c) <= 'z'; }

static inline Slice slice_trim(Slice s) {
    while (s.length && is_blank(s.at[0])) s = slice_from(s, 1);
    while (s.length && is_blank(s.at[s.length - 1])) s.length--;
    return s;
}

/* The first occurrence of `needle`, or NULL. */
const char *slice_find(Slice s, const char *needle);

/* Removes from `rest` the piece before the next `separator`. False once the last piece is taken. */
bool slice_split(Slice *rest, char separator, Slice *piece);

static inline bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix);

/* Equality in which NULL equals only NULL. */
bool same_text(const char *a, const char *b);

/* Orders runs of digits by value, so that "rank2" precedes "rank10". */
int natural_compare(const char *a, const char *b);

/* What follows the last slash, within `path`; all of a path that ends in a slash. */
const char *base_name(const char *path);

/* A zeroed Text is empty. Release it with vec_free, or hand it over with text_take. */
typedef VEC(char) Text;

void text_append(Text *text, Slice more);
void text_add(Text *text, const char *more);
void text_char(Text *text, char c);
void text_repeat(Text *text, const char *piece, size_t times);
PRINTF_LIKE(2) void text_printf(Text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vprintf(Text *text, const char *format, va_list arguments);

/* Adds `item`, after `separator` unless the text is empty. */
void text_join(Text *text, const char *separator, const char *item);

/* Adds `word` in the single quotes of a shell. */
void text_shell_quoted(Text *text, const char *word);

/* The terminated contents, valid until the next change. */
const char *text_str(Text *text);
static inline Slice text_slice(Text *text) { return (Slice){text_str(text), text->count}; }

/* The contents, now the caller's to free; the Text is left empty. */
ALLOCATES char *text_take(Text *text);

/* A formatted string that the caller frees. */
ALLOCATES PRINTF_LIKE(1) char *xformat(const char *format, ...);

/* Owned strings. */
typedef VEC(char *) TextList;
void text_list_append(TextList *list, const TextList *more); /* copies */
void text_list_free(TextList *list);

static inline const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

/* Where `value` holds `word`, or NULL. Case counts only if the word has a capital. */
const char *find_word(const char *value, const char *word);

#endif
