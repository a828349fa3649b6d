/* The findings, as a dashboard whose every line can be followed. */
#include "../overlays/help.h"
#include "../widgets/dashboard.h"
#include "pane.h"

/* From this size the first frame does not wait for the verdict. */
enum { SPANS_FOR_LATE_VERDICT = 100000 };

typedef struct {
    Pane pane;
    Findings *findings; /* NULL until prepared */
    size_t cursor;      /* among the findings */
    bool moved, ascii;
    const char *sought; /* the text of the cursor's line, in the findings of a later state; or NULL */
    Dashboard board;
    Rect area; /* that it was laid out for */
    int top;   /* the first line of the page that shows */
} Overview;

static void invalidate(Pane *pane, Stale stale) {
    Overview *overview = (Overview *)pane;

    if (stale == STALE_ANSWERS) {
        findings_free(overview->findings);
        overview->findings = NULL;
    }
    if (stale == STALE_ROWS) overview->cursor = 0;
    if (stale == STALE_ROWS || stale == STALE_CHOICE) overview->moved = false;
}

static void free_overview(Pane *pane) {
    Overview *overview = (Overview *)pane;

    findings_free(overview->findings);
    dashboard_free(&overview->board);
}

static ViewList views(Pane *pane) { return (ViewList){{view_of_report(session_run(pane->session), "summary")}, 1}; }

static bool has_choice(const Pane *pane) { return ((const Overview *)pane)->moved; }

static Bookmark bookmark(const Pane *pane) { return (Bookmark){.cursor = ((const Overview *)pane)->cursor}; }

static void restore(Pane *pane, const Bookmark *bookmark, bool with_cursor) {
    Overview *overview = (Overview *)pane;
    if (!with_cursor) return;

    overview->cursor = bookmark->cursor;
    overview->moved = true;
}

/* The place of the cursor's slot. Where its list has been cut short, that of the last line before it. */
static size_t current_slot(const Overview *overview) {
    size_t nearest = 0;
    uint32_t latest = 0;

    for (size_t i = 0; i < overview->board.slots.count; i++) {
        uint32_t finding = overview->board.slots.at[i].finding;
        if (finding > overview->cursor || finding < latest) continue;

        latest = finding;
        nearest = i;
    }
    return nearest;
}

static size_t current_finding(const Overview *overview) {
    return overview->board.slots.count ? overview->board.slots.at[current_slot(overview)].finding : NONE;
}

static void keep_place(Pane *pane, const Succession *succession) {
    Overview *overview = (Overview *)pane;
    (void)succession;

    bool has_line = overview->findings && overview->moved && overview->cursor < overview->findings->lines.count;
    if (has_line) overview->sought = session_keep(pane->session, overview->findings->lines.at[overview->cursor].text);
}

/* Of the lines that read the same, the nearest. A sentence whose numbers have changed is found by its place. */
static void return_to_sought(Overview *overview) {
    size_t before = overview->cursor, least = SIZE_MAX;

    for (size_t i = 0; overview->moved && i < overview->findings->lines.count; i++) {
        size_t distance = MAX(i, before) - MIN(i, before);
        if (distance >= least || !same_text(overview->findings->lines.at[i].text, overview->sought)) continue;

        least = distance;
        overview->cursor = i;
    }
    overview->sought = NULL;
}

/* Scrolls so that the cursor's finding shows, with the frame above and below it if there is room. */
static void lay_out(Overview *overview, Rect rect) {
    Dashboard *board = &overview->board;
    overview->area = rect;
    dashboard_lay_out(board, overview->findings, rect.width, rect.height, overview->ascii);
    if (!board->slots.count) return;

    Slot slot = board->slots.at[current_slot(overview)];
    int top = MAX(overview->top, slot.rect.y + slot.rect.height + 1 - rect.height);
    top = MIN(top, MIN(slot.rect.y - 1, board->height - rect.height));
    overview->top = MAX(top, 0);
}

static bool prepare(Pane *pane, Error *error) {
    Overview *overview = (Overview *)pane;
    Query query = session_query(pane->session, NULL);

    if (!query.cache->verdict && query.run->span_count < SPANS_FOR_LATE_VERDICT) overview_find_verdict(&query);
    if (overview->findings) return true;

    overview->findings = overview_compute(&query, error);
    if (!overview->findings) return false;

    overview->ascii = query.ascii;
    if (overview->sought) return_to_sought(overview);
    lay_out(overview, overview->area.width ? overview->area : pane->session->body);
    return true;
}

