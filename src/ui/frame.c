/* What surrounds every pane: the title, the tabs, the breadcrumb and the footer. */
#include "state.h"
#include "tracetop/base/utf8.h"

enum { LEAST_WIDTH = 40, LEAST_HEIGHT = 8, FILES_WATCHED = 8 };

static bool changed_on_disk(const OpenRun *open) {
    for (size_t i = 0; !open->superseded && i < MIN(open->run->parts.count, FILES_WATCHED); i++)
        if (source_changed(open->run->parts.at[i])) return true;
    return false;
}

static void draw_title(App *app, Grid *grid, Rect line) {
    const Run *run = app_run(app);
    uint64_t repairs = repair_count(&run->warnings);
    Text right = {0}, facts = {0};
    if (changed_on_disk(app_open_run(app))) text_add(&right, "changed: R reloads");
    if (repairs)
        text_join(&right, "  ", label_format("! %.20s repair%s", label_count(repairs).text, plural(repairs)).text);
    line.width -= grid_right(grid, line.x, line.y, line.width - 1, text_str(&right), style(INK_ALERT, LOOK_BOLD)) + 2;
    if (app->runs.count > 1)
        text_printf(&facts, "%s %zu/%zu  ", app_open_run(app)->superseded ? "old run" : "run",
                    app->place.narrowing.run + 1, app->runs.count);
    summary_line(run, &facts);
    cut_left(&line, grid_text(grid, line.x + 1, line.y, line.width, "tracetop", ACCENT) + 3);
    cut_left(&line,
             grid_name(grid, line.x, line.y, MAX(line.width - (int)facts.count - 2, 22), base_name(run->name), BOLD) +
                 2);
    for (Slice rest = text_slice(&facts); rest.length;) { /* whole facts only */
        const char *gap = slice_find(rest, "  ");
        char *fact = xstrndup(rest.at, gap ? (size_t)(gap - rest.at) : rest.length);
        rest = slice_from(rest, strlen(fact) + (gap ? 2 : 0));
        if ((int)strlen(fact) <= line.width)
            cut_left(&line, grid_text(grid, line.x, line.y, line.width, fact, PLAIN) + 2);
        free(fact);
    }
    vec_free(&right);
    vec_free(&facts);
}

static void draw_tabs(App *app, Grid *grid, Rect line) {
    for (int pane = 0, x = line.x; pane < PANE_COUNT; pane++) {
        bool current = pane == (int)app->place.pane, brief = line.width < 76 && !current;
        Label label =
            brief ? label_format(" %d ", pane + 1)
                  : label_format(current && !grid->colour ? "[%d %s]" : " %d %s ", pane + 1, PANES[pane]->title);
        Style look = current                          ? (grid->colour ? style(INK_HUE, LOOK_FILL) : SELECTED)
                     : pane_applies(app, PANES[pane]) ? PLAIN
                                                      : DIM;
        app->tabs[pane] = (Rect){x, line.y, grid_text(grid, x, line.y, line.width - x, label.text, look), 1};
        x += app->tabs[pane].width;
    }
}

static void draw_breadcrumb(App *app, Grid *grid, Rect *body) {
    Text text = {0};
    narrowing_describe(&app->place.narrowing, &text);
    const char *group = app->group[app->place.pane];
    if (group) text_printf(&text, "%sgrouped by %s", text.count ? "  " : "", group);
    if (app->request->skip_first)
        text_printf(&text, "%sfirst %u calls skipped", text.count ? "  " : "", app->request->skip_first);
    if (text.count) {
        Rect line = cut_top(body, 1);
        Label share =
            label_format("%.20s span%s, %.3g%%", label_count(app->selection.count).text, plural(app->selection.count),
                         percent_of(app->selection.count, app_run(app)->span_count));
        if (!selection_is_whole(&app->selection) && app->place.pane != PANE_COMPARE)
            line.width -= grid_right(grid, line.x, line.y, line.width - 1, share.text, DIM) + 2;
        grid_name(grid, line.x + 1, line.y, line.width - 2, text_str(&text), style(INK_ALERT, LOOK_BOLD));
    }
    vec_free(&text);
}

static void draw_views(App *app, Grid *grid, Rect *body) {
    const char *titles[MAX_VIEWS];
    size_t count = app_view_titles(app, titles);
    memset(app->view_tabs, 0, sizeof app->view_tabs);
    if (count < 2) return;
    Rect line = cut_top(body, 1);
    cut_left(&line, grid_text(grid, line.x + 1, line.y, line.width, "V", ACCENT) + 2);
    for (size_t view = 0; view < count; view++) {
        bool current = view == app->place.view[app->place.pane] % count;
        app->view_tabs[view] = cut_left(&line, grid_text(grid, line.x, line.y, line.width,
                                                         label_format(current ? "[%s]" : " %s ", titles[view]).text,
                                                         current ? ACCENT : DIM));
    }
}

