/* Turns digests into the run that analysis/digest.h describes. */
#include "layout.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/ops.h"

static const Records NO_RECORDS = {0};

#define DIGEST_FAMILY(word, words)                                                                                     \
    {                                                                                                                  \
        .name = (word), .title = words " digest", .records = &NO_RECORDS, .identity = "target",                        \
        .sequence_key = "step", .sequence_noun = "steps", .is_digest = true,                                           \
        .path_obstacle = "a digest keeps no single calls; open the traces",                                            \
    }

const Family *digest_family(Slice name) {
    static const Family families[] = {DIGEST_FAMILY("pytorch", "PyTorch"), DIGEST_FAMILY("nsys", "Nsight Systems"),
                                      DIGEST_FAMILY("rocprof", "rocprof")};

    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (slice_is(name, families[i].name)) return &families[i];
    return NULL;
}

static void free_digest(void *detail) {
    Digest *digest = detail;

    vec_free(&digest->parts);
    vec_free(&digest->gpus);
    vec_free(&digest->steps);
    vec_free(&digest->ops);
    vec_free(&digest->bins);
    collectives_free(&digest->matches);
    free(digest);
}

typedef struct {
    Builder *builder;
    Run *run;
    Digest *digest;
    const StoredDigest *stored;
    Ticks start;
    uint32_t first_step, first_part, first_track;
} Adding;

static StrId name_at(const Adding *adding, int64_t number) { return adding->stored->names.at[number]; }

/* Each recording has two tracks from the start. */
static uint32_t thread_of(const Adding *adding, int64_t recording) {
    return adding->first_track + 2 * (uint32_t)recording;
}
static uint32_t stream_of(const Adding *adding, int64_t recording) { return thread_of(adding, recording) + 1; }

static uint32_t add_track(const Adding *adding, int64_t recording, TrackKind kind, int64_t order) {
    Track track = {.kind = kind,
                   .part = (uint32_t)adding->run->parts.count - 1,
                   .origin = adding->first_part + (uint32_t)recording,
                   .order = order};

    track.slot[SLOT_HOST] = adding->stored->part.host;
    return builder_add_track(adding->builder, &track);
}

static uint32_t add_site(const Adding *adding, Site site) {
    static const char *const kinds[] = {[ROLE_COMPUTE] = "compute", [ROLE_COMM] = "comm", [ROLE_COPY] = "copy"};
    bool is_work = role_is_work(site.role);

    site.slot[SLOT_TARGET] = adding->run->ledgers.at[is_work];
    if (is_work) site.slot[SLOT_KIND] = run_intern(adding->run, kinds[site.role]);

    /* An op's span must not be taken for one collective. */
    if (site.role == ROLE_COMM && !site.slot[SITE_CAT]) site.role = ROLE_COMPUTE;
    return builder_site(adding->builder, &site);
}

static void add_gpus(const Adding *adding) {
    const Rows *rows = &adding->stored->tables[TABLE_GPUS];

    for (size_t i = 0; i < rows->starts.count; i++) {
        const int64_t *row = rows_at(rows, i);
        uint32_t track = add_track(adding, row[GPU_RECORDING], TRACK_STREAM, (int64_t)adding->digest->gpus.count);
        adding->run->tracks.at[track].slot[TRACK_DEVICE] = name_at(adding, row[GPU_DEVICE]);

        Gpu gpu = {.events = (uint32_t)row[GPU_EVENTS],
                   .streams = (uint32_t)row[GPU_STREAMS],
                   .unattributed = (uint32_t)row[GPU_UNATTRIBUTED],
                   .span = row[GPU_SPAN],
                   .busy = row[GPU_BUSY],
                   .compute = row[GPU_COMPUTE],
                   .comm = row[GPU_COMM],
                   .exposed = row[GPU_EXPOSED],
                   .sum = row[GPU_SUM],
                   .queued = row[GPU_QUEUED],
                   .launching = row[GPU_LAUNCHING]};
        for (int cause = 0; cause < IDLE_CAUSES; cause++) gpu.idle[cause] = row[GPU_IDLE + cause];
        vec_push(&adding->digest->gpus, gpu);
    }
}

