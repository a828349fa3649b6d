/* Tab in the filter: completes a key, or after '=' one of its values. */
#ifndef TRACETOP_UI_DIALOGS_COMPLETE_H
#define TRACETOP_UI_DIALOGS_COMPLETE_H

#include "tracetop/query/query.h"

/* Extends `text` as far as is certain, and lists what could follow in `candidates`. */
void complete_filter(Run *run, Progress *progress, Text *text, Text *candidates);

#endif
