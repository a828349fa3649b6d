#include "state.h"
#include "tracetop/query/key_check.h"

const Pane *const PANES[PANE_COUNT] = {&OVERVIEW_PANE, &TREE_PANE,    &TIMELINE_PANE, &OPS_PANE,
                                       &DEVICE_PANE,   &SLOWEST_PANE, &COMPARE_PANE};

enum { PROGRESS_AFTER_MS = 120, PROGRESS_EVERY_MS = 60, CALLS_ON_SCREEN = 2000 };

static bool show_progress(Progress *progress, const char *task, double fraction) {
    App *app = progress->context;
    bool is_late = monotonic_ms() >= app->next_progress_ms;
    if (app->yields && app->host->waiting_key && app->host->waiting_key()) return false;
    if (is_late && app->host->called_off && app->host->called_off()) return false;

    if (is_late && app->host->present) {
        app->next_progress_ms = monotonic_ms() + PROGRESS_EVERY_MS;
        frame_draw_progress(app, task, fraction);
        app->host->present(&app->grid);
    }
    return true;
}

void app_begin_work(App *app, bool yields) {
    app->progress.cancelled = false;
    app->yields = yields;
    app->next_progress_ms = monotonic_ms() + PROGRESS_AFTER_MS;
}

App *app_new(const Request *request, const Host *host) {
    App *app = xcalloc(1, sizeof *app);
    app->request = request;
    app->host = host;
    app->grid = (Grid){.ascii = request->ascii, .colour = request->colour};
    app->progress.show = show_progress;
    app->progress.context = app;
    app->progress.owner = pthread_self();
    app->place = (Place){.narrowing.filter = app_keep(app, ""), .span = NONE, .launch = request->launch};
    app->stat = request->stat;
    app->range_anchor = NAN;
    app->arrival = NO_LINK;
    app->tracks.span = app->sides[0].tracks.span = app->sides[1].tracks.span = NONE;
    return app;
}

void app_say(App *app, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    free(app->message);
    app->message = text_take(&text);
}

void app_forget_answers(App *app) {
    for (int pane = 0; pane < PANE_COUNT; pane++) table_view_set(&app->tables[pane], NULL, 0);
    table_view_set(&app->beside, NULL, 0);
    compare_forget(app);
    findings_free(app->overview);
    app->overview = NULL;
    details_free(app->details);
    app->details = NULL;
}

static void open_run_free(OpenRun *open) {
    query_cache_free(&open->cache);
    track_index_free(&open->tracks);
    spec_free(&open->spec);
    run_free(open->run);
    free(open);
}

void app_free(App *app) {
    app_forget_answers(app);
    for (int pane = 0; pane < PANE_COUNT; pane++) table_view_free(&app->tables[pane]);
    table_view_free(&app->beside);
    track_view_reset(&app->tracks);
    for (int side = 0; side < 2; side++) {
        track_view_reset(&app->sides[side].tracks);
        table_view_free(&app->sides[side].map);
    }
    selection_free(&app->selection);
    for (size_t i = 0; i < app->runs.count; i++) open_run_free(app->runs.at[i]);
    void *arrays[] = {(void *)app->runs.at,           app->message,           app->history.at,
                      app->overview_lines.at,         app->prompt.text.at,    app->prompt.note,
                      (void *)app->filter_history.at, app->picker.choices.at, app->picker.search.at};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
    strings_free(&app->strings);
    grid_free(&app->grid);
    free(app);
}

void app_add_run(App *app, Run *run, const RunSpec *spec) {
    vec_push(&app->runs, xmemdup(&(OpenRun){.spec = spec_copy(spec), .run = run}, 1, sizeof(OpenRun)));
}

