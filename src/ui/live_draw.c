/* What the screen says of following. It gives the time of day, and so need not change while nothing comes. */
#include "live.h"
#include "tracetop/ui/glyphs.h"

#include <unistd.h>

static void add_part(Grid *grid, Rect *line, const char *text, Style look) {
    if (*text) cut_left(line, grid_text(grid, line->x, line->y, line->width, text, look) + 2);
}

static Label when_data_came(const Update *feed) {
    enum { DAY_SECONDS = 24 * 60 * 60 };
    Label label = {0};
    struct tm local;
    if (!feed->came || !localtime_r(&feed->came, &local)) return label;

    if (time(NULL) - feed->came < DAY_SECONDS) strftime(label.text, sizeof label.text, "data at %H:%M:%S", &local);
    else strftime(label.text, sizeof label.text, "data on %Y-%m-%d", &local);
    return label;
}

/* NULL if all is well. */
static const char *trouble_of(const Update *feed, bool has_run) {
    if (feed->failures.count) return feed->failures.at[0];
    if (feed->state == FEED_ABSENT)
        return feed->came || has_run ? "the file is gone; waiting for it" : "nothing is there yet";
    if (feed->state != FEED_WAITING) return NULL;

    return has_run ? "being rewritten; this is the run before" : "no record yet";
}

/* A run that is still being written has no change to speak of yet. */
static void add_change(const OpenRun *open, Grid *grid, Rect *line) {
    Time before = open->earlier[0], now = open->judgement.time;
    if (!open->earlier_count || !open->judgement.basis) return;

    Label times =
        label_format("%.12s %.16s to %.16s", open->judgement.basis, label_time(before).text, label_time(now).text);
    double change = percent_of(time_size(now) - time_size(before), time_size(before));
    bool are_whole = !open->run->is_growing && open->follows_whole_run;
    const char *caveat = open->run->is_growing ? " so far" : are_whole ? "" : "; the first was unfinished";
    bool is_comparable = are_whole && isfinite(change) && isnan(before.ns) == isnan(now.ns);

    char *text = is_comparable ? xformat("rewritten: %s (%+.1f%%)", times.text, change)
                               : xformat("rewritten: %s%s", times.text, caveat);
    add_part(grid, line, text, BOLD);
    free(text);
}

/* Each time is shown whole or not at all. */
static void add_history(const OpenRun *open, Grid *grid, Rect line) {
    for (size_t i = 1; i < open->earlier_count; i++) {
        Label item = label_format(i == 1 ? "earlier %.20s" : ", %.20s", label_time(open->earlier[i]).text);
        if ((int)strlen(item.text) >= line.width) return;

        cut_left(&line, grid_text(grid, line.x, line.y, line.width, item.text, DIM));
    }
}

static const char *state_word(const Live *live, const OpenRun *open, const Update *feed) {
    if (!live->follower) return "not following (T)";
    if (open->feed == NONE) return "this run is not followed";
    if (live->is_paused) return "paused (T)";
    return feed && feed->state == FEED_ENDED ? "the pipe has ended" : "following";
}

void live_draw_status(const Live *live, const OpenRun *open, Grid *grid, Rect *body) {
    const Run *run = open->run;
    if (!live->follower && !run->is_growing) return;

    const Update *feed = open->feed < live->feeds.count ? &live->feeds.at[open->feed] : NULL;
    bool is_on = feed && live_is_on(live) && feed->state != FEED_ENDED;
    Rect line = cut_top(body, 1);
    cut_left(&line, 1);

    grid_put(grid, line.x, line.y, glyph(grid, GLYPH_DISC, '*'), is_on ? style(INK_BETTER, LOOK_BOLD) : DIM);
    cut_left(&line, 2);
    add_part(grid, &line, state_word(live, open, feed), is_on ? BOLD : PLAIN);
    if (feed) add_part(grid, &line, when_data_came(feed).text, PLAIN);

    const char *trouble = feed ? trouble_of(feed, true) : NULL;
    if (trouble) add_part(grid, &line, trouble, style(INK_ALERT, LOOK_BOLD));
    if (run->running) add_part(grid, &line, label_format("%.20s running", label_count(run->running).text).text, PLAIN);
    else if (run->is_growing && !is_on) add_part(grid, &line, "unfinished", PLAIN);

    enum { ROOM_FOR_HISTORY = 80 };
    if (open->earlier_count && line.width < ROOM_FOR_HISTORY) {
        line = cut_top(body, 1);
        cut_left(&line, 1);
    }
    add_change(open, grid, &line);
    add_history(open, grid, line);
}

static void draw_awaited(Grid *grid, Rect *body, const char *name, const char *came, const char *trouble) {
    char *text = xformat("%s: %s%s%s", name, trouble ? trouble : "reading", *came ? "; " : "", came);

    cut_top(body, grid_wrap(grid, *body, text, PLAIN));
    free(text);
}

void live_draw_waiting(const Live *live, const Request *request, const char *obstacle, Grid *grid) {
    grid_reset(grid, grid->width, grid->height);
    Rect line = {1, 0, grid->width - 1, 1};
    add_part(grid, &line, "tracetop", ACCENT);
    add_part(grid, &line, "following; waiting for a trace", BOLD);
    grid_right(grid, 0, grid->height - 1, grid->width - 1, "q quit", DIM);

    Rect body = {1, 2, MAX(grid->width - 2, 1), MAX(grid->height - 4, 0)};
    if (obstacle) cut_top(&body, grid_wrap(grid, body, obstacle, style(INK_ALERT, 0)));

    for (size_t i = 0; i < live->feeds.count; i++) {
        const Update *feed = &live->feeds.at[i];
        if (feed->spec.name)
            draw_awaited(grid, &body, feed->spec.name, when_data_came(feed).text, trouble_of(feed, false));
    }
    for (size_t i = live->feeds.count; i < request->runs.count; i++)
        draw_awaited(grid, &body, request->runs.at[i].name, "", NULL);
    for (size_t i = 0; i < request->folders.count; i++)
        if (access(request->folders.at[i], F_OK) == 0)
            draw_awaited(grid, &body, request->folders.at[i], "", "watching for files");
}
