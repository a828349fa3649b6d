/* A table's rows placed by their coordinates: a chip's cores as the chip has them. */
#include "pictures.h"
#include "table_parts.h"

enum { COORDINATES = 1024, NO_PLACE = -1 };

/* The numbers of the rows and of the columns, and what lies below the cells. */
enum { AXIS_WIDTH = 3, AXIS_HEIGHT = 1, LEGEND_WIDTH = 38, LEGEND_HEIGHT = 2 };

typedef struct {
    int x, y, sheet;
} Spot;

/* One array, not two: at -O2, gcc 12 drops a loop over two of different widths in one struct as having no effect. */
typedef struct {
    struct {
        bool used;
        int place; /* from the start of the axis, or NO_PLACE */
    } at[COORDINATES];
    int count; /* of those used */
    int length;
    int scrolled;
} Axis;

/* Where the cells of the cursor's sheet go. */
typedef struct {
    Spot cursor;
    Axis across, down;
    int cell_width, cell_height;
    Rect field;
} MapLayout;

static int coordinate(Table *table, uint32_t item, const char *id) {
    const char *text = cell_by_id(table, item, id).text;
    long value = text ? strtol(text, NULL, 10) : 0;
    return (int)CLAMP(value, 0, COORDINATES - 1);
}

static Spot spot_of(Table *table, uint32_t item) {
    const MapColumns *map = &table->look.map;
    Spot spot;

    spot.x = coordinate(table, item, map->x);
    spot.y = coordinate(table, item, map->y);
    spot.sheet = coordinate(table, item, map->sheet);
    return spot;
}

/* False for an action that does not move over a map. */
static bool direction_of(Action action, Spot *direction) {
    switch (action) {
    case DO_LEFT: *direction = (Spot){.x = -1}; break;
    case DO_RIGHT: *direction = (Spot){.x = 1}; break;
    case DO_UP: *direction = (Spot){.y = -1}; break;
    case DO_DOWN: *direction = (Spot){.y = 1}; break;
    case DO_PAGE_UP: *direction = (Spot){.sheet = -1}; break;
    case DO_PAGE_DOWN: *direction = (Spot){.sheet = 1}; break;
    default: return false;
    }
    return true;
}

/* How poorly `to` answers a move in `direction`; INT32_MAX if it does not lie that way. */
static int cost_of_move(Spot from, Spot to, Spot direction) {
    enum { SIDESTEP_COST = 16, SHEET_COST = 100000 };
    Spot offset = {to.x - from.x, to.y - from.y, to.sheet - from.sheet};

    int ahead = offset.x * direction.x + offset.y * direction.y + offset.sheet * direction.sheet;
    if (ahead <= 0 || (offset.sheet && !direction.sheet)) return INT32_MAX;

    int cost = direction.sheet ? ahead * SHEET_COST : ahead;
    if (!direction.x) cost += SIDESTEP_COST * abs(offset.x);
    if (!direction.y) cost += SIDESTEP_COST * abs(offset.y);
    return cost;
}

bool map_act(TableView *view, Action action) {
    uint32_t selected = table_view_item(view);
    Spot direction;
    if (selected == NONE || !direction_of(action, &direction)) return false;

    Spot from = spot_of(view->table, selected);
    int least = INT32_MAX;
    for (size_t row = 0; row < view->shown.count; row++) {
        int cost = cost_of_move(from, spot_of(view->table, view->shown.at[row]), direction);
        if (cost < least) {
            least = cost;
            view->cursor = row;
        }
    }
    return true;
}

void map_range(Table *table, long double *low, long double *high) {
    const TableColumn *column = table_column(table, table->look.map.value);

    for (uint32_t item = 0; item < table->item_count; item++) {
        long double value = cell_size(table_cell(table, item, column));
        *low = fminl(*low, value);
        *high = fmaxl(*high, value);
    }
}

static void use_coordinate(Axis *axis, int at) {
    if (!axis->at[at].used) axis->count++;
    axis->at[at].used = true;
}

