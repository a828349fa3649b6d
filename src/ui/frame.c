#include "frame.h"
#include "footer.h"
#include "tracetop/query/findings.h"
#include "tracetop/ui/glyphs.h"

enum { LEAST_WIDTH = 40, LEAST_HEIGHT = 8, WIDTH_OF_ALL_TABS = 76, LEAST_NAME = 22, FILES_WATCHED = 8 };
enum { HEIGHT_FOR_STRIP = 44, WIDTH_FOR_DETAILS = 190 };

static bool changed_on_disk(const OpenRun *open) {
    if (open->superseded) return false;

    for (size_t i = 0; i < MIN(open->run->parts.count, FILES_WATCHED); i++)
        if (source_change(open->run->parts.at[i]) != FILE_SAME) return true;
    return false;
}

/* Returns the columns used. */
static int draw_alerts(const OpenRun *open, bool is_following, Grid *grid, Rect line) {
    uint64_t repairs = repair_count(&open->run->warnings);
    Text text = {0};

    if (open->run->prediction) text_add(&text, "PREDICTED");
    if (!is_following && changed_on_disk(open)) text_join(&text, "  ", "changed: R reloads, T follows");
    if (repairs)
        text_join(&text, "  ", label_format("! %.20s repair%s", label_count(repairs).text, plural(repairs)).text);

    int used = grid_right(grid, line.x, line.y, line.width - 1, text_str(&text), style(INK_ALERT, LOOK_BOLD));
    vec_free(&text);
    return used;
}

/* They are separated by two blanks, and each is shown whole or not at all. */
static void draw_facts(Slice facts, Grid *grid, Rect line) {
    while (facts.length) {
        const char *gap = slice_find(facts, "  ");
        size_t length = gap ? (size_t)(gap - facts.at) : facts.length;
        char *fact = xstrndup(facts.at, length);

        if ((int)length <= line.width) cut_left(&line, grid_text(grid, line.x, line.y, line.width, fact, PLAIN) + 2);
        free(fact);
        facts = slice_from(facts, gap ? length + 2 : length);
    }
}

static void draw_title(const Workspace *workspace, Grid *grid, Rect line) {
    const Session *session = &workspace->session;
    const OpenRun *open = session_open_run(session);
    line.width -= draw_alerts(open, workspace->live.follower != NULL, grid, line) + 2;

    Text facts = {0};
    if (session->runs.count > 1)
        text_printf(&facts, "%s %zu/%zu  ", open->superseded ? "old run" : "run", session->narrowing.run + 1,
                    session->runs.count);
    summary_line(open->run, &facts);

    cut_left(&line, grid_text(grid, line.x + 1, line.y, line.width, "tracetop", ACCENT) + 3);
    int room = MAX(line.width - (int)facts.count - 2, LEAST_NAME);
    cut_left(&line, grid_name(grid, line.x, line.y, room, base_name(open->run->name), BOLD) + 2);

    draw_facts(text_slice(&facts), grid, line);
    vec_free(&facts);
}

static Label tab_label(const Pane *pane, const Grid *grid, bool current) {
    int number = (int)pane->id + 1;

    if (!current && grid->width < WIDTH_OF_ALL_TABS) return label_format(" %d ", number);
    return label_format(current && !grid->colour ? "[%d %s]" : " %d %s ", number, pane->class->title);
}

static Style tab_style(const Pane *pane, const Grid *grid, bool current) {
    if (current) return grid->colour ? style(INK_HUE, LOOK_FILL) : SELECTED;
    return pane_applies(pane) ? PLAIN : DIM;
}

static void draw_pane_tabs(const Workspace *workspace, Tabs *tabs, Grid *grid, Rect line) {
    for (PaneId id = 0; id < PANE_COUNT; id++) {
        const Pane *pane = workspace->panes[id];
        bool current = pane == workspace->pane;

        Label label = tab_label(pane, grid, current);
        int used = grid_text(grid, line.x, line.y, line.width, label.text, tab_style(pane, grid, current));
        tabs->panes[id] = cut_left(&line, used);
    }
}

static int view_tab_width(const View *view) { return (int)strlen(view->title) + 2; }

/* The first tab to draw, so that the current one and the next are in sight. */
static size_t first_view_tab(const ViewList *views, size_t current, int room) {
    size_t first = MIN(current + 1, views->count - 1);

    room -= view_tab_width(views->at[first]);
    while (first > 0 && (first > current || view_tab_width(views->at[first - 1]) <= room)) {
        first--;
        room -= view_tab_width(views->at[first]);
    }
    return first;
}

static void draw_view_tabs(Pane *pane, Tabs *tabs, Grid *grid, Rect *body) {
    enum { VIEWS_FOR_BOTH_KEYS = 5, HINT_MARGIN = 6 };
    ViewList views = pane_views(pane);
    memset(tabs->views, 0, sizeof tabs->views);
    if (views.count < 2) return;

    Rect line = cut_top(body, 1);
    const char *keys = views.count >= VIEWS_FOR_BOTH_KEYS ? "U V" : "V";
    cut_left(&line, grid_text(grid, line.x + 1, line.y, line.width, keys, ACCENT) + 2);

    size_t current = pane->view % views.count, first = first_view_tab(&views, current, line.width - 1);
    if (first) grid_put(grid, line.x - 1, line.y, glyph(grid, GLYPH_LEFT_ANGLE, '<'), DIM);

    for (size_t i = first; i < views.count; i++) {
        if (i > current && view_tab_width(views.at[i]) >= line.width) {
            grid_put(grid, line.x, line.y, glyph(grid, GLYPH_RIGHT_ARROW, '>'), DIM);
            return;
        }

        Label label = label_format(i == current ? "[%s]" : " %s ", views.at[i]->title);
        int used = grid_text(grid, line.x, line.y, line.width, label.text, i == current ? ACCENT : DIM);
        tabs->views[i] = cut_left(&line, used);
    }

    const char *hint = views.count >= VIEWS_FOR_BOTH_KEYS ? "U and V change the view" : "V changes the view";
    if ((int)strlen(hint) + HINT_MARGIN <= line.width) grid_right(grid, line.x, line.y, line.width - 1, hint, DIM);
}

