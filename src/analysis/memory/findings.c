/* What the Overview says of memory. */
#include "pools.h"

/* A level says more than any growth. */
static bool is_higher(const Pool *pool, const Pool *than) {
    if (pool->has_levels != than->has_levels) return pool->has_levels;
    return pool->peak.bytes > than->peak.bytes;
}

static void say_peak(const Owners *owners, const Pool *pool, size_t gpus, Findings *findings) {
    const Run *run = owners->run;
    Owner owner = owner_of(owners, pool->peak.made_by);
    Label name = pool_name(run, pool), bytes = label_bytes((long double)pool->peak.bytes);
    Text text = {0};

    if (pool->has_levels) text_printf(&text, "Memory on %s peaks at %s", name.text, bytes.text);
    else text_printf(&text, "Memory on %s grows by up to %s while recorded", name.text, bytes.text);
    if (gpus > 1) text_printf(&text, ", the most of %zu GPUs", gpus);

    if (owner.outer_op || owner.module) text_add(&text, pool->peak.times > 1 ? ", first in" : ", in");
    if (owner.outer_op) text_printf(&text, " %s", findings_name(findings, owner_name(run, owner)));
    if (owner.outer_op && owner.module) text_add(&text, " of");
    if (owner.module) text_printf(&text, " %s", findings_name(findings, run_text(run, owner.module)));

    findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "memory"), "%s.", text_str(&text));
    vec_free(&text);
}

static void say_failure(const Owners *owners, const Pool *pool, Findings *findings) {
    Text text = {0};

    describe_failure(owners, pool, &text);
    findings_say(findings, LINE_ALERT, link_to(PANE_DEVICE, "memory"), "%s", text_str(&text));
    vec_free(&text);
}

void memory_findings(const Query *query, Findings *findings) {
    Pools pools = pools_measure(query->selection);
    const Pool *highest = NULL, *failed = NULL;
    size_t gpus = 0;

    for (size_t i = 0; i < pools.all.count; i++) {
        const Pool *pool = &pools.all.at[i];
        if (pool->failures.count && (!failed || pool->failures.at[0] < failed->failures.at[0])) failed = pool;
        if (!pool->device || !pool->peak.is_known) continue;

        if (!highest || is_higher(pool, highest)) highest = pool;
        gpus++;
    }

    /* A recording that only frees has not seen its peak. */
    if (highest && highest->peak.bytes <= highest->initial && highest->peak.made_by == NONE) highest = NULL;

    Owners owners = {0};
    Error error = {0};
    if ((highest || failed) && owners_find(&owners, query, &error)) {
        if (failed) say_failure(&owners, failed, findings);
        if (highest) say_peak(&owners, highest, gpus, findings);
    }

    owners_free(&owners);
    pools_free(&pools);
}

static void show_peak(const Run *run, const Pool *pool, Findings *findings) {
    Label subject = pool_subject(pool);
    Link link = link_to(PANE_DEVICE, "alive");
    link.subject = subject.text;

    char *name = xformat("%s%s", pool_name(run, pool).text, pool->has_levels ? "" : ", growth while recorded");
    Finding *line = findings_show(findings, LINE_BAR, link, name);
    line->value = label_bytes((long double)pool->peak.bytes);
    line->fraction = (double)pool->peak.bytes;
    free(name);
}

/* A few scalars on the host are no news beside a GPU's memory. */
void memory_panels(const Query *query, Findings *findings) {
    enum { NEGLIGIBLE_RATIO = 1000 };
    Pools pools = pools_measure(query->selection);
    Wide highest = 0;
    for (size_t i = 0; i < pools.all.count; i++)
        if (pools.all.at[i].peak.is_known) highest = MAX(highest, pools.all.at[i].peak.bytes);

    if (highest) findings_show(findings, LINE_HEADING, NO_LINK, "Peak memory")->place = PLACE_SECOND;
    for (size_t i = 0; highest && i < pools.all.count; i++) {
        const Pool *pool = &pools.all.at[i];
        bool is_negligible = !pool->device && pool->peak.bytes < highest / NEGLIGIBLE_RATIO;
        if (pool->peak.is_known && !is_negligible) show_peak(query->run, pool, findings);
    }
    pools_free(&pools);
}
