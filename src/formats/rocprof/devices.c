/* A rocpd recording's GPUs, kernels and copies. */
#include "rocpd.h"

static void add_agent(RocpdReader *reader, const Rows *rows) {
    enum { ID, TYPE, NUMBER, PRODUCT, ARCHITECTURE };
    int64_t id = row_integer_or(rows, ID, -1);
    Agent agent = {.is_gpu = slice_is(row_text(rows, TYPE), "GPU"), .number = row_integer_or(rows, NUMBER, id)};

    Slice model = row_text(rows, row_text(rows, PRODUCT).length ? PRODUCT : ARCHITECTURE);
    if (agent.is_gpu && model.length) agent.model = intern(&reader->recorder->run->strings, model);

    map_put(&reader->agent_places, (uint64_t)id, (uint32_t)reader->agents.count);
    vec_push(&reader->agents, agent);
}

/* NULL unless the column names a GPU. */
static const Agent *gpu_in(const RocpdReader *reader, const Rows *rows, int column) {
    int64_t id = 0;
    uint32_t place = row_integer(rows, column, &id) ? map_get(&reader->agent_places, (uint64_t)id) : NONE;

    return place != NONE && reader->agents.at[place].is_gpu ? &reader->agents.at[place] : NULL;
}

enum { START, END, PROCESS, NAME, AGENT, STREAM, EVENT, SOURCE_AGENT };

/* `tells_stream` is whether its launch's handle can be trusted to stand for its stream. */
static void add_work(RocpdReader *reader, const Rows *rows, const Agent *gpu, uint32_t site, bool tells_stream) {
    Recorder *recorder = reader->recorder;
    int64_t pid = rocpd_pid(reader, rows, PROCESS), stream = row_integer_or(rows, STREAM, 0);
    uint32_t track = recorder_stream(recorder, pid, gpu->number, stream, TRACK_STREAM);
    recorder->run->tracks.at[track].slot[SLOT_MODEL] = gpu->model;

    uint32_t span = recorder_add(recorder, rows, track, site, false);
    const RocpdEvent *event = rocpd_event(reader, rows, EVENT);
    if (!event || !event->value) return;

    recorder_correlate(recorder, span, event->value);
    if (tells_stream)
        waits_note_work(&reader->waits, track, (StreamPlace){gpu->number, stream, recorder_process(recorder, pid)},
                        event->value);
}

static Slice kernel_name(RocpdReader *reader, const Rows *rows, int64_t id) {
    Slice name = lookup_text(&reader->kernel_names, id);
    if (!name.length) name = lookup_text(&reader->mangled_names, id);

    if (!name.length)
        warn(&reader->recorder->run->warnings, WARN_BAD_VALUE, row_location(rows, &reader->recorder->place),
             "a kernel is not among the symbols, and is shown as (unnamed)");
    else if (ends_with(name.at, ".kd")) name.length -= strlen(".kd");
    return name;
}

static void add_kernel(RocpdReader *reader, const Rows *rows) {
    int64_t id = row_integer_or(rows, NAME, -1);
    uint32_t site = map_get(&reader->sites, (uint64_t)id);
    if (site == NONE) {
        site = recorder_site(reader->recorder, kernel_name(reader, rows, id), "kernel", ROLE_COMPUTE);
        map_put(&reader->sites, (uint64_t)id, site);
    }

    const Agent *gpu = gpu_in(reader, rows, AGENT);
    if (gpu) {
        add_work(reader, rows, gpu, site, true);
        return;
    }

    warn(&reader->recorder->run->warnings, WARN_BAD_VALUE, row_location(rows, &reader->recorder->place),
         "a kernel's agent is not among the GPUs; the agent's id serves as the GPU's number");
    add_work(reader, rows, &(Agent){.number = row_integer_or(rows, AGENT, 0)}, site, true);
}

static uint32_t copy_site(RocpdReader *reader, const Rows *rows) {
    uint64_t id = (uint64_t)row_integer_or(rows, NAME, -1);
    uint32_t site = map_get(&reader->sites, id);
    if (site != NONE) return site;

    Slice kind = rocpd_string(reader, rows, NAME);
    site = transfer_site(reader->recorder, kind);
    if (site == NONE) site = recorder_site(reader->recorder, kind, "gpu_memcpy", ROLE_COPY);
    map_put(&reader->sites, id, site);
    return site;
}

/* It goes to its destination if that is a GPU, and else to its source. */
static void add_copy(RocpdReader *reader, const Rows *rows) {
    const Agent *to = gpu_in(reader, rows, AGENT), *from = gpu_in(reader, rows, SOURCE_AGENT);
    bool is_between_gpus = to && from && to != from;

    if (to || from)
        add_work(reader, rows, to ? to : from, copy_site(reader, rows),
                 !is_between_gpus && row_integer_or(rows, STREAM, 0));
    else
        warn(&reader->recorder->run->warnings, WARN_IGNORED, row_location(rows, &reader->recorder->place),
             "a copy with no GPU at either end was passed over");
}

bool rocpd_read_devices(RocpdReader *reader) {
    static const char *const of_agents[] = {"id", "type", "type_index", "product_name", "name", NULL};
    static const char *const of_kernels[] = {"start",    "end",       "pid",      "kernel_id",
                                             "agent_id", "stream_id", "event_id", NULL};
    static const char *const of_copies[] = {"start",     "end",      "pid",          "name_id", "dst_agent_id",
                                            "stream_id", "event_id", "src_agent_id", NULL};

    return rocpd_read(reader, "info_agent", of_agents, 0, add_agent) &&
           rocpd_read(reader, "kernel_dispatch", of_kernels, AGENT + 1, add_kernel) &&
           rocpd_read(reader, "memory_copy", of_copies, AGENT + 1, add_copy);
}
