/* A flame graph on the grid: a legend, the boxes, a list in what room they leave, and the selected node's figures. */
#include "flame.h"
#include "table_parts.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/tree.h"
#include "tracetop/ui/glyphs.h"

enum { LEAST_CUT_NAME = 10, LEAST_LIST = 4, TALLEST_ROW = 4, FIGURE_WIDTH = 10, LIST_NAME = 64, STATUS_LINES = 2 };

typedef struct {
    const char *word;
    unsigned ink;
    uint32_t mark;
    char ascii;
} Meaning;

static const Meaning CHANGES[] = {
    [CHANGE_SAME] = {"same", INK_GREY, GLYPH_LEFT_EIGHTH, '|'},
    [CHANGE_SLOWER] = {"slower", INK_WORSE, GLYPH_POINT_UP, '^'},
    [CHANGE_FASTER] = {"faster", INK_BETTER, GLYPH_POINT_DOWN, 'v'},
    [CHANGE_ADDED] = {"added", INK_ORANGE, '+', '+'},
    [CHANGE_REMOVED] = {"removed", INK_BLUE, '-', '-'},
};

static const Meaning ROLES[ROLE_SUMMARY + 1] = {
    [ROLE_FRAME] = {"Python", INK_GREY, ' ', ' '}, [ROLE_ANNOTATION] = {"range", INK_KHAKI, ' ', ' '},
    [ROLE_STEP] = {"step", INK_PINK, ' ', ' '},    [ROLE_OPERATOR] = {"operator", INK_PURPLE, ' ', ' '},
    [ROLE_CALL] = {"runtime", INK_TEAL, ' ', ' '}, [ROLE_COMPUTE] = {"compute", INK_BLUE, ' ', ' '},
    [ROLE_COMM] = {"comm", INK_YELLOW, ' ', ' '},  [ROLE_COPY] = {"copy", INK_GREEN, ' ', ' '},
};

static const Node *call_node(const Flame *flame, uint32_t item) {
    return &((const Tree *)flame->view->table->data)->nodes.at[item];
}

/* NULL where a colour only tells names apart. */
static const Meaning *meaning_of(const Flame *flame, uint32_t item) {
    if (flame->compares) return &CHANGES[flame->nodes[item].change];

    const Run *run = flame->view->table->run;
    const Node *node = call_node(flame, item);
    if (!run_has_launches(run) || node->key || node->span == NONE || node->kind == NODE_HEADING) return NULL;

    const Meaning *meaning = &ROLES[span_role(run, node->span)];
    return meaning->word ? meaning : NULL;
}

static unsigned ink_of(const Flame *flame, uint32_t item) {
    /* None of these stands for a cause elsewhere. */
    static const unsigned by_name[] = {INK_TEAL, INK_ORANGE, INK_LIME, INK_SKY, INK_KHAKI};

    const Meaning *meaning = meaning_of(flame, item);
    if (meaning) return meaning->ink;
    if (run_has_launches(flame->view->table->run) || call_node(flame, item)->kind == NODE_REMAINDER) return INK_GREY;

    return by_name[hash_bytes(slice_of(flame_name(flame, item))) % COUNT_OF(by_name)];
}

static const char *time_word(const Flame *flame) {
    if (flame->kind == FLAME_DEVICE) return "device";
    return run_has_work(flame->view->table->run) ? "host" : "total";
}

/* The node's time, or in a comparison the change in it. */
static Cell figure_cell(const Flame *flame, uint32_t item) {
    static const char *const ids[2][2] = {{"total_ns", "device_ns"}, {"delta_ns", "delta_device_ns"}};
    return cell_by_id(flame->view->table, item, ids[flame->compares][flame->kind == FLAME_DEVICE]);
}

static Label figure_of(const Flame *flame, uint32_t item) {
    Text text = {0};
    cell_format(figure_cell(flame, item), flame->compares ? TYPE_DELTA : TYPE_TIME, &text);

    Label label = label_format("%s", text_str(&text));
    vec_free(&text);
    return label;
}

static void put_text(Grid *grid, Rect *line, const char *text, Style look) {
    cut_left(line, grid_text(grid, line->x, line->y, line->width, text, look));
}

static void draw_key(Grid *grid, Rect *line, const Meaning *meaning) {
    if ((int)strlen(meaning->word) + 4 > line->width) return;

    cut_left(line, 2);
    grid_put(grid, line->x, line->y, glyph(grid, meaning->mark, meaning->ascii), style(meaning->ink, LOOK_FILL));
    cut_left(line, 2);
    put_text(grid, line, meaning->word, PLAIN);
}

