/* Moving between panes, scopes and runs, and back. */
#include "state.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/key_check.h"
#include "tracetop/query/sheet.h"

enum { HISTORY_LIMIT = 200 };

bool narrowing_add_to(const Narrowing *narrowing, Filter *filter, Error *error) {
    bool ok = filter_add(filter, narrowing->filter, narrowing->by_prefix, error);
    for (size_t i = 0; ok && i < narrowing->scope_count; i++)
        ok = filter_add(filter, narrowing->scopes[i].filter, false, error);
    return ok;
}

void narrowing_describe(const Narrowing *narrowing, Text *text) {
    const TimeRange *range = &narrowing->range;
    if (*narrowing->filter) text_join(text, " > ", narrowing->filter);
    if (range->given) {
        Time step = time_of_ns((range->to.ns - range->from.ns) / 100);
        text_join(text, " > ", isnan(time_size(range->from)) ? "" : label_instant(range->from, step).text);
        text_printf(text, "..%s", isnan(time_size(range->to)) ? "" : label_instant(range->to, step).text);
    }
    for (size_t i = 0; i < narrowing->scope_count; i++)
        text_join(text, " > ", narrowing->scopes[i].label ? narrowing->scopes[i].label : narrowing->scopes[i].filter);
}

static bool same_time(Time a, Time b) {
    return time_size(a) == time_size(b) || (isnan(time_size(a)) && isnan(time_size(b)));
}

static bool same_narrowing(const Narrowing *a, const Narrowing *b) {
    bool same = a->run == b->run && a->filter == b->filter && a->by_prefix == b->by_prefix &&
                a->scope_count == b->scope_count && a->range.given == b->range.given &&
                (!a->range.given || (same_time(a->range.from, b->range.from) && same_time(a->range.to, b->range.to)));
    for (size_t i = 0; same && i < a->scope_count; i++) same = a->scopes[i].filter == b->scopes[i].filter;
    return same;
}

static void leave_run(App *app) {
    track_view_reset(&app->tracks);
    app->viewport = (Viewport){0};
    app->range_anchor = NAN;
    app->place.span = NONE;
    app->overview_cursor = 0;
}

bool app_narrow(App *app, const Narrowing *narrowing, Error *error) {
    if (app->selection.run && same_narrowing(narrowing, &app->place.narrowing)) return true;
    Run *run = app->runs.at[narrowing->run]->run;
    Filter filter = {0};
    KeyCheck check = {0};
    Selection selection = {0};
    bool ok = narrowing_add_to(narrowing, &filter, error);
    key_check_want(&check, &filter, NULL);
    for (size_t i = 0; i < app->runs.count; i++) key_check_offer(&check, app->runs.at[i]->run);
    ok = ok && key_check_verdict(&check, NULL, error) &&
         selection_make(&selection, run, &filter, narrowing->range, &app->progress, error);
    filter_free(&filter);
    key_check_free(&check);
    if (!ok) {
        selection_free(&selection);
        return false;
    }
    app_forget_answers(app);
    if (app->selection.run && app->selection.run != run) {
        if (app->selection.run->family != run->family) app->place = (Place){.pane = app->place.pane};
        leave_run(app);
    }
    selection_free(&app->selection);
    app->selection = selection;
    app->place.narrowing = *narrowing;
    if (app->place.span >= run->span_count || !bits_has(&selection.spans, app->place.span)) app->place.span = NONE;
    for (int pane = 0; pane < PANE_COUNT; pane++) app->tables[pane].cursor = app->tables[pane].moved = false;
    app->overview_cursor = 0;
    return true;
}

bool app_narrow_or_say(App *app, const Narrowing *narrowing) {
    Error error;
    bool ok = app_narrow(app, narrowing, &error);
    if (!ok) app_say(app, "%s", error.message);
    return ok;
}

void app_remember_place(App *app) {
    if (app->history.count == HISTORY_LIMIT)
        memmove(app->history.at, app->history.at + 1, --app->history.count * sizeof(Place));
    app->place.cursor = app->place.pane == PANE_OVERVIEW ? app->overview_cursor : app_table(app)->cursor;
    app->place.viewport = app->viewport;
    vec_push(&app->history, app->place);
}

