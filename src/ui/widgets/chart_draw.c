/* A table's chart: a legend, two scales and the series between them. */
#include "table_parts.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"

enum { SCALE_WIDTH = 10, LABEL_SPACING = 14, EIGHTHS = 8 };

/* An axis's extent; in powers of ten if it is logarithmic. */
typedef struct {
    const ChartAxis *axis;
    double low, high;
} Scale;

typedef struct {
    Grid *grid;
    Rect area;
    Scale x, y;
    uint32_t item;
} Plot;

static bool is_shown(const ChartSeries *series, uint32_t item) { return series->item == NONE || series->item == item; }

static double on_axis(const ChartAxis *axis, double value) { return axis->is_logarithmic ? log10(value) : value; }

/* From 0 to 1; not finite for a value that has no place. */
static double position(const Scale *scale, double value) {
    return (on_axis(scale->axis, value) - scale->low) / (scale->high - scale->low);
}

static void widen(Scale *scale, double value) {
    double place = on_axis(scale->axis, value);
    if (!isfinite(place)) return;

    scale->low = MIN(scale->low, place);
    scale->high = MAX(scale->high, place);
}

/* Labels start from the low end. Rows are too few to spend on reaching a round high end. */
static void round_off(Scale *scale) {
    if (scale->axis->is_logarithmic) {
        scale->low = floor(scale->low);
        scale->high = MAX(scale->high, scale->low + 1);
    }
    if (scale->high <= scale->low) scale->high = scale->low + 1;
}

/* False if there is nothing to draw. */
static bool measure(const Chart *chart, Plot *plot) {
    plot->x = (Scale){&chart->x, INFINITY, -INFINITY};
    plot->y = (Scale){&chart->y, INFINITY, -INFINITY};
    widen(&plot->y, 0);

    for (size_t i = 0; i < chart->series.count; i++) {
        const ChartSeries *series = &chart->series.at[i];
        if (!is_shown(series, plot->item)) continue;

        for (size_t p = 0; p < series->points.count; p++) {
            widen(&plot->x, series->points.at[p].x);
            widen(&plot->y, series->points.at[p].y);
        }
    }
    if (!isfinite(plot->x.low) || !isfinite(plot->y.low)) return false;

    round_off(&plot->x);
    round_off(&plot->y);
    return true;
}

/* Which of `count` equal parts holds a position. */
static int part_at(double fraction, int count) { return (int)CLAMP(fraction * count, 0, count - 1); }

static int row_at(const Plot *plot, double fraction) {
    return plot->area.y + plot->area.height - 1 - part_at(fraction, plot->area.height);
}

static Style tone_style(Tone tone) {
    static const unsigned inks[] = {[TONE_FIRST] = INK_BAR, [TONE_SECOND] = INK_HUE + 1, [TONE_BACKGROUND] = INK_GREY};
    return style(inks[tone], 0);
}

static uint32_t series_glyph(const Grid *grid, const ChartSeries *series) {
    if (series->form == SERIES_LINE) return glyph(grid, GLYPH_HORIZONTAL, '.');
    if (series->form == SERIES_POINTS) return series->tone == TONE_FIRST ? glyph(grid, GLYPH_DISC, 'o') : '+';
    if (series->tone == TONE_BACKGROUND) return glyph(grid, GLYPH_LIGHT_SHADE, '.');
    return glyph(grid, GLYPH_BLOCK, '#');
}

static void draw_column(const Plot *plot, const ChartSeries *series, int column, double height) {
    Grid *grid = plot->grid;
    int eighths = (int)ceil(CLAMP(position(&plot->y, height), 0, 1) * plot->area.height * EIGHTHS);
    bool is_fine = !grid->ascii && series->tone != TONE_BACKGROUND;

    for (int y = plot->area.y + plot->area.height - 1; eighths > 0; y--, eighths -= EIGHTHS) {
        uint32_t character = series_glyph(grid, series);
        if (eighths < EIGHTHS && is_fine) character = GLYPH_LOWER_EIGHTH + (uint32_t)eighths - 1;

        grid_put(grid, plot->area.x + column, y, character, tone_style(series->tone));
    }
}

