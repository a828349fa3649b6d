#include "tracetop/query/analysis.h"

bool run_has_analysis(const Run *run, const Analysis *analysis) {
    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i] == analysis) return true;
    return false;
}

void run_add_analysis(Run *run, const Analysis *analysis) {
    if (run_has_analysis(run, analysis)) return;

    vec_push(&run->analyses, analysis);
    if (!analysis->keys) return;

    for (const Key *key = analysis->keys; key->name; key++)
        if (!run_find_key(run, key->name)) run_add_key(run, key);
}

const Analysis *run_tree_analysis(const Run *run) {
    for (size_t i = 0; i < run->analyses.count; i++)
        if (run->analyses.at[i]->tree) return run->analyses.at[i];
    return NULL;
}
