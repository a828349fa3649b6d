#include "tracetop/query/selection.h"
#include "tracetop/query/match.h"

static atomic_uint_least64_t last_version;

typedef bool (*TermMatcher)(const Run *run, const Term *term, const Key *key, Bits *matches, Error *error);

/* Terms are ANDed into an alternative, alternatives ORed into a clause, and clauses ANDed. */
static bool evaluate(const Run *run, const Filter *filter, const Key *const *keys, TermMatcher match, Bits *result,
                     Error *error) {
    Bits clause = {0}, alternative = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < filter->count; i++) {
        Bits matches = {0};
        ok = match(run, &filter->at[i], keys[i], &matches, error);
        if (alternative.words) bits_intersect(&matches, &alternative);
        bits_free(&alternative);
        const Term *next = i + 1 < filter->count ? &filter->at[i + 1] : NULL;
        if (next && !next->starts_alternative && !next->starts_clause) {
            alternative = matches;
            continue;
        }
        if (clause.words) bits_unite(&matches, &clause);
        bits_free(&clause);
        clause = matches;
        if (next && !next->starts_clause) continue;
        bits_intersect(result, &clause);
        bits_free(&clause);
    }
    bits_free(&clause);
    bits_free(&alternative);
    return ok;
}

static bool apply_filter(Selection *selection, Run *run, const Filter *filter, Progress *progress, Error *error) {
    const Key **keys = xcalloc(filter->count, sizeof(const Key *));
    bool ok = true, by_site = true;
    for (size_t i = 0; ok && i < filter->count; i++) {
        ok = run_key(run, term_key_name(&filter->at[i]), progress, &keys[i], error);
        by_site &= !term_is_under(&filter->at[i]) && (!keys[i] || keys[i]->kind == KEY_SITE);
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
            vec_push(&selection->cut_self, selected_duration(selection, span));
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

bool selection_make(Selection *selection, Run *run, const Filter *filter, TimeRange range, Progress *progress,
                    Error *error) {
    *selection = (Selection){.run = run,
                             .filtered = filter->count > 0,
                             .ranged = range.given,
                             .from = INT64_MIN,
                             .to = INT64_MAX,
                             .version = ++last_version};
    if (range.given && run->aggregates.calls)
        return fail(error,
                    "%s: aggregated regions have no place in time, so a range cannot apply; record per invocation",
                    run->name);
    if (range.given &&
        !(range_end(run, range.from, &selection->from, error) && range_end(run, range.to, &selection->to, error)))
        return false;
    if (!apply_filter(selection, run, filter, progress, error)) return false;
    if (range.given) apply_range(selection);
    selection->count = bits_count(&selection->spans);
    return true;
}

void selection_free(Selection *selection) {
    bits_free(&selection->spans);
    bits_free(&selection->sites);
    vec_free(&selection->keys_used);
    map_free(&selection->cut_index);
    vec_free(&selection->cut_self);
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

Ticks selected_busy(const Selection *selection, const Track *track, uint32_t *spans) {
    Ticks busy = 0, until = INT64_MIN;
    uint32_t limit = MIN(track->end, selection->spans.length);
    *spans = 0;
    FOR_BITS_IN (span, &selection->spans, track->first, limit) {
        Ticks end = selected_end(selection, span);
        if (end > until) busy += end - MAX(until, selected_start(selection, span));
        until = MAX(until, end);
        ++*spans;
    }
    return busy;
}
