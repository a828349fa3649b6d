/* The pickers that shape a table: its grouping and its columns. */
#include "choices.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/query/grouping.h"
#include "tracetop/query/key_check.h"

static void set_group(Workspace *workspace, const char *group) {
    Pane *pane = workspace->pane;

    pane->group = *group_keys(group) ? session_keep(pane->session, group) : NULL;
    pane->class->table(pane)->cursor = 0;
    workspace_invalidate(workspace, STALE_ANSWERS);
}

static void accept_group(void *context, const char *group) {
    Workspace *workspace = context;
    KeyCheck check = {0};
    Error error;

    key_check_want(&check, NULL, group);
    key_check_offer(&check, session_run(&workspace->session));

    if (key_check_verdict(&check, NULL, &error)) set_group(workspace, group);
    else session_say(&workspace->session, "%s", error.message);
    key_check_free(&check);
}

static char *group_toggled(const char *group, const char *key) {
    Text keys = {0};
    Slice rest = slice_of(group_keys(group)), piece;

    while (slice_split(&rest, ',', &piece)) {
        if (slice_is(piece, key)) continue;
        if (keys.count) text_char(&keys, ',');
        text_append(&keys, piece);
    }
    if (!is_grouped_by(group, key)) text_join(&keys, ",", key);

    char *toggled = xformat("%s%s", group_replaces(group) ? "=" : "", text_str(&keys));
    vec_free(&keys);
    return toggled;
}

/* Choosing a key adds it, or takes it away. In a list of calls, each key is a column. No key at all asks for them. */
static void choose_key(void *context, const char *key) {
    Workspace *workspace = context;
    const char *group = workspace->pane->group;

    if (!*key) {
        picker_close(&workspace->picker);
        prompt_open(&workspace->prompt, "Keys, as in args.detail or =cat: ", group ? group : "", accept_group,
                    workspace);
        return;
    }

    char *toggled = group_toggled(group, key);
    set_group(workspace, toggled);
    free(toggled);
}

static void offer_key(Workspace *workspace, const char *name) {
    picker_add(&workspace->picker,
               (Choice){.label = name, .payload = name, .checked = is_grouped_by(workspace->pane->group, name)});
}

/* The arguments of the span under the cursor. */
static void offer_arguments(Workspace *workspace) {
    Run *run = session_run(&workspace->session);
    const Records *records = run->family->records;
    uint32_t span = pane_span(workspace->pane);
    Error ignored;

    cJSON *event = span != NONE && records->span_event ? records->span_event(run, span, &ignored) : NULL;
    const cJSON *arguments = json_tree_get(event, "args");

    for (const cJSON *member = cJSON_IsObject(arguments) ? arguments->child : NULL; member; member = member->next) {
        char *name = xformat("args.%s", member->string);
        if (!strchr(name, ',')) offer_key(workspace, name);
        free(name);
    }

    cJSON_Delete(event);
    picker_add(&workspace->picker, (Choice){.label = "type the keys...", .payload = ""});
}

static bool every_run_has(const Key *key) {
    if (key->kind == KEY_SITE) return key->slot < SITE_OWN;
    return key->kind == KEY_TRACK && key->slot < TRACK_OWN;
}

/* The first key is the name, which every row has already. */
static void offer_keys(Workspace *workspace, bool common) {
    const Run *run = session_run(&workspace->session);

    for (size_t i = 1; i < run->keys.count; i++) {
        const Key *key = run->keys.at[i];
        if (!key->is_hidden && key_is_text(key) && key != run->ledger && every_run_has(key) == common)
            offer_key(workspace, key->name);
    }
}

bool pick_group(Workspace *workspace) {
    if (!pane_table(workspace->pane) || !(pane_view(workspace->pane)->takes & TAKES_GROUP)) return false;

    picker_open(&workspace->picker, "Group by (Space keeps it open)", choose_key, workspace);
    workspace->picker.has_checks = true;

    offer_keys(workspace, false);
    offer_keys(workspace, true);
    offer_arguments(workspace);
    return true;
}

static void choose_column(void *context, const char *id) {
    Workspace *workspace = context;
    TableView *widget = workspace_prepare(workspace, false) ? pane_table(workspace->pane) : NULL;
    const TableColumn *column = widget ? table_column(widget->table, id) : NULL;

    if (column && !starts_with(id, "args.")) table_view_toggle(widget, column);
    else choose_key(workspace, id);
}

bool pick_columns(Workspace *workspace) {
    const TableView *widget = pane_table(workspace->pane);
    if (!widget) return false;

    picker_open(&workspace->picker, "Columns (Space keeps it open)", choose_column, workspace);
    workspace->picker.has_checks = true;

    for (size_t i = 0; i < widget->table->columns.count; i++) {
        const TableColumn *column = &widget->table->columns.at[i];
        if (column->type == TYPE_PATH || starts_with(column->id, "args.")) continue;

        picker_add(&workspace->picker, (Choice){.label = column->id,
                                                .value = same_text(column->id, column->title) ? NULL : column->title,
                                                .payload = column->id,
                                                .checked = table_view_shows(widget, column)});
    }

    offer_arguments(workspace);
    return true;
}
