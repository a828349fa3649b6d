/* Output that is never seen half written, and scratch files that leave nothing behind. */
#ifndef TRACETOP_IO_OUTFILE_H
#define TRACETOP_IO_OUTFILE_H

#include "tracetop/base/error.h"
#include "tracetop/base/text.h"

typedef struct Output Output;

/* Writes to a temporary file beside `path`, gzipped if the name ends in ".gz". "-" is standard output. A link is
 * written through, and a device, pipe or descriptor directly. Refuses a path that is one of `inputs`. NULL on failure.
 */
Output *output_open(const char *path, const TextList *inputs, Error *error);

/* Writes to `fd`, which stays the caller's. */
ALLOCATES Output *output_to_fd(int fd, const char *name);

/* The buffer to append to. Call output_drain between records to keep it small. */
Text *output_text(Output *output);

/* False once a write has failed; output_commit tells why. */
bool output_drain(Output *output);

/* Each frees `output`. Only a commit that succeeds replaces the file. */
bool output_commit(Output *output, Error *error);
void output_discard(Output *output);

/* Commits if `ok`, and otherwise discards, in which case `output` may be NULL. True if it was committed. */
static inline bool output_finish(Output *output, bool ok, Error *error) {
    if (ok) return output_commit(output, error);

    if (output) output_discard(output);
    return false;
}

/* Removes the temporary file of an unfinished Output. Safe in a signal handler. */
void output_remove_pending(void);

/* An unlinked file under TMPDIR, for the caller to close; or -1. */
int spool_open(Error *error);

/* Waits for a descriptor that would block. False with errno set. */
bool write_all(int fd, Slice bytes);

#endif
