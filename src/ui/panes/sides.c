#include "sides.h"
#include "../widgets/name_lanes.h"
#include "../widgets/track_colours.h"
#include "../widgets/track_turns.h"
#include "links.h"
#include "tracetop/base/utf8.h"

static const char *side_file_name(const Session *session, int side) {
    const char *own = side_run(session, side)->run->name, *other = side_run(session, !side)->run->name;
    bool is_ambiguous = !same_text(own, other) && same_text(base_name(own), base_name(other));

    return is_ambiguous ? own : base_name(own);
}

/* Shortened at its end: the rules for names would take "19." of "19.2 ms" for a namespace. */
static void draw_scope(Grid *grid, Rect line, const char *scope) {
    bool fits = display_width(scope, grid->ascii) <= line.width;
    Text shown = {0};

    text_add_columns(&shown, scope, 0, fits ? line.width : MAX(line.width - 1, 0), grid->ascii);
    if (!fits) text_add(&shown, ellipsis(grid->ascii));
    grid_text(grid, line.x, line.y, line.width, text_str(&shown), DIM);
    vec_free(&shown);
}

void draw_side_name(const Session *session, Grid *grid, Rect line, int side, bool focused) {
    Narrowing narrowing = session_side(session, side);
    const OpenRun *open = side_run(session, side);

    Text scope = {0};
    narrowing_describe(&narrowing, &scope);
    if (open->superseded) text_join(&scope, ", ", "the run before");
    if (!scope.count && open->run->wall >= 0) text_add(&scope, run_label(open->run, open->run->wall).text);
    if (open->run->prediction) {
        text_join(&scope, ", ", "what if ");
        text_add(&scope, open->run->prediction);
    }

    grid_put(grid, line.x + 1, line.y, side ? 'B' : 'A', focused ? SELECTED : ACCENT);
    if (open->run->prediction)
        cut_left(&line, grid_text(grid, line.x + 3, line.y, line.width - 3, "predicted ", style(INK_ALERT, LOOK_BOLD)));

    int room = MAX(line.width - 5 - (int)scope.count, line.width / 2);
    int used = 3 + grid_name(grid, line.x + 3, line.y, room, side_file_name(session, side), PLAIN);
    draw_scope(grid, (Rect){line.x + used + 2, line.y, line.width - used - 2, 1}, text_str(&scope));
    vec_free(&scope);
}

void twins_reset(TwinTimelines *twins) {
    track_view_reset(&twins->tracks[0]);
    track_view_reset(&twins->tracks[1]);
}

void twins_keep_place(TwinTimelines *twins, const Succession *succession) {
    for (int side = 0; side < 2; side++)
        if (twins->tracks[side].run == succession->before) track_view_pass_to(&twins->tracks[side], succession->after);

    twins->keeps_place = twins->viewport.step != 0;
}

static Ticks first_selected_start(const Selection *selection) {
    const Run *run = selection->run;
    Ticks first = INT64_MAX;

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        uint32_t end = MIN(track->end, run->span_count), span = bits_next(&selection->spans, track->first, end);
        if (span < end) first = MIN(first, selected_start(selection, span));
    }
    return first == INT64_MAX ? 0 : first;
}

/* Each side starts at 0. */
static void attach(TwinTimelines *twins, int side, OpenRun *open, const Selection *selection, int height) {
    TrackView *tracks = &twins->tracks[side];
    if (!twins->keeps_place || tracks->run != open->run) track_view_reset(tracks);
    if (!twins->keeps_place) twins->viewport.step = 0;

    tracks->run = open->run;
    tracks->selection = selection;
    tracks->index = &open->tracks;
    tracks->shift = 0;
    tracks->shift = -track_view_time(tracks, &twins->viewport, first_selected_start(selection));
    track_view_list_lines(tracks, height);
}

static bool starts_squeezed_alone(const TrackView *tracks, bool in_cycles) {
    Viewport alone = {.in_cycles = in_cycles, .first = NAN, .last = NAN, .finest = 1};
    track_view_limit(tracks, &alone);

    Lulls lulls = {0};
    track_views_lulls(tracks, tracks, &alone, &lulls);
    viewport_squeeze(&alone, &lulls);
    return alone.squeeze == SQUEEZE_ON;
}

bool twins_prepare(TwinTimelines *twins, Session *session, const Selection *selections, int focus, Error *error) {
    Viewport *viewport = &twins->viewport;
    viewport->in_cycles = selections[0].run->clock.ticks_per_us == 0 || selections[1].run->clock.ticks_per_us == 0;
    viewport->first = NAN;
    viewport->last = NAN;
    viewport->finest = 1;

    for (int side = 0; side < 2; side++) {
        TrackView *tracks = &twins->tracks[side];
        OpenRun *open = side_run(session, side);
        if (!track_index_build(&open->tracks, open->run, &session->progress)) return fail_cancelled(error);
        if (!turn_lane_fill(&open->tracks.sequence, open->run, &session->progress)) return fail_cancelled(error);

        if (tracks->lines_version != selections[side].version)
            attach(twins, side, open, &selections[side], session->body.height / 2 - 2);
        tracks->palette = &side_run(session, 0)->tracks;
        track_view_hide_frames(tracks, timeline_hides_frames(session, open->run));
        track_view_limit(tracks, viewport);
        if (viewport->squeeze == SQUEEZE_UNDECIDED && starts_squeezed_alone(tracks, viewport->in_cycles))
            viewport->squeeze = SQUEEZE_ON;
    }

    Lulls lulls = {0};
    track_views_lulls(&twins->tracks[0], &twins->tracks[1], viewport, &lulls);
    viewport_squeeze(viewport, &lulls);

    bool is_fresh = viewport->step == 0;
    viewport_prepare(viewport, session->body.width - track_label_width(session->body.width));
    if (is_fresh || twins->keeps_place) track_view_act(&twins->tracks[focus], viewport, DO_NOTHING);
    twins->keeps_place = false;

    track_view_find(&twins->tracks[!focus], session->sought);
    if (track_view_find(&twins->tracks[focus], session->sought))
        track_view_act(&twins->tracks[focus], viewport, DO_NEXT_MATCH);
    return true;
}

