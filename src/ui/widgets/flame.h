/* The widget that shows a call tree, or a comparison of two, as a flame graph with its roots on top. */
#ifndef TRACETOP_UI_WIDGETS_FLAME_H
#define TRACETOP_UI_WIDGETS_FLAME_H

#include "tracetop/query/analysis.h"
#include "tracetop/query/diff.h"
#include "tracetop/ui/table_view.h"

typedef struct {
    double width;  /* in the table's unit; a node with none is not in the graph */
    double shared; /* what its box is divided by: its width, or its children's if they overlap and so have more */
    uint32_t first, count; /* its children in Flame.children */
    uint32_t place;        /* its own there, once its parent is sorted */
    bool is_sorted;
    uint8_t change; /* a Change, in a comparison */
} FlameNode;

/* A node on the screen, or those of its siblings that are too narrow to draw, starting with `item`. */
typedef struct {
    uint32_t item;
    uint32_t lumped;      /* how many those are; 0 for a node alone */
    uint32_t folded;      /* how many Python frames, each as wide as its caller, share the box with `item` */
    uint32_t last, level; /* the innermost of them all, and its depth in the tree */
    int row, x, width;
    double from, to; /* its edges before rounding */
} FlameBox;

/* What finds a node again in another table. */
typedef struct {
    uint64_t name_hash;
    uint32_t item;
} FlameStep;

/* A zeroed Flame is ready for flame_prepare. */
typedef struct {
    TableView *view; /* has the table, and lists the selected node alone; NULL until prepared */
    FlameKind kind;
    bool compares;

    FlameNode *nodes;                   /* by item, and last one that has the roots as its children */
    uint32_t *children;                 /* the widest first */
    uint32_t added, removed, widthless; /* of a comparison; the last are added or removed, but not in this graph */

    /* These outlast the table. */
    VEC(FlameStep) path; /* from a root to the selected node */
    IndexList zooms;     /* rising places in `path`; the last is the node that fills the width */

    /* From the last drawing. */
    VEC(FlameBox) boxes; /* by row, and then from the left */
    Rect body;
    int top, row_height;
} Flame;

/* The table of `view` is a Tree's, or with `compares` a Diff's of trees. It must stay until flame_forget. */
void flame_prepare(Flame *flame, TableView *view, FlameKind kind, bool compares);

/* The table is about to go. Unless `keeps_place`, the next graph starts from the top. */
void flame_forget(Flame *flame, bool keeps_place);
void flame_free(Flame *flame);

/* Selects `item`, or the nearest node above it that is in the graph. Does nothing for NONE. */
void flame_reveal(Flame *flame, uint32_t item);

/* False if the action means nothing here, as Enter on the node that is zoomed to. */
bool flame_act(Flame *flame, Action action);

/* Undoes the last zoom. False if there is none. */
bool flame_zoom_out(Flame *flame);

/* True if the click was on the node already selected. */
bool flame_click(Flame *flame, int x, int y);

void flame_draw(Flame *flame, Grid *grid, Rect rect);

/* The rest is for the widget's own files. */

static inline uint32_t flame_top(const Flame *flame) { return flame->view->table->item_count; }

/* NONE in an empty graph. */
static inline uint32_t flame_selected(const Flame *flame) {
    return flame->path.count ? vec_last(&flame->path).item : NONE;
}

static inline uint32_t flame_parent(const Flame *flame, uint32_t item) {
    uint32_t parent = flame->view->table->parent[item];
    return parent == NONE ? flame_top(flame) : parent;
}

static inline bool is_one_sided(Change change) { return change == CHANGE_ADDED || change == CHANGE_REMOVED; }

/* Fills in `nodes`, `children` and the counts. */
void flame_index(Flame *flame);

/* As many as the node's `count`, the widest first. */
const uint32_t *flame_children(Flame *flame, uint32_t item);

/* Never NULL; valid until the table's next cell is asked for. */
const char *flame_name(const Flame *flame, uint32_t item);

/* Fills in `boxes`. It may zoom, to bring the selected node's row into the graph. */
void flame_lay_out(Flame *flame, int width);

/* The box that is or holds the selected node, or NULL. */
const FlameBox *flame_selected_box(const Flame *flame);

#endif
