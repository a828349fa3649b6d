#include "inputs.h"
#include "tracetop/analysis/gpu.h"

enum { MOST_VALUES = 16, MOST_SETTINGS = 6 };

/* Where _scaled_mm had its result's type before its scales became required. Now a tensor is there. */
enum { EARLY_TYPE_PLACE = 3 };

typedef enum {
    AS_NUMBERS,   /* "[2, 2]", "1" or "True" */
    AS_GRADIENTS, /* a mask, whose first two are the input's and the weight's */
    AS_TYPE_SIZE, /* the number of a ScalarType */
} Spelling;

/* A setting that is among an operator's Concrete Inputs. */
typedef struct {
    const char *name;
    size_t place;
    Spelling spelling;
} Setting;

typedef struct {
    const char *name;
    const char *fixed;
    Setting settings[MOST_SETTINGS];
} Signature;

#define SDPA "aten::_scaled_dot_product_"
#define ATTENTION "formula=attention q=0 k=1 v=2"
#define ATTENTION_BACKWARD "formula=attention_backward q=1 k=2 v=3"

/* Neither wrappers such as linear and conv2d nor inner operators such as _convolution are here. */
static const Signature SIGNATURES[] = {
    {"aten::mm", "formula=product a=0 b=1", {{0}}},
    {"aten::bmm", "formula=product a=0 b=1", {{0}}},
    {"aten::addmm", "formula=product a=1 b=2 bias=0", {{0}}},
    {"aten::_addmm_activation", "formula=product a=1 b=2 bias=0", {{0}}},
    {"aten::baddbmm", "formula=product a=1 b=2 bias=0", {{0}}},
    {"aten::_scaled_mm", "formula=product a=0 b=1", {{"result_size", 6, AS_TYPE_SIZE}}},
    {"aten::convolution",
     "formula=convolution x=0 w=1",
     {{"stride", 3, AS_NUMBERS},
      {"padding", 4, AS_NUMBERS},
      {"dilation", 5, AS_NUMBERS},
      {"transposed", 6, AS_NUMBERS},
      {"output_padding", 7, AS_NUMBERS},
      {"groups", 8, AS_NUMBERS}}},
    {"aten::convolution_backward",
     "formula=convolution_backward y=0 x=1 w=2",
     {{"transposed", 7, AS_NUMBERS}, {"gradients", 10, AS_GRADIENTS}}},
    {SDPA "flash_attention", ATTENTION, {{"causal", 4, AS_NUMBERS}}},
    {SDPA "efficient_attention", ATTENTION, {{"causal", 6, AS_NUMBERS}}},
    {SDPA "cudnn_attention", ATTENTION, {{"causal", 6, AS_NUMBERS}}},
    {SDPA "flash_attention_backward", ATTENTION_BACKWARD, {{"causal", 11, AS_NUMBERS}}},
    {SDPA "efficient_attention_backward", ATTENTION_BACKWARD, {{"causal", 11, AS_NUMBERS}}},
    {SDPA "cudnn_attention_backward", ATTENTION_BACKWARD, {{"causal", 14, AS_NUMBERS}}},
    /* As they were in 2021. */
    {"aten::cudnn_convolution_backward", "formula=convolution_backward x=0 y=1 w=2 transposed=0", {{0}}},
    {"aten::cudnn_convolution_backward_input", "formula=gradient", {{0}}},
    {"aten::cudnn_convolution_backward_weight", "formula=gradient", {{0}}},
};

void input_cache_free(InputCache *cache) {
    vec_free(&cache->signature_of_name);
    strings_free(&cache->raw_values);
    map_free(&cache->settings);
    vec_free(&cache->scratch);
}

/* COUNT_OF(SIGNATURES) if it has none. */
static uint32_t find_signature(const Run *run, InputCache *cache, StrId name) {
    vec_extend(&cache->signature_of_name, (size_t)name + 1, 0xFF);
    uint32_t *known = &cache->signature_of_name.at[name];
    if (*known != NONE) return *known;

    *known = 0;
    while (*known < COUNT_OF(SIGNATURES) && !same_text(run_text(run, name), SIGNATURES[*known].name)) (*known)++;
    return *known;
}

/* How many there are; 0 unless all are whole numbers or truths. */
static size_t read_values(Slice rest, uint64_t values[MOST_VALUES]) {
    if (!rest.at) return 0;
    if (slice_starts(rest, "[") && rest.at[rest.length - 1] == ']') rest = (Slice){rest.at + 1, rest.length - 2};

    size_t count = 0;
    Slice piece;
    while (slice_split(&rest, ',', &piece)) {
        if (count == MOST_VALUES) return 0;

        piece = slice_trim(piece);
        if (slice_is(piece, "True") || slice_is(piece, "False")) values[count] = slice_is(piece, "True");
        else if (!parse_u64(piece, &values[count])) return 0;
        count++;
    }
    return count;
}

