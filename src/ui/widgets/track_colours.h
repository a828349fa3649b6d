/* What the timeline's colours mean. None of them is red, which is kept for trouble. */
#ifndef TRACETOP_UI_WIDGETS_TRACK_COLOURS_H
#define TRACETOP_UI_WIDGETS_TRACK_COLOURS_H

#include "tracetop/query/causes.h"
#include "tracetop/ui/tracks.h"

typedef struct {
    unsigned ink;
    const char *word; /* for the legend */
} Meaning;

/* Neighbouring numbers have unlike inks. */
unsigned calm_ink(size_t number);
unsigned cause_ink(PathCause cause);
Meaning value_meaning(const Run *run, const Key *key, StrId value);
Meaning span_meaning(const TrackView *view, uint32_t span);

/* Stands for a cause where no colour does. */
uint32_t cause_glyph(const Grid *grid, PathCause cause);

/* Whether a bar that is wide enough to read has name_ink in place of its meaning's. */
bool takes_name_ink(const TrackView *view, uint32_t span);
unsigned name_ink(const TrackView *view, uint32_t span);

/* Counts `cells` that are painted with a meaning, and returns its ink. */
unsigned legend_add(Legend *legend, Meaning meaning, int cells);

/* What covers most of the screen comes first. What was found or is hidden is said at the right. */
void legend_draw(const TrackView *view, const Legend *legend, Grid *grid, Rect line);

#endif
