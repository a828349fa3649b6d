/* Tells a file that has grown from one that was written anew, by looking at it. That needs no notification, so it
 * works on network file systems. */
#ifndef TRACETOP_IO_FILE_STATE_H
#define TRACETOP_IO_FILE_STATE_H

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, that of a file which does not exist. */
typedef struct {
    bool exists;
    uint64_t size, inode;
    int64_t modified_ns, changed_ns; /* on the file system's clock */
    uint32_t sample;                 /* a checksum of its first and its last bytes */
} FileState;

typedef enum {
    FILE_SAME,
    FILE_GREW,      /* it is longer, or new, and the sample of what it had is still there */
    FILE_TOUCHED,   /* it has its size and its sample, but may have been written to */
    FILE_REWRITTEN, /* it is shorter, or the sample is another */
    FILE_GONE,
} FileChange;

FileState file_state(int fd);

/* What has become of a regular file since `then`. */
FileChange file_look(const char *path, const FileState *then, FileState *now);

#endif
