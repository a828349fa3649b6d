/* --follow without the explorer. */
#include "batch.h"
#include "tracetop/cli/commands.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* A signal that comes just before the wait is seen after this long. */
enum { WAIT_MS = 200 };

typedef struct {
    const Options *options;
    Follower *follower;
    Feeds feeds;
    Strings said; /* on standard error, where each thing is said once */
    bool has_printed;
} Following;

static volatile sig_atomic_t is_stopped;

static void on_stop(int number) {
    (void)number;
    is_stopped = 1;
}

/* A second signal ends the program at once. */
static void catch_stops(void) {
    const struct sigaction action = {.sa_handler = on_stop, .sa_flags = (int)SA_RESETHAND};

    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void say_once(Following *following, const char *message) {
    if (!*message || strings_find(&following->said, slice_of(message))) return;

    intern_text(&following->said, message);
    complain("%s; still following", message);
}

static void say_trouble(Following *following, const Update *update) {
    if (update->state == FEED_ENDED) return;
    for (size_t i = 0; i < update->failures.count; i++) say_once(following, update->failures.at[i]);
    if (update->state != FEED_ABSENT) return;

    char *message = xformat("%s: %s", update->spec.name, update->came ? "it is gone" : "nothing is there yet");
    say_once(following, message);
    free(message);
}

/* True if there is a new run. */
static bool take_updates(Following *following) {
    bool has_run = false;

    for (Update update; follower_take(following->follower, &update);) {
        vec_extend(&following->feeds, update.feed + 1, 0);
        assert(following->feeds.at);
        Update *kept = &following->feeds.at[update.feed];
        say_trouble(following, &update);

        if (update.run) has_run = true;
        bool has_left_folder =
            update.state == FEED_ABSENT && update.spec.files.count == 1 && update.spec.files.at[0].found_in_folder;
        if (!update.run && update.state != FEED_ENDED && !has_left_folder) {
            update.run = kept->run;
            kept->run = NULL;
        }
        update_free(kept);
        *kept = update;
    }
    return has_run;
}

static void print_gap(const Following *following) {
    if (following->has_printed && following->options->format != FORMAT_JSON) write_all(STDOUT_FILENO, SLICE("\n"));
}

static Status print_state(Following *following, bool is_interim) {
    Batch batch;
    batch_init(&batch, following->options);
    batch.feeds = &following->feeds;
    batch.is_interim = is_interim;

    print_gap(following);
    Status status = batch_run(&batch);
    following->has_printed = status != STATUS_TROUBLE;

    if (is_interim) say_once(following, batch.notice.message);
    if (is_interim && status == STATUS_TROUBLE) say_once(following, batch.error.message);
    batch_free(&batch);
    return status;
}

/* What no data can mend is refused before any has come. */
static bool check_request(const Options *options) {
    Batch batch;
    batch_init(&batch, options);

    bool ok = batch_parse_request(&batch);
    if (!ok) complain("%s", batch.error.message);
    batch_free(&batch);
    return ok;
}

/* Files that came and went have left the feeds in another order than a folder's. */
static Status print_folders_afresh(const Following *following) {
    Options plain = *following->options;
    plain.request.follow = false;
    plain.request.runs = (RunSpecs){0};
    plain.request.folders = (TextList){0};

    Error error;
    bool is_listed = options_list_runs(&plain, &error);
    plain.request.follow = true;
    if (is_listed) print_gap(following);
    else complain("%s", error.message);
    Status status = is_listed ? run_command(&plain) : STATUS_TROUBLE;

    specs_free(&plain.request.runs);
    text_list_free(&plain.request.folders);
    return status;
}

static bool follows_folders_and_no_pipe(const Request *request) {
    for (size_t i = 0; i < request->runs.count; i++)
        if (spec_is_piped(&request->runs.at[i])) return false;
    return request->folders.count > 0;
}

static Status follow(Following *following) {
    Follower *follower = following->follower;
    bool is_stale = false;

    while (!is_stopped) {
        if (take_updates(following)) is_stale = true;
        if (follower_has_ended(follower)) break;

        if (is_stale && follower_has_met_all(follower)) {
            print_state(following, true);
            is_stale = false;
        }
        poll(&(struct pollfd){.fd = follower_fd(follower), .events = POLLIN}, 1, WAIT_MS);
    }

    if (follows_folders_and_no_pipe(&following->options->request)) return print_folders_afresh(following);

    follower_finish(follower);
    take_updates(following);
    return print_state(following, false);
}

Status follow_command(const Options *options) {
    const Request *request = &options->request;
    if (!check_request(options)) return STATUS_TROUBLE;

    catch_stops();
    Error error;
    FollowPlan plan = {.specs = &request->runs, .folders = &request->folders, .options = request->load};
    Following following = {.options = options, .follower = follower_start(&plan, &error)};
    if (!following.follower) {
        complain("%s", error.message);
        return STATUS_TROUBLE;
    }

    Status status = follow(&following);

    follower_free(following.follower);
    for (size_t i = 0; i < following.feeds.count; i++) update_free(&following.feeds.at[i]);
    vec_free(&following.feeds);
    strings_free(&following.said);
    return status;
}
