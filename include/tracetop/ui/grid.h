/* The screen as cells. Panes paint a Grid; only the terminal knows how to show one. */
#ifndef TRACETOP_UI_GRID_H
#define TRACETOP_UI_GRID_H

#include "tracetop/base/text.h"

#include <assert.h>

enum { HUES = 12, HEATS = 5 };

typedef enum {
    INK_PLAIN,
    INK_ACCENT,
    INK_BAR,
    INK_BAR_REST, /* the part of a bar that is not self time */
    INK_ALERT,
    INK_WORSE,
    INK_BETTER,
    INK_GREY, /* for fills */
    INK_HUE,
    INK_HEAT = INK_HUE + HUES,
    INKS = INK_HEAT + HEATS
} Ink;

/* The hues that stand for something. */
enum {
    INK_BLUE = INK_HUE,
    INK_YELLOW,
    INK_GREEN,
    INK_PINK,
    INK_RED,
    INK_PURPLE,
    INK_TEAL,
    INK_ORANGE,
    INK_LIME,
    INK_SKY = INK_HUE + 10,
    INK_KHAKI,
};

typedef enum { LOOK_BOLD = 1, LOOK_DIM = 2, LOOK_REVERSE = 4, LOOK_FILL = 8 /* dark text on the ink */ } Look;

typedef struct {
    uint8_t ink, look;
} Style;

static inline Style style(unsigned ink, unsigned look) { return (Style){(uint8_t)ink, (uint8_t)look}; }
#define PLAIN style(INK_PLAIN, 0)
#define BOLD style(INK_PLAIN, LOOK_BOLD)
#define DIM style(INK_PLAIN, LOOK_DIM)
#define ACCENT style(INK_ACCENT, LOOK_BOLD)
#define SELECTED style(INK_PLAIN, LOOK_REVERSE)

/* One stable colour for a name. */
unsigned hue_of(const char *name);

typedef struct {
    uint32_t character; /* 0 in the right half of a wide one */
    uint32_t mark;      /* a combining character, or 0 */
    Style style;
} GridCell;

typedef struct {
    int width, height;
    bool ascii, colour;
    GridCell *cells;
} Grid;

typedef struct {
    int x, y, width, height;
} Rect;

static inline bool rect_holds(Rect rect, int x, int y) {
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

/* Each removes a strip from `rect` and returns it. */
Rect cut_top(Rect *rect, int height);
Rect cut_bottom(Rect *rect, int height);
Rect cut_left(Rect *rect, int width);

/* Blanks the grid at a new size. */
void grid_reset(Grid *grid, int width, int height);
void grid_free(Grid *grid);

/* For a place inside the grid. */
static inline GridCell *grid_cell(const Grid *grid, int x, int y) {
    assert(x >= 0 && x < grid->width && y >= 0 && y < grid->height);
    return &grid->cells[(size_t)y * (size_t)grid->width + (size_t)x];
}

/* Painting outside the grid does nothing. Any text may be given: it is made displayable. */
void grid_put(Grid *grid, int x, int y, uint32_t character, Style look);
void grid_fill(Grid *grid, Rect rect, uint32_t character, Style look);

/* Each paints within `width` columns and returns the columns used. */
int grid_text(Grid *grid, int x, int y, int width, const char *text, Style look);
int grid_name(Grid *grid, int x, int y, int width, const char *name, Style look); /* shortened to fit */
int grid_right(Grid *grid, int x, int y, int width, const char *text, Style look);
int grid_bar(Grid *grid, int x, int y, int width, double fraction, Style look);

/* Breaks at blanks and returns the lines needed, which may be more than `rect` has. The first `skip` of them are
 * not painted. */
int grid_wrap_from(Grid *grid, Rect rect, int skip, const char *text, Style look);
static inline int grid_wrap(Grid *grid, Rect rect, const char *text, Style look) {
    return grid_wrap_from(grid, rect, 0, text, look);
}

/* Blanks `rect`, frames it, and returns its inside. */
Rect grid_box(Grid *grid, Rect rect, const char *title);

/* `unicode`, or `ascii` where the terminal has only that. */
static inline uint32_t glyph(const Grid *grid, uint32_t unicode, char ascii) {
    return grid->ascii ? (uint32_t)ascii : unicode;
}

/* What stands before something that folds. */
uint32_t fold_glyph(const Grid *grid, bool open);

/* Appends the grid as lines of text. */
void grid_print(const Grid *grid, Text *text);

#endif
