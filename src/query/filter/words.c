#include "words.h"
#include "tracetop/base/units.h"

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

static void word_free(Word *word) {
    vec_free(&word->text);
    vec_free(&word->literal);
    vec_free(&word->opens);
}

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; i++) word_free(&words->at[i]);
    vec_free(words);
}

bool is_quantity(const char *text) {
    Slice number = slice_of(text);
    Time time;
    double value = 0;
    if (parse_time(number, &time)) return true;

    while (number.length && is_letter(number.at[number.length - 1])) number.length--;
    return parse_double(number, &value);
}

/* The round brackets at a word's edges that nothing inside it pairs with. */
typedef struct {
    uint32_t opens, closes;
} Edges;

/* Where the bracket at `open` is closed, or the word's length. */
static size_t closing_bracket(const Word *word, size_t open) {
    int depth = 0;

    for (size_t at = open; at < word->text.count; at++) {
        if (word_has_plain(word, at, '\\')) at++;
        else depth += word_has_plain(word, at, '(') - word_has_plain(word, at, ')');
        if (!depth) return at;
    }
    return word->text.count;
}

static bool holds_test(const Word *word, size_t from, size_t to) {
    for (size_t at = from; at < to; at++) {
        bool compares = word_has_plain(word, at, '<') || word_has_plain(word, at, '>');
        if (word_has_plain(word, at, '=') || word_has_plain(word, at, '~') || word->literal.at[at]) return true;
        if (compares && is_digit(word->text.at[at + 1])) return true;
    }
    return false;
}

/* Brackets within one word group only where they hold a test: "(untracked)" is a name. */
static Edges edges_of(const Word *word) {
    Edges edges = {0};
    size_t from = 0, length = word->text.count, last = length;
    while (last && word_has_plain(word, last - 1, ')')) last--;

    for (;;) {
        size_t open = from + word_has_plain(word, from, '!');
        if (!word_has_plain(word, open, '(')) break;

        size_t close = closing_bracket(word, open);
        if (close < length && !(close >= last && holds_test(word, open, close))) break;
        edges.opens++;
        from = open + 1;
    }

    for (size_t at = from; at < length; at++) {
        if (word_has_plain(word, at, '\\')) at++;
        else if (word_has_plain(word, at, '(')) at = closing_bracket(word, at);
        else edges.closes += at >= last;
    }
    return edges;
}

static void cut_edges(Word *word, Edges edges) {
    size_t from = 0;

    for (uint32_t i = 0; i < edges.opens; i++) {
        text_char(&word->opens, word->text.at[from]);
        from += word->text.at[from] == '!' ? 2 : 1;
    }
    word->closes = edges.closes;
    word->source += from;
    word->text.count -= from + edges.closes;
    word->literal.count = word->text.count;
    if (from) {
        memmove(word->text.at, word->text.at + from, word->text.count);
        memmove(word->literal.at, word->literal.at + from, word->literal.count);
    }
    text_str(&word->text);
}

/* A bracket that finds no partner stays text. */
static void take_out_groups(Words *words) {
    Edges *paired = xcalloc(words->count, sizeof *paired);
    IndexList open = {0};

    for (uint32_t i = 0; i < words->count; i++) {
        Edges edges = edges_of(&words->at[i]);
        for (; edges.opens; edges.opens--) vec_push(&open, i);
        for (; edges.closes && open.count; edges.closes--) {
            paired[open.at[--open.count]].opens++;
            paired[i].closes++;
        }
    }

    for (size_t i = 0; i < words->count; i++) cut_edges(&words->at[i], paired[i]);
    vec_free(&open);
    free(paired);
}

/* The length of the operator at `at`, or 0. */
static size_t operator_length(const Word *word, size_t at) {
    static const char *const operators[] = {"!=", "!~", "==", "=~", "<=", ">=", "=", "~", "<", ">"};

    for (size_t i = 0; at < word->text.count && !word->literal.at[at] && i < COUNT_OF(operators); i++)
        if (starts_with(word->text.at + at, operators[i])) return strlen(operators[i]);
    return 0;
}

/* The length of what could be a key at the word's start. */
static size_t key_length(const Word *word) {
    size_t at = word_has_plain(word, 0, '!');

    for (; at < word->text.count; at++) {
        char c = word->text.at[at];
        if (!word->literal.at[at] && !is_letter(c) && !is_digit(c) && c != '_' && c != '.' && !(c & 0x80)) break;
    }
    return at;
}

static bool compares_numbers(const Word *word, size_t at) {
    return word->text.at[at] == '<' || word->text.at[at] == '>';
}

static bool is_unit(const Word *word) {
    Time time;
    return !word->quoted && is_letter(word->text.at[0]) &&
           parse_time(slice_of(label_format("1%.8s", word->text.at).text), &time);
}

/* Whether the blank between words[0] and words[1] lies inside a term. `count` words are left. */
static bool continues_term(const Word *words, size_t count) {
    const Word *word = words, *next = words + 1;
    size_t key = key_length(word), sign = operator_length(word, key);
    if (count < 2 || !key || word->closes || next->opens.count) return false;

    if (key == word->text.count) {
        sign = operator_length(next, 0);
        const char *value = next->text.at + sign;
        if (!*value && !next->quoted) value = count > 2 ? words[2].text.at : NULL;
        return sign && value && (!compares_numbers(next, 0) || is_quantity(value));
    }
    if (!sign) return false;

    const char *value = word->text.at + key + sign;
    double number = 0;
    if (*value) return compares_numbers(word, key) && parse_double(slice_of(value), &number) && is_unit(next);

    bool is_empty_by_quotes = word->quoted && !word->literal.at[key - 1];
    return !is_empty_by_quotes && strcmp(next->text.at, "or") != 0 &&
           (!compares_numbers(word, key) || is_quantity(next->text.at));
}

/* Leaves the two as one in the place of `next`. */
static void join(Word *word, Word *next) {
    text_append(&word->text, text_slice(&next->text));
    text_str(&word->text);
    for (size_t i = 0; i < next->literal.count; i++) vec_push(&word->literal, next->literal.at[i]);

    word->quoted |= next->quoted;
    word->open_quote = next->open_quote;
    word->ends_expression = next->ends_expression;
    word->closes = next->closes;
    word_free(next);
    *next = *word;
}

static void join_spaced_terms(Words *words) {
    size_t kept = 0;

    for (size_t i = 0; i < words->count; i++) {
        if (continues_term(words->at + i, words->count - i)) join(&words->at[i], &words->at[i + 1]);
        else words->at[kept++] = words->at[i];
    }
    words->count = kept;
}

Words words_read(const char *expression) {
    Words words = {0};

    for (const char *at = expression; *at;) {
        if (is_blank(*at)) {
            at++;
            continue;
        }

        Word word = {.source = at};
        at = read_word(at, &word);
        word.ends_expression = !*at;
        vec_push(&words, word);
    }

    take_out_groups(&words);
    join_spaced_terms(&words);
    return words;
}
