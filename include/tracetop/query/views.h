/* The reports and pane views that a run offers: its family's, then those that every family has. */
#ifndef TRACETOP_QUERY_VIEWS_H
#define TRACETOP_QUERY_VIEWS_H

#include "tracetop/query/table.h"

enum { MAX_VIEWS = 16 };

typedef struct {
    const View *at[MAX_VIEWS];
    size_t count;
} ViewList;

ViewList views_of_pane(const Family *family, PaneId pane);

/* NULL if the family has no such report. */
const View *view_of_report(const Family *family, const char *report);

/* Appends the names of the family's reports. */
void list_reports(const Family *family, Text *text);

/* Builds the view's table, with its own grouping unless the query has one. NULL on failure. */
Table *view_build(const View *view, const Query *query, Error *error);

#endif
