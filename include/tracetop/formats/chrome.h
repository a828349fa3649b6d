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

typedef enum { EVENT_AS_USUAL, EVENT_AS_COMPLETE /* an X event, whatever its phase */, EVENT_HANDLED } EventRoute;

/* Any hook may be NULL. */
typedef struct {
    EventRoute (*route)(ChromeReader *reader, const Event *event);
    void (*describe)(ChromeReader *reader, const Event *event, NewSpan *draft);
    void (*added)(ChromeReader *reader, const Event *event, uint32_t span);
    void (*member)(ChromeReader *reader, const JsonMember *member);
    bool strict_commas; /* a stray comma between events is a repair */
} Dialect;

/* For a family whose records are Chrome events. */
extern const Records EVENT_RECORDS;

/* `state` is the dialect's own. */
bool chrome_read(Builder *builder, Stream *stream, const Dialect *dialect, void *state, Error *error);

/* For a dialect's hooks. */
Run *reader_run(const ChromeReader *reader);
void *reader_state(const ChromeReader *reader);
StrId reader_intern(ChromeReader *reader, JsonValue value); /* NO_STR for null */
bool reader_time(const ChromeReader *reader, JsonValue value, Ticks *time);
void reader_add_sample(ChromeReader *reader, const Event *event, StrId series, double value);

/* For a flow event that says nothing new, but that other viewers draw. */
void reader_keep_redundant_flow(ChromeReader *reader, const Event *event);

/* Names where this file's tracks came from, in place of the file's name. */
void reader_name_source(ChromeReader *reader, StrId name);
PRINTF_LIKE(4) void reader_warn(ChromeReader *reader, const Event *event, WarningKind kind, const char *format, ...);

#endif
