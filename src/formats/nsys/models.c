/* The models of the GPUs. A stream's device number is CUDA's within its process, and not the machine's. */
#include "nsys.h"

typedef struct {
    Map by_gpu, by_device; /* by the machine's number; by the process and CUDA's number */
    StrId common;          /* NO_STR unless all are of one model */
} Models;

static bool list_gpus(NsysReader *reader, Models *models) {
    enum { ID, NAME };
    Recorder *recorder = &reader->recorder;
    Rows rows;
    bool ok = rows_open(&rows, recorder->database, table_named(reader, "TARGET_INFO_GPU"),
                        (const char *const[]){"id", "name", NULL}, 0, reader->error);

    while (recorder_next(recorder, &rows, &ok, reader->error)) {
        Slice name = row_text(&rows, NAME);
        StrId model = name.length ? intern(&recorder->run->strings, name) : NO_STR;

        map_put(&models->by_gpu, (uint64_t)row_integer_or(&rows, ID, -1), model);
        models->common = rows.count == 1 || model == models->common ? model : NO_STR;
    }
    rows_close(&rows, &recorder->run->warnings);
    return ok;
}

/* Exports have this table from 2025 on. */
static bool list_devices(NsysReader *reader, Models *models) {
    enum { PROCESS, DEVICE, GPU };
    Recorder *recorder = &reader->recorder;
    Rows rows;
    bool ok = rows_open(&rows, recorder->database, table_named(reader, "TARGET_INFO_CUDA_DEVICE"),
                        (const char *const[]){"pid", "cudaId", "gpuId", NULL}, 0, reader->error);

    while (recorder_next(recorder, &rows, &ok, reader->error)) {
        uint32_t process = map_get(&recorder->process_numbers, (uint64_t)row_integer_or(&rows, PROCESS, -1));
        uint32_t model = map_get(&models->by_gpu, (uint64_t)row_integer_or(&rows, GPU, -1));
        if (process == NONE || model == NONE) continue;

        StrId device = intern_format(&recorder->run->strings, "%lld", (long long)row_integer_or(&rows, DEVICE, -1));
        map_put(&models->by_device, pair_key(process, device), model);
    }
    rows_close(&rows, &recorder->run->warnings);
    return ok;
}

bool read_models(NsysReader *reader) {
    Run *run = reader->recorder.run;
    Models models = {0};
    bool ok = list_gpus(reader, &models) && list_devices(reader, &models);

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        uint32_t model = map_get(&models.by_device, pair_key(track->origin, track->slot[TRACK_DEVICE]));
        if (track->kind == TRACK_STREAM) track->slot[SLOT_MODEL] = model == NONE ? models.common : model;
    }

    map_free(&models.by_gpu);
    map_free(&models.by_device);
    return ok;
}
