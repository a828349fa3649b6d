#include "tracetop/query/pattern.h"
#include "tracetop/base/text.h"

/* The larger number of the {m,n} at `brace`. */
static long most_repeats(const char *brace) {
    const char *comma = brace + strcspn(brace, ",}");
    long least = strtol(brace + 1, NULL, 10);
    long most = *comma == ',' ? strtol(comma + 1, NULL, 10) : 0;

    return MAX(least, most);
}

/* Counted repeats multiply when nested, and the C library expands them in full. */
static bool repeats_explode(const char *pattern) {
    enum { REPEAT_LIMIT = 1000 };
    double size = 1;

    for (const char *at = pattern; *at; at++) {
        if (*at == '+' && at > pattern && strchr(")+*?}", at[-1])) size *= 2;
        if (*at == '{') size *= (double)MAX(most_repeats(at), 2);
    }
    return size > REPEAT_LIMIT;
}

static bool has_back_reference(const char *pattern) {
    for (const char *at = pattern; *at; at++) {
        if (*at != '\\' || !at[1]) continue;

        at++;
        if (is_digit(*at)) return true;
    }
    return false;
}

/* The members of the class that a backslash and `letter` stand for, in either case; NULL if none. */
static const char *class_members(char letter) {
    switch (letter | 0x20) {
    case 'd': return "0-9";
    case 'w': return "[:alnum:]_";
    case 's': return "[:space:]";
    default: return NULL;
    }
}

/* Copies the bracket expression at `at`, and returns what follows it. */
static const char *translate_brackets(const char *at, Text *posix) {
    const char *members = at + 1;
    if (*members == '^') members++;
    if (*members == ']') members++;
    text_append(posix, slice_between(at, members));

    for (at = members; *at && *at != ']';) {
        const char *named_end = starts_with(at, "[:") ? strstr(at, ":]") : NULL;
        if (*at == '\\' && at[1] >= 'a' && class_members(at[1])) {
            text_add(posix, class_members(at[1]));
            at += 2;
        } else {
            const char *next = named_end ? named_end + 2 : at + 1;
            text_append(posix, slice_between(at, next));
            at = next;
        }
    }
    return at;
}

static void translate(const char *at, Text *posix) {
    while (*at) {
        if (*at == '[') {
            at = translate_brackets(at, posix);
        } else if (*at == '\\' && is_letter(at[1]) && class_members(at[1])) {
            text_printf(posix, "[%s%s]", at[1] < 'a' ? "^" : "", class_members(at[1]));
            at += 2;
        } else if (starts_with(at, "(?:")) {
            text_char(posix, '(');
            at += strlen("(?:");
        } else {
            size_t length = *at == '\\' && at[1] ? 2 : 1;
            text_append(posix, (Slice){at, length});
            at += length;
        }
    }
}

bool pattern_compile(regex_t *regex, const char *pattern, Error *error) {
    if (repeats_explode(pattern))
        return fail(error, "the expression '%s' repeats more than the limit of 1000 times", pattern);
    if (has_back_reference(pattern))
        return fail(error, "'%s': extended regular expressions have no back-references", pattern);

    Text posix = {0};
    translate(pattern, &posix);
    int status = regcomp(regex, text_str(&posix), REG_EXTENDED | REG_NOSUB);
    vec_free(&posix);
    if (status == 0) return true;

    char reason[128];
    regerror(status, regex, reason, sizeof reason);
    return fail(error, "bad regular expression '%s': %s", pattern, reason);
}
