#include "feed.h"
#include "draft.h"
#include "tracetop/io/growing.h"
#include "tracetop/io/outfile.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { LOOK_EVERY_MS = 100, SLOWEST_LOOK_MS = 2000, QUIET_FOR_LONG_MS = 60000, MS_PER_SECOND = 1000, US_PER_MS = 1000 };

/* Looking takes a hundredth of the time at most. */
enum { DOZES_PER_LOOK = 100 };

/* While more is known to have come, an update waits this long for it. */
enum { CATCHING_UP_MS = 500 };

void update_free(Update *update) {
    spec_free(&update->spec);
    text_list_free(&update->failures);
    if (update->prepared) update->discard(update->prepared);
    run_free(update->run);
    *update = (Update){0};
}

void hub_doze(const Hub *hub, int fd, int64_t look_us) {
    struct pollfd awaited[] = {{.fd = hub->alarm[PIPE_READ], .events = POLLIN}, {.fd = fd, .events = POLLIN}};
    int64_t patience = look_us * DOZES_PER_LOOK / US_PER_MS;

    poll(awaited, COUNT_OF(awaited), (int)CLAMP(patience, LOOK_EVERY_MS, SLOWEST_LOOK_MS));
}

static void mark_stale(Feed *feed) {
    if (!feed->is_stale) feed->stale_since_ms = monotonic_ms();
    feed->is_stale = true;
}

static WatchNews look(Feed *feed) {
    int64_t started_us = thread_time_us();
    WatchNews news = watch_look(&feed->watch);
    if (!watch_is_of_pipe(&feed->watch)) feed->look_us = thread_time_us() - started_us;

    if (news != WATCH_QUIET) {
        mark_stale(feed);
        feed->changed_ms = monotonic_ms();
        feed->has_grown = news == WATCH_CHANGED && feed->next_update_ms;
    }
    if (news == WATCH_REWRITTEN) feed->is_rewritten = true;
    if (feed->retry_ms && monotonic_ms() >= feed->retry_ms) mark_stale(feed);
    return news;
}

bool feed_init(Feed *feed, Hub *hub, const RunSpec *spec, const Run *loaded, Error *error) {
    *feed = (Feed){.hub = hub, .is_stale = true, .stale_since_ms = monotonic_ms()};
    if (!watch_init(&feed->watch, spec, error)) return false;
    if (!loaded) return true;

    look(feed);
    feed->origin = loaded->origin;
    feed->is_stale = spec->joins || repair_count(&loaded->warnings);
    for (size_t i = 0; i < loaded->parts.count; i++) {
        FileChange change = source_change(loaded->parts.at[i]);
        if (change != FILE_SAME) feed->is_stale = true;
        if (change != FILE_SAME && change != FILE_GREW) feed->is_rewritten = true;
    }

    if (feed->is_stale) return true;
    feed->untaken[0] = (Update){.spec = spec_copy(spec), .state = FEED_CURRENT, .came = feed->watch.came};
    feed->untaken_count = 1;
    feed->has_reported = true;
    write_all(hub->news[PIPE_WRITE], SLICE("!"));
    return true;
}

void feed_free(Feed *feed) {
    watch_free(&feed->watch);
    for (size_t i = 0; i < feed->untaken_count; i++) update_free(&feed->untaken[i]);
}

Update feed_take(Feed *feed, size_t place) {
    Update update = feed->untaken[place];

    feed->untaken_count--;
    memmove(&feed->untaken[place], &feed->untaken[place + 1], (feed->untaken_count - place) * sizeof update);
    return update;
}

/* Each commit changes a database's first bytes, but its clock tells one run from the next. */
static bool is_another_run(const Feed *feed, const Run *run) {
    return run && feed->is_rewritten && !(run->origin == feed->origin && watch_is_of_database(&feed->watch));
}

static FeedState state_after(const Feed *feed, const Loaded *loaded) {
    if (feed->has_ended) return FEED_ENDED;
    if (loaded->run) return FEED_CURRENT;
    if (watch_finds_nothing(&feed->watch)) return FEED_ABSENT;
    return loaded->failures.count ? FEED_FAILED : FEED_WAITING;
}

/* Takes over `loaded`. */
static Update update_of(const Feed *feed, Loaded loaded) {
    Hub *hub = feed->hub;
    Update update = {.spec = spec_copy(&feed->watch.spec),
                     .state = state_after(feed, &loaded),
                     .came = feed->watch.came,
                     .failures = loaded.failures,
                     .run = loaded.run,
                     .is_rewritten = is_another_run(feed, loaded.run),
                     .discard = hub->preparer.discard};
    text_list_free(&loaded.empty_files);

    if (feed->watch.failure)
        vec_push(&update.failures,
                 xformat("%s: the rest of the pipe could not be read or kept: %s; TMPDIR must have room",
                         update.spec.name, strerror(feed->watch.failure)));
    if (update.run && hub->preparer.prepare)
        update.prepared = hub->preparer.prepare(update.run, &hub->progress, hub->preparer.context);
    return update;
}

