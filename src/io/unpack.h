/* zstd, xz, bzip2 and lz4, through libarchive, and the limit on what anything may unpack to. */
#ifndef TRACETOP_IO_UNPACK_H
#define TRACETOP_IO_UNPACK_H

#include "tracetop/io/source.h"

#define GZIP_MAGIC "\x1f\x8b"

typedef struct Unpacker Unpacker;

/* Fills `buffer` unless the input ends. */
typedef size_t (*ReadPacked)(void *context, char *buffer, size_t size);

bool is_zip(Slice head);
bool is_tar(Slice head);

/* With gzip too. */
bool is_compressed(Slice head);

/* NULL unless `head` starts a kind that the library unpacks by itself, without another program. */
Unpacker *unpacker_new(Slice head, ReadPacked read, void *context);
void unpacker_free(Unpacker *unpacker);

/* 0 at the end, after which unpacker_end says how it came. */
size_t unpacker_read(Unpacker *unpacker, char *buffer, size_t size);
SourceEnd unpacker_end(const Unpacker *unpacker);

/* Such as "zstd"; a literal. */
const char *unpacker_name(const Unpacker *unpacker);

/* The most that so many bytes may unpack to. */
uint64_t unpack_limit(uint64_t packed);
void refuse_unpacking(const char *name, Error *error);

#endif
