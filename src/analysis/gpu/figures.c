/* What the gate judges a GPU run by. */
#include "measures.h"

static void add_figures(const Run *run, long double wall, long double busy, Figures *figures) {
    if (run->launches.first_work == run->span_count) {
        vec_push(figures, (Figure){.basis = "wall", .ticks = wall});
        return;
    }
    vec_push(figures, (Figure){.basis = "wall", .place = "overall", .ticks = wall});
    vec_push(figures,
             (Figure){.basis = "busy", .place = "on the device", .ledger = 1, .use = FIGURE_COMPARED, .ticks = busy});
}

bool gpu_figures(const Query *query, Figures *figures) {
    const Selection *selection = query->selection;
    if (selection->has_terms || query->skip_first || (selection->ranged && !selection->steps)) return false;

    if (selection->steps) {
        StepMeans means = steps_mean(query);
        add_figures(query->run, means.period, means.busy, figures);
        return true;
    }

    Gpus gpus = gpus_measure(selection, false);
    long double busy = 0;
    for (size_t i = 0; i < gpus.count; i++) busy += (long double)gpus.at[i].busy;
    gpus_free(&gpus);

    add_figures(query->run, (long double)recorded_time(query->run), busy, figures);
    return true;
}

const char *gpu_loss(const Run *before, const Run *after) {
    return before && run_has_work(before) && !run_has_work(after) ? "has no device work, though A has" : NULL;
}
