/* Writes a synthetic trace of a given shape and number of spans to standard output, the same on every run. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Nanoseconds, printed as microseconds. */
#define US "%" PRIu64 ".%03" PRIu64
#define AS_US(ns) (ns) / 1000, (ns) % 1000

static uint64_t spans_left;

static unsigned random_below(unsigned limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((state >> 32) * limit >> 32);
}

/* Small values are the common ones, as with the names in a real profile. */
static unsigned skewed_below(unsigned limit) { return random_below(random_below(limit) + 1); }

static bool take_spans(uint64_t count) {
    if (spans_left < count) return false;
    spans_left -= count;
    return true;
}

static void open_events(void) { puts("{\"traceEvents\":["); }

static void close_events(void) {
    puts("{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"benchmark\"}}\n]}");
}

static void complete_event(unsigned name, unsigned thread, uint64_t start, uint64_t duration) {
    printf("{\"name\":\"function_%u\",\"cat\":\"compute\",\"ph\":\"X\",\"ts\":" US ",\"dur\":" US
           ",\"pid\":1,\"tid\":%u},\n",
           name, AS_US(start), AS_US(duration), thread);
}

static void edge_event(char phase, unsigned name, unsigned thread, uint64_t time) {
    printf("{\"name\":\"function_%u\",\"cat\":\"compute\",\"ph\":\"%c\",\"ts\":" US ",\"pid\":1,\"tid\":%u},\n", name,
           phase, AS_US(time), thread);
}

/* A call and those below it. A complete event is written when it ends, as tracers do. */
static void call(unsigned thread, uint64_t *now, unsigned depth, unsigned caller, bool as_pair) {
    if (!take_spans(1)) return;
    unsigned name = (caller * 7 + skewed_below(12) + 1) % 500;
    uint64_t start = *now += 20 + random_below(500);
    if (as_pair) edge_event('B', name, thread, start);
    for (unsigned children = depth < 4 ? random_below(4) : 0; children--;) call(thread, now, depth + 1, name, as_pair);
    *now += 100 + skewed_below(40000);
    if (as_pair) edge_event('E', name, thread, *now);
    else complete_event(name, thread, start, *now - start);
}

static void write_calls(unsigned threads, bool as_pairs) {
    uint64_t *clocks = calloc(threads, sizeof *clocks);
    if (!clocks) abort();
    for (unsigned i = 0; i < threads; i++) clocks[i] = 100000000000;
    open_events();
    while (spans_left) {
        unsigned thread = random_below(threads);
        call(thread + 1, &clocks[thread], 0, 0, as_pairs);
    }
    close_events();
    free(clocks);
}

static void write_short(void) { write_calls(8, false); }
static void write_pairs(void) { write_calls(8, true); }
static void write_tracks(void) { write_calls(10000, false); }

static void write_names(void) {
    open_events();
    for (uint64_t i = 0; i < spans_left; i++) complete_event((unsigned)i, 1, i * 5000, 100 + random_below(4000));
    close_events();
}

static void write_deep(void) {
    enum { DEPTH = 10000, STEP = 1000 };
    open_events();
    for (uint64_t i = 0; i < spans_left; i++) {
        uint64_t level = i % DEPTH;
        complete_event((unsigned)(level % 500), 1, ((i - level) * 2 + level) * STEP, (DEPTH - level) * 2 * STEP - 500);
    }
    close_events();
}

static void write_overlapping(void) {
    open_events();
    for (uint64_t i = 0; i < spans_left; i++) complete_event(skewed_below(500), 1, i * 1000, spans_left * 1000);
    close_events();
}

static void write_reversed(void) {
    open_events();
    for (uint64_t i = spans_left; i--;) complete_event(skewed_below(500), 1, i * 5000, 100 + random_below(4000));
    close_events();
}

/* Over 4 KiB an event. Only the last one has the argument "last". */
static void write_bulky(void) {
    open_events();
    for (uint64_t i = 0; i < spans_left; i++)
        printf("{\"name\":\"function_%u\",\"ph\":\"X\",\"ts\":%" PRIu64
               ",\"dur\":3,\"pid\":1,\"tid\":1,\"args\":{\"note\":\"%04300d\"%s}},\n",
               skewed_below(500), i * 5, 0, i + 1 == spans_left ? ",\"last\":1" : "");
    close_events();
}

