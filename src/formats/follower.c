/* Finds the feeds and shares out the threads. One thread, the keeper, tends in turn all the feeds that have none. */
#include "feed.h"
#include "tracetop/base/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Each holds a second copy of its run. Pipes have one regardless. */
enum { THREAD_LIMIT = 16 };

typedef struct {
    Feed feed;
    size_t number;
    char *path; /* of its one file, or NULL */
    pthread_t thread;
    bool has_thread;
    atomic_bool thread_is_done;
    bool is_met; /* under the lock: an update of it has been taken */
} Tended;

struct Follower {
    Hub hub;
    TextList folders;
    Strings known;  /* the keys of the feeds */
    size_t numbers; /* given out so far */
    size_t threads;
    pthread_t keeper;
    bool has_keeper, has_begun;

    /* Changed under the lock, and only by the keeper once that runs. */
    VEC(Tended *) feeds;
    size_t first_feeds; /* those from the start */
    size_t open_pipes;  /* whose last update has not been taken */
    bool has_pipes;
};

static bool show_nothing(Progress *progress, const char *task, double fraction) {
    (void)progress, (void)task, (void)fraction;
    return true;
}

static void close_end(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

static bool open_hub(Hub *hub, const FollowPlan *plan, Error *error) {
    *hub = (Hub){.options = plan->options, .preparer = plan->preparer, .alarm = {-1, -1}, .news = {-1, -1}};
    hub->progress.show = show_nothing;
    hub->progress.owner = pthread_self();
    hub->options.progress = &hub->progress;
    pthread_mutex_init(&hub->lock, NULL);

    if (pipe(hub->alarm) != 0 || pipe(hub->news) != 0) return fail(error, "cannot follow: %s", strerror(errno));
    for (int end = 0; end < PIPE_ENDS; end++) fcntl(hub->news[end], F_SETFL, O_NONBLOCK);
    return true;
}

/* A device log whose ops report appears is a run with names that the one before lacks. */
static bool is_new(Follower *follower, const RunSpec *spec) {
    const InputFile *file = &spec->files.at[0];
    uint32_t limit = strings_limit(&follower->known);

    return intern_format(&follower->known, "%s\n%s", file->path, file->ops_csv ? file->ops_csv : "") == limit;
}

/* A file takes the place of itself without its ops report, and of a name that has turned out to be its folder. */
static size_t number_for(Follower *follower, const char *path) {
    for (size_t i = 0; path && i < follower->feeds.count; i++) {
        Tended *old = follower->feeds.at[i];
        if (!old->path || old->feed.is_retired || !starts_with(path, old->path)) continue;

        const char *rest = path + strlen(old->path);
        if (*rest && *rest != '/' && !ends_with(old->path, "/")) continue;

        old->feed.is_retired = true;
        return old->number;
    }

    follower->numbers++;
    return follower->numbers - 1;
}

static bool add_feed(Follower *follower, const RunSpec *spec, const Run *loaded, Error *error) {
    Tended *tended = xcalloc(1, sizeof *tended);
    Feed *feed = &tended->feed;
    if (!feed_init(feed, &follower->hub, spec, loaded, error)) {
        feed_free(feed);
        free(tended);
        return false;
    }

    bool is_piped = watch_is_of_pipe(&feed->watch);
    bool is_named = spec->joins || !spec->files.at[0].found_in_folder;
    feed->stays = is_piped || (is_named && follower->feeds.count < THREAD_LIMIT);
    if (!spec->joins) {
        is_new(follower, spec);
        tended->path = xstrdup(spec->files.at[0].path);
    }
    tended->number = number_for(follower, follower->has_begun ? tended->path : NULL);

    pthread_mutex_lock(&follower->hub.lock);
    vec_push(&follower->feeds, tended);
    if (is_piped) follower->open_pipes++;
    if (is_piped) follower->has_pipes = true;
    pthread_mutex_unlock(&follower->hub.lock);
    return true;
}

static void add_new_files(Follower *follower) {
    RunSpecs found = {0};
    for (size_t i = 0; i < follower->folders.count; i++) specs_add_each(&found, follower->folders.at[i]);

    for (size_t i = 0; i < found.count; i++) {
        const RunSpec *spec = &found.at[i];
        const InputFile *file = &spec->files.at[0];

        if (file->found_in_folder && !is_temporary(file) && is_new(follower, spec))
            add_feed(follower, spec, NULL, &(Error){0});
    }
    specs_free(&found);
}

static void *run_feed(void *context) {
    Tended *tended = context;

    feed_run(&tended->feed);
    tended->thread_is_done = true;
    return NULL;
}

static void join_thread(Follower *follower, Tended *tended) {
    pthread_join(tended->thread, NULL);
    tended->has_thread = false;
    follower->threads--;
}

/* Returns how long looking took. */
static int64_t tend(Follower *follower, Tended *tended) {
    Feed *feed = &tended->feed;
    if (tended->has_thread && tended->thread_is_done) join_thread(follower, tended);
    if (tended->has_thread || feed->has_ended || feed->is_retired) return 0;

    bool has_room = follower->threads < THREAD_LIMIT;
    if (!feed->stays) feed_tend(feed, has_room);
    int64_t look_us = feed->look_us;
    if (!feed->stays && !(feed->has_grown && has_room)) return look_us;

    tended->thread_is_done = false;
    tended->has_thread = thread_start(&tended->thread, run_feed, tended);
    if (tended->has_thread) follower->threads++;
    else feed_tend(feed, false);
    return look_us;
}

static void *keep(void *context) {
    Follower *follower = context;
    Hub *hub = &follower->hub;

    while (!hub_is_closing(hub)) {
        int64_t started_us = thread_time_us();
        add_new_files(follower);
        int64_t look_us = thread_time_us() - started_us;

        for (size_t i = 0; i < follower->feeds.count && !hub_is_closing(hub); i++)
            look_us += tend(follower, follower->feeds.at[i]);
        hub_doze(hub, -1, look_us);
    }
    return NULL;
}

static bool start(Follower *follower, const FollowPlan *plan, Error *error) {
    if (!open_hub(&follower->hub, plan, error)) return false;

    for (size_t i = 0; i < plan->specs->count; i++)
        if (!add_feed(follower, &plan->specs->at[i], plan->loaded ? plan->loaded[i] : NULL, error)) return false;
    text_list_append(&follower->folders, plan->folders);

    add_new_files(follower);
    follower->first_feeds = follower->feeds.count;
    follower->has_begun = true;
    follower->has_keeper = thread_start(&follower->keeper, keep, follower);
    return follower->has_keeper || fail(error, "cannot follow: no thread can be started");
}

Follower *follower_start(const FollowPlan *plan, Error *error) {
    Follower *follower = xcalloc(1, sizeof *follower);
    if (start(follower, plan, error)) return follower;

    follower_free(follower);
    return NULL;
}

int follower_fd(const Follower *follower) { return follower->hub.news[PIPE_READ]; }

/* NULL if there is none. Under the lock. */
static Tended *next_with_update(const Follower *follower) {
    bool is_in_turn = true;

    for (size_t i = 0; i < follower->feeds.count; i++) {
        Tended *tended = follower->feeds.at[i];
        if (tended->feed.is_retired) continue;

        if (tended->feed.untaken_count && (tended->is_met || is_in_turn)) return tended;
        if (!tended->feed.has_reported) is_in_turn = false;
    }
    return NULL;
}

bool follower_take(Follower *follower, Update *update) {
    char signals[64];
    while (read(follower_fd(follower), signals, sizeof signals) > 0) {}

    pthread_mutex_lock(&follower->hub.lock);
    Tended *tended = next_with_update(follower);
    if (tended) {
        *update = feed_take(&tended->feed, 0);
        update->feed = tended->number;
        tended->is_met = true;
        if (update->state == FEED_ENDED && watch_is_of_pipe(&tended->feed.watch)) follower->open_pipes--;
    }
    pthread_mutex_unlock(&follower->hub.lock);
    return tended != NULL;
}

bool follower_has_met_all(Follower *follower) {
    bool all = true;

    pthread_mutex_lock(&follower->hub.lock);
    for (size_t i = 0; i < follower->first_feeds; i++)
        if (!follower->feeds.at[i]->is_met && !follower->feeds.at[i]->feed.is_retired) all = false;
    pthread_mutex_unlock(&follower->hub.lock);
    return all;
}

bool follower_has_ended(Follower *follower) { return follower->has_pipes && !follower->open_pipes; }

static void join_all(Follower *follower) {
    close_end(&follower->hub.alarm[PIPE_WRITE]);
    if (follower->has_keeper) pthread_join(follower->keeper, NULL);
    follower->has_keeper = false;

    for (size_t i = 0; i < follower->feeds.count; i++)
        if (follower->feeds.at[i]->has_thread) join_thread(follower, follower->feeds.at[i]);
}

void follower_finish(Follower *follower) {
    follower->hub.is_finishing = true;
    join_all(follower);

    add_new_files(follower);
    for (size_t i = 0; i < follower->feeds.count; i++) feed_finish(&follower->feeds.at[i]->feed);
}

void follower_free(Follower *follower) {
    if (!follower) return;

    Hub *hub = &follower->hub;
    hub->progress.cancelled = true;
    join_all(follower);

    for (size_t i = 0; i < follower->feeds.count; i++) {
        feed_free(&follower->feeds.at[i]->feed);
        free(follower->feeds.at[i]->path);
        free(follower->feeds.at[i]);
    }
    close_end(&hub->alarm[PIPE_READ]);
    for (int end = 0; end < PIPE_ENDS; end++) close_end(&hub->news[end]);

    pthread_mutex_destroy(&hub->lock);
    vec_free(&follower->feeds);
    text_list_free(&follower->folders);
    strings_free(&follower->known);
    free(follower);
}