static void draw_legend(const Flame *flame, Grid *grid, Rect line) {
    put_text(grid, &line, "Width: ", DIM);
    put_text(grid, &line, label_format("%s time%s", time_word(flame), flame->compares ? ", A + B" : "").text, BOLD);

    if (flame->compares) {
        for (size_t i = 1; i <= COUNT_OF(CHANGES); i++) draw_key(grid, &line, &CHANGES[i % COUNT_OF(CHANGES)]);
        return;
    }

    if (grid->colour && !run_has_launches(flame->view->table->run))
        put_text(grid, &line, "  Colours only tell names apart.", DIM);

    bool is_drawn[COUNT_OF(ROLES)] = {0};
    for (size_t i = 0; grid->colour && i < flame->boxes.count; i++) {
        const Meaning *meaning = meaning_of(flame, flame->boxes.at[i].item);
        if (meaning && !flame->boxes.at[i].lumped) is_drawn[meaning - ROLES] = true;
    }

    for (size_t role = 0; role < COUNT_OF(ROLES); role++)
        if (is_drawn[role]) draw_key(grid, &line, &ROLES[role]);

    static const char hint[] = "  P hides Python, to show operators.";
    if (is_drawn[ROLE_FRAME] && !is_drawn[ROLE_OPERATOR] && (int)strlen(hint) <= line.width)
        put_text(grid, &line, hint, DIM);
}

static void draw_one_sided(const Flame *flame, Grid *grid, Rect line) {
    Text text = {0};

    if (flame->added || flame->removed)
        text_printf(&text, "%u added and %u removed; n visits each. ", flame->added, flame->removed);
    if (flame->widthless)
        text_printf(&text, "Tree has %u on one side with no %s time.", flame->widthless, time_word(flame));

    put_text(grid, &line, text_str(&text), PLAIN);
    vec_free(&text);
}

static void draw_zoom(const Flame *flame, Grid *grid, Rect line) {
    enum { LEVELS_NAMED = 3 };
    uint32_t level = vec_last(&flame->zooms);
    uint32_t first = level - MIN(level, LEVELS_NAMED);

    put_text(grid, &line, "Zoomed; Esc widens.", ACCENT);
    if (level) put_text(grid, &line, first ? " In ... > " : " In ", DIM);

    for (uint32_t at = first; at < level; at++) {
        int room = line.width / (int)(level - at);

        cut_left(&line, grid_name(grid, line.x, line.y, room, flame_name(flame, flame->path.at[at].item), DIM));
        if (at + 1 < level) put_text(grid, &line, " > ", DIM);
    }
}

static void draw_lump(const FlameBox *box, Grid *grid, Rect rect, Style look) {
    Label label = label_format("%u more", box->lumped);

    grid_fill(grid, rect, glyph(grid, GLYPH_LIGHT_SHADE, ':'), look);
    if ((int)strlen(label.text) < rect.width) grid_text(grid, rect.x + 1, rect.y, rect.width - 1, label.text, look);
}

/* The name, the figure and how many frames the box stands for, as far as each can be read. */
static void draw_label(const Flame *flame, const FlameBox *box, Grid *grid, Rect rect, Style look) {
    Label folded = label_format(" +%u frame%s", box->folded, plural(box->folded));
    int for_folded = box->folded ? (int)strlen(folded.text) : 0;
    if (rect.width - for_folded < LEAST_CUT_NAME) for_folded = 0;

    const char *name = flame_name(flame, box->item);
    if (rect.width < MIN(display_width(name, grid->ascii), LEAST_CUT_NAME)) return;

    int used = grid_name(grid, rect.x, rect.y, rect.width - for_folded, name, look);
    used += grid_text(grid, rect.x + used, rect.y, for_folded, folded.text, look);
    if (rect.height > 1) cut_top(&rect, 1);
    else cut_left(&rect, used + 2);

    Label figure = figure_of(flame, box->item);
    if ((int)strlen(figure.text) <= rect.width) put_text(grid, &rect, figure.text, look);
}

static void draw_node(const Flame *flame, const FlameBox *box, Grid *grid, Rect rect, bool is_selected) {
    uint32_t item = box->item;
    Style look = grid->colour ? style(ink_of(flame, item), LOOK_FILL) : PLAIN;
    if (is_selected) look = style(INK_PLAIN, LOOK_REVERSE | LOOK_BOLD);

    bool is_filled = grid->colour || is_selected;
    grid_fill(grid, rect, is_filled ? ' ' : glyph(grid, GLYPH_DOT, '.'), look);

    const Meaning *edge = &CHANGES[CHANGE_SAME], *change = &CHANGES[flame->nodes[item].change];
    grid_fill(grid, (Rect){rect.x, rect.y, 1, rect.height}, glyph(grid, edge->mark, edge->ascii), look);
    if (change != edge) grid_put(grid, rect.x, rect.y, glyph(grid, change->mark, change->ascii), look);

    cut_left(&rect, 1);
    draw_label(flame, box, grid, rect, look);
}

