/* Lets a stream's second thread parse events in its spare time. It cannot know where an event starts, so it guesses;
 * a guess is used only when the reader arrives at that very byte, and so never changes what is read. */
#ifndef TRACETOP_IO_EVENTS_AHEAD_H
#define TRACETOP_IO_EVENTS_AHEAD_H

#include "tracetop/io/event.h"
#include "tracetop/io/stream.h"

/* Takes the stream's one BlockStudy. Without it events_ahead_take gives only NULL. */
void events_ahead_start(Stream *stream);

/* The event at stream->at if it was parsed ahead, or NULL. It needed no repair, and lasts until the next refill. */
const Event *events_ahead_take(Stream *stream);

#endif
