/* Sources that are still being written. Only text, plain or gzipped, can be read as it comes. */
#ifndef TRACETOP_IO_GROWING_H
#define TRACETOP_IO_GROWING_H

#include "tracetop/io/source.h"

/* As much of a regular file as there is now. NULL if it is no such text, or cannot be opened. */
Source *source_open_growing(const char *path, Progress *progress);

/* The same for the first `size` bytes of a spool, which is borrowed. */
Source *source_over_spool(const char *name, int spool, uint64_t size, Progress *progress);

bool source_may_grow(const Source *source);

/* Whether enough had come to be sure that it is text. */
bool source_head_is_whole(const Source *source);

/* Whether source_read has given all that has come so far, and more may. */
bool source_is_dry(const Source *source);

/* During the first reading: lets that go on to the size in `state`. */
void source_extend(Source *source, const FileState *state);

/* During the first reading: where it now stands is its end. */
void source_stop_growing(Source *source);

/* A source at rest with what the first reading has come to. NULL on failure. */
Source *source_so_far(const Source *source, Error *error);

#endif
