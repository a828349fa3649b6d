#include "tracetop/query/activity.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/sheet.h"

/* Adds intervals to equal buckets in constant time each: whole buckets go through running differences. */
typedef struct {
    double *sums, *steps;
    size_t count;
    double from, per_tick;
} Buckets;

static Buckets buckets_new(double *sums, size_t count, Ticks from, Ticks to) {
    return (Buckets){sums, xcalloc(count + 1, sizeof(double)), count, (double)from,
                     (double)count / MAX((double)to - (double)from, 1)};
}

static inline void buckets_add(Buckets *buckets, Ticks start, Ticks end) {
    double last = (double)buckets->count - 1e-9;
    double left = ((double)start - buckets->from) * buckets->per_tick,
           right = ((double)end - buckets->from) * buckets->per_tick;
    left = CLAMP(left, 0, last);
    right = CLAMP(right, left, last);
    size_t first = (size_t)(int)left, final = (size_t)(int)right;
    if (first == final) {
        buckets->sums[first] += right - left + 1e-12; /* nothing that ran is blank */
        return;
    }
    buckets->sums[first] += (double)first + 1 - left;
    buckets->sums[final] += right - (double) final;
    buckets->steps[first + 1]++;
    buckets->steps[final]--;
}

static void buckets_finish(Buckets *buckets) {
    double level = 0;
    for (size_t i = 0; i < buckets->count; i++) buckets->sums[i] += level += buckets->steps[i];
    free(buckets->steps);
}

/* A track that is being read, from its first span to its last. */
typedef struct {
    const Run *run;
    Buckets *buckets;
    Bits lenders; /* the calls that wait for a helper thread */
    Ticks until;  /* all before it is accounted for */
} Walk;

/* The innermost open span works on until `end`, unless it only waits. */
static void work_until(Walk *walk, uint32_t span, Ticks end) {
    if (end < walk->until) return;

    bool works = span != NONE && !(walk->run->flags[span] & SPAN_WAITS) && !bits_has(&walk->lenders, span);
    if (works && (end > walk->until || !walk->run->duration[span])) buckets_add(walk->buckets, walk->until, end);
    walk->until = end;
}

static void add_track(Walk *walk, const Track *track) {
    const Run *run = walk->run;
    uint32_t open = NONE;
    walk->until = INT64_MIN;

    for (uint32_t span = track->first; span < track->end; span++) {
        for (; open != NONE && open != run->parent[span]; open = run->parent[open])
            work_until(walk, open, span_end(run, open));
        work_until(walk, open, run->start[span]);
        open = span;
    }
    for (; open != NONE; open = run->parent[open]) work_until(walk, open, span_end(run, open));
}

Activity *activity_compute(const Run *run) {
    Activity *activity = xcalloc(1, sizeof *activity);
    if (run_is_aggregated(run)) return activity;

    Buckets host = buckets_new(activity->host, ACTIVITY_BUCKETS, 0, run->extent);
    Buckets device = buckets_new(activity->device, ACTIVITY_BUCKETS, 0, run->extent);
    Walk walk = {.run = run, .lenders = bits_new(run->span_count, false)};
    for (size_t i = 0; i < run->loans.count; i++) bits_add(&walk.lenders, run->loans.at[i].span);

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->kind == TRACK_SUMMARY || run->flags[track->first] & SPAN_ASIDE) continue;

        bool on_device = span_is_work(run, track->first);
        activity->has_device |= on_device;
        activity->has_host |= !on_device;
        walk.buckets = on_device ? &device : &host;
        add_track(&walk, track);
    }

    bits_free(&walk.lenders);
    buckets_finish(&host);
    buckets_finish(&device);
    return activity;
}

const Activity *activity_cached(const Query *query) {
    if (!query->cache->activity) query->cache->activity = activity_compute(query->run);
    return query->cache->activity;
}

void activity_strip(const double *buckets, int width, bool ascii, Text *text) {
    size_t columns = (size_t)MAX(width, 0);
    double *heights = xcalloc(columns, sizeof *heights), highest = 0;
    for (size_t column = 0; column < columns; column++) {
        size_t from = column * ACTIVITY_BUCKETS / columns,
               to = MAX((column + 1) * ACTIVITY_BUCKETS / columns, from + 1);
        for (size_t i = from; i < to; i++) heights[column] += buckets[i] / (double)(to - from);
        highest = MAX(highest, heights[column]);
    }
    for (size_t column = 0; column < columns; column++) text_utf8(text, level_glyph(heights[column] / highest, ascii));
    free(heights);
}