/* Each ends 3,000 requests after it began. */
static void write_async(void) {
    enum { IN_FLIGHT = 3000 };
    open_events();
    for (uint64_t i = 0; i < spans_left + IN_FLIGHT; i++) {
        static const char format[] = "{\"name\":\"request\",\"cat\":\"net\",\"ph\":\"%c\",\"id\":%" PRIu64
                                     ",\"ts\":%" PRIu64 ",\"pid\":1,\"tid\":1,\"args\":{\"%s\":%u}},\n";
        if (i < spans_left) printf(format, 'b', i, i * 10, "bytes", random_below(100000));
        if (i >= IN_FLIGHT) printf(format, 'e', i - IN_FLIGHT, i * 10 + 5, "status", 200 + random_below(5));
    }
    close_events();
}

static void write_daisy(void) {
    open_events();
    for (uint64_t i = 0; i < spans_left; i++) {
        unsigned region = skewed_below(40);
        printf(
            "%s{\"name\":\"main [L%u-%u]\",\"cat\":\"region,daisy\",\"ph\":\"X\",\"ts\":%" PRIu64
            ",\"dur\":%u,\"pid\":1,\"tid\":1,\"args\":{\"function\":\"main\",\"module\":\"gemm.c\","
            "\"source_ranges\":[{\"file\":\"gemm.c\",\"from\":{\"line\":%u,\"col\":1},\"to\":{\"line\":%u,\"col\":2}}],"
            "\"docc\":{\"sdfg_name\":\"main\",\"sdfg_file\":\"main.json\",\"arg_capture_path\":\"\",\"features_file\":"
            "\"\","
            "\"opt_report_file\":\"\",\"element_id\":%u,\"loopnest_index\":0,\"element_type\":\"map\",\"loop_info\":{"
            "\"loopnest_index\":0,"
            "\"num_loops\":2,\"num_maps\":2,\"num_fors\":0,\"num_whiles\":0,\"max_depth\":2,\"is_perfectly_nested\":"
            "true,"
            "\"is_perfectly_parallel\":true,\"is_elementwise\":false,\"has_side_effects\":false}},"
            "\"target_type\":\"SEQUENTIAL\",\"metrics\":{\"CYCLES\":%u,\"INSTRUCTIONS\":%u}}}",
            i ? ",\n" : "", region * 10, region * 10 + 5, i * 100, 1 + skewed_below(90), region * 10, region * 10 + 5,
            region, random_below(300000), random_below(900000));
    }
    puts("\n]}");
}

enum { HOST_PID = 48211, STREAM = 7 };

typedef struct {
    uint64_t host, device; /* the time on each */
    unsigned external_id, correlation;
    bool is_lifelike; /* with flows and long kernel names */
} Profiler;

static void open_torch_event(const char *category, const char *name, bool on_device, uint64_t start, uint64_t end) {
    printf("  {\n    \"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": %d,\n    \"ts\": " US
           ", \"dur\": " US ",\n    \"args\": {\n      ",
           category, name, on_device ? 0 : HOST_PID, on_device ? STREAM : HOST_PID, AS_US(start), AS_US(end - start));
}

static void close_torch_event(void) { puts("\n    }\n  },"); }

static void launch_flow(bool on_device, unsigned correlation, uint64_t time) {
    printf("  {\n    \"ph\": \"%s\", \"id\": %u, \"pid\": %d, \"tid\": %d, \"ts\": " US
           ",\n    \"cat\": \"ac2g\", \"name\": \"ac2g\"%s\n  },\n",
           on_device ? "f" : "s", correlation, on_device ? 0 : HOST_PID, on_device ? STREAM : HOST_PID, AS_US(time),
           on_device ? ", \"bp\": \"e\"" : "");
}

