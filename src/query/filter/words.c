#include <strings.h>

#include "tracetop/base/units.h"
#include "words.h"

static int bracket_step(char c, char open, char close) {
    if (c == open) return 1;
    return c == close ? -1 : 0;
}

static bool closes_later(const char *at) {
    for (int depth = 0; *at; at++) {
        depth += bracket_step(*at, '[', ']');
        if (!depth) return true;
    }
    return false;
}

static bool is_name_character(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.' || c & 0x80; }

/* The length of a keyword at `at` that joins two terms with no blanks around it, as in a||b or (a)or(b); or 0. Those of
 * "operator||", "T&&)" and a regular expression are text. */
static size_t tight_keyword(const char *start, const char *at, bool in_regex) {
    static const char *const keywords[] = {"||", "&&", "or", "and"};
    if (at == start || (in_regex && *start != '(')) return 0;

    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        size_t length = strlen(keywords[i]);
        if (strncasecmp(at, keywords[i], length) != 0) continue;
        if (at[-1] == ')' && at[length] == '(') return length;

        bool names_operator =
            (size_t)(at - start) >= strlen("operator") && starts_with(at - strlen("operator"), "operator");
        bool term_follows =
            is_name_character(at[length]) || at[length] == '(' || at[length] == '!' || at[length] == '"';
        if (!is_letter(*at) && !in_regex && !names_operator && term_follows) return length;
    }
    return 0;
}

static void add_byte(Word *word, char c, bool is_literal) {
    vec_push(&word->literal, is_literal);
    text_char(&word->text, c);
}

/* From its opening quote. Inside, a doubled quote stands for itself. */
static const char *read_quoted(const char *at, Word *word) {
    char quote = *at;
    word->quoted = true;

    for (at++; *at; at++) {
        if (*at == quote && at[1] != quote) return at + 1;
        if (*at == quote) at++;
        add_byte(word, *at, true);
    }
    word->open_quote = true;
    return at;
}

/* Blanks inside the square brackets of a value do not end it. Sets *keyword to the length of one that does. */
static const char *read_word(const char *start, Word *word, size_t *keyword) {
    const char *at = start;
    int depth = 0;
    bool in_value = false, in_regex = false;

    while (*at && (depth || !is_blank(*at))) {
        if (*at == '"' || *at == '\'') {
            at = read_quoted(at, word);
            continue;
        }

        *keyword = depth ? 0 : tight_keyword(start, at, in_regex);
        if (*keyword) break;

        in_regex |= *at == '~';
        in_value |= *at == '=' || *at == '~';
        if (in_value && *at == '[' && (depth || closes_later(at))) depth++;
        add_byte(word, *at, depth > 0);
        if (depth && *at == ']') depth--;
        at++;
    }
    text_str(&word->text);
    return at;
}

static void word_free(Word *word) {
    vec_free(&word->text);
    vec_free(&word->literal);
    vec_free(&word->opens);
    text_list_free(&word->parts);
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
} Brackets;

