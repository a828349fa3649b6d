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

/* In bytes, of the number that `text` starts with; 0 if it starts with none. */
static int number_length(const char *text) {
    int length = 0;

    while (is_digit(text[length]) || (length && text[length] == '.' && is_digit(text[length + 1]))) length++;
    return length;
}

void text_add_columns(Text *text, const char *raw, int from, int to, bool ascii) {
    int column = 0;

    while (*raw && column <= to) {
        int digits = number_length(raw);
        if (digits) {
            if (column >= from && column + digits <= to) text_printf(text, "%.*s", digits, raw);
            raw += digits;
            column += digits;
            continue;
        }

        uint32_t character = utf8_next(&raw);
        uint32_t shown = displayable(character, ascii);
        int next = column + character_width(shown);

        if (column >= from && next <= to) text_utf8(text, shown);
        column = next;
    }
}

/* Appends as much of the start of `name` as fits, with an ellipsis if that is not all. */
static void add_start(Text *text, const char *name, int width, bool ascii) {
    bool is_cut = width > 0 && display_width(name, ascii) > width;

    text_add_columns(text, name, 0, is_cut ? width - 1 : width, ascii);
    if (is_cut) text_add(text, ellipsis(ascii));
}

/* A template's first arguments tell it apart. Other names keep an end, with the number that it may be. */
static int tail_width(const char *name, int width) {
    if (strchr(name, '<')) return 0;
    if (strstr(name, ": ")) return width * 3 / 4;
    if (width >= LEAST_FOR_TAIL) return width / 3;

    const char *end = name + strlen(name), *number = end;
    while (number > name && is_digit(number[-1])) number--;
    return end - number <= width / 3 ? (int)(end - number) : 0;
}

/* Where a kernel's name says what it computes, or with what tile; NULL if it does not. */
static const char *telling_part(const char *name) {
    static const char *const marks[] = {"Functor", "_kernel_cuda", "tilesize", "_MT"};

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *last = NULL;
        for (const char *at = strstr(name, marks[i]); at; at = strstr(at + 1, marks[i])) last = at;
        if (!last) continue;

        const char *end = last + strlen(marks[i]);
        bool is_argument = memchr(name, '<', (size_t)(last - name)) != NULL;
        while (is_argument && is_identifier_byte(last[-1])) last--;

        /* The innermost is wanted, where it is first named. */
        const char *first = name;
        while (strncmp(first, last, (size_t)(end - last)) != 0) first++;
        return first;
    }
    return NULL;
}

/* Appends the start of `name`, and then `part` of it. */
static void add_with_part(Text *text, const char *name, const char *part, int width, bool ascii) {
    enum { LONGEST_PART = 28 };
    int rest = display_width(part, ascii);
    int window = MIN(MIN(rest, LONGEST_PART), width * 3 / 5);

    if (display_width(name, ascii) - rest + window <= width) {
        add_start(text, name, width, ascii);
        return;
    }

    add_start(text, name, width - window, ascii);
    add_start(text, part, window, ascii);
}

/* Appends `name` without as much of its middle as must go. */
static void add_elided(Text *text, const char *name, int width, bool ascii) {
    int full = display_width(name, ascii);
    if (full <= width || width < LEAST_TO_ELIDE) {
        text_add_columns(text, name, 0, MIN(full, width), ascii);
        return;
    }

    const char *part = width >= LEAST_FOR_TAIL ? telling_part(name) : NULL;
    if (part) {
        add_with_part(text, name, part, width, ascii);
        return;
    }

    int tail = tail_width(name, width);
    add_start(text, name, width - tail, ascii);
    text_add_columns(text, name, full - tail, full, ascii);
}

/* The ": " after a place such as "dir/file.py(12)", or after a label of one word such as "nn.Module"; or NULL. */
static const char *end_of_label(const char *name) {
    const char *end = strstr(name, ": ");
    if (!end || end - name < 2) return NULL;

    bool is_place = end[-1] == ')' && is_digit(end[-2]);
    return is_place || name + strcspn(name, " <") > end ? end : NULL;
}

/* The directories go first, from the outermost, then the label, and only then some of what follows it. */
static void add_labelled(Text *text, const char *name, const char *label_end, int width, bool ascii) {
    enum { LEAST_LABEL = 6 };
    const char *file = name;

    for (const char *slash = strchr(name, '/'); slash && slash < label_end; slash = strchr(slash + 1, '/')) {
        file = slash + 1;
        if (display_width(slash, ascii) >= width) continue;

        text_add(text, ellipsis(ascii));
        add_start(text, slash, width - 1, ascii);
        return;
    }

    int for_label = width - display_width(label_end, ascii);
    if (display_width(file, ascii) <= width) {
        add_start(text, file, width, ascii);
    } else if (for_label >= LEAST_LABEL) {
        int without_line = (int)strcspn(file, "(:") + 1;
        add_start(text, file, MIN(for_label, without_line), ascii);
        add_start(text, label_end, width - for_label, ascii);
    } else {
        add_elided(text, label_end + strlen(": "), width, ascii);
    }
}

/* Of "space.name.default", the overload says least, and then the namespace. */
static void add_operator(Text *text, const char *raw, int width, bool ascii) {
    const char *name = strchr(raw, '.') + 1, *overload = strrchr(raw, '.');
    bool keeps_space = name > overload || display_width(raw, ascii) - (int)strlen(overload) < width;

    add_start(text, keeps_space ? raw : name, width, ascii);
}

void text_plain_name(Text *text, const char *raw) {
    Text plain = {0};

    if (is_cpp_name(raw)) simplify_cpp_name(&plain, raw);
    else text_add(&plain, raw);
    text_add(text, text_str(&plain));
    vec_free(&plain);
}

static void add_cpp_name(Text *text, const char *raw, int width, bool ascii) {
    Text simple = {0};

    simplify_cpp_name(&simple, raw);
    add_elided(text, text_str(&simple), width, ascii);
    vec_free(&simple);
}

void text_fit_name(Text *text, const char *raw, int width, bool ascii) {
    if (display_width(raw, ascii) <= width) {
        text_add_columns(text, raw, 0, width, ascii);
        return;
    }

    const char *label_end = end_of_label(raw);
    if (label_end) add_labelled(text, raw, label_end, width, ascii);
    else if (is_cpp_name(raw)) add_cpp_name(text, raw, width, ascii);
    else if (ends_with(raw, ".default")) add_operator(text, raw, width, ascii);
    else add_elided(text, raw, width, ascii);
}
