#include "tracetop/query/filter.h"
#include "tracetop/query/pattern.h"
#include "words.h"

#include <strings.h>

enum { NESTING_LIMIT = 64 };

const char *filter_last_term(const char *expression) {
    Words words = words_read(expression);
    bool is_open = words.count && vec_last(&words).ends_expression && !vec_last(&words).closes;
    const char *term = is_open ? vec_last(&words).source : expression + strlen(expression);

    words_free(&words);
    return term;
}

/* Past = or ~, which may be negated or written as == or =~. 0 if there is none at `at`. */
static size_t read_match_operator(const Word *word, size_t at, Term *term) {
    bool negates = word_has_plain(word, at, '!');
    if (negates) at++;
    if (!word_has_plain(word, at, '=') && !word_has_plain(word, at, '~')) return 0;

    if (word->text.at[at] == '=' && (word_has_plain(word, at + 1, '=') || word_has_plain(word, at + 1, '~'))) at++;
    term->test = word->text.at[at] == '=' ? TEST_EQUAL : TEST_REGEX;
    if (negates) term->negated = !term->negated;
    return at + 1;
}

/* Past <, <=, > or >=. 0 if there is none at `at`, or no number follows. */
static size_t read_comparison(const Word *word, size_t at, Term *term) {
    bool less = word_has_plain(word, at, '<'), or_equal = word_has_plain(word, at + 1, '=');
    size_t value = or_equal ? at + 2 : at + 1;
    if ((!less && !word_has_plain(word, at, '>')) || !is_quantity(word->text.at + value)) return 0;

    if (less) term->test = or_equal ? TEST_AT_MOST : TEST_LESS;
    else term->test = or_equal ? TEST_AT_LEAST : TEST_MORE;
    return value;
}

/* Finds the operator after a key. Returns where the value starts, or 0 for a bare word. */
static size_t find_operator(const Word *word, size_t from, size_t *key_end, Term *term) {
    size_t at = from;
    while (at < word->text.count && (word->literal.at[at] || !strchr("=~<>!(", word->text.at[at]))) at++;
    *key_end = at;
    if (at == from) return 0;

    size_t value = read_match_operator(word, at, term);
    return value ? value : read_comparison(word, at, term);
}

static void add_other_readings(const Word *word, size_t from, Term *term) {
    size_t length = word->text.count;

    if (term->test == TEST_CONTAINS && length > from + 2 && word_has_plain(word, from, '(') &&
        word_has_plain(word, length - 1, ')'))
        term->unbracketed = xstrndup(word->text.at + from + 1, length - from - 2);

    if (from == 0 && !term->negated) text_list_append(&term->words, &word->parts);
}

static void split_values(const Word *word, size_t from, Term *term) {
    term->whole = xstrdup(word->text.at + from);
    for (size_t at = from; at <= word->text.count; at++) {
        if (at < word->text.count && !(term->test == TEST_EQUAL && word_has_plain(word, at, ','))) continue;
        vec_push(&term->values, xstrndup(word->text.at + from, at - from));
        from = at + 1;
    }
}

static bool add_term(Filter *filter, const Word *word, bool typing, Error *error) {
    Term term = {.unfinished = typing && word->ends_expression && !word->closes};
    size_t from = 0, key_end = 0;
    for (; word_has_plain(word, from, '!'); from++) term.negated = !term.negated;
    if (from == word->text.count && !word->quoted) return fail(error, "a term must follow '!'");

    size_t value = find_operator(word, from, &key_end, &term);
    term.key = value ? xstrndup(word->text.at + from, key_end - from) : xstrdup("name");
    split_values(word, value ? value : from, &term);
    add_other_readings(word, from, &term);

    vec_push(&filter->terms, term);
    vec_push(&filter->program, FILTER_TERM);
    if (term.test != TEST_REGEX) return true;

    regex_t regex;
    if (!pattern_compile(&regex, term.whole, error)) return false;
    vec_last(&filter->terms).regex = xmemdup(&regex, 1, sizeof regex);
    return true;
}

/* A pair of brackets being read, or the whole expression. */
typedef struct {
    bool negated;
    bool has_alternative; /* an earlier one waits on the stack */
    bool has_operand;     /* so does a part of the present one */
    bool negates_next;    /* after a "not" */
} Level;

typedef struct {
    Filter *filter;
    Level levels[NESTING_LIMIT + 1];
    size_t depth;
} Parser;

