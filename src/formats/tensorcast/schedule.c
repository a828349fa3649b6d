/* The file's times are rounded to microseconds. Replaying the exact durations gives the exact starts. */
#include "tensorcast.h"

/* How far a recorded start may be from the end before it: in a stage, whose times are rounded twice, and after an
 * approximate time. */
#define STAGED_SLACK_US 1.01
#define INEXACT_SLACK_US 1.5

#define FEMTOSECONDS_PER_NS 1e6

enum {
    MOST_GROWTH_NS = 2000, /* of an op, when its rounding is undone */
    MICROSECOND_BITS = 52, /* of an end's key */
};

/* An op's end twice over: as the simulator had it, in seconds, and as it is drawn. They part only where a time is
 * approximate: the first is then set right by the recorded starts, and the second leaves no false gap or overlap. */
typedef struct {
    double seconds;
    Ticks drawn;
    bool inexact;
} Cursor;

typedef struct {
    const double *seconds;                      /* by span */
    const double *stated_starts, *stated_walls; /* likewise; NULL unless it is a saved prediction */
    double ticks_per_second;
    Cursor *cursors; /* by track */
    double *walls;   /* by ledger, in seconds */

    VEC(Cursor) ends;
    Map by_microsecond; /* (model, rounded end) to the latest such end */
    Map models;         /* (file, ledger) to a number */
} Schedule;

static uint64_t end_key(uint32_t model, double microsecond) {
    return ((uint64_t)model << MICROSECOND_BITS) ^ (uint64_t)(int64_t)microsecond;
}

static void note_end(Schedule *schedule, uint32_t model, Cursor end) {
    uint64_t key = end_key(model, rint(end.seconds * US_PER_SECOND));

    map_put(&schedule->by_microsecond, key, (uint32_t)schedule->ends.count);
    vec_push(&schedule->ends, end);
}

/* The end, on any of the model's streams, that an op with this recorded start waited for; or NONE. */
static uint32_t awaited_end(const Schedule *schedule, uint32_t model, double recorded_us, bool staged) {
    const Map *ends = &schedule->by_microsecond;

    uint32_t end = map_get(ends, end_key(model, recorded_us));
    if (end == NONE && staged) end = map_get(ends, end_key(model, recorded_us - 1));
    if (end == NONE && staged) end = map_get(ends, end_key(model, recorded_us + 1));
    return end;
}

/* `cursor` is the end of the op before it on its stream. */
static Cursor start_of(const Schedule *schedule, Cursor cursor, uint32_t model, double recorded_us, bool staged) {
    double recorded_seconds = recorded_us / US_PER_SECOND;
    double off_us = fabs(cursor.seconds * US_PER_SECOND - recorded_us);

    if (rint(cursor.seconds * US_PER_SECOND) == recorded_us) return cursor;
    if (staged && off_us <= STAGED_SLACK_US) return cursor;

    Cursor start = {.seconds = recorded_seconds, .drawn = cursor.drawn, .inexact = cursor.inexact};
    if (cursor.inexact && off_us <= INEXACT_SLACK_US) return start;

    uint32_t awaited = awaited_end(schedule, model, recorded_us, staged);
    if (awaited == NONE) start.drawn = llround(recorded_seconds * schedule->ticks_per_second);
    else start = schedule->ends.at[awaited];

    if (start.seconds >= cursor.seconds) start.drawn = MAX(start.drawn, cursor.drawn);
    return start;
}

/* A double cannot hold every tick of a long run, so a start may be this share off the end that it follows. */
#define STATED_SLACK 1e-15

static Cursor stated_start(const Schedule *schedule, Cursor cursor, double seconds) {
    double ticks = seconds * schedule->ticks_per_second;
    bool follows = fabs(ticks - (double)cursor.drawn) <= ticks * STATED_SLACK;

    return (Cursor){.seconds = seconds, .drawn = follows ? cursor.drawn : llround(ticks)};
}

