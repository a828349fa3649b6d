/* A table's figures as pictures: bars, stacks and histograms. */
#include "table_parts.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"
#include "track_colours.h"

#include <assert.h>

/* A part's colour, with a blank on each side. */
enum { SWATCH_WIDTH = 3 };

static const char REST[] = "rest";

static const struct {
    unsigned ink;
    uint32_t shade; /* where there is no colour */
    char ascii;
} STACK_PARTS[MAX_STACK] = {
    {INK_BLUE, GLYPH_BLOCK, '#'},         {INK_YELLOW, GLYPH_DARK_SHADE, '='}, {INK_GREEN, GLYPH_MEDIUM_SHADE, '+'},
    {INK_PURPLE, GLYPH_LIGHT_SHADE, ':'}, {INK_PINK, GLYPH_DOT, '.'},          {INK_GREY, GLYPH_HORIZONTAL, '-'},
};

unsigned stack_ink(size_t part) {
    assert(part < MAX_STACK);
    return STACK_PARTS[part].ink;
}

static Style stack_style(size_t part) { return style(stack_ink(part), 0); }

static uint32_t stack_glyph(const Grid *grid, size_t part) {
    uint32_t shade = grid->colour ? GLYPH_BLOCK : STACK_PARTS[part].shade;
    return glyph(grid, shade, STACK_PARTS[part].ascii);
}

static bool is_quantity(const TableColumn *column) { return !type_is_text(column->type) && column->type != TYPE_FLAG; }

/* The bar follows the sorted column where that is a quantity. */
static const TableColumn *bar_column(const TableView *view) {
    const Table *table = view->table;
    const TableColumn *sorted = table_view_sort_column(view, table);

    if (table->look.bar && sorted && is_quantity(sorted)) return sorted;
    return table_column(table, table->look.bar);
}

static long double largest_in(Table *table, const TableColumn *column) {
    if (table->look.longest_bar > 0 && column == table_column(table, table->look.bar)) return table->look.longest_bar;

    long double largest = 0;
    for (uint32_t item = 0; item < table->item_count; item++)
        largest = fmaxl(largest, fabsl(cell_size(table_cell(table, item, column))));
    return largest;
}

bool table_view_choose_bar(TableView *view) {
    const TableColumn *bar = bar_column(view);

    if (bar != view->measured_bar) {
        view->measured_bar = bar;
        view->largest = largest_in(view->table, bar);
    }
    return (bar && view->largest > 0) || view->table->look.stack[0];
}

static void draw_stack(Table *table, uint32_t item, Grid *grid, Rect line) {
    long double sizes[MAX_STACK];
    long double all = 0;
    for (size_t part = 0; part < MAX_STACK; part++) {
        sizes[part] = fmaxl(cell_size(cell_by_id(table, item, table->look.stack[part])), 0);
        all += sizes[part];
    }
    if (all <= 0 || !isfinite(all)) return;

    long double before = 0;
    for (size_t part = 0; part < MAX_STACK; part++) {
        int from = (int)lroundl(before / all * line.width);
        before += sizes[part];
        int to = (int)lroundl(before / all * line.width);

        grid_fill(grid, (Rect){line.x + from, line.y, to - from, 1}, stack_glyph(grid, part), stack_style(part));
    }
}

/* A bar that grows to the left from `end`. Unicode has blocks for that only in halves, and a sliver. */
static void draw_leftward(Grid *grid, int end, int y, double columns) {
    const double sliver = 0.25;
    Style look = style(INK_BETTER, 0);
    int halves = (int)MAX(lround(columns * 2), 1);
    int whole = halves / 2;

    grid_fill(grid, (Rect){end - whole, y, whole, 1}, glyph(grid, GLYPH_BLOCK, '#'), look);
    if (halves % 2 == 0) return;

    uint32_t tip = columns < sliver ? glyph(grid, GLYPH_RIGHT_EIGHTH, '|') : glyph(grid, GLYPH_RIGHT_HALF, '#');
    grid_put(grid, end - whole - 1, y, tip, look);
}

