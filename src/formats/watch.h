/* Notices what happens to the inputs of one run: its files, or its pipe, which it copies to a spool. */
#ifndef TRACETOP_FORMATS_WATCH_H
#define TRACETOP_FORMATS_WATCH_H

#include "tracetop/formats/load.h"

typedef struct {
    FileState state;
    bool is_gone;
    bool is_suspect;  /* at the last look it had a new time but nothing else */
    bool is_outdated; /* it is of the run before, as another file has been rewritten since */
} WatchedFile;

typedef struct {
    RunSpec spec;
    Strings paths;
    VEC(WatchedFile) files; /* by path's id - 1 */
    time_t came;

    /* Each is -1 for files. */
    int pipe, spool;
    uint64_t spooled;
    bool has_ended;
    int failure; /* the errno that ended it, or 0 */
} Watch;

typedef enum { WATCH_QUIET, WATCH_CHANGED, WATCH_REWRITTEN } WatchNews;

/* Copies the spec. Free the watch also after a failure. */
bool watch_init(Watch *watch, const RunSpec *spec, Error *error);
void watch_free(Watch *watch);

/* What has happened since the last look. Never waits. */
WatchNews watch_look(Watch *watch);

static inline bool watch_is_of_pipe(const Watch *watch) { return watch->spool >= 0; }

bool watch_is_of_database(const Watch *watch);

/* Whether none of its files is there. */
bool watch_finds_nothing(const Watch *watch);

/* Of the pipe's spool, or of the file at `path`; zeroed unless that is there and is the run's only one. */
FileState watch_state(const Watch *watch, const char *path);

/* Writers give such a file its true name when it is whole. */
bool is_temporary(const InputFile *file);

#endif
