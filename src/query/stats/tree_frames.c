/* A call tree without the frames of the host's language. It is made from the whole tree, so that no total changes. */
#include "tracetop/query/tree.h"

#define FRAMES_LABEL "(Python frames)"

typedef struct {
    Run *run;
    const Tree *whole;
    Tree *tree;
    Grouper identity;
    Map calls, headings; /* (parent, group) and (parent, label) to a node of `tree` */
    uint32_t *place;     /* by node of `whole`: what it became, or what holds it */
    Bits is_frame;       /* by node of `whole` */
    Bits in_call;        /* by node of `whole`: it is a call or lies below one */
} Hiding;

bool tree_hides_frames(const Query *query) { return query->hides_frames && run_has_role(query->run, ROLE_FRAME); }

void tree_note_frames(Table *table) {
    table_note(table, "Python frames count as their holders' self time; P shows them.");
}

static void add_node(Node *sum, const Node *node) {
    sum->total += node->total;
    sum->self += node->self;
    sum->device += node->device;
    sum->calls += node->calls;
    sum->approximate |= node->approximate;
    sum->unfinished |= node->unfinished;

    if (sum->kind == NODE_ANCESTOR) sum->kind = node->kind;
    if (node->longest <= sum->longest) return;

    sum->longest = node->longest;
    sum->span = node->span;
    sum->site = node->site;
}

/* Adds `node` to its like among the children of its parent, or makes it one of them. */
static uint32_t merge(Hiding *hiding, Map *siblings, uint32_t likeness, Node node) {
    uint32_t fresh = (uint32_t)hiding->tree->nodes.count;
    uint32_t number = map_get_or_put(siblings, pair_key(node.parent, likeness), fresh);

    if (number == fresh) vec_push(&hiding->tree->nodes, node);
    else add_node(&hiding->tree->nodes.at[number], &node);
    return number;
}

static uint32_t place_node(Hiding *hiding, uint32_t number) {
    Node node = hiding->whole->nodes.at[number];
    uint32_t above = node.parent;
    bool is_held = above != NONE && bits_has(&hiding->in_call, above);
    bool call = tree_node_is_call(hiding->run, &node);
    bool is_frame = call && span_role(hiding->run, node.span) == ROLE_FRAME;

    /* A heading below a frame only divides that frame's time. */
    if (node.key && above != NONE && bits_has(&hiding->is_frame, above)) is_frame = true;

    if (is_frame) bits_add(&hiding->is_frame, number);
    if (call || is_held) bits_add(&hiding->in_call, number);
    if (above != NONE) node.parent = hiding->place[above];

    if (is_frame && is_held) {
        hiding->tree->nodes.at[node.parent].self += node.self;
        return node.parent;
    }

    if (is_frame) {
        node.label = run_intern(hiding->run, FRAMES_LABEL);
        node.stands_for_frames = true;
    } else if (call) {
        return merge(hiding, &hiding->calls, grouper_group(&hiding->identity, node.span), node);
    }
    return merge(hiding, &hiding->headings, node.label, node);
}

Tree *tree_without_frames(Run *run, const Tree *whole) {
    uint32_t count = (uint32_t)whole->nodes.count;
    Tree *tree = xmemdup(whole, 1, sizeof *whole);
    memset(&tree->nodes, 0, sizeof tree->nodes);
    tree->lacks_frames = true;

    Hiding hiding = {.run = run,
                     .whole = whole,
                     .tree = tree,
                     .place = xmalloc(count, sizeof(uint32_t)),
                     .is_frame = bits_new(count, false),
                     .in_call = bits_new(count, false)};
    grouper_init(&hiding.identity, run, &tree->identity);

    for (uint32_t number = 0; number < count; number++) hiding.place[number] = place_node(&hiding, number);

    grouper_free(&hiding.identity);
    map_free(&hiding.calls);
    map_free(&hiding.headings);
    free(hiding.place);
    bits_free(&hiding.is_frame);
    bits_free(&hiding.in_call);
    return tree;
}
