/* How long a kind of call usually takes. */
#include "ranking.h"
#include "tracetop/base/sort.h"

enum { LEAST_CALLS = 3 };

typedef VEC(Ticks) Durations;

Ticks *usual_durations(const Run *run, const IndexList *spans, KindOfCall kind_of) {
    Map kinds = {0};
    Bits sites = bits_new((uint32_t)run->sites.count, false);
    for (size_t i = 0; i < spans->count; i++) {
        map_number(&kinds, kind_of(run, spans->at[i]));
        bits_add(&sites, run->site[spans->at[i]]);
    }

    Durations *durations = xcalloc(kinds.count, sizeof *durations);
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (!bits_has(&sites, run->site[span]) || run->flags[span] & SPAN_UNFINISHED) continue;

        uint64_t identity = kind_of(run, span);
        uint32_t kind = identity == NO_KIND ? NONE : map_get(&kinds, identity);
        if (kind != NONE) vec_push(&durations[kind], run->duration[span]);
    }

    Ticks *medians = xcalloc(kinds.count, sizeof *medians);
    for (size_t kind = 0; kind < kinds.count; kind++) {
        if (durations[kind].count >= LEAST_CALLS)
            medians[kind] = upper_median(durations[kind].at, durations[kind].count);
        vec_free(&durations[kind]);
    }

    Ticks *usual = xmalloc(spans->count, sizeof *usual);
    for (size_t i = 0; i < spans->count; i++) usual[i] = medians[map_get(&kinds, kind_of(run, spans->at[i]))];

    free(medians);
    free(durations);
    bits_free(&sites);
    map_free(&kinds);
    return usual;
}
