/* The cells of maps: a time as a colour and a number. */
#include "pictures.h"
#include "tracetop/ui/glyphs.h"

/* Differences under a tenth of the value do not reach the hot end. */
static int heat_of(long double value, HeatScale scale) {
    long double range = MAX(scale.high - scale.low, fabsl(scale.high) / 10);
    if (value > scale.low) return (int)MIN((value - scale.low) / range * HEATS, HEATS - 1);
    return 0;
}

static void fill_with_heat(Grid *grid, Rect rect, int heat) {
    static const uint32_t shades[HEATS] = {GLYPH_DOT, GLYPH_LIGHT_SHADE, GLYPH_MEDIUM_SHADE, GLYPH_DARK_SHADE,
                                           GLYPH_BLOCK};
    static const char stand_ins[] = ".:+*#";
    unsigned ink = INK_HEAT + (unsigned)heat;

    if (grid->colour) grid_fill(grid, rect, ' ', style(ink, LOOK_FILL));
    else grid_fill(grid, rect, glyph(grid, shades[heat], stand_ins[heat]), style(ink, 0));
}

static Label label_size(long double value, HeatScale scale) { return label_time(time_of_size(value, scale.in_cycles)); }

/* Where cells are too narrow for units, their numbers all have that of the scale's top. Empty if none fits. */
static Label number_within(int width, long double value, HeatScale scale) {
    enum { WITH_UNIT = 7, UNIT_STEP = 1000 };
    Label whole = label_size(value, scale), none = {{0}};
    if (width >= WITH_UNIT) return (int)strlen(whole.text) <= width ? whole : none;

    long double top = strtold(label_size(scale.high, scale).text, NULL);
    if (top <= 0 || !isfinite(top)) return none;

    long double unit = powl(UNIT_STEP, roundl(logl(scale.high / top) / logl(UNIT_STEP)));
    int decimals = (top < 100) + (top < 10);
    if (scale.in_cycles || unit == 1) decimals = 0;
    while (decimals && (int)strlen(label_format("%.*Lf", decimals, top).text) > width) decimals--;

    Label number = label_format("%.*Lf", decimals, value / unit);
    bool tells_cells_apart = decimals || top >= 10;
    bool all_fit = (int)strlen(label_format("%.0Lf", top).text) <= width;
    return tells_cells_apart && all_fit && (int)strlen(number.text) <= width ? number : none;
}

void heat_draw_cell(Grid *grid, Rect cell, long double value, HeatScale scale, bool flagged) {
    enum { FLAG_WIDTH = 2 };
    if (isnan(value)) {
        grid_fill(grid, cell, '-', DIM);
        return;
    }

    int heat = flagged ? HEATS - 1 : heat_of(value, scale);
    Style look = grid->colour || flagged ? style(INK_HEAT + (unsigned)heat, LOOK_FILL) : PLAIN;
    if (flagged) grid_fill(grid, cell, '!', style(look.ink, LOOK_FILL | LOOK_BOLD));
    else fill_with_heat(grid, cell, heat);

    Label number = number_within(cell.width, value, scale);
    int width = (int)strlen(number.text);
    if (flagged && cell.height == 1 && width + FLAG_WIDTH > cell.width) return;

    grid_text(grid, cell.x + (cell.width - width) / 2, cell.y + (cell.height - 1) / 2, width, number.text, look);
}

int heat_draw_scale(Grid *grid, Rect line, HeatScale scale) {
    int used = grid_text(grid, line.x, line.y, line.width, label_size(scale.low, scale).text, DIM) + 1;

    for (int heat = 0; heat < HEATS && used + heat < line.width; heat++)
        fill_with_heat(grid, (Rect){line.x + used + heat, line.y, 1, 1}, heat);
    used += HEATS + 1;

    return used + grid_text(grid, line.x + used, line.y, line.width - used, label_size(scale.high, scale).text, DIM);
}
