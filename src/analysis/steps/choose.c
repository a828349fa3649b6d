/* Which spans are the steps. */
#include "parts.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/pattern.h"

/* execute_context_R(T)_generation_R(T), perhaps with a count after "execute_". R is a number of requests. */
static Phase vllm_phase(const char *name) {
    const char *context = strstr(name, "_context_"), *generation = strstr(name, ")_generation_");
    if (!context || !generation) return PHASE_NONE;

    bool prefills = context[strlen("_context_")] != '0', decodes = generation[strlen(")_generation_")] != '0';
    if (prefills) return decodes ? PHASE_MIXED : PHASE_PREFILL;
    return decodes ? PHASE_DECODE : PHASE_OTHER;
}

/* What follows "step[". */
static Phase sglang_phase(const char *mode) {
    if (starts_with(mode, "DECODE")) return PHASE_DECODE;
    if (starts_with(mode, "EXTEND")) return PHASE_PREFILL;
    if (starts_with(mode, "MIXED")) return PHASE_MIXED;
    return *mode >= 'A' && *mode <= 'Z' ? PHASE_OTHER : PHASE_NONE;
}

Phase site_phase(const Run *run, const Site *site) {
    if (site->role != ROLE_ANNOTATION && site->role != ROLE_OPERATOR) return PHASE_NONE;

    const char *name = run_text(run, site->slot[SITE_NAME]);
    if (starts_with(name, "execute_")) return vllm_phase(name);
    return starts_with(name, "step[") ? sglang_phase(name + strlen("step[")) : PHASE_NONE;
}

typedef bool (*SiteTest)(const Run *run, const Site *site, const regex_t *regex);

static bool is_named(const Run *run, const Site *site, const regex_t *regex) {
    StrId name = site->slot[SITE_NAME], recorded = site->slot[SITE_RECORDED_NAME];

    if (recorded && regexec(regex, run_text(run, recorded), 0, NULL, 0) == 0) return true;
    return name && regexec(regex, run_text(run, name), 0, NULL, 0) == 0;
}

static bool is_profiler_step(const Run *run, const Site *site, const regex_t *regex) {
    (void)run, (void)regex;
    return site->role == ROLE_STEP;
}

static bool is_server_step(const Run *run, const Site *site, const regex_t *regex) {
    (void)regex;
    return site_phase(run, site) != PHASE_NONE;
}

/* cudaGraphLaunch, cuGraphLaunch or hipGraphLaunch, with any version after it. */
static bool is_replay(const Run *run, const Site *site, const regex_t *regex) {
    (void)regex;
    return site->role == ROLE_CALL && strstr(run_text(run, site->slot[SITE_NAME]), "GraphLaunch");
}

/* Adds the outermost spans of `sites`. A step that was never ended hides no later one. */
static void add_outermost(Run *run, const Track *track, const Bits *sites, Bits *inside) {
    bool is_copy = track->kind != TRACK_ASYNC && track->first < track->end && run->flags[track->first] & SPAN_ASIDE;
    if (is_copy) return;

    for (uint32_t span = track->first; span < MIN(track->end, host_span_count(run)); span++) {
        if (run->parent[span] != NONE && bits_has(inside, run->parent[span])) {
            bits_add(inside, span);
        } else if (bits_has(sites, run->site[span])) {
            vec_push(&run->steps, span);
            if (!(run->flags[span] & SPAN_UNFINISHED)) bits_add(inside, span);
        }
    }
}

static int earlier_start(const void *context, uint32_t a, uint32_t b) {
    const Run *run = context;
    return COMPARE(run->start[a], run->start[b]);
}

/* Processes stay in the order of their tracks. */
static void sort_steps(Run *run) {
    int64_t *process = xmalloc(run->steps.count, sizeof *process);
    Map processes = {0};

    for (size_t i = 0; i < run->steps.count; i++)
        process[i] = map_number(&processes, stepper_of(run, span_track(run, run->steps.at[i])));
    sort_by_key(process, run->steps.at, run->steps.count, earlier_start, run);

    map_free(&processes);
    free(process);
}

/* False if there are none. */
static bool take_steps(Run *run, SiteTest test, const regex_t *regex) {
    Bits sites = bits_new((uint32_t)run->sites.count, false);
    for (uint32_t i = 0; i < run->sites.count; i++)
        if (test(run, &run->sites.at[i], regex)) bits_add(&sites, i);

    if (bits_count(&sites)) {
        Bits inside = bits_new(run->span_count, false);
        for (size_t i = 0; i < run->tracks.count; i++) add_outermost(run, &run->tracks.at[i], &sites, &inside);
        bits_free(&inside);
    }
    bits_free(&sites);

    if (run->steps.count) sort_steps(run);
    return run->steps.count > 0;
}

static bool take_named_steps(Run *run, const char *pattern, Error *error) {
    const Family *family = run->family;
    if (run_is_aggregated(run))
        return fail(error, "%s: --step needs start times, and this trace has aggregated totals", run->name);
    if (family->sequence_key && !run_has_launches(run) && !run->sums_over_cores)
        return fail(error, "%s: --step does not apply to a %s run, which is divided into %s of its own%s%s", run->name,
                    family->title, family->sequence_noun, run->timeline_note ? ". " : "",
                    run->timeline_note ? run->timeline_note : "");

    regex_t regex;
    if (!pattern_compile(&regex, pattern, error)) return false;

    bool found = take_steps(run, is_named, &regex);
    regfree(&regex);
    if (found) return true;
    return fail(error, "%s: --step '%s' matches the name of no span%s; -r ops lists the names", run->name, pattern,
                run_has_work(run) ? " on the host" : "");
}

bool steps_choose(Run *run, const char *pattern, Error *error) {
    if (pattern) return take_named_steps(run, pattern, error);
    if (!run_has_launches(run)) return true;
    if (take_steps(run, is_profiler_step, NULL) || take_steps(run, is_server_step, NULL)) return true;

    if (take_steps(run, is_replay, NULL)) keep_first_replays(run, &run->steps);
    run->steps_are_replays = run->steps.count > 0;
    return true;
}
