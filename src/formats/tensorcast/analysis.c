#include "tensorcast.h"
#include "tracetop/query/details.h"

static void details(Run *run, uint32_t span, Details *lines) {
    Costs costs = costs_of_run(run);

    for (int part = 0; part < PARTS; part++) {
        double seconds = costs.parts[part][span];
        if (seconds > 0) details_field(lines, PART_NAMES[part], "%s", label_seconds(seconds).text);
    }

    const char *source = run_text(run, span_slot(run, span, SLOT_SOURCE));
    if (same_text(source, ANALYTIC_MODEL))
        details_field(lines, NULL, "Never measured: the empirical model fell back to the analytic one.");
}

static const View VIEWS[] = {
    {.id = "averages",
     .title = "Averages",
     .pane = PANE_OPS,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = averages_table,
     .print = averages_print},
    {.id = "by shapes",
     .title = "By shapes",
     .pane = PANE_OPS,
     .takes = TAKES_GROUP,
     .variant_of = "averages",
     .group = "shapes",
     .build = averages_table},
    {.id = "by bound",
     .title = "By bound",
     .pane = PANE_OPS,
     .takes = TAKES_GROUP,
     .variant_of = "averages",
     .group = "bound",
     .build = averages_table},
    {.id = "by both",
     .title = "By both",
     .pane = PANE_OPS,
     .takes = TAKES_GROUP,
     .variant_of = "averages",
     .group = "bound,shapes",
     .build = averages_table},
    {.id = "bounds",
     .title = "Bounds",
     .pane = PANE_DEVICE,
     .is_report = true,
     .companions = {"by bound", "by shapes"},
     .build = bounds_table},
    {0},
};

const Analysis TENSORCAST_ANALYSIS = {
    .title = "TensorCast",
    .views = VIEWS,
    .findings = tensorcast_findings,
    .panels = bounds_panels,
    .details = details,
    .rescale = rescale_costs,
};
