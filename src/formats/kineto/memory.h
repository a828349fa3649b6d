/* The events that profile_memory=True adds. */
#ifndef TRACETOP_FORMATS_KINETO_MEMORY_H
#define TRACETOP_FORMATS_KINETO_MEMORY_H

#include "tracetop/formats/chrome.h"

/* Both are for an instant event. */
bool is_memory_event(const Event *event);
EventRoute route_memory_event(ChromeReader *reader, const Event *event);

#endif
