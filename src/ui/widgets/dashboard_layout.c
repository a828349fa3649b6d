/* Deals panels out to columns, and lets their lists grow into the room that is left. */
#include "dashboard.h"

enum { TWO_COLUMNS_FROM = 140, THREE_COLUMNS_FROM = 200, MOST_COLUMNS = 3 };
enum { SHORTEST_LIST = 4, TALLEST_STRIP = 6, THICKEST_BREAKDOWN = 3 };

typedef struct {
    Dashboard *board;
    const Findings *findings;
    int width;
    bool ascii;
} Page;

typedef struct {
    int columns;
    int allowance; /* how much of a list's growth counts when the shortest column is looked for */
} Plan;

static int least_height(const Page *page, const Finding *finding, int width) {
    Grid nowhere = {.ascii = page->ascii};
    Rect line = {.width = MAX(width - 2 * PANEL_INSET - 1, 1)};
    Rect sentence = {.width = MAX(line.width - 1, 1)};

    switch (finding->kind) {
    case LINE_FINDING:
    case LINE_ALERT: return MAX(grid_wrap(&nowhere, sentence, finding->text, PLAIN), 1);
    case LINE_BREAKDOWN: return 1 + causes_legend_height(finding, line.width);
    default: return 1;
    }
}

/* The lines by which a picture can grow. */
static int stretch_of(const Finding *finding) {
    if (finding->kind == LINE_STRIP) return TALLEST_STRIP - 1;
    return finding->kind == LINE_BREAKDOWN ? THICKEST_BREAKDOWN - 1 : 0;
}

static int frame_of(const Panel *panel) { return panel->heading->place == PLACE_TOP ? 0 : PANEL_FRAME; }

/* What the text summary says is always shown. */
static void measure_panel(const Page *page, Panel *panel, int width) {
    panel->rect.width = width;
    panel->least = frame_of(panel);
    panel->most = panel->least;

    for (uint32_t i = panel->first; i < panel->end; i++) {
        const Finding *finding = &page->findings->lines.at[i];
        if (finding->audience == FOR_TEXT) continue;

        int height = least_height(page, finding, width);
        if (finding->audience == FOR_BOTH || i - panel->first < SHORTEST_LIST) panel->least += height;
        panel->most += height + stretch_of(finding);
    }
    panel->rect.height = panel->least;
}

static void list_panels_at(const Page *page, PanelPlace place) {
    const Finding *lines = page->findings->lines.at;
    uint32_t count = (uint32_t)page->findings->lines.count;

    for (uint32_t first = 0, end = 0; first < count; first = end) {
        end = first + 1;
        while (end < count && lines[end].kind != LINE_HEADING) end++;
        if (lines[first].place != place || end == first + 1) continue;

        vec_push(&page->board->panels, (Panel){.heading = &lines[first], .first = first + 1, .end = end});
    }
}

/* The page opens with sentences, across its whole width. */
static void list_panels(const Page *page) {
    static const PanelPlace order[] = {PLACE_TOP, PLACE_FIRST, PLACE_FINDINGS, PLACE_SECOND, PLACE_USUAL, PLACE_LATE};
    Dashboard *board = page->board;

    for (size_t i = 0; i < COUNT_OF(order); i++) list_panels_at(page, order[i]);
    if (!board->panels.count) return;

    LineKind opening = page->findings->lines.at[board->panels.at[0].first].kind;
    board->panels.at[0].spans_page = opening == LINE_FINDING || opening == LINE_ALERT;
}

static int column_edge(const Page *page, Plan plan, int column) { return page->width * column / plan.columns; }

static int shortest_column(const int *heights, int columns) {
    int shortest = 0;

    for (int column = 1; column < columns; column++)
        if (heights[column] < heights[shortest]) shortest = column;
    return shortest;
}

/* Of the rows that are always shown. A label that would be cut in half of the page too is not counted. */
static int count_cut_labels(const Page *page, const Panel *panel) {
    int cut = 0;

    for (uint32_t i = panel->first; i < panel->end; i++) {
        const Finding *line = &page->findings->lines.at[i];
        if (line->kind != LINE_BAR || line->audience != FOR_BOTH) continue;

        int wanted = row_width(line, page->ascii);
        if (wanted > panel->rect.width && wanted <= page->width / 2) cut++;
    }
    return cut;
}