Table *tracks_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "track", .title = "Track", .type = TYPE_NAME},
        {.id = "spans", .title = "Spans", .type = TYPE_COUNT},
        {.id = "busy_ns", .title = "Busy", .type = TYPE_TIME},
        {.id = "pct_busy", .title = "Wall", .type = TYPE_PERCENT},
        {.id = "pid", .type = TYPE_TEXT, .prominence = SHOW_IF_ROOM},
        {.id = "tid", .type = TYPE_TEXT, .prominence = SHOW_IF_ROOM},
    };
    (void)error;
    const Run *run = query->run;
    Table *table = sheet_new(query, columns, COUNT_OF(columns));
    uint64_t all = 0;
    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        uint32_t spans = 0;
        long double busy = (long double)selected_busy(query->selection, track, &spans);
        if (!spans) continue;
        bool timed = track->kind != TRACK_TOTALS;
        Ticks wall = ledger_wall(query->selection, span_ledger(run, track->first));
        Cell cells[] = {text_cell(run_text(run, track->slot[TRACK_TITLE])),
                        number_cell(spans),
                        timed ? ticks_cell(run, busy) : NULL_CELL,
                        timed && wall >= 0 ? number_cell(percent_of(busy, (long double)wall)) : NULL_CELL,
                        text_cell(run_text(run, track->slot[TRACK_PID])),
                        text_cell(run_text(run, track->slot[TRACK_TID]))};
        sheet_add_row(table, cells, (Link){.pane = PANE_TIMELINE, .span = track->first});
        all += spans;
    }
    table_add_total(table, "rows", TYPE_COUNT, number_cell(table->item_count), true);
    table_add_total(table, "spans", TYPE_COUNT, number_cell((long double)all), true);
    table->look.bar = "busy_ns";
    return table;
}

long double round_step(long double least) {
    long double power = powl(10, floorl(log10l(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void print_ruler(const Query *query, Ticks from, Ticks to, int width, Text *text) {
    enum { LABEL_COLUMNS = 14 };
    Time first = query_time(query, (long double)from),
         length = query_time(query, MAX((long double)to - (long double)from, 1));
    long double per_column = time_size(length) / width, step = round_step(per_column * LABEL_COLUMNS);
    bool in_cycles = isnan(length.ns);
    for (int mark = 0, column = 0;; mark++) {
        long double at = (ceill(time_size(first) / step) + mark) * step;
        int place = (int)((at - time_size(first)) / per_column);
        Label label = label_instant(time_of_size(at, in_cycles), time_of_ns(step));
        if (place + (int)strlen(label.text) >= width || mark > width) break;
        if (place < column) continue;
        text_printf(text, "%*s|%s", place - column, "", label.text);
        column = place + 1 + (int)strlen(label.text);
    }
    text_char(text, '\n');
}

static void print_strip(const Query *query, const Track *track, Ticks from, Ticks to, int width, Text *text) {
    const Selection *selection = query->selection;
    double *busy = xcalloc((size_t)width, sizeof *busy);
    Buckets buckets = buckets_new(busy, (size_t)width, from, to);
    Ticks until = INT64_MIN;
    FOR_BITS_IN (span, &selection->spans, track->first, track->end) {
        Ticks end = selected_end(selection, span);
        if (end >= until) buckets_add(&buckets, MAX(until, selected_start(selection, span)), end);
        until = MAX(until, end);
    }
    buckets_finish(&buckets);
    while (width && !(busy[width - 1] > 0)) width--;
    for (int column = 0; column < width; column++) text_utf8(text, level_glyph(busy[column], query->ascii));
    free(busy);
}

bool tracks_print(const Query *query, Text *text, Error *error) {
    enum { NAME_LIMIT = 32, FIGURES = 28 };
    const Run *run = query->run;
    Table *table = tracks_table(query, error);
    int names = 5;
    for (uint32_t row = 0; row < table->item_count; row++)
        names = CLAMP(display_width(table_cell(table, row, table->columns.at).text, query->ascii), names, NAME_LIMIT);
    int width = MAX(query->width - names - FIGURES, 20);
    Ticks from = CLAMP(query->selection->from, 0, run->extent), to = CLAMP(query->selection->to, 0, run->extent);
    if (run->timeline_note) text_printf(text, "%s\n", run->timeline_note);
    text_printf(text, "%-*s %9s %8s %6s  ", names, "Track", "Spans", "Busy", "Wall");
    print_ruler(query, from, to, width, text);
    for (uint32_t row = 0; row < table->item_count && (!query->top || row < query->top); row++) {
        size_t before = text->count;
        text_fit_name(text, table_cell(table, row, table->columns.at).text, names, query->ascii);
        text_printf(text, "%*s %9s %8s %6s  ", names - display_width(text_str(text) + before, query->ascii), "",
                    label_count((uint64_t)table_cell(table, row, &table->columns.at[1]).number).text,
                    label_time(cell_time(table_cell(table, row, &table->columns.at[2]))).text,
                    label_percent(table_cell(table, row, &table->columns.at[3]).number).text);
        const Track *track = span_track(run, table_describe(table, row).link.span);
        if (track->kind != TRACK_TOTALS) print_strip(query, track, from, to, width, text);
        text_char(text, '\n');
    }
    if (!table->item_count) text_add(text, "No spans.\n");
    table_free(table);
    return true;
}
