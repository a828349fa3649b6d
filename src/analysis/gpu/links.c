/* Ties device work to the calls that launched it, and to the operators that own those. */
#include "measures.h"

/* The launch calls by recording and correlation id. Those that share an id are chained. */
typedef struct {
    Map last;
    Map earlier; /* from a call to the one before it with the same id */
} Calls;

static Calls list_calls(const Run *run, const uint32_t *correlation) {
    Calls calls = {0};

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        for (uint32_t span = track->first; span < MIN(track->end, run->launches.first_work); span++) {
            if (correlation[span] == NONE) continue;

            uint64_t id = pair_key(track->origin, correlation[span]);
            uint32_t earlier = map_get_or_put(&calls.last, id, span);
            if (earlier == span) continue;
            map_put(&calls.earlier, span, earlier);
            map_put(&calls.last, id, span);
        }
    }
    return calls;
}

/* Tools that join ranks in one file put the rank before each pid, as in "[TP00] 4100". */
static Slice pid_prefix(const Run *run, const Track *track) {
    Slice pid = slice_of(run_text(run, track->slot[TRACK_PID]));
    while (pid.length && is_digit(pid.at[pid.length - 1])) pid.length--;
    return pid;
}

/* The time for which `call` would have waited for `work`. One that comes after its work is less likely than any other.
 */
static Wide delay_between(const Run *run, uint32_t call, uint32_t work) {
    Wide delay = (Wide)run->start[work] - run->start[call];
    return delay >= 0 ? delay : (Wide)INT64_MAX * 2 - delay;
}

/* Of the calls that share an id: one of the stream's own process, and then the last before the work. `process` is the
 * pid that has launched on this stream beyond doubt, if any has. */
static uint32_t likeliest_call(const Run *run, const Calls *calls, uint32_t call, uint32_t work, StrId process) {
    enum { MOST_RIVALS = 1024 };
    Slice prefix = pid_prefix(run, span_track(run, work));
    uint32_t best = NONE;
    int best_kinship = -1;

    for (int tried = 0; call != NONE && tried < MOST_RIVALS; call = map_get(&calls->earlier, call), tried++) {
        const Track *thread = span_track(run, call);
        int kinship = 2 * slice_equal(prefix, pid_prefix(run, thread)) + (thread->slot[TRACK_PID] == process);
        if (kinship < best_kinship) continue;
        if (kinship == best_kinship && delay_between(run, call, work) > delay_between(run, best, work)) continue;

        best = call;
        best_kinship = kinship;
    }
    return best;
}

static void link_pair(Run *run, uint32_t call, uint32_t work) {
    run->launches.call[work - run->launches.first_work] = call;
    edges_add(&run->edges, call, work, EDGE_LAUNCH);
}

static void link_stream(Run *run, const Track *stream, const Calls *calls, const uint32_t *correlation) {
    IndexList doubtful = {0};
    uint32_t certain_call = NONE;

    for (uint32_t work = stream->first; work < stream->end; work++) {
        uint32_t call = map_get(&calls->last, pair_key(stream->origin, correlation[work]));
        if (call == NONE) continue;

        if (map_get(&calls->earlier, call) != NONE) {
            vec_push(&doubtful, work);
        } else {
            link_pair(run, call, work);
            certain_call = call;
        }
    }

    StrId process = certain_call == NONE ? NO_STR : span_track(run, certain_call)->slot[TRACK_PID];
    for (size_t i = 0; i < doubtful.count; i++) {
        uint32_t work = doubtful.at[i], last = map_get(&calls->last, pair_key(stream->origin, correlation[work]));
        link_pair(run, likeliest_call(run, calls, last, work, process), work);
    }
    vec_free(&doubtful);
}

/* Of the calls with an id, the one on the same process as `other`. */
static uint32_t call_beside(const Run *run, const Calls *calls, uint32_t id, uint32_t other) {
    enum { MOST_RIVALS = 1024 };
    const Track *thread = span_track(run, other);
    uint32_t call = map_get(&calls->last, pair_key(thread->origin, id));

    for (int tried = 0; call != NONE && tried < MOST_RIVALS; call = map_get(&calls->earlier, call), tried++)
        if (span_track(run, call)->slot[TRACK_PID] == thread->slot[TRACK_PID]) return call;
    return NONE;
}

static void link_syncs(Run *run, const Calls *calls, const uint32_t *correlation) {
    const uint32_t *event = run_column_values(run, EVENT_CORRELATION_COLUMN);
    const StrId *awaited = run_column_values(run, EVENT_STREAM_COLUMN);

    for (uint32_t summary = run->span_count; summary < run->drawn_count; summary++) {
        uint32_t last = map_get(&calls->last, pair_key(span_track(run, summary)->origin, correlation[summary]));
        if (last == NONE) continue;

        Sync sync = {likeliest_call(run, calls, last, summary, NO_STR), summary, NONE,
                     awaited ? awaited[summary] : NO_STR};
        if (event) sync.event = call_beside(run, calls, event[summary], sync.call);
        vec_push(&run->syncs, sync);
    }

    run_drop_column(run, EVENT_CORRELATION_COLUMN);
    run_drop_column(run, EVENT_STREAM_COLUMN);
}

