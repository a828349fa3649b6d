/* Puts a loaded run through what a user can ask of it, and aborts where an answer breaks a promise. */
#ifndef TRACETOP_FUZZ_EXERCISE_H
#define TRACETOP_FUZZ_EXERCISE_H

#include "../unit/support.h"
#include "tracetop/query/filter.h"

/* A NULL text is left out. */
typedef struct {
    const char *filter, *range, *group;
} Question;

void require(bool holds, const char *promise);

/* `dice` picks among reports, details, a comparison with the whole run and saving. False if the question is refused. */
bool exercise_run(Run *run, Question question, Random *dice);

/* Takes over `run`, and draws a pane of it before and after a few keys. */
void exercise_explorer(Run *run, Random *dice);

#endif
