/* Chrome trace events that no dialect claims. */
#include "tracetop/formats/chrome.h"
#include "tracetop/formats/format.h"
#include "tracetop/store/index.h"

static bool end(ChromeReader *reader, Builder *builder, Error *error) {
    (void)reader, (void)error;

    builder_drop_lost_times(builder);
    return true;
}

static bool read_plain(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    static const Dialect plain = {.end = end, .is_divisible = true};
    (void)options;

    return chrome_read(builder, stream, &plain, NULL, error);
}

/* Tracks that their producers fill with copies of other tracks' spans. */
static bool repeats_others(const Run *run, const Track *track) {
    return same_text(run_text(run, track->slot[TRACK_LABEL]), "Critical Path") ||
           strstr(run_text(run, track->slot[TRACK_PROCESS]), "stream:all");
}

static bool has_original_thread(const Run *run) {
    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->kind == TRACK_THREAD && !repeats_others(run, track)) return true;
    }
    return false;
}

/* An async operation is in flight while the threads work, so its time is not theirs to add to. */
static void set_tracks_aside(Run *run) {
    bool has_threads = has_original_thread(run);

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        bool repeats = repeats_others(run, track);

        if (repeats)
            warn(&run->warnings, WARN_DUPLICATE, run_whole(run),
                 "the track '%s' repeats spans of other tracks, so totals count them twice unless it is filtered out",
                 run_text(run, track->slot[TRACK_TITLE]));
        if (has_threads && (repeats || track->kind == TRACK_ASYNC)) set_aside(run, track);
    }
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    (void)options;
    (void)error;

    builder_index(builder);
    set_tracks_aside(builder->run);
    return true;
}

const Format CHROME_FORMAT = {
    .family = {.name = "chrome", .title = "Chrome trace", .records = &EVENT_RECORDS, .pickers = {"cat", "track", NULL}},
    .takes_other_json = true,
    .preamble_mib = JSON_PREAMBLE_MIB,
    .read = read_plain,
    .finish = finish,
};