static void draw_box(const Flame *flame, const FlameBox *box, Grid *grid, bool is_selected) {
    Rect body = flame->body;
    Rect rect = {body.x + box->x, body.y + (box->row - flame->top) * flame->row_height, box->width, flame->row_height};
    if (rect.y < body.y || rect.y >= body.y + body.height) return;

    if (is_selected && !rect.width) {
        rect.x = MIN(rect.x, body.x + body.width - 1);
        rect.width = 1;
    }
    if (!rect.width) return;

    if (box->lumped) draw_lump(box, grid, rect, is_selected ? SELECTED : DIM);
    else draw_node(flame, box, grid, rect, is_selected);
}

/* Those that have something to see. */
static int count_rows(const Flame *flame, const FlameBox *selected) {
    int last = selected ? selected->row : 0;

    for (size_t i = 0; i < flame->boxes.count; i++)
        if (flame->boxes.at[i].width) last = MAX(last, flame->boxes.at[i].row);
    return last + 1;
}

/* Cuts the lines that it uses from the top of `rect`, and returns how many rows did not fit below them. */
static int draw_boxes(Flame *flame, Grid *grid, Rect *rect) {
    const FlameBox *selected = flame_selected_box(flame);
    int rows = count_rows(flame, selected);

    /* A second line holds the figure. Any more only fill the upper half of the screen. */
    int for_labels = rows * 2 + LEAST_LIST <= rect->height ? 2 : 1;
    flame->row_height = CLAMP(rect->height / 2 / rows, for_labels, TALLEST_ROW);
    flame->body = cut_top(rect, rows * flame->row_height);

    /* Some of what the selected node calls stays in sight. */
    int shown = MAX(flame->body.height / flame->row_height, 1), row = selected ? selected->row : 0;
    flame->top = CLAMP(flame->top, row + shown / 3 - shown + 1, row);
    flame->top = CLAMP(flame->top, 0, rows - shown);

    for (size_t i = 0; i < flame->boxes.count; i++) draw_box(flame, &flame->boxes.at[i], grid, false);
    if (selected) draw_box(flame, selected, grid, true);
    return rows - shown - flame->top;
}

static double listed_size(const Flame *flame, uint32_t item) {
    if (!flame->compares) return flame->nodes[item].width;
    return fmax(fabs((double)cell_size(figure_cell(flame, item))), 0);
}

static void draw_listed(const Flame *flame, uint32_t item, double largest, Grid *grid, Rect line) {
    Rect name = cut_left(&line, MIN(line.width / 2, LIST_NAME));
    Style look = item == flame_selected(flame) ? SELECTED : PLAIN;
    grid_name(grid, name.x, name.y, name.width, flame_name(flame, item), look);

    Rect figure = cut_left(&line, FIGURE_WIDTH + 2);
    grid_right(grid, figure.x, figure.y, FIGURE_WIDTH, figure_of(flame, item).text, PLAIN);

    if (flame->compares) {
        Rect word = cut_left(&line, FIGURE_WIDTH);
        put_text(grid, &word, CHANGES[flame->nodes[item].change].word, PLAIN);
    }
    if (largest > 0)
        grid_bar(grid, line.x, line.y, line.width, listed_size(flame, item) / largest, style(ink_of(flame, item), 0));
}

/* Lists the children of `parent` around the one at `place`, and cuts the lines that it uses from the top of `rect`. */
static void draw_children(Flame *flame, uint32_t parent, uint32_t place, Grid *grid, Rect *rect) {
    cut_top(rect, 1);
    Rect title = cut_top(rect, 1);
    put_text(grid, &title, parent == flame_top(flame) ? "At the top" : "In ", ACCENT);
    if (parent != flame_top(flame)) grid_name(grid, title.x, title.y, title.width, flame_name(flame, parent), ACCENT);

    const uint32_t *items = flame_children(flame, parent);
    uint32_t count = flame->nodes[parent].count;
    size_t first = scrolled_to(0, place, count, rect->height);
    size_t end = MIN(count, first + (size_t)rect->height);

    double largest = listed_size(flame, items[0]);
    for (size_t i = first; i < end; i++) largest = fmax(largest, listed_size(flame, items[i]));
    for (size_t i = first; i < end; i++) draw_listed(flame, items[i], largest, grid, cut_top(rect, 1));
}

/* The first node from `item` down whose time is divided, or the last that has children. In a comparison even a
 * narrow child may be what changed. */
static uint32_t past_wrappers(Flame *flame, uint32_t item) {
    const double nearly_all = 0.99;

    for (;;) {
        const FlameNode *node = &flame->nodes[item];
        uint32_t child = flame_children(flame, item)[0];
        bool only_wraps =
            flame->nodes[child].width >= nearly_all * node->shared && (node->count == 1 || !flame->compares);

        if (!only_wraps || !flame->nodes[child].count) return item;
        item = child;
    }
}

