#include "tracetop/query/filter.h"

/* A word with its quotes removed; `literal` says which bytes they protected. */
typedef struct {
    Text text;
    VEC(bool) literal;
    bool quoted, open_quote;
} Word;

static void word_free(Word *word) {
    vec_free(&word->text);
    vec_free(&word->literal);
}

static bool closes_later(const char *at) {
    for (int depth = 0; *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (!depth) return true;
    }
    return false;
}

/* Inside quotes, a doubled quote stands for itself. */
static const char *read_word(const char *at, Word *word) {
    char quote = 0;
    int brackets = 0;
    bool in_value = false;
    for (; *at && (quote || brackets || !is_blank(*at)); at++) {
        if (quote && *at == quote && at[1] != quote) {
            quote = 0;
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
            word->quoted = true;
        } else {
            at += *at == quote;
            in_value |= !quote && (*at == '=' || *at == '~');
            if (!quote && in_value && *at == '[' && (brackets || closes_later(at))) brackets++;
            vec_push(&word->literal, quote || brackets);
            text_char(&word->text, *at);
            if (!quote && brackets && *at == ']') brackets--;
        }
    }
    word->open_quote = quote != 0;
    text_str(&word->text);
    return at;
}

const char *filter_last_term(const char *expression) {
    for (;;) {
        while (is_blank(*expression)) expression++;
        Word word = {0};
        const char *end = read_word(expression, &word);
        word_free(&word);
        if (!*end) return expression;
        expression = end;
    }
}

static bool is_quantity(const char *text) {
    Time time;
    double number = 0;
    return parse_time(slice_of(text), &time) || parse_double(slice_of(text), &number);
}

static bool is_plain(const Word *word, size_t i, char c) {
    return i < word->text.count && word->text.at[i] == c && !word->literal.at[i];
}

/* Finds the operator after a key. Returns where the value starts, or 0 for a bare word. */
static size_t find_operator(const Word *word, size_t from, size_t *key_end, Term *term) {
    size_t at = from;
    while (at < word->text.count && (word->literal.at[at] || !strchr("=~<>!(", word->text.at[at]))) at++;
    *key_end = at;
    if (at == from) return 0;
    bool bang = is_plain(word, at, '!');
    if (is_plain(word, at + bang, '=') || is_plain(word, at + bang, '~')) {
        term->test = word->text.at[at + bang] == '=' ? TEST_EQUAL : TEST_REGEX;
        term->negated ^= bang;
        return at + bang + 1;
    }
    bool less = is_plain(word, at, '<'), or_equal = is_plain(word, at + 1, '=');
    if (!less && !is_plain(word, at, '>')) return 0;
    size_t value = at + 1 + or_equal;
    if (!is_quantity(word->text.at + value)) return 0;
    term->test = less ? (or_equal ? TEST_AT_MOST : TEST_LESS) : or_equal ? TEST_AT_LEAST : TEST_MORE;
    return value;
}

static void split_values(const Word *word, size_t from, Term *term) {
    term->whole = xstrdup(word->text.at + from);
    for (size_t at = from; at <= word->text.count; at++) {
        if (at < word->text.count && !(term->test == TEST_EQUAL && is_plain(word, at, ','))) continue;
        vec_push(&term->values, xstrndup(word->text.at + from, at - from));
        from = at + 1;
    }
}

/* Counted repeats multiply when nested, and the C library expands them in full. */
static bool repeats_explode(const char *pattern) {
    enum { REPEAT_LIMIT = 1000 };
    double size = 1;
    for (const char *at = pattern; *at; at++) {
        if (*at == '+' && at > pattern && strchr(")+*?}", at[-1])) size *= 2;
        if (*at != '{') continue;
        const char *comma = at + strcspn(at, ",}");
        size *= (double)MAX(MAX(strtol(at + 1, NULL, 10), *comma == ',' ? strtol(comma + 1, NULL, 10) : 0), 2);
    }
    return size > REPEAT_LIMIT;
}

