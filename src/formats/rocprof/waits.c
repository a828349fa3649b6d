/* rocprofv3 records no waits, so they are made from the arguments of HIP calls. Those name streams by pointers, whose
 * streams are learnt from launches that pass them. A wait that is in doubt gets no record. */
#include "rocpd.h"
#include "tracetop/base/sort.h"

/* In place of a track: the handle has served several. */
#define AMBIGUOUS (NONE - 1)

static void add_argument(RocpdReader *reader, const Rows *rows) {
    enum { NAME, EVENT, VALUE };
    Slice name = row_text(rows, NAME);
    bool is_stream = slice_is(name, "stream") || slice_is(name, "hStream");
    const RocpdEvent *event = is_stream || slice_is(name, "event") ? rocpd_event(reader, rows, EVENT) : NULL;
    if (!event) return;

    size_t place = (size_t)(event - reader->events.at);
    vec_extend(&reader->waits.handles, place + 1, 0);

    StrId handle = intern(&reader->words, row_text(rows, VALUE));
    if (is_stream) reader->waits.handles.at[place].stream = handle;
    else reader->waits.handles.at[place].event = handle;
}

bool waits_read_handles(RocpdReader *reader) {
    return rocpd_read(reader, "arg", (const char *const[]){"name", "event_id", "value", NULL}, 0, add_argument);
}

/* The first launches on a stream are enough to tell its handle. */
void waits_note_work(Waits *waits, uint32_t track, StreamPlace place, uint32_t stack) {
    enum { MOST_WITNESSES = 4096 };
    if (!waits->handles.count || map_count(&waits->witnesses, track) >= MOST_WITNESSES) return;

    vec_extend(&waits->places, (size_t)track + 1, 0);
    waits->places.at[track] = place;
    map_put(&waits->launched, pair_key(place.process, stack), track);
}

static WaitKind kind_of_call(const char *name) {
    if (starts_with(name, "hipEventRecord")) return WAIT_RECORD;
    if (starts_with(name, "hipStreamWaitEvent")) return WAIT_STREAM_FOR_EVENT;
    if (starts_with(name, "hipEventSynchronize")) return WAIT_FOR_EVENT;
    return starts_with(name, "hipStreamSynchronize") ? WAIT_FOR_STREAM : WAIT_NONE;
}

static void learn_stream(Waits *waits, const WaitCall *launch, uint32_t stack) {
    uint32_t track = map_get(&waits->launched, pair_key(launch->process, stack));
    uint64_t handle = pair_key(launch->process, launch->handles.stream);

    if (track != NONE && map_get_or_put(&waits->streams, handle, track) != track)
        map_put(&waits->streams, handle, AMBIGUOUS);
}

/* A graph's work may run on other streams than the one that it was launched into. */
void waits_note_call(RocpdReader *reader, uint32_t span, const RocpdEvent *event) {
    Waits *waits = &reader->waits;
    size_t place = (size_t)(event - reader->events.at);
    if (place >= waits->handles.count) return;

    const char *name = span_name(reader->recorder->run, span);
    WaitCall call = {span, builder_track_of(reader->recorder->builder, span)->origin, kind_of_call(name),
                     waits->handles.at[place]};

    if (call.kind != WAIT_NONE) vec_push(&waits->calls, call);
    else if (call.handles.stream && !starts_with(name, "hipGraph")) learn_stream(waits, &call, event->value);
}

/* NULL if it is not known. */
static const StreamPlace *stream_of(const Waits *waits, const WaitCall *call) {
    uint32_t track = map_get(&waits->streams, pair_key(call->process, call->handles.stream));
    return track == NONE || track == AMBIGUOUS ? NULL : &waits->places.at[track];
}

static uint32_t add_record(Recorder *recorder, const WaitCall *call, StreamPlace place, const char *name) {
    Run *run = recorder->run;
    int64_t pid = recorder->processes.at[call->process].pid;
    uint32_t track = recorder_stream(recorder, pid, place.device, place.stream, TRACK_SUMMARY);
    uint32_t site = recorder_site(recorder, slice_of(name), "cuda_sync", ROLE_SUMMARY);
    uint32_t record = builder_add_span(recorder->builder, track, site, run->start[call->span],
                                       run->duration[call->span], run->offset[call->span]);

    recorder_correlate(recorder, record, *column_u32(recorder->correlation, call->span));
    return record;
}

static void add_event_wait(RocpdReader *reader, const WaitCall *call, const WaitCall *recording) {
    Recorder *recorder = reader->recorder;
    Run *run = recorder->run;
    const StreamPlace *awaited = stream_of(&reader->waits, recording), *waiting = stream_of(&reader->waits, call);
    if (!awaited || (call->kind == WAIT_STREAM_FOR_EVENT && !waiting)) return;

    uint32_t record =
        call->kind == WAIT_FOR_EVENT
            ? add_record(recorder, call, (StreamPlace){.device = awaited->device, .stream = -1}, "Event Sync")
            : add_record(recorder, call, *waiting, "Stream Wait Event");

    uint32_t correlation = *column_u32(recorder->correlation, recording->span);
    StrId stream = intern_format(&run->strings, "%lld", (long long)awaited->stream);
    *column_u32(run_column(run, EVENT_CORRELATION_COLUMN, COLUMN_INDEX), record) = correlation;
    *column_u32(run_column(run, EVENT_STREAM_COLUMN, COLUMN_TEXT), record) = stream;
}

static int by_start(const void *context, uint32_t a, uint32_t b) {
    const RocpdReader *reader = context;
    const Ticks *start = reader->recorder->run->start;
    return COMPARE(start[reader->waits.calls.at[a].span], start[reader->waits.calls.at[b].span]);
}

/* Events are used again, and a wait is for the latest recording before it. */
void waits_add_records(RocpdReader *reader) {
    const Waits *waits = &reader->waits;
    Map recordings = {0};
    uint32_t *order = identity_order(waits->calls.count);
    sort_indexes(order, waits->calls.count, by_start, reader);

    for (size_t i = 0; i < waits->calls.count; i++) {
        const WaitCall *call = &waits->calls.at[order[i]];
        uint64_t event = pair_key(call->process, call->handles.event);
        uint32_t recording = call->handles.event ? map_get(&recordings, event) : NONE;
        const StreamPlace *stream = stream_of(waits, call);

        if (call->kind == WAIT_RECORD) map_put(&recordings, event, order[i]);
        else if (call->kind == WAIT_FOR_STREAM && stream) add_record(reader->recorder, call, *stream, "Stream Sync");
        else if (call->kind != WAIT_FOR_STREAM && recording != NONE)
            add_event_wait(reader, call, &waits->calls.at[recording]);
    }

    free(order);
    map_free(&recordings);
}

void waits_free(Waits *waits) {
    vec_free(&waits->handles);
    vec_free(&waits->calls);
    vec_free(&waits->places);
    map_free(&waits->witnesses);
    map_free(&waits->launched);
    map_free(&waits->streams);
}
