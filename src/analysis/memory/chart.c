/* A pool's allocated and reserved memory over time, in a bounded number of points. */
#include "pools.h"

/* More than a terminal has columns. */
enum { SLICES = 400 };

/* Of each slice of time a curve keeps the highest point, and the last, which holds until the next slice. */
typedef struct {
    ChartSeries series;
    double from, to;
    int slice;
    bool is_open;
    ChartPoint highest, last;
} Curve;

static void close_slice(Curve *curve) {
    if (!curve->is_open) return;

    vec_push(&curve->series.points, curve->highest);
    if (curve->last.y < curve->highest.y) vec_push(&curve->series.points, curve->last);
    curve->is_open = false;
}

/* Of all that precedes the curve's start, only the last height counts. */
static void curve_add(Curve *curve, double time, double height) {
    ChartPoint point = {.x = MAX(time, curve->from), .y = height, .item = NONE};
    int slice = (int)((point.x - curve->from) / MAX(curve->to - curve->from, 1) * SLICES);
    if (slice != curve->slice) close_slice(curve);

    if (!curve->is_open || time < curve->from || height > curve->highest.y) curve->highest = point;
    curve->last = point;
    curve->slice = slice;
    curve->is_open = true;
}

/* A curve that never leaves zero is left out. */
static void curve_finish(Curve *curve, Chart *chart) {
    close_slice(curve);

    bool has_height = false;
    for (size_t i = 0; i < curve->series.points.count; i++) has_height |= curve->series.points.at[i].y != 0;
    if (!has_height) {
        vec_free(&curve->series.points);
        return;
    }

    vec_push(&curve->series.points, (ChartPoint){.x = curve->to, .y = curve->last.y, .item = NONE});
    vec_push(&chart->series, curve->series);
}

static double ns_of(const Run *run, Ticks time) { return (double)time_size(clock_time(run->clock, time)); }

static void mark_peak(Chart *chart, const Run *run, const Peak *peak, uint32_t item) {
    ChartSeries mark = {.form = SERIES_POINTS, .tone = TONE_SECOND, .item = item};

    vec_push(&mark.points, (ChartPoint){.x = ns_of(run, peak->time), .y = (double)peak->bytes, .item = item});
    vec_push(&chart->series, mark);
}

/* No event states it. The first one may have made the allocator reserve its bytes, so this leaves those out. */
static Wide reserved_at_first(const Run *run, const Pool *pool) {
    const Allocation *first = pool_event(run, pool, 0);
    if (first->reserved == UNKNOWN_BYTES) return 0;

    Wide before = (Wide)first->reserved - MAX(bytes_or_zero(first), 0);
    return MIN(MAX(before, pool->initial), first->reserved);
}

void chart_add_pool(Chart *chart, const Selection *selection, const Pool *pool, uint32_t item) {
    const Run *run = selection->run;
    if (!pool->peak.is_known) return;

    Ticks first = MIN(pool_event(run, pool, 0)->time, 0);
    Ticks last = MAX(pool_event(run, pool, pool->events.count - 1)->time, run->extent);
    Curve allocated = {.from = ns_of(run, MAX(first, selection->from)), .to = ns_of(run, MIN(last, selection->to))};
    Curve reserved = allocated;

    const char *name = pool->has_levels ? "allocated" : "growth since the start";
    allocated.series = (ChartSeries){.name = name, .form = SERIES_AREA, .tone = TONE_FIRST, .item = item};
    reserved.series = (ChartSeries){.name = "reserved", .form = SERIES_AREA, .tone = TONE_BACKGROUND, .item = item};

    Wide level = pool->initial;
    curve_add(&allocated, allocated.from - 1, (double)level);
    curve_add(&reserved, reserved.from - 1, (double)reserved_at_first(run, pool));

    for (size_t i = 0; i < pool->events.count; i++) {
        const Allocation *event = pool_event(run, pool, i);
        if (event->time >= selection->to) break;

        double time = ns_of(run, event->time);
        level = level_after(event, level);
        curve_add(&allocated, time, (double)level);
        if (event->reserved != UNKNOWN_BYTES) curve_add(&reserved, time, (double)event->reserved);
    }

    curve_finish(&reserved, chart);
    curve_finish(&allocated, chart);
    mark_peak(chart, run, &pool->peak, item);
}
