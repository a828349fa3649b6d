#include "tensorcast.h"

const char *const BOUND_NAMES[PARTS + 1] = {"memory_bound", "communication_bound", "compute_bound_mma",
                                            "compute_bound_gp", "unknown_bound"};
const char *const PART_NAMES[PARTS] = {"memory", "comm", "mma", "gp"};

/* Anything that is not wholly a number counts as 0, as it does upstream. */
static double number_of(Slice text) {
    double value = 0;
    return parse_double(slice_trim(text), &value) ? value : 0;
}

static double plain(const Event *event, const char *key) { return number_of(event_arg(event, key).text); }

static bool ends_in(Slice text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.length >= length && slice_is(slice_from(text, text.length - length), suffix);
}

/* The values of `key` inside the text of a Python dictionary. */
static double sum_in_dictionary(Slice text, const char *key) {
    double sum = 0;
    for (const char *at = NULL; (at = slice_find(text, key)) != NULL;) {
        bool starts_key = at[-1] == '\'' || at[-1] == '.';
        text = slice_between(at + strlen(key), text.at + text.length);
        if (!starts_key || !slice_starts(text, "':")) continue;
        size_t length = 2;
        while (length < text.length && text.at[length] != ',' && text.at[length] != '}') length++;
        sum += number_of((Slice){text.at + 2, length - 2});
    }
    return sum;
}

/* The key's value, or else the sum over the parts of a fused op. */
static double component(const Event *event, const char *key) {
    double sum = plain(event, key);
    if (sum != 0) return sum;
    size_t length = strlen(key);
    for (size_t i = 0; i < event->arguments.count; i++) {
        const JsonMember *member = &event->arguments.at[i];
        if (member->key.length > length && member->key.at[member->key.length - length - 1] == '.' &&
            ends_in(member->key, key))
            sum += number_of(member->value.text);
        else if (slice_starts(member->value.text, "{")) sum += sum_in_dictionary(member->value.text, key);
    }
    return sum;
}

static double largest_plain_time(const Event *event) {
    double largest = 0;
    for (size_t i = 0; i < event->arguments.count; i++) {
        const JsonMember *member = &event->arguments.at[i];
        if (ends_in(member->key, "_time_s") && !memchr(member->key.at, '.', member->key.length))
            largest = fmax(largest, number_of(member->value.text));
    }
    return largest;
}

/* The time that the model computed, or NaN if the arguments do not give it. */
static double modelled_seconds(const Event *event, double microseconds, bool *guessed) {
    double roofline = fmax(plain(event, "compute_time_s"), plain(event, "memory_access_time_s")),
           comm = plain(event, "comm_time_s");
    if (event_arg(event, "all_reduce_time_s").type) return largest_plain_time(event);
    if (event_arg(event, "gmm1_compute_s").type) return roofline + comm;
    if (event_arg(event, "static_cost_time_s").type) return roofline + plain(event, "static_cost_time_s");
    double base = fmax(roofline, comm);
    /* The unlisted launch cost is whole microseconds in the built-in models, and may not be in others. */
    *guessed = !slice_is(event->cat.text, "analytic") && !slice_is(event->cat.text, "empirical");
    return base > 0 ? base + fmax(0, rint(microseconds - base * 1e6)) * 1e-6 : NAN;
}

Cost cost_of_event(const Event *event, double microseconds) {
    Cost cost = {.parts = {component(event, "memory_access_time_s"), component(event, "comm_time_s"),
                           component(event, "mma_ops_time_s"), component(event, "gp_ops_time_s")}};
    double *parts = cost.parts, compute = component(event, "compute_time_s");
    if (parts[PART_MMA] == 0 && parts[PART_GP] == 0 && compute > 0) parts[PART_MMA] = compute;
    if (compute == 0) compute = parts[PART_MMA] + parts[PART_GP];
    double most = fmax(fmax(parts[PART_MEMORY], parts[PART_COMM]), compute);
    if (!(most > 0)) cost.bound = BOUND_UNKNOWN;
    else if (parts[PART_MEMORY] == most) cost.bound = PART_MEMORY;
    else if (parts[PART_COMM] == most) cost.bound = PART_COMM;
    else cost.bound = parts[PART_MMA] >= parts[PART_GP] ? PART_MMA : PART_GP;

    cost.seconds = modelled_seconds(event, microseconds, &cost.approximate);
    if (rint(cost.seconds * 1e6) != microseconds || cost.seconds < 0) {
        cost.seconds = microseconds / 1e6;
        cost.approximate |= microseconds > 0 || event_arg(event, "source").type; /* a view takes no time at all */
    }
    return cost;
}
