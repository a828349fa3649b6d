/* Writes the combined trace to a spool and loads that, so that it behaves like any other file. */
#include "combine.h"
#include "daisy.h"
#include "tracetop/base/sort.h"
#include "tracetop/formats/load.h"
#include "tracetop/io/outfile.h"
#include "tracetop/store/records.h"

#include <unistd.h>

typedef struct {
    IndexList calls; /* spans, oldest first */
    size_t taken;
} Region;

/* One run's regions, numbered alike in all the runs. */
typedef struct {
    Run *run;
    uint32_t *region_of_site;
    VEC(Region) regions;
} Side;

static void index_regions(Side *side, Strings *identities) {
    static const int slots[] = {SITE_NAME, SLOT_FUNCTION, SLOT_MODULE, SLOT_SDFG, SLOT_ELEMENT};
    const Run *run = side->run;
    Text key = {0};
    side->region_of_site = xmalloc(run->sites.count, sizeof *side->region_of_site);
    for (size_t i = 0; i < run->sites.count; i++, key.count = 0) {
        for (size_t s = 0; s < COUNT_OF(slots); s++) {
            text_add(&key, run_text(run, run->sites.at[i].slot[slots[s]]));
            text_char(&key, '\0');
        }
        side->region_of_site[i] = intern(identities, text_slice(&key));
    }
    vec_extend(&side->regions, strings_limit(identities), 0);
    for (uint32_t span = 0; span < run->span_count; span++)
        vec_push(&side->regions.at[side->region_of_site[run->site[span]]].calls, span);
    for (size_t i = 0; i < side->regions.count; i++)
        sort_by_record(run, side->regions.at[i].calls.at, side->regions.at[i].calls.count);
    vec_free(&key);
}

static cJSON *metrics_of(const cJSON *event) { return json_tree_get(json_tree_get(event, "args"), "metrics"); }

static bool add_metrics(cJSON *event, bool aggregated, Side *other, uint32_t region, Warnings *warnings, Error *error) {
    Region *own = &other->regions.at[region];

    if (own->taken == own->calls.count) return true;
    uint32_t span = own->calls.at[own->taken++];
    if (span_is_aggregate(other->run, span) != aggregated) {
        warn(warnings, WARN_MIXED, run_whole(other->run),
             "a region is aggregated in one run and per invocation in the other; its counters were left out");
        return true;
    }
    cJSON *source = other->run->family->records->span_event(other->run, span, error);
    json_tree_merge(metrics_of(event), metrics_of(source), false);
    cJSON_Delete(source);
    return source != NULL;
}

static double calls_of(const Run *run, const Region *region) {
    return region->calls.count == 1 && span_is_aggregate(run, region->calls.at[0])
               ? run->aggregates.calls[region->calls.at[0]]
               : (double)region->calls.count;
}

static void report_mismatches(const Side *first, const Side *other, Warnings *warnings) {
    for (size_t i = 0; i < other->regions.count; i++) {
        const Region *theirs = &other->regions.at[i],
                     *ours = i < first->regions.count ? &first->regions.at[i] : &(Region){0};
        if (!theirs->calls.count && !ours->calls.count) continue;
        const char *name =
            ours->calls.count ? span_name(first->run, ours->calls.at[0]) : span_name(other->run, theirs->calls.at[0]);
        double here = calls_of(other->run, theirs), there = calls_of(first->run, ours);
        if (!theirs->calls.count || !ours->calls.count)
            warn(warnings, WARN_UNMATCHED, run_whole(other->run), "the region %s is %s", name,
                 ours->calls.count ? "not in this run, and gains no counters"
                                   : "not in the first run, and was left out");
        else if (here != there)
            warn(warnings, WARN_CALL_COUNT, run_whole(other->run),
                 "the region %s has %.0f calls here and %.0f in the first run", name, here, there);
    }
}

static bool write_combined(Side *sides, size_t count, Output *output, Warnings *warnings, Error *error) {
    Run *first = sides[0].run;
    Text *text = output_text(output);
    uint32_t *order = identity_order(first->span_count);
    sort_by_record(first, order, first->span_count);
    text_char(text, '{');
    bool ok = first->family->records->copy_header(first, text, error);
    text_add(text, "\"traceEvents\":[\n");
    for (uint32_t i = 0; ok && i < first->span_count && output_drain(output); i++) {
        cJSON *event = first->family->records->span_event(first, order[i], error);
        ok = event != NULL;
        for (size_t s = 1; ok && s < count; s++)
            ok = add_metrics(event, span_is_aggregate(first, order[i]), &sides[s],
                             sides[0].region_of_site[first->site[order[i]]], warnings, error);
        if (i) text_add(text, ",\n");
        if (ok) json_tree_write(text, event);
        cJSON_Delete(event);
    }
    free(order);
    text_add(text, "\n]}\n");
    return ok;
}

static Source *spool_combined(Side *sides, size_t count, Warnings *warnings, Error *error) {
    int spool = spool_open(error);
    if (spool < 0) return NULL;
    Output *output = output_to_fd(spool, "the temporary file (see TMPDIR)");
    bool written = write_combined(sides, count, output, warnings, error);
    if (output_finish(output, written, error)) return source_adopt(spool, sides[0].run->name, error);
    close(spool);
    return NULL;
}

Run *daisy_combine(Run *const *runs, size_t count, const LoadOptions *options, Error *error) {
    for (size_t i = 0; i < count; i++) {
        bool is_empty_json = !runs[i]->span_count && runs[i]->family->records->span_event;
        if (runs[i]->family == &DAISY_FORMAT.family || is_empty_json) continue;
        error_set(error, ERROR_FAILED,
                  "%s: --combine is for daisy traces, and this is %s; --merge joins the parts of a run", runs[i]->name,
                  runs[i]->family->title);
        return NULL;
    }
    Side *sides = xcalloc(count, sizeof *sides);
    Strings identities = {0};
    Warnings warnings = {0};
    for (size_t i = 0; i < count; i++) {
        sides[i].run = runs[i];
        index_regions(&sides[i], &identities);
        warnings_add(&warnings, &runs[i]->warnings, false);
    }
    Source *source = spool_combined(sides, count, &warnings, error);
    Run *combined = source ? load_source(source, &(LoadOptions){.progress = options->progress}, error) : NULL;
    for (size_t i = 1; i < count; i++) report_mismatches(&sides[0], &sides[i], &warnings);
    for (size_t i = 0; i < count; i++) {
        for (size_t r = 0; r < sides[i].regions.count; r++) vec_free(&sides[i].regions.at[r].calls);
        vec_free(&sides[i].regions);
        free(sides[i].region_of_site);
    }
    if (combined) {
        warnings_free(&combined->warnings); /* the first run's own are among these */
        warnings_add(&combined->warnings, &warnings, true);
    }
    warnings_free(&warnings);
    strings_free(&identities);
    free(sides);
    return combined;
}