static void go_back(App *app) {
    if (!app->history.count) {
        app_navigate(app, DO_UNSCOPE, 0);
        return;
    }
    Place place = app->history.at[--app->history.count];
    if (!app_narrow_or_say(app, &place.narrowing)) return;
    app_forget_answers(app);
    for (int pane = 0; pane < PANE_COUNT; pane++)
        if (place.view[pane] != app->place.view[pane]) table_view_reset(&app->tables[pane]);
    app->place = place;
    app->viewport = place.viewport;
    app->follow = place.pane == PANE_TIMELINE;
    app->arrival = (Link){.pane = PANE_NONE, .span = NONE, .leaves_scope = true};
    if (place.pane == PANE_OVERVIEW) app->overview_cursor = place.cursor;
    app_table(app)->cursor = place.cursor;
    app_table(app)->moved = true;
}

void app_set_view(App *app, size_t view) {
    if (app->place.view[app->place.pane] == view) return;
    app->place.view[app->place.pane] = view;
    if (app->place.pane != PANE_COMPARE) app->group[app->place.pane] = NULL;
    table_view_set(app_table(app), NULL, 0);
    if (app->place.pane == PANE_COMPARE) compare_forget(app);
    table_view_reset(app_table(app));
}

void app_enter_scope(App *app, const char *filter, const char *label) {
    Narrowing narrowing = app->place.narrowing;
    filter = app_keep(app, filter);
    for (size_t i = 0; i < narrowing.scope_count; i++)
        if (narrowing.scopes[i].filter == filter) return;
    narrowing.scope_count = MIN(narrowing.scope_count + 1, MAX_SCOPES);
    narrowing.scopes[narrowing.scope_count - 1].filter = filter;
    narrowing.scopes[narrowing.scope_count - 1].label = app_keep(app, label && *label ? label : NULL);
    app_narrow_or_say(app, &narrowing);
}

void app_follow(App *app, Link link) {
    link = link_keep(link, &app->strings); /* its table is about to go */
    app_remember_place(app);
    Narrowing wider = app->place.narrowing;
    if (link.leaves_scope && wider.scope_count--) app_narrow_or_say(app, &wider);
    if (link.filter) app_enter_scope(app, link.filter, link.label);
    app_forget_answers(app);
    app->place.pane = link.pane;
    app->place.span = link.span;
    if (link.turn) app->place.launch = link.turn;
    if (link.subject) app->place.zone = link.subject;
    ViewList list = views_of_pane(app_run(app), link.pane);
    size_t view = 0, count = list.count;
    while (view < count && !same_text(list.at[view]->id, link.view)) view++;
    if (link.pane != PANE_TIMELINE) app_set_view(app, view < count ? view : 0);
    app_table(app)->moved = false;
    app->follow = link.pane == PANE_TIMELINE || (!link.filter && !link.turn && !link.subject);
    app->arrival = link;
}

/* The selection goes along: what the cursor is on, unless that is only where the pane put it. */
static void switch_pane(App *app, PaneId pane) {
    if (pane == app->place.pane) return;
    PaneId from = app->place.pane;
    bool chosen = from == PANE_OPS || from == PANE_SLOWEST || app_table(app)->moved;
    if (chosen && from != PANE_COMPARE && app_prepare(app, false) && app_pane(app)->span(app) != NONE)
        app->place.span = app_pane(app)->span(app);
    app_remember_place(app);
    app->place.pane = pane;
    app->follow = app->place.span != NONE;
    app->arrival = (Link){.pane = from, .span = NONE};
}

static int by_value(const void *context, uint32_t a, uint32_t b) {
    return natural_compare(run_text(context, a), run_text(context, b));
}

