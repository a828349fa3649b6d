/* Turns what comes of one run's inputs into updates. One thread at a time works on a feed. */
#ifndef TRACETOP_FORMATS_FEED_H
#define TRACETOP_FORMATS_FEED_H

#include "tracetop/formats/follow.h"
#include "watch.h"

enum { PIPE_READ, PIPE_WRITE, PIPE_ENDS };

/* The end of the run that is shown, the run before the latest, and the latest. */
enum { UNTAKEN_LIMIT = 3 };

/* What the feeds share with their follower. */
typedef struct {
    LoadOptions options;
    Preparer preparer;
    Progress progress; /* is cancelled to drop everything */
    atomic_bool is_finishing;
    int alarm[PIPE_ENDS]; /* its writing end is closed with either of those, which ends every wait */
    int news[PIPE_ENDS];
    pthread_mutex_t lock;
} Hub;

typedef struct {
    Hub *hub;
    Watch watch;
    bool stays; /* it keeps its thread however long it is quiet */

    bool is_stale;     /* something has come since the last update */
    bool is_rewritten; /* likewise */
    bool has_grown;    /* after its first update, so it is worth a thread */
    bool is_whole;     /* the last update's run is what an ordinary load gives */
    bool has_ended;
    atomic_bool is_retired; /* another feed has taken its place */
    Ticks origin;           /* of the last update's run */
    int64_t stale_since_ms, changed_ms, next_update_ms, retry_ms;
    int64_t look_us; /* what the last look took */

    /* Under hub->lock. */
    Update untaken[UNTAKEN_LIMIT]; /* the oldest first, each of another run */
    size_t untaken_count;
    bool has_reported;
} Feed;

/* Free the feed also after a failure. `loaded` is NULL, or the run that there is of the spec already. */
bool feed_init(Feed *feed, Hub *hub, const RunSpec *spec, const Run *loaded, Error *error);
void feed_free(Feed *feed);

/* Looks once, and loads all of the run again if an update is due. Returns at once if it would rather have a thread. */
void feed_tend(Feed *feed, bool may_have_thread);

/* Reads what comes, and each byte once where it can, until the feed ends or, unless it stays, has long been quiet. */
void feed_run(Feed *feed);

/* Takes one of its untaken updates. Under the hub's lock. */
Update feed_take(Feed *feed, size_t place);

/* Makes the last update, unless the one before can serve. */
void feed_finish(Feed *feed);

static inline bool hub_is_closing(const Hub *hub) { return hub->is_finishing || hub->progress.cancelled; }

/* Waits until it is time to look again, or `fd`, which may be -1, can be read. */
void hub_doze(const Hub *hub, int fd, int64_t look_us);

#endif