static bool has_back_reference(const char *pattern) {
    for (const char *at = pattern; *at; at++)
        if (*at == '\\' && at[1] && is_digit(*++at)) return true;
    return false;
}

static bool compile_regex(Term *term, Error *error) {
    if (repeats_explode(term->whole))
        return fail(error, "the expression '%s' repeats more than the limit of 1000 times", term->whole);
    if (has_back_reference(term->whole))
        return fail(error, "'%s': extended regular expressions have no back-references", term->whole);
    regex_t regex;
    int status = regcomp(&regex, term->whole, REG_EXTENDED | REG_NOSUB);
    if (status == 0) {
        term->regex = xmemdup(&regex, 1, sizeof regex);
        return true;
    }
    char reason[128];
    regerror(status, &regex, reason, sizeof reason);
    return fail(error, "bad regular expression '%s': %s", term->whole, reason);
}

static bool add_term(Filter *filter, const Word *word, Term term, Error *error) {
    size_t from = 0, key_end = 0;
    for (; is_plain(word, from, '!'); from++) term.negated = !term.negated;
    if (from == word->text.count && !word->quoted) return fail(error, "a term must follow '!'");
    size_t value = find_operator(word, from, &key_end, &term);
    term.key = value ? xstrndup(word->text.at + from, key_end - from) : xstrdup("name");
    split_values(word, value ? value : from, &term);
    vec_push(filter, term);
    return term.test != TEST_REGEX || compile_regex(&vec_last(filter), error);
}

bool filter_add(Filter *filter, const char *expression, bool typing, Error *error) {
    Term next = {.starts_clause = true};
    bool ok = true;
    for (const char *at = expression; ok && *(at += strspn(at, " \t\r\n\v\f"));) {
        Word word = {0};
        at = read_word(at, &word);
        next.unfinished = typing && !*at;
        if (word.open_quote && !typing) {
            ok = fail(error, "a quote is not closed in the filter '%s'", expression);
        } else if (!word.quoted && strcmp(word.text.at, "or") == 0 && !(next.unfinished && next.starts_clause)) {
            ok = !(next.starts_clause || next.starts_alternative) ||
                 fail(error, "a term must come before 'or'; quote it to search for the word");
            next.starts_alternative = true;
        } else {
            ok = add_term(filter, &word, next, error);
            next = (Term){0};
        }
        word_free(&word);
    }
    return ok && (!next.starts_alternative || typing || fail(error, "a term must follow 'or'"));
}

void filter_free(Filter *filter) {
    for (size_t i = 0; i < filter->count; i++) {
        Term *term = &filter->at[i];
        if (term->regex) regfree(term->regex);
        free(term->regex);
        free(term->key);
        free(term->whole);
        text_list_free(&term->values);
    }
    vec_free(filter);
}

void filter_write_value(Text *text, const char *value) {
    if (*value && !strpbrk(value, " \t\r\n\v\f,\"'[=~<>!(")) {
        text_add(text, value);
        return;
    }
    text_char(text, '"');
    for (; *value; value++) {
        if (*value == '"') text_char(text, '"');
        text_char(text, *value);
    }
    text_char(text, '"');
}

void filter_write_term(Text *text, const char *key, const char *value) {
    if (text->count) text_char(text, ' ');
    filter_write_value(text, key);
    text_add(text, value ? "=" : "!~^");
    if (value) filter_write_value(text, value);
}

bool range_parse(const char *text, TimeRange *range, Error *error) {
    const char *dots = strstr(text, "..");
    *range = (TimeRange){true, UNKNOWN_TIME, UNKNOWN_TIME};
    if (!dots) return fail(error, "the range '%s' is not FROM..TO, as in 1.2s..1.3s", text);
    Slice from = slice_trim(slice_between(text, dots)), to = slice_trim(slice_of(dots + 2));
    if ((from.length && !parse_time(from, &range->from)) || (to.length && !parse_time(to, &range->to)))
        return fail(error, "the times in the range '%s' need a unit: ns, us, ms or s", text);
    return !(time_size(range->from) > time_size(range->to)) ||
           fail(error, "the range '%s' ends before it starts", text);
}
