/* The findings, as lines to read and to follow. */
#include "../overlays/help.h"
#include "pane.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/findings.h"

enum { ROOMY_HEIGHT = 30, STRIP_LABEL = 8, VALUE_WIDTH = 11, SHARE_WIDTH = 7 };

/* From this size the first frame does not wait for the verdict. */
enum { SPANS_FOR_LATE_VERDICT = 100000 };

typedef struct {
    Pane pane;
    Findings *findings; /* NULL until prepared */
    size_t cursor;      /* among the findings */
    bool moved;
    IndexList lines; /* the finding on each line, from the last drawing */
    size_t top;      /* among those */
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
    vec_free(&overview->lines);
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

static bool can_select(const Overview *overview, size_t finding) {
    return finding < overview->findings->lines.count && overview->findings->lines.at[finding].kind != LINE_HEADING;
}

/* Moves the cursor off a heading. */
static void settle_cursor(Overview *overview, bool forward) {
    size_t count = overview->findings->lines.count, cursor = MIN(overview->cursor, MAX(count, 1) - 1);

    if (!forward)
        while (cursor > 0 && !can_select(overview, cursor)) cursor--;
    while (cursor + 1 < count && !can_select(overview, cursor)) cursor++;
    overview->cursor = cursor;
}

static bool prepare(Pane *pane, Error *error) {
    Overview *overview = (Overview *)pane;
    Query query = session_query(pane->session, NULL);

    if (!query.cache->verdict && query.run->span_count < SPANS_FOR_LATE_VERDICT) overview_find_verdict(&query);
    if (!overview->findings) overview->findings = overview_compute(&query, error);
    if (!overview->findings) return false;

    settle_cursor(overview, true);
    return true;
}

static bool catch_up(Pane *pane) {
    Overview *overview = (Overview *)pane;
    Query query = session_query(pane->session, NULL);
    if (!overview->findings || query.cache->verdict || !selection_is_whole(query.selection)) return false;
    if (!overview_find_verdict(&query)) return false;

    overview->cursor = overview->moved ? overview->cursor + query.cache->verdict->lines.count : 0;
    invalidate(pane, STALE_ANSWERS);
    return true;
}

static Rect text_area(Rect rect) { return (Rect){rect.x + 3, rect.y, rect.width - 4, rect.height}; }

static void draw_bar(const Finding *bar, Grid *grid, Rect rect, Style look) {
    Rect area = text_area(rect);
    int name_width = CLAMP(rect.width * 3 / 5, 16, 72) - 4, text_width = name_width + VALUE_WIDTH + SHARE_WIDTH + 1;

    grid_fill(grid, (Rect){area.x, area.y, text_width, 1}, ' ', look);
    grid_name(grid, area.x, area.y, name_width, bar->text, look);
    grid_right(grid, area.x + name_width, area.y, VALUE_WIDTH, bar->value.text, look);
    grid_right(grid, area.x + name_width + VALUE_WIDTH, area.y, SHARE_WIDTH, bar->share.text, look);
    grid_bar(grid, area.x + text_width + 1, area.y, area.width - text_width - 1, bar->fraction, style(INK_BAR, 0));
}

static void draw_strip(const Finding *finding, Grid *grid, Rect area, Style look) {
    Text strip = {0};
    activity_strip(finding->buckets, area.width - STRIP_LABEL, grid->ascii, &strip);

    grid_text(grid, area.x, area.y, STRIP_LABEL, finding->text, look);
    grid_text(grid, area.x + STRIP_LABEL, area.y, area.width - STRIP_LABEL, text_str(&strip), style(INK_BAR, 0));
    vec_free(&strip);
}

/* Its first `skip` lines are above the screen. */
static void draw_finding(const Finding *finding, Grid *grid, Rect rect, int skip, bool current) {
    Style look = current ? SELECTED : PLAIN;
    if (current) grid_put(grid, rect.x, rect.y, '>', ACCENT);

    switch (finding->kind) {
    case LINE_HEADING:
        grid_text(grid, rect.x + 1, rect.y + rect.height - 1, rect.width - 1, finding->text, ACCENT);
        break;
    case LINE_BAR: draw_bar(finding, grid, rect, look); break;
    case LINE_STRIP: draw_strip(finding, grid, text_area(rect), look); break;
    case LINE_FINDING: grid_wrap_from(grid, text_area(rect), skip, finding->text, look); break;
    case LINE_ALERT:
        if (!skip) grid_put(grid, rect.x + 1, rect.y, '!', style(INK_ALERT, LOOK_BOLD));
        grid_wrap_from(grid, text_area(rect), skip, finding->text, current ? SELECTED : style(INK_ALERT, 0));
        break;
    }
}

static int height_of(const Finding *finding, Grid *grid, Rect rect) {
    if (finding->kind == LINE_HEADING) return rect.height >= ROOMY_HEIGHT ? 2 : 1;
    if (finding->kind == LINE_BAR || finding->kind == LINE_STRIP) return 1;

    return grid_wrap(grid, text_area((Rect){.x = rect.x, .width = rect.width}), finding->text, PLAIN);
}

/* Lists the lines, and scrolls so that all of the cursor's show. */
static void lay_out(Overview *overview, Grid *grid, Rect rect) {
    IndexList *lines = &overview->lines;
    size_t cursor_first = 0, cursor_last = 0;

    lines->count = 0;
    for (uint32_t i = 0; i < overview->findings->lines.count; i++) {
        size_t first = lines->count;
        for (int left = height_of(&overview->findings->lines.at[i], grid, rect); left > 0; left--) vec_push(lines, i);
        if (i != overview->cursor) continue;

        cursor_first = i == 1 ? 0 : first; /* the first finding keeps its heading in view */
        cursor_last = MAX(lines->count, 1) - 1;
    }
    overview->top = MIN(scrolled_to(overview->top, cursor_last, lines->count, rect.height), cursor_first);
}

static void draw(Pane *pane, Grid *grid, Rect rect) {
    Overview *overview = (Overview *)pane;
    const IndexList *lines = &overview->lines;
    lay_out(overview, grid, rect);

    Rect rest = rect;
    size_t at = overview->top;
    while (at < lines->count && rest.height > 0) {
        uint32_t finding = lines->at[at];
        size_t first = at, end = at;
        while (first > 0 && lines->at[first - 1] == finding) first--;
        while (end < lines->count && lines->at[end] == finding) end++;

        draw_finding(&overview->findings->lines.at[finding], grid, cut_top(&rest, (int)(end - at)), (int)(at - first),
                     finding == overview->cursor);
        at = end;
    }

    if (lines->count > overview->top + (size_t)rect.height)
        grid_put(grid, rect.x + rect.width - 1, rect.y + rect.height - 1, glyph(grid, 0x2193, 'v'), ACCENT);
}

static Link current_link(const Overview *overview) {
    const Findings *findings = overview->findings;
    return overview->cursor < findings->lines.count ? findings->lines.at[overview->cursor].link : NO_LINK;
}

static Outcome act(Pane *pane, Action action) {
    Overview *overview = (Overview *)pane;

    if (action == DO_ENTER) {
        Link link = current_link(overview);
        if (link.pane != PANE_NONE) return (Outcome){OUTCOME_FOLLOW, .link = link};
        return (Outcome){OUTCOME_PAGE, .page = repairs_page(session_run(pane->session))};
    }

    size_t before = overview->cursor;
    if (!action_moves(action, pane->session->body.height, overview->findings->lines.count, &overview->cursor))
        return outcome(OUTCOME_UNUSED);

    settle_cursor(overview, overview->cursor > before);
    overview->moved = true;
    return outcome(OUTCOME_DONE);
}

static bool click(Pane *pane, int x, int y) {
    Overview *overview = (Overview *)pane;
    size_t line = overview->top + (size_t)(y - pane->session->body.y), before = overview->cursor;
    (void)x;

    if (line >= overview->lines.count || !can_select(overview, overview->lines.at[line])) return false;
    overview->cursor = overview->lines.at[line];
    return overview->cursor == before;
}

static SelectedSpan selected(Pane *pane) {
    return (SelectedSpan){session_run(pane->session), current_link((Overview *)pane).span};
}

static const Action *hints(Pane *pane) {
    static const Action actions[] = {DO_NEXT_RUN,    DO_ENTER,       DO_NEXT_PANE,    DO_FILTER,
                                     DO_PICK_TARGET, DO_PICK_MODULE, DO_PICK_ELEMENT, DO_DETAILS,
                                     DO_OPEN,        DO_RELOAD,      DO_NOTHING};
    return pane->session->runs.count > 1 ? actions : actions + 1;
}

const PaneClass OVERVIEW_PANE = {
    .title = "Overview",
    .size = sizeof(Overview),
    .is_summary = true,
    .has_choice = has_choice,
    .free = free_overview,
    .invalidate = invalidate,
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
};
