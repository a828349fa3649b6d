/* A table's rows placed by two of their values, such as ranks by steps. What does not fit is merged, never cut. */
#include "pictures.h"
#include "table_parts.h"
#include "tracetop/base/sort.h"

enum { MARGIN_LINES = 2, LABEL_WIDTH = 10, FLAG_WIDTH = 12, CALLOUT_WIDTH = 26, WIDEST_CELL = 24, TALLEST_CELL = 3 };

/* The distinct values of a column, in natural order. */
typedef struct {
    Strings strings;
    VEC(const char *) values;
    int cells; /* that they are merged into */
} Values;

static int naturally(const void *left, const void *right) {
    return natural_compare(*(const char *const *)left, *(const char *const *)right);
}

static Values values_of(Table *table, const char *id, int room) {
    Values found = {0};

    for (uint32_t item = 0; item < table->item_count; item++) {
        const char *text = text_by_id(table, item, id);
        if (strings_find(&found.strings, slice_of(text)) == NO_STR)
            vec_push(&found.values, strings_keep(&found.strings, text));
    }
    if (found.values.count) qsort((void *)found.values.at, found.values.count, sizeof(const char *), naturally);

    found.cells = (int)MIN(found.values.count, (size_t)MAX(room, 1));
    return found;
}

static void values_free(Values *values) {
    strings_free(&values->strings);
    vec_free(&values->values);
}

static int cell_of(const Values *values, const char *text) {
    const char **found = (const char **)bsearch((const void *)&text, (const void *)values->values.at,
                                                values->values.count, sizeof text, naturally);
    return found ? (int)((size_t)(found - values->values.at) * (size_t)values->cells / values->values.count) : 0;
}

static size_t start_of_cell(const Values *values, int cell) {
    size_t cells = (size_t)values->cells;
    return ((size_t)cell * values->values.count + cells - 1) / cells;
}

static const char *first_in_cell(const Values *values, int cell) {
    return values->values.at[start_of_cell(values, cell)];
}

static const char *last_in_cell(const Values *values, int cell) {
    return values->values.at[start_of_cell(values, cell + 1) - 1];
}

int heat_map_height(Table *table) {
    enum { MOST_LINES = 64, ROOMY_UP_TO = 4 };
    Values down = values_of(table, table->look.map.y, MOST_LINES);
    int lines = down.cells <= ROOMY_UP_TO ? 2 * down.cells : down.cells;

    values_free(&down);
    return lines + MARGIN_LINES;
}

typedef struct {
    Table *table;
    Values across, down;
    Rect field;
    int cell_width, cell_height, flag_width;
    HeatScale scale;
} HeatMap;

static void draw_cells(const HeatMap *map, Grid *grid) {
    const MapColumns *ids = &map->table->look.map;
    int columns = map->across.cells, count = columns * map->down.cells;
    long double *greatest = xmalloc((size_t)count, sizeof *greatest);
    for (int i = 0; i < count; i++) greatest[i] = NAN;

    for (uint32_t item = 0; item < map->table->item_count; item++) {
        int line = cell_of(&map->down, text_by_id(map->table, item, ids->y));
        int at = line * columns + cell_of(&map->across, text_by_id(map->table, item, ids->x));
        greatest[at] = fmaxl(greatest[at], cell_size(cell_by_id(map->table, item, ids->value)));

        const char *callout = ids->callout ? cell_by_id(map->table, item, ids->callout).text : NULL;
        if (!callout && !(cell_by_id(map->table, item, ids->flag).number > 0)) continue;

        Label flag = label_format("! %-*.40s", map->flag_width - 3,
                                  callout ? callout : table_column(map->table, ids->flag)->title);
        grid_text(grid, map->field.x + columns * map->cell_width + 1, map->field.y + line * map->cell_height,
                  map->flag_width - 1, flag.text, style(INK_ALERT, LOOK_BOLD));
    }

    for (int i = 0; i < count; i++) {
        Rect cell = {map->field.x + i % columns * map->cell_width, map->field.y + i / columns * map->cell_height,
                     map->cell_width - (map->cell_width > 2), map->cell_height};
        heat_draw_cell(grid, cell, greatest[i], map->scale, false);
    }
    free(greatest);
}

static void draw_labels(const HeatMap *map, Grid *grid) {
    const MapColumns *ids = &map->table->look.map;
    Rect field = map->field;
    int left = field.x - LABEL_WIDTH, free_from = 0;

    grid_right(grid, left, field.y - 1, LABEL_WIDTH - 1, ids->x, DIM);
    for (int cell = 0; cell < map->across.cells; cell++) {
        const char *text = first_in_cell(&map->across, cell);
        int x = cell * map->cell_width;
        if (x < free_from || x + (int)strlen(text) > field.width) continue;

        free_from = x + grid_text(grid, field.x + x, field.y - 1, field.width - x, text, DIM) + 1;
    }

    for (int cell = 0; cell < map->down.cells; cell++) {
        const char *first = first_in_cell(&map->down, cell), *last = last_in_cell(&map->down, cell);
        Label name =
            first == last ? label_format("%.10s %.20s", ids->y, first) : label_format("%.20s-%.20s", first, last);
        grid_text(grid, left, field.y + cell * map->cell_height, LABEL_WIDTH - 1, name.text, PLAIN);
    }
}

static void draw_legend(const HeatMap *map, Grid *grid, Rect line) {
    bool is_merged =
        (size_t)map->across.cells < map->across.values.count || (size_t)map->down.cells < map->down.values.count;
    char *words = xformat("%s%s", map->table->look.map_subject, is_merged ? "; a cell is the worst of several" : "");

    cut_left(&line, heat_draw_scale(grid, line, map->scale) + COLUMN_GAP);
    grid_text(grid, line.x, line.y, line.width, words, DIM);
    free(words);
}

void heat_map_draw(Table *table, Grid *grid, Rect rect) {
    HeatMap map = {.table = table, .scale = {NAN, table->look.longest_bar, false}};
    map.flag_width = table->look.map.callout ? CALLOUT_WIDTH : FLAG_WIDTH;
    map.field =
        (Rect){rect.x + LABEL_WIDTH, rect.y + 1, rect.width - LABEL_WIDTH - map.flag_width, rect.height - MARGIN_LINES};
    if (!table->item_count || map.field.width <= 0 || map.field.height <= 0) return;

    map_range(table, &map.scale.low, &map.scale.high);
    map.across = values_of(table, table->look.map.x, map.field.width);
    map.down = values_of(table, table->look.map.y, map.field.height);
    assert(map.across.cells > 0 && map.down.cells > 0);
    map.cell_width = MIN(map.field.width / map.across.cells, WIDEST_CELL);
    map.cell_height = MIN(map.field.height / map.down.cells, TALLEST_CELL);

    draw_labels(&map, grid);
    draw_cells(&map, grid);
    draw_legend(&map, grid, (Rect){rect.x, map.field.y + map.down.cells * map.cell_height, rect.width, 1});
    values_free(&map.across);
    values_free(&map.down);
}