static void link_by_correlation(Run *run) {
    const uint32_t *correlation = run_column_values(run, CORRELATION_COLUMN);
    if (!correlation) return;

    Calls calls = list_calls(run, correlation);
    for (size_t i = 0; i < run->tracks.count; i++)
        if (run->tracks.at[i].kind == TRACK_STREAM) link_stream(run, &run->tracks.at[i], &calls, correlation);

    link_syncs(run, &calls, correlation);
    map_free(&calls.last);
    map_free(&calls.earlier);
    run_drop_column(run, CORRELATION_COLUMN);
}

static void link_by_flows(Run *run, size_t flows) {
    for (size_t i = 0; i < flows; i++) {
        Edge flow = run->edges.all.at[i];
        if (flow.from < run->launches.first_work && span_is_work(run, flow.to) && work_launch(run, flow.to) == NONE)
            link_pair(run, flow.from, flow.to);
    }
}

/* For each host span, what owns work launched inside it: the innermost operator, or failing that annotation. A helper
 * thread that has neither goes by the call that waits for it. */
static uint32_t *find_owners(const Run *run) {
    uint32_t *owner = xmalloc(run->launches.first_work, sizeof *owner);

    for (uint32_t span = 0; span < run->launches.first_work; span++) {
        Role role = span_role(run, span);
        uint32_t outer = role == ROLE_CALL ? span_caller(run, span) : run->parent[span];
        uint32_t above = outer == NONE ? NONE : owner[outer];
        bool is_range = role == ROLE_ANNOTATION || role == ROLE_STEP;
        bool in_operator = above != NONE && span_role(run, above) == ROLE_OPERATOR;
        owner[span] = role == ROLE_OPERATOR || (is_range && !in_operator) ? span : above;
    }
    return owner;
}

static void give_work_owners(Run *run) {
    Launches *launches = &run->launches;
    uint32_t *owner_within = find_owners(run);

    for (uint32_t work = launches->first_work; work < run->span_count; work++) {
        uint32_t call = work_launch(run, work);
        bool is_owned = call != NONE && owner_within[call] != NONE;
        launches->owner[work - launches->first_helper] = is_owned ? owner_within[call] : call;
    }
    free(owner_within);
}

static uint32_t first_launched(const Run *run, const Track *stream) {
    uint32_t work = stream->first;
    while (work < stream->end && work_launch(run, work) == NONE) work++;
    return work;
}

/* What precedes a stream's first recorded launch was launched earlier still. A stream with none goes by its file's. */
static void mark_leftover_work(Run *run) {
    VEC(uint32_t) earliest = {0}; /* by origin */
    vec_extend(&earliest, run_origins(run), 0xFF);

    for (size_t i = 0; earliest.count && i < run->tracks.count; i++) {
        const Track *stream = &run->tracks.at[i];
        uint32_t work = stream->kind == TRACK_STREAM ? first_launched(run, stream) : stream->end;
        uint32_t *known = &earliest.at[stream->origin];
        if (work < stream->end && (*known == NONE || run->start[work] < run->start[*known])) *known = work;
    }

    for (size_t i = 0; earliest.count && i < run->tracks.count; i++) {
        const Track *stream = &run->tracks.at[i];
        if (stream->kind != TRACK_STREAM || earliest.at[stream->origin] == NONE) continue;

        uint32_t launched = first_launched(run, stream);
        Ticks until = run->start[launched < stream->end ? launched : earliest.at[stream->origin]];
        for (uint32_t work = stream->first; work < launched && run->start[work] < until; work++)
            run->flags[work] |= SPAN_LEFTOVER;
    }
    vec_free(&earliest);
}

/* A call that returns only after its own copy has ended was waiting for the device. */
static void mark_blocking_copies(Run *run) {
    for (uint32_t work = run->launches.first_work; work < run->span_count; work++) {
        uint32_t call = work_launch(run, work);
        if (call == NONE || span_role(run, work) != ROLE_COPY || span_role(run, call) != ROLE_CALL) continue;

        bool is_copy_call = strstr(span_name(run, call), "Memcpy") != NULL;
        if (is_copy_call && span_end(run, work) <= span_end(run, call)) run->flags[call] |= SPAN_WAITS;
    }
}

void gpu_link(Run *run) {
    Launches *launches = &run->launches;
    size_t work = run->span_count - launches->first_work, flows = run->edges.all.count;
    launches->call = xmalloc(work, sizeof *launches->call);
    memset(launches->call, 0xFF, work * sizeof *launches->call);
    launches->owner = xmalloc(run->span_count - launches->first_helper, sizeof *launches->owner);

    link_by_correlation(run);
    link_by_flows(run, flows);
    adopt_helper_threads(run);
    give_work_owners(run);
    mark_leftover_work(run);
    mark_blocking_copies(run);
    launches->device = run_device_times(run, INT64_MIN, INT64_MAX);
}
