#include "scaled.h"
#include "tracetop/query/grouping.h"

enum { LEVELS_TRIED = 24 };

/* Empty for a filter that fails. The caller frees it. */
static Selection matches_of(Session *session, const char *expression) {
    Filter filter = {0};
    Selection selection = {0};
    Error ignored;

    bool ok = filter_add(&filter, expression, false, &ignored) &&
              selection_make(&selection, session_run(session), &filter, (TimeRange){0}, &session->progress, &ignored);
    filter_free(&filter);
    if (ok) return selection;

    selection_free(&selection);
    return (Selection){0};
}

static uint32_t count_matches(Session *session, const char *expression) {
    Selection selection = matches_of(session, expression);
    uint32_t count = selection.count;

    selection_free(&selection);
    return count;
}

/* Brackets keep the alternatives of each to themselves. */
static void add_condition(Text *filter, const char *condition) {
    if (!*condition) return;

    char *joined = filter->count ? xformat("(%s) (%s)", text_str(filter), condition) : xstrdup(condition);
    filter->count = 0;
    text_add(filter, joined);
    free(joined);
}

/* Adds the condition if it leaves fewer spans. False if `span` does not meet it; that may be NONE, for any. */
static bool narrow(Session *session, Scaled *scaled, const char *condition, uint32_t span) {
    Text trial = {0};
    text_add(&trial, text_str(&scaled->filter));
    add_condition(&trial, condition);

    Selection left = matches_of(session, text_str(&trial));
    bool holds = left.count && (span == NONE || bits_has(&left.spans, span));
    if (holds && left.count < scaled->count) {
        add_condition(&scaled->filter, condition);
        scaled->count = left.count;
    }

    selection_free(&left);
    vec_free(&trial);
    return holds;
}

static const char *name_of(const Run *run, uint32_t span) { return run_text(run, span_slot(run, span, SITE_NAME)); }

static void take_all_below(Session *session, Scaled *scaled, uint32_t span) {
    Text wider = {0};
    text_printf(&wider, "%s or", text_str(&scaled->filter));
    filter_write_term(&wider, "under", name_of(session_run(session), span));

    uint32_t count = count_matches(session, text_str(&wider));
    if (count > scaled->count) {
        vec_free(&scaled->filter);
        *scaled = (Scaled){.filter = wider, .what = "these calls and all below them", .count = count};
    } else {
        vec_free(&wider);
    }
}

/* A name may be called from elsewhere too, and the row is only for the calls below its ancestors. */
static void keep_to_branch(Session *session, Scaled *scaled, Table *table, uint32_t item, uint32_t span) {
    for (int level = 0; level < LEVELS_TRIED && table->parent[item] != NONE; level++) {
        item = table->parent[item];
        Link link = table_describe(table, item).link;
        if (link.span == NONE || !link.filter) continue;

        Text under = {0};
        filter_write_term(&under, "under", name_of(table->run, link.span));
        if (!narrow(session, scaled, text_str(&under), span)) narrow(session, scaled, link.filter, span);
        vec_free(&under);
    }
}

/* The critical path names device work by its operator, with a key that is hidden from filters. */
static void write_path_row(const Table *table, uint32_t span, Text *filter) {
    Run *run = table->run;

    for (size_t i = 0; i < table->columns.count; i++) {
        const Key *key = table->columns.at[i].key;
        if (!key) continue;

        const char *value = run_text(run, key_text(run, key, span));
        const char *name = key->name;
        if (key->is_hidden) name = same_text(value, name_of(run, span)) ? "name" : "op";
        filter_write_term(filter, name, value);
    }
}

static void describe_view(const Narrowing *narrowing, Text *filter) {
    add_condition(filter, narrowing->filter);
    for (size_t i = 0; i < narrowing->scope_count; i++) add_condition(filter, narrowing->scopes[i].filter);
}

/* A filter that names a call is not meant to leave out what that calls. */
static bool view_cuts_below(const Session *session, uint32_t span) {
    const Run *run = session_run(session);
    const Selection *view = &session->selection;
    const Bits *chosen = selection_matches(view);
    if (!view->has_terms || !bits_has(chosen, span)) return false;

    Bits below = bits_new(run->span_count, false);
    bits_add(&below, span);

    bool cuts = false;
    for (uint32_t other = span + 1; other < run->span_count && !cuts; other++) {
        uint32_t caller = span_caller(run, other);
        if (caller == NONE || !bits_has(&below, caller)) continue;

        bits_add(&below, other);
        cuts = !bits_has(chosen, other);
    }
    bits_free(&below);
    return cuts;
}

static Scaled scaled_by_cursor(Pane *pane, const char *view_filter, uint32_t span) {
    Session *session = pane->session;
    const Run *run = session_run(session);
    const TableView *widget = pane_table(pane);
    uint32_t item = widget ? table_view_item(widget) : NONE;
    bool is_path = item != NONE && same_text(pane_view(pane)->id, "path");

    RowInfo row = item == NONE ? (RowInfo){0} : table_describe(widget->table, item);
    const char *own = row.link.filter;
    if (!own && pane->id == PANE_OPS && row.identity && count_matches(session, row.identity)) own = row.identity;

    Scaled scaled = {.what = span_is_work(run, span) ? "this device work" : "the own time of these calls"};
    if (is_path) write_path_row(widget->table, span, &scaled.filter);
    else if (own) text_add(&scaled.filter, own);
    if (!scaled.filter.count) filter_write_term(&scaled.filter, "name", name_of(run, span));
    scaled.count = count_matches(session, text_str(&scaled.filter));

    bool takes_below = !is_path && starts_with(text_str(&scaled.filter), "name=");
    if (takes_below) take_all_below(session, &scaled, span);
    if (item != NONE && widget->table->parent) keep_to_branch(session, &scaled, widget->table, item, span);
    if (*view_filter && !(takes_below && view_cuts_below(session, span))) narrow(session, &scaled, view_filter, NONE);
    return scaled;
}

Scaled scaled_by_pane(Pane *pane) {
    Session *session = pane->session;
    const Finding *line = pane->class->finding ? pane->class->finding(pane) : NULL;
    if (line && line->fix) {
        Scaled scaled = {.what = "the own time of this row", .count = count_matches(session, line->fix)};
        text_add(&scaled.filter, line->fix);
        return scaled;
    }

    Text in_view = {0};
    describe_view(&session->narrowing, &in_view);

    bool is_on_row = !pane->class->is_summary || (line && line->kind == LINE_BAR && pane->class->has_choice(pane));
    uint32_t span = is_on_row ? pane_span(pane) : NONE;
    if (span < session_run(session)->span_count) {
        Scaled scaled = scaled_by_cursor(pane, text_str(&in_view), span);
        vec_free(&in_view);
        return scaled;
    }

    uint32_t count = count_matches(session, text_str(&in_view));
    return (Scaled){.filter = in_view, .what = "the own time of what the filter matches", .count = count};
}
