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
    size_t taken;    /* how many of them have a partner in the first run */
} Region;

/* One run's regions, numbered alike in all the runs. */
typedef struct {
    Run *run;
    uint32_t *region_of_site;
    VEC(Region) regions;
    Text event; /* the one at hand, and then the tokenizer's padding */
} Side;

static void write_identity(Text *key, const Run *run, const Site *site) {
    static const int slots[] = {SITE_NAME, SLOT_FUNCTION, SLOT_MODULE, SLOT_SDFG, SLOT_ELEMENT};

    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        text_add(key, run_text(run, site->slot[slots[i]]));
        text_char(key, '\0');
    }
}

/* By site. The caller frees it. */
static uint32_t *number_regions(const Run *run, Strings *identities) {
    uint32_t *regions = xmalloc(run->sites.count, sizeof *regions);
    Text key = {0};

    for (size_t i = 0; i < run->sites.count; i++) {
        key.count = 0;
        write_identity(&key, run, &run->sites.at[i]);
        regions[i] = intern(identities, text_slice(&key));
    }

    vec_free(&key);
    return regions;
}

static uint32_t region_of(const Side *side, uint32_t span) { return side->region_of_site[side->run->site[span]]; }

/* A side has a place for the regions of all the sides made before it. */
static Side side_new(Run *run, Strings *identities) {
    Side side = {.run = run, .region_of_site = number_regions(run, identities)};
    vec_extend(&side.regions, strings_limit(identities), 0);
    for (size_t i = 0; i < run->parts.count; i++) source_expect_jumps(run->parts.at[i]);

    for (uint32_t span = 0; span < run->span_count; span++) {
        Region *region = &side.regions.at[region_of(&side, span)];
        vec_push(&region->calls, span);
    }

    for (size_t i = 0; i < side.regions.count; i++) {
        IndexList *calls = &side.regions.at[i].calls;
        sort_by_record(run, calls->at, calls->count);
    }
    return side;
}

static void side_free(Side *side) {
    for (size_t i = 0; i < side->regions.count; i++) vec_free(&side->regions.at[i].calls);
    vec_free(&side->regions);
    free(side->region_of_site);
    vec_free(&side->event);
}

/* The oldest call that has no partner yet, or NONE. */
static uint32_t take_call(Region *region) {
    if (region->taken == region->calls.count) return NONE;

    uint32_t span = region->calls.at[region->taken];
    region->taken++;
    return span;
}

/* Puts a span's event into side->event, as compact JSON. */
static bool read_event(Side *side, uint32_t span, JsonValue *event, Error *error) {
    Run *run = side->run;
    const Records *records = run->family->records;
    Text *text = &side->event;
    text->count = 0;

    bool is_copied = records->copy_event && !run_find_column(run, END_OFFSET_COLUMN) &&
                     records->copy_event(run, span_track(run, span)->part, run->offset[span], text);
    if (!is_copied) {
        cJSON *tree = records->span_event(run, span, error);
        if (!tree) return false;

        json_tree_write(text, tree);
        cJSON_Delete(tree);
    }

    *event = (JsonValue){text_padded(text), JSON_OBJECT, false};
    return true;
}

static JsonValue metrics_of(JsonValue event) { return json_get(json_get(event, "args"), "metrics"); }

static bool has_metric(const JsonMembers *metrics, Slice name) {
    for (size_t i = 0; i < metrics->count; i++)
        if (slice_equal(metrics->at[i].key, name)) return true;
    return false;
}

static void list_new_metrics(JsonValue object, JsonMembers *metrics) {
    Json json = json_enter(object, JSON_OBJECT);

    for (JsonMember metric; json_member(&json, &metric);)
        if (!has_metric(metrics, metric.key)) vec_push(metrics, metric);
}

/* Adds the metrics of the partner in `other` of the first run's `span`. */
static bool add_metrics(JsonMembers *metrics, const Side *first, uint32_t span, Side *other, Warnings *warnings,
                        Error *error) {
    uint32_t partner = take_call(&other->regions.at[region_of(first, span)]);
    if (partner == NONE) return true;

    if (span_is_aggregate(other->run, partner) != span_is_aggregate(first->run, span)) {
        warn(warnings, WARN_MIXED, run_whole(other->run),
             "a region is aggregated in one run and per invocation in the other; its counters were left out");
        return true;
    }

    JsonValue event;
    if (!read_event(other, partner, &event, error)) return false;

    list_new_metrics(metrics_of(event), metrics);
    return true;
}

static void write_metric(Text *text, JsonMember metric, bool is_first) {
    const char *quote = metric.value.type == JSON_STRING ? "\"" : "";

    text_add(text, is_first ? "\"" : ",\"");
    text_append(text, metric.key);
    text_add(text, "\":");
    text_add(text, quote);
    text_append(text, metric.value.text);
    text_add(text, quote);
}

