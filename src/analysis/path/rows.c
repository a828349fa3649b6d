#include "rows.h"
#include "replay.h"
#include "tracetop/base/sort.h"

enum { FULL_GAIN_PERCENT = 90 };

typedef struct {
    const Run *run;
    const PathQuestion *question;
    PathRows *rows;
    Grouper grouper;
    Strings gaps;
    Map index;
    Map shares; /* from a row and a rank to its place in `times` */
    VEC(Wide) times;
    Bits counted;
    uint32_t *group_of; /* by span, once savings are wanted; NONE for those that no row is made of */
} Tally;

static PathRow *row_of(Tally *tally, const PathPiece *piece) {
    uint32_t group = piece->gap ? NONE : grouper_group(&tally->grouper, piece->span);
    uint32_t gap = piece->gap ? intern_text(&tally->gaps, piece->gap) : 0;

    uint32_t row = map_number(&tally->index, pair_key(gap * CAUSES + piece->cause, group));
    if (row == tally->rows->rows.count)
        vec_push(&tally->rows->rows, (PathRow){.group = group,
                                               .gap = piece->gap,
                                               .cause = piece->cause,
                                               .longest = *piece,
                                               .saving = NAN,
                                               .successor = CAUSES});
    return &tally->rows->rows.at[row];
}

static Wide *time_on_rank(Tally *tally, const PathRow *row, StrId rank) {
    uint32_t place = map_number(&tally->shares, pair_key((uint32_t)(row - tally->rows->rows.at), rank));

    if (place == tally->times.count) vec_push(&tally->times, 0);
    return &tally->times.at[place];
}

static void credit_rank(Tally *tally, PathRow *row, const PathPiece *piece) {
    StrId rank = piece->track == NONE ? NO_STR : tally->run->tracks.at[piece->track].slot[TRACK_RANK];
    if (!rank) return;

    Wide most = *time_on_rank(tally, row, row->rank), *own = time_on_rank(tally, row, rank);
    *own += piece->to - piece->from;
    if (*own > most) row->rank = rank;
}

static bool ends_with_leftover(const Run *run, const PathPiece *piece) {
    if (piece->gap != UNEXPLAINED || piece->track == NONE) return false;

    uint32_t next = track_span_before(run, &run->tracks.at[piece->track], piece->to);
    return next != NONE && run->start[next] == piece->to && run->flags[next] & SPAN_LEFTOVER;
}

static void add_piece(void *context, const PathPiece *piece) {
    Tally *tally = context;
    const Bits *wanted = tally->question->spans;
    Ticks length = piece->to - piece->from;
    tally->rows->causes[piece->cause] += length;
    tally->rows->total += length;
    if (ends_with_leftover(tally->run, piece)) tally->rows->before_leftover += length;
    if (wanted && (piece->gap || !bits_has(wanted, piece->span))) return;

    PathRow *row = row_of(tally, piece);
    row->time += length;
    credit_rank(tally, row, piece);
    if (length > row->longest.to - row->longest.from) row->longest = *piece;

    if (piece->gap || !bits_has(&tally->counted, piece->span)) row->calls++;
    if (!piece->gap) bits_add(&tally->counted, piece->span);
}

static int longer_first(const void *left, const void *right) {
    const PathRow *a = left, *b = right;
    return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(a->longest.from, b->longest.from);
}

static void group_spans(Tally *tally) {
    const Bits *wanted = tally->question->spans;
    tally->group_of = xmalloc(tally->run->span_count, sizeof *tally->group_of);

    for (uint32_t span = 0; span < tally->run->span_count; span++)
        tally->group_of[span] = !wanted || bits_has(wanted, span) ? grouper_group(&tally->grouper, span) : NONE;
}

static Bits spans_of_group(const Tally *tally, uint32_t group) {
    Bits spans = bits_new(tally->run->span_count, false);

    for (uint32_t span = 0; span < tally->run->span_count; span++)
        if (tally->group_of[span] == group) bits_add(&spans, span);
    return spans;
}

static Wide gain_in(const Graph *graph, Window window, const Ticks *replayed) {
    Wide gain = (Wide)graph->time.at[window.end] - replayed[window.end];
    if (window.begin != NONE) gain -= (Wide)graph->time.at[window.begin] - replayed[window.begin];
    return gain;
}

