/* A helper thread, such as autograd's, works while a call on another thread of its process waits for it. */
#include "measures.h"
#include "tracetop/base/sort.h"

/* The more a thread drives the program, the likelier that it is the one which waits. 0 for one that never could. */
static int64_t weight_as_waiter(const Run *run, const Track *thread) {
    int64_t weight = 0;

    for (uint32_t span = thread->first; span < thread->end; span++) {
        Role role = span_role(run, span);
        if (role == ROLE_STEP) weight += run->span_count;
        else weight += role == ROLE_OPERATOR || role == ROLE_ANNOTATION;
    }
    return weight;
}

/* The threads among tracks [first, end) that may wait for a helper, the likeliest first. */
static IndexList possible_waiters(const Run *run, uint32_t first, uint32_t end) {
    IndexList threads = {0};
    VEC(int64_t) keys = {0};

    for (uint32_t i = first; i < end; i++) {
        const Track *thread = &run->tracks.at[i];
        int64_t weight = thread->kind == TRACK_THREAD && !thread->is_helper ? weight_as_waiter(run, thread) : 0;
        if (!weight) continue;

        vec_push(&threads, i);
        vec_push(&keys, -weight);
    }
    sort_by_key(keys.at, threads.at, threads.count, NULL, NULL);
    vec_free(&keys);
    return threads;
}

/* Library operators and runtime calls do work of their own, and wait for no helper. */
static uint32_t call_around(const Run *run, const Track *thread, uint32_t root) {
    uint32_t call = track_span_around(run, thread, run->start[root]);

    while (call != NONE && (span_end(run, call) < span_end(run, root) || span_role(run, call) == ROLE_CALL ||
                            starts_with(span_name(run, call), "aten::")))
        call = run->parent[call];
    return call;
}

static bool has_no_child_during(const Run *run, const Track *thread, uint32_t call, uint32_t root) {
    uint32_t last = track_span_before(run, thread, span_end(run, root) - 1);

    while (last != NONE && last != call && run->parent[last] != call) last = run->parent[last];
    return last == call || (last != NONE && span_end(run, last) <= run->start[root]);
}

static void adopt_root(Run *run, const IndexList *waiters, uint32_t root) {
    for (size_t i = 0; i < waiters->count; i++) {
        const Track *thread = &run->tracks.at[waiters->at[i]];
        uint32_t call = call_around(run, thread, root);
        if (call == NONE) continue;

        run->launches.owner[root - run->launches.first_helper] = call;
        edges_add(&run->edges, call, root, EDGE_HELP);
        if (has_no_child_during(run, thread, call, root))
            vec_push(&run->loans, (Loan){call, run->start[root], span_end(run, root)});
        return;
    }
}

static void adopt_in_process(Run *run, uint32_t first, uint32_t end) {
    IndexList waiters = {0};
    bool listed = false;

    for (uint32_t i = first; i < end; i++) {
        const Track *helper = &run->tracks.at[i];
        if (!helper->is_helper) continue;

        if (!listed) waiters = possible_waiters(run, first, end);
        listed = true;
        for (uint32_t span = helper->first; span < helper->end; span++) {
            run->launches.owner[span - run->launches.first_helper] = run->parent[span];
            if (run->parent[span] == NONE) adopt_root(run, &waiters, span);
        }
    }
    vec_free(&waiters);
}

static int compare_loans(const void *left, const void *right) {
    const Loan *a = left, *b = right;
    return a->span != b->span ? COMPARE(a->span, b->span) : COMPARE(a->from, b->from);
}

/* Several helpers may work at once, and the call waits for them only once. */
static void settle_loans(Run *run) {
    size_t kept = 0;
    if (run->loans.count) qsort(run->loans.at, run->loans.count, sizeof *run->loans.at, compare_loans);

    for (size_t i = 0; i < run->loans.count; i++) {
        Loan loan = run->loans.at[i];
        if (kept && run->loans.at[kept - 1].span == loan.span) loan.from = MAX(loan.from, run->loans.at[kept - 1].to);
        loan.to = MIN(loan.to, loan.from + run->self[loan.span]);
        if (loan.to <= loan.from) continue;

        run->self[loan.span] -= loan.to - loan.from;
        run->loans.at[kept++] = loan;
    }
    run->loans.count = kept;
}

static bool same_process(const Track *a, const Track *b) {
    return a->origin == b->origin && a->slot[TRACK_PID] == b->slot[TRACK_PID] && a->process_order == b->process_order;
}

void adopt_helper_threads(Run *run) {
    for (uint32_t first = 0, end = 0; first < run->tracks.count; first = end) {
        while (end < run->tracks.count && same_process(&run->tracks.at[first], &run->tracks.at[end])) end++;
        adopt_in_process(run, first, end);
    }
    settle_loans(run);
}
