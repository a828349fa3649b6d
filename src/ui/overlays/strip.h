/* When the calls of a table's selected row ran, on one line of timeline below the table. */
#ifndef TRACETOP_UI_OVERLAYS_STRIP_H
#define TRACETOP_UI_OVERLAYS_STRIP_H

#include "../session.h"

/* What a strip shows: the selected spans that pass `filter`, or without one `span` alone, which may be NONE. */
typedef struct {
    const char *filter; /* interned in the session */
    uint32_t span;
    uint64_t selection; /* its version */
    int width;
} StripSubject;

/* A zeroed Strip is empty. Release it with strip_free. */
typedef struct {
    StripSubject subject;
    bool is_pending; /* a large run's calls are found after the frame */
    uint32_t calls;
    VEC(double) busy; /* by column: the time of the calls, in columns */
} Strip;

void strip_free(Strip *strip);

/* Takes its room from the bottom of `body`. `row_calls` is how many the row stands for, or 0. */
void strip_draw(Strip *strip, Session *session, Link link, uint64_t row_calls, Rect *body);

/* True if it has found the calls that the last frame lacked. */
bool strip_catch_up(Strip *strip, Session *session);

#endif
