/* What the explorer is looking at: one run, less whatever a filter, some scopes and a range leave out. */
#ifndef TRACETOP_UI_NARROWING_H
#define TRACETOP_UI_NARROWING_H

#include "tracetop/query/selection.h"

enum { MAX_SCOPES = 12 };

typedef struct {
    const char *filter;
    const char *label; /* for the breadcrumb; NULL for the filter itself */
} Scope;

/* Its strings are interned in the session, so it copies and compares by value. */
typedef struct {
    size_t run;
    const char *filter; /* never NULL */
    bool by_prefix;     /* its last term was left unfinished */
    Scope scopes[MAX_SCOPES];
    size_t scope_count;
    TimeRange range;
} Narrowing;

bool narrowing_equal(const Narrowing *a, const Narrowing *b);

/* At the limit it replaces the innermost scope. */
void narrowing_enter(Narrowing *narrowing, Scope scope);

/* Adds the filter and the scopes to `filter`. */
bool narrowing_add_to(const Narrowing *narrowing, Filter *filter, Error *error);

/* Appends the breadcrumb. */
void narrowing_describe(const Narrowing *narrowing, Text *text);

#endif
