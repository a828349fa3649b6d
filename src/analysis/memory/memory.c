#include "tracetop/analysis/memory.h"
#include "pools.h"

static bool has_allocations(const Run *run) { return run->allocations.count > 0; }

static const View VIEWS[] = {
    {.id = "memory", .title = "Memory", .pane = PANE_DEVICE, .is_report = true, .build = peaks_table},
    {.id = "alive",
     .title = "Alive at peak",
     .pane = PANE_DEVICE,
     .takes = TAKES_SUBJECT,
     .is_report = true,
     .is_offered = has_allocations,
     .build = alive_table},
    {0},
};

const Analysis MEMORY_ANALYSIS = {
    .title = "GPUs",
    .applies = run_has_launches,
    .views = VIEWS,
    .findings = memory_findings,
    .panels = memory_panels,
};