/* Two bytes, as nearly always, unless the trace says otherwise. */
static int size_of_result(const uint64_t *values, size_t count) {
    enum { FLOAT = 6, FIRST_FLOAT8 = 23, LAST_FLOAT8 = 26 };

    if (count == 1 && values[0] == FLOAT) return 4;
    return count == 1 && values[0] >= FIRST_FLOAT8 && values[0] <= LAST_FLOAT8 ? 1 : 2;
}

static void write_setting(Text *text, const Setting *setting, JsonValue inputs) {
    uint64_t values[MOST_VALUES] = {0};
    size_t count = read_values(json_at(inputs, setting->place).text, values);
    if (!count && setting->spelling == AS_TYPE_SIZE)
        count = read_values(json_at(inputs, EARLY_TYPE_PLACE).text, values);

    switch (setting->spelling) {
    case AS_NUMBERS:
        if (count) text_printf(text, " %s=", setting->name);
        for (size_t i = 0; i < count; i++) text_printf(text, "%s%llu", i ? "," : "", (unsigned long long)values[i]);
        break;
    case AS_GRADIENTS:
        if (count >= 2) text_printf(text, " %s=%d", setting->name, (values[0] != 0) + (values[1] != 0));
        break;
    case AS_TYPE_SIZE: text_printf(text, " %s=%d", setting->name, size_of_result(values, count)); break;
    }
}

static void write_settings(Text *text, const Signature *signature, JsonValue inputs) {
    text_add(text, signature->fixed);
    for (size_t i = 0; i < MOST_SETTINGS && signature->settings[i].name; i++)
        write_setting(text, &signature->settings[i], inputs);
}

/* Each spelling of the values is read only once. */
static StrId intern_settings(Run *run, InputCache *cache, uint32_t index, const Event *event) {
    const Signature *signature = &SIGNATURES[index];
    JsonValue inputs = signature->settings[0].name ? event_arg(event, "Concrete Inputs") : (JsonValue){0};

    uint64_t key = pair_key(index, intern(&cache->raw_values, inputs.text));
    StrId settings = map_get(&cache->settings, key);
    if (settings != NONE) return settings;

    cache->scratch.count = 0;
    write_settings(&cache->scratch, signature, inputs);

    settings = intern(&run->strings, text_slice(&cache->scratch));
    map_put(&cache->settings, key, settings);
    return settings;
}

StrId settings_by_name(Run *run, StrId name) {
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++) {
        const Signature *signature = &SIGNATURES[i];
        if (!same_text(run_text(run, name), signature->name)) continue;

        Text text = {0};
        write_settings(&text, signature, (JsonValue){0});
        StrId settings = intern(&run->strings, text_slice(&text));
        vec_free(&text);
        return settings;
    }
    return NO_STR;
}

void describe_operator(ChromeReader *reader, InputCache *cache, const Event *event, Site *site) {
    Run *run = reader_run(reader);
    if (site->slot[SLOT_SHAPES])
        site->slot[SLOT_DTYPE] = reader_intern_string(reader, json_at(event_arg(event, "Input type"), 0));

    uint32_t signature = find_signature(run, cache, site->slot[SITE_NAME]);
    if (signature < COUNT_OF(SIGNATURES)) site->slot[SLOT_SETTINGS] = intern_settings(run, cache, signature, event);
}

void describe_collective(ChromeReader *reader, InputCache *cache, const Event *event, Site *site) {
    Run *run = reader_run(reader);
    site->slot[SLOT_DTYPE] = reader_intern_string(reader, event_arg(event, "dtype"));

    StrId name = reader_intern_string(reader, event_arg(event, "Collective name"));
    if (!name) return;

    Text *text = &cache->scratch;
    uint64_t in = 0, out = 0, ranks = 0;
    text->count = 0;
    if (parse_u64(event_arg(event, "In msg nelems").text, &in) &&
        parse_u64(event_arg(event, "Out msg nelems").text, &out))
        text_printf(text, "elements=%llu ", (unsigned long long)MAX(in, out));
    if (parse_u64(event_arg(event, "Group size").text, &ranks))
        text_printf(text, "ranks=%llu ", (unsigned long long)ranks);

    text_printf(text, "collective=%s", run_text(run, name));
    site->slot[SLOT_SETTINGS] = intern(&run->strings, text_slice(text));
}
