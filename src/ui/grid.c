#include "tracetop/ui/grid.h"
#include "tracetop/base/demangle.h"
#include "tracetop/base/strings.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"

unsigned hue_of(const char *name) { return INK_HUE + hash_bytes(slice_of(name ? name : "")) % HUES; }

uint32_t fold_glyph(const Grid *grid, bool open) {
    return open ? glyph(grid, GLYPH_POINT_DOWN, '-') : glyph(grid, GLYPH_POINT_RIGHT, '+');
}

Rect cut_top(Rect *rect, int height) {
    Rect strip = {rect->x, rect->y, rect->width, CLAMP(height, 0, rect->height)};
    rect->y += strip.height;
    rect->height -= strip.height;
    return strip;
}

Rect cut_bottom(Rect *rect, int height) {
    height = CLAMP(height, 0, rect->height);
    rect->height -= height;
    return (Rect){rect->x, rect->y + rect->height, rect->width, height};
}

Rect cut_left(Rect *rect, int width) {
    Rect strip = {rect->x, rect->y, CLAMP(width, 0, rect->width), rect->height};
    rect->x += strip.width;
    rect->width -= strip.width;
    return strip;
}

void grid_reset(Grid *grid, int width, int height) {
    grid->width = MAX(width, 0);
    grid->height = MAX(height, 0);

    size_t count = (size_t)grid->width * (size_t)grid->height;
    grid->cells = xrealloc(grid->cells, count, sizeof *grid->cells);
    for (size_t i = 0; i < count; i++) grid->cells[i] = (GridCell){.character = ' '};
}

void grid_free(Grid *grid) {
    free(grid->cells);
    grid->cells = NULL;
}

static bool is_right_half(const GridCell *cell) { return cell->character == 0; }

void grid_put(Grid *grid, int x, int y, uint32_t character, Style look) {
    if (!rect_holds((Rect){0, 0, grid->width, grid->height}, x, y)) return;
    GridCell *cell = grid_cell(grid, x, y);

    /* Half of a wide character cannot stay. */
    if (x > 0 && is_right_half(cell)) cell[-1].character = ' ';
    if (x + 1 < grid->width && is_right_half(&cell[1])) cell[1].character = ' ';

    *cell = (GridCell){.character = character, .style = look};
}

void grid_fill(Grid *grid, Rect rect, uint32_t character, Style look) {
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x++) grid_put(grid, x, y, character, look);
}

static void put_wide(Grid *grid, int x, int y, uint32_t character, Style look) {
    grid_put(grid, x, y, character, look);
    grid_put(grid, x + 1, y, ' ', look);
    grid_cell(grid, x + 1, y)->character = 0;
}

/* Adds a combining character to the one that covers `x`. */
static void put_mark(Grid *grid, int x, int y, uint32_t mark) {
    if (is_right_half(grid_cell(grid, x, y))) x--;
    grid_cell(grid, x, y)->mark = mark;
}

int grid_text(Grid *grid, int x, int y, int width, const char *text, Style look) {
    if (!text || x < 0 || y < 0 || y >= grid->height) return 0;
    width = MIN(width, grid->width - x);

    int used = 0;
    while (*text) {
        uint32_t character = displayable(utf8_next(&text), grid->ascii);
        int columns = character_width(character);
        if (used + columns > width) break;

        if (columns == 1) grid_put(grid, x + used, y, character, look);
        else if (columns == 2) put_wide(grid, x + used, y, character, look);
        else if (used > 0) put_mark(grid, x + used - 1, y, character);
        used += columns;
    }
    return used;
}

int grid_name(Grid *grid, int x, int y, int width, const char *name, Style look) {
    Text fitted = {0};
    Demangled scratch;
    text_fit_name(&fitted, name ? demangled(name, &scratch) : "-", MAX(width, 0), grid->ascii);

    int used = grid_text(grid, x, y, width, text_str(&fitted), look);
    vec_free(&fitted);
    return used;
}