/* Returns how many runs were added. */
static size_t load(App *app, const RunSpec *specs, size_t count, TextList *failures) {
    LoadOptions options = app->request->load;
    options.progress = &app->progress;
    app->progress.bytes_done = app->progress.bytes_total = 0;
    for (size_t i = 0; i < count; i++) app->progress.bytes_total += spec_bytes(&specs[i]);
    app_begin_work(app, false);
    Loaded *loaded = xmalloc(count, sizeof *loaded);
    load_runs(specs, count, &options, loaded);
    size_t before = app->runs.count;
    for (size_t i = 0; i < count; i++) {
        for (size_t f = 0; f < loaded[i].failures.count; f++) vec_push(failures, loaded[i].failures.at[f]);
        vec_free(&loaded[i].failures);
        if (loaded[i].empty_files.count) app_say(app, "%s is empty and was passed over.", loaded[i].empty_files.at[0]);
        text_list_free(&loaded[i].empty_files);
        if (loaded[i].run && !app->progress.cancelled) app_add_run(app, loaded[i].run, &specs[i]);
        else run_free(loaded[i].run);
    }
    free(loaded);
    if (before == app->runs.count && !failures->count)
        vec_push(failures,
                 app->progress.cancelled ? xstrdup("loading was interrupted") : xformat("no trace was found"));
    if (failures->count) app_say(app, "%s", failures->at[0]);
    return app->runs.count - before;
}

static bool check_keys(const App *app, Error *error) {
    const Request *request = app->request;
    KeyCheck check = {0};
    Filter sides = {0};
    bool ok = true;
    for (int side = 0; ok && side < 2; side++)
        for (size_t i = 0; ok && i < request->side_filters[side].count; i++)
            ok = filter_add(&sides, request->side_filters[side].at[i], false, error);
    key_check_want(&check, &sides, request->group);
    for (size_t i = 0; i < app->runs.count; i++) key_check_offer(&check, app->runs.at[i]->run);
    ok = ok && key_check_verdict(&check, NULL, error);
    filter_free(&sides);
    key_check_free(&check);
    return ok;
}

/* The first filter becomes the one at the prompt, and the others scopes. */
static bool narrow_as_asked(App *app, const TextList *filters, const char *range, Narrowing *narrowing, Error *error) {
    if (filters->count > MAX_SCOPES) return fail(error, "the explorer takes at most %d filters", MAX_SCOPES);

    narrowing->filter = app_keep(app, filters->count ? filters->at[0] : "");
    for (size_t i = 1; i < filters->count; i++)
        narrowing->scopes[narrowing->scope_count++].filter = app_keep(app, filters->at[i]);
    return !range || range_parse(range, &narrowing->range, error);
}

static bool mark_sides_as_asked(App *app, Error *error) {
    const Request *request = app->request;
    if (app->runs.count < request->runs.count) return fail(error, "--diff needs a trace on both sides");

    app->place.pane = PANE_COMPARE;
    for (int s = 0; s < 2; s++) {
        Side *side = &app->sides[s];
        side->marked = true;
        side->narrowing = (Narrowing){.run = s ? app->runs.count - 1 : 0};
        if (!narrow_as_asked(app, &request->side_filters[s], request->side_ranges[s], &side->narrowing, error))
            return false;
    }
    return true;
}

/* --sort is for Ops, or for Compare, whose table must therefore be built to know its columns. */
static bool sort_as_asked(App *app, Error *error) {
    const char *sort = app->request->sort;
    PaneId shown = app->place.pane;
    if (!app->request->compare) app->place.pane = PANE_OPS;

    TableView *view = app_table(app);
    view->ascending = *sort == '+';
    view->sort = xstrdup(sort + (*sort == '+' || *sort == '-'));
    bool ok = app_pane(app)->prepare(app, error) &&
              table_find_sort(view->table, app->request->compare ? "diff" : "ops", sort, error);

    app->place.pane = shown;
    app_forget_answers(app);
    return ok;
}

static bool apply_request(App *app, Error *error) {
    const Request *request = app->request;
    Narrowing narrowing = app->place.narrowing;
    app->group[PANE_OPS] = app->group[PANE_COMPARE] = request->group;

    return (!request->compare || mark_sides_as_asked(app, error)) &&
           narrow_as_asked(app, &request->filters, request->range, &narrowing, error) && check_keys(app, error) &&
           app_narrow(app, &narrowing, error) && (!request->sort || sort_as_asked(app, error));
}

bool app_start(App *app, TextList *failures) {
    Error error;
    if (app->request->runs.count) load(app, app->request->runs.at, app->request->runs.count, failures);
    if (!app->runs.count) return false;
    if (apply_request(app, &error)) return true;
    vec_push(failures, xstrdup(error.message));
    return false;
}

