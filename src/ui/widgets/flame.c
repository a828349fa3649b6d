/* A flame graph's selection and zoom, and what keys and clicks do to them. */
#include "flame.h"

static uint64_t name_hash(const Flame *flame, uint32_t item) { return hash_bytes(slice_of(flame_name(flame, item))); }

/* Whatever asks the table's widget for its row is told of the selected node. */
static void list_selected(Flame *flame) {
    TableView *view = flame->view;

    view->cursor = 0;
    view->shown.count = 0;
    if (flame->path.count) vec_push(&view->shown, flame_selected(flame));
}

static void drop_zooms_from(Flame *flame, size_t level) {
    while (flame->zooms.count && vec_last(&flame->zooms) >= level) flame->zooms.count--;
}

/* Zooms out as far as it takes to have the node in the graph. */
static void select_node(Flame *flame, uint32_t item) {
    size_t depth = 0;
    for (uint32_t at = item; at != flame_top(flame); at = flame_parent(flame, at)) depth++;

    size_t known = flame->path.count;
    vec_reserve(&flame->path, depth);
    flame->path.count = depth;

    size_t level = depth;
    for (uint32_t at = item; level > 0; at = flame_parent(flame, at)) {
        if (level <= known && flame->path.at[level - 1].item == at) break;

        level--;
        flame->path.at[level] = (FlameStep){name_hash(flame, at), at};
    }

    drop_zooms_from(flame, level);
    list_selected(flame);
}

/* Siblings may share a name, so the one with the same number is preferred. NONE if there is none. */
static uint32_t find_again(Flame *flame, uint32_t parent, FlameStep step) {
    const uint32_t *children = flame_children(flame, parent);
    uint32_t found = NONE;

    for (uint32_t i = 0; i < flame->nodes[parent].count; i++) {
        bool is_better = found == NONE || children[i] == step.item;
        if (is_better && name_hash(flame, children[i]) == step.name_hash) found = children[i];
    }
    return found;
}

static void follow_old_path(Flame *flame) {
    uint32_t item = flame_top(flame);
    size_t level = 0;

    for (; level < flame->path.count; level++) {
        item = find_again(flame, item, flame->path.at[level]);
        if (item == NONE) break;
        flame->path.at[level].item = item;
    }

    flame->path.count = level;
    drop_zooms_from(flame, level);
}

void flame_prepare(Flame *flame, TableView *view, FlameKind kind, bool compares) {
    if (!flame->view) {
        flame->view = view;
        flame->kind = kind;
        flame->compares = compares;
        flame_index(flame);
        follow_old_path(flame);
    }

    uint32_t top = flame_top(flame);
    if (!flame->path.count && flame->nodes[top].count) select_node(flame, flame_children(flame, top)[0]);
    list_selected(flame);
}

void flame_forget(Flame *flame, bool keeps_place) {
    free(flame->nodes);
    free(flame->children);
    flame->nodes = NULL;
    flame->children = NULL;
    flame->view = NULL;
    flame->boxes.count = 0;
    if (keeps_place) return;

    flame->path.count = 0;
    flame->zooms.count = 0;
    flame->top = 0;
}

void flame_free(Flame *flame) {
    flame_forget(flame, false);
    vec_free(&flame->path);
    vec_free(&flame->zooms);
    vec_free(&flame->boxes);
}

void flame_reveal(Flame *flame, uint32_t item) {
    while (item < flame_top(flame) && flame->nodes[item].width <= 0) item = flame_parent(flame, item);
    if (item < flame_top(flame)) select_node(flame, item);
}

static bool is_on_zoomed_node(const Flame *flame) {
    return flame->zooms.count && vec_last(&flame->zooms) == flame->path.count - 1;
}

static bool zoom_in(Flame *flame) {
    if (is_on_zoomed_node(flame)) return false;

    vec_push(&flame->zooms, (uint32_t)flame->path.count - 1);
    return true;
}

