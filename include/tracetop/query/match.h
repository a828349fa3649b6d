/* One term of a filter, tested against a run. */
#ifndef TRACETOP_QUERY_MATCH_H
#define TRACETOP_QUERY_MATCH_H

#include "tracetop/base/bits.h"
#include "tracetop/query/filter.h"
#include "tracetop/store/keys.h"

/* The key that a term tests; "under" tests names. */
static inline bool term_is_under(const Term *term) { return strcmp(term->key, "under") == 0; }
static inline const char *term_key_name(const Term *term) { return term_is_under(term) ? "name" : term->key; }

/* Sets `matches` to the sites or the spans that pass. `key` is NULL where the run lacks it. Sites can be asked for
 * only with a site key. The caller frees the bits, also after a failure. */
bool term_match_sites(const Run *run, const Term *term, const Key *key, Bits *matches, Error *error);
bool term_match_spans(const Run *run, const Term *term, const Key *key, Bits *matches, Error *error);

Bits spans_of_sites(const Run *run, const Bits *sites);

/* Those whose name holds every word; none if there are no words. The caller frees the bits. */
Bits sites_named_with(const Run *run, const TextList *words);

#endif