static void launch_kernel(Profiler *profiler, unsigned kind, unsigned external_id) {
    if (!take_spans(2)) return;
    unsigned correlation = ++profiler->correlation;
    uint64_t start = profiler->host += 500;
    open_torch_event("cuda_runtime", "cudaLaunchKernel", false, start, profiler->host += 3000 + skewed_below(6000));
    printf("\"External id\": %u, \"cbid\": 211, \"correlation\": %u", external_id, correlation);
    close_torch_event();

    if (profiler->is_lifelike) launch_flow(false, correlation, start);

    char name[640];
    snprintf(name, sizeof name, "void at::native::elementwise_kernel<%u, at::native::Functor%u<float> >(int, float*)",
             128U << kind % 3, kind);
    for (size_t at = strlen(name); profiler->is_lifelike && at < 500; at = strlen(name))
        snprintf(name + at, sizeof name - at, "::{lambda(at::TensorIteratorBase&, c10::BFloat16)#%zu}", at % 7);
    start = 2000 + (profiler->device > profiler->host ? profiler->device : profiler->host);
    open_torch_event("kernel", name, true, start, profiler->device = start + 1000 + skewed_below(60000));
    printf("\"External id\": %u, \"device\": 0, \"stream\": %d, \"correlation\": %u, \"registers per thread\": %u, "
           "\"grid\": [%u, 1, 1], \"block\": [128, 1, 1]",
           external_id, STREAM, correlation, 16 + kind % 48, 32U << kind % 6);
    close_torch_event();
    if (profiler->is_lifelike) launch_flow(true, correlation, start);
}

static void run_operator(Profiler *profiler, unsigned depth, unsigned caller) {
    static const char *const verbs[] = {"linear", "addmm", "matmul", "layer_norm", "softmax", "copy_", "mul", "view"};
    if (!take_spans(1)) return;
    unsigned kind = (caller * 5 + skewed_below(16)) % 120, id = ++profiler->external_id, width = 64U << skewed_below(6);
    uint64_t start = profiler->host += 200 + random_below(3000);
    unsigned children = depth < 3 ? random_below(3) : 0;
    if (!children && random_below(2)) launch_kernel(profiler, kind, id);
    while (children--) run_operator(profiler, depth + 1, kind);
    char name[40];
    snprintf(name, sizeof name, "aten::%s_%u", verbs[kind % COUNT_OF(verbs)], kind / 8);
    open_torch_event("cpu_op", name, false, start, profiler->host += 500 + skewed_below(20000));
    printf("\"External id\": %u,\"Record function id\": 0, \"Concrete Inputs\": [\"\", \"\"], \"Input type\": "
           "[\"float\", \"float\"], \"Input Dims\": [[32, 128, %u], [%u, 768]], \"Fwd thread id\": 0, \"Ev Idx\": %u",
           id, width, width, id - 1);
    close_torch_event();
}

/* Deep Python frames above each operator, as with_stack records them. */
static void run_frame(Profiler *profiler, unsigned depth, unsigned caller) {
    if (!take_spans(1)) return;
    unsigned function = (caller * 3 + skewed_below(4) + 1) % 900, id = ++profiler->external_id;
    uint64_t start = profiler->host += 300;

    unsigned children = depth >= 40 ? 0 : 1 + (random_below(8) == 0);
    if (!children) run_operator(profiler, 1, function);
    while (children--) run_frame(profiler, depth + 1, function);

    char name[80];
    snprintf(name, sizeof name, "torch/nn/modules/module_%u.py(%u): forward_%u", function % 40, function * 7, function);
    open_torch_event("python_function", name, false, start, profiler->host += 200 + skewed_below(2000));
    printf("\"Python parent id\": %u, \"Python id\": %u, \"Ev Idx\": %u", id - 1, id, id);
    close_torch_event();
}

static void write_steps(Profiler profiler, void (*run)(Profiler *, unsigned, unsigned), int calls) {
    profiler.host = 4458676522690655;
    puts("{\n  \"schemaVersion\": 1,\n  \"deviceProperties\": [{\"id\": 0, \"name\": \"GPU\"}],\n  \"traceEvents\": [");
    for (unsigned step = 0; take_spans(1); step++) {
        uint64_t start = profiler.host += 1000;
        for (int i = 0; i < calls; i++) run(&profiler, 0, 0);
        char name[40];
        snprintf(name, sizeof name, "ProfilerStep#%u", step);
        open_torch_event("user_annotation", name, false, start, profiler.host += 1000);
        printf("\"External id\": %u", ++profiler.external_id);
        close_torch_event();
    }
    close_events();
}

static void write_pytorch(void) { write_steps((Profiler){0}, run_operator, 1000); }
static void write_stacks(void) { write_steps((Profiler){.is_lifelike = true}, run_frame, 20); }