/* Takes the place of the latest untaken update, unless that is of an earlier run. */
static void post(Feed *feed, Update fresh) {
    Hub *hub = feed->hub;
    Update untaken = {0};

    pthread_mutex_lock(&hub->lock);
    if (feed->untaken_count && !fresh.is_rewritten) {
        untaken = feed_take(feed, feed->untaken_count - 1);
        fresh.is_rewritten = untaken.is_rewritten;
    }
    if (!fresh.run && fresh.state != FEED_ENDED) {
        fresh.run = untaken.run;
        fresh.prepared = untaken.prepared;
        untaken.run = NULL;
        untaken.prepared = NULL;
    }
    if (feed->untaken_count == UNTAKEN_LIMIT) untaken = feed_take(feed, 1);

    feed->untaken[feed->untaken_count] = fresh;
    feed->untaken_count++;
    feed->has_reported = true;
    pthread_mutex_unlock(&hub->lock);

    update_free(&untaken);
    write_all(hub->news[PIPE_WRITE], SLICE("!"));
}

/* Making runs takes a fifth of the time; or up to half, where that shows new data within a second. */
static int64_t rest_after(int64_t work_ms) {
    enum { USUAL_RESTS = 4, PROMPT_MS = 900 };
    int64_t rest_ms = USUAL_RESTS * work_ms;

    if (2 * work_ms < PROMPT_MS) rest_ms = CLAMP(PROMPT_MS - 2 * work_ms, work_ms, rest_ms);
    return MAX(rest_ms, LOOK_EVERY_MS);
}

/* Takes over what was loaded since `started_ms`. */
static void publish(Feed *feed, Loaded loaded, int64_t started_ms) {
    Update update = update_of(feed, loaded);
    int64_t now_ms = monotonic_ms();

    if (loaded.run) feed->is_rewritten = false;
    if (loaded.run) feed->origin = loaded.run->origin;
    feed->is_whole = loaded.run && !loaded.run->is_growing;
    feed->is_stale = false;
    feed->next_update_ms = now_ms + rest_after(now_ms - started_ms);
    feed->retry_ms = loaded.awaits_settling ? now_ms + (int64_t)SETTLING_SECONDS * MS_PER_SECOND : 0;
    post(feed, update);
}

static bool update_is_due(Feed *feed, bool is_caught_up) {
    int64_t now_ms = monotonic_ms();
    if (!feed->is_stale || now_ms < feed->next_update_ms) return false;
    if (!is_caught_up && now_ms - feed->stale_since_ms < CATCHING_UP_MS) return false;

    /* A file may be rewritten before anyone looks, and a pipe's spool cannot. */
    pthread_mutex_lock(&feed->hub->lock);
    bool is_free = !feed->untaken_count || !watch_is_of_pipe(&feed->watch);
    pthread_mutex_unlock(&feed->hub->lock);
    return is_free;
}

/* For a run of one file. */
static LoadOptions options_for(const Feed *feed, const RunSpec *spec) {
    LoadOptions options = feed->hub->options;

    options.ops_csv = spec_ops_report(spec, &spec->files.at[0], &options);
    return options;
}

/* Takes over the draft if it was read. */
static Loaded loaded_from(const Feed *feed, bool is_read, Draft draft, Error *error) {
    const RunSpec *spec = &feed->watch.spec;
    LoadOptions options = options_for(feed, spec);
    Loaded loaded = {.run = is_read ? load_draft(spec, draft, &options, error) : NULL};

    bool is_excused = error->kind == ERROR_NOT_A_TRACE && spec->files.at[0].found_in_folder;
    if (!loaded.run && error->kind != ERROR_PENDING && !is_excused) vec_push(&loaded.failures, xstrdup(error->message));
    return loaded;
}

/* NULL unless the run is one text. */
static Source *open_growing(Feed *feed) {
    const Watch *watch = &feed->watch;
    Progress *progress = &feed->hub->progress;

    if (watch_is_of_pipe(watch)) return source_over_spool(watch->spec.name, watch->spool, watch->spooled, progress);
    if (watch->spec.files.count != 1 || watch->spec.combine) return NULL;
    return source_open_growing(watch->spec.files.at[0].path, progress);
}

