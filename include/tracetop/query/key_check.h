/* A key that no loaded trace has is a mistake. Runs are shown to the check one at a time, since they may not all be
 * in memory together. */
#ifndef TRACETOP_QUERY_KEY_CHECK_H
#define TRACETOP_QUERY_KEY_CHECK_H

#include "tracetop/query/selection.h"

/* Start from zero. */
typedef struct {
    Strings wanted, offered;
    VEC(bool) found;     /* by id in `wanted` */
    VEC(TextList) words; /* likewise: Term.words, which excuse a missing key where a name holds them */
} KeyCheck;

void key_check_want(KeyCheck *check, const Filter *filter, const char *group);

/* Call it once the run has been queried, so that its arguments have been read. */
void key_check_offer(KeyCheck *check, const Run *run);

/* Fails for an unknown key, listing those there are. An argument that no span has is only a warning. */
bool key_check_verdict(const KeyCheck *check, Warnings *warnings, Error *error);
void key_check_free(KeyCheck *check);

#endif