static void draw_diverging(Grid *grid, Rect line, double fraction) {
    int half = (line.width - 1) / 2;
    int middle = line.x + half;

    grid_put(grid, middle, line.y, glyph(grid, GLYPH_VERTICAL, '|'), DIM);
    if (fraction > 0) grid_bar(grid, middle + 1, line.y, half, fraction, style(INK_WORSE, 0));
    else if (fraction < 0) draw_leftward(grid, middle, line.y, -fraction * half);
}

/* What replaces a character of a bar beyond its inner part. */
static uint32_t rest_glyph(const Grid *grid, uint32_t drawn) {
    bool needs_shade = !grid->colour && drawn == GLYPH_BLOCK;
    return glyph(grid, needs_shade ? GLYPH_MEDIUM_SHADE : drawn, '=');
}

/* A row that is of one cause, or of kernels of one type, has the colour that this has everywhere. */
static unsigned bar_ink(Table *table, uint32_t item) {
    static const char *const ids[] = {"cause", "type"};

    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        const char *word = cell_by_id(table, item, ids[i]).text;
        for (PathCause cause = CAUSE_HOST; cause < CAUSES; cause++)
            if (same_text(word, CAUSE_WORDS[cause])) return cause_ink(cause);
    }
    return INK_BAR;
}

/* `inner` is NaN for a bar of one piece. */
static void draw_split_bar(Grid *grid, Rect line, double fraction, double inner, unsigned ink) {
    int length = grid_bar(grid, line.x, line.y, line.width, fraction, style(ink, 0));
    int inner_length = inner < fraction ? (int)lround(fmax(inner, 0) * line.width) : length;

    for (int x = line.x + inner_length; x < line.x + length; x++) {
        uint32_t drawn = grid_cell(grid, x, line.y)->character;
        grid_put(grid, x, line.y, rest_glyph(grid, drawn), style(INK_BAR_REST, 0));
    }
}

static double fraction_of_largest(const TableView *view, uint32_t item, const TableColumn *column) {
    return (double)(cell_size(table_cell(view->table, item, column)) / view->largest);
}

/* The part of the bar that has a tone of its own; NULL for none. */
static const TableColumn *inner_column(const TableView *view) {
    const Table *table = view->table;
    if (!view->measured_bar || !same_text(view->measured_bar->id, table->look.bar)) return NULL;
    return table_column(table, table->look.bar_part);
}

void table_view_draw_bar(const TableView *view, uint32_t item, Grid *grid, Rect line) {
    Table *table = view->table;
    if (table->look.stack[0]) {
        draw_stack(table, item, grid, line);
        return;
    }

    const TableColumn *bar = view->measured_bar;
    assert(bar);
    double fraction = fraction_of_largest(view, item, bar);
    if (bar->type == TYPE_DELTA) {
        draw_diverging(grid, line, fraction);
        return;
    }

    draw_split_bar(grid, line, fraction, fraction_of_largest(view, item, inner_column(view)), bar_ink(table, item));
}

/* A column's title after a swatch; cuts what it uses from the left of `line`. */
static void draw_key(Grid *grid, Rect *line, uint32_t swatch, unsigned ink, const char *title) {
    grid_put(grid, line->x, line->y, swatch, style(ink, 0));
    cut_left(line, grid_text(grid, line->x + 1, line->y, line->width - 1, title, DIM) + 2);
}

static bool has_two_tones(const TableView *view, const TableColumn *inner) {
    for (size_t row = view->top; row < MIN(view->shown.count, view->top + (size_t)view->body.height); row++) {
        uint32_t item = view->shown.at[row];
        if (fraction_of_largest(view, item, inner) < fraction_of_largest(view, item, view->measured_bar)) return true;
    }
    return false;
}

