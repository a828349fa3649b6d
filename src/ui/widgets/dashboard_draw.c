/* A dashboard's panels: sentences, lists with bars, causes and activity. */
#include "dashboard.h"
#include "table_parts.h"
#include "tracetop/base/demangle.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"
#include "tracetop/ui/glyphs.h"
#include "track_colours.h"

/* Latency and the unexplained lie side by side here, so they cannot share their grey. */
static void fill_with_cause(Grid *grid, Rect rect, PathCause cause) {
    uint32_t shade = grid->colour && !grid->ascii ? GLYPH_BLOCK : cause_glyph(grid, cause);
    grid_fill(grid, rect, shade, style(cause == CAUSE_LATENCY ? INK_PINK : cause_ink(cause), 0));
}

/* Less than a nanosecond comes from rounding. */
static bool has_cause(const Finding *finding, int cause) { return finding->causes_ns[cause] >= 1; }

static long double sum_of_causes(const Finding *finding) {
    long double all = 0;

    for (int cause = 0; cause < CAUSES; cause++) all += finding->causes_ns[cause];
    return all;
}

static void draw_causes(const Finding *finding, Grid *grid, Rect rect) {
    long double all = sum_of_causes(finding), before = 0;

    for (int cause = 0; all > 0 && cause < CAUSES; cause++) {
        int from = (int)lroundl(before / all * rect.width);
        before += finding->causes_ns[cause];
        int to = (int)lroundl(before / all * rect.width);

        fill_with_cause(grid, (Rect){rect.x + from, rect.y, to - from, rect.height}, (PathCause)cause);
    }
}

static int draw_legend(const Finding *finding, Grid *grid, Rect rect, Style look) {
    enum { SWATCH_WIDTH = 2 };
    int x = 0, line = 0;

    for (int cause = 0; cause < CAUSES; cause++) {
        if (!has_cause(finding, cause)) continue;

        Label time = label_time((Time){finding->causes_ns[cause], NAN});
        Label entry = label_format("%s %.20s", CAUSE_WORDS[cause], time.text);
        int width = SWATCH_WIDTH + (int)strlen(entry.text);
        if (x && x + width > rect.width) {
            x = 0;
            line++;
        }

        if (line < rect.height) {
            fill_with_cause(grid, (Rect){rect.x + x, rect.y + line, 1, 1}, (PathCause)cause);
            grid_text(grid, rect.x + x + SWATCH_WIDTH, rect.y + line, rect.width - x - SWATCH_WIDTH, entry.text, look);
        }
        x += width + COLUMN_GAP;
    }
    return line + 1;
}

int causes_legend_height(const Finding *finding, int width) {
    return draw_legend(finding, NULL, (Rect){.width = width}, PLAIN);
}

static void draw_breakdown(const Finding *finding, Grid *grid, Rect rect, Style look) {
    Rect legend = cut_bottom(&rect, causes_legend_height(finding, rect.width));

    draw_causes(finding, grid, rect);
    draw_legend(finding, grid, legend, look);
}

enum { VALUE, SHARE, NOTE, FIGURES };

/* A bar gets at least one of so many parts of a row. */
enum { BAR_PARTS = 6 };

/* The widths of a list's columns. A figure's includes the gap before it, and is 0 if no line has it. */
typedef struct {
    int name, figures[FIGURES];
    double longest_bar;
} Columns;

static const char *figure_of(const Finding *line, int figure) {
    const Label *labels[FIGURES] = {[VALUE] = &line->value, [SHARE] = &line->share, [NOTE] = &line->note};
    return labels[figure]->text;
}

static void widen_figures(Columns *columns, const Finding *line, const Finding *heading) {
    for (int figure = 0; figure < FIGURES; figure++) {
        size_t length = strlen(figure_of(line, figure)), title = strlen(figure_of(heading, figure));
        if (length) columns->figures[figure] = MAX(columns->figures[figure], (int)MAX(length, title) + COLUMN_GAP);
    }
}

int row_width(const Finding *line, bool ascii) {
    Columns columns = {0};
    widen_figures(&columns, line, line);

    int width = display_width(line->text, ascii);
    for (int figure = 0; figure < FIGURES; figure++) width += columns.figures[figure];
    return width * BAR_PARTS / (BAR_PARTS - 1) + 2 * PANEL_INSET + 1;
}

