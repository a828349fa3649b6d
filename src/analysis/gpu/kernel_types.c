/* What a kernel does, as far as its name tells. */
#include "work.h"

#include <regex.h>

/* The first that matches counts. Collectives and the driver's copies are known by their roles. */
static const struct {
    const char *type, *pattern;
} RULES[] = {
    {"elementwise", "^triton_poi"},
    {"reduce", "^triton_(red|per)"},
    {"attention", "flash_|fmha|attn|attention|sdpa"},
    {"norm", "norm($|[^a]|a$|a[^l])|bn_[fb]w"},
    {"conv", "conv($|[^e]|e$|e[^r]|er$|er[^t])|cudnn|fprop|dgrad|wgrad|^igemm_|bwd_weight"},
    {"gemm", "gemm|gemv|cijk_|nvjet|matmul|^bmm_|splitkreduce"},
    {"copy", "copy|catarray|transpose|nchwtonhwc|nhwctonchw"},
    {"reduce", "reduce|softmax"},
    {"elementwise", "elementwise|multi_tensor_apply|act_and_mul|subtensorop"},
};

static const char *type_of(const Run *run, const Site *site, const regex_t *patterns) {
    if (site->role == ROLE_COMM) return "comm";
    if (site->role == ROLE_COPY) return "copy";

    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        if (regexec(&patterns[i], run_text(run, site->slot[SITE_NAME]), 0, NULL, 0) == 0) return RULES[i].type;
    return "other";
}

bool prepare_kernel_type(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress, (void)error;

    regex_t patterns[COUNT_OF(RULES)];
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        if (regcomp(&patterns[i], RULES[i].pattern, REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0) alloc_failed();

    for (size_t i = 0; i < run->sites.count; i++) {
        Site *site = &run->sites.at[i];
        if (role_is_work(site->role)) site->slot[key->slot] = run_intern(run, type_of(run, site, patterns));
    }

    for (size_t i = 0; i < COUNT_OF(RULES); i++) regfree(&patterns[i]);
    return true;
}
