/* What each picker offers, and what choosing does. */
#include "state.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/query/key_check.h"
#include "tracetop/store/records.h"

enum { VALUES_OFFERED = 5000 };

static void choose_scope(App *app, const Choice *choice) {
    app_remember_place(app);
    app_enter_scope(app, choice->payload, NULL);
    if (app->place.pane == PANE_OVERVIEW) app->place.pane = PANE_OPS;
}

/* Offers a table's rows, each labelled by its keys, with its bar's column as the value. */
static void offer_rows(App *app, Table *table, bool zones) {
    const TableColumn *bar = table_column(table, table->look.bar);
    long double largest = 0;
    for (uint32_t item = 0; item < table->item_count; item++)
        largest = fmaxl(largest, cell_size(table_cell(table, item, bar)));
    for (size_t row = 0; row < MIN(table->rows.count, VALUES_OFFERED); row++) {
        uint32_t item = table->rows.at[row];
        Link link = table_describe(table, item).link;
        Text label = {0};
        for (size_t c = 0; !zones && c < table->columns.count && table->columns.at[c].key; c++) {
            const char *value = table_cell(table, item, &table->columns.at[c]).text;
            text_printf(&label, c ? "  (%s)" : "%s", value && *value ? value : "none");
        }
        Cell value = table_cell(table, item, bar);
        if (!zones || link.subject)
            picker_add(app, zones ? link.subject : text_str(&label), label_time(cell_time(value)).text,
                       zones ? link.subject : link.filter, (double)(cell_size(value) / largest), false);
        vec_free(&label);
    }
}

static void pick_value(App *app, const char *name) {
    Query query = app_query(app);
    Error error;
    char *group = xformat("=%s", name ? name : "");
    query.group = group;
    Table *table = name ? values_table(&query, &error) : NULL;
    const Key *key = name ? run_find_key(query.run, name) : NULL;
    if (table && table->item_count) {
        picker_open(app, label_format("Pick by %s", name).text, choose_scope);
        offer_rows(app, table, false);
    } else {
        app_say(app, "%s",
                !name    ? "This trace has no such key; / filters by any that it has."
                : !table ? error.message
                : key && key->hint && !key_distinct(query.run, key)->count ? key->hint
                                                                           : "No selected span has that key.");
    }
    table_free(table);
    free(group);
}

static void choose_zone(App *app, const Choice *choice) {
    app->place.zone = choice->payload;
    app_forget_answers(app);
}

static void pick_zone(App *app) {
    Query query = app_query(app);
    Error error;
    const View *view = view_of_report(query.run, "zones");
    Table *table = view ? view_build(view, &query, &error) : NULL;
    if (table && table->item_count) {
        picker_open(app, "Colour the cores by", choose_zone);
        offer_rows(app, table, true);
    } else {
        app_say(app, "There are no zones to pick from.");
    }
    table_free(table);
}

static bool is_grouped_by(const char *group, const char *key) {
    for (Slice rest = slice_of(group_keys(group)), piece; slice_split(&rest, ',', &piece);)
        if (slice_is(piece, key)) return true;
    return false;
}

static void set_group(App *app, const char *group) {
    app->group[app->place.pane] = app_keep(app, group && *group && strcmp(group, "=") != 0 ? group : NULL);
    app_table(app)->cursor = 0;
    app_forget_answers(app);
}

static void type_group(App *app, const char *group) {
    KeyCheck check = {0};
    Error error;
    key_check_want(&check, NULL, group);
    key_check_offer(&check, app_run(app));
    if (key_check_verdict(&check, NULL, &error)) set_group(app, group);
    else app_say(app, "%s", error.message);
    key_check_free(&check);
}

