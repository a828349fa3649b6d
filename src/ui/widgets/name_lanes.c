#include "name_lanes.h"
#include "tracetop/base/demangle.h"
#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "tracetop/ui/glyphs.h"
#include "track_colours.h"

enum { MOST_SPANS = 60000, LEAST_HEIGHT = 5, TIME_WIDTH = 8, LABELS_WITH_TIME = 30 };

typedef struct {
    StrId name;
    Wide time;     /* in view */
    uint32_t span; /* the first of them */
} NameSum;

typedef struct {
    const TrackView *view;
    Ticks *edges; /* of the columns, and the end of the last */
    int columns;

    IndexList calls;
    VEC(NameSum) sums;
    Map sum_of_name;
} NameLanes;

/* Device work where there is any, and otherwise the innermost calls, so that no time is shown twice. */
static bool is_listed(const TrackView *view, uint32_t span) {
    const Run *run = view->run;
    if (!bits_has(&view->selection->spans, span) || run->flags[span] & (SPAN_ASIDE | SPAN_UNFINISHED)) return false;

    if (run_has_launches(run)) return span_is_work(run, span);
    return run->self[span] == run->duration[span];
}

static Ticks time_between(const Selection *selection, uint32_t span, Ticks from, Ticks to) {
    Ticks start = MAX(selected_start(selection, span), from), end = MIN(selected_end(selection, span), to);
    return end > start ? end - start : 0;
}

static void add_call(NameLanes *lanes, uint32_t span) {
    Ticks time = time_between(lanes->view->selection, span, lanes->edges[0], lanes->edges[lanes->columns]);
    if (!time) return;

    StrId name = span_slot(lanes->view->run, span, SITE_NAME);
    uint32_t sum = map_get(&lanes->sum_of_name, name);
    if (sum == NONE) {
        sum = (uint32_t)lanes->sums.count;
        map_put(&lanes->sum_of_name, name, sum);
        vec_push(&lanes->sums, (NameSum){.name = name, .span = span});
    }

    lanes->sums.at[sum].time += time;
    vec_push(&lanes->calls, span);
}

static int heavier_first(const void *left, const void *right) {
    const NameSum *a = left, *b = right;
    return a->time == b->time ? COMPARE(a->span, b->span) : COMPARE(b->time, a->time);
}

static void gather(NameLanes *lanes) {
    const TrackView *view = lanes->view;

    for (size_t i = 0; i < view->run->tracks.count; i++) {
        const Track *track = &view->run->tracks.at[i];
        if (view->states.at[i].hidden || track->kind == TRACK_SUMMARY) continue;

        for (uint32_t span = track->first; span < track->end; span++)
            if (is_listed(view, span)) add_call(lanes, span);
    }
    if (!lanes->sums.at) return;

    qsort(lanes->sums.at, lanes->sums.count, sizeof(NameSum), heavier_first);
    for (size_t i = 0; i < lanes->sums.count; i++) map_put(&lanes->sum_of_name, lanes->sums.at[i].name, (uint32_t)i);
}

static int column_of(const NameLanes *lanes, Ticks time) {
    int low = 0, high = lanes->columns;

    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (lanes->edges[middle] <= time) low = middle;
        else high = middle;
    }
    return low;
}

typedef struct {
    double share;
    Ticks longest;
    uint32_t owner; /* the call that has `longest` */
} NameCell;

/* By lane and then column, for the caller to free. */
static NameCell *fill_cells(const NameLanes *lanes, size_t count) {
    const TrackView *view = lanes->view;
    NameCell *cells = xcalloc(count * (size_t)lanes->columns, sizeof *cells);

    for (size_t i = 0; i < lanes->calls.count; i++) {
        uint32_t span = lanes->calls.at[i];
        size_t lane = map_get(&lanes->sum_of_name, span_slot(view->run, span, SITE_NAME));
        if (lane >= count) continue;

        int last = column_of(lanes, span_end(view->run, span));
        for (int column = column_of(lanes, view->run->start[span]); column <= last; column++) {
            Ticks from = lanes->edges[column], to = lanes->edges[column + 1];
            Ticks time = time_between(view->selection, span, from, to);
            if (!time) continue;

            NameCell *cell = &cells[lane * (size_t)lanes->columns + (size_t)column];
            cell->share += (double)time / ((double)to - (double)from);
            if (time > cell->longest) *cell = (NameCell){cell->share, time, span};
        }
    }
    return cells;
}

/* A name that only a number could tell from its like has been cut to pieces, so its plain start says more. */
static void undo_numbering(ListedName *name, bool ascii) {
    if (!strchr(text_str(&name->shown), '#') || strchr(name->raw, '#')) return;

    vec_free(&name->shown);
    text_fit_name(&name->shown, name->raw, name->width, ascii);
}

