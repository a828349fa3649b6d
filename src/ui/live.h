/* The explorer's end of a Follower: what is known of each feed, and the work done on a run before it is shown. */
#ifndef TRACETOP_UI_LIVE_H
#define TRACETOP_UI_LIVE_H

#include "session.h"
#include "tracetop/formats/follow.h"

/* What is on screen, so that the next run comes with that computed and no key has to wait for it. */
typedef struct {
    _Atomic PaneId pane;
    _Atomic(const char *) view, group; /* a literal, and one that lives as long as the session */
    bool ascii;
    uint32_t skip_first;
} Wish;

/* A zeroed Live follows nothing. */
typedef struct {
    Follower *follower;
    bool is_paused; /* a pipe is read on, but its updates are not taken */
    bool has_pipes;
    Wish wish;
    VEC(Update) feeds; /* the latest of each, less its run */
} Live;

/* The plan's preparer is set here. Then each update's `prepared` is an OpenRun that has all but its spec and its run.
 */
bool live_start(Live *live, const Session *session, FollowPlan plan, Error *error);
void live_stop(Live *live);

/* Zeroed if the run has no time to be judged by. */
Judgement judge_run(Run *run);

static inline bool live_is_on(const Live *live) { return live->follower && !live->is_paused; }

/* Draws what the header says of following, on a line cut from `body`; nothing if there is nothing to say. */
void live_draw_status(const Live *live, const OpenRun *open, Grid *grid, Rect *body);

/* The whole screen, before there is a run. `obstacle` may be NULL. */
void live_draw_waiting(const Live *live, const Request *request, const char *obstacle, Grid *grid);

#endif
