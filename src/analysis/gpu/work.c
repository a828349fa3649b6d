#include "work.h"
#include "tracetop/query/ops.h"
#include "tracetop/query/spans.h"

static const Key KEYS[] = {
    {.name = "kernel_type",
     .title = "Type",
     .kind = KEY_SITE,
     .slot = SLOT_KERNEL_TYPE,
     .prepare = prepare_kernel_type,
     .hint = NO_DEVICE_HINT},
    {.name = "op",
     .title = "Operator",
     .kind = KEY_COLUMN,
     .stable = "stable op",
     .prepare = prepare_op,
     .hint = NO_DEVICE_HINT},
    {.name = "op_shapes",
     .title = "Shapes",
     .kind = KEY_COLUMN,
     .is_list = true,
     .stable = "stable op_shapes",
     .prepare = prepare_op_shapes,
     .hint = NO_SHAPES_HINT},
    {.name = "stable op", .stands_for = "op", .kind = KEY_COLUMN, .is_hidden = true, .prepare = prepare_stable_op},
    {.name = "stable op_shapes",
     .stands_for = "op_shapes",
     .is_list = true,
     .kind = KEY_COLUMN,
     .is_hidden = true,
     .prepare = prepare_stable_op_shapes},
    {0},
};

static bool has_operators(const Run *run) { return run_has_role(run, ROLE_OPERATOR); }

#define WORK_VIEW .pane = PANE_OPS, .takes = TAKES_GROUP, .is_offered = run_has_work, .build = work_table

#define KERNELS_VIEW .id = "kernels", .title = "Kernels", .variant_of = "work", .group = "=name", WORK_VIEW

static const View VIEWS[] = {
    {.id = "work", .title = "Operators", .is_report = true, .group = "=op", WORK_VIEW},
    {KERNELS_VIEW},
    {.id = "types", .title = "Types", .variant_of = "work", .group = "=kernel_type", WORK_VIEW},
    {.id = "shapes", .title = "Shapes", .variant_of = "work", .group = "=op,op_shapes", WORK_VIEW},
    {.id = "classes", .title = "Modules", .variant_of = "work", .group = "=class", WORK_VIEW},
    {.id = "operators",
     .title = "Host operators",
     .pane = PANE_OPS,
     .takes = TAKES_GROUP,
     .is_report = true,
     .is_offered = has_operators,
     .build = operators_table},
    {.id = "ops", .title = "All", .pane = PANE_OPS, .takes = TAKES_GROUP, .is_report = true, .build = ops_table},
    {.id = "calls",
     .title = "Kernels and operators",
     .pane = PANE_SLOWEST,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = calls_table},
    {.id = "slowest",
     .title = "All",
     .pane = PANE_SLOWEST,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = slowest_table},
    {0},
};

const Analysis WORK_ANALYSIS = {
    .title = "GPUs",
    .applies = run_has_launches,
    .keys = KEYS,
    .views = VIEWS,
    .compare_view = &(const CompareView){.title = "Operators",
                                         .group = "=op,op_shapes",
                                         .note = "Calls are those of kernels: an operator may launch several.",
                                         .by_step = true,
                                         .is_offered = run_has_work},
    .introduce = introduce_work,
};

static bool mostly_lacks_operators(const Run *run) {
    enum { NEARLY_ALL_PERCENT = 90 };
    if (!run_has_launches(run)) return false;

    Wide all = 0, without = 0;
    for (uint32_t work = run->launches.first_work; work < run->span_count; work++) {
        all += run->duration[work];
        if (work_operator(run, work) == NONE) without += run->duration[work];
    }
    return 100 * without > NEARLY_ALL_PERCENT * all;
}

static const View KERNELS_FIRST[] = {{KERNELS_VIEW}, {0}};

const Analysis BARE_KERNEL_ANALYSIS = {.title = "GPUs", .applies = mostly_lacks_operators, .views = KERNELS_FIRST};