static void draw_labels(const NameLanes *lanes, size_t count, Grid *grid, Rect rect) {
    const Run *run = lanes->view->run;
    int time_width = rect.width >= LABELS_WITH_TIME ? TIME_WIDTH : 0;
    ListedName *names = xcalloc(count, sizeof *names);
    Strings spellings = {0};

    for (size_t i = 0; i < count; i++) {
        Demangled scratch;
        const char *name = run_text(run, lanes->sums.at[i].name);
        names[i].raw = strings_keep(&spellings, name ? demangled(name, &scratch) : "-");
        names[i].width = MAX(rect.width - time_width - 3, 0);
    }
    fit_names_apart(names, count, grid->ascii);

    for (size_t i = 0; i < count; i++) {
        int y = rect.y + (int)i;
        undo_numbering(&names[i], grid->ascii);
        grid_text(grid, rect.x + 2, y, names[i].width, text_str(&names[i].shown), PLAIN);
        grid_right(grid, rect.x + rect.width - time_width - 1, y, time_width,
                   run_label(run, lanes->sums.at[i].time).text, DIM);
        vec_free(&names[i].shown);
    }
    strings_free(&spellings);
    free(names);
}

/* Cuts the heading and the labels from `rect`. Returns how many lanes have room. */
static size_t draw_margins(const NameLanes *lanes, const char *title, Grid *grid, Rect *rect) {
    cut_top(rect, 1);
    Rect heading = cut_top(rect, 1);
    grid_text(grid, heading.x + 1, heading.y, heading.width - 1, title, DIM);

    size_t count = MIN(lanes->sums.count, (size_t)rect->height);
    draw_labels(lanes, count, grid, cut_left(rect, track_label_width(rect->width)));
    return count;
}

static void draw_lanes(const NameLanes *lanes, Grid *grid, Rect rect, Legend *legend) {
    bool is_work = run_has_launches(lanes->view->run);
    const char *title = is_work ? "heaviest device work in view" : "heaviest innermost calls in view";
    size_t count = draw_margins(lanes, title, grid, &rect);

    NameCell *cells = fill_cells(lanes, count);
    for (size_t lane = 0; lane < count; lane++) {
        for (int column = 0; column < lanes->columns; column++) {
            const NameCell *cell = &cells[lane * (size_t)lanes->columns + (size_t)column];
            if (!cell->longest) continue;

            unsigned ink = legend_add(legend, span_meaning(lanes->view, cell->owner), 1);
            grid_put(grid, rect.x + column, rect.y + (int)lane, level_glyph(cell->share, grid->ascii), style(ink, 0));
        }
    }
    free(cells);
}

static void gather_regions(NameLanes *lanes) {
    const Run *run = lanes->view->run;

    FOR_BITS_IN (span, &lanes->view->selection->spans, 0, run->span_count) {
        if (!span_is_aggregate(run, span) || lanes->view->states.at[run_track_of(run, span)].hidden) continue;
        vec_push(&lanes->sums, (NameSum){span_slot(run, span, SITE_NAME), run->duration[span], span});
    }
    if (lanes->sums.at) qsort(lanes->sums.at, lanes->sums.count, sizeof(NameSum), heavier_first);
}

/* A mark at its first entry, with its totals on whichever side has room. */
static void draw_region(const NameLanes *lanes, uint32_t span, Grid *grid, Rect line, Legend *legend) {
    const Run *run = lanes->view->run;
    uint64_t calls = (uint64_t)span_calls(run, span);
    if (!calls) {
        grid_text(grid, line.x, line.y, line.width, "no finished call", DIM);
        return;
    }
    if (run->start[span] < lanes->edges[0] || run->start[span] >= lanes->edges[lanes->columns]) return;

    int column = column_of(lanes, run->start[span]);
    unsigned ink = legend_add(legend, span_meaning(lanes->view, span), 1);
    grid_put(grid, line.x + column, line.y, glyph(grid, GLYPH_DIAMOND, '*'), style(ink, 0));

    char *totals = xformat("%s in %s %s", run_label(run, run->duration[span]).text, label_count(calls).text,
                           calls == 1 ? "call" : "calls");
    int width = (int)strlen(totals);
    int from = column + 2 + width <= line.width ? column + 2 : column - 1 - width;
    if (from >= 0) grid_text(grid, line.x + from, line.y, width, totals, style(ink, 0));
    free(totals);
}

static void draw_regions(const NameLanes *lanes, Grid *grid, Rect rect, Legend *legend) {
    size_t count = draw_margins(lanes, "heaviest regions, each at its first entry", grid, &rect);
    for (size_t i = 0; i < count; i++) draw_region(lanes, lanes->sums.at[i].span, grid, cut_top(&rect, 1), legend);
}

void name_lanes_draw(const TrackView *view, const Viewport *viewport, Grid *grid, Rect rect, Legend *legend) {
    cut_top(&rect, (int)MIN(view->lines.count, (size_t)rect.height));
    if (rect.height < LEAST_HEIGHT || viewport->columns < 1 || view->run->span_count > MOST_SPANS) return;

    NameLanes lanes = {.view = view, .columns = viewport->columns};
    lanes.edges = xcalloc((size_t)lanes.columns + 1, sizeof *lanes.edges);
    for (int column = 0; column <= lanes.columns; column++)
        lanes.edges[column] = track_view_edge(view, viewport, column);

    if (run_is_aggregated(view->run)) {
        gather_regions(&lanes);
        if (lanes.sums.count) draw_regions(&lanes, grid, rect, legend);
    } else {
        gather(&lanes);
        if (lanes.calls.count > (size_t)lanes.columns && lanes.sums.count > 1) draw_lanes(&lanes, grid, rect, legend);
    }

    free(lanes.edges);
    vec_free(&lanes.calls);
    vec_free(&lanes.sums);
    map_free(&lanes.sum_of_name);
}
