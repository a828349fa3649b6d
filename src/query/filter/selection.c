#include "tracetop/query/selection.h"
#include "tracetop/base/cover.h"
#include "tracetop/query/match.h"
#include "tracetop/store/family.h"

static atomic_uint_least64_t last_version;

typedef bool (*TermMatcher)(const Run *run, const Term *term, const Key *key, Bits *matches, Error *error);

/* Narrows `result` to what passes the filter. */
static bool evaluate(const Run *run, const Filter *filter, const Key *const *keys, TermMatcher match, Bits *result,
                     Error *error) {
    Bits *stack = xcalloc(filter->terms.count, sizeof *stack);
    size_t depth = 0, term = 0;
    bool ok = true;

    for (size_t i = 0; ok && i < filter->program.count; i++) {
        FilterStep step = filter->program.at[i];
        if (step == FILTER_TERM) {
            ok = match(run, &filter->terms.at[term], keys[term], &stack[depth], error);
            depth++;
            term++;
        } else if (step == FILTER_NOT) {
            bits_invert(&stack[depth - 1]);
        } else {
            depth--;
            if (step == FILTER_AND) bits_intersect(&stack[depth - 1], &stack[depth]);
            else bits_unite(&stack[depth - 1], &stack[depth]);
            bits_free(&stack[depth]);
        }
    }

    for (size_t i = 0; i < depth; i++) {
        if (ok) bits_intersect(result, &stack[i]);
        bits_free(&stack[i]);
    }
    free(stack);
    return ok;
}

static bool apply_filter(Selection *selection, Run *run, const Filter *filter, Progress *progress, Error *error) {
    const Key **keys = xcalloc(filter->terms.count, sizeof(const Key *));
    bool ok = true, by_site = true;
    for (size_t i = 0; ok && i < filter->terms.count; i++) {
        ok = run_key(run, term_key_name(&filter->terms.at[i]), progress, &keys[i], error);
        by_site &= !term_is_under(&filter->terms.at[i]) && (!keys[i] || keys[i]->kind == KEY_SITE);
        if (keys[i]) vec_push(&selection->keys_used, run_intern(run, keys[i]->name));
    }

    if (ok && by_site) {
        selection->sites = bits_new((uint32_t)run->sites.count, true);
        ok = evaluate(run, filter, keys, term_match_sites, &selection->sites, error);
        selection->spans = spans_of_sites(run, &selection->sites);
    } else if (ok) {
        selection->spans = bits_new(run->span_count, true);
        ok = evaluate(run, filter, keys, term_match_spans, &selection->spans, error);
    }

    free((void *)keys);
    return ok;
}

/* Keeps the spans that touch the range, and takes again the self time of those that it cuts. */
static void apply_range(Selection *selection) {
    const Run *run = selection->run;
    VEC(Ticks) covered_until = {0};
    for (uint32_t span = 0; span < run->span_count; span++) {
        Ticks start = run->start[span], end = span_end(run, span);
        if (start >= selection->to || (end <= selection->from && start < selection->from) ||
            selection->from == selection->to) {
            bits_remove(&selection->spans, span);
            continue;
        }

        if (start < selection->from || end > selection->to) {
            map_put(&selection->cut_index, span, (uint32_t)covered_until.count);
            vec_push(&selection->cut_self, span_has_self(run, span) ? selected_duration(selection, span) : 0);
            vec_push(&covered_until, selected_start(selection, span));
        }

        uint32_t parent = run->parent[span], cut = parent == NONE ? NONE : map_get(&selection->cut_index, parent);
        if (cut >= covered_until.count) continue;

        Ticks until = MIN(selected_end(selection, span), selected_end(selection, parent));
        selection->cut_self.at[cut] -= MAX(until - MAX(covered_until.at[cut], start), 0);
        covered_until.at[cut] = MAX(covered_until.at[cut], until);
    }

    vec_free(&covered_until);
    bits_free(&selection->sites);
}

/* What a range means for the figures that reach across tracks. */
static void clip_across_tracks(Selection *selection) {
    const Run *run = selection->run;
    if (run->launches.device) selection->cut_device = run_device_times(run, selection->from, selection->to);

    for (size_t i = 0; i < run->loans.count; i++) {
        uint32_t cut = map_get(&selection->cut_index, run->loans.at[i].span);
        if (cut < selection->cut_self.count) selection->cut_self.at[cut] -= selected_loan(selection, &run->loans.at[i]);
    }
}

