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
 * without freeing it, by a new one. After a failure the draft is as it was. One that may grow is read as far as it
 * goes. */
bool draft_read(Draft *draft, Source *source, const LoadOptions *options, Error *error);

typedef struct Reading Reading;

/* As a Pacer, but it is shown the reading. */
typedef struct {
    bool (*pause)(void *context, Reading *reading, bool is_dry);
    void *context;
} Watcher;

/* As draft_read into a zeroed draft, for a source that may grow. It goes on until that has stopped growing. */
bool draft_follow(Draft *draft, Source *source, const Watcher *watcher, const LoadOptions *options, Error *error);

/* Whether enough has come to be sure of the format. */
bool reading_has_format(const Reading *reading);

/* Then, a draft of its own with the records so far. Fails with ERROR_PENDING before the first. */
bool reading_preview(const Reading *reading, Draft *preview, Error *error);

/* Takes over the draft, and gives its run the analyses that apply. NULL on failure. */
Run *draft_finish(Draft draft, const LoadOptions *options, Error *error);

/* In load.c: the same for a draft that was read from `spec`, which names the run. */
Run *load_draft(const RunSpec *spec, Draft draft, const LoadOptions *options, Error *error);

/* Takes over `run`, which may be NULL, and returns it unless it cannot be predicted as the options ask. */
Run *predicted_as_asked(Run *run, const LoadOptions *options, Error *error);

#endif
