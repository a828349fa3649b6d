/* A symbol that occurs once in each repeat, an anchor, cuts the sequence into pieces that are alike. One pass finds the
 * symbols that recur at even distances, and the widest few are checked by edit distance. The cuts then move from the
 * anchor to where the repeating begins, and the search goes on to either side. */
#include "tracetop/analysis/repeats.h"
#include "tracetop/base/map.h"
#include "tracetop/base/sort.h"

#include <assert.h>

enum {
    LEAST_REPEATS = 3,
    LEAST_LENGTH = 4,
    MOST_EDITS = 32,  /* however long a repeat is, which keeps a comparison linear */
    MOST_CHECKS = 12, /* of anchors, in one search */
    LONGEST_GRAM = 4, /* where no symbol is an anchor, this many in a row may be */
    LEAST_SHARE = 16, /* a stack spans one part in this many */
};

typedef struct {
    const uint32_t *symbols;
    uint32_t first, end;
} Range;

static uint32_t edits_allowed(uint32_t length) { return MIN(length / 4, (uint32_t)MOST_EDITS); }
static uint32_t difference(uint32_t a, uint32_t b) { return a > b ? a - b : b - a; }

/* Symbols read forwards from `origin`, or backwards from just before it. */
typedef struct {
    const uint32_t *origin;
    int64_t length;
    bool backwards;
} Reading;

static uint32_t symbol_at(Reading reading, int64_t at) { return reading.origin[reading.backwards ? -1 - at : at]; }

/* How much of a model and of a text can be matched. */
typedef struct {
    uint32_t model, text;
} Reach;

/* Fills in the furthest reach for each number of edits up to `limit`, by Ukkonen's diagonals. Returns the edit distance
 * of the two, or limit + 1 if it is more; reaches beyond that distance are not set. */
static uint32_t align(Reading model, Reading text, uint32_t limit, Reach *reaches) {
    enum { MIDDLE = MOST_EDITS + 1, DIAGONALS = 2 * MIDDLE + 1, UNREACHED = -2 };
    int64_t furthest[DIAGONALS];
    for (int i = 0; i < DIAGONALS; i++) furthest[i] = UNREACHED;
    furthest[MIDDLE] = -1;

    Reach best = {0, 0};
    for (int64_t edits = 0; edits <= limit; edits++) {
        int64_t below = UNREACHED;
        uint32_t reached = best.model;
        bool is_whole = false;

        for (int64_t shift = -edits; shift <= edits; shift++) {
            int64_t *own = &furthest[MIDDLE + shift];
            int64_t at = MAX(MAX(own[0], own[1]) + 1, below);
            below = *own;

            at = MIN(at, MIN(model.length, text.length - shift));
            if (at < 0 || at + shift < 0) continue;

            while (at < model.length && at + shift < text.length && symbol_at(model, at) == symbol_at(text, at + shift))
                at++;
            *own = at;

            /* Of equal reaches, the one that only replaces symbols is the likeliest. */
            if (at > best.model || (at == best.model && shift == 0 && at > reached))
                best = (Reach){(uint32_t)at, (uint32_t)(at + shift)};
            is_whole |= at == model.length && at + shift == text.length;
        }

        reaches[edits] = best;
        if (is_whole) return (uint32_t)edits;
    }
    return limit + 1;
}

/* Occurrences of one gram in a row. */
typedef struct {
    uint32_t first, last, count;
} Chain;

static uint32_t width(Chain chain) { return chain.last - chain.first; }

static uint32_t overlap(Chain a, Chain b) {
    uint32_t first = MAX(a.first, b.first), last = MIN(a.last, b.last);
    return last > first ? last - first : 0;
}

typedef VEC(Chain) Chains;

static uint64_t gram_at(const uint32_t *symbols, uint32_t length) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < length; i++) hash = hash * GOLDEN_RATIO_64 + symbols[i];
    return hash;
}

typedef struct {
    Chain chain;
    uint32_t gap; /* its latest */
} OpenChain;

static void close_chain(Chain chain, Chains *chains) {
    if (chain.count >= LEAST_REPEATS && width(chain) / (chain.count - 1) >= LEAST_LENGTH) vec_push(chains, chain);
}

static void extend_chain(OpenChain *open, uint32_t at, Chains *chains) {
    uint32_t gap = at - open->chain.last;

    if (open->chain.count > 1 && difference(gap, open->gap) > edits_allowed(MAX(gap, open->gap))) {
        close_chain(open->chain, chains);
        open->chain = (Chain){.first = open->chain.last, .count = 1};
    }
    open->chain.last = at;
    open->chain.count++;
    open->gap = gap;
}

static int wider_first(const void *left, const void *right) {
    const Chain *a = left, *b = right;
    return width(*a) != width(*b) ? COMPARE(width(*b), width(*a)) : COMPARE(a->first, b->first);
}