static bool catch_up(Pane *pane) {
    Overview *overview = (Overview *)pane;
    Query query = session_query(pane->session, NULL);
    if (!overview->findings || query.cache->verdict || !selection_is_whole(query.selection)) return false;
    if (!overview_find_verdict(&query)) return false;

    const Findings *verdict = query.cache->verdict;
    assert(verdict);
    overview->cursor = overview->moved ? overview->cursor + verdict->lines.count : 0;
    invalidate(pane, STALE_ANSWERS);
    return true;
}

static void draw(Pane *pane, Grid *grid, Rect rect) {
    Overview *overview = (Overview *)pane;

    lay_out(overview, rect);
    dashboard_draw(&overview->board, overview->findings, current_finding(overview), overview->top, grid, rect);
}

static const Finding *current_line(const Pane *pane) {
    const Overview *overview = (const Overview *)pane;
    size_t line = current_finding(overview);
    return overview->findings && line < overview->findings->lines.count ? &overview->findings->lines.at[line] : NULL;
}

static Link current_link(const Overview *overview) {
    const Finding *line = current_line(&overview->pane);
    return line ? line->link : NO_LINK;
}

/* The nearest slot in the next column to the left (-1) or right (1); `from` if there is none. */
static size_t slot_beside(const Dashboard *board, size_t from, int direction) {
    Rect here = board->slots.at[from].rect;
    size_t nearest = from;
    int64_t least = INT64_MAX;

    for (size_t i = 0; i < board->slots.count; i++) {
        Rect there = board->slots.at[i].rect;
        int ahead = (there.x - here.x) * direction;
        int64_t distance = (int64_t)ahead * board->height + abs(there.y - here.y);
        bool holds_both = there.x < here.x && there.x + there.width > here.x;
        if (ahead <= 0 || holds_both || distance >= least) continue;

        least = distance;
        nearest = i;
    }
    return nearest;
}

static Outcome act(Pane *pane, Action action) {
    Overview *overview = (Overview *)pane;

    if (action == DO_ENTER) {
        Link link = current_link(overview);
        if (link.pane != PANE_NONE) return (Outcome){OUTCOME_FOLLOW, .link = link};
        return (Outcome){OUTCOME_PAGE, .page = repairs_page(session_run(pane->session))};
    }

    const Dashboard *board = &overview->board;
    size_t slot = current_slot(overview);
    if (!board->slots.count) return outcome(OUTCOME_UNUSED);

    if (action == DO_LEFT || action == DO_RIGHT) slot = slot_beside(board, slot, action == DO_LEFT ? -1 : 1);
    else if (!action_moves(action, pane->session->body.height / 2, board->slots.count, &slot))
        return outcome(OUTCOME_UNUSED);

    overview->cursor = board->slots.at[slot].finding;
    overview->moved = true;
    return outcome(OUTCOME_DONE);
}

static bool click(Pane *pane, int x, int y) {
    Overview *overview = (Overview *)pane;
    Rect body = pane->session->body;
    size_t before = current_finding(overview);

    for (size_t i = 0; i < overview->board.slots.count; i++) {
        Slot slot = overview->board.slots.at[i];
        if (!rect_holds(slot.rect, x - body.x, y - body.y + overview->top)) continue;

        overview->cursor = slot.finding;
        overview->moved = true;
        return overview->cursor == before;
    }
    return false;
}

static SelectedSpan selected(Pane *pane) {
    return (SelectedSpan){session_run(pane->session), current_link((Overview *)pane).span};
}

static const Action *hints(Pane *pane) {
    static const Action actions[] = {DO_NEXT_RUN,    DO_ENTER,       DO_NEXT_PANE,    DO_FILTER,
                                     DO_PICK_TARGET, DO_PICK_MODULE, DO_PICK_ELEMENT, DO_DETAILS,
                                     DO_OPEN,        DO_RELOAD,      DO_FOLLOW,       DO_NOTHING};
    static const Action on_a_fix[] = {DO_WHAT_IF, DO_ENTER, DO_NEXT_PANE, DO_FILTER, DO_DETAILS, DO_NOTHING};

    const Finding *line = current_line(pane);
    if (line && line->fix) return on_a_fix;
    return pane->session->runs.count > 1 ? actions : actions + 1;
}

const PaneClass OVERVIEW_PANE = {
    .title = "Overview",
    .size = sizeof(Overview),
    .is_summary = true,
    .has_choice = has_choice,
    .free = free_overview,
    .invalidate = invalidate,
    .keep_place = keep_place,
    .views = views,
    .hints = hints,
    .bookmark = bookmark,
    .restore = restore,
    .prepare = prepare,
    .catch_up = catch_up,
    .draw = draw,
    .act = act,
    .click = click,
    .selected = selected,
    .finding = current_line,
};