/* Choosing a key adds it, or takes it away. In a list of calls, each key is a column. */
static void toggle_group(App *app, const Choice *choice) {
    const char *group = app->group[app->place.pane];
    if (!*choice->payload) {
        app->picker.title = NULL;
        prompt_open(app, "Keys, as in args.detail or =cat: ", group ? group : "", type_group);
        return;
    }
    Text keys = {0};
    for (Slice rest = slice_of(group_keys(group)), piece; slice_split(&rest, ',', &piece);)
        if (!slice_is(piece, choice->payload))
            text_printf(&keys, "%s%.*s", keys.count ? "," : "", (int)piece.length, piece.at);
    if (!is_grouped_by(group, choice->payload)) text_join(&keys, ",", choice->payload);
    char *changed = xformat("%s%s", group_replaces(group) ? "=" : "", text_str(&keys));
    set_group(app, changed);
    free(changed);
    vec_free(&keys);
}

/* The arguments of the span under the cursor. */
static void offer_arguments(App *app) {
    Run *run = app_run(app);
    uint32_t span = app_span(app);
    Error ignored;
    cJSON *event = span != NONE && run->family->records->span_event
                       ? run->family->records->span_event(run, span, &ignored)
                       : NULL,
          *arguments = json_tree_get(event, "args");
    for (const cJSON *member = cJSON_IsObject(arguments) ? arguments->child : NULL; member; member = member->next) {
        char *name = xformat("args.%s", member->string);
        if (!strchr(name, ',')) picker_add(app, name, "", name, 0, is_grouped_by(app->group[app->place.pane], name));
        free(name);
    }
    cJSON_Delete(event);
    picker_add(app, "type the keys...", "", "", 0, false);
}

static void pick_group(App *app) {
    const Run *run = app_run(app);
    picker_open(app, "Group by (Space keeps it open)", toggle_group);
    app->picker.has_checks = true;
    for (int pass = 0; pass < 2; pass++) { /* the family's own keys first */
        for (size_t i = 1; i < run->keys.count; i++) {
            const Key *key = run->keys.at[i];
            bool common =
                key->kind == KEY_SITE ? key->slot < SITE_OWN : key->kind == KEY_TRACK && key->slot < TRACK_OWN;
            if (!key->is_hidden && key_is_text(key) && key != run->ledger && common == pass)
                picker_add(app, key->name, "", key->name, 0, is_grouped_by(app->group[app->place.pane], key->name));
        }
    }
    offer_arguments(app);
}

static void toggle_column(App *app, const Choice *choice) {
    const TableColumn *column =
        app_prepare(app, false) && app_table(app)->table ? table_column(app_table(app)->table, choice->payload) : NULL;
    if (column && !starts_with(choice->payload, "args.")) table_view_toggle(app_table(app), column);
    else toggle_group(app, choice);
}

static void pick_columns(App *app) {
    const TableView *view = app_table(app);
    picker_open(app, "Columns (Space keeps it open)", toggle_column);
    app->picker.has_checks = true;
    for (size_t c = 0; c < view->table->columns.count; c++) {
        const TableColumn *column = &view->table->columns.at[c];
        if (column->type != TYPE_PATH && !starts_with(column->id, "args."))
            picker_add(app, column->id, same_text(column->id, column->title) ? "" : column->title, column->id, 0,
                       table_view_shows(view, column));
    }
    offer_arguments(app);
}

static void focus_on_selection(App *app) {
    uint32_t span = app_span(app);
    if (span == NONE) {
        app_say(app, "No span is under the cursor.");
        return;
    }
    const char *name = run_text(app_run(app), span_slot(app_run(app), span, SITE_NAME));
    Text filter = {0};
    filter_write_term(&filter, "name", name);
    text_add(&filter, " or");
    filter_write_term(&filter, "under", name);
    app_remember_place(app);
    app_enter_scope(app, text_str(&filter), name);
    vec_free(&filter);
}

bool app_offer_choices(App *app, Action action) {
    bool has_table = app_table(app)->table != NULL;
    if (action >= DO_PICK_TARGET && action <= DO_PICK_ELEMENT)
        pick_value(app, app_run(app)->family->pickers[action - DO_PICK_TARGET]);
    else if (action == DO_SCOPE) focus_on_selection(app);
    else if (action == DO_ZONE) pick_zone(app);
    else if (action == DO_GROUP && has_table && app->place.pane != PANE_DEVICE) pick_group(app);
    else if (action == DO_COLUMNS && has_table) pick_columns(app);
    else return false;
    return true;
}
