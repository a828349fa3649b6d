/* The operators and the module on which an allocation is blamed. */
#include "pools.h"

bool owners_find(Owners *owners, const Query *query, Error *error) {
    Run *run = query->run;
    *owners = (Owners){.run = run};
    if (!run->allocations.count) return true;

    owners->innermost = xmalloc(run->span_count, sizeof *owners->innermost);
    owners->outermost = xmalloc(run->span_count, sizeof *owners->outermost);

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t parent = run->parent[span];
        owners->innermost[span] = parent == NONE ? NONE : owners->innermost[parent];
        owners->outermost[span] = parent == NONE ? NONE : owners->outermost[parent];
        if (span_role(run, span) != ROLE_OPERATOR) continue;

        owners->innermost[span] = span;
        if (owners->outermost[span] == NONE) owners->outermost[span] = span;
    }
    return run_key(run, "module", query->progress, &owners->module, error);
}

void owners_free(Owners *owners) {
    free(owners->innermost);
    free(owners->outermost);
}

Owner owner_of(const Owners *owners, uint32_t allocation) {
    const Run *run = owners->run;
    Owner owner = {0};

    uint32_t span = allocation == NONE ? NONE : run->allocations.at[allocation].span;
    if (span == NONE) return owner;

    if (owners->module) owner.module = key_value(run, owners->module, span);
    if (owners->innermost[span] == NONE) return owner;

    owner.op = span_slot(run, owners->innermost[span], SITE_NAME);
    owner.outer_op = span_slot(run, owners->outermost[span], SITE_NAME);
    return owner;
}
