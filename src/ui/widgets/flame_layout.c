/* How wide a flame graph's nodes are, and where their boxes go. Only the children of what is drawn get sorted. */
#include "flame.h"
#include "tracetop/query/tree.h"

static FlameNode measure_call(const Flame *flame, uint32_t item) {
    const Table *table = flame->view->table;
    const Node *node = &((const Tree *)table->data)->nodes.at[item];

    return (FlameNode){.width = (double)(flame->kind == FLAME_DEVICE ? node->device : node->total)};
}

/* Both sides give width, so that what only one has is still there. */
static FlameNode measure_change(const Flame *flame, uint32_t item) {
    const Diff *diff = flame->view->table->data;
    const DiffRow *row = &diff->rows.at[item];
    if (flame->kind == FLAME_DEVICE)
        return (FlameNode){.width = row->side[0].device + row->side[1].device,
                           .change =
                               (uint8_t)change_between(row, row->side[0].device, row->side[1].device, SAME_BELOW)};

    /* A comparison gives device work its device time for a total. */
    FlameNode node = {.change = (uint8_t)diff_change(diff, row)};
    for (int side = 0; side < 2; side++) {
        const DiffSide *own = &row->side[side];
        if (own->present && !span_is_work(diff->query[side].run, own->span)) node.width += own->total;
    }
    return node;
}

/* The top of a branch that only one side has stands for all of it. */
static void count_change(Flame *flame, const FlameNode *node, const FlameNode *parent) {
    if (!is_one_sided(node->change) || parent->change == node->change) return;

    if (node->width <= 0) flame->widthless++;
    else if (node->change == CHANGE_ADDED) flame->added++;
    else flame->removed++;
}

void flame_index(Flame *flame) {
    uint32_t top = flame_top(flame);
    FlameNode *nodes = xcalloc((size_t)top + 1, sizeof *nodes);
    flame->nodes = nodes;
    flame->children = xmalloc(top, sizeof *flame->children);
    flame->added = 0;
    flame->removed = 0;
    flame->widthless = 0;

    for (uint32_t item = 0; item < top; item++)
        nodes[item] = flame->compares ? measure_change(flame, item) : measure_call(flame, item);

    /* Children have higher numbers than their parents, so each sum is complete when it is passed up. */
    for (uint32_t left = top; left > 0; left--) {
        FlameNode *node = &nodes[left - 1], *parent = &nodes[flame_parent(flame, left - 1)];

        if (isnan(node->width) || node->width <= 0) node->width = node->shared;
        node->shared = MAX(node->shared, node->width);
        count_change(flame, node, parent);
        if (node->width <= 0) continue;

        parent->shared += node->width;
        parent->count++;
    }
    nodes[top].width = nodes[top].shared;

    uint32_t used = 0;
    for (size_t item = 0; item <= top; item++) {
        nodes[item].first = used;
        used += nodes[item].count;
        nodes[item].count = 0;
    }

    for (uint32_t item = 0; item < top; item++) {
        if (nodes[item].width <= 0) continue;

        FlameNode *parent = &nodes[flame_parent(flame, item)];
        flame->children[parent->first + parent->count] = item;
        parent->count++;
    }
}

typedef struct {
    double width;
    uint32_t item;
} Sibling;

