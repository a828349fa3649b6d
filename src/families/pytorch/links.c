#include "pytorch.h"
#include "tracetop/base/sort.h"

static Role role_of(const Run *run, uint32_t span) {
    return (Role)((const Profile *)run->detail)->role[run->site[span]];
}

/* For each host span, what owns work launched inside it: the innermost operator, or failing that annotation. */
static uint32_t *find_owners(const Run *run) {
    uint32_t *owner = xmalloc(run->launches.first_work, sizeof *owner);
    for (uint32_t span = 0; span < run->launches.first_work; span++) {
        uint32_t above = run->parent[span] == NONE ? NONE : owner[run->parent[span]];
        Role role = role_of(run, span);
        bool owns = role == ROLE_OPERATOR ||
                    (role == ROLE_ANNOTATION && (above == NONE || role_of(run, above) != ROLE_OPERATOR));
        owner[span] = owns ? span : above;
    }
    return owner;
}

/* Correlation ids are unique only within one process's recording. */
static void link_by_correlation(Run *run, const uint32_t *correlation) {
    Launches *launches = &run->launches;
    Map calls = {0};
    for (size_t i = 0; i < run->span_tracks.count; i++) { /* host tracks come first */
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        for (uint32_t span = track->first; span < MIN(track->end, run->span_count); span++) {
            uint64_t id = pair_key(track->origin, correlation[span]);
            if (correlation[span] == NONE) continue;
            if (span < launches->first_work) {
                map_get_or_put(&calls, id, span);
                continue;
            }
            uint32_t call = launches->link[span] = map_get(&calls, id);
            if (call != NONE && (launches->link[call] == NONE || run->start[span] < run->start[launches->link[call]]))
                launches->link[call] = span;
        }
    }
    map_free(&calls);
}

static Ticks saturating_add(Ticks a, Ticks b) { return a > INT64_MAX - b ? INT64_MAX : a + b; }

void link_launches(Run *run) {
    Launches *launches = &run->launches;
    launches->link = xmalloc(run->drawn_count, sizeof *launches->link);
    memset(launches->link, 0xFF, run->drawn_count * sizeof *launches->link);
    link_by_correlation(run, run_column_values(run, CORRELATION_COLUMN));
    run_drop_column(run, CORRELATION_COLUMN);

    uint32_t *owner_within = find_owners(run);
    launches->owner = xmalloc(run->span_count - launches->first_work, sizeof *launches->owner);
    for (uint32_t span = launches->first_work; span < run->span_count; span++) {
        uint32_t call = launches->link[span];
        launches->owner[span - launches->first_work] =
            call != NONE && owner_within[call] != NONE ? owner_within[call] : call;
    }
    free(owner_within);

    launches->device = xcalloc(run->drawn_count, sizeof *launches->device);
    for (uint32_t span = run->span_count; span--;) {
        if (span_is_work(run, span) && !(run->flags[span] & SPAN_UNFINISHED))
            launches->device[span] = run->duration[span];
        uint32_t caller = span_caller(run, span);
        if (launches->device[span] && caller != NONE)
            launches->device[caller] = saturating_add(launches->device[caller], launches->device[span]);
    }
}

void fold_repeated_calls(Run *run) {
    static const char *const bookkeeping[] = {"profiler::_record_function_enter",
                                              "profiler::_record_function_enter_new",
                                              "profiler::_record_function_exit",
                                              "aten::is_leaf",
                                              "aten::output_nr",
                                              "aten::_version"};
    uint32_t hosts = run->launches.first_work;
    Bits left_out = bits_new(strings_limit(&run->strings), false), has_second_child = bits_new(hosts, false);
    for (size_t i = 0; i < COUNT_OF(bookkeeping); i++)
        bits_add(&left_out, strings_find(&run->strings, slice_of(bookkeeping[i])));
    for (uint32_t span = 0; span < hosts; span++)
        if (run->parent[span] != NONE && run->parent[span] != span - 1) bits_add(&has_second_child, run->parent[span]);
    for (uint32_t span = 0; span < hosts; span++) {
        uint32_t parent = run->parent[span];
        StrId name = span_slot(run, span, SITE_NAME);
        if (parent == NONE || run->flags[parent] & SPAN_UNFINISHED) continue;
        if (bits_has(&left_out, name) ||
            (!bits_has(&has_second_child, parent) && name == span_slot(run, parent, SITE_NAME)))
            run->flags[span] |= SPAN_FOLDED;
    }
    bits_free(&left_out);
    bits_free(&has_second_child);
}

