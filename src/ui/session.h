/* What every pane may see: the open runs, the selection and the screen. It knows of no pane. */
#ifndef TRACETOP_UI_SESSION_H
#define TRACETOP_UI_SESSION_H

#include "narrowing.h"
#include "tracetop/ui/explorer.h"
#include "tracetop/ui/host.h"
#include "tracetop/ui/tracks.h"

/* The time by which a run is judged. */
typedef struct {
    Time time;
    const char *basis; /* a literal, as in "wall"; NULL if the time has not been found */
} Judgement;

enum { EARLIER_RUNS = 8 };

typedef struct {
    RunSpec spec;
    Run *run;
    QueryCache cache;
    TrackIndex tracks;
    bool superseded;  /* by a reload or a rewrite */
    TextList changes; /* under which it was predicted here, each FACTOR:FILTER */
    size_t reading;   /* the same for runs that were made of the same bytes */

    uint32_t feed; /* that keeps it up to date, or NONE */
    Judgement judgement;
    Time earlier[EARLIER_RUNS]; /* of the runs that its file held before, the latest first */
    size_t earlier_count;
    bool follows_whole_run; /* the latest of those is known to have ended */
} OpenRun;

typedef enum { ARRIVED_BY_RETURN, ARRIVED_BY_SWITCH, ARRIVED_BY_LINK } ArrivalKind;

/* How the user came to the pane in view. */
typedef struct {
    bool pending; /* the pane has yet to turn to Session.span */
    ArrivalKind kind;
    bool by_name;   /* the span stands for all the calls of its name */
    Ticks from, to; /* to bring into view, if they differ */
    bool at_gap;    /* that stretch is idle */
} Arrival;

typedef struct {
    bool marked;
    Narrowing narrowing;
} MarkedSide;

typedef struct {
    const Request *request;
    const Host *host;
    Strings strings;
    VEC(OpenRun *) runs;
    size_t readings; /* so far */

    Narrowing narrowing;
    Selection selection; /* what `narrowing` leaves */
    MarkedSide sides[2];
    bool sides_are_reruns; /* following marked them, and not the user */
    uint32_t span;         /* the one that goes along from pane to pane, or NONE */
    Arrival arrival;
    Parameters parameters;
    Stat stat;
    bool hides_frames;      /* of the host's language, in Timeline and Tree */
    bool has_chosen_frames; /* until then, a timeline hides them where there is device work */
    const char *sought;     /* what timelines highlight, or NULL */

    Grid grid;
    Rect body;     /* the pane's part of it */
    char *message; /* shown until the next key, or NULL */

    Progress progress;
    bool yields; /* long work gives way to any key */
    int64_t next_progress_ms;
} Session;

/* Borrows both. The session must not move afterwards. */
void session_init(Session *session, const Request *request, const Host *host);
void session_free(Session *session);

static inline OpenRun *session_open_run(const Session *session) { return session->runs.at[session->narrowing.run]; }
static inline Run *session_run(const Session *session) { return session_open_run(session)->run; }
static inline const char *session_keep(Session *session, const char *text) {
    return strings_keep(&session->strings, text);
}

static inline bool timeline_hides_frames(const Session *session, const Run *run) {
    return session->has_chosen_frames ? session->hides_frames : run_has_work(run);
}

/* All of one run. */
static inline Narrowing session_whole_run(Session *session, size_t run) {
    return (Narrowing){.run = run, .filter = session_keep(session, "")};
}

PRINTF_LIKE(2) void session_say(Session *session, const char *format, ...);

/* Call before anything that may be slow: progress shows if it is, and a key can stop it. */
void session_begin_work(Session *session, bool yields);

/* Takes over `run`. */
void session_add_run(Session *session, Run *run, const RunSpec *spec);

/* Returns how many runs were added, and adds a message for each failure. */
size_t session_load(Session *session, const RunSpec *specs, size_t count, TextList *failures);

/* Adds the prediction of a run under its own changes and `further`. */
bool session_predict(Session *session, size_t run, const TextList *further, Error *error);

/* The run that this one is a prediction of; itself if there is none. */
size_t session_real_run(const Session *session, size_t run);

/* Frees its run too. */
void open_run_free(OpenRun *open);

/* Nothing may be looking at the run. */
void session_close_run(Session *session, size_t run);

/* Fails if the filter or the grouping, either of which may be NULL, uses a key that no open run has. */
bool session_check_keys(const Session *session, const Filter *filter, const char *group, Error *error);

/* What Compare sets side by side. Unmarked, the sides are the first two runs, or a whole run, if possible not the other
 * side's. */
Narrowing session_side(const Session *session, int side);
void session_mark_side(Session *session, int side, Narrowing narrowing);

/* About the selection. */
Query session_query(Session *session, const char *group);

#endif