void twins_draw(TwinTimelines *twins, const Session *session, Grid *grid, Rect rect, int focus) {
    enum { HEIGHT_FOR_LEGEND = 12, HEIGHT_FOR_TURNS = 5 };
    Viewport *viewport = &twins->viewport;
    Legend legend = {0};
    Rect cuts = cut_top(&rect, viewport->squeezed.count && rect.height >= HEIGHT_FOR_LEGEND ? 1 : 0);
    Rect ruler = cut_top(&rect, 1);
    Rect status = cut_bottom(&rect, 1);
    Rect key = cut_bottom(&rect, rect.height >= HEIGHT_FOR_LEGEND ? 1 : 0);

    cut_left(&ruler, track_label_width(rect.width));
    viewport_prepare(viewport, ruler.width);
    viewport_draw_ruler(viewport, grid, ruler);
    if (cuts.height) viewport_explain_cuts(viewport, grid, cuts);

    for (int side = 0; side < 2; side++) {
        Rect half = cut_top(&rect, side == 0 ? rect.height / 2 : rect.height);
        if (half.height) draw_side_name(session, grid, cut_top(&half, 1), side, side == focus);

        Rect lanes = {ruler.x, half.y, ruler.width, half.height};
        TrackView *tracks = &twins->tracks[side];
        if (tracks->index->sequence.turns.count && half.height >= HEIGHT_FOR_TURNS)
            turn_lane_draw(tracks, viewport, grid, cut_top(&half, 1), &legend);

        track_view_list_lines(tracks, half.height);
        track_view_draw(tracks, viewport, grid, half, side == focus, &legend);
        if (side == focus) links_draw(tracks, viewport, grid);
        name_lanes_draw(tracks, viewport, grid, half, &legend);
        viewport_draw_cuts(viewport, grid, lanes);
    }

    if (key.height) legend_draw(&twins->tracks[focus], &legend, grid, key);

    Text text = {0};
    track_view_describe(&twins->tracks[focus], viewport, status.width / 3, grid->ascii, &text);
    if (status.height) grid_text(grid, status.x + 1, status.y, status.width - 1, text_str(&text), BOLD);
    vec_free(&text);
}

/* The other side's call of the selected span's name that has as many before it, or else its last; NONE if it has none.
 */
static uint32_t like_call(const TrackView *own, const TrackView *other) {
    if (own->span == NONE) return NONE;

    StrId own_name = span_slot(own->run, own->span, SITE_NAME);
    StrId name = strings_find(&other->run->strings, slice_of(run_text(own->run, own_name)));
    if (name == NO_STR) return NONE;

    uint32_t earlier = 0;
    FOR_BITS_IN (call, &own->selection->spans, 0, MIN(own->span, own->run->span_count))
        if (span_slot(own->run, call, SITE_NAME) == own_name) earlier++;

    uint32_t like = NONE;
    FOR_BITS (call, &other->selection->spans) {
        if (span_slot(other->run, call, SITE_NAME) != name) continue;
        like = call;
        if (earlier == 0) break;
        earlier--;
    }
    return like;
}

/* Moves the other side so that its like call starts with the selected span. */
static void align(TwinTimelines *twins, Session *session, int focus) {
    TrackView *own = &twins->tracks[focus], *other = &twins->tracks[!focus];
    uint32_t like = like_call(own, other);

    if (like == NONE) {
        session_say(session, "Select a span whose name both sides have.");
        return;
    }
    other->shift += track_view_time(own, &twins->viewport, own->run->start[own->span]) -
                    track_view_time(other, &twins->viewport, other->run->start[like]);
}

static bool leaves_side(const TrackView *tracks, Action action, int side) {
    if (side == 0) return action == DO_DOWN && tracks->cursor + 1 >= tracks->lines.count;
    return action == DO_UP && tracks->cursor == 0;
}

Outcome twins_act(TwinTimelines *twins, Session *session, Action action, int *focus) {
    if (action == DO_ENTER) return outcome(OUTCOME_DETAILS);

    if (action == DO_ALIGN) {
        align(twins, session, *focus);
        return outcome(OUTCOME_DONE);
    }

    if (leaves_side(&twins->tracks[*focus], action, *focus)) {
        *focus = !*focus;
        action = DO_NOTHING;
    }
    return outcome_if_used(track_view_act(&twins->tracks[*focus], &twins->viewport, action));
}

void twins_click(TwinTimelines *twins, int x, int y, int *focus) {
    for (int side = 0; side < 2; side++) {
        if (!rect_holds(twins->tracks[side].body, x, y)) continue;

        *focus = side;
        track_view_click(&twins->tracks[side], &twins->viewport, x, y);
    }
}
