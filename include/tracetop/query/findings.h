/* The Overview as lines, which the pane and the text summary both draw. */
#ifndef TRACETOP_QUERY_FINDINGS_H
#define TRACETOP_QUERY_FINDINGS_H

#include "tracetop/query/causes.h"
#include "tracetop/query/table.h"

typedef enum {
    LINE_HEADING,
    LINE_FINDING,
    LINE_ALERT,
    LINE_BAR,
    LINE_STRIP,
    LINE_STACK,     /* a bar made of causes */
    LINE_BREAKDOWN, /* the same across a panel, with each cause named beneath */
} LineKind;

/* The screen has room for longer lists, and shows as a table what the text says in sentences. */
typedef enum { FOR_BOTH, FOR_SCREEN, FOR_TEXT } Audience;

/* Where a section goes on the screen. The text has them as they come. */
typedef enum { PLACE_USUAL, PLACE_TOP, PLACE_FIRST, PLACE_FINDINGS, PLACE_SECOND, PLACE_LATE } PanelPlace;

enum { LONGEST_LIST = 60 };

typedef struct {
    LineKind kind;
    Audience audience;
    const char *text;
    Label value, share, note; /* of a bar; in a heading, their titles */
    double fraction;          /* on screen a panel's longest bar is full, so there any unit will do */
    const double *buckets;    /* of a strip */
    double causes_ns[CAUSES];
    Link link;
    const char *fix; /* of something worth fixing: the filter for what its saving was predicted of */

    PanelPlace place; /* of a heading */
    bool is_excerpt;  /* of a heading: there is more than it lists */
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

/* Adds a line for the screen alone. The result lasts until the next is added. */
Finding *findings_show(Findings *findings, LineKind kind, Link link, const char *text);

/* Leaves the last line to the screen, if it is row `row` of a list of which the text has `in_text`. */
void findings_limit_text(Findings *findings, size_t row, size_t in_text);

/* How to make a panel of a table. Columns are named by their ids, and NULL is none. */
typedef struct {
    const char *heading;
    const char *names[3], *value, *share;
    const char *moment; /* when the row began */
    PanelPlace place;
    Link home; /* for rows that lead nowhere themselves */
} Listing;

/* Each adds nothing where there are no rows. `table` may be NULL. */
void findings_list(Findings *findings, Table *table, const Listing *listing);
void findings_list_view(Findings *findings, const Query *query, const char *id, Listing listing);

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

/* Adds the Overview's sentences to the table's notes. */
bool summary_add_findings(const Query *query, Table *table, Error *error);

/* Appends "PyTorch  1,204 spans  9 tracks  4.82 s". */
void summary_line(const Run *run, Text *text);

#endif
