/* The state that the parts of the Chrome reader share. */
#ifndef TRACETOP_FORMATS_CHROME_READER_H
#define TRACETOP_FORMATS_CHROME_READER_H

#include "thread_cache.h"
#include "tracetop/formats/chrome.h"
#include "tracetop/io/trace_scan.h"
#include "tracetop/store/saved.h"

/* An array filled with this byte holds NONE. */
enum { NONE_BYTE = 0xFF };

/* Events give their times in microseconds. These are the decimal places of the finer units. */
enum { NANOSECOND_PLACES = 3, PICOSECOND_PLACES = 6 };

typedef struct {
    StrId pid, tid;
    uint32_t origin, process;
    uint32_t track[TRACK_KINDS]; /* NONE until it is needed */
} Thread;

typedef enum { PROCESS_NAME, PROCESS_LABELS, PROCESS_ORDER, THREAD_NAME, THREAD_ORDER } Attribute;

/* What a metadata event says of its thread or process. */
typedef struct {
    uint32_t thread;
    Attribute attribute;
    StrId text;
    int64_t order;
} Statement;

/* A segment's warning, kept until its line in the file is known. */
typedef struct {
    WarningKind kind;
    const char *pattern;
    char *cause;
    uint64_t count;
    uint64_t offset, newlines; /* of the first */
} HeldWarning;

typedef struct Segments Segments;

/* An end event, waiting until all the begin events are known. */
typedef struct {
    Ticks time;
    uint64_t offset : 63, has_arguments : 1;
    uint32_t stack; /* the thread, or for an async event its operation */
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

/* The category of clang's async pairs for #include. */
#define CLANG_INCLUDE "Source"

/* What the fields of a FlowPoint hold. */
enum { FLOW_ID_MASK = (1 << 29) - 1, FLOW_ROLE_MASK = (1 << 3) - 1 };

/* Equal ids in different spaces are unrelated. */
typedef enum { IDS_OLD_ASYNC = 'S', IDS_NESTABLE_ASYNC = 'b', IDS_FLOW = 's', IDS_BOUND_FLOW = 'X' } IdSpace;

struct ChromeReader {
    Builder *builder;
    Run *run; /* the builder's */
    Stream *stream;
    const Dialect *dialect;
    void *state;
    Error *error;
    bool failed;
    Text scratch;

    VEC(Thread) threads;
    VEC(Statement) statements;
    Map process_index, thread_index, series_index;
    IndexList thread_of_track;
    ThreadCache thread_cache;
    StrId source;
    IndexList saved_sources; /* of a saved merge, by origin */
    bool has_saved_clock;    /* so a tick may not be a nanosecond */

    IndexList site_of_name; /* the last site of each name */
    VEC(bool) site_is_garbled;
    StrId last_cat;
    Strings identities; /* of async operations and flows */
    Pairs sync, async;
    VEC(AsyncStep) steps;

    Segments *segments; /* that others have read ahead of it, or NULL */
    bool is_segment;    /* it is one of those others */
    VEC(HeldWarning) held_warnings;
};

/* Of what it holds itself: not its builder, stream or dialect's state. */
void reader_free(ChromeReader *reader);

/* A TraceHandler's `fault`. */
void reader_on_fault(void *context, ScanFault fault, const char *at);

/* A TraceHandler's `pause`. The first call reads the rest of the file in segments, on all cores. Each takes over those
 * that start where the reader stands, so a segment that began at a wrong guess is never used. */
uint64_t reader_take_segments(void *context);
void segments_free(Segments *segments);

/* Whether reader_join would give what reading on would. */
bool reader_can_join(const ChromeReader *reader, const ChromeReader *segment);

/* Adds all but the warnings of a segment that starts where the reader stands. The segment is then fit only to be freed.
 */
void reader_join(ChromeReader *reader, ChromeReader *segment);

/* Gives the warnings that a segment held, whose stream began after so many `newlines` of the file. */
void reader_release_warnings(ChromeReader *reader, const ChromeReader *segment, uint64_t newlines);

/* A TraceHandler's callback, with the reader as its context. False when the run has grown past a limit. */
bool reader_on_event(void *context, const Event *event);

/* The number of the event's thread, which is added if it is new. */
uint32_t reader_thread(ChromeReader *reader, const Event *event);
uint32_t reader_find_thread(ChromeReader *reader, uint32_t origin, StrId pid, StrId tid);
uint32_t reader_series_track(ChromeReader *reader, uint32_t thread, StrId series);
uint32_t reader_new_track(ChromeReader *reader, uint32_t thread, TrackKind kind);

static inline uint32_t reader_track_of_thread(ChromeReader *reader, uint32_t thread, TrackKind kind) {
    uint32_t track = reader->threads.at[thread].track[kind];
    return track == NONE ? reader_new_track(reader, thread, kind) : track;
}

static inline uint32_t reader_track(ChromeReader *reader, const Event *event, TrackKind kind) {
    return reader_track_of_thread(reader, reader_thread(reader, event), kind);
}

static inline uint32_t reader_thread_of_span(const ChromeReader *reader, uint32_t span) {
    return reader->thread_of_track.at[reader->builder->track[span]];
}

/* Adds a sample for each argument of a C event. */
void reader_add_counter(ChromeReader *reader, const Event *event);

/* The number of an async operation or a flow. */
uint32_t reader_identify(ChromeReader *reader, const Event *event, IdSpace space, JsonValue cat, JsonValue name,
                         JsonValue id);

void reader_add_flow(ChromeReader *reader, const Event *event, Ticks time);
void reader_bind_flow(ChromeReader *reader, const Event *event, uint32_t span);

/* Puts the flows' points on their tracks, once all the spans are known. */
void reader_place_flows(ChromeReader *reader);

/* Pairs begins with ends, and closes what stays open at the last time seen on its thread. */
void reader_close_spans(ChromeReader *reader);

/* With the async spans closed: moves each to the track of the one around it, and gives the steps their lengths. */
void reader_arrange_async(ChromeReader *reader);

void reader_read_metadata(ChromeReader *reader, const Event *event);

/* Gives the tracks their labels and order, once all the metadata is known. */
void reader_label_tracks(ChromeReader *reader);

#endif
