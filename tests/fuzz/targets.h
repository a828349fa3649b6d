/* The fuzz targets. Each aborts when its input shows a fault. */
#ifndef TRACETOP_FUZZ_TARGETS_H
#define TRACETOP_FUZZ_TARGETS_H

#include "../unit/support.h"

typedef struct {
    const char *name; /* also of its folders in seeds/ and findings/ */
    /* `dice` picks what is asked of the input. False if that was refused, or the input is for another target. */
    bool (*run)(const char *name, Slice input, Random *dice);
} FuzzTarget;

/* Ends with one that has no name. */
extern const FuzzTarget FUZZ_TARGETS[];

/* Sets up the process as tracetop's main does. */
void fuzz_prepare(void);

#endif
