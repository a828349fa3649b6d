#include "tracetop/query/unplaced.h"

void unplaced_add(Unplaced *unplaced, const Selection *selection, uint32_t span, uint32_t sum) {
    uint32_t index = map_number(&unplaced->known, pair_key(sum, selection->run->site[span]));

    if (index == unplaced->times.count) vec_push(&unplaced->times, (UnplacedTime){.sum = sum});
    unplaced->times.at[index].time += selected_duration(selection, span);
}

static bool picks_by_name(const Selection *selection) {
    return selection->has_terms && (selection->sites.words || selection_uses(selection, "name"));
}

/* A whole stretch of a run, such as a problem, is measured by its placed calls alone: a longer timer may be one around
 * them. Calls that were picked by name hold only what fits. */
void unplaced_drop_held(Unplaced *unplaced, const Selection *selection, const Wide *placed) {
    if (!unplaced->times.count) return;

    bool takes_stretches = !picks_by_name(selection);
    size_t kept = 0;

    for (size_t i = 0; i < unplaced->times.count; i++) {
        UnplacedTime part = unplaced->times.at[i];
        Wide room = placed[part.sum];
        if (room > 0 && (takes_stretches || part.time <= room)) continue;

        unplaced->times.at[kept] = part;
        kept++;
    }
    unplaced->times.count = kept;
}

void unplaced_free(Unplaced *unplaced) {
    vec_free(&unplaced->times);
    map_free(&unplaced->known);
}
