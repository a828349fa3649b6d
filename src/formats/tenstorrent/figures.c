/* The totals by which two device logs are compared. */
#include "tables.h"
#include "tracetop/analysis/steps.h"

static Ticks within_range(const Selection *selection, Ticks from, Ticks to) {
    Ticks start = MAX(from, selection->from);
    Ticks end = MIN(to, selection->to);

    return MAX(end - start, 0);
}

static long double per_step(const Selection *selection, Wide ticks, uint32_t count) {
    return (long double)ticks / (selection->steps ? MAX(count, 1) : 1);
}

bool launch_figures(const Query *query, Figures *figures) {
    const Selection *selection = query->selection;
    const DeviceLog *log = query->run->detail;

    /* The user's steps may be any part of a launch. */
    if (selection->steps && query->run->steps.count) return STEP_ANALYSIS.figures(query, figures);
    if (!chooses_whole_launches(selection)) return false;

    Bits selected = selected_launches(selection);
    Map calls = {0};
    Wide kernels = 0, gaps = 0;
    uint32_t gap_count = 0;
    const Launch *before = NULL;

    FOR_BITS (i, &selected) {
        const Launch *launch = &log->launches.at[i];
        uint32_t earlier = map_count(&calls, pair_key(launch->key.chip, launch->op));
        if (earlier < query->skip_first || !launch_has_kernel(launch)) continue;

        kernels += within_range(selection, launch->kernel.start, launch->kernel.end);
        if (before && before + 1 == launch && !launch->starts_section) {
            gaps += within_range(selection, before->kernel.end, launch->kernel.start);
            gap_count++;
        }
        before = launch;
    }
    map_free(&calls);
    bits_free(&selected);
    if (!before) return false;

    Figure kernel = {.basis = "kernel", .ticks = per_step(selection, kernels, selection->steps)};
    Figure gap = {.basis = "gap",
                  .place = "between launches",
                  .use = FIGURE_SHOWN,
                  .ticks = per_step(selection, gaps, gap_count)};
    vec_push(figures, kernel);
    vec_push(figures, gap);
    return true;
}