/* The event of the first run's `span`, with the metrics of all the runs. */
static bool write_event(Side *sides, size_t count, uint32_t span, Text *text, Warnings *warnings, Error *error) {
    JsonValue event;
    if (!read_event(&sides[0], span, &event, error)) return false;

    JsonValue own = metrics_of(event);
    JsonMembers metrics = {0};
    list_new_metrics(own, &metrics);
    size_t own_count = metrics.count;

    bool ok = true;
    for (size_t i = 1; ok && i < count; i++) ok = add_metrics(&metrics, &sides[0], span, &sides[i], warnings, error);

    const char *end = event.text.at + event.text.length;
    const char *closing = own.type == JSON_OBJECT ? own.text.at + own.text.length - 1 : end;
    text_append(text, slice_between(event.text.at, closing));
    for (size_t i = own_count; closing < end && i < metrics.count; i++) write_metric(text, metrics.at[i], i == 0);
    text_append(text, slice_between(closing, end));

    vec_free(&metrics);
    return ok;
}

/* A failure to write is left for output_finish to report. */
static bool write_events(Side *sides, size_t count, Output *output, Warnings *warnings, Error *error) {
    Run *first = sides[0].run;
    Text *text = output_text(output);
    bool ok = true;

    uint32_t *order = identity_order(first->span_count);
    sort_by_record(first, order, first->span_count);

    for (uint32_t i = 0; ok && i < first->span_count && output_drain(output); i++) {
        if (i > 0) text_add(text, ",\n");
        ok = write_event(sides, count, order[i], text, warnings, error);
    }

    free(order);
    return ok;
}

static bool write_combined(Side *sides, size_t count, Output *output, Warnings *warnings, Error *error) {
    Run *first = sides[0].run;
    Text *text = output_text(output);

    text_char(text, '{');
    if (!first->family->records->copy_header(first, text, error)) return false;

    text_add(text, "\"traceEvents\":[\n");
    if (!write_events(sides, count, output, warnings, error)) return false;

    text_add(text, "\n]}\n");
    return true;
}

static Run *load_combined(Side *sides, size_t count, Progress *progress, Warnings *warnings, Error *error) {
    int spool = spool_open(error);
    if (spool < 0) return NULL;

    Output *output = output_to_fd(spool, "the temporary file (see TMPDIR)");
    bool written = write_combined(sides, count, output, warnings, error);
    if (!output_finish(output, written, error)) {
        close(spool);
        return NULL;
    }

    Source *source = source_adopt(spool, sides[0].run->name, error);
    if (!source) return NULL;
    return load_source(source, &(LoadOptions){.progress = progress}, error);
}

/* The side's first span in a region, or NONE. */
static uint32_t first_call(const Side *side, size_t region) {
    if (region >= side->regions.count || !side->regions.at[region].calls.count) return NONE;
    return side->regions.at[region].calls.at[0];
}

static double count_calls(const Side *side, size_t region) {
    const IndexList *calls = &side->regions.at[region].calls;

    if (calls->count == 1) return span_calls(side->run, calls->at[0]);
    return (double)calls->count;
}

static void report_mismatch(const Side *first, const Side *other, size_t region, Warnings *warnings) {
    uint32_t ours = first_call(first, region);
    uint32_t theirs = first_call(other, region);
    if (ours == NONE && theirs == NONE) return;

    Location where = run_whole(other->run);
    const char *name = ours != NONE ? span_name(first->run, ours) : span_name(other->run, theirs);

    /* One format for both, so that they count as one cause. */
    if (ours == NONE || theirs == NONE) {
        const char *fate =
            theirs == NONE ? "not in this run, and gains no counters" : "not in the first run, and was left out";
        warn(warnings, WARN_UNMATCHED, where, "the region %s is %s", name, fate);
        return;
    }

    double here = count_calls(other, region);
    double there = count_calls(first, region);
    if (here != there)
        warn(warnings, WARN_CALL_COUNT, where, "the region %s has %.0f calls here and %.0f in the first run", name,
             here, there);
}

static void report_mismatches(const Side *sides, size_t count, Warnings *warnings) {
    for (size_t i = 1; i < count; i++)
        for (size_t region = 0; region < sides[i].regions.count; region++)
            report_mismatch(&sides[0], &sides[i], region, warnings);
}

static bool check_families(Run *const *runs, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++) {
        const Run *run = runs[i];
        bool is_empty_json = !run->span_count && run->family->records->span_event;
        if (run->family == &DAISY_FORMAT.family || is_empty_json) continue;

        return fail(error, "%s: --combine is for daisy traces, and this is %s; --merge joins the parts of a run",
                    run->name, run->family->title);
    }
    return true;
}

Run *daisy_combine(Run *const *runs, size_t count, const LoadOptions *options, Error *error) {
    assert(count > 0);
    if (!check_families(runs, count, error)) return NULL;

    Side *sides = xcalloc(count, sizeof *sides);
    Strings identities = {0};
    Warnings warnings = {0};
    for (size_t i = 0; i < count; i++) {
        sides[i] = side_new(runs[i], &identities);
        warnings_add(&warnings, &runs[i]->warnings, false);
    }

    Run *combined = load_combined(sides, count, options->progress, &warnings, error);
    if (combined) {
        report_mismatches(sides, count, &warnings);
        warnings_free(&combined->warnings); /* the first run's own are among these */
        warnings_add(&combined->warnings, &warnings, true);
    }

    for (size_t i = 0; i < count; i++) side_free(&sides[i]);
    free(sides);
    warnings_free(&warnings);
    strings_free(&identities);
    return combined;
}
