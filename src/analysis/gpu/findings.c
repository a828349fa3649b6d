/* What the Overview says of a GPU run, the largest loss first. */
#include "measures.h"
#include "tracetop/analysis/rates.h"

/* Shares, in percent, from which something is worth a sentence or an alert. */
enum { WORTH_SAYING = 10, ALARMING = 50 };

static double share_of(Wide part, Wide whole) { return percent_of((long double)part, (long double)whole); }

/* Its idle time is divided by blame. */
static Gpu sum_of(const Gpus *gpus) {
    Gpu sum = {0};

    for (size_t i = 0; i < gpus->count; i++) {
        const Gpu *gpu = &gpus->at[i];
        sum.span += gpu->span;
        sum.busy += gpu->busy;
        sum.comm += gpu->comm;
        sum.exposed += gpu->exposed;
        sum.unattributed += gpu->unattributed;
        for (int cause = 0; cause < IDLE_CAUSES; cause++) sum.idle[cause] += gpu->idle[cause];

        sum.idle[IDLE_HOST] += gpu->launching - gpu->queued;
        sum.idle[IDLE_OTHER] += gpu->queued - gpu->launching;
    }
    return sum;
}

static void say_idle(const Gpu *sum, bool several, Findings *findings) {
    const char *subject = several ? "The GPUs are" : "The GPU is";
    Wide idle = sum->span - sum->busy;
    double share = share_of(idle, sum->span);
    if (share < 0.5) {
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, NULL), "%s busy from the first kernel to the last.",
                     subject);
        return;
    }

    IdleCause chief = IDLE_HOST;
    for (IdleCause cause = IDLE_HOST; cause < IDLE_CAUSES; cause++)
        if (sum->idle[cause] > sum->idle[chief]) chief = cause;

    double chief_share = share_of(sum->idle[chief], idle);
    findings_say(findings, share > ALARMING ? LINE_ALERT : LINE_FINDING, link_to(PANE_DEVICE, "gaps"),
                 "%s idle %.0f%% of the time between the first kernel and the last, %s %s (%.0f%% of it).", subject,
                 share, chief_share > 50 ? "mostly" : "above all",
                 chief == IDLE_OTHER ? "in long gaps of unknown cause" : IDLE_WORDS[chief], chief_share);
}

/* Adds up the gaps that waited for the host by the name of what the host was in. A step says nothing. */
static void say_host_during_gaps(const Query *query, const Gpus *gpus, const Gpu *sum, Findings *findings) {
    const Run *run = query->run;
    Wide *by_name = xcalloc(strings_limit(&run->strings), sizeof *by_name), most = 0;
    uint32_t culprit = NONE;

    Bits steps = bits_new(run->span_count, false);
    for (size_t i = 0; !run->steps_are_replays && i < run->steps.count; i++) bits_add(&steps, run->steps.at[i]);

    for (size_t g = 0; g < gpus->count; g++) {
        for (size_t i = 0; i < gpus->at[g].gaps.count; i++) {
            const Gap *gap = &gpus->at[g].gaps.at[i];
            uint32_t span = gap->cause == IDLE_HOST || gap->blame == IDLE_HOST ? host_span_during(run, gap) : NONE;
            if (span == NONE || span_role(run, span) == ROLE_STEP || bits_has(&steps, span)) continue;

            Wide *total = &by_name[span_slot(run, span, SITE_NAME)];
            *total += gap->to - gap->from;
            if (*total > most) culprit = span;
            most = MAX(most, *total);
        }
    }
    free(by_name);
    bits_free(&steps);

    Wide idle = sum->span - sum->busy;
    if (culprit == NONE || share_of(idle, sum->span) < WORTH_SAYING || share_of(most, idle) < WORTH_SAYING) return;

    bool is_blocked = span_is_blocked_call(run, culprit);
    findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "gaps"),
                 "During gaps that add up to %s, %.0f%% of the idle time, the host was %s %s%s.",
                 query_duration(query, most).text, share_of(most, idle), is_blocked ? "blocked in" : "in",
                 findings_name(findings, span_name(run, culprit)),
                 is_blocked ? ", perhaps behind device work that was not recorded" : "");
}

static void say_comm(const Query *query, const Gpu *sum, bool several, Findings *findings) {
    const Run *run = query->run;
    double share = share_of(sum->exposed, sum->span);
    if (!sum->comm) return;

    findings_say(findings, share > ALARMING ? LINE_ALERT : LINE_FINDING, link_to(PANE_DEVICE, NULL),
                 "Exposed communication is %.0f%% of the %s time: of %s of communication%s, compute hides %.0f%%.%s",
                 share, several ? "GPUs'" : "GPU's", query_duration(query, sum->comm).text,
                 several ? " over all of them" : "", share_of(sum->comm - sum->exposed, sum->comm),
                 share >= WORTH_SAYING && run->world_size != 1 ? " That includes waiting for other ranks." : "");
}