/* The steps of one recording, by start. */
static IndexList steps_of(const Run *run, uint32_t origin) {
    StrId step_name = strings_find(&run->strings, SLICE(STEP_NAME));
    IndexList steps = {0};
    VEC(Ticks) starts = {0};
    for (size_t i = 0; step_name && i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        for (uint32_t span = track->first; track->origin == origin && span < MIN(track->end, run->launches.first_work);
             span++) {
            if (span_slot(run, span, SITE_NAME) != step_name || !span_slot(run, span, SITE_RECORDED_NAME)) continue;
            vec_push(&steps, span);
            vec_push(&starts, run->start[span]);
        }
    }
    sort_by_key(starts.at, steps.at, steps.count, NULL, NULL);
    vec_free(&starts);
    return steps;
}

static uint32_t step_at(const Run *run, const IndexList *steps, Ticks time) {
    size_t low = 0, high = steps->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (run->start[steps->at[middle]] <= time) low = middle + 1;
        else high = middle;
    }
    return low && time < span_end(run, steps->at[low - 1]) ? steps->at[low - 1] : NONE;
}

/* By time and not by nesting, since backward runs on another thread; device work goes by the time of its launch. */
bool prepare_step(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress, (void)error;
    key->element = key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    IndexList steps = {0};
    uint32_t origin = NONE, last_step = NONE;
    StrId number = NO_STR;
    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (track->origin != origin) {
            vec_free(&steps);
            steps = steps_of(run, origin = track->origin);
        }
        for (uint32_t span = track->first; steps.count && span < MIN(track->end, run->span_count); span++) {
            uint32_t timed_by =
                span_is_work(run, span) && run->launches.link[span] != NONE ? run->launches.link[span] : span;
            uint32_t step = step_at(run, &steps, run->start[timed_by]);
            if (step == NONE) continue;
            if (step != last_step) number = run_intern(run, span_name(run, last_step = step) + strlen("ProfilerStep#"));
            key->owned[span] = number;
        }
    }
    vec_free(&steps);
    return true;
}

static void inherit_modules(const Run *run, const StrId *own, StrId *module) {
    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t above = span_above(run, span);
        module[span] = own[span] ? own[span] : above == NONE ? NO_STR : module[above];
    }
}

bool prepare_module(Run *run, Key *key, Progress *progress, Error *error) {
    static const char prefix[] = "nn.Module: ";
    (void)progress, (void)error;
    StrId *of_site = xcalloc(run->sites.count, sizeof *of_site), *own = xmalloc(run->span_count, sizeof *own);
    for (size_t i = 0; i < run->sites.count; i++) {
        const char *name = run_text(run, run->sites.at[i].slot[SITE_NAME]);
        if (starts_with(name, prefix)) of_site[i] = run_intern(run, name + sizeof prefix - 1);
    }
    for (uint32_t span = 0; span < run->span_count; span++) own[span] = of_site[run->site[span]];
    key->element = key->owned = xcalloc(run->drawn_count, sizeof *key->owned);
    inherit_modules(run, own, key->owned);
    for (size_t i = 0; i < run->flows.count; i++) {
        Flow flow = run->flows.at[i];
        if (flow.from >= run->span_count || flow.to >= run->span_count || !key->owned[flow.from]) continue;
        /* The flow ends at the backward op's start, which its first child may share; the engine's frame wraps it. */
        uint32_t op = flow.to;
        while (run->parent[op] != NONE && run->start[run->parent[op]] == run->start[op] &&
               role_of(run, run->parent[op]) == ROLE_OPERATOR)
            op = run->parent[op];
        if (run->parent[op] != NONE &&
            starts_with(span_name(run, run->parent[op]), "autograd::engine::evaluate_function"))
            op = run->parent[op];
        own[op] = key->owned[flow.from];
    }
    inherit_modules(run, own, key->owned);
    free(own);
    free(of_site);
    return true;
}
