/* The first rows of a table, as a panel of the Overview. */
#include "lists.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/spans.h"

static Label label_cell(Cell cell, CellType type) {
    Text text = {0};
    cell_format(cell, type, &text);

    Label label = label_format("%.40s", text_str(&text));
    vec_free(&text);
    return label;
}

static void name_row(Table *table, uint32_t item, const Listing *listing, Text *name) {
    for (size_t i = 0; i < COUNT_OF(listing->names); i++) {
        const TableColumn *column = table_column(table, listing->names[i]);
        Cell cell = table_cell(table, item, column);
        if (cell.text ? !*cell.text : isnan(cell.number)) continue;

        if (name->count) text_add(name, "  ");
        if (!type_is_words(column->type)) text_printf(name, "%s ", column->title);
        text_add(name, cell.text ? cell.text : label_cell(cell, column->type).text);
    }
    if (!name->count) text_char(name, '-');
}

static void add_row(Findings *findings, Table *table, uint32_t item, const Listing *listing) {
    const TableColumn *column = table_column(table, listing->value), *share = table_column(table, listing->share);
    Cell value = table_cell(table, item, column);
    Text name = {0};
    name_row(table, item, listing, &name);

    Link link = table_describe(table, item).link;
    Finding *line = findings_show(findings, LINE_BAR, link.pane == PANE_NONE ? listing->home : link, text_str(&name));
    line->value = label_cell(value, column->type);
    line->fraction = (double)cell_size(value);
    if (share) line->share = label_cell(table_cell(table, item, share), share->type);

    Cell moment = table_cell(table, item, table_column(table, listing->moment));
    if (!isnan(cell_size(moment))) line->note = label_format("at %.20s", label_cell(moment, TYPE_TIME).text);
    vec_free(&name);
}

void findings_list(Findings *findings, Table *table, const Listing *listing) {
    if (!table || !table->rows.count || !table_column(table, listing->value)) return;

    Finding *heading = findings_show(findings, LINE_HEADING, NO_LINK, listing->heading);
    heading->place = listing->place;
    heading->is_excerpt = table->rows.count > LONGEST_LIST;

    for (size_t row = 0; row < MIN(table->rows.count, LONGEST_LIST); row++)
        add_row(findings, table, table->rows.at[row], listing);
}

/* Keeps the first of the calls that have one name and duration. Returns whether there were others. */
static bool drop_repeats(Table *calls) {
    const TableColumn *name = table_column(calls, "name"), *duration = table_column(calls, "dur_ns");
    size_t count = calls->rows.count;
    Strings seen = {0};

    calls->rows.count = 0;
    for (size_t row = 0; row < count; row++) {
        uint32_t item = calls->rows.at[row];
        long double size = cell_size(table_cell(calls, item, duration));
        const char *text = table_cell(calls, item, name).text;

        StrId kind = intern_format(&seen, "%La %s", size, text ? text : "");
        if (kind > calls->rows.count) vec_push(&calls->rows, item);
    }
    strings_free(&seen);
    return calls->rows.count < count;
}

static bool lies_on_one_track(Table *calls) {
    const TableColumn *track = table_column(calls, "track");
    Strings seen = {0};

    for (size_t row = 0; row < MIN(calls->rows.count, LONGEST_LIST); row++) {
        const char *text = table_cell(calls, calls->rows.at[row], track).text;
        if (text) intern_text(&seen, text);
    }

    bool is_one = seen.texts.count < 2;
    strings_free(&seen);
    return is_one;
}

static void list_calls(const Query *query, Findings *findings) {
    Listing listing = {.heading = "Longest calls",
                       .names = {"name", "track"},
                       .moment = "start_ns",
                       .value = "dur_ns",
                       .place = PLACE_LATE};
    listing.home = link_to(PANE_SLOWEST, "slowest");

    enum { CALLS_SEARCHED = 2000 };
    Query first_rows = *query;
    first_rows.top = CALLS_SEARCHED;
    Error ignored;
    Table *calls = slowest_table(&first_rows, &ignored);
    if (!calls) return;

    if (run_is_aggregated(query->run)) {
        listing.heading = "Longest calls, on average";
        listing.names[2] = query->run->family->renumbered_key;
        listing.moment = NULL;
    } else if (drop_repeats(calls)) {
        listing.heading = "Longest calls, without equal repeats";
    }
    if (lies_on_one_track(calls)) listing.names[1] = NULL;

    findings_list(findings, calls, &listing);
    table_free(calls);
}

static void list_tracks(const Query *query, Findings *findings) {
    Listing listing = {.heading = "Busiest tracks", .names = {"track"}, .value = "busy_ns", .place = PLACE_LATE};
    listing.home = link_to(PANE_TIMELINE, NULL);
    Table *tracks = tracks_table(query, NULL);

    table_sort(tracks, table_column(tracks, listing.value), false);
    findings_list(findings, tracks, &listing);
    table_free(tracks);
}

void overview_add_common_lists(const Query *query, Findings *findings) {
    const Run *run = query->run;
    if (run_has_work(run)) return;

    list_calls(query, findings);
    if (run_counted_tracks(run) > 2 && !run_is_aggregated(run)) list_tracks(query, findings);
}
