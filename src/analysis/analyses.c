#include "tracetop/analysis/analyses.h"
#include "tracetop/analysis/gpu.h"
#include "tracetop/analysis/memory.h"
#include "tracetop/analysis/path.h"
#include "tracetop/analysis/rates.h"
#include "tracetop/analysis/steps.h"

const Analysis *const SHARED_ANALYSES[] = {&GPU_ANALYSIS,   &BARE_KERNEL_ANALYSIS, &WORK_ANALYSIS,
                                           &RATES_ANALYSIS, &LAYER_ANALYSIS,       &MEMORY_ANALYSIS,
                                           &STEP_ANALYSIS,  &PATH_ANALYSIS,        NULL};

void run_add_shared_analyses(Run *run) {
    for (const Analysis *const *analysis = SHARED_ANALYSES; *analysis; analysis++)
        if ((*analysis)->applies(run)) run_add_analysis(run, *analysis);
}