/* Names come before bars, and reach beyond the title so that the figures' own titles fit in the frame. */
static Columns measure_columns(const Dashboard *board, const Panel *panel, const Findings *findings, bool ascii) {
    Columns columns = {0};
    int room = panel->rect.width - 2 * PANEL_INSET - 1;

    for (size_t i = panel->first_slot; i < panel->end_slot; i++) {
        const Finding *line = &findings->lines.at[board->slots.at[i].finding];
        if (line->kind != LINE_BAR && line->kind != LINE_STACK) continue;

        Demangled scratch;
        columns.name = MAX(columns.name, display_width(demangled(line->text, &scratch), ascii));
        columns.longest_bar = fmax(columns.longest_bar, line->fraction);
        widen_figures(&columns, line, panel->heading);
    }

    if (*panel->heading->value.text) columns.name = MAX(columns.name, display_width(panel->heading->text, ascii));
    room -= room / BAR_PARTS;
    for (int figure = 0; figure < FIGURES; figure++) room -= columns.figures[figure];
    columns.name = MAX(MIN(columns.name, room), 0);
    return columns;
}

static void draw_row(const Finding *line, const char *shortened, const Columns *columns, Grid *grid, Rect rect,
                     Style look) {
    Rect name = cut_left(&rect, columns->name);
    grid_fill(grid, name, ' ', look);
    grid_text(grid, name.x, name.y, name.width, shortened, look);

    for (int figure = 0; figure < FIGURES; figure++) {
        Rect cell = cut_left(&rect, columns->figures[figure]);
        grid_fill(grid, cell, ' ', look);
        grid_right(grid, cell.x, cell.y, cell.width, figure_of(line, figure), look);
    }

    cut_left(&rect, 1);
    double length = line->fraction > 0 ? line->fraction / columns->longest_bar : 0;
    if (line->kind == LINE_BAR) grid_bar(grid, rect.x, rect.y, rect.width, length, style(INK_BAR, 0));
    else draw_causes(line, grid, (Rect){rect.x, rect.y, (int)lround(length * rect.width), 1});
}

static void draw_strip(const Finding *finding, Grid *grid, Rect rect, Style look) {
    enum { LABEL_WIDTH = 7 };
    Rect label = cut_left(&rect, LABEL_WIDTH);
    grid_text(grid, label.x, label.y + label.height - 1, label.width, finding->text, look);
    if (rect.width <= 0) return;
    if (rect.height > 2) cut_top(&rect, 1);

    double *heights = activity_heights(finding->buckets, (size_t)rect.width);
    for (int x = 0; x < rect.width; x++) {
        for (int level = 0; level < rect.height; level++) {
            double filled = fmin(heights[x] * rect.height - level, 1);
            int y = rect.y + rect.height - 1 - level;
            if (filled > 0) grid_put(grid, rect.x + x, y, level_glyph(filled, grid->ascii), style(INK_BAR, 0));
        }
    }
    free(heights);
}

static void draw_finding(const Finding *finding, const char *shortened, const Columns *columns, Grid *grid, Rect rect,
                         Style look) {
    Rect margin = cut_left(&rect, 2);
    Rect sentence = {rect.x + 1, rect.y, rect.width - 1, rect.height};
    if (look.look & LOOK_REVERSE) grid_put(grid, margin.x, margin.y, '>', ACCENT);

    switch (finding->kind) {
    case LINE_HEADING: break;
    case LINE_BAR:
    case LINE_STACK: draw_row(finding, shortened, columns, grid, rect, look); break;
    case LINE_BREAKDOWN: draw_breakdown(finding, grid, rect, look); break;
    case LINE_STRIP: draw_strip(finding, grid, rect, look); break;
    case LINE_FINDING:
        grid_put(grid, margin.x + 1, margin.y, glyph(grid, GLYPH_DOT, '-'), DIM);
        grid_wrap(grid, sentence, finding->text, look);
        break;
    case LINE_ALERT:
        grid_put(grid, margin.x + 1, margin.y, '!', style(INK_ALERT, LOOK_BOLD));
        grid_wrap(grid, sentence, finding->text, look.look & LOOK_REVERSE ? look : style(INK_ALERT, look.look));
        break;
    }
}

