/* A table's rows placed by their coordinates: a chip's cores as the chip has them. */
#include "tracetop/ui/table_view.h"

enum { AXIS = 4, COORDINATES = 1024 };

typedef struct {
    int x, y, sheet;
} Spot;

static int coordinate(Table *table, uint32_t item, const char *id) {
    const char *text = table_cell(table, item, table_column(table, id)).text;
    long value = text ? strtol(text, NULL, 10) : 0;
    return (int)CLAMP(value, 0, COORDINATES - 1);
}

static Spot spot_of(Table *table, uint32_t item) {
    return (Spot){coordinate(table, item, table->look.map.x), coordinate(table, item, table->look.map.y),
                  coordinate(table, item, table->look.map.sheet)};
}

bool map_act(TableView *view, Action action) {
    int dx = (action == DO_RIGHT) - (action == DO_LEFT), dy = (action == DO_DOWN) - (action == DO_UP),
        sheets = (action == DO_PAGE_DOWN) - (action == DO_PAGE_UP), least = INT32_MAX;
    if ((!dx && !dy && !sheets) || table_view_item(view) == NONE) return false;
    Spot from = spot_of(view->table, table_view_item(view));
    for (size_t row = 0; row < view->shown.count; row++) {
        Spot to = spot_of(view->table, view->shown.at[row]);
        int ahead = (to.x - from.x) * dx + (to.y - from.y) * dy + (to.sheet - from.sheet) * sheets;
        int distance =
            ahead * (sheets ? 100000 : 1) + 16 * ((dx ? 0 : abs(to.x - from.x)) + (dy ? 0 : abs(to.y - from.y)));
        if (ahead <= 0 || (!sheets && to.sheet != from.sheet) || distance >= least) continue;
        least = distance;
        view->cursor = row;
    }
    return true;
}

void map_range(Table *table, long double *low, long double *high) {
    const TableColumn *value = table_column(table, table->look.map.value);
    for (uint32_t item = 0; item < table->item_count; item++) {
        *low = fminl(*low, cell_size(table_cell(table, item, value)));
        *high = fmaxl(*high, cell_size(table_cell(table, item, value)));
    }
}

/* Turns flags for the coordinates in use into places, leaving one blank for each hole. Returns the length. */
static int lay_out_axis(int *place, int size) {
    int length = 0;
    for (int i = 0, last = -1; i < COORDINATES; i++) {
        bool used = place[i] != 0;
        length += used && last >= 0 && i > last + 1;
        place[i] = used ? length : -1;
        if (used) last = i;
        if (used) length += size;
    }
    return length;
}

static uint32_t heat_glyph(const Grid *grid, int heat) {
    static const uint32_t shades[HEATS] = {0x00B7, 0x2591, 0x2592, 0x2593, 0x2588};
    return glyph(grid, shades[grid->colour ? MAX(heat, 2) : heat], ".:+*#"[heat]);
}

static void draw_core(Table *table, uint32_t item, Grid *grid, Rect cell, long double low, long double high) {
    long double value = cell_size(table_cell(table, item, table_column(table, table->look.map.value)));
    /* Differences under a tenth of the value do not reach the hot end. */
    int heat = value > low ? (int)MIN((value - low) / MAX(high - low, fabsl(high) / 10) * HEATS, HEATS - 1) : 0;
    Rect inside = {cell.x + 1, cell.y, cell.width - 1, cell.height};
    if (isnan(value)) grid_fill(grid, inside, '-', DIM);
    else grid_fill(grid, inside, heat_glyph(grid, heat), style(INK_HEAT + (unsigned)heat, 0));
    if (table_cell(table, item, table_column(table, table->look.map.flag)).number > 0)
        grid_fill(grid, inside, '!', style(INK_HEAT + HEATS - 1, LOOK_FILL | LOOK_BOLD));
}