static void schedule_op(Schedule *schedule, Builder *builder, uint32_t span) {
    Run *run = builder->run;
    uint32_t ledger = span_ledger(run, span);
    uint32_t origin = builder_track_of(builder, span)->origin;
    uint32_t model = map_number(&schedule->models, pair_key(origin, ledger));
    Cursor *cursor = &schedule->cursors[builder->track[span]];
    double seconds = schedule->seconds[span];

    double recorded_us = (double)run->start[span] / NS_PER_US;
    Cursor start = start_of(schedule, *cursor, model, recorded_us, is_staged(run, span));
    if (schedule->stated_starts && !isnan(schedule->stated_starts[span]))
        start = stated_start(schedule, *cursor, schedule->stated_starts[span]);
    run->start[span] = start.drawn;
    run->duration[span] = llround(seconds * schedule->ticks_per_second);

    cursor->seconds = start.seconds + seconds;
    cursor->drawn = span_end(run, span);
    cursor->inexact = start.inexact || (run->flags[span] & SPAN_APPROXIMATE);

    note_end(schedule, model, *cursor);
    schedule->walls[ledger] = fmax(schedule->walls[ledger], cursor->seconds);
}

/* Ticks in a nanosecond: femtoseconds, unless the run is too long for them. */
static double choose_resolution(const Run *run) {
    long double reach = 0;
    long double sum = 0;

    for (uint32_t span = 0; span < run->span_count; span++) {
        reach = fmaxl(reach, fabsl((long double)run->start[span]));
        sum += (long double)run->duration[span] + MOST_GROWTH_NS;
    }
    for (size_t i = 0; i < run->marks.count; i++) reach = fmaxl(reach, fabsl((long double)run->marks.at[i].time));

    double ticks_per_ns = FEMTOSECONDS_PER_NS;
    while ((reach + sum) * ticks_per_ns > TICK_LIMIT) ticks_per_ns /= 1000;
    return ticks_per_ns;
}

/* NULL if there is none. */
static const double *numbers_of(Run *run, const char *name) {
    Column *column = run_find_column(run, name);
    return column ? column_values(column, run->span_count) : NULL;
}

/* A merge has the longest of its files' walls. */
static void take_stated_walls(Schedule *schedule, const Run *run) {
    if (!schedule->stated_walls) return;
    double *longest = xcalloc(run->ledgers.count + 1, sizeof *longest);

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t ledger = span_ledger(run, span);
        longest[ledger] = fmax(longest[ledger], schedule->stated_walls[span]);
    }
    for (size_t i = 0; i < run->ledgers.count; i++)
        if (fabs(longest[i] - schedule->walls[i]) <= schedule->walls[i] * WALL_SLACK) schedule->walls[i] = longest[i];
    free(longest);
}

static void schedule_free(Schedule *schedule) {
    free(schedule->cursors);
    free(schedule->walls);
    vec_free(&schedule->ends);
    map_free(&schedule->by_microsecond);
    map_free(&schedule->models);
}

void schedule_ops(Builder *builder) {
    Run *run = builder->run;
    double ticks_per_ns = choose_resolution(run);
    Schedule schedule = {
        .seconds = column_values(run_column(run, SECONDS_COLUMN, COLUMN_NUMBER), run->span_count),
        .stated_starts = numbers_of(run, STATED_START_COLUMN),
        .stated_walls = numbers_of(run, STATED_WALL_COLUMN),
        .ticks_per_second = ticks_per_ns * NS_PER_SECOND,
        .cursors = xcalloc(run->tracks.count, sizeof(Cursor)),
        .walls = xcalloc(run->ledgers.count + 1, sizeof(double)),
    };

    for (uint32_t span = 0; span < run->span_count; span++) schedule_op(&schedule, builder, span);
    take_stated_walls(&schedule, run);
    for (size_t i = 0; i < run->ledgers.count; i++)
        vec_push(&run->ledger_walls, llround(schedule.walls[i] * schedule.ticks_per_second));
    schedule_free(&schedule);
    run_drop_column(run, STATED_START_COLUMN);
    run_drop_column(run, STATED_WALL_COLUMN);

    run->clock.ticks_per_us = ticks_per_ns * NS_PER_US;
    for (size_t i = 0; i < run->marks.count; i++)
        run->marks.at[i].time = llroundl((long double)run->marks.at[i].time * ticks_per_ns);
    run->flow_points.count = 0; /* the simulator writes none */
}
