/* A filter cut into words, with what only groups or spaces them taken out. */
#ifndef TRACETOP_QUERY_FILTER_WORDS_H
#define TRACETOP_QUERY_FILTER_WORDS_H

#include "tracetop/base/text.h"

typedef struct {
    Text text;         /* without its quotes */
    VEC(bool) literal; /* by byte: quotes or square brackets protected it */
    bool quoted, open_quote;
    const char *source; /* where it starts in the expression, past any grouping */
    bool ends_expression;
    Text opens;      /* the grouping before it: a '(' for each group, or a '!' for one that is negated */
    TextList parts;  /* where blanks around an operator were taken out: the words as they were typed */
    uint32_t closes; /* the groups that end after it */
} Word;

typedef VEC(Word) Words;

/* The words point into `expression`. */
Words words_read(const char *expression);
void words_free(Words *words);

static inline bool word_has_plain(const Word *word, size_t at, char c) {
    return at < word->text.count && word->text.at[at] == c && !word->literal.at[at];
}

/* A number, with nothing or only letters after it. */
bool is_quantity(const char *text);

#endif
