#include "tensorcast.h"

/* The k-th op of each model is the same call. If a filter has broken that, neighbours in the file are paired. */
void number_calls(Builder *builder) {
    Run *run = builder->run;
    uint32_t *call = column_values(run_column(run, CALL_COLUMN, COLUMN_INDEX), run->span_count);
    IndexList first_span = {0}; /* by call */
    Map counts = {0};
    bool aligned = true;
    for (uint32_t span = 0, origin = 0, base = 0; span < run->span_count && aligned; span++) {
        const Track *track = builder_track_of(builder, span);
        if (track->origin != origin) base = (uint32_t)first_span.count;
        origin = track->origin;
        uint64_t model = pair_key(origin, span_slot(run, span, SLOT_MODEL));
        uint32_t earlier = map_get_or_put(&counts, model, 0);
        map_put(&counts, model, earlier + 1);
        call[span] = base + earlier;
        if (call[span] == first_span.count) vec_push(&first_span, span);
        aligned = call[span] < first_span.count &&
                  span_slot(run, first_span.at[call[span]], SITE_NAME) == span_slot(run, span, SITE_NAME);
    }
    for (uint32_t span = 0; !aligned && span < run->span_count; span++) {
        bool same = span && span_slot(run, span, SITE_NAME) == span_slot(run, span - 1, SITE_NAME) &&
                    span_ledger(run, span) > span_ledger(run, span - 1);
        call[span] = span ? call[span - 1] + !same : 0;
    }
    vec_free(&first_span);
    map_free(&counts);
}

/* An op's end twice over: as the simulator had it, in seconds, and as it is drawn. They part only where a time is
 * approximate: the first is then set right by the recorded starts, and the second leaves no false gap or overlap. */
typedef struct {
    double seconds;
    Ticks drawn;
    bool inexact;
} Cursor;

typedef struct {
    VEC(Cursor) ends;
    Map by_microsecond; /* (model, rounded end) to the latest such end */
    Map models;
    double ticks_per_second;
} Schedule;

static uint64_t end_key(uint32_t model, double microsecond) {
    return (uint64_t)model << 52 ^ (uint64_t)(int64_t)microsecond;
}

static Cursor start_of(const Schedule *schedule, Cursor cursor, uint32_t model, double recorded, bool staged) {
    double off = fabs(cursor.seconds * 1e6 - recorded);
    if (rint(cursor.seconds * 1e6) == recorded || (staged && off <= 1.01))
        return cursor; /* a stage's times are rounded twice */
    if (cursor.inexact && off <= 1.5) return (Cursor){recorded / 1e6, cursor.drawn, true};
    Cursor start = {recorded / 1e6, llround(recorded / 1e6 * schedule->ticks_per_second), cursor.inexact};
    for (int attempt = 0; attempt < (staged ? 3 : 1); attempt++) {
        uint32_t waited_for =
            map_get(&schedule->by_microsecond, end_key(model, recorded + (attempt == 2 ? 1 : -attempt)));
        if (waited_for >= schedule->ends.count) continue;
        start = schedule->ends.at[waited_for];
        break;
    }
    if (start.seconds >= cursor.seconds) start.drawn = MAX(start.drawn, cursor.drawn);
    return start;
}

/* Femtoseconds, unless the run is too long for them. */
static double choose_resolution(const Run *run) {
    long double reach = 0, sum = 0;
    for (uint32_t span = 0; span < run->span_count; span++) {
        reach = fmaxl(reach, fabsl((long double)run->start[span]));
        sum += (long double)run->duration[span] + 2000;
    }
    for (size_t i = 0; i < run->marks.count; i++) reach = fmaxl(reach, fabsl((long double)run->marks.at[i].time));
    double per_ns = 1e6;
    while ((reach + sum) * per_ns > TICK_LIMIT) per_ns /= 1000;
    return per_ns;
}

void schedule_ops(Builder *builder) {
    Run *run = builder->run;
    double per_ns = choose_resolution(run);
    const double *seconds = column_values(run_column(run, SECONDS_COLUMN, COLUMN_NUMBER), run->span_count);
    Schedule schedule = {.ticks_per_second = per_ns * 1e9};
    Cursor *cursors = xcalloc(run->tracks.count, sizeof *cursors);
    double *totals = xcalloc(run->ledgers.count + 1, sizeof *totals);
    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t ledger = span_ledger(run, span),
                 model = map_number(&schedule.models, pair_key(builder_track_of(builder, span)->origin, ledger));
        Cursor *cursor = &cursors[builder->track[span]];
        *cursor = start_of(&schedule, *cursor, model, (double)run->start[span] / 1000,
                           span_slot(run, span, SITE_RECORDED_NAME) != NO_STR);
        run->start[span] = cursor->drawn;
        run->duration[span] = llround(seconds[span] * schedule.ticks_per_second);
        *cursor = (Cursor){cursor->seconds + seconds[span], span_end(run, span),
                           cursor->inexact || run->flags[span] & SPAN_APPROXIMATE};
        map_put(&schedule.by_microsecond, end_key(model, rint(cursor->seconds * 1e6)), (uint32_t)schedule.ends.count);
        vec_push(&schedule.ends, *cursor);
        totals[ledger] = fmax(totals[ledger], cursor->seconds);
    }
    for (size_t i = 0; i < run->marks.count; i++)
        run->marks.at[i].time = llroundl((long double)run->marks.at[i].time * per_ns);
    run->flow_points.count = 0; /* the simulator writes none */
    for (size_t i = 0; i < run->ledgers.count; i++)
        vec_push(&run->ledger_walls, llround(totals[i] * schedule.ticks_per_second));
    run->clock.ticks_per_us = per_ns * 1000;
    free(totals);
    free(cursors);
    vec_free(&schedule.ends);
    map_free(&schedule.by_microsecond);
    map_free(&schedule.models);
}
