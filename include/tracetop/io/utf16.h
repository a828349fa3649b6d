/* UTF-16, as PowerShell's redirection writes it, converted to UTF-8. */
#ifndef TRACETOP_IO_UTF16_H
#define TRACETOP_IO_UTF16_H

#include "tracetop/base/text.h"

/* As many as utf16_detect needs. */
enum { UTF16_HEAD_BYTES = 4 };

typedef struct {
    bool big_endian;
    uint32_t high_surrogate; /* waiting for its other half, or 0 */
} Utf16;

/* Whether the first bytes of a file are UTF-16: a byte order mark, or two ASCII characters. */
bool utf16_detect(Slice head, Utf16 *decoder);

/* Appends the next piece. Every piece but the last must have an even length. */
void utf16_convert(Utf16 *decoder, Slice piece, Text *text);

#endif
