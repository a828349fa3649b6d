/* The reader of Chrome trace events, which the other JSON formats extend with a Dialect. */
#ifndef TRACETOP_FORMATS_CHROME_H
#define TRACETOP_FORMATS_CHROME_H

#include "tracetop/formats/format.h"

typedef struct ChromeReader ChromeReader;

/* A span about to be added. */
typedef struct {
    Site site;
    TrackKind kind;
    Ticks start, duration; /* a negative duration: unfinished */
} NewSpan;

typedef enum {
    EVENT_AS_USUAL,
    EVENT_AS_COMPLETE, /* an X event, whatever its phase */
    EVENT_HANDLED,     /* the reader does no more with it */
} EventRoute;

/* Any hook may be NULL. What a hook is given lasts only for the call. */
typedef struct {
    /* Sees every event first. */
    EventRoute (*route)(ChromeReader *reader, const Event *event);

    /* May change a span before it is added, but an async span stays async. */
    void (*describe)(ChromeReader *reader, const Event *event, NewSpan *draft);

    /* Follows `describe`, once the span has its number. */
    void (*added)(ChromeReader *reader, const Event *event, uint32_t span);

    /* Sees the top-level members beside the events. */
    void (*member)(ChromeReader *reader, const JsonMember *member);

    /* Follows the last event. While a file grows it runs on each copy of the run, and so must leave the state fit to
     * read on. */
    bool (*end)(ChromeReader *reader, Builder *builder, Error *error);

    /* The state of a reader that adds to `run`. */
    void *(*new_state)(Run *run);
    void (*free_state)(void *state);

    /* No event's meaning depends on those before it, so segments of a file may be read at once, each with a new state.
     */
    bool is_divisible;
    bool strict_commas; /* a stray comma between events is a repair */
} Dialect;

/* For a family whose records are Chrome events. */
extern const Records EVENT_RECORDS;

/* Adds the stream's events to `builder`, which must not be sorted. `state` is the dialect's own. */
bool chrome_read(Builder *builder, Stream *stream, const Dialect *dialect, void *state, Error *error);

/* For a dialect's hooks. */
Run *reader_run(const ChromeReader *reader);
void *reader_state(const ChromeReader *reader);
StrId reader_intern(ChromeReader *reader, JsonValue value); /* NO_STR for null */
StrId reader_intern_key(ChromeReader *reader, Slice key);   /* of a JsonMember */

/* NO_STR for all but a string that is not empty. */
StrId reader_intern_string(ChromeReader *reader, JsonValue value);

/* Microseconds as ticks. False for what is no number or lies beyond TICK_LIMIT. */
bool reader_time(const ChromeReader *reader, JsonValue value, Ticks *time);

/* The track of the spans of the event's thread, which is added if it is new. */
uint32_t reader_thread_track(ChromeReader *reader, const Event *event);

/* Adds a sample at the event's time to the counter `series` of the event's process. */
void reader_add_sample(ChromeReader *reader, const Event *event, StrId series, double value);

/* For a flow event that says nothing new, but that other viewers draw. */
void reader_keep_redundant_flow(ChromeReader *reader, const Event *event);

/* Names where this file's tracks came from, in place of the file's name. */
void reader_name_source(ChromeReader *reader, StrId name);

/* Warns of the event's place in the file. */
PRINTF_LIKE(4) void reader_warn(ChromeReader *reader, const Event *event, WarningKind kind, const char *format, ...);

#endif
