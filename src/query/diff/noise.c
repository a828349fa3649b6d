/* Whether a row changed by more than its calls vary. Calls of unlike sizes have a wide spread that is no noise, so
 * each call of A is also held against its like in B. */
#include "stages.h"

#define STANDARD_ERRORS 3.0
enum { ENOUGH_CALLS = 10 };

typedef VEC(double) Durations;

static double whole_calls(const Diff *diff, const DiffRow *row, int side) {
    return round(row->side[side].calls * MAX(diff->query[side].selection->steps, 1));
}

/* The smaller deviation is the yardstick, so that one outlier cannot excuse itself. */
static bool within_spread(const Diff *diff, const DiffRow *row) {
    const DiffSide *a = &row->side[0], *b = &row->side[1];
    double calls = MIN(whole_calls(diff, row, 0), whole_calls(diff, row, 1));
    if (a->calls != b->calls || calls < ENOUGH_CALLS) return false;

    double change = fabs(diff_figure(diff, b) - diff_figure(diff, a)) / (diff->stat == STAT_TOTAL ? a->calls : 1);
    return change <= MIN(a->deviation, b->deviation) * MIN(1, STANDARD_ERRORS * sqrt(2 / calls));
}

/* Fills lists[i] with the calls of rows[i] on one side, in the order of their tracks and starts. */
static void list_calls(const Diff *diff, int side, const IndexList *rows, Durations *lists) {
    const Query *query = &diff->query[side];
    Grouper grouper;
    Map list_of_group = {0};
    grouper_init(&grouper, query->run, &diff->ops[side]->keys);
    for (uint32_t i = 0; i < rows->count; i++)
        map_put(&list_of_group, grouper_group(&grouper, diff->rows.at[rows->at[i]].side[side].span), i);

    Bits warm = query->skip_first ? calls_after_warm_up(query, &grouper) : (Bits){0};
    const Bits *calls = warm.words ? &warm : &query->selection->spans;
    FOR_BITS (span, calls) {
        uint32_t list = map_get(&list_of_group, grouper_group(&grouper, span));
        if (list == NONE || query->run->flags[span] & (SPAN_UNFINISHED | SPAN_FOLDED)) continue;
        vec_push(&lists[list], diff_units(diff, side, (long double)MAX(selected_duration(query->selection, span), 1)));
    }

    bits_free(&warm);
    map_free(&list_of_group);
    grouper_free(&grouper);
}

/* The mean of the logarithms of the calls' ratios, against its standard error. */
static bool pairs_agree_on_a_change(const Durations *a, const Durations *b) {
    size_t count = MIN(a->count, b->count);
    if (count < ENOUGH_CALLS) return false;

    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double change = log(b->at[i] / a->at[i]);
        sum += change;
        squares += change * change;
    }

    double mean = sum / (double)count, variance = MAX(squares - sum * mean, 0) / (double)(count - 1);
    return fabs(mean) > STANDARD_ERRORS * sqrt(variance / (double)count);
}

/* Then each call of one side is a call of the other, and differs only by the change that was asked for. */
static bool sets_run_against_its_prediction(const Diff *diff) {
    const Query *a = &diff->query[0], *b = &diff->query[1];

    return !a->run->prediction != !b->run->prediction && same_text(a->run->name, b->run->name) &&
           a->selection->count == b->selection->count;
}

void diff_find_noise(Diff *diff) {
    if (sets_run_against_its_prediction(diff)) return;
    if (diff->query[0].run->is_simulated && diff->query[1].run->is_simulated) return;

    IndexList doubtful = {0};
    for (uint32_t i = 0; i < diff->rows.count; i++) {
        DiffRow *row = &diff->rows.at[i];
        if (diff_change(diff, row) == CHANGE_SAME || !within_spread(diff, row)) continue;

        row->within_noise = true;
        if (diff_change(diff, row) == CHANGE_SAME) vec_push(&doubtful, i);
    }
    if (!doubtful.count) return;

    Durations *lists = xcalloc(2 * doubtful.count, sizeof *lists), *of_b = lists + doubtful.count;
    list_calls(diff, 0, &doubtful, lists);
    list_calls(diff, 1, &doubtful, of_b);
    for (size_t i = 0; i < doubtful.count; i++) {
        diff->rows.at[doubtful.at[i]].within_noise = !pairs_agree_on_a_change(&lists[i], &of_b[i]);
        vec_free(&lists[i]);
        vec_free(&of_b[i]);
    }
    free(lists);
    vec_free(&doubtful);
}
