/* The Overview's panel of device time by operator. */
#include "measures.h"
#include "tracetop/query/views.h"

/* NULL where no rates are known. */
static Table *rates_by_operator(const Query *query) {
    const View *view = view_with_id(query->run, "rates");
    if (!view || (view->is_offered && !view->is_offered(query->run))) return NULL;

    Query by_operator = *query;
    by_operator.group = "=op";
    Error ignored;
    return view_build(view, &by_operator, &ignored);
}

/* A rate bears the name of the outermost operator, so it is matched by the work that it leads to. */
static void note_share_of_peak(Table *rates, Finding *line) {
    const TableColumn *share = table_column(rates, "pct_peak");
    const Key *op = run_find_key(rates->run, "op");

    for (uint32_t item = 0; item < rates->item_count; item++) {
        uint32_t work = table_describe(rates, item).link.span;
        if (!same_text(key_cell(rates->run, op, work).text, line->text)) continue;

        long double percent = table_cell(rates, item, share).number;
        if (isfinite(percent)) line->note = label_percent((double)percent);
    }
}

void gpu_panels(const Query *query, Findings *findings) {
    Listing listing = {.heading = "Device time by operator",
                       .names = {"op"},
                       .value = "device_ns",
                       .share = "pct_device",
                       .place = PLACE_SECOND};
    size_t heading = findings->lines.count;
    findings_list_view(findings, query, "work", listing);
    if (heading == findings->lines.count) return;

    Table *rates = rates_by_operator(query);
    findings->lines.at[heading].note = label_format("of peak");
    for (size_t i = heading + 1; rates && i < findings->lines.count; i++)
        note_share_of_peak(rates, &findings->lines.at[i]);
    table_free(rates);

    for (size_t i = heading + 1; i < findings->lines.count; i++)
        if (same_text(findings->lines.at[i].text, "record_param_comms")) findings->lines.at[i].text = "collectives";
}