/* Turns to the run just added, widening the view if it does not apply there. */
static void turn_to_newest(App *app) {
    Narrowing narrowing = app->place.narrowing;
    narrowing.run = app->runs.count - 1;
    app_begin_work(app, false);
    if (!app_narrow_or_say(app, &narrowing))
        app_narrow_or_say(app, &(Narrowing){.run = narrowing.run, .filter = app_keep(app, "")});
}

void app_open(App *app, const char *path) {
    RunSpec spec = {0};
    TextList failures = {0};
    char *expanded = starts_with(path, "~/") && getenv("HOME")
                         ? xformat("%s%s", getenv("HOME"), path + 1)
                         : xformat("%s%s", strcmp(path, "-") == 0 ? "./" : "", path);
    spec_add_path(&spec, expanded);
    if (load(app, &spec, 1, &failures)) turn_to_newest(app);
    text_list_free(&failures);
    spec_free(&spec);
    free(expanded);
}

/* Each reload keeps one baseline and lets the one before it go. */
static void drop_older_baseline(App *app, size_t kept) {
    for (size_t i = 0; i < app->runs.count; i++) {
        if (i == kept || !app->runs.at[i]->superseded ||
            !same_text(app->runs.at[i]->spec.name, app->runs.at[kept]->spec.name))
            continue;
        open_run_free(app->runs.at[i]);
        memmove((void *)(app->runs.at + i), (void *)(app->runs.at + i + 1),
                (--app->runs.count - i) * sizeof(OpenRun *));
        for (int side = 0; side < 2; side++) app->sides[side].narrowing.run -= app->sides[side].narrowing.run > i;
        app->place.narrowing.run -= app->place.narrowing.run > i;
        return;
    }
}

void app_reload(App *app) {
    size_t old = app->place.narrowing.run, cursor = app_table(app)->cursor;
    OpenRun *open = app_open_run(app);
    TextList failures = {0};
    Viewport viewport = app->viewport;
    if (!spec_bytes(&open->spec) && !source_changed(open->run->parts.at[0])) {
        app_say(app, "Piped input cannot be read again.");
    } else if (load(app, &open->spec, 1, &failures)) {
        open->superseded = true;
        turn_to_newest(app);
        for (size_t side = 0; side < 2; side++) {
            app->sides[side].marked = true;
            app->sides[side].narrowing =
                (Narrowing){.run = side ? app->runs.count - 1 : old, .filter = app_keep(app, "")};
            track_view_reset(&app->sides[side].tracks);
        }
        app_forget_answers(app);
        if (app->place.narrowing.run != old) drop_older_baseline(app, old);
        app->history.count = 0;
        app->viewport = viewport;
        app_table(app)->cursor = cursor;
        if (!failures.count) app_say(app, "Reloaded. 7 compares it with the run before.");
    }
    text_list_free(&failures);
}

Query app_query(App *app) {
    return (Query){.run = app_run(app),
                   .selection = &app->selection,
                   .group = app->group[app->place.pane],
                   .skip_first = app->request->skip_first,
                   .stat = app->stat,
                   .top = CALLS_ON_SCREEN,
                   .parameters = {app->place.launch, app->place.zone, app->measure},
                   .on_screen = true,
                   .ascii = app->grid.ascii,
                   .width = app->grid.width,
                   .cache = &app_open_run(app)->cache,
                   .progress = &app->progress};
}

bool app_prepare(App *app, bool yields) {
    Error error;
    app_begin_work(app, yields);
    if (!pane_applies(app, app_pane(app))) return false;
    if (app_pane(app)->prepare(app, &error)) return true;
    if (error.kind != ERROR_CANCELLED) app_say(app, "%s", error.message);
    return false;
}

void app_resize(App *app, int width, int height) { grid_reset(&app->grid, width, height); }

const Grid *app_draw(App *app) {
    frame_draw(app);
    return &app->grid;
}

bool app_has_quit(const App *app) { return app->quit; }

bool app_has_repairs(const App *app) {
    for (size_t i = 0; i < app->runs.count; i++)
        if (repair_count(&app->runs.at[i]->run->warnings)) return true;
    return false;
}
