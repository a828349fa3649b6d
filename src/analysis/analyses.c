#include "tracetop/analysis/analyses.h"
#include "tracetop/analysis/gpu.h"

const Analysis *const SHARED_ANALYSES[] = {&GPU_ANALYSIS, &WORK_ANALYSIS, NULL};

void run_add_shared_analyses(Run *run) {
    for (const Analysis *const *analysis = SHARED_ANALYSES; *analysis; analysis++)
        if ((*analysis)->applies(run)) run_add_analysis(run, *analysis);
}