/* Steps through launches, steps or problems: as the launch in view where a table has one, and otherwise as a scope. */
static void step_through(App *app, bool forward) {
    Run *run = app_run(app);
    const Key *key = NULL;
    Error error;
    bool has_key = run->family->sequence_key && run_key(run, run->family->sequence_key, &app->progress, &key, &error);
    size_t count = has_key ? key_distinct(run, key)->count : 0;
    if (!count) {
        app_say(app, "%s", key && key->hint ? key->hint : "This trace has no steps or launches.");
        return;
    }
    size_t at = forward ? count - 1 : 0;
    Narrowing narrowing = app->place.narrowing;
    const char *innermost = narrowing.scope_count ? narrowing.scopes[narrowing.scope_count - 1].filter : "";
    bool scoped = starts_with(innermost, key->name) && innermost[strlen(key->name)] == '=';
    if (!scoped && app->place.pane == PANE_DEVICE && view_of_report(run, "launches")) {
        size_t launch = app->place.launch ? app->place.launch : count;
        app->place.launch = (uint32_t)CLAMP(forward ? launch + 1 : launch - 1, 1, count);
        app_forget_answers(app);
        return;
    }
    uint32_t *values = xmemdup(key_distinct(run, key)->at, count, sizeof *values);
    sort_indexes(values, count, by_value, run);
    const char *current = scoped ? innermost + strlen(key->name) + 1 : "";
    for (size_t i = 0; scoped && i < count; i++)
        if (slice_is((Slice){current, strcspn(current, " ")}, run_text(run, values[i]))) at = i;
    char *filter = xformat("%s=%s%s", key->name, run_text(run, values[(at + (forward ? 1 : count - 1)) % count]),
                           current + strcspn(current, " "));
    if (!scoped) app_remember_place(app);
    narrowing.scope_count = MIN(narrowing.scope_count + !scoped, MAX_SCOPES);
    narrowing.scopes[narrowing.scope_count - 1].filter = app_keep(app, filter);
    narrowing.scopes[narrowing.scope_count - 1].label = NULL;
    if (app_narrow_or_say(app, &narrowing)) app->viewport.step = 0;
    free(filter);
    free(values);
}

static void widen(App *app) {
    Narrowing narrowing = app->place.narrowing;
    if (narrowing.scope_count) narrowing.scope_count--;
    else if (narrowing.range.given) narrowing.range.given = false;
    else narrowing.filter = app_keep(app, "");
    app->follow = app_narrow_or_say(app, &narrowing) && app->place.pane != PANE_TIMELINE;
}

/* The present run and scope become a side, and the view widens again so that the other side can be chosen. */
static void mark_side(App *app, int side) {
    Narrowing marked = app->place.narrowing;
    if (!app_narrow_or_say(app, &(Narrowing){.run = marked.run, .filter = app_keep(app, "")})) return;
    app_forget_answers(app);
    app->sides[side].marked = true;
    app->sides[side].narrowing = marked;
    app_say(app, "Marked as side %c. %s", "AB"[side],
            app -> sides[!side].marked ? "7 compares the two."
                                       : "Now narrow the view for the other side, and mark that.");
}

static void turn_to_run(App *app, bool forward) {
    Narrowing narrowing = app->place.narrowing;
    if (app->runs.count < 2) app_say(app, "There is one run; o opens another.");
    if (app->place.pane == PANE_COMPARE) narrowing = compare_narrowing(app, 1);
    narrowing.run = (narrowing.run + (forward ? 1 : app->runs.count - 1)) % app->runs.count;
    if (app->place.pane != PANE_COMPARE || app->runs.count < 2) {
        if (app->runs.count > 1) app_narrow_or_say(app, &narrowing);
        return;
    }
    app->sides[0].narrowing = compare_narrowing(app, 0);
    app->sides[1].narrowing = narrowing;
    app->sides[0].marked = app->sides[1].marked = true;
    app_forget_answers(app);
}

bool app_navigate(App *app, Action action, uint32_t key) {
    const char *titles[MAX_VIEWS];
    size_t views = app_view_titles(app, titles);
    switch (action) {
    case DO_PANE: switch_pane(app, (PaneId)(key - '1')); break;
    case DO_NEXT_PANE: switch_pane(app, (PaneId)((app->place.pane + 1) % PANE_COUNT)); break;
    case DO_PREVIOUS_PANE: switch_pane(app, (PaneId)((app->place.pane + PANE_COUNT - 1) % PANE_COUNT)); break;
    case DO_VIEW:
        if (views > 1) app_set_view(app, (app->place.view[app->place.pane] + 1) % views);
        return views > 1;
    case DO_BACK:
        if (!isnan(app->range_anchor)) app->range_anchor = NAN;
        else if (app->drawer_open) app->drawer_open = false;
        else go_back(app);
        break;
    case DO_UNSCOPE: widen(app); break;
    case DO_PREVIOUS_STEP:
    case DO_NEXT_STEP: step_through(app, action == DO_NEXT_STEP); break;
    case DO_PREVIOUS_RUN:
    case DO_NEXT_RUN: turn_to_run(app, action == DO_NEXT_RUN); break;
    case DO_MARK_A:
    case DO_MARK_B: mark_side(app, action == DO_MARK_B); break;
    default: return false;
    }
    return true;
}
