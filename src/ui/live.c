#include "live.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/figures.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/views.h"
#include "widgets/track_turns.h"

Judgement judge_run(Run *run) {
    Selection whole;
    Query query = query_whole(&(Query){.run = run}, &whole);
    Figures figures[2] = {{0}};
    Judgement judgement = {0};

    if (figures_of_sides((const Query[]){query, query}, figures, &(Error){0}) && figures[0].count)
        judgement = (Judgement){query_time(&query, figures[0].at[0].ticks), figures[0].at[0].basis};

    vec_free(&figures[0]);
    vec_free(&figures[1]);
    selection_free(&whole);
    return judgement;
}

static void ignore_piece(void *context, const PathPiece *piece) { (void)context, (void)piece; }

static void prepare_timeline(OpenRun *open, const Query *query) {
    Run *run = query->run;
    if (!track_index_build(&open->tracks, run, query->progress)) return;

    turn_lane_fill(&open->tracks.sequence, run, query->progress);
    activity_cached(query);
    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->path) run->analyses.at[i]->path(run, ignore_piece, NULL);
}

/* The answers themselves are thrown away: what they leave in the caches makes the next ones quick. */
static void *prepare(Run *run, Progress *progress, const void *context) {
    const Wish *wish = context;
    OpenRun *open = xcalloc(1, sizeof *open);
    open->judgement = judge_run(run);

    Selection whole;
    Query asked = {.run = run, .on_screen = true, .ascii = wish->ascii, .skip_first = wish->skip_first, .top = 1};
    Query query = query_whole(&asked, &whole);
    query.cache = &open->cache;
    query.progress = progress;

    Error ignored;
    const View *view = view_with_id(run, wish->view);
    if (wish->pane == PANE_TIMELINE) {
        prepare_timeline(open, &query);
    } else if (wish->pane == PANE_OVERVIEW) {
        if (overview_find_verdict(&query)) findings_free(overview_compute(&query, &ignored));
    } else if (view && view->build) {
        query.group = wish->group;
        table_free(view_build(view, &query, &ignored));
    }

    selection_free(&whole);
    return open;
}

static void discard(void *prepared) { open_run_free(prepared); }

bool live_start(Live *live, const Session *session, FollowPlan plan, Error *error) {
    live->wish.ascii = session->grid.ascii;
    live->wish.skip_first = session->request->skip_first;
    for (size_t i = 0; i < plan.specs->count; i++)
        if (spec_is_piped(&plan.specs->at[i])) live->has_pipes = true;

    plan.preparer = (Preparer){prepare, discard, &live->wish};
    live->follower = follower_start(&plan, error);
    return live->follower != NULL;
}

void live_stop(Live *live) {
    follower_free(live->follower);
    for (size_t i = 0; i < live->feeds.count; i++) update_free(&live->feeds.at[i]);

    vec_free(&live->feeds);
    live->follower = NULL;
    live->is_paused = false;
    live->has_pipes = false;
}