static DigestStep stated_step(const int64_t *row, Ticks start) {
    DigestStep stated = {.step = {.from = start + row[STEP_FROM],
                                  .to = start + row[STEP_FROM] + row[STEP_PERIOD],
                                  .behind_leftover = row[STEP_IS_BEHIND],
                                  .events = (uint64_t)row[STEP_EVENTS],
                                  .device = row[STEP_DEVICE],
                                  .launched = {.all = {row[STEP_WORK_BUSY], row[STEP_WORK_SPAN]},
                                               .compute.length = row[STEP_COMPUTE],
                                               .comm.length = row[STEP_COMM],
                                               .compute_or_comm.length = row[STEP_COMPUTE] + row[STEP_EXPOSED]},
                                  .busy.length = row[STEP_BUSY]}};

    memcpy(stated.causes, &row[STEP_CAUSES], sizeof stated.causes);
    return stated;
}

/* Each process has a track, as steps are counted by process. */
static void add_steps(const Adding *adding) {
    const Rows *rows = &adding->stored->tables[TABLE_STEPS];
    uint32_t track = NONE;

    for (size_t i = 0; i < rows->starts.count; i++) {
        const int64_t *row = rows_at(rows, i);
        if (!i || row[STEP_PROCESS] != rows_at(rows, i - 1)[STEP_PROCESS]) {
            track = add_track(adding, row[STEP_RECORDING], TRACK_THREAD, 0);
            adding->run->tracks.at[track].slot[TRACK_PID] = intern_format(&adding->run->strings, "%zu", i);
        }

        Site site = {.role = row[STEP_IS_NUMBERED] ? ROLE_STEP : ROLE_ANNOTATION};
        site.slot[SITE_NAME] = name_at(adding, row[STEP_NAME]);
        site.slot[SITE_RECORDED_NAME] = name_at(adding, row[STEP_RECORDED_NAME]);

        uint32_t span =
            builder_add_span(adding->builder, track, add_site(adding, site), adding->start + row[STEP_START],
                             row[STEP_DURATION], pair_key(FOR_STEP, (uint32_t)adding->digest->steps.count));
        if (row[STEP_IS_UNFINISHED]) adding->run->flags[span] = SPAN_UNFINISHED;
        vec_push(&adding->digest->steps, stated_step(row, adding->start));
    }
}

static uint32_t site_of_kind(const Adding *adding, const int64_t *row) {
    Site site = {.role = ROLE_COMM};

    site.slot[SITE_NAME] = name_at(adding, row[KIND_NAME]);
    site.slot[SITE_CAT] = run_intern(adding->run, "collective");
    site.slot[SLOT_DTYPE] = name_at(adding, row[KIND_DTYPE]);
    site.slot[SLOT_PEERS] = name_at(adding, row[KIND_PEERS]);
    site.slot[SLOT_SETTINGS] = name_at(adding, row[KIND_SETTINGS]);
    return add_site(adding, site);
}

static void add_collectives(const Adding *adding) {
    const Rows *kinds = &adding->stored->tables[TABLE_KINDS], *rows = &adding->stored->tables[TABLE_COLLECTIVES];
    Column *numbers = run_column(adding->run, COLLECTIVE_COLUMN, COLUMN_INDEX);
    uint32_t *sites = xmalloc(kinds->starts.count, sizeof *sites);
    for (size_t i = 0; i < kinds->starts.count; i++) sites[i] = site_of_kind(adding, rows_at(kinds, i));

    for (size_t i = 0; i < rows->starts.count; i++) {
        const int64_t *row = rows_at(rows, i);
        uint32_t step = row[COLLECTIVE_STEP] ? adding->first_step + (uint32_t)row[COLLECTIVE_STEP] - 1 : NONE;
        uint32_t span = builder_add_span(adding->builder, stream_of(adding, row[COLLECTIVE_RECORDING]),
                                         sites[row[COLLECTIVE_KIND]], adding->start + row[COLLECTIVE_START],
                                         row[COLLECTIVE_DURATION], pair_key(FOR_COLLECTIVE, step));

        /* Leftover work belongs to no step, whenever it ran. */
        if (step == NONE) adding->run->flags[span] |= SPAN_LEFTOVER;
        if (row[COLLECTIVE_IS_DOUBTFUL]) adding->run->flags[span] |= SPAN_CLIPPED;
        *column_u32(numbers, span) = (uint32_t)row[COLLECTIVE_NUMBER] - 1;
    }
    free(sites);
}

static void add_bins(Digest *digest, const int64_t *row, size_t length) {
    enum { MOST = (1 << BIN_COUNT_BITS) - 1 };
    uint32_t bin = 0;

    for (size_t i = OP_FIELDS; i < length; i += 2) {
        bin += (uint32_t)row[i];
        for (int64_t left = row[i + 1]; left > 0; left -= MOST)
            vec_push(&digest->bins, (BinCount){bin & (UINT32_MAX >> BIN_COUNT_BITS), (uint32_t)MIN(left, MOST) & MOST});
    }
}

