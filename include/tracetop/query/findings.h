/* The Overview as lines, which the pane and the text summary both draw. */
#ifndef TRACETOP_QUERY_FINDINGS_H
#define TRACETOP_QUERY_FINDINGS_H

#include "tracetop/query/table.h"

typedef enum { LINE_HEADING, LINE_FINDING, LINE_ALERT, LINE_BAR, LINE_STRIP } LineKind;

typedef struct {
    LineKind kind;
    const char *text;
    Label value, share; /* of a bar */
    double fraction;
    const double *buckets; /* of a strip */
    Link link;
} Finding;

struct Findings {
    VEC(Finding) lines;
    Strings strings;
    bool on_screen, ascii;
    struct Activity *activity; /* where no cache holds it */
};

/* Each copies its strings. */
PRINTF_LIKE(4) void findings_say(Findings *findings, LineKind kind, Link link, const char *format, ...);
void findings_heading(Findings *findings, const char *text);

/* A bar of part / whole, with that percentage. */
void findings_bar(Findings *findings, const char *text, Label value, long double part, long double whole, Link link);

void findings_free(Findings *findings);

/* A name cut to a length that fits in a sentence; it lives as long as `findings`. */
const char *findings_name(Findings *findings, const char *name);

/* What can be said of any trace: the longest call and the busiest track. */
void findings_common(const Query *query, Findings *findings);

/* With a cache, it has a verdict only once that holds one. NULL on failure. */
Findings *overview_compute(const Query *query, Error *error);

/* Puts the verdict, which may be slow to find, in the query's cache. False when called off. */
bool overview_find_verdict(const Query *query);

/* One row: the run. */
Table *summary_table(const Query *query, Error *error);
bool summary_print(const Query *query, Text *text, Error *error);

/* Appends "PyTorch  1,204 spans  9 tracks  4.82 s". */
void summary_line(const Run *run, Text *text);

#endif
