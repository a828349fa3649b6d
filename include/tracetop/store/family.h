/* What users call a kind of trace, and the keys by which its spans are best told apart. It holds no behaviour: a Format
 * reads the files, and an Analysis draws the conclusions. */
#ifndef TRACETOP_STORE_FAMILY_H
#define TRACETOP_STORE_FAMILY_H

#include "tracetop/store/records.h"

enum { PICKERS = 3 };

struct Family {
    const char *name, *title;
    const Records *records; /* never NULL */

    /* Lists of keys, comma-separated; NULL for none. */
    const char *identity;        /* with the name, what makes a row of ops */
    const char *stable_identity; /* all that matches a row between runs; NULL for the stable name and `identity` */
    const char *span_keys;       /* what tells calls apart in events and slowest */

    /* Single keys; NULL for none. */
    const char *pickers[PICKERS]; /* behind t, m and e */
    const char *colour_key;       /* the timeline's other colouring */
    const char *sequence_key;     /* what { and } step through */
    const char *sequence_noun;    /* its plural */
    const char *worker_key;       /* what each goes through the sequence, where one file holds several */
    const char *target_key;       /* what a row ran on, which a comparison gives for each side */
    const char *renumbered_key;   /* the site key of `stable_identity` that a new build may number afresh */

    const char *path_obstacle; /* why its runs have no critical path, as a clause; or NULL */
    bool is_digest;            /* its spans only stand in for calls that were summed up: see analysis/digest.h */
    bool compares_metrics;     /* a comparison gives each metric's mean for each side */
};

/* What { and } step through in this run, and its plural; NULL for nothing. */
static inline const char *run_sequence_key(const Run *run) {
    return run->steps.count ? "step" : run->family->sequence_key;
}
static inline const char *run_sequence_noun(const Run *run) {
    return run->steps.count ? "steps" : run->family->sequence_noun;
}

/* Whether spans have the keys args.PATH. */
static inline bool run_has_arguments(const Run *run) { return run->family->records->prepare_argument != NULL; }

#endif