static void add_op(const Adding *adding, const int64_t *row, size_t length) {
    Digest *digest = adding->digest;
    Site site = {.role = row[OP_NAME] ? STORED_ROLES[row[OP_ROLE]] : ROLE_NONE};
    site.slot[SITE_NAME] = row[OP_NAME] ? name_at(adding, row[OP_NAME]) : run_intern(adding->run, UNATTRIBUTED);

    uint32_t track =
        role_is_work(site.role) ? stream_of(adding, row[OP_RECORDING]) : thread_of(adding, row[OP_RECORDING]);
    Ticks start =
        adding->start + rows_at(&adding->stored->tables[TABLE_RECORDINGS], (size_t)row[OP_RECORDING])[RECORDING_START];
    builder_add_span(adding->builder, track, add_site(adding, site), start, 0,
                     pair_key(FOR_OP, (uint32_t)digest->ops.count));

    size_t first_bin = digest->bins.count;
    add_bins(digest, row, length);
    vec_push(&digest->ops, (DigestOp){.total = row[OP_TOTAL],
                                      .self = row[OP_SELF],
                                      .inner = row[OP_INNER],
                                      .device = row[OP_DEVICE],
                                      .self_device = row[OP_SELF_DEVICE],
                                      .waiting = row[OP_WAITING],
                                      .aside = row[OP_ASIDE],
                                      .lent = row[OP_LENT],
                                      .least = row[OP_LEAST],
                                      .most = row[OP_MOST],
                                      .deviation = row[OP_DEVIATION],
                                      .first_bin = first_bin,
                                      .bins = (uint32_t)(digest->bins.count - first_bin),
                                      .calls = (uint32_t)row[OP_CALLS],
                                      .scope = (uint8_t)row[OP_SCOPE],
                                      .role = (uint8_t)site.role,
                                      .is_approximate = row[OP_IS_APPROXIMATE],
                                      .is_unattributed = !row[OP_NAME]});
}

static void begin_run(Run *run, const StoredDigest *first) {
    run->family = first->family;
    run->base_ns = first->start_ns;
    run->detail = xcalloc(1, sizeof(Digest));
    run->free_detail = free_digest;

    vec_push(&run->ledgers, run_intern(run, "cpu"));
    vec_push(&run->ledgers, run_intern(run, "gpu"));
}

static void add_recording(const Adding *adding, int64_t recording) {
    const int64_t *row = rows_at(&adding->stored->tables[TABLE_RECORDINGS], (size_t)recording);
    if (row[RECORDING_REPLAYS]) adding->run->steps_are_replays = true;

    DigestPart part = adding->stored->part;
    part.rank = name_at(adding, row[RECORDING_RANK]);
    part.file_start = adding->start;
    part.spans = (uint32_t)row[RECORDING_SPANS];
    part.tracks = (uint32_t)row[RECORDING_TRACKS];
    memcpy(part.causes, &row[RECORDING_CAUSES], sizeof part.causes);
    vec_push(&adding->digest->parts, part);

    uint32_t thread = add_track(adding, recording, TRACK_THREAD, -1);
    add_track(adding, recording, TRACK_STREAM, -1);

    Site site = {.slot[SITE_NAME] = run_intern(adding->run, "(recording)")};
    builder_add_span(adding->builder, thread, add_site(adding, site), adding->start + row[RECORDING_START],
                     row[RECORDING_LENGTH], pair_key(FOR_PART, 0));
}

void skeleton_add(Builder *builder, const StoredDigest *stored) {
    Run *run = builder->run;
    if (!run->detail) begin_run(run, stored);
    run->world_size = MAX(run->world_size, stored->world_size);
    warnings_add(&run->warnings, &stored->warnings, true);

    Digest *digest = run->detail;
    if (digest->parts.count && digest->parts.at[0].options != stored->part.options)
        warn(&run->warnings, WARN_MIXED, run_location(run, NO_OFFSET),
             "this digest was made with another --step or --comm than the first; digest the job again");

    Adding adding = {.builder = builder,
                     .run = run,
                     .digest = digest,
                     .stored = stored,
                     .start = stored->start_ns - run->base_ns,
                     .first_step = (uint32_t)digest->steps.count,
                     .first_part = (uint32_t)digest->parts.count,
                     .first_track = (uint32_t)run->tracks.count};

    for (size_t i = 0; i < stored->tables[TABLE_RECORDINGS].starts.count; i++) add_recording(&adding, (int64_t)i);
    add_gpus(&adding);
    add_steps(&adding);
    add_collectives(&adding);

    const Rows *ops = &stored->tables[TABLE_OPS];
    for (size_t i = 0; i < ops->starts.count; i++) add_op(&adding, rows_at(ops, i), row_length(ops, i));
}