/* Idle time is taken between a GPU's first work and its last, which may be a small part of the run. */
static void say_time_without_work(const Query *query, const Gpus *gpus, Findings *findings) {
    Wide longest = 0;
    for (size_t i = 0; i < gpus->count; i++) longest = MAX(longest, gpus->at[i].span);

    Ticks recorded = recorded_time(query->run);
    if (100 - share_of(longest, recorded) < 2 * WORTH_SAYING || run_origins(query->run) > 1 || !recorded) return;
    findings_say(findings, LINE_FINDING, link_to(PANE_TIMELINE, NULL),
                 "From the first kernel to the last is only %s of the run's %s.", query_duration(query, longest).text,
                 query_duration(query, recorded).text);
}

static void say_losses(const Query *query, const Gpus *gpus, Findings *findings) {
    Gpu sum = sum_of(gpus);
    bool several = gpus->count > 1, comm_leads = sum.exposed > sum.span - sum.busy;

    if (comm_leads) say_comm(query, &sum, several, findings);
    say_idle(&sum, several, findings);
    say_host_during_gaps(query, gpus, &sum, findings);
    if (!comm_leads) say_comm(query, &sum, several, findings);
    say_time_without_work(query, gpus, findings);

    if (sum.unattributed)
        findings_say(findings, LINE_FINDING, link_to(PANE_TREE, NULL),
                     "Device events with no recorded launch, listed as unattributed: %s.",
                     label_count(sum.unattributed).text);
}

/* A collective's annotation says more than its operator does. */
static uint32_t telling_owner(const Run *run, uint32_t work) {
    enum { LEVELS = 3 };
    uint32_t owner = span_caller(run, work), call = work_launch(run, work);

    for (int level = 0; call != NONE && level < LEVELS; call = run->parent[call], level++)
        if (starts_with(span_name(run, call), "nccl:")) owner = call;
    return owner;
}

static void say_slowest_kernel(const Query *query, Findings *findings) {
    const Run *run = query->run;
    uint32_t slowest = NONE;

    for (uint32_t span = run->launches.first_work; span < run->span_count; span++) {
        if (span_role(run, span) == ROLE_COPY || run->flags[span] & (SPAN_UNFINISHED | SPAN_CLIPPED)) continue;
        if (slowest == NONE || run->duration[span] > run->duration[slowest]) slowest = span;
    }
    if (slowest == NONE) return;

    Link link = {.pane = PANE_TIMELINE, .span = slowest};
    Label message = message_label(run, slowest, (long double)run->duration[slowest]);
    if (*message.text) {
        findings_say(findings, LINE_FINDING, link, "The slowest kernel is a collective (%s): %s.", message.text,
                     query_duration(query, run->duration[slowest]).text);
        return;
    }

    uint32_t owner = telling_owner(run, slowest);
    findings_say(findings, LINE_FINDING, link, "The slowest kernel is %s: %s%s%s.",
                 findings_name(findings, span_name(run, slowest)), query_duration(query, run->duration[slowest]).text,
                 owner == NONE ? "" : ", from ", owner == NONE ? "" : findings_name(findings, span_name(run, owner)));
}

static void say_of_ranks(const Table *ranks, Findings *findings) {
    if (ranks->item_count > 1)
        findings_say(findings, ranks->look.notes_matter ? LINE_ALERT : LINE_FINDING, link_to(PANE_DEVICE, "ranks"),
                     "%s", ranks->notes.at[0]);
    for (size_t i = 1; ranks->look.notes_matter && i < ranks->notes.count; i++)
        findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "collectives"), "%s", ranks->notes.at[i]);
}

void gpu_findings(const Query *query, Findings *findings) {
    Gpus gpus = gpus_measure(query->selection, true);
    bool has_calls = !run_digest(query->run);
    Table *ranks = has_calls && run_ranks(query->run) > 1 ? ranks_table(query, NULL) : NULL;
    bool has_straggler = ranks && ranks->look.notes_matter;

    if (has_straggler) say_of_ranks(ranks, findings);
    if (gpus.count) say_losses(query, &gpus, findings);
    if (gpus.count && has_calls) say_slowest_kernel(query, findings);
    if (!gpus.count && has_calls) findings_common(query, findings);
    gpus_free(&gpus);

    steps_findings(query, findings);
    if (ranks && !has_straggler) say_of_ranks(ranks, findings);
    table_free(ranks);
}
