/* Finds what repeats, nearly unchanged and back to back, in a sequence of symbols. */
#ifndef TRACETOP_ANALYSIS_REPEATS_H
#define TRACETOP_ANALYSIS_REPEATS_H

#include "tracetop/base/alloc.h"

typedef struct {
    uint32_t first, end;
    uint32_t number; /* in its stack, from 1 */
} Repeat;

typedef VEC(Repeat) Repeats;

/* The repeats of each stack, in order and without overlap. A stack has at least three, of at least four symbols. Most
 * differ from their neighbours by no more than an eighth, and none by more than a quarter. Release them with vec_free.
 */
Repeats repeats_find(const uint32_t *symbols, uint32_t count);

#endif
