#include "tracetop/families/chrome.h"
#include "tracetop/families/families.h"
#include "tracetop/store/index.h"

static bool read_plain(Run *run, Stream *stream, const LoadOptions *options, Error *error) {
    static const Dialect plain = {0};
    (void)options;
    return chrome_read(run, stream, &plain, NULL, error);
}

/* Tracks that their producers fill with copies of other tracks' spans. */
static void warn_of_repeats(Run *run) {
    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (same_text(run_text(run, track->slot[TRACK_LABEL]), "Critical Path") ||
            strstr(run_text(run, track->slot[TRACK_PROCESS]), "stream:all"))
            warn(&run->warnings, WARN_DUPLICATE, run_whole(run),
                 "the track '%s' repeats spans of other tracks, so totals count them twice unless it is filtered out",
                 run_text(run, track->slot[TRACK_TITLE]));
    }
}

static bool finish(Run *run, const LoadOptions *options, Error *error) {
    (void)options, (void)error;
    run_index(run);
    warn_of_repeats(run);
    return true;
}

const Family CHROME_FAMILY = {.name = "chrome",
                              .title = "Chrome trace",
                              .is_json = true,
                              .read = read_plain,
                              .finish = finish,
                              .pickers = {"cat", "track", NULL}};
