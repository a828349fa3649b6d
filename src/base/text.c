#include "tracetop/base/text.h"

#include <stdio.h>

const char *slice_find(Slice s, const char *needle) {
    return s.at ? memmem(s.at, s.length, needle, strlen(needle)) : NULL;
}

bool slice_split(Slice *rest, char separator, Slice *piece) {
    if (!rest->at) return false;
    const char *cut = memchr(rest->at, separator, rest->length);
    *piece = cut ? slice_between(rest->at, cut) : *rest;
    *rest = cut ? slice_from(*rest, piece->length + 1) : (Slice){0};
    return true;
}

bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool same_text(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

int natural_compare(const char *a, const char *b) {
    while (*a && *b) {
        if (is_digit(*a) && is_digit(*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t digits_a = strspn(a, "0123456789"), digits_b = strspn(b, "0123456789");
            int order = digits_a != digits_b ? (digits_a < digits_b ? -1 : 1) : memcmp(a, b, digits_a);
            if (order) return order;
            a += digits_a;
            b += digits_b;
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
    return slash && slash[1] ? slash + 1 : path;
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
    while (times--) text_add(text, piece);
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    vec_reserve(text, text->count + 64);
    size_t room = text->capacity - text->count;
    int length = vsnprintf(text->at + text->count, room, format, arguments);
    if (length > 0 && (size_t)length >= room) {
        vec_reserve(text, text->count + (size_t)length + 1);
        vsnprintf(text->at + text->count, (size_t)length + 1, format, again);
    }
    va_end(again);
    text->count += (size_t)MAX(length, 0);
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
    for (; *word; word++) text_add(text, *word == '\'' ? "'\\''" : (char[]){*word, 0});
    text_char(text, '\'');
}

const char *text_str(Text *text) {
    vec_reserve(text, text->count + 1);
    text->at[text->count] = '\0';
    return text->at;
}

char *text_take(Text *text) {
    text_str(text);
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
