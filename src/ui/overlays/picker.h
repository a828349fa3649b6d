/* A list to choose from, over the pane. */
#ifndef TRACETOP_UI_OVERLAYS_PICKER_H
#define TRACETOP_UI_OVERLAYS_PICKER_H

#include "tracetop/base/strings.h"
#include "tracetop/ui/grid.h"
#include "tracetop/ui/keys.h"

typedef struct {
    const char *label, *value;
    const char *payload; /* what choosing it hands over */
    double fraction;     /* of its bar */
    bool checked;
} Choice;

/* `payload` lasts as long as the picker. */
typedef void Choose(void *context, const char *payload);

/* A zeroed Picker is closed. */
typedef struct {
    const char *title; /* NULL when closed */
    VEC(Choice) choices;
    bool has_checks; /* in place of bars; Space then chooses without closing */
    Choose *choose;
    void *context;

    size_t cursor, top;
    bool searching;
    Text search;
    Rect body; /* from the last drawing */
    Strings strings;
} Picker;

static inline bool picker_is_open(const Picker *picker) { return picker->title != NULL; }
static inline void picker_close(Picker *picker) { picker->title = NULL; }

/* Each copies its strings. */
void picker_open(Picker *picker, const char *title, Choose *choose, void *context);
void picker_add(Picker *picker, Choice choice);

void picker_free(Picker *picker);
void picker_press(Picker *picker, Press press);
void picker_draw(Picker *picker, Grid *grid, Rect body);

#endif