/* The chains with even gaps, widest first. `next` leads from a place, less range.first, to the gram's next place. */
static Chains even_chains(Range range, uint32_t gram, uint32_t *next) {
    VEC(OpenChain) open = {0};
    Chains chains = {0};
    Map grams = {0};

    for (uint32_t at = range.first; at + gram <= range.end; at++) {
        uint32_t number = map_number(&grams, gram_at(range.symbols + at, gram));
        if (number >= open.count) {
            vec_push(&open, (OpenChain){.chain = {at, at, 1}});
        } else {
            next[open.at[number].chain.last - range.first] = at;
            extend_chain(&open.at[number], at, &chains);
        }
    }

    for (size_t i = 0; i < open.count; i++) close_chain(open.at[i].chain, &chains);
    if (chains.count) qsort(chains.at, chains.count, sizeof *chains.at, wider_first);

    map_free(&grams);
    vec_free(&open);
    return chains;
}

/* The widest part of a chain whose pieces are alike. Two halves of a repeat that only resemble each other fail, since
 * most neighbours must be close. */
static Chain check_chain(Range range, const uint32_t *next, Chain chain) {
    uint32_t before = chain.first, at = next[before - range.first], close = 0;
    Chain best = {0}, part = {before, at, 2};
    Reach reaches[MOST_EDITS + 1];

    while (at != chain.last) {
        uint32_t after = next[at - range.first];
        uint32_t length = MAX(at - before, after - at), limit = edits_allowed(length);
        uint32_t edits = align((Reading){range.symbols + before, at - before, false},
                               (Reading){range.symbols + at, after - at, false}, limit, reaches);

        if (edits <= limit) {
            part = (Chain){part.first, after, part.count + 1};
            close += edits <= length / 8;
            if (2 * close >= part.count - 2 && width(part) > width(best)) best = part;
        } else {
            part = (Chain){at, after, 2};
            close = 0;
        }
        before = at;
        at = after;
    }
    return best;
}

/* Other symbols of the same repeats give the same answer. */
static bool is_checked(const Chain *checked, size_t count, Chain chain) {
    for (size_t i = 0; i < count; i++)
        if (checked[i].count == chain.count && overlap(checked[i], chain) > width(chain) / 2) return true;
    return false;
}

/* The widest that passes, or one that cuts the same stretch more often: layers of two kinds may take turns. */
static Chain best_chain(Range range, const uint32_t *next, const Chains *chains) {
    Chain checked[MOST_CHECKS], passed[MOST_CHECKS], widest = {0};
    size_t count = 0;

    for (size_t i = 0; i < chains->count && count < MOST_CHECKS; i++) {
        if (is_checked(checked, count, chains->at[i])) continue;

        checked[count] = chains->at[i];
        passed[count] = check_chain(range, next, chains->at[i]);
        if (width(passed[count]) > width(widest)) widest = passed[count];
        count++;
    }

    Chain best = widest;
    for (size_t i = 0; i < count; i++)
        if (passed[i].count > best.count && overlap(passed[i], widest) >= width(widest) - width(widest) / 4)
            best = passed[i];
    return best;
}

/* The places of the best anchor that spans `least` symbols; empty if there is none. */
static IndexList find_anchors(Range range, uint32_t least) {
    uint32_t *next = xcalloc(range.end - range.first, sizeof *next);
    IndexList anchors = {0};

    for (uint32_t gram = 1; gram <= LONGEST_GRAM && !anchors.count; gram *= 2) {
        Chains chains = even_chains(range, gram, next);
        Chain chain = best_chain(range, next, &chains);
        vec_free(&chains);
        if (width(chain) < least) continue;

        for (uint32_t i = 0, at = chain.first; i < chain.count; i++, at = next[at - range.first])
            vec_push(&anchors, at);
    }

    free(next);
    return anchors;
}

/* A piece between two anchors, which stands for all of them. */
typedef struct {
    uint32_t first, end;
} Model;

/* The one nearest the middle of those of median length, since the outer repeats are the likeliest to differ. */
static Model typical_piece(const IndexList *anchors) {
    size_t count = anchors->count - 1, best = 0;
    int64_t *lengths = xmalloc(count, sizeof *lengths);
    for (size_t i = 0; i < count; i++) lengths[i] = anchors->at[i + 1] - anchors->at[i];

    int64_t median = upper_median(lengths, count);
    free(lengths);

    uint32_t nearest = NONE;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t distance = difference(i, (uint32_t)count / 2);
        if (anchors->at[i + 1] - anchors->at[i] != median || distance >= nearest) continue;

        nearest = distance;
        best = i;
    }
    return (Model){anchors->at[best], anchors->at[best + 1]};
}

/* How the repeats lie around their anchors. */
typedef struct {
    Reach lead;    /* what comes before the anchor: in the model, and in the first repeat */
    uint32_t tail; /* what the last repeat has from its anchor on; 0 if the last anchor is in no repeat */
} Placement;