static bool range_end(const Run *run, Time time, Ticks *end, Error *error) {
    if (isnan(time_size(time))) return true;
    long double ticks = clock_ticks(run->clock, time);
    if (isnan(ticks))
        return fail(error, "%s: give the range in %s", run->name,
                    run->clock.counts_cycles ? "cycles, as in 100cy..900cy, or the clock with --mhz"
                                             : "ns, us, ms or s");
    *end = llroundl(CLAMP(ticks, -2.0L * TICK_LIMIT, 2.0L * TICK_LIMIT));
    return true;
}

static bool asks_for_callers(const Filter *filter) {
    for (size_t i = 0; i < filter->terms.count; i++)
        if (term_is_under(&filter->terms.at[i])) return true;
    return false;
}

bool selection_make(Selection *selection, Run *run, const Filter *filter, TimeRange range, Progress *progress,
                    Error *error) {
    *selection = (Selection){.run = run,
                             .filtered = filter->terms.count > 0,
                             .has_terms = filter->terms.count > 0,
                             .ranged = range.given,
                             .from = INT64_MIN,
                             .to = INT64_MAX,
                             .version = atomic_fetch_add(&last_version, 1) + 1};

    if (run->family->is_digest && (range.given || asks_for_callers(filter)))
        return fail(error, "%s: a digest keeps no single calls, so %s cannot apply; open the traces", run->name,
                    range.given ? "a range" : "under");
    if (range.given && run_is_aggregated(run))
        return fail(error,
                    "%s: aggregated regions have no place in time, so a range cannot apply; record per invocation",
                    run->name);
    if (range.given &&
        !(range_end(run, range.from, &selection->from, error) && range_end(run, range.to, &selection->to, error)))
        return false;

    if (!apply_filter(selection, run, filter, progress, error)) return false;
    if (range.given) {
        selection->unranged = bits_new(run->span_count, false);
        bits_unite(&selection->unranged, &selection->spans);
        apply_range(selection);
        clip_across_tracks(selection);
    }
    selection->count = bits_count(&selection->spans);
    return true;
}

Selection selection_emptied(const Selection *from) {
    Selection empty = {.run = from->run,
                       .spans = bits_new(from->run->span_count, false),
                       .filtered = true,
                       .ranged = from->ranged,
                       .has_terms = from->has_terms,
                       .from = from->from,
                       .to = from->to,
                       .version = atomic_fetch_add(&last_version, 1) + 1,
                       .unranged = bits_new(from->run->span_count, false),
                       .own_times = xcalloc(from->run->span_count, sizeof(Ticks))};

    for (size_t i = 0; i < from->keys_used.count; i++) vec_push(&empty.keys_used, from->keys_used.at[i]);
    return empty;
}

void selection_take(Selection *selection, uint32_t span, Ticks time) {
    bits_add(&selection->spans, span);
    bits_add(&selection->unranged, span);
    selection->own_times[span] = time;
    selection->count++;
}

void selection_free(Selection *selection) {
    bits_free(&selection->spans);
    bits_free(&selection->sites);
    vec_free(&selection->keys_used);
    map_free(&selection->cut_index);
    vec_free(&selection->cut_self);
    free(selection->cut_device);
    free(selection->own_times);
    bits_free(&selection->unranged);
    *selection = (Selection){0};
}

bool selection_uses(const Selection *selection, const char *key) {
    for (size_t i = 0; i < selection->keys_used.count; i++)
        if (strcmp(run_text(selection->run, selection->keys_used.at[i]), key) == 0) return true;
    return false;
}

Ticks selected_wall(const Selection *selection) {
    const Run *run = selection->run;
    if (!selection->ranged || run->wall < 0) return run->wall;
    return CLAMP(selection->to, 0, run->wall) - CLAMP(selection->from, 0, run->wall);
}

uint32_t selected_cores(const Selection *selection) {
    const Run *run = selection->run;
    StrId last = NO_STR;
    uint32_t cores = 0;

    for (size_t i = 0; run->sums_over_cores && i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (track->slot[TRACK_PROCESS] == last || bits_next(&selection->spans, track->first, track->end) >= track->end)
            continue;
        last = track->slot[TRACK_PROCESS];
        cores++;
    }
    return MAX(cores, 1);
}

Ticks selected_busy(const Selection *selection, const Track *track, uint32_t *spans) {
    Cover busy = NO_COVER;
    uint32_t limit = MIN(track->end, selection->spans.length);

    *spans = 0;
    FOR_BITS_IN (span, &selection->spans, track->first, limit) {
        cover_add(&busy, selected_start(selection, span), selected_end(selection, span));
        *spans += 1;
    }
    return busy.length;
}
