/* What can be asked of digests. The tables are those of traces, where the digests hold what they need. */
#include "digest_parts.h"
#include "tracetop/io/archives.h"

/* The ops within steps count as of their recording's first, so that a choice of all steps keeps them. */
static bool prepare_steps(Run *run, Key *key, Progress *progress, Error *error) {
    const Digest *digest = run_digest(run);
    if (!steps_prepare_key(run, key, progress, error)) return false;

    Map firsts = {0};
    for (uint32_t i = 0; i < run->steps.count; i++)
        map_get_or_put(&firsts, span_track(run, run->steps.at[i])->origin, i);

    for (const Track *track = run->tracks.at; track < run->tracks.at + run->tracks.count; track++) {
        for (uint32_t span = track->first; span < track->end; span++) {
            uint32_t op = digest_row(run, span, FOR_OP);
            if (digest_row(run, span, FOR_PART) != NONE) key->owned[span] = NONE;
            if (op != NONE)
                key->owned[span] = digest->ops.at[op].scope & OF_STEPS ? map_get(&firsts, track->origin) : NONE;
        }
    }
    map_free(&firsts);
    return true;
}

static bool chooses_only(const Selection *selection, bool or_steps) {
    for (size_t i = 0; i < selection->keys_used.count; i++) {
        const char *key = run_text(selection->run, selection->keys_used.at[i]);
        if (!same_text(key, "rank") && !same_text(key, "host") && !(or_steps && same_text(key, "step"))) return false;
    }
    return true;
}

static Table *if_answerable(Table *(*build)(const Query *, Error *), const Query *query, Error *error) {
    bool is_of_steps = build == steps_table;
    if (chooses_only(query->selection, is_of_steps)) return build(query, error);

    error_set(error, ERROR_FAILED, "%s: of digests, this table can be filtered only by %s; open the traces",
              query->run->name, is_of_steps ? "rank, host and step" : "rank and host");
    return NULL;
}

static Table *stated_gpus(const Query *query, Error *error) { return if_answerable(gpu_table, query, error); }
static Table *stated_steps(const Query *query, Error *error) { return if_answerable(steps_table, query, error); }
static Table *stated_ranks(const Query *query, Error *error) { return if_answerable(ranks_table, query, error); }
static Table *stated_map(const Query *query, Error *error) { return if_answerable(rank_steps_table, query, error); }
static Table *stated_collectives(const Query *query, Error *error) {
    return if_answerable(collectives_table, query, error);
}

/* Self times add up to what all the ops cover. Of some ops it is not known which lie in which, so each counts with all
 * that it holds: that is never less than they cover. */
static bool figures(const Query *query, Figures *judged) {
    static const char *const places[] = {"on the host", "on the device"};
    const Run *run = query->run;
    if (gpu_figures(query, judged)) return true;

    bool has_all_ops = chooses_only(query->selection, false);
    bool takes_work_below = !has_all_ops && !selection_uses(query->selection, run->ledger->name);
    Wide sums[COUNT_OF(places)] = {0};

    Ops *ops = ops_compute(query, false, &(Error){0});
    for (size_t i = 0; ops && i < ops->groups.count; i++) {
        const Group *group = &ops->groups.at[i];
        if (group->slowest == NONE) continue;

        uint32_t ledger = span_ledger(run, group->slowest);
        sums[ledger] += has_all_ops ? group->self - group->aside : group->total - group->inner;
        if (!ledger && takes_work_below) sums[1] += group->device;
    }
    ops_free(ops);

    for (uint32_t i = 0; i < MIN(run->ledgers.count, COUNT_OF(places)); i++)
        vec_push(judged, (Figure){.basis = has_all_ops ? "self" : "total",
                                  .place = places[i],
                                  .ledger = i,
                                  .ticks = (long double)sums[i] / MAX(query->selection->steps, 1)});
    return true;
}

static void count_recorded(const Selection *selection, long double *spans, long double *tracks) {
    const Digest *digest = run_digest(selection->run);
    *spans = *tracks = chooses_only(selection, false) ? 0 : NAN;

    for (size_t i = 0; i < digest->parts.count; i++) {
        if (!bits_has(&selection->spans, digest->parts.at[i].span)) continue;

        *spans += digest->parts.at[i].spans;
        *tracks += digest->parts.at[i].tracks;
    }
}

static const char *trace_of(const Run *run, Link *link, Error *error) {
    uint32_t span = link->span;
    const DigestPart *part = &run_digest(run)->parts.at[span_track(run, span)->origin];
    const char *path = run_text(run, part->path);

    link->span = NONE;
    if (link->pane == PANE_TIMELINE) {
        link->from = run->start[span] + run->origin - part->file_start;
        link->to = link->from + run->duration[span];
    }

    FileState now;
    char *file = input_file(path);
    file_look(file, &(FileState){0}, &now);
    free(file);
    if (now.exists && now.size == part->state.size && now.sample == part->state.sample) return path;

    error_set(error, ERROR_FAILED, "Rank %s's trace %s%s%s: %s", run_text(run, span_track(run, span)->slot[TRACK_RANK]),
              now.exists ? "is not the file of that name here" : "cannot be reached from here",
              part->host ? "; it was recorded on " : "", part->host ? run_text(run, part->host) : "", path);
    return NULL;
}

static const Key KEYS[] = {
    {.name = "rank", .kind = KEY_TRACK, .slot = TRACK_RANK, .is_numeric = true},
    {.name = "host", .kind = KEY_TRACK, .slot = SLOT_HOST, .hint = "No trace names its host."},
    {.name = "kind", .kind = KEY_SITE, .slot = SLOT_KIND, .hint = NO_DEVICE_HINT},
    {.name = "step",
     .kind = KEY_COLUMN,
     .is_numeric = true,
     .prepare = prepare_steps,
     .hint = "No steps were recorded: name them with --step when digesting, or in PyTorch call prof.step()."},
    {0},
};

static const View VIEWS[] = {
    {.id = "ranks",
     .title = "Ranks",
     .pane = PANE_DEVICE,
     .is_report = true,
     .companions = {"rank steps", "collectives"},
     .needs_companion = true,
     .build = stated_ranks},
    {.id = "rank steps",
     .title = "Ranks by step",
     .pane = PANE_NONE,
     .form = FORM_MAP,
     .is_offered = has_ranks_and_steps,
     .build = stated_map},
    {.id = "steps", .title = "Steps", .pane = PANE_DEVICE, .is_report = true, .build = stated_steps},
    {.id = "gpu", .title = "GPUs", .pane = PANE_DEVICE, .is_report = true, .build = stated_gpus},
    {.id = "collectives",
     .title = "Collectives",
     .pane = PANE_DEVICE,
     .is_report = true,
     .is_offered = run_communicates,
     .build = stated_collectives},
    {0},
};

const Analysis DIGEST_ANALYSIS = {
    .title = "Digests",
    .keys = KEYS,
    .views = VIEWS,
    .findings = gpu_findings,
    .verdict = digest_verdict,
    .figures = figures,
    .loss = gpu_loss,
    .stand_in = &(const StandIn){digest_ops, count_recorded, trace_of},
};
