/* What the files about digests share. */
#ifndef TRACETOP_ANALYSIS_GPU_DIGEST_PARTS_H
#define TRACETOP_ANALYSIS_GPU_DIGEST_PARTS_H

#include "measures.h"
#include "tracetop/query/ops.h"

Ops *digest_ops(const Query *query, const KeyList *keys, bool spreads, Error *error);
void digest_verdict(const Query *query, Findings *findings);

#endif
