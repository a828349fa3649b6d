/* The format, and what is settled once every log has been read. */
#include "tensile.h"
#include "tracetop/formats/format.h"
#include "tracetop/store/index.h"

enum { PLACES_NAMED = 6 };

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

static void assess_whole_log(Run *run) {
    Selection whole;
    query_whole(&(Query){.run = run}, &whole);
    Tallies tallies = tally_records(&whole);

    settle_times(run, &tallies, &run->warnings);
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
