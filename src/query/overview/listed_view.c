/* One of a run's views as a panel of the Overview. */
#include "tracetop/query/findings.h"
#include "tracetop/query/views.h"

void findings_list_view(Findings *findings, const Query *query, const char *id, Listing listing) {
    const View *view = view_with_id(query->run, id);
    if (!view || (view->is_offered && !view->is_offered(query->run))) return;

    Query first_rows = *query;
    first_rows.top = LONGEST_LIST + 1;
    Error ignored;
    Table *table = view_build(view, &first_rows, &ignored);

    listing.home = link_to(view->pane, view->id);
    findings_list(findings, table, &listing);
    table_free(table);
}