static void draw_legend(const TableView *view, Grid *grid, Rect rect, long double low, long double high) {
    Table *table = view->table;
    uint32_t item = table_view_item(view);
    bool in_cycles = table->run->clock.ticks_per_us == 0;
    int x = rect.x + 1;
    x += grid_text(grid, x, rect.y, rect.width, label_time(time_of_size(low, in_cycles)).text, DIM) + 1;
    for (int heat = 0; heat < HEATS; heat++)
        grid_put(grid, x++, rect.y, heat_glyph(grid, heat), style(INK_HEAT + (unsigned)heat, 0));
    x += grid_text(grid, x + 1, rect.y, rect.width, label_time(time_of_size(high, in_cycles)).text, DIM) + 1;
    grid_text(grid, x + 2, rect.y, rect.x + rect.width - x - 2, "!! straggler", DIM);
    Spot spot = spot_of(table, item);
    Label sheet = spot.sheet || spot_of(table, table->item_count - 1).sheet
                      ? label_format(" of %s %d (PgDn)", table->look.map.sheet, spot.sheet)
                      : label_format("%s", "");
    char *status =
        xformat("core %d,%d%s: %s", spot.x, spot.y, sheet.text,
                label_time(cell_time(table_cell(table, item, table_column(table, table->look.map.value)))).text);
    grid_text(grid, rect.x + 1, rect.y + 1, rect.width - 1, status, BOLD);
    free(status);
}

Rect map_draw(TableView *view, Grid *grid, Rect rect, long double low, long double high) {
    Table *table = view->table;
    uint32_t selected = table_view_item(view);
    if (selected == NONE || rect.height < 4) {
        table_view_draw_rows(view, grid, rect, true);
        return rect;
    }
    if (isnan(low)) map_range(table, &low, &high);
    Spot cursor = spot_of(table, selected);
    int columns[COORDINATES] = {0}, rows[COORDINATES] = {0}, count = 0, lines = 0;
    for (uint32_t item = 0; item < table->item_count; item++) {
        Spot spot = spot_of(table, item);
        if (spot.sheet != cursor.sheet) continue;
        count += !columns[spot.x];
        lines += !rows[spot.y];
        columns[spot.x] = rows[spot.y] = 1;
    }
    int size = CLAMP((rect.width * 2 / 5 - AXIS) / MAX(count, 1), 3, 6);
    int pitch = size >= 5 && rect.height - 6 >= 3 * lines ? 3 : 1,
        tall = MAX(pitch - 1, 1); /* with room, cores are square */
    int width = lay_out_axis(columns, size), height = lay_out_axis(rows, pitch);
    Rect field = {rect.x + AXIS - 1, rect.y + 1, MIN(width + 1, rect.width - AXIS + 1), MIN(height, rect.height - 3)};
    int left = MAX(columns[cursor.x] + size + 1 - field.width, 0), top = MAX(rows[cursor.y] + tall - field.height, 0);
    grid_text(grid, rect.x, rect.y, AXIS, "y\\x", DIM);
    for (int i = 0; i < COORDINATES; i++) {
        if (columns[i] >= left && columns[i] - left + size <= field.width)
            grid_right(grid, field.x + columns[i] - left, rect.y, size, label_format("%d", i).text,
                       i == cursor.x ? ACCENT : DIM);
        if (rows[i] >= top && rows[i] - top < field.height)
            grid_right(grid, rect.x, field.y + rows[i] - top, AXIS - 1, label_format("%d", i).text,
                       i == cursor.y ? ACCENT : DIM);
    }
    view->map_cells.count = view->placed.count = 0;
    for (uint32_t item = 0; item < table->item_count; item++) {
        Spot spot = spot_of(table, item);
        Rect cell = {field.x + columns[spot.x] - left, field.y + rows[spot.y] - top, size, tall};
        bool visible = spot.sheet == cursor.sheet && rect_holds(field, cell.x, cell.y) &&
                       rect_holds(field, cell.x + size - 1, cell.y + tall - 1);
        vec_push(&view->map_cells, visible ? cell : (Rect){0});
        if (visible) draw_core(table, item, grid, cell, low, high);
    }
    Rect cell = view->map_cells.at[selected];
    grid_fill(grid, (Rect){cell.x, cell.y, 1, cell.height}, '[', BOLD);
    grid_fill(grid, (Rect){cell.x + size, cell.y, 1, cell.height}, ']', BOLD);
    Rect used = {rect.x, rect.y, MIN(MAX(AXIS - 1 + field.width, 38), rect.width), field.height + 3};
    draw_legend(view, grid, (Rect){rect.x, field.y + field.height, used.width, 2}, low, high);
    return used;
}
