/* The keys that a record takes from the problem it belongs to. */
#include "tensile.h"

/* A slot below these is a context key's. */
enum { KEY_PROBLEM = CONTEXT_KEYS, KEY_SOLUTION, KEY_SIZE };

static StrId intern_number(Run *run, uint32_t number) { return run_intern(run, label_format("%u", number).text); }

static StrId stretch_value(Run *run, Stretch stretch, int slot) {
    const Log *log = run->detail;
    const Problem *problem = &log->problems.at[stretch.problem];

    switch (slot) {
    case KEY_PROBLEM: return intern_number(run, stretch.problem + 1);
    case KEY_SOLUTION: return stretch.solution == NO_SOLUTION ? NO_STR : intern_number(run, stretch.solution);
    case KEY_SIZE: return problem->size;
    default: return problem->values[slot];
    }
}

static bool prepare_key(Run *run, Key *key, Progress *progress, Error *error) {
    const Log *log = run->detail;
    (void)progress;
    (void)error;

    key->owned = xmalloc(log->stretches.count, sizeof *key->owned);
    for (size_t i = 0; i < log->stretches.count; i++)
        key->owned[i] = stretch_value(run, log->stretches.at[i], key->slot);

    key->values = key->owned;
    return true;
}

/* Completes `key` and adds it, unless its name is taken. */
static void add_key(Run *run, Key key) {
    if (run_find_key(run, key.name)) return;

    key.kind = KEY_COLUMN;
    key.element = run_column_values(run, STRETCH_COLUMN);
    key.prepare = prepare_key;
    key.hint = "The log has no TIMING_CONTEXT line with this key.";
    run_add_key(run, &key);
}

void add_problem_keys(Run *run) {
    const Log *log = run->detail;

    /* These go first, so that a context cannot take their names. */
    add_key(run, (Key){.name = "problem", .slot = KEY_PROBLEM, .is_numeric = true, .stable = "size"});
    add_key(run, (Key){.name = "solution", .slot = KEY_SOLUTION, .is_numeric = true});
    add_key(run, (Key){.name = "size", .slot = KEY_SIZE});

    for (uint32_t key = 0; key < log->context_keys.texts.count; key++) {
        const char *name = context_key_name(log, key);
        add_key(run, (Key){.name = name, .slot = (int)key, .is_numeric = context_key_is_numeric(name)});
    }
}
