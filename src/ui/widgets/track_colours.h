/* What the timeline's colours mean. None of them is red, which is kept for trouble. */
#ifndef TRACETOP_UI_WIDGETS_TRACK_COLOURS_H
#define TRACETOP_UI_WIDGETS_TRACK_COLOURS_H

#include "tracetop/query/causes.h"
#include "tracetop/ui/tracks.h"

typedef struct {
    unsigned ink;
    const char *word; /* for the legend; NULL if the ink stands for several things */
} Meaning;

/* Neighbouring numbers have unlike inks. */
unsigned calm_ink(size_t number);
unsigned cause_ink(PathCause cause);
Meaning value_meaning(const Run *run, const Key *key, StrId value);
Meaning span_meaning(const TrackView *view, uint32_t span);

/* The key whose values are the meanings, or NULL. */
const Key *meaning_key(const TrackView *view);

/* Whether a bar that is wide enough to read has name_ink in place of its meaning's. */
bool takes_name_ink(const TrackView *view, uint32_t span);
unsigned name_ink(const TrackView *view, uint32_t span);

/* Says what was found or is hidden, and cuts that from the right of `line`. */
void legend_draw_note(const TrackView *view, Grid *grid, Rect *line);
void legend_draw(const TrackView *view, const Legend *legend, Grid *grid, Rect line);

#endif
