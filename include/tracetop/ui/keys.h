/* The one table of keys. Dispatch, the footer and help all read it, and a test holds the manual to it. */
#ifndef TRACETOP_UI_KEYS_H
#define TRACETOP_UI_KEYS_H

#include "tracetop/base/units.h"

/* A key is a character or one of these. */
typedef enum {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 0x1B,
    PRESS_BACKSPACE = 0x7F,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_DELETE,
    PRESS_F1,
    PRESS_CLICK,
    PRESS_WHEEL_UP,
    PRESS_WHEEL_DOWN,
} SpecialKey;

#define CONTROL(letter) ((letter)&0x1F)

typedef struct {
    uint32_t key;
    int x, y; /* of the mouse */
} Press;

typedef enum {
    DO_NOTHING,
    DO_PANE,
    DO_NEXT_PANE,
    DO_PREVIOUS_PANE,
    DO_VIEW,
    DO_PREVIOUS_VIEW,
    DO_PREVIOUS_RUN,
    DO_NEXT_RUN,
    DO_ENTER,
    DO_BACK,
    DO_UP,
    DO_DOWN,
    DO_LEFT,
    DO_RIGHT,
    DO_PAGE_UP,
    DO_PAGE_DOWN,
    DO_HALF_UP,
    DO_HALF_DOWN,
    DO_TOP,
    DO_BOTTOM,
    DO_FOLD,
    DO_EXPAND,
    DO_COLLAPSE,
    DO_FILTER,
    DO_PICK_TARGET,
    DO_PICK_MODULE,
    DO_PICK_ELEMENT,
    DO_SCOPE,
    DO_UNSCOPE,
    DO_PREVIOUS_STEP,
    DO_NEXT_STEP,
    DO_NEXT_MATCH,
    DO_PREVIOUS_MATCH,
    DO_SORT_LEFT,
    DO_SORT_RIGHT,
    DO_REVERSE,
    DO_GROUP,
    DO_COLUMNS,
    DO_STAT,
    DO_ZONE,
    DO_MEASURE,
    DO_ZOOM_IN,
    DO_ZOOM_OUT,
    DO_PAN_LEFT,
    DO_PAN_RIGHT,
    DO_FIT,
    DO_WHOLE,
    DO_PREVIOUS_SPAN,
    DO_NEXT_SPAN,
    DO_JUMP,
    DO_RANGE,
    DO_PIN,
    DO_HIDE,
    DO_FIND,
    DO_SQUEEZE,
    DO_FRAMES,
    DO_MARK_A,
    DO_MARK_B,
    DO_SWAP,
    DO_ALIGN,
    DO_WHAT_IF,
    DO_DETAILS,
    DO_DETAILS_UP,
    DO_DETAILS_DOWN,
    DO_COPY,
    DO_COPY_COMMAND,
    DO_EXPORT,
    DO_REPAIRS,
    DO_OPEN,
    DO_RELOAD,
    DO_FOLLOW,
    DO_HELP,
    DO_REPAINT,
    DO_QUIT,
} Action;

typedef struct {
    const char *section; /* set on the first binding of each */
    Action action;
    uint32_t keys[8];
    const char *hint; /* a word for the footer */
    const char *help;
} Binding;

/* Ends with DO_NOTHING. */
extern const Binding BINDINGS[];

/* DO_NOTHING for a key that is not bound. */
Action action_of_key(uint32_t key);

/* The same, but the wheel moves too. */
Action action_in_list(uint32_t key);

/* The end of BINDINGS for an action that has no key. */
const Binding *binding_of(Action action);

Label key_label(uint32_t key);

/* The inverse of key_label; 0 if there is no such key. */
uint32_t key_named(const char *name);

/* All of a binding's keys, separated by blanks. */
Label binding_keys(const Binding *binding);

/* Where a moving action takes a cursor among `count` rows; false for any other action. */
bool action_moves(Action action, int page, size_t count, size_t *cursor);

/* The first row to show so that `cursor` is among the `height` that are. */
size_t scrolled_to(size_t top, size_t cursor, size_t count, int height);

#endif
