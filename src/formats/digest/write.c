#include "layout.h"
#include "tracetop/analysis/path.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/ops.h"

#include <inttypes.h>

typedef struct {
    Run *run;
    const Selection *whole;
    Strings names;
    Text tables[TABLES];
    uint32_t *recordings; /* by origin: its row, or NONE if it has no span */
    bool overflows;
} Writer;

static Wide name_number(Writer *writer, StrId text) { return intern_text(&writer->names, run_text(writer->run, text)); }

static void put_row(Writer *writer, DigestTable table, const Wide *values, size_t count) {
    Text *text = &writer->tables[table];
    text_add(text, text->count ? ",\n[" : "\n[");

    for (size_t i = 0; i < count; i++) {
        if (values[i] < 0 || values[i] > TICK_LIMIT) writer->overflows = true;
        text_printf(text, "%s%" PRId64, i ? "," : "", (int64_t)values[i]);
    }
    text_char(text, ']');
}

static void add_piece(void *causes, const PathPiece *piece) {
    ((Wide *)causes)[piece->cause] += piece->to - piece->from;
}

static Wide recording_of(const Writer *writer, uint32_t span) {
    return writer->recordings[span_track(writer->run, span)->origin];
}

/* `own` is its spans, and `causes` those of the whole file's path. */
static void put_recording(Writer *writer, const Selection *own, const Wide *causes) {
    Run *run = writer->run;
    const Track *first = span_track(run, bits_next(&own->spans, 0, run->span_count));
    Ticks from = INT64_MAX, to = 0;
    FOR_BITS (span, &own->spans) {
        from = MIN(from, run->start[span]);
        to = MAX(to, span_end(run, span));
    }

    Wide row[RECORDING_FIELDS] = {[RECORDING_START] = from,
                                  [RECORDING_LENGTH] = to - from,
                                  [RECORDING_SPANS] = bits_count(&own->spans),
                                  [RECORDING_REPLAYS] = run->steps_are_replays};
    if (first->states_rank) row[RECORDING_RANK] = name_number(writer, first->slot[TRACK_RANK]);
    for (const Track *track = run->tracks.at; track < run->tracks.at + run->tracks.count; track++)
        row[RECORDING_TRACKS] += track->origin == first->origin && track->first < MIN(track->end, run->span_count);

    memcpy(&row[RECORDING_CAUSES], causes, CAUSES * sizeof *causes);
    put_row(writer, TABLE_RECORDINGS, row, COUNT_OF(row));
}

static void put_gpus(Writer *writer, const Selection *own) {
    Gpus gpus = gpus_measure(own, false);

    for (const Gpu *gpu = gpus.at; gpu && gpu < gpus.at + gpus.count; gpu++) {
        Wide row[GPU_FIELDS] = {[GPU_RECORDING] = writer->recordings[gpu->track->origin],
                                [GPU_DEVICE] = name_number(writer, gpu->track->slot[TRACK_DEVICE]),
                                [GPU_EVENTS] = gpu->events,
                                [GPU_STREAMS] = gpu->streams,
                                [GPU_UNATTRIBUTED] = gpu->unattributed,
                                [GPU_SPAN] = gpu->span,
                                [GPU_BUSY] = gpu->busy,
                                [GPU_COMPUTE] = gpu->compute,
                                [GPU_COMM] = gpu->comm,
                                [GPU_EXPOSED] = gpu->exposed,
                                [GPU_SUM] = gpu->sum,
                                [GPU_QUEUED] = gpu->queued,
                                [GPU_LAUNCHING] = gpu->launching};
        memcpy(&row[GPU_IDLE], gpu->idle, sizeof gpu->idle);
        put_row(writer, TABLE_GPUS, row, COUNT_OF(row));
    }
    gpus_free(&gpus);
}

