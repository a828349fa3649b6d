#include "tensile.h"
#include "tracetop/formats/format.h"
#include "tracetop/store/index.h"

enum { KEY_PROBLEM = CONTEXT_KEYS, KEY_SOLUTION, KEY_SIZE };

static StrId stretch_value(Run *run, Stretch stretch, int slot) {
    const Problem *problem = &((const Log *)run->detail)->problems.at[stretch.problem];
    if (slot == KEY_PROBLEM) return run_intern(run, label_format("%u", stretch.problem + 1).text);
    if (slot == KEY_SOLUTION)
        return stretch.solution ? run_intern(run, label_format("%u", stretch.solution).text) : NO_STR;
    return slot == KEY_SIZE ? problem->size : problem->values[slot];
}

static bool prepare_key(Run *run, Key *key, Progress *progress, Error *error) {
    Log *log = run->detail;
    (void)progress, (void)error;
    key->values = key->owned = xmalloc(log->stretches.count, sizeof *key->owned);
    for (size_t i = 0; i < log->stretches.count; i++)
        key->owned[i] = stretch_value(run, log->stretches.at[i], key->slot);
    return true;
}

static void add_keys(Run *run) {
    const Log *log = run->detail;
    Key key = {.kind = KEY_COLUMN,
               .element = run_column_values(run, STRETCH_COLUMN),
               .prepare = prepare_key,
               .hint = "The log has no TIMING_CONTEXT line with this key."};
    for (int i = 0; i <= KEY_SIZE; i++) { /* its own keys first, so that a context cannot take their names */
        static const char *const own[] = {"problem", "solution", "size"};
        key.slot = (i + KEY_PROBLEM) % (KEY_SIZE + 1);
        if (key.slot < KEY_PROBLEM && (size_t)key.slot >= log->context_keys.texts.count) continue;
        key.name = key.slot >= KEY_PROBLEM ? own[key.slot - KEY_PROBLEM]
                                           : strings_text(&log->context_keys, (StrId)key.slot + 1);
        key.is_numeric = key.slot != KEY_SIZE && !starts_with(key.name, "type");
        key.stable = key.slot == KEY_PROBLEM ? "size" : NULL;
        if (!run_find_key(run, key.name)) run_add_key(run, &key);
    }
}

static void check_hierarchy(Run *run, const Tallies *tallies) {
    Log *log = run->detail;
    const Hierarchy *hierarchy = &log->hierarchy;
    for (uint32_t category = 0; category < hierarchy->categories.count; category++) {
        const Tally *parent = &tallies->of_category[category];
        Wide children = 0;
        uint64_t records = parent->count;
        for (uint32_t child = category + 1; child < hierarchy->categories.at[category].end;
             child = hierarchy->categories.at[child].end) {
            children += tallies->of_category[child].raw;
            records += tallies->of_category[child].count;
        }
        /* Python prints three decimals, and rounding alone is no violation. */
        const char *name = category_name(hierarchy, category);
        double excess = (double)(children - parent->raw) / TICKS_PER_MS, own = (double)parent->raw / TICKS_PER_MS;
        double rounding = (double)records * (starts_with(name, "python_") ? 0.0005 : 1e-9);
        if (parent->raw <= 0 || excess <= rounding) continue;

        char *cause = xformat("its child phases (%.2f ms) exceed it (%.2f ms) by %.2f ms (%.1f%%)", own + excess, own,
                              excess, percent_of(excess, own));
        warn_of_cause(&run->warnings, WARN_HIERARCHY, 1, (Location){.file = run->name, .path = name},
                      "its child phases exceed it", cause);
        vec_push(&log->violations, xformat("%s: %s", name, cause));
        free(cause);
    }
}

static bool has_root(const Log *log, const Tallies *tallies) {
    for (size_t category = 0; category < log->hierarchy.categories.count; category++)
        if (log->hierarchy.categories.at[category].parent == NONE && tallies->of_category[category].raw > 0)
            return true;
    return false;
}

/* Under a logged root, a category outside the hierarchy lies inside some other, and may hold others itself. */
static void mark_unplaced(Run *run, const Tallies *tallies) {
    const Log *log = run->detail;
    bool rooted = has_root(log, tallies);
    Wide unplaced = 0;

    for (uint32_t span = 0; span < run->span_count; span++) {
        const Kind *kind = &log->kinds.at[run->site[span]];
        if (kind->category != NONE || !(rooted || kind->is_wrapper)) continue;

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

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    Run *run = builder->run;
    Log *log = run->detail;
    (void)options, (void)error;
    run->states_nesting = true;
    builder_sort(builder);
    restore_layout(run);
    run_measure(run);
    add_keys(run);
    Selection whole;
    query_whole(&(Query){.run = run}, &whole);
    Tallies tallies = tally_records(&whole);
    run->wall = (Ticks)MIN(estimated_wall(run, &tallies), TICK_LIMIT);
    for (size_t site = 0; site < run->sites.count; site++) {
        const Tally *tally = &tallies.of_site[site];
        if (log->kinds.at[site].parts >> PART_OVERHEAD & 1 && tally->count < run->span_count)
            log->timer_overhead = (long double)tally->raw / (long double)(run->span_count - tally->count);
    }
    check_hierarchy(run, &tallies);
    mark_unplaced(run, &tallies);
    tallies_free(&tallies);
    selection_free(&whole);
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