/* In the frame beneath, the causes that a panel's stacks are made of. */
static void draw_key(const Dashboard *board, const Panel *panel, const Findings *findings, Grid *grid) {
    enum { KEPT_FOR_COUNT = 10 };
    Rect line = {panel->rect.x + PANEL_INSET, panel->rect.y + panel->rect.height - 1,
                 panel->rect.width - 2 * PANEL_INSET - KEPT_FOR_COUNT, 1};

    for (int cause = 0; cause < CAUSES; cause++) {
        bool is_used = false;
        for (size_t i = panel->first_slot; i < panel->end_slot; i++) {
            const Finding *stack = &findings->lines.at[board->slots.at[i].finding];
            if (stack->kind == LINE_STACK && has_cause(stack, cause)) is_used = true;
        }

        Label entry = label_format("   %s ", CAUSE_WORDS[cause]);
        if (!is_used || (int)strlen(entry.text) > line.width) continue;

        int used = grid_text(grid, line.x, line.y, line.width, entry.text, DIM);
        fill_with_cause(grid, (Rect){line.x + 1, line.y, 1, 1}, (PathCause)cause);
        cut_left(&line, used - 1);
    }
}

/* The figures' titles stand in the frame above them. */
static void draw_panel_frame(const Panel *panel, const Columns *columns, Grid *grid) {
    Rect inside = grid_box(grid, panel->rect, panel->heading->text);
    int free_from = inside.x + display_width(panel->heading->text, grid->ascii);
    int x = inside.x + 1 + columns->name;

    for (int figure = 0; figure < FIGURES; figure++) {
        const char *title = figure_of(panel->heading, figure);
        Label padded = label_format(" %.20s ", title);
        int width = (int)strlen(padded.text);

        x += columns->figures[figure];
        if (*title && columns->figures[figure] && x + 1 - width >= free_from)
            grid_text(grid, x + 1 - width, panel->rect.y, width, padded.text, DIM);
    }

    if (panel->is_cut || panel->heading->is_excerpt) {
        Label shown = label_format(" first %zu ", panel->end_slot - panel->first_slot);
        grid_right(grid, inside.x, inside.y + inside.height, inside.width, shown.text, DIM);
    }
}

static void draw_panel(const Dashboard *board, const Panel *panel, const Findings *findings, size_t cursor,
                       Grid *grid) {
    Columns columns = measure_columns(board, panel, findings, grid->ascii);
    bool is_bare = panel->heading->place == PLACE_TOP;
    if (!is_bare) draw_panel_frame(panel, &columns, grid);
    draw_key(board, panel, findings, grid);

    size_t count = panel->end_slot - panel->first_slot;
    ListedName *names = xcalloc(count, sizeof *names);
    Strings spellings = {0};
    for (size_t i = 0; i < count; i++) {
        const Finding *line = &findings->lines.at[board->slots.at[panel->first_slot + i].finding];
        Demangled scratch;
        bool is_row = line->kind == LINE_BAR || line->kind == LINE_STACK;

        names[i].raw = is_row ? strings_keep(&spellings, demangled(line->text, &scratch)) : "";
        names[i].width = columns.name;
    }
    fit_names_apart(names, count, grid->ascii);

    for (size_t i = 0; i < count; i++) {
        Slot slot = board->slots.at[panel->first_slot + i];
        Style look = is_bare ? BOLD : PLAIN;

        draw_finding(&findings->lines.at[slot.finding], text_str(&names[i].shown), &columns, grid, slot.rect,
                     slot.finding == cursor ? SELECTED : look);
        vec_free(&names[i].shown);
    }
    strings_free(&spellings);
    free(names);
}

void dashboard_draw(const Dashboard *board, const Findings *findings, size_t cursor, int top, Grid *grid, Rect rect) {
    if (rect.width <= 0 || rect.height <= 0) return;

    Grid page = {.ascii = grid->ascii, .colour = grid->colour};
    grid_reset(&page, rect.width, top + rect.height);
    for (size_t i = 0; i < board->panels.count; i++) draw_panel(board, &board->panels.at[i], findings, cursor, &page);

    for (int y = 0; y < rect.height; y++)
        memcpy(grid_cell(grid, rect.x, rect.y + y), grid_cell(&page, 0, top + y),
               (size_t)rect.width * sizeof(GridCell));
    grid_free(&page);

    if (board->height > top + rect.height)
        grid_put(grid, rect.x + rect.width - 1, rect.y + rect.height - 1, glyph(grid, 0x2193, 'v'), ACCENT);
}
