#include "tracetop/analysis/memory.h"
#include "pools.h"

static bool has_allocations(const Run *run) { return run->allocations.count > 0; }

static void panels(const Query *query, Findings *findings) {
    Listing peaks = {.heading = "Memory, at its peak level or growth",
                     .names = {"rank", "device", "basis"},
                     .value = "peak_bytes",
                     .place = PLACE_SECOND};
    if (has_allocations(query->run)) findings_list_view(findings, query, "memory", peaks);
}

static const View VIEWS[] = {
    {.id = "memory", .title = "Memory", .pane = PANE_DEVICE, .is_report = true, .build = peaks_table},
    {.id = "alive",
     .title = "Alive",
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
    .panels = panels,
};
