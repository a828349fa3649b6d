/* Time merged by call path. Times are in the run's ticks. */
#ifndef TRACETOP_QUERY_TREE_H
#define TRACETOP_QUERY_TREE_H

#include "tracetop/query/grouping.h"
#include "tracetop/query/table.h"

typedef enum {
    NODE_CALLS,     /* spans, some of them selected */
    NODE_ANCESTOR,  /* spans that are not selected but lead to some: its time is theirs */
    NODE_HEADING,   /* the sum of the nodes below it */
    NODE_REMAINDER, /* time that no child accounts for */
} NodeKind;

typedef struct {
    Wide total, self, device;
    uint64_t calls;
    Ticks longest;
    StrId label;     /* in the run's strings */
    uint32_t parent; /* a lower number, or NONE */
    uint32_t span;   /* its slowest call, or any; NONE if it has none */
    NodeKind kind;
    const Key *key; /* of a heading that stands for a key's value */
    uint32_t site;  /* of `span`, in a call tree's NODE_CALLS; looking it up would miss the cache */
    bool approximate, unfinished;
    bool set_apart;         /* its time already lies in some other root */
    bool stands_for_frames; /* for all those that no other call holds */
} Node;

struct Tree {
    VEC(Node) nodes;
    KeyList identity, before, after; /* what tells calls apart, and the headings above and below them */
    bool without_calls;              /* headings only */
    bool lacks_frames;               /* as Query.hides_frames asks */
    bool is_inverted;                /* so a total leaves out the calls within its calls, and gives no average */
    long double wall;                /* 0 to take each node's ledger's */
    uint32_t cores;                  /* that its times are summed over; set with the table */
    uint32_t *parents;               /* a copy that the table uses */
};

static inline bool tree_node_is_call(const Run *run, const Node *node) {
    return !node->key && node->span != NONE && node->label == span_slot(run, node->span, SITE_NAME);
}

/* Whether it belongs to a model other than the first, and so estimates again what that one does. */
static inline bool tree_node_is_rival(const Run *run, const Node *node) {
    return run_has_rivals(run) && node->span != NONE && span_ledger(run, node->span) != 0;
}

/* The family's tree or the call tree, under headings for query->group. NULL on failure. */
Tree *tree_compute(const Query *query, Error *error);
Tree *call_tree(const Query *query, Error *error);
void tree_free(Tree *tree);

/* Whether the query hides frames and its run has any. */
bool tree_hides_frames(const Query *query);

/* A frame's self time goes to the call that holds it, and the frames that none holds become one node. */
ALLOCATES Tree *tree_without_frames(Run *run, const Tree *whole);

/* Tells the reader of such a tree. */
void tree_note_frames(Table *table);

/* Appends a node and returns its number. */
uint32_t tree_add(Tree *tree, Node node);

/* Takes over `tree`. */
ALLOCATES Table *tree_to_table(const Query *query, Tree *tree);
Table *tree_table(const Query *query, Error *error);

/* Each function with its callers below it. */
Table *callers_table(const Query *query, Error *error);

#endif