static int by_source(const void *context, uint32_t a, uint32_t b) {
    const Run *run = context;
    const DigestPart *parts = run_digest(run)->parts.at;

    int order = natural_compare(run_text(run, parts[a].path), run_text(run, parts[b].path));
    if (order || !parts[a].host || !parts[b].host) return order;
    return natural_compare(run_text(run, parts[a].host), run_text(run, parts[b].host));
}

/* The order is that of the traces, so that those which state no rank get the numbers that a merge of them gives. */
static void number_ranks(Run *run) {
    const Digest *digest = run_digest(run);
    uint32_t *order = identity_order(digest->parts.count), *origins = xmalloc(digest->parts.count, sizeof *origins);
    sort_indexes(order, digest->parts.count, by_source, run);
    DigestPart *as_read = xmemdup(digest->parts.at, digest->parts.count, sizeof *as_read);
    for (uint32_t i = 0; i < digest->parts.count; i++) {
        origins[order[i]] = i;
        digest->parts.at[i] = as_read[order[i]];
    }

    for (Track *track = run->tracks.at; track < run->tracks.at + run->tracks.count; track++) {
        StrId stated = as_read[track->origin].rank;
        track->origin = origins[track->origin];
        track->states_rank = stated != NO_STR;
        track->slot[TRACK_RANK] = stated ? stated : intern_format(&run->strings, "%u", track->origin);
    }
    free(order);
    free(origins);
    free(as_read);
}

/* Nothing nests, and a collective counts as launched by its step. */
static void link_spans(Run *run) {
    Digest *digest = run_digest(run);
    uint32_t first_work = run->launches.first_work;
    run->launches.call = xmalloc(run->span_count - first_work, sizeof *run->launches.call);

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t step = digest_row(run, span, FOR_STEP);
        run->parent[span] = NONE;
        run->self[span] = 0;

        if (digest_row(run, span, FOR_PART) != NONE) digest->parts.at[span_track(run, span)->origin].span = span;
        if (step != NONE) digest->steps.at[step].step.span = span;
        if (step != NONE) vec_push(&run->steps, span);
        if (span < first_work) continue;

        step = digest_row(run, span, FOR_COLLECTIVE);
        run->launches.call[span - first_work] = step == NONE ? NONE : digest->steps.at[step].step.span;
    }
}

/* A profiler's schedule gives a rank several recordings, but never two at once. */
static void warn_of_twins(Run *run) {
    const Digest *digest = run_digest(run);
    Map latest = {0};

    for (uint32_t i = 0; i < digest->parts.count; i++) {
        const DigestPart *part = &digest->parts.at[i];
        uint32_t other = part->rank ? map_get(&latest, part->rank) : NONE;
        map_put(&latest, part->rank, part->span);

        if (other != NONE && run->start[other] < span_end(run, part->span) &&
            run->start[part->span] < span_end(run, other))
            warn(&run->warnings, WARN_DUPLICATE,
                 ((Location){.file = source_name(run->parts.at[span_track(run, part->span)->part]),
                             .offset = NO_OFFSET}),
                 "another digest has rank %s at the same time, and both are counted", run_text(run, part->rank));
    }
    map_free(&latest);
}

/* The others would speak of the skeleton. */
static void keep_keys_of_names(Run *run) {
    size_t kept = 0;

    for (size_t i = 0; i < run->keys.count; i++) {
        Key *key = run->keys.at[i];
        if (same_text(key->name, "name") || same_text(key->name, STABLE_NAME_KEY)) {
            run->keys.at[kept] = key;
            kept++;
        } else {
            free(key->cache);
            free(key);
        }
    }
    run->keys.count = kept;
}

bool skeleton_finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    if (options->step || options->communication)
        return fail(error, "%s: a digest's steps and collectives are settled; give %s with --digest", run->name,
                    options->step ? "--step" : "--comm");
    if (!builder_within_limits(builder, error)) return false;

    number_ranks(run);
    builder_sort(builder);
    link_spans(run);
    warn_of_twins(run);

    keep_keys_of_names(run);
    run->ledger = run_add_key(run, &GPU_KEYS[GPU_KEY_TARGET]);
    if (!run_has_work(run)) run->ledgers.count = 1;
    return true;
}
