/* The state that the parts of the Chrome reader share. */
#ifndef TRACETOP_FORMATS_CHROME_READER_H
#define TRACETOP_FORMATS_CHROME_READER_H

#include "tracetop/formats/chrome.h"
#include "tracetop/store/saved.h"

/* The column that holds where a pair's end event is, when that has arguments. */
#define END_OFFSET_COLUMN "end offset"

typedef struct {
    StrId name, labels;
    int64_t order;
} ProcessInfo;

typedef struct {
    StrId pid, tid, name;
    uint32_t origin, process;
    int64_t order;
    uint32_t track[TRACK_KINDS];
} Thread;

/* An end event, waiting until all the begin events are known. */
typedef struct {
    Ticks time;
    uint64_t offset : 63, has_arguments : 1;
    uint32_t stack; /* the track, or for an async event its operation */
    StrId name;
} Ending;

typedef struct {
    IndexList begins, stacks; /* spans, and what each is paired within */
    VEC(Ending) endings;
} Pairs;

/* A T or p event, which names the part of its operation that follows or precedes it. */
typedef struct {
    uint32_t span, operation;
    bool is_past;
} AsyncStep;

enum { THREAD_CACHE = 256 };

typedef struct {
    uint64_t pid, tid; /* the text of each, when it fits */
    uint32_t thread;
} CachedThread;

struct ChromeReader {
    Builder *builder;
    Run *run; /* the builder's */
    Stream *stream;
    const Dialect *dialect;
    void *state;
    Error *error;
    bool failed;
    Text scratch;

    VEC(ProcessInfo) processes;
    VEC(Thread) threads;
    Map process_index, thread_index, series_index;
    IndexList thread_of_track;
    CachedThread recent[THREAD_CACHE];
    StrId source;
    IndexList saved_sources; /* of a saved merge, by origin */
    bool finer_than_ns;      /* a saved trace with a clock of its own */

    IndexList site_of_name; /* the last site of each name */
    VEC(bool) site_is_garbled;
    StrId last_cat;
    Strings identities; /* of async operations and flows */
    Pairs sync, async;
    VEC(AsyncStep) steps;
};

/* Warns of the place `at` in the stream. `pattern` is what such warnings have in common. */
void reader_warn_at(ChromeReader *reader, const char *at, WarningKind kind, const char *pattern, const char *cause);

uint32_t reader_thread(ChromeReader *reader, const Event *event);
uint32_t reader_new_track(ChromeReader *reader, uint32_t thread, TrackKind kind);

static inline uint32_t reader_track(ChromeReader *reader, const Event *event, TrackKind kind) {
    uint32_t thread = reader_thread(reader, event), track = reader->threads.at[thread].track[kind];
    return track != NONE ? track : reader_new_track(reader, thread, kind);
}

/* The number of an async operation or a flow. `space` keeps apart the kinds of event that use ids. */
uint32_t reader_identify(ChromeReader *reader, const Event *event, char space, JsonValue cat, JsonValue name,
                         JsonValue id);

void reader_add_flow(ChromeReader *reader, const Event *event, Ticks time);
void reader_bind_flow(ChromeReader *reader, const Event *event, uint32_t span);

/* Puts the flows' points on their tracks, once all the spans are known. */
void reader_place_flows(ChromeReader *reader);

/* With the async spans closed: moves each to the track of the one around it, and gives the steps their lengths. */
void reader_arrange_async(ChromeReader *reader);

void reader_read_metadata(ChromeReader *reader, const Event *event);

/* Gives the tracks their labels and order, once all the metadata is known. */
void reader_label_tracks(ChromeReader *reader);

/* Pairs begins with ends, and closes what stays open at the last time seen on its track. */
void reader_close_spans(ChromeReader *reader);

#endif