void table_view_explain_bar(const TableView *view, Grid *grid, Rect line) {
    const TableColumn *inner = inner_column(view);
    if (!inner || view->table->look.stack[0] || !has_two_tones(view, inner)) return;

    int first = display_width(inner->title, grid->ascii) + 1;
    if (first > line.width) return;

    draw_key(grid, &line, glyph(grid, GLYPH_BLOCK, '#'), INK_BAR, inner->title);
    if (line.width > (int)strlen(REST)) draw_key(grid, &line, rest_glyph(grid, GLYPH_BLOCK), INK_BAR_REST, REST);
}

static void draw_swatch(Grid *grid, int x, int y, size_t part) {
    grid_put(grid, x + 1, y, stack_glyph(grid, part), stack_style(part));
}

void stack_draw_legend(Table *table, uint32_t item, Grid *grid, Rect *line) {
    enum { ENTRY_WIDTH = 16 };

    for (size_t part = 0; part < MAX_STACK && table->look.stack[part]; part++) {
        if (line->width <= ENTRY_WIDTH) return;

        const TableColumn *column = table_column(table, table->look.stack[part]);
        Label share = label_percent(table_cell(table, item, column).number);
        Label entry = label_format("%.20s %.20s", column->title, share.text);

        draw_swatch(grid, line->x, line->y, part);
        int used = grid_text(grid, line->x + SWATCH_WIDTH, line->y, line->width - SWATCH_WIDTH, entry.text, DIM);
        cut_left(line, SWATCH_WIDTH + used + 1);
    }
}

static void draw_part(Grid *grid, Rect line, size_t part, const char *title, Cell cell, long double all) {
    enum { TITLE_WIDTH = 14, TIME_WIDTH = 9, SHARE_WIDTH = 8, LONGEST_BAR = 100 };
    double share = percent_of(cell_size(cell), all);
    int title_x = line.x + SWATCH_WIDTH;
    int time_x = title_x + TITLE_WIDTH;
    int share_x = time_x + TIME_WIDTH;
    int bar_x = share_x + SHARE_WIDTH + COLUMN_GAP;
    int bar_width = MIN(line.x + line.width - bar_x - 1, LONGEST_BAR);

    draw_swatch(grid, line.x, line.y, part);
    grid_text(grid, title_x, line.y, TITLE_WIDTH, title, PLAIN);
    grid_right(grid, time_x, line.y, TIME_WIDTH, label_time(cell_time(cell)).text, PLAIN);
    grid_right(grid, share_x, line.y, SHARE_WIDTH, label_percent(share).text, PLAIN);
    grid_bar(grid, bar_x, line.y, bar_width, share / 100, stack_style(part));
}

void breakdown_draw(Table *table, uint32_t item, Grid *grid, Rect rect) {
    const char *const *ids = table->look.breakdown;
    size_t parts = 0;
    while (parts < MAX_STACK && ids[parts]) parts++;

    long double all = 0;
    for (size_t part = 0; part < parts; part++) all += cell_size(cell_by_id(table, item, ids[part]));

    for (size_t part = 0; part < parts && rect.height > 0; part++) {
        const TableColumn *column = table_column(table, ids[part]);
        Rect line = cut_top(&rect, 1);
        draw_part(grid, line, part, column->title, table_cell(table, item, column), all);
    }
}

static void draw_bin(Grid *grid, int x, int y, uint32_t count, uint32_t most) {
    if (count) grid_put(grid, x, y, level_glyph((double)count / most, grid->ascii), style(INK_BAR, 0));
    else grid_put(grid, x, y, glyph(grid, GLYPH_DOT, ' '), DIM);
}

int histogram_draw(const Histogram *histogram, Grid *grid, Rect line) {
    uint32_t most = 1;
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++) most = MAX(most, histogram->bins[bin]);

    int used = grid_text(grid, line.x, line.y, line.width, label_time(histogram->low).text, DIM);
    used++;

    for (size_t bin = 0; bin < HISTOGRAM_BINS && used < line.width; bin++) {
        draw_bin(grid, line.x + used, line.y, histogram->bins[bin], most);
        used++;
    }
    used++;

    return used + grid_text(grid, line.x + used, line.y, line.width - used, label_time(histogram->high).text, DIM);
}