int grid_right(Grid *grid, int x, int y, int width, const char *text, Style look) {
    int pad = MAX(width - display_width(text, grid->ascii), 0);
    return grid_text(grid, x + pad, y, width - pad, text, look);
}

int grid_bar(Grid *grid, int x, int y, int width, double fraction, Style look) {
    Text bar = {0};
    text_bar(&bar, fraction, width, grid->ascii);

    int used = grid_text(grid, x, y, width, text_str(&bar), look);
    vec_free(&bar);
    return used;
}

/* The bytes of `text` that go on a line of `width`: up to a blank, unless that would waste half of the line. */
static size_t line_length(const char *text, int width, bool ascii) {
    const char *end = text;
    size_t to_blank = 0;
    int used = 0;

    while (*end) {
        if (*end == ' ') to_blank = (size_t)(end - text);

        const char *next = end;
        uint32_t character = displayable(utf8_next(&next), ascii);
        used += character_width(character);
        if (used > width) break;
        end = next;
    }

    size_t length = (size_t)(end - text);
    return *end && to_blank > length / 2 ? to_blank : length;
}

int grid_wrap_from(Grid *grid, Rect rect, int skip, const char *text, Style look) {
    enum { WIDEST_CHARACTER = 2 };
    if (rect.width < WIDEST_CHARACTER) return 0;

    int lines = 0;
    do {
        size_t length = line_length(text, rect.width, grid->ascii);
        int row = lines - skip;

        if (row >= 0 && row < rect.height) {
            char *line = xstrndup(text, length);
            grid_text(grid, rect.x, rect.y + row, rect.width, line, look);
            free(line);
        }

        text += length;
        if (*text == ' ') text++;
        lines++;
    } while (*text);
    return lines;
}

static void draw_frame(Grid *grid, Rect rect) {
    Style look = style(INK_ACCENT, 0);
    int right = rect.x + rect.width - 1;
    int bottom = rect.y + rect.height - 1;

    grid_fill(grid, rect, glyph(grid, GLYPH_HORIZONTAL, '-'), look);
    grid_fill(grid, (Rect){rect.x, rect.y + 1, rect.width, rect.height - 2}, glyph(grid, GLYPH_VERTICAL, '|'), look);
    grid_fill(grid, (Rect){rect.x + 1, rect.y + 1, rect.width - 2, rect.height - 2}, ' ', PLAIN);

    grid_put(grid, rect.x, rect.y, glyph(grid, GLYPH_TOP_LEFT, '+'), look);
    grid_put(grid, right, rect.y, glyph(grid, GLYPH_TOP_RIGHT, '+'), look);
    grid_put(grid, rect.x, bottom, glyph(grid, GLYPH_BOTTOM_LEFT, '+'), look);
    grid_put(grid, right, bottom, glyph(grid, GLYPH_BOTTOM_RIGHT, '+'), look);
}

Rect grid_box(Grid *grid, Rect rect, const char *title) {
    enum { INSET = 2 }; /* the frame and a blank */
    Rect inside = {rect.x + INSET, rect.y + 1, MAX(rect.width - 2 * INSET, 0), MAX(rect.height - 2, 0)};
    draw_frame(grid, rect);

    grid_put(grid, inside.x - 1, rect.y, ' ', PLAIN);
    int used = grid_name(grid, inside.x, rect.y, inside.width - 1, title, ACCENT);
    grid_put(grid, inside.x + used, rect.y, ' ', PLAIN);
    return inside;
}

static void print_line(const Grid *grid, int y, Text *text) {
    size_t start = text->count;

    for (int x = 0; x < grid->width; x++) {
        const GridCell *cell = grid_cell(grid, x, y);
        if (!is_right_half(cell)) text_utf8(text, cell->character);
        if (cell->mark) text_utf8(text, cell->mark);
    }

    while (text->count > start && vec_last(text) == ' ') text->count--;
    text_char(text, '\n');
}

void grid_print(const Grid *grid, Text *text) {
    for (int y = 0; y < grid->height; y++) print_line(grid, y, text);
}
