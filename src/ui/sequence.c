#include <assert.h>

#include "sequence.h"
#include "tracetop/base/sort.h"

static int by_text(const void *run, uint32_t a, uint32_t b) {
    return natural_compare(run_text(run, a), run_text(run, b));
}

static bool takes_turns(Pane *pane) {
    ViewList views = pane_views(pane);

    for (size_t i = 0; i < views.count; i++)
        if (views.at[i]->takes & TAKES_TURN) return true;
    return false;
}

static void next_turn(Workspace *workspace, size_t count, bool forward) {
    Parameters *parameters = &workspace->session.parameters;
    size_t turn = parameters->turn ? parameters->turn : count;

    parameters->turn = (uint32_t)CLAMP(forward ? turn + 1 : turn - 1, 1, count);
    workspace_invalidate(workspace, STALE_ANSWERS);
}

/* What follows "key=" in the innermost scope, or NULL if that starts otherwise. */
static const char *scoped_value(const Narrowing *narrowing, const Key *key) {
    if (!narrowing->scope_count) return NULL;

    const char *filter = narrowing->scopes[narrowing->scope_count - 1].filter;
    size_t length = strlen(key->name);
    return starts_with(filter, key->name) && filter[length] == '=' ? filter + length + 1 : NULL;
}

/* Counted round. From a value that the key lacks, it is the first or the last. */
static const char *value_beside(const Run *run, const Key *key, Slice current, bool forward) {
    size_t count = key_distinct(run, key)->count;
    assert(count > 0);

    uint32_t *values = xmemdup(key_distinct(run, key)->at, count, sizeof *values);
    sort_indexes(values, count, by_text, run);

    size_t at = forward ? count - 1 : 0;
    for (size_t i = 0; current.length && i < count; i++)
        if (slice_is(current, run_text(run, values[i]))) at = i;

    const char *value = run_text(run, values[(at + (forward ? 1 : count - 1)) % count]);
    free(values);
    return value;
}

/* Any terms after the value stay. */
static void next_scope(Workspace *workspace, const Key *key, bool forward) {
    Session *session = &workspace->session;
    Narrowing narrowing = session->narrowing;
    const char *scoped = scoped_value(&narrowing, key), *terms = scoped ? scoped : "";
    Slice current = {terms, strcspn(terms, " ")};

    if (scoped) narrowing.scope_count--;
    else workspace_remember(workspace);

    const char *value = value_beside(session_run(session), key, current, forward);
    char *filter = xformat("%s=%s%s", key->name, value, terms + current.length);
    narrowing_enter(&narrowing, (Scope){.filter = session_keep(session, filter)});
    free(filter);

    if (workspace_narrow_or_say(workspace, &narrowing)) workspace_invalidate(workspace, STALE_EXTENT);
}

void step_through(Workspace *workspace, bool forward) {
    Session *session = &workspace->session;
    Run *run = session_run(session);
    const char *name = run_sequence_key(run);
    const Key *key = NULL;
    Error ignored;

    bool has_key = name && run_key(run, name, &session->progress, &key, &ignored) && key;
    size_t count = has_key ? key_distinct(run, key)->count : 0;

    if (!count) session_say(session, "%s", key && key->hint ? key->hint : "This trace has no steps or launches.");
    else if (takes_turns(workspace->pane) && !scoped_value(&session->narrowing, key))
        next_turn(workspace, count, forward);
    else next_scope(workspace, key, forward);
}
