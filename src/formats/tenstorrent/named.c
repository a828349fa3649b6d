/* What a log leads with once its launches have the names of their ops. */
#include "tables.h"

enum { OPS_IN_TEXT = 8 };

static void add_op_bar(const Query *query, const LaunchGroup *op, Wide all, Findings *overview) {
    char *name = xformat("%s, %s launch%s", op_name(query->run, op->slowest), label_count(op->launches).text,
                         op->launches == 1 ? "" : "es");
    Link link = link_to_op(query->run, op->slowest, &overview->strings);

    findings_bar(overview, name, query_duration(query, op->kernel), (long double)op->kernel, (long double)all, link);
    free(name);
}

/* Kernel time is that of whole launches, so it says nothing of a choice of zones or a stretch of time. */
static void lead_with_ops(const Query *query, Findings *overview) {
    if (!chooses_whole_launches(query->selection) || query->selection->ranged) return;

    LaunchGroups ops = launches_by_op(query);
    Wide all = summed_kernels(&ops);
    if (all > 0) {
        const char *summed = any_sums_over_chips(&ops) ? " summed over chips" : "";
        findings_say(overview, LINE_HEADING, NO_LINK, "Ops, by kernel time%s", summed);
    }

    for (size_t i = 0; i < MIN(ops.count, LONGEST_LIST); i++) {
        if (ops.at[i].kernel <= 0) continue;

        add_op_bar(query, &ops.at[i], all, overview);
        findings_limit_text(overview, i, OPS_IN_TEXT);
    }
    vec_free(&ops);
}

static const View VIEWS[] = {
    {.id = "op tree", .title = "By op", .pane = PANE_TREE, .form = FORM_TREE, .build = op_tree_table},
    {.id = "by op",
     .title = "By op",
     .pane = PANE_OPS,
     .takes = TAKES_GROUP,
     .variant_of = "launches",
     .group = "op",
     .build = launches_table},
    {0},
};

const Analysis NAMED_OPS_ANALYSIS = {.title = "Tenstorrent", .views = VIEWS, .lead = lead_with_ops};
