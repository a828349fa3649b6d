/* What the unit tests and the fuzz targets share: inputs from memory, and random numbers that repeat. */
#ifndef TRACETOP_TESTS_SUPPORT_H
#define TRACETOP_TESTS_SUPPORT_H

#include "tracetop/formats/load.h"

/* A copy of `bytes` followed by INPUT_PADDING zeros, for the caller to free. */
ALLOCATES char *padded_copy(Slice bytes);

/* A file with no name that holds `bytes`. */
int memory_file(Slice bytes);

/* Appends the whole of a file, or aborts. */
void read_descriptor(int fd, Text *text);
void read_path(const char *path, Text *text);

/* Appends a file of the source tree, which the variable srcdir locates. */
void read_source_file(const char *path, Text *text);

/* Appends one gzip member. */
void add_gzipped(Text *text, Slice bytes);

Source *source_of(Slice bytes, Error *error);

/* `options` may be NULL. NULL on failure. */
Run *load_bytes(Slice bytes, const LoadOptions *options, Error *error);

typedef struct {
    uint64_t state;
} Random;

uint64_t random_next(Random *random);
static inline uint32_t random_below(Random *random, size_t limit) { return (uint32_t)(random_next(random) % limit); }

#endif