static void memory_event(uint64_t time, uint64_t address, int64_t bytes, int64_t level) {
    printf("  {\"ph\": \"i\", \"cat\": \"cpu_instant_event\", \"s\": \"t\", \"name\": \"[memory]\", \"pid\": %d, "
           "\"tid\": %d, "
           "\"ts\": " US ", \"args\": {\"Total Reserved\": 4000000000, \"Total Allocated\": %" PRId64
           ", \"Bytes\": %" PRId64 ", \"Addr\": %" PRIu64 ", \"Device Id\": 0, \"Device Type\": 1}},\n",
           HOST_PID, HOST_PID, AS_US(time), level, bytes, address);
}

enum { MODEL_LAYERS = 24, LAYER_OPERATORS = 6, RESULT_BYTES = 1 << 20 };

/* `place` counts the operators of a step. Each allocates its result. */
static void run_model_operator(Profiler *profiler, unsigned place) {
    static const char *const names[LAYER_OPERATORS] = {
        "aten::native_layer_norm", "aten::mm", "aten::add", "aten::mm", "aten::gelu", "aten::mm"};
    if (!take_spans(1)) return;
    unsigned kind = place % LAYER_OPERATORS, id = ++profiler->external_id;
    uint64_t start = profiler->host += 200 + random_below(3000);

    memory_event(profiler->host += 300, (place + 1ULL) * RESULT_BYTES, RESULT_BYTES, (place + 1LL) * RESULT_BYTES);
    launch_kernel(profiler, kind, id);
    open_torch_event("cpu_op", names[kind], false, start, profiler->host += 500 + skewed_below(9000));
    printf("\"External id\": %u, \"Concrete Inputs\": [\"\", \"\"], \"Input type\": [\"c10::Half\", \"c10::Half\"], "
           "\"Input Dims\": [[256, %u], [%u, 768]]",
           id, 64U << kind, 64U << kind);
    close_torch_event();
}

static void synchronize(Profiler *profiler) {
    if (!take_spans(1)) return;
    uint64_t start = profiler->host += 500;

    profiler->host = 4000 + (profiler->device > start ? profiler->device : start);
    open_torch_event("cuda_runtime", "cudaStreamSynchronize", false, start, profiler->host);
    printf("\"correlation\": %u", ++profiler->correlation);
    close_torch_event();
}

/* Steps of a model with layers, matrix products and allocations: something for each analysis to do. */
static void write_model(void) {
    Profiler profiler = {.host = 4458676522690655};
    puts("{\"schemaVersion\": 1, \"deviceProperties\": [{\"id\": 0, \"name\": \"NVIDIA H200\"}], \"traceEvents\": [");

    for (unsigned step = 0; take_spans(1); step++) {
        uint64_t start = profiler.host += 1000;
        for (unsigned place = 0; place < MODEL_LAYERS * LAYER_OPERATORS; place++) run_model_operator(&profiler, place);
        synchronize(&profiler);
        for (unsigned left = MODEL_LAYERS * LAYER_OPERATORS; left > 0; left--)
            memory_event(profiler.host += 100, (uint64_t)left * RESULT_BYTES, -RESULT_BYTES,
                         (left - 1LL) * RESULT_BYTES);

        char name[40];
        snprintf(name, sizeof name, "ProfilerStep#%u", step);
        open_torch_event("user_annotation", name, false, start, profiler.host += 1000);
        close_torch_event();
    }
    close_events();
}

/* Writes a phase that takes `inner` nanoseconds and a little more, and returns its time. */
static uint64_t timing(const char *phase, uint64_t inner) {
    uint64_t ns = inner + 100 + skewed_below(200000);
    if (take_spans(1)) printf("TIMING:%s:%" PRIu64 ".%06" PRIu64 "\n", phase, ns / 1000000, ns % 1000000);
    return ns;
}

static uint64_t timing_with_children(const char *phase, const char *const *children) {
    uint64_t inner = 0;
    while (*children) inner += timing(*children++, 0);
    return timing(phase, inner);
}

