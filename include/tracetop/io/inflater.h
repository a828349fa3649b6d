/* Decompression of gzip members, by ISA-L where the build has it and by zlib otherwise. */
#ifndef TRACETOP_IO_INFLATER_H
#define TRACETOP_IO_INFLATER_H

#include "tracetop/base/text.h"

typedef struct Inflater Inflater;

typedef enum {
    INFLATE_MORE, /* the input is used up or the output is full */
    INFLATE_MEMBER_END,
    INFLATE_BAD_CHECKSUM,
    INFLATE_CORRUPT,
} InflateStatus;

/* TRACETOP_INFLATE=zlib chooses zlib even where ISA-L is built in. */
ALLOCATES Inflater *inflater_new(void);

/* An independent inflater at the same place in the stream. */
ALLOCATES Inflater *inflater_copy(const Inflater *inflater);
void inflater_free(Inflater *inflater);

/* Prepares for the next member. */
void inflater_reset(Inflater *inflater);

/* Consumes from `input` and writes up to `room` bytes, setting *written even when it fails. */
InflateStatus inflater_run(Inflater *inflater, Slice *input, char *output, size_t room, size_t *written);

/* The name of the library in use. */
const char *inflater_name(void);

#endif