static int draw_hint(Grid *grid, int x, Rect line, const char *key, const char *hint) {
    if (x + (int)(strlen(key) + strlen(hint)) + 1 > line.width) return x;
    x += grid_text(grid, x, line.y, line.width, key, ACCENT) + 1;
    return x + grid_text(grid, x, line.y, line.width, hint, DIM) + 2;
}

static void draw_hints(App *app, Grid *grid, Rect line) {
    enum { LAST_HINTS = 15, HINT_GAP = 2 };
    if (app->picker.title || app->page.title) {
        int x = app->picker.title ? draw_hint(grid, draw_hint(grid, 1, line, "Enter", "choose"), line, "/", "search")
                                  : draw_hint(grid, 1, line, "Down Up", "scroll");
        draw_hint(grid, x, line, "Esc", "close");
        return;
    }
    Rect rest = line;
    rest.width -= LAST_HINTS + HINT_GAP;
    int x = app->history.count || app->drawer_open ? draw_hint(grid, 1, rest, "Esc", "back") : 1;
    const Action *hints = pane_applies(app, app_pane(app)) ? app_pane(app)->hints(app) : NULL;
    for (; hints && *hints; hints++) {
        const Binding *binding = binding_of(*hints);
        const char *picked = *hints >= DO_PICK_TARGET && *hints <= DO_PICK_ELEMENT
                                 ? app_run(app)->family->pickers[*hints - DO_PICK_TARGET]
                                 : binding->hint;
        bool paired = *hints == DO_ZOOM_OUT || *hints == DO_PAN_RIGHT || *hints == DO_NEXT_STEP ||
                      *hints == DO_SORT_RIGHT || *hints == DO_NEXT_SPAN || *hints == DO_NEXT_RUN;
        Label keys = paired ? label_format("%c %c", (char)binding[-1].keys[0], (char)binding->keys[0])
                            : key_label(binding->keys[0]);
        if (picked && !(*hints == DO_GROUP && app->place.pane == PANE_DEVICE))
            x = draw_hint(grid, x, rest, keys.text, picked);
    }
    draw_hint(grid, draw_hint(grid, line.width - LAST_HINTS, line, "?", "help"), line, "q", "quit");
}

void frame_draw_progress(App *app, const char *task, double fraction) {
    Grid *grid = &app->grid;
    Rect line = {0, grid->height - 1, grid->width, 1};
    if (!app->runs.count) grid_text(grid, 1, 0, grid->width, "tracetop", ACCENT);
    grid_fill(grid, line, ' ', PLAIN);
    Label label =
        fraction > 0 ? label_format(" %s %3.0f%% ", task, MIN(fraction, 1) * 100) : label_format(" %s ", task);
    cut_left(&line, grid_text(grid, 0, line.y, line.width, label.text, BOLD));
    line.width -= grid_right(grid, line.x, line.y, line.width, " Esc stops ", DIM);
    grid_bar(grid, line.x, line.y, line.width, fraction, style(INK_BAR, 0));
}

void frame_draw(App *app) {
    Grid *grid = &app->grid;
    /* Computed before the last frame is wiped, so that progress shows over it. */
    app->body = (Rect){0, 3, grid->width, MAX(grid->height - 5, 0)};
    bool ready = app_prepare(app, true);
    if (!ready && app->progress.cancelled) return;
    grid_reset(grid, grid->width, grid->height);
    Rect body = {0, 0, grid->width, grid->height};
    if (body.width < LEAST_WIDTH || body.height < LEAST_HEIGHT) {
        grid_wrap(grid, body, "Terminal too small", PLAIN);
        return;
    }
    draw_title(app, grid, cut_top(&body, 1));
    draw_tabs(app, grid, cut_top(&body, 1));
    Rect footer = cut_bottom(&body, 1);
    draw_breadcrumb(app, grid, &body);
    draw_views(app, grid, &body);
    Rect whole = body;
    if (app->drawer_open && ready) drawer_draw(app, grid, &body);
    app->body = body;
    if (ready) app_pane(app)->draw(app, grid, body);
    else if (!pane_applies(app, app_pane(app)))
        grid_wrap(grid, (Rect){2, body.y + 1, body.width - 4, body.height - 1}, app_pane(app)->purpose, PLAIN);
    if (app->page.title) page_draw(app, grid, whole);
    if (app->picker.title) picker_draw(app, grid, whole);
    if (app->prompt.title) {
        prompt_draw(app, grid, footer);
    } else if (app->message) {
        int lines = MIN(grid_wrap(grid, (Rect){1, 0, footer.width - 2, 0}, app->message, PLAIN), 3);
        grid_fill(grid, (Rect){0, footer.y + 1 - lines, footer.width, lines}, ' ', PLAIN);
        grid_wrap(grid, (Rect){1, footer.y + 1 - lines, footer.width - 2, lines}, app->message, style(INK_ALERT, 0));
    } else {
        draw_hints(app, grid, footer);
    }
}
