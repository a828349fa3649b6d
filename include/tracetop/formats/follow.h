/* Keeps up with inputs that grow or are rewritten. Threads read them, and hand over a new Run now and then. */
#ifndef TRACETOP_FORMATS_FOLLOW_H
#define TRACETOP_FORMATS_FOLLOW_H

#include "tracetop/formats/load.h"

typedef struct Follower Follower;

typedef enum {
    FEED_WAITING, /* for its first record, or for the first since it was rewritten */
    FEED_CURRENT,
    FEED_ABSENT,
    FEED_FAILED,
    FEED_ENDED, /* nothing more will come */
} FeedState;

/* Work that the caller wants done on each run before it is handed over, on the thread that made it. */
typedef struct {
    void *(*prepare)(Run *run, Progress *progress, const void *context);
    void (*discard)(void *prepared);
    const void *context;
} Preparer;

/* News of one feed, which is what makes one run. Release it with update_free. */
typedef struct {
    size_t feed; /* numbered from 0, in the order in which they were added or found */
    RunSpec spec;
    FeedState state;
    time_t came;       /* when data last did; 0 if none has */
    TextList failures; /* of the latest reading */

    Run *run;          /* all that has come, or NULL if only the above is news */
    bool is_rewritten; /* so that is another run, and not more of the last */
    void *prepared;    /* with the run, or NULL */
    void (*discard)(void *prepared);
} Update;

void update_free(Update *update);

/* Whether it names standard input, a FIFO or the like. */
bool spec_is_piped(const RunSpec *spec);

/* What to follow. Only the options and the preparer's context must outlive the follower. */
typedef struct {
    const RunSpecs *specs;    /* a pipe must be its spec's only file */
    const Run *const *loaded; /* NULL, or by spec the run that the caller has of it already */
    const TextList *folders;  /* each file that is or comes below one is a feed too */
    LoadOptions options;
    Preparer preparer; /* may be zeroed */
} FollowPlan;

/* The specs are the first feeds. NULL on failure. */
Follower *follower_start(const FollowPlan *plan, Error *error);
void follower_free(Follower *follower);

/* It can be read when there may be an update. */
int follower_fd(const Follower *follower);

/* False if there is none. The first updates come in the order of the feeds. */
bool follower_take(Follower *follower, Update *update);

/* Whether an update has been taken of each feed that was there at the start. */
bool follower_has_met_all(Follower *follower);

/* Whether it has pipes, and all have ended. */
bool follower_has_ended(Follower *follower);

/* Takes the inputs to end where they are, and waits for the last updates: those of an ordinary load. */
void follower_finish(Follower *follower);

#endif
