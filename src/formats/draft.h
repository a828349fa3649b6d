/* A run whose files are still being read. */
#ifndef TRACETOP_FORMATS_DRAFT_H
#define TRACETOP_FORMATS_DRAFT_H

#include "tracetop/formats/load.h"

/* A zeroed Draft has no file yet. */
typedef struct {
    const Format *format;
    Builder *builder;
} Draft;

/* Takes over `source`. Reads it into the draft if that appends files of its format, and otherwise replaces the draft,
 * without freeing it, by a new one. After a failure the draft is as it was. */
bool draft_read(Draft *draft, Source *source, const LoadOptions *options, Error *error);

/* Takes over the draft, and gives its run the analyses that apply. NULL on failure. */
Run *draft_finish(Draft draft, const LoadOptions *options, Error *error);

#endif
