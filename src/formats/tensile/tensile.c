/* The format, and what is settled once every log has been read. */
#include "tensile.h"
#include "tracetop/formats/format.h"
#include "tracetop/store/index.h"

enum { PLACES_NAMED = 6 };

static void add_violation(Run *run, const char *name, double own_ms, double excess_ms) {
    Log *log = run->detail;
    Location where = {.file = run->name, .path = name};
    char *cause = xformat("its child phases (%.2f ms) exceed it (%.2f ms) by %.2f ms (%.1f%%)", own_ms + excess_ms,
                          own_ms, excess_ms, percent_of(excess_ms, own_ms));

    warn_of_cause(&run->warnings, WARN_HIERARCHY, 1, where, "its child phases exceed it", cause);
    vec_push(&log->violations, xformat("%s: %s", name, cause));
    free(cause);
}

/* Children may exceed their parent only by rounding. */
static void check_category(Run *run, const Tallies *tallies, uint32_t category) {
    const Log *log = run->detail;
    const Hierarchy *hierarchy = &log->hierarchy;
    const Tally *parent = &tallies->of_category[category];
    if (parent->raw <= 0) return;

    Wide children = 0;
    uint64_t records = parent->count;
    uint32_t end = category_end(hierarchy, category);
    for (uint32_t child = category + 1; child < end; child = category_end(hierarchy, child)) {
        children += tallies->of_category[child].raw;
        records += tallies->of_category[child].count;
    }

    const char *name = category_name(hierarchy, category);
    double rounding_ms = (double)category_rounding(name) / TICKS_PER_MS;
    double own_ms = (double)parent->raw / TICKS_PER_MS;
    double excess_ms = (double)(children - parent->raw) / TICKS_PER_MS;
    if (excess_ms > (double)records * rounding_ms) add_violation(run, name, own_ms, excess_ms);
}

/* Under a logged root, a category outside the hierarchy lies inside some other, and may hold others itself. */
static void mark_unplaced(Run *run, const Tallies *tallies) {
    bool rooted = has_logged_root(run, tallies);
    Wide unplaced = 0;

    for (uint32_t span = 0; span < run->span_count; span++) {
        const Kind *kind = span_kind(run, span);
        if (kind_is_known(kind) || !(rooted || kind->is_wrapper)) continue;

        run->flags[span] |= SPAN_UNPLACED;
        run->self[span] = 0;
        if (!kind->is_wrapper) unplaced += run->duration[span];
    }

    if (unplaced > run->wall)
        warn(&run->warnings, WARN_HIERARCHY, run_whole(run),
             "categories outside the hierarchy add up to %s, more than the run's %s, so some lie inside others; give "
             "their places with --hierarchy",
             run_label(run, unplaced).text, run_label(run, run->wall).text);
}

/* Appends "a in b (by name), c in a (by order)", and returns how many places were inferred. */
static uint32_t list_inferred_places(const Hierarchy *hierarchy, Text *list) {
    uint32_t count = 0;

    for (uint32_t number = 0; number < hierarchy->categories.count; number++) {
        const Category *category = &hierarchy->categories.at[number];
        if (!category_is_inferred(hierarchy, number)) continue;

        count++;
        if (count > PLACES_NAMED) continue;

        text_join(list, ", ", category_name(hierarchy, number));
        text_printf(list, " in %s (by %s)", category_name(hierarchy, category->parent),
                    category->placement == PLACED_BY_NAME ? "name" : "order");
    }

    if (count > PLACES_NAMED) text_printf(list, " and %u more", count - PLACES_NAMED);
    return count;
}

/* A newer writer's log is no faulty one, so --validate lets this pass. */
static void remark_on_inferred_places(Run *run) {
    const Log *log = run->detail;
    uint64_t fault_kinds = run->warnings.fault_kinds;
    Text list = {0};

    run->warnings.fault_kinds = 0;
    if (list_inferred_places(&log->hierarchy, &list))
        warn(&run->warnings, WARN_HIERARCHY, run_whole(run),
             "places that the hierarchy does not give were inferred: %s; --hierarchy can state them", text_str(&list));

    run->warnings.fault_kinds = fault_kinds;
    vec_free(&list);
}

/* The timer's logged cost, shared among all the other records. */
static void find_timer_overhead(Run *run, const Tallies *tallies) {
    Log *log = run->detail;

    for (size_t site = 0; site < run->sites.count; site++) {
        const Tally *tally = &tallies->of_site[site];
        if (!kind_plays(&log->kinds.at[site], PART_OVERHEAD)) continue;

        uint64_t others = run->span_count - tally->count;
        if (others) log->timer_overhead = (long double)tally->raw / (long double)others;
    }
}

static void assess_whole_log(Run *run) {
    const Log *log = run->detail;
    Selection whole;
    query_whole(&(Query){.run = run}, &whole);
    Tallies tallies = tally_records(&whole);

    Wide wall = estimated_wall(run, &tallies);
    run->wall = (Ticks)MIN(wall, TICK_LIMIT);
    find_timer_overhead(run, &tallies);

    for (uint32_t category = 0; category < log->hierarchy.categories.count; category++)
        check_category(run, &tallies, category);
    mark_unplaced(run, &tallies);
    remark_on_inferred_places(run);

    tallies_free(&tallies);
    selection_free(&whole);
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    (void)options;

    if (infer_places(builder) && !lay_out_again(run, error)) return false;

    run->states_nesting = true;
    builder_sort(builder);
    restore_layout(run);
    run_measure(run);

    add_problem_keys(run);
    add_test_key(run);
    assess_whole_log(run);
    run->timeline_note = "Rebuilt from the order of the records: lengths are real, starts are not.";
    return true;
}

const Format TENSILE_FORMAT = {
    .family =
        {
            .name = "tensile",
            .title = "TensileLite",
            .records = &LINE_RECORDS,
            .span_keys = "problem,size,solution,M,N,K,batch,typeA,typeD",
            .pickers = {"typeA", "size", "problem"},
            .colour_key = "solution",
            .sequence_key = "problem",
            .sequence_noun = "problems",
        },
    .analysis = &TENSILE_ANALYSIS,
    .takes_other_text = true,
    .preamble_mib = LOG_PREAMBLE_MIB,
    .appends_files = true,
    .fault_kinds =
        KIND_BIT(WARN_HIERARCHY) | KIND_BIT(WARN_TRUNCATED) | KIND_BIT(WARN_CHECKSUM) | KIND_BIT(WARN_CORRUPT),
    .read = read_log,
    .finish = finish,
};