static void draw_area(const Plot *plot, const ChartSeries *series) {
    size_t next = 0;
    double held = 0;

    for (int column = 0; column < plot->area.width; column++) {
        double greatest = held;
        while (next < series->points.count &&
               part_at(position(&plot->x, series->points.at[next].x), plot->area.width) <= column) {
            held = series->points.at[next].y;
            greatest = MAX(greatest, held);
            next++;
        }
        draw_column(plot, series, column, greatest);
    }
}

/* A stroke at the bottom, middle or top of a cell. Braille would be finer, but many fonts lack it. */
static void draw_stroke(const Plot *plot, int column, double height, Style look) {
    enum { UPPER_EIGHTH = 0x2594 };
    static const uint32_t strokes[] = {GLYPH_LOWER_EIGHTH, GLYPH_HORIZONTAL, UPPER_EIGHTH};
    int levels = (int)COUNT_OF(strokes);
    int level = part_at(height, plot->area.height * levels) % levels;

    grid_put(plot->grid, plot->area.x + column, row_at(plot, height), glyph(plot->grid, strokes[level], '.'), look);
}

static void draw_line(const Plot *plot, const ChartSeries *series) {
    for (size_t i = 1; i < series->points.count; i++) {
        ChartPoint from = series->points.at[i - 1], to = series->points.at[i];
        double x = position(&plot->x, from.x), y = position(&plot->y, from.y);
        double right = position(&plot->x, to.x) - x, up = position(&plot->y, to.y) - y;
        if (!isfinite(right) || !isfinite(up)) continue;

        int steps = 1 + (int)MAX(fabs(right) * plot->area.width, fabs(up) * plot->area.height);
        for (int step = 0; step <= steps; step++)
            draw_stroke(plot, part_at(x + right * step / steps, plot->area.width), y + up * step / steps,
                        tone_style(series->tone));
    }
}

/* Empty for a point that has no place. */
static Rect cell_of(const Plot *plot, ChartPoint point) {
    double x = position(&plot->x, point.x), y = position(&plot->y, point.y);
    if (!isfinite(x) || !isfinite(y)) return (Rect){0};

    return (Rect){plot->area.x + part_at(x, plot->area.width), row_at(plot, y), 1, 1};
}

static void draw_point(const Plot *plot, ChartPoint point, uint32_t character, Style look) {
    grid_fill(plot->grid, cell_of(plot, point), character, look);
}

static void draw_series(const Plot *plot, const ChartSeries *series) {
    switch (series->form) {
    case SERIES_AREA: draw_area(plot, series); break;
    case SERIES_LINE: draw_line(plot, series); break;
    case SERIES_POINTS:
        for (size_t i = 0; i < series->points.count; i++)
            draw_point(plot, series->points.at[i], series_glyph(plot->grid, series), tone_style(series->tone));
        break;
    }
}

static void mark_selected(const Plot *plot, const ChartSeries *series) {
    for (size_t i = 0; plot->item != NONE && i < series->points.count; i++)
        if (series->points.at[i].item == plot->item)
            draw_point(plot, series->points.at[i], glyph(plot->grid, GLYPH_DIAMOND, '@'), SELECTED);
}

static bool is_vacant(const Plot *plot, Rect line) {
    for (int x = line.x; x < line.x + line.width; x++)
        if (!rect_holds(plot->area, x, line.y) || grid_cell(plot->grid, x, line.y)->character != ' ') return false;
    return true;
}

/* Right of the point, left of it or beneath it, with a blank at each end; nowhere if each would cover something. */
static void name_point(const Plot *plot, Rect point, const char *name) {
    int width = display_width(name, plot->grid->ascii) + 2;
    int last_x = plot->area.x + plot->area.width - width;
    const Rect places[] = {{point.x + 1, point.y, width, 1},
                           {point.x - width, point.y, width, 1},
                           {MIN(point.x - width / 2, last_x), point.y + 1, width, 1}};

    for (size_t i = 0; point.width && i < COUNT_OF(places); i++) {
        if (!is_vacant(plot, places[i])) continue;

        grid_text(plot->grid, places[i].x + 1, places[i].y, width, name, DIM);
        return;
    }
}

