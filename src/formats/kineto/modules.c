/* The nn.Module that each span works for. */
#include "kineto.h"

#define MODULE_PREFIX "nn.Module: "

/* By span: the module that it is itself a call of, or NO_STR. The caller frees it. */
static StrId *own_modules(Run *run) {
    StrId *of_site = xcalloc(run->sites.count, sizeof *of_site);
    for (size_t i = 0; i < run->sites.count; i++) {
        const char *name = run_text(run, run->sites.at[i].slot[SITE_NAME]);
        if (starts_with(name, MODULE_PREFIX)) of_site[i] = run_intern(run, name + strlen(MODULE_PREFIX));
    }

    StrId *own = xmalloc(run->span_count, sizeof *own);
    for (uint32_t span = 0; span < run->span_count; span++) own[span] = of_site[run->site[span]];

    free(of_site);
    return own;
}

static void inherit_modules(const Run *run, const StrId *own, StrId *module) {
    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t above = span_above(run, span);
        bool inherits = !own[span] && above != NONE;
        module[span] = inherits ? module[above] : own[span];
    }
}

static bool starts_with_parent_operator(const Run *run, uint32_t span) {
    uint32_t parent = run->parent[span];
    return parent != NONE && run->start[parent] == run->start[span] && span_role(run, parent) == ROLE_OPERATOR;
}

/* A flow ends at the backward op's start, which its first child may share; the engine's frame wraps the op. */
static uint32_t whole_backward_call(const Run *run, uint32_t flow_end) {
    uint32_t op = flow_end;
    while (starts_with_parent_operator(run, op)) op = run->parent[op];

    uint32_t parent = run->parent[op];
    if (parent != NONE && starts_with(span_name(run, parent), ENGINE_PREFIX)) return parent;
    return op;
}

/* A backward call works for the module of the forward call that its flow comes from. */
static void follow_flows(const Run *run, const StrId *module, StrId *own) {
    for (size_t i = 0; i < run->edges.all.count; i++) {
        const Edge *edge = &run->edges.all.at[i];
        bool joins_spans = edge->from < run->span_count && edge->to < run->span_count;
        if (edge->kind != EDGE_FLOW || !joins_spans || !module[edge->from]) continue;

        uint32_t backward = whole_backward_call(run, edge->to);
        own[backward] = module[edge->from];
    }
}

static bool prepare_module(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress;
    (void)error;

    StrId *own = own_modules(run);
    key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    key->element = key->owned;

    /* The forward calls need their modules before the backward calls can take them and hand them down. */
    inherit_modules(run, own, key->owned);
    follow_flows(run, key->owned, own);
    inherit_modules(run, own, key->owned);

    free(own);
    return true;
}

/* "Linear" of "Linear_12". */
static StrId class_of(Run *run, StrId module) {
    const char *name = run_text(run, module), *mark = strrchr(name, '_');
    bool is_numbered = mark && mark[1] && !mark[1 + strspn(mark + 1, "0123456789")];

    return is_numbered ? intern(&run->strings, slice_between(name, mark)) : module;
}

static bool prepare_class(Run *run, Key *key, Progress *progress, Error *error) {
    const Key *module = NULL;
    if (!run_key(run, "module", progress, &module, error)) return false;

    const IndexList *modules = key_distinct(run, module);
    key->owned = xcalloc(strings_limit(&run->strings), sizeof *key->owned);
    for (size_t i = 0; i < modules->count; i++) key->owned[modules->at[i]] = class_of(run, modules->at[i]);

    key->element = module->element;
    key->values = key->owned;
    return true;
}

void add_module_keys(Run *run) {
    const char *hint = "No modules were recorded: profile with with_stack=True.";

    run_add_key(run, &(Key){.name = "module", .kind = KEY_COLUMN, .prepare = prepare_module, .hint = hint});
    run_add_key(run, &(Key){.name = "class", .kind = KEY_COLUMN, .prepare = prepare_class, .hint = hint});
}
