/* The calls that make a stream or the host wait for device work: as their records say, or else as can be inferred. */
#include "draft.h"
#include "tracetop/base/sort.h"

/* Beyond this many streams of one recording, the others are not searched. */
enum { MOST_STREAMS = 256 };

/* Drivers hold about a thousand launches, and then block. */
enum { FULL_QUEUE = 500 };

typedef enum { CALL_OTHER, CALL_STREAM_WAITS, CALL_SYNCS_DEVICE, CALL_SYNCS_STREAM, CALL_COPIES } CallKind;

typedef struct {
    GraphDraft *draft;
    const Run *run;
    Ticks *issued;       /* by work - first_work: when its launch call ended; never falling along a stream */
    IndexList *streams;  /* by origin: tracks */
    StrId *launcher;     /* by track: the pid that launches on a stream, or NO_STR */
    IndexList *launched; /* by track of a driver: the work that it or its helpers launched, in that order */
    Map records;         /* from a call to its place in run->syncs */
} Syncs;

static CallKind kind_of_call(const char *name) {
    if (strstr(name, "StreamWaitEvent")) return CALL_STREAM_WAITS;
    if (strstr(name, "Memcpy")) return CALL_COPIES;
    if (strstr(name, "DeviceSync") || strstr(name, "CtxSync") || strstr(name, "ThreadSync")) return CALL_SYNCS_DEVICE;
    return strstr(name, "StreamSync") ? CALL_SYNCS_STREAM : CALL_OTHER;
}

static Ticks issued_at(const Syncs *syncs, uint32_t work) {
    return syncs->issued[work - syncs->run->launches.first_work];
}

static void list_stream(Syncs *syncs, uint32_t track) {
    const Run *run = syncs->run;
    const Track *stream = &run->tracks.at[track];
    Ticks issued = INT64_MIN;
    if (syncs->streams[stream->origin].count < MOST_STREAMS) vec_push(&syncs->streams[stream->origin], track);
    else syncs->draft->graph->unsearched++;

    for (uint32_t work = stream->first; work < stream->end; work++) {
        uint32_t call = work_launch(run, work);
        if (call != NONE) {
            uint32_t thread = run_track_of(run, call);
            issued = MAX(issued, span_end(run, call));
            syncs->launcher[track] = run->tracks.at[thread].slot[TRACK_PID];
            vec_push(&syncs->launched[syncs->draft->driver[thread]], work);
        }
        syncs->issued[work - run->launches.first_work] = issued;
    }
}

static Ticks launch_end(const Run *run, uint32_t work) { return span_end(run, work_launch(run, work)); }

static void sort_by_launch(const Run *run, IndexList *launched) {
    int64_t *ends = xmalloc(launched->count, sizeof *ends);

    for (size_t i = 0; i < launched->count; i++) ends[i] = launch_end(run, launched->at[i]);
    sort_by_key(ends, launched->at, launched->count, NULL, NULL);
    free(ends);
}

static Syncs syncs_new(GraphDraft *draft) {
    const Run *run = draft->run;
    Syncs syncs = {.draft = draft,
                   .run = run,
                   .issued = xmalloc(run->span_count - run->launches.first_work, sizeof(Ticks)),
                   .streams = xcalloc(run_origins(run), sizeof(IndexList)),
                   .launcher = xcalloc(run->tracks.count, sizeof(StrId)),
                   .launched = xcalloc(run->tracks.count, sizeof(IndexList))};

    for (uint32_t i = 0; i < run->tracks.count; i++)
        if (run->tracks.at[i].kind == TRACK_STREAM) list_stream(&syncs, i);
    for (size_t i = 0; i < run->tracks.count; i++) sort_by_launch(run, &syncs.launched[i]);
    for (uint32_t i = 0; i < run->syncs.count; i++) map_put(&syncs.records, run->syncs.at[i].call, i);
    return syncs;
}

static void syncs_free(Syncs *syncs) {
    for (size_t i = 0; i < run_origins(syncs->run); i++) vec_free(&syncs->streams[i]);
    for (size_t i = 0; i < syncs->run->tracks.count; i++) vec_free(&syncs->launched[i]);

    free(syncs->issued);
    free(syncs->streams);
    free(syncs->launcher);
    free(syncs->launched);
    map_free(&syncs->records);
}

/* The stream's first work that was launched after `time`; its end if none was. */
static uint32_t first_issued_after(const Syncs *syncs, const Track *stream, Ticks time) {
    uint32_t low = stream->first, high = stream->end;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (issued_at(syncs, middle) <= time) low = middle + 1;
        else high = middle;
    }
    return low;
}