/* Where each point is a row, the first few get their rows' names. */
static void name_points(const Plot *plot, Table *table, const ChartSeries *series) {
    enum { MOST_NAMED = 12, NAME_WIDTH = 24 };
    if (series->form != SERIES_POINTS || series->item != NONE) return;

    for (size_t i = 0; i < MIN(series->points.count, MOST_NAMED); i++) {
        ChartPoint point = series->points.at[i];
        const char *raw = point.item == NONE ? NULL : table_cell(table, point.item, table->columns.at).text;
        if (!raw) continue;

        Text name = {0};
        text_fit_name(&name, raw, NAME_WIDTH, plot->grid->ascii);
        name_point(plot, cell_of(plot, point), text_str(&name));
        vec_free(&name);
    }
}

static Label scale_label(const Scale *scale, double fraction) {
    double place = scale->low + fraction * (scale->high - scale->low);
    double value = scale->axis->is_logarithmic ? pow(10, place) : place;

    if (scale->axis->unit == AXIS_NS) return label_time(time_of_ns(value));
    return scale->axis->unit == AXIS_BYTES ? label_bytes(value) : label_quantity(value);
}

/* The distance between labels, of which there is room for `room`. On a logarithmic scale it is whole decades. */
static double label_distance(const Scale *scale, int room) {
    if (!scale->axis->is_logarithmic) return 1.0 / MAX(room, 1);

    double decades = scale->high - scale->low;
    return ceil(decades / MAX(room, 1)) / decades;
}

static void draw_scales(const Plot *plot, int bottom) {
    const double rounding = 1e-9;
    Rect area = plot->area;
    grid_fill(plot->grid, (Rect){area.x - 1, area.y, 1, area.height}, glyph(plot->grid, GLYPH_VERTICAL, '|'), DIM);

    double distance = label_distance(&plot->y, area.height / (plot->y.axis->is_logarithmic ? 2 : 3));
    for (int i = 0; i * distance <= 1 + rounding; i++)
        grid_right(plot->grid, area.x - SCALE_WIDTH, row_at(plot, i * distance), SCALE_WIDTH - 1,
                   scale_label(&plot->y, i * distance).text, DIM);

    distance = label_distance(&plot->x, area.width / LABEL_SPACING);
    for (int i = 0; i * distance <= 1 + rounding; i++) {
        Label label = scale_label(&plot->x, i * distance);
        int width = (int)strlen(label.text);
        int x = MIN(part_at(i * distance, area.width), area.width - width);
        grid_text(plot->grid, area.x + x, bottom, width, label.text, DIM);
    }
}

static void draw_legend(const Chart *chart, const Plot *plot, Rect line) {
    char *title = xformat(" %s by %s", chart->y.title, chart->x.title);
    cut_left(&line, grid_text(plot->grid, line.x, line.y, line.width, title, BOLD) + COLUMN_GAP);
    free(title);

    for (size_t i = 0; i < chart->series.count; i++) {
        const ChartSeries *series = &chart->series.at[i];
        if (!series->name || !is_shown(series, plot->item) || line.width <= COLUMN_GAP) continue;

        grid_put(plot->grid, line.x, line.y, series_glyph(plot->grid, series), tone_style(series->tone));
        cut_left(&line, 2);
        cut_left(&line, grid_text(plot->grid, line.x, line.y, line.width, series->name, PLAIN) + COLUMN_GAP);
    }
}

void chart_draw(Table *table, uint32_t item, Grid *grid, Rect rect) {
    const Chart *chart = &table->chart;
    Rect legend = cut_top(&rect, 1);
    Rect ruler = cut_bottom(&rect, 1);
    cut_left(&rect, SCALE_WIDTH);
    rect.width--;

    Plot plot = {.grid = grid, .area = rect, .item = item};
    if (rect.width < LABEL_SPACING || rect.height < 1 || !measure(chart, &plot)) return;

    draw_legend(chart, &plot, legend);
    draw_scales(&plot, ruler.y);
    for (size_t i = 0; i < chart->series.count; i++)
        if (is_shown(&chart->series.at[i], item)) draw_series(&plot, &chart->series.at[i]);
    for (size_t i = 0; i < chart->series.count; i++)
        if (is_shown(&chart->series.at[i], item)) mark_selected(&plot, &chart->series.at[i]);
    for (size_t i = 0; i < chart->series.count; i++) name_points(&plot, table, &chart->series.at[i]);
}
