#include "pytorch.h"

static void say_idle(const Query *query, const Gpus *gpus, Findings *findings) {
    long double span = 0, busy = 0, communication = 0, exposed = 0, idle[IDLE_CAUSES] = {0};
    uint64_t unattributed = 0;
    for (size_t i = 0; i < gpus->count; i++) {
        const Gpu *gpu = &gpus->at[i];
        span += (long double)(gpu->last - gpu->first);
        busy += (long double)gpu->busy;
        communication += (long double)gpu->communication;
        exposed += (long double)gpu->exposed;
        unattributed += gpu->unattributed;
        for (int cause = 0; cause < IDLE_CAUSES; cause++) idle[cause] += (long double)gpu->idle[cause];
    }
    int chief = idle[IDLE_HOST] >= MAX(idle[IDLE_KERNEL], idle[IDLE_OTHER]) ? IDLE_HOST
                : idle[IDLE_KERNEL] >= idle[IDLE_OTHER]                     ? IDLE_KERNEL
                                                                            : IDLE_OTHER;
    double share = percent_of(span - busy, span);
    const char *subject = gpus->count > 1 ? "The GPUs are" : "The GPU is";
    if (share < 0.5)
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, NULL), "%s busy from the first kernel to the last.",
                     subject);
    else
        findings_say(findings, share > 50 ? LINE_ALERT : LINE_FINDING, link_to(PANE_DEVICE, "Idle gaps"),
                     "%s idle %.0f%% of the time, mostly %s (%.0f%% of it).", subject, share,
                     chief == IDLE_OTHER ? "with work launched but not started" : IDLE_WORDS[chief],
                     percent_of(idle[chief], span - busy));
    if (communication > 0)
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, NULL),
                     "Communication takes %s, and compute hides %.0f%% of it.", query_label(query, communication).text,
                     percent_of(communication - exposed, communication));
    if (unattributed)
        findings_say(findings, LINE_FINDING, link_to(PANE_TREE, NULL),
                     "Device events with no recorded launch, listed as unattributed: %s.",
                     label_count(unattributed).text);
}

static void say_slowest_kernel(const Query *query, Findings *findings) {
    const Run *run = query->run;
    uint32_t slowest = run->launches.first_work;
    for (uint32_t span = slowest; span < run->span_count; span++)
        if (run->launches.device[span] > run->launches.device[slowest]) slowest = span;
    uint32_t owner = span_caller(run, slowest), call = run->launches.link[slowest];
    /* A collective's annotation says more than its operator does. */
    for (int level = 0; call != NONE && level < 3; call = run->parent[call], level++)
        if (starts_with(span_name(run, call), "nccl:")) owner = call;
    findings_say(findings, LINE_FINDING, (Link){.pane = PANE_TIMELINE, .span = slowest},
                 "The slowest kernel is %s: %s%s%s.", findings_name(findings, span_name(run, slowest)),
                 query_label(query, (long double)run->duration[slowest]).text, owner == NONE ? "" : ", from ",
                 owner == NONE ? "" : findings_name(findings, span_name(run, owner)));
}

static void say_steps(const Query *query, Findings *findings) {
    const Run *run = query->run;
    StrId step_name = strings_find(&run->strings, SLICE(STEP_NAME));
    long double sum = 0, count = 0;
    Ticks least = INT64_MAX, most = 0;
    for (uint32_t span = 0; step_name && span < run->launches.first_work; span++) {
        if (span_slot(run, span, SITE_NAME) != step_name || run->flags[span] & SPAN_UNFINISHED) continue;
        sum += (long double)run->duration[span];
        count++;
        least = MIN(least, run->duration[span]);
        most = MAX(most, run->duration[span]);
    }
    if (count > 1)
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "Steps"),
                     "A step takes %s on average: from %s to %s over %.0Lf.", query_label(query, sum / count).text,
                     query_label(query, (long double)least).text, query_label(query, (long double)most).text, count);
}

void pytorch_findings(const Query *query, Findings *findings) {
    const Run *run = query->run;
    Gpus gpus = gpus_measure(query->selection, false);
    if (gpus.count) {
        say_idle(query, &gpus, findings);
        say_slowest_kernel(query, findings);
    } else {
        findings_common(query, findings);
    }
    gpus_free(&gpus);
    say_steps(query, findings);
    if (!run->tracks.count || run->tracks.at[0].origin == vec_last(&run->tracks).origin) return;
    Table *ranks = ranks_table(query, NULL);
    if (ranks->item_count > 1)
        findings_say(findings, ranks->notes_matter ? LINE_ALERT : LINE_FINDING, link_to(PANE_DEVICE, "Ranks"), "%s",
                     ranks->notes.at[0]);
    table_free(ranks);
}
