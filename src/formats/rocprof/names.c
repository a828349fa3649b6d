/* AMD's words for copies, calls and versions. */
#include "rocprof.h"

#include <strings.h>

/* Copies are named as PyTorch names them, so that the two compare. No file says whether host memory is pinned. */
uint32_t transfer_site(Recorder *recorder, Slice kind) {
    static const struct {
        const char *older, *newer, *name;
    } directions[] = {
        {"CopyHostToDevice", "MEMORY_COPY_HOST_TO_DEVICE", "Memcpy HtoD (Host -> Device)"},
        {"CopyDeviceToHost", "MEMORY_COPY_DEVICE_TO_HOST", "Memcpy DtoH (Device -> Host)"},
        {"CopyDeviceToDevice", "MEMORY_COPY_DEVICE_TO_DEVICE", "Memcpy DtoD (Device -> Device)"},
    };

    for (size_t i = 0; i < COUNT_OF(directions); i++)
        if (slice_starts(kind, directions[i].older) || slice_is(kind, directions[i].newer))
            return recorder_site(recorder, slice_of(directions[i].name), "gpu_memcpy", ROLE_COPY);

    if (slice_is(kind, "FillBuffer")) return recorder_site(recorder, SLICE("Memset (Device)"), "gpu_memset", ROLE_COPY);
    return NONE;
}

bool is_barrier(Slice kind) {
    return slice_is(kind, "Marker") || slice_is(kind, "InternalMarker") || slice_is(kind, "Barrier") ||
           slice_is(kind, "<barrier packet>");
}

const char *call_category(Slice name) {
    static const struct {
        const char *prefix, *category;
    } libraries[] = {{"hip", "hip_runtime"},   {"__hip", "hip_runtime"}, {"hsa", "hsa_runtime"},
                     {"rccl", "rccl_runtime"}, {"nccl", "rccl_runtime"}, {"cuda", "cuda_runtime"}};

    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        size_t length = strlen(libraries[i].prefix);
        if (name.length >= length && strncasecmp(name.at, libraries[i].prefix, length) == 0)
            return libraries[i].category;
    }
    return NULL;
}

bool check_schema(Recorder *recorder, const DatabaseTable *metadata, unsigned oldest, unsigned newest, Error *error) {
    enum { TAG, VALUE };
    Rows rows;
    bool ok = rows_open(&rows, recorder->database, metadata, (const char *const[]){"tag", "value", NULL}, 0, error);

    while (recorder_next(recorder, &rows, &ok, error)) {
        if (!slice_is(row_text(&rows, TAG), "schema_version")) continue;

        Slice version = row_text(&rows, VALUE);
        if (version.at && !is_known_version(version, oldest, newest))
            ok = fail(error,
                      "%s: its schema is of version %.20s, and the newest that can be read is %u; use a newer "
                      "tracetop, or record with an older profiler",
                      source_name(recorder->database->source), version.at, newest);
    }
    rows_close(&rows, &recorder->run->warnings);
    return ok;
}
