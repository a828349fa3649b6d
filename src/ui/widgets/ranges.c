/* A table's rows as bars from a start to an end, on one ruler. */
#include "pictures.h"
#include "table_parts.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"
#include "tracetop/ui/glyphs.h"

typedef struct {
    long double from, to;
    bool in_cycles;
    int group_width, name_width;
    Rect bars;
} Ruler;

static long double size_at(Table *table, uint32_t item, const char *id) {
    return cell_size(cell_by_id(table, item, id));
}

static Ruler measure_ruler(Table *table, Rect rect, bool ascii) {
    enum { SHORTEST_BARS = 10 };
    const RangeColumns *ids = &table->look.range;
    Ruler ruler = {.in_cycles = table->run->clock.ticks_per_us == 0, .bars = rect};

    for (uint32_t item = 0; item < table->item_count; item++) {
        ruler.from = fminl(ruler.from, size_at(table, item, ids->start));
        ruler.to = fmaxl(ruler.to, size_at(table, item, ids->latest));
        ruler.group_width = MAX(ruler.group_width, display_width(text_by_id(table, item, ids->group), ascii) + 1);
        ruler.name_width = MAX(ruler.name_width, display_width(text_by_id(table, item, ids->name), ascii) + 1);
    }

    int for_words = rect.width - 1 - MAX(rect.width / 3, SHORTEST_BARS);
    ruler.group_width = MAX(MIN(ruler.group_width, for_words / 2), 0);
    ruler.name_width = MAX(MIN(ruler.name_width, for_words - ruler.group_width), 0);
    cut_left(&ruler.bars, 1 + ruler.group_width + ruler.name_width);
    return ruler;
}

static int column_of(const Ruler *ruler, long double time) {
    long double share = ruler->to > ruler->from ? (time - ruler->from) / (ruler->to - ruler->from) : 0;
    return ruler->bars.x + (int)lroundl(CLAMP(share, 0, 1) * (ruler->bars.width - 1));
}

static void draw_ticks(const Ruler *ruler, Grid *grid, int y) {
    enum { TICK_SPACING = 10 };
    if (ruler->to <= ruler->from || ruler->bars.width <= 0) return;

    if (ruler->bars.width < 3 * TICK_SPACING) {
        Label end = label_format("to %.20s", label_time(time_of_size(ruler->to, ruler->in_cycles)).text);
        grid_right(grid, ruler->bars.x, y, ruler->bars.width, end.text, DIM);
        return;
    }

    long double step = round_step((ruler->to - ruler->from) * TICK_SPACING / ruler->bars.width);
    long double first = ceill(ruler->from / step);
    for (int tick = 0; (first + tick) * step <= ruler->to; tick++) {
        long double time = (first + tick) * step;
        Label label = label_instant(time_of_size(time, ruler->in_cycles), time_of_size(step, ruler->in_cycles));
        int x = column_of(ruler, time), width = (int)strlen(label.text);
        if (x + 1 + width > ruler->bars.x + ruler->bars.width) break;

        grid_put(grid, x, y, glyph(grid, GLYPH_LEFT_EIGHTH, '|'), DIM);
        grid_text(grid, x + 1, y, width, label.text, DIM);
    }
}

static void draw_range(Table *table, uint32_t item, const Ruler *ruler, Grid *grid, int y, bool is_selected) {
    const RangeColumns *ids = &table->look.range;
    long double start = size_at(table, item, ids->start);
    if (isnan(start)) {
        grid_text(grid, ruler->bars.x, y, ruler->bars.width, "a total only", DIM);
        return;
    }

    int from = column_of(ruler, start), to = MAX(column_of(ruler, size_at(table, item, ids->end)), from);
    int latest = column_of(ruler, size_at(table, item, ids->latest));
    Style look = style(is_selected ? INK_BAR : INK_BAR_REST, 0);

    grid_fill(grid, (Rect){from, y, to - from + 1, 1}, glyph(grid, GLYPH_LOWER_EIGHTH + 5, '#'), look);
    grid_fill(grid, (Rect){to + 1, y, latest - to, 1}, glyph(grid, GLYPH_HORIZONTAL, '-'), look);
}

static void draw_words(Table *table, uint32_t item, const Ruler *ruler, Grid *grid, Rect line, bool is_selected) {
    const RangeColumns *ids = &table->look.range;
    Style look = is_selected ? SELECTED : PLAIN;

    grid_fill(grid, (Rect){line.x, line.y, ruler->group_width + ruler->name_width, 1}, ' ', look);
    if (is_selected) grid_put(grid, line.x, line.y, '>', look);
    grid_name(grid, line.x + 1, line.y, ruler->group_width - 1, text_by_id(table, item, ids->group), look);
    grid_name(grid, line.x + 1 + ruler->group_width, line.y, ruler->name_width - 1, text_by_id(table, item, ids->name),
              look);
}

void ranges_draw(TableView *view, Grid *grid, Rect rect) {
    if (rect.height <= RANGES_MARGIN) return;

    Ruler ruler = measure_ruler(view->table, rect, grid->ascii);
    draw_ticks(&ruler, grid, cut_top(&rect, 1).y);

    size_t top = scrolled_to(0, view->cursor, view->shown.count, rect.height - 1);
    for (size_t row = top; row < view->shown.count && rect.height > 1; row++) {
        Rect line = cut_top(&rect, 1);
        draw_words(view->table, view->shown.at[row], &ruler, grid, line, row == view->cursor);
        draw_range(view->table, view->shown.at[row], &ruler, grid, line.y, row == view->cursor);
    }

    Label legend = label_format("median start to end, %s latest end", grid->ascii ? "-" : "\u2500");
    grid_text(grid, rect.x + 1, rect.y, rect.width - 1, legend.text, DIM);
}
