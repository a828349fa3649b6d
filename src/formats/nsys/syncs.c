/* The records of waits, each with the recording of the event that it waited for. Their type is not to be trusted. */
#include "nsys.h"
#include "tracetop/base/sort.h"

typedef struct {
    int64_t process, event, correlation, stream, occurrence;
} Recording;

typedef VEC(Recording) Recordings;

static int compare_recordings(const void *left, const void *right) {
    const Recording *a = left, *b = right;

    if (a->process != b->process) return COMPARE(a->process, b->process);
    return a->event != b->event ? COMPARE(a->event, b->event) : COMPARE(a->correlation, b->correlation);
}

enum { START, END, DEVICE, STREAM, PROCESS, CORRELATION, EVENT, OCCURRENCE, CONTEXT };
static const char *const COLUMNS[] = {"start",         "end",     "deviceId",    "streamId",  "globalPid",
                                      "correlationId", "eventId", "eventSyncId", "contextId", NULL};

static Recording recording_in(const Rows *rows) {
    return (Recording){process_of(row_integer_or(rows, PROCESS, 0)), row_integer_or(rows, EVENT, NO_ID),
                       row_integer_or(rows, CORRELATION, -1), row_integer_or(rows, STREAM, NO_ID),
                       row_integer_or(rows, OCCURRENCE, NO_ID)};
}

static bool list_recordings(NsysReader *reader, Recordings *recordings) {
    Rows rows;
    bool ok =
        rows_open(&rows, reader->recorder.database, table_named(reader, CUPTI "CUDA_EVENT"), COLUMNS, 0, reader->error);

    while (recorder_next(&reader->recorder, &rows, &ok, reader->error)) vec_push(recordings, recording_in(&rows));
    rows_close(&rows, &reader->recorder.run->warnings);

    if (recordings->count) qsort(recordings->at, recordings->count, sizeof *recordings->at, compare_recordings);
    return ok;
}

/* Events are used again, and a wait is for the latest recording before it. Where both are numbered, that decides. */
static const Recording *awaited_by(const Recordings *recordings, Recording wait) {
    enum { LOOK_BACK = 64 };
    size_t low = 0, high = recordings->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_recordings(&recordings->at[middle], &wait) < 0) low = middle + 1;
        else high = middle;
    }

    for (size_t back = 1; back <= MIN(low, LOOK_BACK); back++) {
        const Recording *recording = &recordings->at[low - back];
        if (recording->process != wait.process || recording->event != wait.event) break;
        if (wait.occurrence == NO_ID || recording->occurrence == NO_ID || recording->occurrence == wait.occurrence)
            return recording;
    }
    return NULL;
}

static const char *name_of_wait(Recording wait) {
    if (wait.event != NO_ID) return wait.stream != NO_ID ? "Stream Wait Event" : "Event Sync";
    return wait.stream != NO_ID ? "Stream Sync" : "Context Sync";
}

/* Some exports say device 0 in every record, but the context is right. */
static int64_t device_of_wait(const NsysReader *reader, const Rows *rows, int64_t process) {
    uint32_t device = map_get(&reader->devices, context_key(process, row_integer_or(rows, CONTEXT, -1)));
    return device == NONE ? row_integer_or(rows, DEVICE, 0) : device;
}

static void add_wait(NsysReader *reader, const Rows *rows, const Recordings *recordings) {
    Recorder *recorder = &reader->recorder;
    Run *run = recorder->run;
    Recording wait = recording_in(rows);

    uint32_t track = recorder_stream(recorder, wait.process, device_of_wait(reader, rows, wait.process),
                                     wait.stream == NO_ID ? -1 : wait.stream, TRACK_SUMMARY);
    uint32_t span = recorder_add(
        recorder, rows, track, recorder_site(recorder, slice_of(name_of_wait(wait)), "cuda_sync", ROLE_SUMMARY), false);
    recorder_correlate(recorder, span, wait.correlation);

    const Recording *awaited = span == NONE || wait.event == NO_ID ? NULL : awaited_by(recordings, wait);
    if (!awaited || awaited->correlation < 0) return;

    StrId stream = intern_format(&run->strings, "%lld", (long long)awaited->stream);
    *column_u32(run_column(run, EVENT_CORRELATION_COLUMN, COLUMN_INDEX), span) =
        (uint32_t)(awaited->correlation % NONE);
    *column_u32(run_column(run, EVENT_STREAM_COLUMN, COLUMN_TEXT), span) = stream;
}

bool read_syncs(NsysReader *reader) {
    Recordings recordings = {0};
    Rows rows = {0};
    bool ok = list_recordings(reader, &recordings) &&
              rows_open(&rows, reader->recorder.database, table_named(reader, CUPTI "SYNCHRONIZATION"), COLUMNS,
                        END + 1, reader->error);

    while (recorder_next(&reader->recorder, &rows, &ok, reader->error)) add_wait(reader, &rows, &recordings);
    rows_close(&rows, &reader->recorder.run->warnings);
    vec_free(&recordings);
    return ok;
}
