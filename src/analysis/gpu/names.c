/* What the names of kernels, calls and ranges tell, on every back end. */
#include "measures.h"
#include "tracetop/query/pattern.h"

#include <assert.h>
#include <fnmatch.h>

#define COMM_NAMES "nccl|rccl|hccl|all_?reduce|all_?gather|reduce_?scatter|cross_device_reduce|dpsk::ep"

/* ROCm writes some copies and fills as kernels. */
static bool is_named_as_copy(const char *name) {
    static const char *const beginnings[] = {"Memcpy", "Memset", "MEMORY_COPY_", "__amd_rocclr_fill",
                                             "__amd_rocclr_copy"};

    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (starts_with(name, beginnings[i])) return true;
    return false;
}

/* Inductor names a fused kernel after the operators in it, which may be a collective's neighbours. */
static bool is_fused_compute(const char *name) {
    return starts_with(name, "triton_poi") || starts_with(name, "triton_red") || starts_with(name, "triton_per");
}

static bool matches(const regex_t *pattern, const char *name) { return regexec(pattern, name, 0, NULL, 0) == 0; }

static Role role_of_kernel(const char *name, const regex_t *comm) {
    if (is_named_as_copy(name)) return ROLE_COPY;
    if (is_fused_compute(name)) return ROLE_COMPUTE;
    return matches(comm, name) ? ROLE_COMM : ROLE_COMPUTE;
}

bool gpu_classify_kernels(Run *run, const char *more_comm, Error *error) {
    regex_t more;
    Error reason;
    if (more_comm && !pattern_compile(&more, more_comm, &reason)) return fail(error, "--comm: %s", reason.message);

    regex_t comm;
    int status = regcomp(&comm, COMM_NAMES, REG_EXTENDED | REG_NOSUB | REG_ICASE);
    assert(status == 0);
    (void)status;

    for (size_t i = 0; i < run->sites.count; i++) {
        Site *site = &run->sites.at[i];
        if (!role_is_work(site->role)) continue;

        const char *name = run_text(run, site->slot[SITE_NAME]);
        if (site->role == ROLE_COMPUTE) site->role = role_of_kernel(name, &comm);
        if (more_comm && matches(&more, name)) site->role = ROLE_COMM;
    }

    regfree(&comm);
    if (more_comm) regfree(&more);
    return true;
}

void name_if_step(Run *run, Site *site) {
    if (!starts_with(run_text(run, site->slot[SITE_NAME]), STEP_PREFIX)) return;

    site->slot[SITE_RECORDED_NAME] = site->slot[SITE_NAME];
    site->slot[SITE_NAME] = run_intern(run, "ProfilerStep*");
    if (site->role != ROLE_SUMMARY && !role_is_work(site->role)) site->role = ROLE_STEP;
}

static bool is_waiting_call(const Run *run, const Site *site) {
    static const char *const patterns[] = {"*Synchronize*", "*ynchronize", "urEventWait",
                                           "urQueueFinish", "clFinish",    "clWaitForEvents"};

    for (size_t i = 0; site->role == ROLE_CALL && i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], run_text(run, site->slot[SITE_NAME]), 0) == 0) return true;
    return false;
}

/* backward() sleeps from the engine's first operator to its last, and in the pauses between them too. */
static void mark_backward_calls(Run *run) {
    for (size_t i = 0; i < run->loans.count; i++) {
        uint32_t span = run->loans.at[i].span;
        if (run->flags[span] & SPAN_WAITS) continue;

        const char *name = run_text(run, span_slot(run, span, SITE_NAME));
        if (strcasestr(name ? name : "", "backward")) run->flags[span] |= SPAN_WAITS;
    }
}

void mark_waiting_calls(Run *run) {
    bool *waits = xmalloc(run->sites.count, sizeof *waits);
    for (size_t i = 0; i < run->sites.count; i++) waits[i] = is_waiting_call(run, &run->sites.at[i]);

    for (uint32_t span = 0; span < run->launches.first_work; span++)
        if (waits[run->site[span]]) run->flags[span] |= SPAN_WAITS;
    free(waits);

    mark_backward_calls(run);
}
