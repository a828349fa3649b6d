/* Shortens a name to a width, keeping the parts that tell it from its neighbours. */
#include "tracetop/base/utf8.h"

/* In columns: the least width that has room for an ellipsis, and for an end after it. */
enum { LEAST_TO_ELIDE = 4, LEAST_FOR_TAIL = 16 };

/* Of the qualifier of a namespace without a name, as GCC or NVIDIA spells it, if `text` starts with one; or 0. */
static size_t anonymous_length(const char *text) {
    static const char *const spellings[] = {"(anonymous namespace)::", "<unnamed>::"};

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (starts_with(text, spellings[i])) return strlen(spellings[i]);
    return 0;
}

static bool is_cpp_name(const char *name) {
    if (name[0] == '<' && !anonymous_length(name)) return false; /* such as Python's <built-in method ...> */
    if (strchr(name, '<')) return true;

    bool has_parameters = strchr(name, '(') && ends_with(name, ")");
    return has_parameters && (strstr(name, "::") || strchr(name, '*'));
}

static bool is_identifier_byte(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

/* Whether a parameter list could follow: after template arguments, or a last word of two letters or more. */
static bool ends_in_function_name(const Text *text, size_t word_start) {
    if (text->count && vec_last(text) == '>') return true;
    return text->count > word_start + 1;
}

/* Whether `text` is a return type such as enable_if<...>::type, given what follows its blank. */
static bool is_template_result(const Text *text, const char *rest) {
    bool name_follows = is_identifier_byte(*rest) || anonymous_length(rest);
    return name_follows && text->count && memchr(text->at, '<', text->count);
}

/* Drops the return type, the parameter list and the qualifiers before each name. */
static void simplify_cpp_name(Text *out, const char *name) {
    static const char return_type[] = "void ";
    bool has_parameters = ends_with(name, ")");
    size_t word_start = 0;
    int depth = 0, in_brackets = 0; /* within round brackets, < and > may compare */

    const char *at = name;
    if (starts_with(at, return_type)) at += strlen(return_type);

    while (*at) {
        if (anonymous_length(at)) {
            at += anonymous_length(at);
            continue;
        }
        if (at[0] == ':' && at[1] == ':' && word_start < out->count) {
            out->count = word_start;
            at += 2;
            continue;
        }

        bool is_outermost = depth == 0 && in_brackets == 0 && has_parameters;
        if (*at == '(' && is_outermost && ends_in_function_name(out, word_start)) return;
        if (*at == ' ' && is_outermost && is_template_result(out, at + 1)) {
            out->count = word_start = 0;
            at++;
            continue;
        }

        char c = *at++;
        if (c == '(') in_brackets++;
        if (c == ')' && in_brackets) in_brackets--;
        if (c == '<' && !in_brackets) depth++;
        if (c == '>' && !in_brackets) depth--;

        text_char(out, c);
        if (!is_identifier_byte(c)) word_start = out->count;
    }
}

void text_add_columns(Text *text, const char *raw, int from, int to, bool ascii) {
    int column = 0;

    while (*raw && column <= to) {
        uint32_t character = utf8_next(&raw);
        uint32_t shown = displayable(character, ascii);
        int next = column + character_width(shown);

        if (column >= from && next <= to) text_utf8(text, shown);
        column = next;
    }
}

/* A template's first arguments tell it apart, and the overload that most operators end in does not; after a label such
 * as "file.py(12): ", the end does. */
static int tail_width(const char *name, int width) {
    if (strchr(name, '<') || ends_with(name, ".default")) return 0;
    if (strstr(name, ": ")) return width * 3 / 4;
    if (width < LEAST_FOR_TAIL) return 0;
    return width / 3;
}

/* Appends `name`, which is `full` columns wide, without as much of its middle as must go. */
static void add_elided(Text *text, const char *name, int full, int width, bool ascii) {
    if (full <= width || width < LEAST_TO_ELIDE) {
        text_add_columns(text, name, 0, MIN(full, width), ascii);
        return;
    }

    int tail = tail_width(name, width);
    text_add_columns(text, name, 0, width - tail - 1, ascii);
    text_add(text, ellipsis(ascii));
    text_add_columns(text, name, full - tail, full, ascii);
}

void text_plain_name(Text *text, const char *raw) {
    Text plain = {0};

    if (is_cpp_name(raw)) simplify_cpp_name(&plain, raw);
    else text_add(&plain, raw);
    text_add(text, text_str(&plain));
    vec_free(&plain);
}

void text_fit_name(Text *text, const char *raw, int width, bool ascii) {
    int full = display_width(raw, ascii);

    if (full <= width || !is_cpp_name(raw)) {
        add_elided(text, raw, full, width, ascii);
        return;
    }

    Text simple = {0};
    simplify_cpp_name(&simple, raw);

    const char *name = text_str(&simple);
    add_elided(text, name, display_width(name, ascii), width, ascii);
    vec_free(&simple);
}
