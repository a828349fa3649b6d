/* A folder of digests, to which any number of processes may add at once. */
#ifndef TRACETOP_FORMATS_DIGESTS_H
#define TRACETOP_FORMATS_DIGESTS_H

#include "tracetop/formats/load.h"

#define DIGEST_ENDING ".digest.gz"

typedef struct {
    const char *path;
    const char *node; /* on whose own disks the traces may lie; NULL if all nodes see the same ones */
    const char *host; /* where the traces were recorded, unless they say; may be NULL */
    Strings found;    /* the names of the digests that it held at the start */
} DigestFolder;

/* Makes the folder if need be, and fills in `found`, which the caller frees. */
bool digest_folder_open(DigestFolder *folder, Error *error);

typedef enum { DIGEST_WRITTEN, DIGEST_CURRENT, DIGEST_FAILED, DIGEST_NO_TRACE, DIGEST_OUTCOMES } DigestOutcome;

/* For a spec of one file. Replaces the digests of what that file held before, and adds the trace's warnings. */
DigestOutcome digest_folder_add(const DigestFolder *folder, const RunSpec *spec, const LoadOptions *options,
                                Warnings *warnings, Error *error);

#endif