static int widest_first(const void *left, const void *right) {
    const Sibling *a = left, *b = right;

    if (a->width != b->width) return a->width > b->width ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

const uint32_t *flame_children(Flame *flame, uint32_t item) {
    FlameNode *node = &flame->nodes[item];
    uint32_t *children = flame->children + node->first;
    if (node->is_sorted) return children;

    Sibling *siblings = xmalloc(node->count, sizeof *siblings);
    for (uint32_t i = 0; i < node->count; i++) siblings[i] = (Sibling){flame->nodes[children[i]].width, children[i]};
    qsort(siblings, node->count, sizeof *siblings, widest_first);

    for (uint32_t i = 0; i < node->count; i++) {
        children[i] = siblings[i].item;
        flame->nodes[children[i]].place = i;
    }

    free(siblings);
    node->is_sorted = true;
    return children;
}

const char *flame_name(const Flame *flame, uint32_t item) {
    Table *table = flame->view->table;
    const char *name = table_cell(table, item, table_column(table, table->look.label)).text;

    return name ? name : "-";
}

static bool is_frame(const Flame *flame, uint32_t item) {
    const Table *table = flame->view->table;

    if (!flame->compares) {
        const Node *node = &((const Tree *)table->data)->nodes.at[item];
        return !node->key && node->span != NONE && span_role(table->run, node->span) == ROLE_FRAME;
    }

    const Diff *diff = table->data;
    const DiffSide *sides = diff->rows.at[item].side;
    int side = sides[0].present ? 0 : 1;
    return sides[side].span != NONE && span_role(diff->query[side].run, sides[side].span) == ROLE_FRAME;
}

static bool is_module(const Flame *flame, uint32_t item) { return starts_with(flame_name(flame, item), "nn.Module"); }

static bool is_on_path(const Flame *flame, uint32_t item, uint32_t level) {
    return level < flame->path.count && flame->path.at[level].item == item;
}

/* The frame that the box's innermost one only wraps, or NONE. Its siblings would not be drawn, so the way to the
 * selection must not lead through one of them. */
static uint32_t wrapped_frame(Flame *flame, const FlameBox *box, double least_width) {
    const FlameNode *node = &flame->nodes[box->last];
    if (!node->count || !is_frame(flame, box->last)) return NONE;

    uint32_t child = flame_children(flame, box->last)[0];
    bool leads_on = is_on_path(flame, box->last, box->level) && box->last != flame_selected(flame);
    if (leads_on && !is_on_path(flame, child, box->level + 1)) return NONE;

    bool is_alike = is_frame(flame, child) && flame->nodes[child].change == node->change;
    return is_alike && flame->nodes[child].width >= least_width ? child : NONE;
}

/* The box is named after the selected frame, or else its innermost module, or else its innermost frame. */
static void fold_wrappers(Flame *flame, FlameBox *box) {
    const double most_lost = 0.05;
    double least_width = flame->nodes[box->item].shared * (1 - fmin(1 / (box->to - box->from), most_lost));

    for (;;) {
        uint32_t child = wrapped_frame(flame, box, least_width);
        if (child == NONE) return;

        bool names_better = child == flame_selected(flame) || is_module(flame, child) || !is_module(flame, box->item);
        if (names_better && box->item != flame_selected(flame)) box->item = child;
        box->last = child;
        box->level++;
        box->folded++;
    }
}

static void add_box(Flame *flame, FlameBox box) {
    box.last = box.item;
    if (!box.lumped) fold_wrappers(flame, &box);

    box.x = (int)lround(box.from);
    box.width = (int)lround(box.to) - box.x;
    vec_push(&flame->boxes, box);
}

static void divide_box(Flame *flame, FlameBox parent) {
    const FlameNode *node = &flame->nodes[parent.last];
    const uint32_t *children = flame_children(flame, parent.last);
    double scale = (parent.to - parent.from) / node->shared;
    FlameBox box = {
        .level = parent.last == flame_top(flame) ? 0 : parent.level + 1, .row = parent.row + 1, .to = parent.from};

    for (uint32_t i = 0; i < node->count; i++) {
        double width = flame->nodes[children[i]].width * scale;

        if (!box.lumped) {
            box.item = children[i];
            box.from = box.to;
        }
        box.to += width;

        if (width < 1) box.lumped++;
        else add_box(flame, box);
    }
    if (box.lumped) add_box(flame, box);
}

static void place_boxes(Flame *flame, int width) {
    FlameBox whole = {.last = flame_top(flame), .row = -1, .to = width};
    flame->boxes.count = 0;

    if (flame->zooms.count) {
        whole.level = vec_last(&flame->zooms);
        whole.item = flame->path.at[whole.level].item;
        whole.row = 0;
        add_box(flame, whole);
    } else {
        divide_box(flame, whole);
    }

    for (size_t i = 0; i < flame->boxes.count; i++)
        if (!flame->boxes.at[i].lumped) divide_box(flame, flame->boxes.at[i]);
}

const FlameBox *flame_selected_box(const Flame *flame) {
    uint32_t selected = flame_selected(flame);

    /* A node with a box of its own comes before the lump of its siblings. */
    for (size_t i = 0; i < flame->boxes.count; i++) {
        const FlameBox *box = &flame->boxes.at[i];

        if (box->item == selected) return box;
        if (box->lumped && flame_parent(flame, box->item) == flame_parent(flame, selected)) return box;
    }
    return NULL;
}

void flame_lay_out(Flame *flame, int width) {
    place_boxes(flame, width);
    if (flame_selected_box(flame) || flame->path.count < 2) return;

    vec_push(&flame->zooms, (uint32_t)flame->path.count - 2);
    place_boxes(flame, width);
}
