/* Kernels, copies, sets and whole graphs. */
#include "nsys.h"

#include <inttypes.h>

enum { START, END, DEVICE, STREAM, PROCESS, CORRELATION, CONTEXT, OWN };
#define DEVICE_COLUMNS "start", "end", "deviceId", "streamId", "globalPid", "correlationId", "contextId"

static void add_work(NsysReader *reader, const Rows *rows, uint32_t site) {
    Recorder *recorder = &reader->recorder;
    int64_t process = process_of(row_integer_or(rows, PROCESS, 0)), device = row_integer_or(rows, DEVICE, 0);
    uint32_t stream = recorder_stream(recorder, process, device, row_integer_or(rows, STREAM, 0), TRACK_STREAM);

    int64_t context = 0;
    if (row_integer(rows, CONTEXT, &context) && device >= 0 && device < NONE)
        map_put(&reader->devices, context_key(process, context), (uint32_t)device);

    recorder_correlate(recorder, recorder_add(recorder, rows, stream, site, false),
                       row_integer_or(rows, CORRELATION, -1));
}

static uint32_t new_site(NsysReader *reader, uint64_t key, Slice name, const char *category, Role role) {
    uint32_t site = recorder_site(&reader->recorder, name, category, role);

    map_put(&reader->sites, key, site);
    return site;
}

/* The short name merges too much, and serves only where the full one is missing. */
static void add_kernel(NsysReader *reader, const Rows *rows) {
    enum { FULL_NAME = OWN, SHORT_NAME };
    int64_t id = -1;
    int column = row_integer(rows, FULL_NAME, &id) ? FULL_NAME : SHORT_NAME;
    if (column == SHORT_NAME) row_integer(rows, SHORT_NAME, &id);

    uint32_t site = map_get(&reader->sites, (uint64_t)id);
    if (site == NONE) site = new_site(reader, (uint64_t)id, string_in(reader, rows, column), "kernel", ROLE_COMPUTE);
    add_work(reader, rows, site);
}

static const char *word_for(const char *const *words, size_t count, int64_t code) {
    return code >= 0 && (uint64_t)code < count && words[code] ? words[code] : "Unknown";
}

static const char *memory_word(int64_t kind) {
    static const char *const words[] = {"Pageable", "Pinned",        "Device",        "Array",
                                        "Managed",  "Device Static", "Managed Static"};
    return word_for(words, COUNT_OF(words), kind);
}

/* Named as PyTorch names them, so that the two compare. */
static void add_copy(NsysReader *reader, const Rows *rows) {
    static const char *const directions[] = {NULL,   "HtoD",         "DtoH",         "HtoA",        "AtoH",
                                             "AtoA", "AtoD",         "DtoA",         "DtoD",        "HtoH",
                                             "PtoP", "Unified HtoD", "Unified DtoH", "Unified DtoD"};
    enum { DIRECTION = OWN, FROM, TO };
    int64_t direction = row_integer_or(rows, DIRECTION, -1), from = row_integer_or(rows, FROM, -1),
            to = row_integer_or(rows, TO, -1);
    uint64_t key = pair_key((uint32_t)direction, (uint32_t)from << 16 | (uint16_t)to);

    uint32_t site = map_get(&reader->sites, key);
    if (site == NONE) {
        char *name = xformat("Memcpy %s (%s -> %s)", word_for(directions, COUNT_OF(directions), direction),
                             memory_word(from), memory_word(to));
        site = new_site(reader, key, slice_of(name), "gpu_memcpy", ROLE_COPY);
        free(name);
    }
    add_work(reader, rows, site);
}

static void add_set(NsysReader *reader, const Rows *rows) {
    enum { DEVICE_MEMORY = 2 };
    int64_t kind = row_integer_or(rows, OWN, DEVICE_MEMORY);

    uint32_t site = map_get(&reader->sites, (uint64_t)kind);
    if (site == NONE)
        site = new_site(reader, (uint64_t)kind, slice_of(label_format("Memset (%s)", memory_word(kind)).text),
                        "gpu_memset", ROLE_COPY);
    add_work(reader, rows, site);
}

/* By default nsys records a graph as one piece, without its kernels. */
static void add_graph(NsysReader *reader, const Rows *rows) {
    Label name = label_format("Graph %" PRId64, row_integer_or(rows, OWN, 0));

    add_work(reader, rows, recorder_site(&reader->recorder, slice_of(name.text), "kernel", ROLE_COMPUTE));
    warn(&reader->recorder.run->warnings, WARN_IGNORED, run_location(reader->recorder.run, NO_OFFSET),
         "a graph was recorded whole, and counts as compute; --cuda-graph-trace=node records its kernels");
}

bool read_devices(NsysReader *reader) {
    static const char *const of_kernels[] = {DEVICE_COLUMNS, "demangledName", "shortName", NULL};
    static const char *const of_copies[] = {DEVICE_COLUMNS, "copyKind", "srcKind", "dstKind", NULL};
    static const char *const of_sets[] = {DEVICE_COLUMNS, "memKind", NULL};
    static const char *const of_graphs[] = {DEVICE_COLUMNS, "graphId", NULL};

    return read_table(reader, CUPTI "KERNEL", of_kernels, STREAM + 1, add_kernel) &&
           read_table(reader, CUPTI "MEMCPY", of_copies, STREAM + 1, add_copy) &&
           read_table(reader, CUPTI "MEMSET", of_sets, STREAM + 1, add_set) &&
           read_table(reader, CUPTI "GRAPH_TRACE", of_graphs, STREAM + 1, add_graph) && read_models(reader);
}
