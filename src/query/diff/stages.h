/* The parts of diff_compute that follow the matching of rows, in order. */
#ifndef TRACETOP_QUERY_DIFF_STAGES_H
#define TRACETOP_QUERY_DIFF_STAGES_H

#include "tracetop/query/diff.h"

void diff_find_noise(Diff *diff);
bool diff_judge(Diff *diff, Error *error);
void diff_find_loss(Diff *diff);
void diff_write_headline(Diff *diff);

/* NULL where the sides share one ledger whatever its name: two single models, or the chief ledgers of two families. */
const char *diff_ledger_name(const Diff *diff, int side, uint32_t ledger);

/* Why a run fails whatever its time, with no other to tell what it should hold; NULL if it is whole. */
ALLOCATES char *diff_own_loss(const Query *query);

#endif