static Loaded load_spool(Feed *feed) {
    const Watch *watch = &feed->watch;
    Error error = {.kind = ERROR_PENDING};
    Source *source = feed->has_ended ? source_adopt(fcntl(watch->spool, F_DUPFD_CLOEXEC, 0), watch->spec.name, &error)
                                     : open_growing(feed);

    LoadOptions options = options_for(feed, &watch->spec);
    Draft draft = {0};
    bool is_read = source && draft_read(&draft, source, &options, &error);
    return loaded_from(feed, is_read, draft, &error);
}

static void reload(Feed *feed) {
    int64_t started_ms = monotonic_ms();
    LoadOptions options = feed->hub->options;
    options.may_grow = !feed->has_ended;

    /* A file that was deleted leaves its last run standing, until the end. */
    bool is_awaited = feed->watch.came && watch_finds_nothing(&feed->watch) && !feed->has_ended;
    Loaded loaded = {0};
    if (watch_is_of_pipe(&feed->watch)) loaded = load_spool(feed);
    else if (!is_awaited) loaded = load_run(&feed->watch.spec, &options);

    publish(feed, loaded, started_ms);
}

static void publish_preview(Feed *feed, const Reading *reading) {
    int64_t started_ms = monotonic_ms();
    Draft draft = {0};
    Error error = {0};

    bool is_read = reading_preview(reading, &draft, &error);
    publish(feed, loaded_from(feed, is_read, draft, &error), started_ms);
}

static bool is_idle(const Feed *feed) {
    if (feed->is_retired) return true;
    return !feed->stays && !feed->is_stale && monotonic_ms() - feed->changed_ms > QUIET_FOR_LONG_MS;
}

/* One reading of a growing source. */
typedef struct {
    Feed *feed;
    Source *source;
    bool is_abandoned;
} Pass;

static bool pause_pass(void *context, Reading *reading, bool is_dry) {
    Pass *pass = context;
    Feed *feed = pass->feed;
    if (pass->is_abandoned || feed->has_ended) return !pass->is_abandoned;
    if (!is_dry) mark_stale(feed);

    WatchNews news = look(feed);
    FileState state = watch_state(&feed->watch, source_name(pass->source));
    pass->is_abandoned = news == WATCH_REWRITTEN || !state.exists || is_idle(feed);
    if (pass->is_abandoned) return false;

    if (news == WATCH_CHANGED) source_extend(pass->source, &state);
    feed->has_ended = feed->watch.has_ended || feed->hub->is_finishing;
    if (feed->has_ended) {
        source_stop_growing(pass->source);
        return true;
    }

    bool is_caught_up = is_dry && news == WATCH_QUIET;
    if (update_is_due(feed, is_caught_up)) {
        if (reading_has_format(reading)) publish_preview(feed, reading);
        else reload(feed);
    }

    if (is_caught_up) hub_doze(feed->hub, feed->watch.pipe, feed->look_us);
    return !feed->hub->progress.cancelled;
}

/* False if the input cannot be read so, or not yet. */
static bool read_as_it_comes(Feed *feed) {
    Pass pass = {.feed = feed, .source = open_growing(feed)};
    if (!pass.source || !source_head_is_whole(pass.source)) {
        source_free(pass.source);
        return false;
    }

    /* A look may list the spec's files again. */
    RunSpec spec = spec_copy(&feed->watch.spec);
    LoadOptions options = options_for(feed, &spec);
    Draft draft = {0};
    Error error = {0};
    bool is_read = draft_follow(&draft, pass.source, &(Watcher){pause_pass, &pass}, &options, &error);
    spec_free(&spec);

    int64_t read_ms = monotonic_ms();
    if (pass.is_abandoned) builder_free(draft.builder);
    else publish(feed, loaded_from(feed, is_read, draft, &error), read_ms);
    return true;
}

void feed_finish(Feed *feed) {
    if (feed->has_ended || feed->is_retired || feed->hub->progress.cancelled) return;

    look(feed);
    feed->has_ended = true;
    if (feed->is_stale || !feed->is_whole || watch_is_of_pipe(&feed->watch)) reload(feed);
}

void feed_tend(Feed *feed, bool may_have_thread) {
    look(feed);
    if (!(feed->has_grown && may_have_thread) && update_is_due(feed, true)) reload(feed);
}

void feed_run(Feed *feed) {
    while (!feed->has_ended && !feed->watch.has_ended && !hub_is_closing(feed->hub) && !is_idle(feed)) {
        look(feed);
        if (update_is_due(feed, true) && read_as_it_comes(feed)) continue;

        if (update_is_due(feed, true)) reload(feed);
        hub_doze(feed->hub, feed->watch.pipe, feed->look_us);
    }

    feed->has_grown = false;
    if (feed->watch.has_ended) feed_finish(feed);
}
