/* Element types, and what each device can do with them at best. */
#include "parts.h"

#define TERA 1e12
#define GIGA 1e9

ElementType element_type(const char *dtype) {
    static const struct {
        const char *in_operators, *in_collectives;
        int bytes;
        Math math;
    } types[] = {
        {"double", "Double", 8, MATH_OTHER},
        {"long int", "Long", 8, MATH_OTHER},
        {"long", "Long", 8, MATH_OTHER},
        {"float", "Float", 4, MATH_FP32},
        {"int", "Int", 4, MATH_OTHER},
        {"short int", "Short", 2, MATH_OTHER},
        {"c10::Half", "Half", 2, MATH_FP16},
        {"c10::BFloat16", "BFloat16", 2, MATH_BF16},
        {"bool", "Bool", 1, MATH_OTHER},
        {"signed char", "Char", 1, MATH_OTHER},
        {"unsigned char", "Byte", 1, MATH_OTHER},
    };
    if (!dtype) return (ElementType){.bytes = NAN};

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (same_text(dtype, types[i].in_operators) || same_text(dtype, types[i].in_collectives))
            return (ElementType){.bytes = types[i].bytes, .math = types[i].math};

    if (strstr(dtype, "Float8_")) return (ElementType){.bytes = 1, .math = MATH_FP8};
    return (ElementType){.bytes = NAN, .is_compound = strcasestr(dtype, "complex") || ends_with(dtype, "_x2")};
}

Math math_of_kernel(const char *name) {
    static const struct {
        const char *word;
        Math math;
    } words[] = {{"tf32", MATH_TF32}, {"xf32", MATH_TF32}, {"tensorop", MATH_TF32}, {"sgemm", MATH_FP32},
                 {"ffma", MATH_FP32}, {"simt", MATH_FP32}, {"scudnn", MATH_FP32}};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(name, words[i].word)) return words[i].math;
    return MATH_OTHER;
}

struct DeviceModel {
    const char *name;
    double gbps;
    double tflops[MATHS]; /* dense; 0 where it has none */
};

#define PEAKS(fp32, tf32, fp16, bf16, fp8)                                                                             \
    { [MATH_FP32] = (fp32), [MATH_TF32] = (tf32), [MATH_FP16] = (fp16), [MATH_BF16] = (bf16), [MATH_FP8] = (fp8) }

/* Whole names only: other variants of a chip have other clocks and memories. An MI250 is two devices. */
static const DeviceModel MODELS[] = {
    {"Tesla V100-SXM2-16GB", 900, PEAKS(15.7, 0, 125, 0, 0)},
    {"Tesla V100-SXM2-32GB", 900, PEAKS(15.7, 0, 125, 0, 0)},
    {"NVIDIA A100-SXM4-40GB", 1555, PEAKS(19.5, 156, 312, 312, 0)},
    {"NVIDIA A100-SXM4-80GB", 2039, PEAKS(19.5, 156, 312, 312, 0)},
    {"NVIDIA H100 80GB HBM3", 3350, PEAKS(67, 494.5, 989, 989, 1979)},
    {"NVIDIA H200", 4800, PEAKS(67, 494.5, 989, 989, 1979)},
    {"NVIDIA B200", 8000, PEAKS(80, 1125, 2250, 2250, 4500)},
    {"AMD Instinct MI250", 1600, PEAKS(45.3, 0, 181, 181, 0)},
    {"AMD Instinct MI300X", 5300, PEAKS(163.4, 653.7, 1307.4, 1307.4, 2614.9)},
    {"AMD Instinct MI300X VF", 5300, PEAKS(163.4, 653.7, 1307.4, 1307.4, 2614.9)},
};

const DeviceModel *model_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(MODELS); i++)
        if (same_text(name, MODELS[i].name)) return &MODELS[i];
    return NULL;
}

static double flop_peak(const Run *run, const DeviceModel *model, Math math) {
    if (run->stated_peaks.flop > 0) return run->stated_peaks.flop;
    return model && model->tflops[math] > 0 ? model->tflops[math] * TERA : NAN;
}

Roof roof_of(const Run *run, const DeviceModel *model, Math math, Math on_floats) {
    Math slowest = math, fastest = math;
    if (math == MATH_FP32 && model && model->tflops[MATH_TF32] > 0) {
        if (on_floats != MATH_FP32) fastest = MATH_TF32;
        if (on_floats == MATH_TF32) slowest = MATH_TF32;
    }

    Roof roof = {.least_flop = flop_peak(run, model, slowest),
                 .most_flop = flop_peak(run, model, fastest),
                 .bytes = model ? model->gbps * GIGA : NAN};
    if (run->stated_peaks.bytes > 0) roof.bytes = run->stated_peaks.bytes;
    return roof;
}