static uint64_t time_solution(void) {
    static const char *const plain[] = {"solution_selection", "pre_solution", "kernel_solving", "warmup_runs"};
    static const char *const validation[] = {"validate_gpu_readback", "validate_element_comparison", NULL};
    static const char *const runs[] = {"gpu_kernel_execution", "gpu_kernel_execution", NULL};
    static const char *const after[] = {"post_solution_perf_calc", "post_solution_reporting", NULL};
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(plain); i++) total += timing(plain[i], 0);
    total += timing_with_children("validate_warmups", validation);
    total += timing_with_children("benchmark_runs", runs);
    return total + timing_with_children("post_solution", after);
}

static void write_tensile(void) {
    static const char *const before[] = {"cpu_data_init", "cpu_reference_gemm", NULL};
    enum { PROBLEMS = 50, SOLUTIONS = 20 };
    while (take_spans(2)) { /* set aside for the phases that close the run */
        uint64_t client = timing("hip_initialization", 0);
        for (int problem = 0; problem < PROBLEMS && spans_left; problem++) {
            unsigned m = 64U << random_below(6), n = 64U << random_below(6), k = 64U << random_below(6);
            printf("TIMING_CONTEXT:M=%u,N=%u,K=%u,batch=1,typeA=Float,typeD=Float\n", m, n, k);
            client += timing_with_children("pre_problem", before);
            for (int i = 0; i < SOLUTIONS; i++) client += time_solution();
        }
        spans_left += 2;
        timing("python_benchmark_problems", timing("python_client_execution", client));
    }
}

static void zone_row(unsigned core, const char *risc, bool is_kernel, bool is_end, uint64_t cycle, unsigned launch) {
    printf("0,%u,%u,%s,%d,%" PRIu64 ",0,%u,,,%.*s-%s,ZONE_%s,%d,/opt/tt-metal/tt_metal/hw/firmware/src/%s.cc,\n",
           1 + core % 8, 1 + core / 8, risc, is_kernel ? 27508 : 55711, cycle, launch, (int)strcspn(risc, "_"), risc,
           is_kernel ? "KERNEL" : "FW", is_end ? "END" : "START", is_kernel ? 77 : 433, is_kernel ? "kernel" : "main");
}

static void write_device(void) {
    static const char *const riscs[] = {"BRISC", "NCRISC", "TRISC_0", "TRISC_1", "TRISC_2"};
    enum { CORES = 64, LAUNCH_CYCLES = 100000 };
    puts("ARCH: wormhole_b0, CHIP_FREQ[MHz]: 1000, Max Compute Cores: 64\n"
         "PCIe slot, core_x, core_y, RISC processor type, timer_id, time[cycles since reset], data, run host ID, "
         "trace id, trace id counter, zone name, type, source line, source file, meta data");
    uint64_t launches = spans_left / (CORES * COUNT_OF(riscs) * 2) + 1;
    for (unsigned core = 0; core < CORES; core++) {
        for (size_t risc = 0; risc < COUNT_OF(riscs); risc++) {
            for (unsigned launch = 1; launch <= launches && take_spans(2); launch++) {
                uint64_t cycle = 6185997000000 + (uint64_t)launch * LAUNCH_CYCLES;
                for (int row = 0; row < 4; row++)
                    zone_row(core, riscs[risc], row == 1 || row == 2, row >= 2,
                             cycle += 100 + random_below(row == 2 ? 60000 : 2000), launch);
            }
        }
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*write)(void);
    } shapes[] = {{"short", write_short},       {"pytorch", write_pytorch},
                  {"model", write_model},       {"tensile", write_tensile},
                  {"device", write_device},     {"pairs", write_pairs},
                  {"names", write_names},       {"tracks", write_tracks},
                  {"deep", write_deep},         {"overlapping", write_overlapping},
                  {"reversed", write_reversed}, {"bulky", write_bulky},
                  {"stacks", write_stacks},     {"async", write_async},
                  {"daisy", write_daisy}};
    for (size_t i = 0; argc == 3 && i < COUNT_OF(shapes); i++) {
        if (strcmp(argv[1], shapes[i].name) != 0) continue;
        spans_left = strtoull(argv[2], NULL, 10);
        shapes[i].write();
        return fflush(stdout) != 0 || ferror(stdout);
    }
    fputs("Usage: generate SHAPE SPANS\nShapes:", stderr);
    for (size_t i = 0; i < COUNT_OF(shapes); i++) fprintf(stderr, " %s", shapes[i].name);
    fputc('\n', stderr);
    return 2;
}
