/* The filter language, parsed. A filter knows nothing of any run until it selects from one. */
#ifndef TRACETOP_QUERY_FILTER_H
#define TRACETOP_QUERY_FILTER_H

#include "tracetop/base/error.h"
#include "tracetop/base/units.h"

#include <regex.h>

typedef enum { TEST_CONTAINS, TEST_EQUAL, TEST_REGEX, TEST_LESS, TEST_AT_MOST, TEST_MORE, TEST_AT_LEAST } Test;

typedef struct {
    char *key;
    Test test;
    bool negated;
    bool unfinished; /* still being typed: a value that equals nothing matches by prefix */
    char *whole;     /* the value before it was cut at commas */
    TextList values;
    regex_t *regex;

    /* Other readings, for a run in which the first finds nothing. */
    char *unbracketed; /* of a word such as (gemm); or NULL */
    TextList words;    /* of "a = b", to search names for where there is no key a */
} Term;

/* Steps on a stack of sets. FILTER_TERM pushes the matches of the next term. */
typedef enum { FILTER_TERM, FILTER_AND, FILTER_OR, FILTER_NOT } FilterStep;

/* What the program leaves on the stack must all hold, so a zeroed Filter matches everything. */
typedef struct {
    VEC(Term) terms;
    VEC(FilterStep) program;
} Filter;

/* ANDs `expression` to the filter. With `typing`, its last term may be incomplete. After a failure the filter is fit
 * only to be freed. */
bool filter_add(Filter *filter, const char *expression, bool typing, Error *error);
void filter_free(Filter *filter);

/* Appends key=value, quoted so that it reads back as exactly that; a NULL value gives the spans that lack the key. */
void filter_write_term(Text *text, const char *key, const char *value);
void filter_write_value(Text *text, const char *value);

/* The start of the term that `expression` ends in. */
const char *filter_last_term(const char *expression);

/* FROM..TO, either of which may be unknown for an open end. */
typedef struct {
    bool given;
    Time from, to;
} TimeRange;

bool range_parse(const char *text, TimeRange *range, Error *error);

#endif