/* The last work that was launched by `time` and had started by `limit`, or NONE. */
static uint32_t last_issued_by(const Syncs *syncs, const Track *stream, Ticks time, Ticks limit) {
    uint32_t after = first_issued_after(syncs, stream, time);
    if (after == stream->first) return NONE;

    /* Work without a recorded launch may have been launched later. */
    uint32_t work = after - 1;
    return work_launch(syncs->run, work) == NONE ? MIN(work, track_span_before(syncs->run, stream, limit)) : work;
}

/* The place among a thread's launches of the first after `time`. */
static size_t launches_by(const Run *run, const IndexList *launched, Ticks time) {
    size_t low = 0, high = launched->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (launch_end(run, launched->at[middle]) <= time) low = middle + 1;
        else high = middle;
    }
    return low;
}

/* A call on a thread, and the streams that it may concern. */
typedef struct {
    uint32_t span, track;
    const Track *thread;
    const IndexList *streams, *launched;
    const Sync *record; /* or NULL */
} Call;

static const Track *stream_of_process(const Syncs *syncs, const Call *call, size_t place) {
    uint32_t track = call->streams->at[place];
    StrId launcher = syncs->launcher[track];

    return !launcher || launcher == call->thread->slot[TRACK_PID] ? &syncs->run->tracks.at[track] : NULL;
}

/* Preferring the device on which the call's record lies. NULL if no work ran on it. */
static const Track *stream_named(const Syncs *syncs, const Call *call, StrId name) {
    StrId device = span_track(syncs->run, call->record->summary)->slot[TRACK_PID];
    const Track *found = NULL;

    for (size_t i = 0; i < call->streams->count; i++) {
        const Track *stream = stream_of_process(syncs, call, i);
        if (stream && stream->slot[TRACK_TID] == name && (!found || stream->slot[TRACK_PID] == device)) found = stream;
    }
    return found;
}

static const Track *recorded_stream(const Syncs *syncs, const Call *call) {
    if (!call->record) return NULL;
    return stream_named(syncs, call, span_track(syncs->run, call->record->summary)->slot[TRACK_TID]);
}

static void await_stream(Syncs *syncs, const Track *stream, Ticks issued_by, uint32_t node, InputKind kind) {
    if (!stream) return;

    Ticks limit = draft_time(syncs->draft, node) - graph_shift(syncs->draft->graph, stream);
    uint32_t work = last_issued_by(syncs, stream, issued_by, limit);
    if (work != NONE) draft_await(syncs->draft, work, node, kind);
}

static bool states_event(const Call *call) {
    return call->record && call->record->event != NONE && call->record->awaited;
}

static void await_event(Syncs *syncs, const Call *call, uint32_t node, InputKind kind) {
    const Track *stream = stream_named(syncs, call, call->record->awaited);
    await_stream(syncs, stream, syncs->run->start[call->record->event], node, kind);
}

/* The first work that a StreamWaitEvent holds back, or NONE. */
static uint32_t work_held_back(const Syncs *syncs, const Call *call) {
    Ticks time = syncs->run->start[call->span];

    if (call->record) {
        const Track *stream = recorded_stream(syncs, call);
        uint32_t work = stream ? first_issued_after(syncs, stream, time) : NONE;
        return stream && work < stream->end ? work : NONE;
    }

    size_t next = launches_by(syncs->run, call->launched, time);
    return next < call->launched->count ? call->launched->at[next] : NONE;
}

static void link_stream_wait(Syncs *syncs, const Call *call) {
    const Run *run = syncs->run;
    uint32_t work = work_held_back(syncs, call);
    if (work == NONE) return;

    if (states_event(call)) {
        await_event(syncs, call, start_node(run, work), INPUT_WAIT);
        return;
    }

    const Track *waiting = span_track(run, work);
    syncs->draft->graph->inferred++;
    for (size_t i = 0; i < call->streams->count; i++) {
        const Track *other = stream_of_process(syncs, call, i);
        if (other && other != waiting && other->slot[TRACK_DEVICE] == waiting->slot[TRACK_DEVICE])
            await_stream(syncs, other, run->start[call->span], start_node(run, work), INPUT_WAIT);
    }
}

/* Of the work launched before a call, that which ended last while it blocked; NONE if none did. */
static uint32_t last_ended_during(const Syncs *syncs, const Call *call) {
    const Run *run = syncs->run;
    Ticks start = run->start[call->span], end = span_end(run, call->span);
    uint32_t best = NONE;

    for (size_t i = 0; i < call->streams->count; i++) {
        const Track *stream = stream_of_process(syncs, call, i);
        uint32_t issued = stream ? last_issued_by(syncs, stream, start, end) : NONE;
        uint32_t work = issued == NONE ? NONE : track_span_before(run, stream, end);
        if (work == NONE) continue;

        work = MIN(work, issued);
        if (span_end(run, work) > end && work > stream->first) work--;
        bool ended_during = span_end(run, work) > start && span_end(run, work) <= end;
        if (ended_during && (best == NONE || span_end(run, work) > span_end(run, best))) best = work;
    }
    return best;
}