static Label selected_share(const Selection *selection) {
    return label_format("%.20s span%s, %.3g%%", label_count(selection->count).text, plural(selection->count),
                        percent_of(selection->count, selection->run->span_count));
}

static void draw_breadcrumb(const Pane *pane, Grid *grid, Rect *body) {
    const Session *session = pane->session;
    uint32_t skipped = session->request->skip_first;
    const char *prediction = pane->class->compares ? NULL : session_run(session)->prediction;

    Text text = {0};
    narrowing_describe(&session->narrowing, &text);
    if (prediction) text_printf(&text, "%swhat if %s", text.count ? "  " : "", prediction);
    if (pane->group) text_printf(&text, "%sgrouped by %s", text.count ? "  " : "", pane->group);
    if (skipped) text_printf(&text, "%sfirst %u calls skipped", text.count ? "  " : "", skipped);

    if (text.count) {
        Rect line = cut_top(body, 1);
        if (!selection_is_whole(&session->selection) && !pane->class->compares &&
            !session_run(session)->family->is_digest)
            line.width -=
                grid_right(grid, line.x, line.y, line.width - 1, selected_share(&session->selection).text, DIM) + 2;
        grid_name(grid, line.x + 1, line.y, line.width - 2, text_str(&text), style(INK_ALERT, LOOK_BOLD));
    }
    vec_free(&text);
}

/* Whether the pane shows rows that stand for calls, which linked views can follow. */
static bool lists_calls(Pane *pane) {
    if (pane->id != PANE_TREE && pane->id != PANE_OPS && pane->id != PANE_SLOWEST) return false;
    if (session_run(pane->session)->family->is_digest) return false;

    const View *view = pane_view(pane);
    return view->form != FORM_MAP && !view->flame && table_view_item(pane_table(pane)) != NONE;
}

/* How many the selected row stands for; 0 if it does not say. */
static uint64_t calls_of_row(Pane *pane) {
    TableView *widget = pane->class->compares ? NULL : pane_table(pane);
    if (!widget || table_view_item(widget) == NONE || session_run(pane->session)->family->is_digest) return 0;

    Cell calls = table_cell(widget->table, table_view_item(widget), table_column(widget->table, "calls"));
    return calls.number > 0 ? (uint64_t)calls.number : 0;
}

/* Each takes its room from `body`. A large terminal has them unasked. */
static void draw_linked_views(Workspace *workspace, Grid *grid, Rect *body) {
    Pane *pane = workspace->pane;
    Session *session = &workspace->session;
    bool is_tall = grid->height >= HEIGHT_FOR_STRIP, is_wide = grid->width >= WIDTH_FOR_DETAILS;
    bool follows_rows = lists_calls(pane);

    if (follows_rows && is_tall && !run_is_aggregated(session_run(session))) {
        TableView *widget = pane_table(pane);
        strip_draw(&workspace->strip, session, table_describe(widget->table, table_view_item(widget)).link,
                   calls_of_row(pane), body);
    }
    if (workspace->drawer.is_open || (follows_rows && is_wide)) {
        SelectedSpan selected = pane->class->selected(pane);
        drawer_draw(&workspace->drawer, grid, body, selected.run, selected.span, calls_of_row(pane));
    }
}

static void draw_pane(Workspace *workspace, Grid *grid, Rect body, bool is_ready) {
    Pane *pane = workspace->pane;

    if (is_ready) draw_linked_views(workspace, grid, &body);
    workspace->session.body = body;

    if (is_ready) pane->class->draw(pane, grid, body);
    else if (!pane_applies(pane))
        grid_wrap(grid, (Rect){2, body.y + 1, body.width - 4, body.height - 1}, pane->class->purpose, PLAIN);
}

void frame_draw(Workspace *workspace, Tabs *tabs) {
    Session *session = &workspace->session;
    Grid *grid = &session->grid;

    /* Computed before the last frame is wiped, so that progress shows over it. */
    session->body = (Rect){0, 3, grid->width, MAX(grid->height - 5, 0)};
    bool is_ready = workspace_prepare(workspace, true);
    if (!is_ready && session->progress.cancelled) return;

    grid_reset(grid, grid->width, grid->height);
    Rect body = {0, 0, grid->width, grid->height};
    if (body.width < LEAST_WIDTH || body.height < LEAST_HEIGHT) {
        grid_wrap(grid, body, "Terminal too small", PLAIN);
        return;
    }

    draw_title(workspace, grid, cut_top(&body, 1));
    live_draw_status(&workspace->live, session_open_run(session), grid, &body);
    draw_pane_tabs(workspace, tabs, grid, cut_top(&body, 1));
    Rect footer = cut_bottom(&body, 1);
    draw_breadcrumb(workspace->pane, grid, &body);
    draw_view_tabs(workspace->pane, tabs, grid, &body);

    draw_pane(workspace, grid, body, is_ready);
    if (page_is_open(&workspace->page)) page_draw(&workspace->page, grid, body);
    if (picker_is_open(&workspace->picker)) picker_draw(&workspace->picker, grid, body);
    footer_draw(workspace, grid, footer);
}
