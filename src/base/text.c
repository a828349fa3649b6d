#include "tracetop/base/text.h"
#include "tracetop/base/sort.h"

#include <stdio.h>

/* Enough for most formats to be printed once. */
enum { PRINTF_ROOM = 64 };

const char *slice_find(Slice s, const char *needle) {
    if (!s.at) return NULL;
    return memmem(s.at, s.length, needle, strlen(needle));
}

bool slice_split(Slice *rest, char separator, Slice *piece) {
    if (!rest->at) return false;

    const char *cut = memchr(rest->at, separator, rest->length);
    if (cut) {
        *piece = slice_between(rest->at, cut);
        *rest = slice_from(*rest, piece->length + 1);
    } else {
        *piece = *rest;
        *rest = (Slice){0};
    }
    return true;
}

bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text);
    size_t tail = strlen(suffix);

    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool same_text(const char *a, const char *b) {
    if (!a || !b) return a == b;
    return strcmp(a, b) == 0;
}

/* Steps over a run of digits, and returns it without its leading zeros. */
static Slice take_number(const char **text) {
    const char *first = *text + strspn(*text, "0");

    *text = first + strspn(first, "0123456789");
    return slice_between(first, *text);
}

static int compare_numbers(Slice a, Slice b) {
    if (a.length != b.length) return COMPARE(a.length, b.length);
    return memcmp(a.at, b.at, a.length);
}

int natural_compare(const char *a, const char *b) {
    while (*a && *b) {
        if (is_digit(*a) && is_digit(*b)) {
            Slice number_a = take_number(&a);
            Slice number_b = take_number(&b);
            int order = compare_numbers(number_a, number_b);
            if (order) return order;
        } else if (*a == *b) {
            a++;
            b++;
        } else {
            break;
        }
    }
    return (unsigned char)*a - (unsigned char)*b;
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');

    if (!slash || !slash[1]) return path;
    return slash + 1;
}

void text_append(Text *text, Slice more) {
    if (!more.length) return;

    vec_reserve(text, text->count + more.length + 1);
    memcpy(text->at + text->count, more.at, more.length);
    text->count += more.length;
}

void text_add(Text *text, const char *more) { text_append(text, slice_of(more)); }

void text_char(Text *text, char c) { vec_push(text, c); }

void text_repeat(Text *text, const char *piece, size_t times) {
    for (size_t i = 0; i < times; i++) text_add(text, piece);
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);

    vec_reserve(text, text->count + PRINTF_ROOM);
    size_t room = text->capacity - text->count;
    int printed = vsnprintf(text->at + text->count, room, format, arguments);
    size_t length = (size_t)MAX(printed, 0);

    if (length >= room) {
        vec_reserve(text, text->count + length + 1);
        vsnprintf(text->at + text->count, length + 1, format, again);
    }
    text->count += length;

    va_end(again);
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_join(Text *text, const char *separator, const char *item) {
    if (text->count) text_add(text, separator);
    text_add(text, item);
}

void text_shell_quoted(Text *text, const char *word) {
    text_char(text, '\'');
    for (const char *at = word; *at; at++) {
        if (*at == '\'') text_add(text, "'\\''");
        else text_char(text, *at);
    }
    text_char(text, '\'');
}

const char *text_str(Text *text) {
    vec_reserve(text, text->count + 1);
    text->at[text->count] = '\0';
    return text->at;
}

char *text_take(Text *text) {
    text_str(text); /* terminates it */

    char *contents = text->at;
    *text = (Text){0};
    return contents;
}

char *xformat(const char *format, ...) {
    Text text = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);

    return text_take(&text);
}

void text_list_free(TextList *list) {
    for (size_t i = 0; i < list->count; i++) free(list->at[i]);
    vec_free(list);
}

const char *find_word(const char *value, const char *word) {
    bool has_capital = strpbrk(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != NULL;
    return has_capital ? strstr(value, word) : strcasestr(value, word);
}

void text_list_append(TextList *list, const TextList *more) {
    for (size_t i = 0; i < more->count; i++) vec_push(list, xstrdup(more->at[i]));
}