static void put_steps(Writer *writer) {
    Run *run = writer->run;
    Steps steps = steps_measure(run, writer->whole);
    uint32_t process = 0;

    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = &steps.at[i];
        if (i && step->turn == 1) process++;

        Wide row[STEP_FIELDS] = {[STEP_RECORDING] = recording_of(writer, step->span),
                                 [STEP_NAME] = name_number(writer, span_slot(run, step->span, SITE_NAME)),
                                 [STEP_IS_NUMBERED] = span_role(run, step->span) == ROLE_STEP,
                                 [STEP_PROCESS] = process,
                                 [STEP_IS_UNFINISHED] = (run->flags[step->span] & SPAN_UNFINISHED) != 0,
                                 [STEP_IS_BEHIND] = step->behind_leftover,
                                 [STEP_EVENTS] = step->events,
                                 [STEP_START] = run->start[step->span],
                                 [STEP_DURATION] = run->duration[step->span],
                                 [STEP_FROM] = step->from,
                                 [STEP_PERIOD] = step->to - step->from,
                                 [STEP_DEVICE] = step->device,
                                 [STEP_WORK_BUSY] = step->launched.all.length,
                                 [STEP_WORK_SPAN] = step->events ? step->launched.all.until - step->work_from : 0,
                                 [STEP_COMPUTE] = step->launched.compute.length,
                                 [STEP_COMM] = step->launched.comm.length,
                                 [STEP_EXPOSED] = exposed_comm(&step->launched),
                                 [STEP_BUSY] = step->busy.length};
        row[STEP_RECORDED_NAME] = name_number(writer, span_slot(run, step->span, SITE_RECORDED_NAME));
        if (!path_obstacle(run)) path_step_causes(run, i, &row[STEP_CAUSES]);
        put_row(writer, TABLE_STEPS, row, COUNT_OF(row));
    }
    vec_free(&steps);
}

static void put_kind(Writer *writer, uint32_t span) {
    static const int slots[KIND_FIELDS] = {SITE_NAME, SLOT_DTYPE, SLOT_PEERS, SLOT_SETTINGS};
    Wide row[KIND_FIELDS];

    for (int i = 0; i < KIND_FIELDS; i++) row[i] = name_number(writer, span_slot(writer->run, span, slots[i]));
    put_row(writer, TABLE_KINDS, row, COUNT_OF(row));
}

static void put_collectives(Writer *writer) {
    const Run *run = writer->run;
    const uint32_t *numbers = run_column_values(run, COLLECTIVE_COLUMN);
    uint32_t *step_of = steps_assign(run);
    Map kinds = {0};

    for (uint32_t span = run->launches.first_work; span < run->span_count; span++) {
        if (span_role(run, span) != ROLE_COMM) continue;
        if (map_get(&kinds, run->site[span]) == NONE) put_kind(writer, span);

        /* One more than NONE is 0. */
        const Wide row[COLLECTIVE_FIELDS] = {[COLLECTIVE_RECORDING] = recording_of(writer, span),
                                             [COLLECTIVE_KIND] = map_number(&kinds, run->site[span]),
                                             [COLLECTIVE_STEP] = (uint32_t)(step_of[span] + 1),
                                             [COLLECTIVE_NUMBER] = numbers ? (uint32_t)(numbers[span] + 1) : 0,
                                             [COLLECTIVE_IS_DOUBTFUL] =
                                                 (run->flags[span] & (SPAN_UNFINISHED | SPAN_CLIPPED)) != 0,
                                             [COLLECTIVE_START] = run->start[span],
                                             [COLLECTIVE_DURATION] = run->duration[span]};
        put_row(writer, TABLE_COLLECTIVES, row, COUNT_OF(row));
    }
    map_free(&kinds);
    free(step_of);
}

/* The ops of one selection. */
typedef struct {
    Ops *ops;
    Wide recording;
    Map places;      /* from a grouper's number, or NONE for the unattributed work, to its place in `ops` */
    IndexList *bins; /* by place: each call's */
} Counted;

static uint32_t number_of_group(Grouper *grouper, const Group *group) {
    return group->slowest == NONE ? NONE : grouper_group(grouper, group->slowest);
}

static Counted count_ops(Run *run, const Selection *selection, Wide recording, Grouper *grouper) {
    Counted counted = {.ops = allocated(ops_compute(&(Query){.run = run, .selection = selection}, true, &(Error){0}))};
    counted.recording = recording;
    counted.bins = xcalloc(counted.ops->groups.count, sizeof *counted.bins);

    for (uint32_t i = 0; i < counted.ops->groups.count; i++)
        map_put(&counted.places, number_of_group(grouper, &counted.ops->groups.at[i]), i);

    FOR_BITS (span, &selection->spans) {
        if (run->flags[span] & (SPAN_UNFINISHED | SPAN_FOLDED)) continue;

        IndexList *bins = &counted.bins[map_get(&counted.places, grouper_group(grouper, span))];
        vec_push(bins, digest_bin(run->duration[span]));
    }
    return counted;
}

