/* Sorts allocations by device, and finds each device's peak within a selection. */
#include "pools.h"
#include "tracetop/base/sort.h"

/* What a filter takes of one recording's threads. */
typedef struct {
    uint32_t spans, matches;
} HostShare;

/* A level depends on every allocation, so a filter chooses only the moments at which it is read. */
typedef struct {
    const Selection *selection;
    HostShare *hosts; /* by origin; NULL without a filter */
    Map devices;      /* by origin and name: those with matching work */
    Bits inside;      /* the host's spans that match, or lie in one that does */
} Choice;

typedef enum { TAKE_NOTHING, TAKE_ALL, TAKE_DEVICE, TAKE_INSIDE } Take;

static void choose_thread(Choice *choice, const Track *track, const Bits *matches) {
    const Run *run = choice->selection->run;
    HostShare *share = &choice->hosts[track->origin];

    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t caller = span_caller(run, span);
        bool is_match = bits_has(matches, span);

        if (is_match || (caller != NONE && bits_has(&choice->inside, caller))) bits_add(&choice->inside, span);
        share->matches += is_match;
        share->spans++;
    }
}

static Choice choice_of(const Selection *selection) {
    const Run *run = selection->run;
    Choice choice = {.selection = selection};
    if (!selection->filtered) return choice;

    const Bits *matches = selection_matches(selection);
    choice.hosts = xcalloc(run_origins(run), sizeof *choice.hosts);
    choice.inside = bits_new(run->span_count, false);

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];

        if (track->kind == TRACK_THREAD) choose_thread(&choice, track, matches);
        else if (track->kind == TRACK_STREAM && bits_next(matches, track->first, track->end) < track->end)
            map_put(&choice.devices, pair_key(track->origin, track->slot[TRACK_DEVICE]), 0);
    }
    return choice;
}

static void choice_free(Choice *choice) {
    free(choice->hosts);
    map_free(&choice->devices);
    bits_free(&choice->inside);
}

static Take take_of(const Choice *choice, const Pool *pool) {
    if (!choice->hosts) return TAKE_ALL;

    uint32_t origin = pool->thread->origin;
    HostShare share = choice->hosts[origin];
    if (share.matches) return share.matches == share.spans ? TAKE_ALL : TAKE_INSIDE;

    bool has_work = map_get(&choice->devices, pair_key(origin, pool->device)) != NONE;
    return has_work ? TAKE_DEVICE : TAKE_NOTHING;
}

static bool is_chosen(const Choice *choice, Take take, const Allocation *event) {
    if (event->time < choice->selection->from || event->time >= choice->selection->to) return false;
    if (take == TAKE_INSIDE) return event->span != NONE && bits_has(&choice->inside, event->span);
    return take != TAKE_NOTHING;
}

static void gather(const Choice *choice, Pools *pools) {
    const Run *run = choice->selection->run;
    Map devices = {0}, numbers = {0};

    for (uint32_t i = 0; i < run->allocations.count; i++) {
        const Allocation *event = &run->allocations.at[i];
        const Track *thread = &run->tracks.at[event->track];

        uint32_t device = map_number(&devices, pair_key(event->device_type, event->device));
        uint32_t number = map_number(&numbers, pair_key(thread->origin, device));
        if (number >= pools->all.count)
            vec_push(&pools->all, (Pool){.thread = thread, .device = event->device, .number = number});

        Pool *pool = &pools->all.at[number];
        if (!event->failed) vec_push(&pool->events, i);
        else if (is_chosen(choice, take_of(choice, pool), event)) vec_push(&pool->failures, i);
    }

    map_free(&devices);
    map_free(&numbers);
}

/* The first stated level, less all that led to it, is what there was to begin with. */
static void find_basis(const Run *run, Pool *pool) {
    Wide growth = 0;

    for (size_t i = 0; i < pool->events.count && !pool->has_levels; i++) {
        const Allocation *event = pool_event(run, pool, i);
        growth += bytes_or_zero(event);
        if (event->level == UNKNOWN_BYTES) continue;

        pool->has_levels = true;
        pool->initial = MAX(event->level - growth, 0);
    }

    for (size_t i = 0; i < pool->events.count && !pool->has_addresses; i++)
        pool->has_addresses = pool_event(run, pool, i)->address != NO_ADDRESS;
}

