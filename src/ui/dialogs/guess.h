/* What a word typed after / means when no name holds it. */
#ifndef TRACETOP_UI_DIALOGS_GUESS_H
#define TRACETOP_UI_DIALOGS_GUESS_H

#include "../session.h"

/* Appends `typed` to `filter`, with each such word replaced by a term on the key whose value holds it, and returns
 * whether there was one. It looks at the run in view, or with `both_sides` at the two that are compared. */
bool guess_keys(Session *session, bool both_sides, const char *typed, Text *filter);

#endif