static void counted_free(Counted *counted) {
    for (size_t i = 0; i < counted->ops->groups.count; i++) vec_free(&counted->bins[i]);
    free(counted->bins);
    map_free(&counted->places);
    ops_free(counted->ops);
}

static Wide stored_role(Role role) {
    for (size_t i = 0; i < COUNT_OF(STORED_ROLES); i++)
        if (STORED_ROLES[i] == role) return (Wide)i;
    return 0;
}

static void put_op(Writer *writer, const Counted *counted, uint32_t place, unsigned scope) {
    const Run *run = writer->run;
    const Group *group = &counted->ops->groups.at[place];
    Wide row[OP_FIELDS + 2 * DIGEST_BINS] = {
        [OP_RECORDING] = counted->recording, [OP_SCOPE] = scope,          [OP_IS_APPROXIMATE] = group->approximate,
        [OP_CALLS] = group->calls,           [OP_TOTAL] = group->total,   [OP_SELF] = group->self,
        [OP_INNER] = group->inner,           [OP_DEVICE] = group->device, [OP_SELF_DEVICE] = group->self_device,
        [OP_WAITING] = group->waiting,       [OP_ASIDE] = group->aside,   [OP_LENT] = group->lent};
    if (group->slowest != NONE) {
        row[OP_NAME] = name_number(writer, span_slot(run, group->slowest, SITE_NAME));
        row[OP_ROLE] = stored_role(span_role(run, group->slowest));
        row[OP_LEAST] = llround(group->min);
        row[OP_MOST] = group->longest;
        row[OP_DEVIATION] = llround(group->deviation);
    }

    uint32_t calls[DIGEST_BINS] = {0};
    for (size_t i = 0; i < counted->bins[place].count; i++) calls[counted->bins[place].at[i]]++;

    size_t length = OP_FIELDS;
    for (uint32_t bin = 0, last = 0; bin < DIGEST_BINS; bin++) {
        if (!calls[bin]) continue;

        row[length] = bin - last;
        row[length + 1] = calls[bin];
        length += 2;
        last = bin;
    }
    put_row(writer, TABLE_OPS, row, length);
}

static bool are_alike(const Group *a, const Group *b) {
    return a->calls == b->calls && a->self == b->self && a->inner == b->inner && a->device == b->device &&
           a->self_device == b->self_device;
}

/* An op whose calls all lie in steps has one row for both scopes. */
static void put_ops(Writer *writer, const Selection *own, const Selection *in_steps, Wide recording) {
    Run *run = writer->run;
    KeyList keys;
    Grouper grouper;
    grouping_keys(&keys, &(Query){.run = run}, &(Error){0});
    grouper_init(&grouper, run, &keys);

    Counted whole = count_ops(run, own, recording, &grouper), stepped = count_ops(run, in_steps, recording, &grouper);
    for (uint32_t i = 0; i < whole.ops->groups.count; i++) {
        const Group *group = &whole.ops->groups.at[i];
        uint32_t twin = map_get(&stepped.places, number_of_group(&grouper, group));
        bool has_twin = twin != NONE;
        bool is_both = has_twin && are_alike(group, &stepped.ops->groups.at[twin]);

        put_op(writer, &whole, i, is_both ? OF_WHOLE | OF_STEPS : OF_WHOLE);
        if (has_twin && !is_both) put_op(writer, &stepped, twin, OF_STEPS);
    }

    counted_free(&whole);
    counted_free(&stepped);
    grouper_free(&grouper);
}

/* Borrows all but its spans, which the caller frees. */
static Selection of_origin(const Selection *selection, uint32_t origin) {
    const Run *run = selection->run;
    Selection own = *selection;
    own.spans = bits_new(run->span_count, false);

    for (const Track *track = run->tracks.at; track < run->tracks.at + run->tracks.count; track++) {
        if (track->origin != origin) continue;
        FOR_BITS_IN (span, &selection->spans, track->first, MIN(track->end, run->span_count))
            bits_add(&own.spans, span);
    }
    return own;
}

