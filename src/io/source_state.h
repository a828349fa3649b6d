/* What the parts of a Source share: source.c opens and frees it, source_read.c reads it from start to end,
 * source_view.c revisits it, and source_growing.c lets it grow. */
#ifndef TRACETOP_IO_SOURCE_STATE_H
#define TRACETOP_IO_SOURCE_STATE_H

#include "members.h"
#include "tracetop/io/inflater.h"
#include "tracetop/io/utf16.h"
#include "unpack.h"

#include <unistd.h>

enum { READ_BYTES = 128 * 1024, FIRST_SNAPSHOT_SPACING = 4 << 20 };
enum { HEAD_BYTES = 264 }; /* enough to tell a tar */

/* A place in the file from which reading can go on. */
typedef struct {
    uint64_t raw_offset, offset; /* in the file, and in its unzipped text */
    Inflater *inflater;
    bool between_members;
} Place;

struct Source {
    char *name;
    int fd;        /* the file or its spool; -1 while resting, or when a pipe could not be spooled */
    int pipe_fd;   /* -1 unless the first reading comes from a pipe */
    bool is_named; /* can be opened again by name */
    FileState identity;
    bool is_prefix; /* it ends at identity.size, whatever has been appended since */
    bool may_grow;  /* so that end is only where it stands for now */
    bool is_dry;    /* the last reading stopped there */
    Progress *progress;
    atomic_bool abandoned;
    uint64_t bytes_piped;

    Archive *archive; /* if it is a member: then `fd` is the archive's spool, and is only borrowed */
    Member *member;

    Source *origin;     /* what it is an unpacked or converted copy of, or NULL */
    Unpacker *unpacker; /* while the first reading comes from `origin` */
    const char *compression;
    bool is_limited, keeps_spool;

    bool gzip, first_reading, exhausted;
    SourceEnd end;
    Place place;
    char *raw;
    Slice unread; /* the part of `raw` not yet consumed, which starts at place.raw_offset */
    VEC(Place) snapshots;
    uint64_t snapshot_spacing;

    Text head; /* text read ahead to tell the encoding */
    size_t head_taken;
    Text window; /* the text before window_end that source_view holds */
    uint64_t window_end;
    bool window_is_last;

    /* While it is read in bulk. */
    bool expects_jumps;
    unsigned jumps_back;
    bool has_text_fd;
    int text_fd; /* an unzipped copy */
};

static inline void close_descriptor(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

/* The file, pipe or member that its bytes first came from. */
static inline const Source *root_of(const Source *source) {
    while (source->origin) source = source->origin;
    return source;
}

/* Takes over `fd`. */
ALLOCATES Source *source_new(const char *name, int fd, Progress *progress);

/* The same, but its first reading has begun, and ends at state.size. */
ALLOCATES Source *source_of_prefix(const char *name, int fd, FileState state, bool may_grow, Progress *progress);

/* Begins the first reading, and keeps what tells the encoding. */
void source_read_head(Source *source);

bool source_is_utf16(Source *source, Utf16 *decoder);

/* Unzipped, from the present place on. Fills `buffer` unless the input ends or is dry. */
size_t source_read_text(Source *source, char *buffer, size_t size);

/* After reading a named file again. Puts the source to rest if that has changed. */
bool source_check_unchanged(Source *source, Error *error);

#endif