/* Returns how badly the plan fills `room`: a line that is cut, or must be scrolled to, is worse than an empty one. */
static int deal_out(const Page *page, Plan plan, int room) {
    enum { OVERFLOW_COST = 4, SCALE = 6 /* which every number of columns divides */ };
    int dealt[MOST_COLUMNS] = {0}, least[MOST_COLUMNS] = {0}, most[MOST_COLUMNS] = {0};
    int cut = 0;

    for (size_t i = 0; i < page->board->panels.count; i++) {
        Panel *panel = &page->board->panels.at[i];
        if (panel->spans_page) continue;

        int column = shortest_column(dealt, plan.columns);
        panel->column = column;
        panel->rect.x = column_edge(page, plan, column);
        measure_panel(page, panel, column_edge(page, plan, column + 1) - panel->rect.x);

        dealt[column] += MIN(panel->most, panel->least + plan.allowance);
        least[column] += panel->least;
        most[column] += panel->most;
        cut += count_cut_labels(page, panel);
    }

    /* One wide column is only for panels that would leave two much emptier. */
    int cost = plan.columns == 1 ? MAX(room, 0) * SCALE / 4 : 0;
    cost += cut * OVERFLOW_COST * SCALE;
    for (int column = 0; column < plan.columns; column++) {
        cost += MAX(least[column] - room, 0) * OVERFLOW_COST * SCALE;
        cost += MAX(room - most[column], 0) * SCALE / plan.columns;
    }
    return cost;
}

static Plan choose_plan(const Page *page, int room) {
    static const int allowances[] = {0, 4, 12, LONGEST_LIST};
    int widest = 1 + (page->width >= TWO_COLUMNS_FROM) + (page->width >= THREE_COLUMNS_FROM);
    int fewest = widest == MOST_COLUMNS && page->board->panels.count > 2 ? 2 : 1;
    Plan best = {.columns = widest};
    int lowest = INT32_MAX;

    for (int columns = widest; columns >= fewest; columns--) {
        for (size_t i = 0; i < COUNT_OF(allowances); i++) {
            Plan plan = {columns, allowances[i]};
            int cost = deal_out(page, plan, room);
            if (cost >= lowest) continue;

            lowest = cost;
            best = plan;
        }
    }
    return best;
}

static bool is_in_column(const Panel *panel, int column) { return !panel->spans_page && panel->column == column; }

/* A line to each in turn. The last panel takes what none can use, so that the columns end together. */
static void grow_column(Dashboard *board, int column, int room) {
    Panel *last = NULL;
    for (size_t i = 0; i < board->panels.count; i++) {
        if (!is_in_column(&board->panels.at[i], column)) continue;
        last = &board->panels.at[i];
        room -= last->least;
    }

    for (int before = 0; room > 0 && room != before;) {
        before = room;
        for (size_t i = 0; i < board->panels.count && room > 0; i++) {
            Panel *panel = &board->panels.at[i];
            if (!is_in_column(panel, column) || panel->rect.height == panel->most) continue;

            panel->rect.height++;
            room--;
        }
    }
    if (last && room > 0) last->rect.height += room;
}

static void place_findings(const Page *page, Panel *panel) {
    Dashboard *board = page->board;
    int frame = frame_of(panel);
    Rect rest = {panel->rect.x + 1, panel->rect.y + frame / 2, panel->rect.width - 1 - PANEL_INSET,
                 panel->rect.height - frame};
    int stretch = (panel->rect.height - panel->least) / (int)(panel->end - panel->first);

    panel->first_slot = board->slots.count;
    for (uint32_t i = panel->first; i < panel->end; i++) {
        const Finding *finding = &page->findings->lines.at[i];
        if (finding->audience == FOR_TEXT) continue;

        int height = least_height(page, finding, panel->rect.width) + MIN(stretch, stretch_of(finding));
        if (height > rest.height) panel->is_cut = true;
        else vec_push(&board->slots, (Slot){i, cut_top(&rest, height)});
    }
    panel->end_slot = board->slots.count;
    board->height = MAX(board->height, panel->rect.y + panel->rect.height);
}

static void place_column(const Page *page, int column, int y) {
    for (size_t i = 0; i < page->board->panels.count; i++) {
        Panel *panel = &page->board->panels.at[i];
        if (!is_in_column(panel, column)) continue;

        panel->rect.y = y;
        place_findings(page, panel);
        y += panel->rect.height;
    }
}

/* What the tallest column could fill. */
static int most_height(const Dashboard *board) {
    int heights[MOST_COLUMNS] = {0}, most = 0;

    for (size_t i = 0; i < board->panels.count; i++) {
        const Panel *panel = &board->panels.at[i];
        if (panel->spans_page) continue;

        heights[panel->column] += panel->most;
        most = MAX(most, heights[panel->column]);
    }
    return most;
}

void dashboard_lay_out(Dashboard *board, const Findings *findings, int width, int height, bool ascii) {
    Page page = {board, findings, width, ascii};
    board->panels.count = 0;
    board->slots.count = 0;
    board->height = 0;
    list_panels(&page);

    if (board->panels.count && board->panels.at[0].spans_page) {
        measure_panel(&page, &board->panels.at[0], width);
        place_findings(&page, &board->panels.at[0]);
    }

    int top = board->height, room = height - top;
    Plan plan = choose_plan(&page, room);
    deal_out(&page, plan, room);
    if (plan.columns > 1) room = MIN(room, most_height(board));

    for (int column = 0; column < plan.columns; column++) {
        grow_column(board, column, room);
        place_column(&page, column, top);
    }
}

void dashboard_free(Dashboard *board) {
    vec_free(&board->panels);
    vec_free(&board->slots);
}
