#include "name_lanes.h"
#include "tracetop/base/demangle.h"
#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "track_colours.h"

enum { MOST_SPANS = 60000, LEAST_HEIGHT = 5, TIME_WIDTH = 8, LABELS_WITH_TIME = 30 };

typedef struct {
    StrId name;
    Wide time;     /* in view */
    uint32_t span; /* one of them, for its colour */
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

/* By lane and then column, for the caller to free. */
static double *busy_shares(const NameLanes *lanes, size_t count) {
    const TrackView *view = lanes->view;
    double *shares = xcalloc(count * (size_t)lanes->columns, sizeof *shares);

    for (size_t i = 0; i < lanes->calls.count; i++) {
        uint32_t span = lanes->calls.at[i];
        size_t lane = map_get(&lanes->sum_of_name, span_slot(view->run, span, SITE_NAME));
        if (lane >= count) continue;

        int last = column_of(lanes, span_end(view->run, span));
        for (int column = column_of(lanes, view->run->start[span]); column <= last; column++) {
            Ticks from = lanes->edges[column], to = lanes->edges[column + 1];
            double time = (double)time_between(view->selection, span, from, to);
            if (time > 0) shares[lane * (size_t)lanes->columns + (size_t)column] += time / ((double)to - (double)from);
        }
    }
    return shares;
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
        grid_text(grid, rect.x + 2, y, names[i].width, text_str(&names[i].shown), PLAIN);
        grid_right(grid, rect.x + rect.width - time_width - 1, y, time_width,
                   run_label(run, lanes->sums.at[i].time).text, DIM);
        vec_free(&names[i].shown);
    }
    strings_free(&spellings);
    free(names);
}

static void draw_lanes(const NameLanes *lanes, Grid *grid, Rect rect, Legend *legend) {
    const char *title = run_has_launches(lanes->view->run) ? "device work" : "innermost calls";
    cut_top(&rect, 1);
    Rect heading = cut_top(&rect, 1);
    grid_text(grid, heading.x + 1, heading.y, heading.width - 1, label_format("heaviest %.20s in view", title).text,
              DIM);

    size_t count = MIN(lanes->sums.count, (size_t)rect.height);
    draw_labels(lanes, count, grid, cut_left(&rect, track_label_width(rect.width)));

    double *shares = busy_shares(lanes, count);
    for (size_t lane = 0; lane < count; lane++) {
        Meaning meaning = span_meaning(lanes->view, lanes->sums.at[lane].span);
        unsigned ink = meaning_key(lanes->view) ? INK_BAR : meaning.ink; /* a name's calls may differ in a key */
        if (ink != INK_BAR) legend->words[ink] = meaning.word;

        for (int column = 0; column < lanes->columns; column++) {
            uint32_t level = level_glyph(shares[lane * (size_t)lanes->columns + (size_t)column], grid->ascii);
            grid_put(grid, rect.x + column, rect.y + (int)lane, level, style(ink, 0));
        }
    }
    free(shares);
}

void name_lanes_draw(const TrackView *view, const Viewport *viewport, Grid *grid, Rect rect, Legend *legend) {
    const Run *run = view->run;
    if (rect.height < LEAST_HEIGHT || viewport->columns < 1) return;
    if (run->span_count > MOST_SPANS || run_is_aggregated(run)) return;

    NameLanes lanes = {.view = view, .columns = viewport->columns};
    lanes.edges = xcalloc((size_t)lanes.columns + 1, sizeof *lanes.edges);
    for (int column = 0; column <= lanes.columns; column++)
        lanes.edges[column] = track_view_edge(view, viewport, column);

    gather(&lanes);
    if (lanes.calls.count > (size_t)lanes.columns && lanes.sums.count > 1) draw_lanes(&lanes, grid, rect, legend);

    free(lanes.edges);
    vec_free(&lanes.calls);
    vec_free(&lanes.sums);
    map_free(&lanes.sum_of_name);
}
