/* The characters beyond ASCII that the screen is drawn with. Each is painted through glyph(), with a stand-in. */
#ifndef TRACETOP_UI_GLYPHS_H
#define TRACETOP_UI_GLYPHS_H

enum {
    GLYPH_DOT = 0x00B7,
    GLYPH_LEFT_ANGLE = 0x2039,
    GLYPH_RIGHT_ARROW = 0x2192,

    GLYPH_HORIZONTAL = 0x2500,
    GLYPH_VERTICAL = 0x2502,
    GLYPH_TOP_LEFT = 0x250C,
    GLYPH_TOP_RIGHT = 0x2510,
    GLYPH_BOTTOM_LEFT = 0x2514,
    GLYPH_BOTTOM_RIGHT = 0x2518,

    GLYPH_LOWER_EIGHTH = 0x2581, /* the taller blocks follow it */
    GLYPH_BLOCK = 0x2588,
    GLYPH_LEFT_EIGHTH = 0x258F,
    GLYPH_RIGHT_HALF = 0x2590,
    GLYPH_LIGHT_SHADE = 0x2591,
    GLYPH_MEDIUM_SHADE = 0x2592,
    GLYPH_DARK_SHADE = 0x2593,
    GLYPH_RIGHT_EIGHTH = 0x2595,

    GLYPH_POINT_UP = 0x25B4,
    GLYPH_POINT_RIGHT = 0x25B8,
    GLYPH_POINT_DOWN = 0x25BE,
    GLYPH_DIAMOND = 0x25C6,
    GLYPH_DISC = 0x25CF,

    GLYPH_BRAILLE = 0x2800, /* plus a bit for each of eight dots */
};

#endif