/* A successor is looked for only if the gain falls short of `expected`. */
static Saving saving_without(const Graph *graph, const Windows *windows, const Bits *spans, const char *gap,
                             Wide expected) {
    Change change = {.removed = spans, .removed_gap = gap, .from = INT64_MAX, .to = INT64_MIN};
    for (size_t i = 0; i < windows->count; i++) {
        change.from = MIN(change.from, windows->at[i].from);
        change.to = MAX(change.to, windows->at[i].to);
    }

    Ticks *replayed = graph_replay(graph, &change);
    Wide gain = 0;
    for (size_t i = 0; i < windows->count; i++) gain += gain_in(graph, windows->at[i], replayed);
    free(replayed);

    Saving saving = {MAX(gain, 0), CAUSES};
    if (100 * saving.gain < FULL_GAIN_PERCENT * expected) saving.successor = cause_taking_over(graph, &change, windows);
    return saving;
}

/* Between steps that do not follow on each other a row may have more time than it shows, which is not counted. */
static void add_saving(Tally *tally, const Graph *graph, PathRow *row) {
    const PathQuestion *question = tally->question;
    Bits spans = row->gap ? (Bits){0} : spans_of_group(tally, row->group);
    Wide expected = question->with_successors ? row->time : 0;
    Saving saving = saving_without(graph, &question->windows, row->gap ? NULL : &spans, row->gap, expected);

    row->saving = (long double)MIN(saving.gain, row->time);
    row->successor = saving.successor;
    bits_free(&spans);
}

Saving saving_of_cause(Run *run, const Windows *windows, PathCause cause, Wide on_path) {
    Bits spans = bits_new(run->span_count, false);
    for (uint32_t span = 0; span < run->span_count; span++) {
        bool is_wait = span_is_blocked_call(run, span);
        PathCause own = span < run->launches.first_work ? CAUSE_HOST : cause_of_work(run, span);
        if (own == cause && !is_wait) bits_add(&spans, span);
    }

    Saving saving = saving_without(graph_of(run), windows, &spans, cause == CAUSE_HOST ? UNTRACED : NULL, on_path);
    bits_free(&spans);
    return saving;
}

static bool add_savings(Tally *tally, const Graph *graph, Progress *progress) {
    PathRows *rows = tally->rows;
    size_t count = MIN(tally->question->savings, rows->rows.count);
    if (count) group_spans(tally);

    for (size_t i = 0; i < count; i++) {
        if (!progress_report(progress, "Replaying", (double)i / (double)count)) return false;
        if (rows->rows.at[i].cause != CAUSE_UNEXPLAINED) add_saving(tally, graph, &rows->rows.at[i]);
    }
    return true;
}

bool path_rows(const Query *query, const PathQuestion *question, PathRows *rows, Error *error) {
    *rows = (PathRows){0};
    if (!group_replaces(query->group) && !key_list_add(&rows->keys, query, "name", error)) return false;
    if (!key_list_add(&rows->keys, query, group_keys(query->group), error)) return false;

    const Graph *graph = graph_of(query->run);
    Tally tally = {
        .run = query->run, .question = question, .rows = rows, .counted = bits_new(query->run->span_count, false)};
    grouper_init(&tally.grouper, query->run, &rows->keys);

    for (size_t i = 0; i < question->windows.count; i++) walk_path(graph, question->windows.at[i], add_piece, &tally);
    if (rows->rows.count) qsort(rows->rows.at, rows->rows.count, sizeof *rows->rows.at, longer_first);
    bool ok = add_savings(&tally, graph, query->progress);

    grouper_free(&tally.grouper);
    strings_free(&tally.gaps);
    map_free(&tally.shares);
    vec_free(&tally.times);
    map_free(&tally.index);
    bits_free(&tally.counted);
    free(tally.group_of);
    return ok || fail_cancelled(error);
}

uint32_t blocked_call(Run *run, const PathPiece *piece) {
    if (piece->cause != CAUSE_UNEXPLAINED || piece->track == NONE) return NONE;
    if (!piece->gap) return piece->span;

    const Graph *graph = graph_of(run);
    Ticks half = (piece->to - piece->from) / 2;
    for (size_t i = 0; i < graph->threads.count; i++) {
        const Track *thread = &run->tracks.at[graph->threads.at[i].track];
        if (thread->origin != run->tracks.at[piece->track].origin) continue;

        uint32_t span = track_span_around(run, thread, piece->from + half);
        if (span == NONE || !span_is_blocked_call(run, span)) continue;
        if (MIN(span_end(run, span), piece->to) - MAX(run->start[span], piece->from) > half) return span;
    }
    return NONE;
}

bool has_several_causes(const Run *run) {
    if (run->launches.first_work < run->span_count) return true;
    return !run_has_launches(run) && run->flow_times.count;
}

bool lacks_peers(const Graph *graph) {
    const Run *run = graph->run;
    if (!run_has_launches(run) || run->world_size == 1) return false;

    return !graph->has_peers || run_ranks(run) < run->world_size;
}