/* The node that was zoomed to is selected, so that the wider graph has the selection in it. */
bool flame_zoom_out(Flame *flame) {
    if (!flame->zooms.count) return false;

    flame->path.count = (size_t)vec_last(&flame->zooms) + 1;
    flame->zooms.count--;
    return true;
}

static void move_up(Flame *flame, size_t levels) {
    size_t level = flame->path.count - 1;
    select_node(flame, flame->path.at[level - MIN(levels, level)].item);
}

static void move_down(Flame *flame, size_t levels) {
    uint32_t item = flame_selected(flame);

    for (size_t i = 0; i < levels && flame->nodes[item].count; i++) item = flame_children(flame, item)[0];
    select_node(flame, item);
}

/* To the next sibling, however narrow, and after the last to the next box of the row. */
static void move_sideways(Flame *flame, bool right) {
    uint32_t item = flame_selected(flame), parent = flame_parent(flame, item);
    const uint32_t *siblings = flame_children(flame, parent);
    uint32_t place = flame->nodes[item].place;

    if (right ? place + 1 < flame->nodes[parent].count : place > 0) {
        bool was_zoomed = is_on_zoomed_node(flame);

        select_node(flame, siblings[right ? place + 1 : place - 1]);
        if (was_zoomed) zoom_in(flame);
        return;
    }

    const FlameBox *box = flame_selected_box(flame);
    if (!box || box == (right ? &vec_last(&flame->boxes) : flame->boxes.at)) return;

    const FlameBox *next = right ? box + 1 : box - 1;
    if (next->row == box->row) select_node(flame, next->item);
}

/* To the top of the next branch that only one side has, or to the next node that the filter matched. */
static void step_to_match(Flame *flame, bool forward) {
    Table *table = flame->view->table;
    const TableColumn *matched = table_column(table, table->look.matched);
    uint32_t count = table->item_count, item = flame_selected(flame);

    for (uint32_t tried = 0; tried < count; tried++) {
        item = (item + (forward ? 1 : count - 1)) % count;
        const FlameNode *node = &flame->nodes[item];
        if (node->width <= 0) continue;

        bool starts_branch =
            is_one_sided(node->change) && flame->nodes[flame_parent(flame, item)].change != node->change;
        if (flame->compares ? starts_branch : table_cell(table, item, matched).number != 0) {
            select_node(flame, item);
            return;
        }
    }
}

bool flame_act(Flame *flame, Action action) {
    if (!flame->path.count) return false;

    size_t page = (size_t)MAX(flame->body.height, 2);
    flame_lay_out(flame, MAX(flame->body.width, 1));

    switch (action) {
    case DO_ENTER:
        if (!zoom_in(flame)) return false;
        break;
    case DO_UP: move_up(flame, 1); break;
    case DO_DOWN: move_down(flame, 1); break;
    case DO_HALF_UP: move_up(flame, page / 2); break;
    case DO_HALF_DOWN: move_down(flame, page / 2); break;
    case DO_PAGE_UP: move_up(flame, page); break;
    case DO_PAGE_DOWN: move_down(flame, page); break;
    case DO_TOP: move_up(flame, SIZE_MAX); break;
    case DO_BOTTOM: move_down(flame, SIZE_MAX); break;
    case DO_LEFT: move_sideways(flame, false); break;
    case DO_RIGHT: move_sideways(flame, true); break;
    case DO_NEXT_MATCH: step_to_match(flame, true); break;
    case DO_PREVIOUS_MATCH: step_to_match(flame, false); break;
    default: return false;
    }

    flame->view->moved = true;
    return true;
}

bool flame_click(Flame *flame, int x, int y) {
    if (!flame->boxes.count || !rect_holds(flame->body, x, y)) return false;

    int row = flame->top + (y - flame->body.y) / flame->row_height;
    for (size_t i = 0; i < flame->boxes.count; i++) {
        const FlameBox *box = &flame->boxes.at[i];
        if (!rect_holds((Rect){flame->body.x + box->x, box->row, box->width, 1}, x, row)) continue;

        bool was_selected = box->item == flame_selected(flame);
        select_node(flame, box->item);
        flame->view->moved = true;
        return was_selected;
    }
    return false;
}
