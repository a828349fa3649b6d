#include "narrowing.h"

static bool same_range(const TimeRange *a, const TimeRange *b) {
    if (!a->given || !b->given) return a->given == b->given;
    return same_time(a->from, b->from) && same_time(a->to, b->to);
}

bool narrowing_equal(const Narrowing *a, const Narrowing *b) {
    if (a->run != b->run || a->filter != b->filter || a->by_prefix != b->by_prefix) return false;
    if (a->scope_count != b->scope_count) return false;

    for (size_t i = 0; i < a->scope_count; i++)
        if (a->scopes[i].filter != b->scopes[i].filter) return false;
    return same_range(&a->range, &b->range);
}

void narrowing_enter(Narrowing *narrowing, Scope scope) {
    if (narrowing->scope_count < MAX_SCOPES) narrowing->scope_count++;
    narrowing->scopes[narrowing->scope_count - 1] = scope;
}

bool narrowing_add_to(const Narrowing *narrowing, Filter *filter, Error *error) {
    if (!filter_add(filter, narrowing->filter, narrowing->by_prefix, error)) return false;

    for (size_t i = 0; i < narrowing->scope_count; i++)
        if (!filter_add(filter, narrowing->scopes[i].filter, false, error)) return false;
    return true;
}

/* Empty for an open end. */
static Label end_label(Time end, Time step) { return isnan(time_size(end)) ? (Label){{0}} : label_instant(end, step); }

void narrowing_describe(const Narrowing *narrowing, Text *text) {
    const TimeRange *range = &narrowing->range;

    if (*narrowing->filter) text_join(text, " > ", narrowing->filter);

    if (range->given) {
        Time step = time_of_ns((range->to.ns - range->from.ns) / 100);
        text_join(text, " > ", end_label(range->from, step).text);
        text_printf(text, "..%s", end_label(range->to, step).text);
    }

    for (size_t i = 0; i < narrowing->scope_count; i++) {
        const Scope *scope = &narrowing->scopes[i];
        text_join(text, " > ", scope->label ? scope->label : scope->filter);
    }
}
