/* Numbers read from text, the same in every locale. Each function demands the whole slice. */
#ifndef TRACETOP_BASE_NUMBER_H
#define TRACETOP_BASE_NUMBER_H

#include "tracetop/base/text.h"

/* Wide enough for any sum of 64-bit times. */
__extension__ typedef __int128 Wide;

/* Digits alone, without a sign. */
bool parse_u64(Slice text, uint64_t *value);

/* A decimal number, with optional sign, fraction and exponent, times 10^shift, rounded half away from zero. The
 * digits never pass through a double. False when it is no number or does not fit. */
bool parse_scaled(Slice text, int shift, int64_t *value);

/* A finite decimal number. */
bool parse_double(Slice text, double *value);

/* The shortest text that reads back as `value`, as Python prints it: 50.0, 7.4e-05. */
void text_shortest(Text *text, double value);

/* Whole numbers with every digit, others with the 15 digits that a double guarantees. */
void text_number(Text *text, long double value);

#endif