/* With no record, a stream's sync is taken for that of the thread's last launch. */
static void infer_sync(Syncs *syncs, const Call *call, CallKind kind, uint32_t node) {
    const Run *run = syncs->run;
    size_t earlier = launches_by(run, call->launched, run->start[call->span]);
    syncs->draft->graph->inferred++;

    if (kind == CALL_SYNCS_STREAM && earlier)
        draft_await(syncs->draft, call->launched->at[earlier - 1], node, INPUT_SYNC);

    uint32_t work = last_ended_during(syncs, call);
    if (work != NONE) draft_await(syncs->draft, work, node, INPUT_SYNC);
}

static void link_blocking_call(Syncs *syncs, const Call *call, CallKind kind) {
    const Run *run = syncs->run;
    Ticks start = run->start[call->span];
    uint32_t node = draft_wait(syncs->draft, call->track, start, span_end(run, call->span));

    if (kind == CALL_COPIES) {
        EdgeList copies = edges_from(&run->edges, call->span);
        for (size_t i = 0; i < copies.count; i++)
            if (edge_at(copies, i).kind == EDGE_LAUNCH)
                draft_await(syncs->draft, edge_at(copies, i).to, node, INPUT_SYNC);
    } else if (kind == CALL_SYNCS_DEVICE) {
        for (size_t i = 0; i < call->streams->count; i++)
            await_stream(syncs, stream_of_process(syncs, call, i), start, node, INPUT_SYNC);
    } else if (states_event(call)) {
        await_event(syncs, call, node, INPUT_SYNC);
    } else if (kind == CALL_SYNCS_STREAM && recorded_stream(syncs, call)) {
        await_stream(syncs, recorded_stream(syncs, call), start, node, INPUT_SYNC);
    } else {
        infer_sync(syncs, call, kind, node);
    }
}

static void link_thread(Syncs *syncs, uint32_t track, const uint8_t *kinds) {
    const Run *run = syncs->run;
    const Track *thread = &run->tracks.at[track];
    Call call = {.track = track,
                 .thread = thread,
                 .streams = &syncs->streams[thread->origin],
                 .launched = &syncs->launched[syncs->draft->driver[track]]};

    for (call.span = thread->first; call.span < thread->end; call.span++) {
        uint32_t parent = run->parent[call.span];
        CallKind kind = kinds[run->site[call.span]];
        bool blocks = span_is_blocked_call(run, call.span);
        bool repeats_parent = parent != NONE && span_role(run, parent) == ROLE_CALL && kinds[run->site[parent]] == kind;
        if ((!blocks && kind != CALL_STREAM_WAITS) || (repeats_parent && kind != CALL_COPIES)) continue;

        uint32_t record = map_get(&syncs->records, call.span);
        call.record = record == NONE ? NULL : &run->syncs.at[record];
        if (blocks) link_blocking_call(syncs, &call, kind);
        else link_stream_wait(syncs, &call);
    }
}

/* A launch that returns as work far ahead of it ends was waiting for room in the queue. */
static void link_full_queue(GraphDraft *draft, const Track *stream) {
    const Run *run = draft->run;
    uint32_t running = stream->first;

    for (uint32_t work = stream->first + FULL_QUEUE; work < stream->end; work++) {
        uint32_t call = work_launch(run, work);
        if (call == NONE || call == work_launch(run, work - 1)) continue;

        while (running < work && span_end(run, running) <= span_end(run, call)) running++;
        if (running == stream->first || work - running < FULL_QUEUE) continue;

        uint32_t ended = running - 1, thread = run_track_of(run, call);
        if (span_end(run, ended) <= run->start[call] || !bits_has(&draft->threads, thread)) continue;

        draft_await(draft, ended, draft_wait(draft, thread, run->start[call], span_end(run, call)), INPUT_SYNC);
    }
}

void link_syncs(GraphDraft *draft) {
    const Run *run = draft->run;
    if (!run_has_work(run)) return;

    uint8_t *kinds = xcalloc(run->sites.count, sizeof *kinds);
    for (size_t i = 0; i < run->sites.count; i++) {
        const Site *site = &run->sites.at[i];
        if (site->role == ROLE_CALL) kinds[i] = (uint8_t)kind_of_call(run_text(run, site->slot[SITE_NAME]));
    }

    Syncs syncs = syncs_new(draft);
    FOR_BITS (thread, &draft->threads) link_thread(&syncs, thread, kinds);
    syncs_free(&syncs);
    free(kinds);

    for (size_t i = 0; i < run->tracks.count; i++)
        if (run->tracks.at[i].kind == TRACK_STREAM) link_full_queue(draft, &run->tracks.at[i]);
}
