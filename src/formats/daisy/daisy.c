/* The daisy format: what becomes of its regions once they are read, and the keys that they have. */
#include "daisy.h"
#include "tracetop/base/sort.h"
#include "tracetop/store/index.h"

#define PERF_PREFIX "perf::"

static int compare_regions(const Site *a, const Site *b) {
    static const int slots[] = {SLOT_MODULE, SLOT_FUNCTION, SLOT_SDFG, SLOT_ELEMENT};

    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        int slot = slots[i];
        if (a->slot[slot] != b->slot[slot]) return COMPARE(a->slot[slot], b->slot[slot]);
    }
    return 0;
}

static int compare_names(const Run *run, const Site *a, const Site *b) {
    return natural_compare(run_text(run, a->slot[SITE_NAME]), run_text(run, b->slot[SITE_NAME]));
}

static int by_region_then_name(const void *context, uint32_t left, uint32_t right) {
    const Run *run = context;
    const Site *a = &run->sites.at[left];
    const Site *b = &run->sites.at[right];

    int order = compare_regions(a, b);
    if (order != 0) return order;
    return compare_names(run, a, b);
}

/* "main #2" for "main [L10-12]". */
static StrId ranked_name(Run *run, const Site *site, uint32_t rank) {
    const char *name = run_text(run, site->slot[SITE_NAME]);
    const char *lines = strstr(name, " [L");
    size_t length = lines ? (size_t)(lines - name) : strlen(name);

    return intern_format(&run->strings, "%.*s #%u", (int)length, name, rank);
}

/* Line numbers move with every edit, so regions that nothing else tells apart are known by their order. */
static void name_stably(Run *run) {
    uint32_t *order = identity_order(run->sites.count);
    sort_indexes(order, run->sites.count, by_region_then_name, run);

    const Site *previous = NULL;
    uint32_t rank = 0;

    for (size_t i = 0; i < run->sites.count; i++) {
        Site *site = &run->sites.at[order[i]];

        if (!previous || compare_regions(previous, site) != 0) rank = 0;
        else if (compare_names(run, previous, site) != 0) rank++;

        site->slot[SITE_STABLE_NAME] = ranked_name(run, site, rank);
        previous = site;
    }
    free(order);
}

static bool has_metric(const Run *run, const char *name) {
    char *column = xformat(METRIC_PREFIX "%s", name);
    bool found = run_find_column(run, column) != NULL;

    free(column);
    return found;
}

/* A static metric also goes by its plain name, unless that is taken. NULL if it has no other. */
static const char *metric_alias(Run *run, const char *name) {
    if (!starts_with(name, STATIC_PREFIX)) return NULL;

    const char *plain = name + strlen(STATIC_PREFIX);
    if (has_metric(run, plain) || run_find_key(run, plain)) return NULL;
    return plain;
}

static void add_metric_key(Run *run, const char *column) {
    const char *name = column + strlen(METRIC_PREFIX);
    const char *alias = metric_alias(run, name);
    if (run_find_key(run, name)) return;

    Key key = {
        .name = name,
        .alias = alias,
        .kind = KEY_METRIC,
        .numbers = run_column_values(run, column),
        .rate_title = "FLOP/s",
    };

    if (alias) key.title = alias;
    else if (starts_with(name, PERF_PREFIX)) key.title = name + strlen(PERF_PREFIX);

    if (same_text(name, "flop") || same_text(alias, "flop")) key.rate = "flop_per_s";
    run_add_key(run, &key);
}

static const Key SITE_KEYS[] = {
    {.name = "target", .alias = "target_type", .kind = KEY_SITE, .slot = SLOT_TARGET},
    {.name = "module", .kind = KEY_SITE, .slot = SLOT_MODULE},
    {.name = "function", .kind = KEY_SITE, .slot = SLOT_FUNCTION},
    {.name = "element",
     .alias = "element_id",
     .kind = KEY_SITE,
     .slot = SLOT_ELEMENT,
     .is_numeric = true,
     .qualifier = "sdfg",
     .hint = "These regions carry no SDFG data."},
    {.name = "type", .alias = "element_type", .kind = KEY_SITE, .slot = SLOT_TYPE},
    {.name = "sdfg", .alias = "sdfg_name", .kind = KEY_SITE, .slot = SLOT_SDFG},
};

static void add_keys(Run *run) {
    for (size_t i = 0; i < COUNT_OF(SITE_KEYS); i++) run_add_key(run, &SITE_KEYS[i]);

    for (size_t i = 0; i < run->columns.count; i++) {
        const char *column = run->columns.at[i]->name;
        if (starts_with(column, METRIC_PREFIX)) add_metric_key(run, column);
    }
}

static bool finish(Builder *builder, const LoadOptions *options, Error *error) {
    (void)options;
    (void)error;

    Run *run = builder->run;
    bool aggregated = has_aggregates(run);
    if (aggregated) mark_first_entries(builder);

    builder_sort(builder);
    nest_regions(run);
    run_measure(run);
    if (aggregated) use_aggregates(run);

    name_stably(run);
    add_keys(run);
    return true;
}

/* What makes a file invalid. The schema allows a region with no dur or ts, and upstream's parser takes NaN. */
#define FAULT_KINDS                                                                                                    \
    (KIND_BIT(WARN_SCHEMA) | KIND_BIT(WARN_TRUNCATED) | KIND_BIT(WARN_SYNTAX) | KIND_BIT(WARN_CHECKSUM) |              \
     KIND_BIT(WARN_CORRUPT) | KIND_BIT(WARN_EXTRA_TEXT) | KIND_BIT(WARN_LIMIT) | KIND_BIT(WARN_CONTROL_BYTES) |        \
     KIND_BIT(WARN_BACKSLASH) | KIND_BIT(WARN_QUOTE) | KIND_BIT(WARN_ENCODING))

const Format DAISY_FORMAT = {
    .family =
        {
            .name = "daisy",
            .title = "daisy",
            .records = &EVENT_RECORDS,
            .identity = "target,element,sdfg,module,function,type",
            .stable_identity = "element,sdfg,module,function",
            .span_keys = "target,element,sdfg,module,function,type",
            .pickers = {"target", "module", "element"},
            .colour_key = "target",
            .target_key = "target",
            .renumbered_key = "element",
            .compares_metrics = true,
        },
    .analysis = &DAISY_ANALYSIS,
    .claims_event = daisy_claims_event,
    .claims_text = daisy_claims_text,
    .preamble_mib = JSON_PREAMBLE_MIB,
    .fault_kinds = FAULT_KINDS,
    .read = daisy_read,
    .finish = finish,
};