static void take_operand(Parser *parser) {
    Level *level = &parser->levels[parser->depth];

    if (level->negates_next) vec_push(&parser->filter->program, FILTER_NOT);
    level->negates_next = false;

    if (level->has_operand) vec_push(&parser->filter->program, FILTER_AND);
    level->has_operand = true;
}

static void end_alternative(Parser *parser) {
    Level *level = &parser->levels[parser->depth];
    if (level->has_alternative) vec_push(&parser->filter->program, FILTER_OR);
    level->has_alternative = true;
    level->has_operand = false;
}

static bool open_groups(Parser *parser, const Word *word, Error *error) {
    for (size_t i = 0; i < word->opens.count; i++) {
        if (parser->depth == NESTING_LIMIT)
            return fail(error, "brackets nest deeper than the limit of %d", NESTING_LIMIT);
        parser->depth++;
        parser->levels[parser->depth] = (Level){.negated = word->opens.at[i] == '!'};
    }
    return true;
}

static bool close_groups(Parser *parser, const Word *word, Error *error) {
    for (uint32_t i = 0; i < word->closes; i++) {
        const Level *level = &parser->levels[parser->depth];
        if (!level->has_operand)
            return fail(error, "a term must %s", level->has_alternative ? "follow 'or'" : "stand between brackets");

        end_alternative(parser);
        if (level->negated) vec_push(&parser->filter->program, FILTER_NOT);
        parser->depth--;
        take_operand(parser);
    }
    return true;
}

static bool is_keyword(const Word *word, const char *keyword, const char *symbol) {
    return !word->quoted && (strcasecmp(word->text.at, keyword) == 0 || strcmp(word->text.at, symbol) == 0);
}

/* In "file not found" it is a word to search for. */
static bool is_negation(const Words *words, size_t index, bool follows_term) {
    const Word *word = &words->at[index];
    if (!is_keyword(word, "not", "not") || word->closes || index + 1 == words->count) return false;
    if (is_keyword(word + 1, "and", "&&") || is_keyword(word + 1, "or", "||")) return false;

    return !follows_term || is_keyword(word - 1, "and", "&&");
}

/* Where "and" or "OR" joins nothing, it is a word to search for. A lower-case "or" is so only alone. */
static bool read_term_or_keyword(Parser *parser, const Words *words, size_t index, bool typing, Error *error) {
    const Word *word = &words->at[index];
    bool follows_term = parser->levels[parser->depth].has_operand;
    bool joins = follows_term && !word->closes && (index + 1 < words->count || typing);
    bool is_plain_or = !word->quoted && strcmp(word->text.at, "or") == 0 && words->count > 1;

    if (!word->text.count && !word->quoted) return true; /* it was only brackets */
    if (is_plain_or && !follows_term)
        return fail(error, "a term must come before 'or'; quote it to search for the word");
    if (joins && is_keyword(word, "and", "&&")) return true;

    if (is_negation(words, index, follows_term)) {
        parser->levels[parser->depth].negates_next = !parser->levels[parser->depth].negates_next;
        return true;
    }

    if (is_plain_or || (joins && is_keyword(word, "or", "||"))) {
        end_alternative(parser);
        return true;
    }
    if (!add_term(parser->filter, word, typing, error)) return false;
    take_operand(parser);
    return true;
}

bool filter_add(Filter *filter, const char *expression, bool typing, Error *error) {
    Words words = words_read(expression);
    Parser parser = {.filter = filter};
    bool ok = !words.count || !vec_last(&words).open_quote || typing ||
              fail(error, "a quote is not closed in the filter '%s'", expression);

    for (size_t i = 0; ok && i < words.count; i++)
        ok = open_groups(&parser, &words.at[i], error) && read_term_or_keyword(&parser, &words, i, typing, error) &&
             close_groups(&parser, &words.at[i], error);
    words_free(&words);
    if (!ok) return false;

    if (parser.levels[0].has_operand) end_alternative(&parser);
    else if (parser.levels[0].has_alternative && !typing) return fail(error, "a term must follow 'or'");
    return true;
}

void filter_free(Filter *filter) {
    for (size_t i = 0; i < filter->terms.count; i++) {
        Term *term = &filter->terms.at[i];
        if (term->regex) regfree(term->regex);
        free(term->regex);
        free(term->key);
        free(term->whole);
        free(term->unbracketed);
        text_list_free(&term->values);
        text_list_free(&term->words);
    }
    vec_free(&filter->terms);
    vec_free(&filter->program);
}

void filter_write_value(Text *text, const char *value) {
    if (*value && !strpbrk(value, " \t\r\n\v\f,\"'[=~<>!()")) {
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
