/* The reports and pane views that a run offers: those of its analyses, then those that every run has. */
#ifndef TRACETOP_QUERY_VIEWS_H
#define TRACETOP_QUERY_VIEWS_H

#include "tracetop/query/analysis.h"
#include "tracetop/query/table.h"

enum { MAX_VIEWS = 40 };

typedef struct {
    const View *at[MAX_VIEWS];
    size_t count;
} ViewList;

/* In each of these a NULL run has just the common views. */
ViewList views_of_run(const Run *run);
ViewList views_of_pane(const Run *run, PaneId pane);

/* Each is NULL if the run has none. */
const View *view_with_id(const Run *run, const char *id);
const View *view_of_report(const Run *run, const char *report);

/* Appends the names of the run's reports. */
void list_reports(const Run *run, Text *text);

/* Builds the view's table, with its own grouping unless the query has one. NULL on failure. */
Table *view_build(const View *view, const Query *query, Error *error);

#endif