static void offer_peak(Pool *pool, Peak candidate) {
    pool->most_reserved = MAX(pool->most_reserved, candidate.reserved);

    if (!pool->peak.is_known || candidate.bytes > pool->peak.bytes) pool->peak = candidate;
    if (candidate.bytes == pool->peak.bytes) pool->peak.times++;
}

static void pass_event(const Run *run, const Pool *pool, Peak *now) {
    const Allocation *event = pool_event(run, pool, now->events);

    now->bytes = level_after(event, now->bytes);
    now->time = event->time;
    now->made_by = bytes_or_zero(event) < 0 ? NONE : pool->events.at[now->events];
    if (event->reserved != UNKNOWN_BYTES) now->reserved = event->reserved;
    now->events++;
}

static void find_peak(const Choice *choice, Take take, Pool *pool) {
    const Selection *selection = choice->selection;
    const Run *run = selection->run;
    size_t count = pool->events.count;
    Peak now = {.is_known = true, .bytes = pool->initial, .reserved = UNKNOWN_BYTES};

    pool->peak = (Peak){.made_by = NONE, .reserved = UNKNOWN_BYTES};
    pool->most_reserved = UNKNOWN_BYTES;
    if (!count || take == TAKE_NOTHING) return;

    while (now.events < count && pool_event(run, pool, now.events)->time < selection->from) pass_event(run, pool, &now);
    now.time = MAX(selection->from, 0);
    now.made_by = NONE;

    /* What a range inherits may be the most that it sees. Growth starts from zero. */
    bool is_recorded = now.time < selection->to && now.time <= run->extent;
    bool inherits = selection->ranged && (now.events || pool_event(run, pool, 0)->time >= selection->to);
    if (take != TAKE_INSIDE && is_recorded && (inherits || !pool->has_levels)) offer_peak(pool, now);

    while (now.events < count) {
        bool is_read = is_chosen(choice, take, pool_event(run, pool, now.events));
        pass_event(run, pool, &now);
        if (!is_read) continue;

        offer_peak(pool, now);
        pool->chosen_events++;
    }
}

typedef struct {
    const Run *run;
    const Pool *pools;
} Ordering;

static int compare_pools(const void *context, uint32_t left, uint32_t right) {
    const Ordering *ordering = context;
    const Pool *a = &ordering->pools[left], *b = &ordering->pools[right];

    int order = COMPARE(a->device == NO_STR, b->device == NO_STR);
    if (!order) order = COMPARE(a->thread->origin, b->thread->origin);
    if (order || a->device == b->device) return order;
    return natural_compare(run_text(ordering->run, a->device), run_text(ordering->run, b->device));
}

static void pool_free(Pool *pool) {
    vec_free(&pool->events);
    vec_free(&pool->failures);
}

Pools pools_measure(const Selection *selection) {
    Pools found = {0}, pools = {0};
    if (!selection->run->allocations.count) return pools;

    Choice choice = choice_of(selection);
    gather(&choice, &found);

    uint32_t *order = identity_order(found.all.count);
    sort_indexes(order, found.all.count, compare_pools, &(Ordering){selection->run, found.all.at});

    for (size_t i = 0; i < found.all.count; i++) {
        Pool *pool = &found.all.at[order[i]];
        Take take = take_of(&choice, pool);
        find_basis(selection->run, pool);
        find_peak(&choice, take, pool);

        if (!pool->peak.is_known && !pool->failures.count) {
            pool_free(pool);
            continue;
        }
        pools.filter_is_inside |= take == TAKE_INSIDE;
        pools.filter_is_devices |= take == TAKE_DEVICE;
        vec_push(&pools.all, *pool);
    }

    free(order);
    vec_free(&found.all);
    choice_free(&choice);
    return pools;
}

void pools_free(Pools *pools) {
    for (size_t i = 0; i < pools->all.count; i++) pool_free(&pools->all.at[i]);
    vec_free(&pools->all);
}
