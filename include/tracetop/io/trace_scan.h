/* Walks a Chrome trace in any of its containers, whole or damaged, and hands over one event at a time. */
#ifndef TRACETOP_IO_TRACE_SCAN_H
#define TRACETOP_IO_TRACE_SCAN_H

#include "tracetop/io/event.h"
#include "tracetop/io/stream.h"

/* An event longer than this is skipped, so that memory stays bounded. */
enum { EVENT_BYTES_LIMIT = 64 << 20 };

enum { PAUSE_BYTES = 256 * 1024 };

typedef enum {
    FAULT_SYNTAX, /* something unreadable was skipped */
    FAULT_TRUNCATED,
    FAULT_TOO_LONG,
    FAULT_TOO_DEEP,
    FAULT_TRAILING, /* text after the trace */
    FAULT_CONTROL,
    FAULT_BACKSLASH,
    FAULT_QUOTE,
    FAULT_WORD,
    FAULT_COMMA,  /* inside an event */
    FAULT_FILLER, /* a comma too many or too few between events, which the Chrome format tolerates */
} ScanFault;

/* Pointers given to a callback last until it returns. Any but `event` may be NULL. */
typedef struct {
    bool (*event)(void *context, const Event *event); /* false stops the scan */
    /* A top-level member other than the events. A huge value comes without text, only with its place. */
    void (*member)(void *context, const JsonMember *member, uint64_t offset, uint64_t length);
    void (*fault)(void *context, ScanFault fault, const char *at);
    void *context;
    /* Follows the first event that ends `PAUSE_BYTES` into the input, and then the first that ends at or after the
     * offset that it returns. It may move the stream to the end of a later event of the same array. */
    uint64_t (*pause)(void *context);
} TraceHandler;

/* True if it met an array of events, even an empty one, or events one to a line. */
bool trace_scan(Stream *stream, const TraceHandler *handler);

/* From the end of an event, hands over those that follow until one ends at or after `limit`. It stops sooner at
 * anything that is no readable event, and always stands at the end of the last. */
void trace_scan_events(Stream *stream, const TraceHandler *handler, uint64_t limit);

/* Moves to the first place in the window that looks like the end of an event. False if there is none. */
bool trace_guess_event_end(Stream *stream);

/* The next place from `at` where a JSON document may start a line, or NULL. */
const char *trace_candidate(const char *at, const char *end);

#endif
