/* Splits a stream into lines at LF, CRLF or a lone CR. */
#ifndef TRACETOP_IO_LINES_H
#define TRACETOP_IO_LINES_H

#include "tracetop/io/stream.h"

/* Of a longer line only the end is kept, which is where a log's record stands. */
enum { LINE_LIMIT = 1 << 20 };

typedef struct {
    Stream *stream;
    Slice text;      /* without its ending or terminal colour codes; padded; valid until the next line */
    uint64_t number; /* from 1 */
    uint64_t offset;
    bool terminated; /* false for a last line that may have been cut */
    bool shortened;  /* it was longer than LINE_LIMIT */
    Text plain;      /* holds `text` when colour codes were removed */
} Lines;

/* Start from a Lines that is zeroed but for `stream`. False after the last line. */
bool lines_next(Lines *lines);
void lines_free(Lines *lines);

#endif