/* Gives `pitch` to each coordinate in use, and one blank to each hole between them. */
static void lay_out_axis(Axis *axis, int pitch) {
    for (int at = 0; at < COORDINATES; at++) {
        axis->at[at].place = NO_PLACE;
        if (!axis->at[at].used) continue;

        bool after_hole = axis->length > 0 && !axis->at[at - 1].used;
        if (after_hole) axis->length++;
        axis->at[at].place = axis->length;
        axis->length += pitch;
    }
}

static int count_holes(const Axis *axis) {
    int runs = 0;

    for (int at = 0; at < COORDINATES; at++)
        if (axis->at[at].used && (at == 0 || !axis->at[at - 1].used)) runs++;
    return MAX(runs - 1, 0);
}

/* From the edge of the field; negative for a coordinate that is unused or scrolled away. */
static int offset_on(const Axis *axis, int at) { return axis->at[at].place - axis->scrolled; }

static void lay_out_map(Table *table, uint32_t selected, Rect rect, MapLayout *layout) {
    enum { NARROWEST_CELL = 3, NUMBERED_CELL = 5, WIDEST_CELL = 14, LEFT_BESIDE = 35 };
    Axis *across = &layout->across;
    Axis *down = &layout->down;
    Spot cursor = spot_of(table, selected);

    *layout = (MapLayout){.cursor = cursor};
    for (uint32_t item = 0; item < table->item_count; item++) {
        Spot spot = spot_of(table, item);
        if (spot.sheet != cursor.sheet) continue;
        use_coordinate(across, spot.x);
        use_coordinate(down, spot.y);
    }

    /* The map aims at half of the width, and takes more if that lets its cells hold numbers. */
    int besides = AXIS_WIDTH + 1 + count_holes(across);
    int for_numbers = MIN(NUMBERED_CELL * across->count + besides, rect.width - LEFT_BESIDE);
    int room = MAX(rect.width / 2, for_numbers) - besides;
    layout->cell_width = CLAMP(room / MAX(across->count, 1), NARROWEST_CELL, WIDEST_CELL);
    lay_out_axis(across, layout->cell_width);

    /* With room, a blank line parts the rows. */
    int lines = rect.height - AXIS_HEIGHT - LEGEND_HEIGHT - count_holes(down);
    int pitch = CLAMP(lines / MAX(down->count, 1), 1, layout->cell_width - 1);
    layout->cell_height = MAX(pitch - 1, 1);
    lay_out_axis(down, pitch);

    /* The cursor's closing bracket takes one more column. */
    layout->field = (Rect){.x = rect.x + AXIS_WIDTH,
                           .y = rect.y + AXIS_HEIGHT,
                           .width = MIN(across->length + 1, rect.width - AXIS_WIDTH),
                           .height = MIN(down->length, rect.height - AXIS_HEIGHT - LEGEND_HEIGHT)};
    across->scrolled = MAX(across->at[cursor.x].place + layout->cell_width + 1 - layout->field.width, 0);
    down->scrolled = MAX(down->at[cursor.y].place + layout->cell_height - layout->field.height, 0);
}

/* Empty unless all of the cell is in view. */
static Rect cell_at(const MapLayout *layout, Spot spot) {
    Rect field = layout->field;
    Rect cell = {.x = field.x + offset_on(&layout->across, spot.x),
                 .y = field.y + offset_on(&layout->down, spot.y),
                 .width = layout->cell_width,
                 .height = layout->cell_height};

    bool fits =
        rect_holds(field, cell.x, cell.y) && rect_holds(field, cell.x + cell.width - 1, cell.y + cell.height - 1);
    return fits && spot.sheet == layout->cursor.sheet ? cell : (Rect){0};
}

static void draw_coordinate(Grid *grid, int x, int y, int width, int at, int cursor) {
    grid_right(grid, x, y, width, label_format("%d", at).text, at == cursor ? ACCENT : DIM);
}

