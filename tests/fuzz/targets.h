/* The fuzz targets. Each aborts when its input shows a fault. */
#ifndef TRACETOP_FUZZ_TARGETS_H
#define TRACETOP_FUZZ_TARGETS_H

#include "tracetop/base/text.h"

typedef struct {
    const char *name;                           /* also of its folders in seeds/ and findings/ */
    bool (*run)(const char *name, Slice input); /* false if the input was refused, or is for another target */
} FuzzTarget;

/* Ends with one that has no name. */
extern const FuzzTarget FUZZ_TARGETS[];

/* Sets up the process as tracetop's main does. */
void fuzz_prepare(void);

#endif
