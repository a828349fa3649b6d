/* What each event does, by its category, its arguments and its name, on every back end. */
#include "kineto.h"
#include "tracetop/query/pattern.h"

#include <assert.h>

typedef struct {
    const char *word;
    Role role;
} RoleWord;

static const RoleWord CATEGORIES[] = {
    {"cpu_op", ROLE_OPERATOR},
    {"python_function", ROLE_FRAME},
    {"kernel", ROLE_COMPUTE},
    {"user_annotation", ROLE_ANNOTATION},
    {"gpu_memcpy", ROLE_COPY},
    {"gpu_memset", ROLE_COPY},
    {"mtia_ccp_events", ROLE_COMPUTE},
    {"gpu_user_annotation", ROLE_SUMMARY},
    {"Trace", ROLE_SUMMARY},
    {"overhead", ROLE_SUMMARY},
    {"cuda_event", ROLE_SUMMARY},
    {"cuda_profiler_range", ROLE_SUMMARY},
    {"mtia_insight", ROLE_SUMMARY},
    /* As they were spelt in 2021. */
    {"Operator", ROLE_OPERATOR},
    {"Runtime", ROLE_CALL},
    {"Kernel", ROLE_COMPUTE},
    {"Memcpy", ROLE_COPY},
    {"Memset", ROLE_COPY},
};

/* Each back end puts its own name before these. */
static const RoleWord CATEGORY_ENDINGS[] = {{"_runtime", ROLE_CALL}, {"_driver", ROLE_CALL}, {"_sync", ROLE_SUMMARY}};

/* The beginnings of Ascend's task types. The others wait, or serve collectives. */
static const RoleWord TASK_TYPES[] = {
    {"AI_CORE", ROLE_COMPUTE}, {"AI_VECTOR_CORE", ROLE_COMPUTE}, {"AI_CPU", ROLE_COMPUTE},
    {"MIX_AI", ROLE_COMPUTE},  {"DSA_SQE", ROLE_COMPUTE},        {"MEMCPY_ASYNC", ROLE_COPY},
};

static bool has_prefix_before(Slice text, const char *ending) {
    size_t length = strlen(ending);
    return text.length > length && slice_is(slice_from(text, text.length - length), ending);
}

Role role_of_category(Slice category) {
    for (size_t i = 0; i < COUNT_OF(CATEGORIES); i++)
        if (slice_is(category, CATEGORIES[i].word)) return CATEGORIES[i].role;

    for (size_t i = 0; i < COUNT_OF(CATEGORY_ENDINGS); i++)
        if (has_prefix_before(category, CATEGORY_ENDINGS[i].word)) return CATEGORY_ENDINGS[i].role;
    return ROLE_NONE;
}

static Role role_on_ascend(const Event *event) {
    if (slice_starts(event->name.text, "hcom_") && event_arg(event, "data_type").type) return ROLE_COMM;

    Slice type = event_arg(event, "Task Type").text;
    for (size_t i = 0; i < COUNT_OF(TASK_TYPES); i++)
        if (slice_starts(type, TASK_TYPES[i].word)) return TASK_TYPES[i].role;
    return type.at ? ROLE_SUMMARY : ROLE_NONE;
}

static Role role_on_mtia(Slice name) {
    if (slice_starts(name, "event_record") || slice_starts(name, "event_wait")) return ROLE_SUMMARY;
    return slice_starts(name, "dma_request") ? ROLE_COPY : ROLE_COMPUTE;
}

Role refine_role(Role role, const Event *event) {
    if (role == ROLE_NONE && !event->cat.text.length) return role_on_ascend(event);
    if (role != ROLE_COMPUTE) return role;
    if (slice_starts(event->cat.text, "mtia_")) return role_on_mtia(event->name.text);
    return event_arg(event, "Collective name").type ? ROLE_COMM : ROLE_COMPUTE;
}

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

bool classify_kernels(Run *run, const char *more_comm, Error *error) {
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