/* Where the bracket at `open` is closed, or the word's length. */
static size_t closing_bracket(const Word *word, size_t open) {
    int depth = 0;

    for (size_t at = open; at < word->text.count; at++) {
        if (word_has_plain(word, at, '\\')) at++;
        else if (!word->literal.at[at]) depth += bracket_step(word->text.at[at], '(', ')');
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
static Brackets brackets_of(const Word *word) {
    Brackets brackets = {0};
    size_t from = 0, length = word->text.count, last = length;
    while (last && word_has_plain(word, last - 1, ')')) last--;

    for (;;) {
        size_t open = word_has_plain(word, from, '!') ? from + 1 : from;
        if (!word_has_plain(word, open, '(')) break;

        size_t close = closing_bracket(word, open);
        if (close < length && !(close >= last && holds_test(word, open, close))) break;
        brackets.opens++;
        from = open + 1;
    }

    for (size_t at = from; at < length; at++) {
        if (word_has_plain(word, at, '\\')) at++;
        else if (word_has_plain(word, at, '(')) at = closing_bracket(word, at);
        else if (at >= last) brackets.closes++;
    }
    return brackets;
}

static void cut_brackets(Word *word, Brackets brackets) {
    size_t from = 0;

    for (uint32_t i = 0; i < brackets.opens; i++) {
        text_char(&word->opens, word->text.at[from]);
        from += word->text.at[from] == '!' ? 2 : 1;
    }
    word->closes = brackets.closes;
    word->source += from;
    word->text.count -= from + brackets.closes;
    word->literal.count = word->text.count;
    if (from) {
        memmove(word->text.at, word->text.at + from, word->text.count);
        memmove(word->literal.at, word->literal.at + from, word->literal.count);
    }
    text_str(&word->text);
}

/* A bracket that finds no partner stays text. */
static void take_out_groups(Words *words) {
    Brackets *paired = xcalloc(words->count, sizeof *paired);
    IndexList open = {0};

    for (uint32_t i = 0; i < words->count; i++) {
        Brackets brackets = brackets_of(&words->at[i]);
        for (; brackets.opens; brackets.opens--) vec_push(&open, i);
        for (; brackets.closes && open.count; brackets.closes--) {
            paired[vec_last(&open)].opens++;
            open.count--;
            paired[i].closes++;
        }
    }

    for (size_t i = 0; i < words->count; i++) cut_brackets(&words->at[i], paired[i]);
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
    size_t at = word_has_plain(word, 0, '!') ? 1 : 0;

    while (at < word->text.count && (word->literal.at[at] || is_name_character(word->text.at[at]))) at++;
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
    if (word->text.at[key + sign - 1] == '=' && word_has_plain(word, word->text.count - 1, ',')) return true;
    if (*value) return compares_numbers(word, key) && parse_double(slice_of(value), &number) && is_unit(next);

    bool is_empty_by_quotes = word->quoted && !word->literal.at[key - 1];
    return !is_empty_by_quotes && strcmp(next->text.at, "or") != 0 &&
           (!compares_numbers(word, key) || is_quantity(next->text.at));
}

/* Leaves the two as one in the place of `next`. */
static void join(Word *word, Word *next) {
    if (!word->parts.count) vec_push(&word->parts, xstrdup(text_str(&word->text)));
    vec_push(&word->parts, xstrdup(text_str(&next->text)));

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

enum { CHAIN_WORDS = 5 };

/* For "1us<dur<=9us", which must be all of `text`, "(dur>1us dur<=9us)"; otherwise NULL. */
static char *chain_as_terms(const char *text) {
    const char *first = strpbrk(text, "<>"), *second = first ? strchr(first + 1, *first) : NULL;
    if (!second) return NULL;

    bool or_equal = first[1] == '=';
    Slice key = slice_between(or_equal ? first + 2 : first + 1, second);
    char *bound = xstrndup(text, (size_t)(first - text));

    bool is_chain = key.length && is_letter(key.at[0]) && is_quantity(bound) &&
                    is_quantity(second[1] == '=' ? second + 2 : second + 1);
    for (size_t i = 0; i < key.length; i++) is_chain &= is_name_character(key.at[i]);

    int length = (int)key.length;
    char *terms = is_chain ? xformat("(%.*s%c%s%s %.*s%s)", length, key.at, *first == '<' ? '>' : '<',
                                     or_equal ? "=" : "", bound, length, key.at, second)
                           : NULL;
    free(bound);
    return terms;
}

/* If a chain of comparisons starts at `at`, with or without blanks, adds its two terms and returns its end. */
static const char *read_chain(const char *at, Words *words) {
    const char *start = at + strspn(at, "!("), *end = start;
    if (!is_digit(*start)) return NULL;

    char *terms = NULL;
    Text chain = {0};

    for (int count = 0; !terms && count < CHAIN_WORDS; count++) {
        while (is_blank(*end)) end++;
        for (; *end && !is_blank(*end) && *end != ')'; end++) text_char(&chain, *end);
        terms = chain_as_terms(text_str(&chain));
    }
    vec_free(&chain);
    if (!terms) return NULL;

    Word word = {.source = at};
    for (const char *c = at; c < start; c++) add_byte(&word, *c, false);
    for (const char *c = terms; *c; c++) {
        if (*c != ' ') add_byte(&word, *c, false);
        if (*c != ' ' && c[1]) continue;

        text_str(&word.text);
        vec_push(words, word);
        word = (Word){.source = at};
    }
    free(terms);
    return end;
}

Words words_read(const char *expression) {
    Words words = {0};

    for (const char *at = expression; *at;) {
        if (is_blank(*at)) {
            at++;
            continue;
        }

        const char *after_chain = read_chain(at, &words);
        if (after_chain) {
            at = after_chain;
            continue;
        }

        Word word = {.source = at};
        size_t keyword = 0;
        at = read_word(at, &word, &keyword);
        word.ends_expression = !*at;
        vec_push(&words, word);
        if (!keyword) continue;

        Word joint = {.source = at};
        for (; keyword; keyword--, at++) add_byte(&joint, *at, false);
        text_str(&joint.text);
        vec_push(&words, joint);
    }

    take_out_groups(&words);
    join_spaced_terms(&words);
    return words;
}
