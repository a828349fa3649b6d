/* An op's exact time and its parts, recovered from the arguments of its event. */
#include "tensorcast.h"

/* What follows a key in the text of a Python dictionary. */
#define KEY_END "':"

const char *const BOUND_NAMES[PARTS + 1] = {
    [PART_MEMORY] = "memory_bound", [PART_COMM] = "communication_bound", [PART_MMA] = "compute_bound_mma",
    [PART_GP] = "compute_bound_gp", [BOUND_UNKNOWN] = "unknown_bound",
};

const char *const PART_NAMES[PARTS] = {
    [PART_MEMORY] = "memory",
    [PART_COMM] = "comm",
    [PART_MMA] = "mma",
    [PART_GP] = "gp",
};

static const char *const PART_ARGUMENTS[PARTS] = {
    [PART_MEMORY] = "memory_access_time_s",
    [PART_COMM] = "comm_time_s",
    [PART_MMA] = "mma_ops_time_s",
    [PART_GP] = "gp_ops_time_s",
};

/* Anything that is not wholly a number counts as 0, as it does upstream. */
static double number_of(Slice text) {
    double value = 0;

    if (!parse_double(slice_trim(text), &value)) return 0;
    return value;
}

static double plain(const Event *event, const char *key) { return number_of(event_arg(event, key).text); }

static bool ends_in(Slice text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.length >= length && slice_is(slice_from(text, text.length - length), suffix);
}

static Slice leading_value(Slice text) {
    size_t length = 0;

    while (length < text.length && text.at[length] != ',' && text.at[length] != '}') length++;
    return (Slice){text.at, length};
}

/* The values of `key` inside the text of a Python dictionary, which starts with its brace. */
static double sum_in_dictionary(Slice text, const char *key) {
    double sum = 0;

    for (const char *at = slice_find(text, key); at; at = slice_find(text, key)) {
        bool starts_key = at[-1] == '\'' || at[-1] == '.';

        text = slice_between(at + strlen(key), text.at + text.length);
        if (!starts_key || !slice_starts(text, KEY_END)) continue;

        sum += number_of(leading_value(slice_from(text, strlen(KEY_END))));
    }
    return sum;
}

/* Whether `name` is "<anything>.<key>". */
static bool is_qualified(Slice name, Slice key) {
    if (name.length <= key.length) return false;

    size_t dot = name.length - key.length - 1;
    return name.at[dot] == '.' && slice_equal(slice_from(name, dot + 1), key);
}

/* The key's value, or else the sum over the parts of a fused op. */
static double component(const Event *event, const char *key) {
    double sum = plain(event, key);
    if (sum != 0) return sum;

    Slice wanted = slice_of(key);
    for (size_t i = 0; i < event->arguments.count; i++) {
        const JsonMember *member = &event->arguments.at[i];
        Slice value = member->value.text;

        if (is_qualified(member->key, wanted)) sum += number_of(value);
        else if (slice_starts(value, "{")) sum += sum_in_dictionary(value, key);
    }
    return sum;
}

static double largest_plain_time(const Event *event) {
    double largest = 0;

    for (size_t i = 0; i < event->arguments.count; i++) {
        const JsonMember *member = &event->arguments.at[i];
        if (!ends_in(member->key, "_time_s") || memchr(member->key.at, '.', member->key.length)) continue;

        largest = fmax(largest, number_of(member->value.text));
    }
    return largest;
}

/* The time that the model computed, or NaN if the arguments do not give it. */
static double modelled_seconds(const Event *event, double microseconds, bool *guessed) {
    double roofline = fmax(plain(event, "compute_time_s"), plain(event, "memory_access_time_s"));
    double comm = plain(event, "comm_time_s");

    if (has_argument(event, "all_reduce_time_s")) return largest_plain_time(event);
    if (has_argument(event, "gmm1_compute_s")) return roofline + comm;
    if (has_argument(event, "static_cost_time_s")) return roofline + plain(event, "static_cost_time_s");

    /* The unlisted launch cost is whole microseconds in the built-in models, and may not be in others. */
    *guessed = !is_builtin_model(event->cat.text);

    double base = fmax(roofline, comm);
    double launch_us = fmax(0, rint(microseconds - base * US_PER_SECOND));
    return base > 0 ? base + launch_us * SECONDS_PER_US : NAN;
}

static Part find_bound(const double parts[PARTS], double compute) {
    double most = fmax(fmax(parts[PART_MEMORY], parts[PART_COMM]), compute);

    if (isnan(most) || most <= 0) return BOUND_UNKNOWN;
    if (parts[PART_MEMORY] == most) return PART_MEMORY;
    if (parts[PART_COMM] == most) return PART_COMM;
    return parts[PART_MMA] >= parts[PART_GP] ? PART_MMA : PART_GP;
}

static void read_parts(const Event *event, Cost *cost) {
    double *parts = cost->parts;
    for (int part = 0; part < PARTS; part++) parts[part] = component(event, PART_ARGUMENTS[part]);

    /* An op may give its compute time whole, in its two parts, or both ways. */
    double compute = component(event, "compute_time_s");
    if (parts[PART_MMA] == 0 && parts[PART_GP] == 0 && compute > 0) parts[PART_MMA] = compute;
    if (compute == 0) compute = parts[PART_MMA] + parts[PART_GP];

    cost->bound = find_bound(parts, compute);
}

Cost cost_of_event(const Event *event, double microseconds) {
    Cost cost = {0};

    read_parts(event, &cost);
    cost.seconds = modelled_seconds(event, microseconds, &cost.approximate);

    bool matches_record = cost.seconds >= 0 && rint(cost.seconds * US_PER_SECOND) == microseconds;
    if (matches_record) return cost;

    /* A view takes no time at all, so its 0 is exact. */
    bool is_view = microseconds == 0 && !has_argument(event, "source");
    cost.seconds = microseconds / US_PER_SECOND;
    if (!is_view) cost.approximate = true;
    return cost;
}

Costs costs_of_run(const Run *run) {
    Costs costs = {.seconds = run_column_values(run, SECONDS_COLUMN)};

    for (int part = 0; part < PARTS; part++) costs.parts[part] = run_column_values(run, PART_NAMES[part]);
    return costs;
}