static void draw_axes(const MapLayout *layout, Grid *grid, Rect rect) {
    Rect field = layout->field;
    grid_text(grid, rect.x, rect.y, AXIS_WIDTH, "y\\x", DIM);

    for (int at = 0; at < COORDINATES; at++) {
        int x = offset_on(&layout->across, at);
        if (x >= 0 && x + layout->cell_width <= field.width)
            draw_coordinate(grid, field.x + x, rect.y, MAX(layout->cell_width / 2 + 1, AXIS_WIDTH), at,
                            layout->cursor.x);

        int y = offset_on(&layout->down, at);
        int middle = field.y + y + (layout->cell_height - 1) / 2;
        if (y >= 0 && y < field.height) draw_coordinate(grid, rect.x, middle, AXIS_WIDTH, at, layout->cursor.y);
    }
}

static bool is_flagged(Table *table, uint32_t item) { return cell_by_id(table, item, table->look.map.flag).number > 0; }

static void draw_core(Table *table, uint32_t item, Grid *grid, Rect cell, HeatScale scale) {
    long double value = cell_size(cell_by_id(table, item, table->look.map.value));
    Rect inside = {cell.x + 1, cell.y, cell.width - 1, cell.height};

    heat_draw_cell(grid, inside, value, scale, is_flagged(table, item));
}

static void draw_cores(TableView *view, const MapLayout *layout, Grid *grid, HeatScale scale) {
    Table *table = view->table;

    view->placed.count = 0;
    view->map_cells.count = 0;
    for (uint32_t item = 0; item < table->item_count; item++) {
        Rect cell = cell_at(layout, spot_of(table, item));
        vec_push(&view->map_cells, cell);
        if (cell.width) draw_core(table, item, grid, cell, scale);
    }
}

static void draw_brackets(Grid *grid, Rect cell) {
    grid_fill(grid, (Rect){cell.x, cell.y, 1, cell.height}, '[', BOLD);
    grid_fill(grid, (Rect){cell.x + cell.width, cell.y, 1, cell.height}, ']', BOLD);
}

static bool any_is_flagged(Table *table) {
    for (uint32_t item = 0; item < table->item_count; item++)
        if (is_flagged(table, item)) return true;
    return false;
}

/* The mark comes first: after the colours it would read as the name of the last. */
static void draw_scale(Table *table, Grid *grid, Rect line, HeatScale scale) {
    cut_left(&line, 1);
    if (any_is_flagged(table)) cut_left(&line, grid_text(grid, line.x, line.y, line.width, "!! straggler;", DIM) + 1);
    heat_draw_scale(grid, line, scale);
}

static void draw_status(Table *table, uint32_t item, Grid *grid, Rect line) {
    Spot spot = spot_of(table, item);
    bool has_sheets = spot.sheet || spot_of(table, table->item_count - 1).sheet;

    Label sheet = {{0}};
    if (has_sheets) sheet = label_format(" of %s %d (PgDn)", table->look.map.sheet, spot.sheet);
    Label value = label_time(cell_time(cell_by_id(table, item, table->look.map.value)));

    char *status = xformat("core %d,%d%s: %s", spot.x, spot.y, sheet.text, value.text);
    grid_text(grid, line.x + 1, line.y, line.width - 1, status, BOLD);
    free(status);
}

Rect map_draw(TableView *view, Grid *grid, Rect rect, long double low, long double high) {
    Table *table = view->table;
    uint32_t selected = table_view_item(view);
    if (selected == NONE || rect.height <= AXIS_HEIGHT + LEGEND_HEIGHT) {
        table_view_draw_rows(view, grid, rect, true);
        return rect;
    }

    HeatScale scale = {low, high, table->run->clock.ticks_per_us == 0};
    if (isnan(low)) map_range(table, &scale.low, &scale.high);

    MapLayout layout;
    lay_out_map(table, selected, rect, &layout);
    draw_axes(&layout, grid, rect);
    draw_cores(view, &layout, grid, scale);
    draw_brackets(grid, view->map_cells.at[selected]);

    int width = MIN(MAX(AXIS_WIDTH + layout.field.width, LEGEND_WIDTH), rect.width);
    int below = layout.field.y + layout.field.height;
    draw_scale(table, grid, (Rect){rect.x, below, width, 1}, scale);
    draw_status(table, selected, grid, (Rect){rect.x, below + 1, width, 1});
    return (Rect){rect.x, rect.y, width, AXIS_HEIGHT + layout.field.height + LEGEND_HEIGHT};
}
