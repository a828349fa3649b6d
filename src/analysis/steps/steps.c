#include "parts.h"
#include "tracetop/query/figures.h"
#include "tracetop/query/findings.h"

static bool has_steps_alone(const Run *run) { return run->steps.count && !run_has_launches(run); }

/* Steps add to the findings that the run would have without them. */
static void findings(const Query *query, Findings *found) {
    bool has_others = false;
    for (size_t i = 0; i < query->run->analyses.count; i++) {
        const Analysis *analysis = query->run->analyses.at[i];
        if (analysis != &STEP_ANALYSIS && analysis->findings) has_others = true;
    }

    if (!has_others) findings_common(query, found);
    steps_findings(query, found);
}

static bool figures(const Query *query, Figures *judged) {
    const Selection *selection = query->selection;
    if (!selection->steps || selection->has_terms || query->skip_first || run_has_rivals(query->run)) return false;

    vec_push(judged, (Figure){.basis = "wall", .ticks = steps_mean(query).period});
    return true;
}

static const Key STEP_KEYS[] = {
    {.name = "step", .kind = KEY_COLUMN, .is_numeric = true, .prepare = steps_prepare_key},
    {0},
};

static const View STEP_VIEWS[] = {
    {.id = "steps", .title = "Steps", .pane = PANE_DEVICE, .is_report = true, .build = steps_table},
    {0},
};

const Analysis STEP_ANALYSIS = {
    .title = "With --step",
    .applies = has_steps_alone,
    .keys = STEP_KEYS,
    .views = STEP_VIEWS,
    .findings = findings,
    .figures = figures,
};

static const View LAYER_VIEWS[] = {
    {.id = "layers", .title = "Layers", .pane = PANE_DEVICE, .is_report = true, .build = layers_table},
    {0},
};

const Analysis LAYER_ANALYSIS = {.title = "GPUs", .applies = run_has_launches, .views = LAYER_VIEWS};
