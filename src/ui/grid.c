#include "tracetop/ui/grid.h"
#include "tracetop/base/strings.h"
#include "tracetop/base/utf8.h"

unsigned hue_of(const char *name) { return INK_HUE + hash_bytes(slice_of(name ? name : "")) % HUES; }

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

void grid_put(Grid *grid, int x, int y, uint32_t character, Style look) {
    if (!rect_holds((Rect){0, 0, grid->width, grid->height}, x, y)) return;
    GridCell *cell = grid_cell(grid, x, y);
    /* Half of a wide character cannot stay. */
    if (!cell->character && x) cell[-1].character = ' ';
    if (x + 1 < grid->width && !cell[1].character) cell[1].character = ' ';
    *cell = (GridCell){character, 0, look};
}

void grid_fill(Grid *grid, Rect rect, uint32_t character, Style look) {
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x++) grid_put(grid, x, y, character, look);
}

int grid_text(Grid *grid, int x, int y, int width, const char *text, Style look) {
    int used = 0;
    width = MIN(width, grid->width - x);
    if (x < 0 || y < 0 || y >= grid->height) return 0;
    while (text && *text) {
        uint32_t character = displayable(utf8_next(&text), grid->ascii);
        int columns = character_width(character);
        if (used + columns > width) break;
        if (columns == 0 && used)
            grid_cell(grid, x + used - 1 - (grid_cell(grid, x + used - 1, y)->character == 0), y)->mark = character;
        for (int i = 0; i < columns; i++) grid_put(grid, x + used + i, y, i ? ' ' : character, look);
        if (columns == 2) grid_cell(grid, x + used + 1, y)->character = 0;
        used += columns;
    }
    return used;
}

int grid_name(Grid *grid, int x, int y, int width, const char *name, Style look) {
    Text fitted = {0};
    text_fit_name(&fitted, name ? name : "-", MAX(width, 0), grid->ascii);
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

int grid_wrap_from(Grid *grid, Rect rect, int skip, const char *text, Style look) {
    int lines = 0;
    for (; rect.width > 1 && (*text || !lines); lines++) {
        const char *at = text, *blank = NULL;
        for (int used = 0; *at;) {
            const char *next = at;
            if (*at == ' ' && at > text) blank = at;
            if ((used += character_width(displayable(utf8_next(&next), grid->ascii))) > rect.width) break;
            at = next;
        }
        if (*at && blank && blank - text > (at - text) / 2) at = blank;
        char *line = xstrndup(text, (size_t)(at - text));
        if (lines >= skip && lines - skip < rect.height)
            grid_text(grid, rect.x, rect.y + lines - skip, rect.width, line, look);
        free(line);
        text = at + (*at == ' ');
    }
    return lines;
}

Rect grid_box(Grid *grid, Rect rect, const char *title) {
    Style frame = style(INK_ACCENT, 0);
    int right = rect.x + rect.width - 1, bottom = rect.y + rect.height - 1;
    grid_fill(grid, rect, glyph(grid, 0x2500, '-'), frame);
    grid_fill(grid, (Rect){rect.x, rect.y + 1, rect.width, rect.height - 2}, glyph(grid, 0x2502, '|'), frame);
    grid_fill(grid, (Rect){rect.x + 1, rect.y + 1, rect.width - 2, rect.height - 2}, ' ', PLAIN);
    grid_put(grid, rect.x, rect.y, glyph(grid, 0x250C, '+'), frame);
    grid_put(grid, right, rect.y, glyph(grid, 0x2510, '+'), frame);
    grid_put(grid, rect.x, bottom, glyph(grid, 0x2514, '+'), frame);
    grid_put(grid, right, bottom, glyph(grid, 0x2518, '+'), frame);
    grid_put(grid, rect.x + 1, rect.y, ' ', PLAIN);
    grid_put(grid, rect.x + 2 + grid_name(grid, rect.x + 2, rect.y, rect.width - 5, title, ACCENT), rect.y, ' ', PLAIN);
    return (Rect){rect.x + 2, rect.y + 1, MAX(rect.width - 4, 0), MAX(rect.height - 2, 0)};
}

void grid_print(const Grid *grid, Text *text) {
    for (int y = 0; y < grid->height; y++) {
        size_t start = text->count;
        for (int x = 0; x < grid->width; x++) {
            const GridCell *cell = grid_cell(grid, x, y);
            if (cell->character) text_utf8(text, cell->character);
            if (cell->mark) text_utf8(text, cell->mark);
        }
        while (text->count > start && vec_last(text) == ' ') text->count--;
        text_char(text, '\n');
    }
}