static void put_recordings(Writer *writer) {
    Run *run = writer->run;
    Wide causes[CAUSES] = {0};
    if (!path_obstacle(run)) path_visit(run, add_piece, causes);

    Selection of_steps;
    query_whole(&(Query){.run = run}, &of_steps);
    bool has_steps = selection_keep_steps(&of_steps, run, 0, &(Error){0});
    if (!has_steps) bits_invert(&of_steps.spans);

    for (uint32_t origin = 0, count = 0; origin < run_origins(run); origin++) {
        Selection own = of_origin(writer->whole, origin), in_steps = of_origin(&of_steps, origin);
        writer->recordings[origin] = bits_count(&own.spans) ? count : NONE;

        if (writer->recordings[origin] != NONE) {
            put_recording(writer, &own, causes);
            put_gpus(writer, &own);
            put_ops(writer, &own, &in_steps, count);
            count++;
        }
        bits_free(&own.spans);
        bits_free(&in_steps.spans);
    }
    selection_free(&of_steps);
}

static void put_text(Text *text, const char *key, const char *value) {
    if (!value) return;

    text_printf(text, ",\n\"%s\":", key);
    text_json_string(text, value);
}

static void put_warnings(Text *text, const Warnings *warnings) {
    const char *separator = "\n";
    text_add(text, ",\n\"warnings\":[");

    for (size_t i = 0; i < warnings->list.count; i++) {
        const Warning *warning = &warnings->list.at[i];
        for (size_t c = 0; c < warning->causes.count; c++) {
            const Cause *cause = &warning->causes.at[c];
            text_printf(text, "%s{\"count\":%" PRIu64, separator, cause->count);
            put_text(text, "kind", warning_word(warning->kind));
            put_text(text, "pattern", cause->pattern);
            put_text(text, "message", cause->message);
            text_char(text, '}');
            separator = ",\n";
        }
    }
    text_char(text, ']');
}

static void put_header(const Run *run, const DigestSource *source, Text *text) {
    text_printf(text, "{\"" DIGEST_MEMBER "\":%d", DIGEST_VERSION);
    put_text(text, "family", run->family->name);
    put_text(text, "path", source->path);
    put_text(text, "options", source->options);
    put_text(text, "host", run->host ? run->host : source->host);

    text_printf(text, ",\n\"world_size\":%u,\"bytes\":%" PRIu64 ",\"sample\":%u", run->world_size, source->state.size,
                source->state.sample);
    text_printf(text, ",\"modified_ns\":%" PRId64 ",\"start_ns\":%" PRId64, source->state.modified_ns,
                (int64_t)((Wide)run->base_ns + run->origin));
    put_warnings(text, &run->warnings);
}

bool digest_write(Run *run, const DigestSource *source, Text *text, Error *error) {
    Selection whole;
    query_whole(&(Query){.run = run}, &whole);
    Wide start_ns = (Wide)run->base_ns + run->origin;
    Writer writer = {.run = run, .whole = &whole, .overflows = start_ns < -TICK_LIMIT || start_ns > TICK_LIMIT};

    writer.recordings = xmalloc(run_origins(run), sizeof *writer.recordings);
    if (run->extent > DIGEST_TIME_LIMIT) writer.overflows = true;

    put_recordings(&writer);
    put_steps(&writer);
    put_collectives(&writer);
    free(writer.recordings);

    put_header(run, source, text);
    text_add(text, ",\n\"names\":[");
    for (StrId id = 1; id < strings_limit(&writer.names); id++) {
        text_add(text, id > 1 ? ",\n" : "\n");
        text_json_string(text, strings_text(&writer.names, id));
    }
    for (DigestTable table = 0; table < TABLES; table++) {
        text_printf(text, "],\n\"%s\":[", TABLE_NAMES[table]);
        text_append(text, text_slice(&writer.tables[table]));
        vec_free(&writer.tables[table]);
    }
    text_add(text, "]}\n");

    strings_free(&writer.names);
    selection_free(&whole);
    return !writer.overflows || fail(error, "%s: its times span more than a digest's limit of 15 years", run->name);
}