static void reach_all(Reading model, Reading text, uint32_t limit, Reach *reaches) {
    for (uint32_t edits = align(model, text, limit, reaches); edits < limit; edits++)
        reaches[edits + 1] = reaches[edits];
}

/* What precedes the first anchor and what follows the last make one more repeat, if few edits make them so. */
static Placement place_repeats(Range range, const IndexList *anchors, Model model) {
    const uint32_t *symbols = range.symbols;
    uint32_t first = anchors->at[0], last = vec_last(anchors);
    uint32_t length = model.end - model.first, limit = edits_allowed(length);

    Reach back[MOST_EDITS + 1], on[MOST_EDITS + 1];
    reach_all((Reading){symbols + model.end, length - 1, true}, (Reading){symbols + first, first - range.first, true},
              limit, back);
    reach_all((Reading){symbols + model.first, length, false}, (Reading){symbols + last, range.end - last, false},
              limit, on);

    for (uint32_t edits = 0; edits <= limit; edits++) {
        for (uint32_t late = 0; late <= edits; late++) {
            Reach lead = back[edits - late], tail = on[late];
            if (lead.model + tail.model < length) continue;

            uint32_t excess = lead.model + tail.model - length;
            return (Placement){lead, tail.text > excess ? tail.text - excess : 1};
        }
    }
    return (Placement){.lead = back[0]};
}

/* Where the repeat of anchor `i`, which is not the first, begins. `lead` is what precedes the model's anchor. */
static uint32_t cut_before(Range range, const IndexList *anchors, size_t i, Reading lead) {
    uint32_t anchor = anchors->at[i], room = anchor - anchors->at[i - 1] - 1, limit = edits_allowed(room + 1);
    Reach reaches[MOST_EDITS + 1];
    reach_all(lead, (Reading){range.symbols + anchor, room, true}, limit, reaches);

    for (uint32_t edits = 0; edits <= limit; edits++)
        if (reaches[edits].model == lead.length) return anchor - reaches[edits].text;
    return anchor - (uint32_t)MIN(lead.length, room);
}

static Repeats cut_repeats(Range range, const IndexList *anchors) {
    Model model = typical_piece(anchors);
    Placement placement = place_repeats(range, anchors, model);
    Reading lead = {range.symbols + model.end, placement.lead.model, true};
    uint32_t first = anchors->at[0] - placement.lead.text;
    Repeats stack = {0};

    for (uint32_t i = 1; i < anchors->count; i++) {
        uint32_t end = cut_before(range, anchors, i, lead);
        vec_push(&stack, (Repeat){first, end, i});
        first = end;
    }
    if (placement.tail) vec_push(&stack, (Repeat){first, vec_last(anchors) + placement.tail, (uint32_t)anchors->count});
    return stack;
}

static void search(Range range, uint32_t least, Repeats *found);

static void search_part(Range range, uint32_t first, uint32_t end, Repeats *found) {
    search((Range){range.symbols, first, end}, MAX((end - first) / LEAST_SHARE, 1), found);
}

/* Whether the pieces are mostly stacks themselves, as whole passes through a model are. */
static bool holds_stacks(Range range, const IndexList *anchors) {
    uint32_t length = anchors->at[1] - anchors->at[0], covered = 0;
    Repeats inner = {0};
    search_part(range, anchors->at[0], anchors->at[1], &inner);

    for (size_t i = 0; i < inner.count; i++) covered += inner.at[i].end - inner.at[i].first;
    vec_free(&inner);
    return covered >= length - length / 4;
}

static void search_passes(Range range, const IndexList *anchors, Repeats *found) {
    search_part(range, range.first, anchors->at[0], found);
    for (size_t i = 1; i < anchors->count; i++) search_part(range, anchors->at[i - 1], anchors->at[i], found);
    search_part(range, vec_last(anchors), range.end, found);
}

static void add_stack(Range range, const IndexList *anchors, uint32_t least, Repeats *found) {
    Repeats stack = cut_repeats(range, anchors);
    assert(stack.count > 0);

    search((Range){range.symbols, range.first, stack.at[0].first}, least, found);
    for (size_t i = 0; stack.count >= LEAST_REPEATS && i < stack.count; i++) vec_push(found, stack.at[i]);
    search((Range){range.symbols, vec_last(&stack).end, range.end}, least, found);
    vec_free(&stack);
}

static void search(Range range, uint32_t least, Repeats *found) {
    if (range.end - range.first < MAX(least, LEAST_REPEATS * LEAST_LENGTH)) return;

    IndexList anchors = find_anchors(range, least);
    if (!anchors.count) return;

    if (holds_stacks(range, &anchors)) search_passes(range, &anchors, found);
    else add_stack(range, &anchors, least, found);
    vec_free(&anchors);
}

Repeats repeats_find(const uint32_t *symbols, uint32_t count) {
    Repeats found = {0};

    search_part((Range){symbols, 0, count}, 0, count, &found);
    return found;
}
