/* What each event does, by its category, its arguments and its name, on every back end. */
#include "kineto.h"

typedef struct {
    const char *word;
    Role role;
} RoleWord;

static const RoleWord CATEGORIES[] = {
    {"cpu_op", ROLE_OPERATOR},
    {"nvtx", ROLE_OPERATOR}, /* these two are in a saved export of a vendor's profiler */
    {"roctx", ROLE_OPERATOR},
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
