/* Finds the rows that are one op on several chips. The report does not say, so they are matched by name and order. */
#include "report.h"
#include "tracetop/base/sort.h"

/* A chip's rows that belong to no op yet, as places in OpsReport.order. */
typedef struct {
    uint32_t chip;
    IndexList places;
    size_t taken;
} Queue;

typedef struct {
    OpsReport *report;
    VEC(Queue) queues;
} Matcher;

static Row *row_at(const OpsReport *report, size_t place) { return &report->rows.at[report->order.at[place]]; }
static size_t rows_left(const Queue *queue) { return queue->places.count - queue->taken; }
static uint32_t next_place(const Queue *queue) { return queue->places.at[queue->taken]; }

static int by_chip(const void *left, const void *right) {
    const Queue *a = left, *b = right;
    return COMPARE(a->chip, b->chip);
}

static void fill_queues(Matcher *matcher, uint32_t first, uint32_t end) {
    Map queue_of = {0};

    for (uint32_t place = first; place < end; place++) {
        Row *row = row_at(matcher->report, place);
        if (row->is_saved) continue;

        if (row->kind != ROW_DEVICE) {
            row->op = place;
            continue;
        }

        uint32_t queue = map_number(&queue_of, row->chip);
        if (queue == matcher->queues.count) vec_push(&matcher->queues, (Queue){.chip = row->chip});
        vec_push(&matcher->queues.at[queue].places, place);
    }
    map_free(&queue_of);

    if (matcher->queues.count) qsort(matcher->queues.at, matcher->queues.count, sizeof(Queue), by_chip);
}

/* The lowest chip leads, unless another has more ops left and ran its next earlier: that may be one of its own, which
 * would keep all its later ops from being matched. NULL when no row is left. */
static const Queue *leading_queue(const Matcher *matcher) {
    const Queue *leader = NULL;

    for (size_t i = 0; i < matcher->queues.count; i++) {
        const Queue *queue = &matcher->queues.at[i];
        if (!rows_left(queue)) continue;

        if (!leader || (rows_left(queue) > rows_left(leader) && next_place(queue) < next_place(leader))) leader = queue;
    }
    return leader;
}

/* An op is numbered by its leader's place. */
static void take_op(Matcher *matcher, uint32_t place) {
    const Row *leader = row_at(matcher->report, place);

    for (size_t i = 0; i < matcher->queues.count; i++) {
        Queue *queue = &matcher->queues.at[i];
        if (!rows_left(queue)) continue;

        Row *row = row_at(matcher->report, next_place(queue));
        if (row->cell[FIELD_CODE] != leader->cell[FIELD_CODE] || row->step != leader->step) continue;

        row->op = place;
        queue->taken++;
    }
}

static void match_origin(OpsReport *report, uint32_t first, uint32_t end) {
    Matcher matcher = {.report = report};

    fill_queues(&matcher, first, end);
    for (const Queue *leader = leading_queue(&matcher); leader; leader = leading_queue(&matcher))
        take_op(&matcher, next_place(leader));

    for (size_t i = 0; i < matcher.queues.count; i++) vec_free(&matcher.queues.at[i].places);
    vec_free(&matcher.queues);
}

static int by_op_then_chip(const void *context, uint32_t left, uint32_t right) {
    const Row *rows = context;
    const Row *a = &rows[left], *b = &rows[right];

    if (a->origin != b->origin) return COMPARE(a->origin, b->origin);
    if (a->op != b->op) return COMPARE(a->op, b->op);
    return a->chip != b->chip ? COMPARE(a->chip, b->chip) : COMPARE(left, right);
}

static bool continues_op(const Row *before, const Row *row) {
    bool on_two_chips = before->kind == ROW_DEVICE && row->kind == ROW_DEVICE && before->chip != row->chip;
    return on_two_chips && before->origin == row->origin && before->op == row->op;
}

static void link_rows(OpsReport *report) {
    uint32_t *sorted = identity_order(report->rows.count);
    Bits chips = bits_new(CHIP_LIMIT, false);
    Row *before = NULL;
    sort_indexes(sorted, report->rows.count, by_op_then_chip, report->rows.at);

    for (size_t i = 0; i < report->rows.count; i++) {
        Row *row = &report->rows.at[sorted[i]];
        if (row->kind == ROW_SIGNPOST) continue;
        if (row->kind == ROW_DEVICE) bits_add(&chips, row->chip);

        if (before && continues_op(before, row)) before->next = sorted[i];
        else vec_push(&report->ops, sorted[i]);
        row->head = vec_last(&report->ops);
        before = row;
    }

    report->chips = bits_count(&chips);
    bits_free(&chips);
    free(sorted);
}

void ttops_merge_chips(Run *run) {
    OpsReport *report = run->detail;

    for (uint32_t first = 0, end = 0; first < report->order.count; first = end) {
        end = origin_end(report, first);
        match_origin(report, first, end);
    }
    link_rows(report);
}
