/* The nn.Module that each span works for. */
#include "kineto.h"

static void inherit_modules(const Run *run, const StrId *own, StrId *module) {
    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t above = span_above(run, span);
        module[span] = own[span] || above == NONE ? own[span] : module[above];
    }
}

bool prepare_module(Run *run, Key *key, Progress *progress, Error *error) {
    static const char prefix[] = "nn.Module: ";
    (void)progress, (void)error;
    StrId *of_site = xcalloc(run->sites.count, sizeof *of_site), *own = xmalloc(run->span_count, sizeof *own);
    for (size_t i = 0; i < run->sites.count; i++) {
        const char *name = run_text(run, run->sites.at[i].slot[SITE_NAME]);
        if (starts_with(name, prefix)) of_site[i] = run_intern(run, name + sizeof prefix - 1);
    }
    for (uint32_t span = 0; span < run->span_count; span++) own[span] = of_site[run->site[span]];
    key->element = key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    inherit_modules(run, own, key->owned);
    for (size_t i = 0; i < run->edges.all.count; i++) {
        Edge flow = run->edges.all.at[i];
        if (flow.kind != EDGE_FLOW || flow.from >= run->span_count || flow.to >= run->span_count ||
            !key->owned[flow.from])
            continue;
        /* The flow ends at the backward op's start, which its first child may share; the engine's frame wraps it. */
        uint32_t op = flow.to;
        while (run->parent[op] != NONE && run->start[run->parent[op]] == run->start[op] &&
               span_role(run, run->parent[op]) == ROLE_OPERATOR)
            op = run->parent[op];
        if (run->parent[op] != NONE &&
            starts_with(span_name(run, run->parent[op]), "autograd::engine::evaluate_function"))
            op = run->parent[op];
        own[op] = key->owned[flow.from];
    }
    inherit_modules(run, own, key->owned);
    free(own);
    free(of_site);
    return true;
}