/* Narrow boxes have no room for their names, so what the selected node calls is also listed, and then what the
 * widest of those calls. A leaf is listed among its siblings. */
static void draw_lists(Flame *flame, Grid *grid, Rect rect) {
    enum { LEAST_LINES = 3 };
    uint32_t item = flame_selected(flame);
    if (!flame->nodes[item].count)
        draw_children(flame, flame_parent(flame, item), flame->nodes[item].place, grid, &rect);

    while (flame->nodes[item].count && rect.height >= LEAST_LINES) {
        item = past_wrappers(flame, item);
        draw_children(flame, item, 0, grid, &rect);
        item = flame_children(flame, item)[0];
    }
}

typedef struct {
    const char *column;
    const char *before, *after; /* its cell */
} Fact;

static const Fact *facts_of(const Flame *flame) {
    static const Fact of_total[] = {{"self_ns", "self ", ""},
                                    {"calls", "calls ", ""},
                                    {"pct_parent", "", " of parent"},
                                    {"pct_wall", "", " of wall"},
                                    {0}};
    static const Fact of_device[] = {{"calls", "calls ", ""}, {0}};
    static const Fact of_change[] = {{"a_ns", "A ", ""},          {"b_ns", "B ", ""},          {"ratio", "", ""},
                                     {"a_calls", "A calls ", ""}, {"b_calls", "B calls ", ""}, {0}};
    static const Fact of_device_change[] = {{"a_device_ns", "A ", ""},
                                            {"b_device_ns", "B ", ""},
                                            {"a_calls", "A calls ", ""},
                                            {"b_calls", "B calls ", ""},
                                            {0}};

    if (flame->kind == FLAME_DEVICE) return flame->compares ? of_device_change : of_device;
    return flame->compares ? of_change : of_total;
}

static void describe_selected(const Flame *flame, Text *text) {
    Table *table = flame->view->table;
    uint32_t item = flame_selected(flame);
    const FlameNode *node = &flame->nodes[item];

    if (flame->compares) {
        const Diff *diff = table->data;
        bool is_per_call = flame->kind != FLAME_DEVICE && diff->stat != STAT_TOTAL;
        text_printf(text, "%s%s ", CHANGES[node->change].word, is_per_call ? " per call" : "");
    } else {
        text_printf(text, "%s ", time_word(flame));
    }
    text_add(text, figure_of(flame, item).text);

    if (!flame->compares && flame->kind == FLAME_DEVICE)
        text_printf(text, "  %s of the device time",
                    label_percent(percent_of(node->width, flame->nodes[flame_top(flame)].width)).text);

    for (const Fact *fact = facts_of(flame); fact->column; fact++) {
        const TableColumn *column = table_column(table, fact->column);
        Cell cell = table_cell(table, item, column);
        if (isnan(cell_size(cell))) continue;

        text_printf(text, "  %s", fact->before);
        cell_format(cell, column->type, text);
        text_add(text, fact->after);
    }
}

static void draw_status(const Flame *flame, Grid *grid, Rect rect, int rows_below) {
    Rect line = cut_top(&rect, 1);
    Text text = {0};

    if (flame->top) text_printf(&text, "%d rows above", flame->top);
    if (rows_below > 0) text_join(&text, ", ", label_format("%d rows below", rows_below).text);
    if (text.count) line.width -= grid_right(grid, line.x, line.y, line.width, text_str(&text), DIM) + 2;
    grid_name(grid, line.x, line.y, line.width, flame_name(flame, flame_selected(flame)), BOLD);

    text.count = 0;
    describe_selected(flame, &text);
    if (rect.height) put_text(grid, &rect, text_str(&text), PLAIN);
    vec_free(&text);
}

void flame_draw(Flame *flame, Grid *grid, Rect rect) {
    table_view_draw_notes(flame->view, grid, &rect);
    cut_left(&rect, 1);
    rect.width = MAX(rect.width - 1, 1);

    if (!flame->path.count) {
        grid_wrap(grid, rect, label_format("No selected span has %s time.", time_word(flame)).text, PLAIN);
        return;
    }

    flame_lay_out(flame, rect.width);
    Rect status = cut_bottom(&rect, STATUS_LINES);
    if (rect.height > 1) draw_legend(flame, grid, cut_top(&rect, 1));
    if (rect.height > 1 && (flame->added || flame->removed || flame->widthless))
        draw_one_sided(flame, grid, cut_top(&rect, 1));
    if (rect.height > 1 && flame->zooms.count) draw_zoom(flame, grid, cut_top(&rect, 1));

    int rows_below = draw_boxes(flame, grid, &rect);
    if (rect.height >= LEAST_LIST) {
        cut_bottom(&rect, 1);
        draw_lists(flame, grid, rect);
    }
    if (status.height) draw_status(flame, grid, status, rows_below);
}
