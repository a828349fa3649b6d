#include "choices.h"
#include "../navigation.h"
#include "tracetop/query/ops.h"

enum { VALUES_OFFERED = 5000 };

const char *picked_key(const Run *run, Action action) {
    switch (action) {
    case DO_PICK_TARGET: return run->family->pickers[0];
    case DO_PICK_MODULE: return run->family->pickers[1];
    case DO_PICK_ELEMENT: return run->family->pickers[2];
    default: return NULL;
    }
}

/* Offers one row of a table, with the time of its bar. */
typedef void OfferRow(Picker *picker, Table *table, uint32_t item, Choice choice);

static void offer_rows(Picker *picker, Table *table, OfferRow *offer) {
    const TableColumn *bar = table_column(table, table->look.bar);

    long double largest = 0;
    for (uint32_t item = 0; item < table->item_count; item++)
        largest = fmaxl(largest, cell_size(table_cell(table, item, bar)));

    for (size_t row = 0; row < MIN(table->rows.count, VALUES_OFFERED); row++) {
        uint32_t item = table->rows.at[row];
        Cell cell = table_cell(table, item, bar);
        Label time = label_time(cell_time(cell));

        offer(picker, table, item, (Choice){.value = time.text, .fraction = (double)(cell_size(cell) / largest)});
    }
}

/* What a mere number stands for, such as a problem's size, is what matches it between runs. NULL if nothing does. */
static const char *meaning_of(Table *table, const Key *key, uint32_t span) {
    const Key *stable = NULL;
    Error ignored;
    if (!key->is_numeric || !key->stable || span == NONE) return NULL;
    if (!run_key(table->run, key->stable, NULL, &stable, &ignored) || !stable) return NULL;

    return run_text(table->run, key_text(table->run, stable, span));
}

static void offer_value(Picker *picker, Table *table, uint32_t item, Choice choice) {
    Text label = {0};

    for (size_t i = 0; i < table->columns.count && table->columns.at[i].key; i++) {
        const char *value = table_cell(table, item, &table->columns.at[i]).text;
        text_printf(&label, i ? "  (%s)" : "%s", value && *value ? value : "none");
    }

    Link link = table_describe(table, item).link;
    const char *meaning = meaning_of(table, table->columns.at[0].key, link.span);
    if (meaning) text_printf(&label, "  %s", meaning);

    choice.label = text_str(&label);
    choice.payload = link.filter;
    picker_add(picker, choice);
    vec_free(&label);
}

static void choose_value(void *context, const char *filter) {
    Workspace *workspace = context;

    workspace_remember(workspace);
    enter_scope(workspace, (Scope){.filter = filter});
    if (workspace->pane->class->is_summary) workspace->pane = workspace->panes[PANE_OPS];
}

static const char *why_no_values(const Run *run, const char *name) {
    const Key *key = run_find_key(run, name);
    return key && key->hint && !key_distinct(run, key)->count ? key->hint : "No selected span has that key.";
}

void pick_value(Workspace *workspace, const char *name) {
    Session *session = &workspace->session;
    if (!name) {
        session_say(session, "This trace has no such key; / filters by any that it has.");
        return;
    }

    char *group = xformat("=%s", name);
    Query query = session_query(session, group);
    Error error;
    Table *table = values_table(&query, &error);

    if (table && table->item_count) {
        picker_open(&workspace->picker, label_format("Pick by %s", name).text, choose_value, workspace);
        offer_rows(&workspace->picker, table, offer_value);
    } else {
        session_say(session, "%s", table ? why_no_values(query.run, name) : error.message);
    }

    table_free(table);
    free(group);
}

static void offer_subject(Picker *picker, Table *table, uint32_t item, Choice choice) {
    choice.label = table_describe(table, item).link.subject;
    choice.payload = choice.label;
    if (choice.label) picker_add(picker, choice);
}

static void choose_subject(void *context, const char *subject) {
    Workspace *workspace = context;

    workspace->session.parameters.subject = session_keep(&workspace->session, subject);
    workspace_invalidate(workspace, STALE_ANSWERS);
}

/* NULL if the run has no map. */
static const View *view_of_subjects(const Run *run) {
    ViewList views = views_of_run(run);

    for (size_t i = 0; i < views.count; i++)
        if (views.at[i]->subjects) return view_with_id(run, views.at[i]->subjects);
    return NULL;
}

void pick_subject(Workspace *workspace) {
    Query query = session_query(&workspace->session, workspace->pane->group);
    const View *view = view_of_subjects(query.run);
    Error ignored;
    Table *table = view ? view_build(view, &query, &ignored) : NULL;

    if (table && table->item_count) {
        picker_open(&workspace->picker, "Colour the cores by", choose_subject, workspace);
        offer_rows(&workspace->picker, table, offer_subject);
    } else {
        session_say(&workspace->session, "There are no zones to pick from.");
    }
    table_free(table);
}

/* The calls of a row that is not by name, such as an operator's device work. False for any other row. */
static bool scope_to_group(Workspace *workspace) {
    const TableView *widget = pane_table(workspace->pane);
    uint32_t item = widget && workspace->pane->id == PANE_OPS ? table_view_item(widget) : NONE;
    Link link = item == NONE ? NO_LINK : table_describe(widget->table, item).link;
    if (!link.filter || starts_with(link.filter, "name=")) return false;

    workspace_remember(workspace);
    enter_scope(workspace, (Scope){link.filter, link.label});
    return true;
}

void scope_to_selection(Workspace *workspace) {
    const Run *run = session_run(&workspace->session);
    uint32_t span = pane_span(workspace->pane);
    if (scope_to_group(workspace)) return;
    if (span == NONE) {
        session_say(&workspace->session, "No span is under the cursor.");
        return;
    }

    const char *name = run_text(run, span_slot(run, span, SITE_NAME));
    Text filter = {0};
    filter_write_term(&filter, "name", name);
    text_add(&filter, " or");
    filter_write_term(&filter, "under", name);

    workspace_remember(workspace);
    enter_scope(workspace, (Scope){text_str(&filter), name});
    vec_free(&filter);
}
