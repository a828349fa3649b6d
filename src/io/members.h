/* The files of a tar or zip, unpacked end to end into one spool. No name in it ever reaches the file system. */
#ifndef TRACETOP_IO_MEMBERS_H
#define TRACETOP_IO_MEMBERS_H

#include "tracetop/base/strings.h"
#include "tracetop/io/source.h"

typedef struct {
    uint64_t offset, size;          /* in the spool */
    atomic_uint_least64_t unpacked; /* if it is compressed itself: the most that it has given */
} Member;

typedef struct {
    atomic_uint users;
    Source *file; /* the archive, at rest */
    int spool;
    Strings names;
    VEC(Member) members; /* by name's id - 1 */

    uint64_t limit;
    atomic_uint_least64_t unpacked; /* with what its compressed members have given */
    bool is_whole;                  /* or else `problem` says why some members, or all, are missing */
    Error problem;
} Archive;

/* Takes over `source`, before its first reading. The result has one user. */
ALLOCATES Archive *archive_unpack(Source *source, Progress *progress);

/* What source.c offers to the reading of archives. */

/* As source_open, but never within an archive. */
Source *source_open_file(const char *path, Progress *progress, Error *error);

/* The same, but UTF-16 stays as it is, so that only the head is read. */
Source *source_peek_file(const char *path, Progress *progress, Error *error);
Source *source_open_member(Archive *archive, Member *member, const char *name, Progress *progress, Error *error);
void archive_release(Archive *archive);

/* Before the first reading: it is held to the limit on unpacking, and no copy of it is kept. */
void source_read_once(Source *source);

/* Whether it can be opened again by name, unlike a pipe. */
bool source_is_named(const Source *source);

/* Its size on disk; of a pipe, what has come so far. */
uint64_t source_packed_size(const Source *source);

#endif
